//! How the model examples end: with one line on stderr, if they fail.

use std::io::{self, Write};
use std::process::ExitCode;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prints what a program has to say, or why it failed.
pub fn finish(result: Result<String>) -> ExitCode {
    match result.map(|output| writeln!(io::stdout(), "{output}")) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        // A reader such as `head` has seen enough.
        Ok(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Ok(Err(error)) => eprintln!("error: can't print the result: {error}"),
        Err(error) => eprintln!("error: {}", one_line(&error.to_string())),
    }
    ExitCode::FAILURE
}

/// A checkpoint of another model has a line for each of its many mismatches.
fn one_line(message: &str) -> String {
    match message.lines().map(str::trim).collect::<Vec<_>>()[..] {
        [title, first, ref others @ .., last] if others.len() > 2 => {
            format!("{title} {first} {} more; {last}", others.len())
        }
        ref lines => lines.join(" "),
    }
}
