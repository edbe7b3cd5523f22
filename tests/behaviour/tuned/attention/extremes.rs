//! Attention over keys and values that are not finite, and over scores of any size.

use tensor_core::Result;
use tensor_core::prelude::*;
use tests::{Bounded, on_each_back_end, on_every_device};

use super::{BATCH, Case, HEADS, PLAIN};
use crate::tuned::{assert_bounded, has_every_tile, widened};

const K: usize = 1;
const V: usize = 2;
const NOT_FINITE: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
/// One for each size of tile.
const HEAD_SIZES: [usize; 3] = [32, 64, 128];

impl Case {
    /// Sets the elements of keys or values for which `element(sentence, key, column)` gives one.
    fn set(self, tensor: &mut [f64], element: impl Fn(usize, usize, usize) -> Option<f64>) {
        for (at, slot) in tensor.iter_mut().enumerate() {
            let key = at / self.head / HEADS;
            *slot = element(key / self.keys, key % self.keys, at % self.head).unwrap_or(*slot);
        }
    }
}

/// What `spoil` does must show in the results that see it, and change no bit of the others.
fn spoilt_checker<F: Float>(
    case: Case,
    spoil: impl Fn(&mut [Vec<f64>; 3]),
) -> impl Fn(&Device) -> Result<()> {
    let clean_inputs = case.inputs::<F>();
    let mut inputs = clean_inputs.clone();
    spoil(&mut inputs);
    let clean_expected = case.expected::<F>(&clean_inputs);
    let expected = case.expected::<F>(&inputs);
    move |device| {
        let clean = widened(&case.run::<F>(device, &clean_inputs)?.to_vec()?);
        let result = case.run::<F>(device, &inputs)?;
        assert_bounded(&result, &expected);
        for (at, found) in widened(&result.to_vec()?).into_iter().enumerate() {
            if expected[at].value == clean_expected[at].value {
                assert_eq!(found, clean[at], "element {at} changed");
            }
        }
        Ok(())
    }
}

#[test]
fn a_stale_slot_of_a_cache_does_not_matter() {
    let case = Case {
        queries: 1,
        keys: 3,
        head: 8,
        is_real: |_, key| key < 2,
        ..PLAIN
    };
    on_every_device(|device| {
        for (stale, tensor) in NOT_FINITE
            .into_iter()
            .flat_map(|stale| [(stale, K), (stale, V)])
        {
            let mut inputs = case.inputs::<f16>();
            case.set(&mut inputs[K], |_, _, _| Some(1.0));
            case.set(&mut inputs[V], |_, key, _| Some([2.0, 4.0, 9.0][key]));
            case.set(&mut inputs[tensor], |_, key, _| (key == 2).then_some(stale));
            let expected = [Bounded::within(3.0, 4.0); BATCH * HEADS * 8];
            assert_bounded(&case.run::<f32>(device, &inputs)?, &expected);
            assert_bounded(&case.run::<f16>(device, &inputs)?, &expected);
        }
        Ok(())
    });
}

/// Spoils all of the padding, a few late values, and the last two keys.
fn masks_checker<F: Float>(case: Case) -> impl Fn(&Device) -> Result<()> {
    spoilt_checker::<F>(case, move |inputs| {
        let last = case.head - 1;
        case.set(&mut inputs[V], |_, key, column| {
            match (case.keys - key, column) {
                (37, 1) => Some(f64::NAN),
                (20, 2) | (4, 0) => Some(f64::INFINITY),
                (9, 2) => Some(f64::NEG_INFINITY),
                (12, _) if column == last => Some(f64::NEG_INFINITY),
                _ => None,
            }
        });
        case.set(&mut inputs[K], |sentence, key, column| {
            let is_late = sentence == 1 && column == last && key + 2 >= case.keys;
            is_late.then(|| NOT_FINITE[case.keys - key - 1])
        });
        for tensor in [K, V] {
            case.set(&mut inputs[tensor], |sentence, key, column| {
                (!(case.is_real)(sentence, key)).then_some(NOT_FINITE[(key + column / 8) % 3])
            });
        }
    })
}

#[test]
fn only_the_queries_that_see_a_key_feel_it() {
    let padded = Case {
        queries: 3,
        is_real: |sentence, key| key % 7 != 2 && (sentence == 0 || key > 35),
        ..PLAIN
    };
    let causal = Case {
        is_causal: true,
        ..PLAIN
    };
    let both = Case {
        queries: 40,
        is_causal: true,
        ..padded
    };
    let sized = HEAD_SIZES.map(|head| Case { head, ..both });
    for case in [padded, causal].into_iter().chain(sized) {
        on_each_back_end(masks_checker::<f32>(case));
        on_each_back_end(masks_checker::<f16>(case));
    }
}

#[test]
fn so_it_is_in_the_largest_tiles() {
    let many = Case {
        queries: 3975,
        keys: 45,
        is_causal: true,
        is_real: |_, key| key % 7 != 3,
        ..PLAIN
    };
    on_every_device(|device| {
        let mut heads = [12, 40].into_iter().filter(|_| has_every_tile(device));
        heads.try_for_each(|head| masks_checker::<f16>(Case { head, ..many })(device))
    });
}

/// Every element of the queries is `query`, and of key `n` is `level(n)`. The scores are so far apart
/// that the result is the mean value of the keys that tie for the highest.
fn check_winners<F: Float>(
    device: &Device,
    case: Case,
    query: f64,
    level: impl Fn(usize) -> f64,
) -> Result<()> {
    let mut inputs = case.inputs::<F>();
    inputs[0].fill(query);
    case.set(&mut inputs[K], |_, key, _| Some(level(key)));
    let score = |start: usize| query * inputs[K][start] * f64::from(case.scale);
    let element = |at: usize| {
        let seen = || case.seen_by(at / case.head);
        let highest = seen().map(score).fold(f64::MIN, f64::max);
        let winners = Vec::from_iter(seen().filter(|&start| score(start) == highest));
        let mean = Bounded::sum(
            winners
                .iter()
                .map(|start| inputs[V][start + at % case.head]),
        )
        .over(winners.len() as f64);
        Bounded::within(mean.value, 3.0).widened(mean.error)
    };
    let expected = Vec::from_iter((0..inputs[0].len()).map(element));
    assert_bounded(&case.run::<F>(device, &inputs)?, &expected);
    Ok(())
}

#[test]
fn the_highest_of_huge_scores_wins() {
    let few = Case {
        queries: 1,
        keys: 3,
        head: 8,
        scale: 1.0,
        ..PLAIN
    };
    let many = Case {
        queries: 2,
        keys: 140,
        is_real: |_, key| key != 50,
        ..PLAIN
    };
    // The highest comes late and ties across turns. A hidden key is higher still.
    let level = |key: usize| match key {
        50 => 1.0,
        70 | 139 => 0.5,
        _ => [-1.0, 0.25, -0.5][key % 3],
    };
    on_each_back_end(|device| {
        check_winners::<f16>(device, few, 30000.0, |key| {
            [15000.0, 30000.0, -30000.0][key]
        })?;
        let scaled = [-0.7, 1e30, 0.0].map(|scale| Case { scale, ..many });
        let sized = HEAD_SIZES.map(|head| Case {
            head,
            scale: 1.0,
            ..many
        });
        for case in scaled.into_iter().chain(sized) {
            check_winners::<f16>(device, case, 30000.0, |key| 60000.0 * level(key))?;
            let limit = f64::from(f32::MAX) * 0.99 / case.head as f64;
            check_winners::<f32>(device, case, 1e18, |key| limit / 1e18 * level(key))?;
        }
        check_winners::<f16>(device, many, 30000.0, |key| 8000.0 * (level(key) - 2.0))?;
        check_winners::<f32>(device, many, 1e15, |key| 1e15 * (level(key) - 2.0))
    });
}

/// Softmax ignores what all of a row's scores share. The products here are exact in f32.
fn check_shifted<F: Float>(device: &Device, shift: f64) -> Result<()> {
    let case = Case {
        queries: 2,
        scale: 1.0,
        ..PLAIN
    };
    let mut inputs = case.inputs::<F>();
    for (at, element) in inputs[0].iter_mut().enumerate() {
        *element = [1024.0, 1.0, 0.0][(at % case.head).min(2)];
    }
    case.set(&mut inputs[K], |_, key, column| {
        Some(if column == 1 {
            (key % 5 + key / 20) as f64
        } else {
            0.0
        })
    });
    let expected = case.expected::<F>(&inputs);
    case.set(&mut inputs[K], |_, _, column| {
        (column == 0).then_some(shift / 1024.0)
    });
    assert_bounded(&case.run::<F>(device, &inputs)?, &expected);
    Ok(())
}

#[test]
fn large_scores_keep_their_small_differences() {
    on_every_device(|device| {
        for shift in [4096.0, -65536.0, 4194304.0] {
            check_shifted::<f32>(device, shift)?;
            check_shifted::<f16>(device, shift)?;
        }
        Ok(())
    });
}
