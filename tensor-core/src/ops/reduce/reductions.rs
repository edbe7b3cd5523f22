//! What each reduction keeps, and how two of its states merge.

use crate::element::Numeric;
use crate::ops::elementwise::{larger, smaller};
use crate::prelude::*;

/// A reduction of values of type `W`. States may merge in any order.
#[device_fn]
pub trait Reduction<W: Numeric> {
    type State: DeviceValue + Copy;
    type Output: Numeric;

    /// The state of no elements.
    fn empty() -> Self::State;
    /// The state of the element at `place`. Past the end of a row `value` is zero, and it doesn't exist.
    fn of(value: W, place: u32, exists: bool) -> Self::State;
    fn merge(a: Self::State, b: Self::State) -> Self::State;
    /// The result. Only a mean uses `divisor`.
    fn finish(state: Self::State, divisor: f32) -> Self::Output;
}

pub struct Sum<const IS_MEAN: bool>;

#[device_fn]
impl<W: Numeric, const IS_MEAN: bool> Reduction<W> for Sum<IS_MEAN> {
    type State = W;
    type Output = W;

    fn empty() -> W {
        W::ZERO
    }

    fn of(value: W, _place: u32, _exists: bool) -> W {
        value
    }

    fn merge(a: W, b: W) -> W {
        a + b
    }

    fn finish(total: W, divisor: f32) -> W {
        if IS_MEAN {
            total / W::from_f32(divisor)
        } else {
            total
        }
    }
}

pub struct Product;

#[device_fn]
impl<W: Numeric> Reduction<W> for Product {
    type State = W;
    type Output = W;

    fn empty() -> W {
        W::ONE
    }

    fn of(value: W, _place: u32, exists: bool) -> W {
        select(exists, value, W::ONE)
    }

    fn merge(a: W, b: W) -> W {
        a * b
    }

    fn finish(product: W, _divisor: f32) -> W {
        product
    }
}

/// 1 if any value is not zero, or if all are not, and else 0.
pub struct Truth<const NEEDS_ALL: bool>;

#[device_fn]
impl<const NEEDS_ALL: bool> Reduction<u32> for Truth<NEEDS_ALL> {
    type State = u32;
    type Output = u32;

    fn empty() -> u32 {
        NEEDS_ALL as u32
    }

    fn of(value: u32, _place: u32, exists: bool) -> u32 {
        select(exists, value != 0, NEEDS_ALL) as u32
    }

    fn merge(a: u32, b: u32) -> u32 {
        if NEEDS_ALL { a & b } else { a | b }
    }

    fn finish(truth: u32, _divisor: f32) -> u32 {
        truth
    }
}

/// The largest or smallest value, or NaN if there is one.
pub struct Extreme<const IS_MAX: bool>;

#[device_fn]
impl<W: Numeric, const IS_MAX: bool> Reduction<W> for Extreme<IS_MAX> {
    type State = W;
    type Output = W;

    fn empty() -> W {
        worst::<W, IS_MAX>()
    }

    fn of(value: W, _place: u32, exists: bool) -> W {
        select(exists, value, worst::<W, IS_MAX>())
    }

    fn merge(a: W, b: W) -> W {
        if IS_MAX { larger(a, b) } else { smaller(a, b) }
    }

    fn finish(best: W, _divisor: f32) -> W {
        best
    }
}

/// The first place that holds the [`Extreme`].
pub struct PlaceOfExtreme<const IS_MAX: bool>;

#[device_fn]
impl<W: Numeric, const IS_MAX: bool> Reduction<W> for PlaceOfExtreme<IS_MAX> {
    type State = (W, u32);
    type Output = u32;

    fn empty() -> (W, u32) {
        (worst::<W, IS_MAX>(), u32::MAX)
    }

    // A place past the end comes after every real one, so it loses any tie.
    fn of(value: W, place: u32, exists: bool) -> (W, u32) {
        (select(exists, value, worst::<W, IS_MAX>()), place)
    }

    fn merge((a, a_place): (W, u32), (b, b_place): (W, u32)) -> (W, u32) {
        let a_wins = beats::<W, IS_MAX>(a, b) | (!beats::<W, IS_MAX>(b, a) & (a_place < b_place));
        (select(a_wins, a, b), select(a_wins, a_place, b_place))
    }

    fn finish((_, place): (W, u32), _divisor: f32) -> u32 {
        place
    }
}

#[device_fn]
fn worst<W: Numeric, const IS_MAX: bool>() -> W {
    if IS_MAX { W::LOWEST } else { W::HIGHEST }
}

/// NaN beats every number, as in PyTorch.
#[device_fn]
fn beats<W: Numeric, const IS_MAX: bool>(a: W, b: W) -> bool {
    let is_better = if IS_MAX { a > b } else { a < b };
    is_better | (a.is_nan() & !b.is_nan())
}
