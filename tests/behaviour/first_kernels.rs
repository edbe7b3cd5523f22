//! One kernel for each part of a signature: lines, typed indices, roles, helpers and tiles.

use tensor_core::prelude::*;
use tests::{Random, assert_close, on_every_device};

dims!(Batch, Seq, Head = 64);
roles!(Logits, Labels);

#[kernel]
fn scale<F: Float, M, N, const L: usize>(
    factor: F,
    x: &Tensor<Line<F, L>, (M, N)>,
    #[each] y: &mut Tensor<Line<F, L>, (M, N)>,
) {
    y.write(x[y.index()] * factor.splat());
}

#[kernel]
fn product<M, K, N>(
    a: &Tensor<f32, (M, K)>,
    b: &Tensor<f32, (K, N)>,
    #[each] c: &mut Tensor<f32, (M, N)>,
) {
    let (m, n) = c.index();
    let mut sum = 0.0;
    for k in a.axis::<1>() {
        sum += a[(m, k)] * b[(k, n)];
    }
    c.write(sum);
}

#[kernel]
fn miss<N>(
    logits: &Tensor<f32, (N,), Logits>,
    labels: &Tensor<f32, (N,), Labels>,
    #[each] out: &mut Tensor<f32, (N,)>,
) {
    let (i,) = out.index();
    out.write(squared(logits[i] - labels[i]));
}

#[device_fn]
fn squared<F: Float>(x: F) -> F {
    x * x
}

#[kernel(workgroup = 64)]
fn reverse_blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 64>::new();
    let (start,) = y.origin();
    let lane = local_id();
    block[lane] = x.get_or(start + lane, 0.0);
    barrier();
    y[lane] = block[63 - lane];
}

#[test]
fn a_result_takes_a_role() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (Batch(2), Head), &[1.0f32; 128])?;
        let mut y = Tensor::<f32, _>::zeros(device, x.shape())?;
        scale::<4>::launch(2.0, &x, &mut y)?;
        let logits = y.with_role(Logits);
        assert_eq!(logits.to_vec()?, [2.0; 128]);
        Ok(())
    });
}

fn scales<F: Float, const L: usize>(device: &Device) -> tensor_core::Result<()>
where
    Lanes<L>: SupportedLine,
{
    let numbers = |factor: f32| {
        (0..3 * 24)
            .map(|n| F::from_f32(factor * n as f32))
            .collect::<Vec<_>>()
    };
    let x = Tensor::from_slice(device, (Batch(3), Seq(24)), &numbers(1.0))?;
    let mut y = Tensor::zeros(device, x.shape())?;
    scale::<L>::launch(F::from_f32(0.5), &x, &mut y)?;
    assert_eq!(y.to_vec()?, numbers(0.5));
    Ok(())
}

#[test]
fn every_line_size_works_for_both_floats() {
    let cases = [
        scales::<f32, 1>,
        scales::<f32, 2>,
        scales::<f32, 4>,
        scales::<f32, 8>,
    ];
    let halves = [
        scales::<f16, 1>,
        scales::<f16, 2>,
        scales::<f16, 4>,
        scales::<f16, 8>,
    ];
    on_every_device(|device| {
        cases
            .iter()
            .chain(&halves)
            .try_for_each(|case| case(device))
    });
}

#[test]
fn typed_indices_make_a_product() {
    let (mut random, (m, k, n)) = (Random::new(1), (5, 7, 300));
    let (a, b) = (random.floats(m * k), random.floats(k * n));
    let dot = |at: usize| {
        (0..k)
            .map(|i| f64::from(a[at / n * k + i]) * f64::from(b[i * n + at % n]))
            .sum()
    };
    let expected: Vec<f64> = (0..m * n).map(dot).collect();
    on_every_device(|device| {
        let mut c = Tensor::zeros(device, (Batch(m), n))?;
        product::launch(
            &Tensor::from_slice(device, (Batch(m), Seq(k)), &a)?,
            &Tensor::from_slice(device, (Seq(k), n), &b)?,
            &mut c,
        )?;
        assert_close(&c.to_vec()?, &expected, 1e-6);
        Ok(())
    });
}

#[test]
fn roles_and_helpers_work() {
    on_every_device(|device| {
        let logits = Tensor::from_slice(device, (3,), &[1.0, 5.0, -2.0])?.with_role(Logits);
        let labels = Tensor::from_slice(device, (3,), &[1.0, 2.0, 2.0])?.with_role(Labels);
        let mut out = Tensor::zeros(device, (3,))?;
        miss::launch(&logits, &labels, &mut out)?;
        assert_eq!(out.to_vec()?, [0.0, 9.0, 16.0]);
        Ok(())
    });
}

#[test]
fn a_ragged_tile_drops_its_excess() {
    let data: Vec<f32> = (1..=100).map(|n| n as f32).collect();
    let expected: Vec<f32> = (0..100)
        .map(|at| {
            data.get(at / 64 * 64 + 63 - at % 64)
                .copied()
                .unwrap_or(0.0)
        })
        .collect();
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (100,))?;
        reverse_blocks::launch(&Tensor::from_slice(device, (100,), &data)?, &mut y)?;
        assert_eq!(y.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn typed_and_tiled_indices_need_no_checks() -> tensor_core::Result<()> {
    use tensor_core::wgsl;
    for shader in [
        wgsl::<scale<4>, f32>()?,
        wgsl::<product, ()>()?,
        wgsl::<miss, ()>()?,
        wgsl::<reverse_blocks, ()>()?,
    ] {
        assert!(!shader.contains("fault.x"), "{shader}");
    }
    Ok(())
}
