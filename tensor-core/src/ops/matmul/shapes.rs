//! Which shapes can be multiplied, and the shapes of their products.

use crate::prelude::*;

/// The left shape of a matrix product whose right shape is `Right`.
#[diagnostic::on_unimplemented(
    message = "a matrix of shape `{Self}` can't be multiplied by one of shape `{Right}`",
    label = "expected `(.., M, K)` times `(K, N)` or `(.., K, N)`",
    note = "the inner dimensions must have one type; `transpose` swaps axes without a copy, and `with_dims` renames them"
)]
pub trait MatmulShapes<Right>: Shape {
    /// The product's shape.
    type Product: Shape;
    #[doc(hidden)]
    fn product(self, right: Right) -> Self::Product;
}

/// The shape of the input to a linear projection whose weight has shape `Weight`.
#[diagnostic::on_unimplemented(
    message = "a weight of shape `{Weight}` can't project an input of shape `{Self}`",
    label = "expected an input `(.., In)` and a weight `(Out, In)`",
    note = "`transpose` swaps axes without a copy, and `with_dims` renames them"
)]
pub trait LinearShapes<Weight>: Shape {
    /// The result's shape.
    type Product: Shape;
    #[doc(hidden)]
    fn projected(self, weight: Weight) -> Self::Product;
}

macro_rules! products {
    ($([$($batch:ident $axis:tt)*] $rows:tt: $([$($shared:ident)*] $columns:tt),*;)*) => {$(
        products!(@left [$($batch $axis)*] $rows: $([$($shared)*] $columns),*);
    )*};
    (@left $left:tt $rows:tt: $($right:tt $columns:tt),*) => {$(products!(@one $left $rows $right $columns);)*};
    (@one [$($batch:ident $axis:tt)*] $rows:tt [$($shared:ident)*] $columns:tt) => {
        #[diagnostic::do_not_recommend]
        impl<$($batch: Dim,)* M: Dim, K: Dim, N: Dim> MatmulShapes<($($shared,)* K, N)> for ($($batch,)* M, K) {
            type Product = ($($batch,)* M, N);

            fn product(self, right: ($($shared,)* K, N)) -> Self::Product {
                ($(self.$axis,)* self.$rows, right.$columns)
            }
        }
    };
}

products! {
    [] 0: [] 1;
    [A 0] 1: [] 1, [A] 2;
    [A 0 B 1] 2: [] 1, [A B] 3;
    [A 0 B 1 C 2] 3: [] 1, [A B C] 4;
    [A 0 B 1 C 2 D 3] 4: [] 1, [A B C D] 5;
}

macro_rules! projections {
    ($([$($leading:ident $axis:tt)*])*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($leading: Dim,)* In: Dim, Out: Dim> LinearShapes<(Out, In)> for ($($leading,)* In,) {
            type Product = ($($leading,)* Out,);

            fn projected(self, weight: (Out, In)) -> Self::Product {
                ($(self.$axis,)* weight.0,)
            }
        }
    )*};
}

projections!([] [A 0] [A 0 B 1] [A 0 B 1 C 2] [A 0 B 1 C 2 D 3] [A 0 B 1 C 2 D 3 E 4]);

/// Keeps the checks open until rustc has seen the second shape, which it would otherwise infer.
macro_rules! decoys {
    ($($decoy:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Shape> MatmulShapes<crate::gate::$decoy> for S {
            type Product = ();

            fn product(self, _: crate::gate::$decoy) {}
        }

        #[diagnostic::do_not_recommend]
        impl<S: Shape> LinearShapes<crate::gate::$decoy> for S {
            type Product = ();

            fn projected(self, _: crate::gate::$decoy) {}
        }
    )*};
}

decoys!(Never Pass);
