//! The WGSL functions that give operations Rust's meaning. A shader gets those that it calls.

const LIBRARY: &str = include_str!("library.wgsl");

/// The functions that `body` calls, directly or not, each with its comment.
pub fn needed_by(body: &str) -> Vec<String> {
    let library = LIBRARY.replace('\r', "");
    let name = |function: &'_ str| {
        Some(
            function
                .split_once("fn ")?
                .1
                .split_inclusive('(')
                .next()?
                .to_owned(),
        )
    };
    let mut functions: Vec<_> = library
        .split("\n\n")
        .filter_map(|function| Some((name(function)?, function.trim_end())))
        .collect();
    let (mut needed, mut callers) = (Vec::new(), vec![body]);
    while let Some(caller) = callers.pop() {
        for (_, function) in functions.extract_if(.., |(name, _)| caller.contains(name.as_str())) {
            needed.push(function.to_owned());
            callers.push(function);
        }
    }
    needed
}
