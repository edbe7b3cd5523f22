//! Lines: several neighbouring elements, moved and computed together.

use super::Call;
use super::hidden::Method;
use super::value::{DeviceValue, Form, TooLarge, Unread, Words};
use crate::element::{Element, F64, Integer, Numeric, Real};
use crate::gate::{Member, Pass, class};
use crate::shape::Lanes;

/// `L` neighbouring elements of a tensor's innermost axis, where `L` is 1, 2, 4 or 8.
///
/// Lines exist only in kernels: for a `Tensor<Line<F, L>, _>` the caller passes a tensor of `F`.
/// Operators and maths work lane by lane. A literal fills every lane, and so does a number beside
/// an operator; elsewhere, use [`splat`](InKernel::splat). `line[i]` is one lane.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn lengths<M>(x: &Tensor<Line<f32, 2>, (M, Fixed<2>)>, #[each] y: &mut Tensor<f32, (M,)>) {
///     let (m,) = y.index();
///     let point = x[(m, 0)];
///     y.write(point.dot(point).sqrt());
/// }
///
/// let device = Device::cpu();
/// let x = Tensor::from_slice(&device, (1, Fixed::<2>), &[3.0, 4.0])?;
/// let mut y = Tensor::zeros(&device, (1,))?;
/// lengths::launch(&x, &mut y)?;
/// assert_eq!(y.to_vec()?, [5.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Line<T, const L: usize>(pub(super) [T; L]);

/// A line size that exists. Code that is generic over the size, and launches with it, states the
/// bound `Lanes<L>: SupportedLine`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a supported line size",
    label = "use 1, 2, 4 or 8"
)]
pub trait SupportedLine: Member<class::Line, Ok = Pass> {}

macro_rules! supported {
    ($($size:literal)*) => {$(
        impl Member<class::Line> for Lanes<$size> {
            type Ok = Pass;
        }

        #[diagnostic::do_not_recommend]
        impl SupportedLine for Lanes<$size> {}
    )*};
}
supported!(1 2 4 8);

/// Keeps [`Item`] to the types below.
pub trait Sealed {}

#[diagnostic::do_not_recommend]
impl<T: Element> Sealed for T {}
#[diagnostic::do_not_recommend]
impl Sealed for f64 {}
#[diagnostic::do_not_recommend]
impl<T: Element, const L: usize> Sealed for Line<T, L> {}

/// An element or a [`Line`] of elements: what a tensor holds, seen from a kernel.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an element nor a line",
    label = "expected a number, a bool, or a `Line` of them"
)]
pub trait Item: Sealed + DeviceValue + Copy {
    /// The element type.
    type Element: Element;
    /// The number of lanes, as a [`Lanes`].
    type Lanes;
}

#[diagnostic::do_not_recommend]
impl<T: Element> Item for T {
    type Element = T;
    type Lanes = Lanes<1>;
}

#[diagnostic::do_not_recommend]
impl Item for f64 {
    type Element = F64;
    type Lanes = Lanes<1>;
}

#[diagnostic::do_not_recommend]
impl<T: Element, const L: usize> Item for Line<T, L> {
    type Element = T;
    type Lanes = Lanes<L>;
}

#[diagnostic::do_not_recommend]
impl<T: Element, const L: usize> DeviceValue for Line<T, L> {
    fn __form() -> Form {
        Form::Line(T::TYPE, L)
    }

    fn __encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        self.0.__encode(words)
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        DeviceValue::__decode(words).map(Self)
    }
}

/// Methods that every element has inside a kernel.
pub trait InKernel: Element {
    /// A line with this value in every lane.
    fn splat<const L: usize>(self) -> Call<Line<Self, L>, Method<Line<Self, L>>> {
        Call::NEW
    }
}

impl<T: Element> InKernel for T {}

/// Declares methods that the compiler implements.
macro_rules! methods {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(self $(, $argument: $ty)*) -> Call<$result> {
            $(let _ = $argument;)*
            Call::NEW
        }
    )*};
}

/// Declares methods that apply the element's method of the same name to each lane.
macro_rules! lane_by_lane {
    ($($name:ident($($argument:ident),*))*) => {
        methods! {$(
            #[doc = concat!("`", stringify!($name), "`, lane by lane.")]
            fn $name($($argument: Self),*) -> Self;
        )*}
    };
}

macro_rules! float_functions {
    ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $host:expr;)*) => {
        lane_by_lane! { $($name($($argument)?))* }
    };
}

impl<T: Element, const L: usize> Line<T, L> {
    /// A line with `value` in every lane.
    pub fn splat(value: T) -> Call<Self, Method<Self>> {
        let _ = value;
        Call::NEW
    }

    /// A line of these lanes.
    pub fn from_array(lanes: [T; L]) -> Call<Self> {
        let _ = lanes;
        Call::NEW
    }

    /// Converts each lane as `as` does.
    pub fn cast<U: Element>(self) -> Call<Line<U, L>, Method<U>> {
        Call::NEW
    }

    methods! {
        /// The lanes.
        fn to_array() -> [T; L];
        /// Which lanes equal those of `other`.
        fn lanes_eq(other: Self) -> Line<bool, L>;
        /// Which lanes differ from those of `other`.
        fn lanes_ne(other: Self) -> Line<bool, L>;
        /// Which lanes are below those of `other`.
        fn lanes_lt(other: Self) -> Line<bool, L>;
        /// Which lanes are at most those of `other`.
        fn lanes_le(other: Self) -> Line<bool, L>;
        /// Which lanes are above those of `other`.
        fn lanes_gt(other: Self) -> Line<bool, L>;
        /// Which lanes are at least those of `other`.
        fn lanes_ge(other: Self) -> Line<bool, L>;
    }
}

impl<const L: usize> Line<bool, L> {
    methods! {
        /// Whether any lane is true.
        fn any() -> bool;
        /// Whether every lane is true.
        fn all() -> bool;
    }
}

impl<T: Numeric, const L: usize> Line<T, L> {
    methods! {
        /// The sum of the lanes.
        fn sum() -> T;
        /// The sum of the lanes' products.
        fn dot(other: Self) -> T;
        /// The largest lane, passing over NaN.
        fn max_lane() -> T;
        /// The smallest lane, passing over NaN.
        fn min_lane() -> T;
        /// Which lanes are NaN.
        fn is_nan() -> Line<bool, L>;
    }

    lane_by_lane! { min(other) max(other) clamp(low, high) abs() }
}

impl<T: Real, const L: usize> Line<T, L> {
    tensor_core_macros::with_functions!(float_functions, host, Float);

    lane_by_lane! { mul_add(factor, addend) }

    methods! {
        /// `powi`, lane by lane.
        fn powi(exponent: i32) -> Self;
        /// The sines and the cosines.
        fn sin_cos() -> (Self, Self);
        /// Which lanes are neither infinite nor NaN.
        fn is_finite() -> Line<bool, L>;
        /// Which lanes are infinite.
        fn is_infinite() -> Line<bool, L>;
    }
}

impl<T: Integer, const L: usize> Line<T, L> {
    lane_by_lane! {
        wrapping_add(other) wrapping_sub(other) wrapping_mul(other) wrapping_neg() saturating_add(other)
        saturating_sub(other) div_euclid(divisor) rem_euclid(divisor) reverse_bits()
    }

    methods! {
        /// `count_ones`, lane by lane.
        fn count_ones() -> Line<u32, L>;
        /// `rotate_left`, lane by lane.
        fn rotate_left(count: u32) -> Self;
        /// `rotate_right`, lane by lane.
        fn rotate_right(count: u32) -> Self;
    }
}
