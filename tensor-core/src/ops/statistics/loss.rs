//! Cross-entropy.

use super::summaries::{Exponentials, FIGURES, Summary};
use super::summarise::summarise;
use crate::HasAxis;
use crate::element::{ElementType, Real};
use crate::error::{FaultingOp, OpCall, Result};
use crate::lang::exactly;
use crate::ops::folding::Operand;
use crate::ops::operand::{Identical, named};
use crate::ops::reduce::pieces::Pieces;
use crate::prelude::*;
use crate::shape::AxisSet;

const CROSS_ENTROPY: FaultingOp = FaultingOp {
    name: "cross_entropy",
    operand: "logits",
    fix: "keep every target at least 0 and below the number of classes; \
        to ignore a row, give it any class and multiply its loss by 0",
};

#[kernel(requires(Inner > 0))]
fn losses<F: Real, I: Int, Outer, Inner, Classes, Rows>(
    logits: &Tensor<F, (Outer, Inner, Classes)>,
    sums: &Tensor<Line<f32, FIGURES>, (Rows, Fixed<FIGURES>)>,
    targets: &Tensor<I, (Rows,)>,
    #[each] y: &mut Tensor<F, (Rows,)>,
) {
    let (row,) = y.index();
    let sum = Exponentials::from_line(sums[(row, 0)]);
    let logit = logits[(row as u32 / Inner, row as u32 % Inner, targets[row] as u32)] as f32;
    // A driver might add the logarithm to a large peak first, and lose it.
    let loss = exactly(sum.peak - logit) + sum.total.ln();
    // An infinite logit leaves no probabilities, as in `log_softmax`.
    y.write(select(sum.total.is_infinite(), f32::NAN, loss) as F);
}

/// The shape of targets that are `I`s, for logits that are `F`s in shape `Logits`. Swapped arguments
/// fail in all of those, and give one error.
#[diagnostic::on_unimplemented(
    message = "logits of `{F}` in shape `{Logits}` can't be scored against targets of `{I}` in shape `{Self}`",
    label = "expected floats in shape `(.., Classes)`, and then u32 or i32 in shape `(..)`",
    note = "`transpose` moves the classes last without a copy, and `.cast::<u32>()?` converts targets"
)]
pub trait Targets<I, F, Logits> {
    type Index: Int;
    type Logit: Real;
}

#[diagnostic::do_not_recommend]
impl<I: Int, F: Real, Logits: HasAxis<-1>, S: Identical<Logits::Without>> Targets<I, F, Logits>
    for S
{
    type Index = I;
    type Logit = F;
}

/// The loss of each row of `logits`, whose last axis has the classes: the negative of its
/// [`log_softmax`](crate::ops::log_softmax) at the class that `targets` names. It is computed in f32.
///
/// A target out of range, or a negative one, is an error when the result is read.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Classes = 2);
/// let device = Device::auto()?;
/// let logits = Tensor::from_slice(&device, (Batch(2), Classes), &[200.0f32, 0.0, 200.0, 0.0])?;
/// let targets = Tensor::from_slice(&device, (Batch(2),), &[0u32, 1])?;
/// let losses = ops::cross_entropy(&logits, &targets)?;
/// assert_eq!(losses.to_vec()?, [0.0, 200.0]);
/// assert_eq!(ops::mean(&losses, ..)?.to_scalar()?, 100.0);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[track_caller]
pub fn cross_entropy<X, T>(logits: &X, targets: &T) -> Result<Tensor<X::Element, T::Shape>>
where
    X: AsView,
    T: AsView<Shape: Targets<T::Element, X::Element, X::Shape>>,
{
    let name = CROSS_ENTROPY.name;
    let logits = logits
        .view()
        .retyped::<<T::Shape as Targets<_, _, _>>::Logit>();
    let targets = targets.view();
    let shape = targets.shape;
    let last = X::Shape::RANK - 1;
    let targets = Operand::of(targets.retyped::<<T::Shape as Targets<_, _, _>>::Index>());
    targets.check_shape("targets", &logits.shape.extents().without(last))?;

    let mut copy = None;
    let classes = AxisSet::from_fn(last + 1, |axis| axis == last);
    let rows = Pieces::of(name, logits, classes, &mut copy)?;
    let call = OpCall::new(&CROSS_ENTROPY).indexing(last, T::Element::TYPE == ElementType::I32);
    let losses = launch(call, rows, targets).map_err(named(name))?;
    Ok(Tensor::from_storage(losses.storage, shape))
}

fn launch<F: Real, I: Int>(
    call: OpCall,
    logits: Pieces<'_, F>,
    targets: Operand<'_, I>,
) -> Result<Tensor<F, (usize,)>> {
    let mut y = Tensor::unwritten(logits.rows.device(), (logits.results(),))?;
    if y.is_empty() {
        return Ok(y);
    }
    let mut copy = None;
    let targets = Operand::of(targets.folded([0, 0], &mut copy)?);
    let targets = targets.swapped(0, 2).as_vector();
    let sums = summarise::<Exponentials, _>(logits)?;
    let _call = call.enter();
    losses::launch(&logits.rows, &sums, &targets, &mut y)?;
    Ok(y)
}
