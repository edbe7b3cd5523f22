//! The API as text: one line for each thing that users can rely on.

use std::collections::HashSet;
use std::path::Path;

use public_api::{Builder, PublicItem};

use crate::Result;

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
    // The prelude repeats the members of all that it re-exports. They are listed once, at the item's own path.
    let (mut lines, mut is_in_prelude) = (Vec::new(), false);
    for item in api.items() {
        let line = item.to_string();
        let has_parent_in = |ids: &HashSet<_>| item.parent_id().is_some_and(|id| ids.contains(&id));
        if has_parent_in(&modules) {
            is_in_prelude = line.contains(" tensor_core::prelude::");
        }
        if is_in_prelude && (!has_parent_in(&modules) || line.contains("::prelude::ops::")) {
            continue;
        }
        // The trait itself says what the functions of its impls are.
        let is_implied = has_parent_in(&trait_impls) && !line.starts_with("pub type");
        if !is_implied && !implemented(item).is_some_and(|name| UNLISTED.contains(&name.as_str())) {
            lines.push(without_crate_name(&line) + "\n");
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

fn without_crate_name(line: &str) -> String {
    // `public-api` leaves the colon out of a bound such as `AsView<Shape: tensor_core::Broadcast>`.
    let mut pieces = line.split("tensor_core::");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let colon = if text.ends_with(char::is_alphanumeric) {
            ": "
        } else {
            ""
        };
        text + colon + piece
    })
}
