//! Literals.

use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::{Ident, Lit};

use super::{Facts, Out, Translator, error, failed, names, types};

/// A number as written.
#[derive(Clone, Copy)]
pub enum Number {
    Int(i64),
    Float(u32),
}

/// Reads a numeric literal, and its suffix as a kernel's type.
pub fn number(literal: &Lit, negative: bool) -> syn::Result<(Number, Option<Ident>)> {
    let fail = |message: &str| syn::Error::new_spanned(literal, message);
    let (digits, suffix, is_float) = match literal {
        Lit::Int(int) => (
            int.base10_digits(),
            int.suffix(),
            int.suffix().starts_with('f'),
        ),
        Lit::Float(float) => (float.base10_digits(), float.suffix(), true),
        _ => {
            return Err(fail(
                "kernels have no text; only numbers, `bool` and what is built from them",
            ));
        }
    };
    let suffix = (!suffix.is_empty()).then(|| {
        Ident::new(
            if suffix == "usize" { "u32" } else { suffix },
            literal.span(),
        )
    });
    suffix.iter().try_for_each(types::check_name)?;
    if let Some(suffix) = suffix
        .as_ref()
        .filter(|suffix| !names::is_suffix(&suffix.to_string()))
    {
        return Err(fail(&format!(
            "`{suffix}` is not a suffix of a number; leave it out, or use `f32`, `i32` or `u32`"
        )));
    }
    let number = if is_float {
        let value = digits.parse::<f32>().ok().filter(|value| value.is_finite());
        let value = value.ok_or_else(|| {
            fail("this literal doesn't fit in `f32`; for infinity, write `f32::INFINITY`")
        })?;
        Number::Float(if negative { -value } else { value }.to_bits())
    } else {
        let value = digits
            .parse::<i64>()
            .ok()
            .map(|value| if negative { -value } else { value });
        let value =
            value.filter(|value| (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(value));
        Number::Int(value.ok_or_else(|| {
            fail("this literal doesn't fit in 32 bits, the widest that kernels have")
        })?)
    };
    Ok((number, suffix))
}

impl Translator<'_> {
    /// A literal, with the span of the minus sign before it, if there is one.
    pub(super) fn literal(&mut self, literal: &Lit, minus: Option<Span>) -> Out {
        if let Lit::Bool(value) = literal {
            return match minus {
                Some(_) => error(literal, "a `bool` can't be negated; use `!`"),
                None => Out {
                    checked: quote!(#value),
                    tree: quote!(__s::Expr::Bool(#value)),
                    facts: Facts::default(),
                },
            };
        }
        let (number, suffix) = match number(literal, minus.is_some()) {
            Ok(parsed) => parsed,
            Err(error) => return failed(&error),
        };
        let span = literal.span();
        let (core, (probe, id)) = (self.core.at(span), self.probe(span));
        let (kind, dummy, tree) = match number {
            Number::Float(bits) => ("float", quote!(0.0), quote!(__s::Expr::Float(#bits, #id))),
            Number::Int(value) => {
                let kind = match value {
                    -128..=127 => "int",
                    128..=255 => "byte",
                    0x8000_0000.. => "huge",
                    _ => "wide",
                };
                (kind, quote!(0), quote!(__s::Expr::Int(#value, #id)))
            }
        };
        let (kind, ty) = (
            Ident::new(kind, span),
            suffix.map(|ty| quote_spanned!(span=> ::<#ty>)),
        );
        let mut checked = quote_spanned!(span=> #core::#kind #ty(#probe, #dummy));
        if let (Some(minus), Number::Int(_)) = (minus, number) {
            let core = self.core.at(minus);
            checked = quote_spanned!(minus=> #core::negate(#checked));
        }
        Out {
            checked,
            tree,
            facts: Facts::default(),
        }
    }
}
