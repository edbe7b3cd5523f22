//! A BERT sentence encoder. It needs nothing but `tensor-core`.

use tensor_core::Result;
use tensor_core::io::{Load, Loader};
use tensor_core::ops::{Activation, Attention, Key, Matmul, Query, Value};
use tensor_core::prelude::*;

dims!(pub Batch, pub Seq, pub Hidden, pub Inner, pub Heads, Head, pub Vocabulary, pub Positions, pub Segments);

/// One vector for each token.
type States<F> = Tensor<F, (Batch, Seq, Hidden)>;

/// The sizes in a model's `config.json`.
#[derive(Clone, Copy)]
pub struct Config {
    pub layers: usize,
    pub hidden: Hidden,
    pub inner: Inner,
    pub heads: Heads,
    pub vocabulary: Vocabulary,
    pub positions: Positions,
    pub segments: Segments,
    pub epsilon: f32,
}

pub struct Bert<F> {
    config: Config,
    weights: Weights<F>,
}

#[derive(Load)]
struct Weights<F> {
    embeddings: Embeddings<F>,
    #[load(name = "encoder.layer")]
    layers: Vec<Layer<F>>,
}

#[derive(Load)]
struct Embeddings<F> {
    #[load(name = "word_embeddings.weight")]
    words: Tensor<F, (Vocabulary, Hidden)>,
    #[load(name = "position_embeddings.weight")]
    positions: Tensor<F, (Positions, Hidden)>,
    #[load(name = "token_type_embeddings.weight")]
    segments: Tensor<F, (Segments, Hidden)>,
    #[load(name = "LayerNorm")]
    norm: Norm<F>,
}

#[derive(Load)]
struct Layer<F> {
    #[load(name = "attention.self")]
    attention: SelfAttention<F>,
    #[load(name = "attention.output")]
    after_attention: Residual<F, Hidden>,
    #[load(name = "intermediate.dense")]
    widen: Linear<F, Inner, Hidden>,
    #[load(name = "output")]
    narrow: Residual<F, Inner>,
}

#[derive(Load)]
struct SelfAttention<F> {
    query: Linear<F, Hidden, Hidden, Query>,
    key: Linear<F, Hidden, Hidden, Key>,
    value: Linear<F, Hidden, Hidden, Value>,
}

/// Projects a sublayer's result, adds the sublayer's input, and normalises the sum.
#[derive(Load)]
struct Residual<F, In> {
    dense: Linear<F, Hidden, In>,
    #[load(name = "LayerNorm")]
    norm: Norm<F>,
}

#[derive(Load)]
struct Linear<F, Out, In, R = Plain> {
    weight: Tensor<F, (Out, In), R>,
    bias: Tensor<F, (Out,)>,
}

#[derive(Load)]
struct Norm<F> {
    weight: Tensor<F, (Hidden,)>,
    bias: Tensor<F, (Hidden,)>,
}

impl<F: Float> Bert<F> {
    /// Takes the weights from a checkpoint or a generator, and checks them against `config`.
    pub fn load(config: Config, loader: Loader<'_>) -> Result<Self> {
        let loader = loader
            .dim(config.hidden)
            .dim(config.inner)
            .dim(config.vocabulary);
        let loader = loader
            .dim(config.positions)
            .dim(config.segments)
            .count("encoder.layer", config.layers);
        Ok(Self {
            config,
            weights: loader.load()?,
        })
    }

    /// The last layer's states. `mask` is 1 for a real token and 0 for padding.
    pub fn forward(
        &self,
        tokens: &Tensor<u32, (Batch, Seq)>,
        mask: &Tensor<u32, (Batch, Seq)>,
    ) -> Result<States<F>> {
        let mut x = self.weights.embeddings.forward(tokens, &self.config)?;
        for layer in &self.weights.layers {
            x = layer.forward(&x, mask, &self.config)?;
        }
        Ok(x)
    }
}

impl<F: Float> Embeddings<F> {
    fn forward(&self, tokens: &Tensor<u32, (Batch, Seq)>, config: &Config) -> Result<States<F>> {
        let (batch, seq) = tokens.shape();
        let mut x = Tensor::zeros(tokens.device(), (batch, seq, config.hidden))?;
        look_up::launch(tokens, &self.words, &self.positions, &self.segments, &mut x)?;
        self.norm.forward(&x, config)
    }
}

impl<F: Float> Layer<F> {
    fn forward(
        &self,
        x: &States<F>,
        mask: &Tensor<u32, (Batch, Seq)>,
        config: &Config,
    ) -> Result<States<F>> {
        let context = self.attention.forward(x, mask, config)?;
        let x = self.after_attention.forward(&context, x, config)?;
        let wide = self.widen.of(&x).activation(Activation::Gelu).run()?;
        self.narrow.forward(&wide, &x, config)
    }
}

impl<F: Float> SelfAttention<F> {
    fn forward(
        &self,
        x: &States<F>,
        mask: &Tensor<u32, (Batch, Seq)>,
        config: &Config,
    ) -> Result<States<F>> {
        let heads = (
            config.heads,
            Head(config.hidden.extent() / config.heads.extent()),
        );
        let q = self.query.of(x).run()?.split_axis(Axis::<-1>, heads)?;
        let k = self.key.of(x).run()?.split_axis(Axis::<-1>, heads)?;
        let v = self.value.of(x).run()?.split_axis(Axis::<-1>, heads)?;
        Attention::new(&q, &k, &v)
            .padding(mask)
            .run()?
            .merge_axes(Axis::<-2>, config.hidden)
    }
}

impl<F: Float, In: Dim> Residual<F, In> {
    fn forward(
        &self,
        x: &Tensor<F, (Batch, Seq, In)>,
        input: &States<F>,
        config: &Config,
    ) -> Result<States<F>> {
        self.norm
            .forward(&self.dense.of(x).add(input).run()?, config)
    }
}

impl<F: Float, Out: Dim, In: Dim, R: Role> Linear<F, Out, In, R> {
    /// Not yet run, so that the caller can fuse more into it.
    fn of<'a>(&'a self, x: &'a Tensor<F, (Batch, Seq, In)>) -> Matmul<'a, F, (Batch, Seq, Out), R> {
        Matmul::linear(x, &self.weight).bias(&self.bias)
    }
}

impl<F: Float> Norm<F> {
    fn forward(&self, x: &States<F>, config: &Config) -> Result<States<F>> {
        ops::layer_norm(x, &self.weight, &self.bias, config.epsilon)
    }
}

/// Each token's word, position and segment, summed. A lone sentence is all in segment 0.
#[kernel]
fn look_up<F: Float>(
    tokens: &Tensor<u32, (Batch, Seq)>,
    words: &Tensor<F, (Vocabulary, Hidden)>,
    positions: &Tensor<F, (Positions, Hidden)>,
    segments: &Tensor<F, (Segments, Hidden)>,
    #[each] x: &mut Tensor<F, (Batch, Seq, Hidden)>,
) {
    let (b, s, h) = x.index();
    x.write(words[(tokens[(b, s)], h)] + segments[(0, h)] + positions[(s as u32, h)]);
}

/// Each sentence's embedding: the mean of the states that `mask` picks, scaled to unit length.
pub fn pool<F: Float>(
    states: &States<F>,
    mask: &Tensor<u32, (Batch, Seq)>,
) -> Result<Tensor<f32, (Batch, Hidden)>> {
    let (batch, _, hidden) = states.shape();
    let (mut sums, mut units) = (
        Tensor::zeros(mask.device(), (batch, hidden))?,
        Tensor::zeros(mask.device(), (batch, hidden))?,
    );
    // A sum points the way that the mean does.
    masked_sum::launch(states, mask, &mut sums)?;
    unit_length::launch(&sums, &mut units)?;
    Ok(units)
}

#[kernel]
fn masked_sum<F: Float>(
    states: &Tensor<F, (Batch, Seq, Hidden)>,
    mask: &Tensor<u32, (Batch, Seq)>,
    #[each] sums: &mut Tensor<f32, (Batch, Hidden)>,
) {
    let (b, h) = sums.index();
    let mut sum = 0.0;
    for s in states.axis::<1>() {
        sum += select(mask[(b, s)] != 0, states[(b, s, h)] as f32, 0.0);
    }
    sums.write(sum);
}

#[kernel(workgroup = 64)]
fn unit_length(
    x: &Tensor<f32, (Batch, Hidden)>,
    #[tile(1, ..)] y: &mut Tensor<f32, (Batch, Hidden)>,
) {
    let ((row, _), width) = (y.origin(), x.extent::<1>());
    let mut squares = 0.0;
    for h in (local_id()..width).step_by(64) {
        squares += x[(row, h)] * x[(row, h)];
    }
    let length = workgroup_sum(squares).sqrt().max(1e-12);
    for h in (local_id()..width).step_by(64) {
        y[(0, h)] = x[(row, h)] / length;
    }
}
