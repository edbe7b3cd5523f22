//! Sorting one tile of a radix pass by digit, within its workgroup.
//!
//! A team of 32 invocations holds a run of the tile, in stripes with an item for each member. It
//! counts its own digits stripe by stripe, which keeps equal digits in order.

use crate::lang::workgroup_exclusive_sum;
use crate::prelude::*;

const DIGIT_BITS: u32 = 8;
pub const DIGITS: usize = 1 << DIGIT_BITS;
/// Each invocation also keeps the accounts of one digit.
pub const WORKGROUP: usize = DIGITS;
/// A set of a team's members is one word.
pub const TEAM: u32 = u32::BITS;
const TEAMS: usize = WORKGROUP / TEAM as usize;

/// The slot of each item in the sorted tile, and the first slot of the digit `local_id()`.
///
/// `BALLOTS` needs each team to lie within a subgroup. Without it, `scratch` is overwritten.
#[device_fn]
pub fn slots_by_digit<const ITEMS: usize, const BALLOTS: bool>(
    digits: [u32; ITEMS],
    scratch: &mut SharedSlice<u32>,
) -> ([u32; ITEMS], u32) {
    let me = local_id();
    let own_counts = me / TEAM * DIGITS as u32;
    let mut counts = Shared::<u32, { TEAMS * DIGITS }>::zeroed();
    if !BALLOTS {
        post_digits(digits, scratch);
    }
    let mut slots = [0u32; ITEMS];
    #[unroll]
    for item in 0..ITEMS as u32 {
        let digit = digits[item] % DIGITS as u32;
        let peers = if BALLOTS {
            peers_by_ballot(digit)
        } else {
            let (low, high) = boards(item, digit);
            scratch[low] & scratch[high]
        };
        let earlier_peers = peers & ((1u32 << (me % TEAM)) - 1);
        let counted = counts[own_counts + digit];
        let in_team = counted + earlier_peers.count_ones();
        // Sharing a word with its digit leaves registers for one more workgroup to run.
        slots[item] = in_team * DIGITS as u32 + digit;
        team_barrier::<BALLOTS>();
        if peers >> (me % TEAM) == 1 {
            counts[own_counts + digit] = in_team + 1;
        }
        team_barrier::<BALLOTS>();
    }
    barrier();

    // Each count becomes the first slot of its digit for its team.
    let mut before_team = [0u32; TEAMS];
    let mut total = 0;
    #[unroll]
    for team in 0..TEAMS as u32 {
        before_team[team] = total;
        total += counts[team * DIGITS as u32 + me];
    }
    let start = workgroup_exclusive_sum(total);
    #[unroll]
    for team in 0..TEAMS as u32 {
        counts[team * DIGITS as u32 + me] = start + before_team[team];
    }
    barrier();
    #[unroll]
    for item in 0..ITEMS {
        let digit = slots[item] % DIGITS as u32;
        slots[item] = counts[own_counts + digit] + slots[item] / DIGITS as u32;
    }
    (slots, start)
}

#[device_fn]
fn team_barrier<const IS_IN_SUBGROUP: bool>() {
    if IS_IN_SUBGROUP {
        subgroup_barrier();
    } else {
        barrier();
    }
}

/// The members of the team that have this digit too.
#[device_fn]
fn peers_by_ballot(digit: u32) -> u32 {
    let mut peers = u32::MAX;
    #[unroll]
    for bit in 0..DIGIT_BITS {
        let is_set = digit & (1 << bit) != 0;
        let words = subgroup_ballot(is_set);
        let voters = if subgroup_size() == TEAM {
            words[0]
        } else {
            words[lane_id() / TEAM % 4]
        };
        peers &= voters ^ select(is_set, 0, u32::MAX);
    }
    peers
}

/// Without ballots, a team has a word for each value of each half of an item's digit, in which its
/// members set their bits. These are the places of the two words for `digit`.
#[device_fn]
fn boards(item: u32, digit: u32) -> (u32, u32) {
    let first = item * WORKGROUP as u32 + local_id() / TEAM * TEAM;
    (first + digit % 16, first + 16 + digit / 16 % 16)
}

#[device_fn]
fn post_digits<const ITEMS: usize>(digits: [u32; ITEMS], words: &mut SharedSlice<u32>) {
    #[unroll]
    for item in 0..ITEMS as u32 {
        words[item * WORKGROUP as u32 + local_id()] = 0;
    }
    barrier();
    #[unroll]
    for item in 0..ITEMS as u32 {
        let (low, high) = boards(item, digits[item]);
        words.fetch_or(low, 1u32 << (local_id() % TEAM));
        words.fetch_or(high, 1u32 << (local_id() % TEAM));
    }
    barrier();
}

/// Puts each word in its slot, and gives those of the slots `item * WORKGROUP + local_id()`.
#[device_fn]
pub fn exchange<const ITEMS: usize>(
    mut words: [u32; ITEMS],
    slots: [u32; ITEMS],
    stage: &mut SharedSlice<u32>,
) -> [u32; ITEMS] {
    // Others may still be reading the stage.
    barrier();
    #[unroll]
    for item in 0..ITEMS {
        stage[slots[item] % (WORKGROUP * ITEMS) as u32] = words[item];
    }
    barrier();
    #[unroll]
    for item in 0..ITEMS as u32 {
        words[item] = stage[item * WORKGROUP as u32 + local_id()];
    }
    words
}
