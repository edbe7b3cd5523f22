//! Ranges: as the steps of a loop, and as a pair of bounds.

use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Type, Value};
use crate::lang::standard::range_fields;
use crate::lang::syntax::{Expr, Operator};

/// The values `first`, `first ± step`, and so on, `trips` of them.
#[derive(Clone)]
pub struct Steps {
    /// The range's own type. The values here are in its register type.
    element: ElementType,
    first: Value,
    /// This and `last` are unsigned, and as wide as the register.
    step: Value,
    descends: bool,
    pub trips: Value,
    /// How many steps lead to the last value. Unlike `trips`, it can't overflow.
    last: Value,
    /// The range as written, which holds every value.
    start: Value,
    end: Value,
    inclusive: bool,
    /// Whether it was written without an end.
    is_open: bool,
}

impl Val {
    /// Whether this is a range that is held as a struct: one of floats, or one from the host.
    pub fn is_range(&self) -> bool {
        self.range_parts().is_some()
    }

    /// The bounds of such a range, and whether it has the second.
    fn range_parts(&self) -> Option<([&Self; 2], bool)> {
        [false, true].into_iter().find_map(|inclusive| {
            let [mark, start, end] = range_fields(inclusive).map(|name| self.field(name));
            mark.and(Some(([start?, end?], inclusive)))
        })
    }
}

impl Lowering {
    pub fn range(&mut self, start: &Expr, end: &Expr, inclusive: bool) -> Flow {
        let start = self.expr(start)?;
        let end = self.expr(end)?;
        let [start, end] = [self.referent(&start)?, self.referent(&end)?];
        let ends = [self.scalar(&start)?, self.scalar(&end)?];
        Ok(if self.element(ends[0]).is_float() {
            bounds(ends, inclusive)
        } else {
            self.steps(ends[0], ends[1], inclusive)
        })
    }

    pub fn steps(&mut self, start: Value, end: Value, inclusive: bool) -> Val {
        Val::Steps(self.steps_between([start, end], inclusive))
    }

    /// The steps of a range that is held as a struct.
    pub fn steps_of(&mut self, range: &Val) -> Flow<Steps> {
        let Some(([start, end], inclusive)) = range.range_parts() else {
            return self.unsupported("this where a range is needed");
        };
        Ok(self.steps_between([self.scalar(start)?, self.scalar(end)?], inclusive))
    }

    /// `steps` as a struct.
    pub fn bounds_of(&mut self, steps: &Steps) -> Val {
        let ends = [steps.start, steps.end].map(|end| self.ir.cast(end, steps.element));
        bounds(ends, steps.inclusive)
    }

    /// What the method `name` of `range` gives, if it needs only the bounds.
    pub fn range_method(&mut self, name: &str, range: &Val, args: &[Val]) -> Flow<Option<Val>> {
        let Some(([start, end], inclusive)) = range.range_parts() else {
            return Ok(None);
        };
        let below = if inclusive {
            Operator::Le
        } else {
            Operator::Lt
        };
        Ok(Some(match (name, args) {
            ("start", []) => start.borrowed(),
            ("end", []) => end.borrowed(),
            ("is_empty", []) => {
                let has_items = self.operate(below, &[start.clone(), end.clone()])?;
                Val::Item(self.ir.not(self.scalar(&has_items)?))
            }
            ("contains", [value]) => {
                let from_start = self.operate(Operator::Le, &[start.clone(), value.clone()])?;
                let before_end = self.operate(below, &[value.clone(), end.clone()])?;
                Val::Item(
                    self.ir
                        .and(self.scalar(&from_start)?, self.scalar(&before_end)?),
                )
            }
            _ => return Ok(None),
        }))
    }

    /// The ends of the part that `range` stands for, of `len` items.
    pub fn positions(&mut self, range: &Steps, len: Value) -> [Value; 2] {
        let [start, end] = [range.start, range.end].map(|end| self.ir.cast(end, ElementType::U32));
        match (range.is_open, range.inclusive) {
            (true, _) => [start, len],
            (_, true) => [start, self.position_after(end)],
            _ => [start, end],
        }
    }

    /// One more than `index`. The greatest index stays out of range.
    pub fn position_after(&mut self, index: Value) -> Value {
        let last = self.ir.with_constant(BinaryOp::Min, index, u32::MAX - 1);
        self.ir.with_constant(BinaryOp::Add, last, 1)
    }

    fn steps_between(&mut self, ends: [Value; 2], inclusive: bool) -> Steps {
        let element = self.element(ends[0]);
        let [start, end] = ends.map(|bound| self.ir.widen(bound));
        let is_from_zero =
            self.ir.ty(start) == Type::U32 && self.ir.program.constant(start) == Some(0);
        let reached = if is_from_zero {
            end
        } else {
            self.ir.binary(BinaryOp::Max, end, start)
        };
        let span = self.ir.binary(BinaryOp::Sub, reached, start);
        let span = self.ir.cast(span, self.element(start).unsigned());
        let (last, trips) = if inclusive {
            let has_end = self.ir.binary(BinaryOp::Le, start, end);
            let extra = self.ir.cast(has_end, ElementType::U32);
            (span, self.trips_to(span, extra))
        } else {
            let last = self.ir.with_constant(BinaryOp::Sub, span, 1);
            (last, self.at_most(span, u32::MAX))
        };
        Steps {
            element,
            first: start,
            step: self.ir.like(span, 1),
            descends: false,
            trips,
            last,
            start,
            end,
            inclusive,
            is_open: false,
        }
    }

    /// `count` as a `u32`, or `limit` if that is less.
    fn at_most(&mut self, mut count: Value, limit: u32) -> Value {
        if limit < u32::MAX || self.ir.ty(count).is_long() {
            count = self.ir.with_constant(BinaryOp::Min, count, limit);
        }
        self.ir.cast(count, ElementType::U32)
    }

    /// `last + extra`. A loop of 2^32 turns would wrap to none; it loses its last turn instead.
    fn trips_to(&mut self, last: Value, extra: Value) -> Value {
        let bounded = self.at_most(last, u32::MAX - 1);
        self.ir.binary(BinaryOp::Add, bounded, extra)
    }

    /// `start..`, which stops before the greatest value of its type.
    pub fn without_end(&mut self, steps: &Steps) -> Val {
        let start = self.ir.cast(steps.start, steps.element);
        let end = self
            .ir
            .integer(self.ir.ty(start), steps.element.limits()[1]);
        Val::Steps(Steps {
            is_open: true,
            ..self.steps_between([start, end], false)
        })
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
        let by = self.ir.cast(by, self.element(steps.last));
        let mut last = self.ir.binary(BinaryOp::Div, steps.last, by);
        let step = self.ir.binary(BinaryOp::Mul, steps.step, by);
        let trips = if steps.inclusive || self.ir.ty(last).is_long() {
            let extra = self.ir.with_constant(BinaryOp::Min, steps.trips, 1);
            if !steps.inclusive {
                // That of an empty range has wrapped.
                let factor = self.ir.cast(extra, self.element(last));
                last = self.ir.binary(BinaryOp::Mul, last, factor);
            }
            self.trips_to(last, extra)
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
        let n = self.ir.cast(n, self.element(steps.step));
        let distance = self.ir.binary(BinaryOp::Mul, n, steps.step);
        let distance = self.ir.cast(distance, self.element(steps.first));
        let op = if steps.descends {
            BinaryOp::Sub
        } else {
            BinaryOp::Add
        };
        self.ir.binary(op, steps.first, distance)
    }

    /// The `n`th value of a range, with the fact that it lies in the range.
    pub fn step_value(&mut self, steps: &Steps, n: Value) -> Val {
        let item = self.nth(steps, n);
        if !self.ir.ty(item).is_long() {
            let below = if steps.inclusive {
                BinaryOp::Le
            } else {
                BinaryOp::Lt
            };
            let from_start = self.ir.binary(BinaryOp::Le, steps.start, item);
            let before_end = self.ir.binary(below, item, steps.end);
            self.ir.assume(from_start);
            self.ir.assume(before_end);
        }
        Val::Item(self.ir.cast(item, steps.element))
    }
}

fn bounds([start, end]: [Value; 2], inclusive: bool) -> Val {
    let parts = [Val::UNIT, Val::Item(start), Val::Item(end)];
    Val::record(range_fields(inclusive).into_iter().zip(parts).collect())
}
