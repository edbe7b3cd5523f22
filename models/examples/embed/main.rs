//! Embeds sentences with a BERT encoder, and prints how similar they are.
//!
//! ```text
//! cargo run --release --example embed -- [--model ID_OR_FOLDER] [--json] SENTENCE...
//! ```

mod bert;
#[path = "../support/download.rs"]
mod download;
#[path = "../../../tensor-core/examples/attention/exit.rs"]
mod exit;
#[path = "../support/hub.rs"]
mod hub;
#[path = "../support/options.rs"]
mod options;
#[cfg(test)]
mod tests;
#[path = "../support/tls.rs"]
mod tls;
mod tokenizer;

use std::process::ExitCode;

use bert::{Batch, Bert, Config, Heads, Hidden, Inner, Positions, Segments, Seq, Vocabulary};
use exit::Result;
use hub::Model;
use options::Options;
use tensor_core::io::Loader;
use tensor_core::prelude::*;

const USAGE: &str = "usage: embed [--model ID_OR_FOLDER] [--json] SENTENCE...";
const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const LARGEST_BATCH: usize = 32;

fn read_config(model: &Model) -> Result<Config> {
    model.file("config.json")?;
    let json = model.json("config.json")?;
    for (key, expected) in [
        ("model_type", "bert"),
        ("hidden_act", "gelu"),
        ("position_embedding_type", "absolute"),
    ] {
        if !json[key].is_null() && json[key] != expected {
            return Err(format!(
                "`config.json` has {key} {}, but this example runs \"{expected}\"",
                json[key]
            )
            .into());
        }
    }
    let size = |key: &str| {
        let size = json[key]
            .as_u64()
            .and_then(|size| usize::try_from(size).ok())
            .filter(|&size| size > 0);
        size.ok_or(format!(
            "`config.json` needs a positive `{key}`; is this a BERT model?"
        ))
    };
    Ok(Config {
        layers: size("num_hidden_layers")?,
        hidden: Hidden(size("hidden_size")?),
        inner: Inner(size("intermediate_size")?),
        heads: Heads(size("num_attention_heads")?),
        vocabulary: Vocabulary(size("vocab_size")?),
        positions: Positions(size("max_position_embeddings")?),
        segments: Segments(size("type_vocab_size")?),
        epsilon: json["layer_norm_eps"].as_f64().unwrap_or(1e-12) as f32,
    })
}

/// Each sentence's tokens, cut to the length that the model was trained for.
fn tokenize(model: &Model, config: &Config, sentences: &[String]) -> Result<Vec<Vec<u32>>> {
    let tokenizer = tokenizer::open(&model.file("tokenizer.json")?)?;
    let trained = model.json("sentence_bert_config.json")?["max_seq_length"].as_u64();
    let limit = trained
        .map_or(usize::MAX, |limit| limit as usize)
        .min(config.positions.extent())
        .max(2);
    let encode = |(number, sentence): (usize, &String)| {
        let mut tokens = tokenizer::encode(&tokenizer, sentence)?;
        if tokens.len() > limit {
            eprintln!(
                "note: sentence {number} has {} tokens, and is cut to {limit}",
                tokens.len()
            );
            tokens.drain(limit - 1..tokens.len() - 1);
        }
        Ok(tokens)
    };
    (1..).zip(sentences).map(encode).collect()
}

fn embed(model: &Model, sentences: &[String]) -> Result<Vec<Vec<f32>>> {
    let config = read_config(model)?;
    let sentences = tokenize(model, &config, sentences)?;
    let pools_first_token = model.json("1_Pooling/config.json")?["pooling_mode_cls_token"] == true;
    let checkpoint = model.checkpoint()?;
    let device = Device::auto()?;
    // A checkpoint with a task's head keeps the encoder under `bert`.
    let prefix = if checkpoint.names().any(|name| name.starts_with("bert.")) {
        "bert"
    } else {
        ""
    };
    let bert = Bert::<f32>::load(
        config,
        Loader::new(&device, &checkpoint).prefix(prefix).convert(),
    )?;

    let mut embeddings = Vec::new();
    for batch in sentences.chunks(LARGEST_BATCH) {
        let shape = (
            Batch(batch.len()),
            Seq(batch.iter().map(Vec::len).max().unwrap_or(0)),
        );
        let tokens = Tensor::from_fn(&device, shape, |(b, s)| {
            batch[b].get(s).copied().unwrap_or(0)
        })?;
        let mask = Tensor::from_fn(&device, shape, |(b, s)| u32::from(s < batch[b].len()))?;
        let states = bert.forward(&tokens, &mask)?;
        let pooled = if pools_first_token {
            Tensor::from_fn(&device, shape, |(_, s)| u32::from(s == 0))?
        } else {
            mask
        };
        embeddings.extend(
            bert::pool(&states, &pooled)?
                .to_vec()?
                .chunks(config.hidden.extent())
                .map(<[f32]>::to_vec),
        );
    }
    Ok(embeddings)
}

/// The cosine of each pair, which for unit vectors is their dot product.
fn similarities(sentences: &[String], embeddings: &[Vec<f32>]) -> String {
    let mut table = format!(
        "   {}",
        String::from_iter((1..=sentences.len()).map(|number| format!("{number:>7}")))
    );
    for (number, (sentence, a)) in (1..).zip(sentences.iter().zip(embeddings)) {
        let cosine =
            |b: &Vec<f32>| format!("{:7.3}", a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>());
        let sentence = sentence.split_whitespace().collect::<Vec<_>>().join(" ");
        table += &format!(
            "\n{number:>3}{}  {sentence:.80}",
            String::from_iter(embeddings.iter().map(cosine))
        );
    }
    table
}

fn run() -> Result<String> {
    let Some(options) = Options::parse(DEFAULT_MODEL, USAGE)? else {
        return Ok(USAGE.into());
    };
    if options.inputs.is_empty() {
        return Err(format!("no sentence was given; {USAGE}").into());
    }
    let embeddings = embed(&Model::open(&options.model)?, &options.inputs)?;
    Ok(if options.json {
        serde_json::to_string(&embeddings)?
    } else {
        similarities(&options.inputs, &embeddings)
    })
}

fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    exit::finish(run())
}
