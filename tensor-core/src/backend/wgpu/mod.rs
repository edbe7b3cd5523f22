//! Runs shaders through wgpu. No wgpu error gets past this module as a panic.

mod abilities;
mod adapter;
mod barriers;
mod batch;
mod bind_groups;
mod binder;
mod connection;
mod download;
mod pipeline;
mod pool;
mod probe;
mod sharing;
mod timer;
mod upload;
pub mod wgsl;
mod words;

pub use abilities::Abilities;
pub use adapter::{attach, device_descriptor, open};
pub use binder::FAULT_SLOTS;
pub use download::{Download, FaultReport};
pub use pipeline::{Compiler, Pipeline};
pub use pool::Buffer;
pub use sharing::SharedBuffer;
pub use timer::TIMED_LAUNCHES;

use crate::error::Result;
use connection::{Connection, Submission};

/// The most bytes that one transfer moves. Running out of staging memory loses the device.
pub const CHUNK: usize = 32 << 20;

/// Everything about a GPU that changes as work is queued.
pub struct Gpu {
    connection: Connection,
    pool: pool::Pool,
    batch: batch::Batch,
    binder: binder::Binder,
    stand_ins: sharing::StandIns,
    spare_staging: download::Spare,
    /// The uploads that wgpu still holds copies of.
    staged_bytes: usize,
    timer: Option<timer::Timer>,
}

impl Gpu {
    fn new(connection: Connection) -> Result<Self> {
        Ok(Self {
            pool: pool::Pool::new(&connection),
            batch: batch::Batch::new(&connection),
            binder: binder::Binder::new(&connection)?,
            connection,
            stand_ins: Default::default(),
            spare_staging: Default::default(),
            staged_bytes: 0,
            timer: None,
        })
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::new(self.connection.clone())
    }

    pub fn handles(&self) -> (wgpu::Device, wgpu::Queue) {
        (
            self.connection.device.clone(),
            self.connection.queue.clone(),
        )
    }

    pub fn check(&self) -> Result<()> {
        self.connection.check()
    }

    /// Submits all queued work, for a caller that is about to wait for it.
    pub fn drain(&mut self) -> Result<Submission> {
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
    pub fn wait(&mut self) -> Result<()> {
        let Submission { connection, index } = self.drain()?;
        connection.wait(index)
    }
}
