//! Slices, permutations, broadcasts and reshapes.

use tensor_core::prelude::*;
use tensor_core::{Contiguous, Error, Result, Rows};
use tests::on_every_device;

use super::array::{ARRANGEMENTS, Array, indices};

dims!(Batch, Seq, Hidden = 8, Heads = 2, Head = 4);
roles!(Keys);

#[kernel]
fn double<S>(x: &Tensor<Line<i32, 4>, S>, #[each] y: &mut Tensor<Line<i32, 4>, S>) {
    y.write(x[y.index()] * 2);
}

fn counting(device: &Device) -> Result<Tensor<i32, (Batch, Seq, Hidden), Keys>> {
    Ok(
        Tensor::from_slice(device, (Batch(2), Seq(3), Hidden), &Vec::from_iter(0..48))?
            .with_role(Keys),
    )
}

#[test]
fn views_keep_names_and_roles() {
    on_every_device(|device| {
        let x = counting(device)?;
        let split: View<_, (Batch, Seq, Heads, Head), Keys, Contiguous> =
            x.view().split_axis(Axis::<-1>, (Heads, Head))?;
        let permuted: View<_, (Head, Batch, Heads, Seq), Keys> = split.permute::<-1, 0, 2, 1>();
        let expected =
            indices([4, 2, 2, 3]).map(|[d, b, h, s]| (b * 24 + s * 8 + h * 4 + d) as i32);
        assert_eq!(permuted.to_vec()?, Vec::from_iter(expected));
        let column: View<_, (Seq, Batch), Keys> = x.at::<2>(-2)?.transpose::<0, -1>();
        assert_eq!(column.to_vec()?, [6, 30, 14, 38, 22, 46]);
        let corner: View<_, (Seq, usize), Keys, Rows> =
            x.at::<0>(1)?.slice::<0>(1..=2)?.slice::<1>(..2)?;
        assert_eq!(corner.to_vec()?, [32, 33, 40, 41]);
        let merged: Tensor<_, (usize, Hidden), Keys> = x.merge_axes(Axis::<0>, 6)?;
        assert_eq!(merged.to_vec()?, Vec::from_iter(0..48));
        Ok(())
    });
}

#[test]
fn slices_feed_and_take_lines() {
    on_every_device(|device| {
        let (x, mut y) = (
            counting(device)?,
            Tensor::<i32, _>::zeros(device, (Batch(2), 3, Head))?,
        );
        double::launch(
            &x.at::<1>(2)?.narrow(Axis::<1>, 4, Head)?,
            &mut y.at_mut::<1>(1)?,
        )?;
        assert_eq!(y.at::<1>(1)?.to_vec()?, [40, 42, 44, 46, 88, 90, 92, 94]);
        assert_eq!(
            y.to_vec()?.iter().filter(|&&element| element == 0).count(),
            16
        );
        let result = double::launch(
            &x.at::<1>(2)?.narrow(Axis::<1>, 1, Head)?,
            &mut y.at_mut::<1>(1)?,
        );
        assert!(matches!(
            result,
            Err(Error::LineMisfit { what: "offset", .. })
        ));
        Ok(())
    });
}

#[test]
fn a_reshaped_view_has_the_same_elements_or_is_refused() -> Result<()> {
    let shapes =
        Vec::from_iter(indices([13; 3]).filter(|extents| extents.iter().product::<usize>() == 12));
    let device = Device::cpu();
    for (&from, arrangement) in shapes
        .iter()
        .flat_map(|from| ARRANGEMENTS.map(|each| (from, each)))
    {
        let array = Array::counting(from);
        let mut uploaded = array.upload(&device, arrangement)?;
        let x = uploaded.view();
        let offset = |strides: &[usize], index: [usize; 3]| {
            (0..3)
                .map(|axis| strides[axis] * index[axis])
                .sum::<usize>()
        };
        let offsets = Vec::from_iter(indices(from).map(|index| offset(&x.view().strides(), index)));
        for &to in &shapes {
            // If any strides work, they are the offsets of the first step along each axis.
            let strides =
                [to[1] * to[2], to[2], 1].map(|step| offsets.get(step).copied().unwrap_or(0));
            let is_possible = indices(to)
                .map(|index| offset(&strides, index))
                .eq(offsets.iter().copied());
            match x.view().reshape((to[0], to[1], to[2])) {
                Ok(view) => {
                    assert_eq!(
                        Vec::from_iter(indices(to).map(|index| offset(&view.strides(), index))),
                        offsets
                    )
                }
                Err(error) => assert!(
                    matches!(error, Error::NeedsCopy { .. }) && !is_possible,
                    "{error}"
                ),
            }
        }
    }
    Ok(())
}

#[test]
fn a_reshape_never_breaks_the_promise_of_rows() -> Result<()> {
    let x = counting(&Device::cpu())?;
    assert!(matches!(
        x.slice::<2>(..1)?.reshape((6,)),
        Err(Error::NeedsCopy { .. })
    ));
    assert_eq!(
        x.at::<2>(0)?.reshape((6,))?.to_vec()?,
        [0, 8, 16, 24, 32, 40]
    );
    Ok(())
}

#[test]
fn views_that_do_not_fit_are_errors() -> Result<()> {
    let x = counting(&Device::cpu())?;
    assert!(matches!(
        x.slice::<1>(2..4),
        Err(Error::SliceOutOfRange {
            axis: 1,
            start: 2,
            end: 4,
            len: 3,
            ..
        })
    ));
    assert!(matches!(
        x.slice::<1>(4..),
        Err(Error::SliceOutOfRange { .. })
    ));
    assert!(matches!(
        x.slice::<1>(..=usize::MAX),
        Err(Error::SliceOutOfRange { .. })
    ));
    assert!(matches!(
        x.narrow(Axis::<0>, usize::MAX, 2),
        Err(Error::SliceOutOfRange { .. })
    ));
    assert!(matches!(
        x.narrow(DynAxis::new(3), 0, 1),
        Err(Error::AxisOutOfRange { .. })
    ));
    assert!(matches!(
        x.at::<1>(-4),
        Err(Error::IndexOutOfRange {
            index: -4,
            len: 3,
            ..
        })
    ));
    assert!(matches!(
        x.broadcast((2, 4, 8)),
        Err(Error::Broadcast { .. })
    ));
    assert!(matches!(x.broadcast((3, 8)), Err(Error::Broadcast { .. })));
    assert!(matches!(
        x.broadcast((1 << 30, 2, 3, 8)),
        Err(Error::TooManyElements { .. })
    ));
    assert!(matches!(
        x.repeat_axis(Axis::<0>, usize::MAX),
        Err(Error::TooManyElements { .. })
    ));
    assert!(matches!(
        x.view().reshape((7, 7)),
        Err(Error::Reshape { .. })
    ));
    assert!(matches!(
        x.slice::<0>(..0)?.split_axis(Axis::<1>, (2, 2)),
        Err(Error::Reshape { .. })
    ));
    assert!(matches!(
        x.transpose::<0, 1>().merge_axes(Axis::<0>, 6),
        Err(Error::NeedsCopy { .. })
    ));
    assert!(x.slice::<1>(3..)?.to_vec()?.is_empty());
    Ok(())
}

#[test]
fn constructors_fill_every_element() {
    on_every_device(|device| {
        assert_eq!(Tensor::full(device, (5, 5), 7u8)?.to_vec()?, [7; 25]);
        assert_eq!(Tensor::full(device, (3,), true)?.to_vec()?, [true; 3]);
        assert_eq!(
            Tensor::<f16, _>::ones(device, (3,))?.to_vec()?,
            [f16::ONE; 3]
        );
        assert_eq!(Tensor::full(device, (), -2)?.to_scalar()?, -2);
        assert!(Tensor::full(device, (4, 0), 1.0)?.to_vec()?.is_empty());
        assert_eq!(
            Tensor::from_fn(device, (2, 3), |(row, column)| (row * 10 + column) as u32)?
                .to_vec()?,
            [0, 1, 2, 10, 11, 12]
        );
        Ok(())
    });
}
