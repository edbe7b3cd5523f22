//! From the user's tokens to a tree. It resolves variables, labels and dimensions, and leaves a
//! mistake in place of whatever kernels don't support, so that the rest is still checked.

mod calls;
mod closures;
mod control;
mod expr;
mod extents;
mod literals;
mod macros;
mod panics;
mod pattern;
mod scope;
mod screen;
mod site;
mod statements;
mod sugar;
pub mod types;

use proc_macro2::TokenStream;
use syn::{FnArg, GenericParam, Generics, Ident, Pat, Type};

use super::names;
use super::tree::{
    Context, Expr, Function, Generic, GenericKind, Header, Kind, Param, Pattern, Site, TensorFacts,
};
use crate::kernel::bounds::bound_names;
use crate::support::{Core, bare, mentions, param_type, spell};
use pattern::Use;
use scope::Scope;

/// Takes a function's parameters, relations and body, in that order.
pub struct Parser<'a> {
    core: &'a Core,
    header: Header,
    scope: Scope,
    params: Vec<Param>,
    relations: Vec<(String, Expr)>,
    /// The next expression's id.
    exprs: usize,
    has_closures: bool,
    /// The dimensions whose extents a helper has put in variables.
    extents: Vec<Ident>,
    /// The first variable of the pattern that is being parsed.
    pattern_start: usize,
    /// Whether that has passed a `|`.
    is_in_later_case: bool,
    items: Vec<TokenStream>,
    mistakes: Vec<syn::Error>,
}

impl Header {
    /// `generics` are the function's own, after those of its `impl` block or trait.
    pub fn new(name: &Ident, context: Context, generics: &[&Generics]) -> Self {
        let is_bounded = |name: &Ident, test: fn(&str) -> bool| {
            let mut bounds = generics
                .iter()
                .flat_map(|generics| bound_names(generics, name));
            bounds.any(|bound| test(&bound))
        };
        let params = generics.iter().flat_map(|generics| &generics.params);
        let generics = params.filter_map(|param| {
            let (name, kind) = match param {
                GenericParam::Type(param) if is_bounded(&param.ident, names::is_number_trait) => {
                    (&param.ident, GenericKind::Number)
                }
                GenericParam::Type(param) if is_bounded(&param.ident, names::is_closure_trait) => {
                    (&param.ident, GenericKind::Closure)
                }
                GenericParam::Type(param) => (&param.ident, GenericKind::OtherType),
                GenericParam::Const(param) if spell(&param.ty) == "usize" => {
                    (&param.ident, GenericKind::Length)
                }
                GenericParam::Const(param) => (&param.ident, GenericKind::OtherConstant),
                GenericParam::Lifetime(_) => return None,
            };
            Some(Generic {
                name: name.clone(),
                kind,
            })
        });
        Self {
            name: name.clone(),
            context,
            is_method: false,
            cycles: Vec::new(),
            generics: generics.collect(),
            dimensions: Vec::new(),
        }
    }
}

impl<'a> Parser<'a> {
    pub fn new(core: &'a Core, header: Header) -> Self {
        Self {
            core,
            has_closures: header
                .generics
                .iter()
                .any(|generic| generic.kind == GenericKind::Closure),
            header,
            scope: Scope::default(),
            params: Vec::new(),
            relations: Vec::new(),
            exprs: 0,
            extents: Vec::new(),
            pattern_start: 0,
            is_in_later_case: false,
            items: Vec::new(),
            mistakes: Vec::new(),
        }
    }

    /// Declares a kernel's parameter, which `declaration` binds in the checked code.
    pub fn kernel_parameter(
        &mut self,
        pattern: &Pat,
        ty: &Type,
        tensor: Option<TensorFacts>,
        declaration: TokenStream,
    ) {
        let param = self.parameter(pattern, ty);
        if let Some(variable) = param.variable {
            self.scope.locals[variable].tensor = tensor;
        }
        self.params.push(Param {
            declaration,
            ..param
        });
    }

    /// Declares a parameter of a twin, which binds it in the checked code as a kernel does.
    pub fn twin_parameter(&mut self, pattern: &Pat, ty: &Type, is_self: bool) {
        let core = self.core;
        let param = Param {
            is_self,
            declaration: quote::quote!(let #pattern: #ty = #core::unreached();),
            ..self.parameter(pattern, ty)
        };
        self.params.push(param);
    }

    pub fn helper_parameter(&mut self, input: &FnArg) {
        let ty = param_type(input);
        let (FnArg::Receiver(syn::Receiver { attrs, .. })
        | FnArg::Typed(syn::PatType { attrs, .. })) = input;
        self.mistakes
            .extend(attrs.iter().try_for_each(screen::reject_cfg).err());
        let param = match input {
            FnArg::Typed(param) => self.parameter(&param.pat, ty),
            FnArg::Receiver(receiver) => {
                let name = Ident::new("self", receiver.self_token.span);
                let is_mutable = receiver.mutability.is_some() && !matches!(ty, Type::Reference(_));
                let local = self.scope.declare(&name, is_mutable, false);
                Param {
                    pattern: Pattern::Bind(local),
                    variable: Some(local),
                    locals: local..local + 1,
                    ty: ty.clone(),
                    is_self: true,
                    declaration: TokenStream::new(),
                }
            }
        };
        self.params.push(param);
    }

    fn parameter(&mut self, pattern: &Pat, ty: &Type) -> Param {
        let first = self.scope.locals.len();
        let binding = self.binding(pattern, Use::Declares);
        Param {
            pattern: binding.pattern,
            variable: binding.variable,
            locals: first..self.scope.locals.len(),
            ty: ty.clone(),
            is_self: false,
            declaration: TokenStream::new(),
        }
    }

    /// Adds one condition of `requires(..)`.
    pub fn relation(&mut self, condition: &syn::Expr) {
        if let syn::Expr::Binary(both) = bare(condition)
            && matches!(both.op, syn::BinOp::And(_))
        {
            self.relation(&both.left);
            self.relation(&both.right);
        } else {
            let relation = (spell(condition), self.expr(condition));
            self.relations.push(relation);
        }
    }

    /// The names may be a user's own, so what follows from this must do no harm to other code.
    fn may_use_blocks(&self, body: Option<&syn::Block>, output: Option<&Type>) -> bool {
        let names: &[&str] = match self.header.context {
            Context::BlockKernel => return true,
            // It is a mistake there, which `load` should not add to.
            Context::EachKernel | Context::TileKernel => &["spans_along"],
            Context::Helper | Context::TraitMethod => &["Block", "Span", "spans_along"],
        };
        let is_ours = |name: &Ident| names.iter().any(|own| name == own);
        let mut types = self.params.iter().map(|param| &param.ty).chain(output);
        types.any(|ty| mentions(ty, &is_ours)) || mentions(body, &is_ours)
    }

    pub fn finish(mut self, body: &syn::Result<syn::Block>, output: Option<Type>) -> Function {
        let site = Site::from(self.header.name.span());
        let is_bf16 = |name: &Ident| name == "bf16";
        let names_bf16 = self
            .params
            .iter()
            .any(|param| mentions(&param.ty, &is_bf16))
            || body.as_ref().is_ok_and(|body| mentions(body, &is_bf16));
        let may_use_blocks = self.may_use_blocks(body.as_ref().ok(), output.as_ref());
        // A closure in a relation may have taken the function's own label.
        self.scope.labels = 0;
        let body = match body.as_ref().map(|block| (block, screen::check(block))) {
            Ok((block, Ok(()))) => {
                let block = self.with_extents(block);
                self.labelled(None, false, |this| this.block(&block)).1
            }
            Ok((_, Err(error))) => self.node(site, Kind::Mistake(error)),
            Err(error) => self.node(site, Kind::Unreadable(error.clone())),
        };
        Function {
            header: self.header,
            params: self.params,
            relations: self.relations,
            body,
            output,
            names_bf16,
            may_use_blocks,
            locals: self.scope.locals,
            has_closures: self.has_closures,
            exprs: self.exprs,
            items: self.items,
            mistakes: self.mistakes,
        }
    }

    fn node(&mut self, site: Site, kind: Kind) -> Expr {
        self.exprs += 1;
        Expr {
            id: self.exprs - 1,
            site,
            kind,
        }
    }
}

/// The error for `tokens`.
fn refuse<T>(tokens: impl quote::ToTokens, message: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(tokens, message))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{helper, mistakes};
    use super::*;

    #[test]
    fn a_name_is_the_innermost_variable_that_is_in_scope() {
        let function = helper("fn f(x: u32) { let x = x; { let x = 1; x }; x; }");
        let mut uses = Vec::new();
        function.body.walk(&mut |expr| uses.extend(expr.variable()));
        assert_eq!(uses, [0, 2, 1]);
    }

    #[test]
    fn a_jump_finds_its_label_or_the_nearest_loop() {
        let function = helper(
            "fn f() { 'a: loop { loop { 'b: { break; break 'b; continue 'a; return; } } } }",
        );
        let mut targets = Vec::new();
        function.body.walk(&mut |expr| {
            if let Kind::Jump(jump) = &expr.kind {
                targets.push(jump.target);
            }
        });
        assert_eq!(targets, [2, 3, 1, 0]);
    }

    #[test]
    fn parsing_goes_on_after_a_mistake_and_its_variable_exists() {
        let found = mistakes(&helper(
            "fn f() { let a = vec![1]; let b = a.await; b + c; }",
        ));
        assert_eq!(found.len(), 3, "{found:?}");
        assert!(
            found[0].contains("heap") && found[1].contains("`await`") && found[2].contains("`c`")
        );
    }

    #[test]
    fn a_built_in_is_a_namesake_only_of_calls_in_its_own_form() {
        let function = helper(
            "fn f(x: X) { x.sum(); sum(x); X::sum(x); x.max(); max(x); X::max(x); m::max(x); barrier(); x.barrier(); }",
        );
        let mut namesakes = Vec::new();
        function.body.walk(&mut |expr| {
            if let Kind::Call(call) = &expr.kind {
                namesakes.push(call.namesake.is_some());
            }
        });
        assert_eq!(
            namesakes,
            [true, false, false, true, false, true, false, true, false]
        );
    }
}
