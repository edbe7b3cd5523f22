//! The generator: Philox 4x32-10, of Salmon, Moraes, Dror and Shaw.

use std::f32::consts::TAU;

use crate::prelude::*;

const ROUNDS: u32 = 10;
const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
/// What each round adds to the key: the fractions of the golden ratio and of the root of 3.
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// The counter-based generator Philox 4x32-10, for kernels and for the host.
///
/// It has no state to advance. Each counter gives four numbers of its own, in any order and from any
/// invocation, and its bits are the same on every device. It is no source of secrets.
///
/// ```
/// use tensor_core::ops::Philox;
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn dropout<N>(random: Philox, rate: f32, #[each] x: &mut Tensor<f32, (N,)>) {
///     let (i,) = x.index();
///     let is_kept = random.uniform(i as u64)[0] >= rate;
///     x.write(select(is_kept, x.read() / (1.0 - rate), 0.0));
/// }
///
/// let random = Philox::new(7);
/// let mut x = Tensor::ones(&Device::auto()?, (100,))?;
/// dropout::launch(random, 0.5, &mut x)?;
/// for (i, x) in (0..).zip(x.to_vec()?) {
///     assert_eq!(x == 2.0, random.uniform(i)[0] >= 0.5);
/// }
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, DeviceValue)]
pub struct Philox {
    seed: u64,
    stream: u64,
}

#[device_fn(host)]
impl Philox {
    /// The generator whose key is `seed`, at stream 0.
    pub fn new(seed: u64) -> Self {
        Self { seed, stream: 0 }
    }

    /// The same seed with other numbers, as for another layer or another step. A stream is the upper
    /// half of Philox's counter of 128 bits.
    pub fn with_stream(self, stream: u64) -> Self {
        Self {
            seed: self.seed,
            stream,
        }
    }

    /// The 128 random bits of `counter`.
    pub fn bits(self, counter: u64) -> [u32; 4] {
        let mut key = [self.seed as u32, (self.seed >> 32) as u32];
        let mut words = [
            counter as u32,
            (counter >> 32) as u32,
            self.stream as u32,
            (self.stream >> 32) as u32,
        ];
        #[unroll]
        for _ in 0..ROUNDS {
            let first = MULTIPLIERS[0] * words[0] as u64;
            let second = MULTIPLIERS[1] * words[2] as u64;
            words = [
                (second >> 32) as u32 ^ words[1] ^ key[0],
                second as u32,
                (first >> 32) as u32 ^ words[3] ^ key[1],
                first as u32,
            ];
            key = [
                key[0].wrapping_add(KEY_STEPS[0]),
                key[1].wrapping_add(KEY_STEPS[1]),
            ];
        }
        words
    }

    /// Four numbers in `0.0..1.0`, from the upper 24 of each word's [`bits`](Self::bits). They too
    /// are the same on every device.
    pub fn uniform(self, counter: u64) -> [f32; 4] {
        self.bits(counter).map(fraction)
    }

    /// Four normal numbers of mean 0 and variance 1, from the same [`bits`](Self::bits) by the
    /// Box-Muller transform. They are below 6.8 in size, and devices may round them differently.
    pub fn normal(self, counter: u64) -> [f32; 4] {
        let [a, b, c, d] = self.bits(counter);
        let (first, second) = box_muller(a, b);
        let (third, fourth) = box_muller(c, d);
        [first, second, third, fourth]
    }
}

#[device_fn(host)]
fn fraction(word: u32) -> f32 {
    (word >> 8) as f32 / 16_777_216.0
}

#[device_fn(host)]
fn box_muller(for_radius: u32, for_angle: u32) -> (f32, f32) {
    // It is never zero, and its small values, which give the tails, keep all their bits.
    let chance = (for_radius | 1) as f32 / 4_294_967_296.0;
    let radius = (-2.0 * chance.ln()).sqrt();
    let (sine, cosine) = (TAU * fraction(for_angle)).sin_cos();
    (radius * cosine, radius * sine)
}
