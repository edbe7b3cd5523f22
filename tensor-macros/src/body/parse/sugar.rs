//! Forms that mean the same as simpler ones, and are parsed as those.

use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Ident, RangeLimits, parse_quote_spanned};

use crate::support::bare;

/// A variable that the user's code can't see.
pub fn hidden(name: &str, span: Span) -> Ident {
    Ident::new(name, Span::mixed_site().located_at(span))
}

/// The simpler form of `expr`, if it has one.
pub fn simplified(expr: &Expr) -> Option<Expr> {
    match expr {
        Expr::While(repeat) if conditions(&repeat.cond).iter().any(is_test) => {
            let syn::ExprWhile {
                label, cond, body, ..
            } = repeat;
            let span = repeat.while_token.span;
            Some(parse_quote_spanned!(span=> #label loop { if #cond #body else { break } }))
        }
        Expr::If(branch) => unchained(branch),
        Expr::MethodCall(call) if call.method == "contains" => within(call),
        Expr::MethodCall(call) if call.method == "unwrap_or_default" && call.args.is_empty() => {
            let span = call.method.span();
            let mut call = call.clone();
            call.method = Ident::new("unwrap_or", span);
            call.args.push(default(span));
            Some(call.into())
        }
        Expr::Call(call) => taken(call).or_else(|| size(call)),
        Expr::Binary(both) if matches!(both.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
            with_borrowed_slices(both)
        }
        Expr::Range(syn::ExprRange {
            start: Some(start),
            limits,
            end: None,
            ..
        }) => Some(parse_quote_spanned!(limits.span()=> (#start #limits 0).__without_end())),
        _ => None,
    }
}

fn default(span: Span) -> Expr {
    parse_quote_spanned!(span=> ::core::default::Default::default())
}

fn is_test(condition: &&Expr) -> bool {
    matches!(condition, Expr::Let(_))
}

/// The parts of `a && b && c`.
fn conditions(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
            [conditions(&both.left), vec![&both.right]].concat()
        }
        other => vec![other],
    }
}

/// A chain of `let`s, as one `if` in another.
fn unchained(branch: &syn::ExprIf) -> Option<Expr> {
    let conditions = conditions(&branch.cond);
    if conditions.len() == 1 || !conditions.iter().any(is_test) {
        return None;
    }
    let span = branch.if_token.span;
    let otherwise = branch
        .else_branch
        .as_ref()
        .map(|(keyword, otherwise)| quote!(#keyword #otherwise));
    let then = &branch.then_branch;
    let (first, rest) = conditions.split_first()?;
    Some(parse_quote_spanned!(span=> if #first { if #(#rest)&&* #then #otherwise } #otherwise))
}

/// `(low..high).contains(value)`, whose range may be of floats, or lack an end.
fn within(call: &syn::ExprMethodCall) -> Option<Expr> {
    let (Expr::Range(range), Some(value), 1) =
        (bare(&call.receiver), call.args.first(), call.args.len())
    else {
        return None;
    };
    let span = call.method.span();
    let [low, high, item] = ["low", "high", "item"].map(|name| hidden(name, span));
    let below = match range.limits {
        RangeLimits::HalfOpen(_) => quote_spanned!(span=> <),
        RangeLimits::Closed(_) => quote_spanned!(span=> <=),
    };
    let value = match bare(value) {
        Expr::Reference(borrow) => (*borrow.expr).clone(),
        other => parse_quote_spanned!(other.span()=> *(#other)),
    };
    let start = range.start.iter();
    let end = range.end.iter();
    let tests = [
        range
            .start
            .as_ref()
            .map(|_| quote_spanned!(span=> #low <= #item)),
        range
            .end
            .as_ref()
            .map(|_| quote_spanned!(span=> #item #below #high)),
    ];
    let tests = tests.iter().flatten();
    Some(parse_quote_spanned! {span=>
        ({ #(let #low = #start;)* #(let #high = #end;)* let #item = #value; true #(&& #tests)* })
    })
}

/// `mem::take(place)`, as `mem::replace(place, Default::default())`.
fn taken(call: &syn::ExprCall) -> Option<Expr> {
    let Expr::Path(path) = &*call.func else {
        return None;
    };
    let mut names = path.path.segments.iter().rev();
    if names.next()?.ident != "take" || names.next()?.ident != "mem" {
        return None;
    }
    let mut path = path.clone();
    let name = &mut path.path.segments.last_mut()?.ident;
    *name = Ident::new("replace", name.span());
    let mut call = call.clone();
    call.args.push(default(name.span()));
    *call.func = path.into();
    Some(call.into())
}

/// `size_of::<T>()`, as a constant.
fn size(call: &syn::ExprCall) -> Option<Expr> {
    let Expr::Path(path) = &*call.func else {
        return None;
    };
    let mut segments = path.path.segments.iter().rev();
    let last = segments.next()?;
    let is_of_std = segments.next().is_none_or(|module| module.ident == "mem");
    (last.ident == "size_of" && is_of_std && !last.arguments.is_none() && call.args.is_empty())
        .then(|| parse_quote_spanned!(call.span()=> const { #call }))
}

/// `a[..n] == b`, as `&a[..n] == b`.
fn with_borrowed_slices(both: &syn::ExprBinary) -> Option<Expr> {
    let is_slice = |side: &Expr| matches!(bare(side), Expr::Index(index) if matches!(bare(&index.index), Expr::Range(_)));
    if !is_slice(&both.left) && !is_slice(&both.right) {
        return None;
    }
    let mut both = both.clone();
    for side in [&mut *both.left, &mut *both.right] {
        if is_slice(side) {
            *side = parse_quote_spanned!(side.span()=> &#side);
        } else if let Expr::Unary(syn::ExprUnary {
            op: syn::UnOp::Deref(_),
            expr,
            ..
        }) = side
        {
            *side = (**expr).clone();
        }
    }
    Some(both.into())
}
