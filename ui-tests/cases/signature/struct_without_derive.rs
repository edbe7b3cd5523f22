//! A struct of tensors without its derive

use tensor_core::prelude::*;

#[derive(Debug)]
//~ mend Debug => Tensors
struct Table<N: Dim> {
    values: Tensor<f32, (N,)>,
}

#[kernel]
fn copy<N>(table: &Table<N>, #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at Table<N>
    //~ says #[derive(Tensors)]
    y.write(table.values[y.index()]);
}

fn run(table: &Table<usize>, y: &mut Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    copy::launch(table, y)
}

fn main() {}
