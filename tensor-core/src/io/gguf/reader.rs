//! Reads a header's fields in turn. Its length is not stated, so every count is checked as it comes.

use crate::error::{Error, Result};
use crate::io::FileProblem;
use crate::io::input::Input;

/// The headers of models with the largest vocabularies take about a tenth of each.
const LARGEST_HEADER: u64 = 128 << 20;
const MOST_VALUES: u64 = 1 << 23;

/// How much is read from the file at once.
const WINDOW: u64 = 64 << 10;

pub(super) struct Reader<'a> {
    input: &'a Input,
    /// The file's bytes from `window_start` on, of which `used` have been taken.
    window: Vec<u8>,
    window_start: u64,
    used: usize,
    /// The sum of the counts so far.
    values: u64,
}

impl<'a> Reader<'a> {
    pub fn new(input: &'a Input) -> Self {
        Self {
            input,
            window: Vec::new(),
            window_start: 0,
            used: 0,
            values: 0,
        }
    }

    pub fn position(&self) -> u64 {
        self.window_start + self.used as u64
    }

    pub fn bad(&self, cause: String) -> Error {
        self.input.error(FileProblem::BadHeader, cause)
    }

    /// Fails unless the header can go on for `length` more bytes.
    fn require(&self, length: u64, what: &str) -> Result<()> {
        self.input.require(self.position(), length, what)?;
        if self.position() + length > LARGEST_HEADER {
            return Err(self.bad(format!(
                "{what} claims {length} bytes, and a header may have {LARGEST_HEADER} in all"
            )));
        }
        Ok(())
    }

    fn take(&mut self, length: u64, what: &str) -> Result<&[u8]> {
        if length > (self.window.len() - self.used) as u64 {
            self.require(length, what)?;
            let start = self.position();
            let ahead = WINDOW.min(self.input.length - start);
            self.window = self.input.read(start, length.max(ahead), what)?;
            self.window_start = start;
            self.used = 0;
        }
        let start = self.used;
        self.used += length as usize;
        Ok(&self.window[start..self.used])
    }

    pub fn number(&mut self, size: usize) -> Result<&[u8]> {
        self.take(size as u64, "a number in the header")
    }

    pub fn u32(&mut self) -> Result<u32> {
        let bytes = self.number(size_of::<u32>())?;
        Ok(u32::from_le_bytes(bytemuck::pod_read_unaligned(bytes)))
    }

    pub fn u64(&mut self) -> Result<u64> {
        let bytes = self.number(size_of::<u64>())?;
        Ok(u64::from_le_bytes(bytemuck::pod_read_unaligned(bytes)))
    }

    pub fn text(&mut self) -> Result<String> {
        let length = self.u64()?;
        let bytes = self.take(length, "a string in the header")?;
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    /// The number of items in `what`, each of which takes `smallest` bytes or more.
    pub fn count(&mut self, smallest: u64, what: &str) -> Result<usize> {
        let count = self.u64()?;
        let what = format!("{what}, of {count} items,");
        self.require(count.saturating_mul(smallest), &what)?;
        self.values += count;
        if self.values > MOST_VALUES {
            return Err(self.bad(format!(
                "{what} is too long: a header may have {MOST_VALUES} values in all"
            )));
        }
        Ok(count as usize)
    }
}
