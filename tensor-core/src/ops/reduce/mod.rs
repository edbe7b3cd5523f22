//! Reductions along one axis or several.

pub(super) mod kernels;
pub(super) mod pieces;
pub(super) mod plan;
mod reductions;

use super::Mask;
use crate::element::{ElementType, Numeric, Real};
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::shape::{AxesOf, AxisOf};
use pieces::{Pieces, without};
pub(super) use reductions::{Extreme, Reduction, Sum};
use reductions::{PlaceOfExtreme, Product, Truth};

/// Gives `reduce` the pieces of `x` along `axes`, and shapes its result.
pub(super) fn along<X: AsView, A: AxesOf<X::Shape>, Out: Element, Flat: Shape>(
    op: &'static str,
    x: &X,
    axes: A,
    reduce: impl FnOnce(Pieces<'_, X::Element>) -> Result<Tensor<Out, Flat>>,
) -> Result<Tensor<Out, A::Without>> {
    let x = x.view();
    let axes = axes.__set(op)?;
    let result = reduce(Pieces::of(op, x, axes, &mut None)?)?;
    result.reshape(without::<A::Without>(x.shape, axes)?)
}

/// Small floats accumulate in `f32`, and the other types in themselves.
fn values<Op, E: Numeric>(divisor: f32, x: Pieces<'_, E>) -> Result<Tensor<E, (usize, usize)>>
where
    Op: Reduction<E> + Reduction<f32> + 'static,
{
    if const { matches!(E::TYPE, ElementType::F16 | ElementType::BF16) } {
        plan::values::<Op, f32, E, E>(divisor, x)
    } else {
        plan::values::<Op, E, E, E>(divisor, x)
    }
}

fn nonempty<'a, E: Element>(op: &'static str, x: Pieces<'a, E>) -> Result<Pieces<'a, E>> {
    if x.count() > 0 {
        return Ok(x);
    }
    let problem = "the axis has no elements to choose from".to_owned();
    Err(Error::InvalidArgument {
        op,
        problem,
        fix: "reduce an axis whose extent is at least 1",
    })
}

/// The sum along [some axes](AxesOf), which the result lacks. `f16` and `bf16` accumulate in `f32`, and integers wrap.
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
    axes: impl AxesOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    along("sum", x, axes, |x| values::<Sum<false>, _>(1.0, x))
}

/// The mean along [some axes](AxesOf), which the result lacks. `f16` accumulates in `f32`. An empty axis gives NaN.
pub fn mean<X: AsView<Element: Real>, S>(
    x: &X,
    axes: impl AxesOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    // A GPU's 0 / 0 need not be NaN.
    along("mean", x, axes, |x| match x.count() {
        0 => values::<Sum<true>, _>(f32::NAN, x),
        count => values::<Sum<true>, _>(count as f32, x),
    })
}

/// The product along [some axes](AxesOf), which is 1 if they are empty. `f16` and `bf16` accumulate
/// in `f32`, and integers wrap.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2, 2), &[1, 2, 3, 4])?;
/// assert_eq!(ops::prod(&x, Axis::<1>)?.to_vec()?, [2, 12]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn prod<X: AsView<Element: Numeric>, S>(
    x: &X,
    axes: impl AxesOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    along("prod", x, axes, |x| values::<Product, _>(1.0, x))
}

/// Whether any element is true along [some axes](AxesOf). If they are empty, none is.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2,), &[1.0, f32::NAN])?;
/// assert!(ops::any(&ops::is_nan(&x)?, ..)?.to_scalar()?);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn any<X: AsView<Element: Mask>, S>(
    x: &X,
    axes: impl AxesOf<X::Shape, Without = S>,
) -> Result<Tensor<bool, S>> {
    along("any", &x.view().retyped(), axes, truths::<false>)
}

/// Whether every element is true along [some axes](AxesOf). If they are empty, every one is.
pub fn all<X: AsView<Element: Mask>, S>(
    x: &X,
    axes: impl AxesOf<X::Shape, Without = S>,
) -> Result<Tensor<bool, S>> {
    along("all", &x.view().retyped(), axes, truths::<true>)
}

/// The kernels take numbers, and a `bool` is stored as a byte of 0 or 1.
fn truths<const NEEDS_ALL: bool>(x: Pieces<'_, u8>) -> Result<Tensor<bool, (usize, usize)>> {
    let bytes = plan::values::<Truth<NEEDS_ALL>, u32, u8, u8>(1.0, x)?;
    let shape = bytes.shape();
    Ok(Tensor::from_storage(bytes.storage, shape))
}

/// The largest element along [some axes](AxesOf), or NaN if there is one. An empty axis is an error.
pub fn max<X: AsView<Element: Numeric>, S>(
    x: &X,
    axes: impl AxesOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    along("max", x, axes, |x| {
        values::<Extreme<true>, _>(1.0, nonempty("max", x)?)
    })
}

/// The smallest element along [some axes](AxesOf), or NaN if there is one. An empty axis is an error.
pub fn min<X: AsView<Element: Numeric>, S>(
    x: &X,
    axes: impl AxesOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    along("min", x, axes, |x| {
        values::<Extreme<false>, _>(1.0, nonempty("min", x)?)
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
    along("argmax", x, axis, |x| {
        plan::places::<PlaceOfExtreme<true>, X::Element, _>(nonempty("argmax", x)?.rows)
    })
}

/// The first index along an axis that holds its [`min`]. An empty axis is an error.
pub fn argmin<X: AsView<Element: Numeric>, S>(
    x: &X,
    axis: impl AxisOf<X::Shape, Without = S>,
) -> Result<Tensor<u32, S>> {
    along("argmin", x, axis, |x| {
        plan::places::<PlaceOfExtreme<false>, X::Element, _>(nonempty("argmin", x)?.rows)
    })
}
