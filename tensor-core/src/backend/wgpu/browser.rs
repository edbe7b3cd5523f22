//! What a browser has in place of the module `system`: nothing blocks, and errors come late.

use std::pin::Pin;

use futures_channel::{mpsc, oneshot};

use super::connection::{Connection, Loss, Submission, one_line};
use crate::background::Waiting;
use crate::error::Result;

/// A browser holds back a host that is far ahead by itself, so submissions need no names.
pub type SubmissionIndex = std::convert::Infallible;

type Errand = Pin<Box<dyn Future<Output = ()>>>;

/// Feeds one task, which reads the error scopes in order.
#[derive(Clone)]
pub struct Platform {
    errands: mpsc::UnboundedSender<Errand>,
}

impl Platform {
    pub fn new(_: &wgpu::Device, _: &wgpu::Queue) -> Self {
        let (errands, mut queue) = mpsc::unbounded::<Errand>();
        wasm_bindgen_futures::spawn_local(async move {
            while let Ok(errand) = queue.recv().await {
                errand.await;
            }
        });
        Self { errands }
    }

    /// Only a read that fails tells otherwise.
    pub fn is_valid(&self) -> bool {
        true
    }

    fn later(&self, errand: impl Future<Output = ()> + 'static) {
        drop(self.errands.unbounded_send(Box::pin(errand)));
    }
}

/// A browser offers one adapter, if any.
pub async fn adapters() -> Vec<wgpu::Adapter> {
    // wgpu panics in a scope that has no `navigator`.
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Vec::new();
    }
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    Vec::from_iter(wgpu::Instance::default().request_adapter(&options).await)
}

impl Submission {
    /// Waits to hear of any error so far. Only a mapped buffer tells that the work itself is done.
    pub async fn finished(self, _: Waiting) -> Result<()> {
        let Self { connection, .. } = self;
        let (sender, turn) = oneshot::channel();
        connection.platform.later(async { _ = sender.send(()) });
        turn.await.map_err(|error| connection.lose(error))?;
        connection.check()
    }
}

impl Connection {
    /// Gives no error now. Other work will have been built on what failed, so one loses the device.
    pub fn close_scope(&self, scope: wgpu::ErrorScopeGuard) -> Option<wgpu::Error> {
        let verdict = scope.pop();
        let lost: Loss = self.lost.clone();
        self.platform.later(async move {
            if let Some(error) = verdict.await {
                drop(lost.set(one_line(error)));
            }
        });
        None
    }

    pub fn submit(&self, encoder: wgpu::CommandEncoder) -> Option<SubmissionIndex> {
        self.queue.submit([encoder.finish()]);
        None
    }

    /// Those who call it only want to bound memory, and go on without that.
    pub fn wait(&self, _: Option<SubmissionIndex>) -> Result<()> {
        self.check()
    }

    pub fn create_buffer(&self, descriptor: &wgpu::BufferDescriptor<'_>) -> wgpu::Buffer {
        self.device.create_buffer(descriptor)
    }
}

/// Nothing tells when a browser's buffer is gone.
pub fn core_of(_: &wgpu::Buffer) -> Option<std::sync::Arc<()>> {
    None
}

/// A browser's device has no subgroup barriers to mend.
pub fn shader_source<'a>(source: &'a str, _: &wgpu::AdapterInfo) -> wgpu::ShaderSource<'a> {
    wgpu::ShaderSource::Wgsl(source.into())
}
