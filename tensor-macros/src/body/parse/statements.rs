//! Blocks and their statements.

use proc_macro2::Span;
use quote::quote;
use syn::{Attribute, Pat};

use super::Parser;
use super::pattern::Use;
use super::site::{attributes, braces, site_of};
use crate::body::tree::{Expr, Kind, Let, Site, Stmt};
use crate::errors::nearest;
use crate::support::{bare, is_lint, mentions, spell};

impl Parser<'_> {
    pub(super) fn block(&mut self, block: &syn::Block) -> Expr {
        let stmts = self.scoped(|this| this.statements(block));
        self.node(braces(block).into(), Kind::Block(braces(block), stmts))
    }

    pub(super) fn statements(&mut self, block: &syn::Block) -> Vec<Stmt> {
        block
            .stmts
            .iter()
            .filter_map(|stmt| self.statement(stmt, block))
            .collect()
    }

    /// `kind`, as the last statement of a block.
    pub(super) fn tail(&mut self, span: Span, kind: Kind) -> Stmt {
        Stmt {
            lints: Vec::new(),
            expr: self.node(span.into(), kind),
            semicolon: None,
        }
    }

    fn statement(&mut self, stmt: &syn::Stmt, block: &syn::Block) -> Option<Stmt> {
        let (attributes, expr, semicolon) = match stmt {
            syn::Stmt::Item(item) => {
                let core = self.core;
                let mark = is_helper(item, block).then(|| quote!(#[#core::device_fn]));
                self.items.push(quote!(#mark #item));
                return None;
            }
            syn::Stmt::Local(local) => (
                &local.attrs[..],
                self.declaration(local),
                Some(local.semi_token),
            ),
            syn::Stmt::Macro(call) => {
                let kind = self.macro_call(&call.mac).unwrap_or_else(Kind::Mistake);
                (
                    &[][..],
                    self.node(Site::of(&call.mac), kind),
                    call.semi_token,
                )
            }
            syn::Stmt::Expr(expr, semicolon) => {
                let is_for_loop = matches!(bare(expr), syn::Expr::ForLoop(_));
                match check_attributes(attributes(expr), is_for_loop) {
                    Ok(()) => (attributes(expr), self.expr(expr), *semicolon),
                    Err(error) => (
                        &[][..],
                        self.node(site_of(expr), Kind::Mistake(error)),
                        *semicolon,
                    ),
                }
            }
        };
        let lints = attributes.iter().filter(|attribute| is_lint(attribute));
        Some(Stmt {
            lints: lints.cloned().collect(),
            expr,
            semicolon,
        })
    }

    /// A `let`. Even one with a mistake declares its variables.
    fn declaration(&mut self, local: &syn::Local) -> Expr {
        let site = Site {
            first: local.let_token.span,
            last: local.semi_token.span,
        };
        let value = check_attributes(&local.attrs, false);
        let value = value.map(|()| local.init.as_ref().map(|init| self.expr(&init.expr)));
        let value = value.unwrap_or_else(|error| Some(self.node(site, Kind::Mistake(error))));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        let otherwise = otherwise.map(|(keyword, otherwise)| (*keyword, self.expr(otherwise)));
        let usage = if otherwise.is_some() {
            Use::Tests
        } else {
            Use::Declares
        };
        let (pattern, annotation) = match &local.pat {
            Pat::Type(typed) => {
                let mut ty = (*typed.ty).clone();
                self.rewrite_type(&mut ty);
                (&*typed.pat, Some((typed.colon_token, ty)))
            }
            plain => (plain, None),
        };
        let declaration = Let {
            keyword: local.let_token,
            binding: self.binding(pattern, usage),
            annotation,
            value,
            otherwise,
        };
        self.node(site, Kind::Let(Box::new(declaration)))
    }
}

/// Whether `item` is a plain function that the statements of `block` use.
fn is_helper(item: &syn::Item, block: &syn::Block) -> bool {
    let syn::Item::Fn(function) = item else {
        return false;
    };
    let mut users = block
        .stmts
        .iter()
        .filter(|stmt| !matches!(stmt, syn::Stmt::Item(_)));
    function.sig.constness.is_none()
        && !function
            .attrs
            .iter()
            .any(|attribute| mentions(attribute, &|name| name == "device_fn"))
        && users.any(|stmt| mentions(stmt, &|name| *name == function.sig.ident))
}

fn check_attributes(attributes: &[Attribute], is_for_loop: bool) -> syn::Result<()> {
    for attribute in attributes {
        let name = spell(attribute.path());
        let message = match name.as_str() {
            _ if is_lint(attribute) || name == "doc" || name.starts_with("rustfmt") => continue,
            "unroll" if is_for_loop && matches!(attribute.meta, syn::Meta::Path(_)) => continue,
            "unroll" => "`#[unroll]` takes no arguments, and goes on a `for` loop".to_owned(),
            _ if nearest(&name, ["unroll"]).is_some() => {
                format!("unknown attribute `{name}`; did you mean `unroll`?")
            }
            _ => format!("kernels don't support the attribute `{name}`"),
        };
        return Err(syn::Error::new_spanned(attribute, message));
    }
    Ok(())
}
