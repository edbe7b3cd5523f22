//! A key of one's own type

use tensor_core::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u32);

#[device_fn]
fn best(ranks: [Rank; 4]) -> Option<Rank> {
    ranks.into_iter().max_by_key(|rank| *rank)
    //~ at *rank
    //~ says can't put keys of type `Rank` in order
    //~ mend *rank => rank.0
}

fn main() {}
