//! What can be done with a block, beyond operators.

use super::axes::{Along, AsAxes, Holds, Joins, SumsWith};
use super::{Block, BlockAxes, OnBlocks};
use crate::element::{Element, Numeric, Real};
use crate::gate::Impossible;
use crate::lang::Call;

/// The second operand of a method of a block of `E` with the axes `Axes`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't meet a block of `{E}` with the axes `{Axes}`",
    label = "expected a number of that type, or a block of it in which each axis is the same span or `One`"
)]
pub trait Beside<E, Axes> {
    type Both;
}

#[diagnostic::do_not_recommend]
impl<E: Element, Axes> Beside<E, Axes> for E {
    type Both = Axes;
}

#[diagnostic::do_not_recommend]
impl<E, Axes: Joins<Other>, Other> Beside<E, Axes> for Block<E, Other> {
    type Both = Axes::Both;
}

/// What a closure gives for one position. The type passes through this, so that a failure leaves it
/// open and causes no other.
#[diagnostic::on_unimplemented(
    message = "this closure must give one element, but gives `{Self}`",
    label = "expected a number or a `bool`",
    note = "the closure can't use blocks; combine those outside it, as in `(a - b).map(..)`"
)]
pub trait OneElement {
    type Is;
}

#[diagnostic::do_not_recommend]
impl<E: Element> OneElement for E {
    type Is = E;
}

// Never applies. Without a rival, rustc would take the type from the impl above before its bound.
#[diagnostic::do_not_recommend]
impl<E, Axes> OneElement for Block<E, Axes>
where
    Self: Impossible,
{
    type Is = E;
}

macro_rules! by_element {
    ($(#[$doc:meta])* $name:ident(), $bound:ident) => {
        $(#[$doc])*
        pub fn $name(self) -> Call<Self, OnBlocks>
        where
            E: $bound,
        {
            Call::NEW
        }
    };
    ($(#[$doc:meta])* $name:ident($argument:ident), $bound:ident) => {
        $(#[$doc])*
        ///
        /// The argument is a block or a number.
        pub fn $name<Other: Beside<E, Axes, Both = Both>, Both>(self, $argument: Other) -> Call<Block<E, Both>, OnBlocks>
        where
            E: $bound,
        {
            let _ = $argument;
            Call::NEW
        }
    };
}

macro_rules! of_floats {
    ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $host:expr;)*) => {
        $(by_element!($(#[$doc])* $name($($argument)?), Real);)*
    };
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<const AXIS: i32>(self) -> Call<Block<E, Axes::Reduced>, OnBlocks<(), AXIS>>
        where
            E: Numeric,
            Axes: Along<AXIS>,
        {
            Call::NEW
        }
    )*};
}

impl<E, Axes> Block<E, Axes> {
    /// A block with `value` in every element.
    pub fn full<Given: AsAxes<Axes = Axes>>(axes: Given, value: E) -> Call<Self, OnBlocks>
    where
        E: Element,
    {
        let _ = (axes, value);
        Call::NEW
    }

    /// A block of what `element` gives for each position's typed indices, which count from the
    /// start of the whole dimension. It runs only for positions that exist.
    pub fn from_fn<Given: AsAxes<Axes = Axes>, F: OneElement<Is = E>>(
        axes: Given,
        element: impl Fn(Axes::Indices) -> F,
    ) -> Call<Self, OnBlocks<E>>
    where
        Axes: BlockAxes,
    {
        let _ = (axes, element);
        Call::NEW
    }

    /// Runs `change` on each element. It may call helpers and read inputs, but not use blocks.
    pub fn map<R: OneElement<Is = F>, F>(
        self,
        change: impl Fn(E) -> R,
    ) -> Call<Block<F, Axes>, OnBlocks<F>> {
        let _ = change;
        Call::NEW
    }

    /// As [`map`](Self::map), with each element's indices as [`from_fn`](Self::from_fn) gives them.
    pub fn map_indexed<R: OneElement<Is = F>, F>(
        self,
        change: impl Fn(E, Axes::Indices) -> R,
    ) -> Call<Block<F, Axes>, OnBlocks<F>>
    where
        Axes: BlockAxes,
    {
        let _ = change;
        Call::NEW
    }

    /// As [`map`](Self::map), with an element of each block. Their axes meet as in arithmetic, and
    /// their element types may differ.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// #[kernel]
    /// fn keep<N>(wanted: &Tensor<bool, (N,)>, #[block(256)] y: &mut Tensor<f32, (N,)>) {
    ///     let wanted = wanted.load(y.spans());
    ///     y.store(y.load().zip_map(wanted, |y, is_wanted| if is_wanted { y } else { 0.0 }));
    /// }
    ///
    /// let device = Device::auto()?;
    /// let mut y = Tensor::from_slice(&device, (2,), &[3.0, 4.0])?;
    /// keep::launch(&Tensor::from_slice(&device, (2,), &[false, true])?, &mut y)?;
    /// assert_eq!(y.to_vec()?, [0.0, 4.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn zip_map<G, Other, Both, R: OneElement<Is = F>, F>(
        self,
        other: Block<G, Other>,
        combine: impl Fn(E, G) -> R,
    ) -> Call<Block<F, Both>, OnBlocks<F>>
    where
        Axes: Joins<Other, Both = Both>,
    {
        let _ = (other, combine);
        Call::NEW
    }

    /// Converts each element as `as` does.
    pub fn cast<F: Element>(self) -> Call<Block<F, Axes>, OnBlocks<F>> {
        Call::NEW
    }

    /// Swaps rows and columns. A block of one axis becomes a column, `(A, One)`.
    pub fn transpose(self) -> Call<Block<E, Axes::Transposed>, OnBlocks>
    where
        Axes: BlockAxes,
    {
        Call::NEW
    }

    /// The matrix product: sums this block's last axis with the first of `other`, which must be the
    /// same span. It sums in `f32`, in no fixed order.
    pub fn dot<Other, Own, Product>(self, other: Other) -> Call<Block<f32, Product>, OnBlocks>
    where
        E: Real,
        Axes: BlockAxes,
        Other: Holds<E, Axes = Own>,
        Own: BlockAxes,
        Own::First: SumsWith<Axes::Last, Axes::Times<Own>, Product = Product>,
    {
        let _ = other;
        Call::NEW
    }

    reductions! {
        /// The sum along an axis, which becomes `One`. Floats are added in no fixed order; `f16`
        /// and `bf16` are added in `f32`, and rounded once.
        sum_along;
        /// The greatest along an axis, which becomes `One`. It ignores NaN, and where there is
        /// nothing else it gives negative infinity or the least integer.
        max_along;
        /// The least along an axis, likewise.
        min_along;
    }

    by_element!(
        /// The greater of the two.
        max(other), Numeric
    );
    by_element!(
        /// The lesser of the two.
        min(other), Numeric
    );
    by_element!(
        /// The magnitude.
        abs(), Numeric
    );

    /// Each element, kept between two numbers.
    pub fn clamp(self, low: E, high: E) -> Call<Self, OnBlocks>
    where
        E: Numeric,
    {
        let _ = (low, high);
        Call::NEW
    }

    /// `self * factor + addend`, as for numbers. Each argument is a block or a number.
    pub fn mul_add<A, B>(self, factor: A, addend: B) -> Call<Self, OnBlocks>
    where
        E: Real,
        A: Beside<E, Axes, Both = Axes>,
        B: Beside<E, Axes, Both = Axes>,
    {
        let _ = (factor, addend);
        Call::NEW
    }

    /// Each element to a whole power.
    pub fn powi(self, exponent: i32) -> Call<Self, OnBlocks>
    where
        E: Real,
    {
        let _ = exponent;
        Call::NEW
    }

    tensor_core_macros::with_functions!(of_floats, host, Float, FloatExt);
}
