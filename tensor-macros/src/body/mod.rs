//! Translates a body twice in one walk: into Rust that rustc checks but never runs, and into a
//! syntax tree that `tensor-core` lowers at the first launch.
//!
//! The checked code keeps the user's own types, patterns and control flow, so most errors are
//! rustc's usual ones. Where the tree needs a type or a callee, the checked code feeds a probe.

mod calls;
mod control;
mod evident;
mod expr;
mod flow;
mod foreign;
mod literals;
mod loops;
mod macros;
mod methods;
mod names;
mod operators;
mod out;
mod pattern;
mod scope;
mod screen;
mod statements;
mod storage;
mod tensors;
pub mod types;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, FnArg, Generics, Ident, Pat, Type};

pub use evident::Evident;
pub use scope::{Access, TensorFacts};
use scope::{Local, Settled, Source};

use crate::support::{
    Core, bare, bare_type, has_error, line_of, mentions, param_type, spell, type_parts,
};
pub use flow::Guard;
use flow::{Flow, Node};
use out::{Facts, Out, checked, error, failed, trees, unreadable};

/// What kind of function a body belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    EachKernel,
    TileKernel,
    Helper,
    TraitMethod,
}

/// A dimension that a kernel's body can use as a number.
pub struct Dimension {
    pub name: Ident,
    /// `None` for a name from `dims!`, which only rustc knows about.
    pub is_fixed: Option<bool>,
}

/// A `Shared` that the body declares.
pub struct SharedArray {
    pub span: Span,
    pub text: String,
    /// Its size as a host constant, if it is one.
    pub bytes: Option<TokenStream>,
}

#[derive(Default)]
pub struct Translation {
    /// Items declared in the body, moved to its top.
    pub items: Vec<TokenStream>,
    pub probes: Vec<Ident>,
    pub checked: TokenStream,
    /// The `syntax::Function`.
    pub function: TokenStream,
    pub constants: Vec<TokenStream>,
    /// Whether a call waits at a barrier, and whether its result varies.
    pub effects: TokenStream,
    /// For each parameter, whether it decides who reaches a barrier.
    pub guards: Vec<Guard>,
    pub shared: Vec<SharedArray>,
    pub features: Vec<&'static str>,
    /// Whether a mistake made the translation skip some of the body.
    pub is_broken: bool,
}

pub struct Translator<'a> {
    core: &'a Core,
    context: Context,
    name: Ident,
    /// Whether the function is in an `impl` block or a trait.
    pub is_method: bool,
    /// The siblings that call this function in turn.
    pub cycles: Vec<String>,
    generics: Vec<Ident>,
    /// The const parameters that aren't `usize`s, and so can't be a length in a type.
    narrow_constants: Vec<Ident>,
    pub dimensions: Vec<Dimension>,
    /// The concrete dimensions that have been used as numbers.
    used_dimensions: Vec<Ident>,
    locals: Vec<Local>,
    /// The locals in scope, innermost last.
    visible: Vec<usize>,
    labels: Vec<control::Label>,
    label_count: u32,
    flow: Flow,
    params: Vec<TokenStream>,
    borrows_self: bool,
    /// What the caller can see change through `&mut` parameters.
    outputs: Vec<Node>,
    preamble: TokenStream,
    relations: Vec<TokenStream>,
    result: Translation,
}

impl<'a> Translator<'a> {
    pub fn new<'g>(
        core: &'a Core,
        context: Context,
        name: &Ident,
        generics: impl IntoIterator<Item = &'g Generics>,
    ) -> Self {
        let names = |generics: &'g Generics| {
            generics
                .type_params()
                .map(|param| &param.ident)
                .chain(generics.const_params().map(|param| &param.ident))
        };
        let generics: Vec<_> = generics.into_iter().collect();
        let constants = generics.iter().flat_map(|generics| generics.const_params());
        let narrow_constants = constants
            .filter(|param| spell(&param.ty) != "usize")
            .map(|param| param.ident.clone())
            .collect();
        Self {
            core,
            narrow_constants,
            context,
            name: name.clone(),
            is_method: false,
            cycles: Vec::new(),
            generics: generics.into_iter().flat_map(names).cloned().collect(),
            dimensions: Vec::new(),
            used_dimensions: Vec::new(),
            locals: Vec::new(),
            visible: Vec::new(),
            labels: Vec::new(),
            label_count: 0,
            flow: Flow::new(),
            params: Vec::new(),
            borrows_self: false,
            outputs: Vec::new(),
            preamble: TokenStream::new(),
            relations: Vec::new(),
            result: Translation::default(),
        }
    }

    /// Declares a kernel's parameter, which `declaration` binds in the checked code.
    pub fn kernel_parameter(
        &mut self,
        pattern: &Pat,
        tensor: Option<TensorFacts>,
        declaration: TokenStream,
    ) {
        let facts = Facts {
            is_dynamic: tensor.is_none(),
            ..Facts::default()
        };
        let tree = self
            .pattern(
                pattern,
                &Source {
                    facts,
                    tensor,
                    can_fail: false,
                },
            )
            .tree;
        self.params.push(tree);
        self.preamble.extend(declaration);
    }

    pub fn helper_parameter(&mut self, input: &FnArg) {
        let (first, ty) = (self.locals.len(), param_type(input));
        let is_lent = matches!(ty, Type::Reference(reference) if reference.mutability.is_some());
        // The parts of anything bigger might vary apart, so they are followed field by field.
        let is_one_number =
            type_parts(ty).is_some_and(|parts| names::is_one_number(&parts.0.to_string()));
        let source = Source::declared(Facts {
            may_be_index: mentions(ty, &|name| name == "Idx" || name == "Index"),
            parameter: (!is_one_number && !is_lent).then_some(self.params.len()),
            ..Facts::default()
        });
        let (FnArg::Receiver(syn::Receiver { attrs, .. })
        | FnArg::Typed(syn::PatType { attrs, .. })) = input;
        if let Err(error) = attrs.iter().try_for_each(screen::reject_cfg) {
            self.preamble.extend(error.into_compile_error());
        }
        let tree = match input {
            FnArg::Receiver(receiver) => {
                self.borrows_self = matches!(ty, Type::Reference(_));
                let name = Ident::new("self", receiver.self_token.span);
                self.bind(
                    &name,
                    receiver.mutability.is_some() && !self.borrows_self,
                    false,
                    &source,
                )
            }
            FnArg::Typed(param) => self.pattern(&param.pat, &source).tree,
        };
        self.flow.params.push(
            self.locals
                .get(first)
                .filter(|_| is_one_number)
                .map(|local| local.node),
        );
        self.params.push(tree);
        if let [local] = &mut self.locals[first..]
            && matches!(input, FnArg::Typed(param) if matches!(*param.pat, Pat::Ident(_)))
        {
            local.settled =
                matches!(bare_type(ty), Type::Reference(_)).then_some(Settled::Reference);
            local.evident = Evident::of_type(ty);
        }
        let is_memory = mentions(ty, &|name| {
            ["Shared", "SharedSlice", "Each", "Tile", "Scatter"]
                .iter()
                .any(|memory| name == memory)
        });
        if is_lent && !is_memory {
            for local in &mut self.locals[first..] {
                local.can_change = true;
                self.outputs.push(local.node);
            }
        }
    }

    /// Adds one condition of `requires(..)`.
    pub fn relation(&mut self, condition: &Expr) {
        if let Expr::Binary(syn::ExprBinary {
            left,
            op: syn::BinOp::And(_),
            right,
            ..
        }) = bare(condition)
        {
            self.relation(left);
            return self.relation(right);
        }
        let (Out { checked, tree, .. }, text) = (self.expr(condition), spell(condition));
        self.preamble
            .extend(quote_spanned!(condition.span()=> let _: bool = #checked;));
        self.relations.push(quote!((#text, #tree)));
    }

    pub fn finish(mut self, body: &syn::Result<Block>, output: Option<&Type>) -> Translation {
        let is_unreadable = body.is_err();
        let body = match body.as_ref().map(|block| (block, screen::check(block))) {
            Ok((_, Err(error))) => failed(&error),
            Ok((block, Ok(()))) => {
                let block = self.without_result(block);
                self.labelled(None, false, |this| this.block(&block)).0
            }
            Err(error) => unreadable(error),
        };
        let (core, preamble, params, relations) =
            (self.core, &self.preamble, &self.params, &self.relations);
        let (
            Out {
                checked,
                tree,
                facts,
            },
            label,
        ) = (body, control::function_label());
        let output = output.map_or_else(|| quote!(()), ToTokens::to_token_stream);
        let barrier_checks = self.flow.barrier_checks(core, self.context);
        self.result.checked = quote! {
            #preamble
            #[allow(unused_labels)]
            let _: #output = #label: { #checked };
            #[allow(unreachable_code)]
            { #barrier_checks }
        };
        self.result.is_broken = is_unreadable || has_error(&self.result.checked);
        self.result.effects = self
            .flow
            .effects(core, [facts.inputs, self.outputs].concat());
        self.result.guards = self.flow.guards(core);
        let (file, line) = (self.name.span().unwrap().file(), line_of(self.name.span()));
        let (locals, borrows_self) = (self.locals.len() as u32, self.borrows_self);
        self.result.function = quote! {
            __s::Function {
                file: #file, line: #line, locals: #locals, params: &[#(#params),*], borrows_self: #borrows_self,
                requires: &[#(#relations),*], body: #tree,
            }
        };
        self.result
    }

    /// A new probe: its variable, placed at `span`, and its number.
    fn probe(&mut self, span: Span) -> (Ident, u32) {
        let number = self.result.probes.len() as u32;
        let name = format_ident!("__probe{number}", span = Span::mixed_site());
        self.result.probes.push(name.clone());
        (
            Ident::new(&name.to_string(), name.span().located_at(span)),
            number,
        )
    }
}
