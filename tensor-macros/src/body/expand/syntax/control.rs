//! The trees of branches, loops, declarations and closures.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Writer, on_line, unit};
use crate::body::tree::{Assert, Closure, Expr, For, If, Let, Match, Pattern};
use crate::support::optional;

impl Writer<'_> {
    pub(super) fn branch(&mut self, branch: &If) -> TokenStream {
        let subject = self.expr(&branch.subject);
        let otherwise = branch.otherwise.as_ref().map(|otherwise| &otherwise.1);
        let Some(test) = &branch.test else {
            let then = self.expr(&branch.then);
            let otherwise = otherwise.map_or_else(unit, |otherwise| self.expr(otherwise));
            return quote!(__s::Expr::If(&#subject, &#then, &#otherwise));
        };
        let then = self.arm(&test.pattern, None, Some(&branch.then));
        let otherwise = self.arm(&Pattern::Any, None, otherwise);
        quote!(__s::Expr::Match(&#subject, &[#then, #otherwise]))
    }

    pub(super) fn choice(&mut self, choice: &Match) -> TokenStream {
        let subject = self.expr(&choice.subject);
        let arms = choice.arms.iter().map(|arm| {
            self.arm(
                &arm.test.pattern,
                arm.guard.as_ref().map(|guard| &guard.1),
                Some(&arm.body),
            )
        });
        quote!(__s::Expr::Match(&#subject, &[#(#arms),*]))
    }

    fn arm(&mut self, pattern: &Pattern, guard: Option<&Expr>, body: Option<&Expr>) -> TokenStream {
        let pattern = self.pattern(pattern);
        let guard = guard.map_or_else(|| quote!(__s::Expr::Bool(true)), |guard| self.expr(guard));
        let body = body.map_or_else(unit, |body| self.expr(body));
        quote!(__s::Arm { pattern: #pattern, guard: #guard, body: #body })
    }

    pub(super) fn declaration(&mut self, declaration: &Let) -> TokenStream {
        let value = declaration.value.as_ref().map(|value| self.expr(value));
        let pattern = self.pattern(&declaration.binding.pattern);
        if let Some((_, otherwise)) = &declaration.otherwise {
            let otherwise = self.expr(otherwise);
            return quote!(__s::Expr::LetElse(#pattern, &#value, &#otherwise));
        }
        let value = optional(value.map(|value| quote!(&#value)));
        quote!(__s::Expr::Let(#pattern, #value))
    }

    pub(super) fn closure(&mut self, closure: &Closure) -> TokenStream {
        let label = closure.label;
        let params = Vec::from_iter(
            closure
                .params
                .iter()
                .map(|param| self.pattern(&param.0.pattern)),
        );
        let moved = closure.moved.iter().map(|&local| local as u32);
        let body = on_line(closure.body.site.first, self.expr(&closure.body));
        quote!(__s::Expr::Closure(&__s::Closure { label: #label, params: &[#(#params),*], moved: &[#(#moved),*], body: #body }))
    }

    pub(super) fn assert(&mut self, assert: &Assert) -> TokenStream {
        let condition = self.optional(assert.condition.as_ref());
        let pieces = &assert.pieces;
        let texts = assert.values.iter().map(|value| &value.0);
        let values = assert.values.iter().map(|value| self.expr(&value.1));
        quote!(__s::Expr::Assert(#condition, &[#(#pieces),*], &[#((#texts, #values)),*]))
    }

    pub(super) fn iterate(&mut self, repeat: &For) -> TokenStream {
        let over = self.expr(&repeat.over);
        let pattern = self.pattern(&repeat.binding.pattern);
        let body = self.expr(&repeat.body);
        let For {
            label, is_unrolled, ..
        } = repeat;
        let id = label.id;
        quote!(__s::Expr::For { label: #id, pattern: #pattern, over: &#over, body: &#body, unroll: #is_unrolled })
    }
}
