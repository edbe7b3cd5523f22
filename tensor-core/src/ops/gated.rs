//! Gated activations, as in a Llama's feed-forward layers.

use super::activation::with_activation;
use super::folding::Operand;
use super::operand::named;
use super::{AcceptsShape, Activation, Epilogue, Holds};
use crate::element::Real;
use crate::error::Result;
use crate::prelude::*;

#[kernel]
fn gate_rows<F: Real, E: Epilogue, O, R, N, const ROWS: usize, const COLUMNS: usize>(
    gate: &Tensor<F, (O, R, N)>,
    x: &Tensor<F, (O, R, N)>,
    activation: E,
    #[block(1, ROWS, COLUMNS)] y: &mut Tensor<F, (O, R, N)>,
) {
    let opening = gate
        .load(y.spans())
        .map(|gate| activation.apply(gate as f32));
    y.store((opening * x.load(y.spans()).cast::<f32>()).cast::<F>());
}

/// `activation(gate) * x` in one pass, computed in f32. With `Silu` that is SwiGLU, and with `Gelu`
/// GEGLU. The two may be slices of one projection.
///
/// ```
/// use tensor_core::ops::Activation;
/// use tensor_core::prelude::*;
///
/// let both = Tensor::from_slice(&Device::auto()?, (4,), &[-1.0f32, 2.0, 5.0, 7.0])?;
/// let y = ops::gated(Activation::Relu, &both.slice::<0>(..2)?, &both.slice::<0>(2..)?)?;
/// assert_eq!(y.to_vec()?, [0.0, 14.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn gated<F: Real, S, G, X>(activation: Activation, gate: &G, x: &X) -> Result<Tensor<F, S>>
where
    G: AsView<Element = F, Shape = S>,
    X: AsView + Holds<F>,
    S: Shape + AcceptsShape<X::Shape>,
{
    let (gate, x) = (gate.view(), Operand::<F>::same(x));
    x.check_shape("x", &gate.shape().extents())?;
    let mut result = Tensor::unwritten(gate.device(), gate.shape())?;
    let output = Operand::of(Tensor::view_mut(&mut result).0);
    launch(activation, [Operand::of(gate), x, output]).map_err(named("gated"))?;
    Ok(result)
}

fn launch<F: Real>(
    activation: Activation,
    operands @ [gate, x, y]: [Operand<'_, F>; 3],
) -> Result<()> {
    let rank = y.extents.len();
    let is_one_row = operands
        .iter()
        .all(|operand| operand.merged(0..rank).is_some());
    let cuts = [0, if is_one_row { 0 } else { rank - 1 }];
    let [gate_copy, x_copy, unused] = &mut [const { None }; 3];
    let (gate, x) = (&gate.folded(cuts, gate_copy)?, &x.folded(cuts, x_copy)?);
    let y = &mut ViewMut(y.folded(cuts, unused)?);
    with_activation!(activation, activation => match y.shape().2 {
        ..=256 => gate_rows::<32, 64>::launch(gate, x, activation, y),
        _ => gate_rows::<1, 2048>::launch(gate, x, activation, y),
    })
}
