//! Iterators that are asked for one item at a time, as by `next`. Each adaptor keeps its state in variables.

use std::rc::Rc;

use super::streams::Stream;
use super::{Flow, Frame, Lowering, Place, Val};
use crate::ir::{BinaryOp, Value, Variable};
use crate::lang::syntax::LabelId;

pub struct Cursor {
    stream: Rc<Stream>,
    /// One for each iterator that it adapts.
    sources: Vec<Rc<Cursor>>,
    /// How far it has got: a number of items, or a flag.
    count: Variable,
    /// A scan's state, or the item that comes next.
    held: Place,
}

impl Stream {
    /// Whether its items can be had one at a time. A nested iterator lives only inside its own loop.
    pub fn can_pause(&self) -> bool {
        use Stream::*;
        !self.has(|part| match part {
            FlatMap(..) | Flatten(_) | Unpaused(..) => true,
            Cycle(inner) | Rev(inner) => !inner.is_counted(),
            _ => false,
        })
    }
}

impl Lowering {
    /// The iterator in a `let mut`.
    pub fn resumable(&mut self, val: &Val) -> Flow {
        let stream = self.stream(val)?;
        Ok(if stream.goes_by_number() {
            Stream::Resumed(stream, self.counter())
        } else if stream.can_pause() {
            Stream::Pulled(self.cursor(&stream)?)
        } else {
            Stream::Unpaused(stream, self.counter())
        }
        .into())
    }

    /// `&mut stream`, whose items are gone from `stream` once they are taken.
    pub fn lent(&mut self, stream: Rc<Stream>) -> Flow<Rc<Stream>> {
        match *stream {
            Stream::Resumed(..) => Ok(Rc::new(Stream::Pulled(self.cursor(&stream)?))),
            Stream::Pulled(_) | Stream::Unpaused(..) | Stream::Own(..) => Ok(stream),
            _ => {
                self.unsupported("advancing an iterator inside something else; give it a `let mut`")
            }
        }
    }

    pub fn cursor(&mut self, stream: &Rc<Stream>) -> Flow<Rc<Cursor>> {
        if !stream.can_pause() {
            return self.fail(
                "after `flat_map` or `flatten`, items can't be taken one at a time",
                "go through them in one loop",
            );
        }
        let (stream, count) = match &**stream {
            Stream::Pulled(cursor) => return Ok(cursor.clone()),
            Stream::Resumed(inner, taken) => (inner, *taken),
            _ => (stream, self.counter()),
        };
        let mut sources = Vec::new();
        if !stream.goes_by_number() {
            for source in stream.sources() {
                sources.push(self.cursor(source)?);
            }
        }
        let held = Place::deferred("held");
        match &**stream {
            Stream::Scan(_, Some(first), _) | Stream::Successors(first, _) => {
                self.write(&held, first)?
            }
            Stream::Peekable(_) => {
                let nothing = self.none();
                self.write(&held, &nothing)?
            }
            _ => {}
        }
        Ok(Rc::new(Cursor {
            stream: stream.clone(),
            sources,
            count,
            held,
        }))
    }

    /// `Iterator::next`.
    pub fn next_of(&mut self, cursor: &Cursor) -> Flow {
        self.leavable(|this, done| {
            this.leavable(|this, end| {
                let item = this.pull(cursor, end)?;
                let item = this.holding("Some", item);
                this.jump(done, false, item)
            })?;
            Ok(this.none())
        })
    }

    /// What `next` will give.
    pub fn upcoming(&mut self, cursor: &Cursor) -> Flow {
        let (Stream::Peekable(_), [source]) = (&*cursor.stream, &cursor.sources[..]) else {
            return self.unsupported("looking ahead without `peekable`");
        };
        let is_due = self.is_at(cursor, 0);
        self.only_if(is_due, |this| {
            let item = this.next_of(source)?;
            this.write(&cursor.held, &item)?;
            Ok(this.move_to(cursor, 1))
        })?;
        self.read(&cursor.held)
    }

    /// Passes over what [`Self::upcoming`] gave.
    pub fn pass_upcoming(&mut self, cursor: &Cursor) -> Val {
        self.move_to(cursor, 0)
    }

    /// The next item, or a jump to `end`.
    pub fn pull(&mut self, cursor: &Cursor, end: LabelId) -> Flow {
        use Stream::*;
        let count = cursor.count;
        let inner = |this: &mut Self| this.pull(&cursor.sources[0], end);
        let stream = &*cursor.stream;
        match stream {
            _ if stream.goes_by_number() => {
                let trips = self.trips(stream)?;
                let n = self.count_below(count, trips, end)?;
                self.nth_of(stream, n)
            }
            Take(_, most) => self
                .count_below(count, *most, end)
                .and_then(|_| inner(self)),
            Copied(_) => inner(self).and_then(|item| self.copied(item)),
            Map(_, change) => inner(self).and_then(|item| self.invoke(change, vec![item])),
            Inspect(_, look) => {
                let item = inner(self)?;
                self.invoke(look, vec![item.borrowed()]).map(|_| item)
            }
            Enumerate(_) => {
                let item = inner(self)?;
                Ok(Val::Tuple(vec![Val::Item(self.advance(count)), item]))
            }
            Zip(..) => Ok(Val::Tuple(vec![
                inner(self)?,
                self.pull(&cursor.sources[1], end)?,
            ])),
            Chain(..) => self.leavable(|this, found| {
                let is_in_first = this.is_at(cursor, 0);
                this.only_if(is_in_first, |this| {
                    this.leavable(|this, first_end| {
                        let item = this.pull(&cursor.sources[0], first_end)?;
                        this.jump(found, false, item)
                    })?;
                    Ok(this.move_to(cursor, 1))
                })?;
                this.pull(&cursor.sources[1], end)
            }),
            Filter(..) | FilterMap(..) | Skip(..) | SkipWhile(..) | StepBy(..) => {
                self.leavable(|this, found| {
                    this.open_loop(&mut |this| {
                        let item = inner(this)?;
                        this.keep_or_drop(cursor, item, found)
                    })
                })
            }
            TakeWhile(_, test) => {
                let is_over = self.is_at(cursor, 1);
                self.leave_if(is_over, end, Val::UNIT)?;
                let item = inner(self)?;
                let passes = self.test(test, item.borrowed())?;
                let stop = |this: &mut Self| {
                    this.move_to(cursor, 1);
                    this.jump(end, false, Val::UNIT)
                };
                self.branch(passes, |_| Ok(Val::UNIT), stop).map(|_| item)
            }
            Scan(_, start, step) => {
                let state = start
                    .iter()
                    .map(|_| Val::Ref(Box::new(cursor.held.clone())));
                let args = state.chain([inner(self)?]).collect();
                let next = self.invoke(step, args)?;
                self.held_or_end(&next, end)
            }
            RepeatWith(make) => self.invoke(make, Vec::new()),
            FromFn(make) => {
                let next = self.invoke(make, Vec::new())?;
                self.held_or_end(&next, end)
            }
            Successors(_, step) => {
                let coming = self.read(&cursor.held)?;
                let item = self.held_or_end(&coming, end)?;
                let after = self.invoke(step, vec![item.borrowed()])?;
                self.write(&cursor.held, &after).map(|()| item)
            }
            Own(state, next) => {
                let state = Val::Ref(Box::new(state.clone()));
                let next = self.enter(Frame::new(next.clone()), "next", vec![state])?;
                self.held_or_end(&next, end)
            }
            Peekable(_) => {
                let next = self.upcoming(cursor)?;
                self.pass_upcoming(cursor);
                self.held_or_end(&next, end)
            }
            Split(source, test) => self.next_run(source, (test, true), count, end),
            ChunkBy(source, test) => self.next_run(source, (test, false), count, end),
            _ => self.unsupported("this iterator"),
        }
    }

    /// Jumps to `found` with what the cursor makes of `item`, unless it leaves that out.
    fn keep_or_drop(&mut self, cursor: &Cursor, item: Val, found: LabelId) -> Flow {
        let keep = |this: &mut Self, item| this.jump(found, false, item);
        let is_kept = match &*cursor.stream {
            Stream::FilterMap(_, change) => {
                let option = self.invoke(change, vec![item])?;
                return self.case(&option, "Some", keep, |_| Ok(Val::UNIT));
            }
            Stream::Filter(_, test) => self.test(test, item.borrowed())?,
            Stream::Skip(_, skipped) => {
                let n = self.ir.get(cursor.count);
                let is_early = self.ir.binary(BinaryOp::Lt, n, *skipped);
                self.only_if(is_early, |this| Ok(Val::Item(this.advance(cursor.count))))?;
                self.ir.not(is_early)
            }
            Stream::StepBy(_, step) => {
                let is_due = self.is_at(cursor, 0);
                let past = self.ir.get(cursor.count);
                let past = self.ir.with_constant(BinaryOp::Add, past, 1);
                let past = self.ir.binary(BinaryOp::Rem, past, *step);
                self.ir.set(cursor.count, past);
                is_due
            }
            Stream::SkipWhile(_, test) => {
                let is_skipping = self.is_at(cursor, 0);
                self.only_if(is_skipping, |this| {
                    let passes = this.test(test, item.borrowed())?;
                    let fails = this.ir.not(passes);
                    this.only_if(fails, |this| Ok(this.move_to(cursor, 1)))
                })?;
                self.is_at(cursor, 1)
            }
            _ => return self.unsupported("this iterator"),
        };
        self.only_if(is_kept, |this| keep(this, item))
    }

    /// The piece of a slice from `position` on: up to an item that passes `test` if that `splits`,
    /// and otherwise up to a pair that fails it.
    fn next_run(
        &mut self,
        source: &Place,
        (test, splits): (&Val, bool),
        position: Variable,
        end: LabelId,
    ) -> Flow {
        let len = self.count(source)?;
        let start = self.ir.get(position);
        // A chunk has at least one item, but after a last separator comes an empty piece.
        let first = self
            .ir
            .with_constant(BinaryOp::Add, start, (!splits).into());
        let is_over = self.ir.binary(BinaryOp::Lt, len, first);
        self.leave_if(is_over, end, Val::UNIT)?;
        let trips = self.ir.binary(BinaryOp::Sub, len, first);
        let stop = self.leavable(|this, found| {
            this.count_to(trips, false, &mut |this, n| {
                let here = this.ir.binary(BinaryOp::Add, first, n);
                let item = Val::Ref(Box::new(this.nth_item(source, here)?));
                let stops = if splits {
                    this.test(test, item)?
                } else {
                    let before = this.ir.with_constant(BinaryOp::Sub, here, 1);
                    let before = Val::Ref(Box::new(this.nth_item(source, before)?));
                    let goes_on = this.invoke(test, vec![before, item])?;
                    this.ir.not(this.scalar(&goes_on)?)
                };
                this.leave_if(stops, found, Val::Item(here))
            })?;
            Ok(Val::Item(len))
        })?;
        let stop = self.scalar(&stop)?;
        let after = self.ir.with_constant(BinaryOp::Add, stop, splits.into());
        self.ir.set(position, after);
        Ok(Val::Ref(Box::new(self.part(source, [start, stop])?)))
    }

    /// Advances `counter` and gives what it was, or jumps to `end` if it has reached `limit`.
    fn count_below(&mut self, counter: Variable, limit: Value, end: LabelId) -> Flow<Value> {
        let n = self.ir.get(counter);
        let is_over = self.ir.binary(BinaryOp::Le, limit, n);
        self.leave_if(is_over, end, Val::UNIT)?;
        self.advance(counter);
        Ok(n)
    }

    fn held_or_end(&mut self, option: &Val, end: LabelId) -> Flow {
        let leave = |this: &mut Self| this.jump(end, false, Val::UNIT);
        self.case(option, "Some", |_, _| Ok(Val::UNIT), leave)?;
        option.held("Some").ok_or(super::Stop::Jumped)
    }

    fn is_at(&mut self, cursor: &Cursor, stage: u32) -> Value {
        let count = self.ir.get(cursor.count);
        self.ir.with_constant(BinaryOp::Eq, count, stage)
    }

    fn move_to(&mut self, cursor: &Cursor, stage: u32) -> Val {
        let stage = self.ir.u32(stage);
        self.ir.set(cursor.count, stage);
        Val::UNIT
    }
}
