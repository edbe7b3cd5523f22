//! Closures, their calls, and `?`.

use proc_macro2::Span;
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{Expr as Written, Pat, ReturnType, parse_quote_spanned};

use super::pattern::Use;
use super::{Parser, refuse};
use crate::body::tree::{Closure, Expr, Kind, Site};
use crate::body::{library, names};
use crate::support::{bare, is_capitalised, mentions};

impl Parser<'_> {
    pub(super) fn closure(&mut self, written: &syn::ExprClosure) -> syn::Result<Kind> {
        if let Some(keyword) = written.asyncness {
            return refuse(keyword, "kernels don't support `async`");
        }
        self.has_closures = true;
        let mut head = written.clone();
        for input in &mut head.inputs {
            if let Pat::Type(typed) = input {
                self.rewrite_type(&mut typed.ty);
            }
        }
        if let ReturnType::Type(_, output) = &mut head.output {
            self.rewrite_type(output);
        }
        let first = self.scope.locals.len();
        let (label, (params, body)) = self.enclosed(|this| {
            let params = head.inputs.iter().map(|input| match input {
                Pat::Type(typed) => (
                    this.binding(&typed.pat, Use::Declares),
                    Some((*typed.ty).clone()),
                ),
                plain => (this.binding(plain, Use::Declares), None),
            });
            (params.collect(), this.expr(&written.body))
        });
        let mut moved = Vec::new();
        if written.capture.is_some() {
            body.walk(&mut |expr| moved.extend(expr.variable().filter(|&local| local < first)));
            moved.sort_unstable();
            moved.dedup();
        }
        *head.body = Written::Verbatim(quote!());
        // With a result's type, syn would print braces for the missing body.
        let output = std::mem::replace(&mut head.output, ReturnType::Default);
        Ok(Kind::Closure(Box::new(Closure {
            head: quote!(#head #output),
            label,
            params,
            moved,
            body,
        })))
    }

    /// The call of a closure that `call` is, if it is one.
    pub(super) fn invocation(&mut self, call: &syn::ExprCall) -> Option<Kind> {
        let is_closure = match bare(&call.func) {
            // Under `macro_rules!` a variable may only be spelt like the function that is meant.
            Written::Path(path) => {
                self.has_closures
                    && path
                        .path
                        .get_ident()
                        .is_some_and(|name| self.scope.has(name))
            }
            _ => true,
        };
        is_closure.then(|| {
            let parts = self.list([&*call.func].into_iter().chain(&call.args));
            Kind::Invoke(call.paren_token.span.join(), parts)
        })
    }

    /// The last argument of `method`. A function's name there, as in `map(f32::sqrt)`, becomes a
    /// closure that calls it.
    pub(super) fn last_argument(&mut self, method: &str, written: &Written) -> Expr {
        if method.ends_with("_by_key") && library::takes_unary(method) {
            return self.expr(&with_checked_key(written));
        }
        let arity = if library::takes_binary(method) {
            2
        } else {
            usize::from(library::takes_unary(method))
        };
        let (Written::Path(path), 1..) = (bare(written), arity) else {
            return self.argument(written);
        };
        let is_function = path.path.segments.last().is_some_and(|last| {
            !is_capitalised(&last.ident)
                || ["Some", "Ok", "Err"].iter().any(|name| last.ident == name)
        });
        if !is_function
            || path
                .path
                .get_ident()
                .is_some_and(|name| self.scope.has(name))
        {
            return self.expr(written);
        }
        let span = written.span();
        let hidden = Span::mixed_site().located_at(span);
        let params =
            Vec::from_iter((0..arity).map(|place| format_ident!("argument{place}", span = hidden)));
        if let [owner, method] = Vec::from_iter(&path.path.segments)[..]
            && (owner.ident == "Option" || owner.ident == "Result")
            && library::is_of_options(&method.ident.to_string())
            && let [receiver, rest @ ..] = &params[..]
        {
            return self
                .expr(&parse_quote_spanned!(span=> |#(#params),*| #receiver.#method(#(#rest),*)));
        }
        self.expr(&parse_quote_spanned!(span=> |#(#params),*| #path(#(#params),*)))
    }

    /// An argument, which may be the name of a function of the user's, or of a method of numbers.
    pub(super) fn argument(&mut self, written: &Written) -> Expr {
        let Written::Path(path @ syn::ExprPath { qself: None, .. }) = bare(written) else {
            return self.expr(written);
        };
        let is_function =
            match &Vec::from_iter(path.path.segments.iter().map(|segment| &segment.ident))[..] {
                [name] => !is_capitalised(name) && self.may_be_function(name),
                [owner, name] => !is_capitalised(name) && names::is_number(&owner.to_string()),
                _ => false,
            };
        if !is_function {
            return self.expr(written);
        }
        self.node(Site::of(path), Kind::Function(Box::new(path.path.clone())))
    }

    pub(super) fn question_mark(&mut self, written: &syn::ExprTry) -> syn::Result<Kind> {
        let span = written.question_token.span;
        match self.scope.function() {
            Some(label) if label != 0 || !self.header.context.is_kernel() => {
                Ok(Kind::Try(self.child(&written.expr), span, label))
            }
            _ => refuse(
                written.question_token,
                "a kernel returns nothing, so `?` has nothing to return; write `let Some(x) = .. else { return };`",
            ),
        }
    }
}

/// A closure that gives what `written` gives, through the check of a key.
fn with_checked_key(written: &Written) -> Written {
    let span = written.span();
    let check = syn::Ident::new(library::SORT_KEY, span);
    let item = super::sugar::hidden("item", span);
    let Written::Closure(closure) = bare(written) else {
        return parse_quote_spanned!(span=> |#item| #check((#written)(#item)));
    };
    let mut closure = closure.clone();
    let body = &closure.body;
    // A `return` must pass the check too.
    let inner: Written = if mentions(body, &|word| word == "return") {
        parse_quote_spanned!(span=> (|| #body)())
    } else {
        (**body).clone()
    };
    *closure.body = parse_quote_spanned!(inner.span()=> { #check(#inner) });
    closure.into()
}
