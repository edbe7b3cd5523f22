//! Keeps count of which lanes of a warp are active.
//!
//! The hardware may run a warp's lanes apart, so each subgroup operation must name all who take
//! part. Usually that is the whole warp. Where it may not be, the lanes vote at every fork and meet
//! again at its end. A lane that jumps notes where to, and attends each meeting on its way out.

use rustc_hash::FxHashSet;

use super::Writer;
use super::code::{Mark, Operand, emit};
use crate::ir::{Block, Builtin, Count, Label, Stmt, Value};
use crate::passes::uniformity;

pub const FULL_WARP: Operand = Operand::Integer(u32::MAX);

#[derive(Default)]
pub struct Convergence {
    /// The lanes of a last warp that is not full, or of any other.
    ragged_warp: Option<Operand>,
    /// The results of the operations that only some lanes may reach.
    partial: FxHashSet<Value>,
    tracker: Option<Tracker>,
}

#[derive(Clone, Copy)]
struct Tracker {
    active: Operand,
    /// The [`code`] of the jump that this lane is taking, or 0.
    jump: Operand,
    /// The next meeting.
    meeting: Mark,
}

impl Convergence {
    pub fn is_tracking(&self) -> bool {
        self.tracker.is_some()
    }

    pub fn whole_warp(&self) -> Operand {
        self.ragged_warp.unwrap_or(FULL_WARP)
    }

    /// The lanes that take part in the operation that gives `result`.
    pub fn members(&self, result: Value) -> Operand {
        match self.tracker {
            Some(tracker) if self.partial.contains(&result) => tracker.active,
            _ => self.whole_warp(),
        }
    }
}

#[derive(Clone, Copy)]
enum Jump {
    Break,
    Continue,
}

fn code(label: Label, jump: Jump) -> Operand {
    (2 * label.0 + jump as u32 + 1).into()
}

impl Writer<'_> {
    pub(super) fn start_convergence(&mut self) {
        let size = self.program.workgroup_size;
        if !size.is_multiple_of(32) {
            let me = self.builtin(Builtin::LocalId);
            let is_full = self
                .code
                .predicate("setp.lt.u32", &[me, (size / 32 * 32).into()]);
            let last = ((1u32 << (size % 32)) - 1).into();
            let lanes = self.code.word("selp.b32", &[FULL_WARP, last, is_full]);
            self.frame.convergence.ragged_warp = Some(lanes);
        }
        let convergence = &mut self.frame.convergence;
        convergence.partial = uniformity::analyse(self.program)
            .partial_exchanges()
            .collect();
        if !convergence.partial.is_empty() {
            convergence.tracker = Some(Tracker {
                active: self.code.copy(convergence.whole_warp()),
                jump: self.code.copy(0.into()),
                meeting: self.code.mark(),
            });
        }
    }

    pub(super) fn tracked_control(&mut self, stmt: &Stmt) {
        let convergence = &mut self.frame.convergence;
        let Some(tracker) = convergence.tracker.take() else {
            return self.plain_control(stmt);
        };
        let is_left = stmt.is_left();
        let has_partial = crate::ir::any(
            std::slice::from_ref(stmt),
            &|stmt| matches!(stmt, Stmt::Subgroup { result, .. } if convergence.partial.contains(result)),
        );
        match *stmt {
            Stmt::Break(label) => self.leave(tracker, code(label, Jump::Break)),
            Stmt::Continue(label) => self.leave(tracker, code(label, Jump::Continue)),
            _ if !is_left && !has_partial => self.plain_control(stmt),
            _ => {
                let entered = self.code.copy(tracker.active);
                self.fork(tracker, stmt);
                if is_left {
                    let stays = self.call_roll(tracker, entered);
                    emit!(self.code, "@!{stays} bra {}", tracker.meeting);
                } else {
                    self.code.assign(tracker.active, entered);
                }
            }
        }
        self.frame.convergence.tracker = Some(tracker);
    }

    fn leave(&mut self, tracker: Tracker, jump: Operand) {
        self.code.assign(tracker.jump, jump);
        emit!(self.code, "bra {}", tracker.meeting);
    }

    /// Ends this lane's jump, if it is `jump`.
    fn land(&mut self, tracker: Tracker, jump: Operand) {
        let lands = self.code.predicate("setp.eq.u32", &[tracker.jump, jump]);
        emit!(self.code, "@{lands} mov.b32 {}, 0", tracker.jump);
    }

    /// Keeps those of `lanes` active that are not jumping, and gives whether this one is.
    fn call_roll(&mut self, tracker: Tracker, lanes: Operand) -> Operand {
        let stays = self
            .code
            .predicate("setp.eq.u32", &[tracker.jump, 0.into()]);
        self.keep(tracker, stays, lanes);
        stays
    }

    fn keep(&mut self, Tracker { active, .. }: Tracker, stays: Operand, lanes: Operand) {
        emit!(self.code, "vote.sync.ballot.b32 {active}, {stays}, {lanes}");
    }

    fn block_until(&mut self, tracker: Tracker, meeting: Mark, block: &Block) {
        self.frame.convergence.tracker = Some(Tracker { meeting, ..tracker });
        self.block(block);
    }

    /// Every lane that comes in comes out at the end.
    fn fork(&mut self, tracker: Tracker, stmt: &Stmt) {
        let Tracker { active, .. } = tracker;
        let end = self.code.mark();
        match *stmt {
            Stmt::If {
                condition,
                ref then,
                ref otherwise,
            } => {
                let condition = self.operand(condition);
                let skip = self.code.mark();
                let takers = self.code.word("vote.sync.ballot.b32", &[condition, active]);
                emit!(self.code, "@!{condition} bra {skip}");
                self.code.assign(active, takers);
                self.block_until(tracker, end, then);
                emit!(self.code, "bra {end}");
                self.code.place(skip);
                emit!(self.code, "xor.b32 {active}, {active}, {takers}");
                self.block_until(tracker, end, otherwise);
                self.code.place(end);
            }
            Stmt::Scope { label, ref body } => {
                self.block_until(tracker, end, body);
                self.code.place(end);
                self.land(tracker, code(label, Jump::Break));
            }
            Stmt::Loop {
                label,
                count,
                ref body,
                ..
            } => {
                self.turns(tracker, label, count, body, end);
                self.code.place(end);
                self.land(tracker, code(label, Jump::Break));
            }
            _ => unreachable!("only a statement with blocks forks"),
        }
    }

    fn turns(
        &mut self,
        tracker: Tracker,
        label: Label,
        count: Option<Count>,
        body: &Block,
        end: Mark,
    ) {
        let top = self.code.mark();
        let next_turn = self.code.mark();
        let turn = self.code.copy(0.into());
        self.code.place(top);
        if let Some(Count { counter, trips }) = count {
            self.values.insert(counter, turn);
            let trips = self.operand(trips);
            let goes_on = self.code.predicate("setp.lt.u32", &[turn, trips]);
            self.keep(tracker, goes_on, tracker.active);
            emit!(self.code, "@!{goes_on} bra {end}");
        }
        let started = self.code.copy(tracker.active);
        self.block_until(tracker, next_turn, body);
        self.code.place(next_turn);
        self.land(tracker, code(label, Jump::Continue));
        let stays = self.call_roll(tracker, started);
        emit!(self.code, "add.u32 {turn}, {turn}, 1");
        emit!(self.code, "@{stays} bra {top}");
    }
}
