//! Compares what a workgroup writes with the part of each output that it owns.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::accesses::{Place, Places};
use super::inputs::Inputs;
use super::sources::Sources;
use super::walk::{Outcome, Walk};
use super::{Doubts, Lint, Subject};
use crate::ir::{Access, Address, Memory, Run, Site, Space, Stmt, walk};
use crate::passes::undefined::Activity;

#[derive(Default)]
struct Output {
    /// The items of this workgroup's tile that a store is aimed at, even by an invocation that a
    /// branch holds back: its author has thought of those.
    aimed_at: FxHashSet<u64>,
    /// A store that this workgroup is sure to make.
    store: Option<Site>,
    /// Whether this workgroup has passed over a store, or made one at an unknown place.
    is_excused: bool,
    /// The stores of any workgroup that may write more than is sure.
    doubts: Doubts,
}

pub struct Tiles {
    outputs: Vec<Output>,
    pub inputs: Inputs,
}

impl Tiles {
    pub fn new(subject: &Subject, sources: &Sources) -> Self {
        let tensors = 0..subject.program.tensor_count();
        Self {
            outputs: tensors.map(|_| Output::default()).collect(),
            inputs: Inputs::new(subject, sources),
        }
    }

    pub fn start_workgroup(&mut self) {
        for output in &mut self.outputs {
            output.aimed_at.clear();
            output.store = None;
            output.is_excused = false;
        }
        self.inputs.start_workgroup();
    }
}

impl Walk<'_> {
    /// The axes of a tensor, less the one for the words of a struct.
    fn rank(&self, memory: Memory) -> usize {
        let mut tensors = self.subject.outline.tensors.iter();
        let tensor = tensors.find(|tensor| tensor.memory == Some(memory));
        tensor.map_or(usize::MAX, |tensor| tensor.axes.len())
    }

    pub fn watch_output(
        &mut self,
        stmt: &Stmt,
        access: &Access,
        places: &Places,
        those: Activity,
    ) -> Outcome {
        let memory = access.memory;
        if !those.possible.is_empty() {
            self.watch_totals(stmt);
        }
        let extents = self.extents(memory, Run::SINGLE).unwrap_or_default();
        let words: u64 = extents.iter().skip(self.rank(memory)).product();
        let output = &mut self.tiles.outputs[memory.index()];
        let mut possible = those.possible.invocations();
        let is_anywhere = possible.any(|who| places.of(who) == Place::Unknown);
        if is_anywhere || those.sure != those.possible {
            output.doubts.add(self.program[access.site].location);
        }
        if self.program[memory].space != Space::Tile {
            return Ok(());
        }
        output.is_excused |= is_anywhere;
        if !those.sure.is_empty() {
            output.store = Some(access.site);
        }
        let width = match &access.address {
            // One lane stands for its line.
            Address::Axes(axes) if axes.lane.is_some() => u64::from(axes.run.len),
            _ => 1,
        };
        for invocation in 0..self.rows.size {
            if let Place::At(first) = places.of(invocation) {
                let first = first - first % width;
                let lanes = 0..places.width.max(width);
                let items = lanes.map(|lane| (first + lane * places.spacing) / words.max(1));
                output.aimed_at.extend(items);
            }
        }
        self.spend(20 * self.rows.size as u64 * places.width.max(width))
    }

    /// Notes the stores among statements that nobody reaches.
    pub fn pass_over(&mut self, block: &[Stmt]) -> Outcome {
        let mut steps = 0;
        walk(block, &mut |stmt| {
            steps += 4;
            if let Stmt::Store { access, .. } | Stmt::Atomic { access, .. } = stmt
                && let Some(output) = self.tiles.outputs.get_mut(access.memory.index())
            {
                output.is_excused = true;
            }
        });
        self.spend(steps)
    }

    /// At the end of a workgroup.
    pub fn review_tiles(&mut self) {
        self.review_overlaps();
        self.review_origins();
        for memory in (0..self.tiles.outputs.len() as u32).map(Memory) {
            let output = &self.tiles.outputs[memory.index()];
            if let Some(store) = output.store.filter(|_| !output.is_excused)
                && let Some((gap, size)) = self.gap(memory)
            {
                let index = match &gap[..] {
                    [only] => only.to_string(),
                    all => format!(
                        "({})",
                        Vec::from_iter(all.iter().map(u64::to_string)).join(", ")
                    ),
                };
                let problem = format!(
                    "a workgroup of {} writes only part of its tile of `{name}`, which has {size} \
                     elements: nobody writes `{name}[{index}]`",
                    self.program.workgroup_size,
                    name = self.program[memory].name,
                );
                let fix = "give the tile and the workgroup one size, or loop over the tile with \
                           `step_by(workgroup_size())`";
                let location = self.program[store].location;
                self.report
                    .warn(self.program, Lint::UnwrittenTile, location, problem, fix);
            }
        }
    }

    /// The first item of this workgroup's tile that no store is aimed at, and the size of the tile.
    fn gap(&self, memory: Memory) -> Option<(SmallVec<[u64; 4]>, u64)> {
        let view = self.views[memory.index()]?;
        let mut axes = SmallVec::<[[u64; 3]; 4]>::new();
        let mut size = 1;
        for axis in view.axes.iter().take(self.rank(memory)) {
            let extent = self.row(axis.extent).same()?;
            let (origin, len) = match axis.tile {
                Some(tile) => (self.row(tile.origin).same()?, tile.size),
                None => (0, extent),
            };
            size = u64::from(len).saturating_mul(size);
            axes.push([origin, len.min(extent.checked_sub(origin)?), extent].map(u64::from));
        }
        let aimed_at = &self.tiles.outputs[memory.index()].aimed_at;
        // Each item before the gap has been paid for.
        let mut items = (0..axes.iter().map(|axis| axis[1]).product()).map(|mut rest: u64| {
            let mut index = SmallVec::<[u64; 4]>::from_elem(0, axes.len());
            for (part, [_, len, _]) in index.iter_mut().zip(&axes).rev() {
                *part = rest % len;
                rest /= len;
            }
            index
        });
        let gap = items.find(|index| {
            let parts = index.iter().zip(&axes);
            let place = parts.fold(0, |outer, (part, [origin, _, extent])| {
                outer * extent + origin + part
            });
            !aimed_at.contains(&place)
        });
        Some((gap?, size))
    }

    /// At the end of the launch: whether every element of every output is written.
    pub fn review_outputs(&mut self) {
        for (memory, output) in (0..).map(Memory).zip(&self.tiles.outputs) {
            let extents = self.views[memory.index()].and(self.extents(memory, Run::SINGLE));
            let len = extents.map(|extents| extents.iter().product::<u64>());
            if self.program[memory].space == Space::Input
                || len == Some(self.shadows.written(memory))
            {
                continue;
            }
            self.report.leaves_gaps |= output.doubts.0.is_empty();
            for &location in &output.doubts.0 {
                self.report.write_doubts.add(location);
            }
        }
    }
}
