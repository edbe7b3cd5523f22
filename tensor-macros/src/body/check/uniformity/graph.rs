//! What each value and each branch depends on. It ignores order, so loops need no second look.

use super::{GUARDS, Guarded, Obligation, Wait};
use crate::body::tree::{Context, ExprId, Member};

pub type Node = usize;

#[derive(Default)]
pub struct Graph {
    /// What each node depends on, and the call or load, if it is one, that may vary by itself.
    nodes: Vec<(Vec<Node>, Option<ExprId>)>,
    waits: Vec<Waiting>,
    /// The calls in closures.
    pub enclosed: Vec<Wait>,
    /// A helper's parameters that are one number, by their places.
    numbers: Vec<(usize, Node)>,
    /// The fields that it reads of its other parameters.
    fields: Vec<(usize, Member, Node)>,
}

struct Waiting {
    wait: Wait,
    /// Decides who reaches it.
    guard: Node,
    is_barrier: bool,
}

impl Graph {
    pub fn node(&mut self, inputs: Vec<Node>) -> Node {
        self.nodes.push((inputs, None));
        self.nodes.len() - 1
    }

    pub fn source(&mut self, expr: ExprId) -> Node {
        self.nodes.push((Vec::new(), Some(expr)));
        self.nodes.len() - 1
    }

    pub fn depend(&mut self, node: Node, inputs: impl IntoIterator<Item = Node>) {
        self.nodes[node].0.extend(inputs);
    }

    pub fn wait(&mut self, wait: Wait, guard: Node, is_barrier: bool) {
        self.waits.push(Waiting {
            wait,
            guard,
            is_barrier,
        });
    }

    /// Notes that `node` is the helper's parameter at `place`.
    pub fn number(&mut self, place: usize, node: Node) {
        self.numbers.push((place, node));
    }

    /// The node for a field of the helper's parameter at `place`.
    pub fn field(&mut self, place: usize, member: &Member) -> Node {
        if let Some(known) = self
            .fields
            .iter()
            .find(|field| field.0 == place && field.1 == *member)
        {
            return known.2;
        }
        let node = self.node(Vec::new());
        self.fields.push((place, member.clone(), node));
        node
    }

    /// For each node, whether any of `pending` depends on it.
    fn reached(&self, mut pending: Vec<Node>) -> Vec<bool> {
        let mut seen = vec![false; self.nodes.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                pending.extend(&self.nodes[node].0);
            }
        }
        seen
    }

    /// The calls and loads that `nodes` depend on.
    pub fn sources(&self, nodes: Vec<Node>) -> Vec<ExprId> {
        let all = self.nodes.iter().zip(self.reached(nodes));
        all.filter_map(|(node, is_reached)| node.1.filter(|_| is_reached))
            .collect()
    }

    /// The whole calls, and then their arguments.
    fn in_order(&self) -> [Vec<&Waiting>; 2] {
        let (calls, arguments) = self
            .waits
            .iter()
            .partition(|waiting| waiting.wait.argument.is_none());
        [calls, arguments]
    }

    pub fn calls(&self) -> Vec<ExprId> {
        self.in_order()[0]
            .iter()
            .map(|waiting| waiting.wait.call)
            .collect()
    }

    pub fn obligations(&self, context: Context) -> Vec<Obligation> {
        // Elsewhere no call may wait, whatever the conditions.
        let may_wait = matches!(context, Context::TileKernel | Context::Helper);
        let [calls, arguments] = self.in_order();
        let guarded = |waiting: &Waiting| {
            let conditions = if may_wait {
                self.sources(vec![waiting.guard])
            } else {
                Vec::new()
            };
            Obligation {
                wait: waiting.wait.clone(),
                conditions,
            }
        };
        let all = Vec::from_iter(calls.iter().map(|call| (call.is_barrier, guarded(call))));
        // Several barriers behind one condition are one mistake, so the first speaks for them.
        let speaks = |own: &Obligation| {
            let first = all
                .iter()
                .find(|(is_barrier, other)| *is_barrier && other.conditions == own.conditions);
            first.is_none_or(|(_, first)| first.wait.call == own.wait.call)
        };
        let mut obligations = Vec::from_iter(
            all.iter()
                .map(|call| &call.1)
                .filter(|own| speaks(own))
                .cloned(),
        );
        if may_wait {
            obligations.extend(arguments.into_iter().map(guarded));
            obligations.retain(|obligation| !obligation.conditions.is_empty());
        }
        obligations
    }

    pub fn guards(&self) -> Vec<Guarded> {
        if self.numbers.is_empty() && self.fields.is_empty() {
            return Vec::new();
        }
        let waits = self.in_order().concat();
        let reached = Vec::from_iter(
            waits
                .iter()
                .map(|waiting| self.reached(vec![waiting.guard])),
        );
        let guarded_by = |node: Node| {
            let guarded = waits
                .iter()
                .zip(&reached)
                .filter(|(_, reached)| reached[node]);
            Some(Vec::from_iter(
                guarded.map(|(waiting, _)| waiting.wait.clone()),
            ))
            .filter(|waits| !waits.is_empty())
        };
        let guards = (0..GUARDS).map(|place| {
            let number = self.numbers.iter().find(|number| number.0 == place);
            let fields = self.fields.iter().filter(|field| field.0 == place);
            let fields =
                fields.filter_map(|(_, member, node)| Some((member.clone(), guarded_by(*node)?)));
            number
                .and_then(|number| guarded_by(number.1))
                .map_or_else(|| Guarded::Fields(fields.collect()), Guarded::Number)
        });
        let is_idle =
            |guard: &Guarded| matches!(guard, Guarded::Fields(fields) if fields.is_empty());
        Some(Vec::from_iter(guards))
            .filter(|guards| !guards.iter().all(is_idle))
            .unwrap_or_default()
    }
}
