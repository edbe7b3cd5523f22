//! `#[device_fn(host)]`: the item as it is written, for the host, and a twin of each function.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    GenericArgument, GenericParam, Generics, ImplItem, ItemFn, ItemImpl, PathArguments, ReturnType,
    Signature, Type, TypeParamBound, WherePredicate, parse_quote,
};

use super::{Original, Twin, edited, operator_impl, owner, standalone};
use crate::body::{library, types};
use crate::cycles::Caller;
use crate::device_fn::name_anonymous_generics;
use crate::errors::Errors;
use crate::intrinsics::{self, Home};
use crate::source::Owner;
use crate::support::{
    Core, mentions, name_of, names_in, param_type, spell_type, type_ident, type_parts,
};

pub fn host_function(core: &Core, mut function: ItemFn, errors: &mut Errors) -> TokenStream {
    refuse_hardware(&mut function.attrs, &mut function.block, errors);
    let mut signature = function.sig.clone();
    name_anonymous_generics(&mut signature);
    let plain = for_host(&function);
    if let Some(hidden) = unseen_generic(&signature) {
        let message = format!(
            "a function for both sides must have `{hidden}` in a parameter's type or in its result"
        );
        errors.add(hidden, message);
    }
    let name = &signature.ident;
    let visibility = &function.vis;
    let inputs = signature.inputs.iter();
    let inputs = inputs.map(|input| for_any_caller(param_type(input), &signature.generics));
    let is_opaque = mentions(&signature.output, &|name| name == "impl");
    let opaque = is_opaque.then(|| quote!(__Opaque));
    let output = match &opaque {
        Some(opaque) => quote!(-> #opaque),
        None => signature.output.to_token_stream(),
    };
    let original = Original {
        core,
        owner: Owner {
            generics: signature.generics.clone(),
            self_type: quote!(#name),
            import: quote!(),
        },
        attributes: &function.attrs,
        signature: &signature,
        body: function.block.to_token_stream(),
        is_method: false,
        cycles: Caller::new(name, &function.block, false).cycles_in_file(name),
    };
    let twin = original.twin(|Twin { tag, generics, clauses, inputs: own_inputs, output: own_output, .. }| {
        quote! {
            impl #name {
                pub fn callee<#generics #opaque>(self, _: fn(#(#inputs),*) #output) -> fn(#(#own_inputs),*) -> #core::Call<#own_output, #tag> #clauses {
                    #core::unreached()
                }
            }
        }
    });
    let conditions = function
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"));
    quote! {
        #plain
        #(#conditions)* #[doc(hidden)]
        #[allow(dead_code, non_camel_case_types, unreachable_pub, missing_debug_implementations, missing_copy_implementations)]
        #visibility enum #name { __Twin }
        #twin
    }
}

/// A type that the host's function takes in place of `ty`, whatever closure or iterator a kernel
/// passes. Those have `u32` where the host's have `usize`.
fn for_any_caller(ty: &Type, generics: &Generics) -> TokenStream {
    if let Some(item) = types::iterator_item(ty) {
        return quote!(::core::iter::Empty<#item>);
    }
    let inline = generics
        .type_params()
        .map(|param| (Some(&param.ident), &param.bounds));
    let clauses = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    let clauses = clauses.filter_map(|predicate| match predicate {
        WherePredicate::Type(predicate) => {
            Some((type_ident(&predicate.bounded_ty), &predicate.bounds))
        }
        _ => None,
    });
    let mut tokens = ty.to_token_stream();
    for (name, bounds) in inline.chain(clauses) {
        for bound in bounds {
            if let TypeParamBound::Trait(bound) = bound
                && let Some(PathArguments::Parenthesized(signature)) =
                    bound.path.segments.last().map(|last| &last.arguments)
            {
                tokens = edited(tokens, &|tokens| {
                    for token in tokens {
                        if matches!(token, TokenTree::Ident(word) if Some(&*word) == name) {
                            *token = Group::new(Delimiter::None, quote!(fn #signature)).into();
                        }
                    }
                });
            }
        }
    }
    tokens
}

pub fn host_impl(core: &Core, mut block: ItemImpl, errors: &mut Errors) -> TokenStream {
    let mut callers = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            refuse_hardware(&mut method.attrs, &mut method.block, errors);
            callers.push(Caller::new(&method.sig.ident, &method.block, true));
        }
    }
    let plain = for_host(&block);
    if let Some(twins) = operator_impl(core, &block) {
        return quote!(#plain #twins);
    }
    let methods = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(standalone(method, &block)),
        _ => None,
    });
    let twins = methods.zip(&callers).map(|(method, caller)| {
        let signature = &method.sig;
        if let Err(error) = check_method(signature, &block.self_ty) {
            return error.into_compile_error();
        }
        let original = Original {
            core,
            owner: owner(&block, signature),
            attributes: &method.attrs,
            signature,
            body: method.block.to_token_stream(),
            is_method: true,
            cycles: caller.cycles_among(&callers),
        };
        original.twin(|twin| link_method(core, &block, signature, twin))
    });
    quote!(#plain #(#twins)*)
}

/// Leads from a method's receiver, or from a constructor's result, to its twin.
fn link_method(core: &Core, block: &ItemImpl, signature: &Signature, twin: &Twin) -> TokenStream {
    let Twin {
        tag,
        self_type,
        generics,
        clauses,
        ..
    } = twin;
    let name = &signature.ident;
    let key = library::key(&name_of(name));
    if signature.receiver().is_some() {
        return quote! {
            impl<#generics const __OPTION: bool, const __NUMBER: bool, const __SLICE: u8>
                #core::Class<#core::Name<#key, __OPTION, __NUMBER, __SLICE>, #core::Directly> for #self_type #clauses
            {
                type Is = #core::Known<#tag>;
            }
        };
    }
    let implemented = block.trait_.iter().map(|implemented| &implemented.1);
    quote! {
        impl<#generics> #core::Constructor for #tag #clauses {
            fn original() -> &'static str {
                ::core::any::type_name_of_val(&<#self_type #(as #implemented)*>::#name)
            }
        }
        #[diagnostic::do_not_recommend]
        impl<#generics __Callee, const __IS_STD: bool> #core::Made<#key, __IS_STD, __Callee> for #self_type #clauses {
            type Output = Self;
            type Finding = #core::TwinOf<__Callee, #tag>;
            type Waits = #core::No;
            type Varies = #core::No;
        }
    }
}

/// Refuses a function of an `impl` block whose twin a call could not find.
fn check_method(signature: &Signature, self_type: &Type) -> syn::Result<()> {
    let is_generic = signature.generics.params.len() > signature.generics.lifetimes().count()
        || mentions(&signature.inputs, &|name| name == "impl");
    let problem = if is_generic {
        "can't have generics of its own"
    } else if mentions(&signature.inputs, &|name| name == "usize") {
        "can't take a `usize`, which is a `u32` in kernels"
    } else if signature.receiver().is_none() && !makes(&signature.output, self_type) {
        "must take `self` or return `Self`"
    } else {
        return Ok(());
    };
    let message = format!(
        "in an `impl` block, a function for both sides {problem}; make `{}` a free function",
        signature.ident
    );
    Err(syn::Error::new(signature.ident.span(), message))
}

/// Whether `output` is `self_type`, or an `Option` or a `Result` of it.
fn makes(output: &ReturnType, self_type: &Type) -> bool {
    let ReturnType::Type(_, ty) = output else {
        return false;
    };
    let held = type_parts(ty).and_then(|(name, arguments)| match arguments.first() {
        Some(GenericArgument::Type(held)) if name == "Option" || name == "Result" => Some(held),
        _ => None,
    });
    let made = spell_type(held.unwrap_or(ty));
    made == "Self" || made == spell_type(self_type)
}

/// A generic that the types of the signature don't show.
fn unseen_generic(signature: &Signature) -> Option<&syn::Ident> {
    let mut seen = names_in(&signature.inputs);
    seen.extend(names_in(&signature.output));
    // A closure's bound shows the types in its own signature.
    seen.extend(
        signature
            .generics
            .type_params()
            .flat_map(|param| names_in(&param.bounds)),
    );
    let names = signature
        .generics
        .params
        .iter()
        .filter_map(|param| match param {
            GenericParam::Type(param) => Some(&param.ident),
            GenericParam::Const(param) => Some(&param.ident),
            GenericParam::Lifetime(_) => None,
        });
    names.into_iter().find(|name| {
        !seen.contains(name) && !mentions(&signature.generics.where_clause, &|other| other == *name)
    })
}

/// Reports the first call of something that only a device has, and then empties `body`.
fn refuse_hardware(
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
fn for_host(item: &impl ToTokens) -> TokenStream {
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
