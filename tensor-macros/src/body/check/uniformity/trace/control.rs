//! What decides which invocations reach each place.

use std::collections::HashMap;

use super::{Tracer, Value};
use crate::body::check::uniformity::graph::{Graph, Node};
use crate::body::names;
use crate::body::tree::{Expr, For, If, Jump, JumpKind, Kind, LabelId, Match};

pub struct Control {
    /// Decides who reaches the code being traced.
    pub here: Node,
    /// The jumps that some invocations may have taken, and that have not landed yet.
    pending: Vec<Exit>,
    /// What the values that leave each label were computed from.
    results: HashMap<LabelId, Node>,
}

struct Exit {
    label: LabelId,
    is_continue: bool,
    /// Decides who takes it.
    takers: Node,
}

impl Control {
    pub fn new(graph: &mut Graph) -> Self {
        Self {
            here: graph.node(Vec::new()),
            pending: Vec::new(),
            results: HashMap::new(),
        }
    }
}

impl Tracer<'_> {
    /// Makes the following code depend on `inputs` too.
    fn narrow(&mut self, inputs: &[Node]) -> Node {
        self.control.here = self.graph.node([&[self.control.here], inputs].concat());
        self.control.here
    }

    /// Goes back to `before`, less the invocations that took a jump from number `since` on.
    fn rejoin(&mut self, before: Node, since: usize) {
        self.control.here = before;
        let gone = Vec::from_iter(self.control.pending[since..].iter().map(|exit| exit.takers));
        if !gone.is_empty() {
            self.narrow(&gone);
        }
    }

    /// Traces code that runs only where `condition` allows.
    pub(super) fn guarded<T>(
        &mut self,
        condition: &Value,
        trace: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.control.here;
        let since = self.control.pending.len();
        self.narrow(&condition.inputs);
        let result = trace(self);
        self.rejoin(before, since);
        result
    }

    /// Traces a loop, or a block that can be left.
    pub(super) fn labelled(
        &mut self,
        label: LabelId,
        is_loop: bool,
        trace: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let results = self.graph.node(Vec::new());
        self.control.results.insert(label, results);
        let before = self.control.here;
        let since = self.control.pending.len();
        let inside = self.narrow(&[]);
        let mut value = trace(self).blurred();
        let mut exits = self.control.pending.split_off(since);
        if is_loop {
            // Whoever leaves a loop misses all of its later turns, from their start.
            let leaving = exits
                .iter()
                .filter(|exit| !(exit.label == label && exit.is_continue));
            self.graph.depend(inside, leaving.map(|exit| exit.takers));
        }
        exits.retain(|exit| exit.label != label);
        self.control.pending.extend(exits);
        self.rejoin(before, since);
        value.inputs.push(results);
        value
    }

    pub(super) fn short_circuit(&mut self, left: &Expr, right: &Expr) -> Value {
        let left = self.value(left);
        let right = self.guarded(&left, |this| this.value(right));
        Value {
            is_number: true,
            ..Value::of([&left, &right])
        }
    }

    pub(super) fn branch(&mut self, branch: &If) -> Value {
        let subject = self.value(&branch.subject);
        let (then, otherwise) = self.guarded(&subject, |this| {
            if let Some(test) = &branch.test {
                this.bind(&test.pattern, &subject);
            }
            let then = this.value(&branch.then);
            (
                then,
                branch
                    .otherwise
                    .as_ref()
                    .map(|otherwise| this.value(&otherwise.1)),
            )
        });
        Value::of([&subject, &then].into_iter().chain(&otherwise))
    }

    pub(super) fn choice(&mut self, choice: &Match) -> Value {
        let subject = self.value(&choice.subject);
        let mut parts = Vec::new();
        self.guarded(&subject, |this| {
            for arm in &choice.arms {
                this.bind(&arm.test.pattern, &subject);
                if let Some((_, guard)) = &arm.guard {
                    // A guard decides about the later arms too.
                    let guard = this.value(guard);
                    this.narrow(&guard.inputs);
                    parts.push(guard);
                }
                parts.push(this.value(&arm.body));
            }
        });
        Value::of(parts.iter().chain([&subject]))
    }

    pub(super) fn repeat_while(&mut self, label: LabelId, condition: &Expr, body: &Expr) -> Value {
        self.labelled(label, true, |this| {
            let condition = this.value(condition);
            let takers = this.narrow(&condition.inputs);
            this.control.pending.push(Exit {
                label,
                is_continue: false,
                takers,
            });
            this.value(body);
            Value::default()
        })
    }

    pub(super) fn iterate(&mut self, repeat: &For) -> Value {
        let over = self.value(&repeat.over);
        // Everyone takes the same number of turns through an array, whatever it holds.
        let may_be_range = match &repeat.over.bare().kind {
            Kind::Range(..) | Kind::Local(..) => true,
            Kind::Call(call) => call.receiver().is_some() && !names::is_over_array(&call.text),
            _ => false,
        };
        self.labelled(repeat.label.id, true, |this| {
            if let Some(length) = &over.length {
                this.narrow(length);
            } else if may_be_range {
                this.narrow(&over.inputs);
            }
            this.bind(&repeat.binding.pattern, &Value::of([&over]));
            this.value(&repeat.body);
            Value::default()
        })
    }

    pub(super) fn question_mark(&mut self, inner: &Expr, label: LabelId) -> Value {
        let value = self.value(inner);
        self.guarded(&value, |this| this.leave(label, false, Value::default()));
        Value::of([&value])
    }

    pub(super) fn jump(&mut self, jump: &Jump) -> Value {
        let value = jump
            .value
            .as_ref()
            .map(|value| self.value(value))
            .unwrap_or_default();
        self.leave(jump.target, jump.kind == JumpKind::Continue, value)
    }

    fn leave(&mut self, label: LabelId, is_continue: bool, value: Value) -> Value {
        let takers = self.control.here;
        if let Some(&results) = self.control.results.get(&label) {
            self.graph
                .depend(results, value.inputs.into_iter().chain([takers]));
        }
        self.control.pending.push(Exit {
            label,
            is_continue,
            takers,
        });
        Value::default()
    }
}
