//! The kernel for ops in which each index of an element follows from the same index of the result.

use crate::error::Result;
use crate::ops::folding::Operand;
use crate::ops::walk::Walk;
use crate::prelude::*;
use crate::shape::{Extents, MAX_RANK, shaped};
use crate::tensor::Contiguous;

const LINE: usize = 4;

/// Where along an axis an element of the result comes from.
#[derive(Clone, Copy, PartialEq, DeviceValue)]
pub enum Source {
    Same,
    /// This many places earlier, which may lie outside.
    Shifted(u32),
    /// The same, but at most as far as an end.
    Clamped(u32),
    /// The same, but turning back at an end.
    Reflected(u32),
    Reversed,
    Repeated,
    /// The index times this, rounded down.
    Scaled(f32),
}

#[device_fn]
impl Source {
    fn of(self, index: u32, extent: u32) -> u32 {
        let last = extent.wrapping_sub(1);
        match self {
            Source::Same => index,
            Source::Shifted(by) => index.wrapping_sub(by),
            Source::Clamped(by) => index.saturating_sub(by).min(last),
            Source::Reflected(by) => last.wrapping_sub(index.abs_diff(by).abs_diff(last)),
            Source::Reversed => last.wrapping_sub(index),
            Source::Repeated => index % extent.max(1),
            Source::Scaled(scale) => ((index as f32 * scale) as u32).min(last),
        }
    }
}

/// Each invocation makes a line of the result. The axes before `FIRST` are padding, and cost nothing.
#[kernel]
fn remap_lines<const FIRST: usize, T: Element, A, B, C, D, E, F, Lines, U, V, W, X, Y, Z>(
    sources: [Source; MAX_RANK],
    outside: T,
    #[each] grid: (A, B, C, D, E, Lines),
    x: &Tensor<T, (U, V, W, X, Y, Z)>,
    #[scatter]
    #[strided]
    y: &mut Tensor<T, (A, B, C, D, E, F)>,
) {
    let (a, b, c, d, e, line) = grid.index();
    let mut from = [a as u32, b as u32, c as u32, d as u32, e as u32];
    let extents = [U, V, W, X, Y];
    #[unroll]
    for axis in FIRST..MAX_RANK - 1 {
        from[axis] = sources[axis].of(from[axis], extents[axis]);
    }
    let mut result = outside.splat::<LINE>();
    #[unroll]
    for lane in 0..LINE as u32 {
        let last = sources[MAX_RANK - 1].of(line as u32 * LINE as u32 + lane, Z);
        result[lane] = x.get_or((from[0], from[1], from[2], from[3], from[4], last), outside);
    }
    y.write_line((a, b, c, d, e, line as u32), result);
}

/// An op's input, and what becomes of each of its axes.
pub struct Remap<'a, T> {
    x: Operand<'a, T>,
    extents: Extents,
    sources: [Source; MAX_RANK],
}

impl<'a, T: Element> Remap<'a, T> {
    pub fn of(x: &'a impl AsView<Element = T>) -> Self {
        let x = Operand::of(x.view());
        Self {
            x,
            extents: x.extents,
            sources: [Source::Same; MAX_RANK],
        }
    }

    /// The input's extent along `axis`.
    pub fn len(&self, axis: usize) -> usize {
        self.x.extents[axis]
    }

    /// Gives the result `extent` along `axis`.
    pub fn set(&mut self, axis: usize, extent: usize, source: Source) {
        self.extents[axis] = extent;
        self.sources[axis] = source;
    }

    /// The result, with `outside` wherever a source lies past an end.
    pub fn run<S: Shape, R>(self, outside: T) -> Result<Tensor<T, S, R>> {
        let y = Tensor::unwritten(self.x.device(), shaped(&self.extents)?)?;
        if !y.is_empty() {
            let merged = self.merged();
            let y = y.whole().relaid((), 0, Extents::default());
            match merged.walk.rank {
                ..=3 => merged.launch::<3, Fixed<1>, T>(outside, self.x, y)?,
                _ => merged.launch::<0, usize, T>(outside, self.x, y)?,
            }
        }
        Ok(y)
    }

    /// Joins the neighbouring axes that stay the same.
    fn merged(&self) -> Merged {
        let mut merged = Merged {
            walk: Walk::padded(&[], [&[]]),
            extents: [1; MAX_RANK],
            sources: [Source::Same; MAX_RANK],
        };
        for axis in (0..self.extents.len()).rev() {
            let source = self.sources[axis];
            let stride = [self.x.strides[axis]];
            let walk = &mut merged.walk;
            let is_same = source == Source::Same;
            if is_same && self.len(axis) == 1 {
                continue;
            }
            let follows_same = merged.sources.get(MAX_RANK - walk.rank) == Some(&Source::Same);
            if !(is_same && follows_same && walk.join(self.len(axis), stride)) {
                walk.prepend(self.len(axis), stride);
            }
            merged.extents[MAX_RANK - walk.rank] *= self.extents[axis];
            merged.sources[MAX_RANK - walk.rank] = source;
        }
        merged
    }
}

/// A walk of the input, with the result's extent and the source along each of its axes.
struct Merged {
    walk: Walk<1>,
    extents: [usize; MAX_RANK],
    sources: [Source; MAX_RANK],
}

impl Merged {
    /// `Outer` is the dimension of the first three axes.
    fn launch<const FIRST: usize, Outer: Dim, T: Element>(
        &self,
        outside: T,
        x: Operand<'_, T>,
        y: View<'_, T, ()>,
    ) -> Result<()> {
        type Axes<Outer> = (Outer, Outer, Outer, usize, usize, usize);
        let x: View<_, Axes<Outer>> = self.walk.view(0, x.laid_out((), []));
        let extents = Extents::from(self.extents);
        let y: View<_, Axes<Outer>, Plain, Contiguous> =
            y.relaid(shaped(&extents)?, 0, extents.row_major_strides());
        let (a, b, c, d, e, len) = y.shape;
        let grid = (a, b, c, d, e, len.div_ceil(LINE));
        remap_lines::<FIRST>::launch(self.sources, outside, grid, &x, &mut ViewMut(y))
    }
}
