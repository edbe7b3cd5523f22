//! Adding values to the elements that their indices name, without atomics.
//!
//! A stable sort brings the values of each element together as a *run*, which one invocation then
//! sums. So the order is fixed, and any type of number works. The whole blocks within a long run are
//! summed beforehand, side by side, so that a popular index doesn't hold up the launch.

use super::indices::Indices;
use crate::element::{ElementType, Numeric};
use crate::error::Result;
use crate::lang::exactly;
use crate::ops::folding::{Operand, View3};
use crate::ops::order::sort_indices;
use crate::prelude::*;

const BLOCK: u32 = 256;

type Folded = (usize, usize, usize);

/// Finds where the run of each index starts and ends. Both stay 0 for an index that is absent.
#[kernel]
fn find_runs<Lists, Picks, Choices>(
    #[each] sorted: &Tensor<u32, (Lists, Picks)>,
    #[scatter] starts: &mut Tensor<u32, (Lists, Choices)>,
    #[scatter] ends: &mut Tensor<u32, (Lists, Choices)>,
) {
    let (list, place) = sorted.index();
    let place = place as u32;
    let index = sorted.read();
    if sorted.get_or((list, place.wrapping_sub(1)), !index) != index {
        starts[(list, index)] = place;
    }
    if sorted.get_or((list, place + 1), !index) != index {
        ends[(list, index)] = place + 1;
    }
}

/// The list of indices for a column of values. One list may serve them all.
#[device_fn]
fn list_of(outer: u32, inner: u32, inners: u32, lists: u32) -> u32 {
    select(lists == 1, 0, outer * inners + inner)
}

/// Sums the values of each block of sorted indices that lies within one run.
#[kernel]
fn sum_blocks<W: Numeric, E: Numeric, Lists, Picks, Outer, Inner, Blocks>(
    sorted: &Tensor<u32, (Lists, Picks)>,
    picks: &Tensor<u32, (Lists, Picks)>,
    values: &Tensor<E, (Outer, Picks, Inner)>,
    #[each] sums: &mut Tensor<W, (Outer, Blocks, Inner)>,
) {
    let (outer, block, inner) = sums.index();
    let list = list_of(outer as u32, inner as u32, Inner, Lists);
    let first = block as u32 * BLOCK;
    let mut sum = W::ZERO;
    if sorted.get_or((list, first), 0) == sorted.get_or((list, first + BLOCK - 1), 0) {
        for place in first..first + BLOCK {
            let value = values.get_or((outer, picks.get_or((list, place), 0), inner), E::ZERO);
            sum = exactly(sum + value as W);
        }
    }
    sums.write(sum);
}

#[kernel]
fn add_runs<W: Numeric, E: Numeric, Lists, Picks, Choices, Outer, Inner, Blocks>(
    x: &Tensor<E, (Outer, Choices, Inner)>,
    starts: &Tensor<u32, (Lists, Choices)>,
    ends: &Tensor<u32, (Lists, Choices)>,
    picks: &Tensor<u32, (Lists, Picks)>,
    values: &Tensor<E, (Outer, Picks, Inner)>,
    blocks: &Tensor<W, (Outer, Blocks, Inner)>,
    #[each] y: &mut Tensor<E, (Outer, Choices, Inner)>,
) {
    let (outer, choice, inner) = y.index();
    let list = list_of(outer as u32, inner as u32, Inner, Lists);
    let start = starts.get_or((list, choice), 0);
    let end = ends.get_or((list, choice), 0);
    let value =
        |place: u32| values.get_or((outer, picks.get_or((list, place), 0), inner), E::ZERO) as W;
    let blocks_start = start.next_multiple_of(BLOCK).min(end);
    let blocks_end = (end / BLOCK * BLOCK).max(blocks_start);
    let mut sum = x[y.index()] as W;
    for place in start..blocks_start {
        sum = exactly(sum + value(place));
    }
    for block in blocks_start / BLOCK..blocks_end / BLOCK {
        sum = exactly(sum + blocks.get_or((outer, block, inner), W::ZERO));
    }
    for place in blocks_end..end {
        sum = exactly(sum + value(place));
    }
    y.write(sum as E);
}

/// Accumulates in the wide type `W`. The indices' axis is `axis`.
fn add_as<W: Numeric, E: Numeric>(
    x: View3<'_, E>,
    axis: usize,
    indices: &Indices<'_>,
    values: View3<'_, E>,
) -> Result<Tensor<E, Folded>> {
    let device = x.device();
    let (outer, choices, inner) = x.shape;
    let sorted = sort_indices(indices.operand, axis, choices)?;
    let (lists, picks) = sorted.keys.shape();
    let mut starts = Tensor::zeros(device, (lists, choices))?;
    let mut ends = Tensor::zeros(device, (lists, choices))?;
    let mut blocks = Tensor::<W, _>::unwritten(device, (outer, picks / BLOCK as usize, inner))?;
    let mut y = Tensor::unwritten(device, x.shape)?;
    let _call = indices.call.enter();
    find_runs::launch(&sorted.keys, &mut starts, &mut ends)?;
    if !blocks.is_empty() {
        sum_blocks::launch(&sorted.keys, &sorted.indices, &values, &mut blocks)?;
    }
    add_runs::launch(
        &x,
        &starts,
        &ends,
        &sorted.indices,
        &values,
        &blocks,
        &mut y,
    )?;
    Ok(y)
}

/// `x` plus the values. The indices have the shape of those, or are one list for all along `axis`.
pub fn add_in_order<E: Numeric>(
    x: Operand<'_, E>,
    axis: usize,
    indices: &Indices<'_>,
    values: Operand<'_, E>,
) -> Result<Tensor<E, Folded>> {
    let cuts = [axis, axis + 1];
    let mut copies = (None, None);
    let x = x.folded(cuts, &mut copies.0)?;
    let values = values.folded(cuts, &mut copies.1)?;
    if values.is_empty() {
        return x.contiguous();
    }
    let axis = axis.min(indices.operand.extents.len() - 1);
    if const { matches!(E::TYPE, ElementType::F16 | ElementType::BF16) } {
        add_as::<f32, E>(x, axis, indices, values)
    } else {
        add_as::<E, E>(x, axis, indices, values)
    }
}
