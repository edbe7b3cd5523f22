//! What stands at the ends of an expression. Printing it to find out would take quadratic time.

use proc_macro2::Span;
use syn::{Attribute, Block, Expr};

use crate::body::tree::Site;

pub fn site_of(expr: &Expr) -> Site {
    Site {
        first: first(expr),
        last: last(expr),
    }
}

fn first(expr: &Expr) -> Span {
    if let Some(attribute) = attributes(expr).first() {
        return attribute.pound_token.span;
    }
    let or_label = |label: &Option<syn::Label>, span| {
        label.as_ref().map_or(span, |label| label.name.apostrophe)
    };
    match expr {
        Expr::Assign(syn::ExprAssign { left: inner, .. })
        | Expr::Binary(syn::ExprBinary { left: inner, .. })
        | Expr::Call(syn::ExprCall { func: inner, .. })
        | Expr::Cast(syn::ExprCast { expr: inner, .. })
        | Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::MethodCall(syn::ExprMethodCall {
            receiver: inner, ..
        }) => first(inner),
        Expr::Block(block) => or_label(&block.label, braces(&block.block)),
        Expr::ForLoop(repeat) => or_label(&repeat.label, repeat.for_token.span),
        Expr::Loop(repeat) => or_label(&repeat.label, repeat.loop_token.span),
        Expr::While(repeat) => or_label(&repeat.label, repeat.while_token.span),
        Expr::If(branch) => branch.if_token.span,
        Expr::Match(choice) => choice.match_token.span,
        Expr::Paren(inner) => inner.paren_token.span.join(),
        other => Site::of(other).first,
    }
}

fn last(expr: &Expr) -> Span {
    match expr {
        Expr::Assign(syn::ExprAssign { right: inner, .. })
        | Expr::Binary(syn::ExprBinary { right: inner, .. })
        | Expr::If(syn::ExprIf {
            else_branch: Some((_, inner)),
            ..
        }) => last(inner),
        Expr::Call(syn::ExprCall { paren_token, .. })
        | Expr::MethodCall(syn::ExprMethodCall { paren_token, .. })
        | Expr::Paren(syn::ExprParen { paren_token, .. }) => paren_token.span.join(),
        Expr::Block(syn::ExprBlock { block, .. })
        | Expr::ForLoop(syn::ExprForLoop { body: block, .. })
        | Expr::If(syn::ExprIf {
            then_branch: block, ..
        })
        | Expr::Loop(syn::ExprLoop { body: block, .. })
        | Expr::While(syn::ExprWhile { body: block, .. }) => braces(block),
        Expr::Cast(cast) => Site::of(&cast.ty).last,
        Expr::Index(index) => index.bracket_token.span.join(),
        Expr::Match(choice) => choice.brace_token.span.join(),
        other => Site::of(other).last,
    }
}

pub fn braces(block: &Block) -> Span {
    block.brace_token.span.join()
}

/// The attributes before an expression.
pub fn attributes(expr: &Expr) -> &[Attribute] {
    macro_rules! of_any {
        ($($kind:ident)*) => {
            match expr {
                // syn gives them to the leftmost operand.
                Expr::Assign(assign) => attributes(&assign.left),
                Expr::Binary(binary) => attributes(&binary.left),
                Expr::Cast(cast) => attributes(&cast.expr),
                $(Expr::$kind(inner) => &inner.attrs[..],)*
                _ => &[],
            }
        };
    }
    let all = of_any! {
        Array Block Break Call Const Continue Field ForLoop Group If Index Lit Loop Macro Match
        MethodCall Paren Path Range Reference Repeat Return Struct Tuple Unary While
    };
    let outer = all
        .iter()
        .take_while(|attribute| matches!(attribute.style, syn::AttrStyle::Outer));
    &all[..outer.count()]
}
