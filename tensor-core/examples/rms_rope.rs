//! An RMS norm and a rotary embedding in one kernel, for `f32` and `f16` alike.

use tensor_core::prelude::*;

dims!(Seq, Heads, Head = 96);

const EPSILON: f32 = 1e-6;
/// Each pair of a head turns more slowly than the last, down to about a radian in this many positions.
const BASE: f32 = 10_000.0;

/// One workgroup takes one head at one position. Whatever `F` is, it computes in `f32`.
#[kernel(workgroup = 32, requires(D % 2 == 0))]
fn rms_rope<F: Float, S, H, D>(
    x: &Tensor<F, (S, H, D)>,
    gain: &Tensor<F, (D,)>,
    #[tile(1, 1, ..)] y: &mut Tensor<F, (S, H, D)>,
) {
    let (position, head, _) = y.origin();
    let mut squares = 0.0;
    for d in (local_id()..D).step_by(workgroup_size()) {
        squares += x[(position, head, d)].to_f32().powi(2);
    }
    let scale = (workgroup_sum(squares) / D as f32 + EPSILON).rsqrt();

    // An element of the first half pairs with its twin in the second.
    let pairs = D / 2;
    for d in (local_id()..pairs).step_by(workgroup_size()) {
        let twin = d + pairs;
        let first = x[(position, head, d)].to_f32() * scale * gain[d].to_f32();
        let second = x[(position, head, twin)].to_f32() * scale * gain[twin].to_f32();
        let frequency = BASE.powf(-(d as f32) / pairs as f32);
        let (sin, cos) = (position as f32 * frequency).sin_cos();
        y[(0, 0, d)] = F::from_f32(first * cos - second * sin);
        y[(0, 0, twin)] = F::from_f32(first * sin + second * cos);
    }
}

fn rms_rope_on_host(row: &[f64], gain: &[f64], position: usize) -> Vec<f64> {
    let rms =
        (row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64 + f64::from(EPSILON)).sqrt();
    let mut y: Vec<f64> = row
        .iter()
        .zip(gain)
        .map(|(x, gain)| x / rms * gain)
        .collect();
    let (firsts, seconds) = y.split_at_mut(row.len() / 2);
    for (d, (first, second)) in firsts.iter_mut().zip(seconds).enumerate() {
        let turn = position as f64 / f64::from(BASE).powf(2.0 * d as f64 / row.len() as f64);
        let (length, angle) = (first.hypot(*second), second.atan2(*first) + turn);
        (*first, *second) = (length * angle.cos(), length * angle.sin());
    }
    y
}

fn widen<F: Float, S: Shape>(x: &Tensor<F, S>) -> Result<Vec<f64>, tensor_core::Error> {
    Ok(x.to_vec()?
        .into_iter()
        .map(|element| element.to_f32().into())
        .collect())
}

/// The kernel's largest error, with elements of type `F`.
fn largest_error<F: Float>(device: &Device) -> Result<f64, tensor_core::Error> {
    let (seq, heads) = (Seq(50), Heads(4));
    let x = Tensor::from_fn(device, (seq, heads, Head), |(s, h, d)| {
        F::from_f32(((s * h + d * d) as f32).sin())
    })?;
    let gain = Tensor::from_fn(device, (Head,), |(d,)| F::from_f32(0.5 + d as f32 / 100.0))?;
    let mut y = Tensor::zeros(device, x.shape())?;
    rms_rope::launch(&x, &gain, &mut y)?;

    let (x, gain) = (widen(&x)?, widen(&gain)?);
    let rows = x.chunks(Head.extent()).enumerate();
    let expected =
        rows.flat_map(|(index, row)| rms_rope_on_host(row, &gain, index / heads.extent()));
    // Unlike `f64::max`, this order doesn't pass over a NaN.
    Ok(widen(&y)?
        .into_iter()
        .zip(expected)
        .map(|(a, b)| (a - b).abs())
        .max_by(f64::total_cmp)
        .unwrap_or(0.0))
}

fn main() -> Result<(), tensor_core::Error> {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    let device = Device::auto()?;
    let (single, half) = (
        largest_error::<f32>(&device)?,
        largest_error::<f16>(&device)?,
    );
    assert!(
        single < 1e-4 && half < 2e-3,
        "the device and the host disagree, by {single} in f32 and {half} in f16"
    );
    println!(
        "normalised and rotated on {device}, to within {single:.1e} in f32 and {half:.1e} in f16"
    );
    Ok(())
}
