//! Ranges and loops.

use super::control::{Exit, landed};
use super::streams::Stream;
use super::{Flow, Lowering, Place, Stop, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Count, SiteKind, Stmt, Type, Value};
use crate::lang::syntax::{Expr, LabelId, Pattern};

/// The most iterations that `#[unroll]` lays out.
const LONGEST_UNROLL: u32 = 4096;

type Turn<'a> = &'a mut dyn FnMut(&mut Lowering, Value) -> Flow;

/// The values `first`, `first ± step`, and so on, `trips` of them.
#[derive(Clone)]
pub struct Steps {
    /// The range's own type. The values here are in its register type.
    element: ElementType,
    first: Value,
    step: Value,
    descends: bool,
    pub trips: Value,
    /// How many steps lead to the last value. Unlike `trips`, it can't overflow.
    last: Value,
    /// The range as written, which holds every value.
    start: Value,
    end: Value,
    inclusive: bool,
}

impl Lowering {
    pub fn range(&mut self, start: &Expr, end: &Expr, inclusive: bool) -> Flow {
        let start = self.expr(start)?;
        let end = self.expr(end)?;
        let [start, end] = [self.referent(&start)?, self.referent(&end)?];
        Ok(self.steps(self.scalar(&start)?, self.scalar(&end)?, inclusive))
    }

    pub fn steps(&mut self, start: Value, end: Value, inclusive: bool) -> Val {
        let element = self.element(start);
        let [start, end] = [start, end].map(|bound| self.ir.widen(bound));
        let is_from_zero =
            self.ir.ty(start) == Type::U32 && self.ir.program.constant(start) == Some(0);
        let reached = if is_from_zero {
            end
        } else {
            self.ir.binary(BinaryOp::Max, end, start)
        };
        let span = self.ir.binary(BinaryOp::Sub, reached, start);
        let mut trips = self.ir.cast(span, ElementType::U32);
        let last = if inclusive {
            trips
        } else {
            self.ir.with_constant(BinaryOp::Sub, trips, 1)
        };
        if inclusive {
            // A loop of 2^32 turns would wrap to none; it loses its last turn instead.
            let has_end = self.ir.binary(BinaryOp::Le, start, end);
            let extra = self.ir.cast(has_end, ElementType::U32);
            let bounded = self.ir.with_constant(BinaryOp::Min, trips, u32::MAX - 1);
            trips = self.ir.binary(BinaryOp::Add, bounded, extra);
        }
        Val::Steps(Steps {
            element,
            first: start,
            step: self.ir.u32(1),
            descends: false,
            trips,
            last,
            start,
            end,
            inclusive,
        })
    }

    /// `start..`, which stops before the greatest value of its type.
    pub fn without_end(&mut self, steps: &Steps) -> Val {
        let start = self.ir.cast(steps.start, steps.element);
        let end = self
            .ir
            .integer(self.ir.ty(start), steps.element.limits()[1]);
        self.steps(start, end, false)
    }

    pub fn reversed(&mut self, steps: &Steps) -> Val {
        Val::Steps(Steps {
            first: self.nth(steps, steps.last),
            descends: !steps.descends,
            ..steps.clone()
        })
    }

    pub fn stepped(&mut self, steps: &Steps, by: Value) -> Val {
        let by = self.checked_divisor(steps.trips, by);
        let last = self.ir.binary(BinaryOp::Div, steps.last, by);
        let step = self.ir.binary(BinaryOp::Mul, steps.step, by);
        let trips = if steps.inclusive {
            let bounded = self.ir.with_constant(BinaryOp::Min, last, u32::MAX - 1);
            let extra = self.ir.with_constant(BinaryOp::Min, steps.trips, 1);
            self.ir.binary(BinaryOp::Add, bounded, extra)
        } else {
            self.ir.binary(BinaryOp::DivCeil, steps.trips, by)
        };
        Val::Steps(Steps {
            trips,
            last,
            step,
            ..steps.clone()
        })
    }

    fn nth(&mut self, steps: &Steps, n: Value) -> Value {
        let distance = self.ir.binary(BinaryOp::Mul, n, steps.step);
        let distance = self.ir.cast(distance, self.element(steps.first));
        let op = if steps.descends {
            BinaryOp::Sub
        } else {
            BinaryOp::Add
        };
        self.ir.binary(op, steps.first, distance)
    }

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
        let stream = self.stream(&over)?;
        let turn = |this: &mut Self, item: Val| {
            this.bind(pattern, Place::Value(item), false)?;
            this.expr(body)
        };
        // Through a reference, the loop takes its items from the iterator itself.
        if let (Val::Ref(_), Stream::Resumed(inner, taken)) = (&over, &*stream) {
            let trips = self.trips(&stream)?;
            return self.counted_loop(id, trips, unroll, &mut |this, _| {
                let n = this.advance(*taken);
                let item = this.nth_of(inner, n)?;
                turn(this, item)
            });
        }
        if !stream.is_counted() || stream.skips_calls() {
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

    /// The `n`th value of a range, with the fact that it lies in the range.
    pub fn step_value(&mut self, steps: &Steps, n: Value) -> Val {
        let item = self.nth(steps, n);
        for fact in self.range_tests(steps, item) {
            self.ir.assume(fact);
        }
        Val::Item(self.ir.cast(item, steps.element))
    }

    /// `Range::contains`.
    pub fn is_within(&mut self, steps: &Steps, value: Value) -> Value {
        let value = self.ir.widen(value);
        let [from_start, before_end] = self.range_tests(steps, value);
        self.ir.and(from_start, before_end)
    }

    fn range_tests(&mut self, steps: &Steps, item: Value) -> [Value; 2] {
        let from_start = self.ir.binary(BinaryOp::Le, steps.start, item);
        let before_end = self.ir.binary(
            if steps.inclusive {
                BinaryOp::Le
            } else {
                BinaryOp::Lt
            },
            item,
            steps.end,
        );
        [from_start, before_end]
    }
}
