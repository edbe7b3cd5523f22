//! The generics of a `#[device_fn]`: what stands for its iterators and closures, and the bounds
//! that kernels need beside `std`'s.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::{
    GenericArgument, GenericParam, Generics, Ident, ImplItem, Item, PathArguments, PathSegment,
    ReturnType, Signature, Token, TraitItem, Type, TypeParamBound, WherePredicate, parse_quote,
};

use crate::body::{names, types};
use crate::kernel::bounds::bound_names;
use crate::support::{Core, generic_arguments, mentions, name_of, type_ident, type_parts};
use crate::twins::is_operator;
use crate::walk::{NodeMut, rewrite};

type Bounds = Punctuated<TypeParamBound, Token![+]>;

/// Each list of bounds on a type parameter.
fn bounded(generics: &mut Generics) -> impl Iterator<Item = (Ident, &mut Bounds)> {
    let inline = generics.params.iter_mut().filter_map(|param| match param {
        GenericParam::Type(param) => Some((param.ident.clone(), &mut param.bounds)),
        _ => None,
    });
    let clauses = generics
        .where_clause
        .iter_mut()
        .flat_map(|clause| &mut clause.predicates);
    inline.chain(clauses.filter_map(|predicate| match predicate {
        WherePredicate::Type(predicate) => Some((
            type_ident(&predicate.bounded_ty)?.clone(),
            &mut predicate.bounds,
        )),
        _ => None,
    }))
}

fn traits(bounds: &mut Bounds) -> impl Iterator<Item = &mut PathSegment> {
    bounds.iter_mut().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last_mut(),
        _ => None,
    })
}

/// Lets `change` rewrite the types of the parameters, of the result, and of the closures' signatures.
fn rewrite_types(signature: &mut Signature, change: &mut dyn FnMut(&mut Type)) {
    let mut types = Vec::from_iter(signature.inputs.iter_mut().filter_map(|input| match input {
        syn::FnArg::Typed(param) => Some(&mut *param.ty),
        syn::FnArg::Receiver(_) => None,
    }));
    let mut outputs = vec![&mut signature.output];
    for bound in bounded(&mut signature.generics).flat_map(|(_, bounds)| traits(bounds)) {
        if let PathArguments::Parenthesized(closure) = &mut bound.arguments {
            types.extend(&mut closure.inputs);
            outputs.push(&mut closure.output);
        }
    }
    types.extend(outputs.into_iter().filter_map(|output| match output {
        ReturnType::Type(_, ty) => Some(&mut **ty),
        ReturnType::Default => None,
    }));
    for ty in types {
        rewrite(NodeMut::Type(ty), &mut |node| {
            if let NodeMut::Type(ty) = node {
                change(ty);
            }
        });
    }
}

/// Takes out each type parameter for whose bounds `stand_in` gives a type, and writes that in its place.
fn replace_params(
    signature: &mut Signature,
    stand_in: &dyn Fn(&Bounds) -> Option<Type>,
) -> Vec<(Ident, Type)> {
    let mut replaced = Vec::new();
    // One's bound may mention another.
    loop {
        let own = Vec::from_iter(
            signature
                .generics
                .type_params()
                .map(|param| param.ident.clone()),
        );
        let found = bounded(&mut signature.generics)
            .filter(|(name, _)| own.contains(name))
            .find_map(|(name, bounds)| Some((name, stand_in(bounds)?)));
        let Some((name, stand_in)) = found else {
            return replaced;
        };
        let generics = &mut signature.generics;
        let params = std::mem::take(&mut generics.params).into_iter();
        generics.params = params
            .filter(|param| !matches!(param, GenericParam::Type(param) if param.ident == name))
            .collect();
        if let Some(clause) = &mut generics.where_clause {
            let predicates = std::mem::take(&mut clause.predicates).into_iter();
            clause.predicates = predicates
                .filter(|predicate| !matches!(predicate, WherePredicate::Type(predicate) if type_ident(&predicate.bounded_ty) == Some(&name)))
                .collect();
        }
        rewrite_types(signature, &mut |ty| {
            if type_ident(ty) == Some(&name) {
                *ty = stand_in.clone();
            }
        });
        replaced.push((name, stand_in));
    }
}

fn as_iterator(bounds: &Bounds) -> Option<Type> {
    let ty: Type = syn::parse2(quote!(impl #bounds)).ok()?;
    types::iterator_item(&ty).is_some().then_some(ty)
}

fn as_pointer(bounds: &Bounds) -> Option<Type> {
    traits(&mut bounds.clone()).find_map(|bound| match &bound.arguments {
        PathArguments::Parenthesized(closure) => syn::parse2(quote!(fn #closure)).ok(),
        _ => None,
    })
}

/// Names the type of each `impl Trait` parameter that `is_named`.
fn name_impls(signature: &mut Signature, is_named: &dyn Fn(&Type) -> bool) {
    let generics = &mut signature.generics;
    let mut name = |node: NodeMut<'_>| {
        if let NodeMut::Type(ty) = node
            && is_named(ty)
            && let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty
        {
            let name = format_ident!("Impl{}", generics.params.len());
            let bounds = std::mem::take(bounds);
            generics.params.push(
                syn::TypeParam {
                    bounds,
                    ..name.clone().into()
                }
                .into(),
            );
            *ty = parse_quote!(#name);
        }
    };
    for input in &mut signature.inputs {
        if let syn::FnArg::Typed(param) = input {
            rewrite(NodeMut::Type(&mut param.ty), &mut name);
        }
    }
}

/// Turns `impl Trait` parameters into named generics, which `use<..>` can list. All of a
/// kernel's iterators have one type, so those become `impl Iterator` instead, `Peekable`s too.
pub fn name_anonymous_generics(signature: &mut Signature) {
    name_impls(signature, &|ty| types::iterator_item(ty).is_none());
    replace_params(signature, &as_iterator);
    rewrite_types(signature, &mut |ty| {
        if let Some((name, arguments)) = type_parts(ty)
            && name == "Peekable"
            && let [GenericArgument::Type(inner)] = arguments[..]
            && types::iterator_item(inner).is_some()
        {
            *ty = inner.clone();
        }
    });
}

/// `signature` as the host's function has it when it is given one of `std`'s iterators for each
/// iterator, and a function pointer for each closure. A kernel's own have `u32` where those have `usize`.
pub fn with_stand_ins(signature: &Signature) -> Signature {
    let mut signature = signature.clone();
    name_impls(&mut signature, &|ty| types::iterator_item(ty).is_none());
    replace_params(&mut signature, &as_iterator);
    let output = std::mem::replace(&mut signature.output, ReturnType::Default);
    rewrite_types(&mut signature, &mut |ty| {
        if let Some(item) = types::iterator_item(ty) {
            *ty = parse_quote!(::core::iter::Empty<#item>);
        }
    });
    signature.output = output;
    replace_params(&mut signature, &as_pointer);
    signature
}

/// The function pointer that can stand for each closure among `generics`.
pub fn closure_pointers(generics: &Generics) -> Vec<(Ident, Type)> {
    let mut signature = Signature {
        generics: generics.clone(),
        ..parse_quote!(fn any())
    };
    replace_params(&mut signature, &as_pointer)
}

/// `item`, with what kernels need beside each bound of an operator, of an order or of `Default`.
pub fn with_implied_bounds(core: &Core, item: TokenStream) -> TokenStream {
    let has_work = |name: &Ident| {
        let name = name_of(name);
        is_operator(&name) || matches!(&*name, "Default" | "Ord" | "PartialOrd")
    };
    let Some(mut parsed) = mentions(&item, &has_work)
        .then(|| syn::parse2::<Item>(item.clone()).ok())
        .flatten()
    else {
        return item;
    };
    let makes_default = mentions(&item, &|name| {
        name == "default" || name == "take" || name == "unwrap_or_default"
    });
    let mut all = Vec::new();
    let mut is_changed = false;
    match &mut parsed {
        Item::Fn(function) => all.push(&mut function.sig.generics),
        Item::Impl(block) => {
            all.push(&mut block.generics);
            all.extend(block.items.iter_mut().filter_map(|item| match item {
                ImplItem::Fn(method) => Some(&mut method.sig.generics),
                _ => None,
            }));
        }
        Item::Trait(definition) => {
            if !traits(&mut definition.supertraits)
                .any(|bound| names::is_number_trait(&name_of(&bound.ident)))
            {
                is_changed |= imply(
                    core,
                    &quote!(Self),
                    &mut definition.supertraits,
                    makes_default,
                );
            }
            all.push(&mut definition.generics);
            all.extend(definition.items.iter_mut().filter_map(|item| match item {
                TraitItem::Fn(method) => Some(&mut method.sig.generics),
                _ => None,
            }));
        }
        _ => {}
    }
    for generics in all {
        let written = generics.clone();
        for (name, bounds) in bounded(generics) {
            if !bound_names(&written, &name)
                .iter()
                .any(|bound| names::is_number_trait(bound))
            {
                is_changed |= imply(core, &quote!(#name), bounds, makes_default);
            }
        }
    }
    if is_changed {
        parsed.into_token_stream()
    } else {
        item
    }
}

/// Adds to the `bounds` of `subject`, and gives whether it did.
fn imply(core: &Core, subject: &TokenStream, bounds: &mut Bounds, makes_default: bool) -> bool {
    let implied = Vec::from_iter(traits(bounds).filter_map(|bound| {
        let (name, span) = (name_of(&bound.ident), bound.ident.span());
        let core = core.at(span);
        let mut right = if name == "Neg" || name == "Not" {
            quote!(())
        } else {
            subject.clone()
        };
        let mut outcome = name.ends_with("Assign").then(|| quote!(Outcome = ()));
        for argument in generic_arguments(&bound.arguments) {
            match argument {
                GenericArgument::AssocType(syn::AssocType { ty, .. }) => {
                    outcome = Some(quote!(Outcome = #ty))
                }
                other => right = other.to_token_stream(),
            }
        }
        let operator = &bound.ident;
        let implied = match &*name {
            "Default" if makes_default => quote_spanned!(span=> #core::DeviceValue),
            "Ord" | "PartialOrd" => quote_spanned!(span=> #core::Ordered),
            _ if is_operator(&name) => {
                quote_spanned!(span=> #core::Operates<#core::op::#operator, #right, #outcome>)
            }
            _ => return None,
        };
        syn::parse2::<TypeParamBound>(implied).ok()
    }));
    let is_changed = !implied.is_empty();
    bounds.extend(implied);
    is_changed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::spell_type;

    fn signature() -> Signature {
        parse_quote! {
            fn walk<T, I>(start: T, steps: &mut Peekable<I>, next: impl Fn(usize) -> I) -> T
            where
                I: Iterator<Item = T>
        }
    }

    #[test]
    fn a_kernel_has_one_type_of_iterator_and_names_its_closures() {
        let mut signature = signature();
        name_anonymous_generics(&mut signature);
        let expected: Signature = parse_quote! {
            fn walk<T, Impl2: Fn(usize) -> impl Iterator<Item = T>>(start: T, steps: &mut impl Iterator<Item = T>, next: Impl2) -> T
        };
        assert_eq!(spell_type(signature), spell_type(expected));
    }

    #[test]
    fn the_host_gets_a_type_of_its_own_for_each() {
        let expected: Signature = parse_quote! {
            fn walk<T>(start: T, steps: &mut Peekable<::core::iter::Empty<T>>, next: fn(usize) -> ::core::iter::Empty<T>) -> T
        };
        assert_eq!(
            spell_type(with_stand_ins(&signature())),
            spell_type(expected)
        );
    }
}
