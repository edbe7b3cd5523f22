//! The pooling kernel. An invocation reduces one window.

use crate::element::Real;
use crate::ops::reduce::Reduction;
use crate::prelude::*;

/// How the window moves along one axis.
#[derive(Clone, Copy, DeviceValue)]
pub struct Window {
    pub size: u32,
    pub stride: u32,
    pub padding: u32,
}

#[device_fn]
impl Window {
    /// The start and end of the part of window number `place` that lies in the input.
    fn span(self, place: u32, extent: u32) -> (u32, u32) {
        let start = place * self.stride;
        (
            start.saturating_sub(self.padding),
            (start + self.size - self.padding).min(extent),
        )
    }
}

/// The channels are `First` or `Last`, and the other is `Fixed<1>`, so invocations follow memory in either layout.
#[kernel]
pub fn pool<Op: Reduction<f32>, F: Real, Batch, First, D, H, W, OutD, OutH, OutW, Last>(
    windows: [Window; 3],
    counts_padding: bool,
    x: &Tensor<F, (Batch, First, D, H, W, Last)>,
    #[each] y: &mut Tensor<F, (Batch, First, OutD, OutH, OutW, Last)>,
) {
    let (batch, first, layer, row, column, last) = y.index();
    let (front, back) = windows[0].span(layer as u32, x.extent::<2>());
    let (top, bottom) = windows[1].span(row as u32, x.extent::<3>());
    let (left, right) = windows[2].span(column as u32, x.extent::<4>());
    let mut state = Op::empty();
    for d in front..back {
        for h in top..bottom {
            for w in left..right {
                state = Op::merge(
                    state,
                    Op::of(x[(batch, first, d, h, w, last)] as f32, 0, true),
                );
            }
        }
    }
    let whole = windows[0].size as f32 * windows[1].size as f32 * windows[2].size as f32;
    let inside = (back - front) * (bottom - top) * (right - left);
    y.write(Op::finish(state, select(counts_padding, whole, inside as f32)) as F);
}
