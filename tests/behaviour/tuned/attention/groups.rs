//! Heads of queries that share their keys and values.

use tensor_core::Result;
use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;
use tests::{Bounded, on_each_back_end};

use super::{BATCH, Case, HEADS, PLAIN};
use crate::tuned::{assert_bounded, random};

const MEMBERS: usize = 3;

/// Each member of the groups must get what it would get alone.
fn check<F: Float>(device: &Device, case: Case) -> Result<()> {
    let Case {
        queries,
        keys,
        head,
        ..
    } = case;
    let (q, all_queries) = random::<F, _>(device, (BATCH, queries, HEADS * MEMBERS, head), 1)?;
    let (k, all_keys) = random::<F, _>(device, (BATCH, keys, HEADS, head), 2)?;
    let (v, values) = random::<F, _>(device, k.shape(), 3)?;
    let alone: [Vec<Bounded>; MEMBERS] = std::array::from_fn(|member| {
        let own = all_queries
            .chunks(head)
            .skip(member)
            .step_by(MEMBERS)
            .flatten();
        case.expected::<F>(&[own.copied().collect(), all_keys.clone(), values.clone()])
    });
    let expected =
        (0..q.len()).map(|at| alone[at / head % MEMBERS][at / head / MEMBERS * head + at % head]);

    let (q, k, v) = (q.with_role(Query), k.with_role(Key), v.with_role(Value));
    let mask = Tensor::from_fn(device, (BATCH, keys), |(sentence, key)| {
        (case.is_real)(sentence, key)
    })?;
    let mut attention = Attention::grouped(&q, &k, &v).scale(case.scale);
    if case.is_causal {
        attention = attention.causal();
    }
    let result = if case.is_causal {
        attention.padding(&mask).run()
    } else {
        attention.run()
    };
    assert_bounded(&result?, &Vec::from_iter(expected));
    Ok(())
}

#[test]
fn each_head_attends_to_its_groups_keys() {
    let masked = Case {
        is_causal: true,
        is_real: |sentence, key| key % 5 != sentence,
        ..PLAIN
    };
    on_each_back_end(|device| {
        check::<f32>(device, masked)?;
        check::<f32>(
            device,
            Case {
                queries: 1,
                ..masked
            },
        )?;
        check::<f16>(device, PLAIN)
    });
}

#[test]
fn shapes_that_do_not_fit_are_named() -> Result<()> {
    let zeros = |shape| Tensor::<f32, (usize, usize, usize, usize)>::zeros(&Device::cpu(), shape);
    for (keys, values, cause) in [
        (
            (2, 3, 4, 8),
            (2, 3, 4, 8),
            "6 heads of queries can't share 4",
        ),
        ((2, 3, 0, 8), (2, 3, 0, 8), "can't share 0"),
        ((1, 3, 2, 8), (1, 3, 2, 8), "Batch"),
        ((2, 3, 2, 8), (1, 3, 2, 8), "`v`"),
    ] {
        let q = zeros((2, 3, 6, 8))?.with_role(Query);
        let (k, v) = (zeros(keys)?.with_role(Key), zeros(values)?.with_role(Value));
        let error = Attention::grouped(&q, &k, &v)
            .run()
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
    Ok(())
}
