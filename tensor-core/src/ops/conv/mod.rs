//! Convolution in one, two and three dimensions: forward, transposed, and its two gradients.

mod blocks;
mod by_filter;
mod checks;
mod describe;
mod gradients;
mod images;
mod kernels;
mod layouts;
mod phases;
mod plan;
mod settings;
mod transposed;

pub use gradients::{ConvFilterGradient, ConvInputGradient, Gradient};
pub(super) use images::channels_first;
pub use layouts::{ChannelsFirst, ChannelsLast, ConvLayouts, ConvShapes, GroupedConvShapes};
pub use transposed::ConvTranspose;

use std::marker::PhantomData;

use super::activation::with_activation;
use super::description::ConvDirection;
use super::folding::{Operand, agree};
use super::{AcceptsShape, Activation, Epilogue, Holds, OpDescription};
use crate::element::Real;
use crate::error::Result;
use crate::prelude::*;
use crate::shape::{Extents, shaped};
use describe::{Named, Summary};
use images::{grouped, to_layout};
use plan::Problem;
use settings::{Settings, setters};

/// A convolution over `RANK` spatial axes, as PyTorch's `conv1d`, `conv2d` or `conv3d`, with an
/// optional bias, addend, activation and [`Epilogue`] in the same pass.
///
/// The result has the input's layout, the filter's output channels, and `usize` spatial extents.
///
/// ```
/// use tensor_core::ops::Conv;
/// use tensor_core::prelude::*;
///
/// dims!(Batch, In = 1, Out = 1);
/// let device = Device::auto()?;
/// let signal = Tensor::from_slice(&device, (Batch(1), In, 4), &[1.0f32, 2.0, 3.0, 4.0])?;
/// let filter = Tensor::from_slice(&device, (Out, In, 3), &[1.0, 1.0, 1.0])?;
/// assert_eq!(Conv::new(&signal, &filter).padding([1]).run()?.to_vec()?, [3.0, 6.0, 9.0, 7.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "nothing is computed until `run`"]
pub struct Conv<'a, F, S, Out, const RANK: usize, E = ()> {
    /// With the channels first, whatever the layout in memory.
    input: Operand<'a, F>,
    filter: Operand<'a, F>,
    settings: Settings,
    bias: Option<Operand<'a, F>>,
    addend: Option<Operand<'a, F>>,
    activation: Activation,
    epilogue: E,
    marker: PhantomData<(S, Out)>,
}

impl<'a, F: Real, S: Shape, Out: Dim, const RANK: usize> Conv<'a, F, S, Out, RANK> {
    /// Convolves `input`, of shape `(Batch, In, ..)`, with `filter`, of shape `(Out, In, ..)`.
    pub fn new<X, W>(input: &'a X, filter: &'a W) -> Self
    where
        X: AsView<Element = F>,
        W: AsView + Holds<F>,
        (ChannelsFirst, ChannelsFirst):
            ConvShapes<X::Shape, W::Shape, Parts = (S, Out, [usize; RANK])>,
    {
        Self::of(
            Operand::of(input.view()),
            Operand::<F>::same(filter),
            [false; 2],
            1,
        )
    }

    /// As [`new`](Self::new), where `layouts` says where the input and the filter have their channels.
    pub fn with_layouts<X, W, Layouts: ConvLayouts>(
        input: &'a X,
        filter: &'a W,
        _layouts: Layouts,
    ) -> Self
    where
        X: AsView<Element = F>,
        W: AsView + Holds<F>,
        Layouts::Checked: ConvShapes<X::Shape, W::Shape, Parts = (S, Out, [usize; RANK])>,
    {
        Self::of(
            Operand::of(input.view()),
            Operand::<F>::same(filter),
            Layouts::CHANNELS_LAST,
            1,
        )
    }

    /// As [`with_layouts`](Self::with_layouts), in `groups` of channels. The filter has only one
    /// group's input channels, so that dimension is compared at run time.
    pub fn grouped<X, W, Layouts: ConvLayouts>(
        input: &'a X,
        filter: &'a W,
        _layouts: Layouts,
        groups: usize,
    ) -> Self
    where
        X: AsView<Element = F>,
        W: AsView + Holds<F>,
        Layouts::Checked: GroupedConvShapes<X::Shape, W::Shape, Parts = (S, Out, [usize; RANK])>,
    {
        Self::of(
            Operand::of(input.view()),
            Operand::<F>::same(filter),
            Layouts::CHANNELS_LAST,
            groups,
        )
    }

    fn of(
        input: Operand<'a, F>,
        filter: Operand<'a, F>,
        channels_last: [bool; 2],
        groups: usize,
    ) -> Self {
        Self {
            input: channels_first(input, channels_last[0]),
            filter: channels_first(filter, channels_last[1]),
            settings: Settings::new::<RANK>(channels_last, groups),
            bias: None,
            addend: None,
            activation: Activation::Identity,
            epilogue: (),
            marker: PhantomData,
        }
    }
}

impl<'a, F: Real, S: Shape, Out: Dim, const RANK: usize, E> Conv<'a, F, S, Out, RANK, E> {
    setters!();

    /// Adds one value to each output channel.
    pub fn bias<T: AsView + Holds<F>>(self, bias: &'a T) -> Self
    where
        (Out,): AcceptsShape<T::Shape>,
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
    pub fn epilogue<Last>(self, epilogue: Last) -> Conv<'a, F, S, Out, RANK, (E, Last)> {
        Conv {
            input: self.input,
            filter: self.filter,
            settings: self.settings,
            bias: self.bias,
            addend: self.addend,
            activation: self.activation,
            epilogue: (self.epilogue, epilogue),
            marker: PhantomData,
        }
    }

    /// Queues the convolution.
    pub fn run(self) -> Result<Tensor<F, S>>
    where
        E: Epilogue,
    {
        let (problem, extents) = self.problem()?;
        let is_last = self.settings.channels_last[0];
        let shape = shaped(&to_layout(extents, is_last))?;
        let result = Tensor::unwritten(self.input.device(), shape)?;
        let target = channels_first(Operand::of(Tensor::view(&result)), is_last);
        with_activation!(self.activation, first => problem.launch((first, self.epilogue), target))?;
        Ok(result)
    }

    /// The layouts and options, and the kernel and tiles that [`run`](Self::run) would choose.
    pub fn describe(&self) -> Result<OpDescription> {
        let (problem, result) = self.problem()?;
        let mut operands = vec![
            Named::Image("input", self.input.extents),
            Named::Filter("filter", self.filter.extents),
        ];
        operands.extend(self.bias.map(|bias| Named::Bias(bias.extents)));
        operands.extend(self.addend.map(|_| Named::Image("addend", result)));
        let summary = Summary {
            direction: ConvDirection::Forward,
            element: F::TYPE,
            operands: &operands,
            result: Named::Image("result", result),
            taps: &self.filter.extents[2..],
            tile: problem.tile(),
            parts: 1,
        };
        Ok(OpDescription {
            activation: self.activation,
            ..summary.describe(&self.settings)
        })
    }

    /// Checks the run-time extents, and gives those of the result, with its channels first.
    fn problem(&self) -> Result<(Problem<'a, F>, Extents)> {
        let settings = &self.settings;
        let is_last = settings.channels_last[0];
        let result = settings.result(&self.input.extents, &self.filter.extents)?;
        if let Some(bias) = self.bias {
            agree(
                "convolution",
                Out::NAME.unwrap_or("Out"),
                ("filter", result[1]),
                ("bias", bias.extents[0]),
            )?;
        }
        if let Some(addend) = self.addend {
            addend.check_shape("addend", &to_layout(result, is_last))?;
        }
        let problem = Problem {
            input: self.input,
            filter: Operand::of(grouped(self.filter, 0, settings.groups)),
            bias: self.bias,
            addend: self.addend.map(|addend| channels_first(addend, is_last)),
            geometry: settings.geometry(&self.filter.extents, &result),
            has_channels_last: is_last,
        };
        Ok((problem, result))
    }
}
