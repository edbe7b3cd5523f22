//! The shapes that swapping two axes gives.
//!
//! Every pair has an impl of its own. One built on `HasAxis` would report a missing axis twice.

use super::{Dim, Shape};

/// A shape that has axes `A` and `B`, which a transpose swaps.
#[diagnostic::on_unimplemented(
    message = "shape `{Self}` doesn't have both axis {A} and axis {B}",
    label = "axes count from 0, or from -1 for the last"
)]
pub trait HasAxes<const A: i32, const B: i32>: Shape {
    /// The two axes, counted from 0.
    const INDICES: (usize, usize);
    /// This shape with the two swapped.
    type Swapped: Shape;

    /// This shape with the two swapped.
    fn swapped(&self) -> Self::Swapped;
}

macro_rules! swaps {
    // Takes each axis in turn as the outer one.
    ([$($before:ident)*]) => {};
    ([$($before:ident)*] $dim:ident $index:tt $from_end:tt $($after:ident $a:tt $e:tt)*) => {
        swaps!(@numbers ($index $from_end) ($index $from_end) [$($before)* $dim $($after)*] [$($before)* $dim $($after)*]);
        swaps!(@inner [$($before)*] $dim ($index $from_end) [] $($after $a $e)*);
        swaps!([$($before)* $dim] $($after $a $e)*);
    };
    // Takes each later axis as the inner one.
    (@inner $before:tt $outer:ident $numbers:tt $between:tt) => {};
    (@inner [$($before:ident)*] $outer:ident $numbers:tt [$($between:ident)*]
        $dim:ident $index:tt $from_end:tt $($after:ident $a:tt $e:tt)*
    ) => {
        swaps!(@orders $numbers ($index $from_end)
            [$($before)* $outer $($between)* $dim $($after)*] [$($before)* $dim $($between)* $outer $($after)*]);
        swaps!(@inner [$($before)*] $outer $numbers [$($between)* $dim] $($after $a $e)*);
    };
    (@orders $a:tt $b:tt $from:tt $to:tt) => {
        swaps!(@numbers $a $b $from $to);
        swaps!(@numbers $b $a $from $to);
    };
    (@numbers ($a:tt $a_from_end:tt) ($b:tt $b_from_end:tt) $from:tt $to:tt) => {
        swaps!(@one $a, $b, ($a, $b) $from $to);
        swaps!(@one $a, { -$b_from_end }, ($a, $b) $from $to);
        swaps!(@one { -$a_from_end }, $b, ($a, $b) $from $to);
        swaps!(@one { -$a_from_end }, { -$b_from_end }, ($a, $b) $from $to);
    };
    (@one $a:tt, $b:tt, $indices:tt [$($from:ident)*] [$($to:ident)*]) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($from: Dim),*> HasAxes<$a, $b> for ($($from,)*) {
            const INDICES: (usize, usize) = $indices;
            type Swapped = ($($to,)*);

            #[allow(non_snake_case)]
            fn swapped(&self) -> Self::Swapped {
                let ($($from,)*) = *self;
                ($($to,)*)
            }
        }
    };
}

swaps!([] A 0 1);
swaps!([] A 0 2 B 1 1);
swaps!([] A 0 3 B 1 2 C 2 1);
swaps!([] A 0 4 B 1 3 C 2 2 D 3 1);
swaps!([] A 0 5 B 1 4 C 2 3 D 3 2 E 4 1);
swaps!([] A 0 6 B 1 5 C 2 4 D 3 3 E 4 2 F 5 1);
