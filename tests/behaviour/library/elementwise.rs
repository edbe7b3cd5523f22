//! Arithmetic, comparison, selection, activations and casts.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, EPSILON, Random, assert_each_within, on_every_device};

use super::array::{ARRANGEMENTS, Arrangement, Array, SHAPES, assert_near, indices};

dims!(Batch, Seq, Hidden = 4);
roles!(Logits);

const SPECIAL: [f32; 12] = [
    0.0,
    -0.0,
    0.5,
    -0.5,
    1.5,
    2.5,
    -3.25,
    1e-3,
    45.0,
    -45.0,
    f32::INFINITY,
    f32::NAN,
];

fn line<E: Element>(device: &Device, data: &[E]) -> Result<Tensor<E, (usize,)>> {
    Tensor::from_slice(device, (data.len(),), data)
}

#[test]
fn operands_broadcast_in_any_layout() {
    on_every_device(|device| {
        let mut random = Random::new(1);
        for extents in SHAPES.into_iter().chain(SHAPES) {
            // Along each axis, one operand may have a single element.
            let short = [(); 3].map(|()| random.below(4));
            let [a, b] = [0, 1].map(|side| {
                [0, 1, 2].map(|axis| {
                    if short[axis] == side {
                        1
                    } else {
                        extents[axis]
                    }
                })
            });
            let [a, b] = [a, b].map(|extents| Array::random(&mut random, extents));
            let mut x = a.upload(device, random.pick(&ARRANGEMENTS))?;
            let mut y = b.upload(device, random.pick(&ARRANGEMENTS))?;
            let difference = ops::sub(&x.view(), &y.view())?;
            assert_eq!(difference.shape().extents(), extents);
            assert_eq!(
                difference.to_vec()?,
                Vec::from_iter(indices(extents).map(|at| a.at(at) - b.at(at)))
            );
        }
        Ok(())
    });
}

#[test]
fn unary_ops_and_select_take_any_layout() {
    on_every_device(|device| {
        let mut random = Random::new(2);
        for (extents, arrangement) in SHAPES.into_iter().zip(ARRANGEMENTS.into_iter().cycle()) {
            let a = Array::random(&mut random, extents).map(f16::from_f32);
            let mask = Array::random(&mut random, [extents[0], 1, extents[2]]).map(|x| x > 0.0);
            let (mut x, mut condition) = (
                a.upload(device, arrangement)?,
                mask.upload(device, Arrangement::Whole)?,
            );
            assert_eq!(ops::neg(&x.view())?.to_vec()?, a.map(|x| -x).data);
            let chosen = ops::select(
                &condition.view(),
                &x.view(),
                &Tensor::scalar(device, f16::MAX)?,
            )?;
            let expected = indices(extents).map(|at| if mask.at(at) { a.at(at) } else { f16::MAX });
            assert_eq!(chosen.to_vec()?, Vec::from_iter(expected));
        }
        Ok(())
    });
}

#[test]
fn six_axes_that_cannot_merge_work() {
    on_every_device(|device| {
        let a = Tensor::from_fn(device, (2, 1, 3, 1, 2, 1), |(a, _, c, _, e, _)| {
            (a * 100_000 + c * 1000 + e * 10) as u32
        })?;
        let b = Tensor::from_fn(device, (3, 1, 2, 1, 4), |(b, _, d, _, f)| {
            (b * 10_000 + d * 100 + f) as u32
        })?;
        let digits = indices([2, 3, 3, 2, 2, 4]).map(|index| {
            index
                .iter()
                .fold(0, |number, &digit| number * 10 + digit as u32)
        });
        assert_eq!(ops::add(&a, &b)?.to_vec()?, Vec::from_iter(digits));
        Ok(())
    });
}

#[test]
fn results_keep_names_and_unary_ones_keep_roles() -> Result<()> {
    fn twice<S: Shape, F: Float>(x: &Tensor<F, S>) -> Result<Tensor<F, S>> {
        ops::add(x, x)
    }
    let device = Device::cpu();
    let x = Tensor::<f32, _>::ones(&device, (Batch(2), Seq(3), Hidden))?;
    let sum: Tensor<f32, (Batch, Seq, Hidden)> =
        ops::add(&Tensor::full(&device, (Hidden,), 0.5)?, &twice(&x)?)?;
    let centred: Tensor<f32, (Batch, Seq, Hidden)> =
        ops::sub(&x, &ops::mean(&sum, Axis::<1>)?.insert_axis::<1>())?;
    let logits: Tensor<f16, (Batch, Seq, Hidden), Logits> =
        ops::abs(&centred.with_role(Logits))?.cast()?;
    assert_eq!(logits.to_vec()?, [f16::from_f32(1.5); 24]);
    Ok(())
}

#[test]
fn only_unnamed_axes_stretch() -> Result<()> {
    let device = Device::cpu();
    let named = |extent| Tensor::<f32, _>::zeros(&device, (Batch(extent),));
    let error = ops::add(&named(3)?, &named(1)?).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("`add`: shapes (Batch(3),) and (Batch(1),) don't broadcast"),
        "{error}"
    );
    assert_eq!(
        ops::add(&named(3)?.erase_dims(), &named(1)?.erase_dims())?.shape(),
        (3,)
    );
    assert!(matches!(
        ops::mul(&named(3)?.erase_dims(), &named(2)?.erase_dims()),
        Err(Error::Broadcast { op: "mul", .. })
    ));
    let elsewhere = Tensor::zeros(&Device::cpu(), (Batch(3),))?;
    assert!(matches!(
        ops::sub(&named(3)?, &elsewhere),
        Err(Error::DeviceMismatch { kernel: "sub", .. })
    ));
    Ok(())
}

/// The bound on `op(x) = value`, from the accuracy that the kernel language states.
fn bounded(op: &str, x: f64, value: f64) -> Bounded {
    let logarithm = value.abs().max(f64::MIN_POSITIVE).ln().abs();
    let steps = match op {
        "pow" | "pow_scalar" => 16.0 + 5.0 * logarithm,
        "exp" => 3.0 + 2.0 * logarithm,
        // An `exp`, of an argument that may be rounded, and a fast division.
        "sigmoid" | "silu" | "gelu_tanh" => {
            8.0 + 5.0 * (logarithm + x.abs().clamp(1.0, 100.0).ln())
        }
        // The error of the distribution function is absolute.
        "gelu" => return Bounded::within(value, 1.0).widened(16.0 * EPSILON * x.abs()),
        "tanh" => 8.0,
        "ln" => 4.0,
        "sin" | "cos" => 3.0,
        "rsqrt" => 2.0,
        _ => 0.0,
    };
    Bounded::within(value, if value == 0.0 { 0.0 } else { steps })
}

#[test]
fn float_operators_agree_with_f64() {
    let pairs =
        Vec::from_iter(indices([12, 12]).map(|index| index.map(|place| f64::from(SPECIAL[place]))));
    on_every_device(|device| {
        let b = line(device, &SPECIAL)?;
        let a = b.insert_axis::<1>();
        macro_rules! check {
            ($($op:ident: $expected:expr;)*) => {$(
                println!("{}", stringify!($op));
                let expected: fn(f64, f64) -> f64 = $expected;
                let rounded = pairs.iter().map(|&[a, b]| f64::from(expected(a, b) as f32));
                let found = ops::$op(&a, &b)?.cast::<f32>()?.to_vec()?;
                assert_near(&found, rounded, 2e-5);
                let bounds = pairs.iter().map(|&[a, b]| bounded(stringify!($op), a, expected(a, b)));
                assert_each_within(&found, &Vec::from_iter(bounds));
            )*};
        }
        check! {
            add: |a, b| a + b;
            mul: |a, b| a * b;
            div: |a, b| a / b;
            rem: |a, b| a % b;
            pow: f64::powf;
            maximum: |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.max(b) };
            minimum: |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.min(b) };
            eq: |a, b| (a == b).into();
            ne: |a, b| (a != b).into();
            lt: |a, b| (a < b).into();
            le: |a, b| (a <= b).into();
            gt: |a, b| (a > b).into();
            ge: |a, b| (a >= b).into();
        }
        Ok(())
    });
}

/// The normal distribution function, by Simpson's rule.
fn normal_below(x: f64) -> f64 {
    let step = x.clamp(-10.0, 10.0) / 2000.0;
    let weight = |n: i32| {
        if n % 2000 == 0 {
            1.0
        } else {
            f64::from(2 + n % 2 * 2)
        }
    };
    let area: f64 = (0..=2000)
        .map(|n| weight(n) * (-(f64::from(n) * step).powi(2) / 2.0).exp())
        .sum();
    0.5 + area * step / 3.0 / std::f64::consts::TAU.sqrt()
}

fn functions_agree_with_f64<F: Float>(device: &Device, tolerance: f64) -> Result<()> {
    let data = SPECIAL.map(F::from_f32);
    let x = line(device, &data)?;
    macro_rules! check {
        ($($op:ident $(($($scalar:literal),*))?: $expected:expr;)*) => {$(
            println!("{}", stringify!($op));
            let expected: fn(f64) -> f64 = $expected;
            let rounded = data.map(|x| f64::from(F::from_f32(expected(x.to_f32().into()) as f32).to_f32()));
            let found = ops::$op(&x $($(, F::from_f32($scalar))*)?)?.to_vec()?;
            assert_near(&found, rounded, tolerance);
            let inputs = data.map(|x| f64::from(x.to_f32()));
            assert_each_within(&found, &inputs.map(|x| bounded(stringify!($op), x, expected(x))));
        )*};
    }
    check! {
        mul_scalar(3.0): |x| x * 3.0;
        exp: f64::exp;
        relu: |x| if x < 0.0 { 0.0 } else { x };
        gelu: |x| x * normal_below(x);
    }
    if F::TYPE == f16::TYPE {
        return Ok(());
    }
    check! {
        add_scalar(2.0): |x| x + 2.0;
        div_scalar(3.0): |x| x / 3.0;
        pow_scalar(2.0): |x| x * x;
        clamp(-1.0, 2.0): |x| x.clamp(-1.0, 2.0);
        abs: f64::abs;
        recip: f64::recip;
        sqrt: f64::sqrt;
        rsqrt: |x| x.sqrt().recip();
        ln: f64::ln;
        sin: f64::sin;
        cos: f64::cos;
        floor: f64::floor;
        ceil: f64::ceil;
        round: f64::round_ties_even;
        tanh: f64::tanh;
        leaky_relu(0.25): |x| if x > 0.0 { x } else { x / 4.0 };
        sigmoid: |x| 1.0 / (1.0 + (-x).exp());
        silu: |x| x / (1.0 + (-x).exp());
        gelu_tanh: |x| x / 2.0 * (1.0 + (std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh());
    }
    Ok(())
}

#[test]
fn functions_of_floats_agree_with_f64() {
    on_every_device(|device| {
        functions_agree_with_f64::<f32>(device, 1e-5)?;
        functions_agree_with_f64::<f16>(device, 1e-3)
    });
}

#[test]
fn integers_wrap_and_truncate() {
    on_every_device(|device| {
        let (a, b) = (
            line(device, &[i32::MAX, -7, 7, i32::MIN])?,
            line(device, &[1, 2, -2, 3])?,
        );
        assert_eq!(ops::add(&a, &b)?.to_vec()?, [i32::MIN, -5, 5, i32::MIN + 3]);
        assert_eq!(
            ops::div(&a, &b)?.to_vec()?,
            [i32::MAX, -3, -3, i32::MIN / 3]
        );
        assert_eq!(ops::rem(&a, &b)?.to_vec()?, [0, -1, 1, -2]);
        assert_eq!(ops::neg(&a)?.to_vec()?, [-i32::MAX, 7, -7, i32::MIN]);
        assert!(matches!(
            ops::div(&a, &line(device, &[1, 0, 1, 1])?)?.to_vec(),
            Err(Error::DivisionByZero { .. })
        ));
        Ok(())
    });
}

#[test]
fn masks_combine() {
    on_every_device(|device| {
        let a = ops::is_nan(&line(device, &[1.0, f32::NAN])?)?;
        assert_eq!(ops::not(&a)?.to_vec()?, [true, false]);
        assert_eq!(
            ops::and(&a.insert_axis::<1>(), &a)?.to_vec()?,
            [false, false, false, true]
        );
        assert_eq!(
            ops::or(&a.insert_axis::<1>(), &a)?.to_vec()?,
            [false, true, true, true]
        );
        Ok(())
    });
}

#[test]
fn casts_convert_as_rust_does() {
    let data = [0.0, -0.0, 0.7, -1.5, 300.25, -3e9, f32::NAN];
    on_every_device(|device| {
        let x = line(device, &data)?;
        assert_eq!(x.cast::<i32>()?.to_vec()?, data.map(|x| x as i32));
        assert_eq!(x.cast::<u8>()?.to_vec()?, data.map(|x| x as u8));
        assert_eq!(x.cast::<bool>()?.to_vec()?, data.map(|x| x != 0.0));
        assert_near(
            &x.cast::<f16>()?.to_vec()?,
            data.map(|x| f16::from_f32(x).to_f64()),
            0.0,
        );
        assert_near(
            &x.cast::<bf16>()?.cast::<f32>()?.to_vec()?,
            data.map(|x| bf16::from_f32(x).to_f64()),
            0.0,
        );
        assert_eq!(
            line(device, &[-1, 256, 200, 5])?.cast::<i8>()?.to_vec()?,
            [-1, 0, -56, 5]
        );
        Ok(())
    });
}
