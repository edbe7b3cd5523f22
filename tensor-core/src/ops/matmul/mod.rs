//! Matrix products and linear projections.

mod blocks;
mod fragments;
mod panel;
mod plan;
mod project;
mod shapes;
mod skinny;
mod tiled;
pub(super) mod tiles;

pub(super) use plan::{BUSY, LAVISH_SHARED_BYTES};
pub use project::{Projection, Weights, project};
pub use shapes::{LinearShapes, MatmulShapes};

use super::folding::{Operand, agree};
use super::{AcceptsShape, Holds};
use super::{Activation, Epilogue, OpDescription};
use crate::element::Real;
use crate::error::Result;
use crate::prelude::*;
use plan::Problem;

/// A matrix product with an optional bias, addend, activation and [`Epilogue`], all in one pass.
///
/// It computes `epilogue(activation(a * b + bias + addend))`, accumulating in f32. A transposed view
/// is as fast an operand as a tensor. f16 runs on tensor cores where the device has them.
///
/// ```
/// use tensor_core::ops::{Activation, Matmul};
/// use tensor_core::prelude::*;
///
/// dims!(Tokens, In = 2, Out = 1);
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (Tokens(2), In), &[1.0f32, 2.0, -3.0, -4.0])?;
/// let weight = Tensor::from_slice(&device, (Out, In), &[1.0, 1.0])?;
/// let bias = Tensor::from_slice(&device, (Out,), &[0.5])?;
///
/// let layer = Matmul::linear(&x, &weight).bias(&bias).activation(Activation::Relu);
/// println!("{}", layer.describe()?);
/// assert_eq!(layer.run()?.to_vec()?, [3.5, 0.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "nothing is computed until `run`"]
pub struct Matmul<'a, F, S, R = Plain, E = ()> {
    a: Operand<'a, F>,
    /// With its last two axes as `(N, K)`.
    b: Operand<'a, F>,
    bias: Option<Operand<'a, F>>,
    addend: Option<Operand<'a, F>>,
    activation: Activation,
    epilogue: E,
    shape: S,
    role: R,
}

impl<'a, F: Real, S: Shape> Matmul<'a, F, S> {
    /// `a` of shape `(.., M, K)` times `b`, of shape `(K, N)` or with the same leading axes.
    pub fn new<A, B>(a: &'a A, b: &'a B) -> Self
    where
        A: AsView<Element = F, Shape: MatmulShapes<B::Shape, Product = S>>,
        B: AsView + Holds<F>,
    {
        let shape = a.view().shape().product(b.view().shape());
        Self::of(
            Operand::of(a.view()),
            Operand::<F>::same(b).swapped(B::Shape::RANK - 2, B::Shape::RANK - 1),
            shape,
        )
    }
}

impl<'a, F: Real, S: Shape, R: Role> Matmul<'a, F, S, R> {
    /// `x` of shape `(.., In)` times the transpose of `weight`, of shape `(Out, In)`. The result
    /// takes the weight's role.
    pub fn linear<X, W>(x: &'a X, weight: &'a W) -> Self
    where
        X: AsView<Element = F, Shape: LinearShapes<W::Shape, Product = S>>,
        W: AsView<Role = R> + Holds<F>,
    {
        Self::of(
            Operand::of(x.view()),
            Operand::<F>::same(weight),
            x.view().shape().projected(weight.view().shape()),
        )
    }

    fn of(a: Operand<'a, F>, b: Operand<'a, F>, shape: S) -> Self {
        Self {
            a,
            b,
            bias: None,
            addend: None,
            activation: Activation::Identity,
            epilogue: (),
            shape,
            role: R::default(),
        }
    }
}

impl<'a, F: Real, S: Shape, R: Role, E> Matmul<'a, F, S, R, E> {
    /// Adds `bias` to every row.
    pub fn bias<T: AsView + Holds<F>>(self, bias: &'a T) -> Self
    where
        (S::Last,): AcceptsShape<T::Shape>,
    {
        Self {
            bias: Some(Operand::<F>::same(bias)),
            ..self
        }
    }

    /// Adds a tensor of the result's shape, such as a residual.
    #[expect(
        clippy::should_implement_trait,
        reason = "it sets an option, and computes nothing"
    )]
    pub fn add<T: AsView + Holds<F>>(self, addend: &'a T) -> Self
    where
        S: AcceptsShape<T::Shape>,
    {
        Self {
            addend: Some(Operand::<F>::same(addend)),
            ..self
        }
    }

    /// Applies `activation` after the bias and the addend.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Applies an [`Epilogue`] last, after the activation and any earlier epilogue.
    // With a bound here as well as on `run`, one mistake would be two errors.
    pub fn epilogue<Last>(self, epilogue: Last) -> Matmul<'a, F, S, R, (E, Last)> {
        Matmul {
            a: self.a,
            b: self.b,
            bias: self.bias,
            addend: self.addend,
            activation: self.activation,
            epilogue: (self.epilogue, epilogue),
            shape: self.shape,
            role: self.role,
        }
    }

    /// Queues the product.
    pub fn run(self) -> Result<Tensor<F, S, R>>
    where
        E: Epilogue,
    {
        let mut copies = Default::default();
        let problem = self.problem(&mut copies)?;
        let mut result = Tensor::<F, S>::unwritten(self.a.device(), self.shape)?;
        problem.launch(self.epilogue, Operand::of(result.view_mut().0))?;
        Ok(result.with_role(self.role))
    }

    /// The operands, and the kernel and tiles that [`run`](Self::run) would choose for them.
    pub fn describe(&self) -> Result<OpDescription> {
        Ok(self.problem(&mut Default::default())?.describe())
    }

    /// Checks the run-time extents, and folds the leading axes into one batch.
    fn problem<'b>(
        &self,
        [a_copy, b_copy, addend_copy]: &'b mut [Option<Tensor<F, (usize,)>>; 3],
    ) -> Result<Problem<'b, F>>
    where
        'a: 'b,
    {
        let (a, b, result) = (self.a, self.b, self.shape.extents());
        let (rank, is_batched) = (result.len(), b.extents.len() > 2);
        agree(
            "matmul",
            "K",
            ("a", a.extents[rank - 1]),
            ("b", b.extents[b.extents.len() - 1]),
        )?;
        for axis in (0..rank.saturating_sub(2)).filter(|_| is_batched) {
            agree(
                "matmul",
                S::DIMS[axis].name.unwrap_or("batch"),
                ("a", a.extents[axis]),
                ("b", b.extents[axis]),
            )?;
        }
        if let Some(bias) = self.bias {
            agree(
                "matmul",
                "N",
                ("b", result[rank - 1]),
                ("bias", bias.extents[0]),
            )?;
        }
        self.addend
            .iter()
            .try_for_each(|addend| addend.check_shape("addend", &result))?;
        // One right operand serves every row, so without a batch all leading axes are rows.
        let cuts = [if is_batched { rank - 2 } else { 0 }, rank - 1];
        Ok(Problem {
            a: a.folded(cuts, a_copy)?,
            b: b.folded([b.extents.len() - 2, b.extents.len() - 1], b_copy)?,
            bias: self.bias.map(|bias| bias.as_vector()),
            addend: self
                .addend
                .map(|addend| addend.folded(cuts, addend_copy))
                .transpose()?,
            activation: self.activation,
        })
    }
}

/// The product of `a`, of shape `(.., M, K)`, and `b`, of shape `(K, N)` or with the same leading
/// axes. [`Matmul`] has more options.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let a = Tensor::from_slice(&Device::auto()?, (2, 2), &[1.0f32, 2.0, 3.0, 4.0])?;
/// assert_eq!(ops::matmul(&a, &a)?.to_vec()?, [7.0, 10.0, 15.0, 22.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn matmul<F: Real, A, B, S: Shape>(a: &A, b: &B) -> Result<Tensor<F, S>>
where
    A: AsView<Element = F, Shape: MatmulShapes<B::Shape, Product = S>>,
    B: AsView + Holds<F>,
{
    Matmul::new(a, b).run()
}

/// `x` times the transposed `weight`, plus `bias`, as PyTorch's `linear`. The result takes the
/// weight's role, so a query's weight makes a query.
///
/// ```
/// use tensor_core::ops::Query;
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (2,), &[1.0f32, 2.0])?;
/// let weight = Tensor::from_slice(&device, (1, 2), &[3.0, 4.0])?.with_role(Query);
/// let query: Tensor<_, _, Query> = ops::linear(&x, &weight, &Tensor::zeros(&device, (1,))?)?;
/// assert_eq!(query.to_vec()?, [11.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn linear<F: Real, X, W, B: AsView + Holds<F>, S: Shape>(
    x: &X,
    weight: &W,
    bias: &B,
) -> Result<Tensor<F, S, W::Role>>
where
    X: AsView<Element = F, Shape: LinearShapes<W::Shape, Product = S>>,
    W: AsView + Holds<F>,
    (S::Last,): AcceptsShape<B::Shape>,
{
    Matmul::linear(x, weight).bias(bias).run()
}
