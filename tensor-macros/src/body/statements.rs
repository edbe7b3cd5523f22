//! Blocks and their statements.

use proc_macro2::{Delimiter, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Attribute, Block, Expr, Pat, Stmt};

use super::expr::bracketed;
use super::scope::{Source, TensorFacts};
use super::{Evident, Facts, Out, Translator, error, failed};
use crate::errors::nearest;
use crate::support::{bare, is_lint, optional, spell};

impl Translator<'_> {
    pub(super) fn block(&mut self, block: &Block) -> Out {
        let (mut checked, mut trees, mut value) = (TokenStream::new(), Vec::new(), None);
        self.scoped(|this| {
            for stmt in &block.stmts {
                let (out, semicolon) = match stmt {
                    Stmt::Local(local) => (this.declaration(local), Some(local.semi_token)),
                    Stmt::Expr(expr, semicolon) => (this.attributed(expr), *semicolon),
                    Stmt::Macro(call) => (this.macro_call(&call.mac), call.semi_token),
                    Stmt::Item(item) => {
                        this.result.items.push(item.to_token_stream());
                        continue;
                    }
                };
                let Out {
                    checked: code,
                    tree,
                    facts,
                } = out.on_line(first_span(stmt));
                checked.extend(quote!(#code #semicolon));
                trees.push(tree);
                value = semicolon.is_none().then_some(facts);
            }
        });
        if value.is_none() {
            trees.push(Out::unit().tree);
        }
        let checked = bracketed(Delimiter::Brace, block.brace_token.span.join(), checked);
        Out {
            checked,
            tree: quote!(__s::Expr::Block(&[#(#trees),*])),
            facts: value.unwrap_or_default(),
        }
    }

    /// An expression statement, with the attributes that may stand before it.
    fn attributed(&mut self, expr: &Expr) -> Out {
        let leading = |input: syn::parse::ParseStream<'_>| {
            Ok((
                input.call(Attribute::parse_outer)?,
                input.parse::<TokenStream>()?,
            )
                .0)
        };
        let attributes =
            syn::parse::Parser::parse2(leading, expr.to_token_stream()).unwrap_or_default();
        match check_attributes(&attributes, matches!(bare(expr), Expr::ForLoop(_))) {
            Ok(()) => {
                let (out, lints) = (
                    self.expr(expr),
                    attributes.iter().filter(|attribute| is_lint(attribute)),
                );
                let checked = &out.checked;
                Out {
                    checked: quote!(#(#lints)* #checked),
                    ..out
                }
            }
            Err(error) => failed(&error),
        }
    }

    fn declaration(&mut self, local: &syn::Local) -> Out {
        let mut value = local
            .init
            .as_ref()
            .map(|init| match (&init.diverge, &local.pat) {
                (Some((keyword, _)), _) => {
                    error(keyword, "kernels don't support `let ... else`; use `match`")
                }
                (None, Pat::Type(typed))
                    if ["u32", "usize"].contains(&spell(&typed.ty).as_str()) =>
                {
                    self.operand(&init.expr)
                }
                (None, _) => self.expr(&init.expr),
            });
        let per_axis = local
            .init
            .as_ref()
            .and_then(|init| self.per_axis_call(&init.expr));
        if let (Pat::Tuple(names), Some((call, TensorFacts { shape, .. }))) =
            (&local.pat, &per_axis)
            && self.generics.iter().any(|generic| generic == shape)
            && call.ends_with("index()")
        {
            let message = format!(
                "`{call}` can't be taken apart, since `{shape}` is a shape of any rank; rank 1 is written `({shape},)`"
            );
            value = Some(error(names, message));
        }
        let per_axis = per_axis
            .map(|call| call.0)
            .filter(|_| matches!(local.pat, Pat::Ident(_)));
        if let Err(error) = check_attributes(&local.attrs, false) {
            value = Some(failed(&error));
        }
        let facts = value.as_ref().map_or(
            Facts {
                is_dynamic: true,
                ..Facts::default()
            },
            |value| value.facts.clone(),
        );
        let (mut pattern, mut annotation) = (&local.pat, None);
        let mut evident = local
            .init
            .as_ref()
            .and_then(|init| self.evident(&init.expr))
            .map(Evident::held);
        if let Pat::Type(typed) = pattern {
            evident = Evident::of_type(&typed.ty);
            let (colon, mut ty) = (typed.colon_token, (*typed.ty).clone());
            self.rewrite_type(&mut ty);
            (pattern, annotation) = (&typed.pat, Some(quote!(#colon #ty)));
        }
        let (first, settled) = (
            self.locals.len(),
            local
                .init
                .as_ref()
                .and_then(|init| self.settled(&init.expr)),
        );
        let Out {
            checked: pattern_checked,
            tree: pattern_tree,
            ..
        } = self.pattern(pattern, &Source::declared(facts));
        if let (Some(variable), Pat::Ident(_)) = (self.locals.get_mut(first), pattern) {
            (variable.per_axis, variable.settled, variable.evident) = (per_axis, settled, evident);
        }
        let (keyword, lints) = (
            local.let_token,
            local.attrs.iter().filter(|attribute| is_lint(attribute)),
        );
        let (initialiser, tree) = value
            .map(|Out { checked, tree, .. }| (quote!(= #checked), quote!(&#tree)))
            .unzip();
        let (checked, tree) = (
            quote!(#(#lints)* #keyword #pattern_checked #annotation #initialiser),
            optional(tree),
        );
        Out {
            checked,
            tree: quote!(__s::Expr::Let(#pattern_tree, #tree)),
            facts: Facts::default(),
        }
    }
}

fn first_span(stmt: &Stmt) -> proc_macro2::Span {
    match stmt {
        Stmt::Local(local) => local.let_token.span,
        other => other.span(),
    }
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
