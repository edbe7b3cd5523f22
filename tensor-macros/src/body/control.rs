//! Branches, labels and jumps.

use std::borrow::Cow;

use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Block, Expr, Lifetime, Stmt};

use super::expr::bracketed;
use super::flow::{Jump, Node};
use super::operators::assigns;
use super::scope::Source;
use super::{Context, Facts, Out, Translator, error, names};
use crate::support::{bare, name_of};

/// Something that can be jumped out of.
pub struct Label {
    id: u32,
    name: Option<Lifetime>,
    is_loop: bool,
    /// What the values that leave it were computed from.
    results: Node,
}

/// `return` leaves this block, since the body is not the whole of the generated function.
pub fn function_label() -> Lifetime {
    Lifetime::new("'body", Span::mixed_site())
}

impl Translator<'_> {
    /// Translates code that runs only where something computed from `inputs` allows.
    pub(super) fn guarded<T>(
        &mut self,
        inputs: &[Node],
        translate: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (control, jumps) = (self.flow.control, self.flow.jumps.len());
        self.flow.narrow(inputs);
        let result = self.scoped(translate);
        self.flow.rejoin(control, jumps);
        result
    }

    /// Translates a loop or a block that can be left, and gives its number too.
    pub(super) fn labelled(
        &mut self,
        name: Option<&syn::Label>,
        is_loop: bool,
        translate: impl FnOnce(&mut Self) -> Out,
    ) -> (Out, u32) {
        let (id, results) = (self.label_count, self.flow.node(Vec::new()));
        self.label_count += 1;
        self.labels.push(Label {
            id,
            name: name.map(|label| label.name.clone()),
            is_loop,
            results,
        });
        let (control, since) = (self.flow.control, self.flow.jumps.len());
        let inside = self.flow.narrow(&[]);
        let mut out = self.scoped(translate);
        self.labels.pop();
        let mut jumps = self.flow.jumps.split_off(since);
        if is_loop {
            // Whoever leaves a loop misses all of its later turns, from their start.
            self.flow.depend(
                inside,
                jumps
                    .iter()
                    .filter(|jump| !(jump.label == id && jump.is_continue))
                    .map(|jump| jump.control),
            );
        }
        jumps.retain(|jump| jump.label != id);
        self.flow.jumps.extend(jumps);
        self.flow.rejoin(control, since);
        out.facts.inputs.push(results);
        out.facts = out.facts.blurred();
        (out, id)
    }

    pub(super) fn block_expr(&mut self, block: &syn::ExprBlock) -> Out {
        let Some(label) = &block.label else {
            return self.block(&block.block);
        };
        let (
            Out {
                checked,
                tree,
                facts,
            },
            id,
        ) = self.labelled(Some(label), false, |this| this.block(&block.block));
        Out {
            checked: quote!(#label #checked),
            tree: quote!(__s::Expr::Labelled(#id, &#tree)),
            facts,
        }
    }

    /// A branch's value must be plain data, since the choice is made on the device.
    fn reject_chosen_reference(&self, value: Option<&Expr>, condition: &Facts) -> Option<Out> {
        let value = value.filter(|_| condition.is_dynamic)?;
        let is_reference =
            matches!(bare(value), Expr::Reference(_)) || self.tensor(value).is_some();
        is_reference.then(|| {
            error(
                value,
                "kernels can't choose between references or tensors at run time; read the value in each branch",
            )
        })
    }

    pub(super) fn branch(&mut self, branch: &syn::ExprIf) -> Out {
        let (test, subject) = match bare(&branch.cond) {
            Expr::Let(test) => (Some(test), self.expr(&test.expr)),
            _ => (None, self.expr(&branch.cond)),
        };
        let tail = match branch.then_branch.stmts.last() {
            Some(Stmt::Expr(tail, None)) => Some(tail),
            _ => None,
        };
        if let Some(mistake) = self.reject_chosen_reference(tail, &subject.facts) {
            return mistake;
        }
        let (pattern, then, otherwise) = self.guarded(&subject.facts.inputs, |this| {
            let (pattern, then) = this.scoped(|this| {
                let pattern =
                    test.map(|test| this.pattern(&test.pat, &Source::tested(&subject.facts)));
                (pattern, this.block(&branch.then_branch))
            });
            (
                pattern,
                then,
                branch
                    .else_branch
                    .as_ref()
                    .map(|(_, otherwise)| this.expr(otherwise)),
            )
        });
        let tail = branch
            .else_branch
            .as_ref()
            .zip(otherwise.as_ref())
            .map(|((keyword, _), Out { checked, .. })| quote!(#keyword #checked));
        let parts = [subject, then, otherwise.unwrap_or_else(Out::unit)];
        let (keyword, [subject, then, otherwise]) = (branch.if_token, &parts);
        let (condition, body, [subject_tree, then_tree, otherwise_tree]) = (
            &subject.checked,
            &then.checked,
            [&subject.tree, &then.tree, &otherwise.tree],
        );
        let (checked, tree) = match pattern {
            None => (
                quote!(#keyword #condition #body #tail),
                quote!(__s::Expr::If(&#subject_tree, &#then_tree, &#otherwise_tree)),
            ),
            Some(Out {
                checked: pattern,
                tree,
                ..
            }) => {
                let arms = [
                    arm(&tree, None, then_tree),
                    arm(&quote!(__s::Pattern::Any), None, otherwise_tree),
                ];
                (
                    quote!(#keyword let #pattern = #condition #body #tail),
                    quote!(__s::Expr::Match(&#subject_tree, &[#(#arms),*])),
                )
            }
        };
        Out {
            checked,
            tree,
            facts: Facts {
                may_be_index: Facts::of([then, otherwise]).may_be_index,
                ..Facts::of(&parts)
            },
        }
    }

    pub(super) fn choice(&mut self, choice: &syn::ExprMatch) -> Out {
        let subject = self.operand(&choice.expr);
        if let Some(mistake) =
            self.reject_chosen_reference(choice.arms.first().map(|arm| &*arm.body), &subject.facts)
        {
            return mistake;
        }
        let (source, mut parts) = (Source::tested(&subject.facts), Vec::new());
        let (mut checked, mut arms) = (TokenStream::new(), Vec::new());
        self.guarded(&subject.facts.inputs, |this| {
            for syn::Arm {
                pat,
                guard,
                fat_arrow_token,
                body,
                ..
            } in &choice.arms
            {
                this.scoped(|this| {
                    let Out {
                        checked: pattern,
                        tree,
                        ..
                    } = this.pattern(pat, &source);
                    let test = guard.as_ref().map(|(_, test)| this.expr(test));
                    // A guard decides about the later arms too.
                    this.flow.narrow(&Facts::of(&test).inputs);
                    let body = this.expr(body);
                    let guard = guard
                        .as_ref()
                        .zip(test.as_ref())
                        .map(|((keyword, _), Out { checked, .. })| quote!(#keyword #checked));
                    let value = &body.checked;
                    checked.extend(quote!(#pattern #guard #fat_arrow_token #value,));
                    arms.push(arm(&tree, test.as_ref().map(|test| &test.tree), &body.tree));
                    parts.extend(test.into_iter().chain([body]));
                });
            }
        });
        let (
            keyword,
            Out {
                checked: value,
                tree,
                ..
            },
        ) = (choice.match_token, &subject);
        let checked = bracketed(Delimiter::Brace, choice.brace_token.span.join(), checked);
        let (checked, tree) = (
            quote!(#keyword #value #checked),
            quote!(__s::Expr::Match(&#tree, &[#(#arms),*])),
        );
        Out {
            checked,
            tree,
            facts: Facts::of(parts.iter().chain([&subject])),
        }
    }

    pub(super) fn jump(
        &mut self,
        span: Span,
        name: Option<&Lifetime>,
        value: Option<&Expr>,
        is_continue: bool,
    ) -> Out {
        let keyword = if is_continue {
            quote_spanned!(span=> continue)
        } else {
            quote_spanned!(span=> break)
        };
        let target = self.labels.iter().rposition(|label| {
            name.map_or(label.is_loop, |name| label.name.as_ref() == Some(name))
        });
        match (target, name) {
            (Some(target), _) => self.jump_to(target, quote!(#keyword #name), value, is_continue),
            (None, Some(name)) => {
                error(name, format!("no loop or block here is labelled `{name}`"))
            }
            (None, None) => error(
                &keyword,
                format!("`{keyword}` outside of a loop; to end the invocation, use `return`"),
            ),
        }
    }

    pub(super) fn leave(&mut self, jump: &syn::ExprReturn) -> Out {
        if self.labels.is_empty() {
            return error(
                jump.return_token,
                "`return` has nothing to leave here; a condition gives `true` or `false`",
            );
        }
        if let (Some(value), Context::EachKernel | Context::TileKernel) = (&jump.expr, self.context)
        {
            return error(
                value,
                "a kernel returns nothing; write the value to an output, then `return;`",
            );
        }
        let mut label = function_label();
        label.set_span(label.span().located_at(jump.return_token.span));
        self.jump_to(
            0,
            quote_spanned!(jump.return_token.span=> break #label),
            jump.expr.as_deref(),
            false,
        )
    }

    /// Reports, and removes, a value at the end of a kernel. rustc would suggest dropping it with a semicolon.
    pub(super) fn without_result<'b>(&mut self, body: &'b Block) -> Cow<'b, Block> {
        match (&body.stmts[..], self.context) {
            ([rest @ .., Stmt::Expr(tail, None)], Context::EachKernel | Context::TileKernel)
                if is_value(tail) =>
            {
                let message = "a kernel returns nothing; write this value to an output, as in `y.write(value);`";
                self.preamble
                    .extend(syn::Error::new_spanned(tail, message).into_compile_error());
                Cow::Owned(Block {
                    brace_token: body.brace_token,
                    stmts: rest.to_vec(),
                })
            }
            _ => Cow::Borrowed(body),
        }
    }

    fn jump_to(
        &mut self,
        target: usize,
        head: TokenStream,
        value: Option<&Expr>,
        is_continue: bool,
    ) -> Out {
        let value = value.map(|value| self.expr(value));
        let (&Label { id, results, .. }, control) = (&self.labels[target], self.flow.control);
        self.flow.depend(
            results,
            Facts::of(&value).inputs.into_iter().chain([control]),
        );
        self.flow.jumps.push(Jump {
            label: id,
            is_continue,
            control,
        });
        let (checked, value) = (
            value.as_ref().map(|value| value.checked.clone()),
            value.unwrap_or_else(Out::unit).tree,
        );
        let tree = if is_continue {
            quote!(__s::Expr::Continue(#id))
        } else {
            quote!(__s::Expr::Break(#id, &#value))
        };
        Out {
            checked: quote!(#head #checked),
            tree,
            facts: Facts::default(),
        }
    }
}

/// Whether an expression evidently does nothing but give a value.
fn is_value(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Binary(binary) => !assigns(binary.op),
        Expr::MethodCall(call) => names::is_from_std(&name_of(&call.method)),
        Expr::Cast(_)
        | Expr::Field(_)
        | Expr::Index(_)
        | Expr::Lit(_)
        | Expr::Path(_)
        | Expr::Unary(_) => true,
        _ => false,
    }
}

fn arm(pattern: &TokenStream, guard: Option<&TokenStream>, body: &TokenStream) -> TokenStream {
    let guard = guard
        .cloned()
        .unwrap_or_else(|| quote!(__s::Expr::Bool(true)));
    quote!(__s::Arm { pattern: #pattern, guard: #guard, body: #body })
}
