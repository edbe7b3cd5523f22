//! Where a value may pass between a body's own types and the host's. `lang::check` has the rules.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, RangeLimits, Type};

use super::Rewriter;
use crate::body::check::{Evident, Indices, Sort};
use crate::body::library;
use crate::body::tree::{Call, Expr, Kind};
use crate::support::mentions;

/// Whether a value of type `ty` may hold an integer that the host has in another width.
pub fn has_width(ty: &Type) -> bool {
    mentions(ty, &|name| name == "u32" || name == "i32")
}

impl Rewriter<'_> {
    /// Notes that whatever gives `expr` its value is wanted in a body's own types.
    pub(super) fn narrow(&mut self, expr: &Expr) {
        match &expr.kind {
            Kind::Block(..) => expr.tail().into_iter().for_each(|tail| self.narrow(tail)),
            Kind::If(branch) => {
                if let Some((_, otherwise)) = &branch.otherwise {
                    self.narrow(&branch.then);
                    self.narrow(otherwise);
                }
            }
            Kind::Match(choice) => choice.arms.iter().for_each(|arm| self.narrow(&arm.body)),
            Kind::Variant(name, fields) if name == "Some" || name == "Ok" => fields
                .children()
                .into_iter()
                .for_each(|held| self.narrow(held)),
            Kind::Tuple(parts) if self.facts.of(expr).indices != Indices::None => {
                for part in parts {
                    match self.may_be_index(part) {
                        true => drop(self.passing.insert(part.id, self.class(part))),
                        false => self.narrow(part),
                    }
                }
            }
            Kind::Paren(..) | Kind::Tuple(_) | Kind::Array(_) => expr
                .children()
                .into_iter()
                .for_each(|part| self.narrow(part)),
            _ if self.may_be_of_host(expr) => drop(self.passing.insert(expr.id, self.class(expr))),
            _ => {}
        }
    }

    /// Whether `expr` may come from a field, a table or a method that has the host's types.
    fn may_be_of_host(&self, expr: &Expr) -> bool {
        let is_parameter = |local| {
            let mut params = self.facts.function.params.iter();
            params.any(|param| param.variable == Some(local))
        };
        // A variable of an open type takes that of whatever is assigned to it.
        let is_open = expr
            .variable()
            .is_some_and(|local| self.facts.function.locals[local].is_mutable)
            && self.facts.evident(expr) == Some(Evident::Inferred);
        let facts = self.facts.of(expr);
        (facts.sort == Sort::Unknown
            || facts.sort == Sort::Plain && facts.indices != Indices::None
            || is_open)
            && match &expr.bare().kind {
                Kind::Local(..) => !expr.variable().is_some_and(is_parameter),
                Kind::Borrow(_, None, inner) | Kind::Neg(inner) => self.may_be_of_host(inner),
                Kind::Binary(left, _, _, right) => {
                    self.may_be_of_host(left) || self.may_be_of_host(right)
                }
                Kind::Call(call) => call.receiver().is_some() && !is_open_ended(call),
                Kind::Constant(_)
                | Kind::Field(..)
                | Kind::Index(_)
                | Kind::Slice(_)
                | Kind::Deref(..) => true,
                _ => false,
            }
    }

    /// Whether `expr` may be an integer, or a few of them, of a settled type.
    fn may_be_integers(&self, expr: &Expr) -> bool {
        let is_number = match &expr.bare().kind {
            Kind::Cast(_, ty) => has_width(ty),
            Kind::Literal(literal) => literal
                .suffix
                .as_ref()
                .is_some_and(|ty| ty == "u32" || ty == "i32"),
            Kind::Call(call) => !is_open_ended(call),
            Kind::Local(..)
            | Kind::Extent(_)
            | Kind::Constant(_)
            | Kind::Field(..)
            | Kind::Index(_) => true,
            Kind::Binary(..)
            | Kind::Neg(_)
            | Kind::Deref(..)
            | Kind::If(_)
            | Kind::Match(_)
            | Kind::Try(..) => true,
            _ => false,
        };
        is_number
            && !self.facts.of(expr).sort.is_memory()
            && !matches!(
                self.facts.evident(expr),
                Some(Evident::Literal | Evident::Inferred | Evident::Line)
            )
    }

    /// Notes that `expr` goes to something of the class in `slot`, and gives whether it may need converting.
    /// A tuple or an array passes part by part, so that its references are still coerced.
    fn pass(&mut self, expr: &Expr, slot: &TokenStream) -> bool {
        match &expr.bare().kind {
            Kind::Tuple(parts) | Kind::Array(parts) => {
                parts.iter().filter(|part| self.pass(part, slot)).count() > 0
            }
            _ => {
                self.may_be_integers(expr)
                    && self.passing.insert(expr.bare().id, slot.clone()).is_none()
            }
        }
    }

    /// `expr`, rewritten as `code`, for something of the class in `slot`.
    pub(super) fn passed(
        &mut self,
        expr: &Expr,
        code: TokenStream,
        slot: TokenStream,
    ) -> TokenStream {
        let span = expr.site.first;
        let core = self.core.at(span);
        let types = self.slot(span);
        self.passed_types.insert(expr.id, types.clone());
        // A variable may hold a closure.
        let types = match self.facts.function.has_closures && expr.is_place() {
            true => self.detached(&types, "slot"),
            false => quote!(#types),
        };
        let (check, code) = match expr.is_place() {
            true => ("passed_from", quote_spanned!(span=> &#code)),
            false => ("passed", code),
        };
        let arguments =
            quote_spanned!(span=> #slot, #types, #code, #core::settle(#slot, #types).now(), 0);
        let passed = self.check_with(check, expr.site, arguments);
        self.check_with("expected", expr.site, quote!(#types, #passed))
    }

    /// The slot for what is not a method's argument.
    pub(super) fn class(&self, expr: &Expr) -> TokenStream {
        let span = expr.site.first;
        let core = self.core.at(span);
        quote_spanned!(span=> #core::slot::<#core::Other>())
    }

    /// An argument of `call`, which `rewrite` rewrites. `slot` has the callee's class, if that is unknown.
    pub(super) fn in_wanted_width(
        &mut self,
        (call, slot): (&Call, Option<&Ident>),
        argument: &Expr,
        rewrite: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        let is_library = call.receiver().is_some() && library::other_kind(&call.text).is_some()
            || call.text == "zip";
        if !is_library && let Some(range) = self.range_value(argument) {
            return range;
        }
        let has_closure = call
            .listed()
            .iter()
            .any(|other| matches!(other.bare().kind, Kind::Closure(_)));
        let is_passed = slot.is_some_and(|slot| {
            // A method for both sides may have generics, which these settle.
            let is_whole = match &argument.bare().kind {
                Kind::Borrow(_, _, place) => {
                    place.is_place() && self.facts.of(place).sort == Sort::Unknown
                }
                Kind::Struct(_) | Kind::TupleStruct(..) => true,
                _ => false,
            };
            if is_whole && !is_library {
                return self
                    .passing
                    .insert(argument.bare().id, quote!(#slot))
                    .is_none();
            }
            !(has_closure && is_library) && self.pass(argument, &quote!(#slot))
        });
        if !(is_passed || has_closure && is_library) {
            self.narrow(argument);
        }
        rewrite(self)
    }

    /// An item of a tuple or an array. A field's integer gets a body's own type, which the others have.
    pub(super) fn item_of_many(&mut self, item: &Expr) -> TokenStream {
        let is_due = self.has_fields_type(item)
            && self.facts.of(item).sort == Sort::Unknown
            && !self.passing.contains_key(&item.id);
        let code = self.expr(item);
        if !is_due {
            return code;
        }
        let span = item.site.first;
        let field = self.check_with("of_field", item.site, quote_spanned!(span=> &#code));
        quote_spanned!(item.site.last=> #field.get())
    }

    /// Whether `expr` is a named field, or arithmetic on one.
    fn has_fields_type(&self, expr: &Expr) -> bool {
        match &expr.bare().kind {
            Kind::Field(_, _, member) => matches!(member, syn::Member::Named(_)),
            Kind::Binary(..) | Kind::Neg(_) => expr
                .bare()
                .children()
                .into_iter()
                .any(|side| self.has_fields_type(side)),
            _ => expr
                .variable()
                .is_some_and(|local| self.facts.function.locals[local].is_field),
        }
    }

    /// `expr` as whichever kind of range is wanted, if it is written as one.
    pub(super) fn range_value(&mut self, expr: &Expr) -> Option<TokenStream> {
        let Kind::Range(start, limits, end) = &expr.bare().kind else {
            return None;
        };
        let span = expr.site.first;
        let core = self.core.at(span);
        let inclusive = matches!(limits, RangeLimits::Closed(_));
        let [start, end] = [start, end].map(|bound| self.operand(bound));
        Some(quote_spanned!(span=> #core::range_as::<#inclusive, _, _>(#start, #end, 0)))
    }

    /// The value for a field of a struct that is being made.
    pub(super) fn field(&mut self, value: &Expr) -> TokenStream {
        self.range_value(value).unwrap_or_else(|| {
            self.pass(value, &self.class(value));
            self.expr(value)
        })
    }

    /// `value`, which `rewrite` rewrites, as it is assigned to `place`.
    pub(super) fn assigned(
        &mut self,
        [place, value]: [&Expr; 2],
        rewrite: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        if self.facts.of(place).sort == Sort::Unknown {
            self.pass(value, &self.class(value));
        } else {
            self.narrow(value);
        }
        rewrite(self)
    }
}

/// Whether only its use gives `call` a type.
fn is_open_ended(call: &Call) -> bool {
    matches!(
        &*call.text,
        "into" | "try_into" | "default" | "sum" | "product" | "splat" | "cast" | "from_fn"
    )
}
