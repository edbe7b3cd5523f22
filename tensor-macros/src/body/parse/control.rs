//! Branches, loops and jumps.

use proc_macro2::Span;
use syn::{Expr as Written, Lifetime};

use super::pattern::Use;
use super::{Parser, refuse};
use crate::body::names;
use crate::body::tree::{Arm, For, If, Jump, JumpKind, Kind, Match, Need};
use crate::support::{bare, mentions, name_of};

impl Parser<'_> {
    pub(super) fn block_expr(&mut self, block: &syn::ExprBlock) -> Kind {
        let Some(label) = &block.label else {
            return self.block(&block.block).kind;
        };
        let (label, body) = self.labelled(Some(label), false, |this| this.block(&block.block));
        Kind::Labelled(label, Box::new(body))
    }

    pub(super) fn branch(&mut self, branch: &syn::ExprIf) -> Kind {
        let (test, subject) = match bare(&branch.cond) {
            Written::Let(test) => (Some(&test.pat), self.expr(&test.expr)),
            _ => (None, self.expr(&branch.cond)),
        };
        let (test, then) = self.scoped(|this| {
            let test = test.map(|test| this.binding(test, Use::Tests));
            (test, this.block(&branch.then_branch))
        });
        let otherwise = branch.else_branch.as_ref();
        Kind::If(Box::new(If {
            keyword: branch.if_token,
            test,
            subject,
            then,
            otherwise: otherwise.map(|(keyword, otherwise)| (*keyword, self.expr(otherwise))),
        }))
    }

    pub(super) fn choice(&mut self, choice: &syn::ExprMatch) -> Kind {
        let subject = self.expr(&choice.expr);
        let arms = choice.arms.iter().map(|arm| {
            self.scoped(|this| Arm {
                test: this.binding(&arm.pat, Use::Tests),
                guard: arm
                    .guard
                    .as_ref()
                    .map(|(keyword, guard)| (*keyword, this.expr(guard))),
                arrow: arm.fat_arrow_token,
                body: this.expr(&arm.body),
            })
        });
        Kind::Match(Box::new(Match {
            keyword: choice.match_token,
            subject,
            braces: choice.brace_token.span.join(),
            arms: arms.collect(),
        }))
    }

    pub(super) fn repeat_forever(&mut self, repeat: &syn::ExprLoop) -> Kind {
        let (label, body) =
            self.labelled(repeat.label.as_ref(), true, |this| this.block(&repeat.body));
        Kind::Loop(label, repeat.loop_token, Box::new(body))
    }

    pub(super) fn repeat_while(&mut self, repeat: &syn::ExprWhile) -> Kind {
        let (label, (condition, body)) = self.labelled(repeat.label.as_ref(), true, |this| {
            (this.child(&repeat.cond), this.block(&repeat.body))
        });
        Kind::While(label, repeat.while_token, condition, Box::new(body))
    }

    pub(super) fn iterate(&mut self, repeat: &syn::ExprForLoop) -> Kind {
        let is_unrolled = repeat
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("unroll"));
        // An array's length is a constant, whatever it holds.
        let may_be_array = match bare(&repeat.expr) {
            Written::Path(_) | Written::Reference(_) | Written::Array(_) => true,
            other @ Written::MethodCall(_) => {
                mentions(other, &|name| names::is_over_array(&name_of(name)))
            }
            _ => false,
        };
        let over = if is_unrolled && !may_be_array {
            self.known(&repeat.expr, Need::Unroll)
        } else {
            self.expr(&repeat.expr)
        };
        let (label, (binding, body)) = self.labelled(repeat.label.as_ref(), true, |this| {
            (
                this.binding(&repeat.pat, Use::Declares),
                this.block(&repeat.body),
            )
        });
        Kind::For(Box::new(For {
            label,
            keywords: (repeat.for_token, repeat.in_token),
            binding,
            over,
            body,
            is_unrolled,
        }))
    }

    /// `break` or `continue`.
    pub(super) fn jump(
        &mut self,
        kind: JumpKind,
        keyword: Span,
        label: Option<&Lifetime>,
        value: Option<&Written>,
    ) -> syn::Result<Kind> {
        let target = match (self.scope.target(label), label) {
            (Some(target), _) => target,
            (None, Some(name)) => {
                return refuse(name, format!("no loop or block here is labelled `{name}`"));
            }
            (None, None) => {
                let word = if kind == JumpKind::Continue {
                    "continue"
                } else {
                    "break"
                };
                let message =
                    format!("`{word}` outside of a loop; to end the invocation, use `return`");
                return Err(syn::Error::new(keyword, message));
            }
        };
        Ok(Kind::Jump(Jump {
            kind,
            keyword,
            written: label.cloned(),
            target,
            value: value.map(|value| self.child(value)),
        }))
    }

    pub(super) fn leave(&mut self, jump: &syn::ExprReturn) -> syn::Result<Kind> {
        let Some(target) = self.scope.function() else {
            let message = "`return` has nothing to leave here; a condition gives `true` or `false`";
            return refuse(jump.return_token, message);
        };
        if let Some(value) = &jump.expr
            && target == 0
            && !matches!(bare(value), Written::MethodCall(call) if call.method == "write")
            && self.header.context.is_kernel()
        {
            return refuse(
                value,
                "a kernel returns nothing; write the value to an output, then `return;`",
            );
        }
        Ok(Kind::Jump(Jump {
            kind: JumpKind::Return,
            keyword: jump.return_token.span,
            written: None,
            target,
            value: jump.expr.as_ref().map(|value| self.child(value)),
        }))
    }
}
