//! Feeds a model one token at a time, each with one call to the device.

use tensor_core::numbers::Real;
use tensor_core::prelude::*;
use tensor_core::{Recording, Result};

use super::{Batch, Cache, Llama, Seq, Storage, Tokens, Vocabulary};

type Logits<F> = Tensor<F, (Batch, Vocabulary)>;

/// What changes from one token to the next.
struct State<F> {
    token: Tokens,
    position: Tokens,
    caches: Vec<Cache<F>>,
}

pub struct Decoder<'a, F>(Recording<'a, State<F>, (), Logits<F>>);

impl<'a, F: Real> Decoder<'a, F> {
    /// For one sentence.
    pub fn new<W: Storage>(llama: &'a Llama<F, W>, caches: Vec<Cache<F>>) -> Result<Self> {
        let device = llama.frequencies.device();
        let state = State {
            token: Tensor::zeros(device, (Batch(1), Seq(1)))?,
            position: Tensor::zeros(device, (Batch(1), Seq(1)))?,
            caches,
        };
        Ok(Self(Recording::new(device, state, |state, ()| {
            llama.forward(&state.token, &state.position, &mut state.caches)
        })))
    }

    /// The logits of the token after this one.
    pub fn feed(&mut self, token: u32, position: usize) -> Result<&Logits<F>> {
        self.0.write(|state| &mut state.token, &[token])?;
        self.0
            .write(|state| &mut state.position, &[position as u32])?;
        self.0.replay(())
    }
}
