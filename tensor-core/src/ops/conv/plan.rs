//! Lays a convolution out for its kernels, and chooses among them.

use super::blocks::{Operands, Sizes};
use super::images::{View4, View6, by_pixel, grouped, in_runs};
use super::kernels::{Geometry, direct_conv, tiled_conv};
use crate::element::Real;
use crate::error::Result;
use crate::ops::Epilogue;
use crate::ops::folding::{Operand, View3};
use crate::ops::matmul::BUSY;
use crate::ops::pipelines::{self, Blocking, Family};
use crate::prelude::*;

/// A convolution whose extents have been checked. Every operand has its channels first.
pub(super) struct Problem<'a, F> {
    pub input: Operand<'a, F>,
    /// `(Groups, Out, In)`, and three spatial axes.
    pub filter: Operand<'a, F>,
    pub bias: Option<Operand<'a, F>>,
    pub addend: Option<Operand<'a, F>>,
    pub geometry: Geometry,
    /// For the result, in memory.
    pub has_channels_last: bool,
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
                let input = &grouped(self.input, 1, self.channels()[0]);
                match self.choose() {
                    Choice::Direct => {
                        let (extents, strides) = self.filter.padded::<6>();
                        let filter: &View6<'_, F> = &self.filter.laid_out(extents.into(), strides);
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

impl<'a, F: Real> Problem<'a, F> {
    /// The groups, and the output and input channels of each.
    fn channels(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.filter.extents[axis])
    }

    fn choose(&self) -> Choice {
        let [groups, outs, ins] = self.channels();
        let pixels = self.geometry.result.iter().product::<u32>() as usize;
        let tiles = |side: usize| {
            self.input.extents[0] * groups * outs.div_ceil(side) * pixels.div_ceil(side)
        };
        match outs {
            ..8 => Choice::Direct,
            _ if outs.min(pixels) > 64 && tiles(128) >= 3 * BUSY / 2 => Choice::Large,
            // With few channels, the smallest tile's depth would be mostly zeros.
            _ if outs.min(pixels) > 32 && (tiles(64) >= BUSY || ins <= 8) => Choice::Medium,
            _ => Choice::Small,
        }
    }

    /// `None` where a hand-scheduled kernel is quicker: without a pipeline or fragments, and where
    /// a group has so few channels that a block would be mostly zeros.
    fn blocking(&self) -> Option<Blocking<Sizes>> {
        let [groups, outs, ins] = self.channels();
        let pixels = self.geometry.result.iter().product::<u32>() as usize;
        let device = self.input.device();
        let family = Family::of::<F>(device)
            .or(pipelines::has_large_fragments::<F>(device).then_some(Family::Fragments))?;
        let has_channels = match family {
            Family::Narrow => ins.min(outs) >= 8 && ins.is_multiple_of(4),
            Family::Wide => outs >= 48 && 8 * ins >= 7 * ins.next_multiple_of(32) && ins > 0,
            Family::Cores => outs >= 8 && ins > 0,
            // One tap doesn't repay the copy that puts the channels last.
            Family::Fragments if !self.has_channels_last && self.geometry.taps == [1; 3] => false,
            Family::Fragments => ins.min(outs) > 32 && ins.is_multiple_of(4),
        };
        let [rows, columns] = if self.has_channels_last {
            [pixels, outs]
        } else {
            [outs, pixels]
        };
        let products = self.input.extents[0] * groups;
        pipelines::quickest(device, Sizes::table(family), [products, rows, columns])
            .filter(|_| has_channels)
    }

    pub fn has_blocks(&self) -> bool {
        self.blocking().is_some()
    }

    pub fn tile(&self) -> Option<[usize; 3]> {
        let sizes = self.blocking().map(|blocking| blocking.sizes);
        sizes.or(self.choose().tile())
    }

    /// The filter as a matrix `(Out, In)` for each group and tap. Unless its channels are
    /// contiguous, it is copied so that they are: it is small, and every workgroup reads it.
    fn matrices<'b>(&self, copy: &'b mut Option<Tensor<F, (usize,)>>) -> Result<View3<'b, F>>
    where
        'a: 'b,
    {
        let mut filter = self.filter.swapped(1, 2);
        filter.extents[1..].rotate_left(2);
        filter.strides[1..].rotate_left(2);
        let view = match filter.try_folded([4, 5]) {
            Some(view) if filter.strides[4..].contains(&1) => view,
            _ => filter.fold_copy([4, 5], copy)?,
        };
        Ok(view.transpose::<1, 2>())
    }

    pub fn launch(&self, epilogue: impl Epilogue, result: Operand<'_, F>) -> Result<()> {
        let [addend_copy, unused, input_copy, filter_copy] = &mut [const { None }; 4];
        let [groups, outs, _] = self.channels();
        let mut result = ViewMut(by_pixel(result.folded([1, 2], unused)?, groups));
        let addend = self.addend.map(|addend| addend.folded([1, 2], addend_copy));
        let addend = addend.transpose()?.map(|addend| by_pixel(addend, groups));
        let bias = self
            .bias
            .map(|bias| bias.laid_out((groups, outs), [outs * bias.strides[0], bias.strides[0]]));
        if const { pipelines::ARE_POSSIBLE || Family::Fragments.is_possible::<F>() }
            && let Some(blocking) = self.blocking()
        {
            let operands = Operands {
                input: grouped(in_runs(self.input, input_copy)?, 1, groups),
                filter: self.matrices(filter_copy)?,
                bias,
                addend,
                geometry: self.geometry,
                has_channels_last: self.has_channels_last,
            };
            return operands.launch(blocking.choice, epilogue, result);
        }
        let addend = &addend.unwrap_or(self.input.nothing::<_, 4>((0, 0, 0, 0)));
        let bias = &bias.unwrap_or(self.input.nothing::<_, 2>((0, 0)));
        self.launch_chosen(epilogue, bias, addend, &mut result)
    }
}
