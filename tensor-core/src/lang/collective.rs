//! Reductions over a workgroup, written in the kernel language.

use tensor_core_macros::device_fn;

use super::hardware::most_subgroups;
use super::{
    Shared, barrier, lane_id, select, subgroup_count, subgroup_id, subgroup_max, subgroup_min,
    subgroup_sum,
};
use crate::element::Number;

/// The sum of `value` over the workgroup, the same for every invocation. It waits at a barrier.
#[device_fn]
pub fn workgroup_sum<T: Number>(value: T) -> T {
    across_subgroups::<T, SUM>(subgroup_sum(value))
}

/// The largest `value` of the workgroup; NaN counts as negative infinity. It waits at a barrier.
#[device_fn]
pub fn workgroup_max<T: Number>(value: T) -> T {
    across_subgroups::<T, MAX>(subgroup_max(value))
}

/// The smallest `value` of the workgroup; NaN counts as infinity. It waits at a barrier.
#[device_fn]
pub fn workgroup_min<T: Number>(value: T) -> T {
    across_subgroups::<T, MIN>(subgroup_min(value))
}

const SUM: u32 = 0;
const MAX: u32 = 1;
const MIN: u32 = 2;

/// Combines one result from each subgroup.
#[device_fn]
fn across_subgroups<T: Number, const HOW: u32>(partial: T) -> T {
    if most_subgroups() == 1 {
        barrier();
        return partial;
    }
    let mut partials = Shared::<T, { most_subgroups() }>::new();
    if lane_id() == 0 {
        partials[subgroup_id()] = partial;
    }
    barrier();
    let mut total = partials[0];
    for subgroup in 1..subgroup_count().min(most_subgroups()) {
        let next = partials[subgroup];
        total = match HOW {
            SUM => total + next,
            MAX => select(next > total, next, total),
            _ => select(next < total, next, total),
        };
    }
    // A caller's loop would otherwise overwrite `partials` while others still read it.
    barrier();
    total
}
