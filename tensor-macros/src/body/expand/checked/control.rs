//! Statements and control flow, which stay as the user wrote them.

use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Lifetime;

use super::{Rewriter, bracketed};
use crate::body::tree::{Arm, Expr, For, If, Jump, JumpKind, Label, Let, Match, Stmt};
use crate::support::type_ident;

/// `return` leaves this block, since the body is not the whole of the generated function.
pub fn function_label(span: Span) -> Lifetime {
    Lifetime::new("'body", Span::mixed_site().located_at(span))
}

impl Rewriter<'_> {
    pub(super) fn block(&mut self, braces: Span, stmts: &[Stmt]) -> TokenStream {
        let stmts = stmts.iter().map(
            |Stmt {
                 lints,
                 expr,
                 semicolon,
             }| {
                let code = self.expr(expr);
                quote!(#(#lints)* #code #semicolon)
            },
        );
        bracketed(Delimiter::Brace, braces, stmts.collect())
    }

    pub(super) fn declaration(&mut self, declaration: &Let) -> TokenStream {
        let Let {
            keyword,
            binding,
            annotation,
            value,
        } = declaration;
        let pattern = &binding.written;
        let is_number = annotation
            .as_ref()
            .and_then(|(_, ty)| type_ident(ty))
            .is_some_and(|name| name == "u32");
        let value = value.iter().map(|value| {
            if is_number {
                self.operand(value)
            } else {
                self.expr(value)
            }
        });
        let annotation = annotation.as_ref().map(|(colon, ty)| quote!(#colon #ty));
        quote!(#keyword #pattern #annotation #(= #value)*)
    }

    /// `'label: head { body }`.
    pub(super) fn headed(&mut self, label: &Label, head: TokenStream, body: &Expr) -> TokenStream {
        let label = &label.written;
        let body = self.expr(body);
        quote!(#label #head #body)
    }

    pub(super) fn branch(&mut self, branch: &If) -> TokenStream {
        let keyword = branch.keyword;
        let pattern = branch.test.iter().map(|test| &test.written);
        let subject = self.expr(&branch.subject);
        let then = self.expr(&branch.then);
        let otherwise = branch.otherwise.as_ref().map(|(keyword, otherwise)| {
            let code = self.expr(otherwise);
            // Only a block or an `if` may follow `else`, and a mistake is neither.
            if self.is_blamed(otherwise) {
                quote!(#keyword { #code })
            } else {
                quote!(#keyword #code)
            }
        });
        quote!(#keyword #(let #pattern =)* #subject #then #otherwise)
    }

    fn is_blamed(&self, expr: &Expr) -> bool {
        self.mistakes.certain.contains_key(&expr.id)
            || self.mistakes.suspected.contains_key(&expr.id)
    }

    pub(super) fn choice(&mut self, choice: &Match) -> TokenStream {
        let keyword = choice.keyword;
        let subject = self.operand(&choice.subject);
        let arms = choice.arms.iter().map(
            |Arm {
                 test,
                 guard,
                 arrow,
                 body,
             }| {
                let pattern = &test.written;
                let guard = guard.as_ref().map(|(keyword, guard)| {
                    let guard = self.expr(guard);
                    quote!(#keyword #guard)
                });
                let body = self.expr(body);
                quote!(#pattern #guard #arrow #body,)
            },
        );
        let arms = bracketed(Delimiter::Brace, choice.braces, arms.collect());
        quote!(#keyword #subject #arms)
    }

    pub(super) fn iterate(&mut self, repeat: &For) -> TokenStream {
        let (for_token, in_token) = repeat.keywords;
        let pattern = &repeat.binding.written;
        let over = self.expr(&repeat.over);
        self.headed(
            &repeat.label,
            quote!(#for_token #pattern #in_token #over),
            &repeat.body,
        )
    }

    pub(super) fn jump(&mut self, jump: &Jump) -> TokenStream {
        let label = match jump.kind {
            JumpKind::Return => Some(function_label(jump.keyword)),
            JumpKind::Break | JumpKind::Continue => jump.written.clone(),
        };
        let value = jump.value.as_ref().map(|value| self.expr(value));
        match jump.kind {
            JumpKind::Continue => quote_spanned!(jump.keyword=> continue #label),
            JumpKind::Break | JumpKind::Return => {
                quote_spanned!(jump.keyword=> break #label #value)
            }
        }
    }
}
