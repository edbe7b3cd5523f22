//! Attention, against f64.

mod caches;
mod extremes;
mod groups;
mod options;
mod reference;
mod scene;

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, Random, on_every_device};

use super::{assert_bounded, has_every_tile};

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

type Shape4 = (usize, usize, usize, usize);

impl Case {
    /// Random queries, keys and values that `F` holds exactly.
    fn inputs<F: Float>(self) -> [Vec<f64>; 3] {
        [(self.queries, 1), (self.keys, 2), (self.keys, 3)].map(|(count, seed)| {
            let floats = Random::new(seed).floats(BATCH * count * HEADS * self.head);
            floats
                .into_iter()
                .map(|x| F::from_f32(x).to_f32().into())
                .collect()
        })
    }

    fn run<F: Float>(
        self,
        device: &Device,
        [q, k, v]: &[Vec<f64>; 3],
    ) -> Result<Tensor<F, Shape4>> {
        let upload = |count, values: &[f64]| {
            let values = Vec::from_iter(values.iter().map(|&x| F::from_f32(x as f32)));
            Tensor::from_slice(device, (BATCH, count, HEADS, self.head), &values)
        };
        let q = upload(self.queries, q)?.with_role(Query);
        let k = upload(self.keys, k)?.with_role(Key);
        let v = upload(self.keys, v)?.with_role(Value);
        let mask = Tensor::from_fn(device, (BATCH, self.keys), |(sentence, key)| {
            (self.is_real)(sentence, key)
        })?;
        let mut attention = Attention::new(&q, &k, &v).scale(self.scale);
        if self.is_causal {
            attention = attention.causal();
        }
        let is_padded = mask.to_vec()?.contains(&false);
        if is_padded {
            attention.padding(&mask).run()
        } else {
            attention.run()
        }
    }
}

/// What every key gives to one query in each of two sentences of two heads.
pub fn over_all_keys(head: usize, inputs: &[Vec<f64>; 3]) -> Vec<Bounded> {
    let keys = inputs[1].len() / (BATCH * HEADS * head);
    let scale = (head as f32).sqrt().recip();
    Case {
        queries: 1,
        keys,
        head,
        scale,
        ..PLAIN
    }
    .expected::<f32>(inputs)
}

fn check<F: Float>(device: &Device, case: Case) -> Result<()> {
    checker::<F>(case)(device)
}

/// Works out the expected values once for all devices, since that takes longer than any of them.
fn checker<F: Float>(case: Case) -> impl Fn(&Device) -> Result<()> {
    let inputs = case.inputs::<F>();
    let expected = case.expected::<F>(&inputs);
    move |device| {
        assert_bounded(&case.run::<F>(device, &inputs)?, &expected);
        Ok(())
    }
}

fn check_both(cases: &[Case]) {
    for &case in cases {
        on_every_device(checker::<f32>(case));
        on_every_device(checker::<f16>(case));
    }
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

#[test]
fn every_block_of_a_pipeline_is_right() {
    let Some(device) = tests::cuda_device() else {
        return;
    };
    let shapes = [
        (9, 300, 40),
        (2200, 140, 128),
        (2200, 70, 256),
        (6300, 130, 64),
        (70, 260, 13),
    ];
    for (queries, keys, head) in shapes {
        let case = Case {
            queries,
            keys,
            head,
            ..PLAIN
        };
        check::<f16>(&device, case).unwrap();
    }
    check::<f32>(
        &device,
        Case {
            queries: 2200,
            ..PLAIN
        },
    )
    .unwrap();
}
