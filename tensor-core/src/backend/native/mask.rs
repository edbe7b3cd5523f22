//! A set of a frame's lanes.

use std::ops::Range;

use smallvec::SmallVec;

/// A word for each vector of the frame, row after row. The empty set has no words.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mask(SmallVec<[u16; 64]>);

impl Mask {
    /// `rows` of `width` vectors, of which each row's last has only the lanes of `last`.
    pub fn whole(rows: usize, width: usize, last: u16) -> Self {
        let mut words = SmallVec::from_elem(u16::MAX, rows * width);
        for row in words.chunks_mut(width.max(1)) {
            row[width - 1] = last;
        }
        Self(words)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn words(&self) -> &[u16] {
        &self.0
    }

    #[inline]
    pub fn copy(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }

    /// Takes out the lanes for which `choose` clears a bit in a copy of the words, and gives them.
    #[inline]
    pub fn split_off(&mut self, choose: impl FnOnce(&mut [u16])) -> Self {
        let mut rest = self.copy();
        choose(&mut self.0);
        for (rest, kept) in rest.0.iter_mut().zip(&self.0) {
            *rest &= !kept;
        }
        for mask in [&mut *self, &mut rest] {
            if mask.0.iter().fold(0, |any, word| any | word) == 0 {
                mask.0.clear();
            }
        }
        rest
    }

    /// Adds the lanes of `other`, and leaves that empty.
    #[inline]
    pub fn take_in(&mut self, other: &mut Self) {
        if self.is_empty() {
            return std::mem::swap(self, other);
        }
        for (word, other) in self.0.iter_mut().zip(&other.0) {
            *word |= other;
        }
        other.0.clear();
    }

    /// The vectors from the first that has a lane to the last.
    pub fn span(&self) -> Range<usize> {
        let start = self.0.iter().position(|&word| word != 0);
        let last = self.0.iter().rposition(|&word| word != 0);
        start.unwrap_or(0)..last.map_or(0, |last| last + 1)
    }
}
