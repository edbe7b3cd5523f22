//! Patterns.

use super::{LocalId, Number, Operator};
use crate::support::name_of;

/// A whole pattern. rustc checks it as it is written.
pub struct Binding {
    pub written: syn::Pat,
    pub pattern: Pattern,
    /// The variable that it is, if it is a name.
    pub variable: Option<LocalId>,
}

pub enum Pattern {
    Any,
    Bind(LocalId),
    /// All of these match, as in `x @ 1..=5`.
    All(Vec<Pattern>),
    /// Each alternative binds these variables.
    Either(Vec<Pattern>, Vec<LocalId>),
    /// The fields of the variant of this name, or of a struct.
    Named(String, Box<Pattern>),
    Deref(Box<Pattern>),
    Parts(Vec<Part>),
    /// The value stands in this relation to the bound.
    Compare(Operator, Bound),
}

pub struct Part {
    pub member: Member,
    /// Whether `member` is what a tuple or struct expression calls this part.
    pub is_field: bool,
    pub pattern: Pattern,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Member {
    Named(String),
    At(usize),
    /// A place after `..`. The last is 1.
    FromEnd(usize),
    /// What `..` stands for, with this many items before it and after it.
    Between(usize, usize),
    /// The number of items.
    Length,
}

impl From<&syn::Member> for Member {
    fn from(member: &syn::Member) -> Self {
        match member {
            syn::Member::Named(name) => Self::Named(name_of(name)),
            syn::Member::Unnamed(index) => Self::At(index.index as usize),
        }
    }
}

pub enum Bound {
    Literal(Number),
    Constant(Box<syn::Expr>),
}
