//! Times a call, and samples its result.

use std::time::{Duration, Instant};

use tensor_core::Result;
use tensor_core::numbers::Real;
use tensor_core::prelude::*;

const BATCHES: usize = 7;
/// A batch is about this long, in seconds.
const BATCH_TIME: f64 = 0.03;
/// An idle GPU slows its clock, and needs about this long under load to speed up again.
const WARM_UP: Duration = Duration::from_millis(600);
const SAMPLES: u64 = 512;

pub struct Outcome {
    pub ms: f64,
    /// The first call, which compiles its shaders.
    pub first_ms: f64,
    /// The relative L2 error of the sampled results.
    pub error: f64,
}

/// The seconds that one of `calls` back-to-back calls takes, by wall clock around a sync.
fn batch<T>(device: &Device, calls: usize, call: &mut impl FnMut() -> Result<T>) -> Result<f64> {
    device.sync()?;
    let start = Instant::now();
    for _ in 0..calls {
        call()?;
    }
    device.sync()?;
    Ok(start.elapsed().as_secs_f64() / calls as f64)
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The milliseconds of a usual `call`, and of the first.
pub fn time<T>(device: &Device, mut call: impl FnMut() -> Result<T>) -> Result<(f64, f64)> {
    let first = batch(device, 1, &mut call)?;
    let (mut calls, start) = (1, Instant::now());
    while start.elapsed() < WARM_UP {
        calls = (BATCH_TIME / batch(device, calls, &mut call)?)
            .ceil()
            .min(20_000.0) as usize;
    }
    let times = (0..BATCHES)
        .map(|_| batch(device, calls, &mut call))
        .collect::<Result<_>>()?;
    Ok((1e3 * median(times), 1e3 * first))
}

/// The relative L2 error at sampled places.
pub fn sampled_error<F: Real>(found: &[F], expected: impl Fn(usize) -> f64) -> f64 {
    let count = found.len();
    let places = (0..SAMPLES)
        .map(|sample| crate::data::hash(sample) as usize % count)
        .chain([0, count - 1]);
    let pairs = places.map(|place| (f64::from(found[place].to_f32()), expected(place)));
    let (difference, size) = pairs.fold((0.0, 0.0), |sums, (found, expected)| {
        (
            sums.0 + (found - expected).powi(2),
            sums.1 + expected * expected,
        )
    });
    (difference / size).sqrt()
}

/// Times `call`, and compares its result with `expected` at sampled places below `checked`.
pub fn measure_first<F: Real, S: Shape, R>(
    device: &Device,
    mut call: impl FnMut() -> Result<Tensor<F, S, R>>,
    checked: usize,
    expected: impl Fn(usize) -> f64,
) -> Result<Outcome> {
    let (ms, first_ms) = time(device, &mut call)?;
    let found = call()?.to_vec()?;
    Ok(Outcome {
        ms,
        first_ms,
        error: sampled_error(&found[..checked.min(found.len())], expected),
    })
}

/// As [`measure_first`], with samples from the whole result.
pub fn measure<F: Real, S: Shape, R>(
    device: &Device,
    call: impl FnMut() -> Result<Tensor<F, S, R>>,
    expected: impl Fn(usize) -> f64,
) -> Result<Outcome> {
    measure_first(device, call, usize::MAX, expected)
}
