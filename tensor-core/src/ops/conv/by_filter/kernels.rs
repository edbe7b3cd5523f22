//! The filter's gradient: the result's gradient times the input's patches, summed over all images
//! and pixels. That sum is long and the filter is small, so each kernel gives partial sums.

use crate::block::Block;
use crate::element::Real;
use crate::ops::conv::kernels::Geometry;
use crate::prelude::*;

/// Divides numbers below 2^31 with a multiplication and a shift, after Granlund and Montgomery.
#[derive(Clone, Copy, DeviceValue)]
struct Divisor {
    value: u32,
    factor: u32,
    shift: u32,
}

impl Divisor {
    fn new(value: u32) -> Self {
        let value = value.clamp(1, 1 << 31);
        let shift = 31 + value.next_power_of_two().ilog2();
        Self {
            value,
            factor: (1u64 << shift).div_ceil(value.into()) as u32,
            shift,
        }
    }
}

#[device_fn(host)]
impl Divisor {
    /// The quotient and the remainder.
    fn split(self, number: u32) -> (u32, u32) {
        let quotient = ((number as u64 * self.factor as u64) >> self.shift) as u32;
        (quotient, number - quotient * self.value)
    }
}

/// A position's coordinates in a volume of some height and width.
#[device_fn]
fn unravel(position: u32, sides: [Divisor; 2]) -> [u32; 3] {
    let (row, x) = sides[1].split(position);
    let (z, y) = sides[0].split(row);
    [z, y, x]
}

/// Finds the input's elements. Their pixel changes at every turn, so it never truly divides.
///
/// A column of the sums is a channel. If `IS_FLAT`, the columns go through the channels of every tap.
#[derive(Clone, Copy, DeviceValue)]
pub(super) struct Patches<const IS_FLAT: bool> {
    geometry: Geometry,
    result: [Divisor; 2],
    taps: [Divisor; 2],
    channels: Divisor,
}

impl<const IS_FLAT: bool> Patches<IS_FLAT> {
    pub fn new(geometry: Geometry, channels: usize) -> Self {
        let sides = |[_, height, width]: [u32; 3]| [height, width].map(Divisor::new);
        Self {
            geometry,
            result: sides(geometry.result),
            taps: sides(geometry.taps),
            channels: Divisor::new(channels as u32),
        }
    }
}

#[device_fn]
pub(super) trait Locate: DeviceValue + Copy + 'static {
    /// The channel and the coordinates under a column's tap, at one pixel.
    fn locate(self, tap: u32, column: u32, pixel: u32) -> (u32, (u32, u32, u32));
}

#[device_fn]
impl<const IS_FLAT: bool> Locate for Patches<IS_FLAT> {
    fn locate(self, tap: u32, column: u32, pixel: u32) -> (u32, (u32, u32, u32)) {
        let (tap, channel) = if IS_FLAT {
            self.channels.split(column)
        } else {
            (tap, column)
        };
        let mut corner = unravel(pixel, self.result);
        #[unroll]
        for axis in 0..3 {
            corner[axis] = corner[axis] * self.geometry.stride[axis] - self.geometry.padding[axis];
        }
        let tap = unravel(tap, self.taps);
        (channel, self.geometry.coordinates(corner, tap))
    }
}

/// A *turn* takes `DEPTH` pixels of one image, and each part of the sum has `share` turns.
///
/// The input's channels are its last axis, wherever they lie in memory, so that the elements of one
/// pixel share all but the last step of their addresses and of their range checks.
#[kernel(workgroup = WORKGROUP)]
pub(super) fn correlate_blocks<
    F: Real,
    P: Locate,
    Batch,
    Groups,
    In,
    Out,
    Pixels,
    Parts,
    Taps,
    Columns,
    const HEIGHT: usize,
    const WIDTH: usize,
    const DEPTH: usize,
    const WORKGROUP: usize,
>(
    input: &Tensor<F, (Batch, Groups, usize, usize, usize, In)>,
    gradient: &Tensor<F, (Batch, Groups, Out, Pixels)>,
    patches: P,
    share: u32,
    #[block(1, 1, 1, HEIGHT, WIDTH)] sums: &mut Tensor<f32, (Parts, Groups, Taps, Out, Columns)>,
) {
    let (part, group, tap, outs, columns) = sums.spans();
    let per_image = Pixels.div_ceil(DEPTH).max(1) as u32;
    let first = part as u32 * share;
    let end = first + share;
    let mut sum = Block::full((outs, columns), 0.0f32);
    for image in first / per_image..end.div_ceil(per_image).min(Batch as u32) {
        let earlier = image * per_image;
        let own = gradient
            .spans_along::<3, DEPTH>()
            .take((end - earlier) as usize)
            .skip(first.saturating_sub(earlier) as usize);
        for pixels in own {
            let patch = Block::from_fn((columns, pixels), |(column, pixel)| {
                let (channel, (z, y, x)) = patches.locate(tap as u32, column as u32, pixel as u32);
                input.get_or((image, group, z, y, x, channel), 0.0)
            });
            sum += gradient
                .load((image, group, outs, pixels))
                .dot(patch.transpose());
        }
    }
    sums.store(sum);
}

/// For groups with few output channels. One invocation sums every `steps.0`th image and every
/// `steps.1`th pixel, for one weight.
///
/// The parts lie along `Outer` or `Inner`, and the other is 1, so that invocations follow memory in
/// either layout.
#[kernel]
pub(super) fn correlate_directly<F: Real, Batch, Groups, In, Out, Pixels, Outer, Columns, Inner>(
    input: &Tensor<F, (Batch, Groups, usize, usize, usize, In)>,
    gradient: &Tensor<F, (Batch, Groups, Out, Pixels)>,
    patches: Patches<true>,
    steps: (u32, u32),
    #[each] sums: &mut Tensor<f32, (Outer, Groups, Out, Columns, Inner)>,
) {
    let (outer, group, out, column, inner) = sums.index();
    let part = outer as u32 + inner as u32;
    let image_step = steps.0.max(1);
    let pixel_step = steps.1.max(1);
    let mut sum = 0.0;
    for pixel in (part % pixel_step..Pixels as u32).step_by(pixel_step as usize) {
        let (channel, (z, y, x)) = patches.locate(0, column as u32, pixel);
        for image in (part / pixel_step..Batch as u32).step_by(image_step as usize) {
            let slope = gradient.get_or((image, group, out, pixel), 0.0) as f32;
            sum += slope * input.get_or((image, group, z, y, x, channel), 0.0) as f32;
        }
    }
    sums.write(sum);
}

#[cfg(test)]
mod tests {
    use super::Divisor;

    #[test]
    fn a_divisor_is_exact_beside_its_multiples() {
        let most = i32::MAX as u32;
        let powers = (2..31).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
        for value in (1..200).chain(powers).chain([most]) {
            let last = most / value * value;
            for number in [0, value - 1, value, last - 1, last, most] {
                let expected = (number / value, number % value);
                assert_eq!(Divisor::new(value).split(number), expected);
            }
        }
    }
}
