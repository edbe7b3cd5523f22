//! Attention in which several heads of queries share one of keys and values.

use super::plan::{ByHead, Problem};
use crate::element::Real;
use crate::error::Result;
use crate::prelude::*;
use crate::shape::Extents;

/// The shapes of the queries and of the keys.
pub(super) struct Groups<Q, K>(Q, K);

impl<Q: Shape, K: Shape> Groups<Q, K> {
    /// Fails to build if the types show that they are not, and `GroupsInto` couldn't tell.
    pub const ARE_EVEN: () = match (Q::DIMS[2].fixed, K::DIMS[2].fixed) {
        (Some(heads), Some(groups)) if !heads.is_multiple_of(groups) => {
            panic!("the number of the queries' heads must be a multiple of that of the keys")
        }
        _ => {}
    };
}

/// One sentence of `view`, with its groups as a batch of `members` heads each.
fn by_group<'a, F: Real>(
    view: View<'a, F, ByHead>,
    sentence: usize,
    (groups, members): (usize, usize),
) -> View<'a, F, ByHead> {
    let ((_, heads, positions, head), strides) = (view.shape(), view.strides);
    let steps = match heads == groups {
        true => [strides[1], 0],
        false => [members * strides[1], strides[1]],
    };
    let start = view.offset + sentence * strides[0];
    let strides = Extents::from([steps[0], steps[1], strides[2], strides[3]]);
    view.relaid((groups, members, positions, head), start, strides)
}

/// Lone queries, with the heads of a group in the place of positions.
fn as_positions<F: Real>(
    view: View<'_, F, ByHead>,
    (groups, members): (usize, usize),
) -> View<'_, F, ByHead> {
    let ((batch, _, _, head), strides) = (view.shape(), view.strides);
    let strides = Extents::from([strides[0], members * strides[1], strides[1], strides[3]]);
    view.relaid((batch, groups, members, head), view.offset, strides)
}

impl<F: Real, Mask: Element> Problem<'_, F, Mask> {
    pub fn launch_grouped(mut self, out: View<'_, F, ByHead>) -> Result<()> {
        let [q, k, v] = self.tensors;
        let (batch, heads, queries, _) = q.shape();
        let (_, groups, keys, _) = k.shape();
        if heads == groups {
            return self.launch(&mut ViewMut(out));
        }
        let split = (groups, heads / groups);
        if queries == 1 {
            // Then each key is read once for its whole group. A lone query is the last, and sees them all.
            self.masks.is_causal = false;
            self.tensors[0] = as_positions(q, split);
            return self.launch(&mut ViewMut(as_positions(out, split)));
        }
        let mask = self.mask;
        for sentence in 0..batch {
            self.tensors = [q, k, v].map(|view| by_group(view, sentence, split));
            if self.masks.is_padded {
                let start = mask.offset + sentence * mask.strides[0];
                self.mask = mask.relaid((groups, keys), start, Extents::from([0, mask.strides[1]]));
            }
            self.launch(&mut ViewMut(by_group(out, sentence, split)))?;
        }
        Ok(())
    }
}
