//! A set of a workgroup's invocations.

use std::ops::{BitAnd, BitOr, Sub};

const WORDS: usize = 16;

/// The largest workgroup that a mask covers.
pub const CAPACITY: u32 = 64 * WORDS as u32;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Mask([u64; WORDS]);

impl Mask {
    /// The invocations whose register is not zero.
    pub fn of(row: &[u32]) -> Self {
        let mut mask = Self::default();
        for (word, chunk) in mask.0.iter_mut().zip(row.chunks(64)) {
            *word = chunk
                .iter()
                .enumerate()
                .fold(0, |word, (bit, &value)| word | u64::from(value != 0) << bit);
        }
        mask
    }

    /// The first `count` invocations.
    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|word| {
            let here = count.saturating_sub(64 * word).min(64);
            ((1u128 << here) - 1) as u64
        }))
    }

    pub fn add(&mut self, invocation: usize) {
        self.0[invocation / 64] |= 1 << (invocation % 64);
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn has(&self, invocation: usize) -> bool {
        self.0[invocation / 64] >> (invocation % 64) & 1 == 1
    }

    pub fn invocations(self) -> impl Iterator<Item = usize> {
        let mut word = 0;
        let mut bits = self.0[0];
        std::iter::from_fn(move || {
            while bits == 0 {
                word += 1;
                bits = *self.0.get(word)?;
            }
            let bit = bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(word * 64 + bit)
        })
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $combine:expr;)*) => {$(
        impl $operator for Mask {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|word| $combine(self.0[word], other.0[word])))
            }
        }
    )*};
}
operators! {
    BitAnd bitand |a, b| a & b;
    BitOr bitor |a, b| a | b;
    Sub sub |a, b: u64| a & !b;
}
