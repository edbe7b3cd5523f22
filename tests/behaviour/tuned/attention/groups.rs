//! Heads of queries that share their keys and values.

use tensor_core::Result;
use tensor_core::ops::{Attention, GroupsInto, Key, Query, Value};
use tensor_core::prelude::*;
use tests::{Bounded, on_each_back_end};

use super::scene::{BARE, Scene};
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
fn sentences_share_a_launch_unless_each_fills_the_device() -> Result<()> {
    let few = Scene {
        batch: 3,
        queries: 5,
        keys: 7,
        is_token: Some(|sentence, key| key % 3 != sentence),
        ..BARE
    };
    let many = Scene { heads: 128, ..few };
    let lone = Scene {
        queries: 1,
        groups: 64,
        is_causal: true,
        ..many
    };
    for (scene, launches) in [
        (few, vec!["general_attention"]),
        (many, vec!["tiled_attention"; 3]),
        (lone, vec!["tiled_attention"]),
    ] {
        scene.check::<f32, f32>(&Device::cpu())?;
        assert_eq!(scene.launches::<f32, f32>()?, launches);
    }
    Ok(())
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

/// That it compiles is half of the test: no true divisor may be refused.
#[test]
fn counts_that_divide_are_accepted() -> Result<()> {
    fn total<H: Dim + GroupsInto<G>, G: Dim>(heads: H, groups: G) -> Result<f32> {
        let device = Device::cpu();
        let q = Tensor::<f32, _>::zeros(&device, (1, 1, heads, 1))?.with_role(Query);
        let k = Tensor::<f32, _>::zeros(&device, (1, 1, groups, 1))?.with_role(Key);
        let v = Tensor::ones(&device, k.shape())?.with_role(Value);
        let result = Attention::grouped(&q, &k, &v).run()?;
        Ok(result.to_vec()?.into_iter().map(f32::round).sum())
    }
    fn accept<H: GroupsInto<G>, G>(_: H, _: G) {}

    dims!(Free, N1 = 1, N11 = 11, N22 = 22, N35 = 35, N143 = 143);
    dims!(N210 = 210, N286 = 286, N512 = 512, N1024 = 1024);
    accept(N11, N1);
    accept(N143, N11);
    accept(N286, N143);
    accept(N210, N35);
    accept(N1024, N512);
    accept(Free(22), N11);
    accept(N22, Free(11));
    accept(N22, Fixed::<11>);
    assert_eq!(total(N22, N11)?, 22.0);
    Ok(())
}
