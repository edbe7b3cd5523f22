//! Gathering by index on the device, and integers as indices on the host.

use tensor_core::prelude::*;
use tensor_core::{AsIndex, Error, Result};
use tests::{Random, on_every_device};

use super::array::{ARRANGEMENTS, Array, SHAPES, indices, with};

dims!(Vocab = 3, Hidden = 8, Batch, Seq);
roles!(Embedded);

#[test]
fn any_axis_of_any_layout_is_selected() {
    on_every_device(|device| {
        let mut random = Random::new(10);
        for (extents, arrangement) in SHAPES
            .into_iter()
            .flat_map(|extents| ARRANGEMENTS.map(|each| (extents, each)))
        {
            let (array, axis) = (Array::counting(extents), random.below(3));
            let count = if extents[axis] == 0 {
                0
            } else {
                random.pick(&[0, 1, 6, 11])
            };
            let picks = Vec::from_iter((0..count).map(|_| random.below(extents[axis]) as u32));
            let list = Tensor::from_slice(device, (count,), &picks)?;
            let y = ops::index_select(
                &array.upload(device, arrangement)?.view(),
                DynAxis::new(axis),
                &list,
            )?;
            let expected = indices(with(extents, axis, count))
                .map(|at| array.at(with(at, axis, picks[at[axis]] as usize)));
            assert_eq!(y.to_vec()?, Vec::from_iter(expected));
        }
        Ok(())
    });
}

fn table(device: &Device) -> Result<Tensor<f16, (Vocab, Hidden), Embedded>> {
    Ok(Tensor::from_fn(device, (Vocab, Hidden), |(row, column)| {
        f16::from((row * 8 + column) as u8)
    })?
    .with_role(Embedded))
}

#[test]
fn an_embedding_keeps_its_names_and_role() {
    on_every_device(|device| {
        let tokens = Tensor::from_slice(device, (Seq(2), Batch(2)), &[2, 0, 1, 2])?;
        let rows: Tensor<f16, (Batch, Seq, Hidden), Embedded> =
            ops::gather(&table(device)?, &tokens.transpose::<0, 1>())?;
        let expected = [2u8, 1, 0, 2]
            .into_iter()
            .flat_map(|row| row * 8..row * 8 + 8);
        assert_eq!(rows.to_vec()?, Vec::from_iter(expected.map(f16::from)));
        Ok(())
    });
}

#[test]
fn an_index_out_of_range_is_an_error() {
    on_every_device(|device| {
        for bad in [3, -1] {
            let rows = ops::gather(
                &table(device)?,
                &Tensor::from_slice(device, (2,), &[0, bad])?,
            )?;
            let result = rows.to_vec();
            assert!(
                matches!(result, Err(Error::OutOfRange { index, bound: 3, .. }) if index as i32 == bad),
                "{result:?}"
            );
        }
        let no_rows = Tensor::<f16, _>::zeros(device, (0, Hidden))?;
        let result = ops::gather(&no_rows, &Tensor::scalar(device, 0)?)?.to_vec();
        assert!(
            matches!(
                result,
                Err(Error::OutOfRange {
                    index: 0,
                    bound: 0,
                    ..
                })
            ),
            "{result:?}"
        );
        Ok(())
    });
}

#[test]
fn any_integer_is_an_index() {
    for index in -7..7i8 {
        let place = (0..5).cycle().nth((index + 10) as usize);
        assert_eq!(index.wrapped_index(5).ok(), place);
        assert_eq!(
            index.canonical_index(5).ok(),
            place.filter(|_| (-5..5).contains(&index))
        );
    }
    assert_eq!(
        (u128::MAX.wrapped_index(10), i128::MIN.wrapped_index(10)),
        (Ok(5), Ok(2))
    );
    assert_eq!((-1i8).canonical_index(usize::MAX), Ok(usize::MAX - 1));
    assert!(u128::MAX.canonical_index(5).is_err() && i128::MIN.canonical_index(5).is_err());
    assert!(matches!(
        3u8.wrapped_index(0),
        Err(Error::IndexOutOfRange {
            index: 3,
            len: 0,
            ..
        })
    ));
}

#[test]
fn a_run_time_axis_is_compared_with_the_rank() -> Result<()> {
    let x = table(&Device::cpu())?;
    let totals: Tensor<f16, (usize,)> = ops::sum(&x, DynAxis::new(-2))?;
    assert_eq!(totals.shape(), (8,));
    let error = ops::sum(&x, DynAxis::new(-3)).unwrap_err();
    assert!(matches!(
        error,
        Error::AxisOutOfRange {
            axis: -3,
            rank: 2,
            ..
        }
    ));
    assert_eq!(
        error.to_string(),
        "axis -3 is out of range for rank 2. Fix: use an axis in -2..2"
    );
    assert!(ops::sum(&Tensor::scalar(x.device(), 1.0)?, DynAxis::new(0)).is_err());
    Ok(())
}
