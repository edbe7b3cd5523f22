//! The macros: hygiene, generic callers, barriers that are allowed, and descriptions.

mod barriers;
mod descriptions;
mod generic_callers;
mod generics;
mod host_width;
mod hygiene;
mod names;
mod namesakes;
