//! The command line.

use std::str::FromStr;

use crate::exit::Result;
use crate::options::Options;

pub const USAGE: &str = "usage: generate [--model ID_OR_FOLDER] [--tokens N] [--quantize q8|q4] \
    [--temperature T] [--top-k K] [--top-p P] [--seed N] [--chat] [--perplexity] [--json] PROMPT";
const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const DEFAULT_TOKENS: usize = 128;

pub struct Request {
    pub model: String,
    pub prompt: String,
    pub is_chat: bool,
    pub is_json: bool,
    pub wants_perplexity: bool,
    /// `None` keeps the weights as the checkpoint has them.
    pub quantization: Option<Quantization>,
    /// The most new tokens.
    pub tokens: usize,
    /// `None` takes the likeliest token every time.
    pub sampling: Option<Sampling>,
}

#[derive(Clone, Copy)]
pub enum Quantization {
    Q8,
    Q4,
}

#[derive(Clone, Copy)]
pub struct Sampling {
    pub temperature: f32,
    pub top_k: usize,
    pub top_p: f32,
    pub seed: u64,
}

fn number<T: FromStr>(options: &Options, name: &str, kind: &str) -> Result<Option<T>> {
    let parse = |text: &String| {
        text.parse()
            .map_err(|_| format!("`{name}` needs {kind}, not `{text}`"))
    };
    Ok(options.extras.get(name).map(parse).transpose()?)
}

impl Request {
    /// Gives `None` for `--help`.
    pub fn parse() -> Result<Option<Self>> {
        let valued = [
            "--tokens",
            "--quantize",
            "--temperature",
            "--top-k",
            "--top-p",
            "--seed",
        ];
        let Some(options) =
            Options::parse_with(DEFAULT_MODEL, USAGE, &["--chat", "--perplexity"], &valued)?
        else {
            return Ok(None);
        };
        let [prompt] = &options.inputs[..] else {
            let count = options.inputs.len();
            return Err(format!("expected one prompt, in quotes, but got {count}; {USAGE}").into());
        };
        let quantization = match options.extras.get("--quantize").map(String::as_str) {
            None => None,
            Some("q8") => Some(Quantization::Q8),
            Some("q4") => Some(Quantization::Q4),
            Some(other) => {
                return Err(format!("`--quantize` needs `q8` or `q4`, not `{other}`").into());
            }
        };
        let whole = "a whole number";
        let sampling = Sampling {
            temperature: number(&options, "--temperature", "a number")?.unwrap_or(1.0),
            top_k: number(&options, "--top-k", whole)?.unwrap_or(usize::MAX),
            top_p: number(&options, "--top-p", "a number")?.unwrap_or(1.0),
            seed: number(&options, "--seed", whole)?.unwrap_or(0),
        };
        let samples = valued[2..]
            .iter()
            .any(|name| options.extras.contains_key(name));
        Ok(Some(Self {
            prompt: prompt.clone(),
            is_chat: options.extras.contains_key("--chat"),
            wants_perplexity: options.extras.contains_key("--perplexity"),
            quantization,
            is_json: options.json,
            tokens: number(&options, "--tokens", whole)?.unwrap_or(DEFAULT_TOKENS),
            sampling: samples.then_some(sampling),
            model: options.model,
        }))
    }
}
