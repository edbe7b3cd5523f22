//! The bounds on type parameters: those written, and those that a place in a tensor's type implies.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{GenericArgument, Generics, Ident, Type, TypeParamBound, WherePredicate, parse_quote};

use super::generics::Class;
use super::tensor_type::inside_option;
use crate::support::{Core, bare_type, mentions, name_of, names_in, type_ident, type_parts};
use crate::walk::{Node, Step, walk};

/// All bounds on the type parameter `ident`.
pub fn bounds<'a>(generics: &'a Generics, ident: &Ident) -> Vec<&'a TypeParamBound> {
    let inline = generics
        .type_params()
        .filter(|param| param.ident == *ident)
        .flat_map(|param| &param.bounds);
    let clauses = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates)
        .filter_map(|predicate| match predicate {
            WherePredicate::Type(predicate) if type_ident(&predicate.bounded_ty) == Some(ident) => {
                Some(&predicate.bounds)
            }
            _ => None,
        });
    inline.chain(clauses.flatten()).collect()
}

/// The `where` clauses on types that mention a name which passes `test`.
pub fn clauses_about(generics: &Generics, test: impl Fn(&Ident) -> bool) -> Vec<TokenStream> {
    let clauses = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    clauses
        .filter(|clause| matches!(clause, WherePredicate::Type(clause) if mentions(&clause.bounded_ty, &test)))
        .map(ToTokens::to_token_stream)
        .collect()
}

/// The names in a type, by whether a value of that type tells what they stand for.
#[derive(Default)]
pub struct Mentions {
    /// As `T` in `[T; 2]`.
    pub determined: Vec<Ident>,
    /// As `T` in `T::Item` or `<T as Trait>::Item`.
    pub projected: Vec<Ident>,
}

impl Mentions {
    pub fn in_type(ty: &Type, generics: &Generics) -> Self {
        let is_projection = |ty: &syn::TypePath| {
            let segments = &ty.path.segments;
            ty.qself.is_some()
                || segments.len() > 1
                    && generics
                        .type_params()
                        .any(|param| param.ident == segments[0].ident)
        };
        let mut found = Self::default();
        walk(Node::Type(ty), &mut |node| {
            match node {
                Node::Type(Type::Path(ty)) if is_projection(ty) => {
                    found.projected.extend(names_in(ty));
                    return Step::Over;
                }
                Node::Ident(ident) => found.determined.push(ident.clone()),
                Node::Macro(call) => found.determined.extend(names_in(&call.tokens)),
                _ => {}
            }
            Step::Into
        });
        found
    }
}

/// The names of the traits that bound `ident`.
pub fn bound_names(generics: &Generics, ident: &Ident) -> Vec<String> {
    let paths = bounds(generics, ident).into_iter().filter_map(|bound| {
        if let TypeParamBound::Trait(bound) = bound {
            bound.path.segments.last()
        } else {
            None
        }
    });
    paths.map(|segment| name_of(&segment.ident)).collect()
}

/// The type parameters that a shape is made of.
pub fn shape_uses<'a>(shape: &'a Type, uses: &mut Vec<(&'a Ident, Class)>) {
    let Type::Tuple(tuple) = bare_type(shape) else {
        return uses.extend(type_ident(shape).map(|ident| (ident, Class::Shape)));
    };
    for dim in &tuple.elems {
        match type_parts(dim) {
            Some((name, arguments)) if name == "Fixed" => uses.extend(
                type_argument(&arguments, 0)
                    .and_then(type_ident)
                    .map(|ident| (ident, Class::Extent)),
            ),
            _ => uses.extend(type_ident(dim).map(|ident| (ident, Class::Dimension))),
        }
    }
}

fn type_argument<'a>(arguments: &[&'a GenericArgument], place: usize) -> Option<&'a Type> {
    if let GenericArgument::Type(ty) = arguments.get(place)? {
        Some(ty)
    } else {
        None
    }
}

/// The names in a tensor's type, and what each stands for.
pub fn uses(ty: &Type) -> Vec<(&Ident, Class)> {
    let mut uses = Vec::new();
    let Type::Reference(reference) = bare_type(inside_option(ty).unwrap_or(ty)) else {
        return uses;
    };
    if let Some((name, arguments)) = type_parts(&reference.elem)
        && ["Tensor", "Each", "Tile", "Scatter"]
            .iter()
            .any(|known| name == known)
    {
        let element = type_argument(&arguments, 0).and_then(|item| match type_parts(item) {
            Some((name, line)) if name == "Line" => type_argument(&line, 0),
            _ => Some(item),
        });
        uses.extend(
            element
                .and_then(type_ident)
                .map(|ident| (ident, Class::Element)),
        );
        type_argument(&arguments, 1)
            .into_iter()
            .for_each(|shape| shape_uses(shape, &mut uses));
        uses.extend(
            type_argument(&arguments, 2)
                .and_then(type_ident)
                .map(|ident| (ident, Class::Role)),
        );
    }
    uses
}

pub fn add_bound(core: &Core, generics: &mut Generics, ident: &Ident, class: Class) {
    let names = bound_names(generics, ident);
    let Some(bound) = class
        .traits()
        .first()
        .map(|name| quote::format_ident!("{name}"))
    else {
        return;
    };
    if let Some(param) = generics
        .type_params_mut()
        .find(|param| param.ident == *ident)
        && !class.is_implied_by(&names)
    {
        param.bounds.push(parse_quote!(#core::#bound));
    }
}

/// Bounds a helper's type parameters by where they stand in its tensors' types.
pub fn add_implied_bounds(core: &Core, generics: &mut Generics, params: &[Type]) {
    for (ident, class) in params.iter().flat_map(uses) {
        add_bound(core, generics, ident, class);
    }
}
