//! Chooses a kernel and its tiles for a product, by shape and by device.

use super::fragments::fragment_matmul;
use super::skinny::{self, skinny_matmul};
use super::tiled::tiled_matmul;
use crate::error::Result;
use crate::ops::activation::with_activation;
use crate::ops::folding::{Operand, View3};
use crate::ops::{Activation, OpDescription, OperandDescription};
use crate::prelude::*;
use crate::{ElementType, ViewMut};

/// A product with its leading axes folded: `a` is `(B, M, K)` and `b` is `(B, N, K)`.
pub(super) struct Problem<'a, F> {
    pub a: View3<'a, F>,
    pub b: View3<'a, F>,
    pub bias: Option<View<'a, F, (usize,)>>,
    pub addend: Option<View3<'a, F>>,
    pub activation: Activation,
}

/// About this many workgroups keep a large GPU busy.
pub(crate) const BUSY: usize = 128;
/// What large tiles, and fragments, need.
pub(crate) const AMPLE_SHARED_BYTES: u32 = 32 * 1024;
/// What the largest tiles of fragments need.
pub(crate) const LAVISH_SHARED_BYTES: u32 = 48 * 1024;

#[derive(Clone, Copy)]
enum Choice {
    OneRow,
    FewRows,
    Small,
    Medium,
    Large,
    /// For subgroups of any size. The other tiles of fragments are for subgroups of 32.
    PlainFragments,
    FewRowsOfFragments,
    SmallFragments,
    MediumFragments,
    LargeFragments,
}

impl<F: Float> Problem<'_, F> {
    fn choose(&self) -> Choice {
        let ((batch, m, k), (_, n, _), device) = (
            self.a.shape(),
            self.b.shape(),
            self.a.device().capabilities(),
        );
        let tiles = |side: usize| batch * m.div_ceil(side) * n.div_ceil(side);
        let is_ample = device.max_shared_bytes >= AMPLE_SHARED_BYTES;
        let subgroup_size = device.subgroup_sizes.map_or(1, |sizes| *sizes.start());
        let has_fragments = F::TYPE == ElementType::F16
            && device.matrix_fragments
            && subgroup_size >= 8
            && is_ample;
        let has_all_tiles =
            has_fragments && subgroup_size == 32 && device.max_shared_bytes >= LAVISH_SHARED_BYTES;
        match m {
            1 => Choice::OneRow,
            5..=16 if has_all_tiles && k >= 256 && n >= 1024 => Choice::FewRowsOfFragments,
            ..=16 if k >= 64 => Choice::FewRows,
            _ if tiles(32) < BUSY / 4 && k >= 1024 => Choice::FewRows,
            65.. if has_all_tiles && n.div_ceil(128) >= 4 && tiles(128) >= 3 * BUSY / 2 => {
                Choice::LargeFragments
            }
            65.. if has_all_tiles && n > 64 && tiles(128) >= BUSY => Choice::MediumFragments,
            _ if has_all_tiles => Choice::SmallFragments,
            _ if has_fragments => Choice::PlainFragments,
            _ if is_ample && m.min(n) > 64 && tiles(128) >= 3 * BUSY / 2 => Choice::Large,
            _ if m.min(n) > 32 && tiles(64) >= BUSY => Choice::Medium,
            _ => Choice::Small,
        }
    }

    pub fn launch(&self, result: Operand<'_, F>) -> Result<()> {
        let ((batch, m, _), (_, n, _), spare) =
            (self.a.shape(), self.b.shape(), Operand::of(self.a));
        let (a, b, c) = (
            &self.a,
            &self.b,
            &mut ViewMut(result.laid_out((batch, m, n), [m * n, n, 1])),
        );
        let bias = &self.bias.unwrap_or(spare.nothing::<_, 1>((0,)));
        let addend = &self.addend.unwrap_or(spare.nothing::<_, 3>((0, 0, 0)));
        with_activation!(self.activation, A => match self.choose() {
            Choice::OneRow => skinny_matmul::<1, A>::launch(a, b, bias, addend, c),
            Choice::FewRows => skinny_matmul::<4, A>::launch(a, b, bias, addend, c),
            Choice::Small => tiled_matmul::<32, 32, 16, 1, 1, A>::launch(a, b, bias, addend, c),
            Choice::Medium => tiled_matmul::<64, 64, 16, 2, 1, A>::launch(a, b, bias, addend, c),
            Choice::Large => tiled_matmul::<128, 128, 16, 2, 2, A>::launch(a, b, bias, addend, c),
            Choice::PlainFragments => fragment_matmul::<64, 64, 32, 128, A>::launch(a, b, bias, addend, c),
            Choice::FewRowsOfFragments => fragment_matmul::<16, 32, 256, 64, A>::launch(a, b, bias, addend, c),
            Choice::SmallFragments => fragment_matmul::<64, 64, 64, 128, A>::launch(a, b, bias, addend, c),
            Choice::MediumFragments => fragment_matmul::<128, 128, 32, 128, A>::launch(a, b, bias, addend, c),
            Choice::LargeFragments => fragment_matmul::<128, 256, 32, 256, A>::launch(a, b, bias, addend, c),
        })
    }

    pub fn describe(&self) -> OpDescription {
        let (specialization, tile) = match self.choose() {
            Choice::OneRow => ("split sums", [1, skinny::WIDTH, skinny::DEPTH]),
            Choice::FewRows => ("split sums", [4, skinny::WIDTH, skinny::DEPTH]),
            Choice::Small => ("tiled", [32, 32, 16]),
            Choice::Medium => ("tiled", [64, 64, 16]),
            Choice::Large => ("tiled", [128, 128, 16]),
            Choice::PlainFragments => ("tensor cores", [64, 64, 32]),
            Choice::FewRowsOfFragments => ("tensor cores", [16, 32, 256]),
            Choice::SmallFragments => ("tensor cores", [64, 64, 64]),
            Choice::MediumFragments => ("tensor cores", [128, 128, 32]),
            Choice::LargeFragments => ("tensor cores", [128, 256, 32]),
        };
        let matrix = |name, operand: Operand<'_, F>| {
            let layout = match operand.strides[..] {
                [.., 1] => "row-major",
                [_, 1, _] => "column-major",
                _ => "strided",
            };
            OperandDescription::of(name, layout, operand)
        };
        let mut operands = vec![
            matrix("a", Operand::of(self.a)),
            matrix("b", Operand::of(self.b).swapped(1, 2)),
        ];
        operands.extend(self.bias.map(|bias| matrix("bias", Operand::of(bias))));
        operands.extend(
            self.addend
                .map(|addend| matrix("addend", Operand::of(addend))),
        );
        OpDescription {
            op: "matmul",
            operands,
            specialization,
            tile: Some(tile),
            padding: Vec::new(),
            activation: self.activation,
        }
    }
}
