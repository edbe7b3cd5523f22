//! A linear layer without a bias, whose weights may have another type than its input.

mod dense;
mod few;
mod quantized;

use super::LinearShapes;
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::{Operand, agree};
use crate::ops::operand::named;
use crate::ops::{AcceptsShape, Activation, Holds};
use crate::prelude::*;
use few::Few;

type Matrix<'a, F> = View<'a, F, (usize, usize)>;

/// The weights of a [`Projection`]: a tensor or view of any float type, or a
/// [`Quantized`](crate::quantized::Quantized) matrix.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be the weights of a projection",
    label = "expected a tensor or view of floats, or a `Quantized` matrix"
)]
pub trait Weights: sealed::Products {
    /// `(Out, In)`.
    type Shape: Shape;
    /// The role that the result takes.
    type Role: Role;

    #[doc(hidden)]
    fn weights_shape(&self) -> Self::Shape;
}

mod sealed {
    use super::{Device, Few, Matrix, Real, Result, Tensor};

    pub trait Products {
        /// Up to this many rows go to [`few`](Self::few).
        fn few_rows<F: Real>(device: &Device) -> usize;

        /// How many buffers a kernel needs for one matrix.
        const BUFFERS: u32;

        fn few<F: Real>(
            &self,
            gate: Option<&Self>,
            few: Few<'_, F>,
        ) -> Result<Tensor<F, (usize, usize)>>;

        fn many<F: Real>(&self, x: Matrix<'_, F>) -> Result<Tensor<F, (usize, usize)>>;
    }
}

/// `x` of shape `(.., In)` times the transpose of weights of shape `(Out, In)`, with the steps that
/// stand around it in a language model. For a few rows all of them are one launch, which reads the
/// weights at the memory's speed.
///
/// The weights may be of another float type than `x`, or quantised, and no converted copy is made.
/// Floats count as if cast to the type of `x`, which the result has too, and sums are in `f32`.
/// The result takes the weights' role.
///
/// ```
/// use tensor_core::ops::{Activation, Projection};
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (2,), &[4.0f32, -4.0])?;
/// let gain = Tensor::from_slice(&device, (2,), &[1.0, 2.0])?;
/// let up = Tensor::from_slice(&device, (2, 2), &[5.0, 1.0, 1.0, 1.0].map(bf16::from_f32))?;
/// let gate = Tensor::from_slice(&device, (2, 2), &[2.0, 0.0, 0.0, 1.0].map(bf16::from_f32))?;
/// let layer = Projection::new(&x, &up).rms_norm(&gain, 0.0).gated(Activation::Relu, &gate);
/// assert_eq!(ops::round(&layer.add(&x).run()?)?.to_vec()?, [10.0, -4.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[must_use = "nothing is computed until `run`"]
pub struct Projection<'a, F, In, S, W> {
    x: Operand<'a, F>,
    weights: &'a W,
    norm: Option<(Operand<'a, F>, f32)>,
    gate: Option<(Activation, &'a W)>,
    addend: Option<Operand<'a, F>>,
    shape: S,
    input: std::marker::PhantomData<In>,
}

impl<'a, F: Real, In: Shape, S: Shape, W: Weights> Projection<'a, F, In, S, W> {
    /// The product alone.
    pub fn new<X>(x: &'a X, weights: &'a W) -> Self
    where
        X: AsView<Element = F, Shape = In>,
        In: LinearShapes<W::Shape, Product = S>,
    {
        Self {
            x: Operand::of(x.view()),
            weights,
            norm: None,
            gate: None,
            addend: None,
            shape: x.view().shape().projected(weights.weights_shape()),
            input: std::marker::PhantomData,
        }
    }

    /// Passes `x` through [`rms_norm`](crate::ops::rms_norm) first.
    pub fn rms_norm<G: AsView + Holds<F>>(self, gain: &'a G, epsilon: f32) -> Self
    where
        (In::Last,): AcceptsShape<G::Shape>,
    {
        let norm = Some((Operand::<F>::same(gain), epsilon));
        Self { norm, ..self }
    }

    /// Multiplies the product by the activation of a second one, with `gate` for its weights.
    pub fn gated(self, activation: Activation, gate: &'a W) -> Self {
        let gate = Some((activation, gate));
        Self { gate, ..self }
    }

    /// Adds a tensor of the result's shape, last of all.
    #[expect(
        clippy::should_implement_trait,
        reason = "it sets an option, and computes nothing"
    )]
    pub fn add<T: AsView + Holds<F>>(self, addend: &'a T) -> Self
    where
        S: AcceptsShape<T::Shape>,
    {
        let addend = Some(Operand::<F>::same(addend));
        Self { addend, ..self }
    }

    /// Queues the projection.
    pub fn run(self) -> Result<Tensor<F, S, W::Role>> {
        self.check()?;
        let [x_copy, addend_copy] = &mut [None, None];
        let x = as_matrix(self.x, x_copy)?;
        let addend = self.addend.map(|addend| as_matrix(addend, addend_copy));
        let rows = self
            .rows(x, addend.transpose()?)
            .map_err(named("project"))?;
        Ok(rows.reshape(self.shape)?.with_role(W::Role::default()))
    }

    fn check(&self) -> Result<()> {
        let width = ("x", self.x.extents[In::RANK - 1]);
        let weights = self.weights.weights_shape().extents();
        agree("project", "In", width, ("weight", weights[1]))?;
        if let Some((gain, _)) = self.norm {
            agree("project", "In", width, ("gain", gain.extents[0]))?;
        }
        if let Some((_, gate)) = self.gate {
            let gate = gate.weights_shape().extents();
            agree("project", "In", width, ("gate", gate[1]))?;
            agree("project", "Out", ("weight", weights[0]), ("gate", gate[0]))?;
        }
        let check_addend =
            |addend: Operand<'_, F>| addend.check_shape("addend", &self.shape.extents());
        self.addend.map_or(Ok(()), check_addend)
    }

    fn rows(
        &self,
        x: Matrix<'_, F>,
        addend: Option<Matrix<'_, F>>,
    ) -> Result<Tensor<F, (usize, usize)>> {
        let norm = self.norm.map(|(gain, epsilon)| (gain.as_vector(), epsilon));
        let is_few = x.shape().0 <= W::few_rows::<F>(x.device());
        // Two matrices, and `x`, the gain, the addend and the result.
        if is_few && 2 * W::BUFFERS + 4 <= x.device().target().buffers {
            let few = Few {
                x,
                gain: norm.map(|norm| norm.0),
                epsilon: norm.map_or(0.0, |norm| norm.1),
                activation: self.gate.map_or(Activation::Identity, |gate| gate.0),
                addend,
            };
            return self.weights.few(self.gate.map(|gate| gate.1), few);
        }
        let normal = norm
            .map(|(gain, epsilon)| ops::rms_norm(&x, &gain, epsilon))
            .transpose()?;
        let x = normal.as_ref().map_or(x, |normal| normal.view().loosened());
        let product = |weights: &W| match is_few {
            true => weights.few(None, Few::plain(x)),
            false => weights.many(x),
        };
        let mut y = product(self.weights)?;
        if let Some((activation, gate)) = self.gate {
            y = ops::gated(activation, &product(gate)?, &y)?;
        }
        match addend {
            Some(addend) => ops::add(&y, &addend),
            None => Ok(y),
        }
    }
}

/// All axes but the last as one. If the strides don't allow that, `copy` gets a contiguous copy.
fn as_matrix<'a, F: Real>(
    operand: Operand<'a, F>,
    copy: &'a mut Option<Tensor<F, (usize,)>>,
) -> Result<Matrix<'a, F>> {
    let folded = Operand::of(operand.folded([0, operand.extents.len() - 1], copy)?);
    let ([_, rows, columns], [_, down, across]) = folded.padded();
    Ok(folded.laid_out((rows, columns), [down, across]))
}

/// A linear layer without a bias: a [`Projection`] with none of its options.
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
pub fn project<F: Real, X, W: Weights, S: Shape>(x: &X, weight: &W) -> Result<Tensor<F, S, W::Role>>
where
    X: AsView<Element = F, Shape: LinearShapes<W::Shape, Product = S>>,
{
    Projection::new(x, weight).run()
}
