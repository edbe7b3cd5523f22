//! Literals.

use proc_macro2::Span;
use syn::{Ident, Lit};

use super::{refuse, types};
use crate::body::names;
use crate::body::tree::{FloatBits, Kind, Literal, Number};

/// A literal, with the span of the minus sign before it, if there is one.
pub fn literal(written: &Lit, minus: Option<Span>) -> syn::Result<Kind> {
    match (written, minus) {
        (Lit::Bool(_), Some(_)) => refuse(written, "a `bool` can't be negated; use `!`"),
        (Lit::ByteStr(_) | Lit::Str(_) | Lit::Char(_), None) => {
            Ok(Kind::Constant(Box::new(syn::parse_quote!(#written))))
        }
        (Lit::Bool(truth), None) => Ok(Kind::Bool(truth.clone())),
        _ => {
            let (value, suffix) = number(written, minus.is_some())?;
            Ok(Kind::Literal(Literal {
                value,
                suffix,
                span: written.span(),
                minus,
            }))
        }
    }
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
        Lit::Byte(byte) if !negative => {
            let suffix = Ident::new("u8", byte.span());
            return Ok((Number::Int(byte.value().into()), Some(suffix)));
        }
        Lit::Char(letter) if !negative => {
            return Ok((Number::Int(u32::from(letter.value()).into()), None));
        }
        Lit::Float(float) => (float.base10_digits(), float.suffix(), true),
        _ => return Err(fail("kernels don't support this kind of literal")),
    };
    let suffix = (!suffix.is_empty()).then(|| types::narrowed(&Ident::new(suffix, literal.span())));
    if let Some(suffix) = suffix
        .as_ref()
        .filter(|suffix| !names::is_suffix(&suffix.to_string()))
    {
        return Err(fail(&format!(
            "`{suffix}` is not a suffix of a number; leave it out, or use `f32`, `i32` or `u32`"
        )));
    }
    let number = if is_float {
        let signed = format!("{}{digits}", if negative { "-" } else { "" });
        let double = signed.parse::<f64>().ok().filter(|value| value.is_finite());
        let (double, single) = double.zip(signed.parse::<f32>().ok()).ok_or_else(|| {
            fail("this literal doesn't fit in any float; for infinity, write `f32::INFINITY`")
        })?;
        Number::Float(FloatBits {
            single: single.to_bits(),
            double: double.to_bits(),
        })
    } else {
        let value = digits
            .parse::<i128>()
            .ok()
            .map(|value| if negative { -value } else { value });
        let value = value.filter(|value| (i64::MIN.into()..=u64::MAX.into()).contains(value));
        Number::Int(value.ok_or_else(|| {
            fail("a literal in a kernel has at most 64 bits; make a `const` of this one")
        })?)
    };
    Ok((number, suffix))
}
