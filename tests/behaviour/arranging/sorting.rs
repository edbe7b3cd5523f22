//! `sort`, `argsort` and `top_k`.

use std::cmp::Ordering;

use tensor_core::numbers::{F64, Numeric};
use tensor_core::ops::Order;
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Random, on_each_back_end, on_every_device};

use super::runs;

fn compare<T: Numeric>(a: T, b: T, order: Order) -> Ordering {
    let ascending = a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
    match order {
        Order::Ascending => ascending,
        Order::Descending => ascending.reverse(),
    }
}

/// Checks the first `k` along `axis` against a stable sort on the host.
fn check<T: Numeric>(
    device: &Device,
    data: &[T],
    extents: [usize; 3],
    (axis, k): (usize, usize),
    order: Order,
) -> Result<()> {
    let x = Tensor::from_slice(device, extents.into(), data)?;
    let x: Tensor<T, (usize, usize, usize)> = x;
    let (values, indices) = if k == extents[axis] {
        ops::sort(&x, DynAxis::new(axis), order)?
    } else {
        ops::top_k(&x, DynAxis::new(axis), k, order)?
    };
    let mut kept = extents;
    kept[axis] = k;
    assert_eq!(values.shape(), kept.into());
    let values = values.to_vec()?;
    let indices = indices.to_vec()?;
    for (run, results) in runs(&extents, axis).iter().zip(runs(&kept, axis)) {
        let mut expected = Vec::from_iter(0..run.len());
        expected.sort_by(|&a, &b| compare(data[run[a]], data[run[b]], order));
        for (at, index) in results.into_iter().zip(expected) {
            assert_eq!(
                indices[at] as usize, index,
                "at {at} of {extents:?}, {order:?}"
            );
            // Text tells the zeros apart, and makes NaN equal to itself.
            assert_eq!(values[at].to_string(), data[run[index]].to_string());
        }
    }
    Ok(())
}

/// Floats of every scale, with many ties and special values.
fn awkward(count: usize) -> Vec<f32> {
    let special = [
        f32::NAN,
        -f32::NAN,
        0.0,
        -0.0,
        1.0,
        -1.0,
        1e-42,
        -1e-42,
        f32::INFINITY,
        f32::NEG_INFINITY,
    ];
    let mut random = Random::new(count as u64);
    let next = |_| match random.below(3) {
        0 => random.pick(&special),
        _ => f32::from_bits(random.bits() as u32),
    };
    (0..count).map(next).collect()
}

#[test]
fn short_rows_sort_stably_along_every_axis() {
    on_every_device(|device| {
        for (extents, axis) in [
            ([5, 7, 33], 2),
            ([5, 7, 3], 1),
            ([9, 1, 2], 0),
            ([3, 2, 1], 2),
            ([1, 1, 1024], 2),
        ] {
            let data = awkward(extents.iter().product());
            for order in [Order::Ascending, Order::Descending] {
                check(device, &data, extents, (axis, extents[axis]), order)?;
            }
        }
        Ok(())
    });
}

#[test]
fn long_rows_sort_stably_across_tiles() {
    on_every_device(|device| {
        check(
            device,
            &awkward(8301),
            [1, 1, 8301],
            (2, 8301),
            Order::Ascending,
        )?;
        check(
            device,
            &awkward(2050),
            [1, 1025, 2],
            (1, 1025),
            Order::Descending,
        )
    });
}

#[test]
fn every_number_type_sorts_by_value() {
    fn both_ways<T: Numeric>(device: &Device, len: usize, of_bits: fn(u64) -> T) -> Result<()> {
        let mut random = Random::new(1);
        let mut data = Vec::from_iter((0..len).map(|_| of_bits(random.bits())));
        data[..6].copy_from_slice(&[
            T::HIGHEST,
            T::MAX,
            T::ZERO,
            T::from_f32(-0.0),
            T::MIN,
            T::LOWEST,
        ]);
        data[len - 1] = T::from_f32(f32::NAN);
        check(device, &data, [1, 1, len], (2, len), Order::Ascending)?;
        check(device, &data[..60], [1, 1, 60], (2, 60), Order::Descending)
    }
    on_each_back_end(|device| {
        both_ways(device, 61, |bits| bits as u8)?;
        both_ways(device, 61, |bits| bits as i8)?;
        both_ways(device, 61, |bits| bits as i16)?;
        both_ways(device, 61, |bits| bf16::from_bits(bits as u16))?;
        both_ways(device, 1101, |bits| f16::from_bits(bits as u16))?;
        both_ways(device, 61, |bits| bits as u32)?;
        both_ways(device, 1101, |bits| bits as i32)?;
        both_ways(device, 61, |bits| bits)?;
        both_ways(device, 61, |bits| F64::from(f64::from_bits(bits)))?;
        both_ways(device, 2101, |bits| bits as i64 >> (bits % 64))
    });
}

#[test]
fn top_k_is_the_start_of_the_sort() {
    on_each_back_end(|device| {
        check(device, &awkward(240), [4, 20, 3], (1, 3), Order::Descending)?;
        // Three rounds, and a last chunk that is shorter than `k`.
        check(
            device,
            &awkward(5130),
            [1, 1, 5130],
            (2, 256),
            Order::Descending,
        )?;
        check(
            device,
            &awkward(2050),
            [2, 1, 1025],
            (2, 5),
            Order::Ascending,
        )?;
        check(
            device,
            &awkward(2050),
            [2, 1, 1025],
            (2, 300),
            Order::Ascending,
        )
    });
}

#[test]
fn sorts_take_views_and_empty_tensors_and_keep_names() {
    dims!(Batch, Scores = 3, Best = 2);
    on_each_back_end(|device| {
        let x = Tensor::from_slice(device, (Batch(2), Scores), &[5, 9, 7, 6, 1, 8])?;
        let turned: Tensor<u32, (Scores, Batch)> =
            ops::argsort(&x.transpose::<0, 1>(), Axis::<1>, Order::Ascending)?;
        assert_eq!(turned.to_vec()?, [0, 1, 1, 0, 0, 1]);
        let (tail, _) = ops::sort(&x.slice::<1>(1..)?, Axis::<1>, Order::Descending)?;
        assert_eq!(tail.to_vec()?, [9, 7, 8, 1]);

        let (none, _) = ops::top_k(&x.slice::<0>(..0)?, Axis::<1>, Best, Order::Ascending)?;
        assert_eq!(none.shape(), (Batch(0), Best));
        assert!(
            ops::top_k(&x, Axis::<1>, 0, Order::Ascending)?
                .1
                .to_vec()?
                .is_empty()
        );
        let error = ops::top_k(&x, Axis::<1>, 4, Order::Ascending).unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { op: "top_k", .. }));
        Ok(())
    });
}
