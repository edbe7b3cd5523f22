//! Every Rust block of the manual runs as a doctest.

use crate::{files_under, read};

/// No plain fence, since rustdoc runs it as Rust while readers see no colours, and no `ignore` or `no_run`.
const LANGUAGES: [&str; 6] = ["rust", "text", "sh", "toml", "diff", "wgsl"];

#[test]
fn every_rust_block_is_a_doctest() {
    let doctests = read("tests/src/lib.rs");
    let pages = files_under("docs", ".md")
        .into_iter()
        .map(|page| format!("docs/{page}"));
    for page in pages.chain(["README.md".to_owned()]) {
        let text = read(&page);
        for language in text
            .lines()
            .filter_map(|line| line.trim().strip_prefix("```"))
            .step_by(2)
        {
            assert!(
                LANGUAGES.contains(&language),
                "{page} has a block of `{language}`"
            );
            let is_included = doctests.contains(&format!("include_str!(\"../../{page}\")"));
            assert!(
                language != "rust" || is_included,
                "tests/src/lib.rs must include {page}"
            );
        }
    }
}
