//! What attention asks of its arguments' types. Roles come first, since a swap explains the rest.

use super::{Key, Query, Value};
use crate::gate::{Check, Never, Pass};
use crate::prelude::*;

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
    label = "expected `(Batch, Queries, Heads, Head)`, and `(Batch, Keys, Groups, Head)` twice"
)]
pub trait GroupedShapes<Q, K, V> {}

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
impl<B: Dim, Q: Dim, K: Dim, H: Dim, G: Dim, D: Dim>
    GroupedShapes<(B, Q, H, D), (B, K, G, D), (B, K, G, D)> for Check
{
}
