//! Free functions that the compiler implements: ids, barriers, votes and subgroup operations.
//!
//! A subgroup is the part of a workgroup that runs in lockstep. Its size belongs to the device. On
//! one without subgroups every invocation is a subgroup of its own, so the same code still runs.

use super::hidden::{Finding, Findings, Intrinsic};
use super::{Call, Item, Line};
use crate::element::{Element, Numeric};

macro_rules! effects {
    ($($name:ident $waits:ident $varies:ident;)*) => {
        #[allow(non_camel_case_types)]
        mod waits {
            $(pub type $name = crate::lang::hidden::$waits;)*
        }

        #[allow(non_camel_case_types)]
        mod varies {
            $(pub type $name = crate::lang::hidden::$varies;)*
        }
    };
}
tensor_core_macros::with_effects!(effects);

macro_rules! intrinsics {
    ($(
        $(#[$doc:meta])*
        $vis:vis fn $name:ident $([$($generics:tt)*])? ($($argument:ident: $ty:ty),*) -> $result:ty;
    )*) => {
        /// A type for each function, so that it is known however it was imported.
        #[allow(non_camel_case_types)]
        pub mod names {
            $(pub struct $name;)*
        }

        $(
            impl super::check::IsBuiltIn for names::$name {}

            impl Findings for names::$name {
                fn collect(findings: &mut Vec<Finding>) {
                    findings.push(Finding::Intrinsic(Intrinsic { name: Some(stringify!($name)), ..Intrinsic::default() }));
                }
            }

            $(#[$doc])*
            $vis fn $name $(<$($generics)*>)? ($($argument: $ty),*) -> Call<$result, names::$name, waits::$name, varies::$name> {
                $(let _ = $argument;)*
                Call::NEW
            }
        )*
    };
}

/// What can choose between two values of type `T`: a `bool`, or a line of them for lines.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't choose between two values of type `{T}`",
    label = "expected a `bool`, or a `Line<bool, L>` between lines of `L`"
)]
pub trait Condition<T> {}

#[diagnostic::do_not_recommend]
impl<T: Item> Condition<T> for bool {}
#[diagnostic::do_not_recommend]
impl<T: Element, const L: usize> Condition<Line<T, L>> for Line<bool, L> {}

intrinsics! {
    /// This invocation's number within its workgroup.
    pub fn local_id() -> u32;

    /// The number of invocations in a workgroup, as a constant.
    pub fn workgroup_size() -> u32;

    /// Waits for the whole workgroup, whose earlier writes to shared memory and to outputs are
    /// then visible. Every invocation must reach it.
    pub fn barrier() -> ();

    /// `then` where `condition` holds, else `otherwise`. Both are evaluated.
    pub fn select[T](condition: impl Condition<T>, then: T, otherwise: T) -> T;

    /// Gives `value`, and computes it with floats exactly as written: each `+`, `-`, `*` and `/` is
    /// rounded by itself, and none is fused, regrouped or simplified. That holds for all of the
    /// argument, which may be a block, and for the helpers that it calls.
    pub fn exactly[T](value: T) -> T;

    /// Whether `vote` is true for any invocation of the workgroup. It waits at a barrier, and its
    /// result may guard one.
    pub fn workgroup_any(vote: bool) -> bool;

    /// Whether `vote` is true for every invocation of the workgroup. It waits at a barrier, and its
    /// result may guard one.
    pub fn workgroup_all(vote: bool) -> bool;

    /// The first invocation's `value`. It waits at a barrier, and its result may guard one.
    pub fn workgroup_broadcast[T: Element](value: T) -> T;

    /// This invocation's number within its subgroup.
    pub fn lane_id() -> u32;

    /// This subgroup's number within its workgroup.
    pub fn subgroup_id() -> u32;

    /// The number of invocations in a full subgroup: a power of two, at most 128.
    pub fn subgroup_size() -> u32;

    /// The number of subgroups in a workgroup.
    pub fn subgroup_count() -> u32;

    /// A constant that `subgroup_count()` never exceeds.
    pub(crate) fn most_subgroups() -> u32;

    /// Waits for the subgroup, whose earlier writes to shared memory are then visible to it.
    /// Every invocation of the subgroup must reach it.
    pub fn subgroup_barrier() -> ();

    /// The sum over the subgroup's active invocations.
    pub fn subgroup_sum[T: Item<Element: Numeric>](value: T) -> T;

    /// The product over the subgroup's active invocations.
    pub fn subgroup_product[T: Item<Element: Numeric>](value: T) -> T;

    /// The largest value of the subgroup's active invocations. NaN counts as negative infinity.
    pub fn subgroup_max[T: Item<Element: Numeric>](value: T) -> T;

    /// The smallest value of the subgroup's active invocations. NaN counts as infinity.
    pub fn subgroup_min[T: Item<Element: Numeric>](value: T) -> T;

    /// The sum over the active lanes up to this one, and including it.
    pub fn subgroup_inclusive_sum[T: Item<Element: Numeric>](value: T) -> T;

    /// The sum over the active lanes before this one.
    pub fn subgroup_exclusive_sum[T: Item<Element: Numeric>](value: T) -> T;

    /// The `value` of lane `lane % subgroup_size()`, which must be active.
    pub fn subgroup_shuffle[T: Item](value: T, lane: u32) -> T;

    /// The `value` of lane `(lane_id() ^ mask) % subgroup_size()`, which must be active.
    pub fn subgroup_shuffle_xor[T: Item](value: T, mask: u32) -> T;

    /// Whether `vote` is true for any active lane.
    pub fn subgroup_any(vote: bool) -> bool;

    /// Whether `vote` is true for every active lane.
    pub fn subgroup_all(vote: bool) -> bool;

    /// The active lanes whose `vote` is true: lane `i` is bit `i % 32` of word `i / 32`.
    pub fn subgroup_ballot(vote: bool) -> [u32; 4];
}
