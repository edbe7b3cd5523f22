//! Ops that move elements by a rule, and `arange`.

use tensor_core::ops::{PadMode, ResizeGrid};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{assert_close, on_each_back_end, on_every_device};

type Cube = (usize, usize, usize);

/// What `numbered` holds at an index.
fn number(i: usize, j: usize, k: usize) -> i32 {
    (100 * i + 10 * j + k + 1) as i32
}

fn numbered(device: &Device, shape: Cube) -> Result<Tensor<i32, Cube>> {
    Tensor::from_fn(device, shape, |(i, j, k)| number(i, j, k))
}

#[track_caller]
fn check(
    found: &Tensor<i32, Cube>,
    shape: Cube,
    element: impl Fn(usize, usize, usize) -> i32,
) -> Result<()> {
    let expected = Tensor::from_fn(&Device::cpu(), shape, |(i, j, k)| element(i, j, k))?;
    assert_eq!(
        (found.shape(), found.to_vec()?),
        (shape, expected.to_vec()?)
    );
    Ok(())
}

#[track_caller]
fn refused<T>(result: Result<T>, op: &str, words: &str) {
    let Err(error @ Error::InvalidArgument { .. }) = result else {
        panic!("`{op}` took it");
    };
    let text = error.to_string();
    assert!(text.contains(op) && text.contains(words), "{text}");
}

#[test]
fn pad_has_three_modes() {
    on_every_device(|device| {
        let x = numbered(device, (3, 2, 4))?;
        let pad = |mode| ops::pad(&x, (Axis::<-1>, Axis::<0>), [(3, 2), (0, 2)], mode);
        check(&pad(PadMode::Constant(-1))?, (5, 2, 9), |i, j, k| {
            if i < 3 && (3..7).contains(&k) {
                number(i, j, k - 3)
            } else {
                -1
            }
        })?;
        check(&pad(PadMode::Edge)?, (5, 2, 9), |i, j, k| {
            number(i.min(2), j, k.clamp(3, 6) - 3)
        })?;
        check(&pad(PadMode::Reflect)?, (5, 2, 9), |i, j, k| {
            number([0, 1, 2, 1, 0][i], j, [3, 2, 1, 0, 1, 2, 3, 2, 1][k])
        })?;

        let empty = x.slice::<2>(..0)?;
        check(
            &ops::pad(&empty, Axis::<2>, (1, 2), PadMode::Constant(7))?,
            (3, 2, 3),
            |_, _, _| 7,
        )?;
        refused(
            ops::pad(&empty, Axis::<2>, (1, 0), PadMode::Edge),
            "pad",
            "has 0 elements",
        );
        refused(
            ops::pad(&x, Axis::<1>, (0, 2), PadMode::Reflect),
            "pad",
            "too few to pad by 2",
        );
        assert!(ops::pad(&x, Axis::<1>, (usize::MAX, 2), PadMode::Edge).is_err());
        Ok(())
    });
}

#[test]
fn flip_tile_and_nearest_take_any_axes_of_a_view() {
    on_each_back_end(|device| {
        let x = numbered(device, (3, 2, 5))?;
        check(&ops::flip(&x, Axis::<0>)?, (3, 2, 5), |i, j, k| {
            number(2 - i, j, k)
        })?;
        let turned = x.transpose::<0, 2>();
        let both = [DynAxis::new(0), DynAxis::new(-1)];
        check(&ops::flip(&turned, both)?, (5, 2, 3), |k, j, i| {
            number(2 - i, j, 4 - k)
        })?;
        check(
            &ops::tile(&turned, both, [2, 4])?,
            (10, 2, 12),
            |k, j, i| number(i % 3, j, k % 5),
        )?;
        check(
            &ops::resize_nearest(&x, both, [7, 3])?,
            (7, 2, 3),
            |i, j, k| number(i * 3 / 7, j, k * 5 / 3),
        )?;
        assert_eq!(ops::tile(&x, Axis::<1>, 0)?.shape(), (3, 0, 5));

        let deep = Tensor::from_slice(device, (2, 2, 2, 2, 2), &Vec::from_iter(0..32))?;
        let flipped = ops::flip(&deep, (Axis::<0>, Axis::<2>, Axis::<4>))?;
        assert_eq!(
            flipped.to_vec()?,
            Vec::from_iter((0..32).map(|at| at ^ 0b10101))
        );

        refused(
            ops::flip(&x, (Axis::<2>, Axis::<-1>)),
            "flip",
            "axis 2 is given twice",
        );
        refused(ops::tile(&x, &both[..], &[2][..]), "tile", "2 axes, but 1");
        refused(
            ops::resize_nearest(&x.slice::<0>(..0)?, Axis::<0>, 2),
            "resize_nearest",
            "is empty",
        );
        Ok(())
    });
}

#[test]
fn bilinear_resizing_reproduces_a_bilinear_function() {
    let surface = |i: f64, j: usize, k: f64| 1.0 + 2.0 * i - 3.0 * k + i * k + 10.0 * j as f64;
    on_each_back_end(|device| {
        let x = Tensor::from_fn(device, (3, 2, 7), |(i, j, k)| {
            surface(i as f64, j, k as f64) as f32
        })?;
        for grid in [ResizeGrid::HalfPixel, ResizeGrid::AlignCorners] {
            let place = |index: usize, old: f64, new: f64| match grid {
                ResizeGrid::AlignCorners => index as f64 * (old - 1.0) / (new - 1.0),
                _ => ((index as f64 + 0.5) * old / new - 0.5).clamp(0.0, old - 1.0),
            };
            let y = ops::resize_bilinear(&x, (Axis::<2>, Axis::<0>), [4, 8], grid)?;
            assert_eq!(y.shape(), (8, 2, 4));
            let expected = (0..64)
                .map(|at| surface(place(at / 8, 3.0, 8.0), at / 4 % 2, place(at % 4, 7.0, 4.0)));
            assert_close(&y.to_vec()?, &Vec::from_iter(expected), 1e-6);
        }

        // Along an axis that keeps its extent, nothing is blended.
        let x = Tensor::from_slice(device, (1, 2), &[1.0, f32::NAN])?;
        let y = ops::resize_bilinear(&x, (Axis::<0>, Axis::<1>), [2, 2], ResizeGrid::HalfPixel)?;
        assert_eq!(format!("{:?}", y.to_vec()?), "[1.0, NaN, 1.0, NaN]");
        Ok(())
    });
}

#[test]
fn triangles_follow_any_diagonal() {
    on_each_back_end(|device| {
        let x = numbered(device, (2, 3, 5))?;
        for diagonal in [i64::MIN, -2, 0, 1, 4, i64::MAX] {
            let side = |j: usize, k: usize| (k as i64 - j as i64).cmp(&diagonal);
            check(&ops::tril(&x, diagonal)?, (2, 3, 5), |i, j, k| {
                number(i, j, k) * i32::from(side(j, k).is_le())
            })?;
            check(&ops::triu(&x, diagonal)?, (2, 3, 5), |i, j, k| {
                number(i, j, k) * i32::from(side(j, k).is_ge())
            })?;
        }
        let mask = Tensor::scalar(device, true)?;
        assert_eq!(
            ops::tril(&mask.broadcast((2, 2))?, 0)?.to_vec()?,
            [true, false, true, true]
        );
        assert!(ops::triu(&x.slice::<1>(..0)?, 0)?.is_empty());
        Ok(())
    });
}

#[test]
fn split_and_stack_keep_names() {
    dims!(Seq, Width = 3);
    on_each_back_end(|device| {
        let x = Tensor::from_slice(device, (Seq(2), Width), &[1, 2, 3, 4, 5, 6])?;
        let [left, none, right] = ops::split(&x, Axis::<1>, [1, 0, 2])?;
        assert_eq!((left.shape(), none.shape()), ((Seq(2), 1), (Seq(2), 0)));
        assert_eq!(right.to_vec()?, [2, 3, 5, 6]);
        let shapes = Vec::from_iter(ops::split(&x, Axis::<1>, 2)?.iter().map(View::shape));
        assert_eq!(shapes, [(Seq(2), 2), (Seq(2), 1)]);

        let rows = ops::split(&x, Axis::<0>, 1)?;
        let pairs: Tensor<i32, (Seq, Width, usize)> = ops::stack(&rows, Axis::<-1>)?;
        assert_eq!(pairs.to_vec()?, [1, 4, 2, 5, 3, 6]);
        assert_eq!(
            ops::stack(&[right, right], Axis::<1>)?.to_vec()?,
            [2, 3, 2, 3, 5, 6, 5, 6]
        );

        refused(
            ops::split(&x, Axis::<1>, [1, 1]),
            "split",
            "don't add up to the 3",
        );
        refused(ops::split(&x, Axis::<1>, 0), "split", "don't add up");
        refused(
            ops::stack(&[left, right], Axis::<0>),
            "stack",
            "part 1 has shape",
        );
        refused(ops::stack(&rows[..0], Axis::<0>), "stack", "no parts");
        Ok(())
    });
}

#[test]
fn arange_stops_before_its_end() {
    on_each_back_end(|device| {
        assert_eq!(
            ops::arange(device, 127i8, -128, -100)?.to_vec()?,
            [127, 27, -73]
        );
        let top = u64::MAX;
        assert_eq!(
            ops::arange(device, top - 3, top, 2)?.to_vec()?,
            [top - 3, top - 1]
        );
        assert_eq!(
            ops::arange(device, 0.0, 0.3, 0.1)?.to_vec()?,
            [0.0, 0.1, 0.2]
        );
        assert!(ops::arange(device, 2.0, 2.0, 1.0)?.to_vec()?.is_empty());
        refused(ops::arange(device, 0i8, 5, 0), "arange", "steps of 0");
        refused(ops::arange(device, 0i8, 5, -1), "arange", "from 0 to 5");
        refused(
            ops::arange(device, 0.0, f32::INFINITY, 1.0),
            "arange",
            "finite",
        );
        assert!(ops::arange(device, 0, top, 1).is_err());
        Ok(())
    });
}
