//! Merges the results of a softmax that was taken in parts.

use super::decoding::KEY_LINE;
use crate::element::Real;
use crate::prelude::*;

/// How many numbers follow each tile of a split's sums: the peak and the total.
pub(super) const FIGURES: usize = 2;
/// The columns of one workgroup.
const COLUMNS: usize = 16;
/// The invocations that share a column, and the splits that each takes.
const PARTS: usize = 16;
const SHARE: usize = 8;
pub(super) const MOST_SPLITS: usize = PARTS * SHARE;

/// One column of attention over some of the keys.
#[derive(Clone, Copy, DeviceValue)]
pub(super) struct Partial {
    /// The greatest score, which the weights are relative to. Without keys it is `f32::MIN`.
    pub peak: f32,
    /// The sum of the weights.
    pub total: f32,
    /// The sum of the weighted values.
    pub sum: f32,
}

#[device_fn]
impl Partial {
    pub fn mean(self) -> f32 {
        self.sum * select(self.total == 0.0, 0.0, self.total.fast_recip())
    }
}

/// All of the first `count` parts as one. `most` is a constant that `count` doesn't exceed.
#[device_fn]
pub(super) fn merge(
    (count, most): (u32, u32),
    unit: f32,
    part: impl Fn(u32) -> Partial,
) -> Partial {
    let mut all = Partial {
        peak: f32::MIN,
        total: 0.0,
        sum: 0.0,
    };
    #[unroll]
    for number in 0..most {
        if number < count {
            all.peak = all.peak.fast_max(part(number).peak);
        }
    }
    #[unroll]
    for number in 0..most {
        if number < count {
            let own = part(number);
            let shrink = ((own.peak - all.peak) * unit).exp2();
            all.total += own.total * shrink;
            all.sum += own.sum * shrink;
        }
    }
    all
}

/// Each split has its sums in tiles of a `TEAM`'s columns, with the figures after each.
#[kernel(workgroup = COLUMNS * PARTS)]
pub(super) fn merge_splits<F: Real, Rows, Splits, Columns, Width, const TEAM: usize>(
    splits: &Tensor<f32, (Rows, Splits, Columns)>,
    unit: f32,
    #[tile(1, COLUMNS)] out: &mut Tensor<F, (Rows, Width)>,
) {
    let (row, left) = out.origin();
    let (part, column) = (local_id() / COLUMNS, local_id() % COLUMNS);
    let tile = TEAM * KEY_LINE;
    let start = left / tile * (tile + FIGURES);
    let own: [Partial; SHARE] = std::array::from_fn(|turn| {
        let split = turn * PARTS + part;
        Partial {
            peak: splits.get_or((row, split, start + tile), f32::MIN),
            total: splits.get_or((row, split, start + tile + 1), 0.0),
            sum: splits.get_or((row, split, start + left % tile + column), 0.0),
        }
    });
    let mut parts = Shared::<Partial, { COLUMNS * PARTS }>::new();
    parts[local_id()] = merge((SHARE, SHARE), unit, |turn| own[turn]);
    barrier();
    if part == 0 {
        let all = merge((PARTS, PARTS), unit, |part| parts[part * COLUMNS + column]);
        out[(0, column)] = all.mean() as F;
    }
}
