//! Bounds for kernels over numbers of any width, and the element that holds an `f64`.
//!
//! The traits have no methods, so they can't clash with your own on `u8` or `u64`.
//! `docs/numbers.md` is the guide.

pub use super::double::F64;
use super::{Element, Int, Number};

/// Any element but `bool`. In a kernel it has `+`, `-`, `*`, `/`, `%`, comparisons and `as`, and
/// subgroups and workgroups can sum it.
///
/// ```
/// use tensor_core::numbers::Numeric;
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn square<T: Numeric, N>(#[each] x: &mut Tensor<T, (N,)>) {
///     x.write(x.read() * x.read());
/// }
///
/// let mut x = Tensor::from_slice(&Device::auto()?, (1,), &[1u64 << 20])?;
/// square::launch(&mut x)?;
/// assert_eq!(x.to_vec()?, [1 << 40]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "kernels can't compute with `{Self}`",
    label = "expected a float or an integer",
    note = "bound a type parameter with `Float`, `Int`, `Number` or `numbers::Numeric`"
)]
pub trait Numeric: Element {}

/// An integer of 8 to 64 bits. Beyond what a [`Numeric`] has, it has bit operators, shifts, and
/// literals up to 127.
///
/// ```
/// use tensor_core::numbers::Integer;
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn gray_code<I: Integer, N>(#[each] x: &mut Tensor<I, (N,)>) {
///     x.write(x.read() ^ (x.read() >> 1));
/// }
///
/// let mut x = Tensor::from_slice(&Device::auto()?, (2,), &[2u8, 255])?;
/// gray_code::launch(&mut x)?;
/// assert_eq!(x.to_vec()?, [3, 128]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer",
    label = "expected an integer of 8 to 64 bits"
)]
pub trait Integer: Numeric {}

#[diagnostic::do_not_recommend]
impl<T: Number> Numeric for T {}
#[diagnostic::do_not_recommend]
impl<T: Int> Integer for T {}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Numeric for $ty {}
        #[diagnostic::do_not_recommend]
        impl Integer for $ty {}
    )*};
}
integers!(i8 u8 i16 u16 i64 u64);
