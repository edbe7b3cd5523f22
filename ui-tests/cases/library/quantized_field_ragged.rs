//! A quantised field whose rows are not whole blocks

use tensor_core::io::Load;
use tensor_core::prelude::*;
use tensor_core::quantized::{Q4_K, Quantized};

dims!(Vocab, Hidden = 576);
//~ mend 576 => 512

#[derive(Load)]
struct Model {
    embedding: Quantized<Q4_K, (Vocab, Hidden)>,
    //~ at Quantized
    //~ says dimension `Hidden` is not known to be a multiple of the block size of `Q4_K`
}

fn main() {}
