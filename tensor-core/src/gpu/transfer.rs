//! Uploads, downloads and clears. Data moves in chunks, because running out of staging memory
//! loses the device.

use super::{Buffer, Gpu};
use crate::error::Result;
use crate::wgsl::FAULT_WORDS;

const CHUNK: usize = 32 << 20;

impl Gpu {
    pub fn clear(&mut self, buffer: &Buffer, bytes: u64) {
        self.encoder().clear_buffer(&buffer.raw, 0, Some(bytes.next_multiple_of(4)));
    }

    pub fn upload(&mut self, buffer: &Buffer, bytes: &[u8]) -> Result<()> {
        // A write overtakes whatever has not been submitted, which may still use this buffer.
        if !self.batch.is_empty() {
            self.submit()?;
        }
        for (offset, chunk) in (0..).step_by(CHUNK).zip(bytes.chunks(CHUNK)) {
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

    /// Passes the first `bytes` of `buffer` to `sink`, in pieces of whole words.
    pub fn download(&mut self, buffer: &Buffer, bytes: usize, sink: &mut dyn FnMut(&[u8])) -> Result<()> {
        let size = bytes.min(CHUNK).next_power_of_two().max(4096) as u64;
        let staging = match self.staging.take() {
            Some(staging) if staging.size() >= size => staging,
            _ => {
                self.connection.buffer("download", size, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)?
            }
        };
        for offset in (0..bytes).step_by(CHUNK) {
            let length = CHUNK.min(bytes - offset);
            let padded = length.next_multiple_of(4) as u64;
            self.encoder().copy_buffer_to_buffer(&buffer.raw, offset as u64, &staging, 0, padded);
            self.submit()?;
            let (sender, receiver) = std::sync::mpsc::channel();
            self.connection
                .vital(|| staging.map_async(wgpu::MapMode::Read, ..padded, move |result| drop(sender.send(result))))?;
            self.wait()?;
            // Another thread that polls the same device may be the one to run the callback.
            let connection = &self.connection;
            receiver.recv().map_err(|error| connection.lose(error))?.map_err(|error| connection.lose(error))?;
            sink(&staging.get_mapped_range(..padded).map_err(|error| connection.lose(error))?[..length]);
            connection.vital(|| staging.unmap())?;
        }
        self.staging = Some(staging);
        Ok(())
    }

    /// Reads the first `count` launches' fault reports, and clears them.
    pub fn take_faults(&mut self, count: usize) -> Result<Vec<[u32; FAULT_WORDS]>> {
        let (faults, bytes) = (Buffer { raw: self.batch.faults.raw.clone(), id: 0 }, 4 * FAULT_WORDS * count);
        let mut reports = Vec::with_capacity(count);
        self.download(&faults, bytes, &mut |chunk| {
            reports.extend(chunk.chunks(4 * FAULT_WORDS).map(bytemuck::pod_read_unaligned::<[u32; FAULT_WORDS]>))
        })?;
        if reports.iter().any(|report| report[0] != 0) {
            self.clear(&faults, bytes as u64);
        }
        Ok(reports)
    }
}
