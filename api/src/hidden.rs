//! Tells the names that users can write from those that only show in signatures.
//!
//! rustdoc drops `#[doc(hidden)]` items, but still spells them, and the items of private modules,
//! wherever a public item mentions one. They are no promise, and may be renamed or moved.

use std::collections::HashSet;

const CRATE: &str = "tensor_core::";

/// The path, from the crate's root, of everything that a public module holds.
pub struct Exports(HashSet<String>);

impl Exports {
    /// Each of `lines` declares an item of a module.
    pub fn new(lines: impl Iterator<Item = String>) -> Self {
        let path = |line: String| Some(split_path(line.split_once(CRATE)?.1).0.to_owned());
        Self(lines.filter_map(path).collect())
    }

    /// Whether `path` is an export, or a member of a type or trait that is one.
    fn has(&self, path: &str) -> bool {
        self.0.contains(path)
            || path.rsplit_once("::").is_some_and(|(owner, _)| {
                let name = owner.rsplit("::").next().unwrap_or(owner);
                name.starts_with(char::is_uppercase) && self.has(owner)
            })
    }

    /// `line` without the crate's name, and with `_` for each hidden type or trait.
    pub fn spell(&self, mut line: &str) -> String {
        let mut spelt = String::new();
        while let Some((before, after)) = line.split_once(CRATE) {
            spelt += before;
            // `public-api` leaves the colon out of a bound such as `AsView<Shape: Broadcast>`.
            if spelt.ends_with(char::is_alphanumeric) {
                spelt += ": ";
            }
            let (path, rest) = split_path(after);
            if self.has(path) {
                spelt += path;
                line = rest;
            } else {
                // A run of hidden bounds counts as one.
                match spelt.strip_suffix("_ + ") {
                    Some(first) => spelt.truncate(first.len() + 1),
                    None => spelt.push('_'),
                }
                line = after_generics(rest);
            }
        }
        spelt + line
    }
}

/// Whether a line from [`Exports::spell`] is an `impl` of a hidden trait, or for a hidden type.
pub fn is_hidden_impl(line: &str) -> bool {
    let Some(rest) = line
        .strip_prefix("unsafe ")
        .unwrap_or(line)
        .strip_prefix("impl")
    else {
        return false;
    };
    let head = after_generics(rest)
        .split(" where ")
        .next()
        .unwrap_or_default();
    head.split(" for ")
        .any(|part| part.trim_start_matches([' ', '&']) == "_")
}

/// The path that `text` starts with, and the rest.
fn split_path(text: &str) -> (&str, &str) {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let end = text.find(|c| !is_in_path(c)).unwrap_or(text.len());
    text.split_at(text[..end].trim_end_matches(':').len())
}

/// What follows the `<..>` that `text` starts with, if it does.
fn after_generics(text: &str) -> &str {
    let mut depth = 0;
    for (place, character) in text.char_indices() {
        match character {
            '<' => depth += 1,
            _ if depth == 0 => return &text[place..],
            '>' if !text[..place].ends_with('-') => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return &text[place + 1..];
        }
    }
    ""
}
