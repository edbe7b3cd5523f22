//! Runs a hand-scheduled kernel without its data, to find its mistakes before a device does.
//!
//! This is abstract interpretation of a fresh program. Invocation numbers, constants and the launch's
//! words are known, and whatever comes from memory, a float or a subgroup call is unknown. The
//! invocations go in lockstep, and each is *sure* to be at a statement, *possibly* there, or not.
//!
//! - A fault needs only sure statements at known places, so it happens whatever the data.
//! - Anything that could be one for some data is a *doubt*, which rules out a proof.
//! - The work is bounded. A long loop is cut to its first and last turns, with all that the others
//!   might do taken as possible, and a large grid to a few workgroups. Then nothing is proven.

mod accesses;
mod axes;
mod clock;
mod inputs;
mod loops;
mod races;
mod report;
mod rows;
mod shadow;
mod sources;
mod subgroups;
mod suppose;
#[cfg(test)]
mod tests;
mod tiles;
mod variables;
mod walk;

pub use report::{Doubts, Lint, Report};

use crate::background::Instant;
use crate::ir::{Memory, Program, SiteKind, Space, Stmt, Value, walk};
use sources::Sources;
use walk::{Stop, Walk};

/// Reading a program of more values would itself take too long.
const MOST_VALUES: usize = 1 << 15;

/// What a kernel's signature says about its tensors and shapes.
#[derive(Clone, Default)]
pub struct Outline {
    pub tensors: Vec<TensorOutline>,
}

#[derive(Clone)]
pub struct TensorOutline {
    pub name: &'static str,
    /// A shape has none.
    pub memory: Option<Memory>,
    pub axes: Vec<AxisOutline>,
}

#[derive(Clone, Copy)]
pub struct AxisOutline {
    /// Axes of one dimension have one number.
    pub dimension: usize,
    pub name: Option<&'static str>,
    pub extent: Value,
    /// What `index()` or `origin()` gives, if the tensor's own marker cuts this axis.
    pub position: Option<Value>,
    /// The size of a tile, if any tensor's marker cuts this dimension into tiles.
    pub tile_size: Option<u32>,
}

/// A fresh program without blocks, and what is known of it before any launch.
pub struct Subject {
    pub program: Program,
    pub outline: Outline,
    /// For each site, whether the device still makes its access or its check.
    is_live: Vec<bool>,
}

/// One launch, without its data.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// A scalar may be unknown.
    pub words: &'a [Option<u32>],
    pub workgroups: u32,
    pub subgroup_size: u32,
    /// Whether the extents are only an example, so that a check which needs others is no fault.
    pub is_example: bool,
    pub effort: Effort,
}

#[derive(Clone, Copy)]
pub struct Effort {
    /// A step takes 1 to 3 nanoseconds in an optimised build.
    pub steps: u64,
    pub workgroups: u32,
    /// For an unoptimised build, in which the steps take ten times as long.
    pub deadline: Option<Instant>,
}

impl Subject {
    /// `compiled` is what the passes made of `program`. The checks that they have removed are
    /// proven, and the loads are of no consequence.
    pub fn new(program: Program, outline: Outline, compiled: Option<&Program>) -> Self {
        let mut is_live = vec![compiled.is_none(); program.sites.len()];
        let mut mark = |stmt: &Stmt| {
            let site = match *stmt {
                Stmt::Check { site, .. } => Some(site),
                Stmt::FragmentLoad { access, .. } => Some(access.site),
                _ => stmt.access().map(|access| access.site),
            };
            if let Some(is_live) = site.and_then(|site| is_live.get_mut(site.index())) {
                *is_live = true;
            }
        };
        walk(compiled.map_or(&[], |compiled| &compiled.body), &mut mark);
        Self {
            program,
            outline,
            is_live,
        }
    }

    /// Whether two invocations can reach one element.
    pub fn can_race(&self) -> bool {
        let mut memories = self.program.memories.iter();
        memories.any(|memory| !matches!(memory.space, Space::Input | Space::Each))
    }

    /// Whether running it could show anything.
    fn is_worth_running(&self) -> bool {
        let is_check =
            |stmt: &Stmt| matches!(stmt, Stmt::Check { site, .. } if self.is_live[site.index()]);
        self.can_race() || self.program.subgroup_use.is_any || self.program.any(is_check)
    }

    pub fn run(&self, launch: Launch<'_>) -> Report {
        let program = &self.program;
        if program.values.len() > MOST_VALUES || launch.workgroups == 0 {
            return Report::default();
        }
        let sources = Sources::of(program);
        let mut report = Report::default();
        axes::find_swaps(self, &sources, &mut report);
        let is_sample = launch.effort.workgroups < launch.workgroups;
        if is_sample && !self.is_worth_running() {
            return report;
        }
        report.is_complete = !is_sample;
        let mut walk = Walk::new(self, &sources, launch, report);
        // The second shows neighbours that overlap, and the last has every ragged edge.
        let last = launch.workgroups.saturating_sub(1);
        let order = (0..last.min(2)).chain([last]).chain(2..last);
        let count = launch.workgroups.min(launch.effort.workgroups);
        let mut left = launch.effort.steps;
        for (done, workgroup) in (0..count).zip(order) {
            let share = if done + 1 < count.min(3) {
                left / 2
            } else {
                left
            };
            let outcome = walk.workgroup(workgroup, share);
            left -= share - walk.steps;
            walk.report.is_complete &= outcome.is_ok();
            match outcome {
                Err(Stop::Faulted) => break,
                Err(Stop::Spent) if done >= 2 => break,
                _ => {}
            }
        }
        let mut report = walk.finish();
        let is_in_doubt = !report.race_doubts.0.is_empty();
        if is_in_doubt && report.fault.is_none() {
            suppose::find_races(self, &sources, launch, &mut report);
        }
        report
    }
}

/// Whether a check of this kind keeps an access in range.
pub fn is_about_range(kind: &SiteKind) -> bool {
    matches!(kind, SiteKind::Index { .. } | SiteKind::Alignment)
}
