//! `assert!`, `panic!` and their kin.

use quote::quote;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr as Written, Macro, Token, parse_quote_spanned};

use super::site::site_of;
use super::sugar::hidden;
use super::{Parser, refuse};
use crate::body::tree::{Assert, Kind};
use crate::support::spell;

impl Parser<'_> {
    /// The macro `name`, if it is one that panics.
    pub(super) fn panic(&mut self, name: &str, call: &Macro) -> Option<syn::Result<Kind>> {
        let heading = match name {
            "panic" => "",
            "unreachable" => "entered unreachable code",
            "todo" => "not yet implemented",
            "unimplemented" => "not implemented",
            "assert" | "assert_eq" | "assert_ne" => return Some(self.assertion(name, call)),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let span = call.path.span();
                let name = syn::Ident::new(name.trim_start_matches("debug_"), span);
                let tokens = &call.tokens;
                return Some(self.instead(
                    &parse_quote_spanned!(span=> if cfg!(debug_assertions) { #name!(#tokens); }),
                ));
            }
            _ => return None,
        };
        Some(arguments(call).and_then(|given| {
            let heading = if heading.is_empty() && given.is_empty() {
                "explicit panic"
            } else {
                heading
            };
            self.message(None, vec![heading.to_owned()], Vec::new(), given)
        }))
    }

    /// Parses `written` in the place of something that means the same.
    pub(super) fn instead(&mut self, written: &Written) -> syn::Result<Kind> {
        self.kind(written, site_of(written))
    }

    fn assertion(&mut self, name: &str, call: &Macro) -> syn::Result<Kind> {
        let span = call.path.span();
        let mut given = arguments(call)?;
        let sides = if name == "assert" { 1 } else { 2 };
        if given.len() < sides {
            return refuse(&call.path, format!("`{name}!` has nothing to test"));
        }
        let rest = given.split_off(sides);
        let [left, right] = &given[..] else {
            let heading = if rest.is_empty() {
                format!("assertion failed: {}", spell(&given[0]))
            } else {
                String::new()
            };
            return self.message(Some(&given[0]), vec![heading], Vec::new(), rest);
        };
        let operator = if name == "assert_eq" {
            quote!(==)
        } else {
            quote!(!=)
        };
        let [first, second] = ["left", "right"].map(|name| hidden(name, span));
        let sides: syn::Block =
            parse_quote_spanned!(span=> { let #first = &(#left); let #second = &(#right); });
        let heading = format!(
            "assertion `{} {operator} {}` failed, with ",
            spell(left),
            spell(right)
        );
        self.scoped(|this| {
            let mut block = this.statements(&sides);
            let pieces = [&heading, " on the left and ", " on the right"].map(str::to_owned);
            let values = [(left, &first), (right, &second)];
            let values = values.map(|(side, name)| {
                (
                    format!("`{}`", spell(side)),
                    parse_quote_spanned!(span=> #name),
                )
            });
            let condition = parse_quote_spanned!(span=> *#first #operator *#second);
            let test = this.message(Some(&condition), pieces.into(), values.into(), rest)?;
            block.push(this.tail(span, test));
            Ok(Kind::Block(span, block))
        })
    }

    /// A fault that says `pieces` around `values`, and then the format string and arguments in `given`.
    fn message(
        &mut self,
        condition: Option<&Written>,
        mut pieces: Vec<String>,
        mut values: Vec<(String, Written)>,
        given: Vec<Written>,
    ) -> syn::Result<Kind> {
        if !given.is_empty() {
            let (mut own, arguments) = super::macros::formatted(given)?;
            let heading = pieces.pop().filter(|heading| !heading.is_empty());
            own[0].insert_str(
                0,
                &heading.map(|heading| heading + ": ").unwrap_or_default(),
            );
            pieces.extend(own);
            values.extend(
                arguments
                    .into_iter()
                    .map(|(_, value)| (format!("`{}`", spell(&value)), value)),
            );
        }
        let condition = condition.map(|condition| self.expr(condition));
        let values = values
            .into_iter()
            .map(|(text, value)| (text, self.expr(&value)))
            .collect();
        Ok(Kind::Assert(Box::new(Assert {
            condition,
            pieces,
            values,
        })))
    }
}

pub fn arguments(call: &Macro) -> syn::Result<Vec<Written>> {
    let given = call.parse_body_with(Punctuated::<Written, Token![,]>::parse_terminated)?;
    Ok(given.into_iter().collect())
}
