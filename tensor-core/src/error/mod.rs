//! Everything that can go wrong at run time.

mod blocking;
mod faults;
mod mend;
mod places;
mod problems;
mod source;
mod variants;

use std::fmt;

pub(crate) use blocking::{block_on, would_block};
pub(crate) use faults::{FaultingOp, OpCall};
pub(crate) use mend::Mend;
pub use places::{Location, RacingAccess};
pub use problems::{FileProblem, Mismatch, Mismatches, RawProblem};
pub use source::Source;
pub use variants::Error;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

// At 128 bytes, clippy would warn about every user function that returns it.
const _: () = assert!(size_of::<Error>() < 128);

/// An empty vector with room for `count` items. Where `Vec` would abort, this is an error.
pub(crate) fn reserve<T>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let bytes = count.saturating_mul(size_of::<T>()) as u64;
    items
        .try_reserve_exact(count)
        .map_err(|_| Error::OutOfMemory { bytes })?;
    Ok(items)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_message_has_a_fix() {
        let messages = Vec::from_iter(include_str!("variants.rs").split("#[error(").skip(1));
        assert!(!messages.is_empty());
        for message in messages {
            let (message, _) = message.split_once(")]\n").unwrap();
            assert!(message.contains("Fix: "), "{message}");
        }
    }
}
