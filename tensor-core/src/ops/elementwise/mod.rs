//! Ops that work element by element, and the choice of rank and line size for their kernels.

mod absent;
mod binary;
mod bitwise;
mod copy;
mod cores;
mod fill;
mod functions;
mod fused;
mod inputs;
mod kernels;
mod logic;
mod operators;
mod unary;
mod with_number;

pub use binary::*;
pub use bitwise::*;
pub(super) use copy::copy;
pub use functions::*;
pub use fused::{Elementwise, map};
pub(super) use fused::{absent, fuse};
pub use inputs::MapInputs;
pub use logic::{and, not, or, select, xor};
pub use unary::*;

use super::operand::{broadcast_shape, named};
use super::walk::Walk;
use crate::element::LineSize;
use crate::error::Result;
use crate::lang::DeviceValue;
use crate::shape::{Broadcast, Extents};
use crate::tensor::{Rows, Strided};
use crate::{AsView, Element, Shape, Tensor, View, ViewMut};
use cores::Blocks;
use kernels::{Binary, Unary};

/// Evaluates `$launch` with `$shape` as a shape that covers the walk, and `$lanes` as its line size.
/// Padding to a few ranks costs a division or two, and saves shaders.
macro_rules! specialised {
    ($walk:expr, $line_size:expr, |$shape:ident, $lanes:ident| $launch:expr) => {
        match $walk.rank {
            0 | 1 => specialised!(@lines $line_size, $shape = (usize,), $lanes, $launch),
            2 => specialised!(@lines $line_size, $shape = (usize, usize), $lanes, $launch),
            3 | 4 => specialised!(@lines $line_size, $shape = (usize, usize, usize, usize), $lanes, $launch),
            _ => specialised!(@lines $line_size, $shape = (usize, usize, usize, usize, usize, usize), $lanes, $launch),
        }
    };
    (@lines $line_size:expr, $shape:ident = $ty:ty, $lanes:ident, $launch:expr) => {{
        type $shape = $ty;
        match $line_size {
            LineSize::One => { const $lanes: usize = 1; $launch }
            LineSize::Two => { const $lanes: usize = 2; $launch }
            LineSize::Four => { const $lanes: usize = 4; $launch }
            LineSize::Eight => { const $lanes: usize = 8; $launch }
        }
    }};
}

use specialised;

/// The widest lines that the last view of a walk can be written in, if its rows are contiguous.
fn writable_lines<E, const N: usize>(walk: &Walk<N>, offset: usize) -> Option<LineSize> {
    let [outer @ .., 1] = walk.strides[N - 1] else {
        return None;
    };
    let strides = outer
        .into_iter()
        .zip(walk.extents)
        .filter(|axis| axis.1 > 1);
    Some(line_size::<E, E>(
        strides.fold(walk.row() | offset, |bits, axis| bits | axis.0),
    ))
}

/// The widest line that divides `figure`, and that holds at most 16 bytes of `A` or of `B`.
#[inline]
pub(super) fn line_size<A, B>(figure: usize) -> LineSize {
    LineSize::widest_dividing(figure | (16 / size_of::<A>().max(size_of::<B>())))
}

/// The strides that repeat `view` over extents that it is known to broadcast to.
#[inline]
fn stretched<E, S: Shape, R, L>(view: View<'_, E, S, R, L>, extents: &Extents) -> Extents {
    view.strides_over(extents)
        .expect("the result's shape is the operands' broadcast")
}

/// Launches `op` over a walk of `x` and `y`, in lines that `y` is known to allow.
fn launch_map<E: Element, Out: Element, Op: Unary<E, Out> + DeviceValue + 'static>(
    op: Op,
    (walk, lines): (&Walk<2>, LineSize),
    x: View<'_, E, ()>,
    y: View<'_, Out, ()>,
) -> Result<()> {
    if cores::ARE_POSSIBLE
        && let Some(blocks) = Blocks::of(x.device(), walk)
    {
        return blocks.map(op, walk, x, y);
    }
    if let (..=3, [.., rows, columns], [.., 1, (2..)]) = (walk.rank, walk.extents, walk.strides[0])
        && rows.min(columns) >= kernels::TILE / 4
    {
        let (x, y): (View<_, (usize, usize, usize)>, View<_, _>) =
            (walk.view(0, x), walk.view(1, y));
        return kernels::map_transposed::launch(op, &x, &mut ViewMut(y));
    }
    specialised!(walk, lines, |S, L| {
        let (x, y): (View<_, S>, View<_, S, _, Rows>) = (walk.view(0, x), walk.view(1, y));
        kernels::map::<L>::launch(op, &x, &mut ViewMut(y))
    })
}

/// Only the buffer and offset of a view, so that launching is compiled once for all shapes.
#[inline]
pub(super) fn start<E, S: Shape, R, L>(view: View<'_, E, S, R, L>) -> View<'_, E, ()> {
    view.relaid::<_, _, Strided>((), view.offset, Extents::default())
}

fn transform<X: AsView, Out: Element>(
    op: impl Unary<X::Element, Out> + DeviceValue + 'static,
    x: &X,
) -> Result<Tensor<Out, X::Shape, X::Role>> {
    let x = x.view();
    let y = Tensor::unwritten(x.device(), x.shape)?;
    let walk = Walk::merged(&x.shape.extents(), [&x.strides, &y.view().strides]);
    launch_map(
        op,
        (&walk, line_size::<X::Element, Out>(walk.row())),
        start(x),
        start(y.view()),
    )?;
    Ok(y)
}

fn launch_combine<Op: Binary<E, Out> + 'static, E: Element, Out: Element>(
    walk: &Walk<3>,
    [a, b]: [View<'_, E, ()>; 2],
    y: View<'_, Out, ()>,
) -> Result<()> {
    if cores::ARE_POSSIBLE
        && let Some(blocks) = Blocks::of(y.device(), walk)
    {
        return blocks.combine::<Op, _, _>(walk, [a, b], y);
    }
    specialised!(walk, line_size::<E, Out>(walk.row()), |S, L| {
        let (a, b): (View<_, S>, View<_, S>) = (walk.view(0, a), walk.view(1, b));
        let y: View<_, S, _, Rows> = walk.view(2, y);
        kernels::combine::<Op, L>::launch(&a, &b, &mut ViewMut(y))
    })
}

/// The shape that the shapes of `A` and `B` broadcast to.
type Broadcasted<A, B> = <<B as AsView>::Shape as Broadcast<<A as AsView>::Shape>>::Output;

/// The caller sees to it that `a` and `b` hold one element type.
#[inline]
fn combine<
    Op: Binary<A::Element, Out> + 'static,
    Out: Element,
    A: AsView,
    B: AsView<Shape: Broadcast<A::Shape>>,
>(
    name: &'static str,
    a: &A,
    b: &B,
) -> Result<Tensor<Out, Broadcasted<A, B>>> {
    let (a, b) = (a.view(), b.view().retyped());
    let y = Tensor::unwritten(a.device(), broadcast_shape(name, a.shape, b.shape)?)?;
    let (extents, out) = (y.shape().extents(), y.view());
    let walk = Walk::merged(
        &extents,
        [
            &stretched(a, &extents),
            &stretched(b, &extents),
            &out.strides,
        ],
    );
    launch_combine::<Op, _, _>(&walk, [start(a), start(b)], start(out)).map_err(named(name))?;
    Ok(y)
}

fn launch_choose<E: Element>(
    walk: &Walk<4>,
    condition: View<'_, bool, ()>,
    [then, otherwise, y]: [View<'_, E, ()>; 3],
) -> Result<()> {
    specialised!(walk, line_size::<E, E>(walk.row()), |S, L| {
        let condition: View<_, S> = walk.view(0, condition);
        let (then, otherwise): (View<_, S>, View<_, S>) =
            (walk.view(1, then), walk.view(2, otherwise));
        let y: View<_, S, _, Rows> = walk.view(3, y);
        kernels::choose::<L>::launch(&condition, &then, &otherwise, &mut ViewMut(y))
    })
}
