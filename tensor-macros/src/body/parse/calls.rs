//! Calls of functions, methods and constructors.

use quote::quote;
use syn::spanned::Spanned;
use syn::{ExprPath, GenericArgument, Ident, PathSegment, parse_quote_spanned};

use super::{Parser, refuse};
use crate::body::tree::{Call, Callee, GenericKind, Kind, Need, Qualifier, SharedArray};
use crate::body::{library, names};
use crate::intrinsics::{self, Home};
use crate::support::{
    bare, const_argument, generic_arguments, integer, is_capitalised, mentions, name_of, spell_type,
};

impl Parser<'_> {
    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Kind {
        let text = name_of(&call.method);
        let mut turbofish = call.turbofish.clone();
        if matches!(&*text, "sum" | "product") {
            for argument in turbofish.iter_mut().flat_map(|list| &mut list.args) {
                if let GenericArgument::Type(ty) = argument {
                    self.rewrite_type(ty);
                }
            }
        }
        let mut arguments = vec![self.expr(&call.receiver)];
        for (place, argument) in (1..).zip(&call.args) {
            arguments.push(match bare(argument) {
                syn::Expr::Lit(syn::ExprLit {
                    lit: syn::Lit::Str(message),
                    ..
                }) if text == "expect" => {
                    self.node(message.span().into(), Kind::Text(message.clone()))
                }
                syn::Expr::Range(range)
                    if range.start.is_none() && library::takes_ranges(&text) =>
                {
                    let mut range = range.clone();
                    range.start = Some(parse_quote_spanned!(range.limits.span()=> 0));
                    self.expr(&range.into())
                }
                _ if place == call.args.len() => self.last_argument(&text, argument),
                _ => self.argument(argument),
            });
        }
        Kind::Call(Box::new(Call {
            name: call.method.clone(),
            callee: Callee::Method(call.dot_token, turbofish),
            namesake: intrinsics::find(&text).filter(|row| row.home != Home::Free),
            text,
            parens: call.paren_token.span.join(),
            arguments,
        }))
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall) -> syn::Result<Kind> {
        if let Some(invocation) = self.invocation(call) {
            return Ok(invocation);
        }
        let by_name = "kernels can only call a function by its name";
        let syn::Expr::Path(written) = bare(&call.func) else {
            return refuse(&call.func, by_name);
        };
        let segments = Vec::from_iter(&written.path.segments);
        let Some((PathSegment { ident: name, .. }, before)) = segments.split_last() else {
            return refuse(&call.func, by_name);
        };
        refuse_launch(written, before, name)?;
        let mut path = written.clone();
        let length = self.rewrite_qualifiers(&mut path)?;
        let owner = before.last().copied();
        let parens = call.paren_token.span.join();
        let mut arguments =
            Vec::from_iter(call.args.iter().map(|argument| self.argument(argument)));
        if is_capitalised(name) {
            let fields = Kind::TupleStruct(Box::new(path.path), parens, arguments);
            return Ok(self.maybe_variant(&written.path, fields));
        }
        let qualifier = match owner {
            Some(shared) if shared.ident == "Shared" => {
                arguments.extend(
                    length
                        .as_ref()
                        .map(|length| self.known(length, Need::Length)),
                );
                Qualifier::Shared(Box::new(self.shared_array(shared, length.is_some())))
            }
            _ if written.qself.is_some() => Qualifier::OtherType,
            Some(owner) => self.qualifier(owner, before.len()),
            None if self.scope.has(name) => Qualifier::Module,
            None => Qualifier::Bare,
        };
        let text = name_of(name);
        // Only a type can qualify one of `std`'s functions; a module's `max` is the user's own.
        let namesake = intrinsics::find(&text).filter(|row| match qualifier {
            Qualifier::Bare | Qualifier::Module => row.home == Home::Free,
            Qualifier::Plain => row.home != Home::Free,
            _ => row.is_from_std(),
        });
        Ok(Kind::Call(Box::new(Call {
            name: name.clone(),
            text,
            callee: Callee::Path(Box::new(path), qualifier),
            namesake,
            parens,
            arguments,
        })))
    }

    /// Rewrites the types before a function's name, and gives the computed length of a `Shared`.
    fn rewrite_qualifiers(&self, path: &mut ExprPath) -> syn::Result<Option<syn::Expr>> {
        let mut length = None;
        let qualifiers = path.path.segments.len() - 1;
        for segment in path.path.segments.iter_mut().take(qualifiers) {
            length = length.or(self.rewrite_segment(segment)?);
            segment.ident = super::types::narrowed(&segment.ident);
        }
        Ok(length)
    }

    /// What `owner` is, as the last of `count` segments before a function's name.
    fn qualifier(&self, owner: &PathSegment, count: usize) -> Qualifier {
        let arguments = generic_arguments(&owner.arguments).len();
        let owner = &owner.ident;
        let text = name_of(owner);
        let is_number = count == 1 && self.header.generic(owner) == Some(GenericKind::Number);
        match text.as_str() {
            "Self" => Qualifier::OwnType,
            "Ord" => Qualifier::Plain,
            _ if names::narrowed(&text).is_some() || names::is_suffix(&text) => Qualifier::Plain,
            // A user's own type may have one of our names, but hardly our generics too.
            "Line" if arguments == 2 => Qualifier::Plain,
            "Fragment" if arguments == 1 => Qualifier::Plain,
            _ if is_number
                || names::is_number(&text)
                || text == "bool"
                || names::is_number_trait(&text) =>
            {
                Qualifier::Plain
            }
            _ if count == 1 && self.header.generic(owner).is_some() => Qualifier::Generic,
            _ if is_capitalised(owner) => Qualifier::OtherType,
            _ => Qualifier::Module,
        }
    }

    fn shared_array(&self, shared: &PathSegment, is_computed: bool) -> SharedArray {
        let arguments = generic_arguments(&shared.arguments);
        let bytes = match arguments[..] {
            [item, length]
                if !mentions(item, &|name| {
                    name == "_" || name == "usize" || name == "isize"
                }) =>
            {
                let length =
                    const_argument(length).and_then(|length| self.as_host_constant(&length));
                length.map(|length| quote!((::core::mem::size_of::<#item>() * #length).next_multiple_of(16)))
            }
            _ => None,
        };
        let length = arguments.get(1).and_then(|length| const_argument(length));
        SharedArray {
            span: shared.span(),
            text: spell_type(shared).replacen("::", "", 1),
            item: match arguments.first() {
                Some(GenericArgument::Type(item)) => Some(item.clone()),
                _ => None,
            },
            bytes,
            literal_len: length.and_then(|length| integer(&length)?.try_into().ok()),
            is_computed,
        }
    }
}

/// Refuses a launch.
fn refuse_launch(path: &ExprPath, before: &[&PathSegment], name: &Ident) -> syn::Result<()> {
    match before {
        [.., kernel] if name == "launch" && !is_capitalised(&kernel.ident) => refuse(
            path,
            "a kernel can't launch another; share the code as a `#[device_fn]`",
        ),
        _ => Ok(()),
    }
}
