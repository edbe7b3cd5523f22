//! Table and indices swapped

use tensor_core::prelude::*;

fn run(table: Tensor<f32, (usize, usize)>, ids: Tensor<u32, (usize,)>) -> tensor_core::Result<()> {
    ops::gather(&ids, &table)?.to_vec()?;
    //~ at &ids
    //~ says are the two swapped?
    //~ mend &ids, &table => &table, &ids
    Ok(())
}

fn main() {}
