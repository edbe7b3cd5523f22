//! Loops.

use super::control::{Exit, landed};
use super::streams::Stream;
use super::{Flow, Lowering, Place, Stop, Val};
use crate::ir::{Count, SiteKind, Stmt, Type, Value};
use crate::lang::syntax::{Expr, LabelId, Pattern};

/// The most iterations that `#[unroll]` lays out.
const LONGEST_UNROLL: u32 = 4096;

type Turn<'a> = &'a mut dyn FnMut(&mut Lowering, Value) -> Flow;

impl Lowering {
    pub fn repeat_forever(&mut self, id: LabelId, body: &Expr) -> Flow {
        let exit = self.run_loop(id, None, |this| this.expr(body))?;
        self.read(&exit.result)
    }

    /// A loop that only a jump in `body` ends.
    pub fn open_loop(&mut self, body: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        self.run_loop(self.own_label(), None, body)?;
        Err(Stop::Jumped)
    }

    fn run_loop(
        &mut self,
        id: LabelId,
        count: Option<Count>,
        mut body: impl FnMut(&mut Self) -> Flow,
    ) -> Flow<Exit> {
        let label = self.ir.label();
        let site = self.site(SiteKind::Plain);
        let (body, exit) = self.until_settled(|this| {
            this.frame.exits.extend([
                Exit::new(id, false, Stmt::Break(label)),
                Exit::new(id, true, Stmt::Continue(label)),
            ]);
            this.ir.open();
            landed(body(this))?;
            this.frame.exits.pop();
            Ok((this.ir.close(), this.frame.exits.pop()))
        })?;
        self.ir.push(Stmt::Loop {
            label,
            site,
            count,
            body,
        });
        exit.ok_or(Stop::Jumped)
    }

    pub fn iterate(
        &mut self,
        id: LabelId,
        pattern: &Pattern,
        over: &Expr,
        body: &Expr,
        unroll: bool,
    ) -> Flow {
        let over = self.expr(over)?;
        let turn = |this: &mut Self, item: Val| {
            this.bind(pattern, Place::Value(item), false)?;
            this.expr(body)
        };
        // Through a reference, the loop takes its items from the iterator itself.
        if let (Place::Value(Val::Stream(stream)), true) = self.follow(Place::Value(over.clone()))
            && let Stream::Resumed(inner, taken) = &*stream
        {
            let trips = self.trips(&stream)?;
            return self.counted_loop(id, trips, unroll, &mut |this, _| {
                let n = this.advance(*taken);
                let item = this.nth_of(inner, n)?;
                turn(this, item)
            });
        }
        let stream = self.stream(&over)?;
        if !stream.goes_by_number() {
            return self.scope(id, false, |this| {
                this.drive(&stream, unroll, &mut |this, item| {
                    this.scope(id, true, |this| turn(this, item))
                })
            });
        }
        let trips = self.trips(&stream)?;
        self.counted_loop(id, trips, unroll, &mut |this, n| {
            let item = this.nth_of(&stream, n)?;
            turn(this, item)
        })
    }

    /// Gives `turn` each number below `trips`.
    pub fn count_to(&mut self, trips: Value, unroll: bool, turn: Turn<'_>) -> Flow {
        self.counted_loop(self.own_label(), trips, unroll, turn)
    }

    fn counted_loop(&mut self, id: LabelId, trips: Value, unroll: bool, turn: Turn<'_>) -> Flow {
        if !unroll {
            let counter = self.ir.fresh(Type::U32);
            self.run_loop(id, Some(Count { counter, trips }), |this| {
                turn(this, counter)
            })?;
            return Ok(Val::UNIT);
        }
        let trips = self.known(trips, "the length of this `#[unroll]` loop")?;
        if trips > LONGEST_UNROLL {
            return self.fail(
                format!("this loop is too long to unroll, at {trips} turns"),
                "remove `#[unroll]`",
            );
        }
        self.scope(id, false, |this| {
            for n in 0..trips {
                let n = this.ir.u32(n);
                this.scope(id, true, |this| turn(this, n))?;
            }
            Ok(Val::UNIT)
        })
    }
}
