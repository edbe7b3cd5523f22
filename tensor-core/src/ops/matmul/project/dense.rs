//! Projections whose weights are floats.

use super::few::{Few, Steps, Sums, add_dot, keep_loads_together};
use super::sealed::Products;
use super::{Matrix, Weights};
use crate::block::Block;
use crate::element::Real;
use crate::error::Result;
use crate::ops::activation::with_activation;
use crate::ops::folding::Operand;
use crate::ops::pipelines::are_cores;
use crate::ops::{Epilogue, Matmul};
use crate::prelude::*;

/// The weights that an invocation loads at once from one row.
const RUN: usize = 8;

/// Each invocation takes one run of `OUTS` rows.
#[device_fn]
fn take_turn<
    F: Real,
    W: Real,
    M: Dim,
    In: Dim,
    Out: Dim,
    const HEIGHT: usize,
    const OUTS: usize,
>(
    sums: &mut Sums<HEIGHT, OUTS>,
    (x, gain): (&Tensor<F, (M, In)>, Option<&Tensor<F, (In,)>>),
    (weight, gate): (&Tensor<W, (Out, In)>, Option<&Tensor<W, (Out, In)>>),
    (top, left): (u32, u32),
    turn: u32,
) {
    let run = turn * workgroup_size() + local_id();
    let rows_of = |matrix: &Tensor<W, (Out, In)>| -> [Line<f32, RUN>; OUTS] {
        std::array::from_fn(|out| {
            matrix
                .line::<RUN>((left + out as u32, run))
                .cast::<F>()
                .cast::<f32>()
        })
    };
    let weights = rows_of(weight);
    let gates = gate.map_or(weights, rows_of);
    let gains = gain.map(|gain| gain.line::<RUN>(run).cast::<f32>());
    let inputs: [_; HEIGHT] =
        std::array::from_fn(|row| x.line::<RUN>((top + row as u32, run)).cast::<f32>());
    keep_loads_together();
    #[unroll]
    for row in 0..HEIGHT {
        let mut factors = inputs[row];
        if let Some(gains) = gains {
            sums.squares[row] = add_dot(sums.squares[row], factors, factors);
            factors *= gains;
        }
        #[unroll]
        for out in 0..OUTS {
            sums.products[row][out] = add_dot(sums.products[row][out], weights[out], factors);
            if gate.is_some() {
                sums.gates[row][out] = add_dot(sums.gates[row][out], gates[out], factors);
            }
        }
    }
}

#[kernel(workgroup = LANES)]
fn project_few<
    F: Real,
    W: Real,
    E: Epilogue,
    M,
    In,
    Out,
    const LANES: usize,
    const HEIGHT: usize,
    const OUTS: usize,
>(
    #[strided] x: &Tensor<F, (M, In)>,
    #[strided] weight: &Tensor<W, (Out, In)>,
    #[strided] gate: Option<&Tensor<W, (Out, In)>>,
    #[strided] gain: Option<&Tensor<F, (In,)>>,
    #[strided] addend: Option<&Tensor<F, (M, Out)>>,
    epsilon: f32,
    activation: E,
    #[tile(HEIGHT, OUTS)] y: &mut Tensor<F, (M, Out)>,
) {
    let mut sums = Sums::<HEIGHT, OUTS>::zeros();
    let matrices = (weight, gate);
    take_turn::<F, W, M, In, Out, HEIGHT, OUTS>(&mut sums, (x, gain), matrices, y.origin(), 0);
    for turn in 1..In.div_ceil(LANES * RUN) {
        take_turn::<F, W, M, In, Out, HEIGHT, OUTS>(
            &mut sums,
            (x, gain),
            matrices,
            y.origin(),
            turn,
        );
    }
    let steps = Steps {
        is_normed: gain.is_some(),
        is_gated: gate.is_some(),
        epsilon,
        width: In as f32,
    };
    sums.store::<F, E, M, Out, LANES>(steps, activation, addend, y);
}

#[kernel(workgroup = 128)]
fn project_many<F: Real, W: Real, M, In, Out, const HEIGHT: usize, const DEPTH: usize>(
    x: &Tensor<F, (M, In)>,
    weight: &Tensor<W, (Out, In)>,
    #[block(HEIGHT, 64)] y: &mut Tensor<F, (M, Out)>,
) {
    let (rows, outs) = y.spans();
    let mut sum = Block::full((rows, outs), 0.0f32);
    for depth in x.spans_along::<1, DEPTH>() {
        let weights = weight.load((outs, depth)).cast::<F>();
        sum += x.load((rows, depth)).dot(weights.transpose());
    }
    y.store(sum.cast::<F>());
}

fn matrix<T: AsView>(weights: &T) -> Matrix<'_, T::Element> {
    let weights = Operand::of(weights.view());
    let ([outs, ins], strides) = weights.padded();
    weights.laid_out((outs, ins), strides)
}

const fn is_same<F: Real, W: Real>() -> bool {
    F::TYPE as u8 == W::TYPE as u8
}

#[diagnostic::do_not_recommend]
impl<T: AsView<Element: Real>> Weights for T {
    type Shape = T::Shape;
    type Role = T::Role;

    fn weights_shape(&self) -> T::Shape {
        self.view().shape()
    }
}

#[diagnostic::do_not_recommend]
impl<T: AsView<Element: Real>> Products for T {
    const BUFFERS: u32 = 1;

    fn few_rows<F: Real>(device: &Device) -> usize {
        match is_same::<F, T::Element>() {
            _ if are_cores(device) => 0,
            true => 8,
            false => 32,
        }
    }

    fn few<F: Real>(
        &self,
        gate: Option<&Self>,
        few: Few<'_, F>,
    ) -> Result<Tensor<F, (usize, usize)>> {
        let weight = matrix(self);
        let mut y = Tensor::unwritten(few.x.device(), (few.x.shape().0, weight.shape().0))?;
        launch_few(weight, gate.map(matrix), few, &mut y)?;
        Ok(y)
    }

    fn many<F: Real>(&self, x: Matrix<'_, F>) -> Result<Tensor<F, (usize, usize)>> {
        let weight = matrix(self);
        if const { is_same::<F, T::Element>() } {
            return Matmul::linear(&x, &weight.retyped::<F>()).run();
        }
        let mut y = Tensor::unwritten(x.device(), (x.shape().0, weight.shape().0))?;
        match (are_cores(x.device()), x.shape().0) {
            (true, ..=4) => project_many::<4, 1024>::launch(&x, &weight, &mut y),
            (true, _) => project_many::<64, 128>::launch(&x, &weight, &mut y),
            (false, _) => project_many::<64, 32>::launch(&x, &weight, &mut y),
        }?;
        Ok(y)
    }
}

fn launch_few<F: Real, W: Real>(
    weight: Matrix<'_, W>,
    gate: Option<Matrix<'_, W>>,
    few: Few<'_, F>,
    y: &mut Tensor<F, (usize, usize)>,
) -> Result<()> {
    let Few {
        x,
        gain,
        epsilon,
        activation,
        addend,
    } = few;
    let (gate, gain, addend) = (gate.as_ref(), gain.as_ref(), addend.as_ref());
    macro_rules! launch {
        ($($size:literal),*) => {
            with_activation!(activation, activation => project_few::<$($size),*>::launch(
                &x, &weight, gate, gain, addend, epsilon, activation, y,
            ))
        };
    }
    // The lanes, the rows of `x` and the rows of weights. They were measured on an H100.
    match (x.shape(), gate.is_some()) {
        ((2.., _), _) => launch!(128, 4, 4),
        ((_, ..=1024), true) => launch!(128, 1, 2),
        ((_, ..=1024), false) | (_, true) => launch!(128, 1, 4),
        (_, false) => launch!(256, 1, 4),
    }
}
