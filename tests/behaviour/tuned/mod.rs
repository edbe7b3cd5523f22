//! The tuned ops: matrix products, attention, convolution and row statistics.

mod attention;
mod conv;
mod decoding;
mod epilogues;
mod matmul;
mod pipelines;
mod projections;
mod rows;
mod tools;
mod views;

use tensor_core::numbers::Real;
use tensor_core::prelude::*;
use tensor_core::{ElementType, Result};
use tests::{Bounded, Random};

/// A tensor of random values in `-1..1`, and exactly those values.
fn random<F: Real, S: Shape>(
    device: &Device,
    shape: S,
    seed: u64,
) -> Result<(Tensor<F, S>, Vec<f64>)> {
    let values: Vec<F> = Random::new(seed)
        .floats(shape.extents().iter().product())
        .into_iter()
        .map(F::from_f32)
        .collect();
    Ok((
        Tensor::from_slice(device, shape, &values)?,
        widened(&values),
    ))
}

fn widened<F: Real>(values: &[F]) -> Vec<f64> {
    values.iter().map(|value| value.to_f32().into()).collect()
}

/// The L2 error that a whole result may have.
fn tolerance<F: Real>() -> f64 {
    match F::TYPE {
        ElementType::F16 => 1e-3,
        ElementType::BF16 => 8e-3,
        _ => 2e-6,
    }
}

/// Fails unless `found` is `expected` to within a few roundings of `F`.
#[track_caller]
fn assert_matches<F: Float, S: Shape, R>(found: &Tensor<F, S, R>, expected: &[f64]) {
    println!("checking {} of shape {:?}", F::TYPE, found.shape());
    tests::assert_close(
        &widened(&found.to_vec().unwrap()),
        expected,
        tolerance::<F>(),
    );
}

/// Fails unless each element is within its own bound, and the finite ones within the L2 bound.
#[track_caller]
fn assert_bounded<F: Real, S: Shape, R>(found: &Tensor<F, S, R>, expected: &[Bounded]) {
    println!("checking {} of shape {:?}", F::TYPE, found.shape());
    let found = found.to_vec().unwrap();
    let (finite, values): (Vec<f64>, Vec<f64>) = widened(&found)
        .into_iter()
        .zip(expected.iter().map(|expected| expected.value))
        .filter(|(_, value)| value.is_finite())
        .unzip();
    println!(
        "the relative error is {:e}",
        tests::relative_error(&finite, &values)
    );
    tests::assert_each_within(&found, expected);
    tests::assert_close(&finite, &values, tolerance::<F>());
}

/// Whether the ops use their block kernels here, whose tiles are not those of the other devices.
fn has_pipeline(device: &Device) -> bool {
    let arch = std::env::var("TENSOR_CORE_CUDA_ARCH");
    device.to_string().contains("(CUDA)") && arch.as_deref() != Ok("sm_75")
}

/// There too the ops use block kernels, in tiles that depend on the number of cores.
fn is_native(device: &Device) -> bool {
    device.name().starts_with("Native")
}

/// Whether all of the kernels for tensor cores are in use here. The CPU device is one such.
fn has_every_tile(device: &Device) -> bool {
    let capabilities = device.capabilities();
    capabilities.matrix_fragments
        && capabilities.subgroup_sizes == Some(32..=32)
        && capabilities.max_shared_bytes >= 48 << 10
}
