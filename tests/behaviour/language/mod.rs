//! The kernel language means what Rust means.
