//! Behaviour, through the public API, on every device.

mod analysis;
mod arguments;
mod blocks;
mod boundary;
mod first_kernels;
mod language;
mod library;
mod macros;
mod runtime;
mod snapshots;
mod tuned;
