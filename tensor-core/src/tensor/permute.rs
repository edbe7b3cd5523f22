//! Reordering all axes at once.

use super::{Strided, Tensor, View, ViewMut};
use crate::shape::{Axis, Dim, Fixed, HasAxis, Shape};

/// Holds if the axes of shape `S` that this tuple lists are all different.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a permutation of the axes of `{S}`",
    label = "name each axis exactly once, counting from 0 or from -1 for the last"
)]
pub trait Permutation<S> {
    /// The shape with its axes in this order.
    type Output: Shape;
    /// For each axis of the result, the axis that it comes from.
    const SOURCES: &'static [usize];

    /// The shape with its axes in this order.
    fn apply(shape: &S) -> Self::Output;
}

/// Holds for two different numbers of axes.
pub trait Differs<Other> {}

macro_rules! differ {
    () => {};
    ($first:literal $($rest:literal)*) => {
        $(
            impl Differs<Fixed<$rest>> for Fixed<$first> {}
            impl Differs<Fixed<$first>> for Fixed<$rest> {}
        )*
        differ!($($rest)*);
    };
}
differ!(0 1 2 3 4 5);

/// Holds for a list of numbers, nested as `(A, (B, ()))`, of which no two are equal.
pub trait Distinct {}
/// Holds for such a list if `N` is not in it.
pub trait Lacks<N> {}

impl Distinct for () {}
impl<First, Rest: Distinct + Lacks<First>> Distinct for (First, Rest) {}
impl<N> Lacks<N> for () {}
impl<N, First: Differs<N>, Rest: Lacks<N>> Lacks<N> for (First, Rest) {}

macro_rules! numbers {
    () => { () };
    ($first:ident $($rest:ident)*) => { (<S as HasAxis<$first>>::Number, numbers!($($rest)*)) };
}

macro_rules! permutations {
    ($($($dim:ident $axis:ident)*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: $(HasAxis<$axis> +)*, $(const $axis: i32),*> Permutation<S> for ($(Axis<$axis>,)*)
        where
            numbers!($($axis)*): Distinct,
        {
            type Output = ($(<S as HasAxis<$axis>>::Dim,)*);
            const SOURCES: &'static [usize] = &[$(<S as HasAxis<$axis>>::INDEX),*];

            fn apply(shape: &S) -> Self::Output {
                ($(HasAxis::<$axis>::dim(shape),)*)
            }
        }

        permutations!(@method ($($dim,)*), ($(Axis<$axis>,)*), [$($dim)*] [$($axis)*]);
    )*};
    (@method $shape:ty, $order:ty, [$($dim:ident)*] [$($axis:ident)*]) => {
        impl<'a, E, R, L, $($dim: Dim),*> View<'a, E, $shape, R, L> {
            /// Reorders the axes: axis `n` of the result is the `n`th one named.
            pub fn permute<$(const $axis: i32),*>(self) -> View<'a, E, <$order as Permutation<$shape>>::Output, R, Strided>
            where
                $order: Permutation<$shape>,
            {
                permuted::<$order, _, _, _, _>(self)
            }
        }

        impl<'a, E, R, L, $($dim: Dim),*> ViewMut<'a, E, $shape, R, L> {
            /// Reorders the axes: axis `n` of the result is the `n`th one named.
            pub fn permute<$(const $axis: i32),*>(self) -> ViewMut<'a, E, <$order as Permutation<$shape>>::Output, R, Strided>
            where
                $order: Permutation<$shape>,
            {
                ViewMut(permuted::<$order, _, _, _, _>(self.0))
            }
        }

        impl<E, R, $($dim: Dim),*> Tensor<E, $shape, R> {
            /// A view with the axes reordered: axis `n` of the result is the `n`th one named.
            pub fn permute<$(const $axis: i32),*>(&self) -> View<'_, E, <$order as Permutation<$shape>>::Output, R, Strided>
            where
                $order: Permutation<$shape>,
            {
                permuted::<$order, _, _, _, _>(self.whole())
            }
        }
    };
}

permutations! {
    D0 A0;
    D0 A0 D1 A1;
    D0 A0 D1 A1 D2 A2;
    D0 A0 D1 A1 D2 A2 D3 A3;
    D0 A0 D1 A1 D2 A2 D3 A3 D4 A4;
    D0 A0 D1 A1 D2 A2 D3 A3 D4 A4 D5 A5;
}

fn permuted<Order: Permutation<S>, E, S: Shape, R, L>(
    view: View<'_, E, S, R, L>,
) -> View<'_, E, Order::Output, R, Strided> {
    let mut strides = view.strides;
    strides
        .iter_mut()
        .zip(Order::SOURCES)
        .for_each(|(stride, &source)| *stride = view.strides[source]);
    view.relaid(Order::apply(&view.shape), view.offset, strides)
}
