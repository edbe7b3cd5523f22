//! A kernel's parameters: tensors, shapes and scalars, and their markers.

use proc_macro2::Span;
use quote::format_ident;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, FnArg, Generics, Ident, Pat, Token, Type};

use super::blocks;
use super::bounds::bound_names;
use super::extents;
use super::structs::Struct;
use super::tensor_type::{Shape, Tensor, inside_option, is_number, parse_shape, parse_tensor};
use crate::body::types::check_name;
use crate::errors::{Errors, nearest};
use crate::support::{
    bare, bare_type, is_capitalised, is_lint, name_of, spell, spell_type, type_ident, type_parts,
};

const MARKERS: [&str; 6] = ["each", "tile", "block", "scatter", "strided", "extent"];

pub struct Param {
    pub pattern: Pat,
    /// The launcher's name for it.
    pub ident: Ident,
    pub name: String,
    pub ty: Type,
    pub lints: Vec<Attribute>,
    pub marker: Option<Marker>,
    pub kind: Kind,
    /// A mistake that makes its use in the body meaningless.
    pub error: Option<syn::Error>,
}

pub struct Marker {
    pub attribute: Attribute,
    pub kind: MarkerKind,
}

pub enum MarkerKind {
    Each,
    /// `None` stands for `..`.
    Tile(Vec<Option<Expr>>),
    /// As a tile's, where a literal `1` stands for an index.
    Block(Vec<Option<Expr>>),
    Scatter,
}

pub enum Kind {
    Scalar,
    Shape(Box<Shape>),
    Tensor(Box<Tensor>),
    Struct(Box<Struct>),
    /// Not understood; a launch accepts anything here.
    Unknown,
}

impl MarkerKind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Each => "each",
            Self::Tile(_) => "tile",
            Self::Block(_) => "block",
            Self::Scatter => "scatter",
        }
    }

    pub fn is_block(&self) -> bool {
        matches!(self, Self::Block(_))
    }
}

impl Param {
    pub fn parse(
        place: usize,
        input: &FnArg,
        generics: &Generics,
        errors: &mut Errors,
    ) -> Option<Self> {
        let FnArg::Typed(typed) = input else {
            return None;
        };
        let (ident, name) = match &*typed.pat {
            Pat::Ident(named) => (named.ident.clone(), name_of(&named.ident)),
            other => (
                format_ident!("argument_{place}", span = Span::mixed_site()),
                spell(other),
            ),
        };
        let lints = typed
            .attrs
            .iter()
            .filter(|attribute| is_lint(attribute))
            .cloned()
            .collect();
        let mut param = Self {
            pattern: (*typed.pat).clone(),
            ident,
            name,
            ty: (*typed.ty).clone(),
            lints,
            marker: None,
            kind: Kind::Unknown,
            error: None,
        };
        let mut strided = None;
        let mut extents = Vec::new();
        for attribute in typed.attrs.iter().filter(|attribute| !is_lint(attribute)) {
            if attribute.path().is_ident("strided") {
                strided = Some(attribute);
                continue;
            }
            if attribute.path().is_ident("extent") {
                extents.push(attribute);
                continue;
            }
            match (parse_marker(attribute), &param.marker) {
                // The body may be written for either.
                (Ok(kind), Some(first)) if kind.is_block() || first.kind.is_block() => {
                    let message = format!(
                        "`{}` has both `#[{}]` and `#[{}]`; keep one",
                        param.name,
                        first.kind.name(),
                        kind.name()
                    );
                    param.error = Some(syn::Error::new_spanned(attribute, message));
                }
                (Ok(_), Some(first)) => errors.add(
                    attribute,
                    format!(
                        "`{}` already has the marker `#[{}]`; keep one",
                        param.name,
                        first.kind.name()
                    ),
                ),
                (Ok(kind), None) => {
                    param.marker = Some(Marker {
                        attribute: attribute.clone(),
                        kind,
                    })
                }
                (Err(error), _) => param.error = Some(error),
            }
        }
        match param.classify(generics) {
            Ok(kind) => param.kind = kind,
            Err(error) => param.error = Some(error),
        }
        match (&mut param.kind, strided) {
            (Kind::Tensor(tensor), Some(_)) if tensor.line_size.is_none() => tensor.strided = true,
            (Kind::Unknown, _) | (_, None) => {}
            (_, Some(attribute)) => errors.add(
                attribute,
                "`#[strided]` goes on a tensor of single elements; read its lines with `line` or `line_along`",
            ),
        }
        for attribute in extents {
            errors.keep(extents::parse(attribute, &mut param));
        }
        param.error = param.error.take().or_else(|| param.check_marker().err());
        param.error = param
            .error
            .take()
            .or_else(|| blocks::check_marker(&param, generics).err());
        Some(param)
    }

    pub fn shape(&self) -> Option<&Shape> {
        match &self.kind {
            Kind::Shape(shape) => Some(shape),
            Kind::Tensor(tensor) => Some(&tensor.shape),
            Kind::Scalar | Kind::Struct(_) | Kind::Unknown => None,
        }
    }

    pub fn tensor(&self) -> Option<&Tensor> {
        if let Kind::Tensor(tensor) = &self.kind {
            Some(tensor)
        } else {
            None
        }
    }

    pub fn fields(&self) -> Option<&Struct> {
        match &self.kind {
            Kind::Struct(fields) => Some(fields),
            _ => None,
        }
    }

    fn classify(&self, generics: &Generics) -> syn::Result<Kind> {
        let fail = |message: String| Err(syn::Error::new_spanned(&self.ty, message));
        let name = &self.name;
        if let Some(optional) = self.classify_optional(generics) {
            return optional;
        }
        match bare_type(&self.ty) {
            Type::Reference(reference) => {
                match (type_parts(&reference.elem), bare_type(&reference.elem)) {
                    (Some((ident, arguments)), _) if ident == "Tensor" => parse_tensor(
                        &reference.elem,
                        &arguments,
                        reference.mutability.is_some(),
                        generics,
                    )
                    .map(|tensor| Kind::Tensor(tensor.into())),
                    (Some((ident, _)), _) if ident == "View" || ident == "ViewMut" => fail(
                        format!("declare `{name}` as a `Tensor`; a launch accepts views for it"),
                    ),
                    (_, Type::Slice(_)) => fail(format!(
                        "a slice can't reach a device; take `{name}` as `&Tensor<E, (N,)>`"
                    )),
                    (Some((ident, _)), ty)
                        if may_be_a_struct(ident) && !is_dimension_parameter(ty, generics) =>
                    {
                        Ok(Kind::Struct(Box::new(Struct {
                            ty: ty.clone(),
                            writes: reference.mutability.is_some(),
                        })))
                    }
                    _ => fail(format!(
                        "this reference can't reach a device; take `{name}` as `&Tensor<E, S>`, spelt out, or pass a small value without `&`"
                    )),
                }
            }
            Type::ImplTrait(_) => {
                fail("a kernel can't take `impl Trait`; name the type parameter".to_owned())
            }
            ty if type_parts(ty).is_some_and(|parts| parts.0 == "Tensor") => fail(format!(
                "a kernel borrows its tensors; take `{name}` as `&{}`, or as `&mut` to write it",
                spell_type(ty)
            )),
            Type::Tuple(tuple)
                if tuple
                    .elems
                    .iter()
                    .any(|part| is_dimension_parameter(part, generics)) =>
            {
                parse_shape(&self.ty).map(|shape| Kind::Shape(shape.into()))
            }
            ty if self.marker.is_some()
                && type_ident(ty).is_none_or(|ident| !is_number(ident) && ident != "usize") =>
            {
                parse_shape(&self.ty).map(|shape| Kind::Shape(shape.into()))
            }
            ty if is_dimension_parameter(ty, generics) => fail(format!(
                "a dimension is passed as a shape; take `{name}` as `({},)`",
                spell(ty)
            )),
            ty => type_parts(ty)
                .map_or(Ok(()), |parts| check_name(parts.0))
                .map(|()| Kind::Scalar),
        }
    }

    /// `None` unless its type is an `Option` of a tensor, however that is borrowed.
    fn classify_optional(&self, generics: &Generics) -> Option<syn::Result<Kind>> {
        let (option, outer) = borrowed(&self.ty);
        let (ty, writes) = borrowed(inside_option(option)?);
        let (_, arguments) = type_parts(ty).filter(|parts| parts.0 == "Tensor")?;
        let name = &self.name;
        let message = match (outer, writes, &self.marker) {
            (None, Some(false), None) => {
                return Some(parse_tensor(ty, &arguments, false, generics).map(|tensor| {
                    Kind::Tensor(Box::new(Tensor {
                        is_optional: true,
                        ..tensor
                    }))
                }));
            }
            (Some(true), ..) | (_, Some(true), _) => format!(
                "only an input can be optional; take `{name}` as `&mut {}`, and pass an empty tensor where there is nothing to write",
                spell_type(ty)
            ),
            (None, Some(false), Some(_)) => format!(
                "`{name}` may be `None`, so it can't have a marker; mark another tensor, or a shape"
            ),
            _ => format!("take `{name}` as `Option<&{}>`", spell_type(ty)),
        };
        Some(Err(syn::Error::new_spanned(&self.ty, message)))
    }

    fn check_marker(&self) -> syn::Result<()> {
        let name = &self.name;
        if let Some(fields) = self.fields() {
            return self.check_struct_marker(fields);
        }
        let Some(Marker { attribute, kind }) = &self.marker else {
            let message = format!(
                "output `{name}` needs a marker that says who writes it: `#[each]` for one invocation per element, \
                 `#[tile(..)]` for one workgroup per tile, or `#[scatter]` for anyone"
            );
            return if self.tensor().is_some_and(|tensor| tensor.writes) {
                Err(syn::Error::new_spanned(&self.pattern, message))
            } else {
                Ok(())
            };
        };
        let message = match (kind, self.shape()) {
            (_, None) => format!("a marker goes on a tensor or a shape, but `{name}` is a scalar"),
            (MarkerKind::Scatter, _) if self.tensor().is_none_or(|tensor| !tensor.writes) => {
                format!("`#[scatter]` is for outputs; take `{name}` as `&mut Tensor<..>`")
            }
            (MarkerKind::Tile(_) | MarkerKind::Block(_), Some(Shape { dims: None, .. })) => {
                format!(
                    "a {} needs the shape of `{name}` written as a tuple, such as `(M, N)`",
                    kind.name()
                )
            }
            (
                MarkerKind::Tile(sizes) | MarkerKind::Block(sizes),
                Some(Shape {
                    dims: Some(dims),
                    ty,
                }),
            ) if sizes.len() != dims.len() => format!(
                "this {} has rank {}, but `{name}` has shape `{}`, of rank {}; give a size, or `..`, for each axis",
                kind.name(),
                sizes.len(),
                spell_type(ty),
                dims.len()
            ),
            _ => return Ok(()),
        };
        Err(syn::Error::new_spanned(attribute, message))
    }

    fn check_struct_marker(&self, fields: &Struct) -> syn::Result<()> {
        let name = &self.name;
        let marker = self.marker.as_ref();
        let message = match (marker.map(|marker| &marker.kind), fields.writes) {
            (None, false) | (Some(MarkerKind::Each | MarkerKind::Scatter), true) => return Ok(()),
            (None, true) => format!(
                "output `{name}` needs a marker that says who writes it: `#[each]` for one invocation per element \
                 of its tensors, or `#[scatter]` for anyone"
            ),
            (Some(kind @ (MarkerKind::Tile(_) | MarkerKind::Block(_))), _) => format!(
                "`#[{}]` needs `{name}` spelt out as `Tensor<E, (M, N)>`; a struct of tensors takes `#[each]` or `#[scatter]`",
                kind.name()
            ),
            (Some(_), false) => format!(
                "a marker on a struct of tensors is for outputs; take `{name}` as `&mut`, or mark a shape such as `grid: (N,)`"
            ),
        };
        Err(match marker {
            Some(marker) => syn::Error::new_spanned(&marker.attribute, message),
            None => syn::Error::new_spanned(&self.pattern, message),
        })
    }
}

/// `ty` without its `&`, and whether that is a `&mut` if there is one.
fn borrowed(ty: &Type) -> (&Type, Option<bool>) {
    match bare_type(ty) {
        Type::Reference(reference) => (&reference.elem, Some(reference.mutability.is_some())),
        ty => (ty, None),
    }
}

fn may_be_a_struct(name: &Ident) -> bool {
    is_capitalised(name) && check_name(name).is_ok() && name != "Option"
}

/// Whether `ty` is a type parameter that can only be a dimension.
fn is_dimension_parameter(ty: &Type, generics: &Generics) -> bool {
    let param =
        type_ident(ty).and_then(|ident| generics.type_params().find(|param| param.ident == *ident));
    param.is_some_and(|param| {
        let bounds = bound_names(generics, &param.ident);
        bounds.is_empty()
            || bounds
                .iter()
                .any(|bound| ["Dim", "FixedDim", "MultipleOf"].contains(&bound.as_str()))
    })
}

fn parse_marker(attribute: &Attribute) -> syn::Result<MarkerKind> {
    let name = spell(attribute.path());
    let message = match (name.as_str(), &attribute.meta) {
        ("each", syn::Meta::Path(_)) => return Ok(MarkerKind::Each),
        ("scatter", syn::Meta::Path(_)) => return Ok(MarkerKind::Scatter),
        ("tile" | "block", syn::Meta::List(list)) => {
            let sizes = list
                .parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?
                .into_iter();
            let is_whole = |size: &Expr| {
                matches!(
                    bare(size),
                    Expr::Range(syn::ExprRange {
                        start: None,
                        end: None,
                        ..
                    })
                )
            };
            let sizes = sizes
                .map(|size| (!is_whole(&size)).then_some(size))
                .collect();
            return Ok(match name.as_str() {
                "tile" => MarkerKind::Tile(sizes),
                _ => MarkerKind::Block(sizes),
            });
        }
        ("tile" | "block", _) => {
            format!("`#[{name}]` needs a size, or `..`, for each axis, as in `#[{name}(1, ..)]`")
        }
        ("each" | "scatter", _) => format!("`#[{name}]` takes no arguments"),
        _ => match nearest(&name, MARKERS) {
            Some(near) => format!("unknown marker `{name}`; did you mean `{near}`?"),
            None => format!(
                "unknown marker `{name}`; the markers are `#[each]`, `#[tile(..)]`, `#[block(..)]`, `#[scatter]`, `#[strided]` and `#[extent(..)]`"
            ),
        },
    };
    Err(syn::Error::new_spanned(attribute.path(), message))
}
