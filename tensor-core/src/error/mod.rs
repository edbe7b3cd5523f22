//! Everything that can go wrong at run time.

mod faults;
mod places;
mod problems;
mod variants;

use std::fmt;

pub(crate) use faults::{FaultingOp, OpCall};
pub use places::{Location, RacingAccess};
pub use problems::{FileProblem, Mismatch, Mismatches, RawProblem};
pub use variants::Error;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Declares [`Error`] with each variant's message beside its fields.
macro_rules! errors {
    ($(
        $(#[$doc:meta])*
        $variant:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }
        => $message:literal, fix: $fix:literal;
    )*) => {
        /// A mistake or failure that only run time can know about.
        ///
        /// Every message names the cause and ends with `Fix: ...`. `Debug` prints the message too,
        /// so that it shows when `main` returns the error.
        ///
        /// ```
        /// use tensor_core::{Error, prelude::*};
        ///
        /// let result = Tensor::from_slice(&Device::cpu(), (2, 3), &[0.0f32; 5]);
        /// assert!(matches!(result, Err(Error::DataLength { expected: 6, found: 5, .. })));
        /// ```
        #[derive(Clone, PartialEq)]
        #[non_exhaustive]
        pub enum Error {
            $(
                $(#[$doc])*
                #[non_exhaustive]
                $variant { $($(#[$field_doc])* $field: $ty,)* },
            )*
        }

        impl fmt::Display for Error {
            #[allow(unused_variables, reason = "a field may be there only to match on")]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant { $($field,)* } => {
                        write!(f, $message)?;
                        f.write_str(". Fix: ")?;
                        write!(f, $fix)
                    })*
                }
            }
        }
    };
}
use errors;

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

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
