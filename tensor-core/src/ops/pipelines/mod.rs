//! Chooses the blocks of an op, on a device whose block kernels get a pipeline.

#[cfg(test)]
mod tests;

use crate::ir::streams::Pipeline;
use crate::prelude::*;

/// One way to cut a product up.
#[derive(Clone, Copy)]
pub(crate) struct Blocking<Choice> {
    pub choice: Choice,
    /// The rows, the columns and the steps of the sum.
    pub sizes: [usize; 3],
    /// The time that one block takes beside the others of its table, as measured on an H100.
    pub cost: usize,
}

/// Without the feature no device has one, and the ops' block kernels needn't be built.
pub(crate) const ARE_POSSIBLE: bool = cfg!(any(feature = "cuda", test));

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
    let most_sums = match of(device)? {
        Pipeline::Engines => usize::MAX,
        Pipeline::Copies => 128 * 128,
    };
    let time = |blocking: &&Blocking<Choice>| {
        let [height, width, _] = blocking.sizes;
        let blocks = products * rows.div_ceil(height) * columns.div_ceil(width);
        blocks.div_ceil(device.target().multiprocessors as usize) * blocking.cost
    };
    let fits = |blocking: &&Blocking<Choice>| blocking.sizes[0] * blocking.sizes[1] <= most_sums;
    table.iter().filter(fits).min_by_key(time).copied()
}

/// Declares an enum of blockings with a table for each kind of element, and a macro that evaluates
/// an expression with the figures of one as constants.
macro_rules! blockings {
    ($enum:ident, $with:ident; $($table:ident for $bytes:literal { $($name:ident: $height:literal x $width:literal x $depth:literal, $workgroup:literal, $cost:literal;)* })*) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum $enum {
            $($($name,)*)*
        }

        $(pub(super) const $table: &[$crate::ops::pipelines::Blocking<$enum>] = &[$(
            $crate::ops::pipelines::Blocking { choice: $enum::$name, sizes: [$height, $width, $depth], cost: $cost },
        )*];)*

        macro_rules! $with {
            ($choice:expr, $element:ty, $kernel:ident $arguments:tt) => {
                match $choice {
                    $($($enum::$name if const { size_of::<$element>() == $bytes } => {
                        $kernel::<$height, $width, $depth, $workgroup>::launch $arguments
                    })*)*
                    _ => unreachable!("a blocking is chosen from its element's table"),
                }
            };
        }
    };
}
pub(crate) use blockings;
