//! Windows, masks, biases, caps and values of another width.

use tensor_core::Result;
use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;
use tests::on_every_device;

use super::scene::{BARE, Overlay, Scene};

/// The second query sees nothing.
const MASK: Overlay<bool> = Overlay {
    axes: [true, false, true, true],
    element: |(sentence, _, query, key)| query != 1 && (sentence + query + key) % 3 != 0,
};

const BIAS: Overlay<f32> = Overlay {
    axes: [false, true, true, true],
    element: |(_, head, query, key)| match (3 * head + query + 2 * key) % 11 {
        0 => f32::NEG_INFINITY,
        level => level as f32 / 4.0 - 1.0,
    },
};

const MANY: Scene = Scene {
    queries: 70,
    keys: 170,
    ..BARE
};

/// Lavapipe takes seconds to compile each block kernel, so it runs only those of `caches`.
fn on_cpu_and_cuda(test: impl FnMut(Device) -> Result<()>) -> Result<()> {
    std::iter::once(Device::cpu())
        .chain(tests::cuda_device())
        .try_for_each(test)
}

#[test]
fn all_options_combine() -> Result<()> {
    let all = Scene {
        width: 40,
        scale: -1.5,
        window: Some(30),
        cap: Some(2.0),
        position: Some(|sentence, query| 95 * sentence + query),
        is_token: Some(|sentence, key| key % 7 != sentence),
        mask: Some(MASK),
        bias: Some(BIAS),
        spoilt: Some(93),
        ..MANY
    };
    on_every_device(Scene { queries: 3, ..all }.checker::<f32, f16>());
    on_cpu_and_cuda(|device| all.check::<f32, f16>(&device))
}

/// These differ only in scalars, so they share their kernels.
#[test]
fn a_window_a_cap_or_a_width_works_alone() -> Result<()> {
    let scenes = [
        Scene {
            window: Some(1),
            ..MANY
        },
        Scene {
            window: Some(140),
            spoilt: Some(3),
            ..MANY
        },
        Scene {
            window: Some(5),
            keys: 9,
            ..MANY
        },
        Scene {
            cap: Some(0.75),
            ..MANY
        },
        Scene {
            cap: Some(0.75),
            keys: 0,
            ..MANY
        },
    ];
    on_cpu_and_cuda(|device| {
        for scene in scenes {
            scene.check::<f16, f16>(&device)?;
            Scene {
                queries: 2,
                ..scene
            }
            .check::<f16, f16>(&device)?;
        }
        Scene {
            head: 5,
            width: 3,
            ..MANY
        }
        .check::<f16, f16>(&device)
    })
}

#[test]
fn a_mask_or_a_bias_works_alone() -> Result<()> {
    let masked = Scene {
        mask: Some(MASK),
        spoilt: Some(4),
        ..MANY
    };
    let biased = Scene {
        bias: Some(BIAS),
        spoilt: Some(4),
        ..MANY
    };
    on_cpu_and_cuda(|device| {
        for scene in [masked, biased] {
            Scene {
                batch: 1,
                queries: 9,
                ..scene
            }
            .check::<bf16, bf16>(&device)?;
            // These are split, and have more columns than one workgroup takes.
            Scene {
                batch: 1,
                queries: 2,
                keys: 520,
                heads: 2,
                width: 70,
                ..scene
            }
            .check::<bf16, bf16>(&device)?;
        }
        Ok(())
    })
}

#[test]
fn heads_of_any_size_are_right() -> Result<()> {
    on_cpu_and_cuda(|device| {
        for head in [5, 200, 260] {
            let scene = Scene {
                batch: 1,
                keys: 40,
                heads: 2,
                head,
                window: Some(33),
                ..BARE
            };
            scene.check::<f32, f16>(&device)?;
        }
        Ok(())
    })
}

#[test]
fn options_that_do_not_fit_are_named() -> Result<()> {
    let device = Device::cpu();
    let zeros = |tokens| Tensor::<f32, _>::zeros(&device, (2, tokens, 4, 8));
    let q = zeros(3)?.with_role(Query);
    let k = zeros(5)?.with_role(Key);
    let v = zeros(5)?.with_role(Value);
    let positions = Tensor::zeros(&device, (2, 4))?;
    let mask = Tensor::zeros(&device, (3, 6))?;
    let bias = Tensor::zeros(&device, (2, 1, 5))?;
    let plain = Attention::new(&q, &k, &v);
    for (attention, causes) in [
        (plain.positions(&positions), ["`positions`", "Queries"]),
        (plain.mask(&mask), ["`mask`", "Keys"]),
        (plain.bias(&bias), ["`bias`", "Heads"]),
        (plain.window(0), ["a window of 0", "leave `window` out"]),
        (plain.soft_cap(0.0), ["cap is 0.0", "positive"]),
        (plain.soft_cap(f32::INFINITY), ["cap is inf", "finite"]),
    ] {
        let error = attention.run().unwrap_err().to_string();
        assert!(causes.iter().all(|cause| error.contains(cause)), "{error}");
    }
    Ok(())
}
