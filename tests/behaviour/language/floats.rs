//! Float operations whose results are exact, in `f32` and `f16`.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::{pairs, vector};

/// Declares a test of expressions in `a` and `b`, which must equal plain Rust's, or both be NaN.
macro_rules! exact {
    ($test:ident($a:ident, $b:ident: $ty:ident in $values:expr) { $($form:expr,)* }) => {
        #[test]
        fn $test() {
            #[kernel(workgroup = 64)]
            fn tabulate<M, N>(
                left: &Tensor<$ty, (M,)>,
                right: &Tensor<$ty, (M,)>,
                #[each] y: &mut Tensor<$ty, (M, N)>,
            ) {
                let (m, n) = y.index();
                let ($a, $b) = (left[m], right[m]);
                y.write([$($form),*][n as u32]);
            }
            let (names, (left, right)) = ([$(stringify!($form)),*], pairs(&$values.map(<$ty as Number>::from_f32)));
            on_every_device(|device| {
                let mut y = Tensor::zeros(device, (left.len(), names.len()))?;
                tabulate::launch(&vector(device, &left)?, &vector(device, &right)?, &mut y)?;
                for ((&$a, &$b), row) in left.iter().zip(&right).zip(y.to_vec()?.chunks(names.len())) {
                    for ((name, &found), expected) in names.iter().zip(row).zip([$($form),*]) {
                        let agrees = found == expected || found.is_nan() && expected.is_nan();
                        assert!(agrees, "`{name}` with a = {:?}, b = {:?} is {found:?}, not {expected:?}", $a, $b);
                    }
                }
                Ok(())
            });
        }
    };
}

const INFINITY: f32 = f32::INFINITY;
const VALUES: [f32; 17] = [
    0.0,
    0.1,
    0.5,
    -0.5,
    1.0,
    -1.0,
    2.5,
    -2.5,
    3.5,
    0.499_999_97,
    768.0,
    2049.0,
    8_388_609.0,
    -1e15,
    INFINITY,
    -INFINITY,
    f32::NAN,
];

exact! { single_precision(a, b: f32 in VALUES) {
    a + b, a - b, a * b, a % b, -a, a.abs(), a.min(b), a.max(b), a.clamp(-1.0, 2.5), a.floor(), a.ceil(), a.round(),
    a.round_ties_even(), a.trunc(), a.fract(), a.signum(), a.copysign(b), a.rem_euclid(b), a.powi(2), a.powi(0),
    a.to_radians(), a.to_degrees(), a.clamp(-768.0, 768.0).round().div_euclid(-4.0),
}}

exact! { half_precision_rounds_every_step(a, b: f16 in VALUES) {
    a + b, a - b, a * b, a % b, -a, a.min(b), a.max(b), a + b - b, a * b + a, a.round(), a.floor(), a.signum(),
}}

exact! { constants_that_wgsl_cannot_spell(a, b: f32 in [1.0, -2.0]) {
    f32::NEG_INFINITY, f32::INFINITY, f32::NAN, f32::MAX, f32::MIN_POSITIVE, 1.0 / (-0.0f32).abs(), a * f32::INFINITY,
    a.max(f32::NAN), b.min(f32::NEG_INFINITY), a / 0.0, b / -0.0, 1e38 * f32::MAX, a.copysign(-0.0),
}}

#[kernel]
fn field_cases<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (Fixed<4>,)>) {
    let (i,) = y.index();
    y.write([x[0].tanh(), x[1].powf(x[2]), x[3].powf(x[4]), x[5].round()][i as u32]);
}

#[test]
fn functions_are_guarded_where_wgsl_is_not() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (Fixed::<4>,))?;
        field_cases::launch(&vector(device, &[45.0, -2.0, 2.0, -4.0, 1.5, 2.5])?, &mut y)?;
        assert_eq!(format!("{:?}", y.to_vec()?), "[1.0, 4.0, NaN, 3.0]");
        Ok(())
    });
}
