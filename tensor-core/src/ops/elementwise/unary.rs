//! Functions of one tensor. Each keeps its shape and its role.

use super::binary::{larger, smaller};
use super::kernels::Unary;
use super::transform;
use crate::element::{Numeric, Real};
use crate::error::{FaultingOp, OpCall, Result};
use crate::ops::activation;
use crate::prelude::*;

/// Declares each op's public function, and the struct of scalar arguments that its kernel takes.
macro_rules! unary_ops {
    ($(
        $(#[$doc:meta])*
        $(@faults($fix:expr))?
        $name:ident, $op:ident<$element:ident: $class:ident> -> $out:ty = |$x:ident $(, $scalar:ident)*| $body:expr;
    )*) => {$(
        unary_ops!(@op $op, $element: $class, $out, $x [$($scalar)*] $body);

        $(#[$doc])*
        pub fn $name<$element: $class, S, R>(
            x: &impl AsView<Element = $element, Shape = S, Role = R> $(, $scalar: $element)*
        ) -> Result<Tensor<$out, S, R>> {
            $(let _call = OpCall::new(&FaultingOp { name: stringify!($name), operand: "x", fix: $fix }).enter();)?
            transform($op { $($scalar),* }, x)
        }
    )*};
    (@op $op:ident, $element:ident: $class:ident, $out:ty, $x:ident [] $body:expr) => {
        #[derive(Clone, Copy, DeviceValue)]
        struct $op;

        #[device_fn]
        impl<$element: $class> Unary<$element, $out> for $op {
            fn apply(&self, $x: $element) -> $out {
                $body
            }
        }
    };
    (@op $op:ident, $element:ident: $class:ident, $out:ty, $x:ident [$($scalar:ident)+] $body:expr) => {
        #[derive(Clone, Copy, DeviceValue)]
        struct $op<T> {
            $($scalar: T),*
        }

        #[device_fn]
        impl<$element: $class> Unary<$element, $out> for $op<$element> {
            fn apply(&self, $x: $element) -> $out {
                $(let $scalar = self.$scalar;)*
                $body
            }
        }
    };
}
pub(super) use unary_ops;

unary_ops! {
    /// `x + addend`. Integers wrap.
    add_scalar, AddScalar<E: Numeric> -> E = |x, addend| x + addend;
    /// `x * factor`. Integers wrap.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// let x = Tensor::from_slice(&Device::auto()?, (2,), &[1.0, -4.0])?;
    /// assert_eq!(ops::mul_scalar(&x, 0.5)?.to_vec()?, [0.5, -2.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    mul_scalar, MulScalar<E: Numeric> -> E = |x, factor| x * factor;
    /// `x / divisor`; see [`div`](super::div).
    #[track_caller]
    @faults("pass another `divisor`, or cast `x` to floats")
    div_scalar, DivScalar<E: Numeric> -> E = |x, divisor| x / divisor;
    /// `x` to the power `exponent`.
    pow_scalar, PowScalar<F: Real> -> F = |x, exponent| x.powf(exponent);
    /// The nearest value in `low..=high`, or `high` if `low` is above it. NaN stays NaN.
    clamp, Clamp<E: Numeric> -> E = |x, low, high| smaller(larger(x, low), high);
    /// `-x`. Integers wrap.
    neg, Neg<E: Numeric> -> E = |x| x * (E::ZERO - E::ONE);
    /// The absolute value.
    abs, Abs<E: Numeric> -> E = |x| x.abs();
    /// -1, 0 or 1, as `x` is below, at or above zero. NaN gives 0.
    sign, Sign<E: Numeric> -> E = |x| (x > E::ZERO) as u32 as E - (x < E::ZERO) as u32 as E;
    /// `1 / x`.
    recip, Recip<F: Real> -> F = |x| x.recip();
    /// The square root.
    sqrt, Sqrt<F: Real> -> F = |x| x.sqrt();
    /// `1 / sqrt(x)`.
    rsqrt, Rsqrt<F: Real> -> F = |x| x.rsqrt();
    /// e to the power `x`.
    exp, Exp<F: Real> -> F = |x| x.exp();
    /// The natural logarithm.
    ln, Ln<F: Real> -> F = |x| x.ln();
    /// The sine.
    sin, Sin<F: Real> -> F = |x| x.sin();
    /// The cosine.
    cos, Cos<F: Real> -> F = |x| x.cos();
    /// The largest integer not above `x`.
    floor, Floor<F: Real> -> F = |x| x.floor();
    /// The smallest integer not below `x`.
    ceil, Ceil<F: Real> -> F = |x| x.ceil();
    /// The nearest integer. Halves round to the even one, as in PyTorch.
    round, Round<F: Real> -> F = |x| x.round_ties_even();
    /// Where `x` is NaN.
    is_nan, IsNan<F: Real> -> bool = |x| x.is_nan();
    /// The hyperbolic tangent.
    tanh, Tanh<F: Real> -> F = |x| x.tanh();
    /// `max(x, 0)`. NaN stays NaN.
    relu, Relu<E: Numeric> -> E = |x| larger(x, E::ZERO);
    /// `x` where it is positive, and `x * slope` elsewhere.
    leaky_relu, LeakyRelu<F: Real> -> F = |x, slope| select(x > F::ZERO, x, x * slope);
    /// `1 / (1 + exp(-x))`.
    sigmoid, Sigmoid<F: Real> -> F = |x| activation::sigmoid(widened(x))[0] as F;
    /// `x * sigmoid(x)`.
    silu, Silu<F: Real> -> F = |x| activation::silu(widened(x))[0] as F;
    /// `x * Φ(x)`, with the exact normal distribution, which is PyTorch's default.
    gelu, Gelu<F: Real> -> F = |x| activation::gelu(widened(x))[0] as F;
    /// [`gelu`] by the approximation through `tanh`, as in GPT-2.
    gelu_tanh, GeluTanh<F: Real> -> F = |x| gelu_through_tanh(widened(x))[0] as F;
}

/// Activations compute in `f32`, and round once.
#[device_fn]
fn widened<F: Real>(x: F) -> Line<f32, 1> {
    (x as f32).splat()
}

/// `(1 + tanh(u)) / 2` is `sigmoid(2u)`, which doesn't cancel for negative `u`.
#[device_fn]
fn gelu_through_tanh(x: Line<f32, 1>) -> Line<f32, 1> {
    const ROOT_OF_8_OVER_PI: f32 = std::f32::consts::SQRT_2 * std::f32::consts::FRAC_2_SQRT_PI;
    x * activation::sigmoid(ROOT_OF_8_OVER_PI.splat() * (x + 0.044715 * x * x * x))
}
