//! Lowers a program with products as a pipeline.
//!
//! The workgroup splits into *workers*, who hold the blocks, and one group of *fetchers*. Both run
//! the whole program's scalar code, which never depends on a block. Where it defines a factor that
//! anyone can compute, the fetchers put that into the next stage of a ring in shared memory, and the
//! workers wait for it. So the fetchers run ahead as far as the rings allow: through any branch or
//! loop, and into the next block of the grid, since a workgroup goes through many.
//!
//! | Part | Job |
//! | --- | --- |
//! | [`routes`] | How each factor gets to its product. |
//! | [`plan`] | The groups, their registers, and the stages of each ring. |
//! | [`rings`] | Places in tiles, and the signals that say when a stage is full or free. |
//! | [`fetch`], [`picks`] | The fetchers' code. |
//! | [`work`], [`turns`] | The workers' code, in which a product runs on until its sums are needed. |
//! | [`cores`], [`fused`] | Products on tensor cores, and of `f32`. |
//! | [`send`] | Stores by the engine. |

mod cores;
mod fetch;
mod fused;
mod picks;
mod plan;
mod rings;
mod routes;
mod send;
#[cfg(test)]
mod tests;
mod turns;
mod work;

use rustc_hash::FxHashMap;

pub use plan::{Plan, SCRATCH_WORDS};
pub use routes::{Obstacle, Routes};

use super::emitter::Emitter;
use crate::ir::streams::{GROUP, Pipeline, Step, Streaming, Streams};
use crate::ir::{BinaryOp, Builtin, MemoryInfo, Op, Space, Stmt, Type, Value, Variable};

/// The invocations in a subgroup, on every target with a pipeline.
pub const LANES: u32 = 32;

/// Whose code is being written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// There is no pipeline.
    #[default]
    Everyone,
    Worker,
    Fetcher,
}

/// What the emitter keeps track of for one role.
#[derive(Default)]
pub struct State {
    pub role: Role,
    /// The number of the block of the grid that is being worked on.
    pub workgroup: Option<Value>,
    /// The lengths that are known to be whole in the turns that are being written.
    pub whole_lens: FxHashMap<Value, u32>,
    /// The operands that each load and check of a gather last had, in the line being fetched.
    done: FxHashMap<usize, Vec<Value>>,
    /// For each supply.
    cursors: Vec<rings::Cursors>,
    /// Which of a subgroup's buffers the next box is sent through.
    send_cursor: Variable,
    /// The bytes from each supply's first stage to the one in hand.
    stages: FxHashMap<usize, Value>,
    /// The signals of those stages, and their parities, that have not been waited for yet.
    awaited: Vec<(usize, Step)>,
    flight: Option<work::Flight>,
    /// The one before, until something has waited for it.
    older_flight: Option<work::Flight>,
    /// The product before which the groups wait for their turn.
    takes_turns: Option<Value>,
}

impl Emitter<'_> {
    pub fn pipeline(&mut self, pipeline: Pipeline) {
        let plan = self.plan;
        let len = plan.bytes / 4;
        let memory = self.ir.memory(MemoryInfo {
            space: Space::Shared { len },
            dims: vec![len],
            ..MemoryInfo::shared_word("stages")
        });
        self.ir.program.workgroup_size = plan.workers() + GROUP;
        self.ir.program.streams = Some(Streams {
            pipeline,
            memory,
            signals: plan.signals(),
            maps: plan.maps.clone(),
            resident: plan.resident,
            registers: plan.registers_at_start(),
        });
        let subgroup = self.subgroup();
        let is_worker = self
            .ir
            .with_constant(BinaryOp::Lt, subgroup, plan.workers() / LANES);
        let [then, otherwise] = [Role::Worker, Role::Fetcher].map(|role| {
            self.ir.open();
            self.play(role);
            self.ir.close()
        });
        self.ir.push(Stmt::If {
            condition: is_worker,
            then,
            otherwise,
        });
        self.ir.program.choices.push(plan.to_string());
    }

    fn play(&mut self, role: Role) {
        let plan = self.plan;
        self.pipe = State {
            role,
            cursors: plan.rings.iter().map(|_| self.new_cursors()).collect(),
            send_cursor: self.ir.variable("buffer", Type::U32, &[]),
            ..State::default()
        };
        if let Some([workers, fetchers]) = plan.traded_registers {
            let count = if role == Role::Worker {
                workers
            } else {
                fetchers
            };
            self.step(Step::Registers(count));
        }
        let body = &self.source.body;
        if role == Role::Worker {
            self.open_turns();
            self.for_each_workgroup(|this| this.work(body));
            return self.close_turns();
        }
        let has_work = match plan.routes.needs_all_fetchers() {
            true => self.ir.bool(true),
            false => self.is_first(),
        };
        self.when(has_work, |this| {
            this.for_each_workgroup(|this| this.statements(body))
        });
    }

    /// The workgroups that were launched deal the grid out among themselves, to and fro. That evens
    /// out work that grows along an axis, as causal attention's does. The body tests its number.
    fn for_each_workgroup(&mut self, mut turn: impl FnMut(&mut Self)) {
        let first = self.ir.builtin(Builtin::WorkgroupId);
        let mut params = (0..).zip(&self.source.params);
        let size = params.find(|(_, param)| param.name == "grid_size");
        let Some((word, _)) = size else {
            return turn(self);
        };
        let size = self.ir.op(Op::Param(word), Type::U32);
        let launched = self.ir.fresh(Type::U32);
        self.step(Step::Workgroups(launched));
        let launched = self.ir.with_constant(BinaryOp::Max, launched, 1);
        let last = self.ir.with_constant(BinaryOp::Sub, launched, 1);
        let mirrored = self.ir.binary(BinaryOp::Sub, last, first);
        let trips = self.ir.binary(BinaryOp::DivCeil, size, launched);
        self.count_to(trips, &mut |this, round| {
            let parity = this.ir.with_constant(BinaryOp::And, round, 1);
            let is_even = this.ir.with_constant(BinaryOp::Eq, parity, 0);
            let own = this.ir.select(is_even, first, mirrored);
            let earlier = this.ir.binary(BinaryOp::Mul, round, launched);
            this.pipe.workgroup = Some(this.ir.binary(BinaryOp::Add, own, earlier));
            turn(this);
        });
    }

    fn step(&mut self, step: Step) {
        let site = self.site;
        self.ir
            .push(Stmt::Streaming(Box::new(Streaming { step, site })));
    }

    fn subgroup(&mut self) -> Value {
        let below = self.ir.program.workgroup_size / LANES;
        self.ir.builtin(Builtin::SubgroupId { below })
    }

    /// Whether this is the first invocation of those in its role.
    fn is_first(&mut self) -> Value {
        let id = self.id();
        self.ir.with_constant(BinaryOp::Eq, id, 0)
    }

    pub fn wait_for_workers(&mut self) {
        let barrier = self.ir.u32(turns::WORKERS_BARRIER);
        self.step(Step::Meet {
            barrier,
            invocations: self.plan.workers(),
            waits: true,
        });
    }
}
