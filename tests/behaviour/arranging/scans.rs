//! `cumsum`, `cumprod` and `scan`.

use tensor_core::ops::Associative;
use tensor_core::prelude::*;
use tests::{Bounded, Random, assert_each_within, on_each_back_end, on_every_device};

use super::runs;

/// Composes maps `x -> scale * x + shift` of 16-bit integers, so any change of order shows.
#[derive(Clone, Copy, DeviceValue)]
struct Compose;

#[device_fn(host)]
fn compose(earlier: u32, later: u32) -> u32 {
    let scale = later >> 16;
    let shift = (scale * (earlier & 0xffff)).wrapping_add(later) & 0xffff;
    ((scale * (earlier >> 16)) << 16) | shift
}

#[device_fn]
impl Associative<u32> for Compose {
    fn identity(self) -> u32 {
        1 << 16
    }

    fn combine(self, earlier: u32, later: u32) -> u32 {
        // Padding must be the identity, and never a zero.
        assert!(earlier & later & (1 << 16) != 0);
        compose(earlier, later)
    }
}

fn check_composed(device: &Device, extents: [usize; 3], axis: usize) -> tensor_core::Result<()> {
    let mut random = Random::new(7);
    // An odd scale forgets nothing.
    let mut next = || random.bits() as u32 | (1 << 16);
    let mut data = Vec::from_iter((0..extents.iter().product()).map(|_: usize| next()));
    let x = Tensor::<_, (usize, usize, usize)>::from_slice(device, extents.into(), &data)?;
    for run in runs(&extents, axis) {
        for pair in run.windows(2) {
            data[pair[1]] = compose(data[pair[0]], data[pair[1]]);
        }
    }
    let found = ops::scan(&x, DynAxis::new(axis), Compose)?.to_vec()?;
    assert!(found == data, "along axis {axis} of {extents:?}");
    Ok(())
}

#[test]
fn a_scan_keeps_its_operands_in_order_along_rows() {
    on_every_device(|device| {
        for (rows, len) in [
            (301, 1),
            (301, 3),
            (131, 17),
            (9, 203),
            (3, 1027),
            (1, 9001),
            (2, 20_483),
        ] {
            check_composed(device, [rows, 1, len], 2)?;
        }
        Ok(())
    });
}

#[test]
fn a_scan_keeps_its_operands_in_order_down_columns() {
    on_each_back_end(|device| {
        check_composed(device, [3, 37, 5], 1)?;
        check_composed(device, [2, 130, 3], 1)?;
        // The totals of the parts are themselves cut into parts.
        check_composed(device, [4200, 1, 2], 0)
    });
}

#[test]
fn sums_of_floats_are_accurate_and_small_floats_accumulate_in_f32() {
    let data = Random::new(3).floats(20_000);
    let mut sum = 0.0;
    let mut size = 0.0;
    let expected = Vec::from_iter(data.iter().map(|&term| {
        sum += f64::from(term);
        size += f64::from(term.abs());
        Bounded {
            value: sum,
            error: 16.0 * tests::EPSILON * size,
        }
    }));
    on_each_back_end(|device| {
        let x = Tensor::from_slice(device, (data.len(),), &data)?;
        assert_each_within(&ops::cumsum(&x, Axis::<0>)?.to_vec()?, &expected);

        // A sum in `bf16` would stop at 256.
        let ones = Tensor::<bf16, _>::ones(device, (1000,))?;
        let counts = Vec::from_iter((1..=1000).map(|count| bf16::from_f32(count as f32)));
        assert_eq!(ops::cumsum(&ones, Axis::<0>)?.to_vec()?, counts);

        let x = Tensor::from_slice(device, (4,), &[1.0, f32::INFINITY, f32::NAN, 2.0])?;
        let sums = ops::cumsum(&x, Axis::<0>)?.to_vec()?;
        assert_eq!(format!("{sums:?}"), "[1.0, inf, NaN, NaN]");
        Ok(())
    });
}

#[test]
fn scans_take_views_wide_integers_and_empty_tensors() {
    dims!(Batch, Seq = 3);
    on_each_back_end(|device| {
        let x = Tensor::from_slice(device, (Batch(2), Seq), &[1i64 << 40, -3, 1 << 30, 4, 5, 6])?;
        let products: Tensor<i64, (Batch, Seq)> = ops::cumprod(&x, Axis::<-1>)?;
        assert_eq!(products.to_vec()?, [1 << 40, -3 << 40, 0, 4, 20, 120]);
        let turned = ops::cumprod(&x.transpose::<0, 1>(), Axis::<1>)?;
        assert_eq!(
            turned.to_vec()?,
            [1 << 40, 1 << 42, -3, -15, 1 << 30, 6 << 30]
        );
        assert_eq!(
            ops::cumprod(&x.slice::<1>(1..)?, Axis::<1>)?.to_vec()?,
            [-3, -3 << 30, 5, 30]
        );
        assert!(
            ops::cumprod(&x.slice::<0>(..0)?, Axis::<0>)?
                .to_vec()?
                .is_empty()
        );
        Ok(())
    });
}
