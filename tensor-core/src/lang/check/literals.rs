//! Literals and constants.
//!
//! A literal may stand for a generic number or a line, so its type is inferred. Where nothing
//! settles it, the dummy argument lets rustc's own fallback choose: `0.0` becomes `f64` and `0`
//! becomes `i32`, and the impls for those two name the default.

use std::marker::PhantomData;

use super::{Probe, unreached};
use crate::element::{Element, F64, Int, Integer, Real};
use crate::lang::Line;
use crate::lang::hidden::Typed;

macro_rules! literal_kinds {
    ($(
        $literal:ident($message:literal, $label:literal) for $(: $bound:ident)? [$($ty:ty),*],
        $fallback:ident($any:ty, $default:ty => $chosen:ty);
    )*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $literal {
            type Finding;
        }

        $(
            #[diagnostic::do_not_recommend]
            impl<T: $bound> $literal for T {
                type Finding = Typed<T>;
            }
        )?

        $(
            #[diagnostic::do_not_recommend]
            impl $literal for $ty {
                type Finding = Typed<$ty>;
            }
        )*

        #[diagnostic::do_not_recommend]
        impl<T: $literal + Element, const L: usize> $literal for Line<T, L> {
            type Finding = Typed<Self>;
        }

        pub trait $fallback<T> {}
        impl<T> $fallback<T> for $any {}
        impl $fallback<$chosen> for $default {}
    )*};
}

literal_kinds! {
    FloatLiteral("expected `{Self}`, found a float literal", "write it without the decimal point; a type parameter needs the bound `Float`")
        for: Real [f64, F64], FloatFallback(f32, f64 => f32);
    DoubleLiteral("this literal doesn't fit in `{Self}`", "only `f64` holds it; for infinity, write `f32::INFINITY`")
        for [f64, F64], DoubleFallback(f32, f64 => f32);
    IntLiteral("expected `{Self}`, found an integer literal", "a float needs a decimal point, as in `2.0`")
        for: Integer [usize, isize, u128, i128], IntFallback(i64, i32 => i32);
    ByteLiteral("this literal doesn't fit in `{Self}`", "a float needs a decimal point, as in `200.0`")
        for: Int [usize, isize, u128, i128, u8, i16, u16, i64, u64], ByteFallback(i64, i32 => i32);
    ShortLiteral("this literal doesn't fit in `{Self}`", "a float needs a decimal point, as in `1000.0`")
        for: Int [usize, isize, u128, i128, i16, u16, i64, u64], ShortFallback(i64, i32 => i32);
    UnsignedShortLiteral("this literal doesn't fit in `{Self}`", "a float needs a decimal point, as in `50000.0`")
        for: Int [usize, isize, u128, i128, u16, i64, u64], UnsignedShortFallback(i64, i32 => i32);
    WideLiteral("this literal doesn't fit in `{Self}`", "a float needs a decimal point, as in `100000.0`")
        for: Int [usize, isize, u128, i128, i64, u64], WideFallback(i64, i32 => i32);
    HugeLiteral("this literal doesn't fit in `{Self}`", "only `u32`, `i64` and `u64` hold it; a float needs a decimal point")
        for [u32, usize, i64, u64, u128, i128], HugeFallback(i64, i32 => u32);
    LongLiteral("this literal doesn't fit in `{Self}`", "it needs 64 bits; a float needs a decimal point")
        for [i64, u64, u128, i128], LongFallback(i64, i32 => i64);
    UnsignedLongLiteral("this literal doesn't fit in `{Self}`", "only `u64` holds it; a float needs a decimal point")
        for [u64, u128], UnsignedLongFallback(i64, i32 => u64);
}

// These are outside the macro, which rustc would otherwise mention in each error. The finding is
// a type parameter, since a projection that fails in a signature is a second error.
pub fn float<T: FloatLiteral<Finding = F>, F>(_: Probe<F>, _: impl FloatFallback<T>) -> T {
    unreached()
}

pub fn int<T: IntLiteral<Finding = F>, F>(_: Probe<F>, _: impl IntFallback<T>) -> T {
    unreached()
}

pub fn byte<T: ByteLiteral<Finding = F>, F>(_: Probe<F>, _: impl ByteFallback<T>) -> T {
    unreached()
}

pub fn wide<T: WideLiteral<Finding = F>, F>(_: Probe<F>, _: impl WideFallback<T>) -> T {
    unreached()
}

pub fn huge<T: HugeLiteral<Finding = F>, F>(_: Probe<F>, _: impl HugeFallback<T>) -> T {
    unreached()
}

pub fn double<T: DoubleLiteral<Finding = F>, F>(_: Probe<F>, _: impl DoubleFallback<T>) -> T {
    unreached()
}

pub fn short<T: ShortLiteral<Finding = F>, F>(_: Probe<F>, _: impl ShortFallback<T>) -> T {
    unreached()
}

pub fn unsigned_short<T: UnsignedShortLiteral<Finding = F>, F>(
    _: Probe<F>,
    _: impl UnsignedShortFallback<T>,
) -> T {
    unreached()
}

pub fn long<T: LongLiteral<Finding = F>, F>(_: Probe<F>, _: impl LongFallback<T>) -> T {
    unreached()
}

pub fn unsigned_long<T: UnsignedLongLiteral<Finding = F>, F>(
    _: Probe<F>,
    _: impl UnsignedLongFallback<T>,
) -> T {
    unreached()
}

/// Gives a constant its own type, unless that has the host's width. See [`constant_of`].
pub struct ConstantOf<T>(Unchanged<T>);
pub struct Unchanged<T>(PhantomData<T>);

macro_rules! widths {
    ($($host:ty => $own:ty),*) => {$(
        impl ConstantOf<$host> {
            pub fn lasting<'a>(&self) -> &'a $own {
                unreached()
            }

            pub fn get(&self) -> $own {
                unreached()
            }
        }
    )*};
}
widths!(usize => u32, isize => i32);

impl<T> std::ops::Deref for ConstantOf<T> {
    type Target = Unchanged<T>;

    fn deref(&self) -> &Unchanged<T> {
        &self.0
    }
}

impl<T> Unchanged<T> {
    pub fn lasting<'a>(&self) -> &'a T {
        unreached()
    }

    pub fn get(&self) -> T {
        unreached()
    }
}

/// Method lookup on the result tries `usize` first, and any other type after it.
pub fn constant_of<T>(_: T) -> ConstantOf<T> {
    unreached()
}

/// As [`constant_of`], without moving it.
pub fn constant_at<T>(_: &T) -> ConstantOf<T> {
    unreached()
}

/// Gives the constant `T::BITS` its value in a kernel, whatever `T` is called.
pub struct BitsOf<T: ?Sized>(PhantomData<T>);
pub struct OwnBits;

impl BitsOf<usize> {
    pub fn in_kernels(&self, _on_host: u32) -> u32 {
        u32::BITS
    }
}

impl BitsOf<isize> {
    pub fn in_kernels(&self, _on_host: u32) -> u32 {
        i32::BITS
    }
}

impl<T: ?Sized> std::ops::Deref for BitsOf<T> {
    type Target = OwnBits;

    fn deref(&self) -> &OwnBits {
        &OwnBits
    }
}

impl OwnBits {
    pub fn in_kernels<Bits>(&self, bits: Bits) -> Bits {
        bits
    }
}

/// Method lookup on the result tries `usize` first, and any other type after it.
pub fn bits_of<T: ?Sized>() -> BitsOf<T> {
    BitsOf(PhantomData)
}

/// `[item; length]`, where the length is computed.
pub fn repeat<T: Copy>(_item: T, _length: u32) -> [T; COMPUTED] {
    unreached()
}

/// Stands for a computed length in a type.
pub const COMPUTED: usize = 0;
