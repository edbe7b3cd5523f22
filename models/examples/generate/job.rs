//! Runs the model over tokens.

use tensor_core::io::Loader;
use tensor_core::ops::Sample;
use tensor_core::prelude::*;

use crate::exit::Result;
use crate::llama::{Batch, Config, Decoder, Llama, Past, Seq, Storage, Vocabulary};
use crate::request::Sampling;

/// A prompt goes through the model in pieces this long, which bounds the memory for its states.
const PIECE: usize = 256;

pub struct Job {
    pub prompt: Vec<u32>,
    pub most_tokens: usize,
    pub ends: Vec<u64>,
    pub sampling: Option<Sampling>,
    /// Whether to judge the prompt, and not continue it.
    pub wants_perplexity: bool,
}

pub enum Outcome {
    /// The new tokens, and the logits of the first.
    Text(Vec<u32>, Vec<f32>),
    Perplexity(f64),
}

/// Is given each token as it comes, and says whether to go on.
pub type Listener<'a> = &'a mut dyn FnMut(u32) -> Result<bool>;

impl Job {
    pub fn run<W: Storage>(
        &self,
        device: &Device,
        config: Config,
        loader: Loader<'_>,
        listener: Listener<'_>,
    ) -> Result<Outcome> {
        let started = std::time::Instant::now();
        let llama = Llama::<f32, W>::load(config, loader)?;
        // What the loader used for converting is of no more use.
        device.trim_memory()?;
        log::info!(
            "loaded in {:.2?}, with {:?}",
            started.elapsed(),
            device.memory_usage()
        );
        match self.wants_perplexity {
            true => self.judge(&llama).map(Outcome::Perplexity),
            false => self.continue_text(device, &llama, listener),
        }
    }

    fn continue_text<W: Storage>(
        &self,
        device: &Device,
        llama: &Llama<f32, W>,
        listener: Listener<'_>,
    ) -> Result<Outcome> {
        let mut caches = llama.caches(Batch(1), Past(self.prompt.len() + self.most_tokens))?;
        let mut logits = None;
        for (start, piece) in (0..).step_by(PIECE).zip(self.prompt.chunks(PIECE)) {
            let shape = (Batch(1), Seq(piece.len()));
            let tokens = Tensor::from_slice(device, shape, piece)?;
            let positions = Tensor::from_fn(device, shape, |(_, place)| start + place as u32)?;
            logits = Some(llama.forward(&tokens, &positions, &mut caches)?);
        }
        let first_logits = logits.ok_or("the prompt is empty")?;
        device.trim_memory()?;

        let mut decoder = Decoder::new(llama, caches)?;
        let (mut tokens, mut logits) = (Vec::new(), &first_logits);
        for step in 0..self.most_tokens {
            let token = self.choose(logits, step as u64)?;
            tokens.push(token);
            log::debug!("token {step} leaves {:?}", device.memory_usage());
            if self.ends.contains(&token.into())
                || !listener(token)?
                || step + 1 == self.most_tokens
            {
                break;
            }
            logits = decoder.feed(token, self.prompt.len() + step)?;
        }
        Ok(Outcome::Text(tokens, first_logits.to_vec()?))
    }

    fn choose(&self, logits: &Tensor<f32, (Batch, Vocabulary)>, step: u64) -> Result<u32> {
        let chosen = match self.sampling {
            None => ops::argmax(logits, Axis::<1>)?,
            Some(sampling) => Sample::new(logits, sampling.seed.rotate_left(32) ^ step)
                .temperature(sampling.temperature)
                .top_k(sampling.top_k)
                .top_p(sampling.top_p)
                .run()?,
        };
        Ok(chosen.to_vec()?[0])
    }

    /// `e` to the mean surprise at each token of the prompt but the first.
    fn judge<W: Storage>(&self, llama: &Llama<f32, W>) -> Result<f64> {
        if self.prompt.len() < 2 {
            return Err("`--perplexity` needs a prompt of at least two tokens".into());
        }
        let mut decoder = Decoder::new(llama, llama.caches(Batch(1), Past(self.prompt.len()))?)?;
        let mut surprise = 0.0;
        for (position, pair) in self.prompt.windows(2).enumerate() {
            let odds = ops::softmax(decoder.feed(pair[0], position)?, Axis::<1>)?;
            surprise -= f64::from(odds.at::<1>(pair[1] as usize)?.to_vec()?[0]).ln();
        }
        Ok((surprise / (self.prompt.len() - 1) as f64).exp())
    }
}
