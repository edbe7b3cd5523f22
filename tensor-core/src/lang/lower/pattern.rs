//! Patterns: testing a value and binding its parts.

use super::cell::{Slot, UNNAMED_SHARED};
use super::{Flow, Lowering, Place, Val};
use crate::ir::{BinaryOp, Value};
use crate::lang::syntax::{Bound, Expr, Pattern};

impl Lowering {
    pub fn declare(&mut self, pattern: &Pattern, value: Option<&Expr>) -> Flow<()> {
        match (value, pattern) {
            (Some(value), _) => {
                let place = self.place(value)?;
                self.bind(pattern, place, false)?;
            }
            (None, Pattern::Bind { local, name, .. }) => {
                self.frame.locals[*local as usize] = Some(Place::deferred(name))
            }
            (None, Pattern::Parts(parts)) => parts
                .iter()
                .try_for_each(|part| self.declare(&part.1, None))?,
            (None, _) => {}
        }
        Ok(())
    }

    /// Binds the pattern's variables, and gives whether it matches. `borrowed` says that `subject`
    /// was reached through a reference, so that bindings are references too.
    pub fn bind(&mut self, pattern: &Pattern, subject: Place, borrowed: bool) -> Flow<Value> {
        let mut outcome = self.ir.bool(!matches!(pattern, Pattern::Either(_)));
        match pattern {
            Pattern::Any => {}
            &Pattern::Bind {
                local,
                name,
                mutable,
                by_reference,
            } => {
                let val = if borrowed || by_reference {
                    Val::Ref(Box::new(subject))
                } else {
                    self.read(&subject)?
                };
                self.frame.locals[local as usize] = Some(self.variable(val, name, mutable)?);
            }
            Pattern::All(patterns) | Pattern::Either(patterns) => {
                let op = if matches!(pattern, Pattern::All(_)) {
                    BinaryOp::And
                } else {
                    BinaryOp::Or
                };
                for inner in *patterns {
                    let matches = self.bind(inner, subject.clone(), borrowed)?;
                    outcome = self.ir.binary(op, outcome, matches);
                }
            }
            Pattern::Parts(parts) => {
                let (subject, followed) = self.follow(subject);
                for (member, inner) in *parts {
                    let part = self.member(subject.clone(), *member)?;
                    let matches = self.bind(inner, part, borrowed || followed)?;
                    outcome = self.ir.and(outcome, matches);
                }
            }
            Pattern::Deref(inner) => match self.read(&subject)? {
                Val::Ref(target) => return self.bind(inner, *target, false),
                _ => return self.unsupported("this pattern"),
            },
            Pattern::Compare(operator, bound) => {
                let val = self.read(&self.follow(subject).0)?;
                let subject = self.scalar(&val)?;
                let bound = match *bound {
                    Bound::Int(value) => self.int_constant(value, self.element(subject)),
                    Bound::Float(bits) => self.float_constant(bits, self.element(subject)),
                    Bound::Constant(index) => match self.constant(index)? {
                        Val::Item(constant) => constant,
                        _ => {
                            return self.unsupported("matching on a constant that is not a number");
                        }
                    },
                };
                outcome = self.compare(*operator, subject, bound);
            }
        }
        Ok(outcome)
    }

    /// The home of a Rust variable. An immutable one needs none, unless it may be indexed.
    fn variable(&mut self, mut val: Val, name: &'static str, mutable: bool) -> Flow<Place> {
        if let Val::Ref(target) = &mut val
            && let Place::Slot(
                slot @ Slot {
                    name: UNNAMED_SHARED,
                    ..
                },
            ) = &mut **target
        {
            slot.name = name;
            slot.cell
                .memories()
                .into_iter()
                .for_each(|(memory, _)| self.ir.program.memories[memory.index()].name = name);
        }
        let holds_values = |val: &Val| self.is_run_time(val);
        if mutable
            || val.contains(&|part| matches!(part, Val::Array(_)) && part.contains(&holds_values))
        {
            return self.spill(&val, name).map(Place::Slot);
        }
        if let Val::Item(value) = val {
            self.ir.name(value, Some(name));
        }
        Ok(Place::Value(val))
    }
}
