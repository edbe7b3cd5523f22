//! The ways to keep a model's matrices: as floats, or quantised.

use tensor_core::Result;
use tensor_core::io::Load;
use tensor_core::numbers::Real;
use tensor_core::ops::Weights;
use tensor_core::prelude::*;
use tensor_core::quantized::{Q4_0, Q8_0, Quantized, WholeBlocks};

use super::{Hidden, States, Tokens, Vocabulary};

pub type Matrix<W, Out, In, R = Plain> = <W as Storage>::Matrix<Out, In, R>;

pub trait Storage: Sized {
    type Matrix<Out: Dim, In: WholeBlocks<Self>, R: Role>: Weights<Shape = (Out, In), Role = R>
        + Load
        + Sync;

    /// The row of each token.
    fn embed<F: Real>(
        words: &Matrix<Self, Vocabulary, Hidden>,
        tokens: &Tokens,
    ) -> Result<States<F>>;
}

fn gather_floats<F: Real, W: Real>(
    words: &Tensor<W, (Vocabulary, Hidden)>,
    tokens: &Tokens,
) -> Result<States<F>> {
    ops::gather(words, tokens)?.cast()
}

macro_rules! storages {
    ($($storage:ty),* => $matrix:ident, $embed:expr) => {$(
        impl Storage for $storage {
            type Matrix<Out: Dim, In: WholeBlocks<Self>, R: Role> = $matrix<Self, (Out, In), R>;

            fn embed<F: Real>(words: &Matrix<Self, Vocabulary, Hidden>, tokens: &Tokens) -> Result<States<F>> {
                $embed(words, tokens)
            }
        }
    )*};
}

storages!(f32, f16, bf16 => Tensor, gather_floats);
storages!(Q8_0, Q4_0 => Quantized, Quantized::gather);
