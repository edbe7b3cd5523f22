//! `#[derive(Load)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Fields, LitStr, parse_quote};

use crate::errors::{Errors, nearest};
use crate::support::{Core, bare_type, mentions, name_of, spell};

pub fn expand(mut input: DeriveInput) -> TokenStream {
    let (core, mut errors) = (Core::find(), Errors::default());
    let prefix = errors
        .keep(option(&input.attrs, "struct", &["prefix"]))
        .flatten();
    let (mut visits, mut members, mut bounds) =
        (Vec::new(), Vec::new(), Vec::<syn::WherePredicate>::new());
    match &input.data {
        Data::Struct(syn::DataStruct {
            fields: fields @ (Fields::Named(_) | Fields::Unnamed(_)),
            ..
        }) => {
            let mut tensor_names = Vec::new();
            for (place, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
                let own_name = || {
                    field
                        .ident
                        .as_ref()
                        .map_or_else(|| place.to_string(), name_of)
                };
                let name = errors
                    .keep(option(&field.attrs, "field", &["name", "flatten"]))
                    .flatten();
                let name = name.unwrap_or_else(own_name);
                if !name.is_empty() && tensor_names.contains(&name) {
                    errors.add(
                        field,
                        format!("two fields load `{name}`; give this one another name"),
                    );
                }
                let path: Vec<_> = prefix
                    .iter()
                    .chain([&name])
                    .filter(|part| !part.is_empty())
                    .cloned()
                    .collect();
                let (ty, path, value) =
                    (&field.ty, path.join("."), format_ident!("__field_{place}"));
                tensor_names.push(name);
                let at_type = core.at(ty.span());
                let load = quote_spanned!(ty.span()=> #at_type::load_field::<#ty>);
                visits.push(quote!(let #value = #load(__walk, __path, #path);));
                members.push(quote!(#member: #value?));
                // Bounding the fields' types spares the struct all bounds on its dimensions and roles.
                if mentions(ty, &|name| {
                    input
                        .generics
                        .type_params()
                        .any(|param| param.ident == *name)
                }) {
                    let ty = bare_type(ty);
                    bounds.push(parse_quote!(#ty: #core::Load));
                }
            }
        }
        Data::Struct(_) => errors.add(&input.ident, "this struct has no fields to load"),
        Data::Enum(syn::DataEnum { enum_token, .. }) => errors.add(enum_token, STRUCTS_ONLY),
        Data::Union(syn::DataUnion { union_token, .. }) => errors.add(union_token, STRUCTS_ONLY),
    }
    // After a mistake the impl is still there, so that its users add no errors.
    let body = if errors.is_empty() {
        quote!(#(#visits)* ::core::option::Option::Some(Self { #(#members),* }))
    } else {
        quote!(::core::option::Option::None)
    };
    input.generics.make_where_clause().predicates.extend(bounds);
    let (name, (generics, arguments, clauses)) = (&input.ident, input.generics.split_for_impl());
    quote! {
        #errors
        #[diagnostic::do_not_recommend]
        #[allow(clippy::all, clippy::pedantic, unused_qualifications)]
        impl #generics #core::Load for #name #arguments #clauses {
            fn visit(__walk: &mut #core::Walk<'_>, __path: &str) -> ::core::option::Option<Self> {
                #body
            }
        }
    }
}

const STRUCTS_ONLY: &str = "only a struct can be loaded from a checkpoint; use an `Option` field for a part that may be absent";

/// The path that a `#[load(..)]` attribute gives. That of `flatten` is empty.
fn option(attributes: &[Attribute], place: &str, known: &[&str]) -> syn::Result<Option<String>> {
    let mut path = None;
    for attribute in attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("load"))
    {
        attribute.parse_nested_meta(|meta| {
            let word = spell(&meta.path);
            if !known.contains(&word.as_str()) {
                let listed = known
                    .iter()
                    .map(|option| format!("`{option}`"))
                    .collect::<Vec<_>>()
                    .join(" or ");
                return Err(meta.error(match nearest(&word, known.iter().copied()) {
                    Some(near) => format!("unknown option `{word}`; did you mean `{near}`?"),
                    None => format!("`{word}` is not an option of a {place}; use {listed}"),
                }));
            }
            if path.is_some() {
                return Err(meta.error(format!(
                    "a {place} takes one `load` option; remove `{word}`"
                )));
            }
            let text = || meta.value().and_then(|value| value.parse::<LitStr>());
            path = Some(match word.as_str() {
                "flatten" => String::new(),
                _ => text()
                    .map_err(|_| meta.error(format!("write it as `{word} = \"a.b\"`")))?
                    .value(),
            });
            Ok(())
        })?;
    }
    Ok(path.map(|path| path.trim_end_matches('.').to_owned()))
}
