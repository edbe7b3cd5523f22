//! Sorting long rows by radix, from the lowest byte to the highest.
//!
//! For each byte, one kernel counts the digits of each tile, a scan adds the counts up over the
//! tiles, and another kernel moves the keys. So no workgroup waits for another.

use super::ranking::{Ranking, rank};
use super::tile::{DIGITS, TEAM, WORKGROUP, exchange, slots_by_digit};
use super::{Keys, Sorted};
use crate::element::Integer;
use crate::error::Result;
use crate::lang::workgroup_exclusive_sum;
use crate::prelude::*;

const LINE: usize = 4;
/// The keys of an invocation where shared memory allows. Longer runs of a digit coalesce better.
const MANY_ITEMS: usize = 16;
const SHARED_BYTES_FOR_MANY: usize = 28 << 10;
const FEW_ITEMS: usize = 4;

#[device_fn]
fn digit<W: Integer>(ranking: Ranking<W>, shift: u32, key: W) -> u32 {
    (rank(ranking, key) >> shift) as u32 % DIGITS as u32
}

/// Counts each digit in each tile of `ITEMS` keys for every invocation.
#[kernel(workgroup = WORKGROUP)]
fn count_digits<const ITEMS: usize, K: Integer, W: Integer, Rows, Tiles, Len>(
    ranking: Ranking<W>,
    shift: u32,
    #[tile(1, 1)] grid: (Rows, Tiles),
    #[strided] keys: &Tensor<K, (Rows, Len)>,
    #[scatter] counts: &mut Tensor<u32, (Rows, Tiles, Fixed<DIGITS>)>,
) {
    // Going backwards, it starts on what the last pass left in the cache, and ends on what the next needs.
    let (row, turn) = grid.origin();
    let tile = Tiles - 1 - turn;
    let first = tile * (WORKGROUP * ITEMS / LINE) as u32 + local_id();
    let mut lines = [K::ZERO.splat::<LINE>(); MANY_ITEMS / LINE];
    #[unroll]
    for load in 0..(ITEMS / LINE) as u32 {
        lines[load] = keys.line::<LINE>((row, first + load * WORKGROUP as u32));
    }
    let mut here = Shared::<u32, DIGITS>::zeroed();
    #[unroll]
    for load in 0..(ITEMS / LINE) as u32 {
        #[unroll]
        for lane in 0..LINE as u32 {
            if (first + load * WORKGROUP as u32) * (LINE as u32) + lane < Len {
                here.fetch_add(digit(ranking, shift, lines[load][lane] as W), 1);
            }
        }
    }
    barrier();
    counts[(row, tile, local_id())] = here[local_id()];
}

/// Moves each key behind those of lower digits, and behind its equals from earlier places.
///
/// `ends` counts each digit up to the end of each tile. A tile is first sorted in shared memory, so
/// that neighbouring invocations store to neighbouring places. Without `indices`, they are made here.
#[kernel(workgroup = WORKGROUP, shared_bytes = SHARED_BYTES_FOR_MANY, allow(assumed_subgroup_size, data_race))]
fn distribute<const ITEMS: usize, const BALLOTS: bool, K: Integer, W: Integer, Rows, Tiles, Len>(
    ranking: Ranking<W>,
    shift: u32,
    #[tile(1, 1, ..)] ends: &Tensor<u32, (Rows, Tiles, Fixed<DIGITS>)>,
    keys: &Tensor<K, (Rows, Len)>,
    indices: Option<&Tensor<u32, (Rows, Len)>>,
    #[scatter] sorted_keys: &mut Tensor<K, (Rows, Len)>,
    #[scatter] sorted_indices: &mut Tensor<u32, (Rows, Len)>,
) {
    let (row, tile, _) = ends.origin();
    let me = local_id();
    let first = (tile * WORKGROUP as u32 + me / TEAM * TEAM) * ITEMS as u32 + me % TEAM;
    let mut held = [W::ZERO; ITEMS];
    let mut origins = [0u32; ITEMS];
    #[unroll]
    for item in 0..ITEMS as u32 {
        let place = first + item * TEAM;
        held[item] = keys.get_or((row, place), K::ZERO) as W;
        origins[item] = indices.map_or(place, |indices| indices.get_or((row, place), 0));
    }
    let in_row = ends.get_or((row, Tiles - 1, me), 0);
    let in_earlier_tiles = ends.get_or((row, tile.wrapping_sub(1), me), 0);
    let start_in_row = workgroup_exclusive_sum(in_row) + in_earlier_tiles;

    // Padding takes the last digit, which leaves it in the tile's last slots.
    let mut digits = [0u32; ITEMS];
    #[unroll]
    for item in 0..ITEMS as u32 {
        let own = digit(ranking, shift, held[item]);
        digits[item] = select(first + item * TEAM < Len, own, DIGITS as u32 - 1);
    }
    let mut stage = Shared::<u32, { WORKGROUP * ITEMS }>::new();
    let (slots, start_in_tile) = slots_by_digit::<ITEMS, BALLOTS>(digits, &mut stage);
    let mut offsets = Shared::<u32, DIGITS>::new();
    offsets[me] = start_in_row.wrapping_sub(start_in_tile);

    let low = exchange(held.map(|key| key as u32), slots, &mut stage);
    let mut moved = low.map(|word| word as W);
    if size_of::<W>() > 4 {
        let high = exchange(held.map(|key| (key as u64 >> 32) as u32), slots, &mut stage);
        #[unroll]
        for item in 0..ITEMS {
            moved[item] |= ((high[item] as u64) << 32) as W;
        }
    }
    let origins = exchange(origins, slots, &mut stage);

    let filled = Len - tile * (WORKGROUP * ITEMS) as u32;
    #[unroll]
    for item in 0..ITEMS as u32 {
        let slot = item * WORKGROUP as u32 + me;
        let target = offsets[digit(ranking, shift, moved[item])].wrapping_add(slot);
        if slot < filled && target < Len {
            sorted_keys[(row, target)] = moved[item] as K;
            sorted_indices[(row, target)] = origins[item];
        }
    }
}

/// Sorts stably by the byte of the rank at `shift`.
fn pass<const ITEMS: usize, const BALLOTS: bool, K: Integer, W: Integer>(
    ranking: Ranking<W>,
    shift: u32,
    keys: Keys<'_, K>,
    indices: Option<&Tensor<u32, (usize, usize)>>,
) -> Result<Sorted<K>> {
    let (rows, len) = keys.shape;
    let tiles = len.div_ceil(WORKGROUP * ITEMS);
    let mut counts = Tensor::unwritten(keys.device(), (rows, tiles, Fixed::<DIGITS>))?;
    count_digits::<ITEMS>::launch(ranking, shift, (rows, tiles), &keys, &mut counts)?;
    let ends = ops::cumsum(&counts, Axis::<1>)?;
    let mut sorted = Sorted::unwritten(keys.device(), keys.shape)?;
    distribute::<ITEMS, BALLOTS>::launch(
        ranking,
        shift,
        &ends,
        &keys,
        indices,
        &mut sorted.keys,
        &mut sorted.indices,
    )?;
    Ok(sorted)
}

/// Sorts each row stably by the lowest `bytes` bytes of the keys' ranks, and by one at least.
pub fn sort<K: Integer, W: Integer>(
    ranking: Ranking<W>,
    bytes: u32,
    keys: Keys<'_, K>,
) -> Result<Sorted<K>> {
    let device = keys.device().capabilities();
    let has_ballots = device
        .subgroup_sizes
        .is_some_and(|sizes| *sizes.start() >= TEAM);
    let has_room = device.max_shared_bytes as usize >= SHARED_BYTES_FOR_MANY;
    let fills_large_tiles = 2 * keys.shape.1 > WORKGROUP * MANY_ITEMS;
    let pass = match has_ballots {
        true if has_room && fills_large_tiles => pass::<MANY_ITEMS, true, K, W>,
        true => pass::<FEW_ITEMS, true, K, W>,
        false => pass::<FEW_ITEMS, false, K, W>,
    };
    let mut sorted = pass(ranking, 0, keys, None)?;
    for byte in 1..bytes {
        let keys = sorted.keys.view().loosened();
        sorted = pass(ranking, 8 * byte, keys, Some(&sorted.indices))?;
    }
    Ok(sorted)
}
