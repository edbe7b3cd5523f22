//! Shares out a multiprocessor's registers and shared memory.

use std::fmt;

use rustc_hash::FxHashMap;

use super::LANES;
use super::routes::{Means, Obstacle, Route, Routes, SQUARE, summed_axis};
use crate::ir::streams::{GROUP, Pipeline, TensorMap, TileShape};
use crate::ir::{BlockOp, Memory, Program, Region, Stmt, Target, Value, walk};
use crate::passes::blocks::layout::{Layouts, Member};
use crate::passes::blocks::placement::{Placement, Placements};

/// A multiprocessor's registers, for each invocation of one group.
const REGISTERS: u32 = 512;
/// The most sums of one product that an invocation holds.
const MOST_SUMS: u32 = 128;
/// What a tile's start is a multiple of, and what each further workgroup costs in shared memory.
const PAGE: u32 = 1024;
/// A subgroup's buffer for one box that it sends.
pub const SEND_BYTES: u32 = SQUARE * 128;
/// For reductions and transpositions that cross subgroups.
pub const SCRATCH_WORDS: u32 = 4096;
const MOST_STAGES: u32 = 12;
pub const SIGNAL_BYTES: u32 = 8;
/// With these, a launch's parameters have room for the maps.
const MOST_MAPS: usize = 8;
const MOST_PARAMS: usize = 256;

/// Where a supply lies in shared memory.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    pub shape: TileShape,
    pub stages: u32,
    pub start: u32,
    /// Where its signals start: one for each stage being full, and then one for each being free.
    pub signals: u32,
    /// If the engine fills it, the number of its map.
    pub map: Option<usize>,
}

impl Ring {
    pub fn stage_bytes(self) -> u32 {
        self.shape.bytes().next_multiple_of(PAGE)
    }
}

/// It is empty for a program without a pipeline.
#[derive(Default)]
pub struct Plan<'a> {
    pub pipeline: Option<Pipeline>,
    pub routes: Routes<'a>,
    /// One for each supply.
    pub rings: Vec<Ring>,
    pub maps: Vec<TensorMap>,
    /// The map of each output that the engine stores.
    pub sent: FxHashMap<Memory, usize>,
    /// How many boxes each subgroup can have on their way, and where the buffers start.
    pub send_buffers: u32,
    pub send_start: u32,
    pub resident: u32,
    /// What each worker and each fetcher ends up with, if they trade.
    pub traded_registers: Option<[u32; 2]>,
    /// How far past the last tile a product may read.
    overread: u32,
    pub bytes: u32,
}

impl<'a> Plan<'a> {
    pub fn new(
        program: &Program,
        target: &Target,
        placements: &Placements<'_>,
        layouts: &Layouts,
        routes: Routes<'a>,
    ) -> Result<Self, Obstacle> {
        let mut plan = Self {
            pipeline: target.pipeline,
            routes,
            ..Self::default()
        };
        let held = plan.held_registers(program, layouts)?;
        plan.shape_rings(program, layouts);
        plan.map_tensors(program, layouts);
        let scratch = 4 * SCRATCH_WORDS * u32::from(needs_scratch(program, placements, layouts));
        // A second workgroup multiplies while the first stores, if each has room for its stages.
        let most = if plan.has_engines() { 160 } else { 72 };
        for (resident, stages) in [(2, 3), (2, 2), (1, 2), (1, 1)] {
            let room = ((target.shared_bytes + PAGE) / resident).saturating_sub(PAGE + scratch);
            if (resident == 1 || plan.routes.groups == 1 && held <= most) && plan.fill(room, stages)
            {
                plan.resident = resident;
                plan.trade_registers(held);
                return Ok(plan);
            }
        }
        Err(Obstacle::SharedMemory)
    }

    pub fn has_engines(&self) -> bool {
        self.pipeline == Some(Pipeline::Engines)
    }

    pub fn workers(&self) -> u32 {
        self.routes.groups * GROUP
    }

    pub fn registers_at_start(&self) -> u32 {
        (REGISTERS / self.resident / (self.routes.groups + 1) / 8 * 8).min(255)
    }

    /// What a worker needs for the sums and factors of all products.
    fn held_registers(&self, program: &Program, layouts: &Layouts) -> Result<u32, Obstacle> {
        let count = |block: Value| {
            layouts
                .of(Member::Value(block), program[block].ty.sizes())
                .count()
        };
        let mut counts = Vec::new();
        walk(&program.body, &mut |stmt| {
            if let Some((result, [left, _], _)) = super::routes::as_dot(stmt) {
                let is_held = self.routes.of(result)[0] == Route::Registers;
                counts.push([count(result), if is_held { count(left) } else { 0 }]);
            }
        });
        if counts.as_flattened().iter().any(|&count| count > MOST_SUMS) {
            return Err(Obstacle::Registers);
        }
        let factors = if self.routes.on_cores { 0 } else { 32 };
        Ok(factors
            + counts
                .iter()
                .map(|[sums, left]| sums + left / 2)
                .sum::<u32>())
    }

    fn trade_registers(&mut self, held: u32) {
        let (groups, start) = (self.routes.groups, self.registers_at_start());
        let all = start * (groups + 1);
        // Fetchers that compute addresses get what the workers can spare.
        let fetchers = match (self.routes.needs_all_fetchers(), groups) {
            (false, _) if !self.routes.on_cores => 24,
            (false, 3) => 32,
            (false, _) => 40,
            (true, _) => all.saturating_sub(groups * (held + 56)).max(56) / 8 * 8,
        };
        if self.has_engines() && fetchers < start && start < 255 {
            let workers = (all - fetchers) / groups / 8 * 8;
            self.traded_registers = Some([workers, fetchers]);
        }
    }

    /// The workers read whole rounds of rows, past a block's own too, for sums that don't exist.
    /// `wgmma` may take whatever lies behind the tile for those, which spares the engine from
    /// fetching past a tensor's edge, where it is slow.
    fn shape_rings(&mut self, program: &Program, layouts: &Layouts) {
        let supplies = &self.routes.supplies;
        let mut sizes = Vec::from_iter(supplies.iter().map(|own| program[own.block].ty.sizes()));
        let overreads = self.has_engines() && self.routes.on_cores;
        for &(result, routes) in &self.routes.factors {
            let layout = layouts.of(Member::Value(result), program[result].ty.sizes());
            for (side, (route, deal)) in routes.into_iter().zip(layout.0).enumerate() {
                if let Route::Tile {
                    supply,
                    is_transposed,
                } = route
                {
                    let summed = summed_axis(side, is_transposed);
                    let read = deal.covered_by(deal.slots).next_multiple_of(8);
                    let own = if overreads {
                        deal.size.next_multiple_of(SQUARE)
                    } else {
                        read
                    };
                    // Extra rows take up to a box's width, or whole lines.
                    let steps = if supplies[supply].along == summed {
                        64
                    } else {
                        sizes[supply][summed]
                    };
                    self.overread = self.overread.max(2 * (read - own) * steps);
                    sizes[supply][1 - summed] = own.max(sizes[supply][1 - summed]);
                }
            }
        }
        let rings = supplies.iter().zip(sizes).map(|(supply, sizes)| Ring {
            shape: TileShape {
                element: program[supply.block].ty.element(),
                lines: sizes[1 - supply.along],
                steps: sizes[supply.along],
            },
            stages: 1,
            start: 0,
            signals: 0,
            map: None,
        });
        self.rings = rings.collect();
    }

    fn map(
        &mut self,
        program: &Program,
        region: &Region,
        along: usize,
        tile: TileShape,
    ) -> Option<usize> {
        let has_room = self.maps.len() < MOST_MAPS
            && program.memories.len() + program.params.len() <= MOST_PARAMS;
        let found = self.routes.mapped(program, region, along);
        let (offset, axes) = found.filter(|_| has_room && self.has_engines())?;
        self.maps.push(TensorMap {
            memory: region.memory,
            offset,
            axes,
            tile,
        });
        Some(self.maps.len() - 1)
    }

    fn map_tensors(&mut self, program: &Program, layouts: &Layouts) {
        for number in 0..self.rings.len() {
            let supply = self.routes.supplies[number];
            if let Means::Engine(region) = supply.means {
                let shape = self.rings[number].shape;
                self.rings[number].map = self.map(program, region, supply.along, shape);
                if self.rings[number].map.is_none() {
                    let run = 16 / shape.element_bytes();
                    self.routes.supplies[number].means = Means::Copies(region, run);
                }
            }
        }
        let mut accesses = Vec::new();
        walk(&program.body, &mut |stmt| {
            if let Stmt::Blockwise(blockwise) = stmt {
                accesses.extend(
                    blockwise
                        .region()
                        .map(|region| (region.memory, &blockwise.op)),
                );
            }
        });
        for &(memory, op) in &accesses {
            let &BlockOp::Store {
                ref region,
                input,
                adds: false,
            } = op
            else {
                continue;
            };
            let ty = program[input].ty;
            let [rows, steps] = ty.sizes();
            // The engine's stores are not ordered with any other access.
            let is_alone = accesses.iter().filter(|own| own.0 == memory).count() == 1;
            let is_sent = is_alone
                && ty.is_float()
                && ty.element().size() == 2
                && (rows | steps).is_multiple_of(SQUARE)
                && layouts.of(Member::Value(input), ty.sizes()).is_for_cores();
            let row = TileShape {
                element: ty.element(),
                lines: SQUARE,
                steps,
            };
            let tile = TileShape {
                steps: row.box_steps(),
                ..row
            };
            if is_sent && let Some(map) = self.map(program, region, 1, tile) {
                self.sent.insert(memory, map);
            }
        }
    }

    /// Gives the rings that turn most often `least` stages, and spends the rest of `room` on what
    /// gains most. It fails if even the least doesn't fit.
    fn fill(&mut self, room: u32, least: u32) -> bool {
        let buffers = u32::from(!self.sent.is_empty());
        let mut best = [least, 1, 0];
        if self.lay_out(best) > room {
            return false;
        }
        let [busy, other, sends] = [0, 1, 2];
        let wishes = [
            (sends, buffers),
            (busy, 4),
            (sends, 2 * buffers),
            (other, 2),
            (sends, 4 * buffers),
            (busy, MOST_STAGES),
        ];
        for (kind, wish) in wishes {
            while best[kind] < wish {
                best[kind] += 1;
                if self.lay_out(best) > room {
                    best[kind] -= 1;
                    break;
                }
            }
        }
        self.bytes = self.lay_out(best);
        true
    }

    /// Places everything for so many stages and buffers, and gives the bytes that it takes.
    fn lay_out(&mut self, [busy, other, send_buffers]: [u32; 3]) -> u32 {
        let supplies = &self.routes.supplies;
        let has_loop = supplies.iter().any(|supply| supply.is_in_loop);
        let mut end = 0;
        for (ring, supply) in self.rings.iter_mut().zip(supplies) {
            ring.stages = match supply.means {
                Means::Staged => 1,
                _ if supply.is_in_loop || !has_loop => busy,
                _ => other,
            };
            ring.start = end;
            end += ring.stages * ring.stage_bytes();
        }
        (self.send_start, self.send_buffers) = (end, send_buffers);
        end += self
            .overread
            .max(self.workers() / LANES * send_buffers * SEND_BYTES);
        for ring in &mut self.rings {
            ring.signals = end;
            end += 2 * ring.stages * SIGNAL_BYTES;
        }
        end
    }

    /// Whether each worker frees a stage for itself. One of each subgroup would do, but where
    /// invocations both write and read a stage, NVIDIA's race checker takes that for a race.
    pub fn is_freed_singly(&self, ring: Ring) -> bool {
        ring.map.is_none() && (!self.has_engines() || ring.shape.element_bytes() == 4)
    }

    /// Each signal's place, and the arrivals that it waits for.
    pub fn signals(&self) -> Vec<(u32, u32)> {
        let rings = self.rings.iter().flat_map(|ring| {
            let fillers = if ring.map.is_some() { 1 } else { GROUP };
            (0..2 * ring.stages).map(move |number| {
                let arrivals = if number < ring.stages {
                    fillers
                } else if self.is_freed_singly(*ring) {
                    self.workers()
                } else {
                    self.workers() / LANES
                };
                (ring.signals + number * SIGNAL_BYTES, arrivals)
            })
        });
        rings.collect()
    }
}

fn needs_scratch(program: &Program, placements: &Placements<'_>, layouts: &Layouts) -> bool {
    program.any(|stmt| {
        let Stmt::Blockwise(blockwise) = stmt else {
            return false;
        };
        match blockwise.op {
            BlockOp::Reduce {
                result,
                axis,
                input,
                ..
            } => {
                let deal = layouts
                    .of(Member::Value(result), program[input].ty.sizes())
                    .0[axis];
                deal.in_subgroup(LANES) < deal.invocations
            }
            BlockOp::Transpose { result, .. } => placements.of(result) == Placement::Held,
            _ => false,
        }
    })
}

impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "a pipeline of {} invocations that work and {GROUP} that fetch, with {} to a multiprocessor",
            self.workers(),
            if self.resident == 1 {
                "one workgroup"
            } else {
                "two workgroups"
            }
        )
    }
}
