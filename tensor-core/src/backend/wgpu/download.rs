//! Copies to the host. A download is started under the device's lock, and waited for outside it.

use std::ops::Range;
use std::sync::Arc;

use futures_channel::oneshot;
use parking_lot::Mutex;

use super::{Buffer, Gpu, Submission};
use crate::backend::wgpu::wgsl::FAULT_WORDS;
use crate::background::Waiting;
use crate::error::Result;

/// What one launch wrote in its slot of the fault buffer.
pub type FaultReport = [u32; FAULT_WORDS];

/// A staging buffer that no download is using.
pub type Spare = Arc<Mutex<Option<wgpu::Buffer>>>;

pub struct Download {
    submission: Submission,
    staging: wgpu::Buffer,
    length: usize,
    mapped: oneshot::Receiver<Result<(), wgpu::BufferAsyncError>>,
    spare: Spare,
}

impl Gpu {
    /// Starts to fetch at most a chunk of `buffer`, from a multiple of 4 on.
    pub fn download(&mut self, buffer: &Buffer, bytes: Range<usize>) -> Result<Download> {
        self.download_raw(&buffer.raw, bytes)
    }

    pub(super) fn download_raw(
        &mut self,
        buffer: &wgpu::Buffer,
        bytes: Range<usize>,
    ) -> Result<Download> {
        let (length, padded) = (bytes.len(), bytes.len().next_multiple_of(4) as u64);
        let spare = self
            .spare_staging
            .lock()
            .take()
            .filter(|spare| spare.size() >= padded);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let staging = spare.map_or_else(
            || self.make_room_for("download", padded.next_power_of_two().max(4096), usage),
            Ok,
        )?;
        let ((sender, mapped), encoder) = (oneshot::channel(), self.encoder());
        encoder.copy_buffer_to_buffer(buffer, bytes.start as u64, &staging, 0, padded);
        let submission = self.drain()?;
        self.connection.vital(|| {
            staging.map_async(wgpu::MapMode::Read, ..padded, move |result| {
                drop(sender.send(result))
            })
        })?;
        Ok(Download {
            submission,
            staging,
            length,
            mapped,
            spare: self.spare_staging.clone(),
        })
    }

    /// Starts to fetch the [`FaultReport`]s in some slots.
    pub fn download_faults(&mut self, slots: Range<usize>) -> Result<Download> {
        let size = size_of::<FaultReport>();
        self.download_raw(
            &self.binder.faults.clone(),
            size * slots.start..size * slots.end,
        )
    }

    pub fn clear_faults(&mut self) {
        let faults = self.binder.faults.clone();
        self.encoder().clear_buffer(&faults, 0, None);
    }
}

impl Download {
    /// Waits for the bytes, and shows them to `sink`.
    pub async fn finish<T>(self, waiting: Waiting, sink: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let Self {
            submission,
            staging,
            length,
            mapped,
            spare,
        } = self;
        let connection = submission.connection.clone();
        submission.finished(waiting).await?;
        // Another thread that polls the same device may be the one to run the callback.
        mapped
            .await
            .map_err(|error| connection.lose(error))?
            .map_err(|error| connection.lose(error))?;
        let view = staging.get_mapped_range(..length.next_multiple_of(4) as u64);
        let result = sink(&view.map_err(|error| connection.lose(error))?[..length]);
        connection.vital(|| staging.unmap())?;
        *spare.lock() = Some(staging);
        Ok(result)
    }

    pub async fn items<T: bytemuck::Pod>(self, waiting: Waiting) -> Result<Vec<T>> {
        self.finish(waiting, |bytes| {
            bytes
                .chunks(size_of::<T>())
                .map(bytemuck::pod_read_unaligned)
                .collect()
        })
        .await
    }

    pub fn wait_for_items<T: bytemuck::Pod>(self) -> Result<Vec<T>> {
        pollster::block_on(self.items(Waiting::Here))
    }
}
