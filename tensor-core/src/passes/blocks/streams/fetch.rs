//! Fills a stage: by the engine, by copies, or with elements that are computed.

use super::rings::Count;
use super::routes::{Means, Supply, map_order};
use crate::ir::streams::{Arrival, GROUP, Spot, Step};
use crate::ir::{BinaryOp, Blockwise, Memory, Region, Stmt, Value};
use crate::passes::blocks::emitter::Emitter;
use crate::passes::blocks::gathers::is_multiple;
use crate::passes::blocks::strips::Strip;

/// The lines that an invocation works on at once, so that their loads overlap.
const BATCH: u32 = 4;

impl<'a> Emitter<'a> {
    /// What the fetchers make of a statement on blocks.
    pub fn fetch(&mut self, stmt: &'a Stmt) {
        let plan = self.plan;
        let found = stmt
            .results()
            .first()
            .and_then(|block| plan.routes.fetched.get(block));
        let (Stmt::Blockwise(definition), Some(&number)) = (stmt, found) else {
            return;
        };
        self.site = definition.site;
        let (supply, ring) = (plan.routes.supplies[number], plan.rings[number]);
        let (stage, lap) = self.next_stage(number);
        // In the first lap, this is the parity of a phase that has ended before it began.
        let wait = Step::Wait {
            signal: self.free_signal(ring, stage),
            parity: self.ir.with_constant(BinaryOp::Xor, lap, 1),
        };
        let signal = self.full_signal(ring, stage);
        if let (Means::Engine(region), Some(map)) = (supply.means, ring.map) {
            let origin = self.origin_in_map(region, supply.along);
            let to = self.tile_start(number);
            let is_first = self.is_first();
            return self.when(is_first, |this| {
                this.step(wait);
                this.step(Step::Fetch {
                    map,
                    origin,
                    to,
                    signal,
                });
            });
        }
        self.step(wait);
        let lens = definition.lens.map(|len| self.scalar(len));
        let arrival = match supply.means {
            Means::Copies(region, run) => self.copy_all(number, run, lens, |this, position, _| {
                this.locate_in_region(region, position)
            }),
            Means::Gather(gather) => self.gather_all(number, gather, lens),
            _ => {
                self.compute_tile(number, GROUP, lens);
                self.step(Step::Publish);
                Arrival::Invocation
            }
        };
        self.step(Step::Arrive { signal, arrival });
    }

    pub(super) fn origin_in_map(&mut self, region: &Region, along: usize) -> Vec<Value> {
        let order = map_order(region, along).into_iter().flatten();
        order.map(|axis| self.scalar(region.origin[axis])).collect()
    }

    /// This invocation's first line and step, if `crew` of them take a run each, box by box, and
    /// how many lines they cover together.
    pub(super) fn first_run(&mut self, supply: usize, run: u32, crew: u32) -> (Value, Value, u32) {
        let in_line = self.plan.rings[supply].shape.box_steps() / run;
        let id = self.id();
        let line = self.ir.with_constant(BinaryOp::Div, id, in_line);
        let number = self.ir.with_constant(BinaryOp::Rem, id, in_line);
        (
            line,
            self.ir.with_constant(BinaryOp::Mul, number, run),
            crew / in_line,
        )
    }

    pub(super) fn position_in(
        &mut self,
        supply: &Supply<'_>,
        line: Count,
        step: Count,
    ) -> [Value; 2] {
        let [line, step] =
            [line, step].map(|(count, more)| self.ir.with_constant(BinaryOp::Add, count, more));
        if supply.along == 1 {
            [line, step]
        } else {
            [step, line]
        }
    }

    /// `locate` is given a run's position and whether it exists, and gives its tensor, its indices,
    /// and whether those are in range.
    pub(super) fn copy_all(
        &mut self,
        number: usize,
        run: u32,
        lens: [Value; 2],
        mut locate: impl FnMut(&mut Self, [Value; 2], Value) -> (Memory, Vec<Value>, Value),
    ) -> Arrival {
        let (supply, shape) = (
            self.plan.routes.supplies[number],
            self.plan.rings[number].shape,
        );
        let (line, step, lines) = self.first_run(number, run, GROUP);
        let has_whole_runs = is_multiple(&self.ir.program, lens[supply.along], run);
        let first_lines = Vec::from_iter((0..shape.lines).step_by(lines as usize));
        // The driver moves no load past a copy, so several lines are located before any is copied.
        for batch in first_lines.chunks(BATCH as usize) {
            let mut copies = Vec::new();
            for &first_line in batch {
                let has_line = match shape.lines - first_line {
                    few if few < lines => self.ir.with_constant(BinaryOp::Lt, line, few),
                    _ => self.ir.bool(true),
                };
                self.pipe.done.clear();
                for first_step in (0..shape.steps).step_by(shape.box_steps() as usize) {
                    let (line, step) = ((line, first_line), (step, first_step));
                    let position = self.position_in(&supply, line, step);
                    let exists = self.are_below(position, lens);
                    let (tensor, indices, is_inside) = locate(self, position, exists);
                    let present = (!has_whole_runs).then(|| {
                        let left = self.ir.binary(
                            BinaryOp::Sub,
                            lens[supply.along],
                            position[supply.along],
                        );
                        let count = self.ir.with_constant(BinaryOp::Min, left, run);
                        self.ir
                            .with_constant(BinaryOp::Mul, count, shape.element_bytes())
                    });
                    let copy = Step::Copy {
                        tensor,
                        index: self.flat_index(tensor, &indices),
                        to: self.spot(number, line, step),
                        bytes: run * shape.element_bytes(),
                        present,
                        guard: self.ir.and(exists, is_inside),
                    };
                    copies.push((has_line, copy));
                }
            }
            for (has_line, copy) in copies {
                self.when(has_line, |this| this.step(copy));
            }
        }
        Arrival::Copies
    }

    /// A block's lengths keep it within its tensor, so only the other axes need a test.
    fn locate_in_region(
        &mut self,
        region: &Region,
        position: [Value; 2],
    ) -> (Memory, Vec<Value>, Value) {
        let mut is_inside = self.ir.bool(true);
        let indices = region.origin.iter().enumerate().map(|(axis, &origin)| {
            let origin = self.scalar(origin);
            if let Some(own) = region.axes.iter().position(|own| *own == Some(axis)) {
                return self.ir.binary(BinaryOp::Add, origin, position[own]);
            }
            let extent = self.views[&region.memory].axes[axis].extent;
            let is_below = self.ir.binary(BinaryOp::Lt, origin, extent);
            is_inside = self.ir.and(is_inside, is_below);
            origin
        });
        (region.memory, indices.collect(), is_inside)
    }

    fn flat_index(&mut self, tensor: Memory, indices: &[Value]) -> Value {
        let view = self.views[&tensor].clone();
        view.axes
            .iter()
            .zip(indices)
            .fold(view.offset, |before, (axis, &index)| {
                let distance = self.ir.binary(BinaryOp::Mul, index, axis.stride);
                self.ir.binary(BinaryOp::Add, before, distance)
            })
    }

    /// Has `crew` invocations write the tile of a block that anyone can compute.
    pub(super) fn compute_tile(&mut self, number: usize, crew: u32, lens: [Value; 2]) {
        let (supply, shape) = (
            self.plan.routes.supplies[number],
            self.plan.rings[number].shape,
        );
        let width = 16 / shape.element_bytes();
        let (line, step, lines) = self.first_run(number, width, crew);
        let batch = BATCH.min(shape.lines.div_ceil(lines));
        let batches = shape.lines.div_ceil(lines * batch);
        self.repeat(
            shape.steps / shape.box_steps() * batches,
            false,
            &mut |this, turn| {
                let [earlier, part] = [BinaryOp::Div, BinaryOp::Rem]
                    .map(|op| this.ir.with_constant(op, turn, batches));
                let step = (this.ir.scaled_add(earlier, shape.box_steps(), step), 0);
                let line = this.ir.scaled_add(part, lines * batch, line);
                let runs = (0..batch).map(|more| {
                    let line = (line, more * lines);
                    let position = this.position_in(&supply, line, step);
                    let strip = Strip {
                        position,
                        slot: position,
                        along: supply.along,
                        width,
                    };
                    let has_line = this.ir.with_constant(
                        BinaryOp::Lt,
                        position[1 - supply.along],
                        shape.lines,
                    );
                    (
                        this.spot(number, line, step),
                        this.factor_elements(&supply, strip, lens),
                        has_line,
                    )
                });
                for (spot, elements, has_line) in Vec::<(Spot, _, _)>::from_iter(runs) {
                    this.when(has_line, |this| this.write_run(spot, &elements));
                }
            },
        );
    }

    /// A strip of a supply's block, with zeros past the length of each axis that is summed.
    pub(super) fn factor_elements(
        &mut self,
        supply: &Supply<'_>,
        strip: Strip,
        lens: [Value; 2],
    ) -> Vec<Value> {
        let mut elements = self.elements(supply.block, strip);
        for axis in (0..2).filter(|&axis| supply.is_summed[axis]) {
            self.zero_past(&mut elements, strip, axis, lens[axis]);
        }
        elements
    }

    /// Zeroes what the engine has fetched past a block's end, where that isn't the tensor's.
    pub(super) fn zero_overrun(&mut self, number: usize, region: &Region, definition: &Blockwise) {
        let (supply, shape) = (
            self.plan.routes.supplies[number],
            self.plan.rings[number].shape,
        );
        for axis in (0..2).filter(|&axis| supply.is_summed[axis]) {
            let (size, len) = (
                self.sizes(supply.block)[axis],
                self.scalar(definition.lens[axis]),
            );
            let Some(own) =
                region.axes[axis].filter(|_| self.ir.program.constant(len) != Some(size))
            else {
                continue;
            };
            let origin = self.scalar(region.origin[own]);
            let extent = self.views[&region.memory].axes[own].extent;
            let left = self.ir.binary(BinaryOp::Sub, extent, origin);
            let fetched = self.ir.with_constant(BinaryOp::Min, left, size);
            if fetched == len {
                continue;
            }
            self.await_stages();
            self.pass_turn();
            let is_cut = self.ir.binary(BinaryOp::Lt, len, fetched);
            let (count, workers) = (shape.lines * shape.steps, self.plan.workers());
            self.when(is_cut, |this| {
                this.repeat(count.div_ceil(workers), false, &mut |this, turn| {
                    let id = this.id();
                    let place = this.ir.scaled_add(turn, workers, id);
                    let [line, step] = [BinaryOp::Div, BinaryOp::Rem]
                        .map(|op| (this.ir.with_constant(op, place, shape.steps), 0));
                    let position = this.position_in(&supply, line, step)[axis];
                    let is_past = this.ir.binary(BinaryOp::Le, len, position);
                    let is_inside = this.ir.with_constant(BinaryOp::Lt, place, count);
                    let is_mine = this.ir.and(is_past, is_inside);
                    let to = this.spot(number, line, step);
                    let (words, bytes) = (vec![this.ir.u32(0)], shape.element_bytes());
                    this.when(is_mine, |this| this.step(Step::Write { to, words, bytes }));
                });
                this.step(Step::Publish);
                this.barrier();
            });
        }
    }
}
