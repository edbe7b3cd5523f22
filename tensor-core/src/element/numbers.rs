//! Bounds for kernels over numbers of any width, and the element that holds an `f64`.
//!
//! Only a type parameter has their methods, so they can't clash with your own on `u8` or `bf16`.
//! `docs/numbers.md` is the guide.

use super::brain::{TakenAsFloat, TakenAsNumber};
pub use super::double::F64;
use super::members::{OfNumeric, OfReal};
use super::{Float, Int, Number, bf16};

/// Any element but `bool`. It has the operators, constants and methods of a [`Number`].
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
    message = "`{Self}` is not a numeric element",
    label = "expected a float or an integer that a tensor can hold",
    note = "an `f64` becomes one with `x as F64`; bound a type parameter with `Float`, `Int` or `Number`"
)]
pub trait Numeric: OfNumeric {}

/// `f32`, `f16` or `bf16`. It has the literals, operators, constants and methods of a [`Float`].
///
/// ```
/// use tensor_core::numbers::Real;
/// use tensor_core::prelude::*;
///
/// fn root_mean<F: Real>(x: &Tensor<F, (usize,)>) -> tensor_core::Result<F> {
///     Ok(ops::mean(x, Axis::<0>)?.to_scalar()?.sqrt())
/// }
///
/// let x = Tensor::from_slice(&Device::auto()?, (2,), &[1.0, 7.0].map(bf16::from_f32))?;
/// assert_eq!(root_mean(&x)?.to_f32(), 2.0);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a float",
    label = "expected f32, f16 or bf16"
)]
pub trait Real: Numeric + OfReal + TakenAsFloat + TakenAsNumber {}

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
#[diagnostic::do_not_recommend]
impl<F: Float> Real for F {}

#[diagnostic::do_not_recommend]
impl Numeric for bf16 {}
#[diagnostic::do_not_recommend]
impl Real for bf16 {}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Numeric for $ty {}
        #[diagnostic::do_not_recommend]
        impl Integer for $ty {}
    )*};
}
integers!(i8 u8 i16 u16 i64 u64);
