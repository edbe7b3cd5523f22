//! Convolution's gradients, transposed convolution, and the options of pooling.

mod case;
mod descriptions;
mod errors;
mod pooling;
mod sums;
mod transposed;
