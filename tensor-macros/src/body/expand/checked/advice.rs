//! Errors with advice, which rustc gives only if a name turns out to mean what the macro suspects.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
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
    let params = vec![quote!(impl Sized); call.listed().len()];
    let callee = Ident::new("__callee", span);
    let stand_in = quote_spanned! {span=>
        fn #callee<T>(#(_: #params),*) -> #core::Call<T> where for<'a> #core::Check: InScope<'a> { #core::unreached() }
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
                #callee #arguments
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
