//! The kernels that reduce an axis.
//!
//! A team of invocations shares each row: every member folds its own lines, and the team then
//! merges the members' states in shared memory. The order of merging is the same on every GPU.

use super::reductions::Reduction;
use crate::element::Numeric;
use crate::prelude::*;

pub const WORKGROUP: usize = 256;
/// The elements in one load.
pub const LINE: usize = 4;
/// The loads that an invocation issues before it needs the first.
pub const IN_FLIGHT: usize = 4;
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
    let team_size = TEAM as u32;
    let (team, member, spacing) = seat::<TEAM>(x.has_unit_stride::<2>());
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

    let state = merge_team::<Op::State, TEAM, _>(state, member, spacing, |a, b| Op::merge(a, b));
    if member == 0 {
        y[(team, 0)] = Op::finish(state, divisor) as Out;
    }
}

/// This invocation's team, its number in the team, and the distance between the members' `local_id`s.
///
/// Neighbouring invocations read neighbouring memory: along a row if that is contiguous, else across rows.
#[device_fn]
pub fn seat<const TEAM: usize>(has_contiguous_rows: bool) -> (u32, u32, u32) {
    let (team_size, teams) = (TEAM as u32, (WORKGROUP / TEAM) as u32);
    if has_contiguous_rows {
        (local_id() / team_size, local_id() % team_size, 1)
    } else {
        (local_id() % teams, local_id() / teams, teams)
    }
}

/// Gives member 0 the merged state of its team, whose `local_id`s lie `spacing` apart.
#[device_fn]
pub fn merge_team<State: DeviceValue + Copy, const TEAM: usize>(
    state: State,
    member: u32,
    spacing: u32,
    merge: impl Fn(State, State) -> State,
) -> State {
    let (fan_in, leaders) = (TEAM.min(FAN_IN) as u32, TEAM.div_ceil(FAN_IN) as u32);
    let state = merge_round(state, member < leaders, fan_in, leaders * spacing, &merge);
    merge_round(state, member == 0, leaders, spacing, &merge)
}

/// Each leader merges `count` states: its own, and those that follow it `spacing` apart.
#[device_fn]
fn merge_round<State: DeviceValue + Copy>(
    mut state: State,
    is_leader: bool,
    count: u32,
    spacing: u32,
    merge: impl Fn(State, State) -> State,
) -> State {
    if count > 1 {
        let mut states = Shared::<State, WORKGROUP>::new();
        states[local_id()] = state;
        barrier();
        if is_leader {
            #[unroll]
            for other in 1..count {
                state = merge(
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
    let state = merge_team::<Op::State, WORKGROUP, _>(state, local_id(), 1, |a, b| Op::merge(a, b));
    if local_id() == 0 {
        y[(0, 0)] = Op::finish(state, 1.0) as u32;
    }
}
