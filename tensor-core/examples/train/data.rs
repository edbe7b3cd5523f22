//! Noisy pictures of stripes, and the first weights, from a seeded generator.

use tensor_core::Result;
use tensor_core::prelude::*;

use super::{Batch, Classes, Grey, Images};

pub type Labels = Tensor<u32, (Batch,)>;

const SIDE: usize = 8;
pub const BATCH: usize = 32;

/// A linear congruential generator.
pub struct Random(pub u32);

impl Random {
    /// From -1 up to 1.
    pub fn signed(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 8) as f32 / (1 << 23) as f32 - 1.0
    }

    /// New pictures, and which way the stripes of each run: across, down or along a diagonal.
    pub fn batch(&mut self, device: &Device) -> Result<(Images<Grey>, Labels)> {
        const WAYS: [[f32; 2]; Classes::EXTENT] = [[1.0, 0.0], [0.0, 1.0], [0.7, 0.7], [0.7, -0.7]];
        let labels = Vec::from_iter((0..BATCH).map(|image| (image % WAYS.len()) as u32));
        let phases = Vec::from_iter((0..BATCH).map(|_| std::f32::consts::PI * self.signed()));
        let shape = (Batch(BATCH), Grey, SIDE, SIDE);
        let pictures = Tensor::from_fn(device, shape, |(image, _, row, column)| {
            let [down, across] = WAYS[labels[image] as usize];
            let stripes = (phases[image] + down * row as f32 + across * column as f32).sin();
            stripes + self.signed()
        })?;
        let labels = Tensor::from_slice(device, (Batch(BATCH),), &labels)?;
        Ok((pictures, labels))
    }
}
