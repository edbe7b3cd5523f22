//! The way of an f16 operand from memory to fragments.
//!
//! Panels are staged as they lie in memory, in *octets* of eight elements, with a spare octet to a
//! row to spread them over the banks. A fragment load then transposes them for free.

use crate::element::Real;
use crate::lang::{Fragment, FragmentRole};
use crate::prelude::*;

/// How one operand's panel lies, in memory and when staged.
#[derive(Clone, Copy)]
pub(super) struct Panel {
    /// Whether a row is one step of the sum, rather than all steps of one row or column.
    along_width: bool,
    rows: u32,
    row_octets: u32,
}

#[device_fn]
impl Panel {
    pub fn new(width: u32, depth: u32, along_width: bool) -> Self {
        let (rows, length) = if along_width {
            (depth, width)
        } else {
            (width, depth)
        };
        Self {
            along_width,
            rows,
            row_octets: length / 8,
        }
    }

    pub fn octets(self) -> u32 {
        self.rows * (self.row_octets + 1)
    }

    /// The row, and the octet within it, that this invocation moves on `turn`.
    fn place(self, turn: u32) -> (u32, u32) {
        (
            local_id() / self.row_octets + turn * (workgroup_size() / self.row_octets),
            local_id() % self.row_octets,
        )
    }

    pub fn fetch<F: Real, B, W, K>(
        self,
        x: &Tensor<F, (B, W, K)>,
        (batch, first, step): (u32, u32, u32),
        octets: &mut [Line<F, 8>],
    ) {
        #[unroll]
        for turn in 0..octets.len() {
            let (row, octet) = self.place(turn);
            octets[turn] = if self.along_width {
                x.line_along::<1, 8>((batch, first / 8 + octet, step + row))
            } else {
                x.line::<8>((batch, first + row, step / 8 + octet))
            };
        }
    }

    pub fn stage<F: Real>(self, octets: &[Line<F, 8>], staged: &mut SharedSlice<Line<f16, 8>>) {
        #[unroll]
        for turn in 0..octets.len() {
            let (row, octet) = self.place(turn);
            staged[row * (self.row_octets + 1) + octet] = octets[turn].cast::<f16>();
        }
    }

    /// Loads neighbouring fragments, from `first` on along the width.
    pub fn load<Role: FragmentRole<Element = f16>>(
        self,
        staged: &SharedSlice<Line<f16, 8>>,
        (first, step): (u32, u32),
        rows_are_steps: bool,
        fragments: &mut [Fragment<Role>],
    ) {
        #[unroll]
        for place in 0..fragments.len() {
            fragments[place] = self.fragment(staged, (first + 16 * place, step), rows_are_steps);
        }
    }

    /// The fragment at `first` along the width and `step` along the sum.
    pub fn fragment<Role: FragmentRole<Element = f16>>(
        self,
        staged: &SharedSlice<Line<f16, 8>>,
        (first, step): (u32, u32),
        rows_are_steps: bool,
    ) -> Fragment<Role> {
        let stride = 8 * (self.row_octets + 1);
        let offset = if self.along_width {
            step * stride + first
        } else {
            first * stride + step
        };
        if self.along_width == rows_are_steps {
            Fragment::load(staged, offset, stride)
        } else {
            Fragment::load_transposed(staged, offset, stride)
        }
    }
}
