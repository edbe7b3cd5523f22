//! Pooling over all of each channel. Such windows are few and long, so they go to the reductions.

use super::shapes::GlobalShape;
use crate::element::Real;
use crate::error::{Error, Result};
use crate::ops::conv::channels_first;
use crate::ops::folding::{Operand, View3};
use crate::prelude::*;
use crate::shape::shaped;

/// Gives `reduce` the pixels of each channel, as the last of three axes.
fn over_pixels<X: AsView<Element: Real>, S: Shape>(
    x: &X,
    channels_last: bool,
    reduce: impl FnOnce(View3<'_, X::Element>) -> Result<Tensor<X::Element, (usize, usize)>>,
) -> Result<Tensor<X::Element, S, X::Role>> {
    let x = channels_first(Operand::of(x.view()), channels_last);
    let result = reduce(x.folded([1, 2], &mut None)?)?;
    let shape: S = shaped(&result.shape().extents())?;
    Ok(result.reshape(shape)?.with_role(X::Role::default()))
}

/// The mean of each channel over 1 to 3 spatial axes, which the result lacks. `layout` says where
/// the channels are. An empty image gives NaN.
///
/// ```
/// use tensor_core::ops::ChannelsFirst;
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Channels = 2);
/// let x = Tensor::from_slice(&Device::auto()?, (Batch(1), Channels, 1, 2), &[1.0, 2.0, 3.0, 5.0])?;
/// let means: Tensor<f32, (Batch, Channels)> = ops::global_average_pool(&x, ChannelsFirst)?;
/// assert_eq!(means.to_vec()?, [1.5, 4.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn global_average_pool<
    X: AsView<Element: Real>,
    L: GlobalShape<X::Shape, Output = S>,
    S: Shape,
>(
    x: &X,
    _layout: L,
) -> Result<Tensor<X::Element, S, X::Role>> {
    over_pixels(x, L::CHANNELS_LAST, |x| ops::mean(&x, Axis::<2>))
}

/// As [`global_average_pool`], for the largest element, or NaN if there is one. An empty image is
/// an error.
///
/// ```
/// use tensor_core::ops::ChannelsLast;
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (1, 2, 2), &[1.0, 5.0, 3.0, 2.0])?;
/// assert_eq!(ops::global_max_pool(&x, ChannelsLast)?.to_vec()?, [3.0, 5.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn global_max_pool<X: AsView<Element: Real>, L: GlobalShape<X::Shape, Output = S>, S: Shape>(
    x: &X,
    _layout: L,
) -> Result<Tensor<X::Element, S, X::Role>> {
    over_pixels(x, L::CHANNELS_LAST, |x| match x.shape() {
        (.., 0) => Err(Error::InvalidArgument {
            op: "global_max_pool",
            problem: "the images have no elements to choose from".to_owned(),
            fix: "give every spatial axis an extent of at least 1",
        }),
        _ => ops::max(&x, Axis::<2>),
    })
}
