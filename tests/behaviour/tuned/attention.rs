//! Attention, against f64.

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::{assert_matches, has_every_tile, random};

const BATCH: usize = 2;
const HEADS: usize = 2;

#[derive(Clone, Copy)]
struct Case {
    queries: usize,
    keys: usize,
    head: usize,
    scale: f32,
    is_causal: bool,
    /// Whether a sentence's key is a real token.
    is_real: fn(usize, usize) -> bool,
}

const PLAIN: Case = Case {
    queries: 70,
    keys: 75,
    head: 32,
    scale: 0.25,
    is_causal: false,
    is_real: |_, _| true,
};

fn check<F: Float>(device: &Device, case: Case) -> Result<()> {
    let Case {
        queries,
        keys,
        head,
        scale,
        is_causal,
        is_real,
    } = case;
    let (q, qs) = random::<F, _>(device, (BATCH, queries, HEADS, head), 1)?;
    let ((k, ks), (v, vs)) = (
        random(device, (BATCH, keys, HEADS, head), 2)?,
        random(device, (BATCH, keys, HEADS, head), 3)?,
    );
    let mask: Vec<bool> = (0..BATCH * keys)
        .map(|at| is_real(at / keys, at % keys))
        .collect();
    let (q, k, v, mask) = (
        q.with_role(Query),
        k.with_role(Key),
        v.with_role(Value),
        Tensor::from_slice(device, (BATCH, keys), &mask)?,
    );
    let attention = Attention::new(&q, &k, &v).scale(scale).padding(&mask);

    let attend = |row: usize| {
        let (batch, query) = (row / HEADS / queries, row / HEADS % queries);
        let start = |key: usize| ((batch * keys + key) * HEADS + row % HEADS) * head;
        let score = |key: usize| {
            (0..head)
                .map(|at| qs[row * head + at] * ks[start(key) + at])
                .sum::<f64>()
                * f64::from(scale)
        };
        let visible = (0..keys)
            .filter(|&key| is_real(batch, key) && (!is_causal || key + queries <= query + keys));
        let weights: Vec<_> = visible.map(|key| (start(key), score(key).exp())).collect();
        let total: f64 = weights.iter().map(|weight| weight.1).sum();
        (0..head)
            .map(|at| {
                weights
                    .iter()
                    .map(|(start, weight)| weight / total * vs[start + at])
                    .sum()
            })
            .collect::<Vec<f64>>()
    };
    let expected: Vec<f64> = (0..BATCH * queries * HEADS).flat_map(attend).collect();
    assert_matches(
        &if is_causal {
            attention.causal()
        } else {
            attention
        }
        .run()?,
        &expected,
    );
    Ok(())
}

fn check_both(cases: &[Case]) {
    on_every_device(|device| {
        cases.iter().try_for_each(|&case| {
            check::<f32>(device, case).and_then(|()| check::<f16>(device, case))
        })
    });
}

#[test]
fn any_head_size_is_right() {
    check_both(&[5, 32, 64, 128, 136].map(|head| Case { head, ..PLAIN }));
}

#[test]
fn masks_hide_keys() {
    let padded = Case {
        is_real: |sentence, key| key % 7 != 3 && (sentence == 0 || key > 40),
        ..PLAIN
    };
    let causal = [(130, 130), (1, 75), (70, 9)].map(|(queries, keys)| Case {
        queries,
        keys,
        is_causal: true,
        ..PLAIN
    });
    check_both(
        &[
            &[
                padded,
                Case {
                    is_causal: true,
                    ..padded
                },
            ],
            &causal[..],
        ]
        .concat(),
    );
}

#[test]
fn a_query_without_keys_gives_zeros() {
    check_both(&[
        Case {
            is_real: |_, _| false,
            ..PLAIN
        },
        Case { keys: 0, ..PLAIN },
        Case {
            queries: 0,
            ..PLAIN
        },
    ]);
}

#[test]
fn a_maximum_that_jumps_late_rescales_the_sums() {
    check_both(&[(64, 3.0), (128, -2.0)].map(|(head, scale)| Case {
        queries: 40,
        keys: 200,
        head,
        scale,
        ..PLAIN
    }));
}

#[test]
fn so_it_does_with_enough_queries_for_the_largest_tiles() {
    let many = Case {
        queries: 3975,
        keys: 45,
        scale: 4.0,
        is_real: |_, key| key % 7 != 3,
        ..PLAIN
    };
    on_every_device(|device| {
        let mut heads = [12, 40, 72].into_iter().filter(|_| has_every_tile(device));
        heads.try_for_each(|head| {
            check::<f16>(
                device,
                Case {
                    head,
                    is_causal: head == 12,
                    ..many
                },
            )
        })
    });
}

#[test]
fn a_mask_of_the_wrong_length_is_named() -> Result<()> {
    let device = Device::cpu();
    let zeros = || Tensor::<f32, _>::zeros(&device, (1, 4, 1, 8));
    let (q, k, v) = (
        zeros()?.with_role(Query),
        zeros()?.with_role(Key),
        zeros()?.with_role(Value),
    );
    let result = Attention::new(&q, &k, &v)
        .padding(&Tensor::<i32, _>::zeros(&device, (1, 5))?)
        .run();
    assert!(matches!(
        result,
        Err(Error::ExtentMismatch {
            argument: "mask",
            expected: 4,
            found: 5,
            ..
        })
    ));
    Ok(())
}
