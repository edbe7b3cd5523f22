//! A convolution's gradients, by its input and by its filter.

use std::marker::PhantomData;

use super::by_filter::Correlation;
use super::checks::{GradientRole, GradientShapes, same_device};
use super::describe::{Named, Summary};
use super::images::{channels_first, to_first, to_layout};
use super::phases::Spread;
use super::settings::{Settings, setters};
use super::{ChannelsFirst, ConvLayouts, ConvShapes, GroupedConvShapes};
use crate::element::Real;
use crate::error::Result;
use crate::gate::{After, Check};
use crate::ops::description::ConvDirection;
use crate::ops::folding::Operand;
use crate::ops::{Holds, OpDescription};
use crate::prelude::*;
use crate::shape::{Extents, shaped};

roles!(
    /// The role of a gradient, which keeps it apart from the tensor that it is the gradient by.
    pub Gradient,
);

/// The gradient of a [`Conv`](super::Conv) by its input, as PyTorch's `nn.grad.conv2d_input` and its kin.
///
/// It takes the input's shape, the filter, and the gradient by the result, which has the role
/// [`Gradient`]. Give it the options of the forward convolution.
///
/// ```
/// use tensor_core::ops::{ConvInputGradient, Gradient};
/// use tensor_core::prelude::*;
///
/// dims!(Batch, In = 1, Out = 1);
/// let device = Device::auto()?;
/// let filter = Tensor::from_slice(&device, (Out, In, 3), &[1.0f32, 2.0, 3.0])?;
/// let gradient = Tensor::from_slice(&device, (Batch(1), Out, 2), &[1.0, 10.0])?.with_role(Gradient);
/// let by_input = ConvInputGradient::new((Batch(1), In, 5), &filter, &gradient).stride([2]).run()?;
/// assert_eq!(by_input.to_vec()?, [1.0, 2.0, 13.0, 20.0, 30.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "nothing is computed until `run`"]
pub struct ConvInputGradient<'a, F, S, const RANK: usize> {
    /// With the channels first, whatever the layout in memory.
    input: Extents,
    filter: Operand<'a, F>,
    gradient: Operand<'a, F>,
    settings: Settings,
    marker: PhantomData<S>,
}

/// The gradient of a [`Conv`](super::Conv) by its filter, as PyTorch's `nn.grad.conv2d_weight` and its kin.
///
/// It takes the input, the filter's shape, and the gradient by the result, which has the role
/// [`Gradient`]. Give it the options of the forward convolution. It sums in `f32` and in a fixed
/// order, so its result repeats bit for bit.
///
/// ```
/// use tensor_core::ops::{ConvFilterGradient, Gradient};
/// use tensor_core::prelude::*;
///
/// dims!(Batch, In = 1, Out = 1);
/// let device = Device::auto()?;
/// let signal = Tensor::from_slice(&device, (Batch(1), In, 4), &[1.0f32, 2.0, 3.0, 4.0])?;
/// let gradient = Tensor::from_slice(&device, (Batch(1), Out, 2), &[1.0, 10.0])?.with_role(Gradient);
/// let by_filter = ConvFilterGradient::new(&signal, (Out, In, 3), &gradient).run()?;
/// assert_eq!(by_filter.to_vec()?, [21.0, 32.0, 43.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "nothing is computed until `run`"]
pub struct ConvFilterGradient<'a, F, S, const RANK: usize> {
    /// With the channels first, whatever the layout in memory.
    input: Operand<'a, F>,
    filter: Extents,
    gradient: Operand<'a, F>,
    settings: Settings,
    marker: PhantomData<S>,
}

/// The constructors of a gradient. Of the input and the filter, one is a shape `S` and the other a
/// tensor `T`. The role is checked first, so that swapped arguments give one error.
macro_rules! constructors {
    ($input:ty: $input_shape:ty, $filter:ty: $filter_shape:ty) => {
        /// For [`Conv::new`](super::Conv::new), where every tensor has its channels first.
        pub fn new<T, G, Gate, Y, Out>(input: $input, filter: $filter, gradient: &'a G) -> Self
        where
            T: AsView<Element = F>,
            G: AsView + Holds<F>,
            Check: GradientRole<G::Role, Ok = Gate>,
            (ChannelsFirst, ChannelsFirst): After<
                    Gate,
                    Same: ConvShapes<$input_shape, $filter_shape, Parts = (Y, Out, [usize; RANK])>,
                >,
            G::Shape: GradientShapes<(ChannelsFirst, ChannelsFirst), Y>,
        {
            let settings = Settings::new::<RANK>([false; 2], 1);
            Self::of(input, filter, Operand::<F>::same(gradient), settings)
        }

        /// For [`Conv::with_layouts`](super::Conv::with_layouts). `gradient` has the input's layout.
        pub fn with_layouts<T, G, Layouts: ConvLayouts, Gate, Y, Out>(
            input: $input,
            filter: $filter,
            gradient: &'a G,
            _layouts: Layouts,
        ) -> Self
        where
            T: AsView<Element = F>,
            G: AsView + Holds<F>,
            Check: GradientRole<G::Role, Ok = Gate>,
            Layouts::Checked: After<
                    Gate,
                    Same: ConvShapes<$input_shape, $filter_shape, Parts = (Y, Out, [usize; RANK])>,
                >,
            G::Shape: GradientShapes<Layouts, Y>,
        {
            let settings = Settings::new::<RANK>(Layouts::CHANNELS_LAST, 1);
            Self::of(input, filter, Operand::<F>::same(gradient), settings)
        }

        /// For [`Conv::grouped`](super::Conv::grouped). `gradient` has the input's layout.
        pub fn grouped<T, G, Layouts: ConvLayouts, Gate, Y, Out>(
            input: $input,
            filter: $filter,
            gradient: &'a G,
            _layouts: Layouts,
            groups: usize,
        ) -> Self
        where
            T: AsView<Element = F>,
            G: AsView + Holds<F>,
            Check: GradientRole<G::Role, Ok = Gate>,
            Layouts::Checked: After<
                    Gate,
                    Same: GroupedConvShapes<
                        $input_shape,
                        $filter_shape,
                        Parts = (Y, Out, [usize; RANK]),
                    >,
                >,
            G::Shape: GradientShapes<Layouts, Y>,
        {
            let settings = Settings::new::<RANK>(Layouts::CHANNELS_LAST, groups);
            Self::of(input, filter, Operand::<F>::same(gradient), settings)
        }
    };
}

/// Checks the forward convolution, and that `gradient` has the extents of its result.
fn check<F: Real>(
    settings: &Settings,
    [input, filter]: [&Extents; 2],
    mut gradient: Operand<'_, F>,
) -> Result<()> {
    let is_last = settings.channels_last[0];
    input.element_count()?;
    filter.element_count()?;
    let expected = to_layout(settings.result(input, filter)?, is_last);
    gradient.extents = to_layout(gradient.extents, is_last);
    gradient.check_shape("gradient", &expected)
}

impl<'a, F: Real, S: Shape, const RANK: usize> ConvInputGradient<'a, F, S, RANK> {
    constructors!(S: S, &'a T: T::Shape);
    setters!();

    fn of(
        input: S,
        filter: &'a impl AsView<Element = F>,
        gradient: Operand<'a, F>,
        settings: Settings,
    ) -> Self {
        let [images_last, filter_last] = settings.channels_last;
        Self {
            input: to_first(input.extents(), images_last),
            filter: channels_first(Operand::of(filter.view()), filter_last),
            gradient: channels_first(gradient, images_last),
            settings,
            marker: PhantomData,
        }
    }

    /// Queues the work. The result has the input's shape.
    pub fn run(self) -> Result<Tensor<F, S, Gradient>> {
        let shape: S = shaped(&to_layout(self.input, self.settings.channels_last[0]))?;
        Ok(self.spread()?.run()?.reshape(shape)?.with_role(Gradient))
    }

    /// The layouts and options, and the kernel and tiles that [`run`](Self::run) would choose.
    pub fn describe(&self) -> Result<OpDescription> {
        let (tile, parts) = self.spread()?.plan();
        let summary = Summary {
            direction: ConvDirection::InputGradient,
            element: F::TYPE,
            operands: &[
                Named::Filter("filter", self.filter.extents),
                Named::Image("gradient", self.gradient.extents),
            ],
            result: Named::Image("input's gradient", self.input),
            taps: &self.filter.extents[2..],
            tile,
            parts,
        };
        Ok(summary.describe(&self.settings))
    }

    fn spread(&self) -> Result<Spread<'a, F>> {
        let extents = [&self.input, &self.filter.extents];
        check(&self.settings, extents, self.gradient)?;
        same_device(("filter", self.filter), ("gradient", self.gradient))?;
        Ok(Spread {
            source: self.gradient,
            filter: self.filter,
            bias: None,
            settings: self.settings,
            result: self.input,
        })
    }
}

impl<'a, F: Real, S: Shape, const RANK: usize> ConvFilterGradient<'a, F, S, RANK> {
    constructors!(&'a T: T::Shape, S: S);
    setters!();

    fn of(
        input: &'a impl AsView<Element = F>,
        filter: S,
        gradient: Operand<'a, F>,
        settings: Settings,
    ) -> Self {
        let [images_last, filter_last] = settings.channels_last;
        Self {
            input: channels_first(Operand::of(input.view()), images_last),
            filter: to_first(filter.extents(), filter_last),
            gradient: channels_first(gradient, images_last),
            settings,
            marker: PhantomData,
        }
    }

    /// Queues the work. The result has the filter's shape.
    pub fn run(self) -> Result<Tensor<F, S, Gradient>> {
        let shape: S = shaped(&to_layout(self.filter, self.settings.channels_last[1]))?;
        Ok(self
            .correlation()?
            .run()?
            .reshape(shape)?
            .with_role(Gradient))
    }

    /// The layouts and options, and the kernel and tiles that [`run`](Self::run) would choose.
    pub fn describe(&self) -> Result<OpDescription> {
        let (tile, parts) = self.correlation()?.plan();
        let summary = Summary {
            direction: ConvDirection::FilterGradient,
            element: F::TYPE,
            operands: &[
                Named::Image("input", self.input.extents),
                Named::Image("gradient", self.gradient.extents),
            ],
            result: Named::Filter("filter's gradient", self.filter),
            taps: &self.filter[2..],
            tile,
            parts,
        };
        Ok(summary.describe(&self.settings))
    }

    fn correlation(&self) -> Result<Correlation<'a, F>> {
        let extents = [&self.input.extents, &self.filter];
        check(&self.settings, extents, self.gradient)?;
        same_device(("input", self.input), ("gradient", self.gradient))?;
        Ok(Correlation {
            input: self.input,
            gradient: self.gradient,
            filter: self.filter,
            settings: self.settings,
        })
    }
}
