//! Operators, assignments, casts and ranges.

use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Ident, RangeLimits, UnOp};

use super::expr::bracketed;
use super::scope::Settled;
use super::{Access, Facts, Out, Translator, checked, error, trees};
use crate::support::{bare, ends, type_ident};

/// The operator in the syntax tree, the function that checks it, and whether it assigns.
fn classify(op: BinOp) -> Option<(&'static str, &'static str, bool)> {
    Some(match op {
        BinOp::Add(_) => ("Add", "arithmetic", false),
        BinOp::Sub(_) => ("Sub", "arithmetic", false),
        BinOp::Mul(_) => ("Mul", "arithmetic", false),
        BinOp::Div(_) => ("Div", "arithmetic", false),
        BinOp::Rem(_) => ("Rem", "arithmetic", false),
        BinOp::BitAnd(_) => ("BitAnd", "bitwise", false),
        BinOp::BitOr(_) => ("BitOr", "bitwise", false),
        BinOp::BitXor(_) => ("BitXor", "bitwise", false),
        BinOp::Shl(_) => ("Shl", "shift", false),
        BinOp::Shr(_) => ("Shr", "shift", false),
        BinOp::Eq(_) => ("Eq", "compare", false),
        BinOp::Ne(_) => ("Ne", "compare", false),
        BinOp::Lt(_) => ("Lt", "compare", false),
        BinOp::Le(_) => ("Le", "compare", false),
        BinOp::Gt(_) => ("Gt", "compare", false),
        BinOp::Ge(_) => ("Ge", "compare", false),
        BinOp::AddAssign(_) => ("Add", "assign_arithmetic", true),
        BinOp::SubAssign(_) => ("Sub", "assign_arithmetic", true),
        BinOp::MulAssign(_) => ("Mul", "assign_arithmetic", true),
        BinOp::DivAssign(_) => ("Div", "assign_arithmetic", true),
        BinOp::RemAssign(_) => ("Rem", "assign_arithmetic", true),
        BinOp::BitAndAssign(_) => ("BitAnd", "assign_bitwise", true),
        BinOp::BitOrAssign(_) => ("BitOr", "assign_bitwise", true),
        BinOp::BitXorAssign(_) => ("BitXor", "assign_bitwise", true),
        BinOp::ShlAssign(_) => ("Shl", "assign_shift", true),
        BinOp::ShrAssign(_) => ("Shr", "assign_shift", true),
        _ => return None,
    })
}

pub fn assigns(op: BinOp) -> bool {
    classify(op).is_some_and(|class| class.2)
}

impl Translator<'_> {
    /// The error for computing with `expr`, if it evidently is no single number or line.
    fn reject_operand(&self, expr: &Expr) -> Option<Out> {
        self.reject_per_axis(expr)
            .or_else(|| self.reject_whole_tensor(expr))
    }

    /// An expression where a typed index counts as a plain number.
    pub(super) fn operand(&mut self, expr: &Expr) -> Out {
        let out = self.expr(expr);
        if !out.facts.may_be_index {
            return out;
        }
        let (core, checked) = (self.core.at(expr.span()), &out.checked);
        Out {
            checked: quote_spanned!(expr.span()=> #core::operand(#checked).get()),
            facts: Facts::computed([&out]),
            ..out
        }
    }

    /// `expr`, translated as `out`, where the other side decides which number or line it must be.
    pub(super) fn item(&self, expr: &Expr, out: Out, is_line: bool) -> Out {
        Out {
            checked: self.check_with(if is_line { "line" } else { "number" }, expr, out.checked),
            ..out
        }
    }

    /// `function(arguments)`, in the place of `whole`.
    pub(super) fn check_with(
        &self,
        function: &str,
        whole: &impl ToTokens,
        arguments: TokenStream,
    ) -> TokenStream {
        let (first, last) = ends(whole);
        let (core, function, arguments) = (
            self.core.at(first),
            Ident::new(function, last),
            bracketed(Delimiter::Parenthesis, last, arguments),
        );
        quote_spanned!(first=> #core::#function #arguments)
    }

    /// `pair(arguments).function()`, in the place of `whole`. An error points to the operator.
    fn check_operator(
        &self,
        [pair, function]: [&str; 2],
        whole: &impl ToTokens,
        operator: Span,
        arguments: TokenStream,
    ) -> TokenStream {
        let (operands, function) = (
            self.check_with(pair, whole, arguments),
            Ident::new(function, operator),
        );
        quote_spanned!(ends(whole).1=> #operands.#function())
    }

    pub(super) fn unary(&mut self, unary: &syn::ExprUnary) -> Out {
        let (variant, function) = match (unary.op, bare(&unary.expr)) {
            (UnOp::Neg(minus), Expr::Lit(literal)) => {
                return self.literal(&literal.lit, Some(minus.span));
            }
            (UnOp::Neg(_), _) => (quote!(Neg), "negate"),
            (UnOp::Not(_), _) => (quote!(Not), "not"),
            (star, _) => {
                let Out {
                    checked,
                    tree,
                    facts,
                } = self.expr(&unary.expr);
                return Out {
                    checked: quote!(#star #checked),
                    tree: quote!(__s::Expr::Deref(&#tree)),
                    facts,
                };
            }
        };
        let Out {
            checked,
            tree,
            facts,
        } = self
            .reject_operand(&unary.expr)
            .unwrap_or_else(|| self.operand(&unary.expr));
        Out {
            checked: self.check_with(function, unary, checked),
            tree: quote!(__s::Expr::#variant(&#tree)),
            facts,
        }
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) -> Out {
        let Some((operator, function, assigns)) = classify(binary.op) else {
            return self.short_circuit(binary);
        };
        let operator = Ident::new(operator, Span::call_site());
        let left = if assigns {
            self.reject_per_axis(&binary.left)
        } else {
            self.reject_operand(&binary.left)
        };
        if let Some(mistake) = left.or_else(|| self.reject_operand(&binary.right)) {
            return mistake;
        }
        let out = if assigns {
            let (value, place) = (self.operand(&binary.right), self.target(&binary.left));
            self.taint(&binary.left, &Facts::of([&value, &place]).inputs);
            let (
                Out {
                    checked: value,
                    tree: value_tree,
                    ..
                },
                Out {
                    checked: place,
                    tree: place_tree,
                    ..
                },
            ) = (value, place);
            let place = quote_spanned!(binary.left.span()=> &mut #place);
            let tree = quote!(__s::Expr::Assign(::core::option::Option::Some(__s::Operator::#operator), &#place_tree, &#value_tree));
            Out {
                checked: self.check_operator(
                    ["assigning", function],
                    binary,
                    binary.op.span(),
                    quote!(#value, #place),
                ),
                tree,
                facts: Facts::default(),
            }
        } else {
            let sides = [self.operand(&binary.left), self.operand(&binary.right)];
            let (checked, trees) = (checked(&sides), trees(&sides));
            let tree = quote!(__s::Expr::Binary(__s::Operator::#operator, #(&#trees),*));
            Out {
                checked: self.check_operator(
                    ["operands", function],
                    binary,
                    binary.op.span(),
                    quote!(#(#checked),*),
                ),
                tree,
                facts: Facts::number(&sides),
            }
        };
        if operator == "Div" || operator == "Rem" {
            out.on_line(binary.op.span())
        } else {
            out
        }
    }

    fn short_circuit(&mut self, binary: &syn::ExprBinary) -> Out {
        let left = self.expr(&binary.left);
        let right = self.guarded(&left.facts.inputs, |this| this.expr(&binary.right));
        let (op, variant) = (
            binary.op,
            if matches!(binary.op, BinOp::And(_)) {
                quote!(And)
            } else {
                quote!(Or)
            },
        );
        let sides = [left, right];
        let ([left, right], trees) = ([&sides[0].checked, &sides[1].checked], trees(&sides));
        Out {
            checked: quote!(#left #op #right),
            tree: quote!(__s::Expr::#variant(#(&#trees),*)),
            facts: Facts::number(&sides),
        }
    }

    /// The error for writing to `place`, if it is part of a kernel's input.
    pub(super) fn reject_input(&self, place: &Expr, whole: impl ToTokens) -> Option<Out> {
        let local = self.root(place).filter(|local| {
            local
                .tensor
                .as_ref()
                .is_some_and(|tensor| tensor.access == Access::Read)
        })?;
        let message = format!(
            "`{}` is an input of `{}`, so it can't be written; take it as `&mut`, under `#[each]`, `#[tile(..)]` or `#[scatter]`",
            local.name, self.name
        );
        Some(error(whole, message))
    }

    /// The left side of an assignment.
    fn target(&mut self, place: &Expr) -> Out {
        let several = |this: &mut Self, places: Vec<&Expr>, delimiter| {
            let parts: Vec<_> = places.into_iter().map(|place| this.target(place)).collect();
            let (checked, trees) = (checked(&parts), trees(&parts));
            let checked = bracketed(delimiter, place.span(), quote!(#(#checked,)*));
            Out {
                checked,
                tree: quote!(__s::Expr::Tuple(&[#(#trees),*])),
                facts: Facts::of(&parts),
            }
        };
        let whole_tensor = match bare(place) {
            Expr::Unary(unary) => self.variable(&unary.expr),
            other => self.variable(other),
        };
        match bare(place) {
            Expr::Tuple(tuple) => {
                several(self, tuple.elems.iter().collect(), Delimiter::Parenthesis)
            }
            Expr::Array(array) => several(self, array.elems.iter().collect(), Delimiter::Bracket),
            Expr::Infer(blank) => Out {
                checked: quote!(#blank),
                ..Out::unit()
            },
            Expr::Struct(_) | Expr::Call(_) => error(
                place,
                "kernels can destructure only tuples and arrays in an assignment; use `let`",
            ),
            _ => match whole_tensor.filter(|local| {
                local
                    .tensor
                    .as_ref()
                    .is_some_and(|tensor| tensor.access == Access::Each)
            }) {
                Some(local) => error(
                    place,
                    format!(
                        "an `#[each]` output is set with `{}.write(value)`",
                        local.name
                    ),
                ),
                None => self
                    .reject_input(place, place)
                    .or_else(|| self.reject_reassignment(place))
                    .unwrap_or_else(|| self.expr(place)),
            },
        }
    }

    fn reject_reassignment(&self, place: &Expr) -> Option<Out> {
        let name = &self.variable(place)?.name;
        let message = match self.settled(place)? {
            _ if self.tensor(place).is_some() => {
                format!("`{name}` is a whole tensor; set one element, as in `{name}[i] = value`")
            }
            Settled::Reference => format!(
                "kernels can't reassign a reference; keep an index or a copy in `{name}`, or write through it with `*{name}`"
            ),
            Settled::Range => {
                "kernels can't reassign a range; keep its ends in variables".to_owned()
            }
        };
        Some(error(place, message))
    }

    pub(super) fn assign(&mut self, assign: &syn::ExprAssign) -> Out {
        let keeps_index = self
            .root(&assign.left)
            .is_some_and(|local| local.facts.may_be_index);
        let mut value = if keeps_index {
            self.expr(&assign.right)
        } else {
            self.operand(&assign.right)
        };
        if let Expr::Index(index) = bare(&assign.left)
            && let Some((_, tensor)) = self.tensor(&index.expr)
        {
            value = self.item(&assign.right, value, tensor.has_lines());
        }
        let place = self.target(&assign.left);
        match bare(&assign.left) {
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems
                    .iter()
                    .for_each(|part| self.taint(part, &value.facts.inputs));
            }
            single => self.taint(single, &Facts::of([&value, &place]).inputs),
        }
        let (
            Out {
                checked: value,
                tree: value_tree,
                ..
            },
            Out {
                checked: place,
                tree: place_tree,
                ..
            },
        ) = (value, place);
        let (equals, tree) = (
            assign.eq_token,
            quote!(__s::Expr::Assign(::core::option::Option::None, &#place_tree, &#value_tree)),
        );
        Out {
            checked: quote!(#place #equals #value),
            tree,
            facts: Facts::default(),
        }
    }

    pub(super) fn cast(&mut self, cast: &syn::ExprCast) -> Out {
        if type_ident(&cast.ty).is_some_and(|name| name == "bool") {
            return error(cast, "`as` can't make a `bool`; compare with zero instead");
        }
        if let Some(mistake) = self.reject_operand(&cast.expr) {
            return mistake;
        }
        let (value, mut ty) = (self.expr(&cast.expr), (*cast.ty).clone());
        self.rewrite_type(&mut ty);
        let (first, last) = ends(cast);
        let (core, (probe, id), Out { checked, tree, .. }) =
            (self.core.at(first), self.probe(last), &value);
        let arguments = bracketed(Delimiter::Parenthesis, last, quote!(#probe, #checked));
        let checked = quote_spanned!(first=> #core::cast::<#ty> #arguments);
        Out {
            checked,
            tree: quote!(__s::Expr::Cast(&#tree, #id)),
            facts: Facts::number([&value]),
        }
    }

    pub(super) fn range(&mut self, range: &syn::ExprRange) -> Out {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return error(
                range,
                "a range in a kernel needs both ends; for no end, use `loop`",
            );
        };
        let (ends, inclusive) = (
            [self.operand(start), self.operand(end)],
            matches!(range.limits, RangeLimits::Closed(_)),
        );
        let (checked, [start, end]) = (checked(&ends), [&ends[0].tree, &ends[1].tree]);
        let tree = quote!(__s::Expr::Range { start: &#start, end: &#end, inclusive: #inclusive });
        Out {
            checked: self.check_operator(
                ["operands", "range"],
                range,
                range.limits.span(),
                quote!(#(#checked),*),
            ),
            tree,
            facts: Facts::computed(&ends),
        }
    }
}
