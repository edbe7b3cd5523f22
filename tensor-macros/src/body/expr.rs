//! Dispatches on the kind of expression, and translates those that build or take apart values.

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Member};

use super::{Facts, Out, Translator, checked, error, trees};
use crate::support::{bare, name_of, optional};
use crate::width;

/// `tokens` in brackets that have the user's span.
pub fn bracketed(
    delimiter: Delimiter,
    span: proc_macro2::Span,
    tokens: TokenStream,
) -> TokenStream {
    let mut group = Group::new(delimiter, tokens);
    group.set_span(span);
    group.into_token_stream()
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name_of(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

pub fn member_tree(member: &Member) -> TokenStream {
    match member {
        Member::Named(name) => {
            let name = name_of(name);
            quote!(__s::Member::Named(#name))
        }
        Member::Unnamed(index) => {
            let index = index.index as usize;
            quote!(__s::Member::At(#index))
        }
    }
}

impl Translator<'_> {
    pub(super) fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Out> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Out {
        match expr {
            Expr::Group(syn::ExprGroup { expr: inner, .. })
            | Expr::Paren(syn::ExprParen { expr: inner, .. }) => {
                let out = self.expr(inner);
                Out {
                    checked: bracketed(Delimiter::Parenthesis, expr.span(), out.checked),
                    ..out
                }
            }
            Expr::Lit(literal) => self.literal(&literal.lit, None),
            Expr::Path(path) => self.path(path),
            Expr::Const(_) => self.constant(expr),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => self.assign(assign),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Range(range) => self.range(range),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Block(block) => self.block_expr(block),
            Expr::If(branch) => self.branch(branch),
            Expr::Match(choice) => self.choice(choice),
            Expr::Loop(repeat) => self.repeat_forever(repeat),
            Expr::While(repeat) => self.repeat_while(repeat),
            Expr::ForLoop(repeat) => self.iterate(repeat),
            Expr::Break(jump) => self.jump(
                jump.break_token.span,
                jump.label.as_ref(),
                jump.expr.as_deref(),
                false,
            ),
            Expr::Continue(jump) => {
                self.jump(jump.continue_token.span, jump.label.as_ref(), None, true)
            }
            Expr::Return(jump) => self.leave(jump),
            Expr::Index(index) => self.index(index),
            Expr::Struct(record) => self.record(record),
            Expr::Repeat(repeat) => self.repeat(repeat),
            Expr::Tuple(tuple) => {
                let parts = self.exprs(&tuple.elems);
                let (checked, trees) = (checked(&parts), trees(&parts));
                let checked =
                    bracketed(Delimiter::Parenthesis, tuple.span(), quote!(#(#checked,)*));
                Out {
                    checked,
                    tree: quote!(__s::Expr::Tuple(&[#(#trees),*])),
                    facts: Facts::tuple(&parts),
                }
            }
            Expr::Array(array) => {
                let items = self.exprs(&array.elems);
                let (checked, trees) = (checked(&items), trees(&items));
                let checked = bracketed(Delimiter::Bracket, array.span(), quote!(#(#checked),*));
                Out {
                    checked,
                    tree: quote!(__s::Expr::Array(&[#(#trees),*])),
                    facts: Facts::of(&items),
                }
            }
            Expr::Field(syn::ExprField {
                base,
                dot_token,
                member,
                ..
            }) => {
                let (
                    Out {
                        checked,
                        tree,
                        facts,
                    },
                    part,
                ) = (self.expr(base), member_tree(member));
                Out {
                    checked: quote!(#checked #dot_token #member),
                    tree: quote!(__s::Expr::Field(&#tree, #part)),
                    facts: self.field_facts(&facts, &member_name(member)),
                }
            }
            Expr::Reference(syn::ExprReference {
                and_token,
                mutability,
                expr: place,
                ..
            }) => {
                let Out {
                    checked,
                    tree,
                    facts,
                } = self.expr(place);
                Out {
                    checked: quote!(#and_token #mutability #checked),
                    tree: quote!(__s::Expr::Borrow(&#tree)),
                    facts,
                }
            }
            Expr::Closure(closure) => error(
                quote_spanned!(closure.or1_token.span=> |),
                "kernels don't support closures; write a `#[device_fn]`, or a loop",
            ),
            Expr::Try(question) => error(
                question.question_token,
                "kernels don't support `?`; nothing in them returns a `Result`",
            ),
            Expr::Async(block) => error(block.async_token, "kernels don't support `async`"),
            Expr::Await(wait) => error(wait.await_token, "kernels don't support `await`"),
            Expr::Unsafe(block) => error(
                block.unsafe_token,
                "kernels don't support `unsafe`; proven indices go unchecked without it",
            ),
            Expr::Let(test) => error(
                test.let_token,
                "kernels support `let` in a condition only as the whole of an `if`; use `match`",
            ),
            _ => error(expr, "kernels don't support this kind of expression"),
        }
    }

    /// The facts of one field of a value.
    pub(super) fn field_facts(&mut self, whole: &Facts, name: &str) -> Facts {
        let known = whole.fields.iter().find(|field| field.0 == name);
        let mut facts = known.map_or_else(|| whole.blurred(), |field| field.1.clone());
        facts
            .inputs
            .extend(whole.parameter.map(|place| self.flow.field(place, name)));
        facts
    }

    fn index(&mut self, index: &syn::ExprIndex) -> Out {
        if let Some(mistake) = self.misused_index(index) {
            return mistake;
        }
        if let Expr::Range(range) = bare(&index.index) {
            return error(
                range,
                "kernels don't support slicing; index one item at a time",
            );
        }
        let is_tensor = self.tensor(&index.expr).is_some();
        let parts = self.exprs([&*index.expr, &*index.index]);
        let span = index.index.span();
        let (probe, _) = self.probe(span);
        let mut facts = Facts::computed(&parts);
        facts.inputs.push(self.flow.source(&probe));
        facts.is_dynamic |= is_tensor;
        let ([base, place], [base_tree, place_tree]) = (
            [&parts[0].checked, &parts[1].checked],
            [&parts[0].tree, &parts[1].tree],
        );
        let place = bracketed(
            Delimiter::Bracket,
            index.bracket_token.span.join(),
            self.check_with("at", &index.index, quote!(#place, #probe)),
        );
        Out {
            checked: quote!(#base #place),
            tree: quote!(__s::Expr::Index(&#base_tree, &#place_tree)),
            facts,
        }
        .on_line(span)
    }

    fn record(&mut self, record: &syn::ExprStruct) -> Out {
        let mut parts = self.exprs(record.fields.iter().map(|field| &field.expr));
        let members: Vec<_> = record.fields.iter().map(|field| &field.member).collect();
        let mut names = Vec::new();
        for member in &members {
            match member {
                Member::Named(name) => names.push(name_of(name)),
                Member::Unnamed(index) => {
                    return error(index, "write a tuple struct with round brackets");
                }
            }
        }
        let rest = record.rest.as_ref().map(|rest| self.expr(rest));
        let (rest_checked, rest_tree) = rest
            .as_ref()
            .map(|Out { checked, tree, .. }| (quote!(..#checked), quote!(&#tree)))
            .unzip();
        let (path, checked, trees, rest_tree) = (
            &record.path,
            checked(&parts),
            trees(&parts),
            optional(rest_tree),
        );
        let fields = bracketed(
            Delimiter::Brace,
            record.brace_token.span.join(),
            quote!(#(#members: #checked,)* #rest_checked),
        );
        let tree = quote!(__s::Expr::Struct(&[#((#names, #trees)),*], #rest_tree));
        let known = names
            .into_iter()
            .zip(parts.iter().map(|part| part.facts.clone()))
            .collect();
        parts.extend(rest);
        Out {
            checked: quote!(#path #fields),
            tree,
            facts: Facts {
                fields: known,
                ..Facts::of(&parts)
            },
        }
    }

    fn repeat(&mut self, repeat: &syn::ExprRepeat) -> Out {
        let (item, len, core) = (
            self.expr(&repeat.expr),
            &repeat.len,
            self.core.at(repeat.span()),
        );
        let (item_checked, item_tree) = (&item.checked, &item.tree);
        let (checked, len_tree) = if self.is_computed(len) {
            let Out { checked, tree, .. } = self.length(len);
            (
                quote_spanned!(repeat.span()=> #core::repeat(#item_checked, #checked)),
                tree,
            )
        } else {
            let narrowed = width::narrowed(len);
            let number = self.capture_as(len, quote_spanned!(len.span()=> (#narrowed) as usize));
            let len = self.as_usize(len).unwrap_or_else(|| len.to_token_stream());
            (
                bracketed(
                    Delimiter::Bracket,
                    repeat.span(),
                    quote!(#item_checked; #len),
                ),
                quote!(__s::Expr::Constant(#number)),
            )
        };
        Out {
            checked,
            tree: quote!(__s::Expr::Repeat(&#item_tree, &#len_tree)),
            facts: Facts::of([&item]),
        }
        .on_line(repeat.span())
    }

    /// The computed length of an array.
    pub(super) fn length(&mut self, length: &Expr) -> Out {
        let message = "this length is not a constant; compute it from literals, const parameters and fixed dimensions";
        self.known(length, message)
    }

    /// An expression that lowering must be able to work out.
    pub(super) fn known(&mut self, expr: &Expr, message: &str) -> Out {
        let first = self.used_dimensions.len();
        let out = self.expr(expr);
        if out.facts.is_dynamic {
            return error(expr, message);
        }
        let (core, checked) = (self.core.at(expr.span()), &out.checked);
        let mut dimensions = self.used_dimensions.split_off(first);
        dimensions
            .iter_mut()
            .for_each(|name| name.set_span(name.span().located_at(expr.span())));
        if dimensions.is_empty() {
            out
        } else {
            Out {
                checked: quote_spanned!(expr.span()=> ({ #(#core::fixed::<#dimensions>();)* #checked })),
                ..out
            }
        }
    }
}
