//! The `launch` function, and the order of the checks on its arguments.

mod chain;
mod classes;
mod constants;
mod passing;
mod types;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

use super::Kernel;
use super::generics::{Class, Generic};
use super::limits::Limits;
use super::params::{Kind, Param};
use crate::support::{mentions, quiet};
use chain::{Chain, Subject};

/// A tensor or shape argument, taken apart into hidden type parameters.
struct Argument<'a> {
    param: &'a Param,
    subject: Subject,
    /// "argument `x` of `kernel`".
    title: String,
    element: TokenStream,
    shape: TokenStream,
    role: TokenStream,
    layout: TokenStream,
    innermost: TokenStream,
}

/// The launcher's type for a parameter, and the expression that passes it on.
#[derive(Clone)]
struct Passed {
    ty: TokenStream,
    value: TokenStream,
}

struct Launcher<'a> {
    kernel: &'a Kernel,
    chain: Chain<'a>,
    /// For each generic that an argument has settled, that argument.
    settled: Vec<(String, Subject)>,
    /// Constants that fail the build if a `Fixed` extent doesn't fit its lines.
    assertions: Vec<TokenStream>,
    /// For some element types, what the kernel is made for in their place.
    stand_ins: Vec<(syn::Ident, TokenStream)>,
}

impl Kernel {
    /// The launcher and its checks. They stand beside the kernel's struct, or rustc would call the
    /// function `_::<impl kernel>::launch`.
    pub(super) fn launcher(&self, limits: &Limits, doc: &TokenStream) -> TokenStream {
        let core = &self.core;
        let mut launcher = Launcher {
            kernel: self,
            chain: Chain::new(core, &self.name),
            settled: Vec::new(),
            assertions: Vec::new(),
            stand_ins: Vec::new(),
        };
        let passed = launcher.check_all(limits);
        let is_whole = self
            .params
            .iter()
            .all(|param| !matches!(param.kind, Kind::Unknown));
        let body = if is_whole {
            launcher.body(&passed)
        } else {
            quote!(#core::unreached())
        };
        let inferred = self
            .generics
            .inferred()
            .filter(|generic| is_whole || launcher.is_settled(generic));
        let inferred = inferred.map(|generic| {
            if generic.keeps_bounds {
                generic.param.to_token_stream()
            } else {
                generic.declared()
            }
        });
        let Chain {
            module,
            traits,
            impls,
            generics,
            predicates,
            ..
        } = &launcher.chain;
        let (idents, types) = (
            self.params.iter().map(|param| &param.ident),
            passed.iter().map(|passed| &passed.ty),
        );
        let kept = if is_whole {
            self.generics.kept_clauses()
        } else {
            Vec::new()
        };
        let mut tensors = self.params.iter().filter_map(|param| param.tensor());
        let takes_view = tensors.any(|tensor| tensor.is_optional && tensor.strided);
        let lifetime = takes_view.then(|| quote!('__view,));
        let header = quote_spanned! {self.name.span()=>
            pub fn launch<#lifetime #(#inferred,)* #(#generics,)*>(#(#idents: #types),*) -> ::core::result::Result<(), #core::Error>
            where #(#kept,)* #(#predicates,)*
        };
        let (declared, self_type, quiet) =
            (self.generics.explicit_declared(), self.self_type(), quiet());
        let documented = self.documented_launcher();
        quote! {
            #[doc(hidden)] #quiet
            #[allow(non_snake_case)]
            mod #module { #traits }

            #quiet
            #[allow(dead_code)]
            const _: () = { #impls };

            #quiet
            #[allow(unused, deprecated, non_snake_case)]
            impl<#(#declared),*> #self_type {
                /// Checks the arguments against the kernel's signature, and queues it on their device.
                #doc
                #[cfg(not(doc))]
                #header { #body }

                #documented
            }
        }
    }

    /// What rustdoc shows in place of the chain of checks: the user's own parameters.
    fn documented_launcher(&self) -> TokenStream {
        let (core, generics) = (
            &self.core,
            self.generics.inferred().map(|generic| &generic.written),
        );
        let params = self
            .params
            .iter()
            .map(|Param { ident, ty, .. }| quote!(#ident: #ty));
        let kept = self.generics.kept_clauses();
        quote! {
            /// Checks the arguments against the kernel's signature, and queues it on their device.
            ///
            /// A view can stand for a tensor, and a tensor of elements for a tensor of lines.
            ///
            /// # Errors
            ///
            /// If extents that share a dimension differ, or the device can't run the kernel.
            #[cfg(doc)]
            pub fn launch<#(#generics),*>(#(#params),*) -> ::core::result::Result<(), #core::Error> where #(#kept,)* {}
        }
    }
}

impl Launcher<'_> {
    /// Adds every check, those that explain most first.
    fn check_all(&mut self, limits: &Limits) -> Vec<Passed> {
        let Kernel {
            core,
            params,
            generics,
            ..
        } = self.kernel;
        let mut passed = vec![
            Passed {
                ty: quote!(impl ::core::marker::Sized),
                value: quote!(#core::unreached())
            };
            params.len()
        ];
        self.constants(limits);
        let mut arguments = Vec::new();
        // rustc matches a struct with its type at once, but the checks wait for every tensor.
        let last = params.iter().rposition(|param| param.shape().is_some());
        for (place, param) in params.iter().enumerate() {
            if let Some(fields) = param.fields() {
                passed[place] = self.fields(param, fields, Some(place) < last);
            }
        }
        let shaped = params.iter().zip(&mut passed);
        let mut shaped = Vec::from_iter(shaped.filter(|(param, _)| param.shape().is_some()));
        // A `None` settles nothing, so the others go first.
        shaped.sort_by_key(|(param, _)| param.tensor().is_some_and(|tensor| tensor.is_optional));
        for (param, passed) in shaped {
            arguments.push(self.take_apart(param, passed));
        }
        // A swap explains every other mismatch.
        arguments.iter().for_each(|argument| self.role(argument));
        for argument in &arguments {
            self.shape(argument);
            self.element(argument);
        }
        self.extents(limits);
        generics
            .list
            .iter()
            .for_each(|generic| self.element_class(generic));
        arguments.iter().for_each(|argument| self.lines(argument));
        for (param, passed) in params
            .iter()
            .zip(&mut passed)
            .filter(|(param, _)| matches!(param.kind, Kind::Scalar))
        {
            *passed = self.scalar(param);
        }
        passed
    }

    fn body(&mut self, passed: &[Passed]) -> TokenStream {
        let Kernel {
            core,
            name,
            generics,
            ..
        } = self.kernel;
        let [types, names, _] = generics.sorted_arguments(core, false, &self.stand_ins);
        let bound = quote!(#core::Instance<#types, #names>);
        let instance = self.chain.finally(bound.clone(), name.span());
        let (assertions, values) = (&self.assertions, passed.iter().map(|passed| &passed.value));
        let (launch, borrow) = if self
            .kernel
            .params
            .iter()
            .any(|param| param.fields().is_some())
        {
            (quote!(launch_structs), None)
        } else {
            (quote!(launch), Some(quote!(&)))
        };
        quote_spanned! {name.span()=>
            #(let () = #assertions;)*
            #core::#launch(<#instance as #bound>::DEFINITION, #borrow [#(#values),*])
        }
    }

    /// The argument that settled the generic `name`.
    fn settler(&self, name: &str) -> Option<&Subject> {
        self.settled
            .iter()
            .find(|settled| settled.0 == name)
            .map(|settled| &settled.1)
    }

    /// Whether the arguments that were understood determine this generic.
    fn is_settled(&self, generic: &Generic) -> bool {
        let mut structs = self.kernel.params.iter().filter_map(Param::fields);
        generic.class == Class::Extent
            || structs.any(|fields| mentions(&fields.ty, &|name| *name == generic.ident))
            || generic.class != Class::InScalar && self.settler(&generic.name()).is_some()
    }

    fn title(&self, name: &str) -> String {
        format!(
            "argument `{}` of `{}`",
            chain::verbatim(name),
            self.kernel.name
        )
    }
}
