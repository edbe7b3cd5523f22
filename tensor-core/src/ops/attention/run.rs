//! Checks what attention's types leave open, and launches it.

use super::OP;
use super::options::{Options, invalid};
use super::plan::{ByHead, by_head};
use super::task::Task;
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::{Operand, agree};
use crate::prelude::*;

pub(super) fn launch<F: Real, C: Real, E: Element>(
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

pub(super) fn check_tensors<F: Real, C: Real>(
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
