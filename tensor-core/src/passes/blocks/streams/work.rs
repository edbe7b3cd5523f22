//! The workers' statements. A product on tensor cores runs on until something needs its sums or
//! its registers, or until the next has been started, and only then are its stages freed.

use super::routes::{Means, Route, as_dot, has_blocks, summed_axis};
use crate::ir::streams::Step;
use crate::ir::{BlockOp, Blockwise, Stmt, Type, Value, Variable};
use crate::passes::blocks::dot::Product;
use crate::passes::blocks::emitter::Emitter;
use crate::passes::blocks::placement::Placement;
use crate::passes::blocks::strips::Array;

/// A product that may still be running.
#[derive(Clone)]
pub struct Flight {
    pub sums: Variable,
    /// The supplies whose stages are free once it has ended.
    pub frees: Vec<usize>,
    /// Whether it was started at all: one that a loop carries round is not, before the first turn.
    pub is_started: Value,
    /// Whether the next group waits for this one to start another.
    pub holds_turn: bool,
}

impl<'a> Emitter<'a> {
    /// Writes a list of statements, and leaves no product running.
    pub fn work(&mut self, list: &'a [Stmt]) {
        self.work_through(list);
        self.settle();
    }

    pub(super) fn work_through(&mut self, list: &'a [Stmt]) {
        let routes = &self.plan.routes;
        for stmt in list {
            self.work_on(stmt);
            let freed = routes.freed_by(stmt);
            match &mut self.pipe.flight {
                Some(flight) => flight.frees.extend(freed),
                None => freed.iter().for_each(|&supply| self.free(supply)),
            }
        }
    }

    fn work_on(&mut self, stmt: &'a Stmt) {
        let routes = &self.plan.routes;
        let is_passive = match stmt {
            Stmt::Blockwise(definition) => {
                let result = definition.result().copied();
                if let Some(&supply) = result.and_then(|block| routes.fetched.get(&block)) {
                    self.take_stage(supply, definition);
                }
                as_dot(stmt).is_some()
                    || result.is_some_and(|block| self.placements.of(block) != Placement::Held)
            }
            Stmt::Set { value, .. } if routes.in_place.contains_key(value) => return,
            Stmt::Get { result, .. } if self.placements.is_borrowed(*result) => true,
            _ if stmt.uses_blocks(self.source) => false,
            _ if has_blocks(self.source, stmt) || stmt.is_left() => {
                self.settle();
                self.await_stages();
                return self.control(stmt);
            }
            _ => true,
        };
        if !is_passive {
            self.pass_turn();
            let mut is_in_the_way = stmt
                .item()
                .is_some_and(|item| self.is_flying(item.variable));
            stmt.operands(self.source, |value| {
                is_in_the_way |= self.needs_flight(value)
            });
            if is_in_the_way {
                self.settle();
            }
        }
        self.statements(std::slice::from_ref(stmt));
    }

    fn is_flying(&self, variable: Variable) -> bool {
        let mut flights = self.pipe.flight.iter().chain(&self.pipe.older_flight);
        flights.any(|flight| flight.sums == variable)
    }

    /// Whether `value` is a block that is read or computed from the sums of the running product.
    fn needs_flight(&self, value: Value) -> bool {
        match self.placements.deferred(value).map(|own| &own.op) {
            Some(BlockOp::Map { inputs, .. }) => {
                inputs.iter().any(|&input| self.needs_flight(input))
            }
            Some(&BlockOp::Transpose { input, .. }) => self.needs_flight(input),
            Some(_) => false,
            None => self
                .held
                .get(&value)
                .is_some_and(|array| self.is_flying(array.variable())),
        }
    }

    /// Waits for every product.
    pub(super) fn settle(&mut self) {
        self.pass_turn();
        let flights = [self.pipe.older_flight.take(), self.pipe.flight.take()];
        self.land(flights.into_iter().flatten().collect(), 0);
    }

    /// Waits for all but the newest. That is put off until more is to be taken or started, since
    /// the driver runs products one by one if a wait for all follows directly on this.
    pub(super) fn settle_older(&mut self) {
        let older = self.pipe.older_flight.take();
        self.land(Vec::from_iter(older), 1);
    }

    fn land(&mut self, flights: Vec<Flight>, running: u32) {
        if !flights.is_empty() {
            self.step(Step::Settle(running));
        }
        for flight in flights {
            self.when(flight.is_started, |this| {
                flight.frees.iter().for_each(|&supply| this.free(supply))
            });
        }
    }

    fn take_stage(&mut self, number: usize, definition: &Blockwise) {
        let (supply, ring) = (self.plan.routes.supplies[number], self.plan.rings[number]);
        self.site = definition.site;
        let (stage, parity) = self.next_stage(number);
        let signal = self.full_signal(ring, stage);
        self.pipe
            .awaited
            .push((number, Step::Wait { signal, parity }));
        let bytes = |run| run * ring.shape.element_bytes();
        let means = match supply.means {
            Means::Engine(region) => {
                self.zero_overrun(number, region, definition);
                "by TMA".to_owned()
            }
            Means::Copies(_, run) if self.plan.has_engines() => format!(
                "by `cp.async` of {} bytes, since TMA needs up to 5 axes and rows aligned to 16 bytes",
                bytes(run)
            ),
            Means::Copies(_, run) => format!("by `cp.async` of {} bytes", bytes(run)),
            Means::Gather(gather) => format!("by `cp.async` of {} bytes", bytes(gather.run)),
            _ => "through registers, since it is no copy of aligned runs".to_owned(),
        };
        let [rows, columns] = self.sizes(supply.block);
        let stages = match ring.stages {
            1 => "one stage".to_owned(),
            stages => format!("{stages} stages"),
        };
        self.note(format!(
            "a factor of {rows} x {columns} is fetched into {stages} {means}"
        ));
    }

    /// Waits until the stages in hand are full. A wait is a loop, which the driver moves no code
    /// across, so it comes as late as it can.
    pub(super) fn await_stages(&mut self) {
        let awaited = std::mem::take(&mut self.pipe.awaited);
        if !awaited.is_empty() {
            self.settle_older();
        }
        let routes = &self.plan.routes;
        let mut supplies = awaited
            .iter()
            .map(|&(number, _)| routes.supplies[number].means);
        let has_copies =
            supplies.any(|means| matches!(means, Means::Copies(..) | Means::Gather(_)));
        awaited.into_iter().for_each(|(_, wait)| self.step(wait));
        if has_copies && routes.on_cores {
            self.step(Step::Publish);
        }
    }

    pub fn streamed_dot(&mut self, product: Product) {
        let routes = self.plan.routes.of(product.result);
        self.stage_factors(product, routes);
        if self.plan.routes.on_cores {
            self.dot_on_cores(product, routes)
        } else {
            self.fused_dot(product, routes)
        }
    }

    /// Has the workers write the factors that the fetchers can't.
    fn stage_factors(&mut self, product: Product, routes: [Route; 2]) {
        let supplies = &self.plan.routes.supplies;
        let staged = routes
            .into_iter()
            .enumerate()
            .filter_map(|(side, route)| match route {
                Route::Tile {
                    supply,
                    is_transposed,
                } if matches!(supplies[supply].means, Means::Staged) => {
                    let mut lens = [product.lens[side]; 2];
                    lens[summed_axis(side, is_transposed)] = product.depth;
                    Some((supply, lens))
                }
                _ => None,
            });
        let staged = Vec::from_iter(staged);
        if staged.is_empty() {
            return;
        }
        self.settle();
        self.barrier();
        for (number, lens) in staged {
            let supply = supplies[number];
            if self.placements.of(supply.block) == Placement::Anywhere {
                self.compute_tile(number, self.plan.workers(), lens);
                self.note("a factor isn't fetched ahead, since a jump could skip its `dot`".into());
                continue;
            }
            let layout = self.layout(supply.block);
            let sizes = self.sizes(supply.block).map(|size| self.ir.u32(size));
            self.for_each_strip(layout, None, &mut |this, strip| {
                let elements = this.factor_elements(&supply, strip, lens);
                let [line, step] = strip.position.map(|position| (position, 0));
                let spot = this.spot(number, line, step);
                let is_inside = this.is_within(strip, sizes);
                this.when(is_inside, |this| this.write_run(spot, &elements));
            });
            self.note("a factor goes from registers through shared memory".into());
        }
        self.step(Step::Publish);
        self.barrier();
    }

    /// The array that a product sums in, with the addend in it. Without one it gets `zeros`, or is
    /// left as it is.
    pub(super) fn start_sums(&mut self, product: Product, zeros: bool) -> Array {
        let array = match self.plan.routes.in_place.get(&product.result) {
            Some(&variable) => self.array(variable),
            None => self.hold(product.result),
        };
        let held = product.addend.and_then(|addend| self.held.get(&addend));
        let is_there = held.is_some_and(|own| own.variable() == array.variable());
        if is_there || product.addend.is_none() && !zeros {
            return array;
        }
        if self.is_flying(array.variable())
            || product
                .addend
                .is_some_and(|addend| self.needs_flight(addend))
        {
            self.settle();
        }
        self.for_each_strip(self.layout(product.result), None, &mut |this, strip| {
            let start = match product.addend {
                Some(addend) => this.elements(addend, strip),
                None => vec![this.ir.constant(Type::F32, 0); strip.width as usize],
            };
            this.write_strip(&array, strip, &start);
        });
        array
    }
}
