//! Advice about maths on a type that is only for storage.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Ident;

/// `call`, with an error to fall back on if a storage type lacks the method. rustc's own would
/// suggest importing `num_traits`. Lookup tries `&mut self` last, so any real method wins.
pub fn with_advice(
    core: &TokenStream,
    name: &Ident,
    arity: usize,
    call: TokenStream,
) -> TokenStream {
    let message = format!("`{{Self}}` is only for storage, and has no `{name}`");
    let label = format!(
        "convert it first, as in `(x as f32).{name}({})`",
        if arity > 0 { ".." } else { "" }
    );
    let params = vec![quote!(impl Sized); arity];
    quote_spanned! {name.span()=>
        ({
            #[diagnostic::on_unimplemented(message = #message, label = #label)]
            #[allow(dead_code)]
            trait HasMaths<'a> {}
            #[diagnostic::do_not_recommend]
            impl HasMaths<'_> for #core::Never {}
            #[allow(dead_code)]
            trait Storage {
                fn #name<T>(&mut self, #(_: #params),*) -> #core::Call<T> where for<'a> Self: HasMaths<'a> {
                    #core::unreached()
                }
            }
            impl Storage for #core::bf16 {}
            impl Storage for i8 {}
            impl Storage for u8 {}
            #call
        })
    }
}
