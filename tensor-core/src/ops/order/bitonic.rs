//! Sorting short rows, or chunks of long ones, with a bitonic network in shared memory.

use super::ranking::{Ranking, rank};
use super::{Keys, Sorted};
use crate::element::Integer;
use crate::error::Result;
use crate::prelude::*;

const WORKGROUP: u32 = 256;
/// The keys that a workgroup sorts, which may be those of several rows.
pub const CHUNK: usize = 1024;
const SLOTS: u32 = CHUNK as u32;

/// Sorts each chunk of `2^width_bits` keys, and stores the first `keep` of it.
///
/// Ties go by place, which makes the sort stable and leaves the padding last.
#[kernel(workgroup = 256)]
fn sort_chunks<K: Integer, W: Integer, Groups, Chunks, Rows, Len, Kept>(
    ranking: Ranking<W>,
    width_bits: u32,
    keep: u32,
    #[tile(1, 1)] grid: (Groups, Chunks),
    keys: &Tensor<K, (Rows, Len)>,
    indices: Option<&Tensor<u32, (Rows, Len)>>,
    #[scatter] sorted_keys: &mut Tensor<K, (Rows, Kept)>,
    #[scatter] sorted_indices: &mut Tensor<u32, (Rows, Kept)>,
) {
    let (group, chunk) = grid.origin();
    let first_row = group * (SLOTS >> width_bits);
    let in_row = (1u32 << width_bits) - 1;
    let mut ranks = Shared::<W, CHUNK>::new();
    let mut places = Shared::<u32, CHUNK>::new();
    #[unroll]
    for turn in 0..SLOTS / WORKGROUP {
        let slot = turn * WORKGROUP + local_id();
        let place = chunk * SLOTS + (slot & in_row);
        let key = keys.get_or((first_row + (slot >> width_bits), place), K::ZERO);
        ranks[slot] = select(place < Len, rank(ranking, key as W), W::MAX);
        places[slot] = place;
    }
    barrier();

    for merged_bits in 0..width_bits {
        for stage in 0..merged_bits + 1 {
            let half = 1u32 << (merged_bits - stage);
            // The first stage pairs mirror images, so that every comparison is ascending.
            let partner = select(stage == 0, 2 * half - 1, half);
            #[unroll]
            for turn in 0..SLOTS / WORKGROUP / 2 {
                let pair = turn * WORKGROUP + local_id();
                let low = (2 * pair - (pair & (half - 1))) % SLOTS;
                let high = (low ^ partner) % SLOTS;
                let first = (ranks[low], places[low]);
                let second = (ranks[high], places[high]);
                let swaps = (second.0 < first.0) | ((second.0 == first.0) & (second.1 < first.1));
                ranks[low] = select(swaps, second.0, first.0);
                ranks[high] = select(swaps, first.0, second.0);
                places[low] = select(swaps, second.1, first.1);
                places[high] = select(swaps, first.1, second.1);
            }
            barrier();
        }
    }

    #[unroll]
    for turn in 0..SLOTS / WORKGROUP {
        let slot = turn * WORKGROUP + local_id();
        let row = first_row + (slot >> width_bits);
        let target = chunk * keep + (slot & in_row);
        if (slot & in_row) < keep && row < Rows && target < Kept {
            let place = places[slot];
            sorted_keys[(row, target)] = keys.get_or((row, place), K::ZERO);
            sorted_indices[(row, target)] = match indices {
                Some(indices) => indices.get_or((row, place), 0),
                None => place,
            };
        }
    }
}

/// The first `keep` keys of each sorted chunk, side by side.
fn first_of_chunks<K: Integer, W: Integer>(
    ranking: Ranking<W>,
    keep: usize,
    keys: Keys<'_, K>,
    indices: Option<&Tensor<u32, (usize, usize)>>,
) -> Result<Sorted<K>> {
    let (rows, len) = keys.shape;
    let width = len.min(CHUNK).next_power_of_two();
    let kept = len / CHUNK * keep + keep.min(len % CHUNK);
    let mut sorted = Sorted::unwritten(keys.device(), (rows, kept))?;
    sort_chunks::launch(
        ranking,
        width.ilog2(),
        keep as u32,
        (rows.div_ceil(CHUNK / width), len.div_ceil(CHUNK)),
        &keys,
        indices,
        &mut sorted.keys,
        &mut sorted.indices,
    )?;
    Ok(sorted)
}

/// The first `keep` keys of each sorted row. The winners of each chunk meet in further rounds, so
/// for a row of several chunks `keep` must be well below a chunk.
pub fn first<K: Integer, W: Integer>(
    ranking: Ranking<W>,
    keep: usize,
    keys: Keys<'_, K>,
) -> Result<Sorted<K>> {
    let mut sorted = first_of_chunks(ranking, keep, keys, None)?;
    while sorted.keys.shape().1 > keep {
        let winners = sorted.keys.view().loosened();
        sorted = first_of_chunks(ranking, keep, winners, Some(&sorted.indices))?;
    }
    Ok(sorted)
}
