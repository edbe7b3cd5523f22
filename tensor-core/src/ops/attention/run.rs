//! Checks what attention's types leave open, and launches it.

use std::f32::consts::LOG2_E;

use super::Attention;
use super::options::Options;
use super::plan::{ByHead, by_head};
use super::rules::Rules;
use super::task::Task;
use crate::element::Real;
use crate::error::{Error, FaultingOp, OpCall, Result};
use crate::ops::folding::{Operand, agree};
use crate::ops::operand::named;
use crate::prelude::*;
use crate::shape::shaped;

const OP: &str = "attention";

const POSITIONS: FaultingOp = FaultingOp {
    name: OP,
    operand: "k",
    fix: "keep every position below the length of the cache",
};

impl<F, QueryShape, KeyShape, Mask, Cache, Output>
    Attention<'_, F, QueryShape, KeyShape, Mask, Cache, Output>
where
    F: Real,
    Mask: Element,
    Cache: Real,
    Output: Shape,
{
    /// Queues the attention.
    #[track_caller]
    pub fn run(self) -> Result<Tensor<F, Output>> {
        let _call = OpCall::new(&POSITIONS).indexing(1, false).enter();
        let Self {
            q,
            cache,
            padding,
            options,
            ..
        } = self;
        check_tensors(q, cache, self.is_grouped)?;
        options.check(q, cache[0].extents[1], padding)?;
        let shape = shaped(&q.extents.with(3, cache[1].extents[3]))?;
        let mut result = Tensor::unwritten(q.device(), shape)?;
        if !result.is_empty() {
            let out = Operand::of(Tensor::view_mut(&mut result).0);
            launch(q, cache, padding, options, out).map_err(named(OP))?;
        }
        Ok(result)
    }
}

fn launch<F: Real, C: Real, E: Element>(
    q: Operand<'_, F>,
    [k, v]: [Operand<'_, C>; 2],
    padding: Option<Operand<'_, E>>,
    options: Options<'_, F>,
    out: Operand<'_, F>,
) -> Result<()> {
    let mut q = by_head(q);
    let (factor, scale) = split_scale(options.scale);
    let scaled;
    if factor != 1.0 {
        scaled = ops::mul_scalar(&q, F::from_f32(factor))?;
        q = scaled.view().loosened();
    }
    let task = Task {
        q,
        k: by_head(k),
        v: by_head(v),
        positions: options.positions.map(as_matrix),
        padding: padding.map(as_matrix),
        mask: options.mask.map(as_scores),
        bias: options.bias.map(as_scores),
        rules: options.rules(scale),
    };
    task.launch(out)
}

fn invalid(problem: String, fix: &'static str) -> Result<()> {
    Err(Error::InvalidArgument {
        op: OP,
        problem,
        fix,
    })
}

fn check_tensors<F: Real, C: Real>(
    q: Operand<'_, F>,
    [k, v]: [Operand<'_, C>; 2],
    is_grouped: bool,
) -> Result<()> {
    let [batch, _, heads, head] = q.padded().0;
    let groups = k.extents[2];
    agree(OP, "Batch", ("q", batch), ("k", k.extents[0]))?;
    agree(OP, "Head", ("q", head), ("k", k.extents[3]))?;
    agree(OP, "Batch", ("q", batch), ("v", v.extents[0]))?;
    agree(OP, "Keys", ("k", k.extents[1]), ("v", v.extents[1]))?;
    if !is_grouped {
        agree(OP, "Heads", ("q", heads), ("k", groups))?;
        agree(OP, "Heads", ("q", heads), ("v", v.extents[2]))?;
        return agree(OP, "Head", ("q", head), ("v", v.extents[3]));
    }
    agree(OP, "Groups", ("k", groups), ("v", v.extents[2]))?;
    if !heads.is_multiple_of(groups) {
        return invalid(
            format!("{heads} heads of queries can't share {groups} of keys evenly"),
            "make the first count a multiple of the second",
        );
    }
    if head == 0 && v.extents[3] > 0 {
        return invalid(
            "the heads of the queries and keys are empty, so there are no scores".into(),
            "give them at least one element",
        );
    }
    Ok(())
}

impl<F: Real> Options<'_, F> {
    fn check<E>(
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
    fn rules(&self, scale: f32) -> Rules {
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

/// A factor for the queries, and a scale for the kernels. Those take the largest product for the
/// largest score, so theirs is positive.
fn split_scale(scale: f32) -> (f32, f32) {
    if scale.is_normal() {
        (scale.signum(), scale.abs())
    } else {
        (scale, 1.0)
    }
}

fn as_matrix<E: Element>(tensor: Operand<'_, E>) -> View<'_, E, (usize, usize)> {
    let ([rows, columns], strides) = tensor.padded();
    tensor.laid_out((rows, columns), strides)
}

fn as_scores<E: Element>(tensor: Operand<'_, E>) -> View<'_, E, ByHead> {
    let ([batch, heads, queries, keys], strides) = tensor.padded();
    tensor.laid_out((batch, heads, queries, keys), strides)
}
