//! Uploads and clears.

use super::{Buffer, CHUNK, Gpu};
use crate::error::Result;

impl Gpu {
    pub fn clear(&mut self, buffer: &Buffer, bytes: u64) {
        self.encoder()
            .clear_buffer(&buffer.raw, 0, Some(bytes.next_multiple_of(4)));
    }

    /// Writes `bytes` from `start` on, which is a multiple of 4, and pads their last word with zeros.
    pub fn upload(&mut self, buffer: &Buffer, start: u64, bytes: &[u8]) -> Result<()> {
        // A write overtakes whatever has not been submitted, which may still use this buffer.
        if !self.batch.is_empty() {
            self.submit()?;
        }
        for (offset, chunk) in (start..).step_by(CHUNK).zip(bytes.chunks(CHUNK)) {
            let (whole, tail) = chunk.split_at(chunk.len() / 4 * 4);
            let mut padded = [0; 4];
            padded[..tail.len()].copy_from_slice(tail);
            let queue = &self.connection.queue;
            self.connection.vital(|| {
                queue.write_buffer(&buffer.raw, offset, whole);
                if !tail.is_empty() {
                    queue.write_buffer(&buffer.raw, offset + whole.len() as u64, &padded);
                }
            })?;
            self.staged_bytes += chunk.len();
            if self.staged_bytes >= 2 * CHUNK {
                self.wait()?;
            }
        }
        Ok(())
    }
}
