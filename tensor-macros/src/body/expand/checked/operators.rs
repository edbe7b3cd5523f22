//! Operators, assignments, casts and ranges.

use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, RangeLimits, Token, Type};

use super::{Rewriter, bracketed, parenthesised};
use crate::body::check::{Evident, Indices, Sort};
use crate::body::tree::{Expr, Family, Kind, Number, Operator};

/// The method that checks an operator's operands.
fn check_of(operator: Operator) -> &'static str {
    match operator.family() {
        Family::Arithmetic => "arithmetic",
        Family::Bitwise => "bitwise",
        Family::Shift => "shift",
        Family::Comparison => "compare",
    }
}

impl Rewriter<'_> {
    /// Whether `expr` needs converting, where a typed index counts as a plain number.
    pub(super) fn may_be_index(&self, expr: &Expr) -> bool {
        self.facts.of(expr).indices == Indices::MayBe
            && !self.mistakes.certain.contains_key(&expr.id)
    }

    /// An expression where a typed index counts as a plain number.
    pub(super) fn operand(&mut self, expr: &Expr) -> TokenStream {
        let code = self.expr(expr);
        if !self.may_be_index(expr) {
            return code;
        }
        let core = self.core.at(expr.site.first);
        quote_spanned!(expr.site.first=> #core::operand(#code).get())
    }

    /// As [`Self::operand`], for the parts of a tuple too.
    pub(super) fn plain(&mut self, expr: &Expr) -> TokenStream {
        let span = expr.site.first;
        match (&expr.kind, self.facts.of(expr).indices) {
            (Kind::Tuple(parts), Indices::MayHold | Indices::MayBe) => {
                let parts = parts.iter().map(|part| self.plain(part));
                parenthesised(span, quote!(#(#parts,)*))
            }
            (_, Indices::MayHold | Indices::MayBe) if self.facts.of(expr).sort == Sort::Plain => {
                let (code, core) = (self.expr(expr), self.core.at(span));
                quote_spanned!(span=> #core::plain(#code).get())
            }
            _ => self.expr(expr),
        }
    }

    /// What a loop goes over, or a method's receiver. A range there must be one that counts.
    pub(super) fn counting(&mut self, expr: &Expr) -> TokenStream {
        self.counted.insert(expr.bare().id);
        self.expr(expr)
    }

    pub(super) fn range(
        &mut self,
        expr: &Expr,
        limits: &RangeLimits,
        [start, end]: [&Expr; 2],
    ) -> TokenStream {
        let operator = match limits {
            _ if self.counted.contains(&expr.id) => "Range",
            RangeLimits::HalfOpen(_) => "Bounds",
            RangeLimits::Closed(_) => "ClosedBounds",
        };
        let mut has_float = false;
        expr.walk(&mut |part| has_float |= matches!(&part.kind, Kind::Literal(literal) if matches!(literal.value, Number::Float(..))));
        let is_open = [start, end]
            .iter()
            .all(|end| self.facts.evident(end) == Some(Evident::Literal));
        if let Some(range) = (has_float && is_open && operator != "Range")
            .then(|| self.range_value(expr))
            .flatten()
        {
            return range;
        }
        let ends = [start, end].map(|end| self.operand(end));
        self.check_operator(
            expr.bare(),
            "operands",
            quote!(#(#ends),*),
            operator,
            Ident::new("range", limits.span()),
        )
    }

    /// An array. Typed indices in it are plain numbers, unless all its items have one type.
    pub(super) fn array(&mut self, span: Span, items: &[Expr]) -> TokenStream {
        let array =
            |items: Vec<TokenStream>| bracketed(Delimiter::Bracket, span, quote!(#(#items),*));
        if items
            .iter()
            .any(|item| self.facts.of(item).sort == Sort::Plain && !self.may_be_index(item))
        {
            let items = items.iter().map(|item| match self.facts.of(item).indices {
                Indices::MayBe => self.operand(item),
                _ => self.item_of_many(item),
            });
            return array(items.collect());
        }
        let variables: Option<Vec<_>> = items
            .iter()
            .map(|item| match &item.kind {
                Kind::Local(name, _) if self.may_be_index(item) => Some(quote!(&#name)),
                _ => None,
            })
            .collect();
        let items = items.iter().map(|item| self.item_of_many(item));
        let Some(variables) = variables.filter(|variables| (2..=4).contains(&variables.len()))
        else {
            return array(items.collect());
        };
        let choice = Ident::new("__choice", Span::mixed_site().located_at(span));
        let array = array(
            items
                .map(|item| quote_spanned!(span=> #choice.of(#item).get()))
                .collect(),
        );
        let (core, variables) = (self.core.at(span), variables.iter().cycle().take(4));
        quote_spanned!(span=> ({ let #choice = #core::among(#(#variables),*).choose(); #array }))
    }

    /// `expr`, rewritten as `code`, where the other side decides which number or line it must be.
    pub(super) fn item(&self, expr: &Expr, code: TokenStream, is_line: bool) -> TokenStream {
        self.check_with(if is_line { "line" } else { "number" }, expr.site, code)
    }

    /// `pair(sides, operator).check(probe)`, in the place of `whole`. An error points to `check`.
    fn check_operator(
        &mut self,
        whole: &Expr,
        pair: &str,
        sides: TokenStream,
        operator: &str,
        check: Ident,
    ) -> TokenStream {
        let span = check.span();
        let core = self.core.at(span);
        let is_plain = whole
            .children()
            .iter()
            .all(|side| self.facts.of(side).sort != Sort::Unknown);
        let probe = if is_plain || matches!(operator, "Range" | "Bounds" | "ClosedBounds") {
            quote_spanned!(span=> #core::built_in())
        } else {
            self.probes.add(whole.id, span).into_token_stream()
        };
        let operator = Ident::new(operator, span);
        let operands = self.check_with(
            pair,
            whole.site,
            quote_spanned!(span=> #sides, #core::op::#operator),
        );
        quote_spanned!(whole.site.last=> #operands.#check(#probe))
    }

    pub(super) fn unary(
        &mut self,
        [operator, check]: [&str; 2],
        whole: &Expr,
        operand: &Expr,
    ) -> TokenStream {
        let operand = self.operand(operand);
        self.check_operator(
            whole,
            "operands",
            quote!(#operand, ()),
            operator,
            Ident::new(check, whole.site.first),
        )
    }

    pub(super) fn binary(
        &mut self,
        whole: &Expr,
        (operator, span): (Operator, Span),
        sides: [&Expr; 2],
    ) -> TokenStream {
        let name = match (operator, operator.family()) {
            (Operator::Eq | Operator::Ne, _) => "PartialEq".to_owned(),
            (_, Family::Comparison) => "PartialOrd".to_owned(),
            _ => format!("{operator:?}"),
        };
        let sides = sides.map(|side| {
            let may_move = self.facts.of(side).sort == Sort::Unknown && side.is_place();
            if self.facts.of(side).sort == Sort::Plain && name.starts_with("Partial")
                || matches!(side.kind, Kind::Tuple(_))
            {
                return self.plain(side);
            }
            if !matches!(operator.family(), Family::Comparison) || !may_move {
                return self.operand(side);
            }
            let place = self.expr(side);
            self.check_with(
                "in_place",
                side.site,
                quote_spanned!(side.site.first=> &#place),
            )
        });
        self.check_operator(
            whole,
            "operands",
            quote!(#(#sides),*),
            &name,
            Ident::new(check_of(operator), span),
        )
    }

    pub(super) fn update(
        &mut self,
        whole: &Expr,
        (operator, span): (Operator, Span),
        [place, value]: [&Expr; 2],
    ) -> TokenStream {
        let value = self.operand(value);
        let target = self.expr(place);
        let target = quote_spanned!(place.site.first=> &mut #target);
        let check = Ident::new(&format!("assign_{}", check_of(operator)), span);
        self.check_operator(
            whole,
            "assigning",
            quote!(#value, #target),
            &format!("{operator:?}Assign"),
            check,
        )
    }

    pub(super) fn assign(&mut self, place: &Expr, equals: Token![=], value: &Expr) -> TokenStream {
        let keeps_index = place
            .root()
            .is_some_and(|root| self.facts.of_variable(root).indices != Indices::None);
        let mut code = self.assigned([place, value], |this| {
            if keeps_index {
                this.expr(value)
            } else {
                this.operand(value)
            }
        });
        if let Kind::Index(index) = &place.bare().kind
            && let Some((_, tensor)) = self.facts.tensor(&index.base)
        {
            code = self.item(value, code, tensor.has_lines());
        }
        let place = self.expr(place);
        quote!(#place #equals #code)
    }

    pub(super) fn cast(&mut self, whole: &Expr, value: &Expr, ty: &Type) -> TokenStream {
        let value = self.expr(value);
        let probe = self.probes.add(whole.id, whole.site.last);
        let arguments = parenthesised(whole.site.last, quote!(#probe, #value));
        let core = self.core.at(whole.site.first);
        quote_spanned!(whole.site.first=> #core::cast::<#ty> #arguments)
    }
}
