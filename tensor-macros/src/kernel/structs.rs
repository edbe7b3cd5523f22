//! Parameters that are structs of tensors. Only rustc knows their fields.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Generics, Ident, Type};

use super::Kernel;
use super::bounds::{Mentions, bound_names};
use super::generics::{Class, Generic};
use super::params::{Kind, MarkerKind, Param};
use crate::support::{Core, mentions, name_of};

pub struct Struct {
    /// Without the reference.
    pub ty: Type,
    pub writes: bool,
}

impl Struct {
    /// The one place where a type is required to be a struct of tensors.
    pub fn proof(&self, core: &Core) -> TokenStream {
        let ty = &self.ty;
        let core = core.at(ty.span());
        if self.writes {
            quote_spanned!(ty.span()=> #core::structs::outputs_of::<#ty, _, _>())
        } else {
            quote_spanned!(ty.span()=> #core::structs::struct_of::<#ty>())
        }
    }

    /// The generics in its type, and what their bounds make them. One without bounds is a dimension.
    pub fn uses(&self, generics: &Generics) -> Vec<(Ident, Class)> {
        let mut uses = Vec::new();
        for name in Mentions::in_type(&self.ty, generics).determined {
            let is_type = generics.type_params().any(|param| param.ident == name);
            if !is_type && generics.const_params().all(|param| param.ident != name) {
                continue;
            }
            let bounds = bound_names(generics, &name);
            let classes = [Class::Dimension, Class::Element, Class::Shape, Class::Role];
            let class = match classes
                .into_iter()
                .find(|class| class.is_implied_by(&bounds))
            {
                None if is_type && bounds.is_empty() => Class::Dimension,
                class => class.unwrap_or(Class::InScalar),
            };
            uses.push((name, class));
        }
        uses
    }
}

impl Kernel {
    /// The generics of `fields` that only name things. Its tensors tell which of them they have, if
    /// types of the same names stand in for them.
    pub(super) fn stand_ins<'a>(&'a self, fields: &'a Struct) -> impl Iterator<Item = &'a Generic> {
        self.generics.list.iter().filter(|generic| {
            self.generics.has_plain_bounds(generic)
                && mentions(&fields.ty, &|name| *name == generic.ident)
        })
    }

    /// The struct's `ParamType`.
    pub(super) fn struct_type(&self, fields: &Struct) -> TokenStream {
        let core = &self.core;
        let mut items = TokenStream::new();
        let mut names = Vec::new();
        let mut shapes = Vec::new();
        for Generic { ident, class, .. } in self.stand_ins(fields) {
            let module = quote::format_ident!("__shape_{}", shapes.len());
            items.extend(match class {
                Class::Shape => quote!(mod #module { #core::dims!(pub #ident); } type #ident = (#module::#ident,);),
                Class::Role => quote!(#core::roles!(#ident);),
                _ => quote!(#core::dims!(#ident);),
            });
            let list = if *class == Class::Shape {
                &mut shapes
            } else {
                &mut names
            };
            list.push(name_of(ident));
        }
        let ty = &fields.ty;
        let proof = fields.proof(core);
        quote! {
            #core::ParamType::Struct(
                {
                    #[allow(unused_imports)]
                    use #core::structs::Unchanged as _;
                    let __renamed = { #items #core::structs::Renamed::<#ty>(::core::marker::PhantomData) };
                    __renamed.or(#proof.part())
                },
                #core::StandIns { names: &[#(#names),*], shapes: &[#(#shapes),*] },
            )
        }
    }

    /// Binds the parameter in the checked code.
    pub(super) fn struct_declaration(&self, param: &Param, fields: &Struct) -> TokenStream {
        let Param {
            pattern, lints, ty, ..
        } = param;
        let core = self.core.at(fields.ty.span());
        let proof = fields.proof(&self.core);
        let grid = Ident::new("__grid", fields.ty.span());
        match param.marker.as_ref().map(|marker| &marker.kind) {
            None => quote!(#(#lints)* let #pattern: #ty = #core::unreached();),
            Some(MarkerKind::Each) => {
                let value = quote_spanned!(fields.ty.span()=> #core::structs::on_grid(#grid, #proof.each()));
                let declaration = self.grid_declaration(param, &grid);
                quote!(#declaration #(#lints)* let #pattern = #value;)
            }
            Some(_) => quote!(#(#lints)* let #pattern = #proof.scatter();),
        }
    }

    /// Names the grid's shape, before the first struct under `#[each]`. If no tensor or shape
    /// parameter has that marker, the struct's first tensor settles it.
    fn grid_declaration(&self, param: &Param, grid: &Ident) -> Option<TokenStream> {
        let mut marked = self.params.iter().filter(|param| {
            matches!(
                param.marker.as_ref().map(|marker| &marker.kind),
                Some(MarkerKind::Each)
            )
        });
        let shape = marked.clone().find_map(Param::shape);
        let shape = shape.map_or_else(|| quote!(_), |shape| shape.ty.to_token_stream());
        let first = marked.find(|param| matches!(param.kind, Kind::Struct(_)))?;
        std::ptr::eq(first, param)
            .then(|| quote!(let #grid = ::core::marker::PhantomData::<#shape>;))
    }
}
