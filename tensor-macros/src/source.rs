//! Puts a translated body together: the checked code, and the type that holds its syntax tree.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{GenericParam, Generics};

use crate::body::Translation;
use crate::support::{Core, balanced_tuple, mentions, replace_self};

/// What `Self` means around a method.
#[derive(Clone, Default)]
pub struct Owner {
    /// The generics of the `impl` or trait.
    pub generics: Generics,
    pub self_type: TokenStream,
    /// Brings the implemented trait's constants into scope.
    pub import: TokenStream,
}

impl Owner {
    pub fn of(block: &syn::ItemImpl) -> Self {
        let implemented = block.trait_.as_ref().map(|implemented| &implemented.1);
        let import = implemented
            .filter(|path| path.segments.len() > 1)
            .map(|path| {
                let root = path.leading_colon;
                let names = path.segments.iter().map(|segment| &segment.ident);
                quote!(#[allow(unused_imports)] use #root #(#names)::* as _;)
            });
        Self {
            generics: block.generics.clone(),
            self_type: block.self_ty.to_token_stream(),
            import: import.unwrap_or_default(),
        }
    }

    /// In a trait, a type parameter stands for `Self`.
    pub fn of_trait(definition: &syn::ItemTrait) -> Self {
        let (name, stand_in) = (
            &definition.ident,
            syn::Ident::new(TRAIT_SELF, Span::call_site()),
        );
        let arguments = definition.generics.split_for_impl().1;
        let mut generics = definition.generics.clone();
        generics
            .params
            .push(syn::parse_quote!(#stand_in: ?::core::marker::Sized + #name #arguments));
        Self {
            generics,
            self_type: quote!(#stand_in),
            import: quote!(),
        }
    }
}

/// Statements that check the body, and the arguments that name its source and its probes.
pub fn assemble(
    core: &Core,
    translation: &Translation,
    generics: &Generics,
    owner: &Owner,
) -> (TokenStream, TokenStream) {
    let Translation {
        items,
        probes,
        checked,
        function,
        constants,
        ..
    } = translation;
    let all: Vec<&GenericParam> = owner
        .generics
        .params
        .iter()
        .chain(&generics.params)
        .collect();
    let is_generic = |ident: &syn::Ident| {
        ident == "Self"
            || all.iter().any(|param| match param {
                GenericParam::Type(param) => param.ident == *ident,
                GenericParam::Const(param) => param.ident == *ident,
                GenericParam::Lifetime(_) => false,
            })
    };
    // An item in a function can't see its generics, so it gets copies if its constants need them.
    let needs_generics = constants
        .iter()
        .any(|constant| mentions(constant, &is_generic));
    let mut params = if needs_generics { all } else { Vec::new() };
    params.sort_by_key(|param| !matches!(param, GenericParam::Lifetime(_)));
    let [
        mut declared,
        mut bounded,
        mut named,
        mut given,
        mut phantoms,
    ]: [Vec<TokenStream>; 5] = Default::default();
    for param in params {
        let (declaration, bound, name, phantom) = match param {
            GenericParam::Lifetime(param) => {
                let name = &param.lifetime;
                (
                    quote!(#name),
                    quote!(#name),
                    quote!(#name),
                    Some(quote!(&#name ())),
                )
            }
            GenericParam::Type(syn::TypeParam { ident, bounds, .. }) => (
                quote!(#ident: ?Sized),
                quote!(#ident: #bounds),
                quote!(#ident),
                Some(quote!(fn(&#ident))),
            ),
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => (
                quote!(const #ident: #ty),
                quote!(const #ident: #ty),
                quote!({ #ident }),
                None,
            ),
        };
        given.push(match param {
            GenericParam::Lifetime(_) => quote!('static),
            GenericParam::Type(param) if param.ident == TRAIT_SELF => quote!(Self),
            _ => name.clone(),
        });
        declared.push(declaration);
        bounded.push(bound);
        named.push(name);
        phantoms.extend(phantom);
    }
    let clauses = [&owner.generics, generics]
        .into_iter()
        .filter(|_| needs_generics)
        .flat_map(|generics| &generics.where_clause);
    let clauses = clauses
        .flat_map(|clause| &clause.predicates)
        .map(ToTokens::to_token_stream);
    let header = replace_self(
        quote!(impl<#(#bounded),*> #core::Source for __Source<#(#named),*> where #(#clauses),*),
        &owner.self_type,
    );
    let constants = replace_self(quote!(#(#constants),*), &owner.self_type);
    let import = &owner.import;
    let statements = quote! {
        #(#items)*
        struct __Source<#(#declared),*>(::core::marker::PhantomData<(#(#phantoms,)*)>);
        #header {
            #function

            fn constants() -> ::std::vec::Vec<#core::Constant> {
                #import
                ::std::vec::Vec::from([#constants])
            }
        }
        #(let #probes = #core::probe();)*
        #[allow(unused_imports)]
        use #core::{InKernel as _, IsStruct as _, Vector as _};
        if false {
            #checked
        }
    };
    let probes = balanced_tuple(probes.iter().map(ToTokens::to_token_stream).collect());
    (
        statements,
        quote!(__Source::<#(#given),*>(::core::marker::PhantomData), #probes),
    )
}

/// Stands for `Self` in a trait's default method.
pub const TRAIT_SELF: &str = "__Self";
