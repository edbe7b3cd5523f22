//! Compares the public API of `tensor-core` with `api/tensor-core.txt`.
//!
//! ```sh
//! cargo run -p api            # check
//! cargo run -p api -- bless   # rewrite the snapshot, then read the diff
//! ```

mod hidden;
mod listing;
mod rustdoc;

use std::collections::HashSet;
use std::process::ExitCode;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SNAPSHOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tensor-core.txt");

fn main() -> ExitCode {
    let result = match Vec::from_iter(env::args_os().skip(1)).as_slice() {
        arguments if rustdoc::is_standing_in() => rustdoc::run(arguments),
        [] => check(),
        [word] if word == "bless" => bless(),
        _ => Err("the only argument is `bless`".into()),
    };
    result
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn current() -> Result<String> {
    listing::of(&rustdoc::json()?)
}

fn bless() -> Result<()> {
    Ok(fs::write(SNAPSHOT, current()?)?)
}

fn check() -> Result<()> {
    let (blessed, current) = (fs::read_to_string(SNAPSHOT)?, current()?);
    if blessed.lines().eq(current.lines()) {
        return Ok(());
    }
    for (sign, these, others) in [('-', &blessed, &current), ('+', &current, &blessed)] {
        let others: HashSet<_> = others.lines().collect();
        these
            .lines()
            .filter(|line| !others.contains(line))
            .for_each(|line| println!("{sign} {}", line.trim_start()));
    }
    Err("the public API has changed. If that is meant, run `cargo run -p api -- bless`".into())
}
