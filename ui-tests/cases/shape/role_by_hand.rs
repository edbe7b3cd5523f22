//! A role that is implemented by hand

use tensor_core::prelude::*;

#[derive(Clone, Copy, Debug, Default)]
struct Logits;

impl Role for Logits { const NAME: &str = "Logits"; }
//~ at Logits
//~ says declare it with `dims!` or `roles!`
//~ mend impl Role for Logits { const NAME: &str = "Logits"; } => roles!(Labels);

fn main() {}
