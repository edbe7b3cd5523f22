//! Twins: the kernels' copies of functions whose own signatures return plain values.
//!
//! That is so for `#[device_fn(host)]`, and for `std`'s operator traits. A twin is checked and
//! lowered as a kernel's body is. `tensor-core`'s `lang::check` says how a call finds it.

mod host;
mod operators;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Block, FnArg, GenericParam, Generics, Ident, Pat, ReturnType, Signature, Type,
    parse_quote,
};

pub use host::{host_function, host_impl};
pub use operators::operator_impl;

use crate::body::{Context, Header, Parser, translate};
use crate::source::{Owner, assemble};
use crate::support::{Core, quiet, replace_self};

/// What `self` is called in a twin, which takes no arguments.
pub const TWIN_SELF: &str = "__self";

/// A function that is to have a twin.
struct Original<'a> {
    core: &'a Core,
    /// For a free function, its enum, with the function's generics.
    owner: Owner,
    attributes: &'a [Attribute],
    signature: &'a Signature,
    body: TokenStream,
    is_method: bool,
    /// The siblings that call it in turn.
    cycles: Vec<String>,
}

/// What the items that lead to a twin are made of.
struct Twin {
    /// The type that stands for it.
    tag: TokenStream,
    self_type: TokenStream,
    /// Each is followed by a comma.
    generics: TokenStream,
    clauses: TokenStream,
    /// As kernels see them.
    inputs: Vec<TokenStream>,
    output: TokenStream,
}

impl Original<'_> {
    /// The twin, and beside it the items that `lead_to` gives.
    fn twin(mut self, lead_to: impl FnOnce(&Twin) -> TokenStream) -> TokenStream {
        let core = self.core;
        let header = Header {
            is_method: self.is_method,
            cycles: std::mem::take(&mut self.cycles),
            ..Header::new(
                &self.signature.ident,
                Context::TraitMethod,
                &[&self.owner.generics],
            )
        };
        let mut parser = Parser::new(core, header);
        parser.rewrite_bounds(&mut self.owner.generics);
        let mut output: Type = match &self.signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => (**ty).clone(),
        };
        parser.rewrite_type(&mut output);
        let mut inputs = Vec::new();
        for input in &self.signature.inputs {
            let (pattern, mut ty) = parameter(input);
            parser.rewrite_type(&mut ty);
            parser.twin_parameter(&pattern, &ty, matches!(input, FnArg::Receiver(_)));
            inputs.push(self.outside(&ty));
        }
        let body = syn::parse2::<Block>(renamed(self.body.clone()));
        let translation = translate(core, &parser.finish(&body, Some(output.clone())));
        let (statements, source) = assemble(core, &translation, &Generics::default(), &self.owner);

        let (declaration, tag) = tag(&self.owner.generics);
        let params = self.owner.generics.params.iter();
        let twin = Twin {
            tag,
            self_type: self.owner.self_type.clone(),
            generics: self.outside(&quote!(#(#params,)*)),
            clauses: self.outside(&self.owner.generics.where_clause),
            inputs,
            output: self.outside(&output),
        };
        let links = lead_to(&twin);
        let Twin {
            tag,
            self_type,
            generics,
            clauses,
            ..
        } = twin;
        let conditions = self
            .attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"));
        let quiet = quiet();
        quote! {
            #(#conditions)* #quiet #[allow(unused, non_snake_case, missing_docs)]
            const _: () = {
                #declaration
                impl<#generics> #core::Twin<#tag> for #self_type #clauses {
                    fn body() -> #core::Body {
                        #statements
                        #core::kernel_body(#source)
                    }
                }
                impl<#generics> #core::Findings for #tag #clauses {
                    fn collect(findings: &mut ::std::vec::Vec<#core::Finding>) {
                        findings.push(#core::Finding::Helper(<#self_type as #core::Twin<Self>>::body));
                    }
                }
                #links
            };
        }
    }

    /// `tokens`, for use where `Self` means something else.
    fn outside(&self, tokens: &impl ToTokens) -> TokenStream {
        replace_self(tokens.to_token_stream(), &self.owner.self_type)
    }
}

fn parameter(input: &FnArg) -> (Pat, Type) {
    match input {
        FnArg::Typed(param) => ((*param.pat).clone(), (*param.ty).clone()),
        FnArg::Receiver(receiver) => {
            let name = Ident::new(TWIN_SELF, receiver.self_token.span);
            let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
            (parse_quote!(#mutability #name), (*receiver.ty).clone())
        }
    }
}

/// The declaration of a type with these generics but for the lifetimes, and the type.
fn tag(generics: &Generics) -> (TokenStream, TokenStream) {
    let mut declared = Vec::new();
    let mut named = Vec::new();
    for param in &generics.params {
        match param {
            GenericParam::Type(syn::TypeParam { ident, .. }) => {
                declared.push(quote!(#ident: ?Sized));
                named.push(quote!(#ident));
            }
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                declared.push(quote!(const #ident: #ty));
                named.push(quote!({ #ident }));
            }
            GenericParam::Lifetime(_) => {}
        }
    }
    let types = generics.type_params().map(|param| &param.ident);
    (
        quote!(pub struct __Tag<#(#declared),*>(::core::marker::PhantomData<(#(fn(&#types),)*)>);),
        quote!(__Tag<#(#named),*>),
    )
}

/// `tokens`, after `edit` has changed each list of them from the inside out.
fn edited(tokens: TokenStream, edit: &dyn Fn(&mut Vec<TokenTree>)) -> TokenStream {
    let tokens = tokens.into_iter().map(|token| match token {
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), edited(group.stream(), edit));
            inner.set_span(group.span());
            inner.into()
        }
        other => other,
    });
    let mut tokens = tokens.collect();
    edit(&mut tokens);
    tokens.into_iter().collect()
}

/// Whether `tokens` start with `::`.
fn starts_path(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [TokenTree::Punct(first), TokenTree::Punct(second), ..] if first.as_char() == ':' && second.as_char() == ':')
}

/// `body` with another name for the variable `self`.
fn renamed(body: TokenStream) -> TokenStream {
    edited(body, &|tokens| {
        for place in 0..tokens.len() {
            if matches!(&tokens[place], TokenTree::Ident(name) if name == "self")
                && !starts_path(&tokens[place + 1..])
            {
                tokens[place] = Ident::new(TWIN_SELF, tokens[place].span()).into();
            }
        }
    })
}

/// `method` with the block's associated types written out, since its twin is in another block.
fn standalone(method: &syn::ImplItemFn, block: &syn::ItemImpl) -> syn::ImplItemFn {
    let mut tokens = method.to_token_stream();
    for item in &block.items {
        let syn::ImplItem::Type(associated) = item else {
            continue;
        };
        // With `::` before its arguments, a type can also start an expression.
        let mut ty = associated.ty.clone();
        if let Type::Path(path) = &mut ty
            && let Some(syn::PathArguments::AngleBracketed(list)) = path
                .path
                .segments
                .last_mut()
                .map(|last| &mut last.arguments)
        {
            list.colon2_token.get_or_insert_default();
        }
        tokens = edited(tokens, &|tokens| {
            for place in (0..tokens.len()).rev() {
                if let [TokenTree::Ident(owner), _, _, TokenTree::Ident(name), ..] =
                    &tokens[place..]
                    && owner == "Self"
                    && *name == associated.ident
                    && starts_path(&tokens[place + 1..])
                {
                    tokens.splice(place..place + 4, ty.to_token_stream());
                }
            }
        });
    }
    syn::parse2(tokens).unwrap_or_else(|_| method.clone())
}

/// What `Self` means in `method` of `block`, with the method's lifetimes among the generics.
fn owner(block: &syn::ItemImpl, method: &Signature) -> Owner {
    let mut generics = block.generics.clone();
    for lifetime in method.generics.lifetimes() {
        generics.params.insert(0, lifetime.clone().into());
    }
    Owner {
        generics,
        ..Owner::of(block)
    }
}
