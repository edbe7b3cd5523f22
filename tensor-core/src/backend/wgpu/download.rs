//! Copies to the host. A download is started under the device's lock, and waited for outside it.

use std::ops::Range;
use std::sync::Arc;

use futures_channel::oneshot;
use parking_lot::Mutex;

use super::wgsl::FAULT_WORDS;
use super::{Connection, Gpu, Submission};
use crate::backend::{Backend, FaultReport, Pending};
use crate::background::Waiting;
use crate::error::{Result, would_block};
use crate::ir::Site;

/// What one launch wrote in its slot of the fault buffer.
pub type Slot = [u32; FAULT_WORDS];

/// A staging buffer that no download is using.
pub type Spare = Arc<Mutex<Option<wgpu::Buffer>>>;

pub struct Download {
    submission: Submission,
    waiting: Waiting,
    staging: wgpu::Buffer,
    length: usize,
    mapping: oneshot::Receiver<Result<(), wgpu::BufferAsyncError>>,
    spare: Spare,
}

/// The bytes of a download.
pub struct Mapped {
    // Declared before the loan, so that it is dropped first.
    view: wgpu::BufferView,
    length: usize,
    _loan: Loan,
}

/// Unmaps a staging buffer, and keeps it for the next download.
struct Loan {
    connection: Connection,
    staging: wgpu::Buffer,
    spare: Spare,
}

impl Gpu {
    /// Starts to fetch at most a chunk of `buffer`, from a multiple of 4 on.
    pub(super) fn start_download(
        &mut self,
        buffer: &wgpu::Buffer,
        bytes: Range<usize>,
        waiting: Waiting,
    ) -> Result<Download> {
        if matches!(waiting, Waiting::Here) && !self.can_block() {
            return Err(would_block("to_vec"));
        }
        let padded = bytes.len().next_multiple_of(4) as u64;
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
        self.encoder()
            .copy_buffer_to_buffer(buffer, bytes.start as u64, &staging, 0, padded);
        let submission = self.drain()?;
        let (sender, mapping) = oneshot::channel();
        self.connection.vital(|| {
            staging.map_async(wgpu::MapMode::Read, ..padded, move |result| {
                drop(sender.send(result))
            })
        })?;
        Ok(Download {
            submission,
            waiting,
            staging,
            length: bytes.len(),
            mapping,
            spare: self.spare_staging.clone(),
        })
    }

    pub(super) fn download_faults(
        &mut self,
        slots: Range<usize>,
        waiting: Waiting,
    ) -> Result<Pending<Vec<Option<FaultReport>>>> {
        let bytes = size_of::<Slot>() * slots.start..size_of::<Slot>() * slots.end;
        let download = self.start_download(&self.binder.faults.clone(), bytes, waiting)?;
        Ok(download.items(|[count, site, index, bound]: Slot| {
            let site = Site(site);
            (count != 0).then_some(FaultReport { site, index, bound })
        }))
    }
}

impl Download {
    pub async fn mapped(self) -> Result<Mapped> {
        let Self {
            submission,
            waiting,
            staging,
            length,
            mapping,
            spare,
        } = self;
        let connection = submission.connection.clone();
        submission.finished(waiting).await?;
        // Another thread that polls the same device may be the one to run the callback.
        mapping
            .await
            .map_err(|error| connection.lose(error))?
            .map_err(|error| connection.lose(error))?;
        let view = staging.get_mapped_range(..length.next_multiple_of(4) as u64);
        Ok(Mapped {
            view: view.map_err(|error| connection.lose(error))?,
            length,
            _loan: Loan {
                connection,
                staging,
                spare,
            },
        })
    }

    /// The bytes as a row of `Raw`s, and what each of those means.
    pub fn items<Raw: bytemuck::Pod, T>(
        self,
        meaning: impl Fn(Raw) -> T + Send + 'static,
    ) -> Pending<Vec<T>> {
        Box::pin(async move {
            let mapped = self.mapped().await?;
            let items = mapped.as_ref().chunks(size_of::<Raw>());
            Ok(items
                .map(bytemuck::pod_read_unaligned)
                .map(meaning)
                .collect())
        })
    }
}

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.view[..self.length]
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // A failure loses the device, which the next call reports.
        if self.connection.vital(|| self.staging.unmap()).is_ok() {
            *self.spare.lock() = Some(self.staging.clone());
        }
    }
}
