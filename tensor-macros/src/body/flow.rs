//! Tracks which calls and loads each value and each branch depends on.
//!
//! Only rustc knows which of those vary between invocations, and which calls wait at a barrier, so
//! this ends by writing the question down as a trait bound for every guarded call.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;

use super::{Context, Facts};
use crate::support::{Core, balanced_tuple};

pub type Node = usize;

/// How many of a helper's parameters its type can say anything about.
const GUARDS: usize = 8;

/// A call that might wait at a barrier.
struct Call {
    probe: Ident,
    span: Span,
    control: Node,
    is_barrier: bool,
}

/// An argument that might decide, inside the callee, who reaches a barrier.
struct Argument {
    probe: Ident,
    span: Span,
    place: usize,
    /// Set if this is only one field of the argument.
    field: Option<u64>,
    value: Node,
}

impl Argument {
    /// Whether it does, as an effect.
    fn guards(&self, core: &Core) -> TokenStream {
        let (core, probe, place) = (
            core.at(self.span),
            &self.probe,
            syn::Index {
                index: self.place as u32,
                span: self.span,
            },
        );
        let whole = quote_spanned!(self.span=> #core::each_guard(#probe.guards()).#place);
        self.field.map_or(
            whole.clone(),
            |key| quote_spanned!(self.span=> #core::find_field::<#key, _>(#whole).get()),
        )
    }
}

/// The effects of the calls that a helper's parameter guards.
pub enum Guard {
    Number(TokenStream),
    /// By the key of each field that guards any. Empty for a parameter that guards none.
    Fields(Vec<(u64, TokenStream)>),
}

/// Stands for a field's name in a type.
fn key(field: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(field)
}

/// A jump that some invocations may have taken, and that has not landed yet.
pub struct Jump {
    pub label: u32,
    pub is_continue: bool,
    pub control: Node,
}

pub struct Flow {
    /// What each node depends on, and the probe that says whether it varies by itself.
    nodes: Vec<(Vec<Node>, Option<Ident>)>,
    /// Decides which invocations reach the code being translated.
    pub control: Node,
    pub jumps: Vec<Jump>,
    calls: Vec<Call>,
    arguments: Vec<Argument>,
    /// A helper's parameters, where they are followed.
    pub params: Vec<Option<Node>>,
    /// The fields of its other parameters that it reads: the parameter's place, the key, and the node.
    fields: Vec<(usize, u64, Node)>,
}

impl Flow {
    pub fn new() -> Self {
        Self {
            nodes: vec![(Vec::new(), None)],
            control: 0,
            jumps: Vec::new(),
            calls: Vec::new(),
            arguments: Vec::new(),
            params: Vec::new(),
            fields: Vec::new(),
        }
    }

    pub fn node(&mut self, inputs: Vec<Node>) -> Node {
        self.nodes.push((inputs, None));
        self.nodes.len() - 1
    }

    pub fn source(&mut self, probe: &Ident) -> Node {
        self.nodes.push((Vec::new(), Some(probe.clone())));
        self.nodes.len() - 1
    }

    /// The node for a field of the helper's parameter at `place`.
    pub fn field(&mut self, place: usize, name: &str) -> Node {
        let key = key(name);
        if let Some(known) = self
            .fields
            .iter()
            .find(|field| (field.0, field.1) == (place, key))
        {
            return known.2;
        }
        let node = self.node(Vec::new());
        self.fields.push((place, key, node));
        node
    }

    pub fn depend(&mut self, node: Node, inputs: impl IntoIterator<Item = Node>) {
        self.nodes[node].0.extend(inputs);
    }

    /// Makes the following code depend on `inputs` too.
    pub fn narrow(&mut self, inputs: &[Node]) -> Node {
        self.control = self.node([&[self.control], inputs].concat());
        self.control
    }

    /// Goes back to `control`, less the invocations that jumped away since jump number `since`.
    pub fn rejoin(&mut self, control: Node, since: usize) {
        self.control = control;
        let gone: Vec<_> = self.jumps[since..]
            .iter()
            .map(|jump| jump.control)
            .collect();
        if !gone.is_empty() {
            self.narrow(&gone);
        }
    }

    pub fn call(&mut self, probe: &Ident, span: Span, is_barrier: bool) {
        self.calls.push(Call {
            probe: probe.clone(),
            span,
            control: self.control,
            is_barrier,
        });
    }

    pub fn arguments<'a>(
        &mut self,
        probe: &Ident,
        span: Span,
        values: impl Iterator<Item = &'a Facts>,
    ) {
        for (place, whole) in values.enumerate().take(GUARDS) {
            let numbers = whole.fields.iter().filter(|field| field.1.is_number);
            for (field, facts) in numbers
                .map(|field| (Some(key(&field.0)), &field.1))
                .chain([(None, whole)])
            {
                let value = self.node(facts.inputs.clone());
                self.arguments.push(Argument {
                    probe: probe.clone(),
                    span,
                    place,
                    field,
                    value,
                });
            }
        }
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

    fn sources(&self, nodes: Vec<Node>) -> Vec<&Ident> {
        self.nodes
            .iter()
            .zip(self.reached(nodes))
            .filter(|(_, seen)| *seen)
            .flat_map(|(node, _)| &node.1)
            .collect()
    }

    fn variation(core: &TokenStream, sources: &[&Ident]) -> TokenStream {
        balanced_tuple(
            sources
                .iter()
                .map(|probe| quote!(#core::varies(#probe)))
                .collect(),
        )
    }

    /// The effects of a helper whose results depend on `results`.
    pub fn effects(&self, core: &Core, results: Vec<Node>) -> TokenStream {
        let waits = balanced_tuple(
            self.calls
                .iter()
                .map(|Call { probe, .. }| quote!(#core::waits(#probe)))
                .collect(),
        );
        let varies = Self::variation(&core.at(Span::call_site()), &self.sources(results));
        quote!(#waits, #varies)
    }

    /// The effects of the calls that `node` guards, if there are any.
    fn guarded_by(&self, core: &Core, node: Node) -> Option<TokenStream> {
        let calls = self
            .calls
            .iter()
            .filter(|call| self.reached(vec![call.control])[node]);
        let calls = calls.map(|Call { probe, .. }| quote!(#core::waits(#probe)));
        let passed_on = self
            .arguments
            .iter()
            .filter(|argument| self.reached(vec![argument.value])[node]);
        let effects: Vec<_> = calls
            .chain(passed_on.map(|argument| argument.guards(core)))
            .collect();
        (!effects.is_empty()).then(|| balanced_tuple(effects))
    }

    /// What each parameter guards. Empty if none guards anything.
    pub fn guards(&self, core: &Core) -> Vec<Guard> {
        let guards = (0..GUARDS).map(|place| {
            let fields = self.fields.iter().filter(|field| field.0 == place);
            let fields =
                fields.filter_map(|&(_, key, node)| Some((key, self.guarded_by(core, node)?)));
            let number = self
                .params
                .get(place)
                .and_then(|param| self.guarded_by(core, (*param)?));
            number.map_or_else(|| Guard::Fields(fields.collect()), Guard::Number)
        });
        let is_idle = |guard: &Guard| matches!(guard, Guard::Fields(fields) if fields.is_empty());
        Some(Vec::from_iter(guards))
            .filter(|guards| !guards.iter().all(is_idle))
            .unwrap_or_default()
    }

    /// Requires `sources` to be uniform if `effect` is that of a barrier.
    fn require_uniform(
        core: &TokenStream,
        span: Span,
        effect: TokenStream,
        sources: &[&Ident],
    ) -> TokenStream {
        let (variation, conditions) = (
            Self::variation(core, sources),
            Ident::new("__conditions", span),
        );
        quote_spanned! {span=>
            let #conditions = #variation;
            #effect.guarded_by(#conditions);
        }
    }

    pub fn barrier_checks(&self, core: &Core, context: Context) -> TokenStream {
        let guards: Vec<_> = match context {
            Context::EachKernel | Context::TraitMethod => vec![Vec::new(); self.calls.len()],
            Context::TileKernel | Context::Helper => self
                .calls
                .iter()
                .map(|call| self.sources(vec![call.control]))
                .collect(),
        };
        let mut checks = TokenStream::new();
        for (number, (Call { probe, span, .. }, sources)) in
            self.calls.iter().zip(&guards).enumerate()
        {
            // Several barriers behind one condition are one mistake, so the first speaks for them.
            let speaker = self
                .calls
                .iter()
                .zip(&guards)
                .position(|(call, guard)| call.is_barrier && guard == sources);
            if speaker.is_some_and(|speaker| speaker != number) {
                continue;
            }
            let core = core.at(*span);
            checks.extend(match context {
                Context::EachKernel => {
                    quote_spanned!(*span=> #core::in_each_kernel(#core::waits(#probe));)
                }
                Context::TraitMethod => {
                    quote_spanned!(*span=> #core::in_trait_method(#core::waits(#probe));)
                }
                _ if sources.is_empty() => continue,
                _ => Self::require_uniform(
                    &core,
                    *span,
                    quote_spanned!(*span=> #core::waits(#probe)),
                    sources,
                ),
            });
        }
        for argument in self
            .arguments
            .iter()
            .filter(|_| matches!(context, Context::TileKernel | Context::Helper))
        {
            let (span, sources) = (argument.span, self.sources(vec![argument.value]));
            if !sources.is_empty() {
                checks.extend(Self::require_uniform(
                    &core.at(span),
                    span,
                    argument.guards(core),
                    &sources,
                ));
            }
        }
        checks
    }
}
