//! The methods. Each passes its receiver, as the first argument, to the op of its name.

use super::Methods;
use crate::element::{Integer, Numeric, Real};
use crate::error::Result;
use crate::gate::Check;
use crate::ops::gather::{List, Table};
use crate::ops::moving::{AxisList, Matrices};
use crate::ops::rotary::RotaryShapes;
use crate::ops::statistics::{AfterBatch, PerChannel, Targets};
use crate::ops::{
    AcceptsShape, Associative, BatchNormed, Elementwise, Holds, LinearShapes, Mask, MatmulShapes,
    Order, PadMode, Pairing, Shifts, Weights,
};
use crate::prelude::*;
use crate::shape::{AsIndex, AxesOf, AxisOf, Broadcast, GainsAxis, HasAxis};

/// A row is `name[generics](arguments) -> result where [bounds];`, on a receiver of `E`s with shape `S`
/// and role `R`. The bounds are the op's, so the errors are too.
macro_rules! methods {
    ($(
        $name:ident $([$($generics:tt)*])? ($($argument:ident: $ty:ty),*) -> $result:ty $(where [$($bounds:tt)*])?;
    )*) => {
        impl<E: Element, S: Shape, R: Role> dyn Methods<E, S, R> + '_ {$(
            #[doc = concat!("As [`ops::", stringify!($name), "`](fn@crate::ops::", stringify!($name), ").")]
            #[track_caller]
            pub fn $name<$($($generics)*)?>(&self $(, $argument: $ty)*) -> Result<$result>
            where
                $($($bounds)*)?
            {
                ops::$name(&self.__receiver() $(, $argument)*)
            }
        )*}
    };
}

/// Ops of one tensor, by the bound on its elements and the elements of the result.
macro_rules! unary {
    ($($class:ident -> $out:ty: $($name:ident)*;)*) => {
        methods! { $($($name() -> Tensor<$out, S, R> where [E: $class];)*)* }
    };
}

/// Ops of two tensors that broadcast, likewise.
macro_rules! binary {
    ($($class:ident -> $out:ty: $($name:ident)*;)*) => {
        methods! {$($(
            $name[B, Out](other: &B) -> Tensor<$out, Out>
                where [E: $class, B: AsView<Shape: Broadcast<S, Output = Out>> + Holds<E>];
        )*)*}
    };
}

/// Reductions along some axes, likewise.
macro_rules! reductions {
    ($($class:ident -> $out:ty: $($name:ident)*;)*) => {
        methods! {$($(
            $name[Out](axes: impl AxesOf<S, Without = Out>) -> Tensor<$out, Out> where [E: $class];
        )*)*}
    };
}

unary! {
    Numeric -> E: neg abs sign relu;
    Real -> E: recip sqrt rsqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10 erf;
    Real -> E: sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh;
    Real -> E: floor ceil round round_ties_away trunc fract signum;
    Real -> E: sigmoid silu gelu gelu_tanh fast_sin fast_cos fast_ln fast_recip fast_sqrt;
    Real -> bool: is_nan is_finite is_infinite;
    Integer -> E: bitwise_not;
    Mask -> bool: not;
}

binary! {
    Numeric -> E: add sub mul div rem maximum minimum;
    Real -> E: pow copysign hypot atan2 fast_div fast_pow fast_maximum fast_minimum;
    Integer -> E: bitwise_and bitwise_or bitwise_xor shift_left shift_right;
    Element -> bool: eq ne;
    Numeric -> bool: lt le gt ge;
    Mask -> bool: and or xor;
}

reductions! {
    Numeric -> E: sum prod max min;
    Real -> E: mean logsumexp;
    Mask -> bool: any all;
}

methods! {
    add_scalar(addend: E) -> Tensor<E, S, R> where [E: Numeric];
    mul_scalar(factor: E) -> Tensor<E, S, R> where [E: Numeric];
    div_scalar(divisor: E) -> Tensor<E, S, R> where [E: Numeric];
    pow_scalar(exponent: E) -> Tensor<E, S, R> where [E: Real];
    clamp(low: E, high: E) -> Tensor<E, S, R> where [E: Numeric];
    leaky_relu(slope: E) -> Tensor<E, S, R> where [E: Real];
    map[F: Elementwise<E, Output = Out>, Out](function: F) -> Tensor<Out, S, R>;
    select[A: AsView, B, Out: Shape](then: &A, otherwise: &B) -> Tensor<A::Element, Out>
        where [E: Mask, B: AsView<Shape: Broadcast<A::Shape, Output: Broadcast<S, Output = Out>>> + Holds<A::Element>];

    argmax[Out](axis: impl AxisOf<S, Without = Out>) -> Tensor<u32, Out> where [E: Numeric];
    argmin[Out](axis: impl AxisOf<S, Without = Out>) -> Tensor<u32, Out> where [E: Numeric];
    var[Out](axes: impl AxesOf<S, Without = Out>, correction: usize) -> Tensor<E, Out> where [E: Real];
    softmax(axis: impl AxisOf<S>) -> Tensor<E, S, R> where [E: Real];
    log_softmax(axis: impl AxisOf<S>) -> Tensor<E, S, R> where [E: Real];
    cross_entropy[T](targets: &T) -> Tensor<E, T::Shape> where [T: AsView<Shape: Targets<T::Element, E, S>>];

    layer_norm[G: AsView + Holds<E>, B: AsView + Holds<E>](gain: &G, bias: &B, epsilon: f32) -> Tensor<E, S, R>
        where [E: Real, S: HasAxis<-1>, (S::Last,): AcceptsShape<G::Shape> + AcceptsShape<B::Shape>];
    rms_norm[G: AsView + Holds<E>](gain: &G, epsilon: f32) -> Tensor<E, S, R>
        where [E: Real, S: HasAxis<-1>, (S::Last,): AcceptsShape<G::Shape>];
    batch_norm[C: Dim, M, V, G, B](axis: impl AxisOf<S, Dim = C>, statistics: (&M, &V), gain: &G, bias: &B, epsilon: f32)
        -> Tensor<E, S, R>
        where [
            E: Real,
            M: AsView<Element: Real>,
            V: AsView + Holds<M::Element>,
            G: AsView + Holds<E>,
            B: AsView + Holds<E>,
            B::Shape: PerChannel<C, (M::Shape, V::Shape, G::Shape)>,
        ];
    batch_norm_training[C: Dim, G, B](axis: impl AxisOf<S, Dim = C>, gain: &G, bias: &B, epsilon: f32)
        -> BatchNormed<E, S, R, C>
        where [E: Real, G: AsView + Holds<E>, B: AsView + Holds<E>, B::Shape: PerChannel<C, G::Shape>];
    group_norm[C: Dim, G, B](axis: impl AfterBatch<S, Channels = C>, groups: usize, gain: &G, bias: &B, epsilon: f32)
        -> Tensor<E, S, R>
        where [E: Real, G: AsView + Holds<E>, B: AsView + Holds<E>, B::Shape: PerChannel<C, G::Shape>];

    gather[I, Width: Dim, Out: Shape](indices: &I) -> Tensor<E, Out, R>
        where [S: Table<I::Element, Width = Width>, I: AsView<Shape: GainsAxis<-1, Gained<Width> = Out>>];
    index_select[A, I: AsView, D: Dim, Out: Shape](axis: A, indices: &I) -> Tensor<E, Out, R>
        where [A: AxisOf<S, With<D> = Out>, I::Shape: List<I::Element, Dim = D>];
    roll[By: Shifts<Axes, S>, Axes](shifts: By, axes: Axes) -> Tensor<E, S, R>;
    flip(axes: impl AxisList<S>) -> Tensor<E, S, R>;
    pad[Each, Out: Shape](axes: impl AxisList<S, Resized = Out, Each<(usize, usize)> = Each>, amounts: Each, mode: PadMode<E>)
        -> Tensor<E, Out, R>;
    tile[Each, Out: Shape](axes: impl AxisList<S, Resized = Out, Each<usize> = Each>, counts: Each) -> Tensor<E, Out, R>;
    tril(diagonal: impl AsIndex) -> Tensor<E, S, R> where [S: Matrices];
    triu(diagonal: impl AsIndex) -> Tensor<E, S, R> where [S: Matrices];

    sort(axis: impl AxisOf<S>, order: Order) -> (Tensor<E, S, R>, Tensor<u32, S>) where [E: Numeric];
    argsort(axis: impl AxisOf<S>, order: Order) -> Tensor<u32, S> where [E: Numeric];
    top_k[K: Dim, Out: Shape](axis: impl AxisOf<S, With<K> = Out>, k: K, order: Order)
        -> (Tensor<E, Out, R>, Tensor<u32, Out>) where [E: Numeric];
    cumsum(axis: impl AxisOf<S>) -> Tensor<E, S, R> where [E: Numeric];
    cumprod(axis: impl AxisOf<S>) -> Tensor<E, S, R> where [E: Numeric];
    scan(axis: impl AxisOf<S>, op: impl Associative<E>) -> Tensor<E, S, R>;

    matmul[B: AsView + Holds<E>, Out: Shape](other: &B) -> Tensor<E, Out>
        where [E: Real, S: MatmulShapes<B::Shape, Product = Out>];
    linear[W: AsView + Holds<E>, B: AsView + Holds<E>, Out: Shape](weight: &W, bias: &B) -> Tensor<E, Out, W::Role>
        where [E: Real, S: LinearShapes<W::Shape, Product = Out>, (Out::Last,): AcceptsShape<B::Shape>];
    project[W: Weights, Out: Shape](weight: &W) -> Tensor<E, Out, W::Role>
        where [E: Real, S: LinearShapes<W::Shape, Product = Out>];
    rotary[P: AsView + Holds<u32>, T: AsView + Holds<f32>](positions: &P, frequencies: &T, pairing: Pairing)
        -> Tensor<E, S, R>
        where [E: Real, Check: RotaryShapes<S, P::Shape, T::Shape>];
}
