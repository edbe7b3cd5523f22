//! Picking elements or whole rows by index.

use super::elementwise::line_size;
use super::operand::named;
use super::walk::Walk;
use crate::element::{ElementType, LineSize};
use crate::error::{FaultingOp, OpCall, Result};
use crate::prelude::*;
use crate::shape::{AxisOf, Extents, GainsAxis, shaped};
use crate::tensor::{Contiguous, Rows};

pub(super) const KEEP_IN_RANGE: &str = "keep every index at least 0 and below the length, as `ops::clamp` can; \
    a negative one doesn't count from the end";

const GATHER: FaultingOp = FaultingOp {
    name: "gather",
    operand: "table",
    fix: KEEP_IN_RANGE,
};

const INDEX_SELECT: FaultingOp = FaultingOp {
    name: "index_select",
    operand: "x",
    fix: KEEP_IN_RANGE,
};

#[kernel]
fn gather_lines<E, I: Int, Choices, Outer, Picks, Inner, const L: usize>(
    table: &Tensor<Line<E, L>, (Choices, Outer, Inner)>,
    indices: &Tensor<I, (Picks,)>,
    #[each] y: &mut Tensor<Line<E, L>, (Outer, Picks, Inner)>,
) {
    let (outer, pick, inner) = y.index();
    y.write(table[(indices[pick] as u32, outer, inner)]);
}

/// Replaces `axis` of `table` with the axes of `indices`.
fn pick<Out: Shape, Index: Int, T: AsView>(
    call: OpCall,
    table: &T,
    axis: usize,
    indices: &impl AsView,
) -> Result<Tensor<T::Element, Out, T::Role>> {
    let name = call.op.name;
    let mut table = table.view();
    let mut indices = indices.view().retyped::<Index>();
    let extents = table.shape.extents();
    let picks = indices.shape.extents();
    let y = Tensor::unwritten(
        table.device(),
        shaped(&extents.spliced(axis..axis + 1, &picks))?,
    )?;
    if y.is_empty() {
        return Ok(y);
    }

    let (table_copy, indices_copy);
    let side = |strides: &Extents, axes: std::ops::Range<usize>| {
        Walk::merged(&extents[axes.clone()], [&strides[axes]])
    };
    let sides =
        |strides: &Extents| [0..axis, axis + 1..extents.len()].map(|axes| side(strides, axes));
    let [outer, inner] = sides(&table.strides);
    if outer.rank > 1 || inner.rank > 1 || inner.step() != 1 {
        table_copy = table.contiguous()?;
        table = table_copy.view().loosened();
    }
    if Walk::merged(&picks, [&indices.strides]).rank > 1 {
        indices_copy = indices.contiguous()?;
        indices = indices_copy.view().loosened();
    }

    let [outer, inner] = sides(&table.strides);
    let outer = outer.within(1, name)?;
    let inner = inner.within(1, name)?;
    let indices: View<_, (usize,)> = Walk::merged(&picks, [&indices.strides])
        .within(1, name)?
        .view(0, indices);
    let strides = Extents::from([
        table.strides[axis],
        if outer.row() > 1 { outer.step() } else { 0 },
        1,
    ]);
    let table: View<_, _, Plain, Rows> = table.relaid(
        (extents[axis], outer.row(), inner.row()),
        table.offset,
        strides,
    );
    let shape = (outer.row(), indices.len(), inner.row());
    let out = &mut ViewMut(y.view().relaid::<_, Plain, Contiguous>(
        shape,
        0,
        shape.extents().row_major_strides(),
    ));
    let _call = call.indexing(axis, Index::TYPE == ElementType::I32).enter();
    match line_size::<T::Element, T::Element>(inner.row() | table.offset | strides[0] | strides[1])
    {
        LineSize::One => gather_lines::<1>::launch(&table, &indices, out),
        LineSize::Two => gather_lines::<2>::launch(&table, &indices, out),
        LineSize::Four => gather_lines::<4>::launch(&table, &indices, out),
        LineSize::Eight => gather_lines::<8>::launch(&table, &indices, out),
    }
    .map_err(named(name))?;
    Ok(y)
}

/// A shape of rank 2, with indices of an integer type. Swapped arguments fail both, and give one error.
#[diagnostic::on_unimplemented(
    message = "`gather` takes a table of rank 2, and then indices that are integers",
    label = "this table has shape `{Self}`; are the two swapped?",
    note = "`index_select` takes any rank, and `.cast::<u32>()?` converts indices"
)]
pub trait Table<I> {
    type Index: Int;
    type Width: Dim;
}

#[diagnostic::do_not_recommend]
impl<Choices: Dim, Width: Dim, I: Int> Table<I> for (Choices, Width) {
    type Index = I;
    type Width = Width;
}

/// The row of `table` that each index names, as in an embedding. The result keeps the table's role.
///
/// An index out of range, or a negative one, is an error when the result is read.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Vocab = 3, Hidden = 2, Batch, Seq);
/// let device = Device::auto()?;
/// let table = Tensor::from_slice(&device, (Vocab, Hidden), &[0.0, 0.5, 1.0, 1.5, 2.0, 2.5])?;
/// let tokens = Tensor::from_slice(&device, (Batch(1), Seq(2)), &[2u32, 0])?;
/// let rows: Tensor<f32, (Batch, Seq, Hidden)> = ops::gather(&table, &tokens)?;
/// assert_eq!(rows.to_vec()?, [2.0, 2.5, 0.0, 0.5]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[track_caller]
pub fn gather<T, I, Width: Dim, S: Shape>(
    table: &T,
    indices: &I,
) -> Result<Tensor<T::Element, S, T::Role>>
where
    T: AsView<Shape: Table<I::Element, Width = Width>>,
    I: AsView<Shape: GainsAxis<-1, Gained<Width> = S>>,
{
    pick::<_, <T::Shape as Table<I::Element>>::Index, _>(OpCall::new(&GATHER), table, 0, indices)
}

/// A shape of rank 1, with elements of an integer type.
#[diagnostic::on_unimplemented(
    message = "`index_select` takes indices that are integers, and of rank 1",
    label = "these have shape `{Self}`; are they swapped with the tensor?",
    note = "`gather` takes indices of any rank, and `.cast::<u32>()?` converts them"
)]
pub trait List<I> {
    type Index: Int;
    type Dim: Dim;
}

#[diagnostic::do_not_recommend]
impl<D: Dim, I: Int> List<I> for (D,) {
    type Index = I;
    type Dim = D;
}

/// The slices of `x` along `axis` that `indices` names, as `torch.index_select` gives. The axis
/// takes the dimension of the indices.
///
/// An index out of range, or a negative one, is an error when the result is read.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (2, 3), &[1, 2, 3, 4, 5, 6])?;
/// let columns = Tensor::from_slice(&device, (2,), &[2u32, 0])?;
/// assert_eq!(ops::index_select(&x, Axis::<1>, &columns)?.to_vec()?, [3, 1, 6, 4]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[track_caller]
pub fn index_select<X, A, I, D: Dim, S: Shape>(
    x: &X,
    axis: A,
    indices: &I,
) -> Result<Tensor<X::Element, S, X::Role>>
where
    X: AsView,
    A: AxisOf<X::Shape, With<D> = S>,
    I: AsView,
    I::Shape: List<I::Element, Dim = D>,
{
    pick::<_, <I::Shape as List<I::Element>>::Index, _>(
        OpCall::new(&INDEX_SELECT),
        x,
        axis.index()?,
        indices,
    )
}
