//! Ops that take a tensor of indices.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Random, on_each_back_end, on_every_device};

use super::runs;

type Cube = (usize, usize, usize);

fn cube<E: Element>(device: &Device, extents: [usize; 3], data: &[E]) -> Result<Tensor<E, Cube>> {
    Tensor::from_slice(device, extents.into(), data)
}

/// Compares the ops that go by element with loops on the host.
fn check(device: &Device, extents: [usize; 3], axis: usize, picks: usize) -> Result<()> {
    let mut random = Random::new(picks as u64);
    let mut picked = extents;
    picked[axis] = picks;
    let count = picked.iter().product();
    let mut draw = |count: usize| Vec::from_iter((0..count).map(|_| random.bits() as i32));
    let data = draw(extents.iter().product());
    let values = draw(count);
    // Index 1 is so popular that its run has whole blocks.
    let choose = |bits: i32| {
        if bits & 3 != 0 {
            1
        } else {
            (bits as u32 >> 2) % extents[axis] as u32
        }
    };
    let indices = Vec::from_iter(draw(count).into_iter().map(choose));

    let mut gathered = vec![0; count];
    let mut replaced = data.clone();
    let mut added = data.clone();
    for (targets, sources) in runs(&extents, axis).iter().zip(runs(&picked, axis)) {
        for source in sources {
            let target = targets[indices[source] as usize];
            gathered[source] = data[target];
            replaced[target] = values[source];
            added[target] = added[target].wrapping_add(values[source]);
        }
    }

    let x = cube(device, extents, &data)?;
    let indices = cube(device, picked, &indices)?;
    let values = cube(device, picked, &values)?;
    let axis = DynAxis::new(axis);
    assert_eq!(
        ops::gather_elements(&x, axis, &indices)?.to_vec()?,
        gathered
    );
    assert_eq!(
        ops::scatter(&x, axis, &indices, &values)?.to_vec()?,
        replaced
    );
    assert_eq!(
        ops::scatter_add(&x, axis, &indices, &values)?.to_vec()?,
        added
    );
    Ok(())
}

#[test]
fn elements_are_gathered_and_scattered_along_every_axis() {
    on_every_device(|device| {
        check(device, [4, 3, 5], 0, 7)?;
        check(device, [4, 3, 5], 1, 2)?;
        check(device, [2, 1, 5], 2, 900)?;
        check(device, [4, 3, 5], 1, 0)
    });
    // Indices of two bytes, in a list that sorts by radix.
    on_each_back_end(|device| check(device, [1, 1, 300], 2, 1101));
}

#[test]
fn index_add_sums_in_the_order_of_the_indices() {
    dims!(Vocab = 3, Hidden = 5, Tokens);
    let mut random = Random::new(2);
    let tokens = Vec::from_iter((0..200).map(|_| 2 * random.below(2) as i32));
    let rows = random.floats(1000);
    let start = random.floats(15);
    let mut expected = start.clone();
    for (at, value) in rows.iter().enumerate() {
        expected[tokens[at / 5] as usize * 5 + at % 5] += value;
    }
    on_each_back_end(|device| {
        let table = Tensor::from_slice(device, (Vocab, Hidden), &start)?;
        let tokens = Tensor::from_slice(device, (Tokens(200),), &tokens)?;
        let rows = Tensor::from_slice(device, (Tokens(200), Hidden), &rows)?;
        assert_eq!(
            ops::index_add(&table, Axis::<0>, &tokens, &rows)?.to_vec()?,
            expected
        );
        let turned = ops::index_add(
            &table.transpose::<0, 1>(),
            Axis::<1>,
            &tokens,
            &rows.transpose::<0, 1>(),
        )?;
        assert_eq!(turned.transpose::<0, 1>().to_vec()?, expected);

        // A sum in `bf16` would stop at 256.
        let total = Tensor::<bf16, _>::zeros(device, (1,))?;
        let zeros = Tensor::<u32, _>::zeros(device, (1000,))?;
        let one = Tensor::scalar(device, bf16::ONE)?;
        let total = ops::index_add(&total, Axis::<0>, &zeros, &one.broadcast((1000,))?)?;
        assert_eq!(total.to_vec()?, [bf16::from_f32(1000.0)]);
        Ok(())
    });
}

#[test]
fn one_hot_adds_an_axis() {
    on_each_back_end(|device| {
        let labels = Tensor::from_slice(device, (2, 2), &[0, 2, 1, 1])?;
        let marks = ops::one_hot(&labels.transpose::<0, 1>(), 3)?;
        assert_eq!(marks.shape(), (2, 2, 3));
        assert_eq!(marks.to_vec()?, [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0]);
        assert_eq!(
            ops::one_hot(&Tensor::scalar(device, 1u32)?, 2)?.to_vec()?,
            [0, 1]
        );
        assert!(
            ops::one_hot(&labels.slice::<0>(..0)?, 3)?
                .to_vec()?
                .is_empty()
        );
        Ok(())
    });
}

#[test]
fn an_index_out_of_range_is_a_fault_that_names_the_op() {
    on_each_back_end(|device| {
        let x = Tensor::from_slice(device, (3,), &[1, 2, 3])?;
        for bad in [3, -1, 256] {
            let indices = Tensor::from_slice(device, (3,), &[0, bad, 2])?;
            for (op, result) in [
                (
                    "gather_elements",
                    ops::gather_elements(&x, Axis::<0>, &indices)?
                        .to_vec()
                        .err(),
                ),
                (
                    "scatter",
                    ops::scatter(&x, Axis::<0>, &indices, &x)?.to_vec().err(),
                ),
                (
                    "scatter_add",
                    ops::scatter_add(&x, Axis::<0>, &indices, &x)?
                        .to_vec()
                        .err(),
                ),
                (
                    "index_add",
                    ops::index_add(&x, Axis::<0>, &indices, &x)?.to_vec().err(),
                ),
                ("one_hot", ops::one_hot(&indices, 3)?.to_vec().err()),
            ] {
                let Some(Error::OutOfRange {
                    kernel,
                    given,
                    bound,
                    location,
                    ..
                }) = result
                else {
                    panic!("`{op}` gave {result:?}");
                };
                assert_eq!(
                    (kernel, given, bound, location.file),
                    (op, bad.into(), 3, file!())
                );
            }
        }
        Ok(())
    });
}

#[test]
fn extents_and_devices_must_agree() -> Result<()> {
    let device = Device::cpu();
    let x = Tensor::<f32, _>::zeros(&device, (2, 3))?;
    let indices = Tensor::<u32, _>::zeros(&device, (2, 2))?;
    let elsewhere = Tensor::<u32, _>::zeros(&Device::cpu(), (2,))?;
    for (error, words) in [
        (
            ops::gather_elements(&x, Axis::<0>, &indices).err(),
            "`indices` has extents [2, 2], but must have [2, 3]",
        ),
        (
            ops::scatter(&x, Axis::<1>, &indices, &x).err(),
            "`values` has extents [2, 3], but must have [2, 2]",
        ),
        (
            ops::index_add(&x, Axis::<1>, &indices.at::<0>(0)?, &x).err(),
            "must have [2, 2]",
        ),
        (
            ops::index_add(&x, Axis::<0>, &elsewhere, &x).err(),
            "device",
        ),
        (
            ops::gather_elements(&x.slice::<1>(..0)?, Axis::<1>, &indices).err(),
            "axis 1, which is empty",
        ),
    ] {
        let text = error.expect(words).to_string();
        assert!(text.contains(words), "{text}");
    }
    Ok(())
}
