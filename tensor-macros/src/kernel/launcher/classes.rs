//! The check that a tensor's elements meet the bound of their type parameter.

use quote::{ToTokens, format_ident, quote};
use syn::{GenericParam, TypeParamBound};

use super::Launcher;
use super::chain::{Message, Subject};
use crate::kernel::bounds::{bound_names, bounds};
use crate::kernel::generics::{Class, Generic};
use crate::support::{mentions, type_ident};

/// Each bound of the prelude, in words, and with its members.
const IN_PRELUDE: [(&str, &str, &str); 3] = [
    ("Float", "floats", "f32, f16 or bf16"),
    ("Int", "integers", "i32 or u32"),
    ("Number", "numbers", "f32, f16, bf16, F64, i32 or u32"),
];

/// The same for `numbers`. A user's own trait may have such a name, so the written path is checked.
const IN_NUMBERS: [(&str, &str, &str); 3] = [
    ("Real", "floats", "f32, f16 or bf16"),
    ("Integer", "integers", "an integer of 8 to 64 bits"),
    ("Numeric", "numbers", "a float or an integer"),
];

impl Launcher<'_> {
    pub(super) fn element_class(&mut self, generic: &Generic) {
        let Some(subject) = self
            .settler(&generic.name())
            .filter(|_| generic.class == Class::Element)
            .cloned()
        else {
            return;
        };
        let (core, full) = (&self.kernel.core, &self.kernel.generics.full);
        let names = bound_names(full, &generic.ident);
        let mut classes = IN_PRELUDE.iter().chain(&IN_NUMBERS);
        let Some(&(class, plural, members)) =
            classes.find(|class| names.iter().any(|name| name == class.0))
        else {
            return;
        };
        let title = self.title(&subject.name);
        let message = |headline: &str, label: String| {
            Message::new(
                format!("{title} must hold {headline}, but holds `{{Found}}`"),
                label,
            )
            .with_note(format!(
                "convert a tensor with `cast`; a type parameter needs the bound `{class}`"
            ))
        };
        let usual = message(plural, format!("expected {members}"));
        let name = format_ident!("{class}");
        let (bound, message) = match class {
            "Float" | "Number" if names.len() == 1 && self.stands_alone(generic) => {
                return self.stand_in(&subject, generic, class, usual);
            }
            "Float" | "Number" => {
                let (members, wider) = match class {
                    "Float" => ("f32 or f16", "Real"),
                    _ => ("f32, f16, F64, i32 or u32", "Numeric"),
                };
                let label = format!("for bf16, the kernel's bound must be `numbers::{wider}`");
                (quote!(#core::#name), message(members, label))
            }
            "Int" => (quote!(#core::#name), usual),
            _ => {
                let mut written = bounds(full, &generic.ident).into_iter();
                let Some(bound) = written.find(|bound| is_bare(bound, class)) else {
                    return;
                };
                (bound.to_token_stream(), usual)
            }
        };
        self.chain
            .bounded(&subject, "class", &generic.argument(), bound, message);
    }

    /// Whether nothing but tensors and plain scalars depends on which type `generic` is.
    fn stands_alone(&self, generic: &Generic) -> bool {
        let full = &self.kernel.generics.full;
        let is_it = |name: &syn::Ident| *name == generic.ident;
        let in_params = full.params.iter().any(|param| match param {
            GenericParam::Type(param) => mentions(&param.bounds, &is_it),
            _ => false,
        });
        let mut clauses = full.where_clause.iter().flat_map(|all| &all.predicates);
        let in_clauses = clauses.any(|clause| match clause {
            syn::WherePredicate::Type(clause) => {
                mentions(&clause.bounds, &is_it)
                    || mentions(&clause.bounded_ty, &is_it)
                        && type_ident(&clause.bounded_ty).is_none()
            }
            _ => false,
        });
        !(generic.keeps_bounds || in_params || in_clauses)
    }

    /// Takes `bf16` too, by making the kernel for a type that stands in for it.
    fn stand_in(&mut self, subject: &Subject, generic: &Generic, class: &str, message: Message) {
        let (core, taken) = (&self.kernel.core, format_ident!("TakenAs{class}"));
        let chain = &mut self.chain;
        let check = chain.declare(
            subject,
            "class",
            quote!(Found),
            quote!(
                type As;
            ),
            message,
        );
        let real = quote!({ type As = <__T as #core::#taken>::As; });
        let none = quote!({
            type As = ();
        });
        chain.accept(&check, quote!(__T: #core::#taken), quote!(__T), real);
        chain.decoy(&check, quote!(__T: #core::Impossible), quote!(__T), none);
        let made_for = chain.fresh();
        chain.require(subject, &check, generic.argument(), quote!(As = #made_for));
        self.stand_ins.push((generic.ident.clone(), made_for));
    }
}

/// Whether `bound` is a trait called `name`, with no generic arguments.
fn is_bare(bound: &TypeParamBound, name: &str) -> bool {
    let TypeParamBound::Trait(bound) = bound else {
        return false;
    };
    let last = bound.path.segments.last();
    last.is_some_and(|last| last.ident == name && last.arguments.is_none())
}
