//! Activations, as functions for kernels and as choices for the ops that fuse them.

use super::Epilogue;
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

/// Declares an [`Epilogue`] for each function.
macro_rules! epilogues {
    ($($name:ident: $function:ident,)*) => {$(
        #[derive(Clone, Copy, DeviceValue)]
        pub(crate) struct $name;

        #[device_fn]
        #[diagnostic::do_not_recommend]
        impl Epilogue for $name {
            fn apply(self, x: f32) -> f32 {
                $function::<1>(x.splat())[0]
            }
        }
    )*};
}

epilogues! {
    Relu: relu,
    Gelu: gelu,
    Silu: silu,
}

/// Evaluates `$body` with `$epilogue` bound to the [`Epilogue`] of an [`Activation`].
macro_rules! with_activation {
    ($activation:expr, $epilogue:ident => $body:expr) => {
        $crate::ops::activation::with_activation!(@each $activation, $epilogue, $body, Relu Gelu Silu)
    };
    (@each $activation:expr, $epilogue:ident, $body:expr, $($variant:ident)*) => {
        match $activation {
            $crate::ops::Activation::Identity => {
                let $epilogue = ();
                $body
            }
            $($crate::ops::Activation::$variant => {
                let $epilogue = $crate::ops::activation::$variant;
                $body
            })*
        }
    };
}
pub(crate) use with_activation;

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
