//! Logic on masks, and choosing by one.

use super::binary::NotEqual;
use super::kernels::{Binary, Unary};
use super::{combine, launch_choose, start, stretched, transform};
use crate::error::Result;
use crate::ops::Holds;
use crate::ops::operand::{Mask, broadcast_shape, named};
use crate::ops::walk::Walk;
use crate::prelude::*;
use crate::shape::Broadcast;

#[derive(Clone, Copy, DeviceValue)]
struct Not;
struct And;
struct Or;

#[device_fn]
impl Unary<bool, bool> for Not {
    fn apply(&self, x: bool) -> bool {
        !x
    }
}

#[device_fn]
impl Binary<bool, bool> for And {
    fn apply(a: bool, b: bool) -> bool {
        a & b
    }
}

#[device_fn]
impl Binary<bool, bool> for Or {
    fn apply(a: bool, b: bool) -> bool {
        a | b
    }
}

/// Where `x` is false.
pub fn not<X: AsView<Element: Mask>>(x: &X) -> Result<Tensor<bool, X::Shape, X::Role>> {
    transform(Not, &x.view().retyped::<bool>())
}

/// Where both are true. The shapes [broadcast](Broadcast).
pub fn and<A, B, S>(a: &A, b: &B) -> Result<Tensor<bool, S>>
where
    A: AsView<Element: Mask>,
    B: AsView<Shape: Broadcast<A::Shape, Output = S>> + Holds<A::Element>,
{
    combine::<And, _, View<_, A::Shape, _, _>, B>("and", &a.view().retyped::<bool>(), b)
}

/// Where either is true. The shapes [broadcast](Broadcast).
pub fn or<A, B, S>(a: &A, b: &B) -> Result<Tensor<bool, S>>
where
    A: AsView<Element: Mask>,
    B: AsView<Shape: Broadcast<A::Shape, Output = S>> + Holds<A::Element>,
{
    combine::<Or, _, View<_, A::Shape, _, _>, B>("or", &a.view().retyped::<bool>(), b)
}

/// Where exactly one is true. The shapes [broadcast](Broadcast).
pub fn xor<A, B, S>(a: &A, b: &B) -> Result<Tensor<bool, S>>
where
    A: AsView<Element: Mask>,
    B: AsView<Shape: Broadcast<A::Shape, Output = S>> + Holds<A::Element>,
{
    combine::<NotEqual, _, View<_, A::Shape, _, _>, B>("xor", &a.view().retyped::<bool>(), b)
}

/// `then` where `condition` holds and `otherwise` elsewhere, as `torch.where` gives.
///
/// All three shapes [broadcast](Broadcast).
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (3,), &[-1, 5, -2])?;
/// let zero = Tensor::scalar(&device, 0)?;
/// assert_eq!(ops::select(&ops::lt(&x, &zero)?, &zero, &x)?.to_vec()?, [0, 5, 0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn select<C, A, B, S: Shape>(
    condition: &C,
    then: &A,
    otherwise: &B,
) -> Result<Tensor<A::Element, S>>
where
    C: AsView<Element: Mask>,
    A: AsView,
    B: AsView<Shape: Broadcast<A::Shape, Output: Broadcast<C::Shape, Output = S>>>
        + Holds<A::Element>,
{
    let (condition, then, otherwise) = (
        condition.view().retyped(),
        then.view(),
        otherwise.view().retyped(),
    );
    let values = broadcast_shape("select", then.shape, otherwise.shape)?;
    let y = Tensor::unwritten(
        then.device(),
        broadcast_shape("select", condition.shape, values)?,
    )?;
    let (extents, out) = (y.shape().extents(), y.view());
    let walk = Walk::merged(
        &extents,
        [
            &stretched(condition, &extents),
            &stretched(then, &extents),
            &stretched(otherwise, &extents),
            &out.strides,
        ],
    );
    launch_choose(
        &walk,
        start(condition),
        [start(then), start(otherwise), start(out)],
    )
    .map_err(named("select"))?;
    Ok(y)
}
