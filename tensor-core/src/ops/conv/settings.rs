//! What every direction of a convolution is told beside its tensors, and the checks on that.

use super::kernels::Geometry;
use crate::error::{Error, Result};
use crate::ops::folding::agree;
use crate::shape::Extents;

/// Keeps a kernel's coordinates from wrapping back into the input.
const LARGEST_STEP: usize = 1 << 24;

/// Its lists have a figure for each spatial axis.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// For the input and the result, and for the filter.
    pub channels_last: [bool; 2],
    pub groups: usize,
    pub stride: Extents,
    /// Before and after.
    pub padding: [Extents; 2],
    pub dilation: Extents,
}

/// The methods of a builder that has `settings` and a `RANK`.
macro_rules! setters {
    () => {
        /// The step from one place of the filter to the next, along each spatial axis. The default
        /// is 1.
        pub fn stride(mut self, stride: [usize; RANK]) -> Self {
            self.settings.stride = Extents::from(stride);
            self
        }

        /// The padding on both sides of each spatial axis. The default is none.
        pub fn padding(self, padding: [usize; RANK]) -> Self {
            self.uneven_padding(padding, padding)
        }

        /// As [`padding`](Self::padding), with one figure before each spatial axis and another
        /// after it.
        pub fn uneven_padding(mut self, before: [usize; RANK], after: [usize; RANK]) -> Self {
            self.settings.padding = [before, after].map(Extents::from);
            self
        }

        /// The step between two of the filter's taps, along each spatial axis. The default is 1.
        pub fn dilation(mut self, dilation: [usize; RANK]) -> Self {
            self.settings.dilation = Extents::from(dilation);
            self
        }
    };
}
pub(super) use setters;

pub(super) fn invalid<T>(problem: String, fix: &'static str) -> Result<T> {
    Err(Error::InvalidArgument {
        op: "convolution",
        problem,
        fix,
    })
}

/// Figures for three spatial axes, with `filler` for the outer ones that are missing.
pub(super) fn spatial(figures: &[usize], filler: usize) -> [usize; 3] {
    let mut all = [filler; 3];
    all[3 - figures.len()..].copy_from_slice(figures);
    all
}

impl Settings {
    pub fn new<const RANK: usize>(channels_last: [bool; 2], groups: usize) -> Self {
        Self {
            channels_last,
            groups,
            stride: Extents::from([1; RANK]),
            padding: [Extents::from([0; RANK]); 2],
            dilation: Extents::from([1; RANK]),
        }
    }

    pub fn check_steps(&self) -> Result<()> {
        for (name, values, least) in [
            ("stride", &self.stride[..], 1),
            ("dilation", &self.dilation[..], 1),
            ("padding", &self.padding[0][..], 0),
            ("padding", &self.padding[1][..], 0),
        ] {
            let is_allowed = |value| (least..=LARGEST_STEP).contains(value);
            if !values.iter().all(is_allowed) {
                return invalid(
                    format!("the {name} is {values:?}"),
                    "keep strides and dilations above 0, and all figures within 2^24",
                );
            }
        }
        Ok(())
    }

    /// How many positions so many taps span.
    pub fn reach(&self, axis: usize, taps: usize) -> usize {
        let gaps = taps.saturating_sub(1);
        gaps.saturating_mul(self.dilation[axis]).saturating_add(1)
    }

    pub fn both_paddings(&self, axis: usize) -> usize {
        self.padding[0][axis] + self.padding[1][axis]
    }

    /// Checks a forward convolution, and gives its result's extents. All have their channels first.
    pub fn result(&self, input: &Extents, filter: &Extents) -> Result<Extents> {
        let groups = self.groups;
        if groups == 0 || !input[1].is_multiple_of(groups) || !filter[0].is_multiple_of(groups) {
            let problem = format!(
                "{} input and {} output channels don't make {groups} groups",
                input[1], filter[0]
            );
            return invalid(problem, "use a number of groups that divides both");
        }
        agree(
            "convolution",
            "input channels per group",
            ("input", input[1] / groups),
            ("filter", filter[1]),
        )?;
        self.check_steps()?;
        let mut result = input.with(1, filter[0]);
        for (axis, &taps) in filter[2..].iter().enumerate() {
            let padded = input[axis + 2].saturating_add(self.both_paddings(axis));
            let reach = self.reach(axis, taps);
            if taps == 0 || reach > padded {
                let problem = format!(
                    "the filter's {taps} taps span {reach} along spatial axis {axis}, where the padded input has {padded}"
                );
                return invalid(
                    problem,
                    "use a filter that is not empty and that fits, or more padding",
                );
            }
            result[axis + 2] = (padded - reach) / self.stride[axis] + 1;
        }
        result.element_count()?;
        Ok(result)
    }

    /// For a filter and a result that have their channels first.
    pub fn geometry(&self, filter: &Extents, result: &Extents) -> Geometry {
        let words =
            |figures: &[usize], filler| spatial(figures, filler).map(|figure| figure as u32);
        // Without channels there is nothing to sum, however many taps there are.
        let taps = if filter[1] == 0 { &[] } else { &filter[2..] };
        Geometry {
            stride: words(&self.stride, 1),
            padding: words(&self.padding[0], 0),
            dilation: words(&self.dilation, 1),
            taps: words(taps, 1),
            result: words(&result[2..], 1),
        }
    }
}
