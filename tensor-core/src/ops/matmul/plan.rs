//! Chooses a kernel and its tiles for a product, by shape and by device.

use super::blocks::Sizes;
use super::fragments::fragment_matmul;
use super::skinny::{self, skinny_matmul};
use super::tiled::tiled_matmul;
use crate::element::Real;
use crate::error::Result;
use crate::ops::activation::with_activation;
use crate::ops::folding::{Operand, View3};
use crate::ops::pipelines::{self, Blocking, Family};
use crate::ops::{Activation, Epilogue, OpDescription, OperandDescription};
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
const AMPLE_SHARED_BYTES: u32 = 32 * 1024;
/// What the largest tiles of fragments need.
pub(crate) const LAVISH_SHARED_BYTES: u32 = 48 * 1024;

/// Declares [`Choice`] from a table of kernels, whose const arguments both launch and describe it.
macro_rules! choices {
    ($($(#[$doc:meta])* $choice:ident => $kernel:ident<$($argument:literal),*>,)*) => {
        #[derive(Clone, Copy)]
        enum Choice {
            $($(#[$doc])* $choice,)*
        }

        impl Choice {
            fn launch<F: Real>(
                self,
                [a, b, addend]: [&View3<'_, F>; 3],
                bias: &View<'_, F, (usize,)>,
                epilogue: impl Epilogue,
                c: &mut ViewMut<'_, F, (usize, usize, usize)>,
            ) -> Result<()> {
                match self {
                    $(Self::$choice => $kernel::<$($argument),*>::launch(a, b, bias, addend, epilogue, c),)*
                }
            }

            /// The kind of kernel, and its tile.
            fn describe(self) -> (&'static str, [usize; 3]) {
                match self {
                    $(Self::$choice => choices!(@describe $kernel $($argument)*),)*
                }
            }
        }
    };
    (@describe skinny_matmul $rows:literal) => {
        ("split sums", [$rows, skinny::WIDTH, skinny::DEPTH])
    };
    (@describe tiled_matmul $rows:literal $columns:literal $steps:literal $($rest:literal)*) => {
        ("tiled", [$rows, $columns, $steps])
    };
    (@describe fragment_matmul $rows:literal $columns:literal $steps:literal $($rest:literal)*) => {
        ("tensor cores", [$rows, $columns, $steps])
    };
}

choices! {
    OneRow => skinny_matmul<1>,
    FewRows => skinny_matmul<4>,
    Small => tiled_matmul<32, 32, 16, 1, 1>,
    Medium => tiled_matmul<64, 64, 16, 2, 1>,
    Large => tiled_matmul<128, 128, 16, 2, 2>,
    /// For subgroups of any size. The other tiles of fragments are for subgroups of 32.
    PlainFragments => fragment_matmul<64, 64, 32, 128>,
    FewRowsOfFragments => fragment_matmul<16, 32, 256, 64>,
    SmallFragments => fragment_matmul<64, 64, 64, 128>,
    MediumFragments => fragment_matmul<128, 128, 32, 128>,
    LargeFragments => fragment_matmul<128, 256, 32, 256>,
}

impl<F: Real> Problem<'_, F> {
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

    /// `None` where a hand-scheduled kernel is quicker: without a pipeline, and where the results are
    /// so few that their sums have to be split.
    fn blocking(&self) -> Option<Blocking<Sizes>> {
        let ((batch, m, _), (_, n, _)) = (self.a.shape(), self.b.shape());
        let device = self.a.device();
        let family = Family::of::<F>(device)?;
        let is_split = matches!(self.choose(), Choice::OneRow | Choice::FewRows)
            && (family == Family::Wide || family == Family::Narrow && m <= 4);
        pipelines::quickest(device, Sizes::table(family), [batch, m, n]).filter(|_| !is_split)
    }

    pub fn launch(&self, epilogue: impl Epilogue, result: Operand<'_, F>) -> Result<()> {
        let (batch, m, _) = self.a.shape();
        let (_, n, _) = self.b.shape();
        let c = &mut ViewMut(result.laid_out((batch, m, n), [m * n, n, 1]));
        with_activation!(self.activation, first => self.launch_with((first, epilogue), c))
    }

    fn launch_with(
        &self,
        epilogue: impl Epilogue,
        c: &mut ViewMut<'_, F, (usize, usize, usize)>,
    ) -> Result<()> {
        if pipelines::ARE_POSSIBLE
            && let Some(blocking) = self.blocking()
        {
            return self.launch_blocks(blocking.choice, epilogue, c);
        }
        let spare = Operand::of(self.a);
        let bias = &self.bias.unwrap_or(spare.nothing::<_, 1>((0,)));
        let addend = &self.addend.unwrap_or(spare.nothing::<_, 3>((0, 0, 0)));
        self.choose()
            .launch([&self.a, &self.b, addend], bias, epilogue, c)
    }

    pub fn describe(&self) -> OpDescription {
        let is_narrow = Family::of::<F>(self.a.device()) == Some(Family::Narrow);
        let (specialization, tile) = match self.blocking() {
            Some(blocking) if is_narrow => ("tensor cores", blocking.sizes),
            Some(blocking) => ("tiled", blocking.sizes),
            None => self.choose().describe(),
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
            convolution: None,
        }
    }
}
