//! The macros: hygiene, generic callers, barriers that are allowed, and descriptions.

mod barriers;
mod descriptions;
mod generic_callers;
mod hygiene;
mod names;
