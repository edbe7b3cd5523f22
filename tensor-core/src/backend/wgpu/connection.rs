//! A wgpu device and queue, with wgpu's panics and silent failures turned into errors.

use std::sync::{Arc, OnceLock};

use super::platform::{Platform, SubmissionIndex};
use crate::error::{Error, Result};

/// Why a device was lost, once it is.
pub type Loss = Arc<OnceLock<String>>;

#[derive(Clone)]
pub struct Connection {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub(super) platform: Platform,
    pub(super) lost: Loss,
}

/// Submitted work. Waiting for it needs no lock, so other threads go on launching.
pub struct Submission {
    pub(super) connection: Connection,
    /// `None` stands for all work so far.
    pub(super) index: Option<SubmissionIndex>,
}

impl Connection {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            platform: Platform::new(&device, &queue),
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
        if self.lost.get().is_none() && self.platform.is_valid() {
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
            .map(|scope| self.close_scope(scope));
        errors.fold(None, Option::or).map_or(Ok(result), Err)
    }

    /// As `scoped`, for work whose failure loses the device.
    pub fn vital<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.check()?;
        let result = self.scoped(work).map_err(|error| self.lose(error))?;
        self.check().map(|()| result)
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
        let buffer = self.scoped(|| self.create_buffer(&descriptor));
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
