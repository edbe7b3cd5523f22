//! The variables that carry what rustc infers out of the checked code.

use std::collections::HashMap;

use proc_macro2::Span;
use quote::format_ident;
use syn::Ident;

use crate::body::tree::ExprId;

/// An expression has at most one.
#[derive(Default)]
pub struct Probes(HashMap<ExprId, (u32, Ident)>);

impl Probes {
    /// Gives `expr` a probe, whose variable is placed at `span`.
    pub fn add(&mut self, expr: ExprId, span: Span) -> Ident {
        let number = self.0.len() as u32;
        let variable = variable(number, Span::mixed_site().located_at(span));
        self.0.insert(expr, (number, variable.clone()));
        variable
    }

    /// The variable of `expr`, unless it has none or is inside a mistake.
    pub fn variable(&self, expr: ExprId) -> Option<&Ident> {
        self.0.get(&expr).map(|probe| &probe.1)
    }

    pub fn number(&self, expr: ExprId) -> Option<u32> {
        self.0.get(&expr).map(|probe| probe.0)
    }

    /// All of them, in the order of their numbers.
    pub fn variables(&self) -> Vec<Ident> {
        (0..self.0.len() as u32)
            .map(|number| variable(number, Span::mixed_site()))
            .collect()
    }
}

fn variable(number: u32, span: Span) -> Ident {
    format_ident!("__probe{number}", span = span)
}
