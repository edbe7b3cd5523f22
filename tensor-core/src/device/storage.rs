//! One tensor's memory on a device.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::MutexGuard;

use super::ledger::{Span, StorageId};
use super::{Device, State};
use crate::backend::wgpu::{Gpu, SharedBuffer};
use crate::backend::{interpreter as cpu, wgpu as gpu};
use crate::background::Waiting;
use crate::element::Element;
use crate::error::{Error, Result, reserve};

enum Buffer {
    /// An empty tensor never reaches the driver.
    Empty,
    Cpu(cpu::Buffer),
    Gpu(gpu::Buffer),
}

pub struct Storage {
    device: Device,
    pub(super) id: StorageId,
    buffer: Buffer,
    bytes: usize,
    /// Whether it stands for zeros that have not been written yet. Changed only under the lock.
    pub(super) owes_zeros: AtomicBool,
}

impl Storage {
    /// Memory that reads as zeros.
    pub(crate) fn zeroed(device: &Device, bytes: usize) -> Result<Self> {
        let mut storage = Self::unwritten(device, bytes)?;
        *storage.owes_zeros.get_mut() = true;
        Ok(storage)
    }

    /// Memory that may hold anything, for a caller that writes all of it.
    pub(crate) fn unwritten(device: &Device, bytes: usize) -> Result<Self> {
        Self::new(device, bytes, |state, id| match &mut state.gpu {
            Some(gpu) => Ok((Buffer::Gpu(gpu.allocate(bytes as u64)?), id)),
            None => Ok((Buffer::Cpu(cpu::Buffer::new(bytes)?), id)),
        })
    }

    /// The first `bytes` of a user's buffer.
    pub(crate) fn wrap(device: &Device, raw: &SharedBuffer, bytes: usize) -> Result<Self> {
        Self::new(device, bytes, |state, id| {
            let gpu = state.gpu.as_mut().ok_or_else(|| no_wgpu("interop::wrap"))?;
            let buffer = gpu.wrap(raw, bytes as u64)?;
            let witness = gpu.witness(raw);
            Ok((Buffer::Gpu(buffer), state.share(witness, id)))
        })
    }

    /// `obtain` gets a new id, and gives the one that its buffer goes by.
    fn new(
        device: &Device,
        bytes: usize,
        obtain: impl FnOnce(&mut State, StorageId) -> Result<(Buffer, StorageId)>,
    ) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (needed, allowed) = (bytes as u64, device.abilities().buffer_bytes);
        if needed > allowed {
            let (subject, limit) = ("this tensor".into(), "bytes in one buffer");
            return Err(Error::OverLimit {
                subject,
                limit,
                needed,
                allowed,
            });
        }
        let id = NEXT_ID.fetch_add(1, Relaxed);
        let state = &mut *device.lock_and_release();
        let (buffer, id) = match &state.gpu {
            Some(gpu) if bytes == 0 => gpu.check().map(|()| (Buffer::Empty, id))?,
            _ => obtain(state, id)?,
        };
        Ok(Self {
            device: device.clone(),
            id,
            buffer,
            bytes,
            owes_zeros: AtomicBool::new(false),
        })
    }

    pub(super) fn gpu_buffer(&self) -> Option<&gpu::Buffer> {
        if let Buffer::Gpu(buffer) = &self.buffer {
            Some(buffer)
        } else {
            None
        }
    }

    pub(super) fn cpu_buffer(&self) -> Option<&cpu::Buffer> {
        if let Buffer::Cpu(buffer) = &self.buffer {
            Some(buffer)
        } else {
            None
        }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether two storages are one piece of memory.
    pub(crate) fn aliases(&self, other: &Self) -> bool {
        self.id == other.id
    }

    pub(super) fn span(&self) -> Span {
        Span {
            id: self.id,
            bytes: self.bytes,
        }
    }

    /// Replaces all of the contents.
    pub(crate) fn upload(&mut self, bytes: &[u8]) -> Result<()> {
        let mut state = self.device.0.state.lock();
        match (&self.buffer, &mut state.gpu) {
            (Buffer::Cpu(buffer), _) => buffer.write(bytes),
            (Buffer::Gpu(buffer), Some(gpu)) => gpu.upload(buffer, 0, bytes)?,
            (_, gpu) => gpu.iter().try_for_each(Gpu::check)?,
        }
        *self.owes_zeros.get_mut() = false;
        state.ledger.discard(self.span());
        Ok(())
    }

    /// Replaces the contents with zeros, which are written only if something needs them.
    pub(crate) fn clear(&mut self) {
        *self.owes_zeros.get_mut() = true;
        let state = &mut *self.device.0.state.lock();
        state.ledger.discard(self.span());
        // Others may look at a shared buffer at any time.
        if self.gpu_buffer().is_some_and(gpu::Buffer::is_shared) {
            self.pay_zeros(state);
        }
    }

    /// Locks the device with the contents in the buffer, unless a fault has reached them.
    fn lock_to_read(&self) -> Result<MutexGuard<'_, State>> {
        let mut state = self.device.0.state.lock();
        // The caller has settled, but a buffer that launches write through `&` may have changed since.
        if state.ledger.is_unsettled(self.id) {
            state.settle_all()?;
        }
        state.ledger.poison(self.id).map_or(Ok(()), Err)?;
        self.pay_zeros(&mut state);
        Ok(state)
    }

    pub(crate) async fn download<E: Element>(&self, waiting: Waiting) -> Result<Vec<E>> {
        let mut items = reserve(self.bytes / size_of::<E>())?;
        let mut sink =
            |bytes: &[u8]| items.extend(bytes.chunks_exact(size_of::<E>()).map(E::from_stored));
        self.device.settle(waiting).await?;
        match &self.buffer {
            Buffer::Empty => drop(self.lock_to_read()?),
            Buffer::Cpu(buffer) => {
                let _no_launch_is_under_way = self.lock_to_read()?;
                buffer.read(self.bytes, &mut sink);
            }
            Buffer::Gpu(buffer) => {
                for start in (0..self.bytes).step_by(gpu::CHUNK) {
                    let chunk = start..self.bytes.min(start + gpu::CHUNK);
                    let download = self
                        .lock_to_read()?
                        .gpu
                        .as_mut()
                        .map(|gpu| gpu.download(buffer, chunk));
                    if let Some(download) = download.transpose()? {
                        download.finish(waiting, &mut sink).await?;
                    }
                }
            }
        }
        Ok(items)
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        pollster::block_on(self.download(Waiting::Here))
    }

    /// The buffer, for a user's own wgpu code.
    pub(crate) fn lend(&self) -> Result<SharedBuffer> {
        pollster::block_on(self.device.settle(Waiting::Here))?;
        let mut state = self.lock_to_read()?;
        let gpu = state.gpu.as_mut().ok_or_else(|| no_wgpu("interop::lend"))?;
        let raw = gpu.lend(self.gpu_buffer(), self.bytes)?;
        if self.bytes > 0 {
            let witness = gpu.witness(&raw);
            state.share(witness, self.id);
        }
        Ok(raw)
    }

    #[inline]
    pub(super) fn pay_zeros(&self, state: &mut State) {
        if self.owes_zeros.load(Relaxed) {
            self.write_zeros(state);
        }
    }

    fn write_zeros(&self, state: &mut State) {
        self.owes_zeros.store(false, Relaxed);
        match (&self.buffer, &mut state.gpu) {
            (Buffer::Cpu(buffer), _) => buffer.clear(),
            (Buffer::Gpu(buffer), Some(gpu)) => gpu.clear(buffer, self.bytes as u64),
            _ => {}
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let buffer = std::mem::replace(&mut self.buffer, Buffer::Empty);
        self.device.release(
            self.id,
            if let Buffer::Gpu(buffer) = buffer {
                Some(buffer)
            } else {
                None
            },
        );
    }
}

pub(crate) fn no_wgpu(op: &'static str) -> Error {
    let problem = "the CPU device has no wgpu device or buffers".into();
    Error::InvalidArgument {
        op,
        problem,
        fix: "use a device from `interop::device` or `Device::gpu`",
    }
}
