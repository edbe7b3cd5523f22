//! What runs a program.

pub mod interpreter;
pub mod wgpu;
