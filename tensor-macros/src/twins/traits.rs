//! A trait for both sides. Hidden functions of the trait give the twins of its methods.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{GenericParam, ItemTrait, TraitItem};

use super::host::{for_host, refuse_hardware};
use super::links::{self, HostSignature};
use super::{Original, Twin, conditions};
use crate::body::library;
use crate::errors::Errors;
use crate::source::Owner;
use crate::support::{Core, name_of, quiet};

/// The function that gives an `impl`'s twin of the method with some key. It is required, so rustc
/// prints its name where only one of the two is marked.
fn dispatcher() -> Ident {
    Ident::new("device_fn_host_on_both_trait_and_impl", Span::call_site())
}

fn hidden() -> TokenStream {
    let quiet = quiet();
    quote!(#[doc(hidden)] #quiet #[allow(unused, non_snake_case)])
}

/// The function that gives the twin of `original`, and so has its generics. It starts with `first`.
fn twin_function(original: Original<'_>, first: TokenStream) -> (Ident, Twin, TokenStream) {
    let (core, conditions) = (original.core, conditions(original.attributes));
    let name = format_ident!("__twin_{}", name_of(&original.signature.ident));
    let twin = original.translated();
    let (generics, body, hidden) = (&twin.own_generics, &twin.body, hidden());
    let predicates = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    let function = quote! {
        #conditions #hidden
        fn #name #generics() -> #core::Body where Self: ::core::marker::Sized, #(#predicates,)* {
            #first
            #body
        }
    };
    (name, twin, function)
}

pub fn host_trait(core: &Core, mut definition: ItemTrait, errors: &mut Errors) -> TokenStream {
    let mut owner = Owner::of_trait(&definition);
    // Kernels have no `dyn`.
    if let Some(GenericParam::Type(stand_in)) = owner.generics.params.last_mut() {
        stand_in.bounds = std::mem::take(&mut stand_in.bounds)
            .into_iter()
            .skip(1)
            .collect();
    }
    let (trait_name, arguments) = (&definition.ident, definition.generics.split_for_impl().1);
    let self_type = &owner.self_type;
    let qualified = quote!(<#self_type as #trait_name #arguments>);
    let (dispatcher, hidden) = (dispatcher(), hidden());
    let mut functions = quote! {
        #hidden fn #dispatcher(_: u64) -> ::core::option::Option<#core::Body> where Self: ::core::marker::Sized;
    };
    let mut links = TokenStream::new();
    for item in &mut definition.items {
        let TraitItem::Fn(method) = item else {
            continue;
        };
        if let Some(body) = &mut method.default {
            refuse_hardware(&mut method.attrs, body, errors);
        }
        let signature = &method.sig;
        let host = HostSignature::of(signature, self_type);
        if let Some(error) = host.unseen_generic() {
            errors.add(error.0, error.1);
        }
        let original = Original {
            core,
            owner: owner.clone(),
            attributes: &method.attrs,
            signature,
            // A required method's is never reached.
            body: method
                .default
                .as_ref()
                .map_or(quote!({ loop {} }), ToTokens::to_token_stream),
            is_method: true,
            cycles: Vec::new(),
        };
        let key = library::key(&name_of(&signature.ident));
        let first = quote!(if let ::core::option::Option::Some(body) = <Self as #trait_name #arguments>::#dispatcher(#key) { return body; });
        let (name, twin, function) = twin_function(original, first);
        functions.extend(function);
        let method_name = &signature.ident;
        let mut items = links::by_path(core, &host, &twin, quote!(#qualified::#method_name));
        items.extend(
            signature
                .receiver()
                .map(|_| links::by_receiver(core, &host, &twin, true)),
        );
        let own = twin
            .own_generics
            .params
            .iter()
            .filter_map(links::name_of_param);
        links.extend(twin.beside(
            core,
            &method.attrs,
            quote!(#qualified::#name::<#(#own),*>),
            items,
        ));
    }
    let mut plain: ItemTrait = syn::parse2(for_host(&definition)).unwrap_or(definition);
    plain.items.push(TraitItem::Verbatim(functions));
    quote!(#plain #links)
}

/// The hidden functions of an `impl` whose methods are `originals`.
pub fn implementation<'a>(
    core: &Core,
    originals: impl Iterator<Item = Original<'a>>,
) -> TokenStream {
    let (mut arms, mut functions) = (TokenStream::new(), TokenStream::new());
    for original in originals {
        let key = library::key(&name_of(&original.signature.ident));
        let conditions = conditions(original.attributes);
        let (_, twin, function) = twin_function(original, quote!());
        if twin.own_generics.params.is_empty() {
            let body = twin.body;
            arms.extend(quote!(#conditions #key => ::core::option::Option::Some({ #body }),));
        } else {
            functions.extend(function);
        }
    }
    let (dispatcher, hidden) = (dispatcher(), hidden());
    quote! {
        #hidden fn #dispatcher(__key: u64) -> ::core::option::Option<#core::Body> {
            match __key {
                #arms
                _ => ::core::option::Option::None,
            }
        }
        #functions
    }
}
