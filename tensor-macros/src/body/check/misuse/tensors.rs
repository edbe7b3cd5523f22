//! Mistakes with a tensor parameter, which the macro can explain from the signature.

use super::calls::at_name;
use super::{Finder, Verdict};
use crate::body::foreign;
use crate::body::tree::{Access, Call, Context, Expr, Index, Kind, Let, Marker, TensorFacts};
use crate::intrinsics::{Effect, Operands};

impl Finder<'_> {
    /// It is a mistake to compute with `expr`, if it evidently is no single number or line.
    pub(super) fn operand(&self, expr: &Expr) -> Verdict {
        self.single_number(expr)?;
        self.not_a_whole_tensor(expr)
    }

    pub(super) fn single_number(&self, expr: &Expr) -> Verdict {
        self.facts.per_axis(expr).map_or(Ok(()), |call| {
            Err(expr.site.error(format!(
                "this is a tuple with a number for each axis; take it apart, as in `let (i,) = {call};`"
            )))
        })
    }

    fn not_a_whole_tensor(&self, expr: &Expr) -> Verdict {
        let whole = match &expr.bare().kind {
            Kind::Deref(_, inner) => inner,
            _ => expr,
        };
        let Some((name, tensor)) = self.facts.tensor(whole) else {
            return Ok(());
        };
        let instead = match (tensor.access, tensor.marker) {
            (Access::Shape, _) => {
                let message = format!("`{name}` is a shape; `{name}.extent::<0>()` gives a number");
                return Err(expr.site.error(message));
            }
            _ if self.facts.function.header.context == Context::BlockKernel => {
                let message = format!(
                    "`{name}` is a whole tensor; take a block of it with `{name}.load(..)`"
                );
                return Err(expr.site.error(message));
            }
            (_, Some(Marker::Each)) => format!("read this invocation's with `{name}.read()`"),
            _ => format!("index it, as in `{name}[..]`"),
        };
        Err(expr.site.error(format!(
            "`{name}` is a whole tensor, but a kernel computes one element at a time; {instead}"
        )))
    }

    /// `let (i,) = y.index()`, where the shape of `y` is a type parameter.
    pub(super) fn destructured_index(&self, declaration: &Let, value: &Expr) -> Verdict {
        let generics = &self.facts.function.header.generics;
        if let (names @ syn::Pat::Tuple(_), None) =
            (&declaration.binding.written, &declaration.annotation)
            && let Some((call, TensorFacts { shape, .. })) = self.facts.per_axis_call(value)
            && call.ends_with("index()")
            && generics.iter().any(|generic| generic.name == shape)
        {
            let message = format!(
                "`{call}` can't be taken apart, since `{shape}` is a shape of any rank; rank 1 is written `({shape},)`"
            );
            return Err(syn::Error::new_spanned(names, message));
        }
        Ok(())
    }

    pub(super) fn tensor_index(&self, expr: &Expr, Index { base, index, .. }: &Index) -> Verdict {
        let as_tuple = |name| format!("a tensor takes its indices as one tuple: `{name}[(i, j)]`");
        // A second index into a line picks a lane.
        if let Kind::Index(inner) = &base.bare().kind
            && let Some((name, tensor)) = self.facts.tensor(&inner.base)
            && !tensor.has_lines()
            && tensor.access != Access::Each
            && tensor.rank().is_some_and(|rank| rank > 1)
        {
            return Err(expr.site.error(as_tuple(name)));
        }
        let Some((name, tensor)) = self.facts.tensor(base) else {
            return Ok(());
        };
        if tensor.access == Access::Each {
            return Err(expr.site.error(format!(
                "`{name}` is an `#[each]` output, so this invocation owns one item of it and can't index it; \
                 use `{name}.write(value)` and `{name}.read()`, or mark it `#[tile(..)]`"
            )));
        }
        let given = match &index.bare().kind {
            Kind::Array(_) => return Err(index.bare().site.error(as_tuple(name))),
            Kind::Tuple(parts) => parts.len(),
            Kind::Literal(_) | Kind::Binary(..) | Kind::Cast(..) => 1,
            _ => return Ok(()),
        };
        tensor
            .rank()
            .filter(|rank| *rank != given)
            .map_or(Ok(()), |rank| {
                let noun = if rank == 1 { "index" } else { "indices" };
                let shape = &tensor.shape;
                Err(index.site.error(format!(
                    "`{name}` has shape `{shape}`, so it takes {rank} {noun}, not {given}"
                )))
            })
    }

    pub(super) fn tensor_method(&self, call: &Call, receiver: &Expr) -> Verdict {
        let Some((name, tensor)) = self.facts.tensor(receiver) else {
            return Ok(());
        };
        if call
            .namesake
            .is_some_and(|row| row.effect == Effect::Writes)
        {
            self.not_an_input(receiver, call.name.span().into())?;
        }
        if call.text == "write" {
            call.listed()
                .iter()
                .try_for_each(|value| self.not_a_whole_tensor(value))?;
        }
        let problem =
            wrong_method(name, tensor, &call.text).or_else(|| separate_indices(name, tensor, call));
        problem.map_or(Ok(()), |message| Err(at_name(call, message)))
    }
}

/// What to say if the tensor `name` has no such method.
fn wrong_method(name: &syn::Ident, tensor: &TensorFacts, method: &str) -> Option<String> {
    let needs = |marker: &str, instead: &str| {
        format!("`{method}` needs the marker `#[{marker}]`, which `{name}` doesn't have; {instead}")
    };
    Some(match (method, tensor.marker) {
        ("index" | "read" | "write", Some(Marker::Tile)) => needs(
            "each",
            &format!("use `{name}.origin()` and `local_id()`, and index it as `{name}[..]`"),
        ),
        ("index" | "read" | "write", Some(Marker::Scatter) | None) => needs(
            "each",
            &format!("index it as `{name}[..]`, with the `index()` of the `#[each]` parameter"),
        ),
        ("origin", Some(Marker::Each)) => needs("tile(..)", &format!("use `{name}.index()`")),
        ("origin", Some(Marker::Scatter) | None) => {
            needs("tile(..)", "ask the parameter that has it")
        }
        ("iter", _) if tensor.may_be_vector() => return None,
        ("iter" | "iter_mut" | "into_iter", _) => format!(
            "only an input of one axis has an iterator, `iter()`; go through an axis, as in `{name}.axis::<0>().map(|i| ..)`"
        ),
        ("shape", _) => format!(
            "in a kernel, extents come from `{name}.extent::<0>()`, `{name}.extents()` or a dimension's name"
        ),
        (_, Some(Marker::Each | Marker::Tile)) if method.starts_with("fetch_") => {
            needs("scatter", "atomics are for outputs that anyone may write")
        }
        _ if method.starts_with("atomic") => {
            format!("`{name}` has no `{method}`; {}", foreign::advice(method)?)
        }
        _ => return None,
    })
}

/// What to say if a call gives the tensor `name` one argument for each axis.
fn separate_indices(name: &syn::Ident, tensor: &TensorFacts, call: &Call) -> Option<String> {
    let others = match call.namesake?.operands {
        Operands::Indexed => 0,
        Operands::IndexedValue => 1,
        Operands::IndexedPair => 2,
        Operands::Any | Operands::Alike => return None,
    };
    let rank = tensor.rank()?;
    let method = &call.text;
    let rest = if others > 0 { ", .." } else { "" };
    (rank > 1 && call.listed().len() == rank + others).then(|| {
        format!("`{method}` takes its indices as one tuple: `{name}.{method}((i, j){rest})`")
    })
}
