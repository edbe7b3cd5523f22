//! Places in memory and in local arrays.

use smallvec::SmallVec;

use super::{Memory, Site, Value, Variable};

/// Where an access goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Axes(Axes),
    /// Counts runs of the access's own width, from the start of the buffer or array.
    Flat(Value),
}

/// An index for each axis of a tensor's [`View`], or of nested arrays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axes {
    pub indices: SmallVec<[Value; 2]>,
    pub run: Run,
    /// The one element of the run that is meant, if not all are.
    pub lane: Option<Value>,
}

/// The aligned neighbours that an address stands for. In a view, the index along `axis` counts
/// runs; in an array, each item is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub axis: u8,
    pub len: u32,
}

impl Run {
    pub const SINGLE: Self = Self { axis: 0, len: 1 };

    /// The elements that one step along `axis` of a view covers.
    pub fn step(self, axis: usize) -> u32 {
        if axis == usize::from(self.axis) {
            self.len
        } else {
            1
        }
    }
}

impl Address {
    /// The only form that a back end meets.
    #[inline]
    pub fn flat(&self) -> Value {
        match self {
            Self::Flat(index) => *index,
            Self::Axes(_) => unreachable!("a verified program has only flat addresses"),
        }
    }

    pub fn map_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Axes(axes) => axes
                .indices
                .iter_mut()
                .chain(&mut axes.lane)
                .for_each(visit),
            Self::Flat(index) => visit(index),
        }
    }
}

/// Elements of a tensor or a shared array.
#[derive(Clone, Debug)]
pub struct Access {
    pub memory: Memory,
    pub address: Address,
    /// Where false, a load gives zeros and a store is dropped.
    pub guard: Value,
    pub site: Site,
}

/// A variable, or one item of an array of them.
#[derive(Clone, Debug)]
pub struct Item {
    pub variable: Variable,
    pub address: Address,
    /// As an [`Access`]'s. It is always true beside a flat address.
    pub guard: Value,
}

/// A square of elements in shared memory. Both figures count elements.
#[derive(Clone, Copy, Debug)]
pub struct FragmentAccess {
    pub memory: Memory,
    pub offset: Value,
    pub stride: u32,
    pub transposed: bool,
    pub site: Site,
}

/// How a tensor lies in its buffer. All figures count elements.
#[derive(Clone, Debug)]
pub struct View {
    pub memory: Memory,
    pub offset: Value,
    pub axes: Vec<ViewAxis>,
    /// Whether the offset is zero and the strides follow from the extents.
    pub is_contiguous: bool,
    /// The axis of stride 1, and what divides its extent, the offset and the other strides.
    pub unit: Option<Run>,
}

#[derive(Clone, Copy, Debug)]
pub struct ViewAxis {
    pub extent: Value,
    pub stride: Value,
    pub tile: Option<TileAxis>,
}

/// The part of an output's axis that this workgroup owns.
#[derive(Clone, Copy, Debug)]
pub struct TileAxis {
    pub origin: Value,
    pub size: u32,
}

impl View {
    pub fn map_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        visit(&mut self.offset);
        for axis in &mut self.axes {
            visit(&mut axis.extent);
            visit(&mut axis.stride);
            axis.tile
                .iter_mut()
                .for_each(|tile| visit(&mut tile.origin));
        }
    }
}
