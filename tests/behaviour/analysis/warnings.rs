//! What is legal, but probably a mistake.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};

use super::{assert_says, refusal, refusals, zeros};
use crate::language::marked_line;

#[track_caller]
fn assert_warning(error: &Error, expected: &str, mark: &str) {
    let Error::Warning { name, location, .. } = error else {
        panic!("{error}")
    };
    let line = marked_line(include_str!("warnings.rs"), mark);
    assert_eq!((*name, location.line), (expected, line), "{error}");
}

#[kernel(workgroup = 64)]
fn fill<N>(is_wrong: bool, #[tile(128)] y: &mut Tensor<f32, (N,)>) {
    for i in (local_id()..select(is_wrong, 64, 128)).step_by(64) {
        y[i] = 1.0; // half
    }
}

#[kernel(workgroup = 64)]
fn fill_rows<M, N>(is_wrong: bool, #[tile(1, ..)] y: &mut Tensor<(f32, f32), (M, N)>) {
    for i in (local_id()..select(is_wrong, 64, N)).step_by(64) {
        y[(0, i)].1 = 1.0; // short
    }
}

#[test]
fn part_of_a_tile_that_nobody_writes() {
    let error = refusal(|device, is_wrong| fill::launch(is_wrong, &mut zeros(device, 200)?));
    assert_warning(&error, "unwritten_tile", "half");
    assert_says(&error, &["workgroup of 64", "128", "nobody writes `y[64]`"]);

    let error = refusal(|device, is_wrong| {
        fill_rows::launch(is_wrong, &mut Tensor::zeros(device, (3, 100))?)
    });
    assert_warning(&error, "unwritten_tile", "short");
    assert_says(&error, &["nobody writes `y[(0, 64)]`"]);
}

#[kernel]
fn total<N, const TILE: usize>(
    #[tile(TILE)] x: &Tensor<f32, (N,)>,
    #[scatter] sum: &mut Tensor<f32, (usize,)>,
) {
    let part = workgroup_sum(x.get_or(x.origin().0 + local_id(), 0.0)); // twice
    if local_id() == 0 {
        sum.fetch_add(0, part);
    }
}

#[test]
fn a_workgroup_that_overshoots_its_tile_of_an_input() {
    let error = refusal(|device, is_wrong| {
        let x = zeros(device, 1000)?;
        match is_wrong {
            true => total::<64>::launch(&x, &mut zeros(device, 1)?),
            false => total::<256>::launch(&x, &mut zeros(device, 1)?),
        }
    });
    assert_warning(&error, "overlapping_tiles", "twice");
    assert_says(&error, &["reads 256 elements", "whose tile has 64"]);
}

#[kernel(workgroup = 64)]
fn largest<N, const IS_WRONG: bool>(
    #[tile(64)] x: &Tensor<u32, (N,)>,
    #[scatter] most: &mut Tensor<u32, (usize,)>,
) {
    let start = if IS_WRONG { 0 } else { x.origin().0 };
    most.fetch_max(0, x[start + local_id()]); // marked
}

#[kernel(workgroup = 64)]
fn copy<M, N, const IS_WRONG: bool>(
    x: &Tensor<f32, (M, N)>,
    #[tile(8, 8)] y: &mut Tensor<f32, (M, N)>,
) {
    let (top, left) = y.origin();
    let row = local_id() / 8;
    let column = local_id() % 8;
    let left = if IS_WRONG { 0 } else { left };
    y[(row, column)] = x.get_or((top + row, left + column), 0.0); // unmarked
}

#[test]
fn an_input_that_is_indexed_from_the_tile() {
    let error = refusal(|device, is_wrong| {
        let x = Tensor::zeros(device, (128,))?;
        let most = &mut Tensor::zeros(device, (1,))?;
        match is_wrong {
            true => largest::<true>::launch(&x, most),
            false => largest::<false>::launch(&x, most),
        }
    });
    assert_warning(&error, "missing_origin", "marked");
    assert_says(&error, &["`x.origin()`"]);

    let error = refusal(|device, is_wrong| {
        let x = Tensor::zeros(device, (20, 20))?;
        let y = &mut Tensor::zeros(device, (20, 20))?;
        match is_wrong {
            true => copy::<true>::launch(&x, y),
            false => copy::<false>::launch(&x, y),
        }
    });
    assert_warning(&error, "missing_origin", "unmarked");
    assert_says(&error, &["axis 1 of `x`", "`y.origin()`"]);
}

#[kernel]
fn shift<Rows, Columns, const IS_WRONG: bool>(
    x: &Tensor<f32, (Rows, Columns)>,
    #[each] y: &mut Tensor<f32, (Rows, Columns)>,
) {
    let (row, column) = y.index();
    let below = (row + 1).min(Rows - 1);
    let right = (column + 1) % Columns;
    let index = if IS_WRONG {
        (right, below)
    } else {
        (below, right)
    };
    y.write(x[index]); // swapped
}

#[test]
fn axes_that_are_swapped_after_arithmetic_even_in_a_square() {
    let error = refusal(|device, is_wrong| {
        let x = Tensor::zeros(device, (5, 5))?;
        let y = &mut Tensor::zeros(device, (5, 5))?;
        match is_wrong {
            true => shift::<true>::launch(&x, y),
            false => shift::<false>::launch(&x, y),
        }
    });
    assert_warning(&error, "swapped_axes", "swapped");
    assert_says(&error, &["come from `Columns` and `Rows`"]);
}

#[kernel(workgroup = 64)]
fn histogram<N>(
    is_wrong: bool,
    #[tile(64)] x: &Tensor<u32, (N,)>,
    #[scatter] counts: &mut Tensor<u32, (Fixed<64>,)>,
) {
    let mut here = Shared::<u32, 64>::zeroed();
    here.fetch_add(x.get_or(x.origin().0 + local_id(), 0), 1);
    if !is_wrong {
        barrier();
    }
    counts.fetch_add(local_id(), here[local_id()]); // too soon
}

#[kernel(workgroup = 64)]
fn rotate<N>(is_wrong: bool, turns: &Tensor<u32, (usize,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let mut ring = Shared::<f32, 64>::new();
    let mut value = y[local_id()];
    for _ in 0..turns[0] {
        ring[local_id()] = value; // next turn
        barrier();
        value = ring[(local_id() + 1) % 64];
        if !is_wrong {
            barrier();
        }
    }
    y[local_id()] = value;
}

#[test]
fn a_race_that_only_some_data_avoids() {
    let error = refusal(|device, is_wrong| {
        let x = Tensor::zeros(device, (100,))?;
        histogram::launch(is_wrong, &x, &mut Tensor::zeros(device, (Fixed,))?)
    });
    assert_warning(&error, "data_race", "too soon");
    assert_says(&error, &["`here`", "put a `barrier()` between the two"]);

    for error in refusals(|device, is_wrong| {
        rotate::launch(
            is_wrong,
            &Tensor::zeros(device, (1,))?,
            &mut zeros(device, 64)?,
        )
    }) {
        assert_warning(&error, "data_race", "next turn");
        assert_says(&error, &["end its body with a `barrier()`"]);
    }
}

/// Each invocation counts in its own row, and only one branch runs.
#[kernel(workgroup = 8)]
fn apart<N>(x: &Tensor<u32, (N,)>, #[tile(8)] y: &mut Tensor<u32, (N,)>) {
    let mut counts = Shared::<[u32; 2], 8>::zeroed();
    let me = local_id();
    counts[me][x[y.origin().0 + me] % 2] += 1;
    let total = counts[me][0] + counts[me][1];
    if x[0] == 0 {
        y[me] = total;
    }
    if x[0] == 1 {
        y[7 - me] = total;
    }
}

#[kernel(workgroup = 64)]
fn lower_triangle<N>(#[tile(8, 8)] y: &mut Tensor<f32, (N, N)>) {
    let (top, left) = y.origin();
    let row = local_id() / 8;
    let column = local_id() % 8;
    if left + column <= top + row {
        y[(row, column)] = 1.0;
    }
}

#[kernel(workgroup = 64)]
fn smooth<N>(#[tile(64)] x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let mut halo = Shared::<f32, 66>::new();
    for i in (local_id()..66).step_by(64) {
        halo[i] = x.get_or(x.origin().0 + i, 0.0);
    }
    barrier();
    y[local_id()] = halo[local_id()] + halo[local_id() + 2];
}

#[kernel]
fn transpose<M, N>(x: &Tensor<f32, (M, N)>, #[each] y: &mut Tensor<f32, (N, M)>) {
    let (n, m) = y.index();
    y.write(x.get_or((m + 1, n + 1), 0.0));
}

#[kernel(workgroup = 64, allow(unwritten_tile))]
fn every_other<N>(#[tile(128)] y: &mut Tensor<f32, (N,)>) {
    y[2 * local_id()] = 1.0;
}

#[test]
fn a_triangle_a_halo_a_transpose_and_what_is_allowed_draw_none() -> Result<()> {
    let device = Device::builder().strict(true).cpu();
    let mut square = Tensor::zeros(&device, (20, 20))?;
    lower_triangle::launch(&mut square)?;
    transpose::launch(&square, &mut Tensor::zeros(&device, (20, 20))?)?;
    smooth::launch(&zeros(&device, 200)?, &mut zeros(&device, 200)?)?;
    let words = Tensor::zeros(&device, (8,))?;
    apart::launch(&words, &mut Tensor::zeros(&device, (8,))?)?;
    let mut y = zeros(&device, 4)?;
    every_other::launch(&mut y)?;
    assert_eq!(y.to_vec()?, [1.0, 0.0, 1.0, 0.0]);
    Ok(())
}
