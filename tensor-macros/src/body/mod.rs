//! Translates a body twice: into Rust that rustc checks but never runs, and into a syntax tree that
//! `tensor-core` lowers at the first launch.
//!
//! | Phase | Reads | Gives |
//! | --- | --- | --- |
//! | [`parse`] | The user's tokens | A [`tree`] of what kernels support, with every name resolved |
//! | [`check`] | The tree | Tables about it: facts, mistakes, and what must be uniform |
//! | [`expand`] | Both | The two translations. It can't fail: a mistake is an expression too. |

mod check;
mod expand;
mod foreign;
pub mod library;
pub mod names;
mod parse;
mod tree;

pub use check::{AxisSizes, Lint, Sizes, Warning, find_warnings};
pub use expand::{Guard, Translation};
pub use parse::{Parser, types};
pub use tree::{Access, Context, Dimension, Header, Marker, TensorFacts};

use crate::support::Core;

/// Checks and expands what a [`Parser`] has finished.
pub fn translate(core: &Core, function: &tree::Function) -> Translation {
    expand::expand(core, function, &check::check(function))
}

#[cfg(test)]
mod testing;
