//! One tensor's memory on a device.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::ledger::StorageId;
use super::{Device, State};
use crate::error::{Error, Result};
use crate::{cpu, gpu};

pub enum Buffer {
    /// An empty tensor never reaches the driver.
    Empty,
    Cpu(cpu::Buffer),
    Gpu(gpu::Buffer),
}

pub struct Storage {
    device: Device,
    pub(super) id: StorageId,
    pub(super) buffer: Buffer,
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
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (needed, allowed) = (bytes as u64, device.abilities().buffer_bytes);
        if needed > allowed {
            return Err(Error::OverLimit {
                subject: "this tensor".into(),
                limit: "bytes in one buffer",
                needed,
                allowed,
            });
        }
        let buffer = match &mut device.0.state.lock().gpu {
            Some(gpu) if bytes == 0 => gpu.check().map(|()| Buffer::Empty)?,
            Some(gpu) => Buffer::Gpu(gpu.allocate(needed)?),
            None => Buffer::Cpu(cpu::Buffer::new(bytes)?),
        };
        Ok(Self {
            device: device.clone(),
            id: NEXT_ID.fetch_add(1, Relaxed),
            buffer,
            bytes,
            owes_zeros: AtomicBool::new(false),
        })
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

    /// Replaces all of the contents.
    pub(crate) fn upload(&mut self, bytes: &[u8]) -> Result<()> {
        let mut state = self.device.0.state.lock();
        match (&self.buffer, &mut state.gpu) {
            (Buffer::Cpu(buffer), _) => buffer.write(bytes),
            (Buffer::Gpu(buffer), Some(gpu)) => gpu.upload(buffer, bytes)?,
            _ => {}
        }
        *self.owes_zeros.get_mut() = false;
        state.ledger.discard(self.id);
        Ok(())
    }

    /// Replaces the contents with zeros, which are written only if something needs them.
    pub(crate) fn clear(&mut self) {
        *self.owes_zeros.get_mut() = true;
        self.device.0.state.lock().ledger.discard(self.id);
    }

    /// Passes the contents to `sink`, in pieces of whole words, unless a fault has reached them.
    pub(crate) fn download(&self, sink: &mut dyn FnMut(&[u8])) -> Result<()> {
        let mut state = self.device.0.state.lock();
        state.settle()?;
        state.ledger.poison(self.id).map_or(Ok(()), Err)?;
        self.pay_zeros(&mut state);
        match (&self.buffer, &mut state.gpu) {
            (Buffer::Cpu(buffer), _) => buffer.read(self.bytes, sink),
            (Buffer::Gpu(buffer), Some(gpu)) => gpu.download(buffer, self.bytes, sink)?,
            (_, gpu) => gpu.as_ref().map_or(Ok(()), gpu::Gpu::check)?,
        }
        Ok(())
    }

    /// The contents, as [`download`](Self::download) gives them.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.bytes).map_err(|_| Error::OutOfMemory { bytes: self.bytes as u64 })?;
        self.download(&mut |piece| bytes.extend_from_slice(piece))?;
        Ok(bytes)
    }

    pub(super) fn pay_zeros(&self, state: &mut State) {
        if !self.owes_zeros.load(Relaxed) {
            return;
        }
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
        let mut state = self.device.0.state.lock();
        state.ledger.discard(self.id);
        if let (Buffer::Gpu(buffer), Some(gpu)) = (std::mem::replace(&mut self.buffer, Buffer::Empty), &mut state.gpu) {
            gpu.release(buffer);
        }
    }
}
