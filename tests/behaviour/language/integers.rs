//! Integer operators and methods, on every pair of awkward values.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::{pairs, vector};

/// Declares a test of expressions in `a` and `b`. Each is compared with the same text in plain
/// Rust, or with the expression after `=>` where a debug build would panic.
macro_rules! table {
    ($test:ident($a:ident, $b:ident: $ty:ident in $values:expr) { $($form:expr $(=> $plain:expr)?,)* }) => {
        #[test]
        #[allow(clippy::all, reason = "every result is cast alike")]
        fn $test() {
            #[kernel(workgroup = 64)]
            fn tabulate<M, N>(
                left: &Tensor<$ty, (M,)>,
                right: &Tensor<$ty, (M,)>,
                #[each] y: &mut Tensor<u32, (M, N)>,
            ) {
                let (m, n) = y.index();
                let ($a, $b) = (left[m], right[m]);
                y.write([$(($form) as u32),*][n as u32]);
            }
            let (names, (left, right)) = ([$(stringify!($form)),*], pairs::<$ty>(&$values));
            on_every_device(|device| {
                let mut y = Tensor::zeros(device, (left.len(), names.len()))?;
                tabulate::launch(&vector(device, &left)?, &vector(device, &right)?, &mut y)?;
                for ((&$a, &$b), row) in left.iter().zip(&right).zip(y.to_vec()?.chunks(names.len())) {
                    let expected = [$(table!(@last $form $(, $plain)?) as u32),*];
                    for ((name, &found), expected) in names.iter().zip(row).zip(expected) {
                        assert_eq!(found, expected, "`{name}` with a = {}, b = {}", $a, $b);
                    }
                }
                Ok(())
            });
        }
    };
    (@last $form:expr) => { $form };
    (@last $form:expr, $plain:expr) => { $plain };
}

const SIGNED: [i32; 14] = [
    0,
    1,
    -1,
    2,
    -2,
    7,
    -7,
    31,
    32,
    33,
    768,
    -65_537,
    i32::MAX,
    i32::MIN,
];
const UNSIGNED: [u32; 13] = [
    0,
    1,
    2,
    3,
    7,
    31,
    32,
    33,
    768,
    65_537,
    1 << 31,
    u32::MAX - 1,
    u32::MAX,
];

table! { signed_operators(a, b: i32 in SIGNED) {
    a + b => a.wrapping_add(b), a - b => a.wrapping_sub(b), a * b => a.wrapping_mul(b), -a => a.wrapping_neg(),
    a << b => a.wrapping_shl(b as u32), a >> b => a.wrapping_shr(b as u32), a << 35 => a << 3,
    a & b, a | b, a ^ b, !a, a == b, a != b, a < b, a <= b, a > b, a >= b, a / 4, a % 4, a % 768, a / -3,
    if b == 0 || (a == i32::MIN && b == -1) { 0 } else { a / b },
    if b == 0 || (a == i32::MIN && b == -1) { 0 } else { a % b },
}}

table! { signed_methods(a, b: i32 in SIGNED) {
    a.abs() => a.wrapping_abs(), a.pow(b as u32) => a.wrapping_pow(b as u32), a.wrapping_abs(), a.unsigned_abs(),
    a.min(b), a.max(b), a.clamp(b.min(3), 3), a.signum(), a.abs_diff(b), a.saturating_add(b), a.saturating_sub(b),
    a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.reverse_bits(), a.max(1).ilog2(),
    a.rotate_left(b as u32), a.rotate_right(b as u32), a.wrapping_shl(b as u32), a.wrapping_shr(b as u32),
    a.cast_unsigned(), i32::max(a, b), i32::from(a < b),
    if b == 0 || (a == i32::MIN && b == -1) { 0 } else { a.div_euclid(b) },
    if b == 0 || (a == i32::MIN && b == -1) { 0 } else { a.rem_euclid(b) },
}}

table! { unsigned_operators(a, b: u32 in UNSIGNED) {
    a + b => a.wrapping_add(b), a - b => a.wrapping_sub(b), a * b => a.wrapping_mul(b),
    a << b => a.wrapping_shl(b), a >> b => a.wrapping_shr(b), (a + 1 > a) => (a != u32::MAX),
    a * 4 / 4 => a.wrapping_mul(4) / 4, a & b, a | b, a ^ b, !a, a == b, a < b, a >= b, a / b.max(1), a % b.max(1),
}}

table! { unsigned_methods(a, b: u32 in UNSIGNED) {
    a.pow(b) => a.wrapping_pow(b), a.next_power_of_two() => a.checked_next_power_of_two().unwrap_or(0),
    a.min(b), a.max(b), a.abs_diff(b), a.saturating_add(b), a.saturating_sub(b), a.wrapping_neg(),
    a.div_ceil(b.max(1)), (a / 2).next_multiple_of(b / 2 + 1), a.is_multiple_of(b), a.is_power_of_two(),
    a.div_euclid(b.max(1)), a.rem_euclid(b.max(1)), a.leading_zeros(), a.trailing_zeros(), a.max(1).ilog2(),
    a.rotate_left(b), a.rotate_right(b), a.reverse_bits(), a.cast_signed() >> 1,
}}

table! { unsigned_bytes(a, b: u8 in [0, 1, 2, 7, 9, 96, 128, 200, 255]) {
    a < b, a == b, a.min(b), a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_pow(b as u32),
    a.saturating_add(b), a.saturating_sub(b), a.abs_diff(b), a.wrapping_shl(b as u32), a.wrapping_shr(b as u32),
    a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.reverse_bits(), a.rotate_left(b as u32),
    a.rotate_right(b as u32), a.div_ceil(b.max(1)), a.is_power_of_two(), a.max(1).ilog2(), a.cast_signed(),
}}

table! { signed_bytes(a, b: i8 in [0, 1, -1, 7, -9, 96, -100, 127, -128]) {
    a < b, a.max(b), -a => a.wrapping_neg(), a.wrapping_abs(), a.unsigned_abs(), a.signum(), a.wrapping_mul(b),
    a.saturating_add(b), a.saturating_sub(b), a.abs_diff(b), a.wrapping_shl(b as u32), a.wrapping_shr(b as u32),
    a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.reverse_bits(), a.rotate_left(b as u32),
    a.rem_euclid(b.max(1)), a.div_euclid(b.max(1)),
}}

table! { booleans(a, b: bool in [false, true]) {
    a & b, a | b, a ^ b, !a, a && b, a || b, a == b, a != b, a < b, a >= b, a.min(b), a.max(b),
}}

const FLOATS: [f32; 16] = [
    0.0,
    0.5,
    -0.5,
    1.0,
    -1.0,
    2.5,
    -2.5,
    3.5,
    0.499_999_97,
    768.0,
    8_388_609.0,
    -1e30,
    1e-30,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

table! { float_comparisons(a, b: f32 in FLOATS) {
    a == b, a != b, a < b, a <= b, a > b, a >= b, !(a < b), !(a >= b), a != a, a == a, -a == a,
    a.is_nan(), a.is_finite(), a.is_infinite(), a.copysign(b).is_sign_negative(), a.is_sign_positive(),
    a.to_bits(), f32::from_bits(a.to_bits() ^ 0x8000_0000) < b,
}}
