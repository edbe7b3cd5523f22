//! The kernel's body, and the `Instance` impl that holds it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, TypeParamBound};

use super::Kernel;
use super::bounds::{bound_names, bounds};
use super::generics::Class;
use super::limits::Limits;
use super::params::{Kind, MarkerKind, Param};
use super::tensor_type::Shape;
use crate::body::{
    Access, Context, Dimension, Header, Marker, Parser, TensorFacts, Translation, Warning,
    find_warnings, translate,
};
use crate::derive_value::codec;
use crate::source::{Owner, assemble};
use crate::support::{generic_arguments, optional, spell_type, type_ident, type_parts};

impl Kernel {
    pub(super) fn translate(&self, body: &syn::Result<Block>) -> (Translation, Vec<Warning>) {
        let is_tiled = self.params.iter().any(|param| {
            param.error.is_some()
                || matches!(
                    param.marker.as_ref().map(|marker| &marker.kind),
                    Some(MarkerKind::Tile(_))
                )
        });
        let context = if self.is_blockwise() {
            Context::BlockKernel
        } else if is_tiled {
            Context::TileKernel
        } else {
            Context::EachKernel
        };
        let mut header = Header::new(&self.name, context, &[&self.generics.full]);
        let dims = self
            .params
            .iter()
            .filter_map(|param| param.shape()?.dims.as_ref())
            .flatten();
        let in_structs = self.params.iter().filter_map(Param::fields);
        let in_structs = in_structs
            .flat_map(|fields| self.stand_ins(fields))
            .filter(|generic| generic.class == Class::Dimension)
            .map(|generic| &generic.ident);
        let dims = dims.filter_map(type_ident).filter(|name| *name != "usize");
        for name in dims.chain(in_structs) {
            let is_fixed = self.generics.find(name).map(|_| {
                bound_names(&self.generics.full, name)
                    .iter()
                    .any(|bound| bound == "FixedDim")
            });
            header.dimensions.push(Dimension {
                name: name.clone(),
                is_fixed,
            });
        }
        let mut parser = Parser::new(&self.core, header);
        for param in &self.params {
            let declaration = self.declaration(param, &parser);
            parser.kernel_parameter(&param.pattern, &param.ty, tensor_facts(param), declaration);
        }
        self.relations()
            .iter()
            .for_each(|relation| parser.relation(relation));
        let function = parser.finish(body, None);
        let warnings = find_warnings(&function, &self.literal_sizes());
        (translate(&self.core, &function), warnings)
    }

    /// `requires(..)`, and what `MultipleOf` bounds promise about run-time extents.
    pub(super) fn relations(&self) -> Vec<syn::Expr> {
        let mut relations = self.options.requires.clone();
        for generic in self
            .generics
            .list
            .iter()
            .filter(|generic| generic.class == Class::Dimension)
        {
            for bound in bounds(&self.generics.full, &generic.ident) {
                if let TypeParamBound::Trait(bound) = bound
                    && let Some(last) = bound
                        .path
                        .segments
                        .last()
                        .filter(|last| last.ident == "MultipleOf")
                    && let [size] = generic_arguments(&last.arguments)[..]
                {
                    // rustc reports an argument that is no expression, in the bound itself.
                    let name = &generic.ident;
                    relations.extend(
                        syn::parse2(quote_spanned!(bound.span()=> #name % #size == 0)).ok(),
                    );
                }
            }
        }
        relations
    }

    /// Binds a parameter, with the type that it has inside the kernel.
    fn declaration(&self, param: &Param, parser: &Parser<'_>) -> TokenStream {
        let (pattern, lints, span) = (&param.pattern, &param.lints, param.ty.span());
        if let Some(error) = &param.error {
            let error = error.to_compile_error();
            return quote!(let #pattern = { #error };);
        }
        let core = self.core.at(span);
        let marker = param.marker.as_ref().map(|marker| &marker.kind);
        let spans = self.spans_type(param);
        let marked = match marker {
            Some(MarkerKind::Block(_)) => quote!(#core::marked::Block<#spans>),
            Some(MarkerKind::Each) => quote!(#core::marked::Each),
            Some(MarkerKind::Tile(_)) => quote!(#core::marked::Tile),
            _ => quote!(#core::marked::Not),
        };
        let mut value = quote!(#core::unreached());
        let ty = match &param.kind {
            Kind::Struct(fields) => return self.struct_declaration(param, fields),
            Kind::Shape(shape) => {
                let shape = &shape.ty;
                quote_spanned!(span=> &#core::Grid<#shape, #marked>)
            }
            Kind::Tensor(tensor) => {
                let shape = &tensor.shape.ty;
                let mut item = tensor.item.to_token_stream();
                if tensor.may_hold_structs {
                    let proof = self.holding(&tensor.item);
                    item = quote!(_);
                    value = quote!(#proof.parameter());
                }
                let role = tensor
                    .role
                    .as_ref()
                    .map_or_else(|| quote!(#core::Plain), ToTokens::to_token_stream);
                let ty = match marker {
                    None if tensor.role.is_none()
                        && (tensor.may_hold_structs || tensor.is_optional) =>
                    {
                        quote_spanned!(span=> &#core::Tensor<#item, #shape>)
                    }
                    None if tensor.role.is_none() => param.ty.to_token_stream(),
                    _ if !tensor.writes => {
                        quote_spanned!(span=> &#core::Input<#item, #shape, #role, #marked>)
                    }
                    Some(MarkerKind::Each) => {
                        quote_spanned!(span=> &mut #core::Each<#item, #shape>)
                    }
                    Some(MarkerKind::Tile(_)) => {
                        quote_spanned!(span=> &mut #core::Tile<#item, #shape>)
                    }
                    Some(MarkerKind::Block(_)) => {
                        quote_spanned!(span=> &mut #core::Output<#item, #shape, #spans>)
                    }
                    _ => quote_spanned!(span=> &mut #core::Scatter<#item, #shape>),
                };
                if tensor.is_optional {
                    quote_spanned!(span=> ::core::option::Option<#ty>)
                } else {
                    ty
                }
            }
            Kind::Scalar | Kind::Unknown => {
                let mut ty = param.ty.clone();
                parser.rewrite_type(&mut ty);
                ty.into_token_stream()
            }
        };
        // The user's own spelling keeps their imports used. Setting the grid is a use too.
        let written = param.tensor().map(|tensor| &tensor.ty).into_iter();
        let is_only_a_grid = matches!(param.kind, Kind::Shape(_))
            || marker.is_some() && param.tensor().is_some_and(|tensor| !tensor.writes);
        let allow = is_only_a_grid.then(|| quote!(#[allow(unused_variables)]));
        quote! {
            #(let _: ::core::marker::PhantomData<#written>;)*
            #(#lints)* #allow
            let #pattern: #ty = #value;
        }
    }

    pub(super) fn instance(&self, translation: &Translation, limits: &Limits) -> TokenStream {
        let (core, generics, self_type) = (&self.core, &self.generics.full, self.self_type());
        let (statements, source) = assemble(core, translation, generics, &Owner::default());
        let ((declared, _, clauses), [types, names, _]) = (
            generics.split_for_impl(),
            self.generics.instance_arguments(core),
        );
        let param_types = self.params.iter().map(|param| match &param.kind {
            Kind::Scalar => {
                let codec = codec(core, &param.ty);
                quote!(#core::ParamType::Scalar(#codec.form()))
            }
            Kind::Tensor(tensor) if tensor.may_hold_structs => {
                let proof = self.holding(&tensor.item);
                quote!(#core::ParamType::Tensor(#proof.form()))
            }
            Kind::Tensor(tensor) => {
                let element = self.element_type(&tensor.element);
                quote!(#core::ParamType::Tensor(#core::Form::Scalar(#element)))
            }
            Kind::Struct(fields) => self.struct_type(fields),
            Kind::Shape(_) | Kind::Unknown => quote!(#core::ParamType::Shape),
        });
        let fixed = self.params.iter().map(|param| {
            let dims = param
                .shape()
                .and_then(|shape| shape.dims.as_ref())
                .into_iter()
                .flatten();
            let dims = dims.map(|dim| self.dim_info(dim));
            quote!(&[#(#dims),*])
        });
        let shapes = self.params.iter().map(|param| {
            let whole = param
                .shape()
                .filter(|shape| shape.dims.is_none() && !self.generics.only_names(&shape.ty));
            optional(whole.map(|Shape { ty, .. }| {
                let core = core.at(ty.span());
                quote_spanned!(ty.span()=> <#ty as #core::Shape>::DIMS)
            }))
        });
        let has_whole_shapes = self
            .params
            .iter()
            .filter_map(Param::shape)
            .any(|shape| shape.dims.is_none());
        let shapes = has_whole_shapes.then(
            || quote!(const SHAPES: &'static [::core::option::Option<&'static [#core::DimInfo]>] = &[#(#shapes),*];),
        );
        let settled = self.settled_signature(translation);
        let (at_check, at_build) = (&limits.at_check, &limits.at_build);
        quote! {
            #at_check
            impl #declared #core::Instance<#types, #names> for #self_type #clauses {
                const DIMS: &'static [&'static [#core::DimInfo]] = &[#(#fixed),*];
                #shapes
                #settled
                const DEFINITION: #core::Definition = #core::definition::<Self, #types, #names>();

                fn param_types() -> ::std::vec::Vec<#core::ParamType> {
                    ::std::vec::Vec::from([#(#param_types),*])
                }

                fn body() -> #core::Body {
                    #at_build
                    #statements
                    #core::kernel_body(#source)
                }
            }
        }
    }

    /// The instance for a turbofish that leaves generics open, which takes them among its types.
    pub(super) fn open_instance(&self) -> Option<TokenStream> {
        self.generics
            .explicit()
            .find(|generic| generic.may_be_left_open)?;
        let (core, name, closed) = (&self.core, &self.name, self.self_type());
        let (declared, _, clauses) = self.generics.full.split_for_impl();
        let [types, names, _] = self.generics.instance_arguments(core);
        let [open_types, ..] = self.generics.sorted_arguments(core, true, &[]);
        let given = self
            .generics
            .explicit()
            .filter(|generic| !generic.may_be_left_open);
        let given = given.map(|generic| generic.argument());
        let closed = quote!(<#closed as #core::Instance<#types, #names>>);
        Some(quote! {
            #[diagnostic::do_not_recommend]
            impl #declared #core::Instance<#open_types, #names> for #name<#(#given),*> #clauses {
                const DIMS: &'static [&'static [#core::DimInfo]] = #closed::DIMS;
                const DEFINITION: #core::Definition = #closed::DEFINITION;

                fn param_types() -> ::std::vec::Vec<#core::ParamType> {
                    #closed::param_types()
                }

                fn body() -> #core::Body {
                    #closed::body()
                }
            }
        })
    }

    /// The one place where a type is required to be an element.
    pub(super) fn element_type(&self, element: &syn::Type) -> TokenStream {
        let core = self.core.at(element.span());
        quote_spanned!(element.span()=> #core::element_type::<#element>())
    }

    /// The one place where a tensor is required to be able to hold a type that may be a struct.
    pub(super) fn holding(&self, item: &syn::Type) -> TokenStream {
        let core = self.core.at(item.span());
        quote_spanned!(item.span()=> #core::holding::<#item, _, _>())
    }

    /// The one place where a type is required to be a dimension.
    pub(super) fn dim_info(&self, dim: &syn::Type) -> TokenStream {
        let core = self.core.at(dim.span());
        quote_spanned!(dim.span()=> #core::dim_info::<#dim>())
    }
}

fn tensor_facts(param: &Param) -> Option<TensorFacts> {
    let is_optional = param.tensor().is_some_and(|tensor| tensor.is_optional);
    let shape = param
        .shape()
        .filter(|_| param.error.is_none() && !is_optional)?;
    let marker = param.marker.as_ref().map(|marker| match marker.kind {
        MarkerKind::Each => Marker::Each,
        MarkerKind::Tile(_) => Marker::Tile,
        MarkerKind::Block(_) => Marker::Block,
        MarkerKind::Scatter => Marker::Scatter,
    });
    let access = match (param.tensor().is_some_and(|tensor| tensor.writes), marker) {
        (false, _) if param.tensor().is_none() => Access::Shape,
        (false, _) => Access::Read,
        (true, Some(Marker::Each)) => Access::Each,
        (true, _) => Access::Write,
    };
    let dims = shape.dims.as_ref().map(|dims| {
        dims.iter()
            .map(|dim| type_parts(dim).map(|parts| parts.0.clone()))
            .collect()
    });
    let item = param.tensor().map(|tensor| tensor.item.clone());
    Some(TensorFacts {
        access,
        dims,
        shape: spell_type(&shape.ty),
        marker,
        item,
    })
}
