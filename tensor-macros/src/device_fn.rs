//! `#[device_fn]`, on a function, an `impl` block, a trait or a module.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, FnArg, Generics, Ident, ImplItem, Item, ReturnType, Signature, TraitItem,
    Type, parse_quote,
};

use crate::body::{Context, Guard, Header, Parser, names, translate, types};
use crate::cycles::Caller;
use crate::errors::Errors;
use crate::generics::{name_anonymous_generics, with_implied_bounds};
use crate::item::{Function, reject_qualifiers, signature_doc};
use crate::kernel::bounds::{add_implied_bounds, bound_names};
use crate::source::{Owner, TRAIT_SELF, assemble};
use crate::support::{Core, bare_type, mentions, quiet, spell_type, type_parts};
use crate::twins;
use crate::walk::{Node, Step, walk};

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
    let is_for_host = options.to_string() == "host";
    if !options.is_empty() && !is_for_host {
        let message =
            "the only option of `#[device_fn]` is `host`, which lets the host call it too";
        expander.errors.add(options, message);
    }
    let item = with_implied_bounds(&expander.core, item);
    let expanded = match (
        syn::parse2::<Function>(item.clone()),
        syn::parse2::<Item>(item.clone()),
    ) {
        (_, Ok(Item::Fn(mut function))) if is_for_host || function.sig.constness.is_some() => {
            let constness = function.sig.constness.take();
            reject_qualifiers(&mut function.sig, "a `#[device_fn]`", &mut expander.errors);
            function.sig.constness = constness;
            twins::host_function(&expander.core, function, &mut expander.errors)
        }
        (_, Ok(Item::Impl(block))) if unusable_trait(&block).is_some() => {
            let error = unusable_trait(&block).map(syn::Error::into_compile_error);
            quote!(#block #error)
        }
        (_, Ok(Item::Impl(block))) if is_for_host || is_only_for_host(&block) => {
            twins::host_impl(&expander.core, block, is_for_host, &mut expander.errors)
        }
        (_, Ok(Item::Trait(definition))) if is_for_host => {
            twins::host_trait(&expander.core, definition, &mut expander.errors)
        }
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
        (_, Ok(Item::Mod(mut module))) if module.content.is_some() => {
            let attribute = if is_for_host { quote!(host) } else { quote!() };
            for item in module.content.iter_mut().flat_map(|content| &mut content.1) {
                let attributes = match &*item {
                    Item::Fn(syn::ItemFn { attrs, .. })
                    | Item::Impl(syn::ItemImpl { attrs, .. })
                    | Item::Trait(syn::ItemTrait { attrs, .. }) => attrs,
                    _ => continue,
                };
                let has_own = |attribute: &Attribute| {
                    mentions(attribute.path(), &|name| {
                        name == "device_fn" || name == "kernel" || name == "test"
                    })
                };
                if !attributes.iter().any(has_own) {
                    *item = Item::Verbatim(expand(attribute.clone(), item.to_token_stream()));
                }
            }
            module.into_token_stream()
        }
        (_, Ok(Item::Struct(_) | Item::Enum(_))) => {
            let message = "a type needs no `#[device_fn]`: put it on the `impl` block, and derive `DeviceValue` to pass the type to a launch";
            expander.errors.add_at_attribute(message);
            item
        }
        (_, Ok(_)) => {
            expander.errors.add_at_attribute(
                "`#[device_fn]` goes on a function, an `impl` block, a trait or an inline module",
            );
            item
        }
        (_, Err(error)) => error.into_compile_error(),
    };
    let errors = expander.errors;
    quote!(#expanded #errors)
}

/// The error for an `impl` of one of the traits of `std` that kernels never call.
fn unusable_trait(block: &syn::ItemImpl) -> Option<syn::Error> {
    let name = &block.trait_.as_ref()?.1.segments.last()?.ident;
    let (method, instead) = match name.to_string().as_str() {
        "PartialOrd" => ("partial_cmp", "derive it, or compare a tuple of fields"),
        "Ord" => ("cmp", "derive it, or compare a tuple of fields"),
        "FromIterator" => (
            "from_iter",
            "write a function that takes an `impl Iterator`",
        ),
        "Deref" => ("deref", "name the field"),
        "Drop" => ("drop", "call a method"),
        _ => return None,
    };
    let mut items = block.items.iter();
    let message = format!("kernels don't support an `impl` of `{name}`; {instead}");
    items
        .any(|item| matches!(item, ImplItem::Fn(found) if found.sig.ident == method))
        .then(|| syn::Error::new(name.span(), message))
}

/// Whether `block` has something that only a function of the host's can be.
fn is_only_for_host(block: &syn::ItemImpl) -> bool {
    let implemented = block
        .trait_
        .as_ref()
        .and_then(|implemented| implemented.1.segments.last());
    implemented.is_some_and(|last| last.ident == "Default" || last.ident == "TryFrom")
        || twins::is_iterator(block)
        || twins::total(block).is_some()
        || block
            .items
            .iter()
            .any(|item| matches!(item, ImplItem::Fn(method) if method.sig.constness.is_some()))
}

impl Expander {
    fn impl_block(&mut self, mut block: syn::ItemImpl) -> TokenStream {
        if let Some(operator) = twins::operator_impl(&self.core, &block) {
            return operator;
        }
        self.owner = Owner::of(&block);
        if block.trait_.is_some() {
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
        self.owner = Owner::of_trait(&definition);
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
        parser.rewrite_bounds(&mut signature.generics);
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
        crate::kernel::blocks::bound_axes(&core, &mut signature.generics, &tensors);
        let has_closure = self.context == Context::Helper && body.iter().flatten().any(has_closure);
        let borrowed =
            borrowed_by_closures([&self.owner.generics, &signature.generics], has_closure);
        let captures = captures([&self.owner.generics, &signature.generics], &borrowed);
        let quiet = quiet();
        let is_in_trait = self.context == Context::TraitMethod;
        let inferred = quote!(impl ::core::marker::Sized + #captures);
        let effect = if is_in_trait {
            quote!(#core::No)
        } else {
            inferred.clone()
        };
        let findings = quote!(impl #core::NeedsDeviceFnHost + #captures);
        signature.output = parse_quote!(-> #core::Call<#output, #findings, #effect, #effect>);
        let Some(body) = body else {
            add_closure_lifetime(&mut signature.generics, &borrowed);
            return quote!(#(#attributes)* #doc #quiet #visibility #signature;);
        };
        signature
            .inputs
            .iter()
            .for_each(|input| parser.helper_parameter(input));
        let translation = translate(&core, &parser.finish(&body, Some(output.clone())));
        let (statements, source) = assemble(&core, &translation, &signature.generics, &self.owner);
        add_closure_lifetime(&mut signature.generics, &borrowed);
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
fn captures(generics: [&Generics; 2], borrowed: &[Ident]) -> TokenStream {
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
    let lifetime = (!borrowed.is_empty()).then(|| quote!('__closures,));
    quote!(use<#lifetime #(#types,)* #(#constants,)*>)
}

fn has_closure(body: &Block) -> bool {
    let mut found = false;
    walk(Node::Block(body), &mut |node| {
        found |= matches!(node, Node::Expr(syn::Expr::Closure(_)));
        Step::Into
    });
    found
}

/// The type parameters that a closure may borrow, which is then given to another helper.
fn borrowed_by_closures(generics: [&Generics; 2], has_closure: bool) -> Vec<Ident> {
    let may_be_borrowed = |name: &Ident| {
        let bounds = || {
            generics
                .iter()
                .flat_map(|generics| bound_names(generics, name))
        };
        bounds().any(|bound| names::is_closure_trait(&bound))
            || has_closure && !bounds().any(|bound| names::is_number_trait(&bound))
    };
    let params = generics.into_iter().flat_map(Generics::type_params);
    params
        .map(|param| param.ident.clone())
        .filter(may_be_borrowed)
        .collect()
}

/// Such a closure's type is among the findings, where its borrows would otherwise be `'static`.
fn add_closure_lifetime(generics: &mut Generics, borrowed: &[Ident]) {
    if !borrowed.is_empty() {
        generics.params.insert(0, parse_quote!('__closures));
    }
    for name in borrowed {
        let clauses = &mut generics.make_where_clause().predicates;
        clauses.push(parse_quote!(#name: '__closures));
    }
}
