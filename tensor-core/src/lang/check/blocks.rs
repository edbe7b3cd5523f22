//! Operators with a block on either side, and the calls that a block kernel can't make.
//!
//! These are among the meanings that method lookup tries in turn. A literal's type is still open
//! then, so the trials with a number come before the one with two blocks.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{
    ArrayIndex, Bounded, Class, Compares, Computes, Directly, Effect, Gives, HasBits, Name,
    Negates, Probe, RunsOnDevice, Settles, Shifts, Trial, Unguarded, unreached,
};
use crate::gate::Never;
use crate::lang::blocks::Block;
use crate::lang::blocks::axes::{Absorbs, Joins, SameElement};
use crate::lang::hidden::{Library, No, Yes};

pub struct NumberOnRight<Op, Left, Right, Mute>(PhantomData<(Op, Left, Right, Mute)>);
pub struct NumberOnLeft<Op, Left, Right, Mute>(PhantomData<(Op, Left, Right, Mute)>);
pub struct TwoBlocks<Op, Left, Right, Mute>(PhantomData<(Op, Left, Right, Mute)>);

macro_rules! in_turn {
    ($($trial:ident => $next:ty;)*) => {$(
        impl<Op, L, R, Mute> Deref for $trial<Op, L, R, Mute> {
            type Target = $next;

            fn deref(&self) -> &Self::Target {
                unreached()
            }
        }
    )*};
}

in_turn! {
    NumberOnRight => NumberOnLeft<Op, L, R, Mute>;
    NumberOnLeft => TwoBlocks<Op, L, R, Mute>;
    TwoBlocks => Trial<Bounded, Op, L, R, Mute>;
}

/// What no block is.
#[diagnostic::on_unimplemented(
    message = "a block has many elements, so it can't be used as one number",
    label = "this needs a single number on each side",
    note = "decide for each element with `block.map(|x| ..)`, and keep running totals in a block, as from `Block::full`"
)]
pub trait IsOneNumber {}

#[diagnostic::do_not_recommend]
impl IsOneNumber for Never {}
#[diagnostic::do_not_recommend]
impl IsOneNumber for [Never; 0] {}

// Arithmetic and comparisons are outside a macro, which rustc would otherwise quote in each error.
impl<Op, E, S, N: Computes, Mute> NumberOnRight<Op, Block<E, S>, N, Mute> {
    pub fn arithmetic(&self, _: Probe<Library>) -> Block<E, S>
    where
        E: SameElement<N>,
    {
        unreached()
    }

    pub fn assign_arithmetic(&self, _: Probe<Library>)
    where
        E: SameElement<N>,
    {
    }
}

impl<Op, E, S, N: Computes, Mute> NumberOnLeft<Op, N, Block<E, S>, Mute> {
    pub fn arithmetic(&self, _: Probe<Library>) -> Block<E, S>
    where
        E: SameElement<N>,
    {
        unreached()
    }

    pub fn assign_arithmetic(&self, _: Probe<Library>)
    where
        Block<E, S>: IsOneNumber,
    {
    }
}

impl<Op, E, S, F, T, Mute> TwoBlocks<Op, Block<E, S>, Block<F, T>, Mute> {
    pub fn arithmetic<Both>(&self, _: Probe<Library>) -> Block<E, Both>
    where
        E: Computes<Mute> + SameElement<F>,
        S: Joins<T, Both = Both>,
    {
        unreached()
    }

    pub fn assign_arithmetic(&self, _: Probe<Library>)
    where
        E: Computes<Mute> + SameElement<F>,
        S: Absorbs<T>,
    {
    }
}

macro_rules! operators {
    ($($check:ident $assign:ident: $class:ident;)*) => {$(
        impl<Op, E, S, N: $class, Mute> NumberOnRight<Op, Block<E, S>, N, Mute> {
            pub fn $check(&self, _: Probe<Library>) -> Block<E, S>
            where
                E: SameElement<N>,
            {
                unreached()
            }

            pub fn $assign(&self, _: Probe<Library>)
            where
                E: SameElement<N>,
            {
            }
        }

        impl<Op, E, S, N: $class, Mute> NumberOnLeft<Op, N, Block<E, S>, Mute> {
            pub fn $check(&self, _: Probe<Library>) -> Block<E, S>
            where
                E: SameElement<N>,
            {
                unreached()
            }

            pub fn $assign(&self, _: Probe<Library>)
            where
                Block<E, S>: IsOneNumber,
            {
            }
        }

        impl<Op, E, S, F, T, Mute> TwoBlocks<Op, Block<E, S>, Block<F, T>, Mute> {
            pub fn $check<Both>(&self, _: Probe<Library>) -> Block<E, Both>
            where
                E: $class<Mute> + SameElement<F>,
                S: Joins<T, Both = Both>,
            {
                unreached()
            }

            pub fn $assign(&self, _: Probe<Library>)
            where
                E: $class<Mute> + SameElement<F>,
                S: Absorbs<T>,
            {
            }
        }
    )*};
}

operators! {
    bitwise assign_bitwise: HasBits;
    shift assign_shift: Shifts;
}

impl<Op, E, S, Mute> NumberOnRight<Op, Block<E, S>, (), Mute> {
    pub fn negate(&self, _: Probe<Library>) -> Block<E, S>
    where
        E: Negates,
    {
        unreached()
    }

    pub fn not(&self, _: Probe<Library>) -> Block<E, S>
    where
        E: HasBits,
    {
        unreached()
    }
}

impl<Op, E, S, N: Compares, Mute> NumberOnRight<Op, Block<E, S>, N, Mute> {
    pub fn compare(&self, _: Probe<Library>) -> bool
    where
        Block<E, S>: IsOneNumber,
    {
        unreached()
    }
}

impl<Op, E, S, N: Compares, Mute> NumberOnLeft<Op, N, Block<E, S>, Mute> {
    pub fn compare(&self, _: Probe<Library>) -> bool
    where
        Block<E, S>: IsOneNumber,
    {
        unreached()
    }
}

impl<Op, E, S, F, T, Mute> TwoBlocks<Op, Block<E, S>, Block<F, T>, Mute> {
    pub fn compare(&self, _: Probe<Library>) -> bool
    where
        Block<E, S>: IsOneNumber,
    {
        unreached()
    }
}

/// The class of a block of `E`. It gives a literal argument that type.
pub struct OfBlock<E>(PhantomData<E>);

impl<const K: u64, const O: bool, const S: u8, const X: u8, Args, E, Axes>
    Class<Name<K, O, true, S, X, Args>, Directly> for Block<E, Axes>
{
    type Is = OfBlock<E>;
}

impl<E> Settles<E> for OfBlock<E> {}

#[diagnostic::do_not_recommend]
impl<E, R: RunsOnDevice> Gives<R> for OfBlock<E> {
    type Output = R::Output;
    type Finding = R::Finding;
    type Waits = R::Waits;
    type Varies = R::Varies;
}

/// The finding of a built-in function.
pub trait IsBuiltIn {}

impl<F: IsBuiltIn, W, V> Probe<F, W, V> {
    /// For a callee with the name of an id, a barrier or a subgroup operation.
    pub fn uses_hardware(&self) -> Effect<Yes> {
        unreached()
    }
}

impl Unguarded {
    pub fn uses_hardware(&self) -> Effect<No> {
        unreached()
    }
}

#[diagnostic::on_unimplemented(
    message = "a `#[block]` kernel has no invocations, barriers or subgroups of its own",
    label = "this needs them, so it is for `#[tile]` kernels",
    note = "the compiler shares a block among the invocations; `map_indexed` gives an element's place, and `sum_along` and the like combine elements"
)]
pub trait WorksAsOne {}

#[diagnostic::do_not_recommend]
impl<T: Send> WorksAsOne for T {}

pub fn in_block_kernel<W: WorksAsOne>(_: W) {}

pub fn plain_index(_: impl ArrayIndex) -> u32 {
    unreached()
}

/// The least size that `..` can have, along an axis with this fixed extent or none.
pub const fn least_whole_size(fixed: Option<usize>) -> usize {
    match fixed {
        Some(extent @ 1..) => extent,
        _ => 1,
    }
}
