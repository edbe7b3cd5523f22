//! Rotary position embeddings.

use super::folding::{Operand, agree};
use super::operand::named;
use crate::element::Real;
use crate::error::{Error, Result};
use crate::gate::{Check, Never, Pass};
use crate::prelude::*;

/// Which elements of a head turn together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, DeviceValue)]
#[non_exhaustive]
pub enum Pairing {
    /// Each of the first half with its twin in the second, as in Hugging Face's checkpoints.
    Halves,
    /// Each even element with the next, as in Meta's checkpoints and GGUF files.
    Neighbours,
}

#[diagnostic::on_unimplemented(
    message = "`rotary` can't take heads of shape `{X}` with positions `{P}` and frequencies `{F}`",
    label = "expected `(Batch, Tokens, Heads, Head)`, `(Batch, Tokens)` and `(Pairs,)`",
    note = "`split_axis` makes heads of a projection, and `broadcast` repeats positions over a batch"
)]
pub trait RotaryShapes<X, P, F> {}

#[diagnostic::do_not_recommend]
impl<B: Dim, T: Dim, H: Dim, D: Dim, Pairs: Dim> RotaryShapes<(B, T, H, D), (B, T), (Pairs,)>
    for Check
{
}

// These keep the check open until rustc has seen all three arguments.
#[diagnostic::do_not_recommend]
impl<X, P> RotaryShapes<X, P, Never> for Check {}

#[diagnostic::do_not_recommend]
impl<X, P> RotaryShapes<X, P, Pass> for Check {}

#[kernel]
fn turn_pairs<F: Real, Batch, Tokens, Heads, Head, Pairs>(
    #[strided] x: &Tensor<F, (Batch, Tokens, Heads, Head)>,
    #[strided] positions: &Tensor<u32, (Batch, Tokens)>,
    #[strided] frequencies: &Tensor<f32, (Pairs,)>,
    pairing: Pairing,
    #[each] y: &mut Tensor<F, (Batch, Tokens, Heads, Head)>,
) {
    let (batch, token, head, place) = y.index();
    let own = place as u32;
    let (pair, is_first, gap) = match pairing {
        Pairing::Halves => (select(own < Pairs, own, own - Pairs), own < Pairs, Pairs),
        Pairing::Neighbours => (own / 2, own % 2 == 0, 1),
    };
    let mut result = x[(batch, token, head, place)];
    if pair < Pairs {
        let twin = x.get_or(
            (batch, token, head, select(is_first, own + gap, own - gap)),
            0.0,
        );
        let (sin, cos) = (positions[(batch, token)] as f32 * frequencies[pair]).sin_cos();
        result = (result as f32 * cos + twin as f32 * select(is_first, -sin, sin)) as F;
    }
    y.write(result);
}

/// Turns pairs of each head's elements, by their token's position times their own frequency.
///
/// `x` has shape `(Batch, Tokens, Heads, Head)`, `positions` `(Batch, Tokens)`, and `frequencies`
/// `(Pairs,)`, in radians for each position. Only the first `2 * Pairs` elements of a head turn. The
/// result keeps the role of `x`.
///
/// ```
/// use tensor_core::ops::Pairing;
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (1, 1, 1, 2), &[1.0f32, 0.0])?;
/// let positions = Tensor::from_slice(&device, (1, 1), &[2])?;
/// let frequencies = Tensor::from_slice(&device, (1,), &[std::f32::consts::FRAC_PI_4])?;
/// let y = ops::rotary(&x, &positions, &frequencies, Pairing::Halves)?.to_vec()?;
/// assert!(y[0].abs() < 1e-6 && (y[1] - 1.0).abs() < 1e-6);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn rotary<X, P, T>(
    x: &X,
    positions: &P,
    frequencies: &T,
    pairing: Pairing,
) -> Result<Tensor<X::Element, X::Shape, X::Role>>
where
    X: AsView<Element: Real>,
    P: AsView + super::Holds<u32>,
    T: AsView + super::Holds<f32>,
    Check: RotaryShapes<X::Shape, P::Shape, T::Shape>,
{
    let (x, positions) = (x.view(), Operand::<u32>::same(positions));
    let frequencies = Operand::<f32>::same(frequencies).as_vector();
    let mut result = Tensor::unwritten(x.device(), x.shape())?;
    let output = Operand::of(Tensor::view_mut(&mut result).0);
    launch([Operand::of(x), output], positions, &frequencies, pairing).map_err(named("rotary"))?;
    Ok(result)
}

fn launch<F: Real>(
    operands @ [x, _]: [Operand<'_, F>; 2],
    positions: Operand<'_, u32>,
    frequencies: &View<'_, f32, (usize,)>,
    pairing: Pairing,
) -> Result<()> {
    let [batch, tokens, heads, head] = x.padded().0;
    agree(
        "rotary",
        "Batch",
        ("x", batch),
        ("positions", positions.extents[0]),
    )?;
    agree(
        "rotary",
        "Tokens",
        ("x", tokens),
        ("positions", positions.extents[1]),
    )?;
    if frequencies.len() > head / 2 {
        return Err(Error::InvalidArgument {
            op: "rotary",
            problem: format!(
                "there are {} frequencies, but a head of {head} has only {} pairs",
                frequencies.len(),
                head / 2
            ),
            fix: "give one frequency for each pair of elements",
        });
    }
    let shape = (batch, tokens, heads, head);
    let [x, y] = operands.map(|operand| operand.laid_out(shape, operand.padded::<4>().1));
    let positions = positions.laid_out((batch, tokens), positions.padded::<2>().1);
    turn_pairs::launch(&x, &positions, frequencies, pairing, &mut ViewMut(y))
}
