//! Tensors, views and the ops that are not tuned, against plain Rust.

mod array;
mod display;
mod elementwise;
mod empty;
mod faults;
mod indexing;
mod movement;
mod pool;
mod reduce;
mod sample;
mod shaders;
mod views;
