//! The circular functions and their inverses.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::{INFINITY, factorial, is_nan, one, unpack};
use crate::ir::Function::Sqrt;
use crate::passes::maths::notation::{Double, U32, U64, Var};

/// The bits of 2/π, with one word before the point.
const TWO_OVER_PI: [u64; 20] = [
    0x0000000000000000,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
];

fn alternating(power: u32) -> f64 {
    if power.is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// The high 64 bits of a product.
fn high_product(a: U64, b: U64) -> U64 {
    let [a_low, b_low] = [a, b].map(|x| x & 0xffff_ffff);
    let [a_high, b_high] = [a, b].map(|x| x >> 32);
    let first = a_high * b_low + ((a_low * b_low) >> 32);
    let second = a_low * b_high + (first & 0xffff_ffff);
    a_high * b_high + (first >> 32) + (second >> 32)
}

/// The 192 bits of [`TWO_OVER_PI`] from bit `start` on.
fn window(start: U32) -> [U64; 3] {
    let first = start >> 6;
    let words = [0, 1, 2, 3].map(|place| Var::new("digits", TWO_OVER_PI[place].into()));
    first.gt(0).then(|| {
        for (place, word) in words.into_iter().enumerate() {
            let choices = (1..=16).zip(&TWO_OVER_PI[place + 1..]);
            word.set(choices.fold(word.get(), |others, (number, &digits)| {
                first.eq(number).select(digits.into(), others)
            }));
        }
    });
    let words = words.map(Var::get);
    let shift = start & 63;
    [0, 1, 2].map(|place| (words[place] << shift) | ((words[place + 1] >> 1) >> (shift ^ 63)))
}

/// The quarter turns in the size of `x`, and the angle that is left. This is Payne and Hanek's
/// reduction, which is done in integers, so that no driver can regroup it.
fn reduce(x: Double) -> (U32, Double) {
    const UNIT: f64 = 1.0 / 18446744073709551616.0;
    let (mantissa, field) = unpack(x.magnitude());
    // Earlier bits only add whole turns.
    let [first, second, third] = window(field.max(1013) - 1013);
    let middle = mantissa * second;
    let low = middle + high_product(mantissa, third);
    let carry = low.lt(middle).cast::<u32>().cast::<u64>();
    let high = mantissa * first + high_product(mantissa, second) + carry;
    let quarters = ((high + (1 << 61)) >> 62).low();
    let coarse: Double = ((high << 2) | (low >> 62)).bitcast::<i64>().cast();
    let fine: Double = (low << 2).cast();
    let angle = (coarse + fine * UNIT) * (FRAC_PI_2 * UNIT);
    let is_small = x.is_within(FRAC_PI_4);
    (
        is_small.select(0.into(), quarters),
        is_small.select(x.abs(), angle),
    )
}

pub fn sin_cos(x: Double) -> (Double, Double) {
    let (quarters, angle) = reduce(x);
    let square = angle * angle;
    let tail = |first| {
        square * square.series(8, |power| alternating(power) / factorial(2 * power + first))
    };
    let sine = angle - angle * tail(3);
    let cosine = one() - tail(2);
    let turned = |quarters: U32| {
        let size = (quarters & 1).eq(0).select(sine, cosine);
        let signed = (quarters & 2).eq(0).select(size, -size);
        x.magnitude().lt(INFINITY).select(signed, f64::NAN)
    };
    let of_size = turned(quarters);
    (x.has_sign().select(-of_size, of_size), turned(quarters + 1))
}

pub fn tan(x: Double) -> Double {
    let (sine, cosine) = sin_cos(x);
    sine / cosine
}

/// `√(1 - x²)`.
pub fn other_leg(x: Double) -> Double {
    let leg = ((one() - x) * (x + 1.0)).native(Sqrt);
    x.magnitude().le(one().bits()).select(leg, f64::NAN)
}

pub fn atan2(y: Double, x: Double) -> Double {
    let are_alike = y.magnitude().eq(x.magnitude());
    let scale = (y.is_within(1e300) & x.is_within(1e300)).select(one(), 0.25);
    let [rise, run] = [y, x].map(|side| side.abs() * scale);
    // Turning back by an eighth or a quarter leaves a slope of at most tan(π/8).
    let is_steep = rise.gt(run * (SQRT_2 + 1.0));
    let is_flat = rise.le(run * (SQRT_2 - 1.0));
    let slope = is_steep.select(-run, is_flat.select(rise, rise - run))
        / is_steep.select(rise, is_flat.select(run, rise + run));
    let turn = is_steep.select(
        FRAC_PI_2.into(),
        is_flat.select(Double::from(0.0), FRAC_PI_4),
    );
    let square = slope * slope;
    let tail = square * square.series(20, |power| alternating(power) / f64::from(2 * power + 3));
    let angle = turn + (slope - slope * tail);
    let diagonal = y.magnitude().eq(0).select(Double::from(0.0), FRAC_PI_4);
    let angle = are_alike.select(diagonal, angle);
    let angle = x.has_sign().select(Double::from(PI) - angle, angle);
    (is_nan(x) | is_nan(y)).select(f64::NAN.into(), angle.copysign(y))
}
