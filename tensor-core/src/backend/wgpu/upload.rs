//! Copies from the host.

use super::{Buffer, Gpu};
use crate::backend::CHUNK;
use crate::error::Result;

impl Gpu {
    /// Writes `bytes` from `start` on, which is a multiple of 4, and pads their last word with zeros.
    pub(super) fn write(&mut self, buffer: &Buffer, start: u64, bytes: &[u8]) -> Result<()> {
        // A write overtakes whatever has not been submitted, which may still use this buffer.
        if !self.batch.is_empty() {
            self.submit()?;
        }
        // Running out of staging memory loses the device, so little is staged at a time.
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
