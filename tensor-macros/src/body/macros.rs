//! The few macros that a body can use. Others can't be expanded before the body is translated.

use proc_macro2::{Delimiter, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, LitStr, Macro, Pat, Token, parse_quote_spanned};

use super::expr::bracketed;
use super::{Facts, Out, Translator, checked, error, failed, trees};
use crate::support::name_of;

impl Translator<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Out {
        let name = call
            .path
            .segments
            .last()
            .map(|last| name_of(&last.ident))
            .unwrap_or_default();
        let translated = match name.as_str() {
            "println" => self.print(call),
            "matches" => call
                .parse_body_with(matches_as_match)
                .map(|choice| self.expr(&choice)),
            "cfg" => Ok(self.constant(&Expr::Verbatim(quote!(#call)))),
            "vec" | "format" => Ok(error(
                &call.path,
                format!(
                    "kernels have no heap, and so no `{name}!`; use an array, a `Shared` or a tensor"
                ),
            )),
            "panic" | "assert" | "assert_eq" | "debug_assert" | "unreachable" | "todo"
            | "unimplemented" => Ok(error(
                &call.path,
                format!(
                    "kernels can't panic, so they don't support `{name}!`; state a precondition as `#[kernel(requires(..))]`"
                ),
            )),
            _ => Ok(error(
                &call.path,
                format!(
                    "kernels don't support the macro `{name}!`; they have `println!`, `matches!` and `cfg!`, and `#[device_fn]` shares code"
                ),
            )),
        };
        translated.unwrap_or_else(|error| failed(&error))
    }

    fn print(&mut self, call: &Macro) -> syn::Result<Out> {
        let mut given = call
            .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?
            .into_iter();
        let format: LitStr = given.next().map_or_else(
            || Ok(LitStr::new("", call.span())),
            |first| syn::parse2(quote!(#first)),
        )?;
        let (pieces, holes) = split_format(&format)?;
        let mut values = Vec::new();
        for Hole { name, .. } in &holes {
            let value = if name.is_empty() {
                given.next()
            } else {
                LitStr::new(name, format.span())
                    .parse::<syn::Ident>()
                    .ok()
                    .map(|name| parse_quote_spanned!(format.span()=> #name))
            };
            let message = "each `{}` needs an argument, and each `{name}` a variable";
            values.push(
                self.operand(&value.ok_or_else(|| syn::Error::new_spanned(&format, message))?),
            );
        }
        if let Some(extra) = given.next() {
            return Err(syn::Error::new_spanned(
                extra,
                "the format string has no `{}` for this argument",
            ));
        }
        let (core, checked, trees) = (self.core.at(call.span()), checked(&values), trees(&values));
        let checked = bracketed(
            Delimiter::Brace,
            call.span(),
            quote_spanned!(call.span()=> #(#core::print(&#checked);)*),
        );
        let formats = holes.iter().map(Hole::format);
        let tree = quote!(__s::Expr::Print(&[#(#pieces),*], &[#(#formats),*], &[#(#trees),*]));
        Ok(Out {
            checked,
            tree,
            facts: Facts::default(),
        })
    }
}

/// What stands between the braces of `{name:width.precision?}`, all of which is optional.
struct Hole {
    name: String,
    width: u16,
    precision: Option<u16>,
}

impl Hole {
    fn parse(text: &str) -> Option<Self> {
        let (name, format) = text.split_once(':').unwrap_or((text, ""));
        let format = format.strip_suffix('?').unwrap_or(format);
        let (width, precision) = format
            .split_once('.')
            .map_or((format, None), |(width, rest)| (width, Some(rest)));
        // These would parse as part of the width, but are flags.
        if width.starts_with(['0', '+']) {
            return None;
        }
        let width = if width.is_empty() {
            0
        } else {
            width.parse().ok()?
        };
        Some(Self {
            name: name.to_owned(),
            width,
            precision: precision.map(str::parse).transpose().ok()?,
        })
    }

    fn format(&self) -> TokenStream {
        let (width, option) = (self.width, quote!(::core::option::Option));
        let precision = self.precision.map_or_else(
            || quote!(#option::None),
            |digits| quote!(#option::Some(#digits)),
        );
        quote!(__s::Format { width: #width, precision: #precision })
    }
}

/// The text around the holes of a format string, and the holes.
fn split_format(format: &LitStr) -> syn::Result<(Vec<String>, Vec<Hole>)> {
    let (text, mut piece) = (format.value(), String::new());
    let (mut pieces, mut holes, mut characters) = (Vec::new(), Vec::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        if !matches!(character, '{' | '}') || characters.next_if_eq(&character).is_some() {
            piece.push(character);
            continue;
        }
        let hole: String = characters
            .by_ref()
            .take_while(|&inner| inner != '}')
            .collect();
        let Some(hole) = Hole::parse(&hole).filter(|_| character == '{') else {
            let message = "`println!` in a kernel takes `{}`, `{:?}` and `{name}`, with at most a width and a precision, as in `{x:8.3}`";
            return Err(syn::Error::new_spanned(format, message));
        };
        pieces.push(std::mem::take(&mut piece));
        holes.push(hole);
    }
    pieces.push(piece);
    Ok((pieces, holes))
}

fn matches_as_match(input: ParseStream<'_>) -> syn::Result<Expr> {
    let (span, subject) = (input.span(), input.parse::<Expr>()?);
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|keyword| input.parse::<Expr>().map(|test| quote!(#keyword #test)))
        .transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote_spanned!(span=> (match (#subject) { #pattern #guard => true, _ => false })))
}
