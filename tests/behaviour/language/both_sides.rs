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

#[device_fn(host)]
trait Filter {
    fn unity() -> i32;
    fn apply(&mut self, sample: i32) -> i32;

    fn twice(&mut self, sample: i32) -> i32 {
        let once = self.apply(sample);
        self.apply(once) + Self::unity()
    }

    fn before<Next: Filter>(self, next: Next) -> (Self, Next)
    where
        Self: Sized,
    {
        (self, next)
    }
}

#[device_fn(host)]
impl Filter for i32 {
    fn unity() -> i32 {
        1
    }

    fn apply(&mut self, sample: i32) -> i32 {
        std::mem::replace(self, sample)
    }
}

#[device_fn(host)]
impl<A: Filter, B: Filter> Filter for (A, B) {
    fn unity() -> i32 {
        A::unity() + B::unity()
    }

    fn apply(&mut self, sample: i32) -> i32 {
        self.1.twice(self.0.apply(sample))
    }

    fn twice(&mut self, sample: i32) -> i32 {
        self.apply(sample) * Self::unity()
    }
}

#[derive(Clone, Copy, Default, DeviceValue)]
struct Two<T>([T; 2]);

#[device_fn(host)]
impl<T: Copy + Add<Output = T>> Add for Two<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

#[device_fn(host)]
impl<T: Copy + Default + Add<Output = T>> std::iter::Sum for Two<T> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), |all, item| all + item)
    }
}

#[device_fn(host)]
impl TryFrom<i32> for Two<i32> {
    type Error = u8;

    fn try_from(n: i32) -> Result<Self, u8> {
        if n % 2 == 0 {
            Ok(Self([n / 2, n]))
        } else {
            Err(7)
        }
    }
}

#[device_fn(host)]
impl Two<i32> {
    fn side(n: usize) -> usize {
        n % 2
    }

    fn pick<'a, T>(&self, items: &'a [T]) -> &'a T {
        &items[Self::side(self.0[0] as usize)]
    }

    fn through(
        &self,
        filter: &mut impl Filter,
        places: impl Iterator<Item = usize>,
        change: impl Fn(i32) -> i32,
    ) -> i32 {
        places
            .map(|place| change(filter.twice(self.0[place])))
            .sum()
    }

    fn upwards(&self) -> impl Iterator<Item = i32> {
        self.0[0]..self.0[1]
    }
}

#[device_fn(host)]
fn delay(n: i32) -> impl Filter {
    n.before(3)
}

#[device_fn(host)]
fn mixture(n: i32) -> i32 {
    let two: Two<i32> = n
        .try_into()
        .unwrap_or_else(|code| Two([i32::from(code), n]));
    let nested: Two<Two<i32>> = (0..3).map(|k| Two([two, Two([k, n])])).sum();
    let mut filter = delay(n);
    let filtered = two.through(&mut filter, (0..3).map(Two::side), |sample| sample * n);
    filtered
        + nested.0[1].0[0] * two.pick(&[10, 20])
        + Two::upwards(&two).sum::<i32>()
        + two.upwards().count() as i32
}

#[kernel]
fn mixtures<N>(#[each] y: &mut Tensor<i32, (N,)>) {
    y.write(mixture(y.index().0 as i32));
}

#[test]
fn traits_and_generics_serve_both_sides() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (12,))?;
        mixtures::launch(&mut y)?;
        assert_eq!(y.to_vec()?, Vec::from_iter((0..12).map(mixture)));
        Ok(())
    });
}
