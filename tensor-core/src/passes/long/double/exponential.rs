//! Powers and logarithms.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::{INFINITY, NORMAL, SIGN, factorial, is_nan, one};
use crate::ir::Function::{Floor, RoundTiesEven};
use crate::passes::maths::notation::Double;

/// The leading 32 bits of ln 2, whose multiples are exact, and the rest.
const LN_2_PARTS: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];

/// `exp(x) - 1` near zero.
fn exp_series(x: Double, terms: u32) -> Double {
    x + x * x * x.series(terms, |power| factorial(power + 2).recip())
}

/// `2^whole * exp(rest)`, where the size of `rest` is at most half of ln 2.
fn scaled_exp(whole: Double, rest: Double) -> Double {
    let power = whole.cast::<i32>().cast::<i64>();
    // Half of the power goes into the exponent by hand. The product then overflows as it should.
    let half = power >> 1;
    let raised = (exp_series(rest, 12) + 1.0).bitcast::<i64>() + (half << 52);
    let factor: Double = ((power - half + 1023) << 52).bitcast();
    factor * raised.bitcast()
}

pub fn exp(x: Double) -> Double {
    let inside = x.at_least(-750.0).at_most(750.0);
    let whole = (inside * LOG2_E).native(RoundTiesEven);
    // The bound is never reached. It keeps a driver from adding the two parts first.
    let rest = (inside - whole * LN_2_PARTS[0]).at_most(1.0) - whole * LN_2_PARTS[1];
    x.or_nan(scaled_exp(whole, rest))
}

pub fn exp2(x: Double) -> Double {
    let inside = x.at_least(-1100.0).at_most(1100.0);
    let whole = inside.native(RoundTiesEven);
    x.or_nan(scaled_exp(whole, (inside - whole) * LN_2))
}

pub fn exp_m1(x: Double) -> Double {
    x.is_within(0.7).select(exp_series(x, 16), exp(x) - 1.0)
}

/// `ln(1 + x)`, for a sum between √½ and √2. It is twice the `atanh` of `x / (2 + x)`.
fn ln_series(x: Double) -> Double {
    let ratio = x / (x + 2.0);
    let square = ratio * ratio;
    let tail = square * square.series(10, |power| 2.0 / f64::from(2 * power + 3));
    x - ratio * (x - tail)
}

/// The exponent of the power of two that is nearest to a positive `x`, and the `ln` of what that leaves.
fn split(x: Double) -> (Double, Double) {
    const BOOST: i64 = 54;
    let is_subnormal = x.bits().lt(NORMAL);
    let boosted = is_subnormal.select(x * (1u64 << BOOST) as f64, x);
    let bits = boosted.bitcast::<i64>();
    let power = (bits - FRAC_1_SQRT_2.to_bits().cast_signed()) >> 52;
    let fraction: Double = (bits - (power << 52)).bitcast();
    let power = is_subnormal.select(power - BOOST, power).cast::<i32>();
    (power.cast(), ln_series(fraction - 1.0))
}

/// Gives the parts of `x` to `combine`, unless it is special.
fn logarithm(x: Double, combine: impl FnOnce(Double, Double) -> Double) -> Double {
    let (power, rest) = split(x);
    let result = combine(power, rest);
    let special = x.bits().eq(INFINITY).select(x, f64::NAN);
    let special = x
        .magnitude()
        .eq(0)
        .select(f64::NEG_INFINITY.into(), special);
    (x.bits() - 1).lt(INFINITY - 1).select(result, special)
}

pub fn ln(x: Double) -> Double {
    logarithm(x, |power, rest| {
        power * LN_2_PARTS[0] + (power * LN_2_PARTS[1] + rest)
    })
}

pub fn log2(x: Double) -> Double {
    logarithm(x, |power, rest| power + rest * LOG2_E)
}

pub fn log10(x: Double) -> Double {
    logarithm(x, |power, rest| power * LOG10_2 + rest * LOG10_E)
}

pub fn ln_1p(x: Double) -> Double {
    let is_near = x.is_within(0.41) & x.gt(-0.29);
    is_near.select(ln_series(x), ln(x + 1.0))
}

/// `x^y`, for an `x` that is not negative.
fn unsigned_power(x: Double, y: Double) -> Double {
    let exponent = y * log2(x);
    let whole = exponent
        .at_least(-1100.0)
        .at_most(1100.0)
        .native(RoundTiesEven);
    // The leading bits of `y` multiply the power of two exactly.
    let (power, rest) = split(x);
    let leading: Double = (y.bits() & !0xfff).bitcast();
    let left = (leading * power - whole) + (y - leading) * power;
    let rest = exponent
        .is_within(1100.0)
        .select(left * LN_2 + y * rest, 0.0);
    x.eq(1.0).select(one(), scaled_exp(whole, rest))
}

pub fn powf(x: Double, y: Double) -> Double {
    let size = unsigned_power(x.abs(), y);
    let is_whole = y.native(Floor).eq(y);
    let is_odd = is_whole & !(y * 0.5).native(Floor).eq(y * 0.5);
    let is_negative = (x.bits() - (SIGN + 1)).lt(INFINITY - 1);
    let is_invalid = is_nan(x) | is_nan(y) | (is_negative & !is_whole);
    let result = is_invalid.select(f64::NAN.into(), is_odd.select(size.copysign(x), size));
    (y.magnitude().eq(0) | x.bits().eq(one().bits())).select(one(), result)
}

/// One step of Newton's method.
pub fn cbrt(x: Double) -> Double {
    let guess = exp2(log2(x.abs()) / 3.0);
    let root = guess + (x.abs() / (guess * guess) - guess) / 3.0;
    (x.magnitude() - 1)
        .lt(INFINITY - 1)
        .select(root.copysign(x), x)
}
