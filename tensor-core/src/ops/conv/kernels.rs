//! Convolution as an implicit matrix product, and directly for groups with few channels.
//!
//! Every convolution has three spatial axes here, and its results' positions are flattened into
//! *pixels*. A coordinate in the padding wraps around, far out of range, and so reads as zero.

use crate::element::Real;
use crate::ops::Epilogue;
use crate::ops::epilogue::apply_to_lanes;
use crate::ops::matmul::tiles::{Patch, fetch, pitch, share, stage, stage_steps};
use crate::prelude::*;

/// The figures of the three spatial axes, outermost first.
#[derive(Clone, Copy, DeviceValue)]
pub(super) struct Geometry {
    pub stride: [u32; 3],
    pub padding: [u32; 3],
    pub dilation: [u32; 3],
    pub taps: [u32; 3],
    pub result: [u32; 3],
}

#[device_fn]
impl Geometry {
    /// Where the filter's first tap falls, for one pixel.
    pub fn corner(&self, pixel: u32) -> [u32; 3] {
        let (height, width) = (self.result[1].max(1), self.result[2].max(1));
        let mut corner = [
            pixel / width / height,
            pixel / width % height,
            pixel % width,
        ];
        #[unroll]
        for axis in 0..3 {
            corner[axis] = corner[axis] * self.stride[axis] - self.padding[axis];
        }
        corner
    }

    pub fn coordinates(&self, corner: [u32; 3], tap: [u32; 3]) -> (u32, u32, u32) {
        let [z, y, x] = self.dilation;
        (
            corner[0] + tap[0] * z,
            corner[1] + tap[1] * y,
            corner[2] + tap[2] * x,
        )
    }

    /// Steps to the next tap without a division, and says whether it came round to the first.
    pub fn advance(&self, tap: &mut [u32; 3]) -> bool {
        let mut carry = true;
        #[unroll]
        for axis in (0..3).rev() {
            tap[axis] += carry as u32;
            carry = tap[axis] == self.taps[axis];
            tap[axis] = select(carry, 0, tap[axis]);
        }
        carry
    }

    pub fn tap_count(&self) -> u32 {
        self.taps[0] * self.taps[1] * self.taps[2]
    }
}

/// A workgroup takes `HEIGHT` output channels by `WIDTH` pixels. The sum runs through the taps for
/// `DEPTH` input channels at a time, so that what one tap fetched is still cached for the next.
#[kernel(workgroup = HEIGHT * WIDTH / (16 * ROWS * COLUMNS))]
pub(super) fn tiled_conv<
    F: Real,
    E: Epilogue,
    Batch,
    Groups,
    In,
    Out,
    Pixels,
    const HEIGHT: usize,
    const WIDTH: usize,
    const DEPTH: usize,
    const ROWS: usize,
    const COLUMNS: usize,
>(
    #[strided] input: &Tensor<F, (Batch, Groups, In, usize, usize, usize)>,
    #[strided] filter: &Tensor<F, (usize, Out, In)>,
    bias: &Tensor<F, (usize, usize)>,
    #[strided] addend: &Tensor<F, (usize, usize, usize, usize)>,
    geometry: Geometry,
    epilogue: E,
    #[strided]
    #[tile(1, 1, HEIGHT, WIDTH)]
    result: &mut Tensor<F, (Batch, Groups, Out, Pixels)>,
) {
    let (batch, group, top, left) = result.origin();
    let mut filter_panel = Shared::<Line<f32, 4>, { DEPTH * pitch(HEIGHT) }>::new();
    let mut input_panel = Shared::<Line<f32, 4>, { DEPTH * pitch(WIDTH) }>::new();
    let mut filter_quads = [Line::splat(0.0); share(HEIGHT, DEPTH)];
    let mut input_quads = [Line::splat(0.0); share(WIDTH, DEPTH)];
    // This invocation fetches quads of channels for one pixel, beside its neighbours in memory.
    let teams = workgroup_size() / WIDTH;
    let (pixel, first_quad) = if input.has_unit_stride::<2>() {
        (local_id() / teams, local_id() % teams)
    } else {
        (local_id() % WIDTH, local_id() / WIDTH)
    };
    let corner = geometry.corner(left + pixel);

    let mut patch = Patch::<HEIGHT, WIDTH, ROWS, COLUMNS>::new();
    let (mut tap, mut tap_number, mut channel) = ([0; 3], 0, 0);
    fetch(
        filter,
        (group * geometry.tap_count(), top, 0),
        (HEIGHT, DEPTH),
        &mut filter_quads,
    );
    gather(
        input,
        (batch, group, first_quad),
        geometry.coordinates(corner, tap),
        teams,
        &mut input_quads,
    );
    for _ in 0..In.div_ceil(DEPTH) * geometry.tap_count() {
        stage(
            &filter_quads,
            filter.has_unit_stride::<1>(),
            (HEIGHT, DEPTH),
            &mut filter_panel,
        );
        #[unroll]
        for place in 0..input_quads.len() {
            stage_steps(
                input_quads[place],
                (pixel, first_quad + place * teams),
                WIDTH,
                &mut input_panel,
            );
        }
        barrier();
        (tap_number, channel) = if geometry.advance(&mut tap) {
            (0, channel + DEPTH)
        } else {
            (tap_number + 1, channel)
        };
        fetch(
            filter,
            (group * geometry.tap_count() + tap_number, top, channel),
            (HEIGHT, DEPTH),
            &mut filter_quads,
        );
        gather(
            input,
            (batch, group, channel / 4 + first_quad),
            geometry.coordinates(corner, tap),
            teams,
            &mut input_quads,
        );
        patch.accumulate((&filter_panel, 0), &input_panel, DEPTH);
        barrier();
    }

    #[unroll]
    for place in 0..4 * ROWS {
        let row = 4 * patch.row_quad(place / 4) + place % 4;
        let shift = bias.get_or((group, top + row), 0.0) as f32;
        #[unroll]
        for column in 0..COLUMNS {
            let quad = patch.column_quad(column);
            let extra = addend
                .line::<4>((batch, group, top + row, left / 4 + quad))
                .cast::<f32>();
            let sums = patch.sums[place / 4][place % 4][column] + shift.splat() + extra;
            let count = select(top + row < Out, Pixels.saturating_sub(left + 4 * quad), 0);
            result.write_line(
                (0, 0, row, quad),
                apply_to_lanes(epilogue, sums, count).cast::<F>(),
            );
        }
    }
}

/// Fetches every `step`th quad of channels at one position.
#[device_fn]
fn gather<F: Real, B, G, C, Z, Y, X>(
    input: &Tensor<F, (B, G, C, Z, Y, X)>,
    (batch, group, first_quad): (u32, u32, u32),
    (z, y, x): (u32, u32, u32),
    step: u32,
    quads: &mut [Line<F, 4>],
) {
    #[unroll]
    for place in 0..quads.len() {
        quads[place] = input.line_along::<2, 4>((batch, group, first_quad + place * step, z, y, x));
    }
}

/// One invocation sums one result.
#[kernel]
pub(super) fn direct_conv<F: Real, E: Epilogue, Batch, Groups, In, Out, Pixels>(
    input: &Tensor<F, (Batch, Groups, In, usize, usize, usize)>,
    filter: &Tensor<F, (Groups, Out, In, usize, usize, usize)>,
    bias: &Tensor<F, (usize, usize)>,
    addend: &Tensor<F, (usize, usize, usize, usize)>,
    geometry: Geometry,
    epilogue: E,
    #[each] result: &mut Tensor<F, (Batch, Groups, Out, Pixels)>,
) {
    let (batch, group, out, pixel) = result.index();
    let (corner, mut tap, mut sum) = (geometry.corner(pixel as u32), [0; 3], 0.0);
    for _ in 0..geometry.tap_count() {
        let (z, y, x) = geometry.coordinates(corner, tap);
        for channel in input.axis::<2>() {
            let weight = filter.get_or((group, out, channel, tap[0], tap[1], tap[2]), 0.0);
            sum += input.get_or((batch, group, channel, z, y, x), 0.0) as f32 * weight as f32;
        }
        geometry.advance(&mut tap);
    }
    sum += bias.get_or((group as u32, out as u32), 0.0) as f32;
    sum += addend.get_or((batch as u32, group as u32, out as u32, pixel as u32), 0.0) as f32;
    result.write(epilogue.apply(sum) as F);
}
