//! The functions of floats beyond those of [`Float`].

use super::Float;
use super::float::through_f32;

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
pub trait FloatExt: Float {
    tensor_core_macros::with_functions!(through_f32, host, FloatExt);
}

impl<F: Float> FloatExt for F {}
