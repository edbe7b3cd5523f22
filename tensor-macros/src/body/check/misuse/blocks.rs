//! Mistakes in block kernels, and their methods in other kernels.

use super::calls::at_name;
use super::{Finder, Verdict};
use crate::body::tree::{Access, Call, Context, Expr, Kind, Marker};
use crate::intrinsics::Effect;
use crate::support::{const_argument, integer};

impl Finder<'_> {
    pub(super) fn block_call(&self, call: &Call) -> Verdict {
        let is_blockwise = self.facts.function.header.context == Context::BlockKernel;
        if let Some(array) = call.shared().filter(|_| is_blockwise) {
            let message = "a `#[block]` kernel has no `Shared`, since the compiler decides where blocks are kept; \
                           use a `Block`, or make it a `#[tile]` kernel";
            return Err(syn::Error::new(array.span, message));
        }
        if is_blockwise && call.owner().is_some_and(|owner| owner == "Block") {
            return constructor(call);
        }
        let Some((name, tensor)) = call
            .receiver()
            .and_then(|receiver| self.facts.tensor(receiver))
        else {
            return Ok(());
        };
        let method = call.text.as_str();
        let is_of_elements = call
            .namesake
            .is_some_and(|row| matches!(row.effect, Effect::Reads | Effect::Writes));
        let size = call.turbofish().and_then(|list| list.args.iter().nth(1));
        let size = size.and_then(const_argument).as_ref().and_then(integer);
        let is_output = tensor.access == Access::Write;
        let message = match (method, tensor.marker) {
            ("spans_along", _)
                if self.facts.function.header.context.is_kernel() && !is_blockwise =>
            {
                "`spans_along` is for block kernels; mark the output `#[block(..)]`".to_owned()
            }
            _ if !is_blockwise => return Ok(()),
            ("load", None) if call.listed().is_empty() => format!(
                "`{name}` isn't marked `#[block(..)]`, so `load` needs to be told where, as in `{name}.load((rows, columns))`"
            ),
            ("load", Some(Marker::Block)) if is_output && !call.listed().is_empty() => format!(
                "a workgroup can read only its own block of the output `{name}`; write `{name}.load()`"
            ),
            ("store", _) if tensor.access == Access::Read => format!(
                "`{name}` is an input, so it can't be written; take it as `&mut`, under `#[block(..)]`"
            ),
            ("store", Some(Marker::Block)) if call.listed().len() == 2 => format!(
                "a workgroup can write only its own block of `{name}`, so `store` takes no spans; write `{name}.store(block)`"
            ),
            ("spans_along", _) if size == Some(0) => "a span needs a size of at least 1".to_owned(),
            ("spans", None | Some(Marker::Scatter)) => format!(
                "`spans` needs the marker `#[block(..)]`, which `{name}` doesn't have; ask the parameter that has it, \
                 or loop over `{name}.spans_along::<AXIS, SIZE>()`"
            ),
            ("index" | "origin", Some(Marker::Block)) => {
                format!("a `#[block]` parameter has no `{method}`; use `{name}.spans()`")
            }
            ("read" | "write", Some(Marker::Block)) => format!(
                "a `#[block]` parameter has no `{method}`; use `{name}.load()` and `{name}.store(block)`"
            ),
            (_, Some(Marker::Scatter)) if is_of_elements => only_adds(name),
            _ => return Ok(()),
        };
        Err(at_name(call, message))
    }

    /// It is a mistake to index `base`, if that is an output of a block kernel.
    pub(super) fn not_a_block_output(&self, expr: &Expr, base: &Expr) -> Verdict {
        let is_blockwise = self.facts.function.header.context == Context::BlockKernel;
        match self.facts.tensor(base) {
            Some((name, tensor)) if is_blockwise && tensor.access == Access::Write => {
                Err(expr.site.error(match tensor.marker {
                    Some(Marker::Block) => format!(
                        "`{name}` is a `#[block]` output, so it is written whole; use `{name}.store(block)` and `{name}.load()`"
                    ),
                    _ => only_adds(name),
                }))
            }
            _ => Ok(()),
        }
    }
}

/// Habits from other libraries, in a call such as `Block::full(..)`.
fn constructor(call: &Call) -> Verdict {
    match (call.text.as_str(), call.listed()) {
        ("zeros", _) => {
            let message = "a block has no `zeros`; write `Block::full(spans, 0.0)`";
            Err(at_name(call, message.to_owned()))
        }
        ("full" | "from_fn", [axes, _]) if has_literal(axes) => Err(axes.site.error(
            "a block's axes are spans, not sizes; take them from `spans()` or `spans_along`, and write `One` for an axis of 1",
        )),
        _ => Ok(()),
    }
}

fn has_literal(axes: &Expr) -> bool {
    match &axes.kind {
        Kind::Tuple(parts) => parts.iter().any(has_literal),
        kind => matches!(kind, Kind::Literal(_)),
    }
}

fn only_adds(name: &syn::Ident) -> String {
    format!(
        "a `#[block]` kernel can only add blocks to a `#[scatter]` output, as in `{name}.add_block(spans, block)`"
    )
}
