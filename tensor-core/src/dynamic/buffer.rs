//! Device memory without a type.

use std::fmt;

use crate::background::Waiting;
use crate::device::{Device, Storage};
use crate::error::{Error, Result};

/// Bytes on a device, which [`TensorRef`](super::TensorRef)s give a meaning.
///
/// Launches write it through shared references, so one buffer can hold many tensors. In return, a
/// launch that writes a buffer can't have it under a second argument.
///
/// ```
/// use tensor_core::{Device, dynamic::Buffer};
///
/// let buffer = Buffer::from_bytes(&Device::auto()?, &[1, 2, 3])?;
/// assert_eq!(buffer.to_bytes()?, [1, 2, 3]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub struct Buffer(pub(super) Storage);

impl Buffer {
    /// Allocates `bytes` zeros.
    pub fn zeros(device: &Device, bytes: usize) -> Result<Self> {
        Storage::zeroed(device, bytes).map(Self)
    }

    /// Copies `bytes` to a device. Elements are little-endian.
    pub fn from_bytes(device: &Device, bytes: &[u8]) -> Result<Self> {
        let mut storage = Storage::unwritten(device, bytes.len())?;
        storage.upload(bytes)?;
        Ok(Self(storage))
    }

    /// Replaces all of the contents.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let (expected, found) = (self.len(), bytes.len());
        if found != expected {
            return Err(Error::DataLength {
                shape: vec![expected],
                expected,
                found,
            });
        }
        self.0.upload(bytes)
    }

    /// Waits for the launches that write it, and copies it to the host.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.0.to_bytes()
    }

    /// As [`to_bytes`](Buffer::to_bytes), without blocking the task.
    pub async fn to_bytes_async(&self) -> Result<Vec<u8>> {
        self.0.download(Waiting::Elsewhere).await
    }

    /// Its size in bytes.
    pub fn len(&self) -> usize {
        self.0.bytes()
    }

    /// Whether its size is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.0.device()
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer of {} bytes on {}", self.len(), self.device())
    }
}
