//! The functions of floats. A row is all that declares one.
//!
//! | Column | What follows from it |
//! | --- | --- |
//! | `host` | The method on the host, constant folding, and the CPU device |
//! | `wgsl` | WGSL's name for it, if that means the same |
//! | `ptx` | The PTX instruction, likewise |
//! | `definition` | Its function in `passes::maths`, for back ends with no name for it |

use super::{Function, Owner};

macro_rules! functions {
    ($($owner:ident {$(
        $(#[doc = $doc:literal])*
        $variant:ident = $name:ident($($argument:ident)?) $(, $column:ident: $value:expr)*;
    )*})*) => {
        pub const FUNCTIONS: &[Function] = &[$($(Function {
            owner: Owner::$owner,
            variant: stringify!($variant),
            name: stringify!($name),
            argument: stringify!($($argument)?),
            docs: &[$($doc),*],
            columns: &[$((stringify!($column), stringify!($value))),*],
        },)*)*];
    };
}

functions! {
    Float {
        /// The largest integer not above this.
        Floor = floor(), host: f32::floor, wgsl: "floor", ptx: "cvt.rmi.f32.f32";
        /// The smallest integer not below this.
        Ceil = ceil(), host: f32::ceil, wgsl: "ceil", ptx: "cvt.rpi.f32.f32";
        /// The nearest integer; halves round away from zero.
        Round = round(), host: f32::round, definition: rounding::round;
        /// The nearest integer; halves round to the even one.
        RoundTiesEven = round_ties_even(), host: f32::round_ties_even, wgsl: "round", ptx: "cvt.rni.f32.f32";
        /// The integer part.
        Trunc = trunc(), host: f32::trunc, wgsl: "trunc", ptx: "cvt.rzi.f32.f32";
        /// `self - self.trunc()`.
        Fract = fract(), host: f32::fract, definition: rounding::fract;
        /// 1 with this value's sign, or NaN.
        Signum = signum(), host: f32::signum, definition: signs::signum;
        /// This magnitude with the sign of `sign`.
        Copysign = copysign(sign), host: f32::copysign, definition: signs::copysign;
        /// `1 / self`.
        Recip = recip(), host: f32::recip, definition: division::recip, ptx: "rcp.rn.f32";
        /// The square root.
        Sqrt = sqrt(), host: f32::sqrt, definition: roots::sqrt, ptx: "sqrt.rn.f32";
        /// `1 / self.sqrt()`.
        Rsqrt = rsqrt(), host: |x: f32| x.sqrt().recip(), wgsl: "inverseSqrt", ptx: "rsqrt.approx.ftz.f32";
        /// The cube root.
        Cbrt = cbrt(), host: f32::cbrt, definition: roots::cbrt;
        /// The length of the vector `(self, other)`.
        Hypot = hypot(other), host: f32::hypot, definition: roots::hypot;
        /// e to this power.
        Exp = exp(), host: f32::exp, wgsl: "exp", definition: exponential::exp;
        /// 2 to this power.
        Exp2 = exp2(), host: f32::exp2, wgsl: "exp2", ptx: "ex2.approx.ftz.f32";
        /// `self.exp() - 1`, accurate near zero.
        ExpM1 = exp_m1(), host: f32::exp_m1, definition: exponential::exp_m1;
        /// The natural logarithm.
        Ln = ln(), host: f32::ln, definition: exponential::ln;
        /// `(1 + self).ln()`, accurate near zero.
        Ln1p = ln_1p(), host: f32::ln_1p, definition: exponential::ln_1p;
        /// The logarithm to base 2.
        Log2 = log2(), host: f32::log2, definition: exponential::log2;
        /// The logarithm to base 10.
        Log10 = log10(), host: f32::log10, definition: exponential::log10;
        /// This to the power `exponent`.
        Powf = powf(exponent), host: f32::powf, definition: exponential::powf;
        /// The sine.
        Sin = sin(), host: f32::sin, definition: circular::sin;
        /// The cosine.
        Cos = cos(), host: f32::cos, definition: circular::cos;
        /// The tangent.
        Tan = tan(), host: f32::tan, definition: circular::tan;
        /// The arcsine.
        Asin = asin(), host: f32::asin, definition: circular::asin;
        /// The arccosine.
        Acos = acos(), host: f32::acos, definition: circular::acos;
        /// The arctangent.
        Atan = atan(), host: f32::atan, definition: circular::atan;
        /// The angle of the point `(x, self)`.
        Atan2 = atan2(x), host: f32::atan2, definition: circular::atan2;
        /// The hyperbolic sine.
        Sinh = sinh(), host: f32::sinh, definition: hyperbolic::sinh;
        /// The hyperbolic cosine.
        Cosh = cosh(), host: f32::cosh, definition: hyperbolic::cosh;
        /// The hyperbolic tangent.
        Tanh = tanh(), host: f32::tanh, definition: hyperbolic::tanh;
        /// The GPU's own sine, good for angles between -π and π.
        FastSin = fast_sin(), host: f32::sin, wgsl: "sin", ptx: "sin.approx.ftz.f32";
        /// The GPU's own cosine, good for angles between -π and π.
        FastCos = fast_cos(), host: f32::cos, wgsl: "cos", ptx: "cos.approx.ftz.f32";
        /// The GPU's own logarithm, for positive values.
        FastLn = fast_ln(), host: f32::ln, wgsl: "log", definition: exponential::fast_ln;
        /// The GPU's own power, for positive bases.
        FastPowf = fast_powf(exponent), host: f32::powf, wgsl: "pow", definition: exponential::fast_powf;
        /// The GPU's own maximum; unspecified if either value is NaN.
        FastMax = fast_max(other), host: f32::max, wgsl: "max", ptx: "max.f32";
        /// The GPU's own minimum; unspecified if either value is NaN.
        FastMin = fast_min(other), host: f32::min, wgsl: "min", ptx: "min.f32";
    }
    FloatExt {
        /// The inverse hyperbolic sine.
        Asinh = asinh(), host: libm::asinhf, definition: hyperbolic::asinh;
        /// The inverse hyperbolic cosine.
        Acosh = acosh(), host: |x: f32| f64::from(x).acosh() as f32, definition: hyperbolic::acosh;
        /// The inverse hyperbolic tangent.
        Atanh = atanh(), host: libm::atanhf, definition: hyperbolic::atanh;
        /// The error function.
        Erf = erf(), host: libm::erff, definition: special::erf;
        /// The GPU's own division, for divisors whose size is between 2⁻¹²⁶ and 2¹²⁶.
        FastDiv = fast_div(divisor), host: |x: f32, y: f32| x / y, wgsl: "/", ptx: "div.approx.ftz.f32";
        /// The GPU's own `1 / self`, for sizes between 2⁻¹²⁶ and 2¹²⁶.
        FastRecip = fast_recip(), host: f32::recip, definition: division::fast_recip, ptx: "rcp.approx.ftz.f32";
        /// The GPU's own square root, for values that are not negative.
        FastSqrt = fast_sqrt(), host: f32::sqrt, wgsl: "sqrt", ptx: "sqrt.approx.ftz.f32";
    }
    Compiler {
        /// The GPU's own logarithm to base 2, for positive values.
        FastLog2 = fast_log2(), host: f32::log2, wgsl: "log2", ptx: "lg2.approx.ftz.f32";
    }
}
