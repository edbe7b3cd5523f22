//! Running totals along an axis.

mod kernels;
mod plan;

use super::folding::Operand;
use crate::element::{ElementType, Numeric};
use crate::error::Result;
use crate::prelude::*;
use crate::shape::AxisOf;

/// An operation on elements of type `T` that [`scan`] can run along an axis.
///
/// It must be associative, since a scan groups the elements as suits the device. It need not be
/// commutative. It is kernel code, and its fields are the kernel's arguments.
#[device_fn]
#[diagnostic::on_unimplemented(
    message = "this is not an operation that can scan elements of `{T}`",
    label = "expected a value whose type has a `#[device_fn] impl Associative<{T}>`",
    note = "a closure can't reach a device, so put what it captures in a `#[derive(DeviceValue)]` struct"
)]
pub trait Associative<T>: DeviceValue + Copy + 'static {
    /// The value that changes nothing when it is combined with another, on either side.
    fn identity(self) -> T;

    /// The total of two neighbouring runs of elements, given the total of each.
    fn combine(self, earlier: T, later: T) -> T;
}

#[derive(Clone, Copy, DeviceValue)]
struct Sum;

#[device_fn]
impl<T: Numeric> Associative<T> for Sum {
    fn identity(self) -> T {
        T::ZERO
    }

    fn combine(self, earlier: T, later: T) -> T {
        earlier + later
    }
}

#[derive(Clone, Copy, DeviceValue)]
struct Product;

#[device_fn]
impl<T: Numeric> Associative<T> for Product {
    fn identity(self) -> T {
        T::ONE
    }

    fn combine(self, earlier: T, later: T) -> T {
        earlier * later
    }
}

/// Scans `x` in the wide type `W`.
fn along<W: Element, X: AsView>(
    op: impl Associative<W>,
    x: &X,
    axis: usize,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    let x = x.view();
    if x.is_empty() {
        return Tensor::unwritten(x.device(), x.shape);
    }
    let y = plan::scan_operand(op, Operand::of(x), axis)?;
    Ok(Tensor::from_storage(y.storage, x.shape))
}

/// Small floats accumulate in `f32`, and the other types in themselves.
fn accumulate<X: AsView>(
    op: impl Associative<f32> + Associative<X::Element>,
    x: &X,
    axis: usize,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    if const { matches!(X::Element::TYPE, ElementType::F16 | ElementType::BF16) } {
        along::<f32, X>(op, x, axis)
    } else {
        along::<X::Element, X>(op, x, axis)
    }
}

/// The sum of each element and those before it along an axis. `f16` and `bf16` accumulate in
/// `f32`, and integers wrap.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2, 3), &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(ops::cumsum(&x, Axis::<1>)?.to_vec()?, [1, 3, 6, 4, 9, 15]);
/// assert_eq!(ops::cumsum(&x, Axis::<0>)?.to_vec()?, [1, 2, 3, 5, 7, 9]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn cumsum<X: AsView<Element: Numeric>>(
    x: &X,
    axis: impl AxisOf<X::Shape>,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    accumulate(Sum, x, axis.index()?)
}

/// The product of each element and those before it along an axis. `f16` and `bf16` accumulate in
/// `f32`, and integers wrap.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (4,), &[1.0, 2.0, 3.0, 0.5])?;
/// assert_eq!(ops::cumprod(&x, Axis::<0>)?.to_vec()?, [1.0, 2.0, 6.0, 3.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn cumprod<X: AsView<Element: Numeric>>(
    x: &X,
    axis: impl AxisOf<X::Shape>,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    accumulate(Product, x, axis.index()?)
}

/// Combines each element with all those before it along an axis, by your own operation.
///
/// ```
/// use tensor_core::ops::Associative;
/// use tensor_core::prelude::*;
///
/// /// Fills each gap with the last reading before it.
/// #[derive(Clone, Copy, DeviceValue)]
/// struct FillForward {
///     gap: i32,
/// }
///
/// #[device_fn]
/// impl Associative<i32> for FillForward {
///     fn identity(self) -> i32 {
///         self.gap
///     }
///
///     fn combine(self, earlier: i32, later: i32) -> i32 {
///         if later == self.gap { earlier } else { later }
///     }
/// }
///
/// let x = Tensor::from_slice(&Device::auto()?, (5,), &[7, -1, -1, 3, -1])?;
/// let filled = ops::scan(&x, Axis::<0>, FillForward { gap: -1 })?;
/// assert_eq!(filled.to_vec()?, [7, 7, 7, 3, 3]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn scan<X: AsView>(
    x: &X,
    axis: impl AxisOf<X::Shape>,
    op: impl Associative<X::Element>,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    along(op, x, axis.index()?)
}
