//! Works out which elements a load, a store or an atomic touches.

use smallvec::SmallVec;

use super::clock::{Kind, Stamp};
use super::rows::Row;
use super::sources::{Source, indices};
use super::walk::{Outcome, Walk};
use crate::ir::{Access, Address, AtomicOp, FragmentAccess, Memory, Run, Space, Stmt, Value};

/// The steps for one element of shared memory, and for one of an output.
const SHARED_STEPS: u64 = 16;
const OUTPUT_STEPS: u64 = 80;

/// The elements of one access, in each invocation. A tensor's are numbered in row-major order,
/// whatever its strides: an output's never overlap.
pub struct Places {
    /// Each index, how many values it can take, and the elements between two of them.
    terms: SmallVec<[(Row, u64, u64); 3]>,
    /// How many elements one invocation touches, and how far they are apart.
    pub width: u64,
    pub spacing: u64,
}

/// Where an invocation's access goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    At(u64),
    /// Past an edge, where its guard stops it.
    Nowhere,
    Unknown,
}

impl Places {
    #[inline]
    pub fn of(&self, invocation: usize) -> Place {
        let mut place = Place::At(0);
        for (row, len, step) in &self.terms {
            place = match (row.get(invocation).map(u64::from), place) {
                (Some(index), _) if index >= *len => return Place::Nowhere,
                (Some(index), Place::At(outer)) => {
                    Place::At(outer.wrapping_add(index.wrapping_mul(*step)))
                }
                _ => Place::Unknown,
            };
        }
        place
    }
}

impl Walk<'_> {
    /// The length of each axis of a tensor, or of nested shared arrays whose items are `run`s.
    pub fn extents(&self, memory: Memory, run: Run) -> Option<SmallVec<[u64; 4]>> {
        if let Some(view) = self.views[memory.index()] {
            let extents = view.axes.iter().map(|axis| self.row(axis.extent).same());
            let extents = extents.collect::<Option<SmallVec<[u32; 4]>>>()?;
            // Only made-up shapes can be larger than any tensor.
            extents
                .iter()
                .try_fold(1u32, |len, &extent| len.checked_mul(extent))?;
            return Some(extents.into_iter().map(u64::from).collect());
        }
        let dims = self.program[memory].dims.iter().enumerate();
        Some(SmallVec::from_iter(dims.map(|(axis, &len)| {
            u64::from(len) * u64::from(run.step(axis))
        })))
    }

    fn places(&self, access: &Access, width: u32) -> Places {
        let mut places = Places {
            terms: SmallVec::new(),
            width: width.into(),
            spacing: 1,
        };
        let Address::Axes(axes) = &access.address else {
            let row = self.row(indices(&access.address)[0]).clone();
            places.terms.push((row, u64::MAX, width.into()));
            return places;
        };
        let Some(extents) = self.extents(access.memory, axes.run) else {
            places.terms.push((Row::Unknown, u64::MAX, 0));
            return places;
        };
        let mut stride = 1u64;
        for (axis, (&index, &extent)) in axes.indices.iter().zip(&extents).enumerate().rev() {
            let step = u64::from(axes.run.step(axis));
            let row = self.row(index).clone();
            places
                .terms
                .push((row, extent / step, stride.wrapping_mul(step)));
            if axis == usize::from(axes.run.axis) {
                places.spacing = stride;
            }
            stride = stride.wrapping_mul(extent);
        }
        if let Some(lane) = axes.lane {
            let row = self.row(lane).clone();
            places
                .terms
                .push((row, axes.run.len.into(), places.spacing));
        }
        places
    }

    pub fn access(&mut self, stmt: &Stmt) -> Outcome {
        let (access, kind) = match stmt {
            Stmt::Store { access, .. } => (access, Kind::Write),
            Stmt::Atomic { access, op, .. } if *op == AtomicOp::Swap => (access, Kind::Swap),
            Stmt::Atomic { access, .. } => (access, Kind::Atomic),
            Stmt::Load { access, .. } => (access, Kind::Read),
            _ => return Ok(()),
        };
        let memory = access.memory;
        let space = self.program[memory].space;
        if space == Space::Input {
            return self.watch_input(access);
        }
        if kind == Kind::Read
            && (space == Space::Each || !self.subject.is_live[access.site.index()])
        {
            return Ok(());
        }
        let those = self.those(self.truth(access.guard));
        let places = self.places(access, stmt.width(self.program));
        let steps = match space {
            Space::Shared { .. } => SHARED_STEPS,
            _ => OUTPUT_STEPS,
        };
        self.spend(steps * places.width * u64::from(those.possible.count()))?;
        if kind.writes() && !matches!(space, Space::Shared { .. }) {
            self.watch_output(stmt, access, &places, those)?;
        }
        if those.possible.is_empty() {
            return Ok(());
        }

        let mut stamp = self.shadows.stamp(access.site);
        let mut is_anywhere = false;
        for invocation in those.possible.invocations() {
            let first = match places.of(invocation) {
                Place::At(first) => first,
                other => {
                    is_anywhere |= other == Place::Unknown;
                    continue;
                }
            };
            stamp.invocation = invocation as u16;
            stamp.is_sure = those.sure.has(invocation);
            for lane in 0..places.width {
                let place = first.wrapping_add(lane.wrapping_mul(places.spacing));
                if let Some(trouble) = self.shadows.element(memory, place, kind, stamp) {
                    let mut others = those.sure.invocations().filter(|&it| it != invocation);
                    let is_crowded = || others.any(|it| places.of(it) == Place::At(first));
                    self.troubled(trouble, (memory, place), (kind, stamp), is_crowded)?;
                }
            }
        }
        if matches!(space, Space::Shared { .. }) {
            let follows_id = |&index: &Value| self.sources.source(index).has(Source::INVOCATION);
            let is_free = is_anywhere
                && self.active.sure.count() > 1
                && !indices(&access.address).iter().any(follows_id);
            self.watch_free_access(memory, kind, stamp, is_free)?;
        }
        self.end_access(memory, kind, stamp, is_anywhere)
    }

    fn end_access(
        &mut self,
        memory: Memory,
        kind: Kind,
        stamp: Stamp,
        is_anywhere: bool,
    ) -> Outcome {
        if self.program[memory].space != Space::Each
            && let Some(site) = self.shadows.statement(memory, kind, stamp, is_anywhere)
        {
            self.report.race_doubts.add(self.program[site].location);
        }
        let len = self.program[memory].shared_len().filter(|_| is_anywhere);
        self.spend(len.map_or(0, u64::from))
    }

    pub fn fragment(&mut self, access: FragmentAccess, writes: bool) -> Outcome {
        if !writes && !self.subject.is_live[access.site.index()] {
            return Ok(());
        }
        let kind = if writes { Kind::Write } else { Kind::Read };
        let side = u64::from(self.program.fragment_size.unwrap_or(0));
        let mut stamp = self.shadows.stamp(access.site);
        let mut is_anywhere = false;
        stamp.is_subgroup = true;
        for first in (0..self.rows.size).step_by(self.launch.subgroup_size as usize) {
            if !self.active.possible.has(first) {
                continue;
            }
            let Some(offset) = self.row(access.offset).get(first) else {
                is_anywhere = true;
                continue;
            };
            self.spend(SHARED_STEPS * side * side)?;
            stamp.invocation = first as u16;
            stamp.is_sure = self.active.sure.has(first);
            for element in 0..side * side {
                let row = element / side * u64::from(access.stride);
                let place = u64::from(offset) + row + element % side;
                if let Some(trouble) = self.shadows.element(access.memory, place, kind, stamp) {
                    self.troubled(trouble, (access.memory, place), (kind, stamp), || false)?;
                }
            }
        }
        self.end_access(access.memory, kind, stamp, is_anywhere)
    }
}
