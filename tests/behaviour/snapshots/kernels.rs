//! One small kernel for each part of the compiler.

use tensor_core::lang::{Accumulator, Fragment, MatrixA, MatrixB};
use tensor_core::prelude::*;

#[kernel]
pub fn scale<F: Float, N, const L: usize>(factor: F, #[each] x: &mut Tensor<Line<F, L>, (N,)>) {
    x.write(x.read() * factor.splat());
}

#[kernel]
pub fn transpose<M, N>(x: &Tensor<f32, (M, N)>, #[each] y: &mut Tensor<f32, (N, M)>) {
    let (n, m) = y.index();
    y.write(x[(m, n)]);
}

#[kernel]
pub fn gather<M, N>(
    x: &Tensor<f32, (M,)>,
    places: &Tensor<u32, (N,)>,
    #[each] y: &mut Tensor<f32, (N,)>,
) {
    y.write(x[places[y.index()]]);
}

#[kernel(requires(M == 2 * N))]
pub fn every_other<M, N>(x: &Tensor<f32, (M,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (n,) = y.index();
    y.write(x[2 * n + 1]);
}

#[kernel]
pub fn row_sums<M, N>(x: &Tensor<f32, (M, N)>, #[each] y: &mut Tensor<f32, (M,)>) {
    let (m,) = y.index();
    let mut total = 0.0;
    for n in x.axis::<1>() {
        total += x[(m, n)];
    }
    y.write(total);
}

#[kernel]
pub fn find<M, N>(x: &Tensor<u32, (M,)>, #[each] y: &mut Tensor<u32, (N,)>) {
    let mut place = 0;
    while x[place] != y.read() {
        place += 1;
    }
    y.write(place);
}

#[kernel]
pub fn look_up<N>(#[each] x: &mut Tensor<u32, (N,)>) {
    x.write([2, 3, 5][x.read() % 3]);
}

#[kernel(workgroup = 64)]
pub fn reverse<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 64>::new();
    block[local_id()] = x.get_or(y.origin().0 + local_id(), 0.0);
    barrier();
    y[local_id()] = block[63 - local_id()];
}

#[kernel]
pub fn histogram<N>(
    #[each] x: &Tensor<u8, (N,)>,
    #[scatter] counts: &mut Tensor<u32, (Fixed<16>,)>,
) {
    counts.fetch_add(x.read() as u32 % 16, 1);
}

#[kernel(workgroup = 32)]
pub fn centre<N>(#[tile(32)] x: &mut Tensor<f32, (N,)>) {
    let mine = x[local_id()];
    x[local_id()] = subgroup_shuffle_xor(mine, 1) - subgroup_sum(mine) / 32.0;
}

#[kernel]
pub fn square(x: &Tensor<f16, (Fixed<256>,)>, #[tile(256)] y: &mut Tensor<f32, (Fixed<256>,)>) {
    let mut input = Shared::<f16, 256>::new();
    let mut output = Shared::<f32, 256>::new();
    input[local_id()] = x[local_id()];
    barrier();
    if subgroup_id() == 0 {
        let mut product = Fragment::<Accumulator>::zeroed();
        product.add_product(
            Fragment::<MatrixA>::load(&input, 0, 16),
            Fragment::<MatrixB>::load(&input, 0, 16),
        );
        product.store(&mut output, 0, 16);
    }
    barrier();
    y[local_id()] = output[local_id()];
}

#[kernel]
pub fn harmonic<N>(#[each] x: &mut Tensor<f32, (N,)>) {
    x.write(2.0 / x.read().max(1.0));
}

#[kernel(workgroup = 32)]
pub fn centre_blocks<M, N>(#[block(2, 16)] x: &mut Tensor<f32, (M, N)>) {
    let block = x.load();
    x.store(block - block.max_along::<1>());
}
