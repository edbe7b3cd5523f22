//! Lays out the axes to reduce as the rows that the kernels take.

use std::cmp::Reverse;

use super::plan::RowsOf;
use crate::error::Result;
use crate::ops::elementwise::start;
use crate::ops::walk::{AllAxes, Walk};
use crate::prelude::*;
use crate::shape::{AxisSet, Extents, MAX_RANK, shaped};

/// From this length on, the closest elements make the rows even if another axis is longer.
const LONG_ENOUGH: usize = 32;

/// Rows, of which each `per_result` in turn make one result. An image's channel, say, has a piece
/// in each image of the batch.
#[derive(Clone, Copy)]
pub struct Pieces<'a, E> {
    pub rows: RowsOf<'a, E>,
    /// At least 1.
    pub per_result: usize,
}

impl<'a, E: Element> Pieces<'a, E> {
    /// A result for each row.
    pub fn whole(rows: RowsOf<'a, E>) -> Self {
        Self {
            rows,
            per_result: 1,
        }
    }

    /// The pieces of `x` along `axes`, with the results in row-major order. Along one axis, each is
    /// a whole row in order. If the strides allow no such view, `copy` gets a copy.
    pub fn of<S: Shape, R, L>(
        op: &'static str,
        x: View<'a, E, S, R, L>,
        axes: AxisSet,
        copy: &'a mut Option<Tensor<E, AllAxes>>,
    ) -> Result<Self> {
        Self::laid_out(
            op,
            start(x),
            Split::new(x.shape.extents(), x.strides, axes),
            copy,
        )
    }

    fn laid_out(
        op: &'static str,
        mut x: View<'a, E, ()>,
        mut split: Split,
        copy: &'a mut Option<Tensor<E, AllAxes>>,
    ) -> Result<Self> {
        let (mut kept, mut reduced) = split.walks();
        if kept.rank + reduced.rank.max(1) > 3 || reduced.rank > 2 {
            let ordered: View<_, AllAxes> =
                Walk::padded(&split.extents, [&split.strides]).view(0, x);
            x = start(Tensor::view(copy.insert(ordered.contiguous()?)));
            split.strides = split.extents.row_major_strides();
            (kept, reduced) = split.walks();
        }
        let [far, near] = last_two(reduced.within(2, op)?);
        let [outer, inner] = last_two(kept.within(3 - reduced.rank.max(1), op)?);
        let (axes, per_result) = match reduced.rank {
            ..=1 => ([outer, inner, near], 1),
            _ if near.extent >= LONG_ENOUGH.min(far.extent) => ([inner, far, near], far.extent),
            _ => ([inner, near, far], near.extent),
        };
        let shape = axes.map(|axis| axis.extent).into();
        let strides = Extents::from(axes.map(|axis| axis.stride));
        let rows = x.relaid(shape, x.offset, strides);
        Ok(Self { rows, per_result })
    }

    pub fn results(self) -> usize {
        let (outer, inner, _) = self.rows.shape;
        outer * inner / self.per_result
    }

    /// The elements behind each result.
    pub fn count(self) -> usize {
        self.per_result * self.rows.shape.2
    }
}

/// `shape` without `axes`.
pub fn without<New: Shape>(shape: impl Shape, axes: AxisSet) -> Result<New> {
    let extents = shape.extents();
    let dropped = (0..extents.len()).rev().filter(|&axis| axes.contains(axis));
    shaped(&dropped.fold(extents, |left, axis| left.without(axis)))
}

/// A view's axes: first those that are kept, and then the others by falling stride.
struct Split {
    extents: Extents,
    strides: Extents,
    kept: usize,
}

impl Split {
    fn new(extents: Extents, strides: Extents, axes: AxisSet) -> Self {
        let mut order: [usize; MAX_RANK] = std::array::from_fn(|axis| axis);
        let order = &mut order[..extents.len()];
        order.sort_by_key(|&axis| axes.contains(axis).then_some(Reverse(strides[axis])));
        let kept = order.partition_point(|&axis| !axes.contains(axis));
        let mut split = Self {
            extents,
            strides,
            kept,
        };
        for (place, &axis) in order.iter().enumerate() {
            split.extents[place] = extents[axis];
            split.strides[place] = strides[axis];
        }
        split
    }

    /// The walks of the kept axes, and of the others.
    fn walks(&self) -> (Walk<1>, Walk<1>) {
        let (kept, reduced) = self.extents.split_at(self.kept);
        let (outer, inner) = self.strides.split_at(self.kept);
        (Walk::merged(kept, [outer]), Walk::merged(reduced, [inner]))
    }
}

#[derive(Clone, Copy)]
struct Run {
    extent: usize,
    stride: usize,
}

fn last_two(walk: Walk<1>) -> [Run; 2] {
    [MAX_RANK - 2, MAX_RANK - 1].map(|axis| Run {
        extent: walk.extents[axis],
        stride: walk.strides[0][axis],
    })
}
