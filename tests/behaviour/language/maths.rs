//! The accuracy of each function against `f64`, as docs/language.md states it.
//!
//! With `--nocapture` this prints what each device really reaches.

use tensor_core::prelude::*;
use tests::{Random, on_every_device};

use super::{pairs, vector};

/// A function, and the error that it may have: `ulps + growth * |ln(result)|` units in the last place.
struct Function {
    name: &'static str,
    reference: fn(f64, f64) -> f64,
    ulps: f64,
    growth: f64,
}

macro_rules! functions {
    (|$a:ident, $b:ident| $($form:expr => $reference:expr, $ulps:expr, $growth:expr;)*) => {
        #[kernel(workgroup = 64)]
        fn tabulate<M, N>(left: &Tensor<f32, (M,)>, right: &Tensor<f32, (M,)>, #[each] y: &mut Tensor<f32, (N, M)>) {
            let (n, m) = y.index();
            let ($a, $b, mut skipped) = (left[m], right[m], 0);
            $(
                if skipped == n {
                    y.write($form);
                }
                skipped += 1;
            )*
        }

        #[allow(unused_variables)]
        const FUNCTIONS: &[Function] =
            &[$(Function { name: stringify!($form), reference: |$a, $b| $reference, ulps: $ulps, growth: $growth }),*];
    };
}

functions! { |a, b|
    a / b => a / b, 0.5, 0.0;
    a.recip() => a.recip(), 0.5, 0.0;
    a.sqrt() => a.sqrt(), 0.5, 0.0;
    a.rsqrt() => a.sqrt().recip(), 2.0, 0.0;
    a.cbrt() => a.cbrt(), 3.0, 0.0;
    a.hypot(b) => a.hypot(b), 4.0, 0.0;
    a.exp() => a.exp(), 3.0, 2.0;
    a.exp2() => a.exp2(), 3.0, 2.0;
    a.exp_m1() => a.exp_m1(), 8.0, 2.0;
    a.sinh() => a.sinh(), 8.0, 2.0;
    a.cosh() => a.cosh(), 8.0, 2.0;
    a.tanh() => a.tanh(), 8.0, 0.0;
    a.ln() => a.ln(), 4.0, 0.0;
    a.ln_1p() => a.ln_1p(), 5.0, 0.0;
    a.log2() => a.log2(), 5.0, 0.0;
    a.log10() => a.log10(), 5.0, 0.0;
    a.log(b) => a.log(b), 10.0, 0.0;
    a.powf(b) => a.powf(b), 16.0, 5.0;
    a.powi(b as i32 % 40) => a.powi(b as i32 % 40), 16.0, 5.0;
    a.sin() => a.sin(), 3.0, 0.0;
    a.cos() => a.cos(), 3.0, 0.0;
    a.tan() => a.tan(), 6.0, 0.0;
    a.asin() => a.asin(), 6.0, 0.0;
    a.acos() => a.acos(), 6.0, 0.0;
    a.atan() => a.atan(), 5.0, 0.0;
    a.atan2(b) => a.atan2(b), 5.0, 0.0;
    a.asinh() => a.asinh(), 8.0, 0.0;
    a.acosh() => a.acosh(), 8.0, 0.0;
    a.atanh() => a.atanh(), 8.0, 0.0;
    a.erf() => erf(a), 3.0, 0.0;
}

/// By the series whose terms all have one sign.
fn erf(x: f64) -> f64 {
    let x = x.clamp(-6.0, 6.0);
    let terms = (1..200).scan(x, |term, n| {
        Some(std::mem::replace(
            term,
            *term * 2.0 * x * x / f64::from(2 * n + 1),
        ))
    });
    terms.sum::<f64>() * (-x * x).exp() * std::f64::consts::FRAC_2_SQRT_PI
}

/// Special values paired with each other, then random ones at every scale.
fn inputs() -> (Vec<f32>, Vec<f32>) {
    let special = [
        0.0,
        1.0,
        0.5,
        2.0,
        3.0,
        1.5,
        45.0,
        88.5,
        89.2,
        1e-37,
        1e-10,
        1e10,
        3e38,
        f32::INFINITY,
        f32::NAN,
    ];
    let (mut left, mut right) = pairs(&special.iter().flat_map(|&x| [x, -x]).collect::<Vec<_>>());
    let mut random = Random::new(4);
    for side in [&mut left, &mut right] {
        for scale in [1.0, 2.0, 10.0, 90.0, 1e5] {
            side.extend(random.floats(1000).iter().map(|x| x * scale));
        }
        side.extend(
            random
                .floats(2000)
                .iter()
                .map(|x| (x * 85.0).exp() * random.pick(&[1.0, -1.0])),
        );
    }
    (left, right)
}

/// The error in units of the last place. A GPU may flush a subnormal result to zero.
fn error_in_ulps(found: f32, exact: f64) -> f64 {
    let rounded = exact as f32;
    if found == rounded
        || found.is_nan() && exact.is_nan()
        || found.abs().max(rounded.abs()) <= f32::MIN_POSITIVE
    {
        return if found.is_nan() == exact.is_nan() {
            0.0
        } else {
            f64::INFINITY
        };
    }
    if !found.is_finite() || !rounded.is_finite() {
        return f64::INFINITY;
    }
    (f64::from(found) - exact).abs() / f64::from(rounded.abs().next_up() - rounded.abs())
}

#[test]
fn every_function_is_as_accurate_as_documented() {
    let ((left, right), mut failures) = (inputs(), Vec::new());
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (FUNCTIONS.len(), left.len()))?;
        tabulate::launch(&vector(device, &left)?, &vector(device, &right)?, &mut y)?;
        for (function, results) in FUNCTIONS.iter().zip(y.to_vec()?.chunks(left.len())) {
            let (name, mut worst, mut misses) = (function.name, 0.0f64, Vec::new());
            for ((&a, &b), &found) in left.iter().zip(&right).zip(results) {
                let exact = (function.reference)(a.into(), b.into());
                let error = error_in_ulps(found, exact);
                worst = worst.max(error);
                if error > function.ulps + function.growth * exact.abs().ln().abs().min(100.0) {
                    misses.push(format!(
                        "{device}: `{name}` with a = {a:e}, b = {b:e} is {found:e}, not {exact:e}"
                    ));
                }
            }
            println!("  {name}: at most {worst:.1} ulp");
            failures.extend(misses.into_iter().take(4));
        }
        Ok(())
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[kernel]
fn approximate<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N, Fixed<7>)>) {
    let (i, which) = y.index();
    let x = x[i];
    let positive = x + 4.0;
    let all = [
        x.fast_sin(),
        x.fast_cos(),
        positive.fast_ln(),
        positive.fast_powf(0.3),
        x.fast_min(1.0),
        x.fast_max(1.0),
        x.mul_add(x, 2.0),
    ];
    y.write(all[which as u32]);
}

#[test]
fn fast_functions_are_close_inside_their_domains() {
    let inputs: Vec<f32> = Random::new(5)
        .floats(500)
        .iter()
        .map(|x| x * std::f32::consts::PI)
        .collect();
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (inputs.len(), Fixed::<7>))?;
        approximate::launch(&vector(device, &inputs)?, &mut y)?;
        for (x, found) in inputs
            .iter()
            .map(|&x| f64::from(x))
            .zip(y.to_vec()?.chunks(7))
        {
            let exact = [
                x.sin(),
                x.cos(),
                (x + 4.0).ln(),
                (x + 4.0).powf(0.3),
                x.min(1.0),
                x.max(1.0),
                x * x + 2.0,
            ];
            assert!(
                found
                    .iter()
                    .zip(exact)
                    .all(|(&found, exact)| (f64::from(found) - exact).abs() < 5e-4),
                "{x}: {found:?}"
            );
        }
        Ok(())
    });
}
