//! Atomic operations, on `#[scatter]` outputs and on shared memory.

use super::hidden::Varying;
use super::{Call, Scatter, SharedSlice};
use crate::element::{Element, F64, Int};
use crate::shape::index::IndexOf;
use crate::shape::{Lanes, Shape};

/// An element that atomics work on: one of 32 or 64 bits. A generic kernel that uses them states
/// this bound, as in `T: Number + Atomic`. Those of 64 bits need
/// [`Capabilities::atomics_64`](crate::Capabilities::atomics_64).
#[diagnostic::on_unimplemented(
    message = "there are no atomics on `{Self}`",
    label = "atomics work on f32, i32, u32, F64, i64 and u64"
)]
pub trait Atomic: Element {}

#[diagnostic::do_not_recommend]
impl Atomic for f32 {}
#[diagnostic::do_not_recommend]
impl Atomic for i32 {}
#[diagnostic::do_not_recommend]
impl Atomic for u32 {}
#[diagnostic::do_not_recommend]
impl Atomic for F64 {}
#[diagnostic::do_not_recommend]
impl Atomic for i64 {}
#[diagnostic::do_not_recommend]
impl Atomic for u64 {}

/// An element that atomics apply bit operators to.
#[diagnostic::on_unimplemented(
    message = "there are no bitwise atomics on `{Self}`",
    label = "they work on i32, u32, i64 and u64"
)]
pub trait AtomicBits {}

#[diagnostic::do_not_recommend]
impl<T: Int> AtomicBits for T {}
#[diagnostic::do_not_recommend]
impl AtomicBits for i64 {}
#[diagnostic::do_not_recommend]
impl AtomicBits for u64 {}

/// Declares the atomic methods of memory of `$element`, indexed within `$shape`.
macro_rules! atomic_methods {
    ($element:ident, $shape:ty) => {
        atomic_methods! { @updates $element, $shape;
            /// Atomically adds `value`, and gives the earlier element. Floats are added in no fixed order.
            fetch_add: Atomic,
            /// Atomically subtracts `value`, and gives the earlier element.
            fetch_sub: Atomic,
            /// Atomically keeps the smaller, and gives the earlier element.
            fetch_min: Atomic,
            /// Atomically keeps the larger, and gives the earlier element.
            fetch_max: Atomic,
            /// Atomically applies `&`, and gives the earlier element.
            fetch_and: AtomicBits,
            /// Atomically applies `|`, and gives the earlier element.
            fetch_or: AtomicBits,
            /// Atomically applies `^`, and gives the earlier element.
            fetch_xor: AtomicBits,
            /// Atomically stores `value`, and gives the earlier element.
            swap: Atomic,
        }

        /// Atomically reads an element that others may be updating.
        pub fn load(&self, index: impl IndexOf<$shape, Lanes<1>>) -> Varying<$element>
        where
            $element: Atomic,
        {
            let _ = index;
            Call::NEW
        }

        /// Atomically writes an element that others may be reading or updating.
        pub fn store(&mut self, index: impl IndexOf<$shape, Lanes<1>>, value: $element) -> Call<()>
        where
            $element: Atomic,
        {
            let _ = (index, value);
            Call::NEW
        }

        /// Atomically stores `new` if the element has the bits of `current`, and gives the earlier
        /// element either way.
        pub fn compare_exchange(
            &mut self,
            index: impl IndexOf<$shape, Lanes<1>>,
            current: $element,
            new: $element,
        ) -> Varying<$element>
        where
            $element: Atomic,
        {
            let _ = (index, current, new);
            Call::NEW
        }
    };
    (@updates $element:ident, $shape:ty; $($(#[$doc:meta])* $name:ident: $bound:path,)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, index: impl IndexOf<$shape, Lanes<1>>, value: $element) -> Varying<$element>
        where
            $element: $bound,
        {
            let _ = (index, value);
            Call::NEW
        }
    )*};
}

impl<E, S: Shape> Scatter<E, S> {
    atomic_methods!(E, S);
}

impl<T> SharedSlice<T> {
    atomic_methods!(T, (usize,));
}
