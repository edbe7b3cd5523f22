//! Runs of 32 weights in registers, and their products with activations.

use super::format::Format;
use super::planes::{Planes, RUN, RUNS_IN_K, Scaling, TURN, has_minimum, spare_bits, zero};
use crate::lang::exactly;
use crate::prelude::device_fn;

const HALF: u32 = RUN as u32 / 2;

/// Inside a kernel, 32 numbers that are ready to be multiplied with the [`Run`]s of many rows.
/// [`Run`] has an example.
#[derive(Clone, Copy)]
pub struct Activations {
    values: [f32; RUN],
    /// Of each half.
    sums: [f32; 2],
}

#[device_fn]
impl Activations {
    /// Sums them, which every product needs.
    pub fn new(values: [f32; RUN]) -> Self {
        let mut sums = [values[0], values[HALF]];
        #[unroll]
        for i in 1..HALF {
            sums[0] += values[i];
            sums[1] += values[HALF + i];
        }
        Self { values, sums }
    }
}

/// Inside a kernel, 32 neighbouring weights of a row, loaded but still packed.
///
/// ```
/// use tensor_core::prelude::*;
/// use tensor_core::quantized::{Activations, Format, Q4_0, Quantized};
///
/// #[kernel]
/// fn apply<Q: Format, Out, In>(w: &Quantized<Q, (Out, In)>, x: &Tensor<f32, (In,)>, #[each] y: &mut Tensor<f32, (Out,)>) {
///     let (row,) = y.index();
///     let mut sum = 0.0;
///     for run in 0..In / 32 {
///         let x = Activations::new(std::array::from_fn(|i| x[32 * run + i]));
///         sum += w.run(row as u32, run).dot(&x);
///     }
///     y.write(sum);
/// }
///
/// let device = Device::auto()?;
/// let w = Quantized::<Q4_0, _>::quantize(&Tensor::full(&device, (1, 64), 0.5f32)?)?;
/// let mut y = Tensor::zeros(&device, (1,))?;
/// apply::launch(&w, &Tensor::full(&device, (64,), 3.0)?, &mut y)?;
/// assert_eq!(y.to_vec()?, [96.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Run<Q> {
    words: [u32; 8],
    scales: u16,
    factors: u32,
    _format: Q,
}

#[device_fn]
impl<Q: Format> Run<Q> {
    pub(crate) fn load(planes: &Planes, format: Q, row: u32, run: u32) -> Self {
        let first = if Q::BITS == 8 { 2 * run } else { run };
        let [a, b, c, d] = planes.values.line::<4>((row, first, 0)).to_array();
        let [e, f, g, h] = if Q::BITS == 8 {
            planes.values.line::<4>((row, first + 1, 0)).to_array()
        } else if Q::BITS == 6 {
            let [e, f] = planes.rest.line::<2>((row, run, 0)).to_array();
            [e, f, 0, 0]
        } else {
            [0; 4]
        };
        let factors = if Q::BLOCK > RUN {
            planes.factors.get_or((row, run / RUNS_IN_K), 0)
        } else {
            0
        };
        Self {
            words: [a, b, c, d, e, f, g, h],
            scales: planes.scales.get_or((row, run), 0),
            factors,
            _format: format,
        }
    }

    /// The sum of each weight times its activation.
    ///
    /// It converts no integer, and scales only the sums. So its rounding error is like that of an
    /// `f32` sum whose weights are all 256 steps of the scale larger.
    pub fn dot(&self, x: &Activations) -> f32 {
        let mut sums = [0.0f32; 2];
        #[unroll]
        for half in 0..2u32 {
            sums[half] = -bias::<Q>(half) * x.sums[half];
            #[unroll]
            for i in half * HALF..(half + 1) * HALF {
                sums[half] = self.biased(i).mul_add(x.values[i], sums[half]);
            }
        }
        let first = Scaling::new::<Q>(self.scales, self.factors, 0);
        if Q::BITS == 6 {
            let second = Scaling::new::<Q>(self.scales, self.factors, 1);
            first.scale * sums[0] + second.scale * sums[1]
        } else if has_minimum::<Q>() {
            first.scale * (sums[0] + sums[1]) - first.minimum * (x.sums[0] + x.sums[1])
        } else {
            first.scale * (sums[0] + sums[1])
        }
    }

    /// The weights, each as [`Quantized::at`](super::Quantized::at) gives it.
    pub fn weights(&self) -> [f32; RUN] {
        std::array::from_fn(|i| {
            let half = i as u32 / HALF;
            // Both are whole numbers, so this is exact.
            let integer = exactly(self.biased(i as u32) - bias::<Q>(half));
            Scaling::new::<Q>(self.scales, self.factors, half).apply::<Q>(integer)
        })
    }

    /// Integer `i` plus its [`bias`]. The code is masked into the mantissa of the power of two in
    /// which its lowest bit is worth 1.
    fn biased(&self, i: u32) -> f32 {
        let word = if i < 4 * Q::BITS {
            self.words[i / 4]
        } else if Q::BITS == 4 {
            self.words[i / 4 % 4]
        } else {
            spare_bits(std::array::from_fn(|part| {
                self.words[i / 4 % 2 * 3 + part as u32]
            }))
        };
        // Only the third byte lies across the word's end.
        let moved = match i % 4 {
            0 => word,
            1 => word >> 8,
            2 => word.rotate_right(16),
            _ => word << 8,
        };
        let mask = ((1u32 << Q::BITS) - 1) << place::<Q>(i / HALF);
        let power = ((1u32 << (23 - place::<Q>(i / HALF))) as f32).to_bits();
        f32::from_bits(moved & mask | power)
    }
}

/// The lowest bit of a code in this half of a run, once its byte is at the top of a mantissa.
#[device_fn]
fn place<Q: Format>(half: u32) -> u32 {
    if Q::BITS == 4 { TURN + 4 * half } else { TURN }
}

/// What [`Run::biased`] gives for the integer 0.
#[device_fn]
fn bias<Q: Format>(half: u32) -> f32 {
    ((1 << (23 - place::<Q>(half))) + zero::<Q>()) as f32
}
