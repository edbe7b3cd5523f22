//! Continues a text with a Llama-shaped language model.
//!
//! ```text
//! cargo run --release --example generate -- [--model ID_OR_FOLDER] [--tokens N] [--quantize q8|q4] [--chat] [--json] PROMPT
//! ```
//!
//! It is greedy, unless it is given `--temperature`, `--top-k`, `--top-p` or `--seed`. With
//! `--perplexity` it says how well the model predicts the prompt itself.

#[path = "../support/download.rs"]
mod download;
#[path = "../../../tensor-core/examples/attention/exit.rs"]
mod exit;
#[path = "../support/hub.rs"]
mod hub;
mod job;
mod llama;
#[path = "../support/options.rs"]
mod options;
mod prompt;
mod request;
mod settings;
#[cfg(test)]
mod tests;
#[path = "../support/tls.rs"]
mod tls;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use exit::Result;
use hub::Model;
use job::{Job, Outcome};
use request::{Quantization, Request, USAGE};
use serde_json::json;
use tensor_core::io::{DataType, Loader};
use tensor_core::prelude::*;
use tensor_core::quantized::{Q4_0, Q8_0};

/// How many new tokens fit behind the prompt.
fn room(prompt: &[u32], wanted: usize, context: usize) -> Result<usize> {
    let len = prompt.len();
    if len == 0 {
        return Err("the prompt is empty, and this model has no token to start a text with".into());
    }
    if len > context {
        return Err(format!(
            "the prompt has {len} tokens, but the model's context holds {context}"
        )
        .into());
    }
    // The last new token is never fed back.
    Ok(wanted.min(context - len + 1))
}

fn answer(request: &Request, device: &Device) -> Result<String> {
    let model = Model::open(&request.model)?;
    model.file("config.json")?;
    let config_json = model.json("config.json")?;
    let settings = settings::read(&config_json)?;
    let tokenizer = prompt::open_tokenizer(&model)?;
    let prompt = prompt::encode(&model, &tokenizer, &request.prompt, request.is_chat)?;
    let generation_json = model.json("generation_config.json")?;
    let job = Job {
        most_tokens: room(&prompt, request.tokens, settings.context)?,
        prompt,
        ends: [&config_json, &generation_json]
            .into_iter()
            .flat_map(settings::end_tokens)
            .collect(),
        sampling: request.sampling,
        wants_perplexity: request.wants_perplexity,
    };
    let checkpoint = model.checkpoint()?;
    if !settings.config.is_tied && checkpoint.shape("lm_head.weight").is_none() {
        return Err("the checkpoint has no `lm_head.weight`, and `config.json` doesn't say `tie_word_embeddings`".into());
    }

    // The prompt's last tokens tell the decoder whether a space comes first.
    let mut decoder = tokenizer.decode_stream(true);
    let mut decode = |token| {
        decoder
            .step(token)
            .map_err(|error| format!("can't decode token {token}: {error}"))
    };
    job.prompt
        .iter()
        .try_for_each(|&token| decode(token).map(drop))?;
    let mut times = Vec::new();
    let mut show = |token| {
        times.push(Instant::now());
        let Some(text) = decode(token)?.filter(|_| !request.is_json) else {
            return Ok(true);
        };
        Ok(write!(io::stdout(), "{text}")
            .and_then(|()| io::stdout().flush())
            .is_ok())
    };
    let stored = checkpoint.read("model.norm.weight")?.data_type();
    let run = match (request.quantization, stored) {
        (Some(Quantization::Q8), _) => Job::run::<Q8_0>,
        (Some(Quantization::Q4), _) => Job::run::<Q4_0>,
        (None, DataType::BF16) => Job::run::<bf16>,
        (None, DataType::F16) => Job::run::<f16>,
        (None, _) => Job::run::<f32>,
    };
    let loader = Loader::new(device, &checkpoint).convert();
    let (tokens, logits) = match run(&job, device, settings.config, loader, &mut show)? {
        Outcome::Text(tokens, logits) => (tokens, logits),
        Outcome::Perplexity(perplexity) if request.is_json => {
            return Ok(json!({ "prompt": job.prompt, "perplexity": perplexity }).to_string());
        }
        Outcome::Perplexity(perplexity) => {
            return Ok(format!(
                "perplexity {perplexity:.3} over {} tokens",
                job.prompt.len()
            ));
        }
    };

    if !request.is_json {
        let _ = writeln!(io::stdout());
    }
    if tokens.len() == job.most_tokens && job.most_tokens < request.tokens {
        eprintln!(
            "note: the text has filled the model's context of {} tokens",
            settings.context
        );
    }
    // The first two tokens wait for their kernels to be compiled.
    if let [_, second, .., last] = times[..] {
        let rate = (times.len() - 2) as f64 / (last - second).as_secs_f64();
        eprintln!("{} tokens on {device}, at {rate:.1} a second", tokens.len());
    }
    Ok(match request.is_json {
        true => json!({ "prompt": job.prompt, "tokens": tokens, "logits": logits }).to_string(),
        false => String::new(),
    })
}

fn run() -> Result<String> {
    match Request::parse()? {
        Some(request) => answer(&request, &Device::auto()?),
        None => Ok(USAGE.into()),
    }
}

fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    match run() {
        // The text has been streamed.
        Ok(output) if output.is_empty() => ExitCode::SUCCESS,
        result => exit::finish(result),
    }
}
