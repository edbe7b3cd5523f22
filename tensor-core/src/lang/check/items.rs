//! A number or a line whose type must be a tensor's or another line's.
//!
//! rustc's own "mismatched types" can't say how to turn the one into the other. It picks no impl
//! while `Self` is unknown, so the place settles the expected type, never the value.

use super::unreached;
use crate::gate::{Impossible, Never, Pass};

macro_rules! expectations {
    ($($name:ident($label:literal);)*) => {$(
        #[diagnostic::on_unimplemented(message = "expected `{Self}`, found `{Found}`", label = $label)]
        pub trait $name<Found, Gate> {}

        #[diagnostic::do_not_recommend]
        impl<T> $name<T, Pass> for T {}
        // Never applies. rustc would explain a lone impl at length.
        #[diagnostic::do_not_recommend]
        impl<T> $name<Never, Never> for [T; 0] where [T; 0]: Impossible {}
    )*};
}

expectations! {
    SameNumber("convert a number with `as`, or make a number of a line with `.sum()` or `line[i]`");
    SameLine("make a line of a scalar with `.splat()`, or convert a line with `.cast()`");
}

pub fn number<Found, Expected: SameNumber<Found, Gate>, Gate>(_: Found) -> Expected {
    unreached()
}

pub fn line<Found, Expected: SameLine<Found, Gate>, Gate>(_: Found) -> Expected {
    unreached()
}
