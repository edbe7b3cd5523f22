//! An `impl` of one of `std`'s operator traits, or of `From`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{ImplItem, ItemImpl};

use super::{Original, Twin, standalone};
use crate::body::names;
use crate::source::Owner;
use crate::support::{Core, name_of};

const BINARY: [&str; 10] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr",
];

#[derive(Clone, Copy)]
enum Shape {
    Binary,
    Unary,
    Assigning,
    Equality,
    Index,
    IndexMut,
    From,
}

/// What the trait `name` is for, and its method.
fn shape(name: &str) -> Option<(Shape, String)> {
    let method = name.to_lowercase();
    Some(match (name, name.strip_suffix("Assign")) {
        _ if BINARY.contains(&name) => (Shape::Binary, method),
        (_, Some(stem)) if BINARY.contains(&stem) => {
            (Shape::Assigning, format!("{}_assign", stem.to_lowercase()))
        }
        ("Neg" | "Not", _) => (Shape::Unary, method),
        ("PartialEq", _) => (Shape::Equality, "eq".to_owned()),
        ("Index", _) => (Shape::Index, method),
        ("IndexMut", _) => (Shape::IndexMut, "index_mut".to_owned()),
        ("From", _) => (Shape::From, method),
        _ => return None,
    })
}

/// Whether `name` is the trait of an arithmetic or a bit operator.
pub fn is_operator(name: &str) -> bool {
    matches!(
        shape(name),
        Some((Shape::Binary | Shape::Unary | Shape::Assigning, _))
    )
}

/// What gives kernels the operator that `block` implements, if it is one.
pub fn operator_impl(core: &Core, block: &ItemImpl) -> Option<TokenStream> {
    let path = &block.trait_.as_ref()?.1;
    let last = path.segments.last()?;
    let (shape, wanted) = shape(&name_of(&last.ident))?;
    let method = block.items.iter().find_map(|item| match item {
        ImplItem::Fn(method) if method.sig.ident == wanted => Some(standalone(method, block)),
        _ => None,
    })?;
    // A trait of the user's may have the name, but hardly the associated type too.
    let has_output = block
        .items
        .iter()
        .any(|item| matches!(item, ImplItem::Type(ty) if ty.ident == "Output"));
    let arity = match shape {
        Shape::Unary | Shape::From => 1,
        _ => 2,
    };
    if has_output != matches!(shape, Shape::Binary | Shape::Unary | Shape::Index)
        || method.sig.inputs.len() != arity
    {
        return None;
    }
    let import = import(path);
    if matches!(shape, Shape::IndexMut) {
        let writable = index_mut(core, block);
        return Some(quote!(#import #writable));
    }
    let original = Original {
        core,
        owner: Owner::of(block),
        attributes: &method.attrs,
        signature: &method.sig,
        body: method.block.to_token_stream(),
        is_method: false,
        cycles: Vec::new(),
    };
    let twin = original.twin(|twin| link(core, block, shape, &last.ident, twin));
    Some(quote!(#import #twin))
}

/// A use of the trait at `path`, whose import would otherwise have none.
pub fn import(path: &syn::Path) -> TokenStream {
    let root = path.leading_colon;
    let names = path.segments.iter().map(|segment| &segment.ident);
    quote!(const _: () = { #[allow(unused_imports)] use #root #(#names)::* as _; };)
}

/// `tokens` without the `&` or `&mut` at their start.
fn referent(tokens: &TokenStream) -> TokenStream {
    match syn::parse2(tokens.clone()) {
        Ok(syn::Type::Reference(reference)) => reference.elem.into_token_stream(),
        _ => tokens.clone(),
    }
}

fn link(
    core: &Core,
    block: &ItemImpl,
    shape: Shape,
    name: &syn::Ident,
    twin: &Twin,
) -> TokenStream {
    let Twin {
        tag,
        self_type,
        generics,
        clauses,
        inputs,
        output,
        ..
    } = twin;
    let last = inputs.last().cloned().unwrap_or_default();
    let right = match shape {
        Shape::Unary => quote!(()),
        Shape::Equality => referent(&last),
        _ => last.clone(),
    };
    match shape {
        Shape::From => quote! {
            #[diagnostic::do_not_recommend]
            impl<#generics> #core::Converts<#last, #core::Pass> for #self_type #clauses {
                type Output = Self;
                type Finding = #tag;
                type Waits = #core::No;
                type Varies = #core::No;
            }
        },
        Shape::Index | Shape::IndexMut => {
            let item = referent(output);
            let at = quote!(#core::At<#core::OwnIndex<#last, #tag>, #core::No>);
            quote! {
                #[doc(hidden)]
                impl<#generics> ::core::ops::Index<#at> for #self_type #clauses {
                    type Output = #item;

                    fn index(&self, _: #at) -> &#item {
                        #core::unreached()
                    }
                }
            }
        }
        Shape::Binary | Shape::Unary | Shape::Assigning | Shape::Equality => {
            let operator = format_ident!("{}", name_of(name));
            let sides = quote!(#core::op::#operator, #self_type, #right);
            let is_number = |side: &TokenStream| {
                let side = side.to_string();
                names::is_number(&side)
                    || block
                        .generics
                        .type_params()
                        .any(|param| param.ident == side)
            };
            let scales = (is_number(self_type) || is_number(&right)).then(
                || quote!(impl<#generics> #core::Scales<#sides> for #core::Check #clauses {}),
            );
            let operates = (!matches!(shape, Shape::Equality)).then(|| {
                quote! {
                    #[diagnostic::do_not_recommend]
                    impl<#generics> #core::Operates<#core::op::#operator, #right> for #self_type #clauses {
                        type Outcome = #output;
                        type Finding = #tag;
                    }
                }
            });
            quote! {
                impl<#generics> #core::Overloads<#sides> for #core::Check #clauses {
                    type Output = #output;
                    type Finding = #tag;
                }
                #scales
                #operates
            }
        }
    }
}

/// Lets kernels write through whatever reference `index` gives.
fn index_mut(core: &Core, block: &ItemImpl) -> TokenStream {
    let self_type = &block.self_ty;
    let generics = block.generics.params.iter();
    let clauses = block
        .generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    let at = quote!(#core::At<#core::OwnIndex<__Index, __Tag>, #core::No>);
    quote! {
        #[doc(hidden)]
        impl<#(#generics,)* __Index, __Tag> ::core::ops::IndexMut<#at> for #self_type
        where
            Self: ::core::ops::Index<#at>, #(#clauses,)*
        {
            fn index_mut(&mut self, _: #at) -> &mut Self::Output {
                #core::unreached()
            }
        }
    }
}
