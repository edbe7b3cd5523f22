//! Runs shaders through wgpu. No wgpu error gets past this module as a panic.

mod adapter;
mod batch;
mod pipeline;
mod pool;
mod probe;
mod timer;
mod transfer;

use std::sync::{Arc, OnceLock};

pub use adapter::{Abilities, open};
pub use batch::FAULT_SLOTS;
pub use pipeline::{Compiler, Pipeline};
pub use pool::Buffer;
pub use timer::TIMED_LAUNCHES;

use crate::error::{Error, Result};

/// A wgpu device and queue, and whether they still work.
#[derive(Clone)]
struct Connection {
    device: wgpu::Device,
    queue: wgpu::Queue,
    lost: Arc<OnceLock<String>>,
}

/// Everything about a GPU that changes as work is queued.
pub struct Gpu {
    connection: Connection,
    pool: pool::Pool,
    batch: batch::Batch,
    /// Where downloads land.
    staging: Option<wgpu::Buffer>,
    /// The uploads that wgpu still holds copies of.
    staged_bytes: usize,
    timer: Option<timer::Timer>,
}

impl Connection {
    fn check(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |cause| Err(Error::DeviceLost { cause: cause.clone() }))
    }

    /// Gives up on the device, because the results of queued work can't be trusted.
    fn lose(&self, cause: impl ToString) -> Error {
        Error::DeviceLost { cause: self.lost.get_or_init(|| cause.to_string()).clone() }
    }

    /// Runs `work`, and catches the error that wgpu would otherwise panic with.
    fn scoped<T>(&self, work: impl FnOnce() -> T) -> Result<T, wgpu::Error> {
        let filters = [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        errors.into_iter().next().map_or(Ok(result), Err)
    }

    /// As `scoped`, for work whose failure loses the device.
    fn vital<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.check()?;
        let result = self.scoped(work).map_err(|error| self.lose(error))?;
        self.check().map(|()| result)
    }

    /// Waits for one submission, or for all.
    fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let poll = || self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
        // wgpu panics if it learns of a lost device while polling.
        let polled = self.vital(|| std::panic::catch_unwind(std::panic::AssertUnwindSafe(poll)))?;
        polled.map_err(|_| self.lose("the driver failed while waiting"))?.map(drop).map_err(|error| self.lose(error))
    }

    fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        self.check()?;
        let descriptor = wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        let buffer = self.scoped(|| self.device.create_buffer(&descriptor));
        self.check()?;
        buffer.map_err(|_| Error::OutOfMemory { bytes: size })
    }
}

impl Gpu {
    fn new(connection: Connection) -> Result<Self> {
        Ok(Self {
            pool: pool::Pool::new(&connection),
            batch: batch::Batch::new(&connection)?,
            connection,
            staging: None,
            staged_bytes: 0,
            timer: None,
        })
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::new(self.connection.clone())
    }

    pub fn check(&self) -> Result<()> {
        self.connection.check()
    }

    /// Waits until all queued work is done.
    pub fn wait(&mut self) -> Result<()> {
        if std::mem::take(&mut self.staged_bytes) > 0 {
            // Uploads start only with a submission.
            self.encoder();
        }
        self.submit()?;
        self.batch.idle();
        self.connection.wait(None)
    }
}
