//! How a launch's words map to a kernel's parameters, and what the host must check about them.
//!
//! After the header, each parameter takes words in turn. A shape takes its extents. A tensor takes
//! its extents and, unless it is contiguous, its offset and strides. A scalar takes a word for each
//! of its leaves, and an absent tensor takes none.

use crate::lang::signature::{Cut, Marker, ParamKind, ShapeSpec, Signature};
use crate::lang::value::Form;
use crate::tensor::LayoutClass;

/// Holds the number of invocations of an `#[each]` kernel, or of workgroups of a tiled one.
pub const GRID_WORD: usize = 0;
/// Says where in the fault buffer this launch reports.
pub const FAULT_SLOT_WORD: usize = 1;
pub const HEADER_WORDS: usize = 2;
/// What listings and descriptions take a block's `..` to be, since they have no arguments.
const TYPICAL_WHOLE_SIZE: u32 = 64;

/// What a specialisation knows about one argument.
#[derive(Clone)]
pub enum Argument {
    Scalar(Form),
    /// The extent of each axis whose type fixes it.
    Shape(Vec<Option<usize>>),
    Tensor(Vec<Option<usize>>, Form, LayoutClass),
    /// An optional tensor that is `None`, with the extents that its type fixes.
    Absent(Vec<Option<usize>>),
}

/// One extent among a launch's words.
#[derive(Clone, Copy)]
pub struct ExtentWord {
    pub word: usize,
    pub argument: &'static str,
}

/// An extent that one or more axes share.
pub struct Dimension {
    pub name: Option<&'static str>,
    /// Tells apart the axes of a generic shape, which share its name.
    part: usize,
    pub first: ExtentWord,
    /// The axes that must equal the first.
    pub others: Vec<ExtentWord>,
    pub fixed: Option<usize>,
    /// What every launch's extent is a multiple of.
    pub multiple: u32,
    /// The size of a block's axis that holds all of it, if a marker asks for one.
    pub whole_size: Option<u32>,
}

/// The dimensions of one specialisation, and the grid that they make.
#[derive(Default)]
pub struct ExtentPlan {
    pub dimensions: Vec<Dimension>,
    /// For each parameter, its first word and the dimension of each axis.
    pub params: Vec<(usize, Vec<usize>)>,
    /// The dimension of each axis of the grid, and the elements that one step of it covers.
    pub grid: Vec<(usize, u32)>,
    pub is_each: bool,
    pub is_blockwise: bool,
}

impl ExtentPlan {
    /// `whole_sizes` has a size for each `..` of the `#[block]` markers, or none for typical ones.
    pub fn new(signature: &Signature, arguments: &[Argument], whole_sizes: &[u32]) -> Self {
        let mut whole_sizes = whole_sizes.iter().copied();
        let mut plan = Self::default();
        let mut has_grid = false;
        let mut word = HEADER_WORDS;
        for (param, argument) in signature.params.iter().zip(arguments) {
            let (fixed, layout) = match argument {
                Argument::Scalar(form) => {
                    plan.params.push((word, Vec::new()));
                    word += form.words();
                    continue;
                }
                Argument::Absent(_) => {
                    plan.params.push((word, Vec::new()));
                    continue;
                }
                Argument::Shape(fixed) => (fixed, LayoutClass::CONTIGUOUS),
                Argument::Tensor(fixed, _, layout) => (fixed, *layout),
            };
            let Some((shape, marker)) = param.extent_spec() else {
                continue;
            };
            let line_size = if let ParamKind::Tensor(tensor) = &param.kind {
                tensor.line_size.unwrap_or(1) as u32
            } else {
                1
            };
            let step = |axis: usize| {
                if axis + 1 == fixed.len() {
                    line_size
                } else {
                    1
                }
            };
            // Only the first marker's axes make the grid; later markers' must equal them.
            let mut grid_axes = plan
                .grid
                .clone()
                .into_iter()
                .map(|(dimension, _)| dimension);
            let mut dimensions = Vec::new();
            for (axis, fixed) in fixed.iter().enumerate() {
                let grid_step = match marker {
                    Marker::Each => Some(step(axis)),
                    Marker::Tile(sizes) => sizes[axis].map(|size| size as u32),
                    Marker::Block(cuts) => cuts[axis].step().map(|size| size as u32),
                    Marker::None | Marker::Scatter => None,
                };
                let tied = grid_step.and_then(|_| grid_axes.next());
                let number = plan.dimension(
                    shape,
                    axis,
                    tied,
                    ExtentWord {
                        word: word + axis,
                        argument: param.name,
                    },
                );
                let dimension = &mut plan.dimensions[number];
                dimension.fixed = dimension.fixed.or(*fixed);
                if matches!(marker, Marker::Block(cuts) if cuts[axis] == Cut::Whole) {
                    let size = whole_sizes.next().unwrap_or(TYPICAL_WHOLE_SIZE);
                    dimension.whole_size.get_or_insert(size);
                }
                let aligned = if layout.unit_axis == Some(axis) {
                    layout.alignment
                } else {
                    1
                };
                dimension.multiple = dimension.multiple.max(step(axis)).max(aligned);
                plan.grid
                    .extend(grid_step.filter(|_| !has_grid).map(|size| (number, size)));
                dimensions.push(number);
            }
            has_grid |= matches!(marker, Marker::Each | Marker::Tile(_) | Marker::Block(_));
            plan.is_blockwise |= matches!(marker, Marker::Block(_));
            plan.is_each |= matches!(marker, Marker::Each);
            plan.params.push((word, dimensions));
            word += if layout.is_contiguous {
                fixed.len()
            } else {
                2 * fixed.len() + 1
            };
        }
        plan
    }

    /// The dimension of one axis: an earlier one of the same name or place in the grid, or a new one.
    fn dimension(
        &mut self,
        shape: ShapeSpec,
        axis: usize,
        tied: Option<usize>,
        extent: ExtentWord,
    ) -> usize {
        let name = shape.dim(axis).name;
        let part = if matches!(shape, ShapeSpec::Generic(_)) {
            axis
        } else {
            0
        };
        let named = name.and_then(|_| {
            self.dimensions
                .iter()
                .position(|known| (known.name, known.part) == (name, part))
        });
        if let Some(number) = tied.or(named) {
            self.dimensions[number].others.push(extent);
            if let Some(other) = named.filter(|&other| other != number) {
                self.dimensions[other].others.push(extent);
            }
            return number;
        }
        self.dimensions.push(Dimension {
            name,
            part,
            first: extent,
            others: Vec::new(),
            fixed: None,
            multiple: 1,
            whole_size: None,
        });
        self.dimensions.len() - 1
    }
}
