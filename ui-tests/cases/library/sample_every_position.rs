//! Sampling from the logits of every position

use tensor_core::prelude::*;

dims!(Batch, Seq, Vocabulary);

fn run(logits: Tensor<f32, (Batch, Seq, Vocabulary)>) -> tensor_core::Result<()> {
    ops::Sample::new(&logits, 7).run().map(drop)
    //~ at &logits
    //~ says `Sample` takes logits of shape `(Batch, Vocabulary)`
    //~ mend &logits => &logits.at::<1>(0)?
}

fn main() {}
