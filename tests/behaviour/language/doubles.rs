//! `f64`, where the device has it.

use tensor_core::numbers::F64;
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::vector;

/// Runs `test` where there is `f64`. Elsewhere it must fail for want of it.
fn where_supported(test: impl Fn(&Device) -> Result<()>) {
    on_every_device(|device| {
        let outcome = test(device);
        if device.capabilities().f64 {
            return outcome;
        }
        assert!(matches!(
            outcome,
            Err(Error::MissingFeature {
                feature: "`f64`",
                ..
            })
        ));
        Ok(())
    });
}

/// Declares a kernel that computes each expression, and its bound in units in the last place. A
/// second expression stands in for it on the host.
macro_rules! table {
    ($x:ident, $y:ident; $($value:expr $(, $reference:expr)? => $bound:expr;)*) => {
        const ROWS: &[(&str, fn(f64, f64) -> f64, f64)] = &[$(
            (stringify!($value), |#[allow(unused_variables)] $x, #[allow(unused_variables)] $y| [$value $(, $reference)?].into_iter().next_back().unwrap(), $bound as f64),
        )*];
        const COUNT: usize = ROWS.len();

        #[kernel(workgroup = 64)]
        fn tabulate<M>(
            #[each] left: &Tensor<F64, (M,)>,
            right: &Tensor<F64, (M,)>,
            #[scatter] out: &mut Tensor<F64, (M, Fixed<COUNT>)>,
        ) {
            let (m,) = left.index();
            let $x = left.read() as f64;
            let $y = right[m] as f64;
            let mut column = 0;
            #[unroll]
            for result in [$($value),*] {
                out[(m, column)] = result as F64;
                column += 1;
            }
        }
    };
}

table! {
    x, y;
    x.floor() => 0;
    x.ceil() => 0;
    x.round() => 0;
    x.round_ties_even() => 0;
    x.trunc() => 0;
    x.fract() => 0;
    x.signum() => 0;
    x.abs() => 0;
    x.recip() => 1;
    x.sqrt() => 1;
    x.cbrt() => 2;
    x.exp() => 2;
    x.exp2() => 2;
    x.exp_m1() => 4;
    x.ln() => 3;
    x.ln_1p() => 4;
    x.log2() => 3;
    x.log10() => 3;
    x.sin() => 3;
    x.cos(), libm::cos(x) => 3;
    x.tan(), libm::tan(x) => 5;
    x.asin() => 5;
    x.acos() => 5;
    x.atan() => 4;
    x.sinh() => 5;
    x.cosh() => 5;
    x.tanh() => 5;
    x.asinh(), libm::asinh(x) => 6;
    x.acosh(), if x < 1.0 { f64::NAN } else { libm::acosh(x) } => 6;
    x.atanh(), libm::atanh(x) => 6;
    x + y => 0;
    x * 0.1 => 0;
    x / y => 1;
    x % y => 0;
    x.min(y) => 0;
    x.max(y).clamp(-1e300, 2.5) => 0;
    x.copysign(y) => 0;
    x.hypot(y) => 2;
    x.atan2(y) => 4;
    x.powf(y) => 4;
    ((x < y) as u8 + 2 * (x == y) as u8 + 4 * x.is_finite() as u8) as f64 => 0;
    x as i64 as f64 => 0;
    x as u64 as f64 => 0;
    x as i32 as f64 + x as u8 as f64 => 0;
    x as u32 as f64 => 0;
    (x.abs().max(1e-30) as f32) as f64 => 0;
    f64::from_bits(x.max(0.5).to_bits() ^ 1) => 0;
}

/// Pairs of special values, and then seeded pairs of every scale.
fn inputs() -> (Vec<f64>, Vec<f64>) {
    let sizes = [
        0.0,
        0.5,
        1.0,
        2.5,
        3.0,
        709.5,
        1e22,
        9.3e18,
        1e-310,
        f64::MAX,
        f64::INFINITY,
    ];
    let special = Vec::from_iter(sizes.iter().flat_map(|&x| [x, -x]).chain([f64::NAN]));
    let (mut left, mut right) = super::pairs(&special);
    let mut state = 1u64;
    let mut next = |spread: u64| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        let field = 1023 - spread + (state >> 20) % (2 * spread);
        f64::from_bits(state & 1 << 63 | field << 52 | (state >> 8) & ((1 << 52) - 1))
    };
    for spread in [1, 3, 10, 60, 1022].repeat(200) {
        left.push(next(spread));
        right.push(next(spread.min(10)));
    }
    // No `f64` lies closer to a multiple of π/2.
    left.push(6381956970095103.0 * 2f64.powi(797));
    right.push(1.0);
    (left, right)
}

fn units_apart(found: f64, expected: f64) -> f64 {
    if found == expected || found.is_nan() && expected.is_nan() {
        return 0.0;
    }
    let size = expected.abs().min(f64::MAX.next_down());
    let units = (found - expected).abs() / (size.next_up() - size);
    if units.is_nan() { f64::INFINITY } else { units }
}

#[test]
fn maths_is_as_documented() {
    let (left, right) = inputs();
    where_supported(|device| {
        let mut out = Tensor::zeros(device, (left.len(), Fixed))?;
        let [x, y] = [&left, &right].map(|side| vector(device, F64::wrap(side)));
        tabulate::launch(&x?, &y?, &mut out)?;
        let out = out.to_vec()?;
        let mut failures = Vec::new();
        for (column, &(text, reference, bound)) in ROWS.iter().enumerate() {
            let mut worst = 0.0f64;
            for ((&x, &y), row) in left.iter().zip(&right).zip(out.chunks(COUNT)) {
                let expected = reference(x, y);
                if !device.is_cpu() && [x, y, expected].iter().any(|x| x.is_subnormal()) {
                    continue;
                }
                let error = units_apart(row[column].into(), expected);
                let is_power = text.contains("powf") && expected.is_finite() && expected != 0.0;
                let growth = if is_power {
                    3.0 * expected.abs().ln().abs()
                } else {
                    0.0
                };
                worst = worst.max(error);
                if error > bound + growth && failures.len() < 40 {
                    failures.push(format!(
                        "{text} of {x:e} and {y:e} is {:e}, not {expected:e}",
                        f64::from(row[column])
                    ));
                }
            }
            println!("{text}: {worst}");
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    });
}

#[derive(Clone, Copy, DeviceValue)]
struct Ramp {
    start: f64,
    step: f64,
}

#[kernel(workgroup = 64)]
fn ramp_sum(ramp: Ramp, #[tile(2)] y: &mut Tensor<Line<F64, 2>, (Fixed<2>,)>) {
    let value = ramp.start + ramp.step * local_id() as f64;
    let total = workgroup_sum(value as F64);
    if local_id() == 0 {
        y[0] = Line::from_array([total, std::f64::consts::PI as F64]) * 0.1;
    }
}

#[test]
fn arguments_constants_and_literals_keep_every_bit() {
    let step = 2f64.powi(-35);
    where_supported(|device| {
        let mut y = Tensor::zeros(device, (Fixed,))?;
        ramp_sum::launch(Ramp { start: 1.0, step }, &mut y)?;
        let expected = [64.0 + 2016.0 * step, std::f64::consts::PI].map(|x| x * 0.1);
        assert_eq!(F64::peel(&y.to_vec()?), expected);
        Ok(())
    });
}

#[kernel]
fn single<N>(#[each] x: &mut Tensor<f32, (N,)>) {
    let unconstrained = 16777217.0;
    let folded = (std::f64::consts::PI * 0.5) as f32;
    x.write(x.read() * folded + (unconstrained as u32 % 2) as f32);
}

#[test]
fn literals_stay_f32_and_constants_need_no_feature() {
    on_every_device(|device| {
        let mut x = vector(device, &[1.0])?;
        assert_eq!(size_of_val(&x.to_vec()?[0]), 4);
        single::launch(&mut x)?;
        assert_eq!(x.to_vec()?, [std::f32::consts::FRAC_PI_2]);
        Ok(())
    });
}

#[test]
fn a_workgroup_combines_f64_itself() {
    #[kernel(workgroup = 2)]
    fn total(#[tile(2)] y: &mut Tensor<F64, (Fixed<2>,)>) {
        let own = y[local_id()] as f64;
        let sum = workgroup_sum(own) + tensor_core::lang::workgroup_inclusive_sum(own);
        y[local_id()] = (sum - workgroup_max(own)) as F64;
    }

    on_every_device(|device| {
        if device.capabilities().f64 {
            let small = 0.5f64.powi(40);
            let mut y = Tensor::from_slice(device, (Fixed,), F64::wrap(&[1.0, small]))?;
            total::launch(&mut y)?;
            assert_eq!(F64::peel(&y.to_vec()?), [1.0 + small, 1.0 + 2.0 * small]);
        }
        Ok(())
    });
}
