//! The types written in a body or in a helper's signature.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Expr, GenericArgument, Ident, PathArguments, PathSegment, ReturnType, Type, TypeParamBound,
    parse_quote,
};

use super::Parser;
use crate::body::names;
use crate::body::tree::GenericKind;
use crate::support::{bare, const_argument, generic_arguments, integer, is_capitalised, mentions};
use crate::width;

/// A type that is an error, which silences whatever follows from it.
pub fn error_type(error: syn::Error) -> Type {
    // On its own the macro would stand for `()`. rustc gives up on a projection from a broken type.
    let error = error.into_compile_error();
    Type::Verbatim(quote!(<[(); #error] as ::core::iter::IntoIterator>::Item))
}

/// The `T` of `impl Iterator<Item = T>`.
pub fn iterator_item(ty: &Type) -> Option<&Type> {
    let Type::ImplTrait(bounds) = ty else {
        return None;
    };
    bounds.bounds.iter().find_map(|bound| {
        let TypeParamBound::Trait(bound) = bound else {
            return None;
        };
        let last = bound.path.segments.last()?;
        match generic_arguments(&last.arguments)[..] {
            [GenericArgument::AssocType(syn::AssocType { ty: item, .. })]
                if names::is_iterator_trait(&last.ident.to_string()) =>
            {
                Some(item)
            }
            _ => None,
        }
    })
}

/// Rejects a literal line size that doesn't exist.
pub fn check_line_size(size: &GenericArgument) -> syn::Result<()> {
    match const_argument(size).as_ref().and_then(integer) {
        None | Some(1 | 2 | 4 | 8) => Ok(()),
        Some(found) => Err(syn::Error::new_spanned(
            size,
            format!("line size {found} is not supported; use 1, 2, 4 or 8"),
        )),
    }
}

pub fn check_name(name: &Ident) -> syn::Result<()> {
    if !names::is_heap(&name.to_string()) {
        return Ok(());
    }
    let message =
        format!("kernels have no heap, and so no `{name}`; use an array, a `Shared` or a tensor");
    Err(syn::Error::new_spanned(name, message))
}

/// `name`, or what stands for it in a kernel if it has the host's width.
pub fn narrowed(name: &Ident) -> Ident {
    names::narrowed(&name.to_string())
        .map_or_else(|| name.clone(), |own| Ident::new(own, name.span()))
}

impl Parser<'_> {
    /// Makes `usize` a `u32` and `isize` an `i32`, and hides computed lengths from rustc.
    pub fn rewrite_type(&self, ty: &mut Type) {
        match ty {
            Type::Group(group) => self.rewrite_type(&mut group.elem),
            Type::Paren(paren) => self.rewrite_type(&mut paren.elem),
            Type::Reference(reference) => self.rewrite_type(&mut reference.elem),
            Type::Slice(slice) => self.rewrite_type(&mut slice.elem),
            Type::Tuple(tuple) => tuple
                .elems
                .iter_mut()
                .for_each(|part| self.rewrite_type(part)),
            Type::Array(array) => {
                self.rewrite_type(&mut array.elem);
                if self.is_computed(&array.len) {
                    let core = self.core;
                    array.len = parse_quote!(#core::COMPUTED);
                } else if let Some(length) = self.as_usize(&array.len) {
                    array.len = Expr::Verbatim(length);
                }
            }
            Type::Path(path)
                if path.qself.is_none()
                    && path
                        .path
                        .get_ident()
                        .is_some_and(|name| narrowed(name) != *name) =>
            {
                let name = &mut path.path.segments[0].ident;
                *name = narrowed(name);
            }
            Type::ImplTrait(_) => {
                let message = "in a kernel `impl` is for parameters and iterators; a closure can be passed, but not returned";
                let core = self.core;
                *ty = match iterator_item(ty) {
                    Some(item) => parse_quote!(#core::Steps<#item>),
                    None => error_type(syn::Error::new_spanned(&*ty, message)),
                };
                self.rewrite_type(ty);
            }
            Type::TraitObject(_) => {
                let message =
                    "kernels have no `dyn`; take an `impl Trait`, or make an enum of the types";
                *ty = error_type(syn::Error::new_spanned(&*ty, message));
            }
            // An associated type may have any name.
            Type::Path(syn::TypePath { qself, path })
                if qself.is_some()
                    || path.segments.len() > 1 && is_capitalised(&path.segments[0].ident) => {}
            Type::Path(path) => {
                if let Some(Err(error)) = path
                    .path
                    .segments
                    .last_mut()
                    .map(|last| self.rewrite_segment(last))
                {
                    *ty = error_type(error);
                }
            }
            _ => {}
        }
    }

    /// Rewrites the signatures in the bounds of closures.
    pub fn rewrite_bounds(&self, generics: &mut syn::Generics) {
        let inline = generics.params.iter_mut().filter_map(|param| match param {
            syn::GenericParam::Type(param) => Some(&mut param.bounds),
            _ => None,
        });
        let clauses = generics
            .where_clause
            .iter_mut()
            .flat_map(|clause| &mut clause.predicates);
        let clauses = clauses.filter_map(|predicate| match predicate {
            syn::WherePredicate::Type(predicate) => Some(&mut predicate.bounds),
            _ => None,
        });
        inline
            .chain(clauses)
            .flatten()
            .for_each(|bound| self.rewrite_bound(bound));
    }

    fn rewrite_bound(&self, bound: &mut TypeParamBound) {
        if let TypeParamBound::Trait(bound) = bound
            && let Some(PathArguments::Parenthesized(signature)) = bound
                .path
                .segments
                .last_mut()
                .map(|last| &mut last.arguments)
        {
            signature
                .inputs
                .iter_mut()
                .for_each(|input| self.rewrite_type(input));
            if let ReturnType::Type(_, output) = &mut signature.output {
                self.rewrite_type(output);
            }
        }
    }

    /// Rewrites one segment of a path, and gives the computed length that it took out of a `Shared`.
    pub(super) fn rewrite_segment(&self, segment: &mut PathSegment) -> syn::Result<Option<Expr>> {
        check_name(&segment.ident)?;
        let PathArguments::AngleBracketed(list) = &mut segment.arguments else {
            return Ok(None);
        };
        let mut arguments = list.args.iter_mut();
        let name = segment.ident.to_string();
        if name == "Option" || name == "Result" {
            for argument in &mut arguments {
                if let GenericArgument::Type(held) = argument {
                    self.rewrite_type(held);
                }
            }
        }
        let (
            Some(GenericArgument::Type(item)),
            "Shared" | "SharedSlice" | "Steps" | "Line" | "Tensor" | "Each" | "Tile" | "Scatter",
        ) = (arguments.next(), name.as_str())
        else {
            return Ok(None);
        };
        if name == "Shared"
            && let Type::Array(row) = &*item
            && self.is_computed(&row.len)
        {
            let message = "only a `Shared`'s own length can be computed; flatten it, as in `Shared::<f32, { ROWS * (COLUMNS + 1) }>`";
            return Err(syn::Error::new_spanned(&row.len, message));
        }
        self.rewrite_type(item);
        match (name.as_str(), arguments.next()) {
            ("Line", Some(size)) => check_line_size(size).map(|()| None),
            ("Shared", Some(length)) => {
                let computed = const_argument(length).filter(|length| self.is_computed(length));
                if const_argument(length).as_ref().and_then(integer) == Some(0) {
                    return Err(syn::Error::new_spanned(
                        length,
                        "a `Shared` needs at least one item",
                    ));
                }
                if computed.is_some() {
                    let core = self.core;
                    *length = parse_quote!({ #core::COMPUTED });
                } else if let Some(constant) =
                    const_argument(length).and_then(|length| self.as_usize(&length))
                {
                    *length = parse_quote!({ #constant });
                }
                Ok(computed)
            }
            _ => Ok(None),
        }
    }

    /// Whether `name` has a value only inside the kernel: a variable, or a dimension's extent.
    fn is_hidden_from_host(&self, name: &Ident) -> bool {
        self.scope.has(name) || self.header.dimension(name).is_some()
    }

    /// Whether a length is beyond stable Rust's const expressions, so that lowering works it out.
    pub(super) fn is_computed(&self, length: &Expr) -> bool {
        match bare(length) {
            Expr::Path(path) if path.path.get_ident().is_some() => mentions(path, &|name| {
                self.is_hidden_from_host(name)
                    || self.header.generic(name) == Some(GenericKind::OtherConstant)
            }),
            Expr::Infer(_) => false,
            other => {
                self.as_host_constant(other).is_none()
                    || mentions(other, &|name| {
                        name == "Self" || self.header.generic(name).is_some()
                    })
            }
        }
    }

    /// A length that is not computed, converted if it mentions constants, which may be `u32`s.
    pub(super) fn as_usize(&self, length: &Expr) -> Option<TokenStream> {
        let is_plain = matches!(bare(length), Expr::Lit(_))
            || mentions(length, &|name| self.header.generic(name).is_some());
        self.as_host_constant(length).filter(|_| !is_plain)
    }

    /// `length` as a `usize` that the host can compute, if it is plain arithmetic on constants.
    pub(super) fn as_host_constant(&self, length: &Expr) -> Option<TokenStream> {
        match bare(length) {
            Expr::Lit(literal) => Some(quote!((#literal as usize))),
            Expr::Path(path) => {
                let first = &path.path.segments.first()?.ident;
                let last = &path.path.segments.last()?.ident;
                (!self.is_hidden_from_host(first) && is_capitalised(last))
                    .then(|| width::narrowed(bare(length)))
                    .map(|path| quote!((#path as usize)))
            }
            Expr::Cast(cast) => self.as_host_constant(&cast.expr),
            Expr::Binary(binary) => {
                let left = self.as_host_constant(&binary.left)?;
                let right = self.as_host_constant(&binary.right)?;
                let op = binary.op;
                Some(quote!((#left #op #right)))
            }
            _ => None,
        }
    }
}
