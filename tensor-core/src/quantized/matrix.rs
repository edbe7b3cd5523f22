//! The typed matrix, with its methods for the host and for kernels.

use std::fmt;

use super::dequantize::GATHER;
use super::format::{FixedWidth, Format, WholeBlocks, Writable};
use super::planes::Planes;
use super::run::Run;
use crate::background::Waiting;
use crate::block::{Block, Span};
use crate::element::Real;
use crate::error::{Error, OpCall, Result, block_on};
use crate::prelude::{AsView, Device, Dim, Int, Plain, Role, Shape, Tensor, Tensors, device_fn};
use crate::shape::{GainsAxis, shaped};

/// A shape of rank 2.
#[diagnostic::on_unimplemented(
    message = "quantised weights can't have the shape `{Self}`",
    label = "expected a matrix, as in `(Out, In)`"
)]
pub trait Matrix {
    type Out;
    type In;
}

#[diagnostic::do_not_recommend]
impl<Out, In> Matrix for (Out, In) {
    type Out = Out;
    type In = In;
}

/// A matrix of weights on a device: in the format `Q`, of the shape `(Out, In)`, with role `R`.
///
/// Each row is whole blocks of `Q`. A kernel takes it as `&Quantized<Q, (Out, In)>`, and reads it
/// with [`at`](Self::at), [`load`](Self::load) or [`run`](Self::run).
///
/// ```
/// use tensor_core::prelude::*;
/// use tensor_core::quantized::{Format, Q4_0, Quantized};
///
/// #[kernel]
/// fn row_sums<Q: Format, Out, In>(w: &Quantized<Q, (Out, In)>, #[each] y: &mut Tensor<f32, (Out,)>) {
///     let (row,) = y.index();
///     y.write((0..In).map(|column| w.at(row as u32, column)).sum());
/// }
///
/// let device = Device::auto()?;
/// let w = Quantized::<Q4_0, _>::quantize(&Tensor::full(&device, (2, 32), 0.25f32)?)?;
/// let mut y = Tensor::zeros(&device, (2,))?;
/// row_sums::launch(&w, &mut y)?;
/// assert_eq!(y.to_vec()?, [8.0; 2]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Tensors)]
pub struct Quantized<Q, S: Matrix, R = Plain> {
    /// It is empty. It gives a kernel the extents, which a launch compares with other arguments'.
    shape: Tensor<u8, (S::Out, S::In, usize), R>,
    pub(crate) planes: Planes,
    format: Q,
}

impl<Q: Format, Out: Dim, In: Dim> Quantized<Q, (Out, In)> {
    /// Copies blocks as GGUF has them, row after row, to a device.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    /// use tensor_core::quantized::{Q8_0, Quantized};
    ///
    /// let block = [&f16::from_f32(0.5).to_le_bytes()[..], &[3; 32]].concat();
    /// let w = Quantized::<Q8_0, _>::from_blocks(&Device::auto()?, (1, 32), &block)?;
    /// assert_eq!(w.dequantize::<f32>()?.to_vec()?, [1.5; 32]);
    /// assert_eq!(w.to_blocks()?, block);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn from_blocks(device: &Device, shape: (Out, In), blocks: &[u8]) -> Result<Self>
    where
        In: WholeBlocks<Q>,
    {
        let () = FixedWidth::<Q, In>::FITS;
        let op = "Quantized::from_blocks";
        let (rows, width) = Self::checked(op, shape)?;
        let expected = rows.saturating_mul(Q::KIND.row_bytes(width));
        if blocks.len() != expected {
            return Err(Error::InvalidArgument {
                op,
                problem: format!(
                    "{rows} x {width} weights take {expected} bytes in {}, but there are {}",
                    Q::NAME,
                    blocks.len()
                ),
                fix: "check the format and the shape",
            });
        }
        Self::from_planes(
            Planes::from_blocks::<Q>(device, rows, width, blocks)?,
            shape,
        )
    }
}

impl<Q: Format, Out: Dim, In: Dim, R: Role> Quantized<Q, (Out, In), R> {
    /// Rounds a matrix of floats on its device, as GGUF's reference quantiser does, and waits for that.
    ///
    /// A NaN, an infinity, or a value whose scale would overflow an `f16` gives
    /// [`Error::Conversion`].
    pub fn quantize(x: &impl AsView<Element: Real, Shape = (Out, In), Role = R>) -> Result<Self>
    where
        Q: Writable,
        In: WholeBlocks<Q>,
    {
        let () = FixedWidth::<Q, In>::FITS;
        block_on("quantize", Self::round(x, Waiting::Here))
    }

    /// As [`quantize`](Self::quantize), without blocking the task.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    /// use tensor_core::quantized::{Q8_0, Quantized};
    ///
    /// # pollster::block_on(async {
    /// let x = Tensor::full(&Device::auto_async().await?, (1, 32), 127.0f32)?;
    /// let w = Quantized::<Q8_0, _>::quantize_async(&x).await?;
    /// assert_eq!(w.to_blocks_async().await?[2..], [127; 32]);
    /// # Ok::<(), tensor_core::Error>(()) }).unwrap();
    /// ```
    pub async fn quantize_async(
        x: &impl AsView<Element: Real, Shape = (Out, In), Role = R>,
    ) -> Result<Self>
    where
        Q: Writable,
        In: WholeBlocks<Q>,
    {
        let () = FixedWidth::<Q, In>::FITS;
        Self::round(x, Waiting::Elsewhere).await
    }

    async fn round(
        x: &impl AsView<Element: Real, Shape = (Out, In), Role = R>,
        waiting: Waiting,
    ) -> Result<Self>
    where
        Q: Writable,
        In: WholeBlocks<Q>,
    {
        let x = x.view();
        let (rows, width) = Self::checked("Quantized::quantize", x.shape())?;
        let mut planes = Planes::unwritten(x.device(), Q::KIND, rows, width)?;
        let matrix = x.relaid((rows, width), x.offset, x.strides);
        planes.quantize::<Q, _>("x", 0, matrix, waiting).await?;
        Self::from_planes(planes, x.shape())
    }

    /// The extents, if a matrix can have them.
    fn checked(op: &'static str, shape: (Out, In)) -> Result<(usize, usize)> {
        let (rows, width) = shape.erase();
        shape.extents().element_count()?;
        if width.is_multiple_of(Q::BLOCK) {
            return Ok((rows, width));
        }
        Err(Error::InvalidArgument {
            op,
            problem: format!(
                "a row has {width} weights, but a block of {} has {}",
                Q::NAME,
                Q::BLOCK
            ),
            fix: "pad the rows to whole blocks, or keep this matrix in floats",
        })
    }

    pub(crate) fn from_planes(planes: Planes, (rows, width): (Out, In)) -> Result<Self> {
        Ok(Self {
            shape: Tensor::unwritten(planes.device(), (rows, width, 0))?,
            planes,
            format: Q::default(),
        })
    }

    /// The weights as floats. An `f32` is what GGUF's reference gives, and the others are that,
    /// converted as `as` does.
    pub fn dequantize<F: Real>(&self) -> Result<Tensor<F, (Out, In), R>> {
        let floats = self.planes.dequantize::<Q, F>()?;
        Ok(Tensor::from_storage(floats.storage, self.shape()))
    }

    /// The row that each index names, as floats: an embedding, with the shapes and faults of
    /// [`ops::gather`](crate::ops::gather).
    #[track_caller]
    pub fn gather<F: Real, I>(
        &self,
        indices: &I,
    ) -> Result<Tensor<F, <I::Shape as GainsAxis<-1>>::Gained<In>, R>>
    where
        I: AsView<Element: Int, Shape: GainsAxis<-1>>,
    {
        let indices = indices.view();
        let picks = indices.shape.extents();
        let shape = shaped(&self.shape().extents().spliced(0..1, &picks))?;
        let indices = indices.relaid(indices.shape, indices.offset, indices.strides);
        let rows = self
            .planes
            .gather::<Q, F, _, _>(OpCall::new(&GATHER), indices)?;
        Ok(Tensor::from_storage(rows.storage, shape))
    }

    /// Copies it to the host, as the blocks that a GGUF file would hold.
    pub fn to_blocks(&self) -> Result<Vec<u8>>
    where
        Q: Writable,
    {
        block_on("to_blocks", self.planes.to_blocks::<Q>(Waiting::Here))
    }

    /// As [`to_blocks`](Self::to_blocks), without blocking the task. See
    /// [`quantize_async`](Self::quantize_async) for an example.
    pub async fn to_blocks_async(&self) -> Result<Vec<u8>>
    where
        Q: Writable,
    {
        self.planes.to_blocks::<Q>(Waiting::Elsewhere).await
    }

    /// Its dimensions.
    pub fn shape(&self) -> (Out, In) {
        let (rows, width, _) = self.shape.shape();
        (rows, width)
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.planes.device()
    }

    /// The size of its integers and scales on the device.
    pub fn bytes(&self) -> usize {
        self.planes.bytes()
    }

    /// Gives it a role. `with_role(Plain)` takes one away.
    pub fn with_role<New: Role>(self, role: New) -> Quantized<Q, (Out, In), New> {
        Quantized {
            shape: self.shape.with_role(role),
            planes: self.planes,
            format: self.format,
        }
    }
}

#[device_fn]
impl<Q: Format, Out: Dim, In: Dim, R> Quantized<Q, (Out, In), R> {
    /// Inside a kernel, one weight. A place outside the matrix is a fault.
    pub fn at(&self, row: u32, column: u32) -> f32 {
        self.planes.one::<Q>(row, column)
    }

    /// Inside a block kernel, the weights at a span of each axis.
    pub fn load<const ROWS: usize, const COLUMNS: usize>(
        &self,
        spans: (Span<Out, ROWS>, Span<In, COLUMNS>),
    ) -> Block<f32, (Span<Out, ROWS>, Span<In, COLUMNS>)> {
        Block::from_fn(spans, |(row, column)| self.at(row as u32, column as u32))
    }

    /// Inside a kernel, weights `32 * run` to `32 * run + 31` of a row, in loads of up to 16 bytes.
    /// Outside the matrix they are zeros.
    pub fn run(&self, row: u32, run: u32) -> Run<Q> {
        Run::load(&self.planes, self.format, row, run)
    }
}

impl<Q: Format, Out: Dim, In: Dim, R: Role> fmt::Debug for Quantized<Q, (Out, In), R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = self.shape();
        write!(
            f,
            "Quantized<{}, {shape:?}, {}> on {}",
            Q::NAME,
            R::NAME,
            self.device()
        )
    }
}
