//! Reductions along one axis.

mod kernels;
mod plan;
mod reductions;

use super::walk::Walk;
use crate::element::{ElementType, Numeric, Real};
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::shape::{AxisOf, Extents, shaped};
use plan::RowsOf;
use reductions::PlaceOfExtreme;
pub(super) use reductions::{Extreme, Reduction, Sum};

/// Gives `reduce` the rows of `x` along `axis`, and shapes its result.
fn along<X: AsView, A: AxisOf<X::Shape>, Out: Element>(
    x: &X,
    axis: A,
    reduce: impl FnOnce(RowsOf<'_, X::Element>) -> Result<Tensor<Out, (usize, usize)>>,
) -> Result<Tensor<Out, A::Without>> {
    let (mut x, axis) = (x.view(), axis.index()?);
    let extents = x.shape.extents();
    let rows = |strides: &Extents| Walk::merged(&extents.without(axis), [&strides.without(axis)]);
    let copy;
    if rows(&x.strides).rank > 2 {
        copy = x.contiguous()?;
        x = copy.view().loosened();
    }
    let rows: View<_, (usize, usize)> = rows(&x.strides).within(2, "reduce")?.view(0, x);
    let (outer, inner) = rows.shape;
    let strides = rows.strides.spliced(2..2, &[x.strides[axis]]);
    let result = reduce(x.relaid((outer, inner, extents[axis]), x.offset, strides))?;
    result.reshape(shaped::<A::Without>(&extents.without(axis))?)
}

/// Small floats accumulate in `f32`, and the other types in themselves.
fn values<Op, E: Numeric>(divisor: f32, x: RowsOf<'_, E>) -> Result<Tensor<E, (usize, usize)>>
where
    Op: Reduction<E> + Reduction<f32> + 'static,
{
    if const { matches!(E::TYPE, ElementType::F16 | ElementType::BF16) } {
        plan::values::<Op, f32, E, E>(divisor, x)
    } else {
        plan::values::<Op, E, E, E>(divisor, x)
    }
}

fn nonempty<'a, E>(op: &'static str, x: RowsOf<'a, E>) -> Result<RowsOf<'a, E>> {
    if x.shape.2 > 0 {
        return Ok(x);
    }
    let problem = "the axis has no elements to choose from".to_owned();
    Err(Error::InvalidArgument {
        op,
        problem,
        fix: "reduce an axis whose extent is at least 1",
    })
}

/// The sum along an axis, which the result lacks. `f16` and `bf16` accumulate in `f32`, and integers wrap.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Seq);
/// let x = Tensor::from_slice(&Device::auto()?, (Batch(2), Seq(3)), &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let totals: Tensor<f32, (Seq,)> = ops::sum(&x, Axis::<0>)?;
/// assert_eq!(totals.to_vec()?, [5.0, 7.0, 9.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn sum<X: AsView<Element: Numeric>, S>(
    x: &X,
    axis: impl AxisOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    along(x, axis, |rows| values::<Sum<false>, _>(1.0, rows))
}

/// The mean along an axis, which the result lacks. `f16` accumulates in `f32`. An empty axis gives NaN.
pub fn mean<X: AsView<Element: Real>, S>(
    x: &X,
    axis: impl AxisOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    // A GPU's 0 / 0 need not be NaN.
    along(x, axis, |rows| {
        values::<Sum<true>, _>(
            if rows.shape.2 == 0 {
                f32::NAN
            } else {
                rows.shape.2 as f32
            },
            rows,
        )
    })
}

/// The largest element along an axis, or NaN if there is one. An empty axis is an error.
pub fn max<X: AsView<Element: Numeric>, S>(
    x: &X,
    axis: impl AxisOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    along(x, axis, |rows| {
        values::<Extreme<true>, _>(1.0, nonempty("max", rows)?)
    })
}

/// The smallest element along an axis, or NaN if there is one. An empty axis is an error.
pub fn min<X: AsView<Element: Numeric>, S>(
    x: &X,
    axis: impl AxisOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    along(x, axis, |rows| {
        values::<Extreme<false>, _>(1.0, nonempty("min", rows)?)
    })
}

/// The first index along an axis that holds its [`max`]. An empty axis is an error.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let logits = Tensor::from_slice(&Device::auto()?, (4,), &[0.5, 2.0, -1.0, 2.0])?;
/// assert_eq!(ops::argmax(&logits, Axis::<0>)?.to_scalar()?, 1);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn argmax<X: AsView<Element: Numeric>, S>(
    x: &X,
    axis: impl AxisOf<X::Shape, Without = S>,
) -> Result<Tensor<u32, S>> {
    along(x, axis, |rows| {
        plan::places::<PlaceOfExtreme<true>, X::Element, _>(nonempty("argmax", rows)?)
    })
}

/// The first index along an axis that holds its [`min`]. An empty axis is an error.
pub fn argmin<X: AsView<Element: Numeric>, S>(
    x: &X,
    axis: impl AxisOf<X::Shape, Without = S>,
) -> Result<Tensor<u32, S>> {
    along(x, axis, |rows| {
        plan::places::<PlaceOfExtreme<false>, X::Element, _>(nonempty("argmin", rows)?)
    })
}

pub mod public {
    pub use super::{argmax, argmin, max, mean, min, sum};
}
