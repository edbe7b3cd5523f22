//! Half-typed kernels get errors, and never a panic

use tensor_core::prelude::*;

#[kernel(workgroup =)]
//~ at #[kernel
//~ says expected options
//~ mend =) => = 64)
fn option<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    y.write(0.0);
}

#[kernel]
fn marker<N>(#[tile] y: &mut Tensor<f32, (N,)>) {
    //~ at tile
    //~ says needs a size
    //~ mend tile => tile(256)
    y[0] = 0.0;
}

#[kernel]
fn tensor<N>(#[each] y: &mut Tensor<f32>) {
    //~ at Tensor
    //~ says a tensor has an element type, a shape
    //~ mend f32> => f32, (N,)>
    y.write(0.0);
}

#[kernel]
fn line<N>(#[each] y: &mut Tensor<Line, (N,)>) {
    //~ at Line
    //~ says a line has an element type and a size
    //~ mend Line => Line<f32, 4>
    y.write(0.0);
}

#[kernel]
fn empty() {}
//~ at empty
//~ says no parameter sets the grid
//~ mend () => (#[each] _grid: (usize,))

#[kernel]
fn field<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    y.;
    //~ at ;
    //~ says unexpected token
    //~ mend y.; => y.write(0.0);
}

fn run(mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    option::launch(&mut y)?;
    marker::launch(&mut y)?;
    tensor::launch(&mut y)?;
    line::launch(&mut y)?;
    field::launch(&mut y)
}

fn main() {}
