//! Keeps the width of the host's `usize` out of kernels, where it has 32 bits.
//!
//! Values are narrowed as they enter a kernel. `usize::BITS` and `size_of::<usize>()` are plain
//! numbers by then, so they are replaced here, as they are written.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprPath, GenericArgument, Ident, Type, UnOp, parse_quote_spanned};

use crate::support::{bare, bare_type, generic_arguments, is_capitalised};
use crate::walk::{NodeMut, rewrite};

/// `expr` with a kernel's width wherever it spells out the host's.
pub fn narrowed(expr: &Expr) -> Expr {
    let mut expr = expr.clone();
    rewrite(NodeMut::Expr(&mut expr), &mut |node| {
        if let NodeMut::Expr(expr) = node
            && let Some(width) = in_kernels(expr)
        {
            *expr = width;
        }
    });
    expr
}

/// As [`narrowed`], for an expression that the host works out. If it has anything else that may be
/// a `usize`, as `usize::BITS - LEN.leading_zeros()` does, the host's width is the right one.
pub fn narrowed_on_host(expr: &Expr) -> Expr {
    if is_closed(expr) {
        narrowed(expr)
    } else {
        expr.clone()
    }
}

/// Whether `expr` is arithmetic on nothing but literals and the width.
fn is_closed(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(_) => true,
        Expr::Binary(binary) => is_closed(&binary.left) && is_closed(&binary.right),
        Expr::Cast(cast) => is_closed(&cast.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Neg(_)) && is_closed(&unary.expr),
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Const(syn::ExprConst { block, .. }) => {
            matches!(&block.stmts[..], [syn::Stmt::Expr(value, None)] if is_closed(value))
        }
        other => in_kernels(other).is_some(),
    }
}

/// What stands for `expr` in a kernel, if it is `usize::BITS` or `size_of::<usize>()`.
fn in_kernels(expr: &Expr) -> Option<Expr> {
    match expr {
        Expr::Path(path) => {
            let span = path.path.segments.last()?.ident.span();
            is_usize(&owner_of_bits(path)?)
                .then(|| parse_quote_spanned!(span=> ::core::primitive::u32::BITS))
        }
        Expr::Call(call) if call.args.is_empty() => {
            let mut call = call.clone();
            let Expr::Path(callee) = &mut *call.func else {
                return None;
            };
            let last = callee.path.segments.last_mut()?;
            let span = last.ident.span();
            let is_width = last.ident == "size_of"
                && matches!(generic_arguments(&last.arguments)[..], [GenericArgument::Type(ty)] if is_usize(ty));
            last.arguments = syn::PathArguments::AngleBracketed(
                parse_quote_spanned!(span=> ::<::core::primitive::u32>),
            );
            is_width.then_some(Expr::Call(call))
        }
        _ => None,
    }
}

/// The `T` of `T::BITS` or `<T>::BITS`. It may be a module.
fn owner_of_bits(path: &ExprPath) -> Option<Type> {
    let mut owner = path.path.clone();
    if owner.segments.pop()?.into_value().ident != "BITS" {
        return None;
    }
    owner.segments.pop_punct();
    match &path.qself {
        Some(qualifier) => {
            (qualifier.position == 0 && owner.segments.is_empty()).then(|| (*qualifier.ty).clone())
        }
        None => syn::parse2(owner.into_token_stream()).ok(),
    }
}

fn last_name(ty: &Type) -> Option<&Ident> {
    match bare_type(ty) {
        Type::Path(path) => Some(&path.path.segments.last()?.ident),
        _ => None,
    }
}

fn is_usize(ty: &Type) -> bool {
    last_name(ty).is_some_and(|name| name == "usize" || name == "isize")
}

/// The value of the host expression `expr` in a kernel. Only rustc knows whether the `T` of
/// `T::BITS` is an alias of `usize`.
pub fn captured(
    core: &TokenStream,
    expr: &Expr,
    is_generic: &dyn Fn(&Ident) -> bool,
) -> TokenStream {
    let (Expr::Path(path), Some(owner)) = (expr, owner_in(expr)) else {
        return narrowed_on_host(expr).into_token_stream();
    };
    if path.qself.is_none() && may_be_a_module(&owner, is_generic) {
        // A module is no type. But where one has a primitive's name, rustc takes the primitive.
        return quote!(({
            #[allow(unused_imports)]
            use #owner as bool;
            #core::bits_of::<bool>()
        }).in_kernels(#path));
    }
    quote!(#core::bits_of::<#owner>().in_kernels(#path))
}

/// The `T` of `T::BITS`, if it is spelt as a type is.
fn owner_in(expr: &Expr) -> Option<Type> {
    let Expr::Path(path) = expr else { return None };
    let owner = owner_of_bits(path)?;
    (path.qself.is_some() || is_capitalised(last_name(&owner)?)).then_some(owner)
}

fn may_be_a_module(owner: &Type, is_generic: &dyn Fn(&Ident) -> bool) -> bool {
    let Type::Path(syn::TypePath { path, .. }) = owner else {
        return false;
    };
    let first = &path.segments[0].ident;
    first != "Self"
        && !is_generic(first)
        && path
            .segments
            .iter()
            .all(|segment| segment.arguments.is_none())
}

#[cfg(test)]
mod tests {
    use syn::parse_quote;

    use super::*;

    #[test]
    fn every_spelling_of_the_width_is_narrowed() {
        let bits = quote!(::core::primitive::u32::BITS).to_string();
        let spellings: [Expr; 4] = [
            parse_quote!(usize::BITS),
            parse_quote!(<usize>::BITS),
            parse_quote!(core::primitive::usize::BITS),
            parse_quote!(<::std::primitive::usize>::BITS),
        ];
        for spelling in spellings {
            assert_eq!(narrowed(&spelling).to_token_stream().to_string(), bits);
        }
    }

    #[test]
    fn the_host_keeps_its_width_beside_its_own_values() {
        let is_changed = |expr: Expr| {
            narrowed_on_host(&expr).to_token_stream().to_string()
                != expr.to_token_stream().to_string()
        };
        assert!(is_changed(parse_quote!(const { 1 << (usize::BITS - 1) })));
        assert!(is_changed(parse_quote!(8 * size_of::<usize>())));
        assert!(!is_changed(parse_quote!(usize::BITS - LEN.leading_zeros())));
        assert!(!is_changed(parse_quote!(!0usize >> (usize::BITS - 8))));
        assert!(!is_changed(parse_quote!(<usize as Word>::BITS)));
    }
}
