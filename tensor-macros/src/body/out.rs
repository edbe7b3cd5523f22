//! A translated expression, and what stands for one that has a mistake.

use std::fmt::Display;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::flow::Node;
use crate::support::line_of;

/// One translated expression.
#[derive(Clone, Default)]
pub struct Out {
    /// The Rust that rustc checks.
    pub checked: TokenStream,
    /// The `syntax::Expr`.
    pub tree: TokenStream,
    pub facts: Facts,
}

/// What the macro can tell about a value without its type.
#[derive(Clone, Default)]
pub struct Facts {
    /// What it was computed from.
    pub inputs: Vec<Node>,
    /// Whether it may be, or hold, a typed index.
    pub may_be_index: bool,
    /// Whether it is surely unknown until run time.
    pub is_dynamic: bool,
    /// Whether it is surely a number, and so has no parts that might vary apart.
    pub is_number: bool,
    /// For a tuple or struct that was written out, the facts of each field.
    pub fields: Vec<(String, Facts)>,
    /// For the whole of a helper's tuple or struct parameter, its place.
    pub parameter: Option<usize>,
}

impl Facts {
    /// The facts of a value that holds all of `parts`.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a Out>) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.inputs.extend(&part.facts.inputs);
            all.may_be_index |= part.facts.may_be_index;
            all.is_dynamic |= part.facts.is_dynamic;
            all
        })
    }

    /// The facts of a number computed from all of `parts`.
    pub fn computed<'a>(parts: impl IntoIterator<Item = &'a Out>) -> Self {
        Self {
            may_be_index: false,
            ..Self::of(parts)
        }
    }

    /// The facts of an operator's result.
    pub fn number<'a>(operands: impl IntoIterator<Item = &'a Out>) -> Self {
        Self {
            is_number: true,
            ..Self::computed(operands)
        }
    }

    /// The facts of a tuple or a tuple struct.
    pub fn tuple(parts: &[Out]) -> Self {
        let fields = parts
            .iter()
            .enumerate()
            .map(|(place, part)| (place.to_string(), part.facts.clone()));
        Self {
            fields: fields.collect(),
            ..Self::of(parts)
        }
    }

    /// The same facts, less those about single fields.
    pub fn blurred(&self) -> Self {
        Self {
            inputs: self.inputs.clone(),
            fields: Vec::new(),
            parameter: None,
            ..*self
        }
    }
}

/// A place of the error type, which silences whatever follows from it.
pub fn failed(error: &syn::Error) -> Out {
    let error = error.to_compile_error();
    Out {
        checked: quote!((*{ #error })),
        ..Out::unit()
    }
}

/// A body that doesn't parse. rustc has said why, unless the syntax is newer than this macro, so
/// this fails only a build that gets as far as generating code.
pub fn unreadable(error: &syn::Error) -> Out {
    let message = format!("kernels don't support this syntax: {error}");
    Out {
        checked: quote_spanned!(error.span()=> const { ::core::panic!("{}", #message) }),
        ..Out::unit()
    }
}

pub fn error(tokens: impl ToTokens, message: impl Display) -> Out {
    failed(&syn::Error::new_spanned(tokens, message))
}

impl Out {
    pub fn unit() -> Self {
        Self {
            checked: quote!(()),
            tree: quote!(__s::Expr::Tuple(&[])),
            facts: Facts::default(),
        }
    }

    /// Marks the tree with the line of `span`.
    pub fn on_line(self, span: Span) -> Self {
        let (line, tree) = (line_of(span), &self.tree);
        Self {
            tree: quote!(__s::Expr::At(#line, &#tree)),
            ..self
        }
    }
}

pub fn checked(outs: &[Out]) -> Vec<&TokenStream> {
    outs.iter().map(|out| &out.checked).collect()
}

pub fn trees(outs: &[Out]) -> Vec<&TokenStream> {
    outs.iter().map(|out| &out.tree).collect()
}
