//! The circular functions and their inverses.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::division::approximate;
use super::notation::{F32, INFINITY, NORMAL, U32, Var};
use super::signs::are_ordered;

/// The bits of 2 / π, after a word of zeros.
const TWO_OVER_PI: [u32; 8] = [
    0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
];

/// The high word of a product, for `a` below 2^24.
fn high_product(a: U32, b: U32) -> U32 {
    let middle = (a & 0xffff) * (b >> 16) + (((a & 0xffff) * (b & 0xffff)) >> 16);
    let rest = (a >> 16) * (b & 0xffff) + (middle & 0xffff);
    (a >> 16) * (b >> 16) + (middle >> 16) + (rest >> 16)
}

/// Payne and Hanek's reduction, which keeps its precision at any size: the number of quarter
/// turns in a magnitude of at least π / 4, and the angle that is left.
fn reduce(magnitude: U32) -> (U32, F32) {
    let start = (magnitude >> 23) - 120;
    let shift = start & 31;
    let words: [U32; 4] = std::array::from_fn(|place| {
        let candidates =
            (1..5).map(|first: u32| ((start >> 5).eq(first), TWO_OVER_PI[first as usize + place]));
        candidates.fold(TWO_OVER_PI[place].into(), |word, (is_meant, candidate)| {
            is_meant.select(candidate.into(), word)
        })
    });
    let window: [U32; 3] = std::array::from_fn(|place| {
        (words[place] << shift) | ((words[place + 1] >> 1) >> (shift ^ 31))
    });
    let mantissa = (magnitude & (NORMAL - 1)) | NORMAL;
    let carried = high_product(mantissa, window[2]);
    let low = mantissa * window[1] + carried;
    let high =
        mantissa * window[0] + high_product(mantissa, window[1]) + low.lt(carried).cast::<u32>();
    let quadrant = (high + 0x20000000) >> 30;
    let rest = high - (quadrant << 30);
    let sign = (rest.cast::<i32>() >> 31).cast::<u32>();
    let size = (rest ^ sign).cast::<f32>() + (low ^ sign).cast::<f32>() * (1.0 / 4294967296.0);
    (
        quadrant,
        sign.eq(0).select(size, -size) * (FRAC_PI_2 / 1073741824.0),
    )
}

fn sin_cos(x: F32) -> [F32; 2] {
    let quadrant = Var::new("quadrant", U32::from(0));
    let angle = Var::new("angle", x.abs());
    x.magnitude().gt(FRAC_PI_4.to_bits()).then(|| {
        let reduced = reduce(x.magnitude());
        quadrant.set(reduced.0);
        angle.set(reduced.1);
    });
    let quadrant = quadrant.get();
    let angle = angle.get();
    let z = angle * angle;
    let sine = angle
        + angle * z * z.polynomial(&[-0.16666667, 0.008333334, -0.0001984127, 0.0000027557319]);
    let cosine = z.polynomial(&[
        1.0,
        -0.5,
        0.041666668,
        -0.0013888889,
        0.000024801588,
        -2.755732e-7,
    ]);
    let is_odd = (quadrant & 1).eq(1);
    let [sine, cosine] = [is_odd.select(cosine, sine), is_odd.select(-sine, cosine)]
        .map(|turned| (quadrant & 2).eq(2).select(-turned, turned));
    [sine * F32::from(1.0).copysign(x), cosine]
        .map(|result| x.magnitude().lt(INFINITY).select(result, f32::NAN))
}

pub fn sin(x: F32) -> F32 {
    sin_cos(x)[0]
}

pub fn cos(x: F32) -> F32 {
    sin_cos(x)[1]
}

pub fn tan(x: F32) -> F32 {
    let [sine, cosine] = sin_cos(x);
    sine.fast_div(cosine)
}

pub fn atan2(y: F32, x: F32) -> F32 {
    let rise = y.magnitude();
    let run = x.magnitude();
    let ratio = approximate(rise.min(run).float(), rise.max(run).float());
    let ratio = rise
        .min(run)
        .eq(0)
        .select(0.0.into(), rise.eq(run).select(F32::from(1.0), ratio));
    let is_steep = ratio.gt(SQRT_2 - 1.0);
    let t = is_steep.select((ratio - 1.0).fast_div(ratio + 1.0), ratio);
    let z = t * t;
    let taylor = [
        -0.33333334,
        0.2,
        -0.14285715,
        0.11111111,
        -0.09090909,
        0.07692308,
        -0.06666667,
        0.05882353,
    ];
    let angle = is_steep.select(F32::from(FRAC_PI_4), 0.0) + (t + t * z * z.polynomial(&taylor));
    let angle = rise.gt(run).select(FRAC_PI_2 - angle, angle);
    let angle = x.bits().eq(run).select(angle, PI - angle);
    are_ordered(x, y).select(angle.copysign(y), f32::NAN)
}

pub fn atan(x: F32) -> F32 {
    x.atan2(1.0)
}

/// `sqrt(1 - x * x)`, or NaN outside -1..=1.
fn other_leg(x: F32) -> F32 {
    x.magnitude()
        .le(1f32.to_bits())
        .select(((1.0 - x) * (x + 1.0)).fast_sqrt(), f32::NAN)
}

pub fn asin(x: F32) -> F32 {
    x.atan2(other_leg(x))
}

pub fn acos(x: F32) -> F32 {
    other_leg(x).atan2(x)
}
