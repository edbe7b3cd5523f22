//! Asks rustc whether each call of a block kernel treats the workgroup as one.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::Ident;

use super::probes::Probes;
use crate::body::tree::{Function, Kind};
use crate::intrinsics::Intrinsic;
use crate::support::Core;

/// The statements that fail to compile if a call waits, varies between invocations, or is another
/// built-in of the hardware's. With none that waits, there is no question of uniformity.
pub fn obligations(core: &Core, function: &Function, probes: &Probes) -> TokenStream {
    let mut code = TokenStream::new();
    function.body.walk(&mut |expr| {
        let (Kind::Call(call), Some(probe)) = (&expr.kind, probes.variable(expr.id)) else {
            return;
        };
        let span = call.name.span();
        let core = core.at(span);
        let hardware = call.namesake.is_some_and(Intrinsic::is_hardware);
        let hardware = hardware.then(|| quote_spanned!(span=> #probe.uses_hardware()));
        let effects = Ident::new("__effects", span);
        code.extend(quote_spanned! {span=>
            let #effects = (#core::effects(#probe), #hardware);
            #core::in_block_kernel(#effects);
        });
    });
    code
}
