//! The options of attention, as they are kept, checked and handed to kernels.

use std::f32::consts::LOG2_E;

use super::OP;
use super::rules::Rules;
use crate::element::Real;
use crate::error::{Error, Result};
use crate::ops::folding::{Operand, agree};
use crate::prelude::*;
use crate::shape::Extents;

/// All but the padding, whose type is the caller's.
#[derive(Clone, Copy)]
pub(super) struct Options<'a, F> {
    pub is_causal: bool,
    pub scale: f32,
    pub window: Option<usize>,
    pub cap: Option<f32>,
    pub positions: Option<Operand<'a, u32>>,
    /// Like the bias, it has been stretched to the scores' four axes wherever it can be.
    pub mask: Option<Operand<'a, bool>>,
    pub bias: Option<Operand<'a, F>>,
}

impl<F: Real> Options<'_, F> {
    pub fn check<E>(
        &self,
        q: Operand<'_, F>,
        keys: usize,
        padding: Option<Operand<'_, E>>,
    ) -> Result<()> {
        let [batch, queries, heads, _] = q.padded().0;
        let batch = ("Batch", "q", batch);
        let heads = ("Heads", "q", heads);
        let queries = ("Queries", "q", queries);
        let keys = ("Keys", "k", keys);
        let scores = [batch, heads, queries, keys];
        let tensors = [
            ("mask", padding.map(|own| own.extents), &[batch, keys][..]),
            (
                "positions",
                self.positions.map(|own| own.extents),
                &[batch, queries],
            ),
            ("mask", self.mask.map(|own| own.extents), &scores),
            ("bias", self.bias.map(|own| own.extents), &scores),
        ];
        for (name, extents, axes) in tensors {
            let found = extents.iter().flat_map(|extents| extents.iter());
            for (&found, &(dimension, first, expected)) in found.zip(axes) {
                agree(OP, dimension, (first, expected), (name, found))?;
            }
        }
        if self.window == Some(0) {
            return invalid(
                "a window of 0 keys hides every key".into(),
                "count a query's own key too, or leave `window` out for no limit",
            );
        }
        match self.cap {
            Some(cap) if !(cap.is_normal() && cap > 0.0) => invalid(
                format!("the soft cap is {cap:?}"),
                "make it positive and finite, or leave `soft_cap` out for no cap",
            ),
            _ => Ok(()),
        }
    }

    /// For a positive `scale`.
    pub fn rules(&self, scale: f32) -> Rules {
        let (scale, unit) = match (self.cap, self.bias) {
            (Some(cap), _) => (scale / cap, LOG2_E),
            (None, Some(_)) => (scale, LOG2_E),
            (None, None) => (1.0, scale * LOG2_E),
        };
        let window = self.window.and_then(|keys| keys.try_into().ok());
        Rules {
            is_causal: self.is_causal,
            window: window.unwrap_or(u32::MAX),
            scale: scale.min(f32::MAX),
            cap: self.cap,
            unit: unit.min(f32::MAX),
        }
    }
}

/// Repeats `view` along the axes of the scores that it lacks. `run` checks the others.
pub(super) fn over_scores<'a, E: Element, S: Shape, R, L>(
    view: View<'a, E, S, R, L>,
    q: Extents,
    k: Extents,
) -> Operand<'a, E> {
    let scores = [q[0], q[2], q[1], k[1]];
    let mut operand = Operand::of(view);
    let (mut extents, mut strides) = operand.padded::<4>();
    for axis in 0..4 {
        let own = (axis + S::RANK).checked_sub(4);
        let is_named = own.is_some_and(|own| S::DIMS[own].name.is_some());
        if extents[axis] == 1 && !is_named {
            extents[axis] = scores[axis];
            strides[axis] = 0;
        }
    }
    operand.extents = Extents::from(extents);
    operand.strides = Extents::from(strides);
    operand
}

pub(super) fn invalid(problem: String, fix: &'static str) -> Result<()> {
    Err(Error::InvalidArgument {
        op: OP,
        problem,
        fix,
    })
}
