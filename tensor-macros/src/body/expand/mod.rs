//! Writes a checked function out, as Rust for rustc and as a syntax tree for lowering.
//!
//! The checked code keeps the user's own types, patterns and control flow, so most errors are
//! rustc's usual ones. Where the syntax tree needs a type or a callee, the checked code feeds a probe.

mod barriers;
mod blocks;
mod checked;
mod probes;
mod syntax;

use proc_macro2::TokenStream;
use quote::quote;
use syn::Ident;

pub use barriers::Guard;

use super::check::Checks;
use super::tree::{Call, Context, Function, Kind, SharedArray};
use crate::support::{Core, has_error};
use barriers::Barriers;

pub struct Translation {
    /// Items declared in the body, moved to its top.
    pub items: Vec<TokenStream>,
    pub probes: Vec<Ident>,
    pub checked: TokenStream,
    /// The constants of `Source` that hold the syntax tree.
    pub function: TokenStream,
    pub constants: Vec<TokenStream>,
    /// Whether a call waits at a barrier, and whether its result varies.
    pub effects: TokenStream,
    /// For each parameter, whether it decides who reaches a barrier.
    pub guards: Vec<Guard>,
    pub shared: Vec<SharedArray>,
    /// The optional hardware that the body names.
    pub features: Vec<&'static str>,
    /// Whether a mistake made the translation skip some of the body.
    pub is_broken: bool,
}

pub fn expand(core: &Core, function: &Function, checks: &Checks<'_>) -> Translation {
    let (code, probes) = checked::function(core, checks);
    let (syntax, constants) = syntax::function(core, checks, &probes);
    let barriers = Barriers {
        core,
        probes: &probes,
        uniformity: &checks.uniformity,
    };
    let obligations = match function.header.context {
        Context::BlockKernel => blocks::obligations(core, function, &probes),
        context => barriers.obligations(context),
    };
    let mut shared = Vec::new();
    let mut features = Vec::new();
    function.body.walk(&mut |expr| {
        if let Kind::Call(call) = &expr.kind {
            shared.extend(call.shared().cloned());
            features.extend(feature(call).filter(|feature| !features.contains(feature)));
        }
    });
    Translation {
        items: function.items.clone(),
        is_broken: matches!(function.body.kind, Kind::Unreadable(_)) || has_error(&code),
        checked: quote! {
            #code
            #[allow(unreachable_code)]
            { #obligations }
        },
        function: syntax,
        constants,
        effects: barriers.effects(),
        guards: barriers.guards(),
        shared,
        features,
        probes: probes.variables(),
    }
}

fn feature(call: &Call) -> Option<&'static str> {
    match call.namesake?.name {
        "add_product" => Some("matrix fragments"),
        name if name.starts_with("subgroup_") => Some("subgroups (emulated where missing)"),
        _ => None,
    }
}
