//! Random kernels, compared with plain Rust.
