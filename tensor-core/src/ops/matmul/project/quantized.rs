//! Projections whose weights are quantised.

use super::few::{Few, Steps, Sums, add_dot, keep_loads_together};
use super::sealed::Products;
use super::{Matrix, Weights};
use crate::block::Block;
use crate::element::Real;
use crate::error::Result;
use crate::ops::Epilogue;
use crate::ops::activation::with_activation;
use crate::ops::pipelines::are_cores;
use crate::prelude::*;
use crate::quantized::{Activations, Format, Planes, Quantized, Run};

/// A run of weights meets this many lines of `x`, of this many elements each.
const LINES: usize = 4;
const LINE: usize = 8;

/// Each invocation takes one run of `OUTS` rows. The second matrix is read only if it `IS_GATED`.
#[device_fn]
fn take_turn<
    F: Real,
    Q: Format,
    M: Dim,
    In: Dim,
    const HEIGHT: usize,
    const OUTS: usize,
    const IS_GATED: bool,
>(
    sums: &mut Sums<HEIGHT, OUTS>,
    (x, gain): (&Tensor<F, (M, In)>, Option<&Tensor<F, (In,)>>),
    (format, weight, gate): (Q, &Planes, &Planes),
    (top, left): (u32, u32),
    turn: u32,
) {
    let run = turn * workgroup_size() + local_id();
    let weights: [_; OUTS] =
        std::array::from_fn(|out| Run::load(weight, format, left + out as u32, run));
    let gates: [_; OUTS] = match IS_GATED {
        true => std::array::from_fn(|out| Run::load(gate, format, left + out as u32, run)),
        false => weights,
    };
    let mut gains = [Line::<F, LINE>::splat(1.0); LINES];
    if let Some(gain) = gain {
        gains = std::array::from_fn(|line| gain.line::<LINE>(run * LINES + line as u32));
    }
    #[unroll]
    for row in 0..HEIGHT {
        let inputs: [_; LINES] =
            std::array::from_fn(|line| x.line::<LINE>((top + row, run * LINES + line as u32)));
        keep_loads_together();
        let mut factors = [0.0; LINES * LINE];
        #[unroll]
        for line in 0..LINES {
            let mut own = inputs[line].cast::<f32>();
            if gain.is_some() {
                sums.squares[row] = add_dot(sums.squares[row], own, own);
                own *= gains[line].cast::<f32>();
            }
            #[unroll]
            for lane in 0..LINE {
                factors[line * LINE + lane] = own[lane];
            }
        }
        let factors = Activations::new(factors);
        #[unroll]
        for out in 0..OUTS {
            sums.products[row][out] += weights[out].dot(&factors);
            if IS_GATED {
                sums.gates[row][out] += gates[out].dot(&factors);
            }
        }
    }
}

/// It is apart from the gated kernel so as to fit a device with few buffers.
#[kernel(workgroup = LANES)]
fn project_few_quantized<
    F: Real,
    Q: Format,
    M,
    In,
    Out,
    const LANES: usize,
    const HEIGHT: usize,
    const OUTS: usize,
>(
    #[strided] x: &Tensor<F, (M, In)>,
    format: Q,
    weight: &Planes,
    #[strided] gain: Option<&Tensor<F, (In,)>>,
    #[strided] addend: Option<&Tensor<F, (M, Out)>>,
    epsilon: f32,
    #[tile(HEIGHT, OUTS)] y: &mut Tensor<F, (M, Out)>,
) {
    let (mut sums, matrices) = (Sums::zeros(), (format, weight, weight));
    take_turn::<F, Q, M, In, HEIGHT, OUTS, false>(&mut sums, (x, gain), matrices, y.origin(), 0);
    for turn in 1..In.div_ceil(LANES * LINES * LINE) {
        take_turn::<F, Q, M, In, HEIGHT, OUTS, false>(
            &mut sums,
            (x, gain),
            matrices,
            y.origin(),
            turn,
        );
    }
    let steps = Steps {
        is_normed: gain.is_some(),
        is_gated: false,
        epsilon,
        width: In as f32,
    };
    sums.store::<F, (), M, Out, LANES>(steps, (), addend, y);
}

#[kernel(workgroup = LANES)]
fn gate_few_quantized<
    F: Real,
    Q: Format,
    E: Epilogue,
    M,
    In,
    Out,
    const LANES: usize,
    const HEIGHT: usize,
    const OUTS: usize,
>(
    #[strided] x: &Tensor<F, (M, In)>,
    format: Q,
    weight: &Planes,
    gate: &Planes,
    #[strided] gain: Option<&Tensor<F, (In,)>>,
    #[strided] addend: Option<&Tensor<F, (M, Out)>>,
    (epsilon, activation): (f32, E),
    #[tile(HEIGHT, OUTS)] y: &mut Tensor<F, (M, Out)>,
) {
    let (mut sums, matrices) = (Sums::zeros(), (format, weight, gate));
    take_turn::<F, Q, M, In, HEIGHT, OUTS, true>(&mut sums, (x, gain), matrices, y.origin(), 0);
    for turn in 1..In.div_ceil(LANES * LINES * LINE) {
        take_turn::<F, Q, M, In, HEIGHT, OUTS, true>(
            &mut sums,
            (x, gain),
            matrices,
            y.origin(),
            turn,
        );
    }
    let steps = Steps {
        is_normed: gain.is_some(),
        is_gated: true,
        epsilon,
        width: In as f32,
    };
    sums.store::<F, E, M, Out, LANES>(steps, activation, addend, y);
}

/// For a CPU's cores: each lane sums a row of weights alone, so all lanes share each number of `x`.
#[kernel(workgroup = 64)]
fn project_rows_quantized<F: Real, Q: Format, M, In, Out>(
    #[strided] x: &Tensor<F, (M, In)>,
    format: Q,
    weight: &Planes,
    #[tile(.., 64)] y: &mut Tensor<F, (M, Out)>,
) {
    let out = y.origin().1 + local_id();
    for row in 0..M {
        let mut sum = 0.0;
        for run in 0..In / (LINES * LINE) {
            let lines: [_; LINES] = std::array::from_fn(|line| {
                (x.line::<LINE>((row, run * LINES + line as u32))).cast::<f32>()
            });
            let factors = Activations::new(std::array::from_fn(|i| lines[i / LINE][i % LINE]));
            sum += Run::load(weight, format, out, run).dot(&factors);
        }
        y[(row, local_id())] = sum as F;
    }
}

#[kernel(workgroup = 128)]
fn project_many_quantized<F: Real, Q: Format, M, In, Out>(
    x: &Tensor<F, (M, In)>,
    _format: Q,
    weight: &Planes,
    #[block(64, 64)] y: &mut Tensor<F, (M, Out)>,
) {
    let (rows, outs) = y.spans();
    let mut sum = Block::full((rows, outs), 0.0f32);
    for depth in x.spans_along::<1, 32>() {
        let weights = Block::from_fn((outs, depth), |(out, step)| {
            weight.one::<Q>(out as u32, step as u32) as F
        });
        sum += x.load((rows, depth)).dot(weights.transpose());
    }
    y.store(sum.cast::<F>());
}

#[diagnostic::do_not_recommend]
impl<Q: Format, Out: Dim, In: Dim, R: Role> Weights for Quantized<Q, (Out, In), R> {
    type Shape = (Out, In);
    type Role = R;

    fn weights_shape(&self) -> (Out, In) {
        self.shape()
    }
}

#[diagnostic::do_not_recommend]
impl<Q: Format, Out: Dim, In: Dim, R: Role> Products for Quantized<Q, (Out, In), R> {
    const BUFFERS: u32 = 4;

    fn few_rows<F: Real>(device: &Device) -> usize {
        if are_cores(device) { 0 } else { 32 }
    }

    fn few<F: Real>(
        &self,
        gate: Option<&Self>,
        few: Few<'_, F>,
    ) -> Result<Tensor<F, (usize, usize)>> {
        let mut y = Tensor::unwritten(few.x.device(), (few.x.shape().0, self.shape().0.extent()))?;
        launch_few(
            Q::default(),
            &self.planes,
            gate.map(|gate| &gate.planes),
            few,
            &mut y,
        )?;
        Ok(y)
    }

    fn many<F: Real>(&self, x: Matrix<'_, F>) -> Result<Tensor<F, (usize, usize)>> {
        let mut y = Tensor::unwritten(x.device(), (x.shape().0, self.shape().0.extent()))?;
        let (format, weight) = (Q::default(), &self.planes);
        match (are_cores(x.device()), x.shape().0) {
            (true, ..=16) => project_rows_quantized::launch(&x, format, weight, &mut y),
            _ => project_many_quantized::launch(&x, format, weight, &mut y),
        }?;
        Ok(y)
    }
}

fn launch_few<F: Real, Q: Format>(
    format: Q,
    weight: &Planes,
    gate: Option<&Planes>,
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
    let (gain, addend) = (gain.as_ref(), addend.as_ref());
    macro_rules! launch {
        ($($size:literal),*) => {
            match gate {
                None => project_few_quantized::<$($size),*>::launch(&x, format, weight, gain, addend, epsilon, y),
                Some(gate) => with_activation!(activation, activation => gate_few_quantized::<$($size),*>::launch(
                    &x, format, weight, gate, gain, addend, (epsilon, activation), y,
                )),
            }
        };
    }
    match x.shape() {
        (2.., _) => launch!(64, 4, 2),
        (_, ..=2048) => launch!(64, 1, 4),
        _ => launch!(256, 1, 4),
    }
}
