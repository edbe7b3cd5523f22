//! Integers of any type as indices and shifts.

use super::Sealed;
use crate::error::{Error, Result};

/// An integer of any type, used on the host as an index, a shift or an axis.
///
/// ```
/// use tensor_core::AsIndex;
///
/// assert_eq!((-1i8).canonical_index(5)?, 4);
/// assert!(5u64.canonical_index(5).is_err());
/// assert_eq!((-7i64).wrapped_index(5)?, 3);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index or a shift",
    label = "expected an integer"
)]
pub trait AsIndex: Sealed + Copy {
    /// The value, or `i128::MAX` if it is larger.
    #[doc(hidden)]
    fn saturated(self) -> i128;

    /// The index in `0..len` that this one names, where negative ones count from the end. It fails
    /// outside `-len..len`.
    fn canonical_index(self, len: usize) -> Result<usize> {
        let index = self.saturated();
        let from_start = if index < 0 {
            index + len as i128
        } else {
            index
        };
        usize::try_from(from_start)
            .ok()
            .filter(|&index| index < len)
            .ok_or(Error::IndexOutOfRange { index, len })
    }

    /// This index modulo `len`, in `0..len`. It fails only if `len` is zero.
    fn wrapped_index(self, len: usize) -> Result<usize>;
}

macro_rules! integers {
    ($($wide:ty: $($ty:ty)*;)*) => {$($(
        impl Sealed for $ty {}

        #[diagnostic::do_not_recommend]
        impl AsIndex for $ty {
            fn saturated(self) -> i128 {
                (self as $wide).min(i128::MAX as $wide) as i128
            }

            fn wrapped_index(self, len: usize) -> Result<usize> {
                let wrapped = (self as $wide).checked_rem_euclid(len as $wide);
                wrapped.map(|index| index as usize).ok_or(Error::IndexOutOfRange { index: self.saturated(), len })
            }
        }
    )*)*};
}

integers! {
    i128: i8 i16 i32 i64 i128 isize;
    u128: u8 u16 u32 u64 u128 usize;
}
