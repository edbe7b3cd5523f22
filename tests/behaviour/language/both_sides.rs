//! A `#[device_fn(host)]` gives the host what it gives a kernel.

use std::ops::{Add, Mul};

use tensor_core::prelude::*;
use tests::on_every_device;

#[derive(Clone, Copy, Debug, PartialEq, DeviceValue)]
struct Vec2 {
    x: f32,
    y: f32,
}

#[device_fn(host)]
impl Vec2 {
    const UP: Self = Self::new(0.0, 1.0);

    const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    fn abs(&self) -> f32 {
        self.dot(*self).sqrt()
    }

    fn max(self, other: Self) -> Self {
        Self::new(self.x.max(other.x), self.y.max(other.y))
    }

    fn rising(y: f32) -> Option<Self> {
        (y > 0.0).then(|| Self::UP * y)
    }

    fn flip(&mut self) {
        std::mem::swap(&mut self.x, &mut self.y);
    }
}

#[device_fn(host)]
impl Add for Vec2 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

#[device_fn(host)]
impl Mul<f32> for Vec2 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

#[device_fn]
impl Default for Vec2 {
    fn default() -> Self {
        Self::new(1.0, 2.0)
    }
}

mod random {
    use tensor_core::prelude::*;

    #[device_fn]
    pub const fn scramble(seed: u32) -> u32 {
        (seed ^ (seed >> 3)).wrapping_mul(0x9e37_79b9)
    }
}

/// A helper for kernels alone, which has its module's name.
mod doubled {
    #[tensor_core::device_fn]
    pub fn doubled(x: f32) -> f32 {
        x * 2.0
    }
}
use doubled::doubled;

const SEED: u32 = random::scramble(7);

#[device_fn(host)]
#[allow(clippy::needless_range_loop, reason = "the index is what is tested")]
fn total<const N: usize>(items: &[f32; N], weight: impl Fn(usize) -> f32) -> f32 {
    let mut total = 0.0;
    #[unroll]
    for i in 0..N {
        total += items[i] * weight(i);
    }
    total
}

#[device_fn(host)]
fn bits(n: u32) -> impl Iterator<Item = u32> {
    (0..8).filter(move |bit| n >> bit & 1 == 1)
}

#[device_fn(host)]
fn highest(bits: impl Iterator<Item = u32>) -> f32 {
    bits.max().unwrap_or(0) as f32
}

#[device_fn(host)]
fn score(n: u32) -> f32 {
    let height = (random::scramble(n ^ SEED) >> 29) as f32 - highest(bits(n));
    let mut point = Vec2::rising(height).unwrap_or_default() + Vec2::new(0.5, 0.0);
    point.flip();
    let point = point.max(Vec2::UP) * 2.0;
    total(&[point.x, point.y, Vec2::new(3.0, 4.0).abs()], |i| {
        i as f32 + 1.0
    })
}

#[kernel]
fn scores<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    let (n,) = y.index();
    y.write(doubled(score(n as u32)) * 0.5);
}

#[test]
fn the_host_and_a_kernel_agree() {
    assert_eq!(Vec2::UP * 2.0 + Vec2::default(), Vec2::new(1.0, 4.0));
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (40,))?;
        scores::launch(&mut y)?;
        assert_eq!(y.to_vec()?, Vec::from_iter((0..40).map(score)));
        Ok(())
    });
}
