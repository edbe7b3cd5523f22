//! `#[block(..)]`: its checks, the type of its spans, and the bounds that a helper's blocks imply.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, GenericArgument, Generics, Ident, Type, parse_quote};

use super::Kernel;
use super::bounds::bound_names;
use super::limits::Rule;
use super::params::{Marker, MarkerKind, Param};
use super::signature_data::size;
use crate::errors::Errors;
use crate::support::{Core, bare, bare_type, integer, mentions, spell, type_ident, type_parts};
use crate::walk::{Node, Step, walk};

/// The fewest invocations that a block is shared among, and the most.
const WORKGROUP_SIZES: [usize; 2] = [32, 1024];

pub fn is_index(size: &Expr) -> bool {
    integer(size) == Some(1)
}

fn marker_of(param: &Param) -> Option<(&Marker, &[Option<Expr>])> {
    let marker = param.marker.as_ref()?;
    match &marker.kind {
        MarkerKind::Block(sizes) => Some((marker, sizes)),
        _ => None,
    }
}

/// The name that `size` consists of.
fn name_in(size: &Expr) -> Option<&Ident> {
    match bare(size) {
        Expr::Path(path) => path.path.get_ident(),
        _ => None,
    }
}

/// Checks what a block asks beyond a tile.
pub fn check_marker(param: &Param, generics: &Generics) -> syn::Result<()> {
    let Some((marker, sizes)) = marker_of(param) else {
        return Ok(());
    };
    let spans = sizes
        .iter()
        .filter(|size| !size.as_ref().is_some_and(is_index));
    let spans = spans.count();
    if spans > 2 {
        let message = format!(
            "a block has at most two axes, but this has {spans}; write `1` for the others, which gives an index of each"
        );
        return Err(syn::Error::new_spanned(&marker.attribute, message));
    }
    if param
        .tensor()
        .is_some_and(|tensor| tensor.line_size.is_some())
    {
        let message = "`#[block]` goes on a tensor of single elements; the compiler chooses how many to move at once";
        return Err(syn::Error::new_spanned(&param.ty, message));
    }
    let is_generic = |name: &Ident| {
        generics.const_params().any(|param| param.ident == *name)
            || generics.type_params().any(|param| param.ident == *name)
    };
    for size in sizes.iter().flatten() {
        if integer(size) == Some(0) {
            let message =
                "a block needs a size of at least 1 along each axis; `..` takes a whole axis";
            return Err(syn::Error::new_spanned(size, message));
        }
        let is_parameter = generics
            .const_params()
            .any(|param| name_in(size) == Some(&param.ident) && spell(&param.ty) == "usize");
        if !is_parameter && mentions(size, &is_generic) {
            let message = "a block's size is part of its type, so it must be a constant, or a `usize` const parameter by itself";
            return Err(syn::Error::new_spanned(size, message));
        }
    }
    Ok(())
}

/// Gives `false`, and an error, if `#[block]` stands beside `#[tile]` or `#[each]`.
pub fn stand_alone(params: &[Param], errors: &mut Errors) -> bool {
    let mut sound = params.iter().filter(|param| param.error.is_none());
    let Some(block) = sound.clone().find(|param| marker_of(param).is_some()) else {
        return true;
    };
    let rival = sound.find_map(|param| {
        let marker = param.marker.as_ref()?;
        matches!(marker.kind, MarkerKind::Each | MarkerKind::Tile(_)).then_some(marker)
    });
    if let Some(Marker { attribute, kind }) = rival {
        let message = format!(
            "`#[{}]` can't stand beside the `#[block]` on `{}`; a block kernel's other outputs are `#[block(..)]` or `#[scatter]`",
            kind.name(),
            block.name
        );
        errors.add(attribute, message);
    }
    rival.is_none()
}

impl Kernel {
    pub(super) fn is_blockwise(&self) -> bool {
        self.params.iter().any(|param| marker_of(param).is_some())
    }

    /// What `spans()` gives, if `param` is marked `#[block]`.
    pub(super) fn spans_type(&self, param: &Param) -> Option<TokenStream> {
        let core = &self.core;
        let (_, sizes) = marker_of(param)?;
        let dims = param.shape()?.dims.as_ref()?;
        let parts = dims.iter().zip(sizes).map(|(dim, written)| match written {
            None => quote!(#core::Span<#dim>),
            Some(written) if is_index(written) => quote!(#core::Idx<#dim>),
            Some(written) => {
                match name_in(written).filter(|name| self.generics.find(name).is_some()) {
                    Some(name) => quote!(#core::Span<#dim, #name>),
                    None => {
                        let size = size(written);
                        quote!(#core::Span<#dim, { #size }>)
                    }
                }
            }
        });
        Some(quote!((#(#parts,)*)))
    }
}

pub fn rules(kernel: &Kernel) -> Vec<Rule> {
    let name = &kernel.name;
    let core = &kernel.core;
    let mut rules = Vec::new();
    if let Some(workgroup) = kernel
        .options
        .workgroup
        .as_ref()
        .filter(|_| kernel.is_blockwise())
    {
        let [least, most] = WORKGROUP_SIZES;
        rules.push(Rule {
            span: workgroup.span(),
            figure: size(workgroup),
            limit: quote!(#most),
            items: quote!(),
            holds: quote_spanned!(workgroup.span()=> __figure.is_power_of_two() && __figure >= #least && __figure <= __limit),
            message: [
                format!("`{name}` has a workgroup size of "),
                format!(", but a block kernel's is a power of two from {least} to "),
                "; every device takes up to 256".into(),
            ],
        });
    }
    for param in kernel.params.iter().filter(|param| param.error.is_none()) {
        let Some((marker, sizes)) = marker_of(param) else {
            continue;
        };
        let span = marker.attribute.path().span();
        let dims = param.shape().and_then(|shape| shape.dims.as_ref());
        let sizes = sizes.iter().zip(dims.into_iter().flatten());
        let sizes = sizes.filter_map(|(written, dim)| match written {
            Some(written) => Some(size(written)),
            // Only a launch knows this one.
            None if kernel.is_generic(dim) => None,
            None => {
                let info = kernel.dim_info(dim);
                Some(quote!(#core::least_whole_size(#info.fixed)))
            }
        });
        rules.push(Rule {
            span,
            figure: quote!(1usize #(.saturating_mul(#sizes))*),
            limit: quote!(#core::LARGEST_BLOCK),
            items: quote!(),
            holds: quote_spanned!(span=> __figure >= 1 && __figure <= __limit),
            message: [
                format!("`{name}` gives `{}` a block of ", param.name),
                " elements, but a block holds from 1 to ".into(),
                "; cover more by looping over spans".into(),
            ],
        });
    }
    rules
}

/// Bounds the type parameters that stand for single axes of blocks among `params`. One that has a
/// bound already, or stands for all the axes, is left alone, since that `Block` may be a type of the user's.
pub fn bound_axes(core: &Core, generics: &mut Generics, params: &[Type]) {
    let mut found = Vec::new();
    for param in params {
        walk(Node::Type(param), &mut |node| {
            if let Node::Type(ty) = node
                && let Some((name, arguments)) = type_parts(ty)
                && name == "Block"
                && let [_, GenericArgument::Type(axes)] = arguments[..]
                && let Type::Tuple(axes) = bare_type(axes)
            {
                found.extend(&axes.elems);
            }
            Step::Into
        });
    }
    for ty in found {
        let Some(ident) = type_ident(ty) else {
            continue;
        };
        let is_stated = bound_names(generics, ident)
            .iter()
            .any(|name| name != "Copy" && name != "Clone");
        if let Some(param) = generics
            .type_params_mut()
            .find(|param| param.ident == *ident)
            && !is_stated
        {
            param.bounds.push(parse_quote!(#core::BlockAxis));
        }
    }
}
