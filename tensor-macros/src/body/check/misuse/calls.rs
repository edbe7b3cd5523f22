//! Mistakes in calls.

use super::{Finder, Suspicion, Verdict};
use crate::body::check::facts::{Evident, Identity, Sort};
use crate::body::tree::{Call, Callee, Context, Expr, Kind, Qualifier};
use crate::body::{names, types};
use crate::intrinsics;
use crate::support::spell;
use crate::twins::TWIN_SELF;

impl Finder<'_> {
    pub(super) fn call(&mut self, expr: &Expr, call: &Call) -> Verdict {
        self.not_recursive(call)?;
        let Some(receiver) = call.receiver() else {
            return Ok(());
        };
        let method = call.text.as_str();
        self.not_an_adaptor(expr, call, receiver)?;
        if !matches!(method, "splat" | "into" | "min" | "max" | "clamp")
            && self.facts.evident(receiver) == Some(Evident::Literal)
        {
            return Err(receiver.site.error(format!(
                "`{method}` needs to know this number's type; give a literal a suffix, as in `2.0f32` or `2u32`, \
                 or write `F::from_f32(2.0)`"
            )));
        }
        self.not_an_atomic_element(call, receiver)?;
        if matches!(method, "line" | "line_along" | "write_line" | "splat")
            && matches!(self.facts.identity(call), Identity::BuiltIn(_))
            && let Some(size) = call.turbofish().and_then(|list| list.args.last())
        {
            types::check_line_size(size)?;
        }
        self.tensor_method(call, receiver)
    }

    fn not_recursive(&self, call: &Call) -> Verdict {
        let function = self.facts.function;
        let header = &function.header;
        let is_sibling = match &call.callee {
            Callee::Path(_, Qualifier::Bare) => !header.is_method,
            Callee::Path(_, Qualifier::OwnType) => header.is_method,
            Callee::Path(..) => false,
            Callee::Method(..) => {
                let receiver = call.receiver().and_then(Expr::variable);
                receiver.is_some_and(|local| {
                    function.locals[local].name == "self"
                        || function.locals[local].name == TWIN_SELF
                })
            }
        };
        // In a trait's `sum` for lines, `self.sum()` is the line's own.
        if !is_sibling
            || header.context == Context::TraitMethod && intrinsics::find(&call.text).is_some()
        {
            return Ok(());
        }
        let through = if call.name == header.name {
            String::new()
        } else if header.cycles.contains(&call.text) {
            format!(" through `{}`", call.name)
        } else {
            return Ok(());
        };
        let message = format!(
            "`{}` calls itself{through}, but devices have no call stack; write it as a loop",
            header.name
        );
        Err(at_name(call, message))
    }

    fn not_an_adaptor(&mut self, expr: &Expr, call: &Call, receiver: &Expr) -> Verdict {
        let is_iterator = matches!(receiver.bare().kind, Kind::Range(..))
            || receiver
                .method_call()
                .is_some_and(|(inner, _)| names::is_iterator(&inner.text));
        if !is_iterator || !names::is_adaptor(&call.text) {
            return Ok(());
        }
        let message = format!(
            "kernels don't support `{}`; write a `for` loop, or make an array with `array::from_fn`",
            call.text
        );
        // A closure for it would be a second error.
        let has_mistake = call
            .listed()
            .iter()
            .any(|argument| matches!(argument.kind, Kind::Mistake(_)));
        if has_mistake || self.facts.of(receiver).sort != Sort::Unknown {
            return Err(at_name(call, message));
        }
        self.suspect(expr, Suspicion::Adaptor, &message);
        Ok(())
    }

    /// `memory[i].fetch_add(..)`, as `std` would have it.
    fn not_an_atomic_element(&self, call: &Call, receiver: &Expr) -> Verdict {
        let method = call.text.as_str();
        let values = match method {
            "compare_exchange" => "current, new",
            _ if method.starts_with("fetch_") => "value",
            _ => return Ok(()),
        };
        if let Kind::Index(index) = &receiver.bare().kind
            && let Some(local) = index.base.variable()
            && (self.facts.tensor(&index.base).is_some()
                || self.facts.evident(&index.base) == Some(Evident::Counters))
        {
            let name = &self.facts.function.locals[local].name;
            let index = spell(&index.written);
            let message = format!(
                "an atomic is a method of the memory, not of an element; write `{name}.{method}({index}, {values})`"
            );
            return Err(at_name(call, message));
        }
        Ok(())
    }
}

pub fn at_name(call: &Call, message: impl std::fmt::Display) -> syn::Error {
    syn::Error::new(call.name.span(), message)
}
