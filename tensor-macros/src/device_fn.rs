//! `#[device_fn]`, on a function, an `impl` block or a trait.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, FnArg, Generics, Ident, ImplItem, Item, ReturnType, Signature, TraitItem,
    Type, parse_quote,
};

use crate::body::{Context, Guard, Header, Parser, translate, types};
use crate::cycles::Caller;
use crate::errors::Errors;
use crate::item::{Function, reject_qualifiers, signature_doc};
use crate::kernel::bounds::add_implied_bounds;
use crate::source::{Owner, TRAIT_SELF, assemble};
use crate::support::{Core, bare_type, quiet, spell_type, type_parts};
use crate::walk::{NodeMut, rewrite};

struct Expander {
    core: Core,
    errors: Errors,
    owner: Owner,
    context: Context,
    /// The functions of the `impl` block.
    methods: Vec<Caller>,
}

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut expander = Expander {
        core: Core::find(),
        errors: Errors::default(),
        owner: Owner::default(),
        context: Context::Helper,
        methods: Vec::new(),
    };
    if !options.is_empty() {
        expander
            .errors
            .add(options, "`#[device_fn]` takes no options");
    }
    let expanded = match (
        syn::parse2::<Function>(item.clone()),
        syn::parse2::<Item>(item.clone()),
    ) {
        (
            Ok(Function {
                attributes,
                visibility,
                signature,
                body,
            }),
            _,
        ) => expander.function(
            &attributes,
            visibility.into_token_stream(),
            signature,
            Some(body),
        ),
        (_, Ok(Item::Impl(block))) => expander.impl_block(block),
        (_, Ok(Item::Trait(definition))) => expander.trait_definition(definition),
        (_, Ok(Item::Struct(_) | Item::Enum(_))) => {
            let message = "a type needs no `#[device_fn]`: put it on the `impl` block, and derive `DeviceValue` to pass the type to a launch";
            expander.errors.add_at_attribute(message);
            item
        }
        (_, Ok(_)) => {
            expander
                .errors
                .add_at_attribute("`#[device_fn]` goes on a function, an `impl` block or a trait");
            item
        }
        (_, Err(error)) => error.into_compile_error(),
    };
    let errors = expander.errors;
    quote!(#expanded #errors)
}

impl Expander {
    fn impl_block(&mut self, mut block: syn::ItemImpl) -> TokenStream {
        self.owner = Owner {
            generics: block.generics.clone(),
            self_type: block.self_ty.to_token_stream(),
            import: quote!(),
        };
        if let Some((_, path, _)) = &block.trait_ {
            let (leading, names) = (
                path.leading_colon,
                path.segments.iter().map(|segment| &segment.ident),
            );
            if path.segments.len() > 1 {
                self.owner.import =
                    quote!(#[allow(unused_imports)] use #leading #(#names)::* as _;);
            }
            self.context = Context::TraitMethod;
        }
        for item in &block.items {
            if let ImplItem::Fn(method) = item {
                self.methods
                    .push(Caller::new(&method.sig.ident, &method.block, true));
            }
        }
        for item in &mut block.items {
            if let ImplItem::Fn(method) = item {
                let body = Some(Ok(method.block.clone()));
                *item = ImplItem::Verbatim(self.function(
                    &method.attrs,
                    method.vis.to_token_stream(),
                    method.sig.clone(),
                    body,
                ));
            }
        }
        block.into_token_stream()
    }

    fn trait_definition(&mut self, mut definition: syn::ItemTrait) -> TokenStream {
        let (name, stand_in) = (&definition.ident, Ident::new(TRAIT_SELF, Span::call_site()));
        let (mut generics, arguments) = (
            definition.generics.clone(),
            definition.generics.split_for_impl().1,
        );
        generics
            .params
            .push(parse_quote!(#stand_in: ?::core::marker::Sized + #name #arguments));
        self.owner = Owner {
            generics,
            self_type: quote!(#stand_in),
            import: quote!(),
        };
        self.context = Context::TraitMethod;
        for item in &mut definition.items {
            if let TraitItem::Fn(method) = item {
                let body = method.default.clone().map(Ok);
                *item = TraitItem::Verbatim(self.function(
                    &method.attrs,
                    quote!(),
                    method.sig.clone(),
                    body,
                ));
            }
        }
        definition.into_token_stream()
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        visibility: TokenStream,
        mut signature: Signature,
        body: Option<syn::Result<Block>>,
    ) -> TokenStream {
        let doc = signature_doc("#[device_fn]", &signature);
        let attributes = attributes.iter().filter(|attribute| {
            attribute
                .path()
                .segments
                .last()
                .is_none_or(|last| last.ident != "device_fn")
        });
        reject_qualifiers(&mut signature, "a `#[device_fn]`", &mut self.errors);
        name_anonymous_generics(&mut signature);
        let core = self.core.clone();
        let header = self.header(
            &signature,
            body.as_ref().and_then(|body| body.as_ref().ok()),
        );
        let mut parser = Parser::new(&core, header);
        let mut output: Type = match &signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => (**ty).clone(),
        };
        parser.rewrite_type(&mut output);
        let mut tensors = Vec::new();
        for input in &mut signature.inputs {
            if let FnArg::Typed(param) = input {
                parser.rewrite_type(&mut param.ty);
                tensors.push((*param.ty).clone());
                self.rewrite_memory(&mut param.ty);
            }
        }
        add_implied_bounds(&core, &mut signature.generics, &tensors);
        let (captures, quiet) = (
            captures([&self.owner.generics, &signature.generics]),
            quiet(),
        );
        let is_in_trait = self.context == Context::TraitMethod;
        let inferred = quote!(impl ::core::marker::Sized + #captures);
        let effect = if is_in_trait {
            quote!(#core::No)
        } else {
            inferred.clone()
        };
        let findings = quote!(impl #core::OnlyInKernels + #captures);
        signature.output = parse_quote!(-> #core::Call<#output, #findings, #effect, #effect>);
        let Some(body) = body else {
            return quote!(#(#attributes)* #doc #quiet #visibility #signature;);
        };
        signature
            .inputs
            .iter()
            .for_each(|input| parser.helper_parameter(input));
        let translation = translate(&core, &parser.finish(&body, Some(output.clone())));
        let (statements, source) = assemble(&core, &translation, &signature.generics, &self.owner);
        let effects = if is_in_trait {
            quote!(#core::NONE, #core::NONE)
        } else {
            translation.effects
        };
        let mut result = quote!(#core::helper(#source, #effects));
        if !is_in_trait && !translation.guards.is_empty() {
            let guards = translation
                .guards
                .into_iter()
                .map(|guard| guard_type_and_value(&core, guard, &inferred));
            let (types, guards): (Vec<_>, Vec<_>) = guards.unzip();
            signature.output = parse_quote!(-> #core::Call<#output, #core::Guarded<#findings, (#(#types),*)>, #effect, #effect>);
            result = quote!(#core::guarded(#result, (#(#guards),*)));
        }
        let unchecked = translation.is_broken.then(|| quote!(#[allow(unused)]));
        quote! {
            #(#attributes)* #doc #quiet #unchecked
            #visibility #signature {
                #statements
                #result
            }
        }
    }

    fn header(&self, signature: &Signature, body: Option<&Block>) -> Header {
        let name = &signature.ident;
        let is_method = !self.owner.self_type.is_empty();
        let cycles = body.map(|body| {
            let caller = Caller::new(name, body, is_method);
            if is_method {
                caller.cycles_among(&self.methods)
            } else {
                caller.cycles_in_file(name)
            }
        });
        Header {
            is_method,
            cycles: cycles.unwrap_or_default(),
            ..Header::new(
                name,
                self.context,
                &[&self.owner.generics, &signature.generics],
            )
        }
    }

    /// Gives a parameter that is memory the type that kernels pass.
    fn rewrite_memory(&self, ty: &mut Type) {
        if let Some((name, _)) =
            type_parts(ty).filter(|parts| parts.0 == "SharedSlice" || parts.0 == "Tensor")
        {
            let writable = if name == "Tensor" {
                ""
            } else {
                ", or as `&mut` to write it"
            };
            let message = format!(
                "a helper borrows memory; take it as `&{}`{writable}",
                spell_type(&*ty)
            );
            *ty = types::error_type(syn::Error::new_spanned(&*ty, message));
        }
        let Type::Reference(reference) = bare_type(ty) else {
            return;
        };
        let Some((_, arguments)) = type_parts(&reference.elem).filter(|parts| parts.0 == "Tensor")
        else {
            return;
        };
        let core = self.core.at(ty.span());
        if reference.mutability.is_some() {
            let message = "a helper takes an output by its marker: `&mut Each<E, S>`, `&mut Tile<E, S>` or `&mut Scatter<E, S>`";
            *ty = types::error_type(syn::Error::new_spanned(&reference.elem, message));
        } else if let [element, shape, role] = arguments[..] {
            *ty = parse_quote!(&#core::Input<#element, #shape, #role>);
        }
    }
}

/// `inferred` is the type of an effect.
fn guard_type_and_value(
    core: &Core,
    guard: Guard,
    inferred: &TokenStream,
) -> (TokenStream, TokenStream) {
    match guard {
        Guard::Number(effect) => (inferred.clone(), effect),
        Guard::Fields(fields) => fields.iter().fold(
            (quote!(#core::No), quote!(#core::NONE)),
            |(ty, value), (key, effect)| {
                (
                    quote!(#core::Field<#key, #inferred, #ty>),
                    quote!(#core::field(#effect, #value)),
                )
            },
        ),
    }
}

/// The result may depend on every generic type and constant, but must not hold a borrow.
fn captures(generics: [&Generics; 2]) -> TokenStream {
    let types = generics
        .into_iter()
        .flat_map(Generics::type_params)
        .map(|param| &param.ident);
    let types = types.map(|ident| {
        if ident == TRAIT_SELF {
            quote!(Self)
        } else {
            quote!(#ident)
        }
    });
    let constants = generics
        .into_iter()
        .flat_map(Generics::const_params)
        .map(|param| &param.ident);
    quote!(use<#(#types,)* #(#constants,)*>)
}

/// Turns `impl Trait` parameters into named generics, which `use<..>` can list.
fn name_anonymous_generics(signature: &mut Signature) {
    let generics = &mut signature.generics;
    let mut name = |node: NodeMut<'_>| {
        if let NodeMut::Type(ty) = node
            && let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty
        {
            let name = format_ident!("Impl{}", generics.params.len());
            let bounds = std::mem::take(bounds);
            generics.params.push(
                syn::TypeParam {
                    bounds,
                    ..name.clone().into()
                }
                .into(),
            );
            *ty = parse_quote!(#name);
        }
    };
    for input in &mut signature.inputs {
        if let syn::FnArg::Typed(param) = input {
            rewrite(NodeMut::Type(&mut param.ty), &mut name);
        }
    }
}
