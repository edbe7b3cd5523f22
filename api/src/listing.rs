//! The API as text: one line for each thing that users can rely on.

use std::collections::HashSet;
use std::path::Path;

use public_api::{Builder, PublicItem};

use crate::Result;
use crate::hidden::{Exports, is_hidden_impl};

/// The auto traits other than `Send` and `Sync`.
const UNLISTED: [&str; 6] = [
    "Freeze",
    "Unpin",
    "UnsafeUnpin",
    "UnwindSafe",
    "RefUnwindSafe",
    "StructuralPartialEq",
];

pub fn of(json: &Path) -> Result<String> {
    let api = Builder::from_rustdoc_json(json).omit_blanket_impls(true).build().map_err(|error| {
        format!("can't read rustdoc's JSON; this toolchain may need another version of `public-api`: {error}")
    })?;
    let trait_impls: HashSet<_> = api
        .items()
        .filter(|item| implemented(item).is_some())
        .map(PublicItem::id)
        .collect();
    let modules: HashSet<_> = api
        .items()
        .filter(|item| item.to_string().starts_with("pub mod "))
        .map(PublicItem::id)
        .collect();
    let exports = Exports::new(
        api.items()
            .filter(|item| item.parent_id().is_some_and(|id| modules.contains(&id)))
            .map(PublicItem::to_string),
    );
    let hidden_impls: HashSet<_> = api
        .items()
        .filter(|item| is_hidden_impl(&exports.spell(&item.to_string())))
        .map(PublicItem::id)
        .collect();
    // The prelude repeats the members of all that it re-exports. They are listed once, at the item's own path.
    let mut lines = Vec::new();
    let mut is_in_prelude = false;
    for item in api.items() {
        let line = item.to_string();
        let has_parent_in = |ids: &HashSet<_>| item.parent_id().is_some_and(|id| ids.contains(&id));
        if has_parent_in(&modules) {
            is_in_prelude = line.contains(" tensor_core::prelude::");
        }
        if is_in_prelude && (!has_parent_in(&modules) || line.contains("::prelude::ops::")) {
            continue;
        }
        if hidden_impls.contains(&item.id()) || has_parent_in(&hidden_impls) {
            continue;
        }
        // The trait itself says what the functions of its impls are.
        let is_implied = has_parent_in(&trait_impls) && !line.starts_with("pub type");
        if !is_implied && !implemented(item).is_some_and(|name| UNLISTED.contains(&name.as_str())) {
            lines.push(exports.spell(&line) + "\n");
        }
    }
    Ok(lines.concat())
}

/// The last part of the trait's path, if the item is an `impl` of one.
fn implemented(item: &PublicItem) -> Option<String> {
    let line = item.to_string();
    let (before, _) = line
        .split_once(" for ")
        .filter(|_| !line.contains("pub "))?;
    before.rsplit("::").next().map(str::to_owned)
}
