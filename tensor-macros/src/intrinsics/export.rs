//! Hands the table's rows to a `macro_rules!` macro of `tensor-core`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Ident, Token};

use super::{Effect, FUNCTIONS, Home, OPERATIONS, Varies};

fn tokens(text: &str) -> syn::Result<TokenStream> {
    Ok(text.parse()?)
}

/// `with_functions!(callback, column, Owner..)` passes `docs Variant name(argument) = value;` for
/// each function that has the column, and one of the owners if any are given.
pub fn functions(input: TokenStream) -> syn::Result<TokenStream> {
    let words = Vec::from_iter(Punctuated::<Ident, Token![,]>::parse_terminated.parse2(input)?);
    let [callback, column, owners @ ..] = &words[..] else {
        return Err(syn::Error::new(
            Span::call_site(),
            "name a macro and a column",
        ));
    };
    let mut rows = TokenStream::new();
    for function in FUNCTIONS {
        let owner = format!("{:?}", function.owner);
        let cell = function.columns.iter().find(|cell| column == cell.0);
        if let Some((_, value)) = cell
            && (owners.is_empty() || owners.iter().any(|wanted| *wanted == owner))
        {
            let head = format!(
                "{} {}({})",
                function.variant, function.name, function.argument
            );
            let row = tokens(&format!("{head} = {value};"))?;
            let docs = function.docs;
            rows.extend(quote!(#(#[doc = #docs])* #row));
        }
    }
    Ok(quote!(#callback! { #rows }))
}

/// `with_operations!(callback)` passes `Variant name Varies;` for each operation.
pub fn operations(callback: TokenStream) -> TokenStream {
    let rows = OPERATIONS.iter().map(|row| {
        let words = row.name.split('_');
        let variant = words.map(|word| word[..1].to_uppercase() + &word[1..]);
        let variant = format_ident!("{}", variant.collect::<String>());
        let name = format_ident!("{}", row.name);
        let varies = format_ident!("{}", format!("{:?}", row.varies));
        quote!(#variant #name #varies;)
    });
    quote!(#callback! { #(#rows)* })
}

/// `with_effects!(callback)` passes `name Waits Varies;` for each free function, as `Yes` or `No`.
pub fn effects(callback: TokenStream) -> TokenStream {
    let answer = |holds| if holds { quote!(Yes) } else { quote!(No) };
    let free = OPERATIONS.iter().filter(|row| row.home == Home::Free);
    let rows = free.map(|row| {
        let name = format_ident!("{}", row.name);
        let waits = answer(row.effect == Effect::Waits);
        let varies = answer(matches!(row.varies, Varies::Subgroup | Varies::Invocation));
        quote!(#name #waits #varies;)
    });
    quote!(#callback! { #(#rows)* })
}
