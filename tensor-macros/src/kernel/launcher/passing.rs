//! The checks that let an argument be passed on: that it is a tensor, a shape or the right scalar.

use quote::{ToTokens, quote};
use syn::spanned::Spanned;

use super::chain::{Message, Subject, respan, verbatim};
use super::{Argument, Launcher, Passed};
use crate::derive_value::codec;
use crate::kernel::generics::Class;
use crate::kernel::params::{Kind, Param};
use crate::kernel::structs::Struct;
use crate::kernel::tensor_type::is_number;
use crate::support::{ends, spell_type, type_ident};

impl<'a> Launcher<'a> {
    /// The first check on a tensor or shape. It names the parts that the later checks are about.
    pub(super) fn take_apart(&mut self, param: &'a Param, passed: &mut Passed) -> Argument<'a> {
        let core = &self.kernel.core;
        let ident = &param.ident;
        let title = self.title(&param.name);
        let tensor = param.tensor();
        let is_optional = tensor.is_some_and(|tensor| tensor.is_optional);
        // `None` tells nothing of its type, so the checks must be able to settle each part of it.
        let ty = if is_optional {
            let parts = [(); 3].map(|()| self.chain.fresh());
            let ty = match tensor.is_some_and(|tensor| tensor.strided) {
                true => quote!(#core::View<'__view, #(#parts),*>),
                false => quote!(#core::Tensor<#(#parts),*>),
            };
            respan(ty, param.ty.span())
        } else {
            self.chain.fresh()
        };
        let subject = Subject {
            ty: ty.clone(),
            span: ident.span(),
            name: param.name.clone(),
        };
        let writes = param.tensor().map(|tensor| tensor.writes);
        let (bound, borrow, headline, label) = match writes {
            Some(false) => (
                quote!(AsView),
                quote!(&),
                "is an input, and can't be",
                "expected a `Tensor` or a `View`",
            ),
            Some(true) => (
                quote!(AsViewMut),
                quote!(&mut),
                "is an output, and can't be",
                "expected a `Tensor` or a `ViewMut`; a `View`, such as a broadcast, is read-only",
            ),
            None => (
                quote!(Shape),
                quote!(),
                "is a shape, and can't be",
                "expected a tuple of dimensions",
            ),
        };
        // A tensor of structs fails here too, where the kernel takes numbers.
        let number = tensor.and_then(|tensor| type_ident(&tensor.element));
        let label = match number.filter(|name| is_number(name)) {
            Some(number) if writes == Some(false) => format!("{label} of `{number}`"),
            _ => label.to_owned(),
        };
        let mut message = Message::new(format!("{title} {headline} `{{Found}}`"), label);
        // rustc suggests borrowing a scalar that stands in a tensor's place, which leads here.
        if self
            .kernel
            .params
            .iter()
            .any(|other| matches!(other.kind, Kind::Scalar))
        {
            message = message.with_note("is it swapped with a scalar argument?");
        }
        if writes.is_some() {
            message =
                message.with_note("a `Result` needs `?`, and host data needs `Tensor::from_slice`");
        }
        let message = message.with_note(
            "generic code must bound its element types with `Element`, dimensions with `Dim` and roles with `Role`",
        );
        let (parts, pass, value) = match writes {
            Some(_) => (quote!(PartsOf), quote!(tensor_arg), quote!(#ident)),
            None => (quote!(ShapeParts), quote!(shape_arg), quote!(&#ident)),
        };
        let members =
            quote!(type Parts; fn pass(_: &Found) -> #core::Arg<'_> { #core::unreached() });
        // The kind of a type that may be a struct says which tensors there are of it.
        let written = tensor.filter(|tensor| tensor.may_hold_structs);
        let written = written.map(|tensor| &tensor.item);
        let (params, declared, arguments, accepted) = match written {
            Some(_) => {
                let kind = quote!(<__W as #core::Storable>::Kind);
                let bound = if writes == Some(true) {
                    quote!(PassesMut)
                } else {
                    quote!(Passes)
                };
                let accepted = quote!(where __T: #core::#bound<#kind> {
                    type Parts = <__T as #core::Passes<#kind>>::Parts;
                    #[inline]
                    fn pass(__argument: &__T) -> #core::Arg<'_> { #core::Passes::<#kind>::arg(__argument) }
                });
                (
                    quote!(Found, Written),
                    quote!(__W: #core::Storable),
                    quote!(__T, __W),
                    accepted,
                )
            }
            None => {
                let accepted = quote!(where __T: #core::#bound {
                    type Parts = #core::#parts<__T>;
                    #[inline]
                    fn pass(__argument: &__T) -> #core::Arg<'_> { #core::#pass(__argument) }
                });
                (quote!(Found), quote!(), quote!(__T), accepted)
            }
        };
        let check = self
            .chain
            .declare(&subject, "kind", params, members, message);
        self.chain
            .accept(&check, quote!(__T, #declared), arguments.clone(), accepted);
        let nothing = quote!({
            type Parts = ();
        });
        self.chain.decoy(
            &check,
            quote!(__T: #core::Impossible, #declared),
            arguments,
            nothing,
        );
        let element = self.part(&subject, tensor.map(|tensor| &tensor.element));
        let shape = self.part(&subject, param.shape().map(|shape| &shape.ty));
        let role = self.part(&subject, tensor.and_then(|tensor| tensor.role.as_ref()));
        let [layout, innermost] = [(); 2].map(|()| self.chain.fresh());
        let parts = quote!(Parts = (#element, #shape, #role, #layout, #innermost));
        let written = written.into_iter();
        let path = self
            .chain
            .require(&subject, &check, quote!(#ty #(, #written)*), parts);
        // Only a parameter that is written as a reference reborrows, so rustc itself reports a missing
        // `&` or `mut`. It then shows this parameter as the user wrote it.
        let (first, last) = ends(&param.ty);
        let (borrow, ty) = (respan(borrow, first), respan(ty, last));
        *passed = if is_optional {
            Passed {
                ty: respan(quote!(::core::option::Option<#borrow #ty>), first),
                value: quote!(#value.map_or_else(#core::absent, #path::pass)),
            }
        } else {
            Passed {
                ty: quote!(#borrow #ty),
                value: quote!(#path::pass(#value)),
            }
        };
        Argument {
            param,
            subject,
            title,
            element,
            shape,
            role,
            layout,
            innermost,
        }
    }

    /// A struct of tensors has its written type. If it `settles` its generics, messages say so.
    pub(super) fn fields(&mut self, param: &Param, fields: &Struct, settles: bool) -> Passed {
        let Param {
            ident, ty, name, ..
        } = param;
        let subject = Subject {
            ty: quote!(()),
            span: ty.span(),
            name: name.clone(),
        };
        for (generic, _) in fields.uses(&self.kernel.generics.full) {
            if settles {
                self.settled.push((spell_type(generic), subject.clone()));
            }
        }
        let proof = fields.proof(&self.kernel.core);
        Passed {
            ty: ty.to_token_stream(),
            value: quote!(#proof.arg(#ident)),
        }
    }

    /// A scalar has its written type, unless that is the element type of a tensor.
    pub(super) fn scalar(&mut self, param: &Param) -> Passed {
        let (core, ident, written) = (&self.kernel.core, &param.ident, &param.ty);
        let is_element = self.kernel.generics.class_of(written) == Some(Class::Element);
        let Some(other) = self.settler(&spell_type(written)).filter(|_| is_element) else {
            let codec = codec(core, written);
            return Passed {
                ty: written.to_token_stream(),
                value: quote!(#codec.arg(&#ident)),
            };
        };
        let (title, other) = (self.title(&param.name), verbatim(&other.name));
        let message = Message::new(
            format!("{title} must be `{{Expected}}`, as `{other}` holds, but is `{{Found}}`"),
            "`{Expected}::from_f32(..)` makes a float, and `as` an integer",
        );
        let (span, ty) = (written.span(), self.chain.fresh());
        let subject = Subject {
            ty: ty.clone(),
            span,
            name: param.name.clone(),
        };
        let members = quote!(fn pass(_: &Found) -> #core::Arg<'_> { #core::unreached() });
        let check = self
            .chain
            .declare(&subject, "type", quote!(Found, Expected), members, message);
        let pass = quote!({ #[inline] fn pass(__argument: &__T) -> #core::Arg<'_> { #core::codec::<__T>().arg(__argument) } });
        self.chain.accept(
            &check,
            quote!(__T: #core::DeviceValue),
            quote!(__T, __T),
            pass,
        );
        self.chain.decoy(
            &check,
            quote!(),
            quote!(#core::Never, #core::Pass),
            quote!({}),
        );
        let path = self
            .chain
            .require(&subject, &check, quote!(#ty, #written), quote!());
        Passed {
            ty: respan(ty, span),
            value: quote!(#path::pass(&#ident)),
        }
    }
}
