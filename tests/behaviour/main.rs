//! Behaviour, through the public API, on every device.

mod analysis;
mod arguments;
mod arranging;
mod blocks;
mod boundary;
mod first_kernels;
mod gradients;
mod language;
mod library;
mod macros;
mod numerics;
mod runtime;
mod snapshots;
mod tuned;
