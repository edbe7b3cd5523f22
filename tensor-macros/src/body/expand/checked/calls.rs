//! Calls. Each is wrapped in a check that its callee runs on a device.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

use super::{Rewriter, advice, parenthesised};
use crate::body::check::{Evident, Identity, Sort, Suspicion};
use crate::body::foreign;
use crate::body::tree::{Call, Callee, Expr, Qualifier};
use crate::intrinsics::{self, Home, Intrinsic, Operands};

impl Rewriter<'_> {
    pub(super) fn call(&mut self, expr: &Expr, call: &Call) -> TokenStream {
        let code = match &call.callee {
            Callee::Method(dot, _) => self.method(expr, call, *dot),
            Callee::Path(path, qualifier) => self.function(call, path, qualifier),
        };
        let probe = self.probes.add(expr.id, call.name.span());
        let check = if is_from_std(call) {
            "call_built_in"
        } else {
            "call"
        };
        self.check_with(check, expr.site, quote!(#code, #probe))
    }

    fn function(
        &mut self,
        call: &Call,
        path: &syn::ExprPath,
        qualifier: &Qualifier,
    ) -> TokenStream {
        let arguments = self.arguments(call);
        let advice = matches!(qualifier, Qualifier::Bare)
            .then(|| foreign::call_advice(&call.text, call.listed().len()))
            .flatten();
        let callee = match advice {
            Some(advice) => advice::unless_in_scope(self.core, call, path, &advice),
            None => path.into_token_stream(),
        };
        match call
            .arguments
            .last()
            .filter(|_| call.shared().is_some_and(|array| array.is_computed))
        {
            Some(length) => {
                let length = self.expr(length);
                quote_spanned!(call.name.span()=> { let _: u32 = #length; #callee #arguments })
            }
            None => quote!(#callee #arguments),
        }
    }

    fn method(&mut self, expr: &Expr, call: &Call, dot: syn::Token![.]) -> TokenStream {
        let name = &call.name;
        let core = self.core.at(name.span());
        let turbofish = call.turbofish();
        let mut receiver = call
            .receiver()
            .map(|receiver| self.receiver(call, receiver))
            .unwrap_or_default();
        if let Some((Suspicion::Adaptor, message)) = self.mistakes.suspected.get(&expr.id) {
            receiver = advice::unless_iterator(self.core, name.span(), message, receiver);
        }
        let arguments = self.arguments(call);
        let plain = quote!(#receiver #dot #name #turbofish #arguments);
        match call
            .receiver()
            .and_then(|receiver| self.facts.evident(receiver))
        {
            // Method lookup needs the receiver's type at once. A path lets the line's use settle it.
            Some(Evident::Literal | Evident::Inferred)
                if call.text == "splat" && call.listed().is_empty() =>
            {
                let arguments = parenthesised(call.parens, receiver);
                quote_spanned!(name.span()=> #core::InKernel::#name #turbofish #arguments)
            }
            _ if self.is_extension(call) => {
                quote_spanned! {name.span()=>
                    ({
                        #[allow(unused_imports)]
                        use #core::extensions::#name as _;
                        #[allow(unstable_name_collisions)]
                        let __result = #core::receiver(&#receiver).get() #dot #name #turbofish #arguments;
                        __result
                    })
                }
            }
            _ => plain,
        }
    }

    /// A typed index has the methods of a plain number.
    fn receiver(&mut self, call: &Call, receiver: &Expr) -> TokenStream {
        let converts =
            is_from_std(call) && !call.text.starts_with("iter") && self.may_be_index(receiver);
        if matches!(self.facts.identity(call), Identity::BuiltIn(_)) && converts {
            return self.operand(receiver);
        }
        let locals = &self.facts.function.locals;
        self.hides_mutation |= (converts || self.is_extension(call))
            && self.facts.of(receiver).sort == Sort::Unknown
            && receiver.root().is_some_and(|root| locals[root].is_mutable);
        let code = self.expr(receiver);
        if !converts {
            return code;
        }
        // It may be something of the user's, which must not be moved.
        let span = receiver.site.first;
        let core = self.core.at(span);
        quote_spanned!(span=> #core::borrowed_operand(&#code).get())
    }

    /// The brackets after the callee, and what is between them.
    fn arguments(&mut self, call: &Call) -> TokenStream {
        let arguments = call.listed().iter().enumerate().map(|(place, argument)| {
            let code = self.argument(call, argument);
            match self.expects_line(call, place) {
                Some(is_line) => self.item(argument, code, is_line),
                None => code,
            }
        });
        parenthesised(call.parens, quote!(#(#arguments),*))
    }

    /// Built-ins that take numbers take typed indices as numbers. A user's namesake may want either.
    fn argument(&mut self, call: &Call, argument: &Expr) -> TokenStream {
        let takes_numbers = is_from_std(call)
            || call.receiver().is_some() && matches!(call.text.as_str(), "step_by" | "write");
        if !takes_numbers || !self.may_be_index(argument) {
            return self.expr(argument);
        }
        // A trait can give a number or an array a method of the same name.
        let is_ours = match call.receiver() {
            Some(receiver) => self.facts.of(receiver).sort == Sort::Memory,
            None => matches!(self.facts.identity(call), Identity::BuiltIn(_)),
        };
        if is_ours {
            return self.operand(argument);
        }
        let span = argument.site.first;
        let core = self.core.at(span);
        let code = self.expr(argument);
        quote_spanned!(span=> #core::operand(#code).as_expected(0))
    }

    /// Whether the method may be one that needs no import. Only code that names `bf16` pays for its.
    fn is_extension(&self, call: &Call) -> bool {
        call.namesake.is_some_and(|row| row.home == Home::Ext)
            || self.facts.function.names_bf16 && intrinsics::extends_bf16(&call.text)
    }

    /// Whether the argument at `place` must be a line or a number, if the receiver evidently decides.
    fn expects_line(&self, call: &Call, place: usize) -> Option<bool> {
        let receiver = call.receiver()?;
        match (self.facts.tensor(receiver), call.text.as_str(), place) {
            (Some((_, tensor)), "write", 0) | (Some((_, tensor)), "get_or", 1) => {
                Some(tensor.has_lines())
            }
            (Some(_), "write_line", 1) => Some(true),
            _ => {
                let is_between_lines = call.namesake?.operands == Operands::Alike
                    && self.facts.evident(receiver) == Some(Evident::Line);
                is_between_lines.then_some(true)
            }
        }
    }
}

/// Whether the callee may return a plain value.
fn is_from_std(call: &Call) -> bool {
    call.namesake.is_some_and(Intrinsic::is_from_std)
}
