//! `#[derive(DeviceValue)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, Variant, parse_quote};

use crate::support::{Core, name_of};

pub fn expand(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let core = Core::find();
    let name = &input.ident;
    let (form, encode, extra) = match &input.data {
        Data::Struct(data) => {
            let members = data.fields.members();
            let values = members.map(|member| quote!(&self.#member));
            let (form, encode) = of_fields(&core, &data.fields, values);
            (form, encode, quote!())
        }
        Data::Enum(data)
            if data
                .variants
                .iter()
                .any(|variant| !variant.fields.is_empty()) =>
        {
            let (form, encode) = of_variants(&core, data);
            (form, encode, quote!())
        }
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| &variant.ident);
            let encode = quote!(_words.push(match *self { #(Self::#variants => Self::#variants as i32 as u32,)* }););
            let extra = quote! {
                #[diagnostic::do_not_recommend]
                impl #core::Compares for #name {}
                #[diagnostic::do_not_recommend]
                impl #core::CastsFrom for #name {}
            };
            (quote!(<i32 as #core::DeviceValue>::__form()), encode, extra)
        }
        Data::Union(data) => {
            return Err(syn::Error::new_spanned(
                data.union_token,
                "kernels don't support unions; use a struct",
            ));
        }
    };
    let decode = decode(&core, &input.data);
    for param in input.generics.type_params_mut() {
        param.bounds.push(parse_quote!(#core::DeviceValue));
    }
    let order = order(&core, &input);
    let (generics, arguments, clauses) = input.generics.split_for_impl();
    Ok(quote! {
        #[diagnostic::do_not_recommend]
        #[allow(clippy::all, clippy::pedantic, unused_qualifications)]
        impl #generics #core::DeviceValue for #name #arguments #clauses {
            fn __form() -> #core::Form {
                #form
            }

            fn __encode(&self, _words: &mut #core::Words) -> ::core::result::Result<(), #core::TooLarge> {
                #encode
                ::core::result::Result::Ok(())
            }

            fn __decode(_words: &mut #core::Unread<'_>) -> ::core::option::Option<Self> {
                #decode
            }
        }

        #[diagnostic::do_not_recommend]
        impl #generics #core::Storable for #name #arguments #clauses {
            type Kind = #core::Values;
        }

        #[diagnostic::do_not_recommend]
        impl #generics #core::Held for #name #arguments #clauses {
            type Lanes = #core::Lanes<1>;
        }
        #extra
        #order
    })
}

/// Lets kernels order the type, if it has an order. A bound with a lifetime may be false.
fn order(core: &Core, input: &DeriveInput) -> TokenStream {
    let name = &input.ident;
    let (generics, arguments, clauses) = input.generics.split_for_impl();
    let own = quote!(#name #arguments);
    let predicates = clauses.iter().flat_map(|clause| &clause.predicates);
    let bounded = quote!(where for<'__any> #own: ::core::cmp::PartialOrd, #(#predicates,)*);
    let classes = [quote!(Ordered), quote!(SortKey)].map(|class| {
        let types = [quote!(#own), quote!(&#own)];
        quote!(#(
            #[diagnostic::do_not_recommend]
            impl #generics #core::#class for #types #bounded {
                type Alike = #core::Derived<#own>;
            }
        )*)
    });
    quote!(#(#classes)* impl #generics #core::HasParts for #own #clauses {})
}

/// The form of `fields`, and the statements that encode them from the references `values`.
fn of_fields(
    core: &Core,
    fields: &Fields,
    values: impl Iterator<Item = TokenStream>,
) -> (TokenStream, TokenStream) {
    // Both uses go through one call, so that a field's error is reported once.
    let codecs = Vec::from_iter(fields.iter().map(|field| codec(core, &field.ty)));
    let names = fields.iter().flat_map(|field| &field.ident).map(name_of);
    let form = match fields {
        Fields::Named(_) => quote!(#core::Form::Struct(::std::vec![#((#names, #codecs.form())),*])),
        _ => quote!(#core::Form::Tuple(::std::vec![#(#codecs.form()),*])),
    };
    (form, quote!(#(#codecs.encode(#values, _words)?;)*))
}

/// As [`of_fields`], for an enum with fields.
fn of_variants(core: &Core, data: &DataEnum) -> (TokenStream, TokenStream) {
    let variants = data.variants.iter().map(|Variant { ident, fields, .. }| {
        let name = name_of(ident);
        let members = fields.members();
        let values = Vec::from_iter((0..fields.len()).map(|place| format_ident!("__field{place}")));
        let (form, encode) = of_fields(core, fields, values.iter().map(|value| quote!(#value)));
        let arm = quote! {
            Self::#ident { #(#members: #values),* } => #core::encode_variant::<Self>(_words, #name, &|_words| {
                #encode
                ::core::result::Result::Ok(())
            })?,
        };
        (quote!((#name, #form)), arm)
    });
    let (forms, arms): (Vec<_>, Vec<_>) = variants.unzip();
    (
        quote!(#core::enum_form(::std::vec![#(#forms),*])),
        quote!(match self { #(#arms)* }),
    )
}

/// The body of `__decode`.
fn decode(core: &Core, data: &Data) -> TokenStream {
    let variants = match data {
        Data::Struct(data) => return decode_fields(core, &quote!(Self), &data.fields),
        Data::Enum(data) => &data.variants,
        Data::Union(_) => return quote!(),
    };
    let has_fields = variants.iter().any(|variant| !variant.fields.is_empty());
    let first = variants.first().map(|variant| name_of(&variant.ident));
    let variants = variants.iter().map(|Variant { ident, fields, .. }| {
        let name = name_of(ident);
        let tag = if has_fields {
            quote!(const { #core::variant_tag(#name) ^ #core::variant_tag(#first) })
        } else {
            quote!(Self::#ident as i32 as u32)
        };
        let variant = decode_fields(core, &quote!(Self::#ident), fields);
        quote!(.or(#variant.filter(|_| __tag == #tag)))
    });
    quote! {
        let __tag = *::core::iter::Iterator::next(_words)?;
        ::core::option::Option::None #(#variants)*
    }
}

/// An `Option` of what `constructor` makes of `fields`. It takes all their words in any case.
fn decode_fields(core: &Core, constructor: &TokenStream, fields: &Fields) -> TokenStream {
    let codecs = fields.iter().map(|field| codec(core, &field.ty));
    let members = fields.members();
    let values = Vec::from_iter((0..fields.len()).map(|place| format_ident!("__field{place}")));
    quote! {
        match (#(#codecs.decode(_words),)*) {
            (#(::core::option::Option::Some(#values),)*) => {
                ::core::option::Option::Some(#constructor { #(#members: #values),* })
            }
            #[allow(unreachable_patterns)]
            _ => ::core::option::Option::None,
        }
    }
}

/// The one place where a type is required to be a `DeviceValue`.
pub fn codec(core: &Core, ty: &syn::Type) -> TokenStream {
    let core = core.at(ty.span());
    quote_spanned!(ty.span()=> #core::codec::<#ty>())
}
