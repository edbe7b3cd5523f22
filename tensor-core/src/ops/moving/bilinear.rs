//! Resizing two axes by linear interpolation.

use super::axes::check_distinct;
use super::rearranged::check_resizable;
use crate::element::Real;
use crate::error::Result;
use crate::lang::exactly;
use crate::ops::folding::Operand;
use crate::prelude::*;
use crate::shape::{AxisOf, shaped};

/// How [`resize_bilinear`] lays the new pixels over the old.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResizeGrid {
    /// The outer edges of the two pictures meet. It is PyTorch's default.
    HalfPixel,
    /// The centres of their corner pixels meet.
    AlignCorners,
}

/// Index `i` of the result lies at `scale * (i + centre) - centre` in the input.
#[derive(Clone, Copy, DeviceValue)]
struct Spacing {
    scale: f32,
    centre: f32,
    /// How far the second neighbour lies from the first: 0 if the extent stays, so NaN doesn't spread.
    reach: u32,
}

impl Spacing {
    fn new(grid: ResizeGrid, old: usize, new: usize) -> Self {
        let reach = u32::from(old != new);
        let (old, new, centre) = match grid {
            ResizeGrid::HalfPixel => (old, new, 0.5),
            ResizeGrid::AlignCorners => (old - 1, (new - 1).max(1), 0.0),
        };
        Self {
            scale: old as f32 / new as f32,
            centre,
            reach,
        }
    }
}

/// The two neighbours of `index` among `len` elements, and the weight of the second.
#[device_fn]
fn neighbours(spacing: Spacing, index: u32, len: u32) -> (u32, u32, f32) {
    let place = exactly(spacing.scale * (index as f32 + spacing.centre) - spacing.centre).max(0.0);
    let first = (place as u32).min(len - 1);
    (
        first,
        (first + spacing.reach).min(len - 1),
        (place - first as f32).min(1.0),
    )
}

#[device_fn]
fn blend(first: f32, second: f32, weight: f32) -> f32 {
    exactly((1.0 - weight) * first + weight * second)
}

#[kernel(requires(Height > 0, Width > 0))]
fn interpolate<F: Real, Outer, Height, Between, Width, Inner, NewHeight, NewWidth>(
    down: Spacing,
    across: Spacing,
    x: &Tensor<F, (Outer, Height, Between, Width, Inner)>,
    #[each] y: &mut Tensor<F, (Outer, NewHeight, Between, NewWidth, Inner)>,
) {
    let (outer, row, between, column, inner) = y.index();
    let (top, bottom, lower) = neighbours(down, row as u32, Height);
    let (left, right, further) = neighbours(across, column as u32, Width);
    let at = |row: u32, column: u32| x[(outer, row, between, column, inner)] as f32;
    let above = blend(at(top, left), at(top, right), further);
    let below = blend(at(bottom, left), at(bottom, right), further);
    y.write(blend(above, below, lower) as F);
}

/// Gives two axes other extents, by blending the four nearest elements in `f32`. They may be any
/// two, so channels can come first or last. Nothing is smoothed before a picture shrinks.
///
/// A run-time dimension keeps its name, and a fixed one becomes `usize`.
///
/// ```
/// use tensor_core::ops::ResizeGrid;
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (1, 2), &[0.0, 4.0])?;
/// let y = ops::resize_bilinear(&x, (Axis::<0>, Axis::<1>), [1, 4], ResizeGrid::HalfPixel)?;
/// assert_eq!(y.to_vec()?, [0.0, 1.0, 3.0, 4.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn resize_bilinear<X: AsView<Element: Real>, Between: Shape, S: Shape>(
    x: &X,
    axes: (
        impl AxisOf<X::Shape, Resized = Between>,
        impl AxisOf<Between, Resized = S>,
    ),
    extents: [usize; 2],
    grid: ResizeGrid,
) -> Result<Tensor<X::Element, S, X::Role>> {
    let mut axes = [axes.0.index()?, axes.1.index()?];
    check_distinct("resize_bilinear", &axes)?;
    let source = x.view();
    let mut x = Operand::of(source);
    let mut resized = x.extents;
    for (axis, extent) in axes.into_iter().zip(extents) {
        check_resizable("resize_bilinear", axis, x.extents[axis], extent)?;
        resized[axis] = extent;
    }
    let shape = shaped(&resized)?;
    if resized.element_count()? == 0 {
        return Tensor::unwritten(x.device(), shape);
    }

    axes.sort_unstable();
    let [first, second] = axes;
    let runs = [
        0..first,
        first..first + 1,
        first + 1..second,
        second..second + 1,
        second + 1..resized.len(),
    ];
    let copy;
    if runs.iter().any(|run| x.merged(run.clone()).is_none()) {
        copy = source.contiguous()?;
        x = Operand::of(copy.view());
    }
    let runs = runs.map(|run| x.merged(run).expect("the axes of a copy follow each other"));
    let x: View<_, (_, _, _, _, _)> =
        x.laid_out(runs.map(|run| run.0).into(), runs.map(|run| run.1));
    let (outer, height, between, width, inner) = x.shape;
    let [new_height, new_width] = axes.map(|axis| resized[axis]);
    let mut y = Tensor::unwritten(x.device(), (outer, new_height, between, new_width, inner))?;
    let down = Spacing::new(grid, height, new_height);
    let across = Spacing::new(grid, width, new_width);
    interpolate::launch(down, across, &x, &mut y)?;
    Ok(Tensor::from_storage(y.storage, shape))
}
