//! The pooling kernel. An invocation reduces one window.

use crate::element::Real;
use crate::ops::reduce::Reduction;
use crate::prelude::*;

/// How the window moves along one axis.
#[derive(Clone, Copy, DeviceValue)]
pub struct Window {
    pub size: u32,
    pub stride: u32,
    pub dilation: u32,
    /// The padding at the two ends.
    pub before: u32,
    pub after: u32,
}

/// What one window covers along one axis.
#[derive(Clone, Copy, DeviceValue)]
struct Cover {
    /// The first tap that lies in the input, as a position there.
    start: u32,
    /// How many taps lie in the input, and how many in it or its padding.
    inside: u32,
    padded: u32,
}

#[device_fn]
impl Window {
    /// How many taps lie less than `distance` past the first.
    fn taps_within(self, distance: u32) -> u32 {
        if self.dilation > 1 {
            distance.div_ceil(self.dilation).min(self.size)
        } else {
            distance.min(self.size)
        }
    }

    /// For window number `place`.
    fn cover(self, place: u32, extent: u32) -> Cover {
        let start = place * self.stride;
        let end = self.before + extent;
        let skipped = self.taps_within(self.before.saturating_sub(start));
        Cover {
            start: start + skipped * self.dilation - self.before,
            inside: self.taps_within(end.saturating_sub(start)) - skipped,
            padded: self.taps_within(end + self.after - start),
        }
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
    let layers = windows[0].cover(layer as u32, x.extent::<2>());
    let rows = windows[1].cover(row as u32, x.extent::<3>());
    let columns = windows[2].cover(column as u32, x.extent::<4>());
    let mut state = Op::empty();
    for i in 0..layers.inside {
        let d = layers.start + i * windows[0].dilation;
        for j in 0..rows.inside {
            let h = rows.start + j * windows[1].dilation;
            for k in 0..columns.inside {
                let w = columns.start + k * windows[2].dilation;
                let value = x.get_or((batch, first, d, h, w, last), 0.0);
                state = Op::merge(state, Op::of(value as f32, 0, true));
            }
        }
    }
    let padded = layers.padded as f32 * rows.padded as f32 * columns.padded as f32;
    let inside = layers.inside * rows.inside * columns.inside;
    // A GPU's 0 / 0 need not be NaN.
    let inside = select(inside == 0, f32::NAN, inside as f32);
    y.write(Op::finish(state, select(counts_padding, padded, inside)) as F);
}
