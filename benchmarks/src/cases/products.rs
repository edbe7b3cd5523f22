//! Matrix products: the library's, and two that are written as a user would write them.

use tensor_core::Result;
use tensor_core::block::Block;
use tensor_core::numbers::Real;
use tensor_core::ops::Matmul;
use tensor_core::prelude::*;

use crate::data::input;
use crate::measure::{Outcome, measure};

/// The sizes are M, K and N.
pub fn matmul<F: Real>(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (m, k, n) = (sizes[0], sizes[1], sizes[2]);
    let ((a, left), (b, right)) = (
        input::<F, _>(device, (m, k), 1)?,
        input::<F, _>(device, (k, n), 2)?,
    );
    measure(
        device,
        || ops::matmul(&a, &b),
        |at| {
            (0..k)
                .map(|step| left.at(at / n * k + step) * right.at(step * n + at % n))
                .sum()
        },
    )
}

/// As `matmul`, with the right operand transposed.
pub fn linear<F: Real>(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (m, k, n) = (sizes[0], sizes[1], sizes[2]);
    let ((x, left), (weight, right)) = (
        input::<F, _>(device, (m, k), 1)?,
        input::<F, _>(device, (n, k), 2)?,
    );
    measure(
        device,
        || Matmul::linear(&x, &weight).run(),
        |at| {
            (0..k)
                .map(|step| left.at(at / n * k + step) * right.at(at % n * k + step))
                .sum()
        },
    )
}

/// The sizes are the batch, M, K and N. Each operand may be stored transposed.
pub fn batched<const TURNS_A: bool, const TURNS_B: bool>(
    device: &Device,
    sizes: &[usize],
) -> Result<Outcome> {
    let (batch, m, k, n) = (sizes[0], sizes[1], sizes[2], sizes[3]);
    let (a, left) = input::<f16, _>(
        device,
        if TURNS_A {
            (batch, k, m)
        } else {
            (batch, m, k)
        },
        1,
    )?;
    let (b, right) = input::<f16, _>(
        device,
        if TURNS_B {
            (batch, n, k)
        } else {
            (batch, k, n)
        },
        2,
    )?;
    let [a, b] = [(&a, TURNS_A), (&b, TURNS_B)].map(|(operand, turns)| match turns {
        true => operand.transpose::<1, 2>(),
        false => operand.view().strided(),
    });
    let expected = |at: usize| {
        let (product, row, column) = (at / n / m, at / n % m, at % n);
        let term = |step: usize| {
            let in_a = if TURNS_A {
                step * m + row
            } else {
                row * k + step
            };
            let in_b = if TURNS_B {
                column * k + step
            } else {
                step * n + column
            };
            left.at(product * m * k + in_a) * right.at(product * k * n + in_b)
        };
        (0..k).map(term).sum()
    };
    measure(device, || ops::matmul(&a, &b), expected)
}

#[kernel]
fn product<M, K, N>(
    a: &Tensor<f16, (M, K)>,
    b: &Tensor<f16, (K, N)>,
    #[block(128, 256)] c: &mut Tensor<f16, (M, N)>,
) {
    let (rows, columns) = c.spans();
    let mut sum = Block::full((rows, columns), 0.0f32);
    for depth in a.spans_along::<1, 64>() {
        sum += a.load((rows, depth)).dot(b.load((depth, columns)));
    }
    c.store(sum.cast::<f16>());
}

/// As `matmul`.
pub fn users(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (m, k, n) = (sizes[0], sizes[1], sizes[2]);
    let ((a, left), (b, right)) = (input(device, (m, k), 1)?, input(device, (k, n), 2)?);
    let call = || {
        let mut c = Tensor::zeros(device, (m, n))?;
        product::launch(&a, &b, &mut c).map(|()| c)
    };
    let term = |at: usize, step: usize| left.at(at / n * k + step) * right.at(step * n + at % n);
    measure(device, call, |at| (0..k).map(|step| term(at, step)).sum())
}

/// `silu(x gateᵀ) * (x upᵀ)`, as in a Llama's feed-forward layer.
#[kernel]
fn gated_product<M, K, N>(
    x: &Tensor<f16, (M, K)>,
    gate: &Tensor<f16, (N, K)>,
    up: &Tensor<f16, (N, K)>,
    #[block(128, 128)] y: &mut Tensor<f16, (M, N)>,
) {
    let (rows, columns) = y.spans();
    let mut gates = Block::full((rows, columns), 0.0f32);
    let mut ups = Block::full((rows, columns), 0.0f32);
    for depth in x.spans_along::<1, 64>() {
        let input = x.load((rows, depth));
        gates += input.dot(gate.load((columns, depth)).transpose());
        ups += input.dot(up.load((columns, depth)).transpose());
    }
    y.store((gates.map(|gate| gate.fast_div(1.0 + (-gate).exp())) * ups).cast::<f16>());
}

/// The sizes are M, K and N.
pub fn gated(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (m, k, n) = (sizes[0], sizes[1], sizes[2]);
    let (x, xs) = input::<f16, _>(device, (m, k), 1)?;
    let ((gate, gates), (up, ups)) = (input(device, (n, k), 2)?, input(device, (n, k), 3)?);
    let call = || {
        let mut y = Tensor::zeros(device, (m, n))?;
        gated_product::launch(&x, &gate, &up, &mut y).map(|()| y)
    };
    let expected = |at: usize| {
        let [gate, up] = [&gates, &ups].map(|weights| {
            let terms = (0..k).map(|step| xs.at(at / n * k + step) * weights.at(at % n * k + step));
            terms.sum::<f64>()
        });
        gate / (1.0 + (-gate).exp()) * up
    };
    measure(device, call, expected)
}
