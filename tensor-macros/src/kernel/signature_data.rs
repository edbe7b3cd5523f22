//! The signature as data, for launches and for `describe`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, GenericParam, Type};

use super::generics::Class;
use super::options::sizes;
use super::params::{Kind, MarkerKind, Param};
use super::tensor_type::Shape;
use super::{Kernel, blocks};
use crate::body::Translation;
use crate::support::{mentions, name_of, optional, spell, spell_type, type_ident};
use crate::width;

pub const DEFAULT_WORKGROUP_SIZE: usize = 256;
/// What every device has.
const DEFAULT_SHARED_BYTES: usize = 16 * 1024;

/// A size that the user wrote, as a `usize`.
pub fn size(expr: &Expr) -> TokenStream {
    let narrowed = width::narrowed_on_host(expr);
    quote_spanned!(expr.span()=> ((#narrowed) as usize))
}

/// Which generics have values where a signature is written down.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    /// Those of the turbofish, without their bounds.
    Kernel,
    Instance,
}

impl Kernel {
    pub(super) fn workgroup_size(&self) -> TokenStream {
        self.options
            .workgroup
            .as_ref()
            .map_or_else(|| quote!(#DEFAULT_WORKGROUP_SIZE), size)
    }

    pub(super) fn shared_budget(&self) -> TokenStream {
        self.options
            .shared_bytes
            .as_ref()
            .map_or_else(|| quote!(#DEFAULT_SHARED_BYTES), size)
    }

    /// The `Kernel` impl.
    pub(super) fn signature_data(&self, translation: &Translation) -> TokenStream {
        let core = &self.core;
        let self_type = self.self_type();
        let declared = self
            .generics
            .explicit_declared_with(&quote!(: ?::core::marker::Sized));
        let [_, _, unnamed] = self.generics.instance_arguments(core);
        let signature = self.signature(translation, Known::Kernel);
        let example = self.generics.explicit().next().is_none().then(|| {
            quote! {
                #[inline]
                fn __example() -> ::core::option::Option<#core::Definition> {
                    #[allow(unused_imports)]
                    use #core::{HasExample as _, HasNoExample as _};
                    (&#core::example::<Self>()).__definition()
                }
            }
        });
        quote! {
            #[diagnostic::do_not_recommend]
            impl<#(#declared),*> #core::Kernel for #self_type {
                type Unnamed = #unnamed;
                #[allow(unused)]
                const SIGNATURE: &'static #core::signature::Signature = #signature;
                #example
            }
        }
    }

    /// The item of the `Instance` impl that has the sizes which only an instance knows, if any.
    pub(super) fn settled_signature(&self, translation: &Translation) -> Option<TokenStream> {
        let core = &self.core;
        sizes(&self.options, &self.params)
            .any(|size| self.needs_instance(size))
            .then(|| self.signature(translation, Known::Instance))
            .map(|signature| {
                quote! {
                    #[allow(unused)]
                    const SETTLED: &'static #core::signature::Signature = #signature;
                }
            })
    }

    /// Whether `tokens` mention a generic that an argument settles, or a type whose bounds count.
    fn needs_instance(&self, tokens: impl ToTokens) -> bool {
        mentions(tokens, &|name| {
            self.generics
                .find(name)
                .is_some_and(|generic| !generic.is_const() || generic.class != Class::Explicit)
        })
    }

    /// `figure`, or what stands for it while it is unknown.
    fn if_known(&self, figure: TokenStream, known: Known) -> TokenStream {
        if known == Known::Kernel && self.needs_instance(&figure) {
            quote!(__d::UNSETTLED)
        } else {
            figure
        }
    }

    fn signature(&self, translation: &Translation, known: Known) -> TokenStream {
        let core = &self.core;
        let name = name_of(&self.name);
        let workgroup_size = self.if_known(self.workgroup_size(), known);
        let shared_budget = self.if_known(self.shared_budget(), known);
        let features = &translation.features;
        let shared = translation.shared.iter().map(|array| {
            let is_known = |bytes: &&TokenStream| !self.needs_instance(bytes);
            let (text, bytes) = (&array.text, optional(array.bytes.as_ref().filter(is_known)));
            quote!((#text, #bytes))
        });
        let constants = self.generics.explicit().filter_map(|generic| {
            let GenericParam::Const(syn::ConstParam { ident, ty, .. }) = &generic.param else {
                return None;
            };
            let (name, value) = (
                name_of(ident),
                if spell(ty) == "bool" {
                    quote!(Bool(#ident))
                } else {
                    quote!(Int(#ident as i128))
                },
            );
            Some(quote!((#name, __d::ConstValue::#value)))
        });
        let requires = self.relations().into_iter().map(spell);
        let allowed = self.options.allowed.iter().map(|lint| lint.name());
        let params = self
            .params
            .iter()
            .map(|param| self.param_data(param, known));
        let items = &translation.items;
        // Constants declared in the body may size its shared arrays.
        let items = if translation.shared.is_empty() {
            &[][..]
        } else {
            items
        };
        quote! {{
            use #core::signature as __d;
            &__d::Signature {
                name: #name,
                workgroup_size: #workgroup_size,
                shared_budget: #shared_budget,
                shared: { #(#items)* &[#(#shared),*] },
                features: &[#(#features),*],
                constants: &[#(#constants),*],
                requires: &[#(#requires),*],
                allowed: &[#(#allowed),*],
                params: &[#(#params),*],
            }
        }}
    }

    fn param_data(&self, param: &Param, known: Known) -> TokenStream {
        let size = |written: &Expr| self.if_known(size(written), known);
        let marker = match param.marker.as_ref().map(|marker| &marker.kind) {
            None => quote!(__d::Marker::None),
            Some(MarkerKind::Each) => quote!(__d::Marker::Each),
            Some(MarkerKind::Scatter) => quote!(__d::Marker::Scatter),
            Some(MarkerKind::Block(sizes)) => {
                let cuts = sizes.iter().map(|written| match written {
                    Some(written) if blocks::is_index(written) => quote!(Index),
                    Some(written) => {
                        let size = size(written);
                        quote!(Span(#size))
                    }
                    None => quote!(Whole),
                });
                quote!(__d::Marker::Block(&[#(__d::Cut::#cuts),*]))
            }
            Some(MarkerKind::Tile(sizes)) => {
                let sizes = sizes
                    .iter()
                    .map(|written| optional(written.as_ref().map(size)));
                quote!(__d::Marker::Tile(&[#(#sizes),*]))
            }
        };
        let kind = match &param.kind {
            Kind::Shape(shape) => {
                let shape = self.shape_data(shape);
                quote!(Shape(#shape, #marker))
            }
            Kind::Tensor(tensor) => {
                let core = &self.core;
                let writes = tensor.writes;
                let shape = self.shape_data(&tensor.shape);
                // How blocks are moved depends on the unit axis and the alignment.
                let may_have_blocks = self.is_blockwise() && tensor.line_size.is_none();
                let strided = tensor.strided || may_have_blocks;
                let known = if tensor.may_hold_structs {
                    let proof = self.holding(&tensor.item);
                    let text = spell_type(&tensor.item);
                    quote!(#proof.spec(#text))
                } else {
                    let element = self.element_type(&tensor.element);
                    quote!(__d::TypeSpec::Known(#element))
                };
                let element = self.type_data(&tensor.element, known);
                let is_optional = tensor.is_optional;
                let extent_of = optional(tensor.extent_of.as_ref().map(name_of));
                let role = tensor.role.as_ref().map(|role| {
                    let name = quote_spanned!(role.span()=> <#role as #core::Role>::NAME);
                    self.type_data(role, quote!(__d::TypeSpec::Known(#name)))
                });
                let (role, line_size) = (
                    optional(role),
                    optional(tensor.line_size.as_ref().map(size)),
                );
                quote!(Tensor(__d::TensorSpec {
                    element: #element, line_size: #line_size, shape: #shape, role: #role, writes: #writes, strided: #strided, marker: #marker,
                    is_optional: #is_optional, extent_of: #extent_of,
                }))
            }
            Kind::Struct(fields) => {
                let text = spell_type(&fields.ty);
                quote!(Struct(#text, #marker))
            }
            Kind::Scalar | Kind::Unknown => {
                let text = spell_type(&param.ty);
                quote!(Scalar(#text))
            }
        };
        let name = &param.name;
        quote!(__d::Param { name: #name, kind: __d::ParamKind::#kind })
    }

    pub(super) fn is_generic(&self, ty: &Type) -> bool {
        mentions(ty, &|name| self.generics.find(name).is_some())
    }

    fn type_data(&self, ty: &Type, known: TokenStream) -> TokenStream {
        let text = spell_type(ty);
        if self.is_generic(ty) {
            quote!(__d::TypeSpec::Generic(#text))
        } else {
            known
        }
    }

    fn shape_data(&self, shape: &Shape) -> TokenStream {
        let (core, ty, text) = (
            self.core.at(shape.ty.span()),
            &shape.ty,
            spell_type(&shape.ty),
        );
        let Some(dims) = &shape.dims else {
            return if self.is_generic(ty) {
                quote!(__d::ShapeSpec::Generic(#text))
            } else {
                quote_spanned!(ty.span()=> __d::ShapeSpec::Alias(<#ty as #core::Shape>::DIMS))
            };
        };
        let dims = dims.iter().map(|dim| {
            let name = optional(type_ident(dim).map_or_else(
                || Some(spell_type(dim)),
                |ident| (ident != "usize").then(|| name_of(ident)),
            ));
            let info = self.dim_info(dim);
            let fixed = if self.is_generic(dim) {
                optional(None::<usize>)
            } else {
                quote!(#info.fixed)
            };
            quote!(__d::DimSpec { name: #name, fixed: #fixed })
        });
        quote!(__d::ShapeSpec::Axes(&[#(#dims),*]))
    }
}
