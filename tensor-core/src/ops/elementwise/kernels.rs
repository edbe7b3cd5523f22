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
    y.write(select(condition.line::<L>(at), then.line::<L>(at), otherwise.line::<L>(at)));
}
