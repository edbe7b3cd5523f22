//! Checks on the const arguments of a launch.

use quote::{quote, quote_spanned};
use syn::{Expr, GenericParam};

use super::Launcher;
use super::chain::{Message, Subject, verbatim};
use crate::kernel::generics::{Class, Generic};
use crate::kernel::limits::{Limits, Rule};
use crate::support::spell;

impl Launcher<'_> {
    /// Checks the constants that no tensor or shape has to settle first.
    pub(super) fn constants(&mut self, limits: &Limits) {
        let explicit = self.kernel.generics.explicit();
        for generic in explicit.filter(|generic| generic.is_const()) {
            if let Some(values) = &generic.values {
                self.declared_value(generic, values);
            }
            self.line_size(generic);
        }
        self.tables(limits, false);
    }

    /// Checks the constants that come from a `Fixed` extent, now that the shapes are known.
    pub(super) fn extents(&mut self, limits: &Limits) {
        let inferred = self.kernel.generics.inferred();
        for generic in inferred.filter(|generic| generic.is_const()) {
            self.line_size(generic);
        }
        self.tables(limits, true);
    }

    fn tables(&mut self, limits: &Limits, with_extents: bool) {
        for (rule, places) in &limits.tables {
            let generics: Vec<_> = places
                .iter()
                .map(|&place| &self.kernel.generics.list[place])
                .collect();
            if generics
                .iter()
                .any(|generic| generic.class == Class::Extent)
                == with_extents
            {
                self.table(rule, &generics);
            }
        }
    }

    fn constant_subject(&self, generic: &Generic) -> Subject {
        let core = self.kernel.core.at(generic.ident.span());
        Subject {
            ty: quote!(#core::Check),
            span: generic.ident.span(),
            name: generic.name(),
        }
    }

    fn declared_value(&mut self, generic: &Generic, values: &[Expr]) {
        let GenericParam::Const(syn::ConstParam { ident, ty, .. }) = &generic.param else {
            return;
        };
        let (name, subject) = (&self.kernel.name, self.constant_subject(generic));
        let listed = verbatim(&values.iter().map(spell).collect::<Vec<_>>().join(", "));
        let message = Message::new(
            format!("`{name}` doesn't take {{VALUE}} for `{ident}`"),
            format!("its declared values are {listed}"),
        );
        let check = self.chain.declare(
            &subject,
            "value",
            quote!(const VALUE: #ty),
            quote!(),
            message,
        );
        values.iter().for_each(|value| {
            self.chain
                .accept(&check, quote!(), quote!({ #value }), quote!({}))
        });
        self.chain
            .require(&subject, &check, generic.argument(), quote!());
    }

    /// Checks `generic`, if it is a line size.
    fn line_size(&mut self, generic: &Generic) {
        let params = self.kernel.params.iter();
        let mut sizes = params.filter_map(|param| param.tensor()?.line_size.as_ref());
        if !sizes.any(|size| generic.ident == spell(size)) {
            return;
        }
        let (core, name, subject) = (
            &self.kernel.core,
            &self.kernel.name,
            self.constant_subject(generic),
        );
        let message = Message::new(
            format!("`{name}` can't use line size {{SIZE}}"),
            "the line sizes are 1, 2, 4 and 8",
        )
        .with_note("code that is generic over the size needs the bound `Lanes<L>: SupportedLine`");
        let check = self.chain.declare(
            &subject,
            "line_size",
            quote!(const SIZE: usize),
            quote!(),
            message,
        );
        let (params, lanes) = (quote!(const __L: usize), quote!(#core::Lanes<__L>));
        self.chain.accept(
            &check,
            params.clone(),
            quote!(__L),
            quote!(where #lanes: #core::SupportedLine {}),
        );
        self.chain.decoy(
            &check,
            params,
            quote!(__L),
            quote!(where #lanes: #core::Impossible {}),
        );
        self.chain
            .require(&subject, &check, generic.argument(), quote!());
    }

    /// Works a rule out for every combination of declared values, and checks the launch's own.
    fn table(&mut self, rule: &Rule, generics: &[&Generic]) {
        let (
            core,
            Rule {
                holds,
                message: [before, between, after],
                span,
                ..
            },
        ) = (&self.kernel.core, rule);
        let (declared, arguments): (Vec<_>, Vec<_>) = generics
            .iter()
            .map(|generic| (generic.declared(), generic.argument()))
            .unzip();
        let subject = self.constant_subject(generics[0]).at(*span);
        let table = self.chain.declare(
            &subject,
            "table",
            quote!(#(#declared),*),
            quote! { type Row; },
            Message::default(),
        );
        let bindings = rule.bindings();
        for values in combinations(generics) {
            let scope = quote_spanned!(*span=> #(#declared = #values;)* #bindings);
            let row = quote_spanned! {*span=> {
                type Row = #core::Row<{ #scope (__figure, __limit).0 }, { #scope (__figure, __limit).1 }, { #scope (#holds) as usize }>;
            }};
            self.chain
                .accept(&table, quote!(), quote!(#({ #values }),*), row);
        }
        let row = [(); 3].map(|()| self.chain.fresh_size());
        self.chain.require(
            &subject,
            &table,
            quote!(#(#arguments),*),
            quote!(Row = #core::Row<#(#row),*>),
        );

        let headline = format!("{}{{FIGURE}}{between}{{LIMIT}}{after}", verbatim(before));
        let params = quote!(const FIGURE: usize, const LIMIT: usize, const HOLDS: usize);
        let check = self.chain.declare(
            &subject,
            "limit",
            params,
            quote!(),
            Message::new(headline, "with these const arguments"),
        );
        let params = quote!(const __F: usize, const __L: usize);
        self.chain
            .accept(&check, params.clone(), quote!(__F, __L, 1), quote!({}));
        self.chain
            .decoy(&check, params, quote!(__F, __L, 2), quote!({}));
        self.chain
            .require(&subject, &check, quote!(#(#row),*), quote!());
    }
}

fn combinations<'a>(generics: &[&'a Generic]) -> Vec<Vec<&'a Expr>> {
    generics.iter().fold(vec![Vec::new()], |earlier, generic| {
        let values = generic.values.iter().flatten();
        values
            .flat_map(|value| {
                earlier
                    .iter()
                    .map(move |start| [start.clone(), vec![value]].concat())
            })
            .collect()
    })
}
