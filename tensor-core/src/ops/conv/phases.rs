//! The input's gradient, and so transposed convolution, as forward convolutions.
//!
//! Under a stride, the positions that leave one remainder are all reached by the same taps. Each
//! such *phase* is a convolution of stride 1, which takes those taps backwards and has the filter's
//! two channel axes swapped. So no product with an inserted zero is ever computed.

use super::images::{Shape5, grouped, in_layout, in_runs, packed};
use super::kernels::Geometry;
use super::plan::Problem;
use super::settings::{Settings, spatial};
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::Operand;
use crate::prelude::*;
use crate::shape::Extents;

/// Evenly spaced positions along an axis.
#[derive(Clone, Copy)]
struct Comb {
    first: usize,
    step: usize,
    count: usize,
}

impl Comb {
    fn below(end: usize, first: usize, step: usize) -> Self {
        let count = end.saturating_sub(first).div_ceil(step);
        // A step that is never taken may be too long for a stride.
        let step = if count > 1 { step } else { 1 };
        Self { first, step, count }
    }
}

/// One phase of one axis.
#[derive(Clone, Copy)]
struct Phase {
    positions: Comb,
    taps: Comb,
    /// These two are often negative, and wrap as a kernel's coordinates do.
    padding: u32,
    dilation: u32,
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    match b {
        0 => a,
        _ => greatest_common_divisor(b, a % b),
    }
}

/// The phases that some tap reaches, starting with one that has the most taps.
fn phases([extent, taps, stride, padding, dilation]: [usize; 5]) -> Vec<Phase> {
    let shared = greatest_common_divisor(stride, dilation);
    let period = stride / shared;
    let phase = |tap: usize| {
        // Where this tap falls at the filter's first place.
        let start = tap as i64 * dilation as i64 - padding as i64;
        Phase {
            positions: Comb::below(extent, start.rem_euclid(stride as i64) as usize, stride),
            taps: Comb::below(taps, tap, period),
            padding: start.div_euclid(stride as i64) as u32,
            dilation: ((dilation / shared) as u32).wrapping_neg(),
        }
    };
    let all = (0..period.min(taps)).map(phase);
    all.filter(|phase| phase.positions.count > 0).collect()
}

/// The part of `operand` at `combs` of its last axes.
fn combed<'a, F: Real>(operand: Operand<'a, F>, combs: &[Comb]) -> Operand<'a, F> {
    let mut start = operand.laid_out((), []);
    let Operand {
        mut extents,
        mut strides,
        ..
    } = operand;
    for (axis, comb) in (extents.len() - combs.len()..).zip(combs) {
        start.offset += comb.first * strides[axis];
        extents[axis] = comb.count;
        strides[axis] *= comb.step;
    }
    let mut part = Operand::of(start);
    part.extents = extents;
    part.strides = strides;
    part
}

/// Spreads `source` through a filter. The extents have been checked, and all channels are first.
pub(super) struct Spread<'a, F> {
    pub source: Operand<'a, F>,
    /// As the forward convolution takes it, so its first axis is the source's channels.
    pub filter: Operand<'a, F>,
    pub bias: Option<Operand<'a, F>>,
    pub settings: Settings,
    pub result: Extents,
}

impl<'a, F: Real> Spread<'a, F> {
    /// Every combination of a phase from each of three axes.
    fn phases(&self) -> Vec<[Phase; 3]> {
        if self.source.extents.contains(&0) || self.result.contains(&0) {
            return Vec::new();
        }
        let figures = [
            spatial(&self.result[2..], 1),
            spatial(&self.filter.extents[2..], 1),
            spatial(&self.settings.stride, 1),
            spatial(&self.settings.padding[0], 0),
            spatial(&self.settings.dilation, 1),
        ];
        let [layers, rows, columns] = [0, 1, 2].map(|axis| phases(figures.map(|own| own[axis])));
        let mut all = Vec::new();
        for &z in &layers {
            for &y in &rows {
                all.extend(columns.iter().map(|&x| [z, y, x]));
            }
        }
        all
    }

    fn problem<'b>(&self, source: Operand<'b, F>, phase: [Phase; 3]) -> Problem<'b, F>
    where
        'a: 'b,
    {
        let filter = Operand::of(grouped(self.filter, 0, self.settings.groups));
        Problem {
            input: source,
            filter: combed(filter.swapped(1, 2), &phase.map(|own| own.taps)),
            bias: self.bias,
            addend: None,
            geometry: Geometry {
                stride: [1; 3],
                padding: phase.map(|own| own.padding),
                dilation: phase.map(|own| own.dilation),
                taps: phase.map(|own| own.taps.count as u32),
                result: phase.map(|own| own.positions.count as u32),
            },
            has_channels_last: self.settings.channels_last[0],
        }
    }

    /// The first phase's tile, and the number of phases.
    pub fn plan(&self) -> (Option<[usize; 3]>, usize) {
        let phases = self.phases();
        let tile = |&phase| self.problem(self.source, phase).tile();
        (phases.first().and_then(tile), phases.len())
    }

    /// The result's elements, in the source's layout.
    pub fn run(&self) -> Result<Tensor<F, (usize,)>> {
        let device = self.source.device();
        let is_last = self.settings.channels_last[0];
        let len = self.result.element_count()?;
        let phases = self.phases();
        let pixels =
            |phase: &[Phase; 3]| -> usize { phase.iter().map(|own| own.positions.count).product() };
        let reached: usize = phases.iter().map(pixels).sum();
        let has_gaps = reached < self.result[2..].iter().product();
        let memory = match self.bias {
            None if has_gaps => Tensor::zeros(device, (len,))?,
            _ => Tensor::unwritten(device, (len,))?,
        };
        let result = packed(&memory, self.result, is_last);
        if let Some(mut bias) = self.bias.filter(|_| has_gaps) {
            let mut strides = result.strides;
            strides.fill(0);
            bias.strides = strides.with(1, bias.strides[0]);
            bias.extents = result.extents;
            self.copy(bias, result)?;
        }
        // Each phase would otherwise make this copy for itself.
        let copy = &mut None;
        let source = match phases.first() {
            Some(&phase) if self.problem(self.source, phase).has_blocks() => {
                in_runs(self.source, copy)?
            }
            _ => self.source,
        };
        let rank = self.result.len();
        for phase in phases {
            let problem = self.problem(source, phase);
            let part = combed(result, &phase.map(|own| own.positions)[5 - rank..]);
            // The kernels store along one axis of pixels. The epilogue is a plain `Conv`'s, so
            // that the two share their code.
            if part.merged(2..rank).is_some() {
                problem.launch(((), ()), part)?;
            } else {
                let memory = Tensor::unwritten(device, (part.extents.element_count()?,))?;
                let dense = packed(&memory, part.extents, is_last);
                problem.launch(((), ()), dense)?;
                self.copy(dense, part)?;
            }
        }
        Ok(memory)
    }

    fn copy(&self, from: Operand<'_, F>, to: Operand<'_, F>) -> Result<()> {
        let [from, to] = [from, to].map(|operand| {
            let (extents, strides) = in_layout(operand, self.settings.channels_last[0]).padded();
            operand.laid_out::<Shape5, 5>(extents.into(), strides)
        });
        ViewMut(to).copy_from(&from)
    }
}
