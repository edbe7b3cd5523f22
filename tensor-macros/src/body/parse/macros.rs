//! The few macros that a body can use. Others can't be expanded before the body is translated.

use quote::quote;
use syn::parse::ParseStream;
use syn::{Expr, LitStr, Macro, Pat, Token, parse_quote_spanned};

use super::{Parser, refuse};
use crate::body::tree::{Format, Kind, Print};
use crate::support::name_of;

impl Parser<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> syn::Result<Kind> {
        let last = call.path.segments.last();
        let name = last.map(|last| name_of(&last.ident)).unwrap_or_default();
        if let Some(panic) = self.panic(&name, call) {
            return panic;
        }
        let message = match name.as_str() {
            "println" => return self.print(call),
            "matches" => {
                return self.instead(&call.parse_body_with(matches_as_match)?);
            }
            "cfg" => return Ok(Kind::Constant(Box::new(Expr::Verbatim(quote!(#call))))),
            "vec" | "format" => format!(
                "kernels have no heap, and so no `{name}!`; use an array, a `Shared` or a tensor"
            ),
            _ => format!(
                "kernels don't support the macro `{name}!`; they have `assert!`, `panic!`, `println!`, `matches!` and `cfg!`, and `#[device_fn]` shares code"
            ),
        };
        refuse(&call.path, message)
    }

    fn print(&mut self, call: &Macro) -> syn::Result<Kind> {
        let (pieces, values) = formatted(super::panics::arguments(call)?)?;
        let values = values
            .iter()
            .map(|(format, value)| (*format, self.expr(value)));
        Ok(Kind::Print(Print {
            pieces,
            values: values.collect(),
        }))
    }
}

/// The text around the holes of a format string, and what goes into each.
type Formatted = (Vec<String>, Vec<(Format, Expr)>);

/// `given` is a format string and its arguments.
pub fn formatted(given: Vec<Expr>) -> syn::Result<Formatted> {
    let mut given = given.into_iter();
    let Some(first) = given.next() else {
        return Ok((vec![String::new()], Vec::new()));
    };
    let text: LitStr = syn::parse2(quote!(#first))?;
    let (pieces, holes) = split_format(&text)?;
    let mut values = Vec::new();
    for Hole { name, format } in holes {
        let value = if name.is_empty() {
            given.next()
        } else {
            let name = LitStr::new(&name, text.span()).parse::<syn::Ident>();
            name.ok()
                .map(|name| parse_quote_spanned!(text.span()=> #name))
        };
        let Some(value) = value else {
            return refuse(
                &text,
                "each `{}` needs an argument, and each `{name}` a variable",
            );
        };
        values.push((format, value));
    }
    match given.next() {
        Some(extra) => refuse(extra, "the format string has no `{}` for this argument"),
        None => Ok((pieces, values)),
    }
}

/// What stands between the braces of `{name:width.precision?}`, all of which is optional.
struct Hole {
    name: String,
    format: Format,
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
            format: Format {
                width,
                precision: precision.map(str::parse).transpose().ok()?,
            },
        })
    }
}

/// The text around the holes of a format string, and the holes.
fn split_format(format: &LitStr) -> syn::Result<(Vec<String>, Vec<Hole>)> {
    let text = format.value();
    let mut characters = text.chars().peekable();
    let mut piece = String::new();
    let mut pieces = Vec::new();
    let mut holes = Vec::new();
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
            let message = "a format string in a kernel takes `{}`, `{:?}` and `{name}`, with at most a width and a precision, as in `{x:8.3}`";
            return Err(syn::Error::new_spanned(format, message));
        };
        pieces.push(std::mem::take(&mut piece));
        holes.push(hole);
    }
    pieces.push(piece);
    Ok((pieces, holes))
}

fn matches_as_match(input: ParseStream<'_>) -> syn::Result<Expr> {
    let span = input.span();
    let subject = input.parse::<Expr>()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|keyword| input.parse::<Expr>().map(|test| quote!(#keyword #test)))
        .transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote_spanned!(span=> (match (#subject) { #pattern #guard => true, _ => false })))
}
