//! Branches, loops and jumps, where no subgroup operation needs to know who took them.

use super::Writer;
use super::code::{Code, Mark, emit};
use crate::ir::{Block, Count, Label, Stmt, Value};

/// Where the jumps to a loop or a scope land.
#[derive(Clone, Copy)]
pub struct Targets {
    next_turn: Mark,
    end: Mark,
}

impl Writer<'_> {
    pub(super) fn control(&mut self, stmt: &Stmt) {
        if self.frame.convergence.is_tracking() {
            self.tracked_control(stmt)
        } else {
            self.plain_control(stmt)
        }
    }

    pub(super) fn plain_control(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::If {
                condition,
                ref then,
                ref otherwise,
            } => self.branch(condition, then, otherwise),
            Stmt::Loop {
                label,
                count,
                ref body,
                ..
            } => self.repeat(label, count, body),
            Stmt::Scope { label, ref body } => {
                let targets = self.open(label);
                self.block(body);
                self.code.place(targets.end);
            }
            Stmt::Break(label) => emit!(self.code, "bra {}", self.targets[&label].end),
            Stmt::Continue(label) => emit!(self.code, "bra {}", self.targets[&label].next_turn),
            _ => unreachable!("only control flow comes here"),
        }
    }

    fn open(&mut self, label: Label) -> Targets {
        let targets = Targets {
            next_turn: self.code.mark(),
            end: self.code.mark(),
        };
        self.targets.insert(label, targets);
        targets
    }

    fn branch(&mut self, condition: Value, then: &Block, otherwise: &Block) {
        let condition = self.operand(condition);
        let skip = self.code.mark();
        emit!(self.code, "@!{condition} bra {skip}");
        self.block(then);
        if otherwise.is_empty() {
            return self.code.place(skip);
        }
        let end = self.code.mark();
        emit!(self.code, "bra {end}");
        self.code.place(skip);
        self.block(otherwise);
        self.code.place(end);
    }

    /// The count is tested at the bottom, which is the form that the driver unrolls.
    fn repeat(&mut self, label: Label, count: Option<Count>, body: &Block) {
        let Targets { next_turn, end } = self.open(label);
        let top = self.code.mark();
        let count = count.map(|Count { counter, trips }| {
            let trips = self.operand(trips);
            let turn = self.code.copy(0.into());
            self.values.insert(counter, turn);
            let is_empty = self.code.predicate("setp.eq.u32", &[trips, 0.into()]);
            emit!(self.code, "@{is_empty} bra {end}");
            (turn, trips)
        });
        self.code.place(top);
        self.block(body);
        self.code.place(next_turn);
        match count {
            Some((turn, trips)) => {
                emit!(self.code, "add.u32 {turn}, {turn}, 1");
                let goes_on = self.code.predicate("setp.lt.u32", &[turn, trips]);
                emit!(self.code, "@{goes_on} bra {top}");
            }
            None => emit!(self.code, "bra {top}"),
        }
        self.code.place(end);
    }

    /// Runs what `turn` writes a known number of times.
    pub(super) fn count_up(&mut self, trips: u32, mut turn: impl FnMut(&mut Code)) {
        if trips <= 8 {
            return (0..trips).for_each(|_| turn(self.code));
        }
        let counter = self.code.copy(0.into());
        let top = self.code.mark();
        self.code.place(top);
        turn(self.code);
        emit!(self.code, "add.u32 {counter}, {counter}, 1");
        let goes_on = self.code.predicate("setp.lt.u32", &[counter, trips.into()]);
        emit!(self.code, "@{goes_on} bra {top}");
    }
}
