//! The same kernels on every instruction set that this machine has.
