//! How the types of `std` that no tensor holds enter a kernel.

use std::num::Wrapping;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use super::value::{DeviceValue, Form, TooLarge, Unread, Words};

/// The halves of a 128-bit integer. The high one sorts first, as it decides comparisons.
pub const HIGH: &str = "#high";
pub const LOW: &str = "#low";

/// The fields of a range. The first is empty, and tells it from a struct of the user's.
pub fn range_fields(inclusive: bool) -> [&'static str; 3] {
    [
        if inclusive { "#through" } else { "#until" },
        "start",
        "end",
    ]
}

fn range_form<T: DeviceValue>(inclusive: bool) -> Form {
    let parts = [<()>::__form(), T::__form(), T::__form()];
    Form::Struct(range_fields(inclusive).into_iter().zip(parts).collect())
}

fn wide_form<High: DeviceValue>() -> Form {
    Form::Struct(vec![(LOW, u64::__form()), (HIGH, High::__form())])
}

/// Each type has the words of another, `$plain`.
macro_rules! values {
    ($([$($generics:tt)*] $ty:ty as $plain:ty: $form:expr, $to_plain:expr, $from_plain:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceValue for $ty {
            fn __form() -> Form {
                $form
            }

            fn __encode(&self, words: &mut Words) -> Result<(), TooLarge> {
                let to_plain: fn(&Self) -> Result<$plain, TooLarge> = $to_plain;
                to_plain(self)?.__encode(words)
            }

            fn __decode(words: &mut Unread<'_>) -> Option<Self> {
                <$plain>::__decode(words).and_then($from_plain)
            }
        }
    )*};
}

values! {
    [] char as u32: u32::__form(), |&letter| Ok(letter.into()), char::from_u32;
    [] isize as i32: i32::__form(), |&value| narrowed(value), |value| Some(match value {
        i32::MIN => isize::MIN,
        i32::MAX => isize::MAX,
        _ => value as isize,
    });
    [] u128 as (u64, u64): wide_form::<u64>(), |&value| Ok((value as u64, (value >> 64) as u64)),
        |(low, high)| Some(u128::from(high) << 64 | u128::from(low));
    [] i128 as (u64, i64): wide_form::<i64>(), |&value| Ok((value as u64, (value >> 64) as i64)),
        |(low, high)| Some(i128::from(high) << 64 | i128::from(low));
    [] Duration as (u64, u32): <(u64, u32)>::__form(), |time| Ok((time.as_secs(), time.subsec_nanos())),
        |(seconds, nanos)| Duration::from_secs(seconds).checked_add(Duration::from_nanos(nanos.into()));
    [T: DeviceValue + Copy] Wrapping<T> as T: <(T,)>::__form(), |value| Ok(value.0), |value| Some(Wrapping(value));
    [T: DeviceValue + Copy] Range<T> as (T, T): range_form::<T>(false), |range| Ok((range.start, range.end)),
        |(start, end)| Some(start..end);
    [T: DeviceValue + Copy] RangeInclusive<T> as (T, T): range_form::<T>(true), |range| Ok((*range.start(), *range.end())),
        |(start, end)| Some(start..=end);
}

/// The two ends of the type stand for "no limit", and keep that meaning.
fn narrowed(value: isize) -> Result<i32, TooLarge> {
    let limit = if value < 0 { i32::MIN } else { i32::MAX };
    match value {
        isize::MIN | isize::MAX => Ok(limit),
        _ => value.try_into().map_err(|_| TooLarge {
            value: value as i128,
            limit: limit.into(),
        }),
    }
}
