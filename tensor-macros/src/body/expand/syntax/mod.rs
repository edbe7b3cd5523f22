//! Writes a function down as the constant tree of `tensor-core`'s `lang::syntax`, known as `__s`.

mod control;
mod pattern;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Type};

use super::probes::Probes;
use crate::body::check::{Checks, Sort};
use crate::body::tree::{
    Call, Expr, Format, JumpKind, Kind, Length, LocalId, Number, Operator, Stmt,
};
use crate::support::{Core, is_capitalised, line_of, name_of, optional, spell};
use crate::width;

struct Writer<'a> {
    core: &'a Core,
    checks: &'a Checks<'a>,
    probes: &'a Probes,
    /// The host expressions whose values the tree needs.
    constants: Vec<TokenStream>,
}

/// The `syntax::Function`, and its constants.
pub fn function(
    core: &Core,
    checks: &Checks<'_>,
    probes: &Probes,
) -> (TokenStream, Vec<TokenStream>) {
    let function = checks.facts.function;
    let mut writer = Writer {
        core,
        checks,
        probes,
        constants: Vec::new(),
    };
    let params = Vec::from_iter(
        function
            .params
            .iter()
            .map(|param| writer.pattern(&param.pattern)),
    );
    let relations = Vec::from_iter(function.relations.iter().map(|(text, relation)| {
        let relation = writer.expr(relation);
        quote!((#text, #relation))
    }));
    let body = writer.expr(&function.body);
    let span = function.header.name.span();
    let file = span.unwrap().file();
    let line = line_of(span);
    let locals = function.locals.len() as u32;
    let borrows_self = function
        .params
        .iter()
        .any(|param| param.is_self && matches!(param.ty, Type::Reference(_)));
    let function = quote! {
        __s::Function {
            file: #file, line: #line, locals: #locals, params: &[#(#params),*], borrows_self: #borrows_self,
            requires: &[#(#relations),*], body: #body,
        }
    };
    (function, writer.constants)
}

fn unit() -> TokenStream {
    quote!(__s::Expr::Tuple(&[]))
}

/// Marks `tree` with the line of `span`.
fn on_line(span: Span, tree: TokenStream) -> TokenStream {
    let line = line_of(span);
    quote!(__s::Expr::At(#line, &#tree))
}

/// The last name of a path, if it is spelt as a variant's is, and not as a constant's.
fn variant_name(written: &syn::Expr) -> Option<String> {
    let path: syn::Path = syn::parse2(written.to_token_stream()).ok()?;
    let last = &path.segments.last()?.ident;
    let name = name_of(last);
    let is_one_letter = name.chars().skip(1).all(|rest| rest.is_ascii_digit());
    let is_variant = name.contains(char::is_lowercase) || is_one_letter && path.segments.len() > 1;
    (is_variant && is_capitalised(last)).then_some(name)
}

fn operator(operator: Operator) -> TokenStream {
    let name = format_ident!("{}", format!("{operator:?}"));
    quote!(__s::Operator::#name)
}

impl Writer<'_> {
    /// The trees of everything directly inside `expr`.
    fn inside(&mut self, expr: &Expr) -> Vec<TokenStream> {
        expr.children()
            .into_iter()
            .map(|child| self.expr(child))
            .collect()
    }

    /// `variant(&child, ..)`.
    fn around(&mut self, variant: TokenStream, expr: &Expr) -> TokenStream {
        let children = self.inside(expr);
        quote!(__s::Expr::#variant(#(&#children),*))
    }

    /// `variant(&[child, ..])`.
    fn list(&mut self, variant: TokenStream, expr: &Expr) -> TokenStream {
        let children = self.inside(expr);
        quote!(__s::Expr::#variant(&[#(#children),*]))
    }

    fn expr(&mut self, expr: &Expr) -> TokenStream {
        if self.checks.mistakes.certain.contains_key(&expr.id) {
            return unit();
        }
        let probe = self.probes.number(expr.id);
        // An operator has a probe if it may be the user's own.
        let overloaded = |tree| match probe {
            Some(probe) => quote!(__s::Expr::Overloaded(#probe, &#tree)),
            None => tree,
        };
        match &expr.kind {
            Kind::Mistake(_) | Kind::Unreadable(_) | Kind::Blank(_) => unit(),
            Kind::Paren(_, inner) | Kind::Known(_, inner) => self.expr(inner),
            Kind::Bool(truth) => quote!(__s::Expr::Bool(#truth)),
            Kind::Literal(literal) => match literal.value {
                Number::Int(value) => {
                    let value = value as i64;
                    quote!(__s::Expr::Int(#value, #probe))
                }
                Number::Float(bits) => quote!(__s::Expr::Float(#bits, #probe)),
            },
            Kind::Constant(written) => {
                let number = self.constant(written);
                quote!(__s::Expr::Constant(#number))
            }
            Kind::Local(name, namesakes) => self.local(name, namesakes),
            Kind::Extent(name) => {
                let name = name_of(name);
                quote!(__s::Expr::Dimension(#name))
            }
            Kind::Neg(_) => overloaded(self.around(quote!(Neg), expr)),
            Kind::Not(_) => overloaded(self.around(quote!(Not), expr)),
            Kind::Deref(..) => self.around(quote!(Deref), expr),
            Kind::Borrow(..) => self.around(quote!(Borrow), expr),
            Kind::Logical(_, syn::BinOp::And(_), _) => self.around(quote!(And), expr),
            Kind::Logical(..) => self.around(quote!(Or), expr),
            Kind::Binary(_, applied, span, _) => {
                let name = operator(*applied);
                let sides = self.inside(expr);
                let tree = overloaded(quote!(__s::Expr::Binary(#name, #(&#sides),*)));
                if applied.can_fault() {
                    on_line(*span, tree)
                } else {
                    tree
                }
            }
            Kind::Assign(place, _, value) => self.assignment(place, None, value),
            Kind::Update(place, applied, span, value) => {
                let tree = overloaded(self.assignment(place, Some(*applied), value));
                if applied.can_fault() {
                    on_line(*span, tree)
                } else {
                    tree
                }
            }
            Kind::Cast(value, _) => {
                let value = self.expr(value);
                quote!(__s::Expr::Cast(&#value, #probe))
            }
            Kind::Range(start, limits, end) => {
                let start = self.expr(start);
                let end = self.expr(end);
                let inclusive = matches!(limits, syn::RangeLimits::Closed(_));
                quote!(__s::Expr::Range { start: &#start, end: &#end, inclusive: #inclusive })
            }
            Kind::Tuple(_) | Kind::TupleStruct(..) | Kind::Places(..) => {
                self.list(quote!(Tuple), expr)
            }
            Kind::Array(_) => self.list(quote!(Array), expr),
            Kind::Repeat(item, length) => on_line(expr.site.first, self.repeat(item, length)),
            Kind::Struct(record) => {
                let names = record.fields.iter().map(|field| name_of(&field.0));
                let fields = Vec::from_iter(record.fields.iter().map(|field| self.expr(&field.1)));
                let rest = self.optional(record.rest.as_ref());
                quote!(__s::Expr::Struct(&[#((#names, #fields)),*], #rest))
            }
            Kind::Field(base, _, member) => {
                let base = self.expr(base);
                let member = pattern::member(&member.into());
                quote!(__s::Expr::Field(&#base, #member))
            }
            Kind::Index(index) => {
                let mut tree = self.around(quote!(Index), expr);
                if self.checks.facts.of(&index.base).sort == Sort::Unknown {
                    tree = overloaded(tree);
                }
                on_line(index.index.site.first, tree)
            }
            Kind::Slice(slice) => {
                let base = self.expr(&slice.base);
                let ends = slice.ends.each_ref().map(|end| self.optional(end.as_ref()));
                let inclusive = slice.inclusive;
                on_line(
                    slice.brackets,
                    quote!(__s::Expr::Slice { base: &#base, ends: [#(#ends),*], inclusive: #inclusive }),
                )
            }
            Kind::Variant(name, fields) => {
                let fields = match fields.kind {
                    Kind::Constant(_) => unit(),
                    _ => self.expr(fields),
                };
                quote!(__s::Expr::Variant(#name, &#fields))
            }
            Kind::Closure(closure) => self.closure(closure),
            Kind::Invoke(..) => {
                let mut arguments = self.inside(expr);
                let callee = arguments.remove(0);
                quote!(__s::Expr::Invoke(&#callee, &[#(#arguments),*]))
            }
            Kind::Try(inner, _, label) => {
                let inner = self.expr(inner);
                quote!(__s::Expr::Try(#label, &#inner))
            }
            Kind::Assert(assert) => on_line(expr.site.first, self.assert(assert)),
            Kind::Text(text) => quote!(__s::Expr::Text(#text)),
            Kind::Call(call) => {
                let Call { text, name, .. } = &**call;
                let method = call.receiver().is_some() && text != "into";
                let arguments = self.inside(expr);
                let tree = quote!(__s::Expr::Call { probe: #probe, name: #text, method: #method, args: &[#(#arguments),*] });
                on_line(name.span(), tree)
            }
            Kind::Print(print) => {
                let pieces = &print.pieces;
                let formats = print.values.iter().map(|(Format { width, precision }, _)| {
                    let precision = optional(*precision);
                    quote!(__s::Format { width: #width, precision: #precision })
                });
                let values = self.inside(expr);
                quote!(__s::Expr::Print(&[#(#pieces),*], &[#(#formats),*], &[#(#values),*]))
            }
            Kind::Let(declaration) => self.declaration(declaration),
            Kind::Block(_, stmts) => {
                let line = |Stmt { expr, .. }: &Stmt| on_line(expr.site.first, self.expr(expr));
                let mut parts = Vec::from_iter(stmts.iter().map(line));
                parts.extend(expr.tail().is_none().then(unit));
                quote!(__s::Expr::Block(&[#(#parts),*]))
            }
            Kind::Labelled(label, body) => {
                let id = label.id;
                let body = self.expr(body);
                quote!(__s::Expr::Labelled(#id, &#body))
            }
            Kind::If(branch) => self.branch(branch),
            Kind::Match(choice) => self.choice(choice),
            Kind::Loop(label, _, body) => {
                let id = label.id;
                let body = self.expr(body);
                on_line(expr.site.first, quote!(__s::Expr::Loop(#id, &#body)))
            }
            Kind::While(label, ..) => {
                let id = label.id;
                let parts = self.inside(expr);
                let unit = unit();
                let turn = quote!(__s::Expr::If(#(&#parts,)* &__s::Expr::Break(#id, &#unit)));
                on_line(expr.site.first, quote!(__s::Expr::Loop(#id, &#turn)))
            }
            Kind::For(repeat) => on_line(repeat.keywords.0.span, self.iterate(repeat)),
            Kind::Jump(jump) => {
                let id = jump.target;
                let value = self.inside(expr).pop().unwrap_or_else(unit);
                match jump.kind {
                    JumpKind::Continue => quote!(__s::Expr::Continue(#id)),
                    JumpKind::Break | JumpKind::Return => quote!(__s::Expr::Break(#id, &#value)),
                }
            }
        }
    }

    fn optional(&mut self, expr: Option<&Expr>) -> TokenStream {
        optional(expr.map(|expr| self.expr(expr)).map(|tree| quote!(&#tree)))
    }

    /// Records a host expression whose value the tree needs, and gives its number.
    fn constant(&mut self, written: &syn::Expr) -> u32 {
        if let Some(variant) = variant_name(written) {
            let span = written.span();
            let core = self.core.at(span);
            let path = spell(written);
            self.constants.push(
                quote_spanned!(span=> #core::MaybeVariant(&#written).constant(#path, #variant)),
            );
            return self.constants.len() as u32 - 1;
        }
        let header = &self.checks.facts.function.header;
        let is_generic = |name: &Ident| header.generic(name).is_some();
        let value = width::captured(&self.core.at(written.span()), written, &is_generic);
        self.capture(written, value)
    }

    /// As [`Self::constant`], where `value` gives the value of what the user wrote as `written`.
    fn capture(&mut self, written: &syn::Expr, value: TokenStream) -> u32 {
        let span = written.span();
        let core = self.core.at(span);
        let name = spell(written);
        self.constants
            .push(quote_spanned!(span=> #core::constant(&(#value), #name)));
        self.constants.len() as u32 - 1
    }

    fn local(&self, name: &Ident, namesakes: &[LocalId]) -> TokenStream {
        let locals = &self.checks.facts.function.locals;
        let numbers = namesakes.iter().map(|&local| local as u32);
        if namesakes.len() == 1 {
            return quote!(__s::Expr::Local(#(#numbers)*));
        }
        // Under `macro_rules!` two variables can share a spelling, so rustc picks among them.
        let names = namesakes.iter().map(|&local| &locals[local].name);
        quote!(__s::Expr::Local({ #[allow(warnings)] const __LOCAL: u32 = { #(let #names = #numbers;)* #name }; __LOCAL }))
    }

    fn assignment(&mut self, place: &Expr, applied: Option<Operator>, value: &Expr) -> TokenStream {
        let value = self.expr(value);
        let place = self.expr(place);
        let applied = optional(applied.map(operator));
        quote!(__s::Expr::Assign(#applied, &#place, &#value))
    }

    fn repeat(&mut self, item: &Expr, length: &Length) -> TokenStream {
        let item = self.expr(item);
        let length = match length {
            Length::Computed(length) => self.expr(length),
            Length::Host(written, _) => {
                let narrowed = width::narrowed(written);
                let number = self.capture(
                    written,
                    quote_spanned!(written.span()=> (#narrowed) as usize),
                );
                quote!(__s::Expr::Constant(#number))
            }
        };
        quote!(__s::Expr::Repeat(&#item, &#length))
    }
}
