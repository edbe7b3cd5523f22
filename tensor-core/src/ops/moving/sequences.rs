//! Tensors that are made from indices.

use super::indices::{Index, Indices};
use crate::element::{ElementType, Numeric};
use crate::error::{Error, FaultingOp, OpCall, Result};
use crate::lang::exactly;
use crate::ops::folding::Operand;
use crate::ops::gather::KEEP_IN_RANGE;
use crate::prelude::*;
use crate::shape::GainsAxis;

const ONE_HOT: FaultingOp = FaultingOp {
    name: "one_hot",
    operand: "result",
    fix: KEEP_IN_RANGE,
};

/// Counts in the wide type `W`.
#[kernel]
fn count_up<W: Numeric, E: Numeric, N>(start: E, step: E, #[each] y: &mut Tensor<E, (N,)>) {
    let (index,) = y.index();
    y.write(exactly(start as W + (index as u32) as W * step as W) as E);
}

/// The number of steps that start before `end`, unless they don't lead there.
fn step_count<E: Numeric>(figures: [E; 3]) -> Option<usize> {
    // A float's shortest decimal is what its user wrote. In binary, 0.3 / 0.1 is just over 3.
    let [start, end, step] = figures.map(|figure| figure.to_string());
    if E::TYPE.is_float() {
        let [start, end, step] = [start, end, step].map(|text| text.parse::<f64>().ok());
        let count = (end? - start?) / step?;
        return (count >= 0.0 && count.is_finite() && step?.is_finite())
            .then(|| count.ceil() as usize);
    }
    let [start, end, step] = [start, end, step].map(|text| text.parse::<i128>().ok());
    let distance = u128::try_from((end? - start?) * step?.signum()).ok()?;
    let stride = step?.unsigned_abs();
    (stride > 0).then(|| distance.div_ceil(stride).try_into().unwrap_or(usize::MAX))
}

/// The numbers from `start` that lie `step` apart, up to `end` but without it. They are made on the
/// device, and `f16` and `bf16` are worked out in `f32`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// assert_eq!(ops::arange(&device, 0u32, 4, 1)?.to_vec()?, [0, 1, 2, 3]);
/// assert_eq!(ops::arange(&device, 1.0, 0.0, -0.25)?.to_vec()?, [1.0, 0.75, 0.5, 0.25]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn arange<E: Numeric>(
    device: &Device,
    start: E,
    end: E,
    step: E,
) -> Result<Tensor<E, (usize,)>> {
    let count = step_count([start, end, step]).ok_or_else(|| Error::InvalidArgument {
        op: "arange",
        problem: format!("steps of {step} don't lead from {start} to {end}"),
        fix: "give finite numbers, and a step that isn't zero and has the sign of `end - start`",
    })?;
    let mut y = Tensor::unwritten(device, (count,))?;
    if const { matches!(E::TYPE, ElementType::F16 | ElementType::BF16) } {
        count_up::<f32>::launch(start, step, &mut y)?;
    } else {
        count_up::<E>::launch(start, step, &mut y)?;
    }
    Ok(y)
}

#[kernel]
fn mark_classes<N, Classes>(
    #[each] indices: &Tensor<u32, (N,)>,
    #[scatter] y: &mut Tensor<u32, (N, Classes)>,
) {
    let (row,) = indices.index();
    y[(row, indices.read())] = 1;
}

/// Gives each index a new last axis of dimension `classes`, with a 1 at that index and 0 elsewhere.
///
/// An index out of range, or a negative one, is an error when the result is read.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Classes = 3);
/// let labels = Tensor::from_slice(&Device::auto()?, (Batch(2),), &[2u32, 0])?;
/// let targets: Tensor<f32, (Batch, Classes)> = ops::one_hot(&labels, Classes)?.cast()?;
/// assert_eq!(targets.to_vec()?, [0.0, 0.0, 1.0, 1.0, 0.0, 0.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[track_caller]
pub fn one_hot<I, D: Dim, S: Shape>(indices: &I, classes: D) -> Result<Tensor<u32, S>>
where
    I: AsView<Element: Index, Shape: GainsAxis<-1, Gained<D> = S>>,
{
    let shape = indices.view().shape.gained(classes);
    shape.extents().element_count()?;
    let rank = I::Shape::RANK;
    let indices = Indices::new(OpCall::new(&ONE_HOT), indices, rank, classes.extent())?;
    let mut copy = None;
    let list = indices.operand.folded([0, 0], &mut copy)?;
    let len = list.shape.2;
    let list = Operand::of(list).laid_out((len,), [list.strides[2]]);
    let mut y = Tensor::zeros(list.device(), (len, classes.extent()))?;
    let _call = indices.call.enter();
    mark_classes::launch(&list, &mut y)?;
    Ok(Tensor::from_storage(y.storage, shape))
}
