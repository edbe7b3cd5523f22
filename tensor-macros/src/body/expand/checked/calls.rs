//! Calls. Each is wrapped in a check that its callee runs on a device.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Ident;

use super::{Rewriter, advice, parenthesised};
use crate::body::check::{Evident, Identity, Sort, Suspicion};
use crate::body::tree::{Call, Callee, Expr, Kind, Qualifier, Site};
use crate::body::{foreign, library};
use crate::intrinsics::{self, Home, Intrinsic, Operands};

impl Rewriter<'_> {
    pub(super) fn call(&mut self, expr: &Expr, call: &Call) -> TokenStream {
        let span = call.name.span();
        let variable = self.probes.add(expr.id, span);
        if let Some(code) = self.special(expr, call, &variable) {
            return code;
        }
        let may_borrow = self.facts.function.has_closures
            && !matches!(self.facts.identity(call), Identity::BuiltIn(_));
        let probe = if may_borrow {
            self.detached(&variable, "probe")
        } else {
            quote!(#variable)
        };
        let code = match &call.callee {
            Callee::Method(dot, _) => {
                let receiver = &call.arguments[0];
                let (code, is_place) = self.receiver(expr, call, receiver);
                if self.needs_class(call, receiver) {
                    let slot = self.slot(span);
                    let arguments = self.arguments(call, Some(&slot));
                    let [note, code] = self.classified(call, is_place, code, &slot);
                    let code = self.method(call, code, *dot, arguments);
                    // An error points to this argument.
                    let slot = quote_spanned!(span=> ::core::convert::identity(#slot));
                    return self.check_with(
                        "call_on",
                        expr.site,
                        quote!(#note, #code, #slot, #probe),
                    );
                }
                let arguments = self.arguments(call, None);
                self.method(call, code, *dot, arguments)
            }
            Callee::Path(path, qualifier)
                if is_known_by_result(call, qualifier) && !self.makes_block(call) =>
            {
                let core = self.core.at(span);
                let slot = self.slot(span);
                let detached = self.detached(&slot, "slot");
                let callee = self.callee(call, path, qualifier);
                let callee = self.check_with("named", Site::of(path), quote!(#callee, #detached));
                let callee = self.or_linked(call, path, qualifier, callee);
                let arguments = self.arguments(call, None);
                let is_std = is_from_std(call) || library::is_function(&call.text);
                let is_std = quote_spanned!(span=> #core::IsStd::<#is_std>);
                return self.check_with(
                    "made",
                    expr.site,
                    quote!(#callee #arguments, #is_std, #slot, #probe),
                );
            }
            Callee::Path(path, qualifier) => self.function(call, path, qualifier),
        };
        let check = if is_from_std(call) {
            "call_built_in"
        } else {
            "call"
        };
        self.check_with(check, expr.site, quote!(#code, #probe))
    }

    fn callee(&self, call: &Call, path: &syn::ExprPath, qualifier: &Qualifier) -> TokenStream {
        let advice = matches!(qualifier, Qualifier::Bare)
            .then(|| foreign::call_advice(&call.text, call.listed().len()))
            .flatten();
        let mut callee = match advice {
            Some(advice) => advice::unless_in_scope(self.core, call, path, &advice),
            None => path.into_token_stream(),
        };
        // An import can't name a variable.
        let is_item = match qualifier {
            Qualifier::Module => call.owner().is_some(),
            other => matches!(other, Qualifier::Bare),
        };
        if is_item && call.namesake.is_none() && !may_be_type(call) {
            callee = self.or_twin(&path.path, callee);
        }
        callee
    }

    /// `callee`, or its twin if it is a type's function that has one.
    fn or_linked(
        &self,
        call: &Call,
        path: &syn::ExprPath,
        qualifier: &Qualifier,
        callee: TokenStream,
    ) -> TokenStream {
        let site = Site::of(path);
        let span = site.last;
        let core = self.core.at(span);
        let owner = match (qualifier, call.owner()) {
            (Qualifier::OwnType | Qualifier::Generic, Some(owner)) => {
                quote_spanned!(span=> #core::slot::<#owner>())
            }
            (Qualifier::OtherType, _) => quote_spanned!(span=> ()),
            _ => return callee,
        };
        let key = library::key(&call.text);
        let linking = self.check_with(
            "linking",
            site,
            quote_spanned!(span=> #callee, #core::Key::<#key>, #owner),
        );
        quote_spanned!(span=> #linking.callee())
    }

    fn function(
        &mut self,
        call: &Call,
        path: &syn::ExprPath,
        qualifier: &Qualifier,
    ) -> TokenStream {
        let arguments = self.arguments(call, None);
        let callee = self.callee(call, path, qualifier);
        let callee = self.or_linked(call, path, qualifier, callee);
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

    fn method(
        &mut self,
        call: &Call,
        receiver: TokenStream,
        dot: syn::Token![.],
        arguments: TokenStream,
    ) -> TokenStream {
        let name = &self.method_name(call);
        let core = self.core.at(name.span());
        let turbofish = call.turbofish();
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

    /// The receiver of the call `expr`, and whether that is still a place.
    fn receiver(&mut self, expr: &Expr, call: &Call, receiver: &Expr) -> (TokenStream, bool) {
        let (code, is_converted) = self.converted(call, receiver);
        match self.mistakes.suspected.get(&expr.id) {
            Some((Suspicion::Adaptor, message)) => (
                advice::unless_iterator(self.core, call.name.span(), message, code),
                false,
            ),
            _ => {
                let is_lasting =
                    matches!(receiver.kind, Kind::Constant(_)) && library::lends_items(&call.text);
                (code, (receiver.is_place() || is_lasting) && !is_converted)
            }
        }
    }

    /// A typed index has the methods of a plain number. Also says whether this may be one.
    fn converted(&mut self, call: &Call, receiver: &Expr) -> (TokenStream, bool) {
        if is_from_std(call) && self.is_open_subscript(receiver) {
            let code = self.expr(receiver);
            let subscript = self.check_with("subscript", receiver.site, code);
            return (quote_spanned!(receiver.site.last=> #subscript.get()), true);
        }
        let converts =
            is_from_std(call) && !call.text.starts_with("iter") && self.may_be_index(receiver);
        if matches!(self.facts.identity(call), Identity::BuiltIn(_)) && converts {
            return (self.operand(receiver), true);
        }
        let locals = &self.facts.function.locals;
        self.hides_mutation |= (converts || self.is_extension(call))
            && self.facts.of(receiver).sort == Sort::Unknown
            && receiver.root().is_some_and(|root| locals[root].is_mutable);
        let code = if library::lends_items(&call.text) {
            self.lasting(receiver)
        } else {
            self.counting(receiver)
        };
        if !converts {
            return (code, false);
        }
        // It may be something of the user's, which must not be moved.
        let span = receiver.site.first;
        let core = self.core.at(span);
        (
            quote_spanned!(span=> #core::borrowed_operand(&#code).get()),
            true,
        )
    }

    /// Whether `expr` is a variable that starts as a bare literal, and indexes something.
    fn is_open_subscript(&self, expr: &Expr) -> bool {
        let Some(variable) = expr.variable() else {
            return false;
        };
        let [mut is_open, mut indexes] = [false; 2];
        self.facts
            .function
            .body
            .walk(&mut |other| match &other.kind {
                Kind::Let(declared) if declared.binding.variable == Some(variable) => {
                    let value = declared.value.as_ref();
                    is_open = declared.annotation.is_none()
                        && value.is_some_and(|value| {
                            self.facts.evident(value) == Some(Evident::Literal)
                        });
                }
                Kind::Index(_) => {
                    indexes |=
                        other.children().last().and_then(|index| index.variable()) == Some(variable)
                }
                _ => {}
            });
        is_open && indexes
    }

    /// The brackets after the callee, and what is between them. `slot` has the callee's class.
    pub(super) fn arguments(&mut self, call: &Call, slot: Option<&Ident>) -> TokenStream {
        if let Some(arguments) = self.arguments_of_blocks(call, slot) {
            return arguments;
        }
        let has_positions = call.receiver().is_some() && library::takes_positions(&call.text);
        let arguments = call.listed().iter().enumerate().map(|(place, argument)| {
            let rewrite = |this: &mut Self| this.argument(call, argument);
            let is_position =
                has_positions && (place == 0 || matches!(&*call.text, "swap" | "copy_within"));
            match (self.expects_line(call, place), slot) {
                (Some(is_line), _) => {
                    let code = rewrite(self);
                    self.item(argument, code, is_line)
                }
                (None, Some(slot)) if is_position => {
                    let code = rewrite(self);
                    self.position(argument, code, slot)
                }
                (None, _) => self.in_wanted_width((call, slot), argument, rewrite),
            }
        });
        parenthesised(call.parens, quote!(#(#arguments),*))
    }

    /// Built-ins that take numbers take typed indices as numbers. A user's namesake may want either.
    fn argument(&mut self, call: &Call, argument: &Expr) -> TokenStream {
        let takes_numbers = is_from_std(call)
            || call.receiver().is_some()
                && matches!(call.text.as_str(), "step_by" | "write" | "take" | "skip");
        if !takes_numbers && call.namesake.is_none() {
            return self.as_wanted(argument);
        }
        if !takes_numbers || !self.may_be_index(argument) {
            return self.expr(argument);
        }
        // A trait can give a number or an array a method of the same name.
        let is_ours = match call.receiver() {
            Some(receiver) => self.facts.of(receiver).sort.is_memory(),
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

    /// An argument of a helper or a closure. A typed index is a number, where that is what it takes.
    pub(super) fn as_wanted(&mut self, argument: &Expr) -> TokenStream {
        let code = self.expr(argument);
        if argument.variable().is_none() || !self.may_be_index(argument) {
            return code;
        }
        let span = argument.site.first;
        let core = self.core.at(span);
        quote_spanned!(span=> #core::operand(#code).as_wanted(0))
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
pub(super) fn is_from_std(call: &Call) -> bool {
    let is_free = matches!(
        call.callee,
        Callee::Path(_, Qualifier::Bare | Qualifier::Module)
    );
    call.namesake.is_some_and(Intrinsic::is_from_std)
        || library::is_of_numbers(&call.text) && !is_free
}

/// Whether the callee may be a type's function with a twin, or a namesake of one of `std`'s functions.
fn is_known_by_result(call: &Call, qualifier: &Qualifier) -> bool {
    match qualifier {
        Qualifier::OwnType | Qualifier::OtherType => true,
        Qualifier::Bare | Qualifier::Module => library::is_function(&call.text),
        Qualifier::Plain | Qualifier::Generic | Qualifier::Shared(_) => false,
    }
}

/// Whether the name before the function's may be a type's though it is in lower case, as `vec3` is.
fn may_be_type(call: &Call) -> bool {
    let owner = call.owner().map(Ident::to_string).unwrap_or_default();
    owner.ends_with(|last: char| last.is_ascii_digit())
        || owner.ends_with("_t")
        || call.text == "new" && !owner.is_empty()
}
