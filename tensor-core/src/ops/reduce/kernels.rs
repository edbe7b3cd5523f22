//! The kernels that reduce an axis.
//!
//! A team of invocations shares each row: every member folds its own lines, and the team then
//! merges the members' states in shared memory. The order of merging is the same on every device.

use super::reductions::Reduction;
use crate::element::Numeric;
use crate::prelude::*;

pub const WORKGROUP: usize = 256;
/// The elements in one load.
const LINE: usize = 4;
/// The loads that an invocation issues before it needs the first.
const IN_FLIGHT: usize = 4;
/// The elements that an invocation folds in one step.
pub const STEP: usize = LINE * IN_FLIGHT;
/// The most states that one invocation merges between two barriers.
const FAN_IN: usize = 16;

/// Reduces the last axis of `x`, whose other two number the rows, in the wide type `W`.
///
/// A long row is cut into parts of `steps` steps, and each part gets a result of its own.
#[kernel(workgroup = WORKGROUP, requires(Inner > 0))]
pub fn reduce_rows<
    Op: Reduction<W>,
    W: Numeric,
    const TEAM: usize,
    E: Numeric,
    Out: Numeric,
    Outer,
    Inner,
    Len,
    Rows,
    Parts,
>(
    steps: u32,
    divisor: f32,
    #[strided] x: &Tensor<E, (Outer, Inner, Len)>,
    #[tile(WORKGROUP / TEAM, 1)] y: &mut Tensor<Out, (Rows, Parts)>,
) {
    // Neighbouring invocations read neighbouring memory: along a row if that is contiguous, else across rows.
    let (team_size, teams) = (TEAM as u32, (WORKGROUP / TEAM) as u32);
    let (team, member, spacing) = if x.has_unit_stride::<2>() {
        (local_id() / team_size, local_id() % team_size, 1)
    } else {
        (local_id() % teams, local_id() / teams, teams)
    };
    let ((first_row, part), (_, inners, len)) = (y.origin(), x.extents());
    let (outer, inner) = ((first_row + team) / inners, (first_row + team) % inners);

    let mut state = Op::empty();
    for step in 0..steps {
        let first_line = (part * steps + step) * IN_FLIGHT as u32 * team_size + member;
        let mut lines = [E::ZERO.splat::<LINE>(); IN_FLIGHT];
        #[unroll]
        for load in 0..IN_FLIGHT as u32 {
            lines[load] = x.line::<LINE>((outer, inner, first_line + load * team_size));
        }
        // Folding a step by itself first keeps a long sum accurate.
        let mut folded = Op::empty();
        #[unroll]
        for load in 0..IN_FLIGHT as u32 {
            #[unroll]
            for lane in 0..LINE as u32 {
                let place = (first_line + load * team_size) * LINE as u32 + lane;
                folded = Op::merge(folded, Op::of(lines[load][lane] as W, place, place < len));
            }
        }
        state = Op::merge(state, folded);
    }

    let state = merge_team::<Op, W, TEAM>(state, member, spacing);
    if member == 0 {
        y[(team, 0)] = Op::finish(state, divisor) as Out;
    }
}

/// Gives member 0 the merged state of its team, whose `local_id`s lie `spacing` apart.
#[device_fn]
fn merge_team<Op: Reduction<W>, W: Numeric, const TEAM: usize>(
    state: Op::State,
    member: u32,
    spacing: u32,
) -> Op::State {
    let (fan_in, leaders) = (TEAM.min(FAN_IN) as u32, TEAM.div_ceil(FAN_IN) as u32);
    let state = merge_round::<Op, W>(state, member < leaders, fan_in, leaders * spacing);
    merge_round::<Op, W>(state, member == 0, leaders, spacing)
}

/// Each leader merges `count` states: its own, and those that follow it `spacing` apart.
#[device_fn]
fn merge_round<Op: Reduction<W>, W: Numeric>(
    mut state: Op::State,
    is_leader: bool,
    count: u32,
    spacing: u32,
) -> Op::State {
    if count > 1 {
        let mut states = Shared::<Op::State, WORKGROUP>::new();
        states[local_id()] = state;
        barrier();
        if is_leader {
            #[unroll]
            for other in 1..count {
                state = Op::merge(
                    state,
                    states[(local_id() + other * spacing) % WORKGROUP as u32],
                );
            }
        }
    }
    state
}

/// Picks the best of the places that the parts of each row have put forward.
#[kernel(workgroup = WORKGROUP, requires(Inner > 0))]
pub fn best_place<Op: Reduction<W>, W: Numeric, E: Numeric, Outer, Inner, Len, Rows, Parts>(
    x: &Tensor<E, (Outer, Inner, Len)>,
    places: &Tensor<u32, (Rows, Parts)>,
    #[tile(1, ..)] y: &mut Tensor<u32, (Rows, Fixed<1>)>,
) {
    let ((row, _), (_, inners, _)) = (y.origin(), x.extents());
    let mut state = Op::empty();
    for part in (local_id()..places.extent::<1>()).step_by(WORKGROUP as u32) {
        let place = places.get_or((row, part), 0);
        let value = x.get_or((row / inners, row % inners, place), E::ZERO);
        state = Op::merge(state, Op::of(value as W, place, true));
    }
    let state = merge_team::<Op, W, WORKGROUP>(state, local_id(), 1);
    if local_id() == 0 {
        y[(0, 0)] = Op::finish(state, 1.0) as u32;
    }
}
