//! Integers of 8, 16 and 64 bits. A GPU with no features keeps 64 bits in two words.

use tensor_core::dynamic::{Argument, DynKernel, TensorRef};
use tensor_core::io::{Checkpoint, DataType, HostTensor, Load, Loader};
use tensor_core::numbers::Numeric;
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::{pairs, vector};

/// Values around the ends of each width, and some with no pattern.
fn awkward() -> impl Iterator<Item = u64> + Clone {
    let powers = [0, 7, 8, 15, 16, 31, 32, 63].map(|power| 1u64 << power);
    let edges = powers
        .into_iter()
        .flat_map(|x| [x - 1, x, x.wrapping_neg()]);
    let mixed = [1u64, 2, 3, 4, 5, 6].map(|x| x.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (7 * x - 7));
    edges.chain(mixed).chain([10, (1 << 40) + (1 << 16) + 1])
}

/// Declares a test that computes the same results in plain Rust and in a kernel.
macro_rules! integers {
    ($($test:ident: $ty:ident;)*) => {$(
        #[test]
        #[allow(clippy::all, reason = "one text serves every type")]
        fn $test() {
            integers!(@both {
                pub fn run(a: $ty, b: $ty) -> [u64; 30] {
                    let divisor = if b == 0 || a == $ty::MIN && b == !0 { 7 } else { b };
                    let count = b as u32 % $ty::BITS;
                    let mut sum = a;
                    for _ in 0..count % 4 {
                        sum = sum.wrapping_add(b) ^ 85;
                    }
                    let scaled = a as f32 * 1.75;
                    [
                        sum as u64,
                        a.wrapping_sub(b) as u64,
                        a.wrapping_mul(b) as u64,
                        (a / divisor) as u64,
                        (a % divisor) as u64,
                        a.div_euclid(divisor) as u64,
                        a.rem_euclid(divisor) as u64,
                        (a / 10 ^ a % 100) as u64,
                        (a & b | !a & 5) as u64,
                        (a << count) as u64,
                        (a >> count) as u64,
                        (a >> 3 ^ a << 5) as u64,
                        a.rotate_left(count) as u64,
                        a.reverse_bits() as u64,
                        a.saturating_add(b) as u64,
                        a.saturating_sub(b) as u64,
                        a.abs_diff(b) as u64,
                        a.wrapping_neg() as u64,
                        a.wrapping_pow(count) as u64,
                        (a.min(b) ^ a.max(9)) as u64,
                        (a < b) as u64 + 2 * (a <= b) as u64 + 4 * (a == b) as u64,
                        (a.count_ones() | a.count_zeros() << 8) as u64,
                        (a.leading_zeros() | a.trailing_zeros() << 8) as u64,
                        a.max(1).ilog2() as u64,
                        (a as f32).to_bits() as u64,
                        scaled as $ty as u64,
                        -scaled as $ty as u64,
                        (a as i8 as u64) ^ (a as u16 as u64) << 20 ^ (a as i32 as u64) << 40,
                        [a, b, $ty::MAX][count as usize % 3] as u64,
                        match a { 0..=9 => 1, $ty::MAX => 0xffff_ffff_ffff_fffe, _ => 1 << 40 },
                    ]
                }
            });

            #[kernel(workgroup = 64)]
            fn tabulate<M>(
                a: &Tensor<$ty, (M,)>,
                b: &Tensor<$ty, (M,)>,
                #[each] y: &mut Tensor<u64, (M, Fixed<30>)>,
            ) {
                let (m, n) = y.index();
                y.write(device::run(a[m], b[m])[n as u32]);
            }

            let mut values = Vec::from_iter(awkward().map(|x| x as $ty));
            values.sort_unstable();
            values.dedup();
            let (left, right) = pairs(&values);
            on_every_device(|device| {
                let mut y = Tensor::zeros(device, (left.len(), Fixed))?;
                tabulate::launch(&vector(device, &left)?, &vector(device, &right)?, &mut y)?;
                for ((&a, &b), found) in left.iter().zip(&right).zip(y.to_vec()?.chunks(30)) {
                    assert_eq!(found, plain::run(a, b), "for {a} and {b}");
                }
                Ok(())
            });
        }
    )*};
    (@both { $item:item }) => {
        mod plain {
            $item
        }
        mod device {
            #[tensor_core::device_fn]
            $item
        }
    };
}

integers! {
    u64_computes_as_in_rust: u64;
    i64_computes_as_in_rust: i64;
    i16_computes_as_in_rust: i16;
    u8_computes_as_in_rust: u8;
}

#[derive(Clone, Copy, DeviceValue)]
struct Mixer {
    shift: u8,
    factor: u64,
    step: u32,
}

const SALTS: [u64; 2] = [3, 0xdead_beef_0000_0001];

#[kernel(workgroup = 8, requires(mixer.factor > 1 << 32))]
fn mix<N>(mixer: Mixer, #[tile(64)] x: &mut Tensor<Line<u64, 8>, (N,)>) {
    let mut lines = Shared::<Line<u64, 8>, 8>::new();
    lines[local_id()] = x[local_id()] * mixer.factor.splat();
    barrier();
    let salts = Line::from_array([SALTS[0], 0, 0, 0, 0, 0, 0, SALTS[1]]);
    x[local_id()] = (lines[7 - local_id()] >> mixer.shift ^ salts) + (mixer.step as u64).splat();
}

#[test]
fn long_integers_pass_as_arguments_lines_and_shared_memory() {
    let mixer = Mixer {
        shift: 13,
        factor: 0x5851_f42d_4c95_7f2d,
        step: u32::MAX,
    };
    let data = Vec::from_iter(awkward().cycle().take(64));
    let expected = Vec::from_iter((0..64).map(|i| {
        let salt = [SALTS[0], 0, 0, 0, 0, 0, 0, SALTS[1]][i % 8];
        let product = data[56 - i / 8 * 8 + i % 8].wrapping_mul(mixer.factor);
        (product >> mixer.shift ^ salt) + u64::from(mixer.step)
    }));
    on_every_device(|device| {
        let mut x = vector(device, &data)?;
        mix::launch(mixer, &mut x)?;
        assert_eq!(x.to_vec()?, expected);
        let small = Mixer { factor: 9, ..mixer };
        assert!(mix::launch(small, &mut x).is_err());
        Ok(())
    });
}

#[kernel]
fn divide<T: Numeric, N>(divisor: T, #[each] x: &mut Tensor<T, (N,)>) {
    x.write(x.read() / divisor);
}

#[test]
fn a_division_that_rust_panics_on_is_a_fault_at_every_width() {
    fn is_fault<T: Numeric>(device: &Device, dividend: T, divisor: T) -> Result<bool> {
        let mut x = vector(device, &[dividend])?;
        let outcome = divide::launch(divisor, &mut x).and_then(|()| x.to_vec());
        Ok(matches!(outcome, Err(Error::DivisionByZero { .. })))
    }
    on_every_device(|device| {
        assert!(is_fault(device, i64::MIN, -1)? && is_fault(device, 5i64, 0)?);
        assert!(!is_fault(device, i64::MIN, 1 << 32)?);
        assert!(is_fault(device, i8::MIN, -1)? && !is_fault(device, i8::MIN, 1)?);
        Ok(())
    });
}

#[test]
fn ops_move_and_cast_them() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (2, 2), &[-1i64, 1 << 40, 70_000, i64::MIN])?;
        let transposed = x.transpose::<0, 1>();
        assert_eq!(transposed.to_vec()?, [-1, 70_000, 1 << 40, i64::MIN]);
        assert_eq!(x.cast::<u16>()?.to_vec()?, [u16::MAX, 0, 4464, 0]);
        let rounded = [-1.0, 1099511627776.0, 70_144.0, i64::MIN as f32].map(bf16::from_f32);
        assert_eq!(x.cast::<bf16>()?.to_vec()?, rounded);
        Ok(())
    });
}

#[test]
fn files_give_them_as_they_are_and_still_convert_them() -> Result<()> {
    #[derive(Load)]
    struct Ids {
        long: Tensor<i64, (usize,)>,
        short: Tensor<i32, (usize,)>,
    }
    let file = Checkpoint::new([
        HostTensor::from_slice("long", &[1], &[-1i64 << 40])?,
        HostTensor::from_slice("short", &[1], &[-7i64])?,
    ])?;
    let ids: Ids = Loader::new(&Device::cpu(), &file).load()?;
    assert_eq!(ids.long.to_vec()?, [-1 << 40]);
    assert_eq!(ids.short.to_vec()?, [-7]);
    assert_eq!(DataType::I64.element(), None);
    assert_eq!(DataType::I64.exact_element(), Some(i64::TYPE));
    Ok(())
}

#[test]
fn a_literal_passed_by_name_still_serves_for_f32() -> Result<()> {
    let device = Device::cpu();
    let mut floats = vector(&device, &[3.0])?;
    let arguments = [
        Argument::scalar("divisor", 2.0),
        TensorRef::new_mut("x", &mut floats).into(),
    ];
    DynKernel::new::<divide, f32>().launch(&arguments)?;
    let found: Vec<f32> = floats.to_vec()?;
    assert_eq!(found, [1.5]);

    let mut longs = vector(&device, &[1u64 << 50])?;
    let arguments = [
        Argument::scalar("divisor", 1u64 << 40),
        TensorRef::new_mut("x", &mut longs).into(),
    ];
    DynKernel::new::<divide, u64>().launch(&arguments)?;
    assert_eq!(longs.to_vec()?, [1024]);
    Ok(())
}

#[test]
fn every_integer_has_the_ops_of_numbers() {
    on_every_device(|device| {
        let long = vector(device, &[1 << 40, -(1 << 50), 7i64])?;
        assert_eq!(
            ops::sum(&long, Axis::<0>)?.to_scalar()?,
            (1 << 40) - (1 << 50) + 7
        );
        assert_eq!(ops::abs(&long)?.to_vec()?, [1 << 40, 1 << 50, 7]);
        assert_eq!(ops::argmin(&long, Axis::<0>)?.to_scalar()?, 1);
        let bytes = vector(device, &[200u8, 100, 3])?;
        assert_eq!(ops::sum(&bytes, Axis::<0>)?.to_scalar()?, 47);
        assert_eq!(ops::max(&bytes, Axis::<0>)?.to_scalar()?, 200);
        assert_eq!(ops::abs(&bytes)?.to_vec()?, [200, 100, 3]);
        assert_eq!(ops::neg(&bytes)?.to_vec()?, [56, 156, 253]);
        let short = vector(device, &[-300i16, 5, 300])?;
        assert_eq!(ops::clamp(&short, -7, 7)?.to_vec()?, [-7, 5, 7]);
        assert_eq!(ops::min(&short, Axis::<0>)?.to_scalar()?, -300);
        Ok(())
    });
}
