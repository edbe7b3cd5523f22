//! `Debug` for the types that only kernels hold, so that a struct with such a field can derive it.
//!
//! [`Call`](super::Call) has none: printing one on the host is a mistake that should not compile.

use std::fmt;

use super::blocks::{Block, Output, Span};
use super::{Each, Fragment, Grid, Input, Scatter, Shared, SharedSlice, Steps, Tile};

macro_rules! by_name {
    ($([$($generics:tt)*] $name:ident<$($argument:ident),*>;)*) => {$(
        impl<$($generics)*> fmt::Debug for $name<$($argument),*> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

by_name! {
    [E, Axes] Block<E, Axes>;
    [E, S] Each<E, S>;
    [Role] Fragment<Role>;
    [S, Marker] Grid<S, Marker>;
    [E, S, R, Marker] Input<E, S, R, Marker>;
    [E, S, Spans] Output<E, S, Spans>;
    [E, S] Scatter<E, S>;
    [T, const N: usize] Shared<T, N>;
    [T] SharedSlice<T>;
    [D, const SIZE: usize] Span<D, SIZE>;
    [T] Steps<T>;
    [E, S] Tile<E, S>;
}
