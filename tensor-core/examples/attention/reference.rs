//! Random input, and the same block in plain Rust to check against.

use tensor_core::prelude::*;

use crate::exit::Result;
use crate::{Head, Hidden, Input, Projection};

const HIDDEN: usize = Hidden::EXTENT;
const HEAD: usize = Head::EXTENT;

/// Seeded values for each tensor, scaled so that the scores spread without saturating.
pub fn random() -> impl FnMut(&str, &[usize]) -> Vec<f32> {
    let mut state = 1u32;
    move |name, shape| {
        let scale = match name {
            "mask" => 0.0,
            "hidden" => 2.0,
            _ => 0.1,
        };
        let mut next = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            scale * (state.cast_signed() as f32 / i32::MAX as f32)
        };
        (0..shape.iter().product()).map(|_| next()).collect()
    }
}

fn project<R>(hidden: &[f32], projection: &Projection<R>) -> Result<Vec<f64>> {
    let (weight, bias) = (projection.weight.to_vec()?, projection.bias.to_vec()?);
    let dot = |a: &[f32], b: &[f32]| {
        a.iter()
            .zip(b)
            .map(|(&a, &b)| f64::from(a) * f64::from(b))
            .sum::<f64>()
    };
    let rows = || weight.chunks(HIDDEN).zip(&bias);
    Ok(hidden
        .chunks(HIDDEN)
        .flat_map(|token| rows().map(move |(row, &bias)| dot(token, row) + f64::from(bias)))
        .collect())
}

pub fn attend(input: &Input) -> Result<Vec<f64>> {
    let (hidden, mask, length) = (
        input.hidden.to_vec()?,
        input.mask.to_vec()?,
        input.mask.shape().1.extent(),
    );
    let (q, k, v) = (
        project(&hidden, &input.query)?,
        project(&hidden, &input.key)?,
        project(&hidden, &input.value)?,
    );
    let mut context = Vec::new();
    for query in 0..mask.len() {
        let first = query / length * length;
        let keys: Vec<_> = (first..first + length)
            .filter(|&key| mask[key] != 0)
            .collect();
        for head in (0..HIDDEN).step_by(HEAD) {
            let at = |token: usize, lane: usize| token * HIDDEN + head + lane;
            let score = |key| {
                (0..HEAD)
                    .map(|lane| q[at(query, lane)] * k[at(key, lane)])
                    .sum::<f64>()
            };
            let weights: Vec<_> = keys
                .iter()
                .map(|&key| (score(key) / (HEAD as f64).sqrt()).exp())
                .collect();
            let mixed = |lane| {
                keys.iter()
                    .zip(&weights)
                    .map(|(&key, weight)| weight * v[at(key, lane)])
                    .sum::<f64>()
            };
            context.extend((0..HEAD).map(|lane| mixed(lane) / weights.iter().sum::<f64>()));
        }
    }
    Ok(context)
}

pub fn relative_error(found: &[f32], expected: &[f64]) -> f64 {
    let difference: f64 = found
        .iter()
        .zip(expected)
        .map(|(&found, expected)| (f64::from(found) - expected).powi(2))
        .sum();
    (difference
        / expected
            .iter()
            .map(|expected| expected * expected)
            .sum::<f64>())
    .sqrt()
}
