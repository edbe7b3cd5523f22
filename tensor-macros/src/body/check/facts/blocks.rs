//! The facts of the calls that give blocks and spans.

use super::{Facts, Indices, Summary};
use crate::body::tree::{Call, Kind};

impl Facts<'_> {
    /// `None` for any other call. Nothing is assumed of the result, so a namesake is as well
    /// served.
    pub(super) fn block_call(&mut self, call: &Call) -> Option<Summary> {
        let is_ours = match &*call.text {
            "load" | "spans" | "map_indexed" => call.receiver().is_some(),
            "from_fn" => call.arguments.len() == 2,
            _ => false,
        };
        if !is_ours || !self.function.may_use_blocks {
            return None;
        }
        let holding_indices = Summary {
            indices: Indices::MayHold,
            ..Summary::default()
        };
        for argument in &call.arguments {
            match &argument.kind {
                // Its last parameter has an element's typed indices.
                Kind::Closure(closure) if call.text != "load" => {
                    for (place, (binding, _)) in (1..).zip(&closure.params) {
                        let is_last = place == closure.params.len();
                        let summary = if is_last {
                            holding_indices
                        } else {
                            Summary::default()
                        };
                        self.bind(&binding.pattern, &summary.into());
                    }
                    self.value(&closure.body);
                }
                _ => drop(self.value(argument)),
            }
        }
        Some(match &*call.text {
            "spans" => holding_indices,
            _ => Summary::default(),
        })
    }
}
