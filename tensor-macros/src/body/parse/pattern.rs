//! Patterns, and the variables that they declare.

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Expr, Lit, Pat, RangeLimits, Token};

use super::literals::number;
use super::scope::is_none;
use super::{Parser, refuse};
use crate::body::tree::{Binding, Bound, LocalId, Member, Number, Operator, Part, Pattern};
use crate::support::{bare, is_capitalised, name_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Declares,
    /// It may fail, so a capitalised name in it is a constant.
    Tests,
}

impl Parser<'_> {
    pub(super) fn binding(&mut self, written: &Pat, usage: Use) -> Binding {
        let first = self.scope.locals.len();
        self.pattern_start = first;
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
            Pat::Wild(_) | Pat::Rest(_) => Ok(Pattern::Any),
            Pat::Paren(inner) => self.pattern(&inner.pat, usage),
            Pat::Ident(named) if named.ident == "None" => Ok(none()),
            Pat::Path(path) if is_none(&path.path) => Ok(none()),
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
                // The alternatives of `|` share their variables.
                let shared = self.scope.declared_since(self.pattern_start, &named.ident);
                let shared = shared.filter(|_| self.is_in_later_case);
                let whole =
                    Pattern::Bind(shared.unwrap_or_else(|| {
                        self.scope.declare(&named.ident, is_mutable, by_reference)
                    }));
                Ok(match &named.subpat {
                    Some((_, inner)) => Pattern::All(vec![whole, self.pattern(inner, usage)?]),
                    None => whole,
                })
            }
            Pat::Path(path) => equals(&path.clone().into()),
            Pat::Lit(literal) => equals(&literal.clone().into()),
            Pat::Range(range) => within(range),
            Pat::Or(choice) => {
                let outer = self.is_in_later_case;
                let cases = choice.cases.iter().map(|case| {
                    let case = self.pattern(case, usage);
                    self.is_in_later_case = true;
                    case
                });
                let cases = cases.collect::<syn::Result<Vec<_>>>();
                self.is_in_later_case = outer;
                let cases = cases?;
                let mut locals = Vec::new();
                cases
                    .iter()
                    .take(1)
                    .for_each(|first| variables(first, &mut locals));
                Ok(Pattern::Either(cases, locals))
            }
            Pat::Reference(reference) => Ok(Pattern::Deref(Box::new(
                self.pattern(&reference.pat, usage)?,
            ))),
            Pat::Tuple(tuple) => self.sequence(&tuple.elems, true, usage),
            Pat::TupleStruct(record) => Ok(named(
                &record.path,
                self.sequence(&record.elems, true, usage)?,
            )),
            Pat::Slice(array) => self.sequence(&array.elems, false, usage),
            Pat::Struct(record) => {
                let parts = record.fields.iter().map(|field| {
                    let first = self.scope.locals.len();
                    let pattern = self.pattern(&field.pat, usage)?;
                    self.scope.locals[first..]
                        .iter_mut()
                        .for_each(|local| local.is_field = true);
                    Ok(Part {
                        member: Member::from(&field.member),
                        is_field: true,
                        pattern,
                    })
                });
                Ok(named(
                    &record.path,
                    Pattern::Parts(parts.collect::<syn::Result<_>>()?),
                ))
            }
            other => refuse(other, "kernels don't support this kind of pattern"),
        }
    }

    /// The parts of a tuple, an array or a slice.
    fn sequence(
        &mut self,
        written: &Punctuated<Pat, Token![,]>,
        is_tuple: bool,
        usage: Use,
    ) -> syn::Result<Pattern> {
        let is_rest = |part: &Pat| match part {
            Pat::Ident(syn::PatIdent {
                subpat: Some((_, inner)),
                ..
            }) => matches!(**inner, Pat::Rest(_)),
            other => matches!(other, Pat::Rest(_)),
        };
        let rest = written.iter().position(is_rest);
        let mut parts = Vec::new();
        if !is_tuple {
            let relation = rest.map_or(Operator::Eq, |_| Operator::Ge);
            let count = written.len() - usize::from(rest.is_some());
            parts.push(Part {
                member: Member::Length,
                is_field: false,
                pattern: Pattern::Compare(relation, Bound::Literal(Number::Int(count as i128))),
            });
        }
        for (place, part) in written.iter().enumerate() {
            let member = match rest {
                Some(_) if matches!(part, Pat::Rest(_)) => continue,
                Some(rest) if place == rest => Member::Between(rest, written.len() - rest - 1),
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

fn named(path: &syn::Path, fields: Pattern) -> Pattern {
    let name = path.segments.last().map(|last| name_of(&last.ident));
    Pattern::Named(name.unwrap_or_default(), Box::new(fields))
}

fn none() -> Pattern {
    Pattern::Named("None".to_owned(), Box::new(Pattern::Any))
}

/// Adds the variables that `pattern` binds.
fn variables(pattern: &Pattern, found: &mut Vec<LocalId>) {
    match pattern {
        Pattern::Any | Pattern::Compare(..) => {}
        Pattern::Bind(local) => found.push(*local),
        Pattern::All(patterns) => patterns.iter().for_each(|inner| variables(inner, found)),
        Pattern::Either(_, locals) => found.extend(locals),
        Pattern::Deref(inner) | Pattern::Named(_, inner) => variables(inner, found),
        Pattern::Parts(parts) => parts
            .iter()
            .for_each(|part| variables(&part.pattern, found)),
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
        Expr::Lit(literal) if !matches!(literal.lit, Lit::ByteStr(_) | Lit::Str(_)) => {
            Bound::Literal(number(&literal.lit, false)?.0)
        }
        other => Bound::Constant(Box::new(other.clone())),
    })
}
