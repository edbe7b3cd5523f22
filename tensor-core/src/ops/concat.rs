//! Joining tensors along an axis.

use super::elementwise::copy;
use super::walk::Walk;
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::shape::{AxisOf, shaped};

/// Joins `parts` along an axis, as `torch.cat` does. Their other extents must agree.
///
/// A run-time dimension keeps its name, and a fixed one becomes `usize`. Each part is one launch,
/// so there may be any number of them.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Seq, Head = 2);
/// let device = Device::auto()?;
/// let past = Tensor::from_slice(&device, (Seq(2), Head), &[1, 2, 3, 4])?;
/// let next = Tensor::from_slice(&device, (Seq(1), Head), &[5, 6])?;
/// let all = ops::concat(&[&past, &next], Axis::<0>)?;
/// assert_eq!((all.shape(), all.to_vec()?), ((Seq(3), Head), vec![1, 2, 3, 4, 5, 6]));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn concat<X: AsView, S: Shape>(
    parts: &[X],
    axis: impl AxisOf<X::Shape, Resized = S>,
) -> Result<Tensor<X::Element, S, X::Role>> {
    let invalid = |problem, fix| Error::InvalidArgument {
        op: "concat",
        problem,
        fix,
    };
    let axis = axis.index()?;
    let first = parts
        .first()
        .ok_or_else(|| invalid("there are no parts".into(), "pass at least one tensor"))?
        .view();
    let mut extents = first.shape.extents().with(axis, 0);
    for (number, part) in parts.iter().map(X::view).enumerate() {
        if part.device() != first.device() {
            return Err(Error::DeviceMismatch {
                kernel: "concat",
                first: "parts[0]",
                argument: "parts[1..]",
            });
        }
        if part.shape.extents().without(axis) != extents.without(axis) {
            let problem = format!(
                "part {number} has shape {:?}, but part 0 has {:?}",
                part.shape, first.shape
            );
            return Err(invalid(
                problem,
                "make the parts agree on every axis but the one that is joined",
            ));
        }
        extents[axis] = extents[axis].saturating_add(part.shape.extents()[axis]);
    }

    let y = Tensor::unwritten(first.device(), shaped(&extents)?)?;
    let mut start = 0;
    for part in parts.iter().map(X::view) {
        let extents = part.shape.extents();
        let place: View<_, X::Shape, _> = y.view().cut(axis, start, start + extents[axis])?;
        copy(
            &Walk::merged(&extents, [&part.strides, &place.strides]),
            part,
            place,
        )?;
        start += extents[axis];
    }
    Ok(y)
}
