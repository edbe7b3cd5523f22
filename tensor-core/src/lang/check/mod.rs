//! What a rewritten body calls so that rustc can check it. None of this ever runs: the body sits
//! behind `if false`, and leaves what inference found in the types of its [`Probe`]s.

#![allow(
    missing_docs,
    reason = "hidden; each trait's message says what it is for"
)]

mod barriers;
mod blocks;
mod calls;
mod conversions;
mod functions;
mod indexing;
mod items;
mod iterators;
mod library;
mod literals;
mod lookup;
mod operators;
mod orders;
mod overloads;
mod receivers;
mod twins;
mod widths;

use std::marker::PhantomData;

pub use barriers::*;
pub use blocks::*;
pub use calls::*;
pub use conversions::*;
pub use functions::*;
pub use indexing::*;
pub use items::*;
pub use iterators::*;
pub use library::*;
pub use literals::*;
pub use lookup::*;
pub use operators::*;
pub use orders::*;
pub use overloads::*;
pub use receivers::*;
pub use twins::*;
pub use widths::*;

use super::hidden::{Finding, Findings, No};

/// Carries a finding, and the effects of the same place, out of a body.
pub struct Probe<Finding, Waits = No, Varies = No>(PhantomData<(Finding, Waits, Varies)>);

impl<F, W, V> Clone for Probe<F, W, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F, W, V> Copy for Probe<F, W, V> {}

impl<F: Findings, W, V> Findings for Probe<F, W, V> {
    fn collect(findings: &mut Vec<Finding>) {
        F::collect(findings);
    }
}

pub fn probe<F, W, V>() -> Probe<F, W, V> {
    Probe(PhantomData)
}

/// A value of any type, in code that never runs.
pub fn unreached<T>() -> T {
    unreachable!("kernel bodies are checked, not run")
}
