//! A field that can't reach a device

use tensor_core::prelude::*;

#[derive(Tensors)]
struct Table<N> {
    values: Tensor<f32, (N,)>,
    label: String,
    //~ mend String => u32
}

#[kernel]
fn copy<N>(table: &Table<N>, #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at Table<N>
    //~ says of type `String` can't reach a device
    y.write(table.values[y.index()]);
}

fn main() {}
