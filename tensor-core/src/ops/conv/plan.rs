//! Lays a convolution out for its kernels, and chooses among them.

use super::blocks::{NARROW, Operands, Sizes, WIDE};
use super::kernels::{Geometry, direct_conv, tiled_conv};
use super::{Conv, channels_first};
use crate::element::Real;
use crate::error::Result;
use crate::ops::activation::with_activation;
use crate::ops::folding::{Operand, View3};
use crate::ops::matmul::BUSY;
use crate::ops::pipelines::{self, Blocking};
use crate::ops::{Activation, Epilogue, OpDescription, OperandDescription};
use crate::prelude::*;

type View4<'a, F> = View<'a, F, (usize, usize, usize, usize)>;
type View6<'a, F> = View<'a, F, (usize, usize, usize, usize, usize, usize)>;

/// A convolution whose extents have been checked. Every operand has its channels first.
pub(super) struct Problem<'a, F> {
    input: Operand<'a, F>,
    filter: Operand<'a, F>,
    bias: Option<Operand<'a, F>>,
    addend: Option<Operand<'a, F>>,
    groups: usize,
    geometry: Geometry,
    activation: Activation,
    /// For the result, in memory.
    has_channels_last: bool,
}

/// Declares [`Choice`] from a table of tiles, whose figures both launch and describe the kernel.
macro_rules! choices {
    ($($choice:ident => tiled_conv<$rows:literal, $columns:literal, $steps:literal $(, $rest:literal)*>,)*) => {
        #[derive(Clone, Copy)]
        enum Choice {
            Direct,
            $($choice,)*
        }

        impl Choice {
            fn tile(self) -> Option<[usize; 3]> {
                match self {
                    Self::Direct => None,
                    $(Self::$choice => Some([$rows, $columns, $steps]),)*
                }
            }
        }

        impl<F: Real> Problem<'_, F> {
            fn launch_chosen(
                &self,
 epilogue: impl Epilogue,
                bias: &View<'_, F, (usize, usize)>,
                addend: &View4<'_, F>,
                result: &mut ViewMut<'_, F, (usize, usize, usize, usize)>,
            ) -> Result<()> {
                let input = &self.grouped(self.input, 1);
                match self.choose() {
                    Choice::Direct => {
                        let filter = &self.grouped(self.filter, 0);
                        direct_conv::launch(input, filter, bias, addend, self.geometry, epilogue, result)
                    }
                    $(Choice::$choice => tiled_conv::<$rows, $columns, $steps $(, $rest)*>::launch(
                        input, &self.matrices(&mut None)?, bias, addend, self.geometry, epilogue, result,
                    ),)*
                }
            }
        }
    };
}

choices! {
    Small => tiled_conv<32, 32, 16, 1, 1>,
    Medium => tiled_conv<64, 64, 8, 2, 1>,
    Large => tiled_conv<128, 64, 8, 2, 2>,
}

/// Figures for the spatial axes, with `filler` for the outer ones that are missing.
fn spatial(figures: &[usize], filler: usize) -> [usize; 3] {
    let mut all = [filler; 3];
    all[3 - figures.len()..].copy_from_slice(figures);
    all
}

impl<'a, F: Real> Problem<'a, F> {
    pub fn new<S, Out, const RANK: usize, E>(
        conv: &Conv<'a, F, S, Out, RANK, E>,
        result: &[usize],
    ) -> Self {
        let words =
            |figures: &[usize], filler| spatial(figures, filler).map(|figure| figure as u32);
        // Without channels there is nothing to sum, however many taps there are.
        let taps = match conv.filter.extents[1] {
            0 => &[],
            _ => &conv.filter.extents[2..],
        };
        let geometry = Geometry {
            stride: words(&conv.stride, 1),
            padding: words(&conv.padding, 0),
            dilation: words(&conv.dilation, 1),
            taps: words(taps, 1),
            result: words(result, 1),
        };
        let addend = conv
            .addend
            .map(|addend| channels_first(addend, conv.channels_last[0]));
        Self {
            input: conv.input,
            filter: conv.filter,
            bias: conv.bias,
            addend,
            groups: conv.groups,
            geometry,
            activation: conv.activation,
            has_channels_last: conv.channels_last[0],
        }
    }

    fn choose(&self) -> Choice {
        let (outs, pixels) = (
            self.filter.extents[0] / self.groups,
            self.geometry.result.iter().product::<u32>() as usize,
        );
        let tiles = |side: usize| {
            self.input.extents[0] * self.groups * outs.div_ceil(side) * pixels.div_ceil(side)
        };
        match outs {
            ..8 => Choice::Direct,
            _ if outs.min(pixels) > 64 && tiles(128) >= 3 * BUSY / 2 => Choice::Large,
            // With few channels, the smallest tile's depth would be mostly zeros.
            _ if outs.min(pixels) > 32 && (tiles(64) >= BUSY || self.filter.extents[1] <= 8) => {
                Choice::Medium
            }
            _ => Choice::Small,
        }
    }

    /// `None` where a hand-scheduled kernel is quicker: without a pipeline, and where a group has so
    /// few channels that a block would be mostly zeros.
    fn blocking(&self) -> Option<Blocking<Sizes>> {
        let (outs, ins) = (self.filter.extents[0] / self.groups, self.filter.extents[1]);
        let pixels = self.geometry.result.iter().product::<u32>() as usize;
        let (table, has_channels) = match size_of::<F>() {
            2 => (NARROW, ins.min(outs) >= 8 && ins.is_multiple_of(4)),
            _ => (
                WIDE,
                outs >= 48 && 8 * ins >= 7 * ins.next_multiple_of(32) && ins > 0,
            ),
        };
        let [rows, columns] = if self.has_channels_last {
            [pixels, outs]
        } else {
            [outs, pixels]
        };
        let products = self.input.extents[0] * self.groups;
        pipelines::quickest(self.input.device(), table, [products, rows, columns])
            .filter(|_| has_channels)
    }

    /// The input. Narrow elements are gathered in runs of channels, so it is copied if they lie apart.
    fn gathered<'b>(&self, copy: &'b mut Option<Tensor<F, (usize,)>>) -> Result<Operand<'b, F>>
    where
        'a: 'b,
    {
        let mut input = self.input;
        if size_of::<F>() > 2 || input.strides[1] == 1 {
            return Ok(input);
        }
        input.extents[1..].rotate_left(1);
        input.strides[1..].rotate_left(1);
        let mut copied = Operand::of(Tensor::view(copy.insert(input.copied()?)));
        (copied.extents, copied.strides) = (input.extents, input.extents.row_major_strides());
        Ok(channels_first(copied, true))
    }

    /// Splits channel axis `axis` into groups, and gives every operand three spatial axes.
    fn grouped<'b>(&self, operand: Operand<'b, F>, axis: usize) -> View6<'b, F> {
        let (extents, strides, per_group) = (
            operand.extents,
            operand.strides,
            operand.extents[axis] / self.groups,
        );
        let (mut outer, mut outer_strides) = (
            [extents[0], extents[1], extents[1]],
            [strides[0], strides[1], strides[1]],
        );
        outer[axis..axis + 2].copy_from_slice(&[self.groups, per_group]);
        outer_strides[axis..axis + 2].copy_from_slice(&[per_group * strides[axis], strides[axis]]);
        let (([a, b, c], [d, e, f]), [z, y, x]) = (
            (outer, spatial(&extents[2..], 1)),
            spatial(&strides[2..], 0),
        );
        operand.laid_out(
            (a, b, c, d, e, f),
            [
                outer_strides[0],
                outer_strides[1],
                outer_strides[2],
                z,
                y,
                x,
            ],
        )
    }

    /// `(Batch, Groups, Out, Pixels)`, from `(Batch, Channels, Pixels)`.
    fn by_pixel<'b>(&self, view: View3<'b, F>) -> View4<'b, F> {
        let ((batch, channels, pixels), strides) = (view.shape(), view.strides());
        let outs = channels / self.groups;
        Operand::of(view).laid_out(
            (batch, self.groups, outs, pixels),
            [strides[0], outs * strides[1], strides[1], strides[2]],
        )
    }

    /// The filter as a matrix `(Out, In)` for each group and tap. Unless its channels are
    /// contiguous, it is copied so that they are: it is small, and every workgroup reads it.
    fn matrices<'b>(&self, copy: &'b mut Option<Tensor<F, (usize,)>>) -> Result<View3<'b, F>>
    where
        'a: 'b,
    {
        let mut filter = Operand::of(self.grouped(self.filter, 0)).swapped(1, 2);
        filter.extents[1..].rotate_left(2);
        filter.strides[1..].rotate_left(2);
        let view = match filter.try_folded([4, 5]) {
            Some(view) if filter.strides[4..].contains(&1) => view,
            _ => filter.fold_copy([4, 5], copy)?,
        };
        Ok(view.transpose::<1, 2>())
    }

    pub fn launch(&self, epilogue: impl Epilogue, result: Operand<'_, F>) -> Result<()> {
        let blocking = self.blocking().map(|blocking| blocking.choice);
        with_activation!(self.activation, first => self.launch_with(blocking, (first, epilogue), result))
    }

    pub(super) fn launch_with(
        &self,
        sizes: Option<Sizes>,
        epilogue: impl Epilogue,
        result: Operand<'_, F>,
    ) -> Result<()> {
        let [addend_copy, unused, input_copy, filter_copy] = &mut [const { None }; 4];
        let outs = self.filter.extents[0] / self.groups;
        let mut result = ViewMut(self.by_pixel(result.folded([1, 2], unused)?));
        let addend = self.addend.map(|addend| addend.folded([1, 2], addend_copy));
        let addend = addend.transpose()?.map(|addend| self.by_pixel(addend));
        let bias = self.bias.map(|bias| {
            bias.laid_out(
                (self.groups, outs),
                [outs * bias.strides[0], bias.strides[0]],
            )
        });
        if pipelines::ARE_POSSIBLE
            && let Some(sizes) = sizes
        {
            let operands = Operands {
                input: self.grouped(self.gathered(input_copy)?, 1),
                filter: self.matrices(filter_copy)?,
                bias,
                addend,
                geometry: self.geometry,
                has_channels_last: self.has_channels_last,
            };
            return operands.launch(sizes, epilogue, result);
        }
        let addend = &addend.unwrap_or(self.input.nothing::<_, 4>((0, 0, 0, 0)));
        let bias = &bias.unwrap_or(self.input.nothing::<_, 2>((0, 0)));
        self.launch_chosen(epilogue, bias, addend, &mut result)
    }

    pub fn describe(&self, channels_last: [bool; 2], padding: &[usize]) -> OpDescription {
        let tile = self
            .blocking()
            .map(|blocking| blocking.sizes)
            .or(self.choose().tile());
        let specialization = match (tile, self.geometry.taps) {
            (None, _) => "direct",
            // The filter is a matrix already, so it needs no copy.
            (_, [1, 1, 1]) => "1 x 1",
            _ => "implicit matmul",
        };
        let image = |name, mut operand: Operand<'_, F>, is_last| {
            operand.extents[1..].rotate_left(usize::from(is_last));
            OperandDescription::of(
                name,
                if is_last {
                    "channels last"
                } else {
                    "channels first"
                },
                operand,
            )
        };
        let mut operands = vec![
            image("input", self.input, channels_last[0]),
            image("filter", self.filter, channels_last[1]),
        ];
        operands.extend(
            self.bias
                .map(|bias| OperandDescription::of("bias", "per channel", bias)),
        );
        operands.extend(
            self.addend
                .map(|addend| image("addend", addend, channels_last[0])),
        );
        OpDescription {
            op: "convolution",
            operands,
            specialization,
            tile,
            padding: padding.to_vec(),
            activation: self.activation,
        }
    }
}
