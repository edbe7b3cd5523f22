//! Calls of functions, and what all calls share.

use proc_macro2::{Delimiter, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, PathSegment};

use super::expr::bracketed;
use super::{Facts, Out, SharedArray, Translator, checked, error, failed, foreign, names, trees};
use crate::support::{
    bare, const_argument, generic_arguments, is_capitalised, mentions, name_of, spell_type,
};

/// A call, ready to be wrapped in its check.
pub(super) struct Call<'a> {
    pub name: &'a Ident,
    pub is_method: bool,
    /// Whether the callee may be one of `std`'s.
    pub is_from_std: bool,
    /// Whether it is a method of a tensor parameter, none of which waits.
    pub is_on_tensor: bool,
    pub checked: TokenStream,
    /// The receiver comes first.
    pub arguments: Vec<Out>,
    /// The places that the callee may assign to.
    pub changed: Vec<&'a Expr>,
}

impl Translator<'_> {
    pub(super) fn finish_call(&mut self, whole: &impl ToTokens, call: Call<'_>) -> Out {
        let (text, span) = (name_of(call.name), call.name.span());
        let (probe, id) = self.probe(span);
        let is_computation =
            call.is_method && (names::is_pure(&text) || names::is_about_layout(&text));
        let mut facts = Facts::computed(&call.arguments);
        if names::is_unifying(&text) || call.is_method && names::is_about_layout(&text) {
            facts = Facts {
                is_dynamic: names::is_unifying(&text),
                ..Facts::default()
            };
        }
        facts.is_dynamic |= names::is_run_time(&text);
        facts.is_number = names::is_id(&text);
        facts.may_be_index = match text.as_str() {
            "index" | "axis" => true,
            "rev" | "step_by" => call
                .arguments
                .first()
                .is_some_and(|range| range.facts.may_be_index),
            _ => false,
        };
        if !call.is_from_std {
            facts.inputs.push(self.flow.source(&probe));
        }
        if !call.is_from_std && !is_computation && !call.is_on_tensor {
            self.flow.call(&probe, span, text == "barrier");
            if !names::is_writing(&text) && !names::is_run_time(&text) && !names::is_unifying(&text)
            {
                self.flow.arguments(
                    &probe,
                    span,
                    call.arguments.iter().map(|argument| &argument.facts),
                );
            }
            call.changed
                .iter()
                .for_each(|place| self.taint(place, &facts.inputs));
        }
        self.note_feature(&text);
        let (inner, trees, method) = (call.checked, trees(&call.arguments), call.is_method);
        let checked = self.check_with(
            if call.is_from_std {
                "call_built_in"
            } else {
                "call"
            },
            whole,
            quote!(#inner, #probe),
        );
        let tree = quote!(__s::Expr::Call { probe: #id, name: #text, method: #method, args: &[#(#trees),*] });
        Out {
            checked,
            tree,
            facts,
        }
        .on_line(span)
    }

    fn note_feature(&mut self, name: &str) {
        let feature = match name {
            "add_product" => "matrix fragments",
            _ if name.starts_with("subgroup_") => "subgroups (emulated where missing)",
            _ => return,
        };
        if !self.result.features.contains(&feature) {
            self.result.features.push(feature);
        }
    }

    /// The places that a callee can change through its arguments.
    pub(super) fn lent<'e>(&self, arguments: impl IntoIterator<Item = &'e Expr>) -> Vec<&'e Expr> {
        let lent = arguments
            .into_iter()
            .filter_map(|argument| match bare(argument) {
                Expr::Reference(reference) if reference.mutability.is_some() => {
                    Some(&*reference.expr)
                }
                other => self
                    .variable(other)
                    .filter(|local| self.outputs.contains(&local.node))
                    .map(|_| other),
            });
        lent.collect()
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Out {
        let Expr::Path(original) = bare(&call.func) else {
            return error(&call.func, "kernels can only call a function by its name");
        };
        let segments: Vec<&PathSegment> = original.path.segments.iter().collect();
        let Some((last, qualifiers)) = segments.split_last() else {
            return Out::unit();
        };
        let (name, qualifier) = (&last.ident, qualifiers.last());
        let is_own = original.qself.is_none()
            && qualifier.map_or(!self.is_method, |q| self.is_method && q.ident == "Self");
        if is_own && let Some(mistake) = self.reject_recursion(name) {
            return mistake;
        }
        if name == "launch" {
            return error(
                original,
                "a kernel can't launch another; share the code as a `#[device_fn]`",
            );
        }
        if let [root, module] = qualifiers
            && (root.ident == "std" || root.ident == "core")
            && module.ident == "cmp"
        {
            return error(
                original,
                format!(
                    "kernels can't call `cmp::{name}`; maths is in methods, such as `a.max(b)`"
                ),
            );
        }
        let mut path: ExprPath = original.clone();
        let mut length = None;
        for segment in path.path.segments.iter_mut().take(qualifiers.len()) {
            match self.rewrite_segment(segment) {
                Ok(computed) => length = length.or(computed),
                Err(error) => return failed(&error),
            }
            if segment.ident == "usize" {
                segment.ident = Ident::new("u32", segment.ident.span());
            }
        }
        // Only a type can qualify one of `std`'s functions; a module's `max` is the user's own.
        let is_on_type = original.qself.is_some()
            || qualifier.is_some_and(|q| {
                is_capitalised(&q.ident)
                    || ["f32", "f16", "bf16", "i32", "u32", "usize"]
                        .iter()
                        .any(|ty| q.ident == ty)
            });
        let is_from_std = is_on_type && names::is_from_std(&name_of(name));
        let mut arguments: Vec<_> = call
            .args
            .iter()
            .map(|argument| {
                if is_from_std {
                    self.operand(argument)
                } else {
                    self.expr(argument)
                }
            })
            .collect();
        let list = checked(&arguments);
        let list = bracketed(
            Delimiter::Parenthesis,
            call.paren_token.span.join(),
            quote!(#(#list),*),
        );
        let is_bare = qualifier.is_none() && original.qself.is_none() && self.local(name).is_none();
        let callee = is_bare
            .then(|| foreign::callee(self.core, name, &last.arguments, call.args.len()))
            .flatten();
        let callee = callee.unwrap_or_else(|| path.into_token_stream());
        let mut checked = quote!(#callee #list);
        if is_capitalised(name) {
            return self.constructor(name, qualifier.map(|q| &q.ident), checked, &arguments);
        }
        if let Some(shared) = qualifier.filter(|q| q.ident == "Shared") {
            self.note_shared(shared);
        }
        if let Some(length) = length {
            let length = self.length(&length);
            let number = &length.checked;
            checked = quote_spanned!(name.span()=> { let _: u32 = #number; #checked });
            arguments.push(length);
        }
        let changed = self.lent(&call.args);
        self.finish_call(
            call,
            Call {
                name,
                is_method: false,
                is_from_std,
                is_on_tensor: false,
                checked,
                arguments,
                changed,
            },
        )
    }

    /// The error for calling the sibling `callee`, if that leads back to this function.
    pub(super) fn reject_recursion(&self, callee: &Ident) -> Option<Out> {
        let through = if *callee == self.name {
            String::new()
        } else {
            self.cycles
                .contains(&name_of(callee))
                .then(|| format!(" through `{callee}`"))?
        };
        Some(error(
            callee,
            format!(
                "`{}` calls itself{through}, but devices have no call stack; write it as a loop",
                self.name
            ),
        ))
    }

    fn constructor(
        &self,
        name: &Ident,
        qualifier: Option<&Ident>,
        checked: TokenStream,
        arguments: &[Out],
    ) -> Out {
        if ["Some", "Ok", "Err"].iter().any(|variant| name == variant)
            || qualifier.is_some_and(is_capitalised)
        {
            return error(
                name,
                "kernels don't support enums with fields, such as `Option`; use a struct, or a `bool` beside the value",
            );
        }
        let trees = trees(arguments);
        Out {
            checked,
            tree: quote!(__s::Expr::Tuple(&[#(#trees),*])),
            facts: Facts::tuple(arguments),
        }
    }

    fn note_shared(&mut self, shared: &PathSegment) {
        let bytes = match generic_arguments(&shared.arguments)[..] {
            [item, length] if !mentions(item, &|name| name == "_" || name == "usize") => {
                let length =
                    const_argument(length).and_then(|length| self.as_host_constant(&length));
                length.map(|length| quote!((::core::mem::size_of::<#item>() * #length).next_multiple_of(16)))
            }
            _ => None,
        };
        self.result.shared.push(SharedArray {
            span: shared.span(),
            text: spell_type(shared).replacen("::", "", 1),
            bytes,
        });
    }
}
