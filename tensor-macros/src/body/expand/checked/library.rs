//! Calls whose callee returns a plain value: `std`'s, and those that the host can call too.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;

use super::calls::is_from_std;
use super::{Rewriter, parenthesised};
use crate::body::check::{Evident, Sort};
use crate::body::library;
use crate::body::tree::{Call, Callee, Expr, Kind, Qualifier};

impl Rewriter<'_> {
    /// A new variable that carries a type within one call.
    pub(super) fn slot(&mut self, span: Span) -> Ident {
        let slot = format_ident!(
            "__slot{}",
            self.slots.len(),
            span = Span::mixed_site().located_at(span)
        );
        self.slots.push(slot.clone());
        slot
    }

    /// `code`, for rustc to infer from. The borrow checker never sees it.
    fn unreachable(&self, span: Span, code: TokenStream) -> TokenStream {
        let core = self.core.at(span);
        quote_spanned!(span=> #[allow(unreachable_code)] if false { #core::never(); #code; })
    }

    /// A value of the type of `variable`, but with lifetimes of its own. `make` makes one.
    ///
    /// A probe lives as long as the body. It would keep whatever its callee's type borrows, such
    /// as a closure's captures, borrowed for all that time.
    pub(super) fn detached(&self, variable: &Ident, make: &str) -> TokenStream {
        let span = variable.span();
        let core = self.core.at(span);
        let make = Ident::new(make, span);
        let own = Ident::new("__detached", span);
        let link = self.unreachable(span, quote_spanned!(span=> #core::same(#own, #variable)));
        quote_spanned!(span=> { let #own = #core::#make(); #link #own })
    }

    /// The whole of a call that has its own check. `probe` is its probe.
    pub(super) fn special(
        &mut self,
        expr: &Expr,
        call: &Call,
        probe: &Ident,
    ) -> Option<TokenStream> {
        let span = call.name.span();
        let core = self.core.at(span);
        let owner = call.owner().map(Ident::to_string).unwrap_or_default();
        let (check, arguments) = match (&call.callee, &*owner, &*call.text, &call.arguments[..]) {
            (Callee::Method(..), _, "into", [value]) | (_, "From", "from", [value]) => {
                ("into", self.expr(value))
            }
            (Callee::Path(path, qualifier), _, "from", [value])
                if !matches!(qualifier, Qualifier::Bare | Qualifier::Module)
                    && (!matches!(qualifier, Qualifier::Plain)
                        || self.facts.of(value).sort == Sort::Unknown) =>
            {
                let value = self.expr(value);
                let probe = self.detached(probe, "probe");
                return Some(self.check_with(
                    "convert",
                    expr.site,
                    quote_spanned!(span=> #path, 0, #value, #probe),
                ));
            }
            (Callee::Path(..), "", library::SORT_KEY, [key]) => ("sort_key", self.expr(key)),
            (Callee::Method(..), _, "try_into", [value]) => {
                let borrow =
                    matches!(value.bare().kind, Kind::Slice(_)).then(|| quote_spanned!(span=> &));
                let value = self.expr(value);
                ("try_into", quote!(#borrow #value))
            }
            // Method lookup would need the receiver's type at once.
            (Callee::Method(..), _, "min" | "max", all @ [first, _])
            | (Callee::Method(..), _, "clamp", all @ [first, _, _])
                if matches!(
                    self.facts.evident(first),
                    Some(Evident::Literal | Evident::Inferred)
                ) =>
            {
                let all = all.iter().map(|value| self.operand(value));
                ("alike", quote_spanned!(span=> [#(#all),*]))
            }
            (Callee::Path(path, _), "cmp", "min" | "max", all @ [_, _])
                if all
                    .iter()
                    .any(|value| self.facts.of(value).sort == Sort::Unknown) =>
            {
                let all = all.iter().map(|value| self.operand(value));
                ("extreme", quote_spanned!(span=> #path(#(#all),*)))
            }
            (Callee::Path(path, _), "Default", "default", []) => {
                ("any_default", quote_spanned!(span=> #path()))
            }
            (Callee::Path(path, _), _, "default", []) => {
                ("call_default", quote_spanned!(span=> #path()))
            }
            (Callee::Path(path, _), "mem", "replace", _) => {
                let arguments = self.arguments(call, None);
                ("library", quote!(#path #arguments))
            }
            // A kernel's own takes a `u32`. The user's path is mentioned, so that its import is used.
            (Callee::Path(path, _), "array" | "", "from_fn", [item])
                if self.facts.function.has_closures
                    && !matches!(&item.bare().kind, Kind::Closure(closure) if closure.params.is_empty())
                    || matches!(item.kind, Kind::Function(_)) =>
            {
                let item = self.expr(item);
                let mut generics = path.path.segments.last().map(|last| last.arguments.clone());
                if let Some(syn::PathArguments::AngleBracketed(list)) = &mut generics {
                    list.args = list.args.iter().take(2).cloned().collect();
                }
                let names = path.path.segments.iter().map(|segment| &segment.ident);
                let root = path.path.leading_colon;
                let original = quote_spanned!(span=> #root #(#names)::*::<(), 0, fn(usize)>);
                (
                    "call",
                    quote_spanned!(span=> ({ let _ = #original; #core::from_fn #generics })(#item)),
                )
            }
            (Callee::Method(dot, _), _, "clone", [value]) => {
                let value = self.expr(value);
                let name = &call.name;
                let result = self.check_with(
                    "cloned",
                    expr.site,
                    quote_spanned!(span=> #value #dot #name()),
                );
                return Some(quote_spanned!(expr.site.last=> #result.get(#probe)));
            }
            _ => return None,
        };
        Some(self.check_with(check, expr.site, quote!(#arguments, #probe)))
    }

    /// Whether only the receiver's type can tell what `call` is.
    pub(super) fn needs_class(&self, call: &Call, receiver: &Expr) -> bool {
        let is_library = library::is_of_options(&call.text) || library::is_of_slices(&call.text);
        match self.facts.of(receiver).sort {
            Sort::Unknown => true,
            Sort::Plain => {
                // It may be of a trait for both sides.
                let is_unknown = call.namesake.is_none()
                    && library::other_kind(&call.text).is_none()
                    && self.facts.evident(receiver).is_none();
                (is_library || is_unknown) && !is_from_std(call)
                    || library::orders_items(&call.text)
                    || library::other_kind(&call.text) == Some("OF_RANGES")
                    || library::compares(&call.text)
                        && matches!(receiver.bare().kind, Kind::Tuple(_) | Kind::Array(_))
                    || library::takes_positions(&call.text)
            }
            Sort::Memory | Sort::Records => false,
        }
    }

    /// What puts the class of the receiver `code` into `slot`, and the receiver to use after that.
    pub(super) fn classified(
        &self,
        call: &Call,
        is_place: bool,
        code: TokenStream,
        slot: &Ident,
    ) -> [TokenStream; 2] {
        let span = call.name.span();
        let core = self.core.at(span);
        let key = library::key(&call.text);
        let of_options = library::is_of_options(&call.text);
        let of_numbers = is_from_std(call);
        let of_slices: u8 = match &*call.text {
            name if library::compares(name) => 5,
            name if !library::is_of_slices(name) => 0,
            name if name.ends_with("_chunk") => 4,
            name if library::orders_items(name) => 3,
            "get" | "get_mut" if !call.listed().iter().any(is_range) => 2,
            _ => 1,
        };
        let arguments =
            call.listed().iter().map(
                |argument| match self.passed_types.get(&argument.bare().id) {
                    Some(types) => quote!(#types),
                    None => quote_spanned!(span=> ()),
                },
            );
        let other = library::other_kind(&call.text).map_or(quote!(0), |kind| {
            let kind = Ident::new(kind, span);
            quote_spanned!(span=> { #core::methods::#kind })
        });
        let name = quote_spanned!(span=> #core::Name::<#key, #of_options, #of_numbers, #of_slices, #other, _>((#(#arguments,)*)));
        if is_place {
            let note = self.unreachable(
                span,
                quote_spanned!(span=> #core::classify(&#code, #name).into_slot(#slot)),
            );
            [quote_spanned!(span=> { #note }), code]
        } else {
            [
                quote_spanned!(span=> ()),
                quote_spanned!(span=> #core::classify(#code, #name).into_slot(#slot)),
            ]
        }
    }

    /// An argument that a slice's method of this name would take as a `usize`.
    pub(super) fn position(&self, argument: &Expr, code: TokenStream, slot: &Ident) -> TokenStream {
        if matches!(argument.bare().kind, Kind::Borrow(..) | Kind::Closure(_)) {
            return code;
        }
        if is_range(argument) {
            return self.check_with("positions", argument.site, code);
        }
        let code = match self.facts.evident(argument) {
            Some(Evident::Inferred) => {
                self.check_with("settled", argument.site, quote!(#slot, #code))
            }
            _ => code,
        };
        self.check_with("position", argument.site, quote!(#slot, #code, 0))
    }

    /// A function that is passed by its name, as a closure.
    pub(super) fn passed_function(&mut self, expr: &Expr, path: &syn::Path) -> TokenStream {
        let span = expr.site.last;
        let core = self.core.at(span);
        let probe = self.probes.add(expr.id, span);
        let (function, check) = match path.segments.len() {
            1 => (
                self.or_twin(path, quote!(#path)),
                quote_spanned!(span=> own),
            ),
            _ => (quote!(#path), quote_spanned!(span=> built_in)),
        };
        let function = self.check_with("passed_function", expr.site, function);
        quote_spanned!(span=> ({ use #core::Closes as _; #function.#check(#probe) }))
    }

    /// `callee`, or its twin if the function that `path` names has one.
    ///
    /// The import succeeds in any case, but hides the stand-in only if the twin's enum comes along.
    /// A module of the function's name may come instead, which has no `__Twin`.
    pub(super) fn or_twin(&self, path: &syn::Path, callee: TokenStream) -> TokenStream {
        let Some(last) = path.segments.last() else {
            return callee;
        };
        let span = last.ident.span();
        let core = self.core.at(span);
        let root = path.leading_colon;
        let names = Vec::from_iter(path.segments.iter().map(|segment| &segment.ident));
        // rustc would call the import ambiguous, if the function hides another of its name.
        let shield = (names.len() == 1).then(|| quote_spanned!(span=> fn #(#names)*() {}));
        let callee = parenthesised(span, callee);
        quote_spanned! {span=>
            ({
                #[allow(unused_imports)]
                use #core::no_twin::{self as __home, __Twin};
                #[allow(warnings)]
                { #shield use #root #(#names)::* as __home; { use __home::*; __Twin } }
            }).callee #callee
        }
    }
}

/// Whether `expr` is written as a range, with or without an end.
fn is_range(expr: &Expr) -> bool {
    matches!(expr.bare().kind, Kind::Range(..))
        || expr
            .method_call()
            .is_some_and(|(call, _)| call.text == "__without_end")
}
