//! Calls: helpers are inlined, and intrinsics go to whatever implements them.

use std::rc::Rc;

use super::cell::Cell;
use super::expr::is_place;
use super::{Flow, Frame, Instance, Lowering, Place, Val};
use crate::ir::{Function, Operation};
use crate::lang::hidden::{Body, Finding, Intrinsic};
use crate::lang::syntax::{Expr, ProbeId};

/// Deeper than this, helpers are taken to be calling each other for ever.
const DEEPEST_CALL: u32 = 32;

impl Lowering {
    pub fn call(
        &mut self,
        probe: ProbeId,
        name: &'static str,
        method: bool,
        args: &[Expr],
    ) -> Flow {
        let intrinsic = match self.frame.instance.body.findings[probe as usize].clone() {
            Finding::Helper(body) => {
                let instance = self.instance(body);
                return self.inline(instance, name, method, args);
            }
            Finding::Library(generics) => return self.library(name, &generics, method, args),
            Finding::Iterating(next, form) => return self.of_own_iterator(name, next, &form, args),
            Finding::Blocks(generics) => return self.block_call(name, &generics, args),
            Finding::Host => return self.on_host(name),
            Finding::Unordered(ty) => return self.unordered(ty),
            Finding::Intrinsic(intrinsic) => intrinsic,
            Finding::Type(form) => Intrinsic {
                form: Some(form),
                ..Intrinsic::default()
            },
        };
        // rustc has found that this is not the user's own, so its name gives its row.
        let operation = Operation::named(intrinsic.name.unwrap_or(name));
        if let (Some(Operation::Exactly), [value]) = (operation, args) {
            return self.exactly(value);
        }
        if matches!(operation, None | Some(Operation::Rev | Operation::StepBy))
            && Function::named(name).is_none()
        {
            return self.library(name, &intrinsic, method, args);
        }
        // These work on the receiver where it is; the others take its value.
        let in_place = matches!(operation, Some(Operation::Len | Operation::AddProduct));
        let args = self.arguments(method, in_place, args)?;
        match (operation, Function::named(name), args.first()) {
            (Some(operation), ..) if intrinsic.name.is_some() => self.hardware(operation, &args),
            (_, _, Some(first)) if first.is_wide() && operation != Some(Operation::From) => {
                self.wide_method(name, &args)
            }
            (Some(operation), ..) => self.method(operation, &intrinsic, &args),
            (_, Some(function), Some(Val::Item(_))) => {
                let operands = self.operands(&args)?;
                self.function(function, &operands).map(Val::Item)
            }
            _ => self.on_host(name),
        }
    }

    pub fn instance(&mut self, body: fn() -> Body) -> Rc<Instance> {
        let known = self.helpers.entry(body as usize);
        known.or_insert_with(|| Instance::new(body())).clone()
    }

    /// Evaluates arguments, borrowing or dereferencing a receiver as the method needs.
    fn arguments(&mut self, method: bool, borrows_self: bool, args: &[Expr]) -> Flow<Vec<Val>> {
        let (true, [receiver, rest @ ..]) = (method, args) else {
            return self.exprs(args);
        };
        let place = self.place(receiver)?;
        let first = match self.follow(place) {
            (Place::Value(val), false) if borrows_self && !is_place(receiver) => {
                Val::Ref(Box::new(Place::Slot(self.spill(&val, "temporary")?)))
            }
            (Place::Slot(slot), _) if is_shared_array(&slot.cell) => {
                Val::Ref(Box::new(Place::Slot(slot)))
            }
            (place, _) if borrows_self || self.is_slice(&place) => Val::Ref(Box::new(place)),
            (place, _) => self.read(&place)?,
        };
        Ok([vec![first], self.exprs(rest)?].concat())
    }

    fn inline(&mut self, instance: Rc<Instance>, name: &str, method: bool, args: &[Expr]) -> Flow {
        let borrows_self = instance.body.function.borrows_self;
        let mut args = self.arguments(method, borrows_self, args)?;
        if method
            && !borrows_self
            && let Val::Ref(place) = args[0].clone()
            && !self.is_slice(&place)
        {
            args[0] = self.read(&place)?;
        }
        self.note_call(&instance, &args);
        self.enter(Frame::new(instance), name, args)
    }

    /// Inlines a helper.
    pub fn enter(&mut self, frame: Frame, name: &str, args: Vec<Val>) -> Flow {
        if self.depth == DEEPEST_CALL {
            return self.fail(
                format!("`{name}` calls itself, through other helpers"),
                "write the recursion as a loop",
            );
        }
        let caller = std::mem::replace(&mut self.frame, frame);
        self.depth += 1;
        let result = self.bind_parameters(args).and_then(|()| self.run_body());
        self.depth -= 1;
        self.frame = caller;
        result
    }

    pub fn bind_parameters(&mut self, args: Vec<Val>) -> Flow<()> {
        let params = self.frame.instance.body.function.params;
        params
            .iter()
            .zip(args)
            .try_for_each(|(param, arg)| self.bind(param, Place::Value(arg), false).map(drop))
    }

    pub fn run_body(&mut self) -> Flow {
        let function = self.frame.instance.body.function;
        self.scope(0, false, |this| this.expr(&function.body))
    }
}

fn is_shared_array(cell: &Cell) -> bool {
    matches!(cell, Cell::Array(..)) && !cell.memories().is_empty()
}
