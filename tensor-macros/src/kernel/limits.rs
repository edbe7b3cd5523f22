//! Workgroup sizes, tile sizes and shared memory, each checked as early as stable Rust allows.
//!
//! A figure without generics is a `const` item. One whose const parameters all declare their
//! values is a table that the launcher consults. Any other waits for `cargo build`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::Kernel;
use super::generics::Generic;
use super::params::MarkerKind;
use super::signature_data::size;
use crate::body::Translation;
use crate::support::{integer, mentions, spell};

/// The largest workgroup of any device.
const LARGEST_WORKGROUP: usize = 1024;
/// The most combinations of declared values that are worth a table.
const LARGEST_TABLE: usize = 256;

/// A rule that `figure` must keep towards `limit`.
pub struct Rule {
    pub span: Span,
    pub figure: TokenStream,
    pub limit: TokenStream,
    /// The items of the body, if the figure is written there and so may mention them.
    pub items: TokenStream,
    /// In terms of `__figure` and `__limit`.
    pub holds: TokenStream,
    /// The message, with the figure after the first piece and the limit after the second.
    pub message: [String; 3],
}

impl Rule {
    /// The statement that binds `__figure` and `__limit`.
    pub fn bindings(&self) -> TokenStream {
        let Self {
            span,
            figure,
            limit,
            items,
            ..
        } = self;
        quote_spanned!(*span=> let (__figure, __limit): (usize, usize) = ({ #items #figure }, #limit);)
    }
}

#[derive(Default)]
pub struct Limits {
    pub at_check: TokenStream,
    pub at_build: TokenStream,
    /// Rules for the launcher, with the places of their const parameters among the generics.
    pub tables: Vec<(Rule, Vec<usize>)>,
}

impl Limits {
    pub fn new(kernel: &Kernel, translation: &Translation) -> Self {
        let mut limits = Self::default();
        // A table costs time at every launch that is checked, which so rare a mistake isn't worth.
        let tabled = rules(kernel, translation)
            .into_iter()
            .chain(super::blocks::rules(kernel))
            .map(|rule| (rule, true));
        let untabled = largest_tiles(kernel).into_iter().map(|rule| (rule, false));
        for (rule, has_table) in tabled.chain(untabled) {
            let Rule {
                span,
                figure,
                limit,
                holds,
                message: [before, between, after],
                ..
            } = &rule;
            let (core, bindings) = (kernel.core.at(*span), rule.bindings());
            let assertion = quote_spanned! {*span=> {
                #bindings
                if !(#holds) {
                    ::core::panic!("{}", #core::Message::new([#before, #between, #after], [__figure, __limit]).as_str());
                }
            }};
            let generics = kernel.generics.list.iter().enumerate();
            let used: Vec<(usize, &Generic)> = generics
                .filter(|(_, generic)| {
                    mentions(quote!(#figure #limit), &|name| generic.ident == *name)
                })
                .collect();
            let combinations = used.iter().try_fold(1, |count, (_, generic)| {
                generic.values.as_ref()?.len().checked_mul(count)
            });
            if used.is_empty() {
                limits
                    .at_check
                    .extend(quote_spanned!(*span=> const _: () = #assertion;));
                continue;
            }
            // `wgsl` and launches by name don't go through the launcher's table.
            limits
                .at_build
                .extend(quote_spanned!(*span=> const #assertion;));
            if has_table && combinations.is_some_and(|count| count <= LARGEST_TABLE) {
                limits
                    .tables
                    .push((rule, used.iter().map(|used| used.0).collect()));
            }
        }
        for Generic { ident, values, .. } in &kernel.generics.list {
            let Some(values) = values else { continue };
            let listed = values.iter().map(spell).collect::<Vec<_>>().join(", ");
            let message = format!("`{}` takes only {listed} for `{ident}`", kernel.name);
            let assertion = quote_spanned!(ident.span()=> ::core::assert!(#(#ident == (#values))||*, "{}", #message));
            limits.at_build.extend(quote!(const { #assertion };));
        }
        limits
    }
}

fn rules(kernel: &Kernel, translation: &Translation) -> Vec<Rule> {
    let (name, mut rules) = (&kernel.name, Vec::new());
    let mut add = |span: Span, (items, figure), limit, holds: fn(Span) -> TokenStream, message| {
        rules.push(Rule {
            span,
            figure,
            limit,
            items,
            holds: holds(span),
            message,
        })
    };
    if let Some(workgroup) = &kernel.options.workgroup
        && !kernel.is_blockwise()
    {
        let message = [
            format!("`{name}` has a workgroup size of "),
            ", but it must be from 1 to ".into(),
            "; every device takes up to 256".into(),
        ];
        add(
            workgroup.span(),
            (quote!(), size(workgroup)),
            quote!(#LARGEST_WORKGROUP),
            |span| quote_spanned!(span=> __figure >= 1 && __figure <= __limit),
            message,
        );
    }
    let arrays: Vec<_> = translation
        .shared
        .iter()
        .filter_map(|array| Some((array.span, array.bytes.as_ref()?)))
        .collect();
    if let Some((span, _)) = arrays.last() {
        let (items, sizes) = (&translation.items, arrays.iter().map(|array| array.1));
        let message = [
            format!("`{name}` uses "),
            " bytes of shared memory, but its budget is ".into(),
            "; shrink the arrays, or raise it with `#[kernel(shared_bytes = ..)]`".into(),
        ];
        add(
            *span,
            (quote!(#(#[allow(unused)] #items)*), quote!(#(#sizes)+*)),
            kernel.shared_budget(),
            |span| quote_spanned!(span=> __figure <= __limit),
            message,
        );
    }
    for param in kernel.params.iter().filter(|param| param.error.is_none()) {
        let Some(MarkerKind::Tile(sizes)) = param.marker.as_ref().map(|marker| &marker.kind) else {
            continue;
        };
        for (axis, tile) in sizes.iter().enumerate() {
            let line_size = param
                .tensor()
                .and_then(|tensor| tensor.line_size.as_ref())
                .filter(|_| axis + 1 == sizes.len());
            let Some(tile) = tile
                .as_ref()
                .filter(|tile| line_size.is_some() || integer(tile).is_none_or(|size| size < 1))
            else {
                continue;
            };
            let message = [
                format!("`{name}` gives `{}` a tile of ", param.name),
                " elements, but it must be a positive multiple of ".into(),
                String::new(),
            ];
            let holds = |span| quote_spanned!(span=> __figure > 0 && __limit > 0 && __figure % __limit == 0);
            add(
                tile.span(),
                (quote!(), size(tile)),
                line_size.map_or_else(|| quote!(1), size),
                holds,
                message,
            );
        }
    }
    rules
}

/// A tile's size must fit a kernel's `usize`. As everywhere, `usize::MAX` stands for `u32::MAX`.
fn largest_tiles(kernel: &Kernel) -> Vec<Rule> {
    let mut rules = Vec::new();
    for param in kernel.params.iter().filter(|param| param.error.is_none()) {
        let Some(MarkerKind::Tile(sizes)) = param.marker.as_ref().map(|marker| &marker.kind) else {
            continue;
        };
        let might_not_fit =
            |tile: &&syn::Expr| integer(tile).is_none_or(|size| size > u32::MAX.into());
        rules.extend(sizes.iter().flatten().filter(might_not_fit).map(|tile| Rule {
            span: tile.span(),
            figure: size(tile),
            limit: quote!(::core::primitive::u32::MAX as usize),
            items: quote!(),
            holds: quote_spanned!(tile.span()=> __figure <= __limit || __figure == usize::MAX),
            message: [
                format!("`{}` gives `{}` a tile of ", kernel.name, param.name),
                " elements, but the most is ".into(),
                "; write `..` for a whole axis".into(),
            ],
        }));
    }
    rules
}
