//! Warns of the mistakes in a hand-scheduled kernel that its source alone shows.
//!
//! It follows `local_id()` through literals and `let`, for every invocation. A named constant, a
//! helper or a branch on anything else ends what it knows, and the first launch finds the rest.

mod memory;
mod numbers;
mod tensors;
#[cfg(test)]
mod tests;
mod walk;

use crate::body::tree::{Context, Function, Site};

/// A kind of warning. Those of the first launch have the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lint {
    DataRace,
    UnwrittenRead,
    OutOfRange,
    InactiveLane,
    AssumedSubgroupSize,
    UnwrittenTile,
    OverlappingTiles,
    MissingOrigin,
    SwappedAxes,
}

impl Lint {
    pub const ALL: [Self; 9] = [
        Self::UnwrittenTile,
        Self::OverlappingTiles,
        Self::MissingOrigin,
        Self::SwappedAxes,
        Self::AssumedSubgroupSize,
        Self::DataRace,
        Self::UnwrittenRead,
        Self::OutOfRange,
        Self::InactiveLane,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::DataRace => "data_race",
            Self::UnwrittenRead => "unwritten_read",
            Self::OutOfRange => "out_of_range",
            Self::InactiveLane => "inactive_lane",
            Self::AssumedSubgroupSize => "assumed_subgroup_size",
            Self::UnwrittenTile => "unwritten_tile",
            Self::OverlappingTiles => "overlapping_tiles",
            Self::MissingOrigin => "missing_origin",
            Self::SwappedAxes => "swapped_axes",
        }
    }
}

pub struct Warning {
    pub lint: Lint,
    pub site: Site,
    pub message: String,
}

/// The sizes that a kernel's signature has as literals.
#[derive(Default)]
pub struct Sizes {
    pub workgroup: Option<u32>,
    /// For each parameter, its axes.
    pub axes: Vec<Vec<AxisSizes>>,
}

#[derive(Clone, Copy, Default)]
pub struct AxisSizes {
    pub fixed: Option<u32>,
    /// Whether the parameter's `#[tile]` cuts it.
    pub is_tiled: bool,
    pub tile: Option<u32>,
}

/// At most one of each kind, since one mistake tends to show on many lines.
pub fn find_warnings(function: &Function, sizes: &Sizes) -> Vec<Warning> {
    if function.header.context == Context::BlockKernel {
        return Vec::new();
    }
    let mut walk = walk::Walk::new(function, sizes);
    walk.expr(&function.body);
    walk.review_tensors();
    walk.warnings
}
