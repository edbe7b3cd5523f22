//! Errors with advice, which rustc gives only if a name turns out to mean what the macro suspects.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;

use super::parenthesised;
use crate::body::tree::{Call, Site};
use crate::support::Core;

/// A callee that is the user's function of a well-known name if there is one, and otherwise an error
/// with `label`. rustc's own would suggest `std::cmp::max`, or a look-alike.
///
/// It goes through an import, which rustc calls ambiguous if a helper in a block hides another
/// function of the same name. So it is kept to the names that need it.
pub fn unless_in_scope(core: &Core, call: &Call, path: &syn::ExprPath, label: &str) -> TokenStream {
    let name = &call.name;
    let span = name.span();
    let arguments = path.path.segments.last().map(|last| &last.arguments);
    let message = format!("cannot find function `{}` in this scope", call.text);
    let params = Vec::from_iter((0..call.listed().len()).map(|place| format_ident!("A{place}")));
    let callee = Ident::new("__callee", span);
    // The bound is on a method, since one on the callee would fail wherever its type is mentioned.
    let stand_in = quote_spanned! {span=>
        struct __Missing;
        #[allow(dead_code)]
        impl __Missing {
            fn __found<T, #(#params),*>(self) -> fn(#(#params),*) -> #core::Call<T> where for<'a> #core::Check: InScope<'a> { #core::unreached() }
        }
        #[allow(dead_code)]
        trait __Found: Sized { fn __found(self) -> Self { self } }
        impl<F> __Found for F {}
        #[allow(dead_code, non_upper_case_globals)]
        const #callee: __Missing = __Missing;
    };
    // The empty enum lets the import succeed. It hides the stand-in only if a function comes along with it.
    quote_spanned! {span=>
        ({
            #[diagnostic::on_unimplemented(message = #message, label = #label)]
            #[allow(dead_code)]
            trait InScope<'a> {}
            #[diagnostic::do_not_recommend]
            impl InScope<'_> for #core::Never {}
            #[allow(dead_code)]
            #stand_in
            {
                #[allow(dead_code, non_camel_case_types)]
                enum #name {}
                #[allow(unused_imports)]
                use #name as #callee;
                #callee #arguments.__found()
            }
        })
    }
}

/// `code`, with an error at `site` if the call behind `probe` varies or waits, as the built-in does.
pub fn unless_run_time(
    core: &Core,
    probe: &Ident,
    site: Site,
    message: &str,
    code: TokenStream,
) -> TokenStream {
    let core = core.at(site.first);
    let effects = parenthesised(site.last, quote!(#probe));
    quote_spanned! {site.first=>
        ({
            {
                #[diagnostic::on_unimplemented(message = #message, label = "this is known only at run time")]
                trait IsConstant {}
                #[diagnostic::do_not_recommend]
                impl<T: ::core::marker::Send> IsConstant for T {}
                fn constant(_: impl IsConstant) {}
                constant(#core::effects #effects);
            }
            #code
        })
    }
}

/// `receiver`, or an error at `span` if it is an iterator. Lookup tries the error first.
pub fn unless_iterator(
    core: &Core,
    span: Span,
    message: &str,
    receiver: TokenStream,
) -> TokenStream {
    let core = core.at(span);
    quote_spanned! {span=>
        ({
            #[diagnostic::on_unimplemented(message = #message, label = "this is a method of an iterator")]
            #[allow(dead_code)]
            trait Adapts<'a> {}
            #[diagnostic::do_not_recommend]
            impl Adapts<'_> for #core::Never {}
            #[allow(dead_code)]
            trait Refusal {
                fn get<T>(&self) -> T where for<'a> Self: Adapts<'a> { #core::unreached() }
            }
            impl<T: #core::Iterates> Refusal for #core::Adapted<T> {}
            #core::adapted(#receiver).get()
        })
    }
}
