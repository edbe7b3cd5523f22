//! The adaptors and consumers of a kernel's iterators, with `u32` for `std`'s `usize`.

use std::ops::Deref;

use super::check::{Computes, InOrder, Ordered, Summands, Totals, Tries, unreached};
use super::hidden::Library;
use super::{Call, DeviceValue, Steps};
use crate::gate::Check;

macro_rules! as_in_std {
    (&mut: $($methods:tt)*) => { as_in_std!(@all [&mut Self] $($methods)*); };
    (@all $receiver:tt $(
        $(#[$doc:meta])*
        fn $name:ident $([$($generics:tt)*])? ($($argument:ident: $ty:ty),*) -> $result:ty $(where [$($bound:tt)*])?;
    )*) => {$(
        #[doc = concat!("As `", stringify!($name), "` of [`std`'s iterators](Iterator).")]
        $(#[$doc])*
        pub fn $name $(<$($generics)*>)? (self: as_in_std!(@type $receiver) $(, $argument: $ty)*) -> Call<$result, Library> $(where $($bound)*)? {
            $(let _ = $argument;)*
            Call::NEW
        }
    )*};
    (@type [$receiver:ty]) => { $receiver };
    ($($methods:tt)*) => { as_in_std!(@all [Self] $($methods)*); };
}

impl<T> Steps<T> {
    as_in_std! {
        fn enumerate() -> Steps<(u32, T)>;
        fn take(count: u32) -> Self;
        fn skip(count: u32) -> Self;
        fn zip[U](other: impl IntoIterator<Item = U>) -> Steps<(T, U)>;
        fn chain(other: impl IntoIterator<Item = T>) -> Self;
        fn map[U](change: impl FnMut(T) -> U) -> Steps<U>;
        fn filter(test: impl FnMut(&T) -> bool) -> Self;
        fn filter_map[U](change: impl FnMut(T) -> Option<U>) -> Steps<U>;
        fn flat_map[U: IntoIterator](expand: impl FnMut(T) -> U) -> Steps<U::Item>;
        fn flatten() -> Steps<T::Item> where [T: IntoIterator];
        fn map_while[U](change: impl FnMut(T) -> Option<U>) -> Steps<U>;
        fn scan[State, U](start: State, step: impl FnMut(&mut State, T) -> Option<U>) -> Steps<U>;
        fn take_while(test: impl FnMut(&T) -> bool) -> Self;
        fn skip_while(test: impl FnMut(&T) -> bool) -> Self;
        fn inspect(look: impl FnMut(&T)) -> Self;
        fn cycle() -> Self;
        fn peekable() -> Self;

        fn for_each(act: impl FnMut(T)) -> ();
        fn fold[U](start: U, step: impl FnMut(U, T) -> U) -> U;
        fn reduce(step: impl FnMut(T, T) -> T) -> Option<T>;
        fn count() -> u32;
        fn last() -> Option<T>;
        fn rfold[U](start: U, step: impl FnMut(U, T) -> U) -> U;
        /// It uses the iterator up.
        fn rfind(test: impl FnMut(&T) -> bool) -> Option<T>;
        /// It uses the iterator up.
        fn next_back() -> Option<T>;
        fn eq[U](other: impl IntoIterator<Item = U>) -> bool where [T: PartialEq<U>];
        fn ne[U](other: impl IntoIterator<Item = U>) -> bool where [T: PartialEq<U>];
        /// It uses the iterator up.
        fn rposition(test: impl FnMut(T) -> bool) -> Option<u32>;
        fn min_by(compare: impl FnMut(&T, &T) -> std::cmp::Ordering) -> Option<T>;
        fn max_by(compare: impl FnMut(&T, &T) -> std::cmp::Ordering) -> Option<T>;
        fn min_by_key[K: Ord](key: impl FnMut(&T) -> K) -> Option<T>;
        fn max_by_key[K: Ord](key: impl FnMut(&T) -> K) -> Option<T>;
    }

    as_in_std! { &mut:
        #[allow(clippy::should_implement_trait, reason = "it gives a `Call`")]
        fn next() -> Option<T>;
        fn nth(n: u32) -> Option<T>;
        fn any(test: impl FnMut(T) -> bool) -> bool;
        fn all(test: impl FnMut(T) -> bool) -> bool;
        fn find(test: impl FnMut(&T) -> bool) -> Option<T>;
        fn find_map[U](change: impl FnMut(T) -> Option<U>) -> Option<U>;
        fn position(test: impl FnMut(T) -> bool) -> Option<u32>;
        fn try_fold[U, R: Tries<Success = U>](start: U, step: impl FnMut(U, T) -> R) -> R;
        fn try_for_each[R: Tries<Success = ()>](act: impl FnMut(T) -> R) -> R;
        fn by_ref() -> Self;
    }

    /// As [`Iterator::min`].
    pub fn min(self) -> Call<Option<T>, InOrder<T::Alike>>
    where
        T: Ord + Ordered,
    {
        Call::NEW
    }

    /// As [`Iterator::max`].
    pub fn max(self) -> Call<Option<T>, InOrder<T::Alike>>
    where
        T: Ord + Ordered,
    {
        Call::NEW
    }

    /// As [`std::iter::Peekable::peek`].
    pub fn peek(&mut self) -> Call<Option<&T>, Library> {
        Call::NEW
    }

    /// As [`std::iter::Peekable::next_if`].
    pub fn next_if(&mut self, test: impl FnOnce(&T) -> bool) -> Call<Option<T>, Library> {
        let _ = test;
        Call::NEW
    }

    /// As [`std::iter::Peekable::next_if_eq`].
    pub fn next_if_eq(&mut self, wanted: &T) -> Call<Option<T>, Library> {
        let _ = wanted;
        Call::NEW
    }

    /// As [`ExactSizeIterator::len`].
    #[allow(clippy::len_without_is_empty, reason = "it gives a `Call`")]
    pub fn len(&self) -> Call<u32> {
        Call::NEW
    }

    /// As [`std::ops::Range::is_empty`].
    pub fn is_empty(&self) -> Call<bool, Library> {
        Call::NEW
    }

    /// What `start..` becomes.
    #[doc(hidden)]
    pub fn __without_end(self) -> Call<Self, Library> {
        Call::NEW
    }

    /// As [`std::ops::Range::contains`].
    pub fn contains(&self, value: &T) -> Call<bool, Library> {
        let _ = value;
        Call::NEW
    }
}

impl<T: Computes + DeviceValue> Steps<T> {
    /// As [`Iterator::sum`], for numbers, lines and references to them.
    pub fn sum<Total>(self) -> Call<Total, Library<T>>
    where
        Check: Totals<T, Total>,
    {
        Call::NEW
    }

    /// As [`Iterator::product`], for numbers, lines and references to them.
    pub fn product<Total>(self) -> Call<Total, Library<T>>
    where
        Check: Totals<T, Total>,
    {
        Call::NEW
    }
}

impl<T> Clone for Steps<T> {
    fn clone(&self) -> Self {
        unreached()
    }
}

// Items whose type is still open count as numbers, and method lookup comes here for the others.
#[doc(hidden)]
impl<T> Deref for Steps<T> {
    type Target = Summands<T>;

    fn deref(&self) -> &Summands<T> {
        unreached()
    }
}

impl<T> IntoIterator for &mut Steps<T> {
    type Item = T;
    type IntoIter = std::iter::Empty<T>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::empty()
    }
}

impl<'a, T> Steps<&'a [T]> {
    /// As [`std::slice::ChunksExact::remainder`].
    pub fn remainder(&self) -> Call<&'a [T], Library> {
        Call::NEW
    }
}

impl<T: Clone> Steps<&T> {
    as_in_std! {
        fn copied() -> Steps<T>;
        fn cloned() -> Steps<T>;
    }
}
