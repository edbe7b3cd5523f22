//! Checks that the markers make exactly one grid.

use syn::Ident;

use super::params::{MarkerKind, Param};
use crate::errors::Errors;
use crate::support::{spell, spell_type};

/// The grid of a struct of tensors. rustc compares its shape with the others.
const PER_ELEMENT: &str = "one invocation per element";

/// The grid that a parameter's marker implies, in words that are equal for equal grids.
fn describe(param: &Param) -> Option<String> {
    if param.fields().is_some() {
        return matches!(param.marker.as_ref()?.kind, MarkerKind::Each)
            .then(|| PER_ELEMENT.to_owned());
    }
    let shape = param.shape()?;
    match &param.marker.as_ref()?.kind {
        MarkerKind::Scatter => None,
        MarkerKind::Each => {
            let line_size = param
                .tensor()
                .and_then(|tensor| tensor.line_size.as_ref())
                .map(spell)
                .filter(|size| size != "1");
            let item =
                line_size.map_or_else(|| "element".to_owned(), |size| format!("line of {size}"));
            Some(format!(
                "one invocation per {item} of `{}`",
                spell_type(&shape.ty)
            ))
        }
        MarkerKind::Tile(sizes) | MarkerKind::Block(sizes) => {
            let axes = shape.dims.iter().flatten().zip(sizes);
            let axes: Vec<_> = axes
                .filter_map(|(dim, size)| {
                    Some(format!(
                        "{} of `{}`",
                        spell(size.as_ref()?),
                        spell_type(dim)
                    ))
                })
                .collect();
            Some(if axes.is_empty() {
                "one workgroup in all".to_owned()
            } else {
                format!("one workgroup per {}", axes.join(" by "))
            })
        }
    }
}

/// Gives `false` if a marker is missing, and no other mistake explains that.
pub fn check(kernel: &Ident, params: &[Param], errors: &mut Errors) -> bool {
    // A struct says least about the grid, so it goes last.
    let (structs, others): (Vec<_>, Vec<_>) =
        params.iter().partition(|param| param.fields().is_some());
    let mut grids = others
        .into_iter()
        .chain(structs)
        .filter(|param| param.error.is_none())
        .filter_map(|param| Some((param, describe(param)?)));
    let Some((first, grid)) = grids.next() else {
        if params.iter().all(|param| param.error.is_none()) {
            let message = format!(
                "no parameter sets the grid of `{kernel}`; mark an output, an input or a shape with `#[each]` or `#[tile(..)]`"
            );
            errors.add(kernel, message);
            return false;
        }
        return true;
    };
    let agrees = |other: &str| other == grid || other == PER_ELEMENT && grid.starts_with(other);
    for (param, other) in grids.filter(|(_, other)| !agrees(other)) {
        let message = format!(
            "`{}` asks for {other}, but `{}` asks for {grid}; a kernel has one grid, so make them agree or use `#[scatter]`",
            param.name, first.name
        );
        errors.add(
            param.marker.as_ref().map(|marker| &marker.attribute),
            message,
        );
    }
    true
}
