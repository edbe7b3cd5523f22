//! A self-attention block whose weights arrive as bytes, against plain Rust in f64.

use tensor_core::Result;
use tensor_core::io::{Checkpoint, Load, Loader};
use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

use crate::{Random, assert_close};

const TOKENS: usize = 37;
const HEAD: usize = 32;
const HIDDEN: usize = 2 * HEAD;

dims!(Batch, Seq, Hidden = 64, Heads = 2, Head = 32);

#[derive(Load)]
struct Block {
    query: Tensor<f32, (Hidden, Hidden), Query>,
    key: Tensor<f32, (Hidden, Hidden), Key>,
    value: Tensor<f32, (Hidden, Hidden), Value>,
}

type Tokens = Tensor<f32, (Batch, Seq, Hidden)>;
type ByHead<R> = Tensor<f32, (Batch, Seq, Heads, Head), R>;

fn heads<R: Role>(x: &Tokens, weight: &Tensor<f32, (Hidden, Hidden), R>) -> Result<ByHead<R>> {
    let bias = Tensor::zeros(x.device(), (Hidden,))?;
    ops::linear(x, weight, &bias)?.split_axis(Axis::<-1>, (Heads, Head))
}

async fn on_device(device: &Device, x: &[f32], weights: &[Vec<f32>; 3]) -> Result<Vec<f32>> {
    let checkpoint = Checkpoint::from_safetensors_bytes(safetensors(weights))?;
    let block: Block = Loader::new(device, &checkpoint).load()?;
    let x = Tensor::from_slice(device, (Batch(1), Seq(TOKENS), Hidden), x)?;
    let q = heads(&x, &block.query)?;
    let k = heads(&x, &block.key)?;
    let v = heads(&x, &block.value)?;
    Attention::new(&q, &k, &v).run()?.to_vec_async().await
}

fn safetensors(weights: &[Vec<f32>; 3]) -> Vec<u8> {
    let size = 4 * HIDDEN * HIDDEN;
    let entries = (0..).zip(["query", "key", "value"]).map(|(place, name)| {
        let offsets = [place * size, (place + 1) * size];
        format!(r#""{name}":{{"dtype":"F32","shape":[64,64],"data_offsets":{offsets:?}}}"#)
    });
    let header = format!("{{{}}}", Vec::from_iter(entries).join(","));
    let mut file = [&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat();
    file.extend(weights.iter().flatten().flat_map(|x| x.to_le_bytes()));
    file
}

fn dot<T: Copy + Into<f64>>(a: &[T], b: &[T]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| a.into() * b.into()).sum()
}

fn in_plain_rust(x: &[f32], weights: &[Vec<f32>; 3]) -> Vec<f64> {
    let [q, k, v] = weights.each_ref().map(|weight| {
        let project = |token| weight.chunks(HIDDEN).map(move |row| dot(token, row));
        Vec::from_iter(x.chunks(HIDDEN).flat_map(project))
    });
    let mut context = Vec::new();
    for (place, query) in q.chunks(HEAD).enumerate() {
        let start = |token: usize| token * HIDDEN + place * HEAD % HIDDEN;
        let score = |token| dot(query, &k[start(token)..]) / (HEAD as f64).sqrt();
        let shares = Vec::from_iter((0..TOKENS).map(|token| score(token).exp()));
        context.extend((0..HEAD).map(|lane| {
            let values = Vec::from_iter((0..TOKENS).map(|token| v[start(token) + lane]));
            dot(&shares, &values) / shares.iter().sum::<f64>()
        }));
    }
    context
}

async fn assert_matches(device: &Device) -> Result<()> {
    let mut random = Random::new(19);
    let x = random.floats(TOKENS * HIDDEN);
    let weights = [(); 3].map(|()| {
        let values = random.floats(HIDDEN * HIDDEN).into_iter();
        Vec::from_iter(values.map(|value| 0.4 * value))
    });
    let found = on_device(device, &x, &weights).await?;
    assert_close(&found, &in_plain_rust(&x, &weights), 2e-6);
    Ok(())
}

async_tests! {
    async fn an_attention_block_matches_plain_rust() -> Result<()> {
        assert_matches(&Device::gpu_async().await?).await
    }

    async fn without_webgpu_the_cpu_device_runs_the_attention_block() -> Result<()> {
        let device = Device::auto_async().await?;
        assert!(device.is_cpu());
        assert_matches(&device).await
    }
}
