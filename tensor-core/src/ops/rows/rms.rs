//! RMS norm.

use super::{CHUNK, ROW, as_rows, by_width};
use crate::HasAxis;
use crate::block::{Block, One};
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::{Operand, agree};
use crate::ops::operand::named;
use crate::ops::{AcceptsShape, Holds};
use crate::prelude::*;

#[kernel]
fn scale_rows<F: Real, O, R, N, const ROWS: usize>(
    x: &Tensor<F, (O, R, N)>,
    gain: &Tensor<F, (N,)>,
    epsilon: f32,
    #[block(1, ROWS, ..)] y: &mut Tensor<F, (O, R, N)>,
) {
    let (outer, rows, columns) = y.spans();
    let own = x.load((outer, rows, columns)).cast::<f32>();
    let squares = (own * own).sum_along::<1>();
    let scale = squares.map(|squares| (squares.fast_div(N as f32) + epsilon).rsqrt());
    y.store((own * scale * gain.load((columns,)).cast::<f32>()).cast::<F>());
}

#[kernel]
fn scale_chunks<F: Real, O, R, N>(
    x: &Tensor<F, (O, R, N)>,
    gain: &Tensor<F, (N,)>,
    squares: &Tensor<f32, (O, R)>,
    epsilon: f32,
    #[block(1, ROW, CHUNK)] y: &mut Tensor<F, (O, R, N)>,
) {
    let (outer, row, columns) = y.spans();
    let squares = squares.get_or((outer, row.start()), 0.0);
    let scale = (squares.fast_div(N as f32) + epsilon).rsqrt();
    let own = x.load((outer, row, columns)).cast::<f32>();
    y.store((own * scale * gain.load((columns,)).cast::<f32>()).cast::<F>());
}

#[kernel]
fn sum_squares<F: Real, O, R, N>(
    x: &Tensor<F, (O, R, N)>,
    #[block(1, ROW)] squares: &mut Tensor<f32, (O, R)>,
) {
    let (outer, row) = squares.spans();
    let mut sum = Block::full((row, One), 0.0f32);
    for columns in x.spans_along::<2, CHUNK>() {
        let own = x.load((outer, row, columns)).cast::<f32>();
        sum += (own * own).sum_along::<1>();
    }
    squares.store(sum);
}

/// Divides each row of the last axis by its root mean square, and multiplies it by `gain`.
///
/// `epsilon` is added to the mean square, which is computed in f32.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (4,), &[4.0f32, 0.0, 0.0, 0.0])?;
/// let gain = Tensor::full(&device, (4,), 3.0)?;
/// assert_eq!(ops::rms_norm(&x, &gain, 0.0)?.to_vec()?, [6.0, 0.0, 0.0, 0.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn rms_norm<F: Real, S: HasAxis<-1>, R: Role, G: AsView + Holds<F>>(
    x: &impl AsView<Element = F, Shape = S, Role = R>,
    gain: &G,
    epsilon: f32,
) -> Result<Tensor<F, S, R>>
where
    (S::Last,): AcceptsShape<G::Shape>,
{
    let (x, gain) = (x.view(), Operand::<F>::same(gain));
    let width = ("x", x.shape().extents()[S::INDEX]);
    agree(
        "rms_norm",
        S::Last::NAME.unwrap_or("N"),
        width,
        ("gain", gain.extents[0]),
    )?;
    let mut result = Tensor::unwritten(x.device(), x.shape())?;
    let output = Operand::of(Tensor::view_mut(&mut result).0);
    launch(Operand::of(x), &gain.as_vector(), epsilon, output).map_err(named("rms_norm"))?;
    Ok(result)
}

fn launch<F: Real>(
    x: Operand<'_, F>,
    gain: &View<'_, F, (usize,)>,
    epsilon: f32,
    result: Operand<'_, F>,
) -> Result<()> {
    let (cuts, mut copy, mut unused) = ([x.extents.len() - 1, x.extents.len()], None, None);
    let x = &as_rows(x.folded(cuts, &mut copy)?);
    let y = &mut ViewMut(as_rows(result.folded(cuts, &mut unused)?));
    let (outer, rows, width) = x.shape();
    if width == 0 {
        return Ok(());
    }
    by_width!(width, self::scale_rows(x, gain, epsilon, y), {
        let mut squares = Tensor::unwritten(x.device(), (outer, rows))?;
        sum_squares::launch(x, &mut squares)?;
        scale_chunks::launch(x, gain, &squares, epsilon, y)
    })
}
