//! Checks on the indices of a gather or a scatter, and on the values that go with them.

use crate::element::ElementType;
use crate::error::{Error, OpCall, Result};
use crate::gate::{Member, class};
use crate::ops::folding::Operand;
use crate::ops::operand::Identical;
use crate::prelude::*;
use crate::shape::{AxisOf, Extents};

/// The element of a tensor of indices. Its gate holds back the check on the values' element, so
/// swapped arguments give one error.
#[diagnostic::on_unimplemented(
    message = "indices must be `u32` or `i32`, but these are `{Self}`",
    label = "convert them with `.cast::<u32>()?`, unless they are swapped with another argument"
)]
pub trait Index: Member<class::Int> {}

#[diagnostic::do_not_recommend]
impl<I: Int> Index for I {}

/// The shape of indices with an entry for each element that is picked along axis `A` of shape `S`.
#[diagnostic::on_unimplemented(
    message = "indices of shape `{Self}` can't pick elements of shape `{S}` along `{A}`",
    label = "both shapes must have that axis, and the same dimensions along all the others",
    note = "`index_select` and `index_add` take one index for each whole slice"
)]
pub trait PicksElements<S, A> {
    fn picked_axis(axis: A) -> Result<usize>;
}

#[diagnostic::do_not_recommend]
impl<Found, S, A: AxisOf<S> + AxisOf<Found>> PicksElements<S, A> for Found
where
    <A as AxisOf<S>>::With<usize>: Identical<<A as AxisOf<Found>>::With<usize>>,
{
    fn picked_axis(axis: A) -> Result<usize> {
        AxisOf::<S>::index(axis)
    }
}

/// The shape of values with an element for each index of shape `Indices`.
#[diagnostic::on_unimplemented(
    message = "there must be a value for each index, but the values have shape `{Self}` and the indices `{Indices}`",
    label = "`broadcast` repeats values, and `with_dims` renames dimensions"
)]
pub trait ValuePerIndex<Indices> {}

#[diagnostic::do_not_recommend]
impl<S> ValuePerIndex<S> for S {}

/// The shape of values with a slice along axis `A` of shape `S` for each index of shape `Indices`.
#[diagnostic::on_unimplemented(
    message = "values of shape `{Self}` don't go with indices of shape `{Indices}`, along `{A}` of shape `{S}`",
    label = "expected indices of rank 1, and values of the tensor's shape with the indices' dimension along that axis",
    note = "`scatter_add` takes an index for each value"
)]
pub trait SlicePerIndex<Indices, S, A> {
    fn sliced_axis(axis: A) -> Result<usize>;
}

#[diagnostic::do_not_recommend]
impl<Found, D: Dim, S, A: AxisOf<S> + AxisOf<Found>> SlicePerIndex<(D,), S, A> for Found
where
    <A as AxisOf<S>>::With<D>: Identical<<A as AxisOf<Found>>::With<<A as AxisOf<Found>>::Dim>>,
{
    fn sliced_axis(axis: A) -> Result<usize> {
        AxisOf::<S>::index(axis)
    }
}

/// Indices, as unsigned: a negative one is then out of range too.
pub struct Indices<'a> {
    pub operand: Operand<'a, u32>,
    /// The call that a fault is reported for.
    pub call: OpCall,
}

impl<'a> Indices<'a> {
    /// Indices into `axis`, whose extent is `bound`.
    pub fn new<I: AsView>(call: OpCall, indices: &'a I, axis: usize, bound: usize) -> Result<Self> {
        let indices = indices.view();
        // An empty result has nothing to carry a fault.
        if bound == 0 && !indices.is_empty() {
            return Err(Error::InvalidArgument {
                op: call.op.name,
                problem: format!("there are indices into axis {axis}, which is empty"),
                fix: "index an axis whose extent is at least 1",
            });
        }
        Ok(Self {
            operand: Operand::of(indices.retyped()),
            call: call.indexing(axis, I::Element::TYPE == ElementType::I32),
        })
    }

    /// Fails unless the op's argument `name` has these extents, and is on the device of `x`.
    pub fn check<E: Element>(
        &self,
        name: &'static str,
        argument: Operand<'_, E>,
        extents: &Extents,
        device: &Device,
    ) -> Result<()> {
        let op = self.call.op.name;
        if argument.device() != device {
            return Err(Error::DeviceMismatch {
                kernel: op,
                first: "x",
                argument: name,
            });
        }
        if argument.extents == *extents {
            return Ok(());
        }
        Err(Error::InvalidArgument {
            op,
            problem: format!(
                "`{name}` has extents {:?}, but must have {extents:?}",
                argument.extents
            ),
            fix: "match `x` along every other axis, and give the values and the indices one length along the indexed one",
        })
    }
}
