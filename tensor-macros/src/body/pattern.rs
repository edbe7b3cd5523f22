//! Patterns. rustc checks them as they are written.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, Lit, Pat, RangeLimits};

use super::expr::{member_name, member_tree};
use super::literals::{Number, number};
use super::scope::Source;
use super::{Facts, Out, Translator};
use crate::support::{bare, is_capitalised};

impl Translator<'_> {
    /// Declares the pattern's variables.
    pub(super) fn pattern(&mut self, pattern: &Pat, source: &Source) -> Out {
        match self.pattern_tree(pattern, source) {
            Ok(tree) => Out {
                checked: pattern.to_token_stream(),
                tree,
                facts: Facts::default(),
            },
            Err(error) => {
                self.preamble.extend(error.into_compile_error());
                Out {
                    checked: pattern.to_token_stream(),
                    tree: quote!(__s::Pattern::Any),
                    facts: Facts::default(),
                }
            }
        }
    }

    fn pattern_tree(&mut self, pattern: &Pat, source: &Source) -> syn::Result<TokenStream> {
        let equals = |bound: TokenStream| quote!(__s::Pattern::Compare(__s::Operator::Eq, #bound));
        Ok(match pattern {
            Pat::Wild(_) => quote!(__s::Pattern::Any),
            Pat::Paren(inner) => self.pattern_tree(&inner.pat, source)?,
            Pat::Ident(named)
                if is_capitalised(&named.ident)
                    && named.mutability.is_none()
                    && source.can_fail =>
            {
                equals(self.captured_bound(&Expr::Verbatim(named.ident.to_token_stream())))
            }
            Pat::Ident(named) => {
                let by_reference = named.by_ref.is_some();
                let binding = self.bind(
                    &named.ident,
                    named.mutability.is_some() && !by_reference,
                    by_reference,
                    source,
                );
                match &named.subpat {
                    Some((_, inner)) => {
                        let inner = self.pattern_tree(inner, source)?;
                        quote!(__s::Pattern::All(&[#binding, #inner]))
                    }
                    None => binding,
                }
            }
            Pat::Path(path) => equals(self.captured_bound(&path.clone().into())),
            Pat::Lit(literal) => equals(self.bound(&Expr::Lit(literal.clone()))?),
            Pat::Range(range) => {
                let below = if matches!(range.limits, RangeLimits::Closed(_)) {
                    quote!(Le)
                } else {
                    quote!(Lt)
                };
                let mut tests = Vec::new();
                for (operator, end) in [(quote!(Ge), &range.start), (below, &range.end)] {
                    let bound = end.as_ref().map(|end| self.bound(end)).transpose()?;
                    tests.extend(bound.map(
                        |bound| quote!(__s::Pattern::Compare(__s::Operator::#operator, #bound)),
                    ));
                }
                quote!(__s::Pattern::All(&[#(#tests),*]))
            }
            Pat::Or(choice) => {
                let before = self.locals.len();
                let cases = choice
                    .cases
                    .iter()
                    .map(|case| self.pattern_tree(case, source))
                    .collect::<syn::Result<Vec<_>>>()?;
                if self.locals.len() > before {
                    return Err(syn::Error::new_spanned(
                        choice,
                        "kernels don't support variables inside `|` patterns; give each its own arm",
                    ));
                }
                quote!(__s::Pattern::Either(&[#(#cases),*]))
            }
            Pat::Reference(reference) => {
                let inner = self.pattern_tree(&reference.pat, source)?;
                quote!(__s::Pattern::Deref(&#inner))
            }
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Slice(syn::PatSlice { elems, .. }) => {
                let rest = elems.iter().position(|part| matches!(part, Pat::Rest(_)));
                let mut parts = Vec::new();
                for (place, part) in elems
                    .iter()
                    .enumerate()
                    .filter(|(place, _)| Some(*place) != rest)
                {
                    // In `let (a, b) = (x, y)`, each variable has the facts of its own part alone.
                    let facts = match (pattern, rest) {
                        (Pat::Slice(_), _) | (_, Some(_)) => source.facts.blurred(),
                        _ => self.field_facts(&source.facts, &place.to_string()),
                    };
                    let (inner, from_end) = (
                        self.pattern_tree(part, &source.part(facts))?,
                        elems.len() - place,
                    );
                    let member = if rest.is_some_and(|rest| place > rest) {
                        quote!(FromEnd(#from_end))
                    } else {
                        quote!(At(#place))
                    };
                    parts.push(quote!((__s::Member::#member, #inner)));
                }
                quote!(__s::Pattern::Parts(&[#(#parts),*]))
            }
            Pat::Struct(record) => {
                let mut parts = Vec::new();
                for field in &record.fields {
                    let own =
                        source.part(self.field_facts(&source.facts, &member_name(&field.member)));
                    let (member, inner) = (
                        member_tree(&field.member),
                        self.pattern_tree(&field.pat, &own)?,
                    );
                    parts.push(quote!((#member, #inner)));
                }
                quote!(__s::Pattern::Parts(&[#(#parts),*]))
            }
            other => {
                return Err(syn::Error::new_spanned(
                    other,
                    "kernels don't support this kind of pattern",
                ));
            }
        })
    }

    fn captured_bound(&mut self, path: &Expr) -> TokenStream {
        let number = self.capture(path);
        quote!(__s::Bound::Constant(#number))
    }

    fn bound(&mut self, expr: &Expr) -> syn::Result<TokenStream> {
        let literal = match bare(expr) {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Bool(value),
                ..
            }) => Number::Int(value.value.into()),
            Expr::Lit(literal) => number(&literal.lit, false)?.0,
            other => return Ok(self.captured_bound(other)),
        };
        Ok(match literal {
            Number::Int(value) => quote!(__s::Bound::Int(#value)),
            Number::Float(bits) => quote!(__s::Bound::Float(#bits)),
        })
    }
}
