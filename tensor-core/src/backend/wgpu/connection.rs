//! A wgpu device and queue, with wgpu's panics and silent failures turned into errors.

use std::sync::{Arc, OnceLock};

use crate::background::Waiting;
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Connection {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    core: Option<Core>,
    lost: Arc<OnceLock<String>>,
}

/// What lies under wgpu, except in a browser. It tells of a loss without the device's one callback,
/// which may be the user's, and it gives an error where `wgpu::Device::poll` would panic.
#[derive(Clone)]
struct Core {
    device: Arc<wgpu::wgc::device::Device>,
    queue: Arc<wgpu::wgc::device::queue::Queue>,
}

/// Names one submission.
pub type SubmissionIndex = wgpu::wgc::SubmissionIndex;

/// Submitted work. Waiting for it needs no lock, so other threads go on launching.
pub struct Submission {
    pub(super) connection: Connection,
    /// `None` stands for all work so far.
    pub(super) index: Option<SubmissionIndex>,
}

impl Submission {
    pub async fn finished(self, waiting: Waiting) -> Result<()> {
        let Self { connection, index } = self;
        waiting.run(move || connection.wait(index)).await
    }
}

impl Connection {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let core = device.as_core().zip(queue.as_core());
        Self {
            core: core.map(|(device, queue)| Core { device, queue }),
            device,
            queue,
            lost: Arc::default(),
        }
    }

    /// Takes over the device's callbacks, to learn why it was lost.
    pub fn listen(&self) {
        let on_loss = self.lost.clone();
        let on_error = self.lost.clone();
        self.device
            .set_device_lost_callback(move |reason, message| {
                drop(on_loss.set(if message.is_empty() {
                    format!("{reason:?}")
                } else {
                    message
                }))
            });
        self.device
            .on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
                drop(on_error.set(one_line(error)))
            }));
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.lost.get().is_none() && self.core.as_ref().is_none_or(|core| core.device.is_valid())
        {
            return Ok(());
        }
        Err(self.lose("it was destroyed, or its driver failed"))
    }

    /// Gives up on the device, because the results of queued work can't be trusted.
    pub fn lose(&self, cause: impl ToString) -> Error {
        let cause = self.lost.get_or_init(|| one_line(cause)).clone();
        Error::DeviceLost { cause }
    }

    /// Runs `work`, and catches the error that wgpu would otherwise panic with.
    pub fn scoped<T>(&self, work: impl FnOnce() -> T) -> Result<T, wgpu::Error> {
        let filters = [
            wgpu::ErrorFilter::Internal,
            wgpu::ErrorFilter::Validation,
            wgpu::ErrorFilter::OutOfMemory,
        ];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let errors = scopes
            .into_iter()
            .rev()
            .map(|scope| pollster::block_on(scope.pop()));
        errors.fold(None, Option::or).map_or(Ok(result), Err)
    }

    /// As `scoped`, for work whose failure loses the device.
    pub fn vital<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.check()?;
        let result = self.scoped(work).map_err(|error| self.lose(error))?;
        self.check().map(|()| result)
    }

    /// Errors go to the error scopes, as from `wgpu::Queue::submit`.
    pub fn submit(&self, encoder: wgpu::CommandEncoder) -> Option<SubmissionIndex> {
        let commands = encoder.finish();
        if let Some((core, commands)) = self.core.as_ref().zip(commands.as_core()) {
            return core.queue.submit(&[commands]);
        }
        self.queue.submit([commands]);
        None
    }

    /// Waits for one submission, or for all.
    pub fn wait(&self, submission_index: Option<SubmissionIndex>) -> Result<()> {
        let poll = || match &self.core {
            Some(core) => {
                let until = wgpu::wgt::PollType::Wait {
                    submission_index,
                    timeout: None,
                };
                core.device.poll(until).map_err(one_line)
            }
            None => {
                let until = wgpu::PollType::wait_indefinitely();
                self.device.poll(until).map_err(one_line)
            }
        };
        // Polling also runs the user's callbacks, and wgpu's assertions about the driver.
        let polled = self.vital(|| std::panic::catch_unwind(std::panic::AssertUnwindSafe(poll)))?;
        polled
            .map_err(|_| self.lose("the driver failed while waiting"))?
            .map(drop)
            .map_err(|error| self.lose(error))
    }

    pub fn buffer(
        &self,
        label: &str,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        self.check()?;
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        };
        // A device handle lists the buffers that it made, to unmap them if it is destroyed, and wgpu
        // walks that list whenever one is dropped. So a buffer that can't be mapped gets a handle of
        // its own.
        let handle = match &self.core {
            Some(core) if !usage.contains(wgpu::BufferUsages::MAP_READ) => {
                &wgpu::Device::from_core(core.device.clone())
            }
            _ => &self.device,
        };
        let buffer = self.scoped(|| handle.create_buffer(&descriptor));
        self.check()?;
        buffer.map_err(|_| Error::OutOfMemory { bytes: size })
    }
}

/// wgpu lays its messages out as trees.
pub fn one_line(cause: impl ToString) -> String {
    cause
        .to_string()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}
