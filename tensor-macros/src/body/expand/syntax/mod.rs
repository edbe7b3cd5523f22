//! Writes a function down as a tree of `tensor-core`'s `lang::syntax`.

mod control;
mod pattern;
mod text;

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Type};

use super::probes::Probes;
use crate::body::check::{Checks, Sort};
use crate::body::tree::{Call, Expr, JumpKind, Kind, Length, LocalId, Number, Operator, Stmt};
use crate::support::{Core, is_capitalised, line_of, name_of, spell};
use crate::width;
use text::{Tree, node, parts};

struct Writer<'a> {
    core: &'a Core,
    checks: &'a Checks<'a>,
    probes: &'a Probes,
    reassigned: HashSet<LocalId>,
    /// The host expressions whose values the tree needs.
    constants: Vec<TokenStream>,
    /// Constant expressions for the numbers in it that only rustc knows.
    numbers: Vec<TokenStream>,
}

/// The items of `Source` that hold the tree, and the host's values that it needs.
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
        numbers: Vec::new(),
        reassigned: reassigned(&function.body),
    };
    let params = function.params.iter();
    let params = Tree::list(params.map(|param| writer.pattern(&param.pattern)));
    let relations = function.relations.iter();
    let relations =
        Tree::list(relations.map(|(text, relation)| parts!(text, writer.expr(relation))));
    let body = writer.expr(&function.body);
    let span = function.header.name.span();
    let file = span.unwrap().file();
    let line = line_of(span);
    let locals = function.locals.len() as u32;
    let borrows_self = function
        .params
        .iter()
        .any(|param| param.is_self && matches!(param.ty, Type::Reference(_)));
    let Tree(text) = parts!(file, line, locals, params, borrows_self, relations, body);
    let numbers = &writer.numbers;
    let numbers = (!numbers.is_empty())
        .then(|| quote!(#[allow(warnings)] const NUMBERS: &'static [u32] = &[#(#numbers),*];));
    let function = quote!(const TREE: &'static str = #text; #numbers);
    (function, writer.constants)
}

/// The variables that `body` assigns as a whole, or gives to `mem::swap`.
fn reassigned(body: &Expr) -> HashSet<LocalId> {
    let mut found = HashSet::new();
    body.walk(&mut |expr| match &expr.kind {
        Kind::Assign(place, ..) => found.extend(place.variable()),
        Kind::Places(_, places) => found.extend(places.iter().filter_map(Expr::variable)),
        Kind::Call(call) if call.text == "swap" && call.receiver().is_none() => {
            found.extend(
                call.arguments
                    .iter()
                    .filter_map(|argument| match &argument.kind {
                        Kind::Borrow(_, _, place) => place.variable(),
                        _ => None,
                    }),
            );
        }
        _ => {}
    });
    found
}

fn unit() -> Tree {
    node!(Tuple, None::<Tree>)
}

/// Marks `tree` with the line of `span`.
fn on_line(span: Span, tree: Tree) -> Tree {
    let line = line_of(span);
    node!(At, line, tree)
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

impl Writer<'_> {
    /// The trees of everything directly inside `expr`.
    fn inside(&mut self, expr: &Expr) -> Vec<Tree> {
        expr.children()
            .into_iter()
            .map(|child| self.expr(child))
            .collect()
    }

    /// The trees of everything directly inside `expr`, in a row.
    fn fields(&mut self, expr: &Expr) -> Tree {
        Tree(self.inside(expr).into_iter().map(|tree| tree.0).collect())
    }

    fn expr(&mut self, expr: &Expr) -> Tree {
        if self.checks.mistakes.certain.contains_key(&expr.id) {
            return unit();
        }
        let probed = self.probes.number(expr.id);
        let probe = probed.unwrap_or_default();
        // An operator has a probe if it may be the user's own.
        let overloaded = |tree| match probed {
            Some(probe) => node!(Overloaded, probe, tree),
            None => tree,
        };
        match &expr.kind {
            Kind::Mistake(_) | Kind::Unreadable(_) | Kind::Blank(_) => unit(),
            Kind::Paren(_, inner) | Kind::Known(_, inner) => self.expr(inner),
            Kind::Bool(truth) => node!(Bool, truth.value),
            Kind::Literal(literal) => match literal.value {
                Number::Int(value) => {
                    let value = value as i64;
                    node!(Int, value, probe)
                }
                Number::Float(bits) => node!(Float, bits, probe),
            },
            Kind::Constant(written) => {
                let number = self.constant(written);
                node!(Constant, number)
            }
            Kind::Local(name, namesakes) => self.local(name, namesakes),
            Kind::Extent(name) => {
                let name = name_of(name);
                node!(Dimension, name)
            }
            Kind::Neg(_) => overloaded(node!(Neg, self.fields(expr))),
            Kind::Not(_) => overloaded(node!(Not, self.fields(expr))),
            Kind::Deref(..) => node!(Deref, self.fields(expr)),
            Kind::Borrow(..) => node!(Borrow, self.fields(expr)),
            Kind::Logical(_, syn::BinOp::And(_), _) => node!(And, self.fields(expr)),
            Kind::Logical(..) => node!(Or, self.fields(expr)),
            Kind::Binary(_, applied, span, _) => {
                let tree = overloaded(node!(Binary, applied, self.fields(expr)));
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
                node!(Cast, value, probe)
            }
            Kind::Range(start, limits, end) => {
                let start = self.expr(start);
                let end = self.expr(end);
                let inclusive = matches!(limits, syn::RangeLimits::Closed(_));
                node!(Range, start, end, inclusive)
            }
            Kind::Tuple(_) | Kind::TupleStruct(..) | Kind::Places(..) => {
                node!(Tuple, Tree::list(self.inside(expr)))
            }
            Kind::Array(_) => node!(Array, Tree::list(self.inside(expr))),
            Kind::Repeat(item, length) => on_line(expr.site.first, self.repeat(item, length)),
            Kind::Struct(record) => {
                let fields = record.fields.iter();
                let fields =
                    Tree::list(fields.map(|field| parts!(name_of(&field.0), self.expr(&field.1))));
                let rest = self.optional(record.rest.as_ref());
                node!(Struct, fields, rest)
            }
            Kind::Field(base, _, member) => {
                let base = self.expr(base);
                let member = pattern::member(&member.into());
                node!(Field, base, member)
            }
            Kind::Index(index) => {
                let mut tree = node!(Index, self.fields(expr));
                if self.checks.facts.of(&index.base).sort == Sort::Unknown {
                    tree = overloaded(tree);
                }
                on_line(index.index.site.first, tree)
            }
            Kind::Slice(slice) => {
                let base = self.expr(&slice.base);
                let [start, end] = slice.ends.each_ref().map(|end| self.optional(end.as_ref()));
                let inclusive = slice.inclusive;
                on_line(slice.brackets, node!(Slice, base, start, end, inclusive))
            }
            Kind::Variant(name, fields) => {
                let fields = match fields.kind {
                    Kind::Constant(_) => unit(),
                    _ => self.expr(fields),
                };
                node!(Variant, name, fields)
            }
            Kind::Closure(closure) => self.closure(closure),
            Kind::Function(path) => {
                let name = path.segments.last().map(|last| name_of(&last.ident));
                let body = on_line(
                    expr.site.first,
                    node!(Function, probe, name.unwrap_or_default()),
                );
                node!(Closure, 0u32, None::<Tree>, None::<Tree>, body)
            }
            Kind::Invoke(..) => {
                let mut arguments = self.inside(expr);
                let callee = arguments.remove(0);
                node!(Invoke, callee, Tree::list(arguments))
            }
            Kind::Try(inner, _, label) => {
                let inner = self.expr(inner);
                node!(Try, label, inner)
            }
            Kind::Assert(assert) => on_line(expr.site.first, self.assert(assert)),
            Kind::Text(text) => node!(Text, text.value()),
            Kind::Call(call) => {
                let Call { text, name, .. } = &**call;
                let method = call.receiver().is_some() && text != "into" && text != "try_into";
                let arguments = self.inside(expr);
                let tree = node!(Call, probe, text, method, Tree::list(arguments));
                on_line(name.span(), tree)
            }
            Kind::Print(print) => {
                let formats = Tree::list(print.values.iter().map(|value| &value.0));
                node!(
                    Print,
                    Tree::list(&print.pieces),
                    formats,
                    Tree::list(self.inside(expr))
                )
            }
            Kind::Let(declaration) => self.declaration(declaration),
            Kind::Block(_, stmts) => {
                let line = |Stmt { expr, .. }: &Stmt| on_line(expr.site.first, self.expr(expr));
                let mut parts = Vec::from_iter(stmts.iter().map(line));
                parts.extend(expr.tail().is_none().then(unit));
                node!(Block, Tree::list(parts))
            }
            Kind::Labelled(label, body) => {
                let id = label.id;
                let body = self.expr(body);
                node!(Labelled, id, body)
            }
            Kind::If(branch) => self.branch(branch),
            Kind::Match(choice) => self.choice(choice),
            Kind::Loop(label, _, body) => {
                let id = label.id;
                let body = self.expr(body);
                on_line(expr.site.first, node!(Loop, id, body))
            }
            Kind::While(label, ..) => {
                let id = label.id;
                let turn = node!(If, self.fields(expr), node!(Break, id, unit()));
                on_line(expr.site.first, node!(Loop, id, turn))
            }
            Kind::For(repeat) => on_line(repeat.keywords.0.span, self.iterate(repeat, probed)),
            Kind::Jump(jump) => {
                let id = jump.target;
                let value = self.inside(expr).pop().unwrap_or_else(unit);
                match jump.kind {
                    JumpKind::Continue => node!(Continue, id),
                    JumpKind::Break | JumpKind::Return => node!(Break, id, value),
                }
            }
        }
    }

    fn optional(&mut self, expr: Option<&Expr>) -> Option<Tree> {
        expr.map(|expr| self.expr(expr))
    }

    /// Records a host expression whose value the tree needs, and gives its number.
    fn constant(&mut self, written: &syn::Expr) -> u32 {
        if let Some(variant) = variant_name(written) {
            let span = written.span();
            let core = self.core.at(span);
            let path = spell(written);
            self.constants.push(
                quote_spanned!(span=> ({ #[allow(unused_imports)] use #core::Constructs as _; #core::MaybeVariant(&#written).constant(#path, #variant) })),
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

    fn local(&mut self, name: &Ident, namesakes: &[LocalId]) -> Tree {
        if let [only] = namesakes {
            return node!(Local, only);
        }
        // Under `macro_rules!` two variables can share a spelling, so rustc picks among them.
        let locals = &self.checks.facts.function.locals;
        let names = namesakes.iter().map(|&local| &locals[local].name);
        let numbers = namesakes.iter().map(|&local| local as u32);
        self.numbers
            .push(quote!({ #(let #names = #numbers;)* #name }));
        node!(Local, Tree(format!("@{} ", self.numbers.len() - 1)))
    }

    fn assignment(&mut self, place: &Expr, applied: Option<Operator>, value: &Expr) -> Tree {
        let value = self.expr(value);
        let place = self.expr(place);
        node!(Assign, applied, place, value)
    }

    fn repeat(&mut self, item: &Expr, length: &Length) -> Tree {
        let item = self.expr(item);
        let length = match length {
            Length::Computed(length) => self.expr(length),
            Length::Host(written, _) => {
                let narrowed = width::narrowed(written);
                let number = self.capture(
                    written,
                    quote_spanned!(written.span()=> (#narrowed) as usize),
                );
                node!(Constant, number)
            }
        };
        node!(Repeat, item, length)
    }
}
