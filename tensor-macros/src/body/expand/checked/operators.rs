//! Operators, assignments, casts and ranges.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, RangeLimits, Token, Type};

use super::{Rewriter, parenthesised};
use crate::body::check::{Indices, Sort};
use crate::body::tree::{Expr, Family, Kind, Operator};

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
        let probe = if is_plain || matches!(operator, "Range" | "PartialOrd") {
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
            if name != "PartialEq" || !may_move {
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

    pub(super) fn range(
        &mut self,
        whole: &Expr,
        limits: &RangeLimits,
        ends: [&Expr; 2],
    ) -> TokenStream {
        let ends = ends.map(|end| self.operand(end));
        self.check_operator(
            whole,
            "operands",
            quote!(#(#ends),*),
            "Range",
            Ident::new("range", limits.span()),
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
        let mut code = if keeps_index {
            self.expr(value)
        } else {
            self.operand(value)
        };
        if let Kind::Index(index) = &place.bare().kind
            && let Some((_, tensor)) = self.facts.tensor(&index.base)
        {
            code = self.item(value, code, tensor.has_lines());
        }
        if matches!(place.bare().kind, Kind::Field(..)) {
            code = self.for_field(value, code);
        }
        let place = self.expr(place);
        quote!(#place #equals #code)
    }

    /// `value`, rewritten as `code`, as a `usize` if it is evidently meant as one and its field is one.
    pub(super) fn for_field(&self, value: &Expr, code: TokenStream) -> TokenStream {
        let is_size = match &value.bare().kind {
            Kind::Cast(_, ty) => crate::support::type_ident(ty).is_some_and(|name| name == "u32"),
            Kind::Call(call) => call.text == "len" && call.listed().is_empty(),
            _ => false,
        };
        if is_size {
            self.check_with("for_field", value.site, quote!(#code, 0))
        } else {
            code
        }
    }

    pub(super) fn cast(&mut self, whole: &Expr, value: &Expr, ty: &Type) -> TokenStream {
        let value = self.expr(value);
        let probe = self.probes.add(whole.id, whole.site.last);
        let arguments = parenthesised(whole.site.last, quote!(#probe, #value));
        let core = self.core.at(whole.site.first);
        quote_spanned!(whole.site.first=> #core::cast::<#ty> #arguments)
    }
}
