//! Several axes at once, products, `any` and `all`.

use tensor_core::prelude::*;
use tensor_core::{AxisOf, Result};
use tests::{on_each_back_end, on_every_device};

use super::array::{Array, ORDERS, Order, refusal, vector};

fn each<E, Out>(groups: Vec<Vec<E>>, reduce: impl Fn(Vec<E>) -> Out) -> Vec<Out> {
    groups.into_iter().map(reduce).collect()
}

#[test]
fn every_set_of_axes_is_summed() {
    on_each_back_end(|device| {
        let shapes = [[2, 3, 5, 7], [35, 2, 1, 3], [3, 0, 2, 1]];
        for (extents, order) in shapes
            .into_iter()
            .flat_map(|shape| ORDERS.map(|order| (shape, order)))
        {
            let array = Array::random(1, extents, |x| (x * 1000.0) as i32);
            let x = array.upload(device, order)?;
            let x = x.view();
            let sums = |axes: &[usize]| each(array.groups(axes), |group| group.iter().sum::<i32>());
            for left in 0..4 {
                let axes = [3, 1, 2].map(|step| (left + step) % 4);
                assert_eq!(ops::sum(&x, axes.map(DynAxis::new))?.to_vec()?, sums(&axes));
                for right in 0..left {
                    let axes = [left, right];
                    assert_eq!(ops::sum(&x, axes.map(DynAxis::new))?.to_vec()?, sums(&axes));
                }
            }
            assert_eq!(ops::sum(&x, ..)?.to_vec()?, sums(&[0, 1, 2, 3]));
        }
        Ok(())
    });
}

#[test]
fn the_other_axes_keep_their_names() -> Result<()> {
    dims!(A, B = 3, C, D);
    let x = Tensor::<i32, _>::ones(&Device::cpu(), (A(2), B, C(4), D(5)))?;
    assert_eq!(ops::sum(&x, (Axis::<0>, Axis::<2>))?.shape(), (B, D(5)));
    assert_eq!(ops::max(&x, (Axis::<-1>, Axis::<1>))?.shape(), (A(2), C(4)));
    assert_eq!(
        ops::min(&x, (Axis::<2>, Axis::<-4>, Axis::<3>))?.shape(),
        (B,)
    );
    assert_eq!(ops::prod(&x, (Axis::<1>, DynAxis::new(0)))?.shape(), (4, 5));
    assert!(refusal(ops::sum(&x, (DynAxis::new(-3), Axis::<1>))).contains("axis 1 is given twice"));
    assert!(ops::sum(&x, [0, 4].map(DynAxis::new)).is_err());
    Ok(())
}

#[test]
fn code_that_is_generic_over_one_axis_still_reduces() -> Result<()> {
    fn total<X: AsView<Element = i32>, A: AxisOf<X::Shape>>(
        x: &X,
        axis: A,
    ) -> Result<Tensor<i32, A::Without>> {
        ops::sum::<X, _>(x, axis)
    }
    assert_eq!(
        total(&vector(&Device::cpu(), &[1, 2])?, Axis::<0>)?.to_scalar()?,
        3
    );
    Ok(())
}

#[test]
fn pieces_of_small_floats_meet_before_they_are_rounded() {
    on_each_back_end(|device| {
        // Each piece sums to more than an `f16` holds.
        let x = Tensor::from_fn(device, (2, 2, 40), |(item, channel, _)| {
            f16::from_f32([[4096.0, 2048.0], [-4092.0, 2048.0]][item][channel])
        })?;
        let means = ops::mean(&x, (Axis::<0>, Axis::<2>))?;
        assert_eq!(means.to_vec()?, [2.0, 2048.0].map(f16::from_f32));
        Ok(())
    });
}

#[test]
fn an_extreme_of_no_elements_is_an_error() -> Result<()> {
    let x = Tensor::<f32, _>::zeros(&Device::cpu(), (2, 3, 0))?;
    assert!(refusal(ops::max(&x, (Axis::<0>, Axis::<2>))).contains("no elements"));
    assert!(ops::max(&x, (Axis::<0>, Axis::<1>))?.is_empty());
    Ok(())
}

#[test]
fn products_wrap_and_start_from_one() {
    on_each_back_end(|device| {
        for extents in [[3, 2, 5, 9], [2, 2, 0, 9]] {
            let array = Array::random(2, extents, |x| (x * 1000.0) as i64 | 1);
            let x = array.upload(device, Order::RowMajor)?;
            let expected = each(array.groups(&[0, 2, 3]), |group| {
                group.into_iter().fold(1, i64::wrapping_mul)
            });
            assert_eq!(
                ops::prod(&x.view(), (Axis::<0>, Axis::<2>, Axis::<3>))?.to_vec()?,
                expected
            );
        }
        let x = vector(device, &[1024.0, 1024.0, 1.0 / 4096.0].map(f16::from_f32))?;
        assert_eq!(ops::prod(&x, Axis::<0>)?.to_scalar()?.to_f32(), 256.0);
        Ok(())
    });
}

#[test]
fn one_element_decides_any_and_all() {
    on_every_device(|device| {
        for width in [0, 1, 37] {
            // Row `r` is marked at `r - 1`, so the first has no mark.
            let marked = Tensor::from_fn(device, (width + 1, width), |(row, column)| {
                row == column + 1
            })?;
            let has_mark = Vec::from_iter((0..=width).map(|row| row > 0));
            assert_eq!(ops::any(&marked, Axis::<1>)?.to_vec()?, has_mark);
            let all = ops::all(&ops::not(&marked)?, Axis::<1>)?;
            assert_eq!(ops::not(&all)?.to_vec()?, has_mark);
        }
        Ok(())
    });
}
