//! Forward convolution in one, two and three dimensions.

mod blocks;
mod kernels;
mod layouts;
mod plan;

pub use layouts::{ChannelsFirst, ChannelsLast, ConvLayouts, ConvShapes, GroupedConvShapes};

use std::marker::PhantomData;

use super::folding::{Operand, agree};
use super::{AcceptsShape, Activation, Epilogue, Holds, OpDescription};
use crate::element::Real;
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::shape::{Extents, shaped};
use plan::Problem;

/// Keeps a kernel's coordinates from wrapping back into the input.
const LARGEST_STEP: usize = 1 << 24;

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
    /// For the input and the result, and for the filter.
    channels_last: [bool; 2],
    groups: usize,
    stride: [usize; RANK],
    padding: [usize; RANK],
    dilation: [usize; RANK],
    bias: Option<Operand<'a, F>>,
    addend: Option<Operand<'a, F>>,
    activation: Activation,
    epilogue: E,
    marker: PhantomData<(S, Out)>,
}

/// Moves the channels from last place to second, if they are last.
fn channels_first<F: Real>(mut operand: Operand<'_, F>, channels_last: bool) -> Operand<'_, F> {
    operand.extents[1..].rotate_right(channels_last.into());
    operand.strides[1..].rotate_right(channels_last.into());
    operand
}

fn invalid<T>(problem: String, fix: &'static str) -> Result<T> {
    Err(Error::InvalidArgument {
        op: "convolution",
        problem,
        fix,
    })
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
            channels_last,
            groups,
            stride: [1; RANK],
            padding: [0; RANK],
            dilation: [1; RANK],
            bias: None,
            addend: None,
            activation: Activation::Identity,
            epilogue: (),
            marker: PhantomData,
        }
    }
}

impl<'a, F: Real, S: Shape, Out: Dim, const RANK: usize, E> Conv<'a, F, S, Out, RANK, E> {
    /// The step between two results, along each spatial axis. The default is 1.
    pub fn stride(self, stride: [usize; RANK]) -> Self {
        Self { stride, ..self }
    }

    /// The zeros on both sides of each spatial axis. The default is none.
    pub fn padding(self, padding: [usize; RANK]) -> Self {
        Self { padding, ..self }
    }

    /// The step between two of the filter's taps, along each spatial axis. The default is 1.
    pub fn dilation(self, dilation: [usize; RANK]) -> Self {
        Self { dilation, ..self }
    }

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
            channels_last: self.channels_last,
            groups: self.groups,
            stride: self.stride,
            padding: self.padding,
            dilation: self.dilation,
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
        let mut result = Tensor::unwritten(self.input.device(), shaped(&extents)?)?;
        problem.launch(
            self.epilogue,
            channels_first(
                Operand::of(Tensor::view_mut(&mut result).0),
                self.channels_last[0],
            ),
        )?;
        Ok(result)
    }

    /// The layouts and padding, and the kernel and tiles that [`run`](Self::run) would choose.
    pub fn describe(&self) -> Result<OpDescription> {
        Ok(self
            .problem()?
            .0
            .describe(self.channels_last, &self.padding))
    }

    /// Checks the run-time extents, and gives those of the result.
    fn problem(&self) -> Result<(Problem<'a, F>, Extents)> {
        let (input, filter, groups) = (self.input.extents, self.filter.extents, self.groups);
        if groups == 0 || !input[1].is_multiple_of(groups) || !filter[0].is_multiple_of(groups) {
            let problem = format!(
                "{} input and {} output channels don't make {groups} groups",
                input[1], filter[0]
            );
            return invalid(problem, "use a number of groups that divides both");
        }
        agree(
            "convolution",
            "input channels per group",
            ("input", input[1] / groups),
            ("filter", filter[1]),
        )?;
        if let Some(bias) = self.bias {
            agree(
                "convolution",
                Out::NAME.unwrap_or("Out"),
                ("filter", filter[0]),
                ("bias", bias.extents[0]),
            )?;
        }
        for (name, values, least) in [
            ("stride", self.stride, 1),
            ("dilation", self.dilation, 1),
            ("padding", self.padding, 0),
        ] {
            if values
                .iter()
                .any(|value| !(least..=LARGEST_STEP).contains(value))
            {
                return invalid(
                    format!("the {name} is {values:?}"),
                    "keep strides and dilations above 0, and all figures within 2^24",
                );
            }
        }
        let mut result = input;
        result[1] = filter[0];
        for axis in 0..RANK {
            let (padded, taps) = (input[axis + 2] + 2 * self.padding[axis], filter[axis + 2]);
            let reach = taps
                .saturating_sub(1)
                .saturating_mul(self.dilation[axis])
                .saturating_add(1);
            if taps == 0 || reach > padded {
                let problem = format!(
                    "the filter's {taps} taps span {reach} along spatial axis {axis}, where the padded input has {padded}"
                );
                return invalid(
                    problem,
                    "use a filter that is not empty and that fits, or more padding",
                );
            }
            result[axis + 2] = (padded - reach) / self.stride[axis] + 1;
        }
        result.element_count()?;
        let problem = Problem::new(self, &result[2..]);
        result[1..].rotate_left(self.channels_last[0].into());
        self.addend
            .iter()
            .try_for_each(|addend| addend.check_shape("addend", &result))?;
        Ok((problem, result))
    }
}

pub mod public {
    pub use super::{ChannelsFirst, ChannelsLast, Conv, ConvLayouts, ConvShapes, GroupedConvShapes};
}
