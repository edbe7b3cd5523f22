//! Normal random inputs.

use tensor_core::Result;
use tensor_core::numbers::Real;
use tensor_core::prelude::*;

/// SplitMix64's output for one state.
pub fn hash(state: u64) -> u64 {
    let state = state.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

/// `count` values of deviation `scale`, by the Box-Muller transform on every core.
pub fn normal<F: Real>(count: usize, seed: u64, scale: f32) -> Vec<F> {
    let mut values = vec![F::ZERO; count];
    let share = count
        .div_ceil(std::thread::available_parallelism().map_or(1, usize::from))
        .max(1 << 16);
    std::thread::scope(|scope| {
        for (first, chunk) in (0..).step_by(share).zip(values.chunks_mut(share)) {
            scope.spawn(move || {
                for (place, value) in (first..).zip(chunk) {
                    let bits = hash((seed << 40) + place);
                    let [radius, turn] = [bits >> 40, bits & 0xff_ffff]
                        .map(|bits| (bits as f32 + 1.0) / (1 << 24) as f32);
                    *value = F::from_f32(
                        scale * (-2.0 * radius.ln()).sqrt() * (std::f32::consts::TAU * turn).cos(),
                    );
                }
            });
        }
    });
    values
}

/// The host's copy of an input.
pub struct Values<F>(Vec<F>);

impl<F: Real> Values<F> {
    pub fn at(&self, place: usize) -> f64 {
        self.0[place].to_f32().into()
    }
}

/// A tensor of standard normal values, and a copy of them.
pub fn input<F: Real, S: Shape>(
    device: &Device,
    shape: S,
    seed: u64,
) -> Result<(Tensor<F, S>, Values<F>)> {
    let values = normal(shape.extents().iter().product(), seed, 1.0);
    Ok((Tensor::from_slice(device, shape, &values)?, Values(values)))
}
