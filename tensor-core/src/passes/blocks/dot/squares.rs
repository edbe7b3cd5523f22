//! Decides whether a product goes on matrix fragments, and how.
//!
//! The subgroups form a grid, over which the result is dealt cyclically in squares of one fragment.

use std::fmt;

use crate::element::ElementType::F16;
use crate::ir::{Target, Type};
use crate::passes::blocks::emitter::Limits;
use crate::passes::blocks::layout::Layout;

/// The most steps of the summed axis in one panel.
const DEEPEST_PANEL: u32 = 64;
/// What is added to a stride, in bytes. It keeps fragments aligned, and spreads rows over the
/// banks.
pub const PADDING: u32 = 16;

/// How a product is spread over fragments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Squares {
    pub side: u32,
    /// The subgroups down and across.
    pub grid: [u32; 2],
    /// The fragments that each subgroup has down and across.
    pub counts: [u32; 2],
    /// The steps of the summed axis in one panel.
    pub depth: u32,
}

/// Why a product doesn't use fragments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Element,
    Device,
    Subgroups,
    Small,
    Registers,
    SharedMemory,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Element => "fragments take only f16",
            Self::Device => "the device has no fragments",
            Self::Subgroups => "fragments need a workgroup of whole subgroups",
            Self::Small => "an axis is shorter than a fragment's",
            Self::Registers => "as fragments, the sums wouldn't fit the registers",
            Self::SharedMemory => "fragments would need more shared memory",
        })
    }
}

impl Squares {
    /// For a result with this layout, and a left factor of type `left`, in `bytes` of shared
    /// memory.
    pub fn choose(
        target: &Target,
        limits: Limits,
        layout: Layout,
        left: Type,
        bytes: u32,
    ) -> Result<Self, Obstacle> {
        let require = |holds: bool, obstacle| if holds { Ok(()) } else { Err(obstacle) };
        require(left.element() == F16, Obstacle::Element)?;
        let side = target.fragment_size.ok_or(Obstacle::Device)?;
        require(limits.lanes > 1, Obstacle::Subgroups)?;
        let sizes = layout.0.map(|deal| deal.size);
        let summed = left.sizes()[1];
        require(sizes[0].min(sizes[1]).min(summed) >= side, Obstacle::Small)?;

        let subgroups = layout.0[0].invocations * layout.0[1].invocations / limits.lanes;
        let with_rows = |power: u32| {
            let grid = [1 << power, subgroups >> power];
            let counts = [0, 1].map(|axis| sizes[axis].div_ceil(grid[axis] * side));
            Self {
                side,
                grid,
                counts,
                depth: side,
            }
        };
        // The multiplications and the loads of one step.
        let cost = |own: &Self| own.count() + own.counts[0] + own.counts[1];
        let best = (0..=subgroups.ilog2()).map(with_rows).min_by_key(cost);
        let best = best.ok_or(Obstacle::Subgroups)?;
        let registers = best.count() * side * side / limits.lanes;
        require(
            registers.max(layout.count()) <= limits.registers,
            Obstacle::Registers,
        )?;

        // No grid needs more for its sums, so this holds for all of the program's products
        // together.
        let for_sums = subgroups * side * (4 * side + PADDING);
        let depths = (side.ilog2()..=DEEPEST_PANEL.ilog2()).map(|power| 1 << power);
        let mut candidates = depths.map(|depth| Self {
            depth: depth.min(summed.next_multiple_of(side)),
            ..best
        });
        let fits = |own: &Self| for_sums + 2 * (own.panel_len(0) + own.panel_len(1)) <= bytes;
        candidates.rfind(fits).ok_or(Obstacle::SharedMemory)
    }

    /// The fragments of sums in each subgroup.
    pub fn count(self) -> u32 {
        self.counts[0] * self.counts[1]
    }

    /// The rows and columns that one fragment of every subgroup covers.
    pub fn round(self) -> [u32; 2] {
        self.grid.map(|subgroups| subgroups * self.side)
    }

    pub fn window(self) -> [u32; 2] {
        [0, 1].map(|axis| self.round()[axis] * self.counts[axis])
    }

    /// What a factor's panel takes, whichever way round it lies.
    pub fn panel_len(self, side: usize) -> u32 {
        let kept = self.window()[side];
        kept * self.depth + kept.max(self.depth) * PADDING / 2
    }
}
