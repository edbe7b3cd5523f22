//! One name of `dims!` or `roles!`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Ident, Token, Visibility};

use crate::support::{bare, name_of};

pub struct Declaration {
    root: TokenTree,
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    extent: Option<Expr>,
}

impl Parse for Declaration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (root, _) = (input.parse()?, input.parse::<Token![,]>()?);
        let (attributes, visibility, name) = (
            input.call(Attribute::parse_outer)?,
            input.parse()?,
            input.parse()?,
        );
        let extent = input
            .parse::<Option<Token![=]>>()?
            .map(|_| input.parse())
            .transpose()?;
        Ok(Self {
            root,
            attributes,
            visibility,
            name,
            extent,
        })
    }
}

impl Declaration {
    /// The struct, and `impls` under the same `cfg`.
    fn expand(
        &self,
        kind: &str,
        derives: TokenStream,
        fields: TokenStream,
        impls: TokenStream,
    ) -> TokenStream {
        let Self {
            root,
            attributes,
            visibility,
            name,
            ..
        } = self;
        let conditions = attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"));
        let is_documented = attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("doc"));
        let doc = (!is_documented)
            .then(|| format!("The {kind} `{name}`."))
            .into_iter();
        quote! {
            #(#attributes)*
            #(#[doc = #doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, #derives)]
            #[allow(dead_code)]
            #visibility struct #name #fields;

            #(#conditions)*
            const _: () = {
                #[diagnostic::do_not_recommend]
                impl #root::__private::Declared for #name {}
                #impls
            };
        }
    }
}

pub fn role(declaration: Declaration) -> TokenStream {
    let Declaration { root, name, .. } = &declaration;
    let text = name_of(name);
    let impls = quote! {
        #[diagnostic::do_not_recommend]
        impl #root::Role for #name {
            const NAME: &'static str = #text;
        }
    };
    declaration.expand("role", quote!(Default), quote!(), impls)
}

pub fn dimension(declaration: Declaration) -> TokenStream {
    let Declaration {
        root, name, extent, ..
    } = &declaration;
    let (text, option) = (name_of(name), quote!(::core::option::Option));
    let module = quote!(#root::__private::factors);
    let factors = if extent.is_some() {
        let powers = [2usize, 3, 5, 7].map(|prime| quote!({ #module::power_of(#prime, __EXTENT) }));
        let rest = quote!({ #module::kind_of_rest(__EXTENT) }, { #module::rest_of(__EXTENT) });
        quote!(#module::Factors<#(#powers,)* #module::Rest<#rest>>)
    } else {
        quote!(#module::Unknown)
    };
    let resized = if extent.is_some() {
        quote!(usize)
    } else {
        quote!(Self)
    };
    let dim = |fixed: TokenStream, extent: TokenStream, from_extent: TokenStream| {
        quote! {
            #[diagnostic::do_not_recommend]
            impl #root::Dim for #name {
                const NAME: #option<&'static str> = #option::Some(#text);
                const FIXED: #option<usize> = #fixed;
                type __Factors = #factors;

                #[inline]
                fn extent(self) -> usize {
                    #extent
                }

                fn from_extent(__extent: usize) -> #option<Self> {
                    #from_extent
                }
            }

            #[diagnostic::do_not_recommend]
            impl #root::__private::Stretches for #name {}

            #[diagnostic::do_not_recommend]
            impl #root::__private::Resizable for #name {
                type Resized = #resized;
            }
        }
    };
    let Some(extent) = extent else {
        let dim = dim(
            quote!(#option::None),
            quote!(self.0),
            quote!(#option::Some(Self(__extent))),
        );
        let impls = quote! {
            #dim
            #[diagnostic::do_not_recommend]
            impl<const __L: usize> #root::MultipleOf<__L> for #name {}
        };
        return declaration.expand(
            "run-time dimension",
            quote!(PartialOrd, Ord),
            quote!((#[doc = "The extent."] pub usize)),
            impls,
        );
    };
    let dim = dim(
        quote!(#option::Some(__EXTENT)),
        quote!(__EXTENT),
        quote!((__extent == __EXTENT).then_some(Self)),
    );
    let zero = format!(
        "dimension `{text}` can't be fixed at zero; for an empty tensor, leave out the extent and write `{text}(0)`"
    );
    let huge = format!("dimension `{text}` has more elements than fit in `u32`; split the tensor");
    let [zero, huge] =
        [zero, huge].map(|message| quote_spanned!(bare(extent).span()=> ::core::panic!(#message)));
    let checks = quote! {
        if __EXTENT == 0 { #zero }
        if __EXTENT as u64 > u32::MAX as u64 { #huge }
    };
    let impls = quote! {
        const __EXTENT: usize = #extent;
        #[allow(clippy::all, clippy::pedantic)]
        const _: () = { #checks };
        #dim
        #[diagnostic::do_not_recommend]
        impl #root::FixedDim for #name {
            const EXTENT: usize = __EXTENT;
        }
        #[diagnostic::do_not_recommend]
        impl<const __L: usize> #root::MultipleOf<__L> for #name
        where
            #root::__private::Alignment<{ #root::__private::alignment_of(__EXTENT) }>: #root::__private::Divides<__L>,
        {
        }
    };
    declaration.expand("fixed dimension", quote!(Default), quote!(), impls)
}
