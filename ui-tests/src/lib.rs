//! Compiles programs with mistakes, and holds their errors to a standard. See `README.md`.

mod case;
mod manual;
mod message;
mod suite;

pub use case::Case;
pub use manual::manual;
pub use message::faults;
pub use suite::{Suite, is_blessing};
