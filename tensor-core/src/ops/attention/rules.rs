//! What each query sees and how it scores it, for the kernels that take every option.

use crate::element::Real;
use crate::prelude::*;

/// The options that are not tensors.
#[derive(Clone, Copy, DeviceValue)]
pub(super) struct Rules {
    pub is_causal: bool,
    /// The most keys that a query sees.
    pub window: u32,
    /// What a product is multiplied by first. It is 1 where `unit` can do all of the scaling.
    pub scale: f32,
    pub cap: Option<f32>,
    /// The weights are `2^(unit * (score - peak))`. It is positive, and comes last so that the peak
    /// gives exactly zero however large it is.
    pub unit: f32,
}

#[device_fn]
impl Rules {
    /// The key after the last that `query` may see.
    pub fn end<B, Q>(
        self,
        positions: Option<&Tensor<u32, (B, Q)>>,
        (batch, query): (u32, u32),
        (queries, keys): (u32, u32),
    ) -> u32 {
        let lined_up = (query + 1 + keys).saturating_sub(queries);
        let end = positions.map_or(select(self.is_causal, lined_up, keys), |positions| {
            positions.get_or((batch, query), 0).saturating_add(1)
        });
        end.min(keys)
    }

    /// The first key of the window that stops at `end`.
    pub fn first(self, end: u32) -> u32 {
        end.saturating_sub(self.window)
    }
}

/// Faults if the position of `query` is past the last key.
#[device_fn]
pub(super) fn check_position<C: Real, B, G, K, D, Q>(
    positions: Option<&Tensor<u32, (B, Q)>>,
    k: &Tensor<C, (B, G, K, D)>,
    (batch, query): (u32, u32),
) {
    if let Some(positions) = positions {
        let _own_key = k[(batch, 0, positions.get_or((batch, query), 0), 0)];
    }
}

/// Whether `key` is a token, and not padding.
#[device_fn]
pub(super) fn is_token<E: Element, B, K>(
    padding: Option<&Tensor<E, (B, K)>>,
    (batch, key): (u32, u32),
) -> bool {
    padding.is_none_or(|padding| padding.get_or((batch, key), 0 as E) as f32 != 0.0)
}

/// `score` plus its bias, or negative infinity if it is hidden, even where it was NaN.
#[device_fn]
pub(super) fn overlaid<F: Real, E: Element, B, H, Q, K>(
    score: f32,
    padding: Option<&Tensor<E, (B, K)>>,
    mask: Option<&Tensor<bool, (B, H, Q, K)>>,
    bias: Option<&Tensor<F, (B, H, Q, K)>>,
    (batch, head, query, key): (u32, u32, u32, u32),
) -> f32 {
    let place = (batch, head, query, key);
    let mut is_seen = is_token(padding, (batch, key));
    is_seen &= mask.is_none_or(|mask| mask.get_or(place, false));
    let mut sum = score;
    if let Some(bias) = bias {
        let addend = bias.get_or(place, 0.0) as f32;
        is_seen &= addend != f32::NEG_INFINITY;
        sum += addend;
    }
    select(is_seen, sum, f32::NEG_INFINITY)
}

/// One bias that stands for all three.
#[kernel]
pub(super) fn fold_overlays<F: Real, E, Batch, Heads, Queries, Keys>(
    #[strided] padding: Option<&Tensor<E, (Batch, Keys)>>,
    #[strided] mask: Option<&Tensor<bool, (Batch, Heads, Queries, Keys)>>,
    #[strided] bias: Option<&Tensor<F, (Batch, Heads, Queries, Keys)>>,
    #[each] folded: &mut Tensor<F, (Batch, Heads, Queries, Keys)>,
) {
    let (batch, head, query, key) = folded.index();
    let place = (batch as u32, head as u32, query as u32, key as u32);
    folded.write(overlaid(0.0, padding, mask, bias, place) as F);
}
