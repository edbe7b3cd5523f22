//! The functions of floats that the prelude doesn't bring.

use super::float::through_f32;
use super::{Real, bf16};

/// More methods of `f32`, `f16` and `bf16`.
///
/// Kernels have them with no import, on lines too, unless a trait of your own gives the type a
/// method of the same name. Host code imports this trait.
///
/// ```
/// use tensor_core::maths::FloatExt;
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn halve<F: Float, N>(#[each] x: &mut Tensor<F, (N,)>) {
///     x.write(x.read().fast_div(2.0));
/// }
///
/// let mut x = Tensor::from_slice(&Device::auto()?, (1,), &[3.0])?;
/// halve::launch(&mut x)?;
/// assert_eq!(x.to_vec()?, [3.0f32.fast_div(2.0)]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub trait FloatExt: Real {
    tensor_core_macros::with_functions!(through_f32, host, FloatExt);
}

impl<F: Real> FloatExt for F {}

/// The methods of [`Float`](super::Float), for `bf16`.
///
/// A kernel or helper that names `bf16` has them with no import, unless a trait of your own gives
/// it a method of the same name. Other code imports this trait.
///
/// ```
/// use tensor_core::maths::Bf16Ext;
/// use tensor_core::prelude::*;
///
/// assert_eq!(bf16::from_f32(9.0).sqrt().to_f32(), 3.0);
/// ```
pub trait Bf16Ext: Real {
    tensor_core_macros::with_functions!(through_f32, host, Float);

    /// The absolute value.
    fn abs(self) -> Self {
        super::members::OfNumeric::abs(self)
    }

    /// `self * factor + addend`.
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        super::members::OfReal::mul_add(self, factor, addend)
    }

    /// This to an integer power.
    fn powi(self, exponent: i32) -> Self {
        super::members::OfReal::powi(self, exponent)
    }

    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self) {
        super::members::OfReal::sin_cos(self)
    }
}

impl Bf16Ext for bf16 {}
