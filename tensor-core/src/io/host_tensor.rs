//! A named tensor in host memory, on its way between a file and a device.

use std::fmt;

use super::DataType;
use super::number::Number;
use crate::device::Device;
use crate::dynamic::TensorRef;
use crate::element::Element;
use crate::error::{Error, Result, reserve};
use crate::shape::{DimInfo, Shape};
use crate::tensor::{AsView, Tensor};

/// A named tensor in host memory: little-endian, row-major, of any rank and any [`DataType`].
///
/// ```
/// use tensor_core::io::{DataType, HostTensor};
/// use tensor_core::prelude::*;
///
/// dims!(Seq);
/// let ids = HostTensor::from_bytes("ids", DataType::I64, &[2], [101i64, 102].map(i64::to_le_bytes).concat())?;
/// let ids: Tensor<i32, (Seq,)> = ids.convert(DataType::I32)?.to_tensor(&Device::auto()?)?;
/// assert_eq!(ids.to_vec()?, [101, 102]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct HostTensor {
    name: String,
    data_type: DataType,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

/// The size of a tensor's data, unless it overflows. Empty axes count as 1 in that check, so that
/// no product of extents overflows later.
pub(super) fn byte_count(data_type: DataType, shape: &[usize]) -> Option<usize> {
    let bytes = shape.iter().try_fold(data_type.size(), |bytes, &extent| {
        bytes.checked_mul(extent.max(1))
    })?;
    Some(if shape.contains(&0) { 0 } else { bytes })
}

/// The extents of the tensor `name` as an `S`, unless the rank or a fixed extent differs.
pub(super) fn shape_of<S: Shape>(name: &str, extents: &[usize]) -> Result<S> {
    S::from_extents(extents).ok_or_else(|| Error::TensorMismatch {
        tensor: name.to_owned(),
        expected: format!("shape {}", DimInfo::spell_all(S::DIMS)),
        found: format!("shape {extents:?}"),
    })
}

/// Copies strided elements of `size` bytes into row-major order.
pub(super) fn gather(
    source: &[u8],
    size: usize,
    shape: &[usize],
    strides: &[usize],
) -> Result<Vec<u8>> {
    let count: usize = shape.iter().product();
    let (mut bytes, mut index, mut place) = (reserve(count * size)?, vec![0; shape.len()], 0);
    for _ in 0..count {
        bytes.extend_from_slice(&source[place * size..][..size]);
        for axis in (0..shape.len()).rev() {
            if index[axis] + 1 < shape[axis] {
                index[axis] += 1;
                place += strides[axis];
                break;
            }
            place -= std::mem::take(&mut index[axis]) * strides[axis];
        }
    }
    Ok(bytes)
}

impl HostTensor {
    /// Takes little-endian elements in row-major order.
    pub fn from_bytes(
        name: impl Into<String>,
        data_type: DataType,
        shape: &[usize],
        bytes: Vec<u8>,
    ) -> Result<Self> {
        let (name, shape) = (name.into(), shape.to_vec());
        match byte_count(data_type, &shape) {
            None => Err(Error::TooManyElements { shape }),
            Some(expected) if expected == bytes.len() => Ok(Self {
                name,
                data_type,
                shape,
                bytes,
            }),
            Some(expected) if bytes.len().is_multiple_of(data_type.size()) => {
                let [expected, found] =
                    [expected, bytes.len()].map(|bytes| bytes / data_type.size());
                Err(Error::DataLength {
                    shape,
                    expected,
                    found,
                })
            }
            Some(expected) => {
                let [expected, found] =
                    [expected, bytes.len()].map(|bytes| format!("a length of {bytes} bytes"));
                Err(Error::TensorMismatch {
                    tensor: name,
                    expected,
                    found,
                })
            }
        }
    }

    /// Copies elements in row-major order.
    pub fn from_slice<E: Element>(
        name: impl Into<String>,
        shape: &[usize],
        data: &[E],
    ) -> Result<Self> {
        Self::from_bytes(
            name,
            E::TYPE.into(),
            shape,
            bytemuck::cast_slice(data).to_vec(),
        )
    }

    /// Copies a tensor or a view from its device.
    pub fn from_tensor(name: impl Into<String>, tensor: &impl AsView) -> Result<Self> {
        Self::from_ref(TensorRef::new(&name.into(), tensor))
    }

    /// Copies a dynamic tensor from its device.
    pub fn from_ref(tensor: TensorRef<'_>) -> Result<Self> {
        let size = tensor.element().size();
        let mut bytes = tensor.storage.to_bytes().map_err(|error| match error {
            Error::WouldBlock { .. } => Error::WouldBlock {
                call: "HostTensor::from_tensor",
                fix: "await `to_vec_async`, and pass that to `HostTensor::from_slice`".into(),
            },
            other => other,
        })?;
        if !tensor.is_contiguous() {
            let from_first = bytes.get(tensor.offset * size..).unwrap_or_default();
            bytes = gather(from_first, size, tensor.shape(), tensor.strides())?;
        }
        Self::from_bytes(
            tensor.name(),
            tensor.element().into(),
            tensor.shape(),
            bytes,
        )
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The same tensor under another name.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its element type.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its elements, little-endian and in row-major order.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.data_type.size()
    }

    /// Whether an extent is zero.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Converts every element. Floats round once, to the nearest float of the new type with ties to
    /// even; any other change of a value, such as an integer that doesn't fit or a float that
    /// overflows, is an error.
    pub fn convert(self, target: DataType) -> Result<Self> {
        if target == self.data_type {
            return Ok(self);
        }
        let mut bytes = reserve(self.len().saturating_mul(target.size()))?;
        for (index, element) in self.bytes.chunks_exact(self.data_type.size()).enumerate() {
            let number = Number::decode(self.data_type, element);
            if number.encode(target, &mut bytes).is_none() {
                let (tensor, value, target) = (self.name, number.to_string(), target.name());
                return Err(Error::Conversion {
                    tensor,
                    index,
                    value,
                    target,
                });
            }
        }
        Self::from_bytes(self.name, target, &self.shape, bytes)
    }

    /// Its elements in row-major order. It fails unless their type is `E`.
    pub fn to_vec<E: Element>(&self) -> Result<Vec<E>> {
        if self.data_type != E::TYPE.into() {
            return Err(Error::NotConverted {
                tensor: self.name.clone(),
                expected: E::TYPE.name(),
                found: self.data_type.name(),
            });
        }
        let mut elements = reserve(self.len())?;
        elements.extend(self.bytes.chunks_exact(size_of::<E>()).map(E::from_stored));
        Ok(elements)
    }

    /// Checks the element type, the rank and the fixed extents, and copies it to a device.
    pub fn to_tensor<E: Element, S: Shape>(&self, device: &Device) -> Result<Tensor<E, S>> {
        let shape = shape_of(&self.name, &self.shape)?;
        // A file's `true` may be any byte but zero, so bools are read one by one.
        if self.data_type != E::TYPE.into() || self.data_type == DataType::Bool {
            return Tensor::from_slice(device, shape, &self.to_vec()?);
        }
        let mut tensor = Tensor::unwritten(device, shape)?;
        tensor.storage.upload(&self.bytes)?;
        Ok(tensor)
    }
}

impl fmt::Debug for HostTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}`: {}, shape {:?}",
            self.name, self.data_type, self.shape
        )
    }
}
