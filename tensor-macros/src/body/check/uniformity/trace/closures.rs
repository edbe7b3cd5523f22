//! What closures and iterators depend on.
//!
//! A closure's body is traced once, where it is written. What it assigns depends on its entry,
//! and that on everything around each call that the closure is given to.

use super::{Tracer, Value};
use crate::body::check::Sort;
use crate::body::check::uniformity::graph::Node;
use crate::body::tree::{Call, Closure, Expr, Kind};
use crate::body::{library, names};

impl Tracer<'_> {
    pub(super) fn closure(&mut self, closure: &Closure) -> Value {
        let entry = self.graph.node(Vec::new());
        let outer = std::mem::replace(&mut self.control.here, entry);
        let was_enclosed = std::mem::replace(&mut self.is_enclosed, true);
        for (binding, _) in &closure.params {
            self.bind(&binding.pattern, &Value::default());
        }
        let result = self.labelled(closure.label, false, |this| this.value(&closure.body));
        self.is_enclosed = was_enclosed;
        self.control.here = outer;
        Value {
            entries: vec![entry],
            ..Value::of([&result])
        }
    }

    /// The arguments of `call`, if it makes an array by calling its closure for each item, here and now.
    /// Such a closure may wait.
    pub(super) fn for_each_item(&mut self, call: &Call) -> Option<Vec<Value>> {
        let (Kind::Closure(closure), array) = call
            .arguments
            .split_last()
            .map(|(last, rest)| (&last.bare().kind, rest.first()))?
        else {
            return None;
        };
        let array = match (call.text.as_str(), array) {
            ("from_fn", None) if !closure.params.is_empty() => Value::default(),
            ("map", Some(array)) if self.is_array(array) => self.value(array),
            _ => return None,
        };
        for (binding, _) in &closure.params {
            self.bind(&binding.pattern, &Value::of([&array]));
        }
        let item = self.labelled(closure.label, false, |this| this.value(&closure.body));
        Some(vec![array, Value::of([&item])])
    }

    fn is_array(&self, expr: &Expr) -> bool {
        matches!(expr.bare().kind, Kind::Array(_) | Kind::Repeat(..))
            || expr.variable().is_some() && self.facts.of(expr).sort == Sort::Plain
    }

    /// Notes that the closures among `arguments` may be called here, with any of the others.
    pub(super) fn may_enter(&mut self, arguments: &[Value]) {
        for (place, argument) in arguments.iter().enumerate() {
            let others = arguments
                .iter()
                .enumerate()
                .filter(|other| other.0 != place);
            let inputs = Value::of(others.map(|other| other.1)).inputs;
            for &entry in &argument.entries {
                self.graph
                    .depend(entry, inputs.iter().copied().chain([self.control.here]));
            }
        }
    }
}

/// What decides how many items the result of `call` has, if that is less than all it depends on.
pub fn length(call: &Call, arguments: &[Value]) -> Option<Vec<Node>> {
    let (receiver, rest) = arguments
        .split_first()
        .filter(|_| call.receiver().is_some())?;
    let mut length = match &receiver.length {
        None if names::is_over_array(&call.text) => return Some(Vec::new()),
        length => length.clone()?,
    };
    match (call.text.as_str(), call.listed(), rest) {
        ("zip" | "chain", [written], [other]) => {
            let is_array = matches!(written.bare().kind, Kind::Borrow(..) | Kind::Array(_));
            let whole = if is_array { &[][..] } else { &other.inputs };
            length.extend(other.length.as_deref().unwrap_or(whole));
        }
        (name, ..) if library::changes_length(name) => length.extend(Value::of(rest).inputs),
        (name, ..) if library::keeps_length(name) || names::is_over_array(name) => {}
        _ => return None,
    }
    Some(length)
}
