//! A set of named tensors, in memory or in a file.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::HostTensor;
use super::data::{Data, Stored};
use crate::error::{Error, Result};

/// Named tensors. Those of a file are read only when they are asked for, one at a time.
///
/// ```
/// use tensor_core::io::{Checkpoint, HostTensor};
///
/// let checkpoint = Checkpoint::new([HostTensor::from_slice("bias", &[2], &[1.0f32, 2.0])?])?;
/// assert_eq!(checkpoint.names().collect::<Vec<_>>(), ["bias"]);
/// assert_eq!(checkpoint.read("bias")?.to_vec::<f32>()?, [1.0, 2.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub struct Checkpoint {
    /// What messages call it.
    pub(super) origin: String,
    pub(super) entries: BTreeMap<String, Entry>,
    pub(super) metadata: BTreeMap<String, String>,
    #[cfg(feature = "gguf")]
    pub(super) gguf_metadata: BTreeMap<String, super::GgufValue>,
}

pub(super) struct Entry {
    /// The type, or the file's name for one that is not supported.
    pub stored: Result<Stored, String>,
    pub shape: Vec<usize>,
    pub read: Box<dyn Fn(Access) -> Result<Data> + Send + Sync>,
}

/// How a tensor's bytes are got from its file.
#[derive(Clone, Copy)]
pub(super) enum Access {
    /// For the caller to keep.
    Copy,
    /// For as long as it takes to send them to a device.
    Map,
}

impl Checkpoint {
    /// Gathers tensors that are already in memory. No two may share a name.
    pub fn new(tensors: impl IntoIterator<Item = HostTensor>) -> Result<Self> {
        let mut checkpoint = Self::empty("checkpoint".to_owned());
        for tensor in tensors {
            let name = tensor.name().to_owned();
            let tensor = Arc::new(tensor);
            let entry = Entry {
                stored: Ok(Stored::Elements(tensor.data_type())),
                shape: tensor.shape().to_vec(),
                read: Box::new(move |_| Ok(Data::shared(Arc::clone(&tensor)))),
            };
            if checkpoint.entries.insert(name.clone(), entry).is_some() {
                return Err(Error::DuplicateName {
                    owner: checkpoint.origin,
                    name,
                });
            }
        }
        Ok(checkpoint)
    }

    pub(super) fn empty(origin: String) -> Self {
        Self {
            origin,
            entries: BTreeMap::new(),
            metadata: BTreeMap::new(),
            #[cfg(feature = "gguf")]
            gguf_metadata: BTreeMap::new(),
        }
    }

    /// Adds the tensors of another, as for a model in several files. No two may share a name.
    /// Its metadata is added too, but for keys that this one has.
    pub fn merge(mut self, mut other: Self) -> Result<Self> {
        if let Some(name) = other.names().find(|name| self.entries.contains_key(*name)) {
            return Err(Error::DuplicateName {
                owner: self.origin,
                name: name.to_owned(),
            });
        }
        self.entries.append(&mut other.entries);
        other.metadata.append(&mut self.metadata);
        #[cfg(feature = "gguf")]
        other.gguf_metadata.append(&mut self.gguf_metadata);
        Ok(Self {
            origin: format!("{} + {}", self.origin, other.origin),
            entries: self.entries,
            ..other
        })
    }

    /// The text that a safetensors file keeps under `__metadata__`, or a GGUF file's values that
    /// are text. Of several shards, it is that of them all, and the first to have a key gives its
    /// value.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    /// The tensors' names, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The shape of a tensor, if there is one of this name.
    pub fn shape(&self, name: &str) -> Option<&[usize]> {
        Some(&self.entries.get(name)?.shape)
    }

    /// Reads one tensor.
    pub fn read(&self, name: &str) -> Result<HostTensor> {
        self.data(name, Access::Copy)?.into_host()
    }

    pub(super) fn data(&self, name: &str, access: Access) -> Result<Data> {
        let missing = || Error::MissingTensor {
            checkpoint: self.origin.clone(),
            tensor: name.to_owned(),
        };
        (self.entries.get(name).ok_or_else(missing)?.read)(access)
    }

    /// Whether a tensor has this name, or a name that goes on from it after a dot.
    pub(super) fn has_any(&self, path: &str) -> bool {
        let prefix = if path.is_empty() {
            String::new()
        } else {
            format!("{path}.")
        };
        let next = self.entries.range(prefix.clone()..).next();
        self.entries.contains_key(path) || next.is_some_and(|(name, _)| name.starts_with(&prefix))
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(
                self.entries
                    .iter()
                    .map(|(name, entry)| (name, &entry.shape)),
            )
            .finish()
    }
}
