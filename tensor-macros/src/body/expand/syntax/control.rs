//! The trees of branches, loops, declarations and closures.

use super::text::{Tree, node, parts};
use super::{Writer, on_line, unit};
use crate::body::tree::{Assert, Closure, Expr, For, If, Let, Match, Pattern};

impl Writer<'_> {
    pub(super) fn branch(&mut self, branch: &If) -> Tree {
        let subject = self.expr(&branch.subject);
        let otherwise = branch.otherwise.as_ref().map(|otherwise| &otherwise.1);
        let Some(test) = &branch.test else {
            let then = self.expr(&branch.then);
            let otherwise = otherwise.map_or_else(unit, |otherwise| self.expr(otherwise));
            return node!(If, subject, then, otherwise);
        };
        let then = self.arm(&test.pattern, None, Some(&branch.then));
        let otherwise = self.arm(&Pattern::Any, None, otherwise);
        node!(Match, subject, Tree::list([then, otherwise]))
    }

    pub(super) fn choice(&mut self, choice: &Match) -> Tree {
        let subject = self.expr(&choice.subject);
        let arms = choice.arms.iter().map(|arm| {
            self.arm(
                &arm.test.pattern,
                arm.guard.as_ref().map(|guard| &guard.1),
                Some(&arm.body),
            )
        });
        node!(Match, subject, Tree::list(arms))
    }

    fn arm(&mut self, pattern: &Pattern, guard: Option<&Expr>, body: Option<&Expr>) -> Tree {
        let pattern = self.pattern(pattern);
        let guard = guard.map_or_else(|| node!(Bool, true), |guard| self.expr(guard));
        let body = body.map_or_else(unit, |body| self.expr(body));
        parts!(pattern, guard, body)
    }

    pub(super) fn declaration(&mut self, declaration: &Let) -> Tree {
        let value = declaration.value.as_ref().map(|value| self.expr(value));
        let pattern = self.pattern(&declaration.binding.pattern);
        if let Some((_, otherwise)) = &declaration.otherwise {
            let otherwise = self.expr(otherwise);
            return node!(LetElse, pattern, value.unwrap_or_else(unit), otherwise);
        }
        node!(Let, pattern, value)
    }

    pub(super) fn closure(&mut self, closure: &Closure) -> Tree {
        let label = closure.label;
        let params = Tree::list(
            closure
                .params
                .iter()
                .map(|param| self.pattern(&param.0.pattern)),
        );
        let body = on_line(closure.body.site.first, self.expr(&closure.body));
        node!(Closure, label, params, Tree::list(&closure.moved), body)
    }

    pub(super) fn assert(&mut self, assert: &Assert) -> Tree {
        let condition = self.optional(assert.condition.as_ref());
        let values = assert
            .values
            .iter()
            .map(|(text, value)| parts!(text, self.expr(value)));
        node!(
            Assert,
            condition,
            Tree::list(&assert.pieces),
            Tree::list(values)
        )
    }

    pub(super) fn iterate(&mut self, repeat: &For, probe: Option<u32>) -> Tree {
        let mut over = self.expr(&repeat.over);
        if let Some(probe) = probe {
            over = node!(Iterable, probe, over);
        }
        let pattern = self.pattern(&repeat.binding.pattern);
        let body = self.expr(&repeat.body);
        let For {
            label, is_unrolled, ..
        } = repeat;
        node!(For, label.id, pattern, over, body, is_unrolled)
    }
}
