//! Continues a text with a Llama-shaped language model.
//!
//! ```text
//! cargo run --release --example generate -- [--model ID_OR_FOLDER] [--tokens N] [--chat] [--json] PROMPT
//! ```
//!
//! It is greedy, unless it is given `--temperature`, `--top-k`, `--top-p` or `--seed`.

#[path = "../support/download.rs"]
mod download;
#[path = "../../../tensor-core/examples/attention/exit.rs"]
mod exit;
#[path = "../support/hub.rs"]
mod hub;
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
use llama::{Batch, Config, Llama, Seq, Vocabulary};
use request::{Request, Sampling, USAGE};
use serde_json::json;
use tensor_core::io::{DataType, Loader};
use tensor_core::numbers::Real;
use tensor_core::ops::Sample;
use tensor_core::prelude::*;

/// What to generate.
struct Job {
    prompt: Vec<u32>,
    most_tokens: usize,
    ends: Vec<u64>,
    sampling: Option<Sampling>,
}

struct Output {
    tokens: Vec<u32>,
    /// Those of the first new token.
    logits: Vec<f32>,
}

/// Is given each token as it comes, and says whether to go on.
type Listener<'a> = &'a mut dyn FnMut(u32) -> Result<bool>;

fn choose(
    logits: &Tensor<f32, (Batch, Vocabulary)>,
    sampling: Option<Sampling>,
    step: u64,
) -> Result<Tensor<u32, (Batch,)>> {
    let Some(Sampling {
        temperature,
        top_k,
        top_p,
        seed,
    }) = sampling
    else {
        return Ok(ops::argmax(logits, Axis::<1>)?);
    };
    let sample = Sample::new(logits, seed.rotate_left(32) ^ step).temperature(temperature);
    Ok(sample.top_k(top_k).top_p(top_p).run()?)
}

fn generate<W: Real>(
    device: &Device,
    config: Config,
    loader: Loader<'_>,
    job: &Job,
    listener: Listener<'_>,
) -> Result<Output> {
    let llama = Llama::<W>::load(config, loader)?;
    let mut cache = llama.cache(Batch(1), job.prompt.len() + job.most_tokens)?;
    let prompt = Tensor::from_slice(device, (Batch(1), Seq(job.prompt.len())), &job.prompt)?;
    let mut logits = llama.forward(&prompt, &mut cache)?;
    let mut output = Output {
        tokens: Vec::new(),
        logits: logits.to_vec()?,
    };
    for step in 0..job.most_tokens {
        let chosen = choose(&logits, job.sampling, step as u64)?;
        let token = chosen.to_vec()?[0];
        output.tokens.push(token);
        if job.ends.contains(&token.into()) || !listener(token)? || step + 1 == job.most_tokens {
            break;
        }
        logits = llama.forward(&chosen.reshape((Batch(1), Seq(1)))?, &mut cache)?;
    }
    Ok(output)
}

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
    };
    let checkpoint = model.checkpoint()?;
    if !settings.is_tied && checkpoint.shape("lm_head.weight").is_none() {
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
    let generate = match stored {
        DataType::BF16 => generate::<bf16>,
        DataType::F16 => generate::<f16>,
        _ => generate::<f32>,
    };
    let loader = Loader::new(device, &checkpoint).convert();
    let Output { tokens, logits } = generate(device, settings.config, loader, &job, &mut show)?;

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
