//! The loop that an iterator comes to.

use std::rc::Rc;

use super::streams::{Sink, Stream};
use super::{Flow, Lowering, Place, Val};
use crate::ir::{BinaryOp, Type, Value};
use crate::lang::syntax::LabelId;

impl Lowering {
    /// A label that no body uses, nor any loop or block that is open.
    pub fn own_label(&self) -> LabelId {
        LabelId::MAX - self.frame.exits.len() as LabelId
    }

    /// A block that `body` can leave by a jump to the label that it is given.
    pub fn leavable(&mut self, body: impl FnOnce(&mut Self, LabelId) -> Flow) -> Flow {
        let label = self.own_label();
        self.scope(label, false, |this| body(this, label))
    }

    pub fn only_if(&mut self, condition: Value, then: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.branch(
            condition,
            |this| then(this).map(|_| Val::UNIT),
            |_| Ok(Val::UNIT),
        )
    }

    pub fn leave_if(&mut self, condition: Value, label: LabelId, val: Val) -> Flow {
        self.only_if(condition, |this| this.jump(label, false, val))
    }

    /// Gives each item to `sink`.
    pub fn drive(&mut self, stream: &Rc<Stream>, unroll: bool, sink: Sink<'_>) -> Flow {
        use Stream::*;
        if stream.goes_by_number() {
            return self.drive_counted(stream, unroll, sink);
        }
        match &**stream {
            Copied(inner) => self.drive(inner, unroll, &mut |this, item| {
                let item = this.copied(item)?;
                sink(this, item)
            }),
            Map(inner, change) => self.drive(inner, unroll, &mut |this, item| {
                let item = this.invoke(change, vec![item])?;
                sink(this, item)
            }),
            Filter(inner, test) => self.drive(inner, unroll, &mut |this, item| {
                let passes = this.test(test, item.borrowed())?;
                this.only_if(passes, |this| sink(this, item))
            }),
            FilterMap(inner, change) => self.drive(inner, unroll, &mut |this, item| {
                let option = this.invoke(change, vec![item])?;
                this.case(&option, "Some", &mut *sink, |_| Ok(Val::UNIT))
            }),
            FlatMap(inner, expand) => self.drive(inner, unroll, &mut |this, item| {
                let items = this.invoke(expand, vec![item])?;
                let items = this.stream(&items)?;
                this.drive(&items, unroll, sink)
            }),
            Flatten(inner) => self.drive(inner, unroll, &mut |this, items| {
                let items = this.stream(&items)?;
                this.drive(&items, unroll, sink)
            }),
            Scan(inner, start, step) => {
                let state = start
                    .as_ref()
                    .map(|start| self.spill(start, "state"))
                    .transpose()?;
                let state = state.map(|state| Val::Ref(Box::new(Place::Slot(state))));
                self.leavable(|this, end| {
                    this.drive(inner, unroll, &mut |this, item| {
                        let next =
                            this.invoke(step, state.iter().cloned().chain([item]).collect())?;
                        this.case(&next, "Some", &mut *sink, |this| {
                            this.jump(end, false, Val::UNIT)
                        })
                    })
                })
            }
            Inspect(inner, look) => self.drive(inner, unroll, &mut |this, item| {
                this.invoke(look, vec![item.borrowed()])?;
                sink(this, item)
            }),
            Peekable(inner) => self.drive(inner, unroll, sink),
            Unpaused(inner, uses) => {
                let earlier = self.advance(*uses);
                let is_first = self.ir.with_constant(BinaryOp::Eq, earlier, 0);
                self.require(
                    is_first,
                    "after `flat_map` or `flatten`, an iterator can be used only once",
                );
                self.drive(inner, unroll, sink)
            }
            Cycle(inner) => self.leavable(|this, end| {
                this.open_loop(&mut |this| {
                    let items = this.counter();
                    this.drive(inner, unroll, &mut |this, item| {
                        this.advance(items);
                        sink(this, item)
                    })?;
                    let items = this.ir.get(items);
                    let is_empty = this.ir.with_constant(BinaryOp::Eq, items, 0);
                    this.leave_if(is_empty, end, Val::UNIT)
                })
            }),
            Zip(first, second) if !first.is_counted() && !second.is_counted() => {
                let second = self.cursor(second)?;
                self.leavable(|this, end| {
                    this.drive(first, unroll, &mut |this, item| {
                        let other = this.pull(&second, end)?;
                        sink(this, Val::Tuple(vec![item, other]))
                    })
                })
            }
            Pulled(_) | Own(..) | FromFn(_) | RepeatWith(_) | Successors(..) | Split(..)
            | ChunkBy(..) => {
                let cursor = self.cursor(stream)?;
                self.leavable(|this, end| {
                    this.open_loop(&mut |this| {
                        let item = this.pull(&cursor, end)?;
                        sink(this, item).map(|_| Val::UNIT)
                    })
                })
            }
            Chain(first, second) => {
                self.drive(first, unroll, sink)?;
                self.drive(second, unroll, sink)
            }
            TakeWhile(inner, test) => self.leavable(|this, end| {
                this.drive(inner, unroll, &mut |this, item| {
                    let passes = this.test(test, item.borrowed())?;
                    let fails = this.ir.not(passes);
                    this.leave_if(fails, end, Val::UNIT)?;
                    sink(this, item)
                })
            }),
            SkipWhile(inner, test) => self.drive_after(inner, test, unroll, sink),
            Enumerate(inner) => self.numbered(inner, unroll, &mut |this, n, item| {
                sink(this, Val::Tuple(vec![Val::Item(n), item]))
            }),
            Skip(inner, skipped) => self.drive_from(inner, *skipped, unroll, sink),
            StepBy(inner, step) => self.numbered(inner, unroll, &mut |this, n, item| {
                let past = this.ir.binary(BinaryOp::Rem, n, *step);
                let is_due = this.ir.with_constant(BinaryOp::Eq, past, 0);
                this.only_if(is_due, |this| sink(this, item))
            }),
            Take(inner, most) => {
                self.first_few(inner, *most, unroll, &mut |this, _, item| sink(this, item))
            }
            Zip(first, second) if second.is_counted() => self.leavable(|this, end| {
                let most = this.trips(second)?;
                this.numbered(first, unroll, &mut |this, n, item| {
                    let is_over = this.ir.binary(BinaryOp::Le, most, n);
                    this.leave_if(is_over, end, Val::UNIT)?;
                    let other = this.nth_of(second, n)?;
                    sink(this, Val::Tuple(vec![item, other]))
                })
            }),
            Zip(first, second) => {
                let most = self.trips(first)?;
                self.first_few(second, most, unroll, &mut |this, n, item| {
                    let other = this.nth_of(first, n)?;
                    sink(this, Val::Tuple(vec![other, item]))
                })
            }
            Steps(_)
            | Spans(_)
            | Items { .. }
            | Pieces { .. }
            | Widened(_)
            | Resumed(..)
            | Rev(_) => self.drive_counted(stream, unroll, sink),
        }
    }

    fn drive_counted(&mut self, stream: &Rc<Stream>, unroll: bool, sink: Sink<'_>) -> Flow {
        let trips = self.trips(stream)?;
        self.count_to(trips, unroll, &mut |this, n| {
            let item = this.nth_of(stream, n)?;
            sink(this, item)
        })
    }

    /// Gives `sink` each item with its number.
    pub fn numbered(&mut self, stream: &Rc<Stream>, unroll: bool, sink: Numbered<'_>) -> Flow {
        let counter = self.counter();
        self.drive(stream, unroll, &mut |this, item| {
            let n = this.advance(counter);
            sink(this, n, item)
        })
    }

    fn drive_from(
        &mut self,
        stream: &Rc<Stream>,
        first: Value,
        unroll: bool,
        sink: Sink<'_>,
    ) -> Flow {
        self.numbered(stream, unroll, &mut |this, n, item| {
            let is_due = this.ir.binary(BinaryOp::Le, first, n);
            this.only_if(is_due, |this| sink(this, item))
        })
    }

    /// It stops without asking for one item more.
    fn first_few(
        &mut self,
        stream: &Rc<Stream>,
        most: Value,
        unroll: bool,
        sink: Numbered<'_>,
    ) -> Flow {
        self.leavable(|this, end| {
            let wants_none = this.ir.with_constant(BinaryOp::Eq, most, 0);
            this.leave_if(wants_none, end, Val::UNIT)?;
            let last = this.ir.with_constant(BinaryOp::Sub, most, 1);
            this.numbered(stream, unroll, &mut |this, n, item| {
                sink(this, n, item)?;
                let is_last = this.ir.binary(BinaryOp::Eq, n, last);
                this.leave_if(is_last, end, Val::UNIT)
            })
        })
    }

    /// Gives `sink` the items from the first that fails `test`.
    fn drive_after(
        &mut self,
        stream: &Rc<Stream>,
        test: &Val,
        unroll: bool,
        sink: Sink<'_>,
    ) -> Flow {
        let skipping = self.ir.variable("skipping", Type::BOOL, &[]);
        let yes = self.ir.bool(true);
        self.ir.set(skipping, yes);
        self.drive(stream, unroll, &mut |this, item| {
            let was_skipping = this.ir.get(skipping);
            this.only_if(was_skipping, |this| {
                let passes = this.test(test, item.borrowed())?;
                this.ir.set(skipping, passes);
                Ok(Val::UNIT)
            })?;
            let is_skipping = this.ir.get(skipping);
            let is_due = this.ir.not(is_skipping);
            this.only_if(is_due, |this| sink(this, item))
        })
    }
}

type Numbered<'a> = &'a mut dyn FnMut(&mut Lowering, Value, Val) -> Flow;
