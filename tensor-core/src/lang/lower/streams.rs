//! Iterators. A chain of adaptors is only noted down, until something consumes it in one loop.
//!
//! Most chains have a known number of items, and a formula for each. They become a counted loop,
//! whose indices range analysis can follow. The others pass items on from the inside out.

use std::rc::Rc;

use super::blocks::Spans;
use super::cursors::Cursor;
use super::ranges::Steps;
use super::variants::success;
use super::{Flow, Instance, Lowering, Place, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Type, Value, Variable};
use crate::lang::syntax::Member;
use crate::lang::variants::TAG;

type Inner = Rc<Stream>;

/// Lowers what is done with one item.
pub type Sink<'a> = &'a mut dyn FnMut(&mut Lowering, Val) -> Flow;

/// Each `Val` here is a closure.
pub enum Stream {
    Steps(Steps),
    Spans(Spans),
    Items {
        source: Place,
        by_reference: bool,
    },
    /// Windows or chunks.
    Pieces {
        source: Place,
        size: Value,
        stride: Value,
        count: Value,
    },
    /// In a `let mut`, with the number of items that `next` has taken.
    Resumed(Inner, Variable),
    /// The same, where the items are not counted.
    Pulled(Rc<Cursor>),
    /// The same, where they can't be had one at a time; with a flag for whether it has been used.
    Unpaused(Inner, Variable),
    /// A value of the user's, and its `next`.
    Own(Place, Rc<Instance>),
    Split(Place, Val),
    ChunkBy(Place, Val),
    /// The bytes of a text, as `char`s.
    Widened(Inner),
    Peekable(Inner),
    Cycle(Inner),
    Inspect(Inner, Val),
    Copied(Inner),
    Enumerate(Inner),
    Rev(Inner),
    Take(Inner, Value),
    Skip(Inner, Value),
    StepBy(Inner, Value),
    Zip(Inner, Inner),
    Chain(Inner, Inner),
    Map(Inner, Val),
    Filter(Inner, Val),
    FilterMap(Inner, Val),
    FlatMap(Inner, Val),
    TakeWhile(Inner, Val),
    SkipWhile(Inner, Val),
    Flatten(Inner),
    /// `map_while`, or with a starting state, `scan`.
    Scan(Inner, Option<Val>, Val),
    FromFn(Val),
    RepeatWith(Val),
    /// The first item, as an `Option`.
    Successors(Val, Val),
}

impl From<Stream> for Val {
    fn from(stream: Stream) -> Self {
        Self::Stream(Rc::new(stream))
    }
}

impl Stream {
    pub fn borrowing(source: &Place) -> Self {
        Self::Items {
            source: source.clone(),
            by_reference: true,
        }
    }

    /// The iterators that this adapts.
    pub fn sources(&self) -> Vec<&Inner> {
        use Stream::*;
        match self {
            Steps(_) | Spans(_) | Items { .. } | Pieces { .. } | Split(..) | ChunkBy(..) => {
                Vec::new()
            }
            Pulled(_) | Own(..) | FromFn(_) | RepeatWith(_) | Successors(..) => Vec::new(),
            Zip(first, second) | Chain(first, second) => vec![first, second],
            Copied(inner) | Widened(inner) | Enumerate(inner) | Rev(inner) | Flatten(inner) => {
                vec![inner]
            }
            Peekable(inner) | Cycle(inner) | Resumed(inner, _) | Unpaused(inner, _) => vec![inner],
            Take(inner, _) | Skip(inner, _) | StepBy(inner, _) | Scan(inner, ..) => vec![inner],
            Map(inner, _) | Inspect(inner, _) | Filter(inner, _) | FilterMap(inner, _) => {
                vec![inner]
            }
            FlatMap(inner, _) | TakeWhile(inner, _) | SkipWhile(inner, _) => vec![inner],
        }
    }

    /// Whether `test` holds for this, or for what it adapts.
    pub fn has(&self, test: fn(&Self) -> bool) -> bool {
        test(self) || self.sources().iter().any(|source| source.has(test))
    }

    /// Whether each item can be had by its number.
    pub fn is_counted(&self) -> bool {
        use Stream::*;
        !self.has(|part| {
            !matches!(
                part,
                Steps(_)
                    | Spans(_)
                    | Items { .. }
                    | Pieces { .. }
                    | Resumed(..)
                    | Cycle(_)
                    | Copied(_)
                    | Widened(_)
                    | Enumerate(_)
                    | Rev(_)
                    | Take(..)
                    | Skip(..)
                    | StepBy(..)
                    | Zip(..)
                    | Map(..)
            )
        })
    }

    /// Whether its items are best had by their numbers.
    pub fn goes_by_number(&self) -> bool {
        self.is_counted() && !self.skips_calls()
    }

    /// Whether going through it changes something that a copy of it would share.
    fn has_state(&self) -> bool {
        use Stream::*;
        self.has(|part| match part {
            Pulled(_) | Unpaused(..) | Own(..) => true,
            Map(_, closure)
            | Inspect(_, closure)
            | Filter(_, closure)
            | FilterMap(_, closure)
            | FlatMap(_, closure)
            | TakeWhile(_, closure)
            | SkipWhile(_, closure)
            | Scan(.., closure)
            | Split(_, closure)
            | ChunkBy(_, closure)
            | FromFn(closure)
            | RepeatWith(closure)
            | Successors(_, closure) => {
                matches!(closure, Val::Closure(closure) if closure.has_state())
            }
            _ => false,
        })
    }

    /// Whether going by number would leave out a call of a closure.
    fn skips_calls(&self) -> bool {
        self.has(|part| match part {
            Self::Skip(inner, _) | Self::StepBy(inner, _) => {
                inner.has(|part| matches!(part, Self::Map(..)))
            }
            _ => false,
        })
    }
}

impl Lowering {
    /// `IntoIterator::into_iter`.
    pub fn stream(&mut self, val: &Val) -> Flow<Inner> {
        Ok(match self.follow(Place::Value(val.clone())) {
            (Place::Value(Val::Stream(stream)), true) => self.lent(stream)?,
            (Place::Value(Val::Stream(stream)), false) => stream,
            (Place::Value(Val::Steps(steps)), _) => Rc::new(Stream::Steps(steps)),
            (Place::Value(range), false) if range.is_range() => {
                Rc::new(Stream::Steps(self.steps_of(&range)?))
            }
            (source, by_reference)
                if self
                    .find_member(source.clone(), Member::Named(TAG))?
                    .is_some() =>
            {
                let mut option = self.read(&source)?;
                if by_reference {
                    option = self.option_method("as_ref", &source, &option, &[])?;
                }
                let is_held = self.is_variant(&option, success(&option))?;
                let held = Val::Array(option.held(success(&option)).into_iter().collect());
                let items = Stream::Items {
                    source: Place::Value(held),
                    by_reference: false,
                };
                Rc::new(Stream::Take(
                    Rc::new(items),
                    self.ir.cast(is_held, ElementType::U32),
                ))
            }
            (source, by_reference) => {
                self.count(&source)?;
                Rc::new(Stream::Items {
                    source,
                    by_reference,
                })
            }
        })
    }

    /// The items that `stream` has left now, whatever `next` takes from it later.
    pub fn rest_of(&mut self, stream: Inner) -> Flow<Inner> {
        Ok(match &*stream {
            _ if stream.has_state() => {
                return self.fail(
                    "this iterator has a state of its own, so it can't be cloned or cycled",
                    "make it anew for each use",
                );
            }
            Stream::Resumed(inner, taken) => {
                Rc::new(Stream::Skip(inner.clone(), self.ir.get(*taken)))
            }
            _ => stream,
        })
    }

    /// A variable that starts at zero.
    pub fn counter(&mut self) -> Variable {
        let counter = self.ir.variable("count", Type::U32, &[]);
        let zero = self.ir.u32(0);
        self.ir.set(counter, zero);
        counter
    }

    /// Adds one to `counter`, and gives what it was.
    pub fn advance(&mut self, counter: Variable) -> Value {
        let old = self.ir.get(counter);
        let new = self.ir.with_constant(BinaryOp::Add, old, 1);
        self.ir.set(counter, new);
        old
    }

    /// The number of items of a counted stream.
    pub fn trips(&mut self, stream: &Stream) -> Flow<Value> {
        use Stream::*;
        let (inner, op, operand) = match stream {
            Steps(steps) => return Ok(steps.trips),
            Spans(spans) => return Ok(self.span_count(*spans)),
            Items { source, .. } => return self.count(source),
            Pieces { count, .. } => return Ok(*count),
            Copied(inner) | Widened(inner) | Enumerate(inner) | Rev(inner) | Map(inner, _) => {
                return self.trips(inner);
            }
            Cycle(inner) => {
                let round = self.trips(inner)?;
                let has_items = self.ir.with_constant(BinaryOp::Min, round, 1);
                return Ok(self.ir.with_constant(BinaryOp::Mul, has_items, u32::MAX));
            }
            Take(inner, most) => (inner, BinaryOp::Min, *most),
            Zip(first, second) => (first, BinaryOp::Min, self.trips(second)?),
            StepBy(inner, step) => (inner, BinaryOp::DivCeil, *step),
            Skip(inner, skipped) => (inner, BinaryOp::Sub, *skipped),
            Resumed(inner, taken) => (inner, BinaryOp::Sub, self.ir.get(*taken)),
            _ => {
                return self.fail(
                    "this needs an iterator whose length is known before it runs",
                    "put `filter`, `chain` and the like last, or write a `for` loop",
                );
            }
        };
        let mut trips = self.trips(inner)?;
        if op == BinaryOp::Sub {
            trips = self.ir.binary(BinaryOp::Max, trips, operand);
        } else if op == BinaryOp::Min && trips == operand {
            return Ok(trips);
        }
        Ok(self.ir.binary(op, trips, operand))
    }

    /// Item number `n` of a counted stream, which has that many.
    pub fn nth_of(&mut self, stream: &Stream, n: Value) -> Flow {
        use Stream::*;
        let (inner, n) = match stream {
            Steps(steps) => return Ok(self.step_value(steps, n)),
            Spans(spans) => return Ok(self.nth_span(*spans, n)),
            Items {
                source,
                by_reference,
            } => {
                let item = self.nth_item(source, n)?;
                return if *by_reference {
                    Ok(Val::Ref(Box::new(item)))
                } else {
                    self.read(&item)
                };
            }
            Pieces {
                source,
                size,
                stride,
                ..
            } => {
                let start = self.ir.binary(BinaryOp::Mul, n, *stride);
                let end = self.ir.binary(BinaryOp::Add, start, *size);
                return Ok(Val::Ref(Box::new(self.part(source, [start, end])?)));
            }
            Copied(inner) => return self.nth_of(inner, n).and_then(|item| self.copied(item)),
            Widened(inner) => {
                let byte = self.nth_of(inner, n)?;
                let byte = self.referent(&byte)?;
                return self.plain_index(&byte).map(Val::Item);
            }
            Enumerate(inner) => return Ok(Val::Tuple(vec![Val::Item(n), self.nth_of(inner, n)?])),
            Zip(first, second) => {
                return Ok(Val::Tuple(vec![
                    self.nth_of(first, n)?,
                    self.nth_of(second, n)?,
                ]));
            }
            Map(inner, change) => {
                return self
                    .nth_of(inner, n)
                    .and_then(|item| self.invoke(change, vec![item]));
            }
            Take(inner, _) => (inner, n),
            Cycle(inner) => {
                let round = self.trips(inner)?;
                let round = self.ir.with_constant(BinaryOp::Max, round, 1);
                (inner, self.ir.binary(BinaryOp::Rem, n, round))
            }
            Skip(inner, skipped) => (inner, self.ir.binary(BinaryOp::Add, n, *skipped)),
            StepBy(inner, step) => (inner, self.ir.binary(BinaryOp::Mul, n, *step)),
            Resumed(inner, taken) => {
                let taken = self.ir.get(*taken);
                (inner, self.ir.binary(BinaryOp::Add, n, taken))
            }
            Rev(inner) => {
                let trips = self.trips(inner)?;
                let last = self.ir.with_constant(BinaryOp::Sub, trips, 1);
                (inner, self.ir.binary(BinaryOp::Sub, last, n))
            }
            _ => return self.unsupported("this iterator"),
        };
        self.nth_of(inner, n)
    }

    /// What one reference refers to.
    pub fn copied(&mut self, item: Val) -> Flow {
        match item {
            Val::Ref(place) => self.read(&place),
            other => Ok(other),
        }
    }

    /// The adaptor `name`, if there is one.
    pub fn adapt(&mut self, name: &str, inner: Inner, args: &[Val]) -> Flow<Option<Val>> {
        let stream = match (name, args, &*inner) {
            ("rev", [], Stream::Steps(steps)) => return Ok(Some(self.reversed(steps))),
            ("step_by", [step], Stream::Steps(steps)) => {
                return Ok(Some(self.stepped(steps, self.scalar(step)?)));
            }
            ("__without_end", [], Stream::Steps(steps)) => {
                return Ok(Some(self.without_end(steps)));
            }
            ("into_iter" | "by_ref", [], _) => return Ok(Some(Val::Stream(inner))),
            ("cycle", [], _) => Stream::Cycle(self.rest_of(inner)?),
            ("peekable", [], _) => Stream::Peekable(inner),
            ("inspect", [closure], _) => Stream::Inspect(inner, closure.clone()),
            ("rev", [], _) => backwards(&inner),
            ("copied" | "cloned", [], _) => Stream::Copied(inner),
            ("enumerate", [], _) => Stream::Enumerate(inner),
            ("take", [most], _) => Stream::Take(inner, self.plain_index(most)?),
            ("skip", [count], _) => Stream::Skip(inner, self.plain_index(count)?),
            ("step_by", [step], _) => {
                let step = self.plain_index(step)?;
                Stream::StepBy(inner, self.checked_divisor(step, step))
            }
            ("flatten", [], _) => Stream::Flatten(inner),
            ("map_while", [change], _) => Stream::Scan(inner, None, change.clone()),
            ("scan", [start, step], _) => Stream::Scan(inner, Some(start.clone()), step.clone()),
            ("zip", [other], _) => Stream::Zip(inner, self.stream(other)?),
            ("chain", [other], _) => Stream::Chain(inner, self.stream(other)?),
            ("map", [closure], _) => Stream::Map(inner, closure.clone()),
            ("filter", [closure], _) => Stream::Filter(inner, closure.clone()),
            ("filter_map", [closure], _) => Stream::FilterMap(inner, closure.clone()),
            ("flat_map", [closure], _) => Stream::FlatMap(inner, closure.clone()),
            ("take_while", [closure], _) => Stream::TakeWhile(inner, closure.clone()),
            ("skip_while", [closure], _) => Stream::SkipWhile(inner, closure.clone()),
            _ => return Ok(None),
        };
        Ok(Some(stream.into()))
    }
}

/// Moves `rev` in, to where the items are still counted.
pub fn backwards(stream: &Inner) -> Stream {
    use Stream::*;
    let back = |inner| Rc::new(backwards(inner));
    match &**stream {
        Copied(inner) => Copied(back(inner)),
        Map(inner, closure) => Map(back(inner), closure.clone()),
        Filter(inner, closure) => Filter(back(inner), closure.clone()),
        FilterMap(inner, closure) => FilterMap(back(inner), closure.clone()),
        Chain(first, second) => Chain(back(second), back(first)),
        _ => Rev(stream.clone()),
    }
}
