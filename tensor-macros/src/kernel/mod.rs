//! `#[kernel]`: a struct of the function's name, with a checked `launch`.

pub mod bounds;
mod definition;
mod generics;
mod grid;
mod launcher;
mod limits;
mod options;
mod params;
mod signature_data;
mod tensor_type;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Ident, ReturnType};

use crate::errors::Errors;
use crate::item::{Function, reject_qualifiers, signature_doc};
use crate::support::{Core, is_lint, quiet, spell};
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
    let Function { attributes, visibility, mut signature, body } = match syn::parse2(item.clone()) {
        Ok(function) => function,
        Err(_) if syn::parse2::<syn::Item>(item.clone()).is_ok() => {
            let error =
                syn::Error::new(Span::call_site(), "`#[kernel]` goes on a function with a body").into_compile_error();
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
    let header =
        if attribute.is_empty() { "#[kernel]".to_owned() } else { format!("#[kernel({})]", spell(&attribute)) };
    let doc = signature_doc(&header, &signature);
    let (core, mut errors) = (Core::find(), Errors::default());
    let mut body = body;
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
    let params: Vec<_> = signature
        .inputs
        .iter()
        .enumerate()
        .filter_map(|(place, input)| Param::parse(place, input, &signature.generics, &mut errors))
        .collect();
    let generics = KernelGenerics::new(&core, signature.generics, &params, body.as_ref().ok(), &mut errors);
    if !grid::check(&signature.ident, &params, &mut errors) {
        // Each use of the missing marker would be another error.
        body = Ok(syn::parse_quote!({}));
    }
    let kernel = Kernel { core, name: signature.ident, options, generics, params };

    let (lints, attributes): (Vec<_>, Vec<_>) = attributes
        .iter()
        .filter(|attribute| !attribute.path().is_ident("inline"))
        .partition(|attribute| is_lint(attribute));
    let translation = kernel.translate(&body);
    let limits = limits::Limits::new(&kernel, &translation);
    let (instance, data, launcher) =
        (kernel.instance(&translation, &limits), kernel.signature_data(&translation), kernel.launcher(&limits, &doc));
    let (name, declared, phantoms, quiet) =
        (&kernel.name, kernel.generics.explicit_declared(), kernel.generics.explicit_types(), quiet());
    let unchecked = (!errors.is_empty() || translation.is_broken).then(|| quote!(#[allow(unused)]));
    quote! {
        #(#attributes)*
        #doc
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations)]
        #visibility struct #name<#(#declared),*> {
            // rustc shows this name to someone who calls the kernel as a function.
            run_it_with_launch: ::core::marker::PhantomData<fn(#(&#phantoms),*)>,
        }

        #quiet #unchecked
        #[allow(deprecated)]
        #(#lints)*
        const _: () = {
            #data
            #instance
        };
        #launcher
        #errors
    }
}

impl Kernel {
    /// The kernel's own type.
    fn self_type(&self) -> TokenStream {
        let (name, arguments) = (&self.name, self.generics.explicit_arguments());
        quote!(#name<#(#arguments),*>)
    }
}
