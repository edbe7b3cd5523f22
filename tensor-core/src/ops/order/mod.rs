//! Sorting along an axis.

mod bitonic;
mod radix;
mod ranking;
mod tile;

use super::folding::Operand;
use crate::element::{ElementType, Integer, Numeric};
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::shape::{AxisOf, Extents, shaped};
use crate::tensor::Rows;
use ranking::Ranking;

/// The direction of a sort. NaN counts as greater than any number, and the two zeros as equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// The smallest first.
    Ascending,
    /// The largest first.
    Descending,
}

/// Contiguous rows of elements, as unsigned integers with their bits.
type Keys<'a, K> = View<'a, K, (usize, usize), Plain, Rows>;

/// Sorted rows, and the place in its row that each key came from.
pub(super) struct Sorted<K> {
    pub keys: Tensor<K, (usize, usize)>,
    pub indices: Tensor<u32, (usize, usize)>,
}

impl<K: Element> Sorted<K> {
    fn unwritten(device: &Device, shape: (usize, usize)) -> Result<Self> {
        Ok(Self {
            keys: Tensor::unwritten(device, shape)?,
            indices: Tensor::unwritten(device, shape)?,
        })
    }
}

/// Sorts each run of `x` along `axis` as a row, far enough that its first `keep` keys are right.
/// Only the lowest `bytes` of the keys' ranks need count. `x` is not empty.
fn sort_rows<K: Integer, W: Integer>(
    ranking: Ranking<W>,
    bytes: u32,
    keep: usize,
    mut x: Operand<'_, K>,
    axis: usize,
) -> Result<Sorted<K>> {
    x.extents[axis..].rotate_left(1);
    x.strides[axis..].rotate_left(1);
    let cuts = [0, x.extents.len() - 1];
    let mut copy = None;
    let x = match x.try_folded(cuts).filter(|x| x.strides[2] == 1) {
        Some(x) => x,
        None => x.fold_copy(cuts, &mut copy)?,
    };
    let (_, rows, len) = x.shape;
    let keys = x.relaid((rows, len), x.offset, Extents::from([x.strides[1], 1]));
    if len <= bitonic::CHUNK || keep <= bitonic::CHUNK / 4 {
        bitonic::first(ranking, keep, keys)
    } else {
        radix::sort(ranking, bytes, keys)
    }
}

/// Sorts indices along `axis`, as rows. Those of `bound` or more may end up anywhere.
pub(super) fn sort_indices(x: Operand<'_, u32>, axis: usize, bound: usize) -> Result<Sorted<u32>> {
    let ranking = Ranking::<u32>::new(ElementType::U32, Order::Ascending);
    let bits = usize::BITS - bound.saturating_sub(1).leading_zeros();
    sort_rows(ranking, bits.div_ceil(8), x.extents[axis], x, axis)
}

/// Lays the start of each row along `axis` of a tensor with these extents.
fn along_axis<K: Element>(
    rows: Tensor<K, (usize, usize)>,
    extents: &Extents,
    axis: usize,
) -> Result<Tensor<K, (usize,)>> {
    let (count, len) = rows.shape();
    let keep = extents[axis];
    let inner: usize = extents[axis + 1..].iter().product();
    if inner == 1 && keep == len {
        return rows.reshape((count * len,));
    }
    let shape = (count / inner, keep, inner);
    let laid_out = Operand::of(rows.view()).laid_out(shape, [inner * len, 1, len]);
    laid_out.contiguous()?.reshape((count * keep,))
}

/// The elements of a result, and their indices.
type WithIndices<X, S> = (
    Tensor<<X as AsView>::Element, S, <X as AsView>::Role>,
    Tensor<u32, S>,
);

/// The start of `x` sorted along `axis`, up to the extent that `shape` has there.
fn first<X: AsView, S: Shape>(
    x: &X,
    axis: usize,
    shape: S,
    order: Order,
) -> Result<WithIndices<X, S>> {
    if const { size_of::<X::Element>() == 1 } {
        first_by_bits::<u8, u32, X, S>(x, axis, shape, order)
    } else if const { size_of::<X::Element>() == 2 } {
        first_by_bits::<u16, u32, X, S>(x, axis, shape, order)
    } else if const { size_of::<X::Element>() == 4 } {
        first_by_bits::<u32, u32, X, S>(x, axis, shape, order)
    } else {
        first_by_bits::<u64, u64, X, S>(x, axis, shape, order)
    }
}

/// As [`first`], where `K` has the size of an element and `W` is the register that holds it.
fn first_by_bits<K: Integer, W: Integer, X: AsView, S: Shape>(
    x: &X,
    axis: usize,
    shape: S,
    order: Order,
) -> Result<WithIndices<X, S>> {
    let x = Operand::of(x.view().retyped::<K>());
    let extents = shape.extents();
    if extents.contains(&0) {
        let values = Tensor::unwritten(x.device(), shape)?;
        return Ok((values, Tensor::unwritten(x.device(), shape)?));
    }
    let ranking = Ranking::<W>::new(X::Element::TYPE, order);
    let sorted = sort_rows(ranking, size_of::<K>() as u32, extents[axis], x, axis)?;
    let values = along_axis(sorted.keys, &extents, axis)?;
    let indices = along_axis(sorted.indices, &extents, axis)?;
    let values = Tensor::from_storage(values.storage, shape);
    Ok((values, Tensor::from_storage(indices.storage, shape)))
}

/// The elements in order along an axis, and the index along it that each came from. The sort is
/// stable: equal elements keep their order, in either direction.
///
/// ```
/// use tensor_core::ops::Order;
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (4,), &[2.0, -1.0, 2.0, 0.5])?;
/// let (values, indices) = ops::sort(&x, Axis::<0>, Order::Descending)?;
/// assert_eq!(values.to_vec()?, [2.0, 2.0, 0.5, -1.0]);
/// assert_eq!(indices.to_vec()?, [0, 2, 3, 1]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn sort<X: AsView<Element: Numeric>>(
    x: &X,
    axis: impl AxisOf<X::Shape>,
    order: Order,
) -> Result<WithIndices<X, X::Shape>> {
    first(x, axis.index()?, x.view().shape, order)
}

/// The indices that [`sort`] gives.
///
/// ```
/// use tensor_core::ops::Order;
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (3,), &[30, 10, 20])?;
/// assert_eq!(ops::argsort(&x, Axis::<0>, Order::Ascending)?.to_vec()?, [1, 2, 0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn argsort<X: AsView<Element: Numeric>>(
    x: &X,
    axis: impl AxisOf<X::Shape>,
    order: Order,
) -> Result<Tensor<u32, X::Shape>> {
    Ok(sort(x, axis, order)?.1)
}

/// The first `k` elements and indices that [`sort`] gives, so the largest with
/// [`Order::Descending`]. The axis takes the dimension `k`, which may have a name.
///
/// ```
/// use tensor_core::ops::Order;
/// use tensor_core::prelude::*;
///
/// dims!(Tokens, Experts = 4, Chosen = 2);
/// let scores = Tensor::from_slice(&Device::auto()?, (Tokens(1), Experts), &[0.1, 0.4, 0.2, 0.3])?;
/// let (best, experts) = ops::top_k(&scores, Axis::<-1>, Chosen, Order::Descending)?;
/// assert_eq!(best.shape(), (Tokens(1), Chosen));
/// assert_eq!((best.to_vec()?, experts.to_vec()?), (vec![0.4, 0.3], vec![1, 3]));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn top_k<X: AsView<Element: Numeric>, K: Dim, S: Shape>(
    x: &X,
    axis: impl AxisOf<X::Shape, With<K> = S>,
    k: K,
    order: Order,
) -> Result<WithIndices<X, S>> {
    let axis = axis.index()?;
    let extents = x.view().shape.extents();
    let k = k.extent();
    if k > extents[axis] {
        return Err(Error::InvalidArgument {
            op: "top_k",
            problem: format!("`k` is {k}, but axis {axis} has {} elements", extents[axis]),
            fix: "ask for at most as many as the axis has",
        });
    }
    first(x, axis, shaped(&extents.with(axis, k))?, order)
}
