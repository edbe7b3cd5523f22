//! Closures, which are inlined where they are called.

use std::rc::Rc;

use super::{Flow, Frame, Instance, Lowering, Place, Val};
use crate::ir::Value;
use crate::lang::syntax::{self, Expr};
use crate::lang::variants::CONSTRUCTOR;

#[derive(Clone)]
pub struct Closure {
    syntax: &'static syntax::Closure,
    instance: Rc<Instance>,
    /// The variables of the function that it is written in.
    locals: Vec<Option<Place>>,
}

impl Closure {
    /// Whether it has taken a variable with `move`, which a call may change.
    pub fn has_state(&self) -> bool {
        let mut taken = self
            .syntax
            .moved
            .iter()
            .map(|&local| &self.locals[local as usize]);
        taken.any(|place| !matches!(place, Some(Place::Value(_))))
    }
}

/// The arguments of a function that is passed by its name.
static ARGUMENTS: [Expr; 4] = [
    Expr::Local(0),
    Expr::Local(1),
    Expr::Local(2),
    Expr::Local(3),
];

impl Lowering {
    pub fn closure(&mut self, syntax: &'static syntax::Closure) -> Flow {
        self.with_own_captures(&Closure {
            syntax,
            instance: self.frame.instance.clone(),
            locals: self.frame.locals.clone(),
        })
    }

    /// What `place` holds, as a value of its own: a copy of a `move` closure has its own state.
    pub fn copy_of(&mut self, place: &Place) -> Flow {
        match self.read(place)? {
            Val::Closure(closure) => self.with_own_captures(&closure),
            val => Ok(val),
        }
    }

    fn with_own_captures(&mut self, closure: &Closure) -> Flow {
        let mut closure = closure.clone();
        for &local in closure.syntax.moved {
            if let Some(place @ (Place::Slot(_) | Place::Deferred(..))) =
                &mut closure.locals[local as usize]
            {
                let val = self.copy_of(place)?;
                *place = Place::Slot(self.spill(&val, "captured")?);
            }
        }
        Ok(Val::Closure(Rc::new(closure)))
    }

    pub fn invoke(&mut self, callee: &Val, args: Vec<Val>) -> Flow {
        let callee = self.referent(callee)?;
        if let Some(Val::Struct(variant)) = callee.field(CONSTRUCTOR) {
            return Ok(match variant.first() {
                Some(&(name, _)) => self.variant(name, Val::Tuple(args)),
                None => Val::Tuple(args),
            });
        }
        let Val::Closure(closure) = callee else {
            return self.unsupported("calling this");
        };
        let syntax = closure.syntax;
        let frame = Frame {
            locals: closure.locals.clone(),
            ..Frame::new(closure.instance.clone())
        };
        let caller = std::mem::replace(&mut self.frame, frame);
        if let Expr::At(line, &Expr::Function(probe, name)) = syntax.body {
            let arguments = &ARGUMENTS[..args.len().min(ARGUMENTS.len())];
            self.frame.locals = args
                .into_iter()
                .map(|arg| Some(Place::Value(arg)))
                .collect();
            let result = self.at(line, |this| this.call(probe, name, false, arguments));
            self.frame = caller;
            return result;
        }
        let result = self.scope(syntax.label, false, |this| {
            for (param, arg) in syntax.params.iter().zip(args) {
                this.bind(param, Place::Value(arg), false)?;
            }
            this.expr(&syntax.body)
        });
        self.frame = caller;
        result
    }

    /// Calls a closure that gives a `bool`.
    pub fn test(&mut self, callee: &Val, arg: Val) -> Flow<Value> {
        let verdict = self.invoke(callee, vec![arg])?;
        self.scalar(&verdict)
    }
}
