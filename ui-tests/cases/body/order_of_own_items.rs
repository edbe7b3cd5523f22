//! Sorting items of one's own type

use tensor_core::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u32);

#[device_fn]
fn arrange(ranks: &mut [Rank]) {
    ranks.sort();
    //~ at sort
    //~ says can't put values of `Rank` in order
    //~ mend sort() => sort_by_key(|rank| rank.0)
}

fn main() {}
