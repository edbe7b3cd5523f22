//! Finds the paths that a file names. It reads tokens, so it sees into macros, and past comments and strings.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// One path, with its groups spread out. One into the crate starts with `crate`, however it was written.
pub struct Mention {
    pub path: Vec<String>,
    /// The name that a `use` gives it, or `*`.
    pub name: String,
    /// The module that it is written in.
    pub module: Vec<String>,
    pub line: usize,
}

/// Every path in the text of `module`, down to single names. An exported macro counts as a mention of `module`
/// under the macro's name, from the root, which is where it appears.
pub fn mentions(text: &str, module: &[String]) -> Vec<Mention> {
    let mut found = Vec::new();
    scan(text.parse().expect("the file is Rust"), module, &mut found);
    found
}

fn scan(stream: TokenStream, module: &[String], found: &mut Vec<Mention>) {
    let tokens = Vec::from_iter(stream);
    let mut rest = tokens.as_slice();
    while let [_, others @ ..] = rest {
        rest = match rest {
            [
                TokenTree::Ident(word),
                TokenTree::Ident(name),
                TokenTree::Group(body),
                after @ ..,
            ] if word == "mod" => {
                scan(
                    body.stream(),
                    &[module, &[name.to_string()]].concat(),
                    found,
                );
                after
            }
            // Declaring a module imports nothing.
            [TokenTree::Ident(word), TokenTree::Ident(_), after @ ..] if word == "mod" => after,
            // A visibility, as in `pub(crate)`, imports nothing.
            [TokenTree::Ident(word), TokenTree::Group(_), after @ ..] if word == "pub" => after,
            [TokenTree::Group(attribute), _, _, name, ..]
                if attribute.stream().to_string() == "macro_export" =>
            {
                let (path, line) = (module.to_vec(), name.span().start().line);
                found.push(Mention {
                    path,
                    name: name.to_string(),
                    module: vec!["crate".into()],
                    line,
                });
                others
            }
            [TokenTree::Group(group), ..] => {
                scan(group.stream(), module, found);
                others
            }
            [TokenTree::Ident(_), ..] => tree(rest, Vec::new(), module, found),
            _ => others,
        };
    }
}

/// Reads what follows `path`, as in `a::{b, c::*}`, and gives the tokens after it.
fn tree<'a>(
    tokens: &'a [TokenTree],
    mut path: Vec<String>,
    module: &[String],
    found: &mut Vec<Mention>,
) -> &'a [TokenTree] {
    let [first, rest @ ..] = tokens else {
        return tokens;
    };
    if let TokenTree::Group(group) = first {
        for branch in Vec::from_iter(group.stream()).split(|token| is(token, ",")) {
            tree(branch, path.clone(), module, found);
        }
        return rest;
    }
    match first.to_string().as_str() {
        "crate" | "tensor_core" if path.is_empty() => path.push("crate".into()),
        "self" if path.is_empty() => path = module.to_vec(),
        "self" => {}
        "super" if path.is_empty() => path = module[..module.len() - 1].to_vec(),
        "super" => drop(path.pop()),
        segment => path.push(segment.into()),
    }
    let name = match rest {
        [a, b, next, ..] if is(a, ":") && is(b, ":") && continues_a_path(next) => {
            return tree(&rest[2..], path, module, found);
        }
        [word, name, ..] if is(word, "as") => name.to_string(),
        _ => path.last().cloned().unwrap_or_default(),
    };
    found.push(Mention {
        path,
        name,
        module: module.to_vec(),
        line: first.span().start().line,
    });
    rest
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

fn continues_a_path(token: &TokenTree) -> bool {
    match token {
        TokenTree::Ident(_) => true,
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        _ => is(token, "*"),
    }
}
