//! Transposed convolution, which is the input's gradient with a size of its own choosing.

use std::marker::PhantomData;

use super::checks::{TransposedShapes, same_device};
use super::describe::{Named, Summary};
use super::images::{channels_first, to_layout};
use super::phases::Spread;
use super::settings::{Settings, invalid, setters};
use super::{ChannelsFirst, ConvLayouts};
use crate::element::Real;
use crate::error::Result;
use crate::ops::description::ConvDirection;
use crate::ops::folding::{Operand, agree};
use crate::ops::{AcceptsShape, Holds, OpDescription};
use crate::prelude::*;
use crate::shape::{Extents, shaped};

/// A transposed convolution over `RANK` spatial axes, as PyTorch's `conv_transpose2d` and its kin.
///
/// Each of the input's elements adds a multiple of the filter to the result, a stride on from the
/// one before. Padding is what is then cut off the result's ends.
///
/// ```
/// use tensor_core::ops::ConvTranspose;
/// use tensor_core::prelude::*;
///
/// dims!(Batch, In = 1, Out = 1);
/// let device = Device::auto()?;
/// let signal = Tensor::from_slice(&device, (Batch(1), In, 3), &[2.0f32, 4.0, 8.0])?;
/// let tent = Tensor::from_slice(&device, (In, Out, 3), &[0.5, 1.0, 0.5])?;
/// let doubled = ConvTranspose::new(&signal, &tent).stride([2]).padding([1]).run()?;
/// assert_eq!(doubled.to_vec()?, [2.0, 3.0, 4.0, 6.0, 8.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "nothing is computed until `run`"]
pub struct ConvTranspose<'a, F, S, Out, const RANK: usize> {
    /// With the channels first, whatever the layout in memory.
    input: Operand<'a, F>,
    filter: Operand<'a, F>,
    bias: Option<Operand<'a, F>>,
    settings: Settings,
    output_padding: [usize; RANK],
    marker: PhantomData<(S, Out)>,
}

impl<'a, F: Real, S: Shape, Out: Dim, const RANK: usize> ConvTranspose<'a, F, S, Out, RANK> {
    /// Spreads `input`, of shape `(Batch, In, ..)`, through `filter`, of shape `(In, Out, ..)`.
    pub fn new<X, W>(input: &'a X, filter: &'a W) -> Self
    where
        X: AsView<Element = F>,
        W: AsView + Holds<F>,
        (ChannelsFirst, ChannelsFirst):
            TransposedShapes<X::Shape, W::Shape, Parts = (S, Out, [usize; RANK])>,
    {
        let settings = Settings::new::<RANK>([false; 2], 1);
        Self::of(
            Operand::of(input.view()),
            Operand::<F>::same(filter),
            settings,
        )
    }

    /// As [`new`](Self::new), where `layouts` says where the input and the filter have their
    /// channels. With its channels last, the filter is `(In, .., Out)`.
    pub fn with_layouts<X, W, Layouts: ConvLayouts>(
        input: &'a X,
        filter: &'a W,
        _layouts: Layouts,
    ) -> Self
    where
        X: AsView<Element = F>,
        W: AsView + Holds<F>,
        Layouts::Checked: TransposedShapes<X::Shape, W::Shape, Parts = (S, Out, [usize; RANK])>,
    {
        let settings = Settings::new::<RANK>(Layouts::CHANNELS_LAST, 1);
        Self::of(
            Operand::of(input.view()),
            Operand::<F>::same(filter),
            settings,
        )
    }

    /// As [`with_layouts`](Self::with_layouts), in `groups` of channels. The filter has only one
    /// group's output channels, so the result's are a `usize`.
    pub fn grouped<X, W, Layouts: ConvLayouts>(
        input: &'a X,
        filter: &'a W,
        _layouts: Layouts,
        groups: usize,
    ) -> Self
    where
        X: AsView<Element = F>,
        W: AsView + Holds<F>,
        Layouts::Checked: TransposedShapes<X::Shape, W::Shape, Grouped = (S, Out, [usize; RANK])>,
    {
        let settings = Settings::new::<RANK>(Layouts::CHANNELS_LAST, groups);
        Self::of(
            Operand::of(input.view()),
            Operand::<F>::same(filter),
            settings,
        )
    }

    fn of(input: Operand<'a, F>, filter: Operand<'a, F>, settings: Settings) -> Self {
        Self {
            input: channels_first(input, settings.channels_last[0]),
            filter: channels_first(filter, settings.channels_last[1]),
            bias: None,
            settings,
            output_padding: [0; RANK],
            marker: PhantomData,
        }
    }

    setters!();

    /// Lengthens the result at the end of each spatial axis, by less than the stride or the
    /// dilation. That picks among the sizes that a [`Conv`](super::Conv) takes to the input's.
    pub fn output_padding(self, output_padding: [usize; RANK]) -> Self {
        Self {
            output_padding,
            ..self
        }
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

    /// Queues the work. The result has the input's layout, and `usize` spatial extents.
    pub fn run(self) -> Result<Tensor<F, S>> {
        let spread = self.spread()?;
        let shape: S = shaped(&to_layout(spread.result, self.settings.channels_last[0]))?;
        spread.run()?.reshape(shape)
    }

    /// The layouts and options, and the kernel and tiles that [`run`](Self::run) would choose.
    pub fn describe(&self) -> Result<OpDescription> {
        let spread = self.spread()?;
        let (tile, parts) = spread.plan();
        let mut operands = vec![
            Named::Image("input", self.input.extents),
            Named::Filter("filter", self.filter.extents),
        ];
        operands.extend(self.bias.map(|bias| Named::Bias(bias.extents)));
        let summary = Summary {
            direction: ConvDirection::Transposed,
            element: F::TYPE,
            operands: &operands,
            result: Named::Image("result", spread.result),
            taps: &self.filter.extents[2..],
            tile,
            parts,
        };
        Ok(summary.describe(&self.settings))
    }

    fn spread(&self) -> Result<Spread<'a, F>> {
        let extents = [&self.input.extents, &self.filter.extents];
        let result = result_of(&self.settings, extents, &self.output_padding)?;
        same_device(("input", self.input), ("filter", self.filter))?;
        if let Some(bias) = self.bias {
            same_device(("input", self.input), ("bias", bias))?;
            agree(
                "convolution",
                Out::NAME.unwrap_or("Out"),
                ("result", result[1]),
                ("bias", bias.extents[0]),
            )?;
        }
        Ok(Spread {
            source: self.input,
            filter: self.filter,
            bias: self.bias,
            settings: self.settings,
            result,
        })
    }
}

/// Checks the run-time extents, and gives those of the result. All have their channels first.
fn result_of(
    settings: &Settings,
    [input, filter]: [&Extents; 2],
    output_padding: &[usize],
) -> Result<Extents> {
    let groups = settings.groups;
    if groups == 0 || !input[1].is_multiple_of(groups) {
        let problem = format!("{} input channels don't make {groups} groups", input[1]);
        return invalid(problem, "use a number of groups that divides them");
    }
    agree(
        "convolution",
        "input channels",
        ("input", input[1]),
        ("filter", filter[0]),
    )?;
    settings.check_steps()?;
    let mut result = input.with(1, filter[1].saturating_mul(groups));
    for (axis, &extra) in output_padding.iter().enumerate() {
        let stride = settings.stride[axis];
        if extra >= stride.max(settings.dilation[axis]) {
            return invalid(
                format!("the output padding is {output_padding:?}"),
                "keep it below the stride or the dilation",
            );
        }
        let [places, taps] = [input, filter].map(|extents| extents[axis + 2]);
        let last_start = places.saturating_sub(1).saturating_mul(stride);
        let whole = last_start.saturating_add(settings.reach(axis, taps));
        let cut = settings.both_paddings(axis);
        result[axis + 2] = whole.saturating_add(extra).saturating_sub(cut);
        if [places, taps, result[axis + 2]].contains(&0) {
            let problem = format!(
                "{places} positions and {taps} taps leave nothing along spatial axis {axis}, once padding has cut off {cut}"
            );
            return invalid(
                problem,
                "use an input and a filter that are not empty there, or less padding",
            );
        }
    }
    result.element_count()?;
    Ok(result)
}
