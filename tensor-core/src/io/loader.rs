//! Fills a struct of tensors: one walk checks every field, the data is sent, and a second builds it.

use std::collections::BTreeMap;
use std::fmt;

use super::walk::Walk;
use super::{Checkpoint, Load, Mismatches, upload};
use crate::background::Waiting;
use crate::device::Device;
use crate::error::{Error, Result, block_on};
use crate::shape::{Dim, Extents};

/// Loads a struct that derives [`Load`](trait@Load).
///
/// Every name, element type and shape is checked before any data is read, and one error reports
/// all that don't fit. A named dimension must have one extent in all fields. Tensors that no field
/// asks for are left alone. A type that no device stores, such as f64, i64 or an 8-bit float, fills
/// a field of its own kind, float or not; other types need [`convert`](Self::convert).
///
/// A file's tensors are mapped one at a time, so nothing may write to the file during
/// [`load`](Self::load).
///
/// ```
/// use tensor_core::io::{Checkpoint, HostTensor, Loader};
/// use tensor_core::prelude::*;
///
/// dims!(Hidden);
/// let checkpoint = Checkpoint::new([HostTensor::from_slice("bert.bias.0", &[2], &[f16::ONE; 2])?])?;
/// let biases: Vec<Tensor<f32, (Hidden,)>> =
///     Loader::new(&Device::auto()?, &checkpoint).prefix("bert.bias").dim(Hidden(2)).convert().load()?;
/// assert_eq!(biases[0].to_vec()?, [1.0, 1.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[must_use]
pub struct Loader<'a> {
    pub(super) device: Device,
    pub(super) source: Source<'a>,
    pub(super) prefix: String,
    pub(super) converts: bool,
    /// Each named dimension's extent, and the tensor that set it, if one did.
    pub(super) dims: BTreeMap<&'static str, (usize, Option<String>)>,
    pub(super) counts: BTreeMap<String, usize>,
}

type Generator<'a> = dyn FnMut(&str, &[usize]) -> Vec<f32> + 'a;

pub(super) enum Source<'a> {
    Checkpoint(&'a Checkpoint),
    Generator(Box<Generator<'a>>),
}

impl<'a> Loader<'a> {
    /// Loads from `checkpoint` onto `device`.
    pub fn new(device: &Device, checkpoint: &'a Checkpoint) -> Self {
        Self::with_source(device, Source::Checkpoint(checkpoint))
    }

    /// Makes fresh weights: `generate` gives the values for a name and a shape. Every run-time
    /// extent must come from [`dim`](Self::dim), and every `Vec`'s length from [`count`](Self::count).
    pub fn from_fn(device: &Device, generate: impl FnMut(&str, &[usize]) -> Vec<f32> + 'a) -> Self {
        Self::with_source(device, Source::Generator(Box::new(generate))).convert()
    }

    fn with_source(device: &Device, source: Source<'a>) -> Self {
        let (device, dims, counts) = (device.clone(), BTreeMap::new(), BTreeMap::new());
        Self {
            device,
            source,
            prefix: String::new(),
            converts: false,
            dims,
            counts,
        }
    }

    /// Puts `prefix` and a dot before every name.
    pub fn prefix(self, prefix: &str) -> Self {
        Self {
            prefix: prefix.trim_end_matches('.').to_owned(),
            ..self
        }
    }

    /// Converts between any element types, as [`HostTensor::convert`](super::HostTensor::convert) does,
    /// and to and from [quantised](crate::quantized) formats.
    pub fn convert(self) -> Self {
        Self {
            converts: true,
            ..self
        }
    }

    /// Requires a named dimension to have this extent, as a model's configuration says.
    pub fn dim<D: Dim>(mut self, dim: D) -> Self {
        self.dims
            .extend(D::NAME.map(|name| (name, (dim.extent(), None))));
        self
    }

    /// Sets the length of the `Vec` at `path`, which leaves out the prefix. Otherwise it has all
    /// the items that the checkpoint has, and at least one.
    pub fn count(mut self, path: &str, count: usize) -> Self {
        self.counts.insert(path.to_owned(), count);
        self
    }

    /// Checks every field, and then copies the tensors to the device.
    pub fn load<T: Load>(self) -> Result<T> {
        block_on("load", self.fill(Waiting::Here))
    }

    /// As [`load`](Self::load), without blocking the task where a conversion to a narrower type
    /// waits to see that all values fit. Reading a file still blocks. Like the loader, the future
    /// is not `Send`.
    ///
    /// ```
    /// use tensor_core::io::{Checkpoint, HostTensor, Loader};
    /// use tensor_core::prelude::*;
    ///
    /// # pollster::block_on(async {
    /// let checkpoint = Checkpoint::new([HostTensor::from_slice("bias", &[1], &[0.5f32])?])?;
    /// let loader = Loader::new(&Device::auto_async().await?, &checkpoint).prefix("bias");
    /// let bias: Tensor<f16, (usize,)> = loader.convert().load_async().await?;
    /// assert_eq!(bias.to_vec_async().await?, [f16::from_f32(0.5)]);
    /// # Ok::<(), tensor_core::Error>(()) }).unwrap();
    /// ```
    pub async fn load_async<T: Load>(self) -> Result<T> {
        self.fill(Waiting::Elsewhere).await
    }

    async fn fill<T: Load>(self, waiting: Waiting) -> Result<T> {
        let prefix = self.prefix.clone();
        let mut walk = Walk {
            loader: self,
            fields: Vec::new(),
            uploaded: None,
            mismatches: Vec::new(),
            failure: None,
        };
        T::visit(&mut walk, &prefix);
        let mut loaded = None;
        if walk.mismatches.is_empty() {
            let mut uploaded = Vec::new();
            for field in std::mem::take(&mut walk.fields) {
                let data = walk.read(&field)?;
                let shape = data.shape.clone();
                Extents::from([]).spliced(0..0, &shape).element_count()?;
                let memory = upload::send(&walk.loader.device, data, field.wanted, waiting).await?;
                uploaded.push((shape, memory));
            }
            walk.uploaded = Some(uploaded.into_iter());
            loaded = T::visit(&mut walk, &prefix);
        }
        loaded.ok_or_else(|| {
            let checkpoint = walk
                .checkpoint()
                .map_or("generator", |checkpoint| &checkpoint.origin)
                .to_owned();
            walk.failure.unwrap_or(Error::Checkpoint {
                checkpoint,
                mismatches: Mismatches(walk.mismatches),
            })
        })
    }
}

impl fmt::Debug for Loader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("prefix", &self.prefix)
            .field("counts", &self.counts)
            .finish_non_exhaustive()
    }
}
