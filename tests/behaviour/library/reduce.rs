//! Reductions along an axis.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, Random, assert_each_within, on_every_device};

use super::array::{
    ARRANGEMENTS, Arrangement, Array, Index, SHAPES, Shape3, assert_near, indices, with,
};

/// The rows along `axis`, in the order of the results.
fn rows<E: Element>(array: &Array<E>, axis: usize) -> Vec<Vec<E>> {
    let row = |start: Index| {
        (0..array.extents[axis])
            .map(|place| array.at(with(start, axis, place)))
            .collect()
    };
    indices(with(array.extents, axis, 1)).map(row).collect()
}

fn first_place_of<E: Element>(row: &[E], value: E) -> u32 {
    row.iter().position(|&element| element == value).unwrap() as u32
}

/// A term passes through 16 additions in its step, 4 in its part and 30 in its team, and then as many again.
fn mean(row: &[f32]) -> Bounded {
    Bounded::sum_in_tree(row.iter().map(|&x| x.into()), 100).over(row.len() as f64)
}

/// Integers make the sums exact, and a narrow range makes ties.
fn check_integers(
    device: &Device,
    random: &mut Random,
    extents: Index,
    axis: usize,
    arrangement: Arrangement,
) -> Result<()> {
    let spread = extents[axis].max(4) as f32 / 4.0;
    let array = Array::random(random, extents).map(|x| ((x - 2.0) * spread) as i32);
    let (mut x, rows, axis) = (
        array.upload(device, arrangement)?,
        rows(&array, axis),
        DynAxis::new(axis),
    );
    let sums = rows
        .iter()
        .map(|row| row.iter().fold(0i32, |sum, &x| sum.wrapping_add(x)));
    assert_eq!(ops::sum(&x.view(), axis)?.to_vec()?, Vec::from_iter(sums));
    if extents[axis.resolve(3)?] > 0 {
        let places = rows
            .iter()
            .map(|row| first_place_of(row, *row.iter().max().unwrap()));
        assert_eq!(
            ops::argmax(&x.view(), axis)?.to_vec()?,
            Vec::from_iter(places)
        );
    }
    Ok(())
}

#[test]
fn any_axis_of_any_layout_reduces() {
    on_every_device(|device| {
        let mut random = Random::new(3);
        for (extents, arrangement) in SHAPES
            .into_iter()
            .flat_map(|extents| ARRANGEMENTS.map(|each| (extents, each)))
        {
            (0..3).try_for_each(|axis| {
                check_integers(device, &mut random, extents, axis, arrangement)
            })?;
        }
        Ok(())
    });
}

#[test]
fn rows_and_columns_of_any_length_reduce() {
    let rows = [
        [1, 70, 256],
        [1, 9, 257],
        [1, 3, 2048],
        [1, 2, 2049],
        [1, 2, 40_003],
    ]
    .map(|extents| (extents, 2));
    let columns = [[2, 700, 19], [1, 5000, 3]].map(|extents| (extents, 1));
    on_every_device(|device| {
        let mut random = Random::new(4);
        rows.into_iter()
            .chain(columns)
            .try_for_each(|(extents, axis)| {
                check_integers(device, &mut random, extents, axis, Arrangement::Whole)
            })
    });
}

#[test]
fn floats_agree_with_f64() {
    on_every_device(|device| {
        let mut random = Random::new(5);
        for (extents, axis) in [([2, 5, 7], 1), ([1, 2, 20_001], 2)] {
            // All of one sign, so that a stray zero would win.
            let array = Array::random(&mut random, extents).map(|x| x + 2.0);
            let x = Tensor::from_slice(device, Shape3::from(extents), &array.data)?;
            let (rows, axis) = (rows(&array, axis), DynAxis::new(axis));
            let means = rows
                .iter()
                .map(|row| row.iter().copied().map(f64::from).sum::<f64>() / row.len() as f64);
            let found = ops::mean(&x, axis)?.to_vec()?;
            assert_near(&found, means, 3e-7);
            assert_each_within(&found, &Vec::from_iter(rows.iter().map(|row| mean(row))));
            let least = Vec::from_iter(
                rows.iter()
                    .map(|row| row.iter().copied().fold(f32::INFINITY, f32::min)),
            );
            assert_eq!(ops::min(&x, axis)?.to_vec()?, least);
            assert_eq!(ops::neg(&ops::max(&ops::neg(&x)?, axis)?)?.to_vec()?, least);
            let places = rows
                .iter()
                .zip(least)
                .map(|(row, least)| first_place_of(row, least));
            assert_eq!(ops::argmin(&x, axis)?.to_vec()?, Vec::from_iter(places));
        }
        Ok(())
    });
}

#[test]
fn the_mean_of_a_long_constant_row_does_not_drift() {
    on_every_device(|device| {
        for (len, value) in [(768, 1234.567), (5000, 40000.3), (300_000, 0.1)] {
            let x = Tensor::full(device, (len,), value)?;
            assert_each_within(
                &ops::mean(&x, Axis::<0>)?.to_vec()?,
                &[mean(&vec![value; len])],
            );
        }
        Ok(())
    });
}

#[test]
fn views_with_many_strided_axes_reduce() {
    on_every_device(|device| {
        let x = Tensor::from_fn(device, (2, 3, 2, 4), |(a, b, c, d)| {
            (a * 1000 + b * 100 + c * 10 + d) as i32
        })?;
        let expected =
            indices([4, 2, 2]).map(|[d, c, a]| (3 * (a * 1000 + c * 10 + d) + 300) as i32);
        assert_eq!(
            ops::sum(&x.permute::<3, 2, 1, 0>(), Axis::<2>)?.to_vec()?,
            Vec::from_iter(expected)
        );
        let row = Tensor::from_slice(device, (2,), &[1, 2])?;
        assert_eq!(
            ops::sum(&row.broadcast((5, 2))?, Axis::<0>)?.to_vec()?,
            [5, 10]
        );
        Ok(())
    });
}

#[test]
fn nan_wins_and_infinities_are_kept() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (3,), &[1.0, f32::NAN, 3.0])?;
        assert!(
            ops::max(&x, Axis::<0>)?.to_scalar()?.is_nan()
                && ops::min(&x, Axis::<0>)?.to_scalar()?.is_nan()
        );
        assert_eq!(
            (
                ops::argmax(&x, Axis::<0>)?.to_scalar()?,
                ops::argmin(&x, Axis::<0>)?.to_scalar()?
            ),
            (1, 1)
        );
        let x = Tensor::full(device, (2,), f32::NEG_INFINITY)?;
        assert_eq!(ops::max(&x, Axis::<0>)?.to_scalar()?, f32::NEG_INFINITY);
        assert_eq!(ops::argmax(&x, Axis::<0>)?.to_scalar()?, 0);
        Ok(())
    });
}

#[test]
fn halves_accumulate_in_f32() {
    on_every_device(|device| {
        assert_eq!(
            ops::sum(&Tensor::<f16, _>::ones(device, (4096,))?, Axis::<0>)?
                .to_scalar()?
                .to_f32(),
            4096.0
        );
        assert_eq!(
            ops::mean(&Tensor::<f16, _>::ones(device, (65_520,))?, Axis::<0>)?.to_scalar()?,
            f16::ONE
        );
        Ok(())
    });
}

#[test]
fn an_empty_axis_has_a_sum_but_no_extreme() {
    on_every_device(|device| {
        let x = Tensor::<f32, _>::zeros(device, (2, 0))?;
        assert_eq!(ops::sum(&x, Axis::<1>)?.to_vec()?, [0.0; 2]);
        assert_near(&ops::mean(&x, Axis::<1>)?.to_vec()?, [f64::NAN; 2], 0.0);
        assert!(matches!(
            ops::max(&x, Axis::<1>),
            Err(Error::InvalidArgument { op: "max", .. })
        ));
        assert!(matches!(
            ops::argmin(&x, Axis::<1>),
            Err(Error::InvalidArgument { op: "argmin", .. })
        ));
        assert_eq!(ops::max(&x, Axis::<0>)?.shape(), (0,));
        Ok(())
    });
}

#[test]
fn the_size_of_subgroups_changes_no_bit() -> Result<()> {
    let data = Random::new(6).floats(3000);
    let [narrow, wide] = [8, 32].map(|size| {
        let device = Device::builder().cpu_subgroup_size(size).cpu();
        ops::sum(&Tensor::from_slice(&device, (3000,), &data)?, Axis::<0>)?.to_scalar()
    });
    assert_eq!(narrow?.to_bits(), wide?.to_bits());
    Ok(())
}
