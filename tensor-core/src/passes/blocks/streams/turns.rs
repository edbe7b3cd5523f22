//! The workers' loops.
//!
//! - A loop over spans gets a second copy for its last, ragged turn, so the others need no masks.
//! - Its last product runs on into the next turn.
//! - Where scalar work lies between its products, the groups start theirs in rotation. One then has
//!   the tensor cores while the others compute, where otherwise all would want the same at once.

use super::LANES;
use super::routes::{Route, as_dot, has_blocks};
use super::work::Flight;
use crate::ir::streams::{GROUP, Step};
use crate::ir::{BinaryOp, BlockOp, Count, Label, Op, Program, Site, Stmt, Value, any};
use crate::passes::blocks::emitter::Emitter;

/// Barrier 0 is the whole workgroup's. Those after this one are each group's turn.
pub const WORKERS_BARRIER: u32 = 1;

/// The product that a loop carries round.
struct Carried {
    product: Value,
    flight: Flight,
}

/// If a loop goes through the spans of an axis: their length, the axis's end, and their size.
fn spans_of(program: &Program, count: Count, body: &[Stmt]) -> Option<(Value, Value, u32)> {
    let Op::Binary(BinaryOp::DivCeil, end, size) = program[count.trips].op else {
        return None;
    };
    let defined_as = |op| {
        body.iter()
            .flat_map(Stmt::results)
            .find(|&&value| program[value].op == op)
    };
    let &start = defined_as(Op::Binary(BinaryOp::Mul, count.counter, size))?;
    let &rest = defined_as(Op::Binary(BinaryOp::Sub, end, start))?;
    let &len = defined_as(Op::Binary(BinaryOp::Min, rest, size))?;
    Some((len, end, program.constant(size)?))
}

impl<'a> Emitter<'a> {
    /// A branch, a loop or a jump. No product is running before it or after it.
    pub(super) fn control(&mut self, stmt: &'a Stmt) {
        let &Stmt::Loop {
            label,
            site,
            count: Some(count),
            ref body,
        } = stmt
        else {
            return self.statements(std::slice::from_ref(stmt));
        };
        if body.iter().any(Stmt::is_left) {
            return self.statements(std::slice::from_ref(stmt));
        }
        let trips = self.scalar(count.trips);
        let spans =
            spans_of(self.source, count, body).filter(|_| any(body, &|stmt| self.has_mask(stmt)));
        let Some((len, end, size)) = spans else {
            return self.turns((label, site), count.counter, trips, body);
        };
        let end = self.scalar(end);
        let whole = self.ir.with_constant(BinaryOp::Div, end, size);
        self.pipe.whole_lens.insert(len, size);
        self.turns((label, site), count.counter, whole, body);
        self.pipe.whole_lens.remove(&len);
        let is_ragged = self.ir.binary(BinaryOp::Lt, whole, trips);
        self.scalars.insert(count.counter, whole);
        self.when(is_ragged, |this| this.work(body));
    }

    /// Whether a statement tests each element against a length.
    fn has_mask(&self, stmt: &Stmt) -> bool {
        matches!(stmt, Stmt::Blockwise(own) if matches!(own.op, BlockOp::Reduce { .. }))
            || as_dot(stmt).is_some_and(|dot| self.plan.routes.of(dot.0)[0] == Route::Registers)
    }

    fn turns(
        &mut self,
        (label, site): (Label, Site),
        counter: Value,
        trips: Value,
        body: &'a [Stmt],
    ) {
        let carried = self.carried(body);
        let after = |this: &mut Self, turns: Value| {
            let zero = this.ir.u32(0);
            this.pipe.flight = carried.as_ref().map(|carried| Flight {
                is_started: this.ir.binary(BinaryOp::Lt, zero, turns),
                ..carried.flight.clone()
            });
        };
        let (label, counter) = (self.relabel(label), self.renew(counter));
        self.ir.open();
        after(self, counter);
        let rotating = carried.as_ref().filter(|carried| carried.flight.holds_turn);
        let outer = std::mem::replace(&mut self.pipe.takes_turns, rotating.map(|own| own.product));
        self.work_through(body);
        self.pipe.takes_turns = outer;
        match carried {
            Some(_) => self.settle_older(),
            None => self.settle(),
        }
        let body = self.ir.close();
        let count = Some(Count { counter, trips });
        self.ir.push(Stmt::Loop {
            label,
            site,
            count,
            body,
        });
        after(self, trips);
        self.settle();
    }

    /// The last product of a loop's body, if it sums in a variable and nothing after it waits.
    fn carried(&mut self, body: &[Stmt]) -> Option<Carried> {
        let plan = self.plan;
        let place = body.iter().rposition(|stmt| as_dot(stmt).is_some())?;
        let (product, ..) = as_dot(&body[place])?;
        let &sums = plan.routes.in_place.get(&product)?;
        let frees = plan.routes.freed_by(&body[place]).to_vec();
        let leaves_it_running = |stmt: &Stmt| match stmt {
            Stmt::Set { value, .. } if *value == product => true,
            Stmt::Get { item, .. } | Stmt::Set { item, .. } => item.variable != sums,
            Stmt::Blockwise(own) => matches!(own.op, BlockOp::Map { .. }),
            _ => !has_blocks(self.source, stmt),
        };
        let is_carried = self.products_run_on()
            && body[place + 1..].iter().all(leaves_it_running)
            // The next turn takes its stages before this one's are freed.
            && frees.iter().all(|&supply| plan.rings[supply].stages > 1);
        let holds_turn = self.may_rotate()
            && plan.routes.of(product)[0] == Route::Registers
            && body[..place].iter().any(|stmt| as_dot(stmt).is_some());
        let is_started = self.ir.bool(true);
        let flight = Flight {
            sums,
            frees,
            is_started,
            holds_turn,
        };
        is_carried.then_some(Carried { product, flight })
    }

    pub(super) fn products_run_on(&self) -> bool {
        self.plan.has_engines() && self.plan.routes.on_cores
    }

    fn may_rotate(&self) -> bool {
        let routes = &self.plan.routes;
        self.products_run_on()
            // Three keep the tensor cores busy by themselves.
            && routes.groups == 2
            && routes.factors.iter().any(|(_, routes)| routes[0] == Route::Registers)
    }

    /// Meets at the turn of the group that comes `ahead` places after this one.
    fn meet_at_turn(&mut self, ahead: u32) {
        let group = self.group();
        let group = self.ir.with_constant(BinaryOp::Add, group, ahead);
        let group = self
            .ir
            .with_constant(BinaryOp::Rem, group, self.plan.routes.groups);
        let barrier = self
            .ir
            .with_constant(BinaryOp::Add, group, WORKERS_BARRIER + 1);
        self.step(Step::Meet {
            barrier,
            invocations: 2 * GROUP,
            waits: ahead == 0,
        });
    }

    fn group(&mut self) -> Value {
        let subgroup = self.subgroup();
        self.ir
            .with_constant(BinaryOp::Div, subgroup, GROUP / LANES)
    }

    pub(super) fn wait_for_turn(&mut self, product: Value) {
        if self.pipe.takes_turns == Some(product) {
            self.meet_at_turn(0);
        }
    }

    /// Lets the next group start its products, if it is waiting for this one.
    pub(super) fn pass_turn(&mut self) {
        if let Some(flight) = self.pipe.flight.as_mut().filter(|flight| flight.holds_turn) {
            flight.holds_turn = false;
            let is_started = flight.is_started;
            self.when(is_started, |this| this.meet_at_turn(1));
        }
    }

    /// The first turn is the first group's.
    pub(super) fn open_turns(&mut self) {
        self.meet_in_group(self.plan.routes.groups - 1, 1);
    }

    /// So is the one after the last, which leaves no barrier half met.
    pub(super) fn close_turns(&mut self) {
        self.meet_in_group(0, 0);
    }

    fn meet_in_group(&mut self, number: u32, ahead: u32) {
        if self.may_rotate() {
            let group = self.group();
            let is_mine = self.ir.with_constant(BinaryOp::Eq, group, number);
            self.when(is_mine, |this| this.meet_at_turn(ahead));
        }
    }
}
