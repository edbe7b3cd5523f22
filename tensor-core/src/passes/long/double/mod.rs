//! The maths of `f64`, from arithmetic, `sqrt` and rounding to whole numbers.
//!
//! NaN is tested by its bits, and the polynomials are Taylor's, with enough terms for their range.

mod circular;
mod exponential;
mod hyperbolic;

use crate::ir::{BinaryOp, Function, Op, UnaryOp, Value};
use crate::passes::maths::notation::{Bool, Double, U32, U64, Var};

const INFINITY: u64 = f64::INFINITY.to_bits();
/// The place of the mantissa's leading one.
const NORMAL: u64 = f64::MIN_POSITIVE.to_bits();
const SIGN: u64 = 1 << 63;

/// `None` for the operations that a back end has itself.
pub fn definition(op: Op) -> Option<Value> {
    let term = Double::of;
    Some(match op {
        Op::Unary(UnaryOp::IsNan, a) => is_nan(term(a)).value(),
        Op::Binary(op, a, b) => return binary(op, term(a), term(b)),
        Op::Math(function, a, b) => math(function, term(a), term(b.unwrap_or(a)))?.value(),
        _ => return None,
    })
}

fn binary(op: BinaryOp, x: Double, y: Double) -> Option<Value> {
    let are_ordered = || x.magnitude().max(y.magnitude()).le(INFINITY);
    Some(match op {
        BinaryOp::Eq => (x.eq(y) & are_ordered()).value(),
        BinaryOp::Lt => (x.lt(y) & are_ordered()).value(),
        BinaryOp::Le => (x.le(y) & are_ordered()).value(),
        BinaryOp::Min => min(x, y).value(),
        BinaryOp::Max => max(x, y).value(),
        BinaryOp::Rem => remainder(x, y).value(),
        _ => return None,
    })
}

/// A unary function ignores `y`.
fn math(function: Function, x: Double, y: Double) -> Option<Double> {
    use Function::*;
    Some(match function {
        Trunc => trunc(x),
        RoundTiesEven => {
            let below = x.abs().native(Floor);
            let rest = x.abs() - below;
            let is_odd = (below * 0.5).native(Floor).lt(below * 0.5);
            let goes_up = rest.gt(0.5) | (rest.eq(0.5) & is_odd);
            goes_up.select(below + 1.0, below).copysign(x)
        }
        Round => {
            let whole = trunc(x);
            let next = whole + one().copysign(x);
            (x - whole).abs().ge(0.5).select(next, whole)
        }
        Fract => x - trunc(x),
        Signum => x.or_nan(one().copysign(x)),
        Copysign => x.copysign(y),
        Recip => one() / x,
        FastMin => x.at_most(y),
        FastMax => x.at_least(y),
        Hypot => hypot(x, y),
        Cbrt => exponential::cbrt(x),
        Exp => exponential::exp(x),
        Exp2 => exponential::exp2(x),
        ExpM1 => exponential::exp_m1(x),
        Ln => exponential::ln(x),
        Ln1p => exponential::ln_1p(x),
        Log2 => exponential::log2(x),
        Log10 => exponential::log10(x),
        Powf => exponential::powf(x, y),
        Sin => circular::sin_cos(x).0,
        Cos => circular::sin_cos(x).1,
        Tan => circular::tan(x),
        Asin => circular::atan2(x, circular::other_leg(x)),
        Acos => circular::atan2(circular::other_leg(x), x),
        Atan => circular::atan2(x, one()),
        Atan2 => circular::atan2(x, y),
        Sinh => hyperbolic::sinh(x),
        Cosh => hyperbolic::cosh(x),
        Tanh => hyperbolic::tanh(x),
        Asinh => hyperbolic::asinh(x),
        Acosh => hyperbolic::acosh(x),
        Atanh => hyperbolic::atanh(x),
        _ => return None,
    })
}

/// Without AVX-512, lavapipe's own `trunc` and `round` take any size past 2^24 to be whole.
fn trunc(x: Double) -> Double {
    x.abs().native(Function::Floor).copysign(x)
}

fn one() -> Double {
    1.0.into()
}

pub fn is_nan(x: Double) -> Bool {
    x.magnitude().gt(INFINITY)
}

pub fn min(x: Double, y: Double) -> Double {
    is_nan(x).select(y, is_nan(y).select(x, x.at_most(y)))
}

pub fn max(x: Double, y: Double) -> Double {
    is_nan(x).select(y, is_nan(y).select(x, x.at_least(y)))
}

/// Rounds on the bits, because drivers drop a conversion to `f32` and back.
pub fn round_to_f32(x: Double) -> Double {
    const LOST: u64 = (1 << 29) - 1;
    let bits = x.magnitude();
    let rounded = (bits + LOST / 2 + ((bits >> 29) & 1)) & !LOST;
    let size: Double = rounded
        .le(f64::from(f32::MAX).to_bits())
        .select(rounded, INFINITY)
        .bitcast();
    (x.is_within(f32::MIN_POSITIVE.into()) | is_nan(x)).select(x, size.copysign(x))
}

impl Double {
    fn bits(self) -> U64 {
        self.bitcast()
    }

    /// The bits without the sign, which are ordered as the sizes are.
    fn magnitude(self) -> U64 {
        self.bits() & !SIGN
    }

    /// Whether the size is below `limit`. NaN's is not.
    fn is_within(self, limit: f64) -> Bool {
        self.magnitude().lt(limit.to_bits())
    }

    fn has_sign(self) -> Bool {
        self.bits().ge(SIGN)
    }

    fn copysign(self, sign: Self) -> Self {
        (self.magnitude() | (sign.bits() & SIGN)).bitcast()
    }

    fn at_most(self, limit: impl Into<Self>) -> Self {
        let limit = limit.into();
        self.lt(limit).select(self, limit)
    }

    fn at_least(self, limit: impl Into<Self>) -> Self {
        let limit = limit.into();
        self.gt(limit).select(self, limit)
    }

    /// `result`, unless this is NaN.
    fn or_nan(self, result: Self) -> Self {
        is_nan(self).select(self, result)
    }

    /// The polynomial of `terms` coefficients, each given by its power.
    fn series(self, terms: u32, coefficient: impl Fn(u32) -> f64) -> Self {
        let highest = Self::from(coefficient(terms - 1));
        let powers = (0..terms - 1).rev();
        powers.fold(highest, |sum, power| sum * self + coefficient(power))
    }
}

fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// A finite magnitude as `mantissa * 2^(field - 1075)`.
fn unpack(magnitude: U64) -> (U64, U32) {
    let field = (magnitude >> 52).low().max(1);
    (magnitude - ((field - 1).cast::<u64>() << 52), field)
}

/// Long division of the mantissas, 11 bits at a time.
fn remainder(x: Double, y: Double) -> Double {
    let [a, b] = [x, y].map(Double::magnitude);
    let is_invalid = a.ge(INFINITY) | b.gt(INFINITY) | b.eq(0);
    let result = Var::new("result", is_invalid.select(f64::NAN.into(), x));
    (!is_invalid & a.ge(b)).then(|| {
        let (dividend, high_field) = unpack(a);
        let (divisor, field) = unpack(b);
        let rest = Var::new("rest", dividend % divisor);
        let shift = high_field - field;
        ((shift + 10) / 11).times(|step| {
            rest.set((rest.get() << (shift - step * 11).min(11)) % divisor);
        });
        let normal = (field - 52).cast::<u64>() << 52;
        let unit = field
            .gt(52)
            .select(normal, U64::from(1) << ((field - 1) & 63));
        let size: Double = rest.get().cast();
        result.set((size * unit.bitcast()).copysign(x));
    });
    result.get()
}

/// Scaling by a power of two keeps the squares in range.
fn hypot(x: Double, y: Double) -> Double {
    const LARGE: f64 = f64::from_bits((1023 + 600) << 52);
    let high: Double = x.magnitude().max(y.magnitude()).bitcast();
    let for_small = high.is_within(1e-140).select(LARGE.into(), one());
    let scale = high.is_within(1e140).select(for_small, LARGE.recip());
    let [a, b] = [x * scale, y * scale];
    let length = (a * a + b * b).native(Function::Sqrt) / scale;
    let is_infinite = x.magnitude().eq(INFINITY) | y.magnitude().eq(INFINITY);
    is_infinite.select(f64::INFINITY.into(), length)
}
