//! The kernels behind every elementwise op. An invocation makes one line of the result.
//!
//! Inputs are `#[strided]`, so their lines are single loads wherever the argument allows that.

use crate::prelude::*;

/// A function of one element. Its fields are the op's scalar arguments.
#[device_fn]
pub trait Unary<E, Out> {
    fn apply(&self, x: E) -> Out;
}

/// A function of two elements.
#[device_fn]
pub trait Binary<E, Out> {
    fn apply(a: E, b: E) -> Out;
}

#[kernel]
pub fn map<E, Out, S, Op: Unary<E, Out> + DeviceValue, const L: usize>(
    op: Op,
    #[strided] x: &Tensor<E, S>,
    #[each] y: &mut Tensor<Line<Out, L>, S>,
) {
    let x = x.line::<L>(y.index());
    let mut result = x.cast::<Out>();
    #[unroll]
    for lane in 0..L {
        result[lane] = op.apply(x[lane]);
    }
    y.write(result);
}

/// The side of the square that an invocation of [`map_transposed`] turns over.
const BLOCK: usize = 4;
/// The side of a workgroup's square, in blocks.
const BLOCKS: u32 = 16;
pub const TILE: usize = BLOCK * BLOCKS as usize;

/// As [`map`], where the columns of `x` are contiguous. An invocation loads lines down columns and
/// stores lines along rows, so both sides use all the memory that they fetch.
#[kernel]
pub fn map_transposed<E, Out, Batch, M, N, Op: Unary<E, Out> + DeviceValue>(
    op: Op,
    #[strided] x: &Tensor<E, (Batch, M, N)>,
    #[strided]
    #[tile(1, TILE, TILE)]
    y: &mut Tensor<Out, (Batch, M, N)>,
) {
    let (batch, top, left) = y.origin();
    let (down, across, side) = (local_id() / BLOCKS, local_id() % BLOCKS, BLOCK as u32);
    let mut rows = [Line::<u32, BLOCK>::splat(0).cast::<Out>(); BLOCK];
    #[unroll]
    for column in 0..side {
        let line =
            x.line_along::<1, BLOCK>((batch, top / side + down, left + across * side + column));
        #[unroll]
        for row in 0..side {
            rows[row][column] = op.apply(line[row]);
        }
    }
    #[unroll]
    for row in 0..side {
        y.write_line::<BLOCK>((0, down * side + row, across), rows[row]);
    }
}

#[kernel]
pub fn combine<Op: Binary<E, Out>, E, Out, S, const L: usize>(
    #[strided] a: &Tensor<E, S>,
    #[strided] b: &Tensor<E, S>,
    #[each] y: &mut Tensor<Line<Out, L>, S>,
) {
    let (a, b) = (a.line::<L>(y.index()), b.line::<L>(y.index()));
    let mut result = a.cast::<Out>();
    #[unroll]
    for lane in 0..L {
        result[lane] = Op::apply(a[lane], b[lane]);
    }
    y.write(result);
}

#[kernel]
pub fn choose<E, S, const L: usize>(
    #[strided] condition: &Tensor<bool, S>,
    #[strided] then: &Tensor<E, S>,
    #[strided] otherwise: &Tensor<E, S>,
    #[each] y: &mut Tensor<Line<E, L>, S>,
) {
    let at = y.index();
    y.write(select(
        condition.line::<L>(at),
        then.line::<L>(at),
        otherwise.line::<L>(at),
    ));
}
