//! In a helper, as in a kernel, the name of an input's dimension is its extent.

use proc_macro2::Literal;
use syn::{Block, GenericArgument, Ident, Type, parse_quote_spanned};

use super::Parser;
use super::sugar::hidden;
use crate::body::tree::GenericKind;
use crate::support::{bare_type, mentions, type_ident, type_parts};

/// The variable that holds the extent of the dimension `name`.
pub fn extent_variable(name: &Ident) -> Ident {
    hidden(
        &format!("__extent_{}", crate::support::name_of(name)),
        name.span(),
    )
}

/// The dimensions of a parameter that is an input.
fn dimensions(ty: &Type) -> Option<Vec<&Type>> {
    let Type::Reference(reference) = bare_type(ty) else {
        return None;
    };
    let (name, arguments) = type_parts(&reference.elem)?;
    match arguments
        .get(1)
        .filter(|_| name == "Tensor" || name == "Input")?
    {
        GenericArgument::Type(shape) => match bare_type(shape) {
            Type::Tuple(shape) => Some(shape.elems.iter().collect()),
            _ => None,
        },
        _ => None,
    }
}

impl Parser<'_> {
    /// `body`, which first declares a variable for each such dimension that it mentions.
    pub(super) fn with_extents(&mut self, body: &Block) -> Block {
        let mut body = body.clone();
        for param in self
            .params
            .iter()
            .filter(|_| !self.header.context.is_kernel())
        {
            let (Some(local), Some(dimensions)) = (param.variable, dimensions(&param.ty)) else {
                continue;
            };
            let input = &self.scope.locals[local].name;
            for (axis, name) in dimensions.into_iter().map(type_ident).enumerate() {
                if let Some(name) = name
                    && self.header.generic(name) == Some(GenericKind::OtherType)
                    && !self.extents.contains(name)
                    && mentions(&body, &|word| word == name)
                {
                    let variable = extent_variable(name);
                    let axis = Literal::usize_unsuffixed(axis);
                    body.stmts.insert(0, parse_quote_spanned!(name.span()=> let #variable = #input.extent::<#axis>();));
                    self.extents.push(name.clone());
                }
            }
        }
        body
    }
}
