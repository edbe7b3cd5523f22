//! Activations, as functions for kernels and as choices for the ops that fuse them.

use crate::prelude::*;

/// A function that a matrix product or a convolution applies to its result, at no extra pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Activation {
    /// The value itself.
    #[default]
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `x * Φ(x)`, with the exact normal distribution, as in BERT.
    Gelu,
    /// `x * sigmoid(x)`.
    Silu,
}

const RELU: u32 = Activation::Relu as u32;
const GELU: u32 = Activation::Gelu as u32;
const SILU: u32 = Activation::Silu as u32;

/// Evaluates `$body` with `$constant` set to an [`Activation`]'s number.
macro_rules! with_activation {
    ($activation:expr, $constant:ident => $body:expr) => {
        $crate::ops::activation::with_activation!(@each $activation, $constant, $body, Identity Relu Gelu Silu)
    };
    (@each $activation:expr, $constant:ident, $body:expr, $($variant:ident)*) => {
        match $activation {
            $($crate::ops::Activation::$variant => {
                const $constant: u32 = $crate::ops::Activation::$variant as u32;
                $body
            })*
        }
    };
}
pub(crate) use with_activation;

/// Applies the [`Activation`] whose number is `WHICH`.
#[device_fn]
pub(crate) fn activate<const WHICH: u32, const L: usize>(x: Line<f32, L>) -> Line<f32, L> {
    match WHICH {
        RELU => relu(x),
        GELU => gelu(x),
        SILU => silu(x),
        _ => x,
    }
}

/// NaN stays NaN.
#[device_fn]
pub(crate) fn relu<const L: usize>(x: Line<f32, L>) -> Line<f32, L> {
    select(x.is_nan(), x, x.fast_max(0.0))
}

#[device_fn]
pub(crate) fn sigmoid<const L: usize>(x: Line<f32, L>) -> Line<f32, L> {
    (1.0 + (-x).exp()).fast_recip()
}

#[device_fn]
pub(crate) fn silu<const L: usize>(x: Line<f32, L>) -> Line<f32, L> {
    x * sigmoid(x)
}

#[device_fn]
pub(crate) fn gelu<const L: usize>(x: Line<f32, L>) -> Line<f32, L> {
    let tail = 0.5 * erfc_of_magnitude(x * std::f32::consts::FRAC_1_SQRT_2.splat());
    x * select(x.lanes_lt(0.0), tail, 1.0 - tail)
}

/// `1 - erf(|x|)` to within 1.5e-7, by formula 7.1.26 of Abramowitz and Stegun.
#[device_fn]
pub(crate) fn erfc_of_magnitude<const L: usize>(x: Line<f32, L>) -> Line<f32, L> {
    let t = (1.0 + 0.3275911 * x.abs()).fast_recip();
    let series = 0.2548296 + t * (-0.28449672 + t * (1.4214138 + t * (-1.4531521 + t * 1.0614054)));
    t * series * (-x * x).exp()
}
