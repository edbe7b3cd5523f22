//! Elementwise ops on a CPU's cores. A block has one address for each row, where lines have one for each lane.

use super::kernels::{Binary, Unary};
use crate::error::Result;
use crate::ops::pipelines::{Family, are_cores};
use crate::ops::walk::Walk;
use crate::prelude::*;

/// Without it the kernels here needn't be built.
pub const ARE_POSSIBLE: bool = Family::Cores.is_possible::<f32>();

/// The width of a block of one row. A few of them stay in the first cache.
const WIDE: usize = 4096;
/// The sizes of a block of several rows.
const TALL: usize = 32;
const NARROW: usize = 64;

type Axes = (usize, usize, usize);

#[kernel]
fn map_blocks<E, Out, B, M, N, Op, const HEIGHT: usize, const WIDTH: usize>(
    op: Op,
    x: &Tensor<E, (B, M, N)>,
    #[block(1, HEIGHT, WIDTH)] y: &mut Tensor<Out, (B, M, N)>,
) where
    Op: Unary<E, Out> + DeviceValue,
{
    y.store(x.load(y.spans()).map(|x| op.apply(x)));
}

#[kernel]
fn combine_blocks<Op: Binary<E, Out>, E, Out, B, M, N, const HEIGHT: usize, const WIDTH: usize>(
    a: &Tensor<E, (B, M, N)>,
    b: &Tensor<E, (B, M, N)>,
    #[block(1, HEIGHT, WIDTH)] y: &mut Tensor<Out, (B, M, N)>,
) {
    let (a, b) = (a.load(y.spans()), b.load(y.spans()));
    y.store(a.zip_map(b, |a, b| Op::apply(a, b)));
}

/// The blocks that cover a walk.
#[derive(Clone, Copy)]
pub enum Blocks {
    OfOneRow,
    /// For short rows, and for views whose columns are contiguous.
    OfRows,
}

impl Blocks {
    /// `None` on other devices, and where most of a block would be empty.
    #[inline]
    pub fn of<const N: usize>(device: &Device, walk: &Walk<N>) -> Option<Self> {
        let [.., rows, columns] = walk.extents;
        let are_rows_dense = walk.strides.iter().all(|&[.., step]| step <= 1);
        match walk.rank {
            _ if !are_cores(device) => None,
            ..=1 => Some(Self::OfOneRow),
            2 | 3 if are_rows_dense && columns >= WIDE / 4 => Some(Self::OfOneRow),
            2 | 3 if rows >= TALL / 4 && columns >= NARROW / 2 => Some(Self::OfRows),
            _ => None,
        }
    }

    pub fn map<E: Element, Out: Element, Op: Unary<E, Out> + DeviceValue + 'static>(
        self,
        op: Op,
        walk: &Walk<2>,
        x: View<'_, E, ()>,
        y: View<'_, Out, ()>,
    ) -> Result<()> {
        let (x, y): (View<_, Axes>, View<_, _>) = (walk.view(0, x), walk.view(1, y));
        match self {
            Self::OfOneRow => map_blocks::<1, WIDE>::launch(op, &x, &mut ViewMut(y)),
            Self::OfRows => map_blocks::<TALL, NARROW>::launch(op, &x, &mut ViewMut(y)),
        }
    }

    pub fn combine<Op: Binary<E, Out> + 'static, E: Element, Out: Element>(
        self,
        walk: &Walk<3>,
        [a, b]: [View<'_, E, ()>; 2],
        y: View<'_, Out, ()>,
    ) -> Result<()> {
        let (a, b): (View<_, Axes>, View<_, Axes>) = (walk.view(0, a), walk.view(1, b));
        let y: &mut ViewMut<_, Axes> = &mut ViewMut(walk.view(2, y));
        match self {
            Self::OfOneRow => combine_blocks::<Op, 1, WIDE>::launch(&a, &b, y),
            Self::OfRows => combine_blocks::<Op, TALL, NARROW>::launch(&a, &b, y),
        }
    }
}
