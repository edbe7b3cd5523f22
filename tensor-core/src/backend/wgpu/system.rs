//! wgpu on the system's own drivers, where a thread may block. A browser has the module `browser`.

use std::sync::{Arc, LazyLock};

use wgpu::wgc;

pub use super::barriers::with_mended_barriers as shader_source;
use super::connection::{Connection, Submission, one_line};
use crate::background::{Waiter, Waiting};
use crate::error::Result;

/// Names one submission.
pub type SubmissionIndex = wgc::SubmissionIndex;

#[derive(Clone)]
pub struct Platform {
    core: Option<Core>,
    waiter: Arc<Waiter>,
}

/// What lies under wgpu. It tells of a loss without the device's one callback, which may be the
/// user's, and it gives an error where `wgpu::Device::poll` would panic.
#[derive(Clone)]
struct Core {
    device: Arc<wgc::device::Device>,
    queue: Arc<wgc::device::queue::Queue>,
}

impl Platform {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let core = device.as_core().zip(queue.as_core());
        Self {
            core: core.map(|(device, queue)| Core { device, queue }),
            waiter: Arc::default(),
        }
    }

    #[inline]
    pub fn is_valid(&self) -> bool {
        self.core.as_ref().is_none_or(|core| core.device.is_valid())
    }
}

/// One for the process: NVIDIA's driver stops loading after a few dozen instances have come and gone.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
});

pub async fn adapters() -> Vec<wgpu::Adapter> {
    INSTANCE.enumerate_adapters(wgpu::Backends::all()).await
}

impl Submission {
    pub async fn finished(self, waiting: Waiting) -> Result<()> {
        let Self { connection, index } = self;
        let waiter = connection.platform.waiter.clone();
        waiter.run(waiting, move || connection.wait(index)).await
    }
}

impl Connection {
    pub fn close_scope(&self, scope: wgpu::ErrorScopeGuard) -> Option<wgpu::Error> {
        pollster::block_on(scope.pop())
    }

    /// Errors go to the error scopes, as from `wgpu::Queue::submit`.
    pub fn submit(&self, encoder: wgpu::CommandEncoder) -> Option<SubmissionIndex> {
        let commands = encoder.finish();
        if let Some((core, commands)) = self.platform.core.as_ref().zip(commands.as_core()) {
            return core.queue.submit(&[commands]);
        }
        self.queue.submit([commands]);
        None
    }

    /// Waits for one submission, or for all.
    pub fn wait(&self, submission_index: Option<SubmissionIndex>) -> Result<()> {
        let poll = || match &self.platform.core {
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

    pub fn create_buffer(&self, descriptor: &wgpu::BufferDescriptor<'_>) -> wgpu::Buffer {
        // A device handle lists the buffers that it made, to unmap them if it is destroyed, and wgpu
        // walks that list whenever one is dropped. So a buffer that can't be mapped gets a handle of
        // its own.
        match &self.platform.core {
            Some(core) if !descriptor.usage.contains(wgpu::BufferUsages::MAP_READ) => {
                wgpu::Device::from_core(core.device.clone()).create_buffer(descriptor)
            }
            _ => self.device.create_buffer(descriptor),
        }
    }
}

pub fn core_of(raw: &wgpu::Buffer) -> Option<Arc<wgc::resource::Buffer>> {
    // SAFETY: only the handle's address and its count of owners are used, never the buffer's state.
    unsafe { raw.as_core() }
}
