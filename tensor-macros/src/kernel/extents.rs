//! `#[extent(N)]`, on a tensor that holds the extent of a dimension.

use syn::{Attribute, Ident};

use super::params::{Kind, Param};
use crate::errors::Errors;
use crate::support::{integer, mentions, spell_type, type_ident};

/// Gives `param` the dimension that `attribute` names.
pub fn parse(attribute: &Attribute, param: &mut Param) -> syn::Result<()> {
    let fail = |message: String| Err(syn::Error::new_spanned(attribute, message));
    let name = &param.name;
    let Ok(dimension) = attribute.parse_args::<Ident>() else {
        return fail(
            "`#[extent]` needs the name of one dimension, as in `#[extent(N)]`".to_owned(),
        );
    };
    match &mut param.kind {
        Kind::Unknown => Ok(()),
        Kind::Tensor(tensor) if tensor.extent_of.is_some() => {
            fail(format!("`{name}` already holds an extent; keep one"))
        }
        Kind::Tensor(tensor)
            if type_ident(&tensor.item).is_some_and(|item| item == "u32")
                && tensor.shape.dims.as_ref().is_some_and(Vec::is_empty)
                && !(tensor.writes || tensor.is_optional) =>
        {
            tensor.extent_of = Some(dimension);
            Ok(())
        }
        _ => fail(format!(
            "an extent is read from one `u32`; take `{name}` as `&Tensor<u32, ()>`, and pass one of several as `&counts.at::<0>(i)?`"
        )),
    }
}

/// Checks that each dimension is one of another parameter, and that a kernel can cut it short.
pub fn check(params: &[Param], errors: &mut Errors) {
    let mut seen = Vec::new();
    for param in params {
        let Some(name) = param.tensor().and_then(|tensor| tensor.extent_of.as_ref()) else {
            continue;
        };
        let message = if seen.contains(&name) {
            format!("another tensor holds the extent of `{name}`; keep one")
        } else if !params.iter().any(|other| has_dimension(other, name)) {
            format!(
                "no tensor or shape has the dimension `{name}`, so nothing says how large `{}` can be; \
                 name a dimension of another parameter",
                param.name
            )
        } else if let Some(lined) = params.iter().find(|other| has_lines_along(other, name)) {
            format!(
                "`{}` is taken in lines along `{name}`, but an extent from a tensor may end inside one; \
                 take single elements",
                lined.name
            )
        } else {
            seen.push(name);
            continue;
        };
        errors.add(name, message);
    }
}

/// Whether `param` may have the dimension, as a struct or a mistake may.
fn has_dimension(param: &Param, name: &Ident) -> bool {
    match (&param.kind, param.shape()) {
        (Kind::Struct(_) | Kind::Unknown, _) => true,
        (Kind::Tensor(tensor), _) if tensor.is_optional => false,
        (_, Some(shape)) => match &shape.dims {
            Some(dims) => dims.iter().any(|dim| type_ident(dim) == Some(name)),
            None => !mentions(&shape.ty, &|other| other == name),
        },
        (_, None) => false,
    }
}

fn has_lines_along(param: &Param, name: &Ident) -> bool {
    param.tensor().is_some_and(|tensor| {
        let last = tensor.shape.dims.iter().flatten().last();
        tensor
            .line_size
            .as_ref()
            .is_some_and(|size| integer(size) != Some(1))
            && last.is_some_and(|last| *name == spell_type(last))
    })
}
