//! The work of each step. Every routine is total: lanes that are not active may hold any bits.

mod accesses;
mod floats;
mod folds;
mod longs;
mod products;
mod regions;
mod subgroups;
mod task;
mod transposition;
mod variables;
pub mod words;

pub use folds::Fold;
pub use longs::{Rare, long_routine};
pub use products::{dot, fragment_row};
pub use task::{Frame, Inputs, Loan, Task};
pub use transposition::transpose;
pub use variables::copy;

use super::steps::Action;

/// A pure function of a step's inputs.
pub type Routine = fn(&mut Task<'_>);

/// A pure function of the bits of up to three scalars.
pub type Scalar = fn(&[u32; 3]) -> u32;

/// Calls a routine that is generic over the type of a word of so many bytes.
macro_rules! by_size {
    ($bytes:expr, $($routine:ident)::+($($argument:expr),*)) => {
        match $bytes {
            1 => $($routine)::+::<u8>($($argument),*),
            2 => $($routine)::+::<u16>($($argument),*),
            _ => $($routine)::+::<u32>($($argument),*),
        }
    };
}

/// Does a step that leaves control where it is.
pub fn perform(action: &Action, task: &mut Task<'_>) {
    match *action {
        Action::Compute(routine) => routine(task),
        Action::Evaluate(rare) => rare.evaluate(task),
        Action::Get | Action::Fill => copy(task),
        Action::Set | Action::Move => variables::set(task),
        Action::Pick(items) => variables::pick(task, items),
        Action::Put => variables::put(task),
        Action::Load { words, is_masked } => {
            by_size!(words.bytes, accesses::load(task, words, is_masked))
        }
        Action::Store(words) => by_size!(words.bytes, accesses::store(task, words)),
        Action::Atomic(memory, op, ty) => accesses::atomic(task, memory, op, ty),
        Action::Exchange(op, ty) => subgroups::exchange(task, op, ty),
        Action::Total(fold) => fold.total(task),
        Action::LoadBlock(words) | Action::Borrow(words) => {
            by_size!(words.bytes, regions::load(task, words))
        }
        Action::StoreBlock(words) => by_size!(words.bytes, regions::store(task, words)),
        Action::AddBlock(memory, ty) => regions::add(task, memory, ty),
        Action::Reduce(fold, axis) => fold.reduce(task, axis),
        Action::Project(memory, element) => products::project(task, memory, element),
        Action::Scalar(_)
        | Action::Check(_)
        | Action::If
        | Action::Loop
        | Action::Scope
        | Action::Jump(..)
        | Action::Frame { .. } => unreachable!("scalars and control are the machine's own"),
    }
}
