//! Cutting a tensor into parts, and stacking parts along a new axis.

use crate::error::{Error, Result};
use crate::ops::concat::join;
use crate::prelude::*;
use crate::shape::{AxisOf, GainsAxis};
use crate::tensor::Layout;

/// How [`split`] cuts an axis.
#[diagnostic::on_unimplemented(
    message = "`split` can't cut an axis by `{Self}`",
    label = "expected the `usize` length of every part, or an array or a slice with the length of each"
)]
pub trait PartLengths {
    type Parts<V>;

    /// The length of each part of an axis of extent `len`.
    fn lengths(self, len: usize) -> Vec<usize>;
    fn collected<V>(parts: Vec<V>) -> Self::Parts<V>;
}

#[diagnostic::do_not_recommend]
impl PartLengths for usize {
    type Parts<V> = Vec<V>;

    fn lengths(self, len: usize) -> Vec<usize> {
        let count = if self == 0 {
            1
        } else {
            len.div_ceil(self).max(1)
        };
        (0..count).map(|part| self.min(len - part * self)).collect()
    }

    fn collected<V>(parts: Vec<V>) -> Vec<V> {
        parts
    }
}

#[diagnostic::do_not_recommend]
impl PartLengths for &[usize] {
    type Parts<V> = Vec<V>;

    fn lengths(self, _len: usize) -> Vec<usize> {
        self.to_vec()
    }

    fn collected<V>(parts: Vec<V>) -> Vec<V> {
        parts
    }
}

#[diagnostic::do_not_recommend]
impl<const N: usize> PartLengths for [usize; N] {
    type Parts<V> = [V; N];

    fn lengths(self, _len: usize) -> Vec<usize> {
        self.to_vec()
    }

    fn collected<V>(parts: Vec<V>) -> [V; N] {
        let mut parts = parts.into_iter();
        std::array::from_fn(|_| parts.next().expect("there is a part for each length"))
    }
}

type Part<'a, X, S> = View<
    'a,
    <X as AsView>::Element,
    S,
    <X as AsView>::Role,
    <<X as AsView>::Layout as Layout>::Sliced,
>;

/// Cuts an axis into views, and copies nothing. An array of lengths gives an array, and a slice
/// gives a `Vec`. So does one length for all, of which the last part may fall short.
///
/// A run-time dimension keeps its name, and a fixed one becomes `usize`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (5,), &[1, 2, 3, 4, 5])?;
/// let [head, tail] = ops::split(&x, Axis::<0>, [1, 4])?;
/// assert_eq!((head.to_vec()?, tail.to_vec()?), (vec![1], vec![2, 3, 4, 5]));
/// assert_eq!(ops::split(&x, Axis::<0>, 2)?[2].to_vec()?, [5]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn split<X: AsView, L: PartLengths, S: Shape>(
    x: &X,
    axis: impl AxisOf<X::Shape, Resized = S>,
    lengths: L,
) -> Result<L::Parts<Part<'_, X, S>>> {
    let x = x.view();
    let axis = axis.index()?;
    let len = x.shape.extents()[axis];
    let lengths = lengths.lengths(len);
    if lengths.iter().copied().try_fold(0, usize::checked_add) != Some(len) {
        return Err(Error::InvalidArgument {
            op: "split",
            problem: format!(
                "parts of {lengths:?} don't add up to the {len} elements of axis {axis}"
            ),
            fix: "give lengths that cover the axis, or use `narrow` to take only some of it",
        });
    }
    let mut end = 0;
    let parts = lengths.into_iter().map(|length| {
        end += length;
        x.cut(axis, end - length, end)
    });
    Ok(L::collected(parts.collect::<Result<_>>()?))
}

/// Joins parts of one shape along a new axis, which is counted in the result and has no name.
///
/// To mix tensors and views, make each a `part.view().strided()`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let a = Tensor::from_slice(&device, (2,), &[1, 2])?;
/// let b = Tensor::from_slice(&device, (2,), &[3, 4])?;
/// let pairs = ops::stack(&[&a, &b], Axis::<-1>)?;
/// assert_eq!((pairs.shape(), pairs.to_vec()?), ((2, 2), vec![1, 3, 2, 4]));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn stack<X, S: Shape, const AXIS: i32>(
    parts: &[X],
    _axis: Axis<AXIS>,
) -> Result<Tensor<X::Element, S, X::Role>>
where
    X: AsView<Shape: GainsAxis<AXIS, Gained<usize> = S>>,
{
    let shapes = || parts.iter().map(|part| part.view().shape);
    if let Some(first) = shapes().next()
        && let Some((number, shape)) = shapes().enumerate().find(|part| part.1 != first)
    {
        return Err(Error::InvalidArgument {
            op: "stack",
            problem: format!("part {number} has shape {shape:?}, but part 0 has {first:?}"),
            fix: "give every part one shape, or use `concat` to join along an axis that they have",
        });
    }
    let axis = <X::Shape as GainsAxis<AXIS>>::NEW_INDEX;
    let parts = parts.iter().map(|part| -> View<_, S, _> {
        let part = part.view();
        let strides = part.strides.spliced(axis..axis, &[0]);
        part.relaid(part.shape.gained(1usize), part.offset, strides)
    });
    join("stack", parts, axis)
}
