//! Patterns: testing a value and binding its parts.

use super::cell::{Slot, UNNAMED_SHARED};
use super::{Flow, Lowering, Place, Stop, Val};
use crate::ir::{BinaryOp, Value};
use crate::lang::syntax::{Bound, Expr, LocalId, Member, Pattern};
use crate::lang::variants::TAG;

impl Lowering {
    pub fn declare(&mut self, pattern: &Pattern, value: Option<&Expr>) -> Flow<()> {
        match (value, pattern) {
            (Some(value), _) => {
                let place = self.place(value)?;
                let matches = self.bind(pattern, place, false)?;
                if self.ir.program.constant(matches) == Some(0) {
                    return Err(Stop::Jumped);
                }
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

    /// `let pattern = value else { otherwise }`.
    pub fn declare_or(&mut self, pattern: &Pattern, value: &Expr, otherwise: &Expr) -> Flow {
        let place = self.place(value)?;
        let matches = self.bind(pattern, place, false)?;
        self.branch(matches, |_| Ok(Val::UNIT), |this| this.expr(otherwise))
    }

    /// Binds the pattern's variables, and gives whether it matches. `borrowed` says that `subject`
    /// was reached through a reference, so that bindings are references too.
    pub fn bind(&mut self, pattern: &Pattern, subject: Place, borrowed: bool) -> Flow<Value> {
        let mut outcome = self.ir.bool(true);
        match pattern {
            Pattern::Any => {}
            &Pattern::Bind {
                local,
                name,
                mutable,
                by_reference,
                reassigned,
            } => {
                let val = if borrowed || by_reference {
                    Val::Ref(Box::new(subject))
                } else {
                    self.copy_of(&subject)?
                };
                let home = if reassigned && val.contains(&|part| matches!(part, Val::Ref(_))) {
                    let home = Place::deferred(name);
                    self.write(&home, &val)?;
                    home
                } else {
                    self.variable(val, name, mutable)?
                };
                self.frame.locals[local as usize] = Some(home);
            }
            Pattern::All(patterns) => {
                for inner in *patterns {
                    let matches = self.bind(inner, subject.clone(), borrowed)?;
                    outcome = self.ir.and(outcome, matches);
                }
            }
            Pattern::Either(cases, locals) => {
                return self.either(cases, locals, &subject, borrowed);
            }
            Pattern::Named(name, fields) => {
                let (subject, followed) = self.follow(subject);
                if self
                    .find_member(subject.clone(), Member::Named(TAG))?
                    .is_none()
                {
                    return match *name {
                        "None" => self.unsupported("a bare `None` that is not `Option`'s"),
                        _ => self.bind(fields, subject, borrowed || followed),
                    };
                }
                let Some((is_so, held)) = self.as_variant(&subject, name)? else {
                    return Ok(self.ir.bool(false));
                };
                let matches = self.bind(fields, held, borrowed || followed)?;
                outcome = self.ir.and(is_so, matches);
            }
            Pattern::Parts(parts) => {
                let (subject, followed) = self.follow(subject);
                for (member, inner) in *parts {
                    let part = self.member(subject.clone(), *member)?;
                    let matches = self.bind(inner, part, borrowed || followed)?;
                    outcome = self.ir.and(outcome, matches);
                    // An array that is too short has nothing to bind.
                    if matches!(member, Member::Length)
                        && self.ir.program.constant(outcome) == Some(0)
                    {
                        break;
                    }
                }
            }
            Pattern::Deref(inner) => match self.read(&subject)? {
                Val::Ref(target) => return self.bind(inner, *target, false),
                _ => return self.unsupported("this pattern"),
            },
            Pattern::Compare(operator, bound) => {
                let subject = self.follow(subject).0;
                let val = if self.is_slice(&subject) {
                    Val::Ref(Box::new(subject))
                } else {
                    self.read(&subject)?
                };
                if let (Bound::Constant(index), false) = (bound, matches!(val, Val::Item(_))) {
                    let constant = self.constant(*index)?;
                    return self.equal(&val, &constant);
                }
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

    /// Alternatives, of which the first that matches gives `locals` their values.
    fn either(
        &mut self,
        cases: &[Pattern],
        locals: &[LocalId],
        subject: &Place,
        borrowed: bool,
    ) -> Flow<Value> {
        let homes = Vec::from_iter(locals.iter().map(|_| Place::deferred("bound")));
        let mut outcome = self.ir.bool(false);
        for case in cases {
            let matches = self.bind(case, subject.clone(), borrowed)?;
            for (&local, home) in locals.iter().zip(&homes) {
                let is_open = self.ir.not(outcome);
                let is_first = self.ir.and(is_open, matches);
                self.only_if(is_first, |this| {
                    let val = this.expr(&Expr::Local(local))?;
                    this.write(home, &val).map(|()| Val::UNIT)
                })?;
            }
            outcome = self.ir.binary(BinaryOp::Or, outcome, matches);
        }
        for (&local, home) in locals.iter().zip(homes) {
            self.frame.locals[local as usize] = Some(home);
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
        if mutable && matches!(val, Val::Steps(_) | Val::Stream(_)) {
            val = self.resumable(&val)?;
        }
        let holds_values = |val: &Val| self.is_run_time(val);
        if mutable
            || val.contains(&|part| matches!(part, Val::Array(_)) && part.contains(&holds_values))
        {
            return self.spill(&val, name).map(Place::Slot);
        }
        match &val {
            Val::Item(value) => self.ir.name(*value, Some(name)),
            Val::Bundle(_, parts) => self.ir.name(parts[0], Some(name)),
            _ => {}
        }
        Ok(Place::Value(val))
    }
}
