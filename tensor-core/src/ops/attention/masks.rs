//! Which keys a query sees, and how the values of the others are kept out of its sum.
//!
//! A hidden key has a weight of zero, which cancels any finite value but makes NaN of the rest. So
//! where a mask touches a tile, such values are staged as zeros. Under a causal mask later queries
//! do see them: they are *withheld* from the product, and added to those queries' results at the end.

use crate::element::Real;
use crate::prelude::*;

/// The masks that are in use.
#[derive(Clone, Copy, DeviceValue)]
pub(super) struct Masks {
    pub is_padded: bool,
    pub is_causal: bool,
}

#[device_fn]
impl Masks {
    /// Whether a key exists and is not padding. It has no branch, so the load's wait comes late.
    pub fn is_real<E: Element, B, K>(
        self,
        mask: &Tensor<E, (B, K)>,
        (batch, key): (u32, u32),
        keys: u32,
    ) -> bool {
        (key < keys) & (!self.is_padded | (mask.get_or((batch, key), 0 as E) as f32 != 0.0))
    }

    /// How many keys `query` can see. The last query lines up with the last key.
    pub fn visible_keys(self, query: u32, (queries, keys): (u32, u32)) -> u32 {
        select(
            self.is_causal,
            (query + 1 + keys).saturating_sub(queries).min(keys),
            keys,
        )
    }

    /// What to stage in place of one key's values, of which some are not finite. Every query of the
    /// workgroup sees the first `common_keys`, padding apart.
    pub fn screen<E: Element, B, K, const L: usize>(
        self,
        values: Line<f32, L>,
        mask: &Tensor<E, (B, K)>,
        (batch, key): (u32, u32),
        (common_keys, keys): (u32, u32),
        has_withheld: &mut bool,
    ) -> Line<f32, L> {
        let is_real = self.is_real(mask, (batch, key), keys);
        *has_withheld |= is_real & (key >= common_keys);
        let is_seen_by_all = is_real & (key < common_keys);
        select(values.is_finite() | is_seen_by_all.splat(), values, 0.0)
    }

    /// The sum of the values that [`screen`](Self::screen) withheld from keys `first..end`, in one
    /// line of the head. They are infinite or NaN, so their weights don't matter.
    pub fn withheld<const L: usize, F: Real, E: Element, B, H, P, D, MaskB, MaskK>(
        self,
        v: &Tensor<F, (B, H, P, D)>,
        mask: &Tensor<E, (MaskB, MaskK)>,
        (batch, head, line): (u32, u32, u32),
        (first, end): (u32, u32),
    ) -> Line<f32, L> {
        let mut total = Line::<f32, L>::splat(0.0);
        for key in first..end {
            if self.is_real(mask, (batch, key), end) {
                let values = v.line::<L>((batch, head, key, line)).cast::<f32>();
                total += select(values.is_finite(), 0.0, values);
            }
        }
        total
    }
}

/// As `workgroup_any`, in memory that is free by now: any more would leave room for fewer workgroups.
#[device_fn]
pub(super) fn any_invocation(vote: bool, scratch: &mut SharedSlice<Line<f32, 4>>) -> bool {
    barrier();
    scratch[local_id() / 4][local_id() % 4] = select(vote, 1.0, 0.0);
    barrier();
    let mut votes = Line::<f32, 4>::splat(0.0);
    for quad in 0..workgroup_size() / 4 {
        votes += scratch[quad];
    }
    barrier();
    votes.sum() > 0.0
}
