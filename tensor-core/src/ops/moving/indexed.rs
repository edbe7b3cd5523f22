//! Gathering and scattering single elements along an axis.

use super::accumulate::add_in_order;
use super::indices::{Index, Indices, PicksElements, SlicePerIndex, ValuePerIndex};
use crate::element::Numeric;
use crate::error::{FaultingOp, OpCall, Result};
use crate::gate::After;
use crate::ops::Holds;
use crate::ops::folding::Operand;
use crate::ops::gather::KEEP_IN_RANGE;
use crate::prelude::*;
use crate::shape::Extents;

const fn indexing_x(name: &'static str) -> FaultingOp {
    FaultingOp {
        name,
        operand: "x",
        fix: KEEP_IN_RANGE,
    }
}

const GATHER_ELEMENTS: FaultingOp = indexing_x("gather_elements");
const SCATTER: FaultingOp = indexing_x("scatter");
const SCATTER_ADD: FaultingOp = indexing_x("scatter_add");
const INDEX_ADD: FaultingOp = indexing_x("index_add");

#[kernel]
fn pick_elements<E: Element, Outer, Choices, Picks, Inner>(
    x: &Tensor<E, (Outer, Choices, Inner)>,
    indices: &Tensor<u32, (Outer, Picks, Inner)>,
    #[each] y: &mut Tensor<E, (Outer, Picks, Inner)>,
) {
    let (outer, _, inner) = y.index();
    y.write(x[(outer, indices[y.index()], inner)]);
}

/// Finds the last pick of each element, counted from 1.
#[kernel]
fn claim_elements<Outer, Choices, Picks, Inner>(
    #[each] indices: &Tensor<u32, (Outer, Picks, Inner)>,
    #[scatter] claims: &mut Tensor<u32, (Outer, Choices, Inner)>,
) {
    let (outer, pick, inner) = indices.index();
    claims.fetch_max((outer, indices.read(), inner), pick as u32 + 1);
}

#[kernel]
fn replace_claimed<E: Element, Outer, Choices, Picks, Inner>(
    x: &Tensor<E, (Outer, Choices, Inner)>,
    claims: &Tensor<u32, (Outer, Choices, Inner)>,
    values: &Tensor<E, (Outer, Picks, Inner)>,
    #[each] y: &mut Tensor<E, (Outer, Choices, Inner)>,
) {
    let (outer, _, inner) = y.index();
    let pick = claims[y.index()].wrapping_sub(1);
    y.write(values.get_or((outer, pick, inner), x[y.index()]));
}

/// Checks indices that have an entry for each picked element of `x`.
fn by_element<'a, E: Element>(
    call: OpCall,
    x: Operand<'_, E>,
    axis: usize,
    indices: &'a impl AsView,
) -> Result<Indices<'a>> {
    let indices = Indices::new(call, indices, axis, x.extents[axis])?;
    let extents = x.extents.with(axis, indices.operand.extents[axis]);
    indices.check("indices", indices.operand, &extents, x.device())?;
    Ok(indices)
}

/// For each index, the element of `x` that lies there along `axis`, and at the index's own place
/// along the others. It is `torch.gather`, and applies the result of [`argsort`](crate::ops::argsort).
///
/// An index out of range, or a negative one, is an error when the result is read.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (2, 3), &[1, 2, 3, 4, 5, 6])?;
/// let labels = Tensor::from_slice(&device, (2, 1), &[2u32, 0])?;
/// assert_eq!(ops::gather_elements(&x, Axis::<1>, &labels)?.to_vec()?, [3, 4]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[track_caller]
pub fn gather_elements<X: AsView, A, I>(
    x: &X,
    axis: A,
    indices: &I,
) -> Result<Tensor<X::Element, I::Shape, X::Role>>
where
    I: AsView<Element: Index, Shape: PicksElements<X::Shape, A>>,
{
    let axis = I::Shape::picked_axis(axis)?;
    let shape = indices.view().shape;
    let x = Operand::of(x.view());
    let indices = by_element(OpCall::new(&GATHER_ELEMENTS), x, axis, indices)?;
    let cuts = [axis, axis + 1];
    let mut copies = (None, None);
    let x = x.folded(cuts, &mut copies.0)?;
    let picks = indices.operand.folded(cuts, &mut copies.1)?;
    let mut y = Tensor::unwritten(x.device(), picks.shape)?;
    let _call = indices.call.enter();
    pick_elements::launch(&x, &picks, &mut y)?;
    Ok(Tensor::from_storage(y.storage, shape))
}

/// A copy of `x` in which each value replaces the element that [`gather_elements`] would pick for its
/// index. Where indices repeat, the last along the axis wins, on every device.
///
/// An index out of range, or a negative one, is an error when the result is read.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (4,), &[1, 2, 3, 4])?;
/// let indices = Tensor::from_slice(&device, (3,), &[3u32, 0, 3])?;
/// let values = Tensor::from_slice(&device, (3,), &[10, 20, 30])?;
/// assert_eq!(ops::scatter(&x, Axis::<0>, &indices, &values)?.to_vec()?, [20, 2, 3, 30]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[track_caller]
pub fn scatter<X: AsView, A, I, V, E, Gate>(
    x: &X,
    axis: A,
    indices: &I,
    values: &V,
) -> Result<Tensor<X::Element, X::Shape, X::Role>>
where
    I: AsView<Element: Index<Ok = Gate>, Shape: PicksElements<X::Shape, A>>,
    V: AsView<Shape: ValuePerIndex<I::Shape>> + Holds<E>,
    X::Element: After<Gate, Same = E>,
{
    let axis = I::Shape::picked_axis(axis)?;
    let shape = x.view().shape;
    let x = Operand::of(x.view());
    let values = Operand::of(values.view().retyped::<X::Element>());
    let indices = by_element(OpCall::new(&SCATTER), x, axis, indices)?;
    indices.check("values", values, &indices.operand.extents, x.device())?;

    let cuts = [axis, axis + 1];
    let mut copies = (None, None, None);
    let x = x.folded(cuts, &mut copies.0)?;
    let picks = indices.operand.folded(cuts, &mut copies.1)?;
    let values = values.folded(cuts, &mut copies.2)?;
    let mut claims = Tensor::zeros(x.device(), x.shape)?;
    let mut y = Tensor::unwritten(x.device(), x.shape)?;
    let _call = indices.call.enter();
    claim_elements::launch(&picks, &mut claims)?;
    replace_claimed::launch(&x, &claims, &values, &mut y)?;
    Ok(Tensor::from_storage(y.storage, shape))
}

/// As [`scatter`], but adds each value to its element.
///
/// Values with one index are added in a fixed order, so a result repeats bit for bit. `f16` and
/// `bf16` accumulate in `f32`, and integers wrap.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (4,), &[1, 2, 3, 4])?;
/// let indices = Tensor::from_slice(&device, (3,), &[3u32, 0, 3])?;
/// let values = Tensor::from_slice(&device, (3,), &[10, 20, 30])?;
/// assert_eq!(ops::scatter_add(&x, Axis::<0>, &indices, &values)?.to_vec()?, [21, 2, 3, 44]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[track_caller]
pub fn scatter_add<X: AsView<Element: Numeric>, A, I, V, E, Gate>(
    x: &X,
    axis: A,
    indices: &I,
    values: &V,
) -> Result<Tensor<X::Element, X::Shape, X::Role>>
where
    I: AsView<Element: Index<Ok = Gate>, Shape: PicksElements<X::Shape, A>>,
    V: AsView<Shape: ValuePerIndex<I::Shape>> + Holds<E>,
    X::Element: After<Gate, Same = E>,
{
    let axis = I::Shape::picked_axis(axis)?;
    let shape = x.view().shape;
    let x = Operand::of(x.view());
    let values = Operand::of(values.view().retyped::<X::Element>());
    let indices = by_element(OpCall::new(&SCATTER_ADD), x, axis, indices)?;
    indices.check("values", values, &indices.operand.extents, x.device())?;
    let y = add_in_order(x, axis, &indices, values)?;
    Ok(Tensor::from_storage(y.storage, shape))
}

/// A copy of `x` in which each slice of `values` along `axis` is added to the slice that its index
/// names. It is the gradient of [`index_select`](crate::ops::index_select), and sums as [`scatter_add`] does.
///
/// An index out of range, or a negative one, is an error when the result is read.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let table = Tensor::<i32, _>::zeros(&device, (2, 2))?;
/// let tokens = Tensor::from_slice(&device, (3,), &[1u32, 0, 1])?;
/// let rows = Tensor::from_slice(&device, (3, 2), &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(ops::index_add(&table, Axis::<0>, &tokens, &rows)?.to_vec()?, [3, 4, 6, 8]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[track_caller]
pub fn index_add<X: AsView<Element: Numeric>, A, I, V, E, Gate>(
    x: &X,
    axis: A,
    indices: &I,
    values: &V,
) -> Result<Tensor<X::Element, X::Shape, X::Role>>
where
    I: AsView<Element: Index<Ok = Gate>>,
    V: AsView<Shape: SlicePerIndex<I::Shape, X::Shape, A>> + Holds<E>,
    X::Element: After<Gate, Same = E>,
{
    let axis = V::Shape::sliced_axis(axis)?;
    let shape = x.view().shape;
    let x = Operand::of(x.view());
    let values = Operand::of(values.view().retyped::<X::Element>());
    let indices = Indices::new(OpCall::new(&INDEX_ADD), indices, axis, x.extents[axis])?;
    let len = indices.operand.extents[0];
    indices.check(
        "indices",
        indices.operand,
        &Extents::from([len]),
        x.device(),
    )?;
    indices.check("values", values, &x.extents.with(axis, len), x.device())?;
    let y = add_in_order(x, axis, &indices, values)?;
    Ok(Tensor::from_storage(y.storage, shape))
}
