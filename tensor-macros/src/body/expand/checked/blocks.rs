//! What the methods of blocks need beyond those of numbers.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Ident;

use super::{Rewriter, parenthesised};
use crate::body::check::Evident;
use crate::body::tree::{Access, Call, Context, Kind, Marker};
use crate::intrinsics::Operands;

impl Rewriter<'_> {
    /// Whether it is surely a constructor of ours. Looking for a twin would repeat each of its
    /// errors.
    pub(super) fn makes_block(&self, call: &Call) -> bool {
        self.facts.function.header.context == Context::BlockKernel
            && call.owner().is_some_and(|owner| owner == "Block")
            && matches!(call.text.as_str(), "full" | "from_fn")
    }

    /// A `#[block]` input has both `load()` and `load(spans)`, which Rust can't give one name.
    pub(super) fn method_name(&self, call: &Call) -> Ident {
        let tensor = call
            .receiver()
            .and_then(|receiver| self.facts.tensor(receiver));
        let is_marked_input = tensor.is_some_and(|(_, tensor)| {
            tensor.marker == Some(Marker::Block) && tensor.access == Access::Read
        });
        if is_marked_input && call.text == "load" && call.listed().is_empty() {
            Ident::new("__load_own", call.name.span())
        } else {
            call.name.clone()
        }
    }

    /// The brackets after the callee, if blocks need something special between them.
    pub(super) fn arguments_of_blocks(
        &mut self,
        call: &Call,
        slot: Option<&Ident>,
    ) -> Option<TokenStream> {
        self.place_of_block(call)
            .or_else(|| self.literal_beside_block(call, slot))
    }

    /// The arguments of a tensor's `load` or `add_block`. An index whose type is still open becomes
    /// a `u32`, or the block's axes would stay unknown to the end of the body.
    fn place_of_block(&mut self, call: &Call) -> Option<TokenStream> {
        let is_ours = self.facts.function.may_use_blocks
            && matches!(call.text.as_str(), "load" | "add_block")
            && self.facts.tensor(call.receiver()?).is_some();
        let (place, rest) = call.listed().split_first().filter(|_| is_ours)?;
        let Kind::Tuple(parts) = &place.kind else {
            return None;
        };
        let parts = Vec::from_iter(parts.iter().map(|part| {
            let code = self.expr(part);
            match self.facts.evident(part) {
                Some(Evident::Literal | Evident::Inferred) => {
                    self.check_with("plain_index", part.site, code)
                }
                _ => code,
            }
        }));
        let place = parenthesised(place.site.first, quote!(#(#parts,)*));
        let rest = self.list(rest);
        Some(parenthesised(call.parens, quote!(#place #(, #rest)*)))
    }

    /// The argument of a call such as `x.max(0.0)`. A block's method takes a block too, so only the
    /// receiver's class in `slot` can say which number the literal is.
    fn literal_beside_block(&mut self, call: &Call, slot: Option<&Ident>) -> Option<TokenStream> {
        let slot =
            slot.filter(|_| self.facts.function.may_use_blocks && call.receiver().is_some())?;
        let [argument] = call.listed() else {
            return None;
        };
        let row = call.namesake?;
        let is_literal = matches!(
            self.facts.evident(argument),
            Some(Evident::Literal | Evident::Inferred)
        );
        (is_literal && row.is_from_std() && row.operands == Operands::Alike).then(|| {
            let code = self.expr(argument);
            let code = self.check_with("settled", argument.site, quote!(#slot, #code));
            parenthesised(call.parens, code)
        })
    }
}
