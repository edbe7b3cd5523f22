//! Twins: the kernels' copies of functions whose own signatures return plain values.
//!
//! That is so for `#[device_fn(host)]`, and for `std`'s operator traits. A twin is checked and
//! lowered as a kernel's body is. `tensor-core`'s `lang::check` says how a call finds it.

mod host;
mod links;
mod operators;
mod traits;

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Block, FnArg, GenericParam, Generics, Ident, Pat, ReturnType, Signature, Type,
    parse_quote,
};

pub use host::{host_function, host_impl, is_iterator, total};
pub use operators::{is_operator, operator_impl};
pub use traits::host_trait;

use crate::body::{Context, Header, Parser, names, translate, types};
use crate::generics::name_anonymous_generics;
use crate::source::{Owner, assemble};
use crate::support::{Core, mentions, quiet, replace_self};

/// What `self` is called in a twin, which takes no arguments.
pub const TWIN_SELF: &str = "__self";

/// A function that is to have a twin.
struct Original<'a> {
    core: &'a Core,
    /// For a free function, its enum.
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
    /// The type that stands for it, and its declaration.
    tag: TokenStream,
    declaration: TokenStream,
    self_type: TokenStream,
    /// The owner's and its own. Each is followed by a comma.
    generics: TokenStream,
    clauses: TokenStream,
    owner_generics: Generics,
    own_generics: Generics,
    /// As kernels see them.
    inputs: Vec<TokenStream>,
    output: TokenStream,
    /// What gives its `Body`, where `Self` means what it does in the original.
    body: TokenStream,
}

impl Twin {
    /// `items`, with the tag, whose finding has the function `body`.
    fn beside(
        &self,
        core: &Core,
        attributes: &[Attribute],
        body: TokenStream,
        items: TokenStream,
    ) -> TokenStream {
        let Self {
            tag,
            declaration,
            generics,
            clauses,
            ..
        } = self;
        let conditions = conditions(attributes);
        let quiet = quiet();
        quote! {
            #conditions #quiet #[allow(unused, non_snake_case, missing_docs)]
            const _: () = {
                #declaration
                impl<#generics> #core::Findings for #tag #clauses {
                    fn collect(findings: &mut ::std::vec::Vec<#core::Finding>) {
                        findings.push(#core::Finding::Helper(#body));
                    }
                }
                #items
            };
        }
    }
}

fn conditions(attributes: &[Attribute]) -> TokenStream {
    let conditions = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}

impl Original<'_> {
    /// The twin, and beside it the items that `lead_to` gives.
    fn twin(self, lead_to: impl FnOnce(&Twin) -> TokenStream) -> TokenStream {
        let (core, attributes) = (self.core, self.attributes);
        let twin = self.translated();
        let links = lead_to(&twin);
        let Twin {
            tag,
            self_type,
            generics,
            clauses,
            body,
            ..
        } = &twin;
        let items = quote! {
            impl<#generics> #core::Twin<#tag> for #self_type #clauses {
                fn body() -> #core::Body {
                    #body
                }
            }
            #links
        };
        twin.beside(
            core,
            attributes,
            quote!(<#self_type as #core::Twin<Self>>::body),
            items,
        )
    }

    fn translated(mut self) -> Twin {
        let core = self.core;
        let mut signature = self.signature.clone();
        name_anonymous_generics(&mut signature);
        let header = Header {
            is_method: self.is_method,
            cycles: std::mem::take(&mut self.cycles),
            ..Header::new(
                &signature.ident,
                Context::TraitMethod,
                &[&self.owner.generics, &signature.generics],
            )
        };
        let mut parser = Parser::new(core, header);
        parser.rewrite_bounds(&mut self.owner.generics);
        parser.rewrite_bounds(&mut signature.generics);
        let mut output: Type = match &signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) if is_opaque(ty) => parse_quote!(_),
            ReturnType::Type(_, ty) => (**ty).clone(),
        };
        parser.rewrite_type(&mut output);
        // Only a function's parameters say what outlives its lifetimes, and a twin has none.
        let erased = |ty: &Type| without_lifetimes(ty, &signature.generics);
        let mut inputs = Vec::new();
        for input in &signature.inputs {
            let (pattern, mut ty) = parameter(input);
            parser.rewrite_type(&mut ty);
            parser.twin_parameter(&pattern, &erased(&ty), matches!(input, FnArg::Receiver(_)));
            inputs.push(self.outside(&ty));
        }
        let body = syn::parse2::<Block>(renamed(self.body.clone()));
        let translation = translate(core, &parser.finish(&body, Some(erased(&output))));
        let (statements, source) = assemble(core, &translation, &signature.generics, &self.owner);

        let all = [&self.owner.generics, &signature.generics];
        let mut params = Vec::from_iter(
            all.into_iter()
                .flat_map(|generics| &generics.params)
                .cloned(),
        );
        params.sort_by_key(|param| !matches!(param, GenericParam::Lifetime(_)));
        params.iter_mut().for_each(drop_default);
        let predicates = all
            .into_iter()
            .flat_map(|generics| &generics.where_clause)
            .flat_map(|clause| &clause.predicates);
        let (declaration, tag) = tag("__Tag", &params);
        Twin {
            tag,
            declaration,
            self_type: self.owner.self_type.clone(),
            generics: self.outside(&quote!(#(#params,)*)),
            clauses: self.outside(&quote!(where #(#predicates,)*)),
            inputs,
            output: match output {
                Type::Infer(_) => quote!(__Opaque),
                _ => self.outside(&output),
            },
            body: quote!(#statements #core::kernel_body(#source)),
            owner_generics: self.owner.generics,
            own_generics: signature.generics,
        }
    }

    /// `tokens`, for use where `Self` means something else.
    fn outside(&self, tokens: &impl ToTokens) -> TokenStream {
        replace_self(tokens.to_token_stream(), &self.owner.self_type)
    }
}

/// Whether `ty` is the `impl` of a trait of the user's, which means the same on both sides.
fn is_opaque(ty: &Type) -> bool {
    matches!(ty, Type::ImplTrait(_))
        && types::iterator_item(ty).is_none()
        && !mentions(ty, &|name| names::is_closure_trait(&name.to_string()))
}

/// `ty`, with the lifetimes of `generics` left to inference.
fn without_lifetimes(ty: &Type, generics: &Generics) -> Type {
    let tokens = edited(ty.to_token_stream(), &|tokens| {
        for place in 1..tokens.len() {
            if let [TokenTree::Punct(mark), TokenTree::Ident(name)] = &mut tokens[place - 1..=place]
                && mark.as_char() == '\''
                && generics
                    .lifetimes()
                    .any(|param| param.lifetime.ident == *name)
            {
                *name = Ident::new("_", name.span());
            }
        }
    });
    syn::parse2(tokens).unwrap_or_else(|_| ty.clone())
}

fn drop_default(param: &mut GenericParam) {
    match param {
        GenericParam::Type(param) => (param.eq_token, param.default) = (None, None),
        GenericParam::Const(param) => (param.eq_token, param.default) = (None, None),
        GenericParam::Lifetime(_) => {}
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
fn tag(name: &str, params: &[GenericParam]) -> (TokenStream, TokenStream) {
    let mut declared = Vec::new();
    let mut named = Vec::new();
    let mut types = Vec::new();
    for param in params {
        match param {
            GenericParam::Type(syn::TypeParam { ident, .. }) => {
                declared.push(quote!(#ident: ?Sized));
                named.push(quote!(#ident));
                types.push(ident);
            }
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                declared.push(quote!(const #ident: #ty));
                named.push(quote!({ #ident }));
            }
            GenericParam::Lifetime(_) => {}
        }
    }
    let name = Ident::new(name, Span::call_site());
    (
        quote!(pub struct #name<#(#declared),*>(::core::marker::PhantomData<(#(fn(&#types),)*)>);),
        quote!(#name<#(#named),*>),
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
