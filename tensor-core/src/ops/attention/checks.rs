//! What attention asks of its arguments' types. Roles come first, since a swap explains the rest.

use super::{Key, Query, Value};
use crate::gate::{Check, Never, Pass};
use crate::ops::operand::Identical;
use crate::prelude::*;
use crate::shape::Broadcast;
use crate::shape::factors::FactorOf;

#[diagnostic::on_unimplemented(
    message = "attention takes a `Query`, a `Key` and a `Value`, but got `{Q}`, `{K}` and `{V}`",
    label = "are two arguments swapped?",
    note = "a tensor gets its role from `with_role`, or from its weight in `ops::linear`"
)]
pub trait AttentionRoles<Q, K, V> {
    type Ok;
}

#[diagnostic::on_unimplemented(
    message = "attention can't take queries of shape `{Q}` with keys `{K}` and values `{V}`",
    label = "expected `(Batch, Queries, Heads, Head)`, and `(Batch, Keys, Heads, Head)` twice"
)]
pub trait AttentionShapes<Q, K, V> {}

#[diagnostic::on_unimplemented(
    message = "grouped attention can't take queries of shape `{Q}` with keys `{K}` and values `{V}`",
    label = "expected `(Batch, Queries, Heads, Head)`, `(Batch, Keys, Groups, Head)` and `(Batch, Keys, Groups, Width)`"
)]
pub trait GroupedShapes<Q, K, V> {
    type Heads;
    type Groups;
    type Output;
}

#[diagnostic::on_unimplemented(
    message = "a mask of shape `{Self}` doesn't fit keys of shape `{K}`",
    label = "expected `(Batch, Keys)`, the keys' first two dimensions"
)]
pub trait MaskShape<K> {}

#[diagnostic::do_not_recommend]
impl AttentionRoles<Query, Key, Value> for Check {
    type Ok = Pass;
}

// These keep the check open until rustc has seen all three arguments.
#[diagnostic::do_not_recommend]
impl<Q, K> AttentionRoles<Q, K, Never> for Check {
    type Ok = Never;
}

#[diagnostic::do_not_recommend]
impl<Q, K> AttentionRoles<Q, K, Pass> for Check {
    type Ok = Never;
}

#[diagnostic::do_not_recommend]
impl<B: Dim, Q: Dim, K: Dim, H: Dim, D: Dim>
    AttentionShapes<(B, Q, H, D), (B, K, H, D), (B, K, H, D)> for Check
{
}

#[diagnostic::do_not_recommend]
impl<B: Dim, K: Dim, H: Dim, D: Dim> MaskShape<(B, K, H, D)> for (B, K) {}

#[diagnostic::do_not_recommend]
impl<B: Dim, Q: Dim, K: Dim, H: Dim, G: Dim, D: Dim, W: Dim>
    GroupedShapes<(B, Q, H, D), (B, K, G, D), (B, K, G, W)> for Check
{
    type Heads = H;
    type Groups = G;
    type Output = (B, Q, H, W);
}

/// A count of heads that makes so many `Groups` of one size, for [`Attention::grouped`](super::Attention::grouped).
///
/// `cargo check` tests names from `dims!`, `cargo build` tests a `Fixed`, and `run` tests run-time
/// dimensions. Code that is generic over the counts states this bound.
///
/// ```
/// use tensor_core::ops::GroupsInto;
/// use tensor_core::prelude::*;
///
/// fn members<H: Dim + GroupsInto<G>, G: Dim>(heads: H, groups: G) -> usize {
///     heads.extent() / groups.extent()
/// }
/// dims!(Heads = 9, Groups = 3);
/// assert_eq!(members(Heads, Groups), 3);
/// ```
#[diagnostic::on_unimplemented(
    message = "the queries' `{Self}` is not known to be a multiple of the keys' `{Groups}`",
    label = "each head of keys must serve the same number of the queries' heads",
    note = "generic code needs the bound `{Self}: GroupsInto<{Groups}>`"
)]
pub trait GroupsInto<Groups> {}

#[diagnostic::do_not_recommend]
impl<H: Dim, G: Dim<__Factors: FactorOf<H::__Factors>>> GroupsInto<G> for H {}

#[diagnostic::on_unimplemented(
    message = "positions of shape `{Self}` don't fit queries of shape `{Q}`",
    label = "expected `(Batch, Queries)`, the queries' first two dimensions",
    note = "`repeat_axis` gives every sentence of a batch the same positions"
)]
pub trait PositionsShape<Q> {}

#[diagnostic::do_not_recommend]
impl<B: Dim, Q: Dim, H: Dim, D: Dim> PositionsShape<(B, Q, H, D)> for (B, Q) {}

#[diagnostic::on_unimplemented(
    message = "shape `{Self}` doesn't fit the scores of queries `{Q}` and keys `{K}`",
    label = "expected `(Batch, Heads, Queries, Keys)` or its last axes, with `Fixed<1>` for one that repeats",
    note = "`repeat_axis` adds a missing axis anywhere, and `padding` takes a mask of `(Batch, Keys)`"
)]
pub trait FitsScores<Q, K> {}

#[diagnostic::do_not_recommend]
impl<S, B, Q, H, D, K, G> FitsScores<(B, Q, H, D), (B, K, G, D)> for S where
    S: Broadcast<(B, H, Q, K), Output: Identical<(B, H, Q, K)>>
{
}

/// Declares a trait like `Holds`, whose mismatch has a message of its own.
macro_rules! holds {
    ($(#[$message:meta] $holds:ident by $accepts:ident;)*) => {$(
        pub trait $holds<E> {}

        impl<E: $accepts<T::Element>, T: AsView> $holds<E> for T {}

        #[$message]
        pub trait $accepts<Found> {}

        #[diagnostic::do_not_recommend]
        impl<E> $accepts<E> for E {}
    )*};
}

holds! {
    #[diagnostic::on_unimplemented(
        message = "positions must be `u32`, but these are `{Found}`",
        label = "convert them with `.cast::<u32>()?`"
    )]
    HoldsPositions by PositionElement;

    #[diagnostic::on_unimplemented(
        message = "attention's mask must hold `bool`, but this one holds `{Found}`",
        label = "convert it with `.cast::<bool>()?`, or pass numbers that are added to the scores to `bias`"
    )]
    HoldsMask by MaskElement;

    #[diagnostic::on_unimplemented(
        message = "attention's bias must hold `{Self}` as the queries do, but this one holds `{Found}`",
        label = "convert it with `.cast::<{Self}>()?`, or pass `bool`s to `mask`"
    )]
    HoldsBias by BiasElement;

    #[diagnostic::on_unimplemented(
        message = "attention's values must hold `{Self}` as the keys do, but these hold `{Found}`",
        label = "convert them with `.cast::<{Self}>()?`"
    )]
    HoldsValues by ValueElement;
}
