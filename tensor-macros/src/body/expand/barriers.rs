//! Puts the questions of uniformity to rustc, as bounds on the probes' types.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;

use super::probes::Probes;
use crate::body::check::{Guarded, Obligation, Uniformity, Wait};
use crate::body::library;
use crate::body::tree::{Context, ExprId, Member};
use crate::support::{Core, balanced_tuple};

/// The effects of the calls that a helper's parameter guards.
pub enum Guard {
    Number(TokenStream),
    /// By the key of each field that guards any. Empty for a parameter that guards none.
    Fields(Vec<(u64, TokenStream)>),
}

pub struct Barriers<'a> {
    pub core: &'a Core,
    pub probes: &'a Probes,
    pub uniformity: &'a Uniformity,
}

/// Stands for a field's name in a type.
fn key(member: &Member) -> u64 {
    let name = match member {
        Member::Named(name) => name.clone(),
        Member::At(place) | Member::FromEnd(place) => place.to_string(),
        Member::Between(..) | Member::Length => String::new(),
    };
    library::key(&name)
}

impl Barriers<'_> {
    /// The statements that fail to compile if some invocations would miss a barrier.
    pub fn obligations(&self, context: Context) -> TokenStream {
        let obligations = self.uniformity.obligations.iter();
        let enclosed = self.uniformity.enclosed.iter().map(|wait| {
            let core = self.core.at(wait.span);
            let effect = self.effect(wait, wait.span);
            quote_spanned!(wait.span=> #core::in_closure(#effect);)
        });
        obligations
            .map(|obligation| self.obligation(obligation, context))
            .chain(enclosed)
            .collect()
    }

    fn obligation(&self, obligation: &Obligation, context: Context) -> TokenStream {
        let span = obligation.wait.span;
        let core = self.core.at(span);
        let effect = self.effect(&obligation.wait, span);
        match context {
            Context::EachKernel => quote_spanned!(span=> #core::in_each_kernel(#effect);),
            Context::TraitMethod => quote_spanned!(span=> #core::in_trait_method(#effect);),
            Context::TileKernel | Context::BlockKernel | Context::Helper => {
                let variation = self.each("varies", &core, &obligation.conditions);
                let conditions = Ident::new("__conditions", span);
                quote_spanned! {span=>
                    let #conditions = #variation;
                    #effect.guarded_by(#conditions);
                }
            }
        }
    }

    /// Whether `wait` does wait. A whole call's is placed at `span`.
    fn effect(&self, wait: &Wait, span: Span) -> TokenStream {
        let probe = self.probes.variable(wait.call);
        let Some((place, member)) = &wait.argument else {
            let core = self.core.at(span);
            return quote_spanned!(span=> #core::waits(#probe));
        };
        let span = wait.span;
        let core = self.core.at(span);
        let place = syn::Index {
            index: *place as u32,
            span,
        };
        let whole = quote_spanned!(span=> #core::each_guard(#probe.guards()).#place);
        match member.as_ref().map(key) {
            Some(key) => quote_spanned!(span=> #core::find_field::<#key, _>(#whole).get()),
            None => whole,
        }
    }

    /// A tuple of one effect of each of `exprs`.
    fn each(&self, effect: &str, core: &TokenStream, exprs: &[ExprId]) -> TokenStream {
        let effect = Ident::new(effect, Span::call_site());
        let probes = exprs.iter().filter_map(|&expr| self.probes.variable(expr));
        balanced_tuple(probes.map(|probe| quote!(#core::#effect(#probe))).collect())
    }

    /// Whether a helper waits, and whether its results vary.
    pub fn effects(&self) -> TokenStream {
        let core = self.core.at(Span::call_site());
        let waits = self.each("waits", &core, &self.uniformity.calls);
        let varies = self.each("varies", &core, &self.uniformity.results);
        quote!(#waits, #varies)
    }

    pub fn guards(&self) -> Vec<Guard> {
        let effects = |waits: &[Wait]| {
            balanced_tuple(
                waits
                    .iter()
                    .map(|wait| self.effect(wait, Span::call_site()))
                    .collect(),
            )
        };
        let guards = self.uniformity.guards.iter().map(|guarded| match guarded {
            Guarded::Number(waits) => Guard::Number(effects(waits)),
            Guarded::Fields(fields) => Guard::Fields(
                fields
                    .iter()
                    .map(|(member, waits)| (key(member), effects(waits)))
                    .collect(),
            ),
        });
        guards.collect()
    }
}
