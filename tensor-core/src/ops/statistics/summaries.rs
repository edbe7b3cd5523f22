//! What one pass over some elements keeps of them, and how two such summaries merge.

use crate::lang::exactly;
use crate::ops::reduce::kernels::STEP;
use crate::prelude::*;

/// The figures that a stored summary takes.
pub const FIGURES: usize = 4;

pub type Figures = Line<f32, FIGURES>;

/// A few figures that stand for any number of elements. Summaries may merge in any order.
#[device_fn]
pub trait Summary: DeviceValue + Copy {
    fn empty() -> Self;
    /// The summary of the first `count` values.
    fn of(values: [f32; STEP], count: u32) -> Self;
    fn merge(self, other: Self) -> Self;
    fn to_line(self) -> Figures;
    fn from_line(line: Figures) -> Self;
}

/// A mean and a variance, merged by the formula of Chan, Golub and LeVeque.
///
/// The mean is kept as two floats, so the distance between two means is precise however large they
/// are. A driver that regrouped the sums would undo that, and so `exactly`.
#[derive(Clone, Copy, DeviceValue)]
pub struct Moments {
    /// The mean, nearly.
    pub centre: f32,
    /// What rounding took from it.
    pub rest: f32,
    /// The sum of the squared distances from the mean.
    pub spread: f32,
    pub count: f32,
}

#[device_fn]
impl Moments {
    /// With a mean that lies `offset` from `origin`.
    fn about(origin: f32, offset: f32, spread: f32, count: f32) -> Self {
        let centre = exactly(origin + offset);
        let rest = exactly(offset - (centre - origin));
        Self {
            centre,
            rest,
            spread,
            count,
        }
    }
}

#[device_fn]
impl Summary for Moments {
    fn empty() -> Self {
        Self {
            centre: 0.0,
            rest: 0.0,
            spread: 0.0,
            count: 0.0,
        }
    }

    fn of(values: [f32; STEP], count: u32) -> Self {
        // Distances from one of the values are small where the spread is, and zero if it is.
        let mut distances = values;
        let mut total = 0.0;
        #[unroll]
        for place in 0..STEP {
            distances[place] = exactly(values[place] - values[0]);
            total += select(place < count, distances[place], 0.0);
        }
        let offset = total.fast_div(count.max(1) as f32);
        let mut spread = 0.0;
        #[unroll]
        for place in 0..STEP {
            let distance = select(place < count, distances[place] - offset, 0.0);
            spread += distance * distance;
        }
        Self::about(values[0], offset, spread, count as f32)
    }

    fn merge(self, other: Self) -> Self {
        let count = self.count + other.count;
        let distance = exactly((other.centre - self.centre) + (other.rest - self.rest));
        let shift = distance * other.count.fast_div(count.max(1.0));
        let spread = self.spread + other.spread + distance * shift * self.count;
        let both = Self::about(self.centre, self.rest + shift, spread, count);
        // The distance from the centre of no elements means nothing, and its square may overflow.
        if other.count == 0.0 {
            self
        } else if self.count == 0.0 {
            other
        } else {
            both
        }
    }

    fn to_line(self) -> Figures {
        Line::from_array([self.centre, self.rest, self.spread, self.count])
    }

    fn from_line(line: Figures) -> Self {
        let [centre, rest, spread, count] = line.to_array();
        Self {
            centre,
            rest,
            spread,
            count,
        }
    }
}

/// A sum of exponentials, as in online softmax.
#[derive(Clone, Copy, DeviceValue)]
pub struct Exponentials {
    /// The maximum, or the nearest finite value: an infinite one would give NaN less itself.
    pub peak: f32,
    /// The sum of `exp(x - peak)`.
    pub total: f32,
}

#[device_fn]
impl Summary for Exponentials {
    fn empty() -> Self {
        Self {
            peak: f32::MIN,
            total: 0.0,
        }
    }

    fn of(values: [f32; STEP], count: u32) -> Self {
        let mut peak = f32::MIN;
        #[unroll]
        for place in 0..STEP {
            peak = select(
                (place < count) & (values[place] > peak),
                values[place],
                peak,
            );
        }
        peak = peak.fast_min(f32::MAX);
        let mut total = 0.0;
        #[unroll]
        for place in 0..STEP {
            total += select(place < count, (values[place] - peak).exp(), 0.0);
        }
        Self { peak, total }
    }

    fn merge(self, other: Self) -> Self {
        let peak = self.peak.fast_max(other.peak);
        let total = self.total * (self.peak - peak).exp() + other.total * (other.peak - peak).exp();
        Self { peak, total }
    }

    fn to_line(self) -> Figures {
        Line::from_array([self.peak, self.total, 0.0, 0.0])
    }

    fn from_line(line: Figures) -> Self {
        Self {
            peak: line[0],
            total: line[1],
        }
    }
}
