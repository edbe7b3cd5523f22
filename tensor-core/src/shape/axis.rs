//! Axes checked at compile time, and the shapes that adding or removing one gives.

use super::{Dim, Fixed, Lanes, Shape};

/// A shape that has axis `AXIS`. Negative axes count from the end.
///
/// ```
/// use tensor_core::{HasAxis, prelude::*};
///
/// dims!(Batch, Seq);
/// assert_eq!(HasAxis::<-1>::dim(&(Batch(2), Seq(5))), Seq(5));
/// ```
#[diagnostic::on_unimplemented(
    message = "shape `{Self}` has no axis {AXIS}",
    label = "axes count from 0, or from -1 for the last"
)]
pub trait HasAxis<const AXIS: i32>: Shape {
    /// The axis, counted from 0.
    const INDEX: usize;
    /// The axis's dimension.
    type Dim: Dim;
    /// This shape without the axis.
    type Without: Shape;
    /// This shape with `D` in place of the axis's dimension.
    type With<D: Dim>: Shape;
    /// `L` for the innermost axis, and single elements for the others.
    #[doc(hidden)]
    type Lanes<L>;
    /// [`INDEX`](Self::INDEX) as a type.
    #[doc(hidden)]
    type Number;
    /// `Yes` for the innermost axis, and `No` for the others. It picks the layout that `at` gives.
    type IfLast<Yes, No>;
    /// This tuple with `Outer` and `Inner` in place of the axis's dimension.
    type Split<Outer: Dim, Inner: Dim>;

    /// The axis's dimension.
    fn dim(&self) -> Self::Dim;
    /// This shape without the axis.
    fn without(&self) -> Self::Without;
    /// This shape with `dim` in place of the axis's dimension.
    fn with<D: Dim>(&self, dim: D) -> Self::With<D>;
}

/// A shape that has axis `AXIS` and another after it.
#[diagnostic::on_unimplemented(
    message = "shape `{Self}` has no axis {AXIS} with another after it",
    label = "name the outer of the two axes"
)]
pub trait HasAxisPair<const AXIS: i32>: HasAxis<AXIS> {
    /// This shape with `D` in place of both axes.
    type Merged<D: Dim>: Shape;
    /// The dimension of the inner axis.
    #[doc(hidden)]
    type Next: Dim;
}

/// A shape that can take one more axis, which becomes axis `AXIS` of the result.
#[diagnostic::on_unimplemented(
    message = "shape `{Self}` can't gain an axis at {AXIS}",
    label = "the new axis is counted in the result, whose rank is at most 6"
)]
pub trait GainsAxis<const AXIS: i32>: Shape {
    /// The new axis, counted from 0.
    const NEW_INDEX: usize;
    /// This shape with the new axis, of dimension `D`.
    type Gained<D: Dim>: Shape;

    /// This shape with the new axis.
    fn gained<D: Dim>(&self, dim: D) -> Self::Gained<D>;
}

/// Implements the traits above for each axis of a tuple in turn, under both of its numbers.
macro_rules! axes {
    ([$($before:ident $b:tt)*]) => {};
    ([$($before:ident $b:tt)*] $dim:ident $index:tt $from_end:literal $($after:ident $a:tt $e:literal)*) => {
        axes!(@one $index, [$($before $b)*] $dim $index [$($after $a)*]);
        axes!(@one { -$from_end }, [$($before $b)*] $dim $index [$($after $a)*]);
        axes!([$($before $b)* $dim $index] $($after $a $e)*);
    };
    (@if_last [] $yes:ty, $no:ty) => { $yes };
    (@if_last [$($after:ident)+] $yes:ty, $no:ty) => { $no };
    (@pair $axis:tt, [$($before:ident)*] $dim:ident []) => {};
    (@pair $axis:tt, [$($before:ident)*] $dim:ident [$next:ident $($after:ident)*]) => {
        #[diagnostic::do_not_recommend]
        impl<$($before: Dim,)* $dim: Dim, $next: Dim, $($after: Dim),*> HasAxisPair<$axis>
            for ($($before,)* $dim, $next, $($after),*)
        {
            type Merged<New: Dim> = ($($before,)* New, $($after,)*);
            type Next = $next;
        }
    };
    (@one $axis:tt, [$($before:ident $b:tt)*] $dim:ident $index:tt [$($after:ident $a:tt)*]) => {
        axes!(@pair $axis, [$($before)*] $dim [$($after)*]);

        #[diagnostic::do_not_recommend]
        impl<$($before: Dim,)* $($after: Dim),*> GainsAxis<$axis> for ($($before,)* $($after,)*) {
            const NEW_INDEX: usize = $index;
            type Gained<New: Dim> = ($($before,)* New, $($after,)*);

            #[allow(non_snake_case)]
            fn gained<New: Dim>(&self, dim: New) -> Self::Gained<New> {
                let ($($before,)* $($after,)*) = *self;
                ($($before,)* dim, $($after,)*)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($before: Dim,)* $dim: Dim, $($after: Dim),*> HasAxis<$axis> for ($($before,)* $dim, $($after),*) {
            const INDEX: usize = $index;
            type Dim = $dim;
            type Without = ($($before,)* $($after,)*);
            type With<New: Dim> = ($($before,)* New, $($after,)*);
            type Lanes<L> = axes!(@if_last [$($after)*] L, Lanes<1>);
            type Number = Fixed<$index>;
            type IfLast<Yes, No> = axes!(@if_last [$($after)*] Yes, No);
            type Split<Outer: Dim, Inner: Dim> = ($($before,)* Outer, Inner, $($after,)*);

            fn dim(&self) -> $dim {
                self.$index
            }

            #[allow(clippy::unused_unit)]
            fn without(&self) -> Self::Without {
                ($(self.$b,)* $(self.$a,)*)
            }

            fn with<New: Dim>(&self, dim: New) -> Self::With<New> {
                ($(self.$b,)* dim, $(self.$a,)*)
            }
        }
    };
}

axes!([] A 0 1);
axes!([] A 0 2 B 1 1);
axes!([] A 0 3 B 1 2 C 2 1);
axes!([] A 0 4 B 1 3 C 2 2 D 3 1);
axes!([] A 0 5 B 1 4 C 2 3 D 3 2 E 4 1);
axes!([] A 0 6 B 1 5 C 2 4 D 3 3 E 4 2 F 5 1);
