//! `#[derive(DeviceValue)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, parse_quote};

use crate::support::{Core, name_of};

pub fn expand(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let core = Core::find();
    let name = &input.ident;
    let (form, encode, extra) = match &input.data {
        Data::Struct(data) => {
            // Both uses go through one call, so that a field's error is reported once.
            let codecs: Vec<_> = data
                .fields
                .iter()
                .map(|field| codec(&core, &field.ty))
                .collect();
            let members = data.fields.members();
            let names = data
                .fields
                .iter()
                .flat_map(|field| &field.ident)
                .map(name_of);
            let form = match data.fields {
                Fields::Named(_) => {
                    quote!(#core::Form::Struct(::std::vec![#((#names, #codecs.form())),*]))
                }
                _ => quote!(#core::Form::Tuple(::std::vec![#(#codecs.form()),*])),
            };
            (
                form,
                quote!(#(#codecs.encode(&self.#members, _words)?;)*),
                quote!(),
            )
        }
        Data::Enum(data) => {
            if let Some(variant) = data
                .variants
                .iter()
                .find(|variant| !variant.fields.is_empty())
            {
                return Err(syn::Error::new_spanned(
                    &variant.fields,
                    "kernels don't support enums with fields; use a struct",
                ));
            }
            let variants = data.variants.iter().map(|variant| &variant.ident);
            let encode = quote!(_words.push(match *self { #(Self::#variants => Self::#variants as i32 as u32,)* }););
            let extra = quote! {
                #[diagnostic::do_not_recommend]
                impl #core::Compares for #name {}
                #[diagnostic::do_not_recommend]
                impl #core::CastsFrom for #name {}
            };
            (quote!(<i32 as #core::DeviceValue>::form()), encode, extra)
        }
        Data::Union(data) => {
            return Err(syn::Error::new_spanned(
                data.union_token,
                "kernels don't support unions; use a struct",
            ));
        }
    };
    for param in input.generics.type_params_mut() {
        param.bounds.push(parse_quote!(#core::DeviceValue));
    }
    let (generics, arguments, clauses) = input.generics.split_for_impl();
    Ok(quote! {
        #[diagnostic::do_not_recommend]
        #[allow(clippy::all, clippy::pedantic, unused_qualifications)]
        impl #generics #core::DeviceValue for #name #arguments #clauses {
            fn form() -> #core::Form {
                #form
            }

            fn encode(&self, _words: &mut #core::Words) -> ::core::result::Result<(), #core::TooLarge> {
                #encode
                ::core::result::Result::Ok(())
            }
        }
        #extra
    })
}

/// The one place where a type is required to be a `DeviceValue`.
pub fn codec(core: &Core, ty: &syn::Type) -> TokenStream {
    let core = core.at(ty.span());
    quote_spanned!(ty.span()=> #core::codec::<#ty>())
}
