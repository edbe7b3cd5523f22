//! Arguments other than plain tensors, shapes and scalars.

mod extents;
mod optional;
mod structs;
mod values;
