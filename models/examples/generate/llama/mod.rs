//! A Llama-shaped language model. It needs nothing but `tensor-core`.
//!
//! It computes in the float type `F`, and keeps its matrices as `W` says.

mod cache;
mod decoder;
mod storage;

use tensor_core::Result;
use tensor_core::io::{Load, Loader};
use tensor_core::numbers::Real;
use tensor_core::ops::{Activation, Attention, Key, Projection, Query, Value};
use tensor_core::prelude::*;

pub use cache::Cache;
pub use decoder::Decoder;
use storage::Matrix;
pub use storage::Storage;

dims!(pub Batch, pub Seq, pub Hidden, pub Inner, pub Vocabulary);
// Each group of the queries' heads shares one head of keys and values.
dims!(pub Heads, pub Groups, pub Head, AllHeads, AllGroups, Pairs, pub Past);

/// One vector for each token.
type States<F> = Tensor<F, (Batch, Seq, Hidden)>;
pub type Tokens = Tensor<u32, (Batch, Seq)>;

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
    /// Whether the embeddings serve for the logits too.
    pub is_tied: bool,
}

pub struct Llama<F, W: Storage> {
    config: Config,
    weights: Weights<F, W>,
    frequencies: Tensor<f32, (Pairs,)>,
}

#[derive(Load)]
struct Weights<F, W: Storage> {
    #[load(name = "model.embed_tokens.weight")]
    words: Matrix<W, Vocabulary, Hidden>,
    #[load(name = "model.layers")]
    layers: Vec<Layer<F, W>>,
    #[load(name = "model.norm.weight")]
    gain: Tensor<F, (Hidden,)>,
    /// Without it, `words` serves for the logits too.
    #[load(name = "lm_head.weight")]
    output: Option<Matrix<W, Vocabulary, Hidden>>,
}

#[derive(Load)]
struct Layer<F, W: Storage> {
    #[load(name = "input_layernorm.weight")]
    attention_gain: Tensor<F, (Hidden,)>,
    #[load(name = "self_attn.q_proj.weight")]
    query: Matrix<W, AllHeads, Hidden, Query>,
    #[load(name = "self_attn.k_proj.weight")]
    key: Matrix<W, AllGroups, Hidden, Key>,
    #[load(name = "self_attn.v_proj.weight")]
    value: Matrix<W, AllGroups, Hidden, Value>,
    #[load(name = "self_attn.o_proj.weight")]
    output: Matrix<W, Hidden, AllHeads>,
    #[load(name = "post_attention_layernorm.weight")]
    feed_forward_gain: Tensor<F, (Hidden,)>,
    #[load(name = "mlp.gate_proj.weight")]
    gate: Matrix<W, Inner, Hidden>,
    #[load(name = "mlp.up_proj.weight")]
    up: Matrix<W, Inner, Hidden>,
    #[load(name = "mlp.down_proj.weight")]
    down: Matrix<W, Hidden, Inner>,
}

impl Config {
    fn all_heads(&self) -> AllHeads {
        AllHeads(self.heads.extent().saturating_mul(self.head.extent()))
    }
}

impl<F: Real, W: Storage> Llama<F, W> {
    /// Takes the weights from a checkpoint or a generator, and checks them against `config`.
    pub fn load(config: Config, loader: Loader<'_>) -> Result<Self> {
        let all_groups = AllGroups(config.groups.extent().saturating_mul(config.head.extent()));
        let loader = loader
            .dim(config.hidden)
            .dim(config.inner)
            .dim(config.vocabulary);
        let loader = loader.dim(config.all_heads()).dim(all_groups);
        let mut weights: Weights<F, W> = loader.count("model.layers", config.layers).load()?;
        weights.output.take_if(|_| config.is_tied);
        let pairs = (Pairs(config.frequencies.len()),);
        let frequencies = Tensor::from_slice(weights.gain.device(), pairs, &config.frequencies)?;
        Ok(Self {
            config,
            weights,
            frequencies,
        })
    }

    /// An empty cache for each layer, with room for `capacity` tokens of each sentence.
    pub fn caches(&self, batch: Batch, capacity: Past) -> Result<Vec<Cache<F>>> {
        let shape = (batch, capacity, self.config.groups, self.config.head);
        let empty = |_| Cache::new(self.frequencies.device(), shape);
        (0..self.config.layers).map(empty).collect()
    }

    /// Puts `tokens` at their `positions` in the caches, and gives the logits of the token that
    /// follows them. No shape depends on the positions, so one recording serves a whole text.
    pub fn forward(
        &self,
        tokens: &Tokens,
        positions: &Tokens,
        caches: &mut [Cache<F>],
    ) -> Result<Tensor<F, (Batch, Vocabulary)>> {
        let weights = &self.weights;
        let mut x = W::embed(&weights.words, tokens)?;
        for (layer, cache) in weights.layers.iter().zip(caches) {
            x = self.attend(layer, &x, positions, cache)?;
            x = self.feed_forward(layer, &x)?;
        }
        let last = x.at::<1>(tokens.shape().1.extent().saturating_sub(1))?;
        Projection::new(&last, weights.output.as_ref().unwrap_or(&weights.words))
            .rms_norm(&weights.gain, self.config.epsilon)
            .run()
    }

    fn attend(
        &self,
        layer: &Layer<F, W>,
        x: &States<F>,
        positions: &Tokens,
        cache: &mut Cache<F>,
    ) -> Result<States<F>> {
        let (config, gain) = (&self.config, &layer.attention_gain);
        let q = Projection::new(x, &layer.query).rms_norm(gain, config.epsilon);
        let k = Projection::new(x, &layer.key).rms_norm(gain, config.epsilon);
        let v = Projection::new(x, &layer.value).rms_norm(gain, config.epsilon);
        let mut q = q
            .run()?
            .split_axis(Axis::<-1>, (config.heads, config.head))?;
        let k = k
            .run()?
            .split_axis(Axis::<-1>, (config.groups, config.head))?;
        let v = v
            .run()?
            .split_axis(Axis::<-1>, (config.groups, config.head))?;
        cache.enter(positions, &self.frequencies, &mut q, &k, &v)?;

        let attention = Attention::grouped(&q, &cache.keys, &cache.values).positions(positions);
        let context = attention
            .run()?
            .merge_axes(Axis::<-2>, config.all_heads())?;
        Projection::new(&context, &layer.output).add(x).run()
    }

    fn feed_forward(&self, layer: &Layer<F, W>, x: &States<F>) -> Result<States<F>> {
        let inner = Projection::new(x, &layer.up)
            .rms_norm(&layer.feed_forward_gain, self.config.epsilon)
            .gated(Activation::Silu, &layer.gate)
            .run()?;
        Projection::new(&inner, &layer.down).add(x).run()
    }
}
