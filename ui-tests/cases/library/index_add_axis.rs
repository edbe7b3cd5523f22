//! Slices added along the wrong axis

use tensor_core::prelude::*;

dims!(Vocab, Hidden, Tokens);

fn run(
    table: Tensor<f32, (Vocab, Hidden)>,
    ids: Tensor<u32, (Tokens,)>,
    rows: Tensor<f32, (Tokens, Hidden)>,
) -> tensor_core::Result<()> {
    ops::index_add(&table, Axis::<1>, &ids, &rows)?.to_vec()?;
    //~ at &rows
    //~ says don't go with indices of shape
    //~ mend Axis::<1> => Axis::<0>
    Ok(())
}

fn main() {}
