//! Callers of a broken kernel add no errors

use tensor_core::prelude::*;

#[kernel]
fn unmarked<F: Float, N, const L: usize>(x: &[F], y: &mut Tensor<Line<F, L>, (N,)>) {
    //~ at &[F]
    //~ says a slice can't reach a device
    //~ at y:
    //~ says needs a marker
    //~ mend &[F], => &Tensor<F, (N,)>, #[each]
    y.write(x[0].splat());
}

#[kernel]
fn unfinished<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    let value = ;
    //~ at ;
    //~ says expected
    //~ mend = ; => = 1.0;
    y.write(value);
}

fn run(x: Tensor<f32, (usize,)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    println!("{}", describe::<unmarked<4>>());
    unmarked::<4>::launch(&x, &mut y)?;
    unfinished::launch(&mut y)
}

fn main() {}
