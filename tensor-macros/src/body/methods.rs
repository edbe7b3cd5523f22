//! Method calls, and the mistakes in them that the macro can explain.

use proc_macro2::{Delimiter, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Ident};

use super::calls::Call;
use super::expr::bracketed;
use super::{Evident, Out, Translator, checked, error, failed, names, storage, types};
use crate::support::{bare, const_argument, integer, name_of, spell};

impl Translator<'_> {
    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Out {
        let (name, text) = (&call.method, name_of(&call.method));
        if let Some(mistake) = self.misused_method(call, &text) {
            return mistake;
        }
        let is_from_std = names::is_from_std(&text);
        let takes_numbers = is_from_std || text == "step_by";
        let receiver = if takes_numbers && text != "step_by" && !text.starts_with("iter") {
            self.operand(&call.receiver)
        } else {
            self.expr(&call.receiver)
        };
        let mut arguments = vec![receiver];
        for (place, argument) in call.args.iter().enumerate() {
            let out = if takes_numbers || text == "write" {
                self.operand(argument)
            } else {
                self.expr(argument)
            };
            arguments.push(self.checked_argument(call, place, out));
        }
        let checked = self.checked_method(call, &text, &arguments[0].checked, &arguments[1..]);
        let is_on_tensor = self.tensor(&call.receiver).is_some()
            && (names::is_writing(&text) || names::is_run_time(&text));
        let mut changed = self.lent(&call.args);
        changed.extend(
            self.root(&call.receiver)
                .filter(|local| local.can_change)
                .map(|_| &*call.receiver),
        );
        let mut out = self.finish_call(
            call,
            Call {
                name,
                is_method: true,
                is_from_std,
                is_on_tensor,
                checked,
                arguments,
                changed,
            },
        );
        if let ("axis" | "extent", Some(dimension)) = (text.as_str(), self.dimension_of(call)) {
            out.facts.is_dynamic = self.is_run_time(&dimension);
        }
        out
    }

    /// The argument at `place`, with a check of its own if the receiver evidently decides its type.
    fn checked_argument(&self, call: &syn::ExprMethodCall, place: usize, out: Out) -> Out {
        let method = name_of(&call.method);
        let is_line = match (self.tensor(&call.receiver), method.as_str(), place) {
            (Some((_, tensor)), "write", 0) | (Some((_, tensor)), "get_or", 1) => {
                tensor.has_lines()
            }
            (Some(_), "write_line", 1) => true,
            _ if names::is_between_lines(&method)
                && self.evident(&call.receiver) == Some(Evident::Line) =>
            {
                true
            }
            _ => return out,
        };
        self.item(&call.args[place], out, is_line)
    }

    fn checked_method(
        &self,
        call: &syn::ExprMethodCall,
        method: &str,
        receiver: &TokenStream,
        rest: &[Out],
    ) -> TokenStream {
        let syn::ExprMethodCall {
            dot_token,
            method: name,
            turbofish,
            paren_token,
            ..
        } = call;
        let (rest, core) = (checked(rest), self.core.at(name.span()));
        let list = |tokens| bracketed(Delimiter::Parenthesis, paren_token.span.join(), tokens);
        let arguments = list(quote!(#(#rest),*));
        let plain = quote!(#receiver #dot_token #name #turbofish #arguments);
        match self.evident(&call.receiver) {
            // Method lookup needs the receiver's type at once. A path lets the line's use settle it.
            Some(Evident::Literal | Evident::Inferred) if method == "splat" && rest.is_empty() => {
                let arguments = list(receiver.clone());
                quote_spanned!(name.span()=> #core::InKernel::#name #turbofish #arguments)
            }
            Some(Evident::Stored) if names::is_from_std(method) && method != "to_f32" => {
                storage::with_advice(&core, name, rest.len(), plain)
            }
            _ if names::is_extension(method) => quote_spanned! {name.span()=>
                ({
                    #[allow(unused_imports)]
                    use #core::extensions::#name as _;
                    #[allow(unstable_name_collisions)]
                    let __result = #core::receiver(&#receiver).get() #dot_token #name #turbofish #arguments;
                    __result
                })
            },
            _ => plain,
        }
    }

    /// The dimension that `x.axis::<N>()` is about, if the signature names it.
    fn dimension_of(&self, call: &syn::ExprMethodCall) -> Option<Ident> {
        let dims = self
            .variable(&call.receiver)?
            .tensor
            .as_ref()?
            .dims
            .as_ref()?;
        let axis = integer(&const_argument(call.turbofish.as_ref()?.args.first()?)?)?;
        dims.get(
            usize::try_from(if axis < 0 {
                axis + dims.len() as i64
            } else {
                axis
            })
            .ok()?,
        )?
        .clone()
    }

    /// The mistakes in a method call that the macro can explain better than rustc.
    fn misused_method(&self, call: &syn::ExprMethodCall, method: &str) -> Option<Out> {
        let variable = self.variable(&call.receiver);
        if variable.is_some_and(|local| local.name == "self")
            && let Some(mistake) = self.reject_recursion(&call.method)
        {
            return Some(mistake);
        }
        let is_iterator = matches!(bare(&call.receiver), Expr::Range(_))
            || matches!(bare(&call.receiver), Expr::MethodCall(inner) if ["iter", "iter_mut", "axis", "rev", "step_by"].iter().any(|name| inner.method == name));
        if is_iterator && (names::is_iterating(method) || method == "sum") {
            return Some(error(
                &call.method,
                format!(
                    "kernels don't support `{method}`; write a `for` loop, over a range if you need the index"
                ),
            ));
        }
        if method == "into" && call.args.is_empty() {
            let message = "kernels don't support `into`; convert a number with `as`, or make a line of a scalar with `.splat()`";
            return Some(error(&call.method, message));
        }
        if method != "splat" && self.evident(&call.receiver) == Some(Evident::Literal) {
            let message = format!(
                "`{method}` needs to know this number's type; give a literal a suffix, as in `2.0f32` or `2u32`, \
                 or write `F::from_f32(2.0)`"
            );
            return Some(error(&call.receiver, message));
        }
        if let Some(mistake) = self.misplaced_atomic(call, method) {
            return Some(mistake);
        }
        if let ("line" | "line_along" | "write_line" | "splat", Some(size)) = (
            method,
            call.turbofish.as_ref().and_then(|list| list.args.last()),
        ) && let Err(error) = types::check_line_size(size)
        {
            return Some(failed(&error));
        }
        self.misused_tensor_method(call, method)
    }

    /// The error for `memory[i].fetch_add(..)`, as `std` would have it.
    fn misplaced_atomic(&self, call: &syn::ExprMethodCall, method: &str) -> Option<Out> {
        let Expr::Index(index) = bare(&call.receiver) else {
            return None;
        };
        let memory = self
            .variable(&index.expr)
            .filter(|local| local.tensor.is_some() || local.evident == Some(Evident::Counters))?;
        let values = match method {
            "compare_exchange" => "current, new",
            _ if method.starts_with("fetch_") => "value",
            _ => return None,
        };
        let (name, index) = (&memory.name, spell(&index.index));
        let message = format!(
            "an atomic is a method of the memory, not of an element; write `{name}.{method}({index}, {values})`"
        );
        Some(error(&call.method, message))
    }
}
