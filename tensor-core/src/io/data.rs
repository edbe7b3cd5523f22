//! A tensor's bytes on their way from a checkpoint to a device, and the types at both ends.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::{DataType, HostTensor};
use crate::element::ElementType;
use crate::error::{Error, Result, reserve};
use crate::quantized::Kind;

/// What a checkpoint's tensor holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stored {
    Elements(DataType),
    #[cfg_attr(not(feature = "gguf"), allow(dead_code))]
    Blocks(Kind),
}

/// What a field holds.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Elements(ElementType),
    Blocks(Kind),
}

impl Stored {
    /// Whether it loads without [`Loader::convert`](super::Loader::convert).
    pub fn fills(self, wanted: Wanted) -> bool {
        match (self, wanted) {
            (Self::Elements(found), Wanted::Elements(element)) => found.loads_as(element),
            (Self::Blocks(found), Wanted::Blocks(kind)) => found == kind,
            _ => false,
        }
    }

    pub fn converts_to(self, wanted: Wanted) -> bool {
        match (self, wanted) {
            (_, Wanted::Blocks(kind)) => kind.is_writable(),
            (Self::Blocks(_), Wanted::Elements(element)) => DataType::from(element).is_float(),
            (Self::Elements(_), Wanted::Elements(_)) => true,
        }
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Elements(data_type) => data_type.name(),
            Self::Blocks(kind) => kind.name(),
        })
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Elements(element) => element.name(),
            Self::Blocks(kind) => kind.name(),
        })
    }
}

pub(super) enum Bytes {
    Owned(Vec<u8>),
    /// Part of a mapped file, or of a checkpoint in memory.
    Borrowed(Box<dyn AsRef<[u8]>>),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Owned(bytes) => bytes,
            Self::Borrowed(owner) => (**owner).as_ref(),
        }
    }
}

/// One tensor of a checkpoint. It has as many bytes as its type and shape say.
pub(super) struct Data {
    pub name: String,
    pub stored: Stored,
    pub shape: Vec<usize>,
    pub bytes: Bytes,
}

struct SharedBytes(Arc<HostTensor>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl Data {
    pub fn shared(tensor: Arc<HostTensor>) -> Self {
        Self {
            name: tensor.name().to_owned(),
            stored: Stored::Elements(tensor.data_type()),
            shape: tensor.shape().to_vec(),
            bytes: Bytes::Borrowed(Box::new(SharedBytes(tensor))),
        }
    }

    pub fn into_host(self) -> Result<HostTensor> {
        let Stored::Elements(data_type) = self.stored else {
            return Err(Error::InvalidArgument {
                op: "Checkpoint::read",
                problem: format!(
                    "`{}` holds blocks of {}, not elements",
                    self.name, self.stored
                ),
                fix: "load it with a `Loader`, as a `Quantized`, or with `convert` as floats",
            });
        };
        let bytes = match self.bytes {
            Bytes::Owned(bytes) => bytes,
            borrowed => {
                let mut bytes = reserve(borrowed.len())?;
                bytes.extend_from_slice(&borrowed);
                bytes
            }
        };
        HostTensor::from_bytes(self.name, data_type, &self.shape, bytes)
    }
}

impl From<HostTensor> for Data {
    fn from(tensor: HostTensor) -> Self {
        Self {
            name: tensor.name().to_owned(),
            stored: Stored::Elements(tensor.data_type()),
            shape: tensor.shape().to_vec(),
            bytes: Bytes::Owned(tensor.into_bytes()),
        }
    }
}
