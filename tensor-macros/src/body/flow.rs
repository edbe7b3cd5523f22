//! Tracks which calls and loads each value and each branch depends on.
//!
//! Only rustc knows which of those vary between invocations, and which calls wait at a barrier, so
//! this ends by writing the question down as a trait bound for every guarded call.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;

use super::Context;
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
    value: Node,
}

impl Argument {
    /// Whether it does, as an effect.
    fn guards(&self, core: &Core) -> TokenStream {
        let (core, probe, place) =
            (core.at(self.span), &self.probe, syn::Index { index: self.place as u32, span: self.span });
        quote_spanned!(self.span=> #core::each_guard(#probe.guards()).#place)
    }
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
        let gone: Vec<_> = self.jumps[since..].iter().map(|jump| jump.control).collect();
        if !gone.is_empty() {
            self.narrow(&gone);
        }
    }

    pub fn call(&mut self, probe: &Ident, span: Span, is_barrier: bool) {
        self.calls.push(Call { probe: probe.clone(), span, control: self.control, is_barrier });
    }

    pub fn arguments<'a>(&mut self, probe: &Ident, span: Span, values: impl Iterator<Item = &'a Vec<Node>>) {
        for (place, inputs) in values.enumerate().take(GUARDS) {
            let value = self.node(inputs.clone());
            self.arguments.push(Argument { probe: probe.clone(), span, place, value });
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
        self.nodes.iter().zip(self.reached(nodes)).filter(|(_, seen)| *seen).flat_map(|(node, _)| &node.1).collect()
    }

    fn variation(core: &TokenStream, sources: &[&Ident]) -> TokenStream {
        balanced_tuple(sources.iter().map(|probe| quote!(#core::varies(#probe))).collect())
    }

    /// The effects of a helper whose results depend on `results`.
    pub fn effects(&self, core: &Core, results: Vec<Node>) -> TokenStream {
        let waits = balanced_tuple(self.calls.iter().map(|Call { probe, .. }| quote!(#core::waits(#probe))).collect());
        let varies = Self::variation(&core.at(Span::call_site()), &self.sources(results));
        quote!(#waits, #varies)
    }

    /// For each parameter, the effects of the calls that it guards. Empty if none guards any.
    pub fn guards(&self, core: &Core) -> Vec<Option<TokenStream>> {
        let guards = (0..GUARDS).map(|place| {
            let param = (*self.params.get(place)?)?;
            let calls = self.calls.iter().filter(|call| self.reached(vec![call.control])[param]);
            let calls = calls.map(|Call { probe, .. }| quote!(#core::waits(#probe)));
            let passed_on = self.arguments.iter().filter(|argument| self.reached(vec![argument.value])[param]);
            let effects: Vec<_> = calls.chain(passed_on.map(|argument| argument.guards(core))).collect();
            (!effects.is_empty()).then(|| balanced_tuple(effects))
        });
        Some(Vec::from_iter(guards)).filter(|guards| guards.iter().any(Option::is_some)).unwrap_or_default()
    }

    /// Requires `sources` to be uniform if `effect` is that of a barrier.
    fn require_uniform(core: &TokenStream, span: Span, effect: TokenStream, sources: &[&Ident]) -> TokenStream {
        let (variation, conditions) = (Self::variation(core, sources), Ident::new("__conditions", span));
        quote_spanned! {span=>
            let #conditions = #variation;
            #effect.guarded_by(#conditions);
        }
    }

    pub fn barrier_checks(&self, core: &Core, context: Context) -> TokenStream {
        let guards: Vec<_> = match context {
            Context::EachKernel | Context::TraitMethod => vec![Vec::new(); self.calls.len()],
            Context::TileKernel | Context::Helper => {
                self.calls.iter().map(|call| self.sources(vec![call.control])).collect()
            }
        };
        let mut checks = TokenStream::new();
        for (number, (Call { probe, span, .. }, sources)) in self.calls.iter().zip(&guards).enumerate() {
            // Several barriers behind one condition are one mistake, so the first speaks for them.
            let speaker = self.calls.iter().zip(&guards).position(|(call, guard)| call.is_barrier && guard == sources);
            if speaker.is_some_and(|speaker| speaker != number) {
                continue;
            }
            let core = core.at(*span);
            checks.extend(match context {
                Context::EachKernel => quote_spanned!(*span=> #core::in_each_kernel(#core::waits(#probe));),
                Context::TraitMethod => quote_spanned!(*span=> #core::in_trait_method(#core::waits(#probe));),
                _ if sources.is_empty() => continue,
                _ => Self::require_uniform(&core, *span, quote_spanned!(*span=> #core::waits(#probe)), sources),
            });
        }
        for argument in self.arguments.iter().filter(|_| matches!(context, Context::TileKernel | Context::Helper)) {
            let (span, sources) = (argument.span, self.sources(vec![argument.value]));
            if !sources.is_empty() {
                checks.extend(Self::require_uniform(&core.at(span), span, argument.guards(core), &sources));
            }
        }
        checks
    }
}
