//! Chooses a kernel for the filter's gradient, splits its sum into parts, and adds those up.

mod kernels;

use super::images::{Shape5, View4, View6, by_pixel, grouped, in_runs};
use super::settings::Settings;
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::Operand;
use crate::ops::matmul::BUSY;
use crate::ops::pipelines::{self, Family, blockings};
use crate::prelude::*;
use crate::shape::Extents;
use kernels::{Patches, correlate_blocks, correlate_directly};

blockings! {
    Sizes, launch_in;
    Narrow {
        Large: 128 x 128 x 64, 128, 120;
        Small: 64 x 64 x 64, 128, 60;
    }
    Wide {
        LargeWide: 128 x 64 x 32, 128, 620;
        SmallWide: 64 x 64 x 32, 128, 380;
    }
    Cores {
        OnCores: 128 x 64 x 64, 128, 100;
    }
}

/// The tiles for a device without a pipeline, which fit the least shared memory.
const PLAIN: [usize; 3] = [64, 64, 16];
const LITTLE: [usize; 3] = [32, 32, 32];

/// A part is worth its partial sums if it has so many turns, or in the direct kernel so many terms.
const LEAST_TURNS: usize = 4;
const LEAST_TERMS: usize = 16;
const MOST_WAVES: usize = 8;
/// About this many invocations keep a large GPU busy.
const BUSY_INVOCATIONS: usize = 2048 * BUSY;

#[derive(Clone, Copy)]
enum Blocks {
    Pipelined(Sizes),
    Plain,
    Little,
}

#[derive(Clone, Copy)]
enum Choice {
    /// The steps through the images and the pixels.
    Direct([usize; 2]),
    Blocks {
        blocks: Blocks,
        tile: [usize; 3],
        is_flat: bool,
        /// The turns of one part.
        share: usize,
    },
}

/// The turns for each part of a sum, with which `tiles` such sums end soonest. Workgroups run in
/// waves of `slots`, and storing and adding a partial sum takes as long as `overhead` turns.
fn share_of(turns: usize, tiles: usize, slots: usize, overhead: usize) -> usize {
    let shares = (0..=MOST_WAVES).map(|waves| {
        let parts = (waves * slots / tiles).min(turns / LEAST_TURNS);
        turns.div_ceil(parts.max(1))
    });
    let time = |&share: &usize| {
        let waves = (tiles * turns.div_ceil(share)).div_ceil(slots);
        waves as u64 * (share + overhead) as u64
    };
    shares.min_by_key(time).unwrap_or(turns)
}

/// A filter's gradient whose extents have been checked. All channels are first.
pub(super) struct Correlation<'a, F> {
    pub input: Operand<'a, F>,
    pub gradient: Operand<'a, F>,
    pub filter: Extents,
    pub settings: Settings,
}

impl<F: Real> Correlation<'_, F> {
    /// The groups, a group's output and input channels, and the taps.
    fn weights(&self) -> [usize; 4] {
        let groups = self.settings.groups;
        let taps = self.filter[2..].iter().product();
        [groups, self.filter[0] / groups, self.filter[1], taps]
    }

    /// The kernel, and the parts of its sum. `None` if there is nothing to sum.
    fn choose(&self) -> Option<(Choice, usize)> {
        if self.filter.contains(&0) || self.input.extents.contains(&0) {
            return None;
        }
        let [groups, outs, ins, taps] = self.weights();
        let images = self.gradient.extents[0];
        let pixels: usize = self.gradient.extents[2..].iter().product();
        if outs < 8 {
            let wanted = BUSY_INVOCATIONS.div_ceil(groups * outs * ins * taps);
            let wanted = wanted.min(images * pixels / LEAST_TERMS).max(1);
            let steps = [(wanted / pixels).max(1), wanted.min(pixels)];
            return Some((Choice::Direct(steps), steps[0] * steps[1]));
        }
        let device = self.input.device();
        let is_narrow = size_of::<F>() == 2;
        // Flat columns waste none of a block, but each element has its own place to find, and
        // narrow ones can't be copied in runs.
        let is_flat = match pipelines::of(device) {
            Some(_) if is_narrow => ins < 16 || ins % 2 == 1,
            _ => taps > 1 && 4 * ins < 3 * ins.next_multiple_of(64),
        };
        let [layers, columns] = if is_flat {
            [1, taps * ins]
        } else {
            [taps, ins]
        };
        let family = Family::of::<F>(device);
        // The sum is split until it fills the device, so only the whole amount of work matters.
        let products = groups * layers * BUSY;
        let quickest = family.and_then(|family| {
            pipelines::quickest(device, Sizes::table(family), [products, outs, columns])
        });
        let (blocks, tile) = match quickest {
            Some(own) if family != Some(Family::Wide) || outs > 32 => {
                (Blocks::Pipelined(own.choice), own.sizes)
            }
            _ if outs.min(columns) > 32 => (Blocks::Plain, PLAIN),
            _ => (Blocks::Little, LITTLE),
        };
        let (slots, overhead) = match blocks {
            // Two workgroups share a multiprocessor, and a turn on tensor cores is short.
            Blocks::Pipelined(_) => (
                2 * device.target().multiprocessors as usize,
                if is_narrow { 24 } else { 3 },
            ),
            _ => (8 * BUSY, 3),
        };
        let tiles = groups * layers * outs.div_ceil(tile[0]) * columns.div_ceil(tile[1]);
        let turns = images * pixels.div_ceil(tile[2]);
        let share = share_of(turns, tiles, slots, overhead);
        let choice = Choice::Blocks {
            blocks,
            tile,
            is_flat,
            share,
        };
        Some((choice, turns.div_ceil(share)))
    }

    /// The tile, and the parts of the sum.
    pub fn plan(&self) -> (Option<[usize; 3]>, usize) {
        match self.choose() {
            Some((Choice::Blocks { tile, .. }, parts)) => (Some(tile), parts),
            Some((Choice::Direct(_), parts)) => (None, parts),
            None => (None, 0),
        }
    }

    /// The gradient's elements, in the filter's layout.
    pub fn run(&self) -> Result<Tensor<F, (usize,)>> {
        match self.choose() {
            Some((choice, parts)) => self.run_in(choice, parts),
            None => Tensor::zeros(self.input.device(), (self.filter.element_count()?,)),
        }
    }

    fn run_in(&self, choice: Choice, parts: usize) -> Result<Tensor<F, (usize,)>> {
        let len = self.filter.element_count()?;
        let sums = self.partial_sums(choice, parts)?;
        let total = match sums.shape() {
            (1, _, 1) => sums.reshape((len,))?,
            (1, ..) => ops::sum(&sums.reshape((len, parts))?, DynAxis::new(1))?,
            _ => ops::sum(&sums.reshape((parts, len))?, DynAxis::new(0))?,
        };
        let [groups, outs, ins, taps] = self.weights();
        let [out_stride, tap_stride] = match choice {
            Choice::Blocks { is_flat: false, .. } => [ins, outs * ins],
            _ => [taps * ins, ins],
        };
        let group_stride = outs * taps * ins;
        let (shape, strides) = match self.settings.channels_last[1] {
            true => (
                (groups, outs, taps, ins),
                [group_stride, out_stride, tap_stride, 1],
            ),
            false => (
                (groups, outs, ins, taps),
                [group_stride, out_stride, 1, tap_stride],
            ),
        };
        let total = Operand::of(total.view()).laid_out(shape, strides);
        total.cast::<F>()?.reshape((len,))
    }

    /// The parts lie along the first axis or the last, and the weights between them.
    fn partial_sums(
        &self,
        choice: Choice,
        parts: usize,
    ) -> Result<Tensor<f32, (usize, usize, usize)>> {
        let [groups, outs, ins, taps] = self.weights();
        let len = groups * outs * ins * taps;
        let [input_copy, gradient_copy] = &mut [const { None }; 2];
        let gradient = by_pixel(self.gradient.folded([1, 2], gradient_copy)?, groups);
        let input = match choice {
            Choice::Blocks {
                blocks: Blocks::Pipelined(_),
                is_flat: false,
                ..
            } => in_runs(self.input, input_copy)?,
            _ => self.input,
        };
        let input = grouped(input, 1, groups).permute::<0, 1, 3, 4, 5, 2>();
        match choice {
            Choice::Direct([images, pixels]) => {
                let [outer, inner] = match self.settings.channels_last[0] {
                    true => [parts, 1],
                    false => [1, parts],
                };
                let shape = (outer, groups, outs, taps * ins, inner);
                let mut sums = Tensor::unwritten(self.input.device(), shape)?;
                let steps = (images as u32, pixels as u32);
                correlate_directly::launch(&input, &gradient, self.patches(), steps, &mut sums)?;
                sums.reshape((outer, len, inner))
            }
            Choice::Blocks {
                blocks,
                is_flat,
                share,
                ..
            } => {
                let launch = match is_flat {
                    true => Self::in_blocks::<true>,
                    false => Self::in_blocks::<false>,
                };
                launch(self, blocks, [parts, share], &input, &gradient)?.reshape((parts, len, 1))
            }
        }
    }

    fn patches<const IS_FLAT: bool>(&self) -> Patches<IS_FLAT> {
        let geometry = self.settings.geometry(&self.filter, &self.gradient.extents);
        Patches::new(geometry, self.filter[1])
    }

    fn in_blocks<const IS_FLAT: bool>(
        &self,
        blocks: Blocks,
        [parts, share]: [usize; 2],
        input: &View6<'_, F>,
        gradient: &View4<'_, F>,
    ) -> Result<Tensor<f32, Shape5>> {
        let [groups, outs, ins, taps] = self.weights();
        let [layers, columns] = if IS_FLAT {
            [1, taps * ins]
        } else {
            [taps, ins]
        };
        let shape = (parts, groups, layers, outs, columns);
        let mut sums = Tensor::unwritten(self.input.device(), shape)?;
        let patches = self.patches::<IS_FLAT>();
        let share = share as u32;
        match blocks {
            Blocks::Pipelined(sizes) if pipelines::ARE_POSSIBLE => launch_in!(
                sizes,
                F,
                correlate_blocks(input, gradient, patches, share, &mut sums)
            ),
            Blocks::Little => {
                correlate_blocks::<{ LITTLE[0] }, { LITTLE[1] }, { LITTLE[2] }, 64>::launch(
                    input, gradient, patches, share, &mut sums,
                )
            }
            _ => correlate_blocks::<{ PLAIN[0] }, { PLAIN[1] }, { PLAIN[2] }, 128>::launch(
                input, gradient, patches, share, &mut sums,
            ),
        }?;
        Ok(sums)
    }
}

#[cfg(test)]
mod tests;
