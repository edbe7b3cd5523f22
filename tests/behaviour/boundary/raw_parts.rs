//! Raw parts, and the way from a `TensorRef` back to a typed view.

use std::collections::HashSet;

use tensor_core::dynamic::{Buffer, RawParts, RawProblem, TensorRef};
use tensor_core::io::HostTensor;
use tensor_core::prelude::*;
use tensor_core::{Contiguous, ElementType, Error, Result, Rows};
use tests::{Random, on_every_device};

dims!(Batch, Seq, Head = 3);
roles!(Logits, Labels);

#[kernel]
fn copy<E: Number, M, N>(x: &Tensor<E, (M, N)>, #[each] y: &mut Tensor<E, (M, N)>) {
    y.write(x[y.index()]);
}

fn floats(shape: &[usize]) -> RawParts<'_> {
    RawParts::new(ElementType::F32, shape)
}

#[track_caller]
fn problem(bytes: usize, parts: RawParts<'_>) -> RawProblem {
    let buffer = Buffer::zeros(&Device::cpu(), bytes).unwrap();
    let error = TensorRef::from_raw_parts_mut("x", &buffer, parts).unwrap_err();
    assert!(error.to_string().starts_with("`x` "), "{error}");
    let Error::RawParts { problem, .. } = error else {
        panic!("{error}")
    };
    problem
}

#[test]
fn parts_that_do_not_fit_name_their_problem() {
    use RawProblem::*;
    assert_eq!(
        problem(64, floats(&[2, 3]).strides(&[1])),
        RanksDiffer {
            shape: 2,
            strides: 1
        }
    );
    assert_eq!(problem(64, floats(&[1; 7])), TooManyAxes { rank: 7 });
    assert_eq!(
        problem(64, floats(&[2]).element_size(0)),
        ElementSize {
            found: 0,
            expected: 4
        }
    );
    assert_eq!(
        problem(64, floats(&[2]).element_size(8)),
        ElementSize {
            found: 8,
            expected: 4
        }
    );
    assert_eq!(
        problem(64, floats(&[2]).byte_offset(2)),
        Misaligned {
            byte_offset: 2,
            element_size: 4
        }
    );
    assert_eq!(problem(0, floats(&[2])), EmptyBuffer);
    assert_eq!(problem(0, floats(&[])), EmptyBuffer);
    assert_eq!(
        problem(24, floats(&[2, 3]).byte_offset(4)),
        PastEnd {
            needed: 28,
            available: 24
        }
    );
    assert_eq!(
        problem(24, floats(&[0]).byte_offset(28)),
        PastEnd {
            needed: 28,
            available: 24
        }
    );
    assert_eq!(
        problem(24, floats(&[3]).strides(&[usize::MAX])),
        PastEnd {
            needed: u64::MAX,
            available: 24
        }
    );
    assert_eq!(
        problem(64, floats(&[2, 3]).strides(&[0, 1])),
        Overlap { axis: 0, stride: 0 }
    );
    assert_eq!(
        problem(64, floats(&[2, 3]).strides(&[2, 1])),
        Overlap { axis: 0, stride: 2 }
    );
    assert_eq!(
        problem(64, floats(&[2, 2]).strides(&[1, 1])),
        Overlap { axis: 1, stride: 1 }
    );
}

#[test]
fn an_element_count_that_overflows_is_refused() -> Result<()> {
    let buffer = Buffer::zeros(&Device::cpu(), 4)?;
    for shape in [
        [1 << 16, 1 << 16],
        [usize::MAX, usize::MAX],
        [usize::MAX, 0],
    ] {
        let result = TensorRef::from_raw_parts("x", &buffer, floats(&shape).strides(&[0, 0]));
        assert!(
            matches!(result, Err(Error::TooManyElements { .. })),
            "{result:?}"
        );
    }
    Ok(())
}

#[test]
fn strides_that_are_never_stepped_along_may_be_anything() -> Result<()> {
    let buffer = Buffer::zeros(&Device::cpu(), 12)?;
    let x = TensorRef::from_raw_parts_mut(
        "x",
        &buffer,
        floats(&[1, 3, 1]).strides(&[usize::MAX, 1, 0]),
    )?;
    assert_eq!(
        x.typed::<f32, (usize, usize, usize), Plain, Contiguous>()?
            .strides(),
        [3, 1, 1]
    );
    let empty = Buffer::zeros(&Device::cpu(), 0)?;
    assert!(
        TensorRef::from_raw_parts_mut("x", &empty, floats(&[5, 0]).strides(&[0, 0]))?.is_empty()
    );
    Ok(())
}

#[test]
fn accepted_layouts_stay_in_bounds_and_copy_as_plain_rust_does() {
    const LENGTH: usize = 24;
    on_every_device(|device| {
        let (mut random, mut written) = (Random::new(1), 0);
        let values: Vec<u8> = (1..=LENGTH as i32).flat_map(i32::to_le_bytes).collect();
        let source = Buffer::from_bytes(device, &values)?;
        for _ in 0..60 {
            let (shape, strides) = (
                [(); 2].map(|()| 1 + random.below(4)),
                [(); 2].map(|()| random.below(7)),
            );
            let offset = random.below(8);
            let parts = RawParts::new(ElementType::I32, &shape)
                .strides(&strides)
                .byte_offset(4 * offset);
            let place =
                |flat: usize| offset + flat / shape[1] * strides[0] + flat % shape[1] * strides[1];
            let places: Vec<_> = (0..shape[0] * shape[1]).map(place).collect();
            let x = TensorRef::from_raw_parts("x", &source, parts);
            assert_eq!(
                x.is_ok(),
                places.iter().all(|&place| place < LENGTH),
                "{parts:?}"
            );
            let Ok(x) = x else { continue };
            let expected: Vec<_> = places.iter().map(|&place| place as i32 + 1).collect();
            assert_eq!(HostTensor::from_ref(x)?.to_vec::<i32>()?, expected);

            let target = Buffer::zeros(device, 4 * LENGTH)?;
            let Ok(y) = TensorRef::from_raw_parts_mut("y", &target, parts) else {
                continue;
            };
            assert_eq!(
                HashSet::<_>::from_iter(&places).len(),
                places.len(),
                "{parts:?} overlaps"
            );
            let x: View<i32, (usize, usize)> = x.typed()?;
            let mut y: ViewMut<i32, (usize, usize)> = y.typed_mut()?;
            copy::launch(&x, &mut y)?;
            let expected = (0..LENGTH).map(|place| {
                if places.contains(&place) {
                    place as i32 + 1
                } else {
                    0
                }
            });
            assert_eq!(
                target.to_bytes()?,
                expected.flat_map(i32::to_le_bytes).collect::<Vec<_>>()
            );
            written += 1;
        }
        assert!(written > 10);
        Ok(())
    });
}

#[test]
fn typing_checks_the_element_shape_role_layout_and_access() -> Result<()> {
    #[track_caller]
    fn refused<T: std::fmt::Debug>(result: Result<T>, needed: &str) {
        let Err(Error::TensorMismatch {
            tensor, expected, ..
        }) = result
        else {
            panic!("{result:?}")
        };
        assert_eq!((tensor.as_str(), expected.as_str()), ("x", needed));
    }
    let tensor = Tensor::<f32, _>::zeros(&Device::cpu(), (Batch(3), 3))?.with_role(Logits);
    let x = TensorRef::new("x", &tensor);
    assert_eq!(
        x.typed::<f32, (Batch, Head), Logits, Contiguous>()?.shape(),
        (Batch(3), Head)
    );
    refused(
        x.typed::<i32, (Batch, Head), Logits, Rows>(),
        "element type i32",
    );
    refused(x.typed::<f32, (Batch,), Logits, Rows>(), "shape [Batch]");
    refused(
        x.typed::<f32, (usize, Fixed<4>), Logits, Rows>(),
        "shape [_, 4]",
    );
    refused(
        x.typed::<f32, (Seq, Head), Logits, Rows>(),
        "shape [Seq, Head = 3]",
    );
    refused(
        x.typed::<f32, (Batch, Head), Labels, Rows>(),
        "role `Labels`",
    );
    refused(
        x.typed_mut::<f32, (Batch, Head), Logits, Rows>(),
        "write access",
    );

    let buffer = Buffer::zeros(&Device::cpu(), 64)?;
    let part = TensorRef::from_raw_parts("x", &buffer, floats(&[2, 3]))?;
    refused(
        part.typed::<f32, (Seq, Head), Plain, Contiguous>(),
        "a row-major layout that fills its buffer",
    );
    let columns = TensorRef::from_raw_parts("x", &buffer, floats(&[2, 3]).strides(&[1, 2]))?;
    refused(
        columns.typed::<f32, (Seq, Head), Plain, Rows>(),
        "an innermost stride of 1",
    );
    Ok(())
}

#[test]
fn a_typed_launch_finds_one_buffer_under_an_input_and_an_output() {
    on_every_device(|device| {
        let buffer = Buffer::zeros(device, 24)?;
        let both = TensorRef::from_raw_parts_mut("both", &buffer, floats(&[2, 3]))?;
        let x: View<f32, (Seq, Head)> = both.typed()?;
        let mut y: ViewMut<f32, (Seq, Head)> = both.typed_mut()?;
        assert!(matches!(
            copy::launch(&x, &mut y),
            Err(Error::Aliased {
                written: "y",
                other: "x",
                ..
            })
        ));
        Ok(())
    });
}

#[test]
fn the_unchecked_twins_agree_with_the_checked_ones() -> Result<()> {
    let (buffer, parts) = (
        Buffer::zeros(&Device::cpu(), 64)?,
        floats(&[2, 3]).strides(&[1, 2]).byte_offset(8),
    );
    let checked = TensorRef::from_raw_parts_mut("x", &buffer, parts)?;
    // SAFETY: the checked constructor has just accepted these parts.
    let twins = unsafe {
        [
            TensorRef::from_raw_parts_unchecked,
            TensorRef::from_raw_parts_mut_unchecked,
        ]
        .map(|new| new("x", &buffer, parts))
    };
    assert_eq!(
        twins.map(|twin| format!("{twin:?}")),
        [(); 2].map(|()| format!("{checked:?}"))
    );
    assert_eq!(twins.map(|twin| twin.is_writable()), [false, true]);
    Ok(())
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "ends at byte 24")]
fn the_unchecked_twins_assert_in_debug_builds() {
    let buffer = Buffer::zeros(&Device::cpu(), 8).unwrap();
    // SAFETY: the result reaches no kernel.
    unsafe { TensorRef::from_raw_parts_unchecked("x", &buffer, floats(&[2, 3])) };
}
