//! Padding, flipping, tiling and resizing to the nearest element, each in one pass.

use super::axes::{AxisList, check_distinct, paired};
use super::remap::{Remap, Source};
use crate::error::{Error, Result};
use crate::prelude::*;

/// What [`pad`] adds. The examples pad `[1, 2, 3]` by two at the start.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PadMode<E> {
    /// One value: `[0, 0, 1, 2, 3]`.
    Constant(E),
    /// The element at the end: `[1, 1, 1, 2, 3]`.
    Edge,
    /// The mirror image, without the end itself: `[3, 2, 1, 2, 3]`. It must be shorter than the axis.
    Reflect,
}

/// Adds elements before and after those of an axis, or of each of a tuple of axes.
///
/// A run-time dimension keeps its name, and a fixed one becomes `usize`.
///
/// ```
/// use tensor_core::ops::PadMode;
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (1, 3), &[1, 2, 3])?;
/// assert_eq!(ops::pad(&x, Axis::<1>, (2, 1), PadMode::Reflect)?.to_vec()?, [3, 2, 1, 2, 3, 2]);
/// let both = ops::pad(&x, (Axis::<0>, Axis::<1>), [(1, 0), (0, 1)], PadMode::Constant(9))?;
/// assert_eq!(both.to_vec()?, [9, 9, 9, 9, 1, 2, 3, 9]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn pad<X: AsView, Each, S: Shape>(
    x: &X,
    axes: impl AxisList<X::Shape, Resized = S, Each<(usize, usize)> = Each>,
    amounts: Each,
    mode: PadMode<X::Element>,
) -> Result<Tensor<X::Element, S, X::Role>> {
    let mut remap = Remap::of(x);
    for (axis, (before, after)) in paired::<_, _, (usize, usize)>("pad", axes, amounts)? {
        let len = remap.len(axis);
        let widest = before.max(after);
        let source = match mode {
            _ if widest == 0 => Source::Same,
            PadMode::Constant(_) => Source::Shifted(before as u32),
            PadMode::Edge if len > 0 => Source::Clamped(before as u32),
            PadMode::Reflect if len > widest => Source::Reflected(before as u32),
            _ => {
                return Err(Error::InvalidArgument {
                    op: "pad",
                    problem: format!(
                        "axis {axis} has {len} elements, too few to pad by {widest} with `{mode:?}`"
                    ),
                    fix: "`Reflect` needs more elements than it adds at an end, and `Edge` needs one",
                });
            }
        };
        remap.set(
            axis,
            len.saturating_add(before).saturating_add(after),
            source,
        );
    }
    remap.run(match mode {
        PadMode::Constant(value) => value,
        _ => X::Element::default(),
    })
}

/// Reverses an axis, or each of a tuple of axes.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2, 2), &[1, 2, 3, 4])?;
/// assert_eq!(ops::flip(&x, Axis::<-1>)?.to_vec()?, [2, 1, 4, 3]);
/// assert_eq!(ops::flip(&x, (Axis::<0>, Axis::<1>))?.to_vec()?, [4, 3, 2, 1]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn flip<X: AsView>(
    x: &X,
    axes: impl AxisList<X::Shape>,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    let axes = axes.indices()?;
    check_distinct("flip", &axes)?;
    let mut remap = Remap::of(x);
    for axis in axes {
        remap.set(axis, remap.len(axis), Source::Reversed);
    }
    remap.run(X::Element::default())
}

/// Repeats the whole of an axis a number of times, or does so for each of a tuple of axes.
///
/// A run-time dimension keeps its name, and a fixed one becomes `usize`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2, 2), &[1, 2, 3, 4])?;
/// assert_eq!(ops::tile(&x, Axis::<1>, 2)?.to_vec()?, [1, 2, 1, 2, 3, 4, 3, 4]);
/// assert_eq!(ops::tile(&x, (Axis::<0>, Axis::<1>), [3, 2])?.shape(), (6, 4));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn tile<X: AsView, Each, S: Shape>(
    x: &X,
    axes: impl AxisList<X::Shape, Resized = S, Each<usize> = Each>,
    counts: Each,
) -> Result<Tensor<X::Element, S, X::Role>> {
    let mut remap = Remap::of(x);
    for (axis, count) in paired::<_, _, usize>("tile", axes, counts)? {
        if count != 1 {
            remap.set(
                axis,
                remap.len(axis).saturating_mul(count),
                Source::Repeated,
            );
        }
    }
    remap.run(X::Element::default())
}

/// Fails if a resize would have to make elements from none.
pub fn check_resizable(op: &'static str, axis: usize, len: usize, extent: usize) -> Result<()> {
    if len > 0 || extent == 0 {
        return Ok(());
    }
    Err(Error::InvalidArgument {
        op,
        problem: format!("axis {axis} is empty, so it can't be resized to {extent}"),
        fix: "resize an axis whose extent is at least 1",
    })
}

/// Gives an axis, or each of a tuple of axes, another extent, by repeating or dropping elements.
///
/// Index `i` takes the element at `i * old / new`, worked out in `f32` and rounded down, as in
/// PyTorch's `interpolate`. A run-time dimension keeps its name, and a fixed one becomes `usize`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2, 2), &[1, 2, 3, 4])?;
/// let y = ops::resize_nearest(&x, (Axis::<0>, Axis::<1>), [1, 4])?;
/// assert_eq!(y.to_vec()?, [1, 1, 2, 2]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn resize_nearest<X: AsView, Each, S: Shape>(
    x: &X,
    axes: impl AxisList<X::Shape, Resized = S, Each<usize> = Each>,
    extents: Each,
) -> Result<Tensor<X::Element, S, X::Role>> {
    let mut remap = Remap::of(x);
    for (axis, extent) in paired::<_, _, usize>("resize_nearest", axes, extents)? {
        let len = remap.len(axis);
        check_resizable("resize_nearest", axis, len, extent)?;
        if extent != len {
            remap.set(axis, extent, Source::Scaled(len as f32 / extent as f32));
        }
    }
    remap.run(X::Element::default())
}
