//! The trees of branches and of `for` loops.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Writer, unit};
use crate::body::tree::{Expr, For, If, Match, Pattern};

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
