//! What a call depends on, what it may change, and where it may wait.

use super::{Tracer, Value};
use crate::body::check::Identity;
use crate::body::check::uniformity::{GUARDS, Wait};
use crate::body::library;
use crate::body::tree::{Call, Expr, Kind};
use crate::intrinsics::{Effect, Home, Intrinsic, Varies};

impl Tracer<'_> {
    /// A user's namesake is taken to depend on no more, and to change no more, than the built-in.
    /// Whether it waits, or varies by itself, its type tells.
    pub(super) fn call(&mut self, expr: &Expr, call: &Call) -> Value {
        let arguments = self
            .for_each_item(call)
            .unwrap_or_else(|| self.inside(expr));
        let mut result = match call.namesake {
            Some(row) if row.varies == Varies::Never => Value::default(),
            _ => Value::of(&arguments),
        };
        if call.text == "len" {
            result.inputs.extend(
                arguments
                    .iter()
                    .flat_map(|slice| slice.length.iter().flatten()),
            );
        }
        result.length = super::closures::length(call, &arguments);
        self.may_enter(&arguments);
        result.is_number = call
            .namesake
            .is_some_and(|row| (row.home, row.effect) == (Home::Free, Effect::Reads));
        let built_in = match self.facts.identity(call) {
            Identity::BuiltIn(row) => Some(row),
            Identity::Either(_) | Identity::Other => None,
        };
        if !built_in.is_some_and(Intrinsic::is_from_std) {
            result.inputs.push(self.graph.source(expr.id));
        }
        if built_in.is_none() {
            self.may_wait(expr, call, &arguments);
        }
        let only_reads = call.receiver().is_some()
            && (library::is_of_options(&call.text) || library::is_of_slices(&call.text))
            && !library::changes_receiver(&call.text);
        if call.namesake.is_none_or(may_change_arguments) && !only_reads {
            for place in self.lent(call) {
                self.assign(place, &result.inputs);
            }
        }
        result
    }

    fn may_wait(&mut self, expr: &Expr, call: &Call, arguments: &[Value]) {
        let wait = |argument| Wait {
            call: expr.id,
            span: call.name.span(),
            argument,
        };
        if self.is_enclosed {
            return self.graph.enclosed.push(wait(None));
        }
        let is_barrier = call.namesake.is_some_and(|row| row.name == "barrier");
        self.graph.wait(wait(None), self.control.here, is_barrier);
        for (place, whole) in arguments.iter().enumerate().take(GUARDS) {
            let numbers = whole.fields.iter().filter(|field| field.1.is_number);
            let numbers = numbers.map(|(member, value)| (Some(member.clone()), value));
            for (member, value) in numbers.chain([(None, whole)]) {
                let guard = self.graph.node(value.inputs.clone());
                self.graph.wait(wait(Some((place, member))), guard, false);
            }
        }
    }

    /// The places that a callee can change.
    fn lent<'e>(&self, call: &'e Call) -> Vec<&'e Expr> {
        let is_lent = |local: usize| self.variables[local].is_lent;
        let arguments = call
            .listed()
            .iter()
            .filter_map(|argument| match &argument.bare().kind {
                Kind::Borrow(_, Some(_), place) => Some(&**place),
                _ => argument.variable().is_some_and(is_lent).then_some(argument),
            });
        let can_change =
            |local: usize| is_lent(local) || self.facts.function.locals[local].is_mutable;
        let receiver = call
            .receiver()
            .filter(|receiver| receiver.root().is_some_and(can_change));
        arguments.chain(receiver).collect()
    }
}

fn may_change_arguments(row: Intrinsic) -> bool {
    let only_computes = matches!(
        (row.effect, row.varies),
        (Effect::Computes | Effect::Layout, _) | (Effect::Reads, Varies::WithOperands)
    );
    row.home == Home::Free || !only_computes
}
