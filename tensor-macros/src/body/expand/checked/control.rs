//! Statements and control flow, which stay as the user wrote them.

use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Ident, Lifetime};

use super::widths::has_width;
use super::{Rewriter, bracketed};
use crate::body::check::Sort;
use crate::body::library;
use crate::body::tree::{
    Arm, Assert, Closure, Expr, For, If, Jump, JumpKind, Label, LabelId, Let, Match, Stmt,
};
use crate::support::type_ident;

/// `return` leaves this block, since the body is not the whole of the generated function.
pub fn function_label(span: Span) -> Lifetime {
    Lifetime::new("'body", Span::mixed_site().located_at(span))
}

/// What stands before a value that leaves the function or the closure with this label.
fn leave(label: LabelId, span: Span) -> TokenStream {
    let function = function_label(span);
    match label {
        0 => quote_spanned!(span=> break #function),
        _ => quote_spanned!(span=> return),
    }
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
            otherwise,
        } = declaration;
        let pattern = &binding.written;
        let is_number = annotation
            .as_ref()
            .and_then(|(_, ty)| type_ident(ty))
            .is_some_and(|name| name == "u32");
        let value = value.as_ref().map(|value| {
            if annotation.as_ref().is_some_and(|(_, ty)| has_width(ty)) {
                self.narrow(value);
            }
            if is_number {
                self.operand(value)
            } else {
                self.expr(value)
            }
        });
        let annotation = annotation.as_ref().map(|(colon, ty)| quote!(#colon #ty));
        if let Some((else_token, otherwise)) = otherwise {
            let otherwise = self.expr(otherwise);
            return quote!(#keyword #pattern #annotation = (#value) #else_token #otherwise);
        }
        let value = value.iter();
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

    pub(super) fn iterate(&mut self, expr: &Expr, repeat: &For) -> TokenStream {
        let (for_token, in_token) = repeat.keywords;
        let pattern = &repeat.binding.written;
        let mut over = self.counting(&repeat.over);
        let is_chain = repeat
            .over
            .method_call()
            .is_some_and(|(call, _)| library::other_kind(&call.text).is_some());
        if self.facts.of(&repeat.over).sort == Sort::Unknown && !is_chain {
            let site = repeat.over.site;
            let probe = self.probes.add(expr.id, site.last);
            let iterable = self.check_with("iterable", site, over);
            over = quote_spanned!(site.last=> #iterable.get(#probe));
        }
        self.headed(
            &repeat.label,
            quote!(#for_token #pattern #in_token #over),
            &repeat.body,
        )
    }

    pub(super) fn closure(&mut self, closure: &Closure) -> TokenStream {
        let head = &closure.head;
        let body = self.expr(&closure.body);
        quote!(#head #body)
    }

    pub(super) fn question_mark(
        &mut self,
        inner: &Expr,
        span: Span,
        label: LabelId,
    ) -> TokenStream {
        let core = self.core.at(span);
        let inner = self.expr(inner);
        let held = Ident::new("held", Span::mixed_site().located_at(span));
        let leave = leave(label, span);
        quote_spanned! {span=>
            (match #core::attempt(#inner) {
                ::core::result::Result::Ok(#held) => #held,
                ::core::result::Result::Err(#held) => #leave #core::give_up(#held),
            })
        }
    }

    pub(super) fn assert(&mut self, span: Span, assert: &Assert) -> TokenStream {
        let core = self.core.at(span);
        let condition = assert
            .condition
            .as_ref()
            .map(|condition| self.expr(condition));
        let values = Vec::from_iter(assert.values.iter().map(|value| self.expr(&value.1)));
        let panic = quote_spanned!(span=> { #(#core::shown(&#values);)* #core::never() });
        match condition {
            Some(condition) => quote_spanned!(span=> if (#condition) {} else #panic),
            None => panic,
        }
    }

    pub(super) fn jump(&mut self, jump: &Jump) -> TokenStream {
        let label = &jump.written;
        if let (Some(value), 0) = (&jump.value, jump.target) {
            self.result(value);
        }
        let value = jump.value.as_ref().map(|value| self.expr(value));
        match jump.kind {
            JumpKind::Continue => quote_spanned!(jump.keyword=> continue #label),
            JumpKind::Break => quote_spanned!(jump.keyword=> break #label #value),
            JumpKind::Return => {
                let leave = leave(jump.target, jump.keyword);
                quote!(#leave #value)
            }
        }
    }
}
