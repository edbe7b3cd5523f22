//! Reductions and statistics, functions of elements, random tensors, and ops as methods and operators.

mod array;
mod compatibility;
mod functions;
mod mapping;
mod methods;
mod norms;
mod random;
mod reductions;
mod statistics;
