//! A Llama-shaped language model. It needs nothing but `tensor-core`.
//!
//! It computes in f32. Its weights stay in the checkpoint's type, `W`.

use tensor_core::Result;
use tensor_core::io::{Load, Loader};
use tensor_core::numbers::Real;
use tensor_core::ops::{Activation, Attention, Key, Pairing, Query, Value};
use tensor_core::prelude::*;

dims!(pub Batch, pub Seq, pub Hidden, pub Inner, pub Vocabulary);
// Each group of the queries' heads shares one head of keys and values.
dims!(pub Heads, pub Groups, pub Head, AllHeads, AllGroups, Pairs, Past);

/// One vector for each token.
type States = Tensor<f32, (Batch, Seq, Hidden)>;
type Tokens = Tensor<u32, (Batch, Seq)>;

pub struct Config {
    pub layers: usize,
    pub hidden: Hidden,
    pub inner: Inner,
    pub heads: Heads,
    pub groups: Groups,
    pub head: Head,
    pub vocabulary: Vocabulary,
    pub epsilon: f32,
    /// For each pair of a head's elements, the radians that it turns from one position to the next.
    pub frequencies: Vec<f32>,
}

pub struct Llama<W> {
    config: Config,
    weights: Weights<W>,
    frequencies: Tensor<f32, (Pairs,)>,
}

#[derive(Load)]
struct Weights<W> {
    #[load(name = "model.embed_tokens.weight")]
    words: Tensor<W, (Vocabulary, Hidden)>,
    #[load(name = "model.layers")]
    layers: Vec<Layer<W>>,
    #[load(name = "model.norm.weight")]
    gain: Tensor<f32, (Hidden,)>,
    /// Without it, `words` serves for the logits too.
    #[load(name = "lm_head.weight")]
    output: Option<Tensor<W, (Vocabulary, Hidden)>>,
}

#[derive(Load)]
struct Layer<W> {
    #[load(name = "input_layernorm.weight")]
    attention_gain: Tensor<f32, (Hidden,)>,
    #[load(name = "self_attn")]
    attention: SelfAttention<W>,
    #[load(name = "post_attention_layernorm.weight")]
    feed_forward_gain: Tensor<f32, (Hidden,)>,
    #[load(name = "mlp")]
    feed_forward: FeedForward<W>,
}

#[derive(Load)]
struct SelfAttention<W> {
    #[load(name = "q_proj.weight")]
    query: Tensor<W, (AllHeads, Hidden), Query>,
    #[load(name = "k_proj.weight")]
    key: Tensor<W, (AllGroups, Hidden), Key>,
    #[load(name = "v_proj.weight")]
    value: Tensor<W, (AllGroups, Hidden), Value>,
    #[load(name = "o_proj.weight")]
    output: Tensor<W, (Hidden, AllHeads)>,
}

#[derive(Load)]
struct FeedForward<W> {
    #[load(name = "gate_proj.weight")]
    gate: Tensor<W, (Inner, Hidden)>,
    #[load(name = "up_proj.weight")]
    up: Tensor<W, (Inner, Hidden)>,
    #[load(name = "down_proj.weight")]
    down: Tensor<W, (Hidden, Inner)>,
}

/// The keys and values of the tokens so far.
pub struct Cache {
    layers: Vec<LayerCache>,
    len: usize,
}

struct LayerCache {
    keys: Tensor<f32, (Batch, Past, Groups, Head), Key>,
    values: Tensor<f32, (Batch, Past, Groups, Head), Value>,
}

/// What every layer needs to know of the new tokens.
struct Step<'a> {
    config: &'a Config,
    frequencies: &'a Tensor<f32, (Pairs,)>,
    positions: Tokens,
    start: usize,
}

impl Config {
    fn all_heads(&self) -> AllHeads {
        AllHeads(self.heads.extent().saturating_mul(self.head.extent()))
    }
}

impl<W: Real> Llama<W> {
    /// Takes the weights from a checkpoint or a generator, and checks them against `config`.
    pub fn load(config: Config, loader: Loader<'_>) -> Result<Self> {
        let all_groups = AllGroups(config.groups.extent().saturating_mul(config.head.extent()));
        let loader = loader
            .dim(config.hidden)
            .dim(config.inner)
            .dim(config.vocabulary);
        let loader = loader.dim(config.all_heads()).dim(all_groups);
        let weights: Weights<W> = loader.count("model.layers", config.layers).load()?;
        let pairs = (Pairs(config.frequencies.len()),);
        let frequencies = Tensor::from_slice(weights.gain.device(), pairs, &config.frequencies)?;
        Ok(Self {
            config,
            weights,
            frequencies,
        })
    }

    /// An empty cache, with room for `capacity` tokens of each sentence.
    pub fn cache(&self, batch: Batch, capacity: usize) -> Result<Cache> {
        let shape = (batch, Past(capacity), self.config.groups, self.config.head);
        let zeros = || Tensor::zeros(self.frequencies.device(), shape);
        let layer = |_| {
            let (keys, values) = (zeros()?.with_role(Key), zeros()?.with_role(Value));
            Ok(LayerCache { keys, values })
        };
        let layers = (0..self.config.layers).map(layer).collect::<Result<_>>()?;
        Ok(Cache { layers, len: 0 })
    }

    /// Adds `tokens` to the cache, and gives the logits of the token that follows them.
    pub fn forward(
        &self,
        tokens: &Tokens,
        cache: &mut Cache,
    ) -> Result<Tensor<f32, (Batch, Vocabulary)>> {
        let (weights, start, count) = (&self.weights, cache.len, tokens.shape().1.extent());
        let step = Step {
            config: &self.config,
            frequencies: &self.frequencies,
            positions: Tensor::from_fn(tokens.device(), tokens.shape(), |(_, s)| {
                (start + s) as u32
            })?,
            start,
        };
        let mut x = ops::gather(&weights.words, tokens)?.cast::<f32>()?;
        for (layer, cache) in weights.layers.iter().zip(&mut cache.layers) {
            x = layer.forward(&x, &step, cache)?;
        }
        cache.len += count;
        let last = x.at::<1>(count.saturating_sub(1))?;
        let last = ops::rms_norm(&last, &weights.gain, self.config.epsilon)?;
        ops::project(&last, weights.output.as_ref().unwrap_or(&weights.words))
    }
}

impl<W: Real> Layer<W> {
    fn forward(&self, x: &States, step: &Step<'_>, cache: &mut LayerCache) -> Result<States> {
        let normal = ops::rms_norm(x, &self.attention_gain, step.config.epsilon)?;
        let x = ops::add(x, &self.attention.forward(&normal, step, cache)?)?;
        let normal = ops::rms_norm(&x, &self.feed_forward_gain, step.config.epsilon)?;
        ops::add(&x, &self.feed_forward.forward(&normal)?)
    }
}

impl<W: Real> SelfAttention<W> {
    fn forward(&self, x: &States, step: &Step<'_>, cache: &mut LayerCache) -> Result<States> {
        let Config {
            heads,
            groups,
            head,
            ..
        } = *step.config;
        let q = ops::project(x, &self.query)?.split_axis(Axis::<-1>, (heads, head))?;
        let k = ops::project(x, &self.key)?.split_axis(Axis::<-1>, (groups, head))?;
        let v = ops::project(x, &self.value)?.split_axis(Axis::<-1>, (groups, head))?;
        let q = ops::rotary(&q, &step.positions, step.frequencies, Pairing::Halves)?;
        let k = ops::rotary(&k, &step.positions, step.frequencies, Pairing::Halves)?;

        let (start, seq) = (step.start, x.shape().1);
        cache
            .keys
            .narrow_mut(Axis::<1>, start, seq)?
            .copy_from(&k)?;
        cache
            .values
            .narrow_mut(Axis::<1>, start, seq)?
            .copy_from(&v)?;
        let seen = ..start + seq.extent();
        let (k, v) = (cache.keys.slice::<1>(seen)?, cache.values.slice::<1>(seen)?);
        let context = Attention::grouped(&q, &k, &v).causal().run()?;
        ops::project(
            &context.merge_axes(Axis::<-2>, step.config.all_heads())?,
            &self.output,
        )
    }
}

impl<W: Real> FeedForward<W> {
    fn forward(&self, x: &States) -> Result<States> {
        let (gate, up) = (ops::project(x, &self.gate)?, ops::project(x, &self.up)?);
        ops::project(&ops::gated(Activation::Silu, &gate, &up)?, &self.down)
    }
}
