//! A file's bytes that are in memory already, as after a download.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

#[cfg(any(feature = "gguf", feature = "safetensors"))]
use super::data::Bytes;
use super::input::{Contents, Input};
use crate::error::Result;

/// What messages have in place of a path.
const NAME: &str = "<bytes>";

/// A range of the user's bytes.
struct Memory {
    owner: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
}

impl Memory {
    /// `length` bytes from `offset` on, or as many as there are.
    fn part(&self, offset: u64, length: u64) -> Self {
        let within = |place: u64| self.range.start + place.min(self.range.len() as u64) as usize;
        Self {
            owner: Arc::clone(&self.owner),
            range: within(offset)..within(offset.saturating_add(length)),
        }
    }
}

impl AsRef<[u8]> for Memory {
    fn as_ref(&self) -> &[u8] {
        &(*self.owner).as_ref()[self.range.clone()]
    }
}

impl Contents for Memory {
    fn append(&self, offset: u64, length: u64, bytes: &mut Vec<u8>) -> io::Result<usize> {
        let part = self.part(offset, length);
        bytes.extend_from_slice(part.as_ref());
        Ok(part.range.len())
    }

    #[cfg(any(feature = "gguf", feature = "safetensors"))]
    fn map(&self, offset: u64, length: u64) -> Option<Bytes> {
        let part = self.part(offset, length);
        (part.range.len() as u64 == length).then(|| Bytes::Borrowed(Box::new(part)))
    }
}

impl Input {
    pub fn of_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let length = bytes.as_ref().len();
        let memory = Memory {
            owner: Arc::new(bytes),
            range: 0..length,
        };
        Self::new(Path::new(NAME), None, Box::new(memory), length as u64)
    }
}
