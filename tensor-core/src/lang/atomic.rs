//! Atomic operations, on `#[scatter]` outputs and on shared memory.

use super::hidden::Varying;
use super::{Call, Scatter, SharedSlice};
use crate::element::{Element, Int};
use crate::shape::index::IndexOf;
use crate::shape::{Lanes, Shape};

/// An element that atomics work on: `f32`, `i32` or `u32`. A generic kernel that uses them states
/// this bound, as in `T: Number + Atomic`.
#[diagnostic::on_unimplemented(
    message = "there are no atomics on `{Self}`",
    label = "atomics work on f32, i32 and u32"
)]
pub trait Atomic: Element {}

#[diagnostic::do_not_recommend]
impl Atomic for f32 {}
#[diagnostic::do_not_recommend]
impl Atomic for i32 {}
#[diagnostic::do_not_recommend]
impl Atomic for u32 {}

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
            fetch_and: Int,
            /// Atomically applies `|`, and gives the earlier element.
            fetch_or: Int,
            /// Atomically applies `^`, and gives the earlier element.
            fetch_xor: Int,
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
