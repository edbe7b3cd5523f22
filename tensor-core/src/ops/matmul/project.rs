//! A linear layer without a bias, whose weights may have another type than its input.

use super::{LinearShapes, Matmul};
use crate::block::{Block, One};
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::{Operand, agree};
use crate::ops::operand::named;
use crate::prelude::*;

/// Up to this many rows each read the weights for themselves, mostly from the cache.
const FEW_ROWS: usize = 4;

#[kernel]
fn project_row<F: Real, W: Real, B, M, In, Out>(
    x: &Tensor<F, (B, M, In)>,
    weight: &Tensor<W, (Out, In)>,
    #[block(1, 1, 8)] y: &mut Tensor<F, (B, M, Out)>,
) {
    let (batch, row, outs) = y.spans();
    let mut sum = Block::full((outs, One), 0.0f32);
    for depth in x.spans_along::<2, 1024>() {
        let factors = x.load((batch, row, depth)).cast::<f32>();
        sum += (weight.load((outs, depth)).cast::<F>().cast::<f32>() * factors).sum_along::<1>();
    }
    y.store(sum.cast::<F>());
}

#[kernel(workgroup = 128)]
fn project_rows<F: Real, W: Real, B, M, In, Out>(
    x: &Tensor<F, (B, M, In)>,
    weight: &Tensor<W, (Out, In)>,
    #[block(1, 64, 64)] y: &mut Tensor<F, (B, M, Out)>,
) {
    let (batch, rows, outs) = y.spans();
    let mut sum = Block::full((rows, outs), 0.0f32);
    for depth in x.spans_along::<2, 32>() {
        let weights = weight.load((outs, depth)).cast::<F>();
        sum += x.load((batch, rows, depth)).dot(weights.transpose());
    }
    y.store(sum.cast::<F>());
}

/// `x` of shape `(.., In)` times the transpose of `weight`, of shape `(Out, In)`, with no bias.
///
/// The weights may be of another float type, and no converted copy is made. They count as if cast to
/// the type of `x`, which the result has too. It takes the weight's role.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (2,), &[1.0f32, 2.0])?;
/// let weight = Tensor::from_slice(&device, (1, 2), &[3.0, 4.0].map(bf16::from_f32))?;
/// assert_eq!(ops::project(&x, &weight)?.to_vec()?, [11.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn project<F: Real, X, W, S: Shape>(x: &X, weight: &W) -> Result<Tensor<F, S, W::Role>>
where
    X: AsView<Element = F, Shape: LinearShapes<W::Shape, Product = S>>,
    W: AsView<Element: Real>,
{
    let (x, weight) = (x.view(), weight.view());
    let shape = x.shape().projected(weight.shape());
    if const { F::TYPE as u8 == <W::Element as Element>::TYPE as u8 } {
        return Matmul::of(Operand::of(x), Operand::of(weight.retyped::<F>()), shape).run();
    }
    let mut result = Tensor::unwritten(x.device(), shape)?;
    let output = Operand::of(Tensor::view_mut(&mut result).0);
    launch(Operand::of(x), Operand::of(weight), output).map_err(named("project"))?;
    Ok(result)
}

fn launch<F: Real, W: Real>(
    x: Operand<'_, F>,
    weight: Operand<'_, W>,
    result: Operand<'_, F>,
) -> Result<()> {
    let (cuts, mut copy, mut unused) = ([0, x.extents.len() - 1], None, None);
    let ([outs, ins], strides) = weight.padded();
    agree("project", "In", ("x", x.extents[cuts[1]]), ("weight", ins))?;
    let (x, weight) = (
        &x.folded(cuts, &mut copy)?,
        &weight.laid_out((outs, ins), strides),
    );
    let y = &mut ViewMut(result.folded(cuts, &mut unused)?);
    if x.shape().1 <= FEW_ROWS {
        project_row::launch(x, weight, y)
    } else {
        project_rows::launch(x, weight, y)
    }
}
