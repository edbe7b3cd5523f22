//! The trees of patterns.

use super::Writer;
use super::text::{Tree, node, parts};
use crate::body::tree::{Bound, Local, Member, Number, Pattern};
use crate::support::name_of;

pub fn member(member: &Member) -> Tree {
    match member {
        Member::Named(name) => node!(Named, name),
        Member::At(place) => node!(At, place),
        Member::FromEnd(place) => node!(FromEnd, place),
        Member::Between(before, after) => node!(Between, before, after),
        Member::Length => node!(Length),
    }
}

impl Writer<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pattern) -> Tree {
        match pattern {
            Pattern::Any => node!(Any),
            Pattern::Bind(id) => {
                let Local {
                    name,
                    is_mutable,
                    by_reference,
                    ..
                } = &self.checks.facts.function.locals[*id];
                let is_reassigned = *is_mutable && self.reassigned.contains(id);
                node!(
                    Bind,
                    id,
                    name_of(name),
                    is_mutable,
                    by_reference,
                    is_reassigned
                )
            }
            Pattern::All(patterns) => {
                let patterns = patterns.iter().map(|inner| self.pattern(inner));
                node!(All, Tree::list(patterns))
            }
            Pattern::Either(patterns, locals) => {
                let patterns = patterns.iter().map(|inner| self.pattern(inner));
                node!(Either, Tree::list(patterns), Tree::list(locals))
            }
            Pattern::Named(name, fields) => {
                let fields = self.pattern(fields);
                node!(Named, name, fields)
            }
            Pattern::Deref(inner) => {
                let inner = self.pattern(inner);
                node!(Deref, inner)
            }
            Pattern::Parts(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| parts!(member(&part.member), self.pattern(&part.pattern)));
                node!(Parts, Tree::list(parts))
            }
            Pattern::Compare(relation, bound) => {
                let bound = self.bound(bound);
                node!(Compare, relation, bound)
            }
        }
    }

    fn bound(&mut self, bound: &Bound) -> Tree {
        match bound {
            Bound::Literal(Number::Int(value)) => {
                let value = *value as i64;
                node!(Int, value)
            }
            Bound::Literal(Number::Float(bits)) => node!(Float, bits),
            Bound::Constant(written) => {
                let number = self.constant(written);
                node!(Constant, number)
            }
        }
    }
}
