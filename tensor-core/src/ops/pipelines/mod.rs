//! Chooses the blocks of an op, on a device where those beat a hand-scheduled kernel.

#[cfg(test)]
mod tests;

use super::matmul::LAVISH_SHARED_BYTES;
use crate::element::ElementType;
use crate::ir::streams::Pipeline;
use crate::prelude::*;

/// One way to cut a product up.
#[derive(Clone, Copy)]
pub(crate) struct Blocking<Choice> {
    pub choice: Choice,
    /// The rows, the columns and the steps of the sum.
    pub sizes: [usize; 3],
    /// The time that one block takes beside the others of its table, as measured on an H100,
    /// or for cores with AVX-512.
    pub cost: usize,
}

/// What a table of blockings is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    /// A pipeline, with elements of two bytes.
    Narrow,
    Wide,
    /// A CPU's cores, with any element.
    Cores,
    /// No pipeline, but the matrix fragments of a large GPU, with `f16`. Only convolution
    /// asks for it, since the other ops have kernels of their own for fragments.
    Fragments,
}

/// Without these features [`Family::of`] gives nothing, and most block kernels needn't be built.
pub(crate) const ARE_POSSIBLE: bool = cfg!(any(feature = "cuda", feature = "native", test));

impl Family {
    pub fn of<F>(device: &Device) -> Option<Self> {
        match size_of::<F>() {
            _ if are_cores(device) => Some(Self::Cores),
            2 => of(device).and(Some(Self::Narrow)),
            _ => of(device).and(Some(Self::Wide)),
        }
    }

    /// Whether a device can have it in this build.
    pub const fn is_possible<F>(self) -> bool {
        let has_pipelines = cfg!(any(feature = "cuda", test));
        match self {
            Self::Narrow => has_pipelines && size_of::<F>() == 2,
            Self::Wide => has_pipelines && size_of::<F>() != 2,
            Self::Cores => cfg!(feature = "native"),
            Self::Fragments => size_of::<F>() == 2,
        }
    }
}

/// Whether a block is the device's own unit of work. It is slow at kernels that were scheduled by
/// hand for a GPU.
pub(crate) fn are_cores(device: &Device) -> bool {
    Family::Cores.is_possible::<f32>() && device.target().runs_blocks
}

/// Whether products of `F` can go on fragments, in the tiles that suit a large GPU.
pub(crate) fn has_large_fragments<F: Element>(device: &Device) -> bool {
    let device = device.capabilities();
    F::TYPE == ElementType::F16
        && device.matrix_fragments
        && device.subgroup_sizes == Some(32..=32)
        && device.max_shared_bytes >= LAVISH_SHARED_BYTES
}

pub(crate) fn of(device: &Device) -> Option<Pipeline> {
    #[cfg(test)]
    if tests::PRETENDS.get() {
        return Some(Pipeline::Engines);
    }
    device.target().pipeline.filter(|_| device.optimizes())
}

/// The blocking that ends soonest, for so many products of so many rows and columns. Blocks go
/// through the multiprocessors in waves, and the last takes as long as a full one.
pub(crate) fn quickest<Choice: Copy>(
    device: &Device,
    table: &[Blocking<Choice>],
    [products, rows, columns]: [usize; 3],
) -> Option<Blocking<Choice>> {
    // Only groups that trade registers have room for more sums.
    let most_sums = match of(device) {
        Some(Pipeline::Copies) => 128 * 128,
        _ => usize::MAX,
    };
    let time = |blocking: &&Blocking<Choice>| {
        let [height, width, _] = blocking.sizes;
        let blocks = products * rows.div_ceil(height) * columns.div_ceil(width);
        blocks.div_ceil(device.target().multiprocessors as usize) * blocking.cost
    };
    let fits = |blocking: &&Blocking<Choice>| blocking.sizes[0] * blocking.sizes[1] <= most_sums;
    table.iter().filter(fits).min_by_key(time).copied()
}

/// Declares an enum of blockings with a table for each [`Family`], and a macro that evaluates
/// an expression with the figures of one as constants.
macro_rules! blockings {
    ($enum:ident, $with:ident; $($family:ident { $($name:ident: $height:literal x $width:literal x $depth:literal, $workgroup:literal, $cost:literal;)* })*) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum $enum {
            $($($name,)*)*
        }

        impl $enum {
            pub(super) fn table(family: $crate::ops::pipelines::Family) -> &'static [$crate::ops::pipelines::Blocking<Self>] {
                match family {
                    $($crate::ops::pipelines::Family::$family => &[$(
                        $crate::ops::pipelines::Blocking { choice: $enum::$name, sizes: [$height, $width, $depth], cost: $cost },
                    )*],)*
                    #[allow(unreachable_patterns, reason = "an op may serve every family")]
                    _ => &[],
                }
            }
        }

        macro_rules! $with {
            ($choice:expr, $element:ty, $kernel:ident $arguments:tt) => {
                match $choice {
                    $($($enum::$name if const { $crate::ops::pipelines::Family::$family.is_possible::<$element>() } => {
                        $kernel::<$height, $width, $depth, $workgroup>::launch $arguments
                    })*)*
                    _ => unreachable!("a blocking is chosen from its family's table"),
                }
            };
        }
    };
}
pub(crate) use blockings;
