//! What a dry run has found.

use crate::error::{Error, Location};
use crate::ir::Program;

/// What is legal, but probably a mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lint {
    /// One that some data avoids.
    DataRace,
    AssumedSubgroupSize,
    UnwrittenTile,
    OverlappingTiles,
    MissingOrigin,
    SwappedAxes,
}

impl Lint {
    fn is_of(self, warning: &Error) -> bool {
        matches!(warning, Error::Warning { name, .. } if *name == self.name())
    }

    /// As `#[kernel(allow(..))]` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::DataRace => "data_race",
            Self::AssumedSubgroupSize => "assumed_subgroup_size",
            Self::UnwrittenTile => "unwritten_tile",
            Self::OverlappingTiles => "overlapping_tiles",
            Self::MissingOrigin => "missing_origin",
            Self::SwappedAxes => "swapped_axes",
        }
    }
}

/// The lines that stand in the way of a proof.
#[derive(Clone, Default)]
pub struct Doubts(pub Vec<Location>);

impl Doubts {
    pub fn add(&mut self, location: Location) {
        if !self.0.contains(&location) {
            self.0.push(location);
        }
    }
}

#[derive(Clone, Default)]
pub struct Report {
    /// The run ends at the first.
    pub fault: Option<Error>,
    /// Each is an [`Error::Warning`], and no two have one name.
    pub warnings: Vec<Error>,
    /// Whether it followed every turn of every workgroup. Without that, the rest proves nothing.
    pub is_complete: bool,
    /// What may race, or read unwritten memory.
    pub race_doubts: Doubts,
    pub index_doubts: Doubts,
    /// The checks that an example's extents fail.
    pub extent_doubts: Doubts,
    /// The stores that may or may not fill what the others leave of an output.
    pub write_doubts: Doubts,
    /// Whether some element of an output is sure not to be written.
    pub leaves_gaps: bool,
}

impl Report {
    pub fn has_warned(&self, lint: Lint) -> bool {
        self.warnings.iter().any(|warning| lint.is_of(warning))
    }

    /// Takes over another run's warning of one kind.
    pub fn adopt(&mut self, mut warnings: Vec<Error>, lint: Lint) {
        warnings.retain(|warning| lint.is_of(warning) && !self.has_warned(lint));
        self.warnings.append(&mut warnings);
    }

    /// Keeps the first of each kind, since one mistake tends to show on many lines.
    pub fn warn(
        &mut self,
        program: &Program,
        lint: Lint,
        location: Location,
        problem: String,
        fix: impl Into<String>,
    ) {
        if !self.has_warned(lint) {
            self.warnings.push(Error::Warning {
                kernel: program.name,
                location,
                name: lint.name(),
                problem,
                fix: fix.into(),
            });
        }
    }
}
