//! Arguments other than plain tensors, shapes and scalars.

mod structs;
