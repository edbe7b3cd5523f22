//! The trees of patterns.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Writer, operator};
use crate::body::tree::{Bound, Local, Member, Number, Pattern};
use crate::support::name_of;

pub fn member(member: &Member) -> TokenStream {
    match member {
        Member::Named(name) => quote!(__s::Member::Named(#name)),
        Member::At(place) => quote!(__s::Member::At(#place)),
        Member::FromEnd(place) => quote!(__s::Member::FromEnd(#place)),
    }
}

impl Writer<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pattern) -> TokenStream {
        match pattern {
            Pattern::Any => quote!(__s::Pattern::Any),
            Pattern::Bind(id) => {
                let Local {
                    name,
                    is_mutable,
                    by_reference,
                    ..
                } = &self.checks.facts.function.locals[*id];
                let id = *id as u32;
                let name = name_of(name);
                quote!(__s::Pattern::Bind { local: #id, name: #name, mutable: #is_mutable, by_reference: #by_reference })
            }
            Pattern::All(patterns) => {
                let patterns = patterns.iter().map(|inner| self.pattern(inner));
                quote!(__s::Pattern::All(&[#(#patterns),*]))
            }
            Pattern::Either(patterns, locals) => {
                let patterns = patterns.iter().map(|inner| self.pattern(inner));
                let locals = locals.iter().map(|&local| local as u32);
                quote!(__s::Pattern::Either(&[#(#patterns),*], &[#(#locals),*]))
            }
            Pattern::Named(name, fields) => {
                let fields = self.pattern(fields);
                quote!(__s::Pattern::Named(#name, &#fields))
            }
            Pattern::Deref(inner) => {
                let inner = self.pattern(inner);
                quote!(__s::Pattern::Deref(&#inner))
            }
            Pattern::Parts(parts) => {
                let members = parts.iter().map(|part| member(&part.member));
                let patterns = parts.iter().map(|part| self.pattern(&part.pattern));
                quote!(__s::Pattern::Parts(&[#((#members, #patterns)),*]))
            }
            Pattern::Compare(relation, bound) => {
                let relation = operator(*relation);
                let bound = self.bound(bound);
                quote!(__s::Pattern::Compare(#relation, #bound))
            }
        }
    }

    fn bound(&mut self, bound: &Bound) -> TokenStream {
        match bound {
            Bound::Literal(Number::Int(value)) => {
                let value = *value as i64;
                quote!(__s::Bound::Int(#value))
            }
            Bound::Literal(Number::Float(bits)) => quote!(__s::Bound::Float(#bits)),
            Bound::Constant(written) => {
                let number = self.constant(written);
                quote!(__s::Bound::Constant(#number))
            }
        }
    }
}
