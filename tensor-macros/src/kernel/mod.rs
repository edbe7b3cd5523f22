//! `#[kernel]`: a struct of the function's name, with a checked `launch`.

pub mod blocks;
pub mod bounds;
mod definition;
mod extents;
mod generics;
mod grid;
mod launcher;
mod limits;
mod options;
mod params;
mod signature_data;
mod structs;
pub mod tensor_type;
mod warnings;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Ident, ReturnType, Signature, Type};

use crate::errors::Errors;
use crate::item::{Function, reject_qualifiers, signature_doc};
use crate::support::{Core, is_lint, param_type, quiet, spell};
use generics::KernelGenerics;
use options::Options;
use params::Param;

/// A kernel's signature, parsed and checked.
pub struct Kernel {
    core: Core,
    name: Ident,
    options: Options,
    generics: KernelGenerics,
    params: Vec<Param>,
}

pub fn expand(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let Function {
        attributes,
        visibility,
        mut signature,
        mut body,
    } = match syn::parse2(item.clone()) {
        Ok(function) => function,
        Err(_) if syn::parse2::<syn::Item>(item.clone()).is_ok() => {
            let error = syn::Error::new(
                Span::call_site(),
                "`#[kernel]` goes on a function with a body",
            )
            .into_compile_error();
            return quote!(#error #item);
        }
        Err(error) => {
            let message = "this signature doesn't parse; a tensor is written as in `&Tensor<f32, (M, Fixed<64>)>`";
            return syn::Error::new(error.span(), message).into_compile_error();
        }
    };
    if let Some(receiver) = signature.receiver() {
        let message = "a kernel can't take `self`; make it a free function, and pass the struct as a value with `#[derive(DeviceValue)]`";
        return syn::Error::new_spanned(receiver, message).into_compile_error();
    }
    let header = if attribute.is_empty() {
        "#[kernel]".to_owned()
    } else {
        format!("#[kernel({})]", spell(&attribute))
    };
    let doc = signature_doc(&header, &signature);
    let (core, mut errors) = (Core::find(), Errors::default());
    reject_qualifiers(&mut signature, "a kernel", &mut errors);
    if let ReturnType::Type(_, ty) = &signature.output {
        errors.add(
            ty,
            "a kernel returns nothing; give it an output parameter, such as `#[each] y: &mut Tensor<f32, (N,)>`",
        );
        // Its result would be a second error.
        body = Ok(syn::parse_quote!({}));
    }
    let options = Options::parse(attribute, &mut errors);
    generics::reject_const_dimensions(&mut signature, &mut errors);
    let mut bounded = signature.generics.clone();
    bounds::add_implied_bounds(&core, &mut bounded, &param_types(&signature));
    let params: Vec<_> = signature
        .inputs
        .iter()
        .enumerate()
        .filter_map(|(place, input)| Param::parse(place, input, &bounded, &mut errors))
        .collect();
    let generics = KernelGenerics::new(
        &core,
        signature.generics,
        &options,
        &params,
        body.as_ref().ok(),
        &mut errors,
    );
    extents::check(&params, &mut errors);
    if !blocks::stand_alone(&params, &mut errors)
        || !grid::check(&signature.ident, &params, &mut errors)
    {
        // Each use of the missing or stray marker would be another error.
        body = Ok(syn::parse_quote!({}));
    }
    let kernel = Kernel {
        core,
        name: signature.ident,
        options,
        generics,
        params,
    };

    let (lints, attributes): (Vec<_>, Vec<_>) = attributes
        .iter()
        .filter(|attribute| !attribute.path().is_ident("inline"))
        .partition(|attribute| is_lint(attribute));
    let (translation, warnings) = kernel.translate(&body);
    let limits = limits::Limits::new(&kernel, &translation);
    let (instance, data, launcher) = (
        kernel.instance(&translation, &limits),
        kernel.signature_data(&translation),
        kernel.launcher(&limits, &doc),
    );
    let core = &kernel.core;
    let open_instance = kernel.open_instance();
    let (name, declared, phantoms, quiet) = (
        &kernel.name,
        kernel
            .generics
            .explicit_declared_with(&quote!(: ?::core::marker::Sized = #core::LeftOpen)),
        kernel.generics.explicit_types(),
        quiet(),
    );
    let stand_in = kernel.stand_in();
    let unchecked = (!errors.is_empty() || translation.is_broken).then(|| quote!(#[allow(unused)]));
    let warnings = unchecked.is_none().then(|| kernel.warnings(&warnings));
    quote! {
        #(#attributes)*
        #doc
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations)]
        #visibility struct #name<#(#declared),*> {
            marker: ::core::marker::PhantomData<fn(#(&#phantoms),*)>,
        }

        // rustdoc would find a link to the kernel ambiguous.
        #[cfg(not(doc))]
        #[doc(hidden)] #quiet
        #[allow(dead_code, deprecated, non_snake_case)]
        #visibility #stand_in

        #quiet #unchecked
        #[allow(deprecated)]
        #(#lints)*
        const _: () = {
            #data
            #instance
            #open_instance
        };
        #launcher
        #warnings
        #errors
    }
}

fn param_types(signature: &Signature) -> Vec<Type> {
    signature.inputs.iter().map(param_type).cloned().collect()
}

impl Kernel {
    /// A function of the kernel's name, which can't be called and says why.
    fn stand_in(&self) -> TokenStream {
        let (name, declared, core) = (
            &self.name,
            self.generics.explicit_declared(),
            self.core.at(self.name.span()),
        );
        let (self_type, params) = (
            self.self_type(),
            self.params
                .iter()
                .map(|_| quote!(_: impl ::core::marker::Sized)),
        );
        // Without the lifetime, rustc would reject the bound here instead of at a call.
        quote_spanned! {name.span()=>
            fn #name<#(#declared),*>(#(#params),*) -> ::core::result::Result<(), #core::Error>
            where for<'a> #self_type: #core::Function<'a>
            { #core::unreached() }
        }
    }

    /// The kernel's own type.
    fn self_type(&self) -> TokenStream {
        let (name, arguments) = (&self.name, self.generics.explicit_arguments());
        quote!(#name<#(#arguments),*>)
    }
}
