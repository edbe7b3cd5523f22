//! Rewrites a function onto `tensor-core`'s `lang::check`, for rustc to check and never run.

mod advice;
mod blocks;
mod calls;
mod control;
mod library;
mod operators;
mod widths;

use std::collections::{HashMap, HashSet};

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Ident;

use super::probes::Probes;
use crate::body::check::{Checks, Facts, Mistakes, Suspicion};
use crate::body::tree::{Expr, ExprId, Index, Kind, Length, Literal, Number, Site, Slice, Struct};
use crate::support::Core;

struct Rewriter<'a> {
    core: &'a Core,
    facts: &'a Facts<'a>,
    mistakes: &'a Mistakes,
    probes: Probes,
    slots: Vec<Ident>,
    /// The expressions whose integers may have to change width, each with the slot of its taker's class.
    passing: HashMap<ExprId, TokenStream>,
    /// The slot of each one's own type and wanted type, once it is rewritten.
    passed_types: HashMap<ExprId, Ident>,
    /// The ranges that a loop or a method takes.
    counted: HashSet<ExprId>,
    /// Whether a method that may take `&mut self` is called on a stand-in for a variable.
    hides_mutation: bool,
}

/// The statements that check a function, and the probes that they feed.
pub fn function(core: &Core, checks: &Checks<'_>) -> (TokenStream, Probes) {
    let Checks {
        facts, mistakes, ..
    } = checks;
    let function = facts.function;
    let mut rewriter = Rewriter {
        core,
        facts,
        mistakes,
        probes: Probes::default(),
        slots: Vec::new(),
        passing: HashMap::new(),
        counted: HashSet::new(),
        passed_types: HashMap::new(),
        hides_mutation: false,
    };
    let mut code =
        TokenStream::from_iter(function.mistakes.iter().map(syn::Error::to_compile_error));
    if function.may_use_blocks {
        code.extend(quote!(#[allow(unused_imports)] use #core::LoadBlock as _;));
    }
    code.extend(
        function
            .params
            .iter()
            .map(|param| param.declaration.clone()),
    );
    for (_, relation) in &function.relations {
        let condition = rewriter.expr(relation);
        code.extend(quote_spanned!(relation.site.first=> let _: bool = #condition;));
    }
    rewriter.result(&function.body);
    let body = rewriter.expr(&function.body);
    let output = function
        .output
        .as_ref()
        .map_or_else(|| quote!(()), ToTokens::to_token_stream);
    let label = control::function_label(Span::mixed_site());
    let allow = rewriter
        .hides_mutation
        .then(|| quote!(#[allow(unused_mut)]));
    code.extend(quote! {
        #[allow(unused_labels)] #allow
        let _: #output = #label: { #body };
    });
    let slots = rewriter.slots;
    (
        quote!(#(let #slots = #core::slot();)* #code),
        rewriter.probes,
    )
}

/// `tokens` in brackets that have the user's span.
fn bracketed(delimiter: Delimiter, span: Span, tokens: TokenStream) -> TokenStream {
    let mut group = Group::new(delimiter, tokens);
    group.set_span(span);
    group.into_token_stream()
}

fn parenthesised(span: Span, tokens: TokenStream) -> TokenStream {
    bracketed(Delimiter::Parenthesis, span, tokens)
}

/// Whether `expr` has a `&` whose temporary a `let` would keep alive.
fn has_borrow(expr: &Expr) -> bool {
    !matches!(
        expr.kind,
        Kind::Call(_) | Kind::Invoke(..) | Kind::Closure(_)
    ) && (matches!(expr.kind, Kind::Borrow(..)) || expr.children().into_iter().any(has_borrow))
}

/// A place of the error type, which silences whatever follows from it.
fn failed(error: &syn::Error) -> TokenStream {
    let error = error.to_compile_error();
    quote!((*{ #error }))
}

/// A body that doesn't parse. rustc has said why, unless the syntax is newer than this macro, so
/// this fails only a build that gets as far as generating code.
fn unreadable(error: &syn::Error) -> TokenStream {
    let message = format!("kernels don't support this syntax: {error}");
    quote_spanned!(error.span()=> const { ::core::panic!("{}", #message) })
}

impl Rewriter<'_> {
    fn expr(&mut self, expr: &Expr) -> TokenStream {
        if let Some(error) = self.mistakes.certain.get(&expr.id) {
            return failed(error);
        }
        let mut code = self.rewrite(expr);
        if let Some(slot) = self.passing.remove(&expr.id) {
            code = self.passed(expr, code, slot);
        }
        match self.mistakes.suspected.get(&expr.id) {
            Some((Suspicion::RunTime(call, site), message)) => match self.probes.variable(*call) {
                Some(probe) => advice::unless_run_time(self.core, probe, *site, message, code),
                None => code,
            },
            _ => code,
        }
    }

    /// Notes that `expr` is the function's result.
    fn result(&mut self, expr: &Expr) {
        if self
            .facts
            .function
            .output
            .as_ref()
            .is_some_and(widths::has_width)
        {
            self.narrow(expr);
        }
    }

    /// `expr` as a place that is only read. A borrow of a constant outlives its statement.
    fn lasting(&mut self, expr: &Expr) -> TokenStream {
        let code = self.expr(expr);
        let Kind::Constant(written) = &expr.kind else {
            return code;
        };
        let span = expr.site.first;
        let core = self.core.at(span);
        quote_spanned!(span=> (*#core::constant_at(&#written).lasting()))
    }

    fn list(&mut self, exprs: &[Expr]) -> Vec<TokenStream> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// `function(arguments)`, in the place of what was written at `site`. An error about its value
    /// then underlines the whole of that.
    fn check_with(&self, function: &str, site: Site, arguments: TokenStream) -> TokenStream {
        let core = self.core.at(site.first);
        let function = Ident::new(function, site.last);
        let arguments = parenthesised(site.last, arguments);
        quote_spanned!(site.first=> #core::#function #arguments)
    }

    fn rewrite(&mut self, expr: &Expr) -> TokenStream {
        let first = expr.site.first;
        match &expr.kind {
            Kind::Mistake(error) => failed(error),
            Kind::Unreadable(error) => unreadable(error),
            Kind::Paren(span, inner) => parenthesised(*span, self.expr(inner)),
            Kind::Known(_, inner) => self.known(inner),
            Kind::Bool(truth) => quote!(#truth),
            Kind::Literal(literal) => self.literal(expr, literal),
            Kind::Constant(written) => {
                let core = self.core.at(first);
                quote_spanned!(first=> #core::constant_of(#written).get())
            }
            Kind::Local(name, _) => quote!(#name),
            Kind::Extent(name) => {
                let core = self.core.at(name.span());
                quote_spanned!(name.span()=> #core::unreached::<u32>())
            }
            Kind::Neg(operand) => self.unary(["Neg", "negate"], expr, operand),
            Kind::Not(operand) => self.unary(["Not", "not"], expr, operand),
            Kind::Deref(star, reference) => {
                let reference = self.expr(reference);
                quote!(#star #reference)
            }
            Kind::Borrow(and, mutability, place) => {
                let place = match mutability {
                    Some(_) => self.expr(place),
                    None => self.lasting(place),
                };
                quote!(#and #mutability #place)
            }
            Kind::Binary(left, operator, span, right) => {
                self.binary(expr, (*operator, *span), [left, right])
            }
            Kind::Logical(left, operator, right) => {
                let left = self.expr(left);
                let right = self.expr(right);
                quote!(#left #operator #right)
            }
            Kind::Assign(place, equals, value) => self.assign(place, *equals, value),
            Kind::Update(place, operator, span, value) => {
                self.update(expr, (*operator, *span), [place, value])
            }
            Kind::Places(delimiter, places) => {
                let places = self.list(places);
                bracketed(*delimiter, first, quote!(#(#places,)*))
            }
            Kind::Blank(blank) => quote!(#blank),
            Kind::Cast(value, ty) => self.cast(expr, value, ty),
            Kind::Range(start, limits, end) => self.range(expr, limits, [start, end]),
            Kind::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.item_of_many(part));
                parenthesised(first, quote!(#(#parts,)*))
            }
            Kind::Array(items) => self.array(first, items),
            Kind::Repeat(item, length) => self.repeat(first, item, length),
            Kind::Struct(_) | Kind::TupleStruct(..) => self.own_struct(expr),
            Kind::Variant(_, fields) => self.constructor(fields),
            Kind::Slice(slice) => self.slice(expr, slice),
            Kind::Closure(closure) => self.closure(closure),
            Kind::Function(path) => self.passed_function(expr, path),
            Kind::Invoke(parens, parts) => {
                let callee = self.expr(&parts[0]);
                parts[1..].iter().for_each(|part| self.narrow(part));
                let arguments = parts[1..].iter().map(|part| self.as_wanted(part));
                let arguments = parenthesised(*parens, quote!(#(#arguments),*));
                quote!(#callee #arguments)
            }
            Kind::Try(inner, span, label) => self.question_mark(inner, *span, *label),
            Kind::Assert(assert) => self.assert(first, assert),
            Kind::Text(text) => quote!(#text),
            Kind::Field(base, dot, member) => {
                let base = self.expr(base);
                quote!(#base #dot #member)
            }
            Kind::Index(index) => self.index(expr, index),
            Kind::Call(call) => self.call(expr, call),
            Kind::Print(print) => {
                let core = self.core.at(first);
                let values = print.values.iter().map(|value| self.operand(&value.1));
                bracketed(
                    Delimiter::Brace,
                    first,
                    quote_spanned!(first=> #(#core::print(&#values);)*),
                )
            }
            Kind::Let(declaration) => self.declaration(declaration),
            Kind::Block(braces, stmts) => self.block(*braces, stmts),
            Kind::Labelled(label, body) => self.headed(label, quote!(), body),
            Kind::If(branch) => self.branch(branch),
            Kind::Match(choice) => self.choice(choice),
            Kind::Loop(label, keyword, body) => self.headed(label, quote!(#keyword), body),
            Kind::While(label, keyword, condition, body) => {
                let condition = self.expr(condition);
                self.headed(label, quote!(#keyword #condition), body)
            }
            Kind::For(repeat) => self.iterate(expr, repeat),
            Kind::Jump(jump) => self.jump(jump),
        }
    }

    fn literal(&mut self, expr: &Expr, literal: &Literal) -> TokenStream {
        let span = literal.span;
        let (kind, dummy) = match literal.value {
            Number::Float(bits) if f32::from_bits(bits.single).is_infinite() => {
                ("double", quote!(0.0))
            }
            Number::Float(_) => ("float", quote!(0.0)),
            Number::Int(-128..=127) => ("int", quote!(0)),
            Number::Int(128..=255) => ("byte", quote!(0)),
            Number::Int(-0x8000..=0x7fff) => ("short", quote!(0)),
            Number::Int(0x8000..=0xffff) => ("unsigned_short", quote!(0)),
            Number::Int(-0x8000_0000..=0x7fff_ffff) => ("wide", quote!(0)),
            Number::Int(0x8000_0000..=0xffff_ffff) => ("huge", quote!(0)),
            Number::Int(0x8000_0000_0000_0000..) => ("unsigned_long", quote!(0)),
            Number::Int(_) => ("long", quote!(0)),
        };
        let core = self.core.at(span);
        let kind = Ident::new(kind, span);
        let ty = literal
            .suffix
            .as_ref()
            .map(|ty| quote_spanned!(span=> ::<#ty, _>));
        let probe = self.probes.add(expr.id, span);
        let number = quote_spanned!(span=> #core::#kind #ty(#probe, #dummy));
        match (literal.minus, literal.value) {
            (Some(minus), Number::Int(_)) => {
                let core = self.core.at(minus);
                quote_spanned!(minus=> #core::negate(#number))
            }
            _ => number,
        }
    }

    /// A constant expression, with a check that each name from `dims!` in it is fixed.
    fn known(&mut self, expr: &Expr) -> TokenStream {
        let span = expr.site.first;
        let header = &self.facts.function.header;
        let mut dimensions = Vec::new();
        expr.walk(&mut |inner| {
            if let Some(name) = self.facts.dimension(inner)
                && header
                    .dimension(name)
                    .is_some_and(|dimension| dimension.is_fixed.is_none())
            {
                let mut name = name.clone();
                name.set_span(name.span().located_at(span));
                dimensions.push(name);
            }
        });
        let core = self.core.at(span);
        let code = self.expr(expr);
        if dimensions.is_empty() {
            code
        } else {
            quote_spanned!(span=> ({ #(#core::fixed::<#dimensions>();)* #code }))
        }
    }

    fn repeat(&mut self, span: Span, item: &Expr, length: &Length) -> TokenStream {
        let item = self.expr(item);
        match length {
            Length::Host(_, length) => bracketed(Delimiter::Bracket, span, quote!(#item; #length)),
            Length::Computed(length) => {
                let core = self.core.at(span);
                let length = self.expr(length);
                quote_spanned!(span=> #core::repeat(#item, #length))
            }
        }
    }

    /// A struct or a variant, as it is written.
    fn constructor(&mut self, expr: &Expr) -> TokenStream {
        match &expr.kind {
            Kind::Struct(record) => self.record(record),
            Kind::TupleStruct(path, parens, parts) => {
                // `std`'s variants take any type.
                let parts = if ["Some", "Ok", "Err"].iter().any(|name| path.is_ident(name)) {
                    Vec::from_iter(parts.iter().map(|part| self.plain(part)))
                } else {
                    Vec::from_iter(parts.iter().map(|part| self.field(part)))
                };
                let parts = parenthesised(*parens, quote!(#(#parts),*));
                quote!(#path #parts)
            }
            Kind::Constant(written) => quote!(#written),
            _ => self.expr(expr),
        }
    }

    /// A struct, with an error if its name turns out to be that of an imported variant.
    fn own_struct(&mut self, expr: &Expr) -> TokenStream {
        let code = self.constructor(expr);
        let path = match &expr.kind {
            Kind::Struct(record) => &record.path,
            Kind::TupleStruct(path, ..) => path,
            _ => return code,
        };
        // As an argument, it would not keep a temporary alive.
        if has_borrow(expr) {
            return code;
        }
        let code = parenthesised(expr.site.last, code);
        quote_spanned!(expr.site.first=> #path::__name_a_variant_with_its_enum #code)
    }

    fn slice(&mut self, expr: &Expr, slice: &Slice) -> TokenStream {
        let base = self.lasting(&slice.base);
        let ends = slice.ends.each_ref().map(|end| {
            end.as_ref()
                .map_or_else(|| quote!(0u32), |end| self.expr(end))
        });
        let probe = self.probes.add(expr.id, slice.brackets);
        let range = self.check_with("between", slice.brackets.into(), quote!(#(#ends,)* #probe));
        let range = bracketed(Delimiter::Bracket, slice.brackets, range);
        quote!(#base #range)
    }

    fn record(&mut self, record: &Struct) -> TokenStream {
        let names = record.fields.iter().map(|field| &field.0);
        let values = Vec::from_iter(record.fields.iter().map(|field| self.field(&field.1)));
        let rest = record.rest.iter().map(|rest| self.expr(rest));
        let fields = bracketed(
            Delimiter::Brace,
            record.braces,
            quote!(#(#names: #values,)* #(..#rest)*),
        );
        let path = &record.path;
        quote!(#path #fields)
    }

    fn index(&mut self, expr: &Expr, index: &Index) -> TokenStream {
        let base = self.lasting(&index.base);
        let place = self.expr(&index.index);
        let probe = self.probes.add(expr.id, index.index.site.first);
        let place = self.check_with("at", index.index.site, quote!(#place, #probe));
        let place = bracketed(Delimiter::Bracket, index.brackets, place);
        quote!(#base #place)
    }
}
