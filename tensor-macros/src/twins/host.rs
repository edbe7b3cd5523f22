//! `#[device_fn(host)]`: the item as it is written, for the host, and a twin of each function.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{ImplItem, ItemFn, ItemImpl, parse_quote};

use super::links::{self, HostSignature};
use super::{Original, Twin, conditions, edited, operator_impl, standalone, traits};
use crate::cycles::Caller;
use crate::errors::Errors;
use crate::intrinsics::{self, Home};
use crate::source::Owner;
use crate::support::{Core, generic_arguments, mentions, name_of, names_in, replace_self};

/// The traits of `std` whose methods get twins as a type's own do. Any other is the user's.
const OF_STD: [&str; 12] = [
    "AsMut",
    "AsRef",
    "Clone",
    "Default",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "Into",
    "IntoIterator",
    "Iterator",
    "Product",
    "Sum",
    "TryFrom",
];

pub fn host_function(core: &Core, mut function: ItemFn, errors: &mut Errors) -> TokenStream {
    refuse_hardware(&mut function.attrs, &mut function.block, errors);
    let plain = for_host(&function);
    let (signature, visibility) = (&function.sig, &function.vis);
    let name = &signature.ident;
    let host = HostSignature::of(signature, &quote!(#name));
    if let Some(error) = host.unseen_generic() {
        errors.add(error.0, error.1);
    }
    let original = Original {
        core,
        owner: Owner {
            self_type: quote!(#name),
            ..Owner::default()
        },
        attributes: &function.attrs,
        signature,
        body: function.block.to_token_stream(),
        is_method: false,
        cycles: Caller::new(name, &function.block, false).cycles_in_file(name),
    };
    let HostSignature {
        inputs,
        output,
        opaque,
        ..
    } = &host;
    let twin = original.twin(|Twin { tag, generics, clauses, inputs: own_inputs, output: own_output, .. }| {
        quote! {
            impl #name {
                pub fn callee<#generics #opaque>(self, _: fn(#(#inputs),*) -> #output) -> fn(#(#own_inputs),*) -> #core::Call<#own_output, #tag> #clauses {
                    #core::unreached()
                }
            }
        }
    });
    let conditions = conditions(&function.attrs);
    quote! {
        #plain
        #conditions #[doc(hidden)]
        #[allow(dead_code, non_camel_case_types, unreachable_pub, missing_debug_implementations, missing_copy_implementations)]
        #visibility enum #name { __Twin }
        #twin
    }
}

/// Unless it `is_for_host`, a `Sum` or a `Product` is the kernels' alone, as an operator is.
pub fn host_impl(
    core: &Core,
    mut block: ItemImpl,
    is_for_host: bool,
    errors: &mut Errors,
) -> TokenStream {
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            refuse_hardware(&mut method.attrs, &mut method.block, errors);
        }
    }
    name_lifetimes(&mut block);
    let plain = for_host(&block);
    if is_iterator(&block) {
        // Whatever else it has must agree with `next`.
        block
            .items
            .retain(|item| !matches!(item, ImplItem::Fn(method) if method.sig.ident != "next"));
    }
    if let Some(twins) = operator_impl(core, &block) {
        return quote!(#plain #twins);
    }
    let methods = Vec::from_iter(block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(standalone(method, &block)),
        _ => None,
    }));
    let callers = Vec::from_iter(
        methods
            .iter()
            .map(|method| Caller::new(&method.sig.ident, &method.block, true)),
    );
    let originals = methods
        .iter()
        .zip(&callers)
        .map(|(method, caller)| Original {
            core,
            owner: Owner::of(&block),
            attributes: &method.attrs,
            signature: &method.sig,
            body: method.block.to_token_stream(),
            is_method: true,
            cycles: caller.cycles_among(&callers),
        });
    if implemented(&block).is_some_and(|last| !OF_STD.iter().any(|name| last.ident == name)) {
        let twins = traits::implementation(core, originals);
        let mut plain = syn::parse2(plain).unwrap_or_else(|_| block.clone());
        plain.items.push(ImplItem::Verbatim(twins));
        return plain.into_token_stream();
    }
    if !is_for_host && total(&block).is_some() {
        let import = block
            .trait_
            .iter()
            .map(|implemented| super::operators::import(&implemented.1));
        let twins = originals
            .map(|original| original.twin(|twin| for_std(core, &block, twin).to_token_stream()));
        return quote!(#(#import)* #(#twins)*);
    }
    let twins = originals.map(|original| {
        let signature = original.signature;
        let mut host = HostSignature::of(signature, &block.self_ty.to_token_stream());
        if implemented(&block).is_some_and(|last| last.ident == "TryFrom") {
            host.fix_lifetimes();
        }
        if let Some(error) = host.unseen_generic() {
            errors.add(error.0, error.1);
        }
        original.twin(|twin| {
            let self_type = &twin.self_type;
            let name = &signature.ident;
            let implemented = block
                .trait_
                .iter()
                .map(|implemented| replace_self(implemented.1.to_token_stream(), self_type));
            let by_path = links::by_path(
                core,
                &host,
                twin,
                quote!(<#self_type #(as #implemented)*>::#name),
            );
            let by_receiver = signature
                .receiver()
                .map(|_| links::by_receiver(core, &host, twin, false));
            let for_std = for_std(core, &block, twin);
            quote!(#by_path #by_receiver #for_std)
        })
    });
    quote!(#plain #(#twins)*)
}

/// Gives a name to each `'_` in the block's type, which twins repeat where that can't be written.
fn name_lifetimes(block: &mut ItemImpl) {
    let named = edited(block.self_ty.to_token_stream(), &|tokens| {
        for place in 1..tokens.len() {
            if let [TokenTree::Punct(mark), TokenTree::Ident(name)] = &mut tokens[place - 1..=place]
                && mark.as_char() == '\''
                && name == "_"
            {
                *name = syn::Ident::new("__anonymous", Span::call_site());
            }
        }
    });
    if mentions(&named, &|name| name == "__anonymous")
        && let Ok(named) = syn::parse2(named)
    {
        *block.self_ty = named;
        block.generics.params.insert(0, parse_quote!('__anonymous));
        block.attrs.push(parse_quote!(#[allow(clippy::elidable_lifetime_names, clippy::needless_lifetimes, single_use_lifetimes)]));
    }
}

fn implemented(block: &ItemImpl) -> Option<&syn::PathSegment> {
    block.trait_.as_ref()?.1.segments.last()
}

/// What leads to `twin` from the methods of `std` that call it.
fn for_std(core: &Core, block: &ItemImpl, twin: &Twin) -> Option<TokenStream> {
    let Twin {
        tag,
        self_type,
        generics,
        clauses,
        ..
    } = twin;
    let implemented = implemented(block)?;
    if is_iterator(block) {
        return Some(
            quote!(impl<#generics> #core::OwnIterator for #self_type #clauses { type Next = #tag; }),
        );
    }
    let link = if let Some(is_product) = total(block) {
        let item = generic_arguments(&implemented.arguments)
            .first()
            .map_or(quote!(Self), |item| quote!(#item));
        let item = replace_self(item, self_type);
        quote!(#core::Summand<#self_type, #is_product> for #item #clauses { type Finding = #tag; })
    } else if implemented.ident == "TryFrom" {
        let from = twin.inputs.first()?;
        let error = block.items.iter().find_map(|item| match item {
            ImplItem::Type(error) => Some(&error.ty),
            _ => None,
        })?;
        quote!(#core::TriesFrom<#from> for #self_type #clauses { type Error = #error; type Finding = #tag; })
    } else {
        return None;
    };
    Some(quote!(#[diagnostic::do_not_recommend] impl<#generics> #link))
}

/// Whether `block` implements `std`'s `Product` or else its `Sum`, as far as its text tells.
pub fn total(block: &ItemImpl) -> Option<bool> {
    let name = &implemented(block)?.ident;
    ((name == "Sum" || name == "Product") && mentions(block, &|name| name == "Iterator"))
        .then(|| name == "Product")
}

/// Whether `block` implements `std`'s `Iterator`, as far as its text tells.
pub fn is_iterator(block: &ItemImpl) -> bool {
    let has_item = |item: &ImplItem| matches!(item, ImplItem::Type(ty) if ty.ident == "Item");
    implemented(block).is_some_and(|last| last.ident == "Iterator")
        && block.items.iter().any(has_item)
}

/// Reports the first call of something that only a device has, and then empties `body`.
pub(super) fn refuse_hardware(
    attributes: &mut Vec<syn::Attribute>,
    body: &mut syn::Block,
    errors: &mut Errors,
) {
    let callees = Caller::new(&parse_quote!(any), body, false);
    let is_hardware = |name: &syn::Ident| {
        let text = name_of(name);
        let is_built_in = intrinsics::find(&text).is_some_and(|row| row.home == Home::Free)
            || text.starts_with("workgroup_");
        is_built_in && callees.calls(&text) || text == "Shared"
    };
    if let Some(name) = names_in(&*body).into_iter().find(is_hardware) {
        errors.add(&name, format!("the host has no `{name}`, so a function for both sides can't use it; pass in what it gives, or write a plain `#[device_fn]`"));
        attributes.push(parse_quote!(#[allow(unused)]));
        *body = parse_quote!({ loop {} });
    }
}

/// `item` without the attributes that only kernels know.
pub(super) fn for_host(item: &impl ToTokens) -> TokenStream {
    edited(item.to_token_stream(), &|tokens| {
        for place in (0..tokens.len()).rev() {
            if let [TokenTree::Punct(pound), TokenTree::Group(group), ..] = &tokens[place..]
                && pound.as_char() == '#'
                && group.delimiter() == Delimiter::Bracket
                && matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(name)) if name == "unroll" || name == "device_fn")
            {
                tokens.drain(place..place + 2);
            }
        }
    })
}
