//! The `embed` example's BERT encoder, at MiniLM's sizes and with random weights.

#[allow(dead_code, reason = "pooling is not timed")]
#[path = "../../../models/examples/embed/bert.rs"]
mod bert;

use std::collections::HashMap;

use tensor_core::Result;
use tensor_core::io::Loader;
use tensor_core::prelude::*;

use crate::data::{hash, normal};
use crate::measure::{Outcome, measure_first};
use bert::{Batch, Bert, Config, Heads, Hidden, Inner, Positions, Segments, Seq, Vocabulary};

const HIDDEN: usize = 384;
const HEAD: usize = 32;
const CONFIG: Config = Config {
    layers: 6,
    hidden: Hidden(HIDDEN),
    inner: Inner(1536),
    heads: Heads(HIDDEN / HEAD),
    vocabulary: Vocabulary(30522),
    positions: Positions(512),
    segments: Segments(2),
    epsilon: 1e-12,
};

/// The sizes are the batch and the tokens. The first sentence is checked.
pub fn minilm<F: Float>(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let mut weights = HashMap::new();
    let generate = |name: &str, shape: &[usize]| {
        let scale = if name.ends_with("LayerNorm.weight") {
            1.0
        } else {
            0.05
        };
        let values = normal::<F>(shape.iter().product(), weights.len() as u64, scale);
        let values = Vec::from_iter(values.into_iter().map(F::to_f32));
        weights.insert(name.to_owned(), values.clone());
        values
    };
    let model = Bert::<F>::load(CONFIG, Loader::from_fn(device, generate))?;
    let shape = (Batch(sizes[0]), Seq(sizes[1]));
    let ids: Vec<u32> = (0..sizes[0] * sizes[1])
        .map(|at| hash(at as u64) as u32 % 30522)
        .collect();
    let (tokens, mask) = (
        Tensor::from_slice(device, shape, &ids)?,
        Tensor::from_slice(device, shape, &vec![1; ids.len()])?,
    );
    let expected =
        std::cell::LazyCell::new(|| Reference(weights).encode(&ids[..sizes[1]]).concat());
    measure_first(
        device,
        || model.forward(&tokens, &mask),
        sizes[1] * HIDDEN,
        |at| expected[at],
    )
}

/// The encoder in f64, one token at a time.
struct Reference(HashMap<String, Vec<f32>>);

fn dot<T: Copy + Into<f64>>(a: &[f64], b: &[T]) -> f64 {
    a.iter().zip(b).map(|(a, &b)| a * b.into()).sum()
}

/// `x` times the normal distribution function, by its power series.
fn gelu(x: f64) -> f64 {
    let terms = std::iter::successors(Some((x, 1.0)), |&(term, odd)| {
        Some((term * x * x / (odd + 2.0), odd + 2.0))
    });
    let series: f64 = terms
        .map(|term| term.0)
        .take_while(|term| term.abs() > 1e-17)
        .sum();
    x * (0.5 + series * (-0.5 * x * x).exp() / std::f64::consts::TAU.sqrt())
}

impl Reference {
    fn parameters(&self, layer: &str) -> (&[f32], &[f32]) {
        (
            &self.0[&format!("{layer}.weight")],
            &self.0[&format!("{layer}.bias")],
        )
    }

    fn linear(&self, layer: &str, x: &[f64]) -> Vec<f64> {
        let (weight, bias) = self.parameters(layer);
        weight
            .chunks(x.len())
            .zip(bias)
            .map(|(row, &bias)| dot(x, row) + f64::from(bias))
            .collect()
    }

    fn norm(&self, layer: &str, x: Vec<f64>) -> Vec<f64> {
        let (gain, bias) = self.parameters(&format!("{layer}.LayerNorm"));
        let mean = x.iter().sum::<f64>() / HIDDEN as f64;
        let deviation =
            (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / HIDDEN as f64 + 1e-12).sqrt();
        (0..HIDDEN)
            .map(|at| (x[at] - mean) / deviation * f64::from(gain[at]) + f64::from(bias[at]))
            .collect()
    }

    fn residual(&self, layer: &str, x: &[f64], input: &[f64]) -> Vec<f64> {
        self.norm(
            layer,
            self.linear(&format!("{layer}.dense"), x)
                .iter()
                .zip(input)
                .map(|(x, input)| x + input)
                .collect(),
        )
    }

    fn encode(&self, ids: &[u32]) -> Vec<Vec<f64>> {
        let embed = |(position, &id): (usize, &u32)| {
            let rows = [
                ("word", id as usize),
                ("position", position),
                ("token_type", 0),
            ];
            let rows = rows.map(|(table, row)| {
                &self.0[&format!("embeddings.{table}_embeddings.weight")][row * HIDDEN..]
            });
            self.norm(
                "embeddings",
                (0..HIDDEN)
                    .map(|at| rows.iter().map(|row| f64::from(row[at])).sum())
                    .collect(),
            )
        };
        let states = ids.iter().enumerate().map(embed).collect();
        (0..CONFIG.layers).fold(states, |states: Vec<_>, layer| {
            self.layer(&format!("encoder.layer.{layer}"), &states)
        })
    }

    fn layer(&self, layer: &str, states: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let project = |role| {
            states
                .iter()
                .map(|x| self.linear(&format!("{layer}.attention.self.{role}"), x))
                .collect::<Vec<_>>()
        };
        let [queries, keys, values] = ["query", "key", "value"].map(project);
        let token = |(query, input): (&Vec<f64>, &Vec<f64>)| {
            let mut context = Vec::new();
            for head in (0..HIDDEN).step_by(HEAD).map(|first| first..first + HEAD) {
                let score = |key: &Vec<f64>| {
                    (dot(&query[head.clone()], &key[head.clone()]) / (HEAD as f64).sqrt()).exp()
                };
                let weights: Vec<f64> = keys.iter().map(score).collect();
                let total: f64 = weights.iter().sum();
                context.extend(head.map(|at| {
                    weights
                        .iter()
                        .zip(&values)
                        .map(|(weight, value)| weight * value[at])
                        .sum::<f64>()
                        / total
                }));
            }
            let x = self.residual(&format!("{layer}.attention.output"), &context, input);
            let wide: Vec<_> = self
                .linear(&format!("{layer}.intermediate.dense"), &x)
                .into_iter()
                .map(gelu)
                .collect();
            self.residual(&format!("{layer}.output"), &wide, &x)
        };
        queries.iter().zip(states).map(token).collect()
    }
}
