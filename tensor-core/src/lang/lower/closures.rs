//! Closures, which are inlined where they are called.

use std::rc::Rc;

use super::{Flow, Frame, Instance, Lowering, Place, Val};
use crate::ir::Value;
use crate::lang::syntax;

#[derive(Clone)]
pub struct Closure {
    syntax: &'static syntax::Closure,
    instance: Rc<Instance>,
    /// The variables of the function that it is written in.
    locals: Vec<Option<Place>>,
}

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
        let Val::Closure(closure) = self.referent(callee)? else {
            return self.unsupported("calling this");
        };
        let syntax = closure.syntax;
        let frame = Frame {
            locals: closure.locals.clone(),
            ..Frame::new(closure.instance.clone())
        };
        let caller = std::mem::replace(&mut self.frame, frame);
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
