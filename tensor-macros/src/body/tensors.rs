//! Mistakes with a tensor parameter, which the macro can explain from the signature.

use syn::{Expr, Ident, UnOp};

use super::{Access, Out, TensorFacts, Translator, error, foreign, names};
use crate::support::bare;

impl Translator<'_> {
    /// The tensor or shape parameter that an expression consists of.
    pub(super) fn tensor(&self, expr: &Expr) -> Option<(&Ident, &TensorFacts)> {
        self.variable(expr)
            .and_then(|local| Some((&local.name, local.tensor.as_ref()?)))
    }

    /// The error for computing with `expr`, if it is a whole tensor.
    pub(super) fn reject_whole_tensor(&self, expr: &Expr) -> Option<Out> {
        let (name, tensor) = match bare(expr) {
            Expr::Unary(syn::ExprUnary {
                op: UnOp::Deref(_),
                expr,
                ..
            }) => self.tensor(expr),
            other => self.tensor(other),
        }?;
        let instead = match (tensor.access, tensor.marker) {
            (Access::Shape, _) => {
                return Some(error(
                    expr,
                    format!("`{name}` is a shape; `{name}.extent::<0>()` gives a number"),
                ));
            }
            (_, Some("each")) => format!("read this invocation's with `{name}.read()`"),
            _ => format!("index it, as in `{name}[..]`"),
        };
        Some(error(
            expr,
            format!(
                "`{name}` is a whole tensor, but a kernel computes one element at a time; {instead}"
            ),
        ))
    }

    pub(super) fn misused_index(&self, index: &syn::ExprIndex) -> Option<Out> {
        if let Expr::Index(inner) = bare(&index.expr) {
            let (name, tensor) = self.tensor(&inner.expr)?;
            // A second index into a line picks a lane.
            return (!tensor.has_lines() && tensor.access != Access::Each && tensor.rank()? > 1)
                .then(|| {
                    error(
                        index,
                        format!("a tensor takes its indices as one tuple: `{name}[(i, j)]`"),
                    )
                });
        }
        let (name, tensor) = self.tensor(&index.expr)?;
        if tensor.access == Access::Each {
            let message = format!(
                "`{name}` is an `#[each]` output, so this invocation owns one item of it and can't index it; \
                 use `{name}.write(value)` and `{name}.read()`, or mark it `#[tile(..)]`"
            );
            return Some(error(index, message));
        }
        let given = match bare(&index.index) {
            Expr::Array(array) => {
                return Some(error(
                    array,
                    format!("a tensor takes its indices as one tuple: `{name}[(i, j)]`"),
                ));
            }
            Expr::Tuple(tuple) => tuple.elems.len(),
            Expr::Lit(_) | Expr::Binary(_) | Expr::Cast(_) => 1,
            _ => return None,
        };
        let rank = tensor.rank().filter(|rank| *rank != given)?;
        let noun = if rank == 1 { "index" } else { "indices" };
        let message = format!(
            "`{name}` has shape `{}`, so it takes {rank} {noun}, not {given}",
            tensor.shape
        );
        Some(error(&index.index, message))
    }

    pub(super) fn misused_tensor_method(
        &self,
        call: &syn::ExprMethodCall,
        method: &str,
    ) -> Option<Out> {
        let (name, tensor) = self.tensor(&call.receiver)?;
        if names::is_writing(method)
            && let Some(mistake) = self.reject_input(&call.receiver, &call.method)
        {
            return Some(mistake);
        }
        if method == "write"
            && let Some(mistake) = call
                .args
                .iter()
                .find_map(|value| self.reject_whole_tensor(value))
        {
            return Some(mistake);
        }
        let needs = |marker: &str, instead: &str| {
            format!(
                "`{method}` needs the marker `#[{marker}]`, which `{name}` doesn't have; {instead}"
            )
        };
        let message = match (method, tensor.marker) {
            ("index" | "read" | "write", Some("tile")) => needs(
                "each",
                &format!("use `{name}.origin()` and `local_id()`, and index it as `{name}[..]`"),
            ),
            ("index" | "read" | "write", Some("scatter") | None) => needs(
                "each",
                &format!("index it as `{name}[..]`, with the `index()` of the `#[each]` parameter"),
            ),
            ("origin", Some("each")) => needs("tile(..)", &format!("use `{name}.index()`")),
            ("origin", Some("scatter") | None) => {
                needs("tile(..)", "ask the parameter that has it")
            }
            ("shape", _) => format!(
                "in a kernel, extents come from `{name}.extent::<0>()`, `{name}.extents()` or a dimension's name"
            ),
            (_, Some("each" | "tile")) if method.starts_with("fetch_") => {
                needs("scatter", "atomics are for outputs that anyone may write")
            }
            _ if method.starts_with("atomic") => {
                format!("`{name}` has no `{method}`; {}", foreign::advice(method)?)
            }
            _ => {
                let (others, rank) = (names::arguments_after_index(method)?, tensor.rank()?);
                if rank < 2 || call.args.len() != rank + others {
                    return None;
                }
                let rest = if others > 0 { ", .." } else { "" };
                format!(
                    "`{method}` takes its indices as one tuple: `{name}.{method}((i, j){rest})`"
                )
            }
        };
        Some(error(&call.method, message))
    }
}
