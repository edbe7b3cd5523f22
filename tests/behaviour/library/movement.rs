//! Ops that only move elements: copies, fills, concatenation and rolling.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Random, on_every_device};

use super::array::{ARRANGEMENTS, Arrangement, Array, SHAPES, flat, indices, with};

dims!(Seq, Head = 4);
roles!(Keys);

#[test]
fn copies_reach_the_destination_and_nothing_else() {
    on_every_device(|device| {
        let mut random = Random::new(7);
        for (extents, arrangement) in SHAPES
            .into_iter()
            .flat_map(|extents| ARRANGEMENTS.map(|each| (extents, each)))
        {
            // Bytes share words with their neighbours, which a careless store would disturb.
            let array = Array::counting(extents).map(|x| (x % 200 + 2) as u8);
            let mut source = array.upload(
                device,
                random.pick(&[Arrangement::Whole, Arrangement::Transposed]),
            )?;
            let mut destination = array.map(|_| 0u8).upload(device, arrangement)?;
            destination.view().fill(1)?;
            let count = |tensor: &Tensor<u8, _>, value| {
                Ok::<_, Error>(tensor.to_vec()?.iter().filter(|&&x| x == value).count())
            };
            assert_eq!(count(&destination.tensor, 1)?, array.data.len());
            destination.view().copy_from(&source.view())?;
            assert_eq!(destination.view().to_vec()?, array.data);
            assert_eq!(
                count(&destination.tensor, 0)?,
                destination.tensor.len() - array.data.len()
            );
        }
        Ok(())
    });
}

#[test]
fn wide_transposes_copy_and_convert() {
    on_every_device(|device| {
        for [batch, rows, columns] in [[2, 67, 17], [1, 16, 132], [3, 72, 64]] {
            let array = Array::counting([batch, rows, columns]).map(|x| x % 2000 + 1);
            let stored = Tensor::from_fn(device, (batch, columns, rows), |(b, c, r)| {
                array.at([b, r, c])
            })?;
            let x = stored.transpose::<1, 2>();
            assert_eq!(
                x.cast::<f16>()?.to_vec()?,
                array.map(|x| f16::from_f32(x as f32)).data
            );
            let mut destination = array.map(|_| 0).upload(device, Arrangement::Sliced(1))?;
            destination.view().copy_from(&x)?;
            assert_eq!(destination.view().to_vec()?, array.data);
            assert_eq!(
                destination
                    .tensor
                    .to_vec()?
                    .iter()
                    .filter(|&&x| x != 0)
                    .count(),
                array.data.len()
            );
        }
        Ok(())
    });
}

#[test]
fn a_copy_broadcasts_only_its_source() -> Result<()> {
    let device = Device::cpu();
    let (mut x, mut row) = (
        Tensor::zeros(&device, (2, 2))?,
        Tensor::from_slice(&device, (2,), &[1, 2])?,
    );
    x.copy_from(&row)?;
    x.at_mut::<1>(-1)?.copy_from(&row)?;
    assert_eq!(x.to_vec()?, [1, 1, 1, 2]);
    assert!(matches!(
        row.copy_from(&x),
        Err(Error::Broadcast {
            op: "copy_from",
            ..
        })
    ));
    Ok(())
}

#[test]
fn a_cache_grows_in_place() {
    on_every_device(|device| {
        let mut cache = Tensor::<i32, _>::zeros(device, (2, Seq(6), Head))?.with_role(Keys);
        for (start, count) in [(0, 3), (3, 1), (4, 1)] {
            let keys = Tensor::from_fn(device, (2, Seq(count), Head), |(batch, seq, head)| {
                (batch * 100 + (start + seq) * 10 + head) as i32
            })?;
            cache
                .narrow_mut(Axis::<1>, start, Seq(count))?
                .copy_from(&keys)?;
            let filled: View<_, (usize, Seq, Head), Keys, _> = cache.slice::<1>(..start + count)?;
            let expected = indices([2, start + count, 4])
                .map(|[batch, seq, head]| (batch * 100 + seq * 10 + head) as i32);
            assert_eq!(filled.to_vec()?, Vec::from_iter(expected));
        }
        assert_eq!(cache.at::<1>(-1)?.to_vec()?, [0; 8]);
        Ok(())
    });
}

#[test]
fn parts_of_any_layout_join_along_any_axis() {
    on_every_device(|device| {
        let mut random = Random::new(8);
        for (extents, axis) in SHAPES.into_iter().zip((0..3).cycle()) {
            let whole = Array::counting(with(extents, axis, 2 * extents[axis] + 1));
            let mut parts = Vec::new();
            for (start, len) in [
                (0, extents[axis]),
                (0, 0),
                (extents[axis], extents[axis] + 1),
            ] {
                let extents = with(extents, axis, len);
                let data = indices(extents)
                    .map(|at| whole.at(with(at, axis, start + at[axis])))
                    .collect();
                parts.push(Array { extents, data }.upload(device, random.pick(&ARRANGEMENTS))?);
            }
            let joined = ops::concat(
                &Vec::from_iter(parts.iter_mut().map(|part| part.view())),
                DynAxis::new(axis),
            )?;
            assert_eq!(
                (joined.shape(), joined.to_vec()?),
                (whole.extents.into(), whole.data)
            );
        }
        Ok(())
    });
}

#[test]
fn thirty_two_tensors_join() {
    on_every_device(|device| {
        let parts = (0..32u8)
            .map(|part| Tensor::from_slice(device, (Seq(2), 1), &[part, 32 + part].map(f16::from)));
        let joined: Tensor<f16, (Seq, usize)> =
            ops::concat(&parts.collect::<Result<Vec<_>>>()?, Axis::<-1>)?;
        assert_eq!(joined.to_vec()?, Vec::from_iter((0..64u8).map(f16::from)));
        Ok(())
    });
}

#[test]
fn tensors_and_views_join_in_one_call() {
    on_every_device(|device| {
        let owned = Tensor::from_fn(device, (Seq(1), Head), |(_, column)| column as i32)?;
        let cache = Tensor::from_fn(device, (Seq(5), Head), |(row, column)| {
            (4 * row + column) as i32
        })?;
        let turned = Tensor::from_fn(device, (Head, Seq(2)), |(column, row)| {
            (12 + 4 * row + column) as i32
        })?;
        let slice = cache.slice::<0>(1..3)?;
        let transposed = turned.transpose::<0, 1>();
        let listed = ops::concat(
            &[owned.view().strided(), slice.strided(), transposed],
            Axis::<0>,
        )?;
        let mixed = ops::concat_tuple((&owned, slice, transposed), Axis::<0>)?;
        for joined in [listed, mixed] {
            assert_eq!(joined.shape(), (Seq(5), Head));
            assert_eq!(joined.to_vec()?, Vec::from_iter(0..20));
        }

        let wide = ops::concat_tuple((&owned, owned.slice::<1>(2..)?), Axis::<1>)?;
        assert_eq!(
            (wide.shape(), wide.to_vec()?),
            ((Seq(1), 6), vec![0, 1, 2, 3, 2, 3])
        );
        let error = ops::concat_tuple((&owned, slice), Axis::<1>).unwrap_err();
        assert!(error.to_string().contains("part 1 has shape"), "{error}");
        Ok(())
    });
}

#[test]
fn parts_must_exist_and_agree() -> Result<()> {
    let device = Device::cpu();
    let parts = [
        Tensor::<f32, _>::zeros(&device, (2, 3))?,
        Tensor::zeros(&device, (2, 4))?,
    ];
    let error = ops::concat(&parts, Axis::<0>).unwrap_err().to_string();
    assert!(
        error.starts_with("`concat`: part 1 has shape (2, 4), but part 0 has (2, 3)"),
        "{error}"
    );
    assert!(matches!(
        ops::concat(&parts[..0], Axis::<0>),
        Err(Error::InvalidArgument { .. })
    ));
    Ok(())
}

/// Puts each element where `torch.roll` does.
fn rolled<const RANK: usize>(
    data: &[i32],
    extents: [usize; RANK],
    moves: &[(i64, usize)],
) -> Vec<i32> {
    let mut result = vec![0; data.len()];
    for (mut index, &element) in indices(extents).zip(data) {
        for &(shift, axis) in moves {
            index[axis] = (index[axis] as i64 + shift).rem_euclid(extents[axis] as i64) as usize;
        }
        result[flat(extents, index)] = element;
    }
    result
}

#[test]
fn any_shifts_roll_any_layout() {
    on_every_device(|device| {
        let mut random = Random::new(9);
        for (extents, arrangement) in SHAPES
            .into_iter()
            .flat_map(|extents| ARRANGEMENTS.map(|each| (extents, each)))
        {
            let array = Array::counting(extents);
            let moves = Vec::from_iter(
                (0..random.below(5)).map(|_| (random.below(101) as i64 - 50, random.below(3))),
            );
            let (shifts, axes): (Vec<_>, Vec<_>) = moves
                .iter()
                .map(|&(shift, axis)| (shift, DynAxis::new(axis as i32 - random.pick(&[0, 3]))))
                .unzip();
            let y = ops::roll(
                &array.upload(device, arrangement)?.view(),
                &shifts[..],
                &axes[..],
            )?;
            assert_eq!(
                y.to_vec()?,
                rolled(&array.data, extents, &moves),
                "{moves:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn six_axes_roll_at_once() {
    let (extents, data) = ([2, 3, 2, 3, 3, 4], Vec::from_iter(0..432));
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (2, 3, 2, 3, 3, 4), &data)?;
        let y = ops::roll(
            &x,
            [1, 2, -1, 1, 5, 3],
            [0, 1, 2, 3, 4, 5].map(DynAxis::new),
        )?;
        assert_eq!(
            y.to_vec()?,
            rolled(
                &data,
                extents,
                &[(1, 0), (2, 1), (-1, 2), (1, 3), (5, 4), (3, 5)]
            )
        );
        Ok(())
    });
}

#[test]
fn rolls_take_empty_tensors_short_axes_and_huge_shifts() {
    on_every_device(|device| {
        let empty = Tensor::<f32, _>::zeros(device, (12, 0))?;
        assert_eq!(
            ops::roll(&empty, [1, 2], (Axis::<0>, Axis::<1>))?.shape(),
            (12, 0)
        );
        let data = Vec::from_iter(0..40);
        let x = Tensor::from_slice(device, (Seq(5), Head, 2), &data)?.with_role(Keys);
        let y: Tensor<i32, (Seq, Head, usize), Keys> = ops::roll(&x, 1, Axis::<2>)?;
        assert_eq!(y.to_vec()?, rolled(&data, [5, 4, 2], &[(1, 2)]));
        // 2^128 - 1 is 3 modulo 4, and -2^63 is 2 modulo 5.
        let y = ops::roll(&x, (u128::MAX, i64::MIN), (Axis::<1>, DynAxis::new(0)))?;
        assert_eq!(y.to_vec()?, rolled(&data, [5, 4, 2], &[(3, 1), (2, 0)]));
        assert!(matches!(
            ops::roll(&x, 1, DynAxis::new(3)),
            Err(Error::AxisOutOfRange {
                axis: 3,
                rank: 3,
                ..
            })
        ));
        assert!(matches!(
            ops::roll(&x, &[1, 2][..], &[DynAxis::new(0)][..]),
            Err(Error::InvalidArgument { .. })
        ));
        Ok(())
    });
}
