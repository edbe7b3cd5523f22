//! Method calls, and the mistakes in them that the macro can explain.

use proc_macro2::Delimiter;
use quote::quote;
use syn::{Expr, Ident};

use super::calls::Call;
use super::expr::bracketed;
use super::{Out, Translator, checked, error, failed, names, types};
use crate::support::{bare, const_argument, integer, name_of};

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
        for argument in &call.args {
            arguments.push(if takes_numbers || text == "write" { self.operand(argument) } else { self.expr(argument) });
        }
        let (receiver, rest, dot, turbofish) =
            (&arguments[0].checked, checked(&arguments[1..]), call.dot_token, &call.turbofish);
        let rest = bracketed(Delimiter::Parenthesis, call.paren_token.span.join(), quote!(#(#rest),*));
        let checked = quote!(#receiver #dot #name #turbofish #rest);
        let is_on_tensor = self.variable(&call.receiver).is_some_and(|local| local.tensor.is_some())
            && (names::is_writing(&text) || names::is_run_time(&text));
        let mut changed = self.lent(&call.args);
        changed.extend(self.root(&call.receiver).filter(|local| local.can_change).map(|_| &*call.receiver));
        let mut out = self
            .finish_call(call, Call { name, is_method: true, is_from_std, is_on_tensor, checked, arguments, changed });
        if let ("axis" | "extent", Some(dimension)) = (text.as_str(), self.dimension_of(call)) {
            out.facts.is_dynamic = self.is_run_time(&dimension);
        }
        out
    }

    /// The dimension that `x.axis::<N>()` is about, if the signature names it.
    fn dimension_of(&self, call: &syn::ExprMethodCall) -> Option<Ident> {
        let dims = self.variable(&call.receiver)?.tensor.as_ref()?.dims.as_ref()?;
        let axis = integer(&const_argument(call.turbofish.as_ref()?.args.first()?)?)?;
        dims.get(usize::try_from(if axis < 0 { axis + dims.len() as i64 } else { axis }).ok()?)?.clone()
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
                format!("kernels don't support `{method}`; write a `for` loop, over a range if you need the index"),
            ));
        }
        if let ("line" | "line_along" | "write_line" | "splat", Some(size)) =
            (method, call.turbofish.as_ref().and_then(|list| list.args.last()))
            && let Err(error) = types::check_line_size(size)
        {
            return Some(failed(&error));
        }
        self.misused_tensor_method(call, method)
    }
}
