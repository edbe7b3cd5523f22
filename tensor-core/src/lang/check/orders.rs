//! The types that kernels can order, and the plan of each one's order.
//!
//! A plan is a [`Form`] that has the type's structs, with their fields in the order that counts.

use std::any::type_name;
use std::cmp::{Ordering, Reverse};
use std::marker::PhantomData;

use super::{Probe, unreached};
use crate::element::{Element, ElementType};
use crate::lang::hidden::{Finding, Findings, Intrinsic, Library};
use crate::lang::value::{DeviceValue, Form, Words};
use crate::lang::variants::TAG;
use crate::shape::Idx;

/// The name of a type whose order kernels can't follow.
type Unordered = &'static str;
type Plan = Result<Form, Unordered>;

#[diagnostic::on_unimplemented(
    message = "kernels can't put values of `{Self}` in order",
    label = "expected numbers, tuples, arrays, or a struct with `#[derive(PartialOrd, DeviceValue)]`",
    note = "use the `_by_key` form with such a key, or the `_by` form"
)]
pub trait Ordered {
    /// A type with the same plan. Findings name that, so that a bound that fails is one error.
    type Alike: Planned;
}

#[diagnostic::on_unimplemented(
    message = "kernels can't put keys of type `{Self}` in order",
    label = "expected a number, a tuple or an array of them, or a `Reverse` of one"
)]
pub trait SortKey {
    type Alike: Planned;
}

macro_rules! ordered {
    ($([$($generics:tt)*] $ty:ty $(=> $alike:ty)?;)*) => {$(
        ordered!(@ Ordered [$($generics)*] $ty => $($alike,)? u32,);
        ordered!(@ SortKey [$($generics)*] $ty => $($alike,)? u32,);
    )*};
    (@ $class:ident [$($generics:tt)*] $ty:ty => $alike:ty, $($unused:ty,)?) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $class for $ty {
            type Alike = $alike;
        }
    };
}

ordered! {
    [T: Element] T;
    [] usize;
    [] isize;
    [] u128;
    [] i128;
    [] char;
    [] f64;
    [D, L] Idx<D, L>;
    // One impl for every reference would overlap with that for elements.
    [] &i8; [] &i16; [] &i32; [] &i64; [] &u8; [] &u16; [] &u32; [] &u64; [] &usize; [] &bool;
    [] &isize; [] &char; [] &mut i8; [] &mut i16; [] &mut i32; [] &mut i64; [] &mut u8; [] &mut u16; [] &mut u32; [] &mut u64;
    [A: Ordered, B: Ordered] &(A, B) => (A::Alike, B::Alike);
    [A: Ordered, B: Ordered, C: Ordered] &(A, B, C) => (A::Alike, B::Alike, C::Alike);
    [T: Ordered, const N: usize] &[T; N] => [T::Alike; N];
    [T: Ordered, const N: usize] [T; N] => [T::Alike; N];
}

/// A type that stands for a plan.
pub trait Planned {
    fn plan() -> Plan;
}

impl Planned for u32 {
    fn plan() -> Plan {
        Ok(<()>::__form())
    }
}

impl<T: Planned, const N: usize> Planned for [T; N] {
    fn plan() -> Plan {
        Ok(Form::Array(Box::new(T::plan()?), N))
    }
}

impl<T: Planned> Planned for Reverse<T> {
    fn plan() -> Plan {
        Ok(Form::Struct(vec![(REVERSED, T::plan()?)]))
    }
}

/// Stands for the plan of a type of the user's.
pub struct Derived<T>(PhantomData<T>);

impl<T: DeviceValue + PartialOrd> Planned for Derived<T> {
    fn plan() -> Plan {
        derived_plan::<T>()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Ordered> SortKey for Reverse<T> {
    type Alike = Reverse<T::Alike>;
}

/// A type that is no number, and has the methods of `Ord` all the same.
pub trait HasParts {}

impl<T, const N: usize> HasParts for [T; N] {}

/// The one field of a part of a key whose order is reversed.
pub const REVERSED: &str = "#reversed";

macro_rules! tuples {
    ($($($part:ident)*;)*) => {$(
        tuples!(@ Ordered $($part)*);
        tuples!(@ SortKey $($part)*);
        impl<$($part),*> HasParts for ($($part,)*) {}

        impl<$($part: Planned),*> Planned for ($($part,)*) {
            fn plan() -> Plan {
                Ok(Form::Tuple(vec![$($part::plan()?),*]))
            }
        }
    )*};
    (@ $class:ident $($part:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($part: $class),*> $class for ($($part,)*) {
            type Alike = ($($part::Alike,)*);
        }
    };
}

tuples!(A; A B; A B C; A B C D; A B C D E; A B C D E F;);

/// The plan of a type of the user's. Rust doesn't tell a derived order from a written one, so this
/// tries it on values that are zero but for one number.
fn derived_plan<T: DeviceValue + PartialOrd>() -> Plan {
    const MOST_TRIED: usize = 16;
    let form = T::__form();
    let elements = elements(&form).ok_or(type_name::<T>())?;
    let with = |place: usize, number: i8| {
        let mut words = Words::new();
        for (here, element) in elements.iter().enumerate() {
            encode(*element, if here == place { number } else { 0 }, &mut words);
        }
        T::__decode(&mut words.iter())
    };
    // An enum may lack such a value.
    let is_below = |pair: [Option<T>; 2]| match pair {
        [Some(low), Some(high)] => low.partial_cmp(&high) == Some(Ordering::Less),
        _ => true,
    };
    let tried = elements.len().min(MOST_TRIED);
    let is_derived = (0..tried).all(|place| {
        let is_signed = elements[place].is_signed() || elements[place].is_float();
        is_below([with(place, 0), with(place, 1)])
            && (!is_signed || is_below([with(place, -1), with(place, 0)]))
            && (place + 1..tried).all(|later| is_below([with(later, 2), with(place, 1)]))
    });
    is_derived.then_some(form).ok_or(type_name::<T>())
}

/// The numbers of a value in turn, unless it has a line or an enum with fields.
fn elements(form: &Form) -> Option<Vec<ElementType>> {
    let parts: Vec<&Form> = match form {
        Form::Scalar(element) => return Some(vec![*element]),
        Form::Line(..) => return None,
        Form::Struct(fields) if fields.iter().any(|field| field.0 == TAG) => return None,
        Form::Struct(fields) => fields.iter().map(|field| &field.1).collect(),
        Form::Tuple(parts) => parts.iter().collect(),
        Form::Array(item, len) => vec![item; *len],
    };
    let parts: Option<Vec<_>> = parts.into_iter().map(elements).collect();
    Some(parts?.concat())
}

fn encode(element: ElementType, number: i8, words: &mut Words) {
    let bits = match element {
        ElementType::F64 => f64::from(number).to_bits(),
        _ if element.is_float() => f32::from(number).to_bits().into(),
        _ => number as u64,
    };
    words.extend(
        [bits as u32, (bits >> 32) as u32]
            .into_iter()
            .take(element.words()),
    );
}

/// The finding `F`, with the plan of `T` as its form.
pub struct InOrder<T, F = Library>(PhantomData<(T, F)>);

impl<T: Planned, F: Findings> Findings for InOrder<T, F> {
    fn collect(findings: &mut Vec<Finding>) {
        F::collect(findings);
        let Some(found) = findings.last_mut() else {
            return;
        };
        *found = match (T::plan(), &*found) {
            (_, Finding::Helper(_) | Finding::Host) => return,
            (Err(name), _) => Finding::Unordered(name),
            (Ok(plan), Finding::Iterating(next, _)) => Finding::Iterating(*next, plan),
            (Ok(plan), _) => Finding::Library(Intrinsic {
                form: Some(plan),
                ..Intrinsic::default()
            }),
        };
    }
}

/// `cmp::min` or `cmp::max`.
pub fn extreme<T: Ordered<Alike = I>, I>(value: T, _: Probe<InOrder<I>>) -> T {
    value
}

/// What the closure of a `_by_key` method gives.
pub fn sort_key<K: SortKey<Alike = I>, I>(_: K, _: Probe<InOrder<I>>) -> K {
    unreached()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DeviceValue;

    #[derive(PartialEq, PartialOrd, DeviceValue)]
    struct Dated {
        year: i16,
        parts: [f32; 2],
        is_late: bool,
        serial: u64,
    }

    #[derive(PartialEq, DeviceValue)]
    struct Written<const ORDER: u8>(i32, i32);

    impl<const ORDER: u8> PartialOrd for Written<ORDER> {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            let key = |Self(a, b): &Self| {
                [(*a, *b), (-a, *b), (*b, *a), (*a, 0), (a.abs(), *b)][ORDER as usize]
            };
            key(self).partial_cmp(&key(other))
        }
    }

    #[test]
    fn only_an_order_by_fields_in_turn_has_a_plan() {
        assert_eq!(derived_plan::<Dated>(), Ok(Dated::__form()));
        assert!(derived_plan::<Written<0>>().is_ok());
        assert!(derived_plan::<Written<1>>().is_err());
        assert!(derived_plan::<Written<2>>().is_err());
        assert!(derived_plan::<Written<3>>().is_err());
        assert!(derived_plan::<Written<4>>().is_err());
        assert!(derived_plan::<Option<u32>>().is_err());
    }
}
