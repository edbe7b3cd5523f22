//! A function as the later phases see it: only what kernels support, with every name resolved.
//!
//! Each node keeps the user's own tokens and spans, so that rustc's errors about the expansion point
//! into the user's code. Nothing changes a tree once it is parsed.

mod expr;
mod operator;
mod pattern;
mod walk;

use std::fmt::Display;
use std::ops::Range;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{Ident, Type};

pub use expr::*;
pub use operator::{Family, Operator};
pub use pattern::{Binding, Bound, Member, Part, Pattern};

/// Numbers a function's expressions, from 0. The checks' tables go by it.
pub type ExprId = usize;
/// An index into [`Function::locals`].
pub type LocalId = usize;
/// Numbers a function's loops and labelled blocks. The function itself is 0.
pub type LabelId = u32;

/// What kind of function a body belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    EachKernel,
    TileKernel,
    BlockKernel,
    Helper,
    TraitMethod,
}

impl Context {
    pub fn is_kernel(self) -> bool {
        matches!(
            self,
            Self::EachKernel | Self::TileKernel | Self::BlockKernel
        )
    }
}

/// What a body's surroundings say about it.
pub struct Header {
    pub name: Ident,
    pub context: Context,
    /// Whether the function is in an `impl` block or a trait.
    pub is_method: bool,
    /// The siblings that call this function in turn.
    pub cycles: Vec<String>,
    pub generics: Vec<Generic>,
    pub dimensions: Vec<Dimension>,
}

impl Header {
    pub fn generic(&self, name: &Ident) -> Option<GenericKind> {
        let generic = self.generics.iter().find(|generic| generic.name == *name)?;
        Some(generic.kind)
    }

    pub fn dimension(&self, name: &Ident) -> Option<&Dimension> {
        self.dimensions
            .iter()
            .find(|dimension| dimension.name == *name)
    }
}

pub struct Generic {
    pub name: Ident,
    pub kind: GenericKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GenericKind {
    /// A type that is bounded to be a number.
    Number,
    /// A type that is bounded to be a closure.
    Closure,
    OtherType,
    /// A `usize`, which can be a length in a type.
    Length,
    OtherConstant,
}

/// A dimension that a kernel's body can use as a number.
pub struct Dimension {
    pub name: Ident,
    /// `None` for a name from `dims!`, which only rustc knows about.
    pub is_fixed: Option<bool>,
}

pub struct Function {
    pub header: Header,
    pub params: Vec<Param>,
    /// The conditions of `requires(..)`, each with its text.
    pub relations: Vec<(String, Expr)>,
    pub body: Expr,
    pub output: Option<Type>,
    /// Whether its parameters or its body name `bf16`.
    pub names_bf16: bool,
    /// Whether it is a block kernel, or names what only those have.
    pub may_use_blocks: bool,
    pub locals: Vec<Local>,
    /// Whether it has a closure, or is given one.
    pub has_closures: bool,
    /// How many ids the expressions have taken.
    pub exprs: usize,
    /// Items declared in the body, moved to its top.
    pub items: Vec<TokenStream>,
    /// Mistakes that no expression can stand for.
    pub mistakes: Vec<syn::Error>,
}

pub struct Param {
    pub pattern: Pattern,
    /// The variable that it is, if its pattern is a name.
    pub variable: Option<LocalId>,
    /// All that its pattern declares.
    pub locals: Range<LocalId>,
    pub ty: Type,
    pub is_self: bool,
    /// Binds a kernel's parameter in the checked code. A helper's signature does that itself.
    pub declaration: TokenStream,
}

/// A variable.
pub struct Local {
    pub name: Ident,
    pub is_mutable: bool,
    /// Whether it is bound with `ref`.
    pub by_reference: bool,
    /// Whether a struct's pattern binds it to a named field.
    pub is_field: bool,
    /// Set for a kernel's tensor and shape parameters.
    pub tensor: Option<TensorFacts>,
}

/// What the signature says about a tensor or shape parameter.
pub struct TensorFacts {
    pub access: Access,
    /// The dimension of each axis, if the shape is a tuple.
    pub dims: Option<Vec<Option<Ident>>>,
    pub shape: String,
    pub marker: Option<Marker>,
    /// An element or a line. A shape has none.
    pub item: Option<Type>,
}

impl TensorFacts {
    pub fn rank(&self) -> Option<usize> {
        self.dims.as_ref().map(Vec::len)
    }

    /// Whether it is an input that may have one axis, and so can serve as a slice.
    pub fn may_be_vector(&self) -> bool {
        self.access == Access::Read && self.rank().is_none_or(|rank| rank == 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// A shape parameter, which has no elements.
    Shape,
    Read,
    Each,
    Write,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Each,
    Tile,
    Block,
    Scatter,
}

/// Where something was written: its first and last tokens. Stable Rust can't join two spans.
#[derive(Clone, Copy)]
pub struct Site {
    pub first: Span,
    pub last: Span,
}

impl Site {
    pub fn of(tokens: &impl ToTokens) -> Self {
        let (first, last) = crate::support::ends(tokens);
        Self { first, last }
    }

    /// An error that underlines all of it.
    pub fn error(self, message: impl Display) -> syn::Error {
        let mut ends = quote_spanned!(self.first=> _);
        ends.extend(quote_spanned!(self.last=> _));
        syn::Error::new_spanned(ends, message)
    }
}

impl From<Span> for Site {
    fn from(span: Span) -> Self {
        Self {
            first: span,
            last: span,
        }
    }
}
