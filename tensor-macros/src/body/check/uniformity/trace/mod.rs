//! Walks a function in the order of evaluation, and draws the graph of its values.

mod calls;
mod closures;
mod control;

use syn::Type;

use super::graph::{Graph, Node};
use crate::body::check::{Facts, Mistakes};
use crate::body::names;
use crate::body::tree::{Expr, GenericKind, Kind, Length, Member, Param, Pattern};
use crate::support::{bare_type, mentions, name_of, type_parts};
use control::Control;

/// What a value was computed from.
#[derive(Clone, Default)]
struct Value {
    inputs: Vec<Node>,
    /// Whether it is surely a number, and so has no parts that might vary apart.
    is_number: bool,
    /// For a tuple or struct that was written out, each field.
    fields: Vec<(Member, Value)>,
    /// For the whole of a helper's tuple or struct parameter, its place.
    parameter: Option<usize>,
    /// For a range, a slice or an iterator, what decides how many items it has.
    length: Option<Vec<Node>>,
    /// The entries of the closures in it.
    entries: Vec<Node>,
}

impl Value {
    fn of<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.inputs.extend(&part.inputs);
            whole.entries.extend(&part.entries);
        }
        whole
    }

    fn of_fields(fields: Vec<(Member, Self)>) -> Self {
        let whole = Self::of(fields.iter().map(|field| &field.1));
        Self { fields, ..whole }
    }

    /// The same, less what is known of single fields.
    fn blurred(&self) -> Self {
        Self {
            is_number: self.is_number,
            length: self.length.clone(),
            ..Self::of([self])
        }
    }
}

#[derive(Clone)]
struct Variable {
    node: Node,
    value: Value,
    /// Whether it is a `&mut` parameter, through which the caller can see a change.
    is_lent: bool,
    /// Whether it is a kernel's output, or a struct of them. What is read from memory varies by its
    /// own type, and the rest of such a struct can't change.
    is_output: bool,
}

struct Tracer<'a> {
    facts: &'a Facts<'a>,
    mistakes: &'a Mistakes,
    graph: Graph,
    control: Control,
    variables: Vec<Variable>,
    /// Whether this is inside a closure.
    is_enclosed: bool,
}

/// The graph, and the nodes of all that a caller gets back.
pub fn trace(facts: &Facts<'_>, mistakes: &Mistakes) -> (Graph, Vec<Node>) {
    let function = facts.function;
    let mut graph = Graph::default();
    let variables = function.locals.iter().map(|_| Variable {
        node: graph.node(Vec::new()),
        value: Value::default(),
        is_lent: false,
        is_output: false,
    });
    let mut tracer = Tracer {
        facts,
        mistakes,
        variables: variables.collect(),
        is_enclosed: false,
        control: Control::new(&mut graph),
        graph,
    };
    for (place, param) in function.params.iter().enumerate() {
        if function.header.context.is_kernel() {
            tracer.kernel_parameter(param);
        } else {
            tracer.helper_parameter(place, param);
        }
    }
    for (_, relation) in &function.relations {
        tracer.value(relation);
    }
    let mut results = tracer
        .labelled(0, false, |tracer| tracer.value(&function.body))
        .inputs;
    let lent = tracer.variables.iter().filter(|variable| variable.is_lent);
    results.extend(lent.map(|variable| variable.node));
    (tracer.graph, results)
}

fn is_mutable_reference(ty: &Type) -> bool {
    matches!(bare_type(ty), Type::Reference(reference) if reference.mutability.is_some())
}

impl Tracer<'_> {
    fn kernel_parameter(&mut self, param: &Param) {
        self.bind(&param.pattern, &Value::default());
        for variable in &mut self.variables[param.locals.clone()] {
            variable.is_output = is_mutable_reference(&param.ty);
        }
    }

    fn helper_parameter(&mut self, place: usize, param: &Param) {
        let is_lent = is_mutable_reference(&param.ty);
        // The parts of anything bigger might vary apart, so they are followed field by field.
        let header = &self.facts.function.header;
        let is_one_number = type_parts(&param.ty).is_some_and(|(name, _)| {
            names::is_one_number(&name_of(name))
                || header.generic(name) == Some(GenericKind::Closure)
        });
        let parameter = (!is_one_number && !is_lent).then_some(place);
        self.bind(
            &param.pattern,
            &Value {
                parameter,
                ..Value::default()
            },
        );
        let variables = &mut self.variables[param.locals.clone()];
        if is_one_number && let Some(variable) = variables.first() {
            self.graph.number(place, variable.node);
        }
        // What is read from memory varies by its own type, whatever was written there.
        let is_memory = |name: &syn::Ident| {
            ["Shared", "SharedSlice", "Each", "Tile", "Scatter"]
                .iter()
                .any(|memory| name == memory)
        };
        if is_lent && !mentions(&param.ty, &is_memory) {
            variables
                .iter_mut()
                .for_each(|variable| variable.is_lent = true);
        }
    }

    fn bind(&mut self, pattern: &Pattern, value: &Value) {
        match pattern {
            Pattern::Any | Pattern::Compare(..) => {}
            Pattern::Bind(id) => {
                let local = &self.facts.function.locals[*id];
                let known = if local.is_mutable || local.by_reference {
                    value.blurred()
                } else {
                    value.clone()
                };
                let variable = &mut self.variables[*id];
                self.graph
                    .depend(variable.node, value.inputs.iter().copied());
                variable.value = Value {
                    inputs: vec![variable.node],
                    ..known
                };
            }
            Pattern::All(patterns) | Pattern::Either(patterns, _) => {
                patterns.iter().for_each(|inner| self.bind(inner, value))
            }
            Pattern::Deref(inner) | Pattern::Named(_, inner) => self.bind(inner, value),
            Pattern::Parts(parts) => {
                for part in parts {
                    let own = if part.is_field {
                        self.field(value, &part.member)
                    } else {
                        value.blurred()
                    };
                    self.bind(&part.pattern, &own);
                }
            }
        }
    }

    fn field(&mut self, whole: &Value, member: &Member) -> Value {
        let known = whole.fields.iter().find(|field| field.0 == *member);
        let any = || Value {
            length: None,
            ..whole.blurred()
        };
        let mut value = known.map_or_else(any, |field| field.1.clone());
        value
            .inputs
            .extend(whole.parameter.map(|place| self.graph.field(place, member)));
        value
    }

    /// Records that `place` may be assigned something computed from `inputs`, by whoever is here.
    fn assign(&mut self, place: &Expr, inputs: &[Node]) {
        if let Kind::Places(_, places) = &place.kind {
            return places.iter().for_each(|place| self.assign(place, inputs));
        }
        if let Some(root) = place.root()
            && self.facts.function.locals[root].tensor.is_none()
            && !self.variables[root].is_output
        {
            let inputs = inputs.iter().copied().chain([self.control.here]);
            self.graph.depend(self.variables[root].node, inputs);
        }
    }

    /// The values directly inside `expr`.
    fn inside(&mut self, expr: &Expr) -> Vec<Value> {
        expr.children()
            .into_iter()
            .map(|child| self.value(child))
            .collect()
    }

    fn value(&mut self, expr: &Expr) -> Value {
        if self.mistakes.certain.contains_key(&expr.id) {
            return Value::default();
        }
        match &expr.kind {
            Kind::Mistake(_)
            | Kind::Unreadable(_)
            | Kind::Bool(_)
            | Kind::Literal(_)
            | Kind::Constant(_)
            | Kind::Extent(_)
            | Kind::Text(_)
            | Kind::Function(_)
            | Kind::Blank(_) => Value::default(),
            Kind::Local(..) => expr
                .variable()
                .map(|local| self.variables[local].value.clone())
                .unwrap_or_default(),
            Kind::Paren(_, inner)
            | Kind::Known(_, inner)
            | Kind::Neg(inner)
            | Kind::Not(inner)
            | Kind::Deref(_, inner)
            | Kind::Borrow(_, _, inner) => self.value(inner),
            Kind::Binary(..) | Kind::Cast(..) => Value {
                is_number: true,
                ..Value::of(&self.inside(expr))
            },
            Kind::Array(_) | Kind::Places(..) | Kind::Variant(..) => Value::of(&self.inside(expr)),
            Kind::Range(..) => {
                let ends = Value::of(&self.inside(expr));
                Value {
                    length: Some(ends.inputs.clone()),
                    ..ends
                }
            }
            Kind::Slice(_) => {
                let parts = self.inside(expr);
                let mut length = Value::of(&parts[1..]).inputs;
                length.extend(parts[0].length.iter().flatten());
                let mut slice = Value::of(&parts);
                slice.inputs.push(self.graph.source(expr.id));
                Value {
                    length: Some(length),
                    ..slice
                }
            }
            Kind::Closure(closure) => self.closure(closure),
            Kind::Invoke(..) => {
                let parts = self.inside(expr);
                self.may_enter(&parts);
                Value::of(&parts)
            }
            Kind::Try(inner, _, label) => self.question_mark(inner, *label),
            Kind::Repeat(item, length) => {
                let item = self.value(item);
                if let Length::Computed(length) = length {
                    self.value(length);
                }
                Value::of([&item])
            }
            Kind::Tuple(_) | Kind::TupleStruct(..) => {
                Value::of_fields((0..).map(Member::At).zip(self.inside(expr)).collect())
            }
            Kind::Struct(record) => {
                let parts = self.inside(expr);
                let whole = Value::of(&parts);
                let names = record
                    .fields
                    .iter()
                    .map(|field| Member::Named(name_of(&field.0)));
                Value {
                    fields: names.zip(parts).collect(),
                    ..whole
                }
            }
            Kind::Field(base, _, member) => {
                let whole = self.value(base);
                self.field(&whole, &member.into())
            }
            Kind::Index(_) => {
                let mut item = Value::of(&self.inside(expr));
                item.inputs.push(self.graph.source(expr.id));
                item
            }
            Kind::Assign(place, ..) | Kind::Update(place, ..) => {
                let mut sides = self.inside(expr);
                // Each of several places would count as an input of all the others.
                if matches!(place.kind, Kind::Places(..)) {
                    sides.pop();
                }
                self.assign(place, &Value::of(&sides).inputs);
                Value::default()
            }
            Kind::Call(call) => self.call(expr, call),
            Kind::Print(_) | Kind::Assert(_) => {
                self.inside(expr);
                Value::default()
            }
            Kind::Let(declaration) => {
                let value = declaration.value.as_ref().map(|value| self.value(value));
                let value = value.unwrap_or_default();
                if let Some((_, otherwise)) = &declaration.otherwise {
                    self.guarded(&value, |this| this.value(otherwise));
                }
                self.bind(&declaration.binding.pattern, &value);
                Value::default()
            }
            Kind::Block(..) => self
                .inside(expr)
                .pop()
                .filter(|_| expr.tail().is_some())
                .unwrap_or_default(),
            Kind::Logical(left, _, right) => self.short_circuit(left, right),
            Kind::If(branch) => self.branch(branch),
            Kind::Match(choice) => self.choice(choice),
            Kind::Labelled(label, body) => self.labelled(label.id, false, |this| this.value(body)),
            Kind::Loop(label, _, body) => self.labelled(label.id, true, |this| this.value(body)),
            Kind::While(label, _, condition, body) => self.repeat_while(label.id, condition, body),
            Kind::For(repeat) => self.iterate(repeat),
            Kind::Jump(jump) => self.jump(jump),
        }
    }
}
