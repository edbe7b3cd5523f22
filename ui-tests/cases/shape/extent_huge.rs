//! A fixed extent beyond `u32`

use tensor_core::prelude::*;

dims!(Huge = 1 << 32);
//~ at 1 << 32
//~ says dimension `Huge` has more elements than fit in `u32`
//~ mend 32 => 16

fn main() {}
