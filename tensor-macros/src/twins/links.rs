//! What leads a call to the twin of a type's function: its path, or its receiver.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{GenericParam, Ident, ReturnType, Signature, parse_quote};

use super::{Twin, drop_default, edited, tag};
use crate::body::{library, types};
use crate::generics::{closure_pointers, with_stand_ins};
use crate::support::{Core, mentions, name_of, param_type, replace_self};

/// The signature of a function for both sides, as the host has it.
pub struct HostSignature {
    name: Ident,
    pub inputs: Vec<TokenStream>,
    pub output: TokenStream,
    /// The type parameter that stands for the result, if that is an `impl Trait`.
    pub opaque: Option<TokenStream>,
    gives_iterator: bool,
    borrows_self: bool,
    /// Its own types and constants, but for closures and iterators.
    generics: Vec<Ident>,
}

impl HostSignature {
    pub fn of(signature: &Signature, self_type: &TokenStream) -> Self {
        let signature = with_stand_ins(signature);
        let output = match &signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => (**ty).clone(),
        };
        let outside = |ty: &syn::Type| replace_self(ty.to_token_stream(), self_type);
        let opaque = mentions(&output, &|name| name == "impl").then(|| quote!(__Opaque));
        Self {
            inputs: signature
                .inputs
                .iter()
                .map(|input| outside(param_type(input)))
                .collect(),
            output: opaque.clone().unwrap_or_else(|| outside(&output)),
            opaque,
            gives_iterator: types::iterator_item(&output).is_some(),
            borrows_self: signature
                .receiver()
                .is_some_and(|receiver| matches!(receiver.reference, Some((_, None)))),
            generics: signature
                .generics
                .params
                .iter()
                .filter_map(name_of_param)
                .collect(),
            name: signature.ident,
        }
    }

    /// A generic that the types of the signature don't show, and what to say of it.
    pub fn unseen_generic(&self) -> Option<(&Ident, String)> {
        let types = || self.inputs.iter().chain([&self.output]);
        let hidden = self
            .generics
            .iter()
            .find(|name| !types().any(|ty| mentions(ty, &|other| other == *name)))?;
        let message = format!(
            "a function for both sides must have `{hidden}` in a parameter's type or in its result"
        );
        Some((hidden, message))
    }

    /// For a function whose parameters are its trait's, and so don't take every lifetime.
    pub fn fix_lifetimes(&mut self) {
        self.inputs = self.inputs.iter().map(with_own_lifetime).collect();
    }

    fn key(&self) -> u64 {
        library::key(&name_of(&self.name))
    }

    /// The inputs and output of a function type. That has no `self` to lend its lifetime to the result.
    fn spelt(&self, inputs: &[TokenStream], output: &TokenStream) -> (TokenStream, TokenStream) {
        let mut inputs = inputs.to_vec();
        let (true, Some(receiver)) = (self.borrows_self, inputs.first_mut()) else {
            return (quote!(#(#inputs),*), output.clone());
        };
        *receiver = with_own_lifetime(receiver);
        (quote!(#(#inputs),*), with_own_lifetime(output))
    }
}

pub fn name_of_param(param: &GenericParam) -> Option<Ident> {
    match param {
        GenericParam::Type(param) => Some(param.ident.clone()),
        GenericParam::Const(param) => Some(param.ident.clone()),
        GenericParam::Lifetime(_) => None,
    }
}

/// `ty`, with `'__self` for each lifetime that is left out.
fn with_own_lifetime(ty: &TokenStream) -> TokenStream {
    let is = |token: Option<&TokenTree>, mark| matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == mark);
    edited(ty.clone(), &|tokens| {
        for place in (0..tokens.len()).rev() {
            let next = tokens.get(place + 1);
            if is(tokens.get(place), '&') && !is(next, '\'') {
                tokens.splice(place..=place, quote!(&'__self));
            } else if is(tokens.get(place), '\'')
                && matches!(next, Some(TokenTree::Ident(name)) if name == "_")
            {
                tokens.splice(place..place + 2, quote!('__self));
            }
        }
    })
}

/// Leads from a path with the function's name and signature to its twin. `original` is its own path.
pub fn by_path(
    core: &Core,
    host: &HostSignature,
    twin: &Twin,
    original: TokenStream,
) -> TokenStream {
    let Twin {
        tag,
        self_type,
        generics,
        clauses,
        ..
    } = twin;
    let (key, opaque) = (host.key(), &host.opaque);
    let (inputs, output) = host.spelt(&host.inputs, &host.output);
    let (own_inputs, own_output) = host.spelt(&twin.inputs, &twin.output);
    let callee = quote!(::core::ops::FnOnce(#inputs) -> #output);
    let pointer =
        quote!(fn(#own_inputs) -> #core::Call<#own_output, #core::TwinOf<__Callee, #tag>>);
    let named = Vec::from_iter(
        twin.owner_generics
            .params
            .iter()
            .chain(&twin.own_generics.params)
            .filter_map(name_of_param),
    );
    let inferred = opaque.as_ref().map(|_| quote!(_));
    quote! {
        impl<'__self, #generics __Owner, __Callee, #opaque> #core::Links<#tag, __Owner, __Callee, #pointer> for #core::Key<#key>
        #clauses __Owner: #core::Owns<#self_type>, __Callee: #callee
        {}
        impl<#generics> #core::Linked for #tag #clauses {
            fn original() -> &'static str {
                // The slot says what outlives what.
                fn name<'__self, #generics __Callee, #opaque>(_: __Callee, _: #core::Slot<fn(#inputs) -> #output>) -> &'static str #clauses __Callee: #callee {
                    ::core::any::type_name::<__Callee>()
                }
                name::<#(#named,)* _, #inferred>(#original, #core::slot())
            }
        }
    }
}

/// Leads from a method's receiver to its twin. The arguments and the result settle its own generics.
pub fn by_receiver(
    core: &Core,
    host: &HostSignature,
    twin: &Twin,
    is_of_trait: bool,
) -> TokenStream {
    let Twin {
        self_type,
        owner_generics,
        own_generics,
        ..
    } = twin;
    let outside = |tokens: TokenStream| replace_self(tokens, self_type);
    let mut shared = Vec::from_iter(owner_generics.params.iter().cloned());
    shared.iter_mut().for_each(drop_default);
    let owner_clauses = outside(owner_generics.where_clause.to_token_stream());
    let (declaration, method) = tag(
        "__Method",
        &[&shared[..], &[parse_quote!(__Arguments)]].concat(),
    );
    let shared_generics = outside(quote!(#(#shared,)*));
    let key = host.key();
    let name = quote!(#core::Name<#key, __OPTION, __NUMBER, __SLICE, __OTHER, __Arguments>);
    let leads = if is_of_trait {
        quote!(#core::OfTrait<#method, #self_type> for #name #owner_clauses {})
    } else {
        quote!(#core::Class<#name, #core::Directly> for #self_type #owner_clauses { type Is = #core::Twinned<#method>; })
    };

    // A twin is the same for all closures of one signature.
    let pointers = closure_pointers(own_generics);
    let is_closure = |name: &Ident| pointers.iter().any(|pointer| pointer.0 == *name);
    let finding = edited(twin.tag.clone(), &|tokens| {
        for token in tokens {
            if let TokenTree::Ident(name) = token
                && let Some((_, pointer)) = pointers.iter().find(|pointer| pointer.0 == *name)
            {
                *token = Group::new(Delimiter::None, outside(quote!(#pointer))).into();
            }
        }
    });
    let mut params = shared;
    params.extend(
        own_generics
            .params
            .iter()
            .filter(|param| !name_of_param(param).is_some_and(|name| is_closure(&name)))
            .cloned(),
    );
    params.sort_by_key(|param| !matches!(param, GenericParam::Lifetime(_)));
    let predicates = [owner_generics, own_generics]
        .into_iter()
        .flat_map(|generics| &generics.where_clause);
    let predicates = predicates
        .flat_map(|clause| &clause.predicates)
        .filter(|predicate| !mentions(predicate, &is_closure));
    let (params, predicates) = (
        outside(quote!(#(#params,)*)),
        outside(quote!(#(#predicates,)*)),
    );

    let is_own = |name: &Ident| host.generics.contains(name);
    let is_shown = |name: &Ident| mentions(&host.output, &|other| other == name);
    let mut free = Vec::new();
    let mut any = || {
        free.push(format_ident!("__Any{}", free.len()));
        free.last().to_token_stream()
    };
    let settles = |ty: &TokenStream| mentions(ty, &|name| is_own(name) && !is_shown(name));
    let arguments = if host.inputs.iter().any(settles) {
        let slots =
            Vec::from_iter(
                host.inputs
                    .iter()
                    .skip(1)
                    .map(|ty| match (settles(ty), any()) {
                        (true, given) => quote!(#core::Slot<(#given, #ty)>),
                        (false, whatever) => whatever,
                    }),
            );
        quote!((#(#slots,)*))
    } else {
        any()
    };
    let result = if mentions(&host.output, &is_own) {
        with_own_lifetime(&host.output)
    } else {
        any()
    };
    let (output, bound) = if host.gives_iterator {
        (
            quote!(#core::Steps<<#result as ::core::iter::Iterator>::Item>),
            quote!(#result: ::core::iter::Iterator),
        )
    } else {
        (result.clone(), quote!())
    };
    let answering = edited(method, &|tokens| {
        if let Some(place) = tokens
            .iter()
            .position(|token| matches!(token, TokenTree::Ident(name) if name == "__Arguments"))
        {
            tokens.splice(place..=place, arguments.clone());
        }
    });
    quote! {
        #declaration
        impl<#shared_generics const __OPTION: bool, const __NUMBER: bool, const __SLICE: u8, const __OTHER: u8, __Arguments> #leads
        impl<'__self, #params #(#free),*> #core::Answers<#result> for #answering where #predicates #bound {
            type Output = #output;
            type Finding = #finding;
        }
    }
}
