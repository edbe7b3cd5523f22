//! Reductions and scans over a workgroup, and shifts along a subgroup, written in the kernel language.

use tensor_core_macros::device_fn;

use super::check::{CastsFrom, CastsTo};
use super::hardware::most_subgroups;
use super::hidden::Typed;
use super::{
    Item, Shared, barrier, lane_id, select, subgroup_count, subgroup_exclusive_sum, subgroup_id,
    subgroup_max, subgroup_min, subgroup_shuffle, subgroup_size, subgroup_sum,
};
use crate::element::Numeric;

/// Tells these functions from a kernel's own.
pub(super) const FILE: &str = file!();

/// A number that a workgroup can combine: a [`Numeric`], or an `f64`.
#[diagnostic::on_unimplemented(
    message = "a workgroup can't combine values of `{Self}`",
    label = "expected a single number; bound a type parameter with `Float`, `Int` or `Number`"
)]
pub trait Combined: Item<Element: Numeric> + CastsFrom + CastsTo<Finding = Typed<Self>> {}

#[diagnostic::do_not_recommend]
impl<T: Numeric> Combined for T {}
#[diagnostic::do_not_recommend]
impl Combined for f64 {}

/// The sum of `value` over the workgroup, the same for every invocation. It waits at a barrier.
#[device_fn]
pub fn workgroup_sum<T: Combined>(value: T) -> T {
    across_subgroups::<T::Element, SUM>(subgroup_sum(value as T::Element)) as T
}

/// The largest `value` of the workgroup; NaN counts as negative infinity. It waits at a barrier.
#[device_fn]
pub fn workgroup_max<T: Combined>(value: T) -> T {
    across_subgroups::<T::Element, MAX>(subgroup_max(value as T::Element)) as T
}

/// The smallest `value` of the workgroup; NaN counts as infinity. It waits at a barrier.
#[device_fn]
pub fn workgroup_min<T: Combined>(value: T) -> T {
    across_subgroups::<T::Element, MIN>(subgroup_min(value as T::Element)) as T
}

/// The sum of `value` over the invocations with a lower `local_id`. It waits at a barrier.
#[device_fn]
pub fn workgroup_exclusive_sum<T: Combined>(value: T) -> T {
    sum_before(value as T::Element) as T
}

#[device_fn]
fn sum_before<T: Numeric>(value: T) -> T {
    let mut before = subgroup_exclusive_sum(value);
    if most_subgroups() == 1 {
        barrier();
        return before;
    }
    let mut totals = Shared::<T, { most_subgroups() }>::new();
    // Only the last subgroup can lack this lane, and nobody reads its total.
    if lane_id() == subgroup_size() - 1 {
        totals[subgroup_id()] = before + value;
    }
    barrier();
    for subgroup in 0..subgroup_id().min(most_subgroups()) {
        before += totals[subgroup];
    }
    // A caller's loop would otherwise overwrite `totals` while others still read it.
    barrier();
    before
}

/// The sum of `value` over this invocation and those with a lower `local_id`. It waits at a barrier.
#[device_fn]
pub fn workgroup_inclusive_sum<T: Combined>(value: T) -> T {
    let own = value as T::Element;
    (sum_before(own) + own) as T
}

/// The `value` of the lane `distance` below this one, which must be active. The first `distance`
/// lanes keep their own.
#[device_fn]
pub fn subgroup_shuffle_up<T: Item>(value: T, distance: u32) -> T {
    let exists = distance <= lane_id();
    subgroup_shuffle(value, lane_id() - select(exists, distance, 0))
}

/// The `value` of the lane `distance` above this one, which must be active. The last `distance`
/// lanes of a full subgroup keep their own.
#[device_fn]
pub fn subgroup_shuffle_down<T: Item>(value: T, distance: u32) -> T {
    let exists = distance < subgroup_size() - lane_id();
    subgroup_shuffle(value, lane_id() + select(exists, distance, 0))
}

const SUM: u32 = 0;
const MAX: u32 = 1;
const MIN: u32 = 2;

/// Combines one result from each subgroup.
#[device_fn]
fn across_subgroups<T: Numeric, const HOW: u32>(partial: T) -> T {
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
