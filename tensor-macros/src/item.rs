//! A function under one of our attributes, parsed so that a broken body spares its signature.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Block, FnArg, GenericParam, Signature, Visibility};

use crate::errors::Errors;
use crate::support::{spell, spell_type};

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    pub body: syn::Result<Block>,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility, signature) = (
            input.call(Attribute::parse_outer)?,
            input.parse()?,
            input.parse()?,
        );
        let mut body: TokenTree = input.parse()?;
        // A `$body:block` arrives inside an invisible group.
        while let TokenTree::Group(group) = &body
            && group.delimiter() == Delimiter::None
        {
            body = syn::parse2(group.stream())?;
        }
        let body: Group = syn::parse2(body.into())?;
        Ok(Self {
            attributes,
            visibility,
            signature,
            body: syn::parse2(body.into_token_stream()),
        })
    }
}

/// Reports, and removes, what no function on a device can be.
pub fn reject_qualifiers(signature: &mut Signature, what: &str, errors: &mut Errors) {
    if let Some(token) = signature.asyncness.take() {
        errors.add(
            token,
            format!("{what} can't be `async`; remove it, since a launch doesn't wait for the device anyway"),
        );
    }
    if let Some(token) = signature.constness.take() {
        errors.add(token, format!("{what} can't be `const`; remove it"));
    }
    if let Some(token) = signature.unsafety.take() {
        errors.add(token, format!("{what} can't be `unsafe`; remove it"));
    }
    if let Some(abi) = signature.abi.take() {
        errors.add(abi, format!("{what} can't be `extern`; remove it"));
    }
}

/// Documentation that shows the signature as the user wrote it.
pub fn signature_doc(header: &str, signature: &Signature) -> TokenStream {
    let generics: Vec<_> = signature
        .generics
        .params
        .iter()
        .map(|param: &GenericParam| spell_type(param))
        .collect();
    let generics = if generics.is_empty() {
        String::new()
    } else {
        format!("<{}>", generics.join(", "))
    };
    let params: String = signature
        .inputs
        .iter()
        .map(|input: &FnArg| format!("    {},\n", spell_type(input)))
        .collect();
    let params = if params.is_empty() {
        params
    } else {
        format!("\n{params}")
    };
    let tail = [
        spell_type(&signature.output),
        spell_type(&signature.generics.where_clause),
    ]
    .join(" ");
    let text = format!(
        "\n```text\n{header}\nfn {}{generics}({params}) {}\n```",
        spell(&signature.ident),
        tail.trim()
    );
    let lines = text.split('\n').map(|line| format!(" {}", line.trim_end()));
    quote!(#(#[doc = #lines])*)
}
