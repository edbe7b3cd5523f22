//! Reads the `Tensor<..>` and shape types of a signature.

use syn::spanned::Spanned;
use syn::{Expr, GenericArgument, Generics, Ident, Type};

use crate::body::names;
use crate::body::types::{check_line_size, check_name};
use crate::support::{bare_type, const_argument, spell, spell_type, type_ident, type_parts};

const NUMBERS: [&str; 13] = [
    "f64", "f32", "f16", "bf16", "i64", "u64", "i32", "u32", "i16", "u16", "i8", "u8", "bool",
];

pub struct Tensor {
    /// The whole `Tensor<..>`.
    pub ty: Type,
    /// An element or a line.
    pub item: Type,
    pub element: Type,
    pub line_size: Option<Expr>,
    pub shape: Shape,
    pub role: Option<Type>,
    pub writes: bool,
    pub strided: bool,
    /// Whether only rustc can tell if `element` is a struct.
    pub may_hold_structs: bool,
    pub is_optional: bool,
    /// The dimension in `#[extent(..)]`.
    pub extent_of: Option<Ident>,
}

pub struct Shape {
    pub ty: Type,
    /// The dimensions, if it is written as a tuple.
    pub dims: Option<Vec<Type>>,
}

pub fn is_number(ident: &Ident) -> bool {
    NUMBERS.iter().any(|number| ident == number)
}

/// Whether a tensor's `item` is an array, a tuple, or a name that is neither ours nor a type parameter's.
pub fn may_be_a_struct(item: &Type, is_generic: &dyn Fn(&Ident) -> bool) -> bool {
    let Type::Path(syn::TypePath { qself: None, path }) = bare_type(item) else {
        return matches!(bare_type(item), Type::Array(_) | Type::Tuple(_));
    };
    let is_ours = |name: &Ident| is_number(name) || name == "F64" || name == "Line";
    let (Some(first), Some(last)) = (path.segments.first(), path.segments.last()) else {
        return false;
    };
    !is_generic(&first.ident) && !is_ours(&last.ident)
}

/// The `T` of an `Option<T>`.
pub fn inside_option(ty: &Type) -> Option<&Type> {
    match type_parts(ty)? {
        (name, arguments) if name == "Option" => match arguments[..] {
            [GenericArgument::Type(inner)] => Some(inner),
            _ => None,
        },
        _ => None,
    }
}

pub fn parse_shape(ty: &Type) -> syn::Result<Shape> {
    let dims: Option<Vec<Type>> = match (ty, bare_type(ty)) {
        (_, Type::Tuple(tuple)) => Some(
            tuple
                .elems
                .iter()
                .map(|dim| bare_type(dim).clone())
                .collect(),
        ),
        (Type::Paren(paren), _) => {
            return Err(syn::Error::new_spanned(
                ty,
                format!(
                    "a shape of rank 1 needs a comma: `({},)`",
                    spell_type(&paren.elem)
                ),
            ));
        }
        (_, Type::Path(path)) if !path.path.is_ident("usize") => None,
        _ => {
            return Err(syn::Error::new_spanned(
                ty,
                "a shape is a tuple of dimensions, such as `(N,)` or `(M, Fixed<4>)`",
            ));
        }
    };
    if let Some(dims) = dims.as_ref().filter(|dims| dims.len() > 6) {
        return Err(syn::Error::new_spanned(
            ty,
            format!(
                "this shape has rank {}, but the most is 6; merge some axes",
                dims.len()
            ),
        ));
    }
    for dim in dims.iter().flatten() {
        if let Some((name, arguments)) = type_parts(dim)
            && (is_number(name)
                || name == "Fixed" && arguments.first().is_some_and(|extent| spell(extent) == "0"))
        {
            let message = if name == "Fixed" {
                "a fixed extent can't be zero; an empty tensor needs a run-time dimension"
            } else {
                "a dimension is a type parameter, a name from `dims!`, a `Fixed<N>` or a `usize`"
            };
            return Err(syn::Error::new_spanned(dim, message));
        }
    }
    Ok(Shape {
        ty: ty.clone(),
        dims,
    })
}

pub fn parse_tensor(
    ty: &Type,
    arguments: &[&GenericArgument],
    writes: bool,
    generics: &Generics,
) -> syn::Result<Tensor> {
    let as_type = |argument: &GenericArgument| match argument {
        GenericArgument::Type(ty) => Ok(ty.clone()),
        other => Err(syn::Error::new_spanned(
            other,
            "expected a type; a shape is a tuple such as `(M, N)` or `(Fixed<4>,)`",
        )),
    };
    let (item, shape, role) = match *arguments {
        [item, shape] => (as_type(item)?, as_type(shape)?, None),
        [item, shape, role] => (as_type(item)?, as_type(shape)?, Some(as_type(role)?)),
        _ => {
            return Err(syn::Error::new_spanned(
                ty,
                "a tensor has an element type, a shape and maybe a role, as in `Tensor<f32, (M, N)>`",
            ));
        }
    };
    let (element, line_size) = match type_parts(&item) {
        Some((name, line)) if name == "Line" => match line[..] {
            [element, size] => check_line_size(size)
                .and_then(|()| Ok((as_type(element)?, const_argument(size))))?,
            _ => {
                return Err(syn::Error::new(
                    item.span(),
                    "a line has an element type and a size, as in `Line<f32, 4>`",
                ));
            }
        },
        _ => (item.clone(), None),
    };
    if let Some(name) = type_ident(&element).filter(|name| *name == "f64") {
        return Err(syn::Error::new_spanned(
            name,
            "a tensor holds `f64` as `F64`; import that from `tensor_core::numbers`, and convert with `as`",
        ));
    }
    if let Some(name) = type_ident(&element)
        .filter(|name| check_name(name).is_err() || names::is_unstored(&name.to_string()))
    {
        return Err(syn::Error::new_spanned(
            name,
            format!(
                "devices can't store `{name}`; use a float, an integer of 8 to 64 bits or bool"
            ),
        ));
    }
    let shape = parse_shape(&shape)?;
    if line_size.is_some() && shape.dims.as_ref().is_some_and(Vec::is_empty) {
        return Err(syn::Error::new_spanned(
            &item,
            "a tensor of rank 0 has no axis to cut into lines",
        ));
    }
    let is_generic = |name: &Ident| generics.type_params().any(|param| param.ident == *name);
    Ok(Tensor {
        may_hold_structs: may_be_a_struct(&item, &is_generic),
        is_optional: false,
        extent_of: None,
        ty: ty.clone(),
        item,
        element,
        line_size,
        shape,
        role,
        writes,
        strided: false,
    })
}
