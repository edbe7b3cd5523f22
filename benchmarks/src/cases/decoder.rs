//! One greedy token of the `generate` example's Llama, with random weights and a random cache.

#[path = "../../../models/examples/generate/llama/mod.rs"]
mod llama;

use std::collections::HashMap;
use std::ops::Range;

use tensor_core::Result;
use tensor_core::io::Loader;
use tensor_core::prelude::*;
use tensor_core::quantized::Q4_0;

use crate::data::{hash, normal};
use crate::measure::{Outcome, sampled_error, time};
use llama::{
    Batch, Config, Decoder, Groups, Head, Heads, Hidden, Inner, Llama, Past, Storage, Vocabulary,
};

const HEAD: usize = 64;
const EPSILON: f32 = 1e-5;
const TOKEN: usize = 17;
/// Weights go round this many random numbers, since a billion would take long to make. It is a prime.
const POOL: usize = 1_000_003;

/// Where a tensor's values come from.
#[derive(Clone, Copy)]
struct Drawn {
    start: usize,
    len: usize,
    scale: f32,
}

impl Drawn {
    fn values(self, pool: &[f32], places: Range<usize>) -> Vec<f32> {
        let mut values = Vec::with_capacity(places.len());
        while values.len() < places.len() {
            let rest = pool[(self.start + places.start + values.len()) % POOL..].iter();
            values.extend(
                rest.take(places.len() - values.len())
                    .map(|value| value * self.scale),
            );
        }
        values
    }
}

pub fn halves(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    decode::<f16>(device, sizes, |block| {
        block.map(|x| f16::from_f32(x).to_f32())
    })
}

pub fn four_bits(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    decode::<Q4_0>(device, sizes, |block| {
        let peak = block.into_iter().fold(
            0.0,
            |peak: f32, x| if x.abs() > peak.abs() { x } else { peak },
        );
        let (step, kept) = (peak / -8.0, f16::from_f32(peak / -8.0).to_f32());
        block.map(|x| ((x * step.recip() + 8.5).floor().min(15.0) - 8.0) * kept)
    })
}

fn frequency(pair: usize) -> f32 {
    1e4f32.powf(-2.0 * pair as f32 / HEAD as f32)
}

/// `stored` gives what becomes of 32 weights on the device.
fn decode<W: Storage>(
    device: &Device,
    sizes: &[usize],
    stored: fn([f32; 32]) -> [f32; 32],
) -> Result<Outcome> {
    let [
        layers,
        hidden,
        heads,
        groups,
        inner,
        vocabulary,
        room,
        position,
    ] = std::array::from_fn(|at| sizes[at]);
    let config = Config {
        layers,
        hidden: Hidden(hidden),
        inner: Inner(inner),
        heads: Heads(heads),
        groups: Groups(groups),
        head: Head(HEAD),
        vocabulary: Vocabulary(vocabulary),
        epsilon: EPSILON,
        frequencies: (0..HEAD / 2).map(frequency).collect(),
        is_tied: true,
    };
    let pool = Vec::from_iter(normal::<f16>(POOL, 1, 1.0).into_iter().map(f16::to_f32));
    let mut weights = HashMap::new();
    let generate = |name: &str, shape: &[usize]| {
        let drawn = Drawn {
            start: hash(weights.len() as u64) as usize % POOL,
            len: shape.iter().product(),
            // A power of two, which `f16` can follow.
            scale: shape
                .get(1)
                .map_or(1.0, |&width| 1.0 / width.isqrt().next_power_of_two() as f32),
        };
        weights.insert(name.to_owned(), drawn);
        drawn.values(&pool, 0..drawn.len)
    };
    let model = Llama::<f16, W>::load(config, Loader::from_fn(device, generate).convert())?;
    let mut caches = model.caches(Batch(1), Past(room))?;
    let past = [1, 2].map(|seed| normal::<f16>(room * groups * HEAD, 1000 + seed, 1.0));
    for cache in &mut caches {
        cache.keys.write(&past[0])?;
        cache.values.write(&past[1])?;
    }

    let mut decoder = Decoder::new(&model, caches)?;
    let (ms, first_ms) = time(device, || {
        ops::argmax(decoder.feed(TOKEN as u32, position)?, Axis::<1>)?.to_vec()
    })?;
    let reference = Reference {
        pool,
        weights,
        stored,
        past,
        position,
    };
    let mut state = reference.row("model.embed_tokens", TOKEN, hidden);
    (0..layers).for_each(|layer| reference.layer(&format!("model.layers.{layer}"), &mut state));
    let state = reference.norm("model.norm", &state);
    let logit = |token| dot(&reference.row("model.embed_tokens", token, hidden), &state);
    let error = sampled_error(&decoder.feed(TOKEN as u32, position)?.to_vec()?, logit);
    Ok(Outcome {
        ms,
        first_ms,
        error,
    })
}

/// The same step in f64.
struct Reference {
    pool: Vec<f32>,
    weights: HashMap<String, Drawn>,
    stored: fn([f32; 32]) -> [f32; 32],
    /// Every layer's keys and values.
    past: [Vec<f16>; 2],
    position: usize,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Reference {
    fn weight(&self, name: &str) -> Drawn {
        self.weights[&format!("{name}.weight")]
    }

    fn row(&self, name: &str, row: usize, width: usize) -> Vec<f64> {
        let values = self
            .weight(name)
            .values(&self.pool, row * width..(row + 1) * width);
        let stored = values.as_chunks().0.iter().copied().flat_map(self.stored);
        stored.map(f64::from).collect()
    }

    /// On every core, since there may be a billion weights in all.
    fn project(&self, name: &str, x: &[f64]) -> Vec<f64> {
        let mut y = vec![0.0; self.weight(name).len / x.len()];
        let share = y
            .len()
            .div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
        std::thread::scope(|scope| {
            for (first, chunk) in (0..).step_by(share).zip(y.chunks_mut(share)) {
                let fill = |(row, y): (usize, &mut f64)| *y = dot(&self.row(name, row, x.len()), x);
                scope.spawn(move || (first..).zip(chunk).for_each(fill));
            }
        });
        y
    }

    fn norm(&self, name: &str, x: &[f64]) -> Vec<f64> {
        let size = (dot(x, x) / x.len() as f64 + f64::from(EPSILON)).sqrt();
        let gains = self.weight(name).values(&self.pool, 0..x.len());
        Vec::from_iter(
            x.iter()
                .zip(gains)
                .map(|(x, gain)| x / size * f64::from(gain)),
        )
    }

    fn turned(&self, mut x: Vec<f64>) -> Vec<f64> {
        for head in x.chunks_mut(HEAD) {
            for (pair, twin) in (0..HEAD / 2).zip(HEAD / 2..) {
                let (sin, cos) = (self.position as f64 * f64::from(frequency(pair))).sin_cos();
                let (a, b) = (head[pair], head[twin]);
                (head[pair], head[twin]) = (a * cos - b * sin, b * cos + a * sin);
            }
        }
        x
    }

    fn attend(&self, query: &[f64], key: &[f64], value: &[f64]) -> Vec<f64> {
        let [keys, values] = [(0, key), (1, value)].map(|(kind, new)| {
            let old = self.past[kind][..self.position * new.len()]
                .iter()
                .map(|x| x.to_f64());
            Vec::from_iter(old.chain(new.iter().copied()))
        });
        let heads = query.chunks(HEAD).enumerate().flat_map(|(head, own)| {
            let start = head / (query.len() / key.len()) * HEAD;
            let share = |key: &[f64]| (dot(own, &key[start..]) / (HEAD as f64).sqrt()).exp();
            let shares = Vec::from_iter(keys.chunks(key.len()).map(share));
            let column = |at| Vec::from_iter(values.chunks(key.len()).map(|value| value[at]));
            let total: f64 = shares.iter().sum();
            (start..start + HEAD).map(move |at| dot(&shares, &column(at)) / total)
        });
        heads.collect()
    }

    fn layer(&self, layer: &str, state: &mut [f64]) {
        let project = |name, x: &[f64]| self.project(&format!("{layer}.{name}_proj"), x);
        let add = |state: &mut [f64], more: Vec<f64>| {
            state.iter_mut().zip(more).for_each(|(x, more)| *x += more)
        };
        let x = self.norm(&format!("{layer}.input_layernorm"), state);
        let [query, key] =
            ["self_attn.q", "self_attn.k"].map(|name| self.turned(project(name, &x)));
        let context = self.attend(&query, &key, &project("self_attn.v", &x));
        add(state, project("self_attn.o", &context));
        let x = self.norm(&format!("{layer}.post_attention_layernorm"), state);
        let gates = project("mlp.gate", &x)
            .into_iter()
            .map(|gate| gate / (1.0 + (-gate).exp()));
        let inner = Vec::from_iter(gates.zip(project("mlp.up", &x)).map(|(gate, up)| gate * up));
        add(state, project("mlp.down", &inner));
    }
}
