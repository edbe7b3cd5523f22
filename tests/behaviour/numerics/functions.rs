//! Each function of floats reaches its op, and the integer ops take every width.

use tensor_core::Result;
use tensor_core::prelude::*;
use tests::{Bounded, assert_each_within, on_each_back_end};

use super::array::vector;

type Vector = Tensor<f32, (usize,)>;
/// An op, its meaning, and its bound in units in the last place for these inputs.
type Unary = (fn(&Vector) -> Result<Vector>, fn(f64) -> f64, f64);
type Binary = (
    fn(&Vector, &Vector) -> Result<Vector>,
    fn(f64, f64) -> f64,
    f64,
);

const INPUTS: [f32; 9] = [
    -2.5,
    -0.75,
    -0.125,
    0.0,
    0.5,
    0.875,
    3.25,
    f32::INFINITY,
    f32::NAN,
];

fn check(device: &Device, inputs: &[f32], (op, meaning, steps): Unary) -> Result<()> {
    let expected = inputs
        .iter()
        .map(|&x| Bounded::within(meaning(x.into()), steps));
    assert_each_within(
        &op(&vector(device, inputs)?)?.to_vec()?,
        &Vec::from_iter(expected),
    );
    Ok(())
}

fn check_pairs(device: &Device, [a, b]: [&[f32]; 2], (op, meaning, steps): Binary) -> Result<()> {
    let expected = a
        .iter()
        .zip(b)
        .map(|(&a, &b)| Bounded::within(meaning(a.into(), b.into()), steps));
    assert_each_within(
        &op(&vector(device, a)?, &vector(device, b)?)?.to_vec()?,
        &Vec::from_iter(expected),
    );
    Ok(())
}

#[test]
fn each_op_is_its_function() {
    let unary: [Unary; 21] = [
        (|x| x.round_ties_away(), f64::round, 0.0),
        (|x| x.trunc(), f64::trunc, 0.0),
        (|x| x.fract(), f64::fract, 0.0),
        (|x| x.signum(), f64::signum, 0.0),
        (
            |x| x.sign(),
            |x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
            0.0,
        ),
        (|x| x.cbrt(), f64::cbrt, 3.0),
        (|x| x.exp2(), f64::exp2, 8.0),
        (|x| x.exp_m1(), f64::exp_m1, 15.0),
        (|x| x.ln_1p(), f64::ln_1p, 5.0),
        (|x| x.log2(), f64::log2, 5.0),
        (|x| x.log10(), f64::log10, 5.0),
        (|x| x.tan(), f64::tan, 6.0),
        (|x| x.asin(), f64::asin, 6.0),
        (|x| x.acos(), f64::acos, 6.0),
        (|x| x.atan(), f64::atan, 5.0),
        (|x| x.sinh(), f64::sinh, 14.0),
        (|x| x.cosh(), f64::cosh, 14.0),
        (|x| x.asinh(), libm::asinh, 8.0),
        (|x| x.acosh(), f64::acosh, 8.0),
        (|x| x.atanh(), f64::atanh, 8.0),
        (|x| x.erf(), libm::erf, 3.0),
    ];
    let binary: [Binary; 3] = [
        (|a, b| a.copysign(b), f64::copysign, 0.0),
        (|a, b| a.hypot(b), f64::hypot, 4.0),
        (|a, b| a.atan2(b), f64::atan2, 5.0),
    ];
    let others = [1.0, -3.0, 0.25, -1.0, 0.0, -0.5, 2.0, -7.0, 1.0];
    on_each_back_end(|device| {
        unary
            .into_iter()
            .try_for_each(|case| check(device, &INPUTS, case))?;
        binary
            .into_iter()
            .try_for_each(|case| check_pairs(device, [&INPUTS, &others], case))?;
        let x = vector(device, &INPUTS)?;
        assert_eq!(x.is_finite()?.to_vec()?, INPUTS.map(f32::is_finite));
        assert_eq!(x.is_infinite()?.to_vec()?, INPUTS.map(f32::is_infinite));
        Ok(())
    });
}

/// Their accuracy is the GPU's own, and the CPU device's is that of `std`.
#[test]
fn each_fast_op_is_its_function() -> Result<()> {
    let unary: [Unary; 5] = [
        (|x| x.fast_sin(), f64::sin, 1.0),
        (|x| x.fast_cos(), f64::cos, 1.0),
        (|x| x.fast_ln(), f64::ln, 1.0),
        (|x| x.fast_recip(), f64::recip, 1.0),
        (|x| x.fast_sqrt(), f64::sqrt, 1.0),
    ];
    let binary: [Binary; 4] = [
        (|a, b| a.fast_div(b), |a, b| a / b, 1.0),
        (|a, b| a.fast_pow(b), f64::powf, 1.0),
        (|a, b| a.fast_maximum(b), f64::max, 0.0),
        (|a, b| a.fast_minimum(b), f64::min, 0.0),
    ];
    let device = Device::cpu();
    let inputs: [&[f32]; 2] = [&[0.3, 2.5], &[1.5, 0.7]];
    unary
        .into_iter()
        .try_for_each(|case| check(&device, inputs[0], case))?;
    binary
        .into_iter()
        .try_for_each(|case| check_pairs(&device, inputs, case))
}

/// Checks ops on every pair of some awkward values of one type.
macro_rules! check_integers {
    ($device:expr, $ty:ty, $($op:ident: $meaning:expr,)*) => {{
        let bits = <$ty>::BITS as $ty;
        let values = [<$ty>::MIN, <$ty>::MAX, <$ty>::MAX / 3, !0, 0, 1, 3, bits - 1, bits];
        let a = vector($device, &values)?;
        $(
            let meaning: fn($ty, $ty) -> $ty = $meaning;
            let expected = values.map(|a| values.map(|b| meaning(a, b)));
            assert_eq!(a.insert_axis::<1>().$op(&a)?.to_vec()?, expected.as_flattened(), stringify!($op));
        )*
        assert_eq!(a.bitwise_not()?.to_vec()?, values.map(|a| !a));
    }};
}

macro_rules! check_shifts {
    ($device:expr, $($ty:ty),*) => {$(
        check_integers!($device, $ty,
            shift_left: |a, b| a.unbounded_shl(u32::try_from(b).unwrap_or(u32::MAX)),
            shift_right: |a, b| a.unbounded_shr(u32::try_from(b).unwrap_or(u32::MAX)),
        );
    )*};
}

#[test]
fn a_shift_by_too_much_leaves_only_the_sign() {
    on_each_back_end(|device| {
        check_shifts!(device, i8, i64);
        Ok(())
    });
}

#[test]
fn integer_ops_take_bytes_and_long_integers() {
    on_each_back_end(|device| {
        check_integers!(device, u8, bitwise_and: |a, b| a & b, bitwise_xor: |a, b| a ^ b, mul: u8::wrapping_mul,);
        check_integers!(device, u64, bitwise_or: |a, b| a | b, sub: u64::wrapping_sub, maximum: Ord::max,);
        let mask = vector(device, &[false, true])?;
        assert_eq!(
            mask.insert_axis::<1>().xor(&mask)?.to_vec()?,
            [false, true, true, false]
        );
        Ok(())
    });
}
