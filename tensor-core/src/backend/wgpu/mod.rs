//! Runs shaders through wgpu. No wgpu error gets past this module as a panic.

mod adapter;
#[cfg(not(target_family = "wasm"))]
mod barriers;
mod batch;
mod bind_groups;
mod binder;
mod connection;
mod download;
mod dump;
mod features;
mod pipeline;
#[cfg_attr(target_family = "wasm", path = "browser.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "system.rs")]
mod platform;
mod pool;
mod probe;
mod sharing;
mod timer;
mod upload;
mod wgsl;
mod words;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub use adapter::{Adapters, attach, device_descriptor, list, open};
pub use features::PRINTER;

use super::pool::{Pool, Pooling};
use super::{
    Allocation, Backend, Bytes, Compilation, Ending, FaultReport, Info, Kernel, Launch,
    MemoryUsage, Outcome, Pending,
};
use crate::background::{IN_BROWSER, Waiting};
use crate::error::Result;
use crate::ir::Verified;
use connection::{Connection, Submission};
use pipeline::{Compiler, Pipeline};
use pool::Buffer;

/// A wgpu device, and all about it that changes as work is queued.
pub struct Gpu {
    info: Info,
    connection: Connection,
    compiler: Arc<Compiler>,
    pool: Pool,
    batch: batch::Batch,
    binder: binder::Binder,
    stand_ins: sharing::StandIns,
    spare_staging: download::Spare,
    /// The uploads that wgpu still holds copies of.
    staged_bytes: usize,
    timer: timer::Timer,
}

impl Gpu {
    fn new(connection: Connection, info: Info) -> Result<Self> {
        Ok(Self {
            compiler: Arc::new(Compiler::new(connection.clone())),
            pool: Pool::new(info.target.buffer_bytes),
            batch: batch::Batch::new(&connection),
            binder: binder::Binder::new(&connection)?,
            info,
            connection,
            stand_ins: Default::default(),
            spare_staging: Default::default(),
            staged_bytes: 0,
            timer: Default::default(),
        })
    }

    pub fn handles(&self) -> (wgpu::Device, wgpu::Queue) {
        (
            self.connection.device.clone(),
            self.connection.queue.clone(),
        )
    }

    /// Submits all queued work, for a caller that is about to wait for it.
    fn drain(&mut self) -> Result<Submission> {
        if std::mem::take(&mut self.staged_bytes) > 0 {
            // Uploads start only with a submission.
            self.encoder();
        }
        self.submit()?;
        Ok(Submission {
            connection: self.connection.clone(),
            index: self.batch.idle(),
        })
    }

    /// Waits until all queued work is done.
    fn wait(&mut self) -> Result<()> {
        let Submission { connection, index } = self.drain()?;
        connection.wait(index)
    }
}

impl Backend for Gpu {
    fn info(&self) -> &Info {
        &self.info
    }

    #[inline]
    fn check(&self) -> Result<()> {
        self.connection.check()
    }

    fn can_block(&self) -> bool {
        !IN_BROWSER
    }

    fn allocate(&mut self, bytes: usize) -> Result<Allocation> {
        self.check()?;
        self.take_buffer(bytes as u64)
    }

    fn release(&mut self, allocation: Allocation) {
        self.return_buffer(allocation);
    }

    fn trim(&mut self) {
        if IN_BROWSER {
            self.destroy_spares();
        }
        self.pool.empty();
        *self.spare_staging.lock() = None;
        self.binder.bind_groups.clear();
    }

    fn memory_usage(&self) -> MemoryUsage {
        self.pool.usage()
    }

    fn upload(&mut self, allocation: &Allocation, bytes: &[u8]) -> Result<()> {
        self.write(allocation.buffer(), 0, bytes)
    }

    fn clear(&mut self, allocation: &Allocation, bytes: usize) {
        let Buffer { raw, .. } = allocation.buffer();
        let padded = (bytes as u64).next_multiple_of(4);
        self.encoder().clear_buffer(raw, 0, Some(padded));
    }

    fn download(
        &mut self,
        allocation: &Allocation,
        bytes: Range<usize>,
        waiting: Waiting,
    ) -> Result<Pending<Bytes>> {
        let Buffer { raw, .. } = allocation.buffer();
        let download = self.start_download(raw, bytes, waiting)?;
        Ok(Box::pin(async move {
            Ok(Box::new(download.mapped().await?) as Bytes)
        }))
    }

    fn compile(&self, program: &Arc<Verified>, ending: Ending) -> Compilation {
        let compiler = self.compiler.clone();
        let program = program.clone();
        Box::new(move || compiler.compile(&program, ending).map(Kernel::new))
    }

    fn launch(&mut self, launch: &Launch<'_>) -> Result<Outcome> {
        let pipeline: &Pipeline = launch.kernel.code();
        if launch.is_timed {
            self.dispatch_timed(pipeline, launch)?;
        } else {
            self.dispatch(pipeline, launch)?;
        }
        Ok(if pipeline.can_fault {
            Outcome::InSlot
        } else {
            Outcome::Clean
        })
    }

    fn flush(&mut self) -> Result<()> {
        self.submit()
    }

    fn finish(&mut self, waiting: Waiting) -> Result<Pending<()>> {
        if IN_BROWSER {
            // Unlike word that the work is done, a read also fails if the device is lost.
            let read = self.download_faults(0..1, waiting)?;
            return Ok(Box::pin(async { read.await.map(drop) }));
        }
        Ok(Box::pin(self.drain()?.finished(waiting)))
    }

    fn read_faults(
        &mut self,
        slots: Range<usize>,
        waiting: Waiting,
    ) -> Result<Pending<Vec<Option<FaultReport>>>> {
        self.download_faults(slots, waiting)
    }

    fn clear_faults(&mut self) {
        let faults = self.binder.faults.clone();
        self.encoder().clear_buffer(&faults, 0, None);
    }

    fn take_times(&mut self, waiting: Waiting) -> Result<Pending<Vec<Duration>>> {
        self.download_times(waiting)
    }
}
