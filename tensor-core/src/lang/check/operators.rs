//! Operators, casts and ranges.

use std::marker::PhantomData;
use std::num::Wrapping;

use super::{Probe, unreached};
use crate::element::{Element, F64, Int, Integer, Numeric, Real};
use crate::gate::{Check, Impossible, Never};
use crate::lang::hidden::{Library, Typed};
use crate::lang::{Line, Steps};
use crate::shape::Idx;

/// Both operands have one type. Its single impl lets either side settle the other.
#[diagnostic::on_unimplemented(
    message = "this operator can't combine `{Left}` with `{Right}`",
    label = "convert a number with `as`, or a line with `.cast()`",
    note = "an operator of your own type needs `#[device_fn]` on its `impl`"
)]
pub trait Combine<Left, Right, Mute> {
    type Both;
}

#[diagnostic::do_not_recommend]
impl<T, Mute> Combine<T, T, Mute> for Check {
    type Both = T;
}

// Never applies. rustc would explain a lone impl at length.
#[diagnostic::do_not_recommend]
impl<T, Mute> Combine<[T; 0], Never, Mute> for Check
where
    [T; 0]: Impossible,
{
    type Both = Never;
}

/// Declares a class of operand types: those with a bound, some more, and maybe lines and `Wrapping`s.
macro_rules! operands {
    ($(
        $class:ident($message:literal, $label:literal $(, $note:literal)?): $bound:ident, [$($ty:ty),*] $(, $line:ident $wrapping:ident)?;
    )*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $label $(, note = $note)?)]
        pub trait $class<Mute = ()> {}

        #[diagnostic::do_not_recommend]
        impl<T: $bound, Mute> $class<Mute> for T {}

        $(
            #[diagnostic::do_not_recommend]
            impl<Mute> $class<Mute> for $ty {}
        )*

        $(
            #[diagnostic::do_not_recommend]
            impl<T: $class, const L: usize, Mute> $class<Mute> for $line<T, L> {}
            #[diagnostic::do_not_recommend]
            impl<T: Integer, Mute> $class<Mute> for $wrapping<T> {}
        )?
    )*};
}

operands! {
    Computes("kernels have no arithmetic on `{Self}`", "convert to a number with `as`; a type parameter needs the bound `Float` or `Number`", "an operator of your own type needs `#[device_fn]` on its `impl`"):
        Numeric, [usize, isize, u128, i128, f64], Line Wrapping;
    HasBits("kernels have no bit operators on `{Self}`", "expected an integer or a bool"): Integer, [usize, isize, u128, i128, bool], Line Wrapping;
    Shifts("kernels can't shift `{Self}`", "expected an integer"): Integer, [usize, isize, u128, i128], Line Wrapping;
    Negates("`{Self}` can't be negated", "expected a float or a signed integer; to give an index a signed offset, write `i as i32 + offset`"): Real, [i32, i8, i16, i64, isize, i128, f64, F64], Line Wrapping;
    Compares("kernels can't compare `{Self}` with an operator", "expected numbers; your own type needs `#[derive(PartialEq)]` for `==`, and `#[derive(PartialOrd, DeviceValue)]` for `<`", "for lines, choose lane by lane with `select(a.lanes_gt(b), then, otherwise)`"):
        Element, [usize, isize, u128, i128, f64, char];
    Counts("a range can't count in `{Self}`", "expected an integer of up to 64 bits; convert the ends with `as`"): Int, [usize, isize, u8, i8, u16, i16, u64, i64];
    CastsFrom("`as` can't convert `{Self}`", "`as` converts single numbers; a line has `.cast()`, and an enum needs `#[derive(DeviceValue)]`"): Element, [usize, isize, u128, i128, f64, char];
}

#[diagnostic::do_not_recommend]
impl<D, L> CastsFrom for Idx<D, L> {}
#[diagnostic::do_not_recommend]
impl CastsFrom for std::cmp::Ordering {}
#[diagnostic::do_not_recommend]
impl<T: Integer, Mute> Compares<Mute> for Wrapping<T> {}

/// The two sides of an operator that has no meaning. rustc has both types before it compares them, so the error is ours.
///
/// `Mute` is an opaque type, which keeps rustc from suggesting these traits as bounds.
pub struct Operands<Left, Right, Mute>(PhantomData<(Left, Right, Mute)>);

impl<Left, Right, Mute> Operands<Left, Right, Mute> {
    pub fn arithmetic<T: Computes<Mute>>(&self, _: Probe<Library>) -> T
    where
        Check: Combine<Left, Right, Mute, Both = T>,
    {
        unreached()
    }

    pub fn assign_arithmetic<T: Computes<Mute>>(&self, _: Probe<Library>)
    where
        Check: Combine<Left, Right, Mute, Both = T>,
    {
    }

    pub fn bitwise<T: HasBits<Mute>>(&self, _: Probe<Library>) -> T
    where
        Check: Combine<Left, Right, Mute, Both = T>,
    {
        unreached()
    }

    pub fn assign_bitwise<T: HasBits<Mute>>(&self, _: Probe<Library>)
    where
        Check: Combine<Left, Right, Mute, Both = T>,
    {
    }

    pub fn compare<T: Compares>(&self, _: Probe<Library>) -> bool
    where
        Check: Combine<Left, Right, Mute, Both = T>,
    {
        unreached()
    }

    pub fn range<T: Counts>(&self, _: Probe<Library>) -> Steps<T>
    where
        Check: Combine<Left, Right, Mute, Both = T>,
    {
        unreached()
    }

    pub fn negate(&self, _: Probe<Library>) -> Left
    where
        Left: Negates,
    {
        unreached()
    }

    pub fn not(&self, _: Probe<Library>) -> Left
    where
        Left: HasBits,
    {
        unreached()
    }

    pub fn shift(&self, _: Probe<Library>) -> Left
    where
        Left: Shifts,
        Right: ShiftCount<Left>,
    {
        unreached()
    }

    pub fn assign_shift(&self, _: Probe<Library>)
    where
        Left: Shifts,
        Right: ShiftCount<Left>,
    {
    }
}

/// What a value of type `T` can be shifted by.
#[diagnostic::on_unimplemented(
    message = "`{T}` can't be shifted by `{Self}`",
    label = "expected an integer"
)]
pub trait ShiftCount<T> {}

#[diagnostic::do_not_recommend]
impl<T, Count: Integer> ShiftCount<T> for Count {}
#[diagnostic::do_not_recommend]
impl<T, Count: Integer, const L: usize> ShiftCount<Line<T, L>> for Line<Count, L> {}

pub fn negate<T: Negates>(_: T) -> T {
    unreached()
}

#[diagnostic::on_unimplemented(
    message = "kernels can't convert to `{Self}`",
    label = "expected a float, an integer or `char`"
)]
pub trait CastsTo {
    type Finding;
}

#[diagnostic::do_not_recommend]
impl<T: Element> CastsTo for T {
    type Finding = Typed<T>;
}

macro_rules! casts_to {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl CastsTo for $ty {
            type Finding = Typed<Self>;
        }
    )*};
}
casts_to!(f64, char, u128, i128);

pub fn cast<T: CastsTo>(_: Probe<T::Finding>, _: impl CastsFrom) -> T {
    unreached()
}
