//! Max and average pooling: reductions over a sliding window.

mod global;
mod kernel;
mod shapes;

pub use global::{global_average_pool, global_max_pool};
pub use shapes::PoolShape;

use std::marker::PhantomData;

use super::ChannelsFirst;
use super::reduce::{Extreme, Sum};
use crate::element::Real;
use crate::error::{Error, Result};
use crate::lang::lower::LARGEST_EXTENT;
use crate::prelude::*;
use crate::shape::{Extents, shaped};
use crate::tensor::{Contiguous, Strided};
use kernel::{Window, pool};

/// The kernel's axes: the batch, the channels if they come first, three spatial ones, and the channels if last.
type Spread<First, Last> = (usize, First, usize, usize, usize, Last);

/// Pooling over `RANK` spatial axes, as PyTorch's `max_pool2d`, `avg_pool2d` and their kin.
///
/// The result has shape `S`: the input's batch and channels, and `usize` spatial extents.
///
/// ```
/// use tensor_core::ops::Pool;
/// use tensor_core::prelude::*;
///
/// let image = Tensor::from_slice(&Device::auto()?, (1, 1, 2, 4), &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])?;
/// assert_eq!(Pool::average(&image, [2, 2]).run()?.to_vec()?, [3.5, 5.5]);
/// assert_eq!(Pool::max(&image, [3, 3]).stride([2, 2]).padding([1, 1]).run()?.to_vec()?, [6.0, 8.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is computed until `run`"]
pub struct Pool<'a, X, S, const RANK: usize> {
    input: &'a X,
    is_max: bool,
    channels_last: bool,
    counts_padding: bool,
    window: [usize; RANK],
    stride: [usize; RANK],
    /// Before and after.
    padding: [[usize; RANK]; 2],
    dilation: [usize; RANK],
    rounds_up: bool,
    marker: PhantomData<S>,
}

// Deriving these would ask them of the tensor too.
impl<X, S, const RANK: usize> Clone for Pool<'_, X, S, RANK> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<X, S, const RANK: usize> Copy for Pool<'_, X, S, RANK> {}

impl<'a, X, S, const RANK: usize> Pool<'a, X, S, RANK> {
    /// The largest element of each window of `(Batch, Channels, ..)`, or NaN if it has one.
    pub fn max(input: &'a X, window: [usize; RANK]) -> Self
    where
        X: AsView<Element: Real>,
        ChannelsFirst: PoolShape<X::Shape, RANK, Output = S>,
    {
        Self::max_with_layout(input, window, ChannelsFirst)
    }

    /// The mean of each window of `(Batch, Channels, ..)`. Padding counts as zeros.
    pub fn average(input: &'a X, window: [usize; RANK]) -> Self
    where
        X: AsView<Element: Real>,
        ChannelsFirst: PoolShape<X::Shape, RANK, Output = S>,
    {
        Self::average_with_layout(input, window, ChannelsFirst)
    }

    /// As [`max`](Self::max), where `layout` says where the channels are.
    pub fn max_with_layout<L>(input: &'a X, window: [usize; RANK], layout: L) -> Self
    where
        X: AsView<Element: Real>,
        L: PoolShape<X::Shape, RANK, Output = S>,
    {
        Self {
            is_max: true,
            ..Self::average_with_layout(input, window, layout)
        }
    }

    /// As [`average`](Self::average), where `layout` says where the channels are.
    pub fn average_with_layout<L>(input: &'a X, window: [usize; RANK], _layout: L) -> Self
    where
        X: AsView<Element: Real>,
        L: PoolShape<X::Shape, RANK, Output = S>,
    {
        Self {
            input,
            is_max: false,
            channels_last: L::CHANNELS_LAST,
            counts_padding: true,
            window,
            stride: window,
            padding: [[0; RANK]; 2],
            dilation: [1; RANK],
            rounds_up: false,
            marker: PhantomData,
        }
    }

    /// The step from one window to the next. The default is the window's size.
    pub fn stride(self, stride: [usize; RANK]) -> Self {
        Self { stride, ..self }
    }

    /// The padding at both ends of each axis. A maximum ignores it.
    ///
    /// A window that holds only padding has a maximum of minus infinity, and an average of zero, or
    /// of NaN under [`exclude_padding`](Self::exclude_padding).
    pub fn padding(self, padding: [usize; RANK]) -> Self {
        self.uneven_padding(padding, padding)
    }

    /// As [`padding`](Self::padding), with one figure before each axis and another after it.
    pub fn uneven_padding(self, before: [usize; RANK], after: [usize; RANK]) -> Self {
        Self {
            padding: [before, after],
            ..self
        }
    }

    /// The step between two of a window's elements. The default is 1.
    pub fn dilation(self, dilation: [usize; RANK]) -> Self {
        Self { dilation, ..self }
    }

    /// Keeps a last window that hangs over the end of the padded axis, unless it starts past the
    /// input. What hangs over doesn't count in an average.
    ///
    /// ```
    /// use tensor_core::ops::Pool;
    /// use tensor_core::prelude::*;
    ///
    /// let signal = Tensor::from_slice(&Device::auto()?, (1, 1, 3), &[1.0, 2.0, 4.0])?;
    /// assert_eq!(Pool::average(&signal, [2]).ceil_mode().run()?.to_vec()?, [1.5, 4.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn ceil_mode(self) -> Self {
        Self {
            rounds_up: true,
            ..self
        }
    }

    /// Leaves the padding out of an average's count, as `count_include_pad=False` does.
    pub fn exclude_padding(self) -> Self {
        Self {
            counts_padding: false,
            ..self
        }
    }

    /// The window along one axis of this extent, and how many places it takes.
    fn window(&self, axis: usize, extent: usize) -> Result<(Window, usize)> {
        let size = self.window[axis];
        let stride = self.stride[axis];
        let dilation = self.dilation[axis];
        let [before, after] = self.padding.map(|padding| padding[axis]);
        let padded = extent.saturating_add(before).saturating_add(after);
        let gaps = size.saturating_sub(1);
        let reach = gaps.saturating_mul(dilation).saturating_add(1);
        let fix = if size == 0 || stride == 0 || dilation == 0 {
            "give the window a size, a stride and a dilation of at least 1"
        } else {
            let whole = padded
                .checked_sub(reach)
                .map_or(0, |room| room / stride + 1);
            let next = whole.saturating_mul(stride);
            let overhang = next.saturating_add(reach).saturating_sub(padded);
            let has_partial = self.rounds_up && overhang < stride && next < padded - after;
            let places = whole + usize::from(has_partial);
            if extent > 0 && places > 0 && padded.max(reach) <= LARGEST_EXTENT as usize {
                let window = Window {
                    size: size as u32,
                    stride: stride.min(padded) as u32,
                    dilation: dilation.min(reach) as u32,
                    before: before as u32,
                    after: after as u32,
                };
                return Ok((window, places));
            }
            "use a window that fits the padded axis, which must have from 1 to 2147483647 elements"
        };
        let dilated = match dilation {
            1 => String::new(),
            _ => format!(", dilation {dilation}"),
        };
        let padding = match before == after {
            true => before.to_string(),
            false => format!("{before} before and {after} after"),
        };
        let problem = format!(
            "spatial axis {axis}, of extent {extent}, can't take a window of {size} with stride {stride}{dilated} and padding {padding}"
        );
        Err(Error::InvalidArgument {
            op: "Pool",
            problem,
            fix,
        })
    }
}

impl<F: Real, X: AsView<Element = F>, S: Shape, const RANK: usize> Pool<'_, X, S, RANK> {
    /// Pools. The result keeps the input's role.
    pub fn run(self) -> Result<Tensor<F, S, X::Role>> {
        let x = self.input.view();
        let first_spatial = if self.channels_last { 1 } else { 2 };
        let mut extents = x.shape.extents();
        let mut windows = [Window {
            size: 1,
            stride: 1,
            dilation: 1,
            before: 0,
            after: 0,
        }; 3];
        for axis in 0..RANK {
            let extent = &mut extents[first_spatial + axis];
            (windows[3 - RANK + axis], *extent) = self.window(axis, *extent)?;
        }
        let y = Tensor::unwritten(x.device(), shaped(&extents)?)?;
        if self.channels_last {
            self.launch::<Fixed<1>, usize>(windows, x, y.view())?;
        } else {
            self.launch::<usize, Fixed<1>>(windows, x, y.view())?;
        }
        Ok(y)
    }

    /// Gives a tensor's extents or strides the kernel's six axes.
    fn spread(&self, figures: &Extents) -> Extents {
        if self.channels_last {
            figures.spliced(1..1, &[1; 3][RANK - 1..])
        } else {
            figures.spliced(2..2, &[1; 3][RANK..]).spliced(5..5, &[1])
        }
    }

    fn launch<First: Dim, Last: Dim>(
        &self,
        windows: [Window; 3],
        x: View<'_, F, impl Shape, impl Role, impl Sized>,
        y: View<'_, F, S, impl Role, Contiguous>,
    ) -> Result<()> {
        let [from, to]: [Result<Spread<First, Last>>; 2] =
            [x.shape.extents(), y.shape.extents()].map(|extents| shaped(&self.spread(&extents)));
        let x = x.relaid::<_, Plain, Strided>(from?, x.offset, self.spread(&x.strides));
        let y = &mut ViewMut(y.relaid::<_, Plain, Contiguous>(to?, 0, self.spread(&y.strides)));
        if self.is_max {
            pool::<Extreme<true>>::launch(windows, self.counts_padding, &x, y)
        } else {
            pool::<Sum<true>>::launch(windows, self.counts_padding, &x, y)
        }
    }
}
