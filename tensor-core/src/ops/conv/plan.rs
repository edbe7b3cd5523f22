//! Lays a convolution out for its kernels, and chooses among them.

use super::kernels::{Geometry, direct_conv, tiled_conv};
use super::{Conv, channels_first};
use crate::element::Real;
use crate::error::Result;
use crate::ops::activation::with_activation;
use crate::ops::folding::{Operand, View3};
use crate::ops::matmul::BUSY;
use crate::ops::{Activation, OpDescription, OperandDescription};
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
            fn launch_chosen<const ACTIVATION: u32>(
                &self,
                bias: &View<'_, F, (usize, usize)>,
                addend: &View4<'_, F>,
                result: &mut ViewMut<'_, F, (usize, usize, usize, usize)>,
            ) -> Result<()> {
                let input = &self.grouped(self.input, 1);
                match self.choose() {
                    Choice::Direct => {
                        let filter = &self.grouped(self.filter, 0);
                        direct_conv::<ACTIVATION>::launch(input, filter, bias, addend, self.geometry, result)
                    }
                    $(Choice::$choice => tiled_conv::<$rows, $columns, $steps, $($rest,)* ACTIVATION>::launch(
                        input, &self.matrices(&mut None)?, bias, addend, self.geometry, result,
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
    pub fn new<S, Out, const RANK: usize>(
        conv: &Conv<'a, F, S, Out, RANK>,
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

    /// Splits channel axis `axis` into groups, and gives every operand three spatial axes.
    fn grouped(&self, operand: Operand<'a, F>, axis: usize) -> View6<'a, F> {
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

    pub fn launch(&self, result: Operand<'_, F>) -> Result<()> {
        let mut addend_copy = None;
        let mut unused = None;
        let outs = self.filter.extents[0] / self.groups;
        let result = &mut ViewMut(self.by_pixel(result.folded([1, 2], &mut unused)?));
        let addend = self
            .addend
            .map(|addend| addend.folded([1, 2], &mut addend_copy))
            .transpose()?;
        let addend = &addend.map_or(self.input.nothing::<_, 4>((0, 0, 0, 0)), |addend| {
            self.by_pixel(addend)
        });
        let bias = self.bias.map(|bias| {
            bias.laid_out(
                (self.groups, outs),
                [outs * bias.strides[0], bias.strides[0]],
            )
        });
        let bias = &bias.unwrap_or(self.input.nothing::<_, 2>((0, 0)));
        with_activation!(self.activation, A => self.launch_chosen::<A>(bias, addend, result))
    }

    pub fn describe(&self, channels_last: [bool; 2], padding: &[usize]) -> OpDescription {
        let tile = self.choose().tile();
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
