//! `loop`, `while` and `for`.

use quote::quote;
use syn::Expr;

use super::flow::Jump;
use super::scope::Source;
use super::{Facts, Out, Translator, error};
use crate::support::bare;

impl Translator<'_> {
    pub(super) fn repeat_forever(&mut self, repeat: &syn::ExprLoop) -> Out {
        let (label, keyword) = (&repeat.label, repeat.loop_token);
        let (
            Out {
                checked,
                tree,
                facts,
            },
            id,
        ) = self.labelled(label.as_ref(), true, |this| this.block(&repeat.body));
        Out {
            checked: quote!(#label #keyword #checked),
            tree: quote!(__s::Expr::Loop(#id, &#tree)),
            facts: Facts {
                is_dynamic: true,
                ..facts
            },
        }
    }

    pub(super) fn repeat_while(&mut self, repeat: &syn::ExprWhile) -> Out {
        let (label, keyword, id) = (&repeat.label, repeat.while_token, self.label_count);
        let (out, _) = self.labelled(label.as_ref(), true, |this| {
            let Out { checked: condition, tree: test, facts } = this.expr(&repeat.cond);
            let control = this.flow.narrow(&facts.inputs);
            this.flow.jumps.push(Jump { label: id, is_continue: false, control });
            let (Out { checked: body, tree, .. }, unit) = (this.block(&repeat.body), Out::unit().tree);
            let tree = quote!(__s::Expr::Loop(#id, &__s::Expr::If(&#test, &#tree, &__s::Expr::Break(#id, &#unit))));
            Out { checked: quote!(#label #keyword #condition #body), tree, facts: Facts::default() }
        });
        out
    }

    pub(super) fn iterate(&mut self, repeat: &syn::ExprForLoop) -> Out {
        let syn::ExprForLoop {
            label,
            for_token,
            in_token,
            ..
        } = repeat;
        if let Some((name, _)) = self.tensor(&repeat.expr) {
            return error(
                &repeat.expr,
                format!("loop over a tensor's axis, as in `for i in {name}.axis::<0>()`"),
            );
        }
        let unroll = repeat
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("unroll"));
        let over = if unroll
            && !matches!(
                bare(&repeat.expr),
                Expr::Path(_) | Expr::Reference(_) | Expr::Array(_)
            )
            && !is_array_method(&repeat.expr)
        {
            let message = "`#[unroll]` needs bounds that are constant: literals, const parameters, or dimensions that are fixed \
                           or bounded by `FixedDim`. Remove `#[unroll]` to keep the loop";
            self.known(&repeat.expr, message)
        } else {
            self.expr(&repeat.expr)
        };
        let (id, source) = (
            self.label_count,
            Source::declared(Facts {
                is_dynamic: !unroll,
                ..over.facts.clone()
            }),
        );
        let (out, _) = self.labelled(label.as_ref(), true, |this| {
            if matches!(bare(&repeat.expr), Expr::Range(_) | Expr::MethodCall(_) | Expr::Path(_)) && !is_array_method(&repeat.expr) {
                this.flow.narrow(&over.facts.inputs);
            }
            let Out { checked: pattern, tree: pattern_tree, .. } = this.pattern(&repeat.pat, &source);
            let (Out { checked: body, tree: body_tree, .. }, Out { checked: over, tree: over_tree, .. }) = (this.block(&repeat.body), &over);
            let tree = quote!(__s::Expr::For { label: #id, pattern: #pattern_tree, over: &#over_tree, body: &#body_tree, unroll: #unroll });
            Out { checked: quote!(#label #for_token #pattern #in_token #over #body), tree, facts: Facts::default() }
        });
        out.on_line(for_token.span)
    }
}

fn is_array_method(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::MethodCall(call) if ["iter", "iter_mut", "to_array"].iter().any(|name| call.method == name))
}
