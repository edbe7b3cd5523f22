//! Tensors and their views.

mod borrow;
mod layout;
mod permute;
mod recording;
mod reshape;
mod view;
mod view_ops;

use std::fmt;
use std::marker::PhantomData;

pub(crate) use layout::LayoutClass;
pub use layout::{Contiguous, HasRows, Layout, Rows, Strided};
pub use recording::Recording;
pub use view::{AsView, AsViewMut, View, ViewMut};

use crate::background::Waiting;
use crate::device::{Device, Storage};
use crate::element::storable::{Storable, Storing, name_of};
use crate::error::{Error, Result, block_on, reserve};
use crate::shape::{FixedExtents, Plain, Role, Shape, shaped};

/// Contiguous, row-major memory on a device: elements of type `E`, in shape `S`, with role `R`.
///
/// `E` is a number, a `bool`, or a [struct of your own](Storable). There is no shallow `Clone`, so
/// `&mut Tensor` really is exclusive.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Head = 2);
/// let x = Tensor::from_slice(&Device::auto()?, (Batch(2), Head), &[1.0f32, 2.0, 3.0, 4.0])?;
/// assert_eq!(x.shape(), (Batch(2), Head));
/// assert_eq!(x.to_vec()?, [1.0, 2.0, 3.0, 4.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub struct Tensor<E, S, R = Plain> {
    pub(crate) storage: Storage,
    shape: S,
    marker: PhantomData<fn() -> (E, R)>,
}

impl<E, S> Tensor<E, S> {
    /// Copies `data`, in row-major order, to a device.
    pub fn from_slice(device: &Device, shape: S, data: &[E]) -> Result<Self>
    where
        E: Storable,
        S: Shape,
    {
        let () = FixedExtents::<S>::FIT;
        check_length(shape, data)?;
        let mut tensor = Self::unwritten(device, shape)?;
        tensor.write(data)?;
        Ok(tensor)
    }

    /// A tensor of zeros. They are written only when something needs them, and not at all if the
    /// next launch is sure to replace every element.
    pub fn zeros(device: &Device, shape: S) -> Result<Self>
    where
        E: Storable,
        S: Shape,
    {
        let () = FixedExtents::<S>::FIT;
        Ok(Self::from_storage(
            Storage::zeroed(device, byte_count::<E>(shape)?)?,
            shape,
        ))
    }

    /// Calls `element` with the index along each axis, for every element in row-major order.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// let identity = Tensor::from_fn(&Device::cpu(), (2, 2), |(row, column)| u32::from(row == column))?;
    /// assert_eq!(identity.to_vec()?, [1, 0, 0, 1]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn from_fn(
        device: &Device,
        shape: S,
        mut element: impl FnMut(S::Erased) -> E,
    ) -> Result<Self>
    where
        E: Storable,
        S: Shape,
    {
        let () = FixedExtents::<S>::FIT;
        let mut tensor = Self::unwritten(device, shape)?;
        let (mut data, extents) = (reserve(tensor.len())?, shape.extents());
        let mut index = extents;
        index.fill(0);
        for _ in 0..tensor.len() {
            data.push(element(shaped(&index)?));
            for (place, &extent) in index.iter_mut().zip(extents.iter()).rev() {
                *place += 1;
                if *place < extent {
                    break;
                }
                *place = 0;
            }
        }
        tensor.write(&data)?;
        Ok(tensor)
    }
}

impl<E: Storable> Tensor<E, ()> {
    /// A tensor of rank 0, which broadcasts to any shape.
    pub fn scalar(device: &Device, value: E) -> Result<Self> {
        Self::from_slice(device, (), &[value])
    }
}

impl<E: Storable, R> Tensor<E, (), R> {
    /// Its one element; see [`to_vec`](Tensor::to_vec).
    pub fn to_scalar(&self) -> Result<E> {
        Ok(block_on("to_scalar", self.download(Waiting::Here))?.swap_remove(0))
    }

    /// As [`to_scalar`](Tensor::to_scalar), without blocking the task.
    pub async fn to_scalar_async(&self) -> Result<E> {
        Ok(self.to_vec_async().await?.swap_remove(0))
    }
}

pub(crate) fn byte_count<E: Storable>(shape: impl Shape) -> Result<usize> {
    Ok(shape
        .extents()
        .element_count()?
        .saturating_mul(E::Kind::bytes()))
}

fn check_length<E>(shape: impl Shape, data: &[E]) -> Result<()> {
    let (extents, found) = (shape.extents(), data.len());
    let expected = extents.element_count()?;
    if found == expected {
        Ok(())
    } else {
        Err(Error::DataLength {
            shape: extents.to_vec(),
            expected,
            found,
        })
    }
}

impl<E, S, R> Tensor<E, S, R> {
    pub(crate) fn from_storage(storage: Storage, shape: S) -> Self {
        Self {
            storage,
            shape,
            marker: PhantomData,
        }
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.storage.device()
    }

    /// Gives it a role. `with_role(Plain)` takes one away.
    pub fn with_role<New: Role>(self, _role: New) -> Tensor<E, S, New> {
        Tensor::from_storage(self.storage, self.shape)
    }
}

impl<E, S: Shape, R> Tensor<E, S, R> {
    /// For an op whose kernel writes every element. The CPU device fills it with NaN, so that the
    /// op's tests show any that it misses.
    pub(crate) fn unwritten(device: &Device, shape: S) -> Result<Self>
    where
        E: Storable,
    {
        Ok(Self::from_storage(
            Storage::unwritten(device, byte_count::<E>(shape)?)?,
            shape,
        ))
    }

    /// All of it as a view, with none of the bounds that [`AsView`] needs.
    #[inline]
    pub(crate) fn whole(&self) -> View<'_, E, S, R, Contiguous> {
        let strides = self.shape.extents().row_major_strides();
        View {
            storage: &self.storage,
            shape: self.shape,
            offset: 0,
            strides,
            marker: PhantomData,
        }
    }

    /// Its dimensions.
    pub fn shape(&self) -> S {
        self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.extents().iter().product()
    }

    /// Whether an extent is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits for the launches that write it, and copies it to the host in row-major order.
    ///
    /// If one of those launches faulted, or one before them, this is that fault.
    pub fn to_vec(&self) -> Result<Vec<E>>
    where
        E: Storable,
    {
        block_on("to_vec", self.download(Waiting::Here))
    }

    /// As [`to_vec`](Tensor::to_vec), without blocking the task.
    pub async fn to_vec_async(&self) -> Result<Vec<E>>
    where
        E: Storable,
    {
        self.download(Waiting::Elsewhere).await
    }

    pub(crate) async fn download(&self, waiting: Waiting) -> Result<Vec<E>>
    where
        E: Storable,
    {
        let units = self.storage.download(waiting).await?;
        E::Kind::from_units(units, self.len())
    }

    /// Replaces every element with those of `data`, in row-major order.
    pub fn write(&mut self, data: &[E]) -> Result<()>
    where
        E: Storable,
    {
        check_length(self.shape, data)?;
        let units = E::Kind::to_units(data)?;
        self.storage.upload(bytemuck::cast_slice(&units))
    }

    /// Sets every element to zero, as lazily as [`zeros`](Tensor::zeros) does.
    pub fn clear(&mut self) {
        self.storage.clear();
    }

    /// A copy on `device`, which may be this tensor's own. It waits for both devices. Between CUDA
    /// devices the driver copies it; otherwise it passes through the host's memory.
    pub fn to_device(&self, device: &Device) -> Result<Self>
    where
        E: Storable,
    {
        block_on("to_device", self.copy_to(device, Waiting::Here))
    }

    /// As [`to_device`](Tensor::to_device), without blocking the task, but for the copy itself
    /// between CUDA devices.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// # pollster::block_on(async {
    /// let x = Tensor::from_slice(&Device::auto_async().await?, (2,), &[1, 2])?;
    /// assert_eq!(x.to_device_async(&Device::cpu()).await?.to_vec()?, [1, 2]);
    /// # Ok::<(), tensor_core::Error>(()) }).unwrap();
    /// ```
    pub async fn to_device_async(&self, device: &Device) -> Result<Self>
    where
        E: Storable,
    {
        self.copy_to(device, Waiting::Elsewhere).await
    }

    async fn copy_to(&self, device: &Device, waiting: Waiting) -> Result<Self>
    where
        E: Storable,
    {
        let mut copy = Self::unwritten(device, self.shape)?;
        copy.storage.copy_from(&self.storage, waiting).await?;
        Ok(copy)
    }

    /// The same extents under other dimensions: named, fixed or `usize`. It fails if a fixed extent
    /// differs.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// dims!(Batch, Head = 64);
    /// let x = Tensor::<f32, _>::zeros(&Device::cpu(), (2, 64))?.with_dims::<(Batch, Head)>()?;
    /// assert_eq!(x.shape(), (Batch(2), Head));
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn with_dims<New: Shape<Erased = S::Erased>>(self) -> Result<Tensor<E, New, R>> {
        Ok(Tensor::from_storage(
            self.storage,
            shaped(&self.shape.extents())?,
        ))
    }

    /// The same extents, with `usize` for every dimension.
    pub fn erase_dims(self) -> Tensor<E, S::Erased, R> {
        Tensor::from_storage(self.storage, self.shape.erase())
    }
}

impl<E: Storable, S: Shape, R: Role> fmt::Debug for Tensor<E, S, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Tensor<{}, {:?}, {}> on {}",
            name_of::<E>(),
            self.shape,
            R::NAME,
            self.device()
        )
    }
}
