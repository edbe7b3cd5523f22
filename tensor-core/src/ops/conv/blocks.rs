//! Convolution on blocks: for each tap, a product of the filter with a gathered patch of the input.

use super::kernels::Geometry;
use crate::block::Block;
use crate::element::Real;
use crate::error::Result;
use crate::ops::Epilogue;
use crate::ops::folding::View3;
use crate::ops::pipelines::blockings;
use crate::prelude::*;

/// A geometry of which only the last `AXES` axes matter. Finding the input's elements
/// takes longer than multiplying them, so each axis counts.
#[derive(Clone, Copy, DeviceValue)]
struct Window<const AXES: usize>(Geometry);

/// The input under one tap of a pixel.
#[device_fn]
fn under_tap<F: Real, B, G, C, const AXES: usize>(
    input: &Tensor<F, (B, G, C, usize, usize, usize)>,
    Window(geometry): Window<AXES>,
    (batch, group, channel): (u32, u32, u32),
    (pixel, tap): (u32, [u32; 3]),
) -> F {
    let (z, y, x) = geometry.coordinates(geometry.corner(pixel), tap);
    input.get_or((batch, group, channel, select(AXES == 3, z, 0), y, x), 0.0)
}

/// For a result whose channels are last.
#[kernel(workgroup = WORKGROUP)]
fn conv_by_pixel<
    F: Real,
    E: Epilogue,
    Batch,
    Groups,
    In,
    Out,
    Pixels,
    const AXES: usize,
    const HEIGHT: usize,
    const WIDTH: usize,
    const DEPTH: usize,
    const WORKGROUP: usize,
>(
    input: &Tensor<F, (Batch, Groups, In, usize, usize, usize)>,
    filter: &Tensor<F, (usize, Out, In)>,
    #[strided] bias: Option<&Tensor<F, (Groups, Out)>>,
    #[strided] addend: Option<&Tensor<F, (Batch, Groups, Pixels, Out)>>,
    (window, epilogue): (Window<AXES>, E),
    #[block(1, 1, HEIGHT, WIDTH)] result: &mut Tensor<F, (Batch, Groups, Pixels, Out)>,
) {
    let (batch, group, pixels, outs) = result.spans();
    let geometry = window.0;
    let mut sum = Block::full((pixels, outs), 0.0f32);
    for channels in filter.spans_along::<2, DEPTH>() {
        let mut next_tap = [0; 3];
        for number in 0..geometry.tap_count() {
            let tap = next_tap;
            geometry.advance(&mut next_tap);
            let patch = Block::from_fn((pixels, channels), |(pixel, channel)| {
                under_tap(
                    input,
                    window,
                    (batch as u32, group as u32, channel as u32),
                    (pixel as u32, tap),
                )
            });
            let matrix = group as u32 * geometry.tap_count() + number;
            sum += patch.dot(filter.load((matrix, outs, channels)).transpose());
        }
    }
    if let Some(bias) = bias {
        sum += bias.load((group, outs)).cast::<f32>();
    }
    if let Some(addend) = addend {
        sum += addend.load((batch, group, pixels, outs)).cast::<f32>();
    }
    result.store(sum.map(|sum| epilogue.apply(sum) as F));
}

/// The same, transposed, so that a result whose channels are first is stored along its rows.
#[kernel(workgroup = WORKGROUP)]
fn conv_by_channel<
    F: Real,
    E: Epilogue,
    Batch,
    Groups,
    In,
    Out,
    Pixels,
    const AXES: usize,
    const HEIGHT: usize,
    const WIDTH: usize,
    const DEPTH: usize,
    const WORKGROUP: usize,
>(
    input: &Tensor<F, (Batch, Groups, In, usize, usize, usize)>,
    filter: &Tensor<F, (usize, Out, In)>,
    #[strided] bias: Option<&Tensor<F, (Groups, Out)>>,
    #[strided] addend: Option<&Tensor<F, (Batch, Groups, Out, Pixels)>>,
    (window, epilogue): (Window<AXES>, E),
    #[block(1, 1, HEIGHT, WIDTH)] result: &mut Tensor<F, (Batch, Groups, Out, Pixels)>,
) {
    let (batch, group, outs, pixels) = result.spans();
    let geometry = window.0;
    let mut sum = Block::full((outs, pixels), 0.0f32);
    for channels in filter.spans_along::<2, DEPTH>() {
        let mut next_tap = [0; 3];
        for number in 0..geometry.tap_count() {
            let tap = next_tap;
            geometry.advance(&mut next_tap);
            let patch = Block::from_fn((channels, pixels), |(channel, pixel)| {
                under_tap(
                    input,
                    window,
                    (batch as u32, group as u32, channel as u32),
                    (pixel as u32, tap),
                )
            });
            let matrix = group as u32 * geometry.tap_count() + number;
            sum += filter.load((matrix, outs, channels)).dot(patch);
        }
    }
    if let Some(bias) = bias {
        sum += bias.load((group, outs)).cast::<f32>().transpose();
    }
    if let Some(addend) = addend {
        sum += addend.load((batch, group, outs, pixels)).cast::<f32>();
    }
    result.store(sum.map(|sum| epilogue.apply(sum) as F));
}

blockings! {
    Sizes, launch_in;
    Narrow {
        Large: 128 x 128 x 64, 128, 120;
        Tall: 128 x 64 x 64, 128, 90;
        Small: 64 x 64 x 64, 128, 60;
    }
    Wide {
        LargeWide: 128 x 64 x 32, 128, 620;
        SmallWide: 64 x 64 x 32, 128, 380;
    }
    Fragments {
        OnFragments: 64 x 64 x 64, 128, 100;
    }
    Cores {
        LargeOnCores: 128 x 128 x 64, 128, 100;
        SmallOnCores: 64 x 128 x 64, 128, 60;
    }
}

type Shape4 = (usize, usize, usize, usize);

/// A convolution's operands. The addend is `(Batch, Groups, Out, Pixels)`, as the result is.
pub(super) struct Operands<'a, F> {
    pub input: View<'a, F, (usize, usize, usize, usize, usize, usize)>,
    pub filter: View3<'a, F>,
    pub bias: Option<View<'a, F, (usize, usize)>>,
    pub addend: Option<View<'a, F, Shape4>>,
    pub geometry: Geometry,
    pub has_channels_last: bool,
}

impl<F: Real> Operands<'_, F> {
    pub fn launch(
        &self,
        sizes: Sizes,
        epilogue: impl Epilogue,
        result: ViewMut<'_, F, Shape4>,
    ) -> Result<()> {
        let Geometry {
            taps,
            result: sides,
            padding,
            ..
        } = self.geometry;
        if (taps[0], sides[0], padding[0]) == (1, 1, 0) {
            self.launch_with(sizes, (Window::<2>(self.geometry), epilogue), result)
        } else {
            self.launch_with(sizes, (Window::<3>(self.geometry), epilogue), result)
        }
    }

    fn launch_with<const AXES: usize>(
        &self,
        sizes: Sizes,
        scalars: (Window<AXES>, impl Epilogue),
        result: ViewMut<'_, F, Shape4>,
    ) -> Result<()> {
        let (input, filter, bias) = (&self.input, &self.filter, self.bias.as_ref());
        if self.has_channels_last {
            let addend = self.addend.map(|addend| addend.transpose::<2, 3>());
            let result = &mut result.transpose::<2, 3>();
            launch_in!(
                sizes,
                F,
                conv_by_pixel(input, filter, bias, addend.as_ref(), scalars, result)
            )
        } else {
            let (addend, result) = (self.addend.as_ref(), &mut { result });
            launch_in!(
                sizes,
                F,
                conv_by_channel(input, filter, bias, addend, scalars, result)
            )
        }
    }
}
