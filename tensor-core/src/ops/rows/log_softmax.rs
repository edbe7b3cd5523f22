//! The logarithm of softmax.

use super::softmax::{merge_chunks, weigh, weigh_chunks};
use super::{CHUNK, ROW, as_rows, by_width};
use crate::AxisOf;
use crate::block::{Block, One};
use crate::element::Real;
use crate::error::Result;
use crate::lang::exactly;
use crate::ops::folding::Operand;
use crate::prelude::*;

#[device_fn]
fn lowered<R, C>(
    x: Block<f32, (R, C)>,
    peak: Block<f32, (R, One)>,
    total: Block<f32, (R, One)>,
) -> Block<f32, (R, C)> {
    let logarithm = total.ln();
    // A driver might add the logarithm to a large peak first, and lose it.
    exactly(x - peak) - logarithm
}

#[kernel]
fn lower_rows<F: Real, O, R, N, const ROWS: usize>(
    x: &Tensor<F, (O, R, N)>,
    #[block(1, ROWS, ..)] y: &mut Tensor<F, (O, R, N)>,
) {
    let own = x.load(y.spans()).cast::<f32>();
    let (peak, weights) = weigh(own);
    y.store(lowered(own, peak, weights.sum_along::<1>()).cast::<F>());
}

#[kernel]
fn lower_chunks<F: Real, O, R, N, C>(
    x: &Tensor<F, (O, R, N)>,
    peaks: &Tensor<f32, (O, R, C)>,
    totals: &Tensor<f32, (O, R, C)>,
    #[block(1, ROW, CHUNK)] y: &mut Tensor<F, (O, R, N)>,
) {
    let (outer, row, columns) = y.spans();
    let own = x.load((outer, row, columns));
    let (peak, total) = merge_chunks(peaks, totals, outer, row);
    y.store(lowered(own.cast::<f32>(), peak, total).cast::<F>());
}

/// The logarithm of [`softmax`](super::softmax) along `axis`, computed in f32. It stays finite
/// where the softmax itself rounds to zero.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2,), &[1000.0f32, 0.0])?;
/// assert_eq!(ops::log_softmax(&x, Axis::<0>)?.to_vec()?, [0.0, -1000.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn log_softmax<X: AsView<Element: Real>>(
    x: &X,
    axis: impl AxisOf<X::Shape>,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    let x = x.view();
    let axis = axis.index()?;
    let mut result = Tensor::unwritten(x.device(), x.shape())?;
    if !result.is_empty() {
        launch(
            Operand::of(x),
            axis,
            Operand::of(Tensor::view_mut(&mut result).0),
        )?;
    }
    Ok(result)
}

fn launch<F: Real>(x: Operand<'_, F>, axis: usize, result: Operand<'_, F>) -> Result<()> {
    let cuts = [axis, axis + 1];
    let (mut copy, mut unused) = (None, None);
    let x = &as_rows(x.folded(cuts, &mut copy)?);
    let y = &mut ViewMut(as_rows(result.folded(cuts, &mut unused)?));
    let (outer, rows, width) = x.shape();
    by_width!(width, self::lower_rows(x, y), {
        let shape = (outer, rows, width.div_ceil(CHUNK));
        let mut peaks = Tensor::unwritten(x.device(), shape)?;
        let mut totals = Tensor::unwritten(x.device(), shape)?;
        weigh_chunks::launch(x, &mut peaks, &mut totals)?;
        lower_chunks::launch(x, &peaks, &totals, y)
    })
}
