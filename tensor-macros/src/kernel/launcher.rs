//! The `launch` function, and the checks on its arguments.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, GenericParam, Type};

use super::Kernel;
use super::chain::{Chain, Message, Subject, message, verbatim};
use super::generics::{Class, Generic, bound_names};
use super::limits::{Limits, Rule};
use super::params::{Kind, Param, Shape, Tensor};
use crate::derive_value::codec;
use crate::support::{integer, mentions, name_of, spell, spell_type, type_ident};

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

struct Launcher<'a> {
    kernel: &'a Kernel,
    chain: Chain<'a>,
    /// For each generic that an argument has settled, that argument.
    settled: Vec<(String, Subject)>,
    /// Constants that fail the build if a `Fixed` extent doesn't fit its lines.
    assertions: Vec<TokenStream>,
}

impl Kernel {
    pub(super) fn launcher(&self, limits: &Limits, doc: &TokenStream) -> TokenStream {
        let core = &self.core;
        let mut launcher =
            Launcher { kernel: self, chain: Chain::new(core), settled: Vec::new(), assertions: Vec::new() };
        launcher.constants(limits);
        // The launcher's parameter type for each argument, and how it is passed on.
        let mut passed: Vec<(TokenStream, TokenStream)> =
            vec![(quote!(impl Sized), quote!(#core::unreached())); self.params.len()];
        let mut arguments = Vec::new();
        for (param, slot) in self.params.iter().zip(&mut passed).filter(|(param, _)| param.shape().is_some()) {
            arguments.push(launcher.take_apart(param, slot));
        }
        // A swap explains every other mismatch, so roles go first.
        arguments.iter().for_each(|argument| launcher.role(argument));
        arguments.iter().for_each(|argument| launcher.shape_and_element(argument));
        self.generics.list.iter().for_each(|generic| launcher.element_class(generic));
        arguments.iter().for_each(|argument| launcher.lines(argument));
        for (param, slot) in self.params.iter().zip(&mut passed).filter(|(param, _)| matches!(param.kind, Kind::Scalar))
        {
            *slot = launcher.scalar(param);
        }
        let [types, names, _] = self.generics.instance_arguments(core);
        let is_whole = self.params.iter().all(|param| !matches!(param.kind, Kind::Unknown));
        let (types_of, values): (Vec<_>, Vec<_>) = passed.into_iter().unzip();
        let body = if is_whole {
            let (instance, assertions) = (
                launcher.chain.finally(quote!(#core::Instance<#types, #names>), self.name.span()),
                &launcher.assertions,
            );
            quote! {
                #(let () = #assertions;)*
                #core::launch(<#instance as #core::Instance<#types, #names>>::DEFINITION, &[#(#values),*])
            }
        } else {
            quote!(#core::unreached())
        };
        let inferred = self
            .generics
            .inferred()
            .filter(|generic| is_whole || generic.class != Class::InScalar && launcher.is_settled(generic));
        let inferred =
            inferred.map(
                |generic| if self.is_in_struct(generic) { generic.param.to_token_stream() } else { generic.declared() },
            );
        let Chain { items, generics, predicates, .. } = &launcher.chain;
        let (declared, self_type, idents) =
            (self.generics.explicit_declared(), self.self_type(), self.params.iter().map(|param| &param.ident));
        let launch = syn::Ident::new("launch", self.name.span());
        let header = quote_spanned! {self.name.span()=>
            pub fn #launch<#(#inferred,)* #(#generics,)*>(#(#idents: #types_of),*) -> ::core::result::Result<(), #core::Error>
            where #(#predicates,)*
        };
        quote! {
            #items
            #[allow(dead_code, non_snake_case)]
            impl<#(#declared),*> #self_type {
                /// Checks the arguments against this signature, and queues the kernel on their device.
                #doc
                #header {
                    #body
                }
            }
        }
    }

    /// Whether a scalar argument's type is written with this generic, and so needs its bounds.
    fn is_in_struct(&self, generic: &Generic) -> bool {
        let mut scalars = self.params.iter().filter(|param| matches!(param.kind, Kind::Scalar));
        generic.class == Class::InScalar
            || scalars
                .any(|param| type_ident(&param.ty).is_none() && mentions(&param.ty, &|name| *name == generic.ident))
    }
}

impl<'a> Launcher<'a> {
    fn is_settled(&self, generic: &Generic) -> bool {
        generic.class == Class::Extent || self.settled.iter().any(|settled| generic.ident == settled.0)
    }

    fn constant_subject(&self, generic: &Generic) -> Subject {
        let (core, argument) = (self.kernel.core.at(generic.ident.span()), generic.argument());
        let is_size = matches!(&generic.param, GenericParam::Const(param) if spell(&param.ty) == "usize");
        Subject {
            ty: if is_size { quote!(#core::Lanes<#argument>) } else { quote!(#core::Check) },
            span: generic.ident.span(),
            name: name_of(&generic.ident),
        }
    }

    fn constants(&mut self, limits: &Limits) {
        let (kernel, core, name) = (self.kernel, &self.kernel.core, &self.kernel.name);
        for generic in kernel.generics.explicit() {
            let GenericParam::Const(syn::ConstParam { ident, ty, .. }) = &generic.param else { continue };
            let subject = self.constant_subject(generic);
            let mut line_sizes = kernel.params.iter().filter_map(|param| param.tensor()?.line_size.as_ref());
            if let Some(values) = &generic.values {
                let listed = verbatim(&values.iter().map(spell).collect::<Vec<_>>().join(", "));
                let text = message(
                    format!("`{name}` doesn't take {{VALUE}} for `{ident}`"),
                    format!("its declared values are {listed}"),
                );
                let check = self.chain.declare(&subject, "value", quote!(const VALUE: #ty), quote!(), text);
                values.iter().for_each(|value| {
                    self.chain.implement(quote!(), quote!(#check<{ #value }>), quote!(#core::Pass), quote!())
                });
                self.chain.require(&subject, &check, generic.argument(), quote!());
            }
            if line_sizes.any(|size| spell(size) == spell(ident)) {
                let note =
                    Some(format!("code that is generic over it needs the bound `Lanes<{ident}>: SupportedLine`"));
                let text = Message {
                    note,
                    ..message(format!("`{name}` can't use line size {{SIZE}}"), "the line sizes are 1, 2, 4 and 8")
                };
                let check = self.chain.declare(&subject, "line_size", quote!(const SIZE: usize), quote!(), text);
                self.chain.items.extend(quote! {
                    #[diagnostic::do_not_recommend]
                    impl<const __L: usize> #check<__L> for #core::Check where #core::Lanes<__L>: #core::SupportedLine {
                        type Ok = <#core::Lanes<__L> as #core::Member<#core::class::Line>>::Ok;
                    }
                });
                self.chain.require(&subject, &check, generic.argument(), quote!());
            }
        }
        for (rule, places) in &limits.tables {
            let generics: Vec<_> = places.iter().map(|&place| &kernel.generics.list[place]).collect();
            self.table(rule, &generics, &limits.items);
        }
    }

    /// Works a rule out for every combination of declared values, and checks the launch's own.
    fn table(&mut self, rule: &Rule, generics: &[&Generic], items: &TokenStream) {
        let (core, Rule { figure, limit, holds, message: [before, between, after], span }) = (&self.kernel.core, rule);
        let (declared, arguments): (Vec<_>, Vec<_>) =
            generics.iter().map(|generic| (generic.declared(), generic.argument())).unzip();
        let subject = Subject { span: *span, ..self.constant_subject(generics[0]) };
        let table = self.chain.declare(
            &subject,
            "table",
            quote!(#(#declared),*),
            quote!(
                type Row;
            ),
            Message::default(),
        );
        let mut combinations: Vec<Vec<&Expr>> = vec![Vec::new()];
        for generic in generics {
            let values = generic.values.iter().flatten();
            combinations = values
                .flat_map(|value| combinations.iter().map(move |earlier| [earlier.clone(), vec![value]].concat()))
                .collect();
        }
        for values in combinations {
            let scope = quote_spanned!(*span=> #items #(#declared = #values;)* let (figure, limit): (usize, usize) = (#figure, #limit););
            let row = quote_spanned!(*span=> type Row = #core::Row<{ #scope let _ = limit; figure }, { #scope let _ = figure; limit }, { #scope (#holds) as usize }>;);
            self.chain.implement(quote!(), quote!(#table<#({ #values }),*>), quote!(#core::Pass), row);
        }
        let row = [(); 3].map(|()| self.chain.fresh_size());
        self.chain.require(&subject, &table, quote!(#(#arguments),*), quote!(Row = #core::Row<#(#row),*>));
        let text =
            message(format!("{}{{FIGURE}}{between}{{LIMIT}}{after}", verbatim(before)), "with these const arguments");
        let check = self.chain.declare(
            &subject,
            "limit",
            quote!(const FIGURE: usize, const LIMIT: usize, const HOLDS: usize),
            quote!(),
            text,
        );
        for holds in [1usize, 2] {
            self.chain.implement(
                quote!(const __F: usize, const __L: usize),
                quote!(#check<__F, __L, #holds>),
                quote!(#core::Pass),
                quote!(),
            );
        }
        self.chain.require(&subject, &check, quote!(#(#row),*), quote!());
    }

    /// The first check on a tensor or shape, which also gives the way to pass it on.
    fn take_apart(&mut self, param: &'a Param, passed: &mut (TokenStream, TokenStream)) -> Argument<'a> {
        let (core, ident, ty) = (&self.kernel.core, &param.ident, self.chain.fresh());
        let subject = Subject { ty: ty.clone(), span: ident.span(), name: param.name.clone() };
        let title = format!("argument `{}` of `{}`", verbatim(&param.name), self.kernel.name);
        let note = Some("in generic code, bound element types with `Element` or `Float`, dimensions with `Dim` and roles with `Role`".to_owned());
        let (bound, parts, text, borrow) = match param.tensor().map(|tensor| tensor.writes) {
            Some(false) => (
                quote!(AsView),
                quote!(PartsOf),
                message(format!("{title} must be a tensor or a view, but is `{{Found}}`"), "not a tensor"),
                quote!(&),
            ),
            Some(true) => {
                let label = "expected a `Tensor` or a `ViewMut`; a `View`, such as a broadcast, is read-only";
                (
                    quote!(AsViewMut),
                    quote!(PartsOf),
                    message(format!("{title} is an output, but `{{Found}}` can't be written"), label),
                    quote!(&mut),
                )
            }
            None => (
                quote!(Shape),
                quote!(ShapeParts),
                message(format!("{title} must be a shape, but is `{{Found}}`"), "expected a tuple of dimensions"),
                quote!(),
            ),
        };
        let pass = if param.tensor().is_some() { quote!(tensor_arg) } else { quote!(shape_arg) };
        let members = quote!(type Parts; fn pass(argument: &Found) -> #core::Arg<'_>;);
        let check = self.chain.declare(&subject, "kind", quote!(Found), members, Message { note, ..text });
        let members = quote! {
            type Parts = #core::#parts<__T>;
            #[inline]
            fn pass(argument: &__T) -> #core::Arg<'_> { #core::#pass(argument) }
        };
        self.chain.implement(quote!(__T: #core::#bound), quote!(#check<__T>), quote!(#core::Pass), members);
        let [element, shape, role, layout, innermost] = [(); 5].map(|()| self.chain.fresh());
        let path = self.chain.require(
            &subject,
            &check,
            ty.clone(),
            quote!(Parts = (#element, #shape, #role, #layout, #innermost)),
        );
        let value = if param.tensor().is_some() { quote!(#ident) } else { quote!(&#ident) };
        *passed = (quote_spanned!(param.ty.span()=> #borrow #ty), quote!(#path::pass(#value)));
        Argument { param, subject, title, element, shape, role, layout, innermost }
    }

    /// Requires `found` to be what the signature writes as `written`. `explain` is given the
    /// argument that settled it, if it is a generic.
    fn agree(
        &mut self,
        argument: &Argument<'_>,
        what: &str,
        found: &TokenStream,
        written: &Type,
        explain: impl FnOnce(Option<&str>) -> Message,
    ) {
        let generic = type_ident(written).filter(|ident| self.kernel.generics.find(ident).is_some()).map(name_of);
        let generic = generic.or_else(|| self.kernel.generics.needs_arguments(written).then(|| spell_type(written)));
        let earlier = self
            .settled
            .iter()
            .find(|settled| Some(&settled.0) == generic.as_ref())
            .map(|settled| verbatim(&settled.1.name));
        let subject = Subject { span: written.span(), ..argument.subject.clone() };
        self.chain.same(
            &subject,
            what,
            [found, &written.to_token_stream(), &argument.shape],
            explain(earlier.as_deref()),
        );
        self.settled.extend(generic.filter(|_| earlier.is_none()).map(|name| (name, subject)));
    }

    fn role(&mut self, argument: &Argument<'_>) {
        let (Some(tensor), title) = (argument.param.tensor(), &argument.title) else { return };
        match &tensor.role {
            Some(role) => self.agree(argument, "role", &argument.role, role, |earlier| match earlier {
                Some(other) => message(
                    format!("{title} must have the role of `{other}`, `{{Expected}}`, but has `{{Found}}`"),
                    "give both one role",
                ),
                None => message(
                    format!("{title} must have role `{{Expected}}`, but has `{{Found}}`"),
                    "are two arguments swapped? If not, use `.with_role({Expected})` where it is made",
                ),
            }),
            None if tensor.writes => {
                let (core, label) = (
                    &self.kernel.core,
                    "name that role in the signature, make it generic, or give the tensor its role afterwards",
                );
                let text = message(
                    format!("{title} is an output without a role, but this tensor has role `{{Found}}`"),
                    label,
                );
                self.chain.same(&argument.subject, "role", [&argument.role, &quote!(#core::Plain), &quote!(())], text);
            }
            None => {}
        }
    }

    fn shape_and_element(&mut self, argument: &Argument<'_>) {
        let (Some(Shape { ty, dims }), title) = (argument.param.shape(), &argument.title) else { return };
        let written = verbatim(&spell_type(ty));
        if let Some(dims) = dims {
            let found: Vec<_> = dims.iter().map(|_| self.chain.fresh()).collect();
            let text = message(
                format!("{title} must have rank {}, but has shape `{{Found}}`", dims.len()),
                format!("expected a shape like `{written}`"),
            );
            self.chain.same(
                &Subject { span: ty.span(), ..argument.subject.clone() },
                "rank",
                [&argument.shape, &quote!((#(#found,)*)), &quote!(())],
                text,
            );
            for (axis, (dim, found)) in dims.iter().zip(&found).enumerate() {
                let label = format!("this has shape `{{Context}}`, and the kernel takes `{written}`");
                let note = Some(
                    "is it transposed, or swapped with another argument? `with_dims` renames dimensions".to_owned(),
                );
                self.agree(argument, "dimension", found, dim, |earlier| {
                    let source = earlier
                        .map(|other| format!(", as `{}` is in `{other}`", verbatim(&spell_type(dim))))
                        .unwrap_or_default();
                    Message {
                        headline: format!("axis {axis} of {title} must be `{{Expected}}`{source}, but is `{{Found}}`"),
                        label,
                        note,
                    }
                });
            }
        } else {
            self.agree(argument, "shape", &argument.shape, ty, |earlier| {
                let source = earlier.map(|other| format!(", as `{other}` has")).unwrap_or_default();
                message(
                    format!("{title} must have shape `{{Expected}}`{source}, but has `{{Found}}`"),
                    "`with_dims` renames dimensions",
                )
            });
        }
        if let Some(tensor) = argument.param.tensor() {
            self.agree(argument, "element", &argument.element, &tensor.element, |earlier| {
                let source = earlier.map(|other| format!(", as `{other}` does")).unwrap_or_default();
                message(
                    format!("{title} must hold `{{Expected}}`{source}, but holds `{{Found}}`"),
                    "convert it with `.cast::<{Expected}>()?`",
                )
            });
        }
    }

    fn element_class(&mut self, generic: &Generic) {
        let (kernel, core) = (self.kernel, &self.kernel.core);
        let Some((_, subject)) =
            self.settled.iter().find(|settled| generic.class == Class::Element && generic.ident == settled.0).cloned()
        else {
            return;
        };
        let bounds = bound_names(&kernel.generics.full, &generic.ident);
        let classes = [
            ("Float", "floats", "f32 or f16"),
            ("Int", "integers", "i32 or u32"),
            ("Number", "numbers", "f32, f16, i32 or u32"),
        ];
        let Some((class, plural, members)) =
            classes.into_iter().find(|class| bounds.iter().any(|bound| bound == class.0))
        else {
            return;
        };
        let headline = format!(
            "argument `{}` of `{}` must hold {plural}, but holds `{{Found}}`",
            verbatim(&subject.name),
            kernel.name
        );
        let note = Some(format!("convert a tensor with `cast`; a type parameter needs the bound `{class}`"));
        let check = self.chain.declare(
            &subject,
            "class",
            quote!(Found),
            quote!(),
            Message { headline, label: format!("expected {members}"), note },
        );
        let class = quote::format_ident!("{class}");
        self.chain.implement(
            quote!(__T: #core::#class),
            quote!(#check<__T>),
            quote!(<__T as #core::Member<#core::class::#class>>::Ok),
            quote!(),
        );
        self.chain.require(&subject, &check, generic.argument(), quote!());
    }

    fn lines(&mut self, argument: &Argument<'_>) {
        let Some(Tensor { line_size: Some(size), item, shape, .. }) = argument.param.tensor() else { return };
        let (core, title, subject) =
            (&self.kernel.core, &argument.title, Subject { span: item.span(), ..argument.subject.clone() });
        let text = message(
            format!("{title} is taken in lines, so its rows must be contiguous"),
            "this view is strided; copy it with `.contiguous()?`",
        );
        let check = self.chain.declare(&subject, "layout", quote!(Found), quote!(), text);
        self.chain.implement(
            quote!(__T: #core::HasRows),
            quote!(#check<__T>),
            quote!(<__T as #core::Member<#core::class::Rows>>::Ok),
            quote!(),
        );
        self.chain.require(&subject, &check, argument.layout.clone(), quote!());

        let last = shape.dims.as_ref().and_then(|dims| dims.last()).unwrap_or(&shape.ty);
        let key = format!("{} in {}", spell_type(last), spell(size));
        if integer(size) == Some(1) || self.settled.iter().any(|settled| settled.0 == key) {
            return;
        }
        self.settled.push((key, subject.clone()));
        let text = message(
            format!(
                "{title} is taken in lines of {{SIZE}}, but its innermost dimension `{{Found}}` is not known to be a multiple of {{SIZE}}"
            ),
            "use a line size that divides it; generic code needs the bound `{Found}: MultipleOf<{SIZE}>`",
        );
        let check = self.chain.declare(
            &subject,
            "lines",
            quote!(Found, const SIZE: usize),
            quote!(
                const FITS: ();
            ),
            text,
        );
        let pieces = [
            format!("{title} has an innermost extent of "),
            ", which is not a multiple of its line size, ".to_owned(),
            "; use a line size that divides it".to_owned(),
        ];
        let fits = quote_spanned! {item.span()=>
            const FITS: () = if let ::core::option::Option::Some(extent) = <__T as #core::Dim>::FIXED {
                if extent % __L != 0 {
                    ::core::panic!("{}", #core::Message::new([#(#pieces),*], [extent, __L]).as_str());
                }
            };
        };
        self.chain.implement(
            quote!(__T: #core::Dim + #core::MultipleOf<__L>, const __L: usize),
            quote!(#check<__T, __L>),
            quote!(#core::Pass),
            fits,
        );
        let innermost = &argument.innermost;
        let path = self.chain.require(&subject, &check, quote!(#innermost, { #size }), quote!());
        self.assertions.push(quote!(#path::FITS));
    }

    fn scalar(&mut self, param: &Param) -> (TokenStream, TokenStream) {
        let (core, ident, written) = (&self.kernel.core, &param.ident, &param.ty);
        let earlier = self
            .settled
            .iter()
            .find(|settled| type_ident(written).is_some_and(|name| *name == settled.0))
            .map(|settled| verbatim(&settled.1.name));
        let Some(other) = earlier.filter(|_| self.kernel.generics.class_of(written) == Some(Class::Element)) else {
            let codec = codec(core, written);
            return (written.to_token_stream(), quote!(#codec.arg(&#ident)));
        };
        let subject = Subject { ty: self.chain.fresh(), span: written.span(), name: param.name.clone() };
        let text = message(
            format!(
                "argument `{}` of `{}` must be a `{{Expected}}`, as `{other}` holds, but is `{{Found}}`",
                verbatim(&param.name),
                self.kernel.name
            ),
            "`{Expected}::from_f32(..)` converts a number",
        );
        let check = self.chain.declare(
            &subject,
            "type",
            quote!(Found, Expected),
            quote!(fn pass(argument: &Found) -> #core::Arg<'_>;),
            text,
        );
        let pass = quote!(#[inline] fn pass(argument: &__T) -> #core::Arg<'_> { #core::codec::<__T>().arg(argument) });
        self.chain.implement(quote!(__T: #core::DeviceValue), quote!(#check<__T, __T>), quote!(#core::Pass), pass);
        let decoy = quote!(fn pass(_: &#core::Never) -> #core::Arg<'_> { #core::unreached() });
        self.chain.implement(quote!(), quote!(#check<#core::Never, #core::Pass>), quote!(#core::Never), decoy);
        let ty = subject.ty.clone();
        let path = self.chain.require(&subject, &check, quote!(#ty, #written), quote!());
        (ty, quote!(#path::pass(&#ident)))
    }
}
