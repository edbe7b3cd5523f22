//! Patterns, and the variables that they declare.

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Expr, Lit, Pat, RangeLimits, Token};

use super::literals::number;
use super::{Parser, refuse};
use crate::body::tree::{Binding, Bound, Member, Number, Operator, Part, Pattern};
use crate::support::{bare, is_capitalised};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Declares,
    /// It may fail, so a capitalised name in it is a constant.
    Tests,
}

impl Parser<'_> {
    pub(super) fn binding(&mut self, written: &Pat, usage: Use) -> Binding {
        let first = self.scope.locals.len();
        let pattern = self.pattern(written, usage).unwrap_or_else(|error| {
            self.mistakes.push(error);
            Pattern::Any
        });
        let is_name = matches!(written, Pat::Ident(_)) && first < self.scope.locals.len();
        Binding {
            written: written.clone(),
            pattern,
            variable: is_name.then_some(first),
        }
    }

    fn pattern(&mut self, written: &Pat, usage: Use) -> syn::Result<Pattern> {
        let equals = |expr: &Expr| Ok(Pattern::Compare(Operator::Eq, bound(expr)?));
        match written {
            Pat::Wild(_) => Ok(Pattern::Any),
            Pat::Paren(inner) => self.pattern(&inner.pat, usage),
            Pat::Ident(named)
                if usage == Use::Tests
                    && named.mutability.is_none()
                    && is_capitalised(&named.ident) =>
            {
                equals(&Expr::Verbatim(named.ident.to_token_stream()))
            }
            Pat::Ident(named) => {
                let by_reference = named.by_ref.is_some();
                let is_mutable = named.mutability.is_some() && !by_reference;
                let whole =
                    Pattern::Bind(self.scope.declare(&named.ident, is_mutable, by_reference));
                Ok(match &named.subpat {
                    Some((_, inner)) => Pattern::All(vec![whole, self.pattern(inner, usage)?]),
                    None => whole,
                })
            }
            Pat::Path(path) => equals(&path.clone().into()),
            Pat::Lit(literal) => equals(&literal.clone().into()),
            Pat::Range(range) => within(range),
            Pat::Or(choice) => {
                let before = self.scope.locals.len();
                let cases = choice.cases.iter().map(|case| self.pattern(case, usage));
                let cases = cases.collect::<syn::Result<_>>()?;
                if self.scope.locals.len() > before {
                    let message = "kernels don't support variables inside `|` patterns; give each its own arm";
                    return refuse(choice, message);
                }
                Ok(Pattern::Either(cases))
            }
            Pat::Reference(reference) => Ok(Pattern::Deref(Box::new(
                self.pattern(&reference.pat, usage)?,
            ))),
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
                self.sequence(elems, true, usage)
            }
            Pat::Slice(array) => self.sequence(&array.elems, false, usage),
            Pat::Struct(record) => {
                let parts = record.fields.iter().map(|field| {
                    let pattern = self.pattern(&field.pat, usage)?;
                    Ok(Part {
                        member: Member::from(&field.member),
                        is_field: true,
                        pattern,
                    })
                });
                parts.collect::<syn::Result<_>>().map(Pattern::Parts)
            }
            other => refuse(other, "kernels don't support this kind of pattern"),
        }
    }

    /// The parts of a tuple or an array.
    fn sequence(
        &mut self,
        written: &Punctuated<Pat, Token![,]>,
        is_tuple: bool,
        usage: Use,
    ) -> syn::Result<Pattern> {
        let rest = written.iter().position(|part| matches!(part, Pat::Rest(_)));
        let mut parts = Vec::new();
        for (place, part) in written.iter().enumerate() {
            let member = match rest {
                Some(rest) if place == rest => continue,
                Some(rest) if place > rest => Member::FromEnd(written.len() - place),
                _ => Member::At(place),
            };
            parts.push(Part {
                member,
                is_field: is_tuple && rest.is_none(),
                pattern: self.pattern(part, usage)?,
            });
        }
        Ok(Pattern::Parts(parts))
    }
}

fn within(range: &syn::PatRange) -> syn::Result<Pattern> {
    let below = match range.limits {
        RangeLimits::Closed(_) => Operator::Le,
        RangeLimits::HalfOpen(_) => Operator::Lt,
    };
    let mut tests = Vec::new();
    for (operator, end) in [(Operator::Ge, &range.start), (below, &range.end)] {
        if let Some(end) = end {
            tests.push(Pattern::Compare(operator, bound(end)?));
        }
    }
    Ok(Pattern::All(tests))
}

fn bound(expr: &Expr) -> syn::Result<Bound> {
    Ok(match bare(expr) {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Bool(truth),
            ..
        }) => Bound::Literal(Number::Int(truth.value.into())),
        Expr::Lit(literal) => Bound::Literal(number(&literal.lit, false)?.0),
        other => Bound::Constant(Box::new(other.clone())),
    })
}
