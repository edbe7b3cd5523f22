//! Philox, and the tensors that it fills.

use std::f64::consts::{SQRT_2, TAU};

use tensor_core::ops::Philox;
use tensor_core::prelude::*;
use tests::{Bounded, EPSILON, assert_each_within, on_each_back_end, on_every_device};

/// The known answers that Philox's authors publish: a counter and a key, each from its lowest word,
/// and the result.
const KNOWN: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    (
        [0; 4],
        [0; 2],
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
    ),
    (
        [!0; 4],
        [!0; 2],
        [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
    ),
    (
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];
const SEED: u64 = 0xfeed_5eed_0123_4567;

#[kernel]
fn draw(random: Philox, counter: u64, #[each] y: &mut Tensor<Line<u32, 4>, (Fixed<4>,)>) {
    y.write(Line::from_array(random.bits(counter)));
}

#[test]
fn the_host_and_kernels_give_the_known_answers() {
    let joined = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    on_every_device(|device| {
        for ([a, b, c, d], [low, high], expected) in KNOWN {
            let random = Philox::new(joined(low, high)).with_stream(joined(c, d));
            assert_eq!(random.bits(joined(a, b)), expected);
            let mut y = Tensor::zeros(device, (Fixed,))?;
            draw::launch(random, joined(a, b), &mut y)?;
            assert_eq!(y.to_vec()?, expected);
        }
        Ok(())
    });
}

fn words(count: usize) -> Vec<u32> {
    (0..)
        .flat_map(|counter| Philox::new(SEED).bits(counter))
        .take(count)
        .collect()
}

#[test]
fn an_element_depends_only_on_the_seed_and_its_place() {
    on_each_back_end(|device| {
        assert_eq!(
            ops::random_bits(device, (3, 7, 53), SEED)?.to_vec()?,
            words(1113)
        );
        assert_eq!(
            ops::random_bits(device, (Fixed::<8>, 2), SEED)?.to_vec()?,
            words(16)
        );
        assert_eq!(ops::random_bits(device, (), SEED)?.to_vec()?, words(1));
        assert!(ops::random_bits(device, (4, 0), SEED)?.to_vec()?.is_empty());
        Ok(())
    });
}

#[test]
fn uniform_numbers_are_the_upper_bits_and_never_one() {
    let fractions = |bits: u32| {
        words(2000)
            .into_iter()
            .map(move |word| (word >> (32 - bits)) as f32 / (1 << bits) as f32)
    };
    on_each_back_end(|device| {
        let wide: Tensor<f32, _> = ops::random_uniform(device, (2000,), SEED)?;
        assert_eq!(wide.to_vec()?, Vec::from_iter(fractions(24)));
        let narrow: Tensor<bf16, _> = ops::random_uniform(device, (2000,), SEED)?;
        assert_eq!(
            narrow.to_vec()?,
            Vec::from_iter(fractions(8).map(bf16::from_f32))
        );
        Ok(())
    });
}

#[test]
fn normal_numbers_follow_from_the_same_bits() {
    let mut expected = Vec::new();
    for pair in words(2000).chunks(2) {
        let chance = f64::from((pair[0] | 1) as f32) / 2f64.powi(32);
        let radius = (-2.0 * chance.ln()).sqrt();
        let angle = TAU * f64::from(pair[1] >> 8) / 2f64.powi(24);
        // The angle is rounded to `f32`.
        let bounded = |value| Bounded::within(value, 8.0).widened(radius * TAU * EPSILON);
        expected.extend([radius * angle.cos(), radius * angle.sin()].map(bounded));
    }
    on_each_back_end(|device| {
        assert_each_within(
            &ops::random_normal::<f32, _>(device, (2000,), SEED)?.to_vec()?,
            &expected,
        );
        Ok(())
    });
}

/// The test of Kolmogorov and Smirnov, at the level of 1%.
#[test]
fn normal_numbers_have_the_normal_distribution() {
    let mut numbers =
        Vec::from_iter((0..25_000).flat_map(|counter| Philox::new(SEED).normal(counter)));
    numbers.sort_by(f32::total_cmp);
    let count = numbers.len() as f64;
    for (below, &x) in numbers.iter().enumerate() {
        let share = (1.0 + libm::erf(f64::from(x) / SQRT_2)) / 2.0;
        assert!((share - below as f64 / count).abs() < 1.63 / count.sqrt());
    }
}
