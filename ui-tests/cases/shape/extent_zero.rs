//! A fixed extent of zero

use tensor_core::prelude::*;

dims!(Empty = 0);
//~ at 0
//~ says dimension `Empty` can't be fixed at zero
//~ mend Empty = 0 => Empty

fn main() {}
