//! The analyses of a tree. Each fills a table, which the next one and the expansion read.
//!
//! The macro sees no types, so each keeps to one rule: what it can't be sure of it leaves to rustc,
//! or to the first launch. A user's function may have any built-in's name, so a name alone may
//! make a check let more through, but never less.

mod facts;
mod misuse;
mod schedule;
mod uniformity;

pub use facts::{Evident, Facts, Identity, Indices, Sort};
pub use misuse::{Mistakes, Suspicion};
pub use schedule::{AxisSizes, Lint, Sizes, Warning, find_warnings};
pub use uniformity::{Guarded, Obligation, Uniformity, Wait};

use super::tree::Function;

pub struct Checks<'f> {
    pub facts: Facts<'f>,
    pub mistakes: Mistakes,
    pub uniformity: Uniformity,
}

pub fn check(function: &Function) -> Checks<'_> {
    let facts = facts::gather(function);
    let mistakes = misuse::find(&facts);
    let uniformity = uniformity::analyse(&facts, &mistakes);
    Checks {
        facts,
        mistakes,
        uniformity,
    }
}
