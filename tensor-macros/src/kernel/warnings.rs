//! Has `cargo check` warn of what the source shows to be wrong with a kernel's schedule.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, Ident};

use super::Kernel;
use super::params::{MarkerKind, Param};
use super::signature_data::DEFAULT_WORKGROUP_SIZE;
use crate::body::{AxisSizes, Sizes, Warning};
use crate::support::{const_argument, integer, quiet, type_parts};

fn literal(size: &Expr) -> Option<u32> {
    integer(size)?.try_into().ok()
}

fn axes(param: &Param) -> Option<Vec<AxisSizes>> {
    let dims = param.shape()?.dims.as_ref()?;
    let has_lines = param.tensor().is_some_and(|it| it.line_size.is_some());
    let axes = dims.iter().enumerate().map(|(axis, dim)| {
        let tile = match param.marker.as_ref().map(|marker| &marker.kind) {
            Some(MarkerKind::Tile(sizes)) => sizes.get(axis).and_then(Option::as_ref),
            _ => None,
        };
        let fixed = type_parts(dim).filter(|parts| parts.0 == "Fixed");
        let fixed = fixed.and_then(|parts| literal(&const_argument(parts.1.first()?)?));
        // Its index would count lines.
        let counts_elements = |_: &u32| !has_lines || axis + 1 < dims.len();
        AxisSizes {
            fixed: fixed.filter(counts_elements),
            is_tiled: tile.is_some(),
            tile: tile.and_then(literal).filter(counts_elements),
        }
    });
    Some(axes.collect())
}

impl Kernel {
    pub(super) fn literal_sizes(&self) -> Sizes {
        let workgroup = self.options.workgroup.as_ref();
        let axes = self.params.iter().map(axes).map(Option::unwrap_or_default);
        Sizes {
            workgroup: workgroup.map_or(Some(DEFAULT_WORKGROUP_SIZE as u32), literal),
            axes: axes.collect(),
        }
    }

    /// A macro's only way to warn is to use something deprecated. `#[warn(warnings)]` keeps that
    /// from failing a crate that denies warnings, and that built before the warning existed.
    pub(super) fn warnings(&self, warnings: &[Warning]) -> TokenStream {
        let quiet = quiet();
        let allowed = &self.options.allowed;
        let warnings = warnings.iter().filter(|it| !allowed.contains(&it.lint));
        let items = warnings.map(|warning| {
            let message = &warning.message;
            let name = Ident::new(warning.lint.name(), warning.site.first);
            let mention = quote_spanned!(warning.site.first=> #name);
            quote! {
                #[warn(warnings, deprecated)]
                #quiet
                #[allow(non_upper_case_globals)]
                const _: () = {
                    #[deprecated(note = #message)]
                    const #name: () = ();
                    #mention
                };
            }
        });
        items.collect()
    }
}
