//! Dispatches on the kind of expression, and parses operators and those that build values.

use proc_macro2::Delimiter;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr as Written, UnOp};

use super::literals::literal;
use super::site::site_of;
use super::{Parser, refuse};
use crate::body::tree::{Expr, Index, JumpKind, Kind, Length, Need, Operator, Site, Slice, Struct};
use crate::support::{bare, is_capitalised, name_of, type_ident};

impl Parser<'_> {
    pub(super) fn expr(&mut self, written: &Written) -> Expr {
        let site = site_of(written);
        let kind = self.kind(written, site).unwrap_or_else(Kind::Mistake);
        self.node(site, kind)
    }

    pub(super) fn child(&mut self, written: &Written) -> Box<Expr> {
        Box::new(self.expr(written))
    }

    pub(super) fn list<'e>(&mut self, written: impl IntoIterator<Item = &'e Written>) -> Vec<Expr> {
        written.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// An expression that lowering must be able to work out.
    pub(super) fn known(&mut self, written: &Written, need: Need) -> Expr {
        let inner = self.child(written);
        self.node(inner.site, Kind::Known(need, inner))
    }

    pub(super) fn kind(&mut self, written: &Written, site: Site) -> syn::Result<Kind> {
        if let Some(simpler) = super::sugar::simplified(written) {
            return self.kind(&simpler, site);
        }
        Ok(match written {
            Written::Group(syn::ExprGroup { expr, .. })
            | Written::Paren(syn::ExprParen { expr, .. }) => {
                Kind::Paren(site.first, self.child(expr))
            }
            Written::Lit(value) => literal(&value.lit, None)?,
            Written::Path(path) => self.path(path)?,
            Written::Const(_) => Kind::Constant(Box::new(written.clone())),
            Written::Unary(unary) => self.unary(unary)?,
            Written::Binary(binary) => self.binary(binary),
            Written::Assign(assign) => {
                let value = self.child(&assign.right);
                Kind::Assign(Box::new(self.place(&assign.left)), assign.eq_token, value)
            }
            Written::Reference(borrow) => Kind::Borrow(
                borrow.and_token,
                borrow.mutability,
                self.child(&borrow.expr),
            ),
            Written::Cast(cast) => self.cast(cast)?,
            Written::Range(range) => match (&range.start, &range.end) {
                (Some(start), Some(end)) => {
                    Kind::Range(self.child(start), range.limits, self.child(end))
                }
                _ => refuse(range, "this range needs a start, as in `0..end`")?,
            },
            Written::Tuple(tuple) => Kind::Tuple(self.list(&tuple.elems)),
            Written::Array(array) => Kind::Array(self.list(&array.elems)),
            Written::Repeat(repeat) => {
                Kind::Repeat(self.child(&repeat.expr), self.length(&repeat.len))
            }
            Written::Struct(record) => self.record(record)?,
            Written::Field(field) => Kind::Field(
                self.child(&field.base),
                field.dot_token,
                field.member.clone(),
            ),
            Written::Index(index) => self.index(index)?,
            Written::Call(call) => self.call(call)?,
            Written::MethodCall(call) => self.method_call(call),
            Written::Closure(closure) => self.closure(closure)?,
            Written::Try(attempt) => self.question_mark(attempt)?,
            Written::Macro(call) => self.macro_call(&call.mac)?,
            Written::Block(block) => self.block_expr(block),
            Written::If(branch) => self.branch(branch),
            Written::Match(choice) => self.choice(choice),
            Written::Loop(repeat) => self.repeat_forever(repeat),
            Written::While(repeat) => self.repeat_while(repeat),
            Written::ForLoop(repeat) => self.iterate(repeat),
            Written::Break(jump) => self.jump(
                JumpKind::Break,
                jump.break_token.span,
                jump.label.as_ref(),
                jump.expr.as_deref(),
            )?,
            Written::Continue(jump) => self.jump(
                JumpKind::Continue,
                jump.continue_token.span,
                jump.label.as_ref(),
                None,
            )?,
            Written::Return(jump) => self.leave(jump)?,
            other => return Err(unsupported(other)),
        })
    }

    fn unary(&mut self, unary: &syn::ExprUnary) -> syn::Result<Kind> {
        Ok(match (unary.op, bare(&unary.expr)) {
            (UnOp::Neg(minus), Written::Lit(value)) => literal(&value.lit, Some(minus.span))?,
            (UnOp::Neg(_), _) => Kind::Neg(self.child(&unary.expr)),
            (UnOp::Not(_), _) => Kind::Not(self.child(&unary.expr)),
            (UnOp::Deref(star), _) => Kind::Deref(star, self.child(&unary.expr)),
            (other, _) => refuse(other, "kernels don't support this kind of expression")?,
        })
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Kind {
        let span = binary.op.span();
        if let Some(operator) = Operator::of_update(binary.op) {
            let value = self.child(&binary.right);
            return Kind::Update(Box::new(self.place(&binary.left)), operator, span, value);
        }
        let left = self.child(&binary.left);
        let right = self.child(&binary.right);
        match Operator::of(binary.op) {
            Some(operator) => Kind::Binary(left, operator, span, right),
            None => Kind::Logical(left, binary.op, right),
        }
    }

    /// The left side of an assignment.
    fn place(&mut self, written: &Written) -> Expr {
        let mut places = |parts: &syn::punctuated::Punctuated<Written, _>| {
            parts.iter().map(|part| self.place(part)).collect()
        };
        let kind = match bare(written) {
            Written::Tuple(tuple) => Kind::Places(Delimiter::Parenthesis, places(&tuple.elems)),
            Written::Array(array) => Kind::Places(Delimiter::Bracket, places(&array.elems)),
            Written::Infer(blank) => Kind::Blank(blank.underscore_token),
            Written::Struct(_) | Written::Call(_) => Kind::Mistake(syn::Error::new_spanned(
                written,
                "kernels can destructure only tuples and arrays in an assignment; use `let`",
            )),
            _ => return self.expr(written),
        };
        self.node(site_of(written), kind)
    }

    fn cast(&mut self, cast: &syn::ExprCast) -> syn::Result<Kind> {
        if type_ident(&cast.ty).is_some_and(|name| name == "bool") {
            return refuse(cast, "`as` can't make a `bool`; compare with zero instead");
        }
        let mut ty = cast.ty.clone();
        self.rewrite_type(&mut ty);
        Ok(Kind::Cast(self.child(&cast.expr), ty))
    }

    fn length(&mut self, length: &Written) -> Length {
        if self.is_computed(length) {
            return Length::Computed(Box::new(self.known(length, Need::Length)));
        }
        let as_usize = self
            .as_usize(length)
            .unwrap_or_else(|| length.to_token_stream());
        Length::Host(Box::new(length.clone()), as_usize)
    }

    fn record(&mut self, record: &syn::ExprStruct) -> syn::Result<Kind> {
        let mut fields = Vec::new();
        for field in &record.fields {
            let syn::Member::Named(name) = &field.member else {
                return refuse(&field.member, "write a tuple struct with round brackets");
            };
            fields.push((name.clone(), self.expr(&field.expr)));
        }
        let kind = Kind::Struct(Box::new(Struct {
            path: record.path.clone(),
            braces: record.brace_token.span.join(),
            fields,
            rest: record.rest.as_ref().map(|rest| self.expr(rest)),
        }));
        Ok(self.maybe_variant(&record.path, kind))
    }

    /// `fields` as a variant, if `path` is spelt as one.
    pub(super) fn maybe_variant(&mut self, path: &syn::Path, fields: Kind) -> Kind {
        let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
        let name = names.next().map(name_of).unwrap_or_default();
        let is_variant = match names.next() {
            // These are the associated types that people build by name.
            Some(owner) => {
                is_capitalised(owner) && !(owner == "Self" && matches!(&*name, "Output" | "Item"))
            }
            None => matches!(&*name, "Some" | "Ok" | "Err"),
        };
        if !is_variant {
            return fields;
        }
        Kind::Variant(name, Box::new(self.node(Site::of(path), fields)))
    }

    fn index(&mut self, index: &syn::ExprIndex) -> syn::Result<Kind> {
        if let Written::Range(range) = bare(&index.index) {
            return Ok(Kind::Slice(Box::new(Slice {
                base: self.expr(&index.expr),
                brackets: index.bracket_token.span.join(),
                ends: [&range.start, &range.end].map(|end| end.as_ref().map(|end| self.expr(end))),
                inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
            })));
        }
        Ok(Kind::Index(Box::new(Index {
            base: self.expr(&index.expr),
            brackets: index.bracket_token.span.join(),
            index: self.expr(&index.index),
            written: (*index.index).clone(),
        })))
    }
}

fn unsupported(expr: &Written) -> syn::Error {
    let (span, message) = match expr {
        Written::Async(block) => (block.async_token.span, "kernels don't support `async`"),
        Written::Await(wait) => (wait.await_token.span, "kernels don't support `await`"),
        Written::Unsafe(block) => (
            block.unsafe_token.span,
            "kernels don't support `unsafe`; proven indices go unchecked without it",
        ),
        Written::Let(test) => (
            test.let_token.span,
            "kernels support `let` only in the condition of an `if` or a `while`; use `matches!`",
        ),
        _ => return syn::Error::new_spanned(expr, "kernels don't support this kind of expression"),
    };
    syn::Error::new(span, message)
}
