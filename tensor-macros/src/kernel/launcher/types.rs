//! Checks on the parts of a tensor's type: its role, shape, elements and lines.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::chain::{Message, Subject, verbatim};
use super::{Argument, Launcher};
use crate::kernel::generics::{Class, Generic};
use crate::kernel::tensor_type::{Shape, Tensor};
use crate::support::{integer, spell, spell_type, type_ident};

impl Launcher<'_> {
    /// Names a part of an argument's type. A generic that nothing has settled yet names it itself,
    /// which saves a check that couldn't fail.
    pub(super) fn part(&mut self, subject: &Subject, written: Option<&Type>) -> TokenStream {
        let generic = written
            .and_then(type_ident)
            .and_then(|name| Some((name, self.kernel.generics.find(name)?)));
        let is_free = |generic: &Generic| {
            generic.class != Class::Explicit
                && !generic.keeps_bounds
                && self.settler(&generic.name()).is_none()
        };
        let Some((name, generic)) = generic.filter(|(_, generic)| is_free(generic)) else {
            return self.chain.fresh();
        };
        self.settled.push((generic.name(), subject.at(name.span())));
        name.to_token_stream()
    }

    /// Requires `found` to be what the signature writes as `written`. If that is a generic, `explain`
    /// is given the argument that settled it.
    fn agree(
        &mut self,
        argument: &Argument<'_>,
        what: &str,
        found: &TokenStream,
        written: &Type,
        explain: impl FnOnce(Option<&str>) -> Message,
    ) {
        if spell(found) == spell(written) {
            return;
        }
        let generics = &self.kernel.generics;
        let is_generic = type_ident(written).is_some_and(|name| generics.find(name).is_some())
            || generics.needs_arguments(written);
        let (name, subject) = (spell_type(written), argument.subject.at(written.span()));
        let earlier = self.settler(&name).map(|other| verbatim(&other.name));
        self.chain.same(
            &subject,
            what,
            [found, &written.to_token_stream(), &argument.shape],
            explain(earlier.as_deref()),
        );
        if is_generic && earlier.is_none() {
            self.settled.push((name, subject));
        }
    }

    pub(super) fn role(&mut self, argument: &Argument<'_>) {
        let (Some(tensor), title) = (argument.param.tensor(), &argument.title) else {
            return;
        };
        match &tensor.role {
            Some(role) => self.agree(argument, "role", &argument.role, role, |earlier| match earlier {
                Some(other) => Message::new(
                    format!("{title} must have the role of `{other}`, `{{Expected}}`, but has `{{Found}}`"),
                    "give both one role",
                ),
                None => Message::new(
                    format!("{title} must have role `{{Expected}}`, but has `{{Found}}`"),
                    "are two arguments swapped? If not, use `.with_role({Expected})` where it is made",
                ),
            }),
            None if tensor.writes || tensor.is_optional => {
                let what = if tensor.writes { "an output" } else { "an optional tensor" };
                let message = Message::new(
                    format!("{title} is {what} without a role, but this tensor has role `{{Found}}`"),
                    "name that role in the signature, make it generic, or give the tensor its role afterwards",
                );
                let core = &self.kernel.core;
                self.chain.same(
                    &argument.subject,
                    "role",
                    [&argument.role, &quote!(#core::Plain), &quote!(())],
                    message,
                );
            }
            None => {}
        }
    }

    pub(super) fn shape(&mut self, argument: &Argument<'_>) {
        let (Some(Shape { ty, dims }), title) = (argument.param.shape(), &argument.title) else {
            return;
        };
        let Some(dims) = dims else {
            return self.agree(argument, "shape", &argument.shape, ty, |earlier| {
                let source = earlier
                    .map(|other| format!(", as `{other}` has"))
                    .unwrap_or_default();
                let headline =
                    format!("{title} must have shape `{{Expected}}`{source}, but has `{{Found}}`");
                Message::new(headline, "`with_dims` renames dimensions")
            });
        };
        let (written, found): (_, Vec<_>) = (
            verbatim(&spell_type(ty)),
            dims.iter()
                .map(|dim| self.part(&argument.subject, Some(dim)))
                .collect(),
        );
        let message = Message::new(
            format!(
                "{title} must have rank {}, but has shape `{{Found}}`",
                dims.len()
            ),
            format!("expected a shape like `{written}`; `reshape` changes the rank"),
        );
        let shapes = [&argument.shape, &quote!((#(#found,)*)), &quote!(())];
        self.chain
            .same(&argument.subject.at(ty.span()), "rank", shapes, message);
        let suspect = if dims.len() > 1 {
            "transposed, or swapped"
        } else {
            "swapped"
        };
        for (axis, (dim, found)) in dims.iter().zip(&found).enumerate() {
            self.agree(argument, "dimension", found, dim, |earlier| {
                let source = earlier
                    .map(|other| format!(", as `{}` is in `{other}`", verbatim(&spell_type(dim))));
                Message::new(
                    format!(
                        "axis {axis} of {title} must be `{{Expected}}`{}, but is `{{Found}}`",
                        source.unwrap_or_default()
                    ),
                    format!("this has shape `{{Context}}`, and the kernel takes `{written}`"),
                )
                .with_note(format!(
                    "is it {suspect} with another argument? `with_dims` renames dimensions"
                ))
            });
        }
    }

    pub(super) fn element(&mut self, argument: &Argument<'_>) {
        let (Some(tensor), title) = (argument.param.tensor(), &argument.title) else {
            return;
        };
        self.agree(
            argument,
            "element",
            &argument.element,
            &tensor.element,
            |earlier| {
                let source = earlier
                    .map(|other| format!(", as `{other}` does"))
                    .unwrap_or_default();
                let headline =
                    format!("{title} must hold `{{Expected}}`{source}, but holds `{{Found}}`");
                let label = if tensor.may_hold_structs {
                    "is it swapped with another argument? `cast` converts only numbers"
                } else {
                    "convert it with `.cast::<{Expected}>()?`"
                };
                Message::new(headline, label)
            },
        );
    }

    pub(super) fn lines(&mut self, argument: &Argument<'_>) {
        let Some(Tensor {
            line_size: Some(size),
            item,
            shape,
            ..
        }) = argument.param.tensor()
        else {
            return;
        };
        let (core, title, subject) = (
            &self.kernel.core,
            &argument.title,
            argument.subject.at(item.span()),
        );
        let message = Message::new(
            format!("{title} is taken in lines, so its rows must be contiguous"),
            "this view is strided; copy it with `.contiguous()?`",
        );
        self.chain.bounded(
            &subject,
            "layout",
            &argument.layout,
            quote!(#core::HasRows),
            message,
        );

        let last = shape
            .dims
            .as_ref()
            .and_then(|dims| dims.last())
            .unwrap_or(&shape.ty);
        let key = format!("{} in {}", spell_type(last), spell(size));
        if integer(size) == Some(1) || self.settler(&key).is_some() {
            return;
        }
        self.settled.push((key, subject.clone()));
        let message = Message::new(
            format!(
                "{title} is taken in lines of {{SIZE}}, but its innermost dimension `{{Found}}` is not known to be a multiple of {{SIZE}}"
            ),
            "use a line size that divides it; generic code needs the bound `{Found}: MultipleOf<{SIZE}>`",
        );
        let members = quote! { const FITS: () = (); };
        let check = self.chain.declare(
            &subject,
            "lines",
            quote!(Found, const SIZE: usize),
            members,
            message,
        );
        let pieces = [
            format!("{title} has an innermost extent of "),
            ", which is not a multiple of its line size, ".to_owned(),
            "; use a line size that divides it".to_owned(),
        ];
        // rustc names the constant that fails, so it gets a type of its own with a plain name.
        let lines = format_ident!("Lines{}", self.assertions.len());
        self.chain.impls.extend(quote_spanned! {item.span()=>
            struct #lines<__T, const __L: usize>(__T);

            impl<__T: #core::Dim, const __L: usize> #lines<__T, __L> {
                const FIT: () = if let ::core::option::Option::Some(__extent) = <__T as #core::Dim>::FIXED {
                    if __extent % __L != 0 {
                        ::core::panic!("{}", #core::Message::new([#(#pieces),*], [__extent, __L]).as_str());
                    }
                };
            }
        });
        let fits = quote_spanned!(item.span()=> { const FITS: () = #lines::<__T, __L>::FIT; });
        self.chain.accept(
            &check,
            quote!(__T: #core::Dim + #core::MultipleOf<__L>, const __L: usize),
            quote!(__T, __L),
            fits,
        );
        self.chain.decoy(
            &check,
            quote!(__T: #core::Impossible, const __L: usize),
            quote!(__T, __L),
            quote!({}),
        );
        let innermost = &argument.innermost;
        let path = self
            .chain
            .require(&subject, &check, quote!(#innermost, { #size }), quote!());
        self.assertions.push(quote!(#path::FITS));
    }
}
