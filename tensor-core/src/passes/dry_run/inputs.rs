//! Compares what a workgroup reads of an input with its tile.

use rustc_hash::FxHashMap;

use super::sources::{Source, Sources, indices};
use super::walk::{Outcome, Walk};
use super::{AxisOutline, Lint, Subject};
use crate::ir::{Access, Address, Memory, Site, Space, Stmt, walk};

/// An axis of an input, along a dimension that the grid cuts into tiles.
struct TiledAxis {
    memory: Memory,
    number: usize,
    axis: AxisOutline,
    tile_size: u32,
    /// The first load, if none has an index that could differ between workgroups or launches, and
    /// all so far have stayed inside the first tile.
    relative_load: Option<Site>,
    is_loaded: bool,
}

/// The elements along an axis that one load has read in this workgroup.
#[derive(Clone, Copy)]
struct Reach {
    start: u64,
    end: u64,
    /// The sum, over its turns, of how many different ones it read.
    reads: u64,
    turns: u64,
}

pub struct Inputs {
    axes: Vec<TiledAxis>,
    /// By the load, and the place in `axes`.
    reaches: FxHashMap<(Site, usize), Reach>,
}

impl Inputs {
    pub fn new(subject: &Subject, sources: &Sources) -> Self {
        let program = &subject.program;
        let mut axes = Vec::new();
        for tensor in &subject.outline.tensors {
            let Some(memory) = tensor
                .memory
                .filter(|&it| program[it].space == Space::Input)
            else {
                continue;
            };
            for (number, &axis) in tensor.axes.iter().enumerate() {
                let Some(tile_size) = axis.tile_size else {
                    continue;
                };
                let fixed = program.constant(axis.extent);
                let mut is_relative = fixed.is_none_or(|extent| extent > tile_size);
                let mut first = None;
                walk(&program.body, &mut |stmt| {
                    if let Stmt::Load { access, .. } = stmt
                        && access.memory == memory
                    {
                        let source = sources.source(indices(&access.address)[number]);
                        let others = [
                            Source::WORKGROUP,
                            Source::ARGUMENT,
                            Source::DATA,
                            Source::SUBGROUP,
                        ];
                        is_relative &= !others.iter().any(|&other| source.has(other));
                        first = first.or(source.has(Source::INVOCATION).then_some(access.site));
                    }
                });
                let relative_load = first.filter(|_| is_relative);
                if relative_load.is_some() || axis.position.is_some() {
                    axes.push(TiledAxis {
                        memory,
                        number,
                        axis,
                        tile_size,
                        relative_load,
                        is_loaded: false,
                    });
                }
            }
        }
        Self {
            axes,
            reaches: FxHashMap::default(),
        }
    }

    pub fn start_workgroup(&mut self) {
        self.reaches.clear();
    }
}

impl Walk<'_> {
    pub fn watch_input(&mut self, access: &Access) -> Outcome {
        let Address::Axes(address) = &access.address else {
            return Ok(());
        };
        let mut steps = 0;
        let inputs = &mut self.tiles.inputs;
        let watched = inputs.axes.iter_mut().enumerate();
        for (place, tiled) in watched.filter(|tiled| tiled.1.memory == access.memory) {
            steps += 16 * self.rows.size as u64;
            let index = address.indices[tiled.number];
            let row = &self.values[index.index()];
            let all = self.active.possible.invocations().map(|who| row.get(who));
            let Some(mut all) = all.collect::<Option<Vec<_>>>() else {
                tiled.relative_load = None;
                continue;
            };
            all.sort_unstable();
            all.dedup();
            let (Some(&least), Some(&greatest)) = (all.first(), all.last()) else {
                continue;
            };
            let step = u64::from(address.run.step(tiled.number));
            let start = u64::from(least) * step;
            let end = (u64::from(greatest) + 1) * step;
            let reads = all.len() as u64 * step;
            tiled.is_loaded = true;
            // An index that overshoots the tile is no less relative.
            if end > u64::from(tiled.tile_size) && (start > 0 || tiled.axis.position.is_none()) {
                tiled.relative_load = None;
            }
            if self.sources.source(index).has(Source::WORKGROUP)
                && self.active.sure == self.active.possible
            {
                let reach = inputs.reaches.entry((access.site, place));
                let reach = reach.or_insert(Reach {
                    start,
                    end,
                    reads: 0,
                    turns: 0,
                });
                // Another row of the tile goes over the same ground.
                if reach.turns == 0 || (start, end) != (reach.start, reach.end) {
                    *reach = Reach {
                        start: start.min(reach.start),
                        end: end.max(reach.end),
                        reads: reach.reads + reads,
                        turns: reach.turns + 1,
                    };
                }
            }
        }
        self.spend(steps)
    }

    /// At the end of a workgroup: finds a load that goes once over the tile, and on over the next.
    /// A stencil's halo is narrower, or else is read more than once.
    pub fn review_overlaps(&mut self) {
        let program = self.program;
        let has_tiled_output = program.memories.iter().any(|it| it.space == Space::Tile);
        let mut reaches = Vec::from_iter(&self.tiles.inputs.reaches);
        reaches.sort_unstable_by_key(|reach| reach.0);
        for (&(site, place), reach) in reaches {
            let tiled = &self.tiles.inputs.axes[place];
            let position = tiled.axis.position;
            let origin = position.and_then(|origin| self.values[origin.index()].same());
            let size = u64::from(tiled.tile_size);
            let len = reach.end - reach.start;
            let is_one_each = reach.turns == 1 && len > size;
            let is_too_far = match has_tiled_output {
                true => is_one_each && len >= 2 * size,
                false => is_one_each || len >= 2 * size,
            };
            if is_too_far && origin.map(u64::from) == Some(reach.start) && reach.reads == len {
                let problem = format!(
                    "a workgroup of {} reads {len} elements along axis {} of `{}`, whose tile has \
                     {size}, so other workgroups count them too",
                    program.workgroup_size, tiled.number, program[tiled.memory].name
                );
                let fix = format!(
                    "make the tile {len} long, or the workgroup smaller with \
                     `#[kernel(workgroup = ..)]`"
                );
                let location = program[site].location;
                self.report
                    .warn(program, Lint::OverlappingTiles, location, problem, fix);
            }
        }
    }

    /// At the end of a workgroup: finds an input of which every workgroup reads the first tile.
    pub fn review_origins(&mut self) {
        let program = self.program;
        // Without subgroups, `subgroup_id()` can't be told from `local_id()`, nor that from 0 in a
        // workgroup of one.
        let hides_ids = self.launch.subgroup_size == 1 && program.subgroup_use.is_aware;
        if hides_ids || program.workgroup_size == 1 {
            return;
        }
        for tiled in self.tiles.inputs.axes.iter().filter(|it| it.is_loaded) {
            let Some(site) = tiled.relative_load else {
                continue;
            };
            let mut marked = self.subject.outline.tensors.iter().filter(|tensor| {
                let mut axes = tensor.axes.iter();
                axes.any(|it| it.dimension == tiled.axis.dimension && it.position.is_some())
            });
            let name = program[tiled.memory].name;
            let owner = match tiled.axis.position {
                Some(_) => name,
                None => marked.next().map_or(name, |tensor| tensor.name),
            };
            let problem = format!(
                "every workgroup reads the same elements along axis {} of `{name}`, since an \
                 input is indexed from its start and not from the tile",
                tiled.number
            );
            let fix = format!("add the tile's start, from `{owner}.origin()`, to the index");
            let location = program[site].location;
            self.report
                .warn(program, Lint::MissingOrigin, location, problem, fix);
        }
    }
}
