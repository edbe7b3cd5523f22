//! Elements and lines in plain Rust.

use std::ops::{Add, BitXor, Index, IndexMut, Mul, Neg, Rem, Sub};

pub use tensor_core::numbers::F64;
pub use tensor_core::{bf16, f16};

use super::check;

/// Any element, as memory holds it: an integer wrapped to 64 bits, or the bits of an `f64`. Equal
/// elements have equal codes, and zero has 0.
pub type Code = u64;

pub trait Scalar: Copy + PartialOrd {
    const IS_FLOAT: bool;
    /// Exact for a float.
    fn to_f64(self) -> f64;
    /// Exact for an integer.
    fn to_i128(self) -> i128;
    /// Rounds or saturates, as `as` does.
    fn from_f64(value: f64) -> Self;
    /// Rounds or wraps, as `as` does.
    fn from_i128(value: i128) -> Self;

    /// `as`, for every pair of elements.
    fn to<U: Scalar>(self) -> U {
        if Self::IS_FLOAT {
            U::from_f64(self.to_f64())
        } else {
            U::from_i128(self.to_i128())
        }
    }

    fn to_code(self) -> Code {
        if Self::IS_FLOAT {
            (self.to_f64() + 0.0).to_bits()
        } else {
            self.to_i128() as Code
        }
    }

    fn from_code(code: Code) -> Self {
        if Self::IS_FLOAT {
            Self::from_f64(f64::from_bits(code))
        } else {
            Self::from_i128(code.into())
        }
    }
}

/// An element or a line.
pub trait Item: Copy {
    type Element: Scalar;
    const LANES: usize;
    fn lane(self, lane: usize) -> Self::Element;
    fn from_fn(lane: impl FnMut(usize) -> Self::Element) -> Self;
}

macro_rules! scalars {
    ($($ty:ty, $is_float:literal, $wide:ty, |$value:ident| $convert:expr;)*) => {$(
        impl Scalar for $ty {
            const IS_FLOAT: bool = $is_float;

            fn to_f64(self) -> f64 {
                <$wide>::from(self) as f64
            }

            fn to_i128(self) -> i128 {
                <$wide>::from(self) as i128
            }

            fn from_f64($value: f64) -> Self {
                $convert
            }

            fn from_i128($value: i128) -> Self {
                $convert
            }
        }

        impl Item for $ty {
            type Element = Self;
            const LANES: usize = 1;

            fn lane(self, _: usize) -> Self {
                self
            }

            fn from_fn(mut lane: impl FnMut(usize) -> Self) -> Self {
                lane(0)
            }
        }
    )*};
}

scalars! {
    u64, false, i128, |value| value as u64;
    i64, false, i128, |value| value as i64;
    u32, false, i128, |value| value as u32;
    i32, false, i128, |value| value as i32;
    u16, false, i128, |value| value as u16;
    i16, false, i128, |value| value as i16;
    u8, false, i128, |value| value as u8;
    i8, false, i128, |value| value as i8;
    bool, false, i128, |value| value as u8 != 0;
    F64, true, f64, |value| F64::from(value as f64);
    f32, true, f64, |value| value as f32;
    f16, true, f64, |value| f16::from_f32(value as f32);
    bf16, true, f64, |value| bf16::from_f32(value as f32);
}

/// Rust never fuses or regroups floats.
pub fn exactly<T>(value: T) -> T {
    value
}

pub fn smaller<T: PartialOrd>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if b > a { b } else { a }
}

/// `floor`, which `f16` lacks.
pub trait Floor: Item {
    fn floor(self) -> Self {
        Self::from_fn(|lane| Scalar::from_f64(self.lane(lane).to_f64().floor()))
    }
}

impl<T: Item> Floor for T {}

#[derive(Clone, Copy)]
pub struct Line<T, const L: usize>([T; L]);

impl<T: Scalar, const L: usize> Item for Line<T, L> {
    type Element = T;
    const LANES: usize = L;

    fn lane(self, lane: usize) -> T {
        self.0[lane]
    }

    fn from_fn(lane: impl FnMut(usize) -> T) -> Self {
        Self(std::array::from_fn(lane))
    }
}

impl<T: Scalar, const L: usize> Line<T, L> {
    pub fn splat(value: T) -> Self {
        Self([value; L])
    }

    pub fn to_array(self) -> [T; L] {
        self.0
    }

    pub fn cast<U: Scalar>(self) -> Line<U, L> {
        Line(self.0.map(T::to))
    }

    fn zip<U: Scalar>(self, other: Self, combine: fn(T, T) -> U) -> Line<U, L> {
        Line::from_fn(|lane| combine(self.0[lane], other.0[lane]))
    }

    fn reduce(self, combine: fn(T, T) -> T) -> T {
        self.0[1..].iter().copied().fold(self.0[0], combine)
    }

    pub fn lanes_gt(self, other: Self) -> Line<bool, L> {
        self.zip(other, |a, b| a > b)
    }

    pub fn min(self, other: Self) -> Self {
        self.zip(other, smaller)
    }

    pub fn max(self, other: Self) -> Self {
        self.zip(other, larger)
    }

    pub fn min_lane(self) -> T {
        self.reduce(smaller)
    }

    pub fn max_lane(self) -> T {
        self.reduce(larger)
    }

    pub fn sum(self) -> T
    where
        T: Add<Output = T>,
    {
        self.reduce(|a, b| a + b)
    }
}

impl<const L: usize> Line<bool, L> {
    pub fn any(self) -> bool {
        self.0.contains(&true)
    }

    pub fn all(self) -> bool {
        !self.0.contains(&false)
    }
}

pub fn select<T: Scalar, const L: usize>(
    choice: Line<bool, L>,
    then: Line<T, L>,
    otherwise: Line<T, L>,
) -> Line<T, L> {
    Line::from_fn(|lane| if choice.0[lane] { then } else { otherwise }.0[lane])
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:tt;)*) => {$(
        impl<T: Scalar + $name<Output = T>, const L: usize> $name for Line<T, L> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.zip(other, |a, b| a $operator b)
            }
        }

        impl<T: Scalar + $name<Output = T>, const L: usize> $name<T> for Line<T, L> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self $operator Self::splat(other)
            }
        }
    )*};
}

operators! { Add add +; Sub sub -; Mul mul *; Rem rem %; BitXor bitxor ^; }

impl<T: Neg<Output = T>, const L: usize> Neg for Line<T, L> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.map(T::neg))
    }
}

impl<T, const L: usize> Index<u32> for Line<T, L> {
    type Output = T;

    #[track_caller]
    fn index(&self, lane: u32) -> &T {
        check((lane as usize) < L);
        &self.0[lane as usize]
    }
}

impl<T, const L: usize> IndexMut<u32> for Line<T, L> {
    #[track_caller]
    fn index_mut(&mut self, lane: u32) -> &mut T {
        check((lane as usize) < L);
        &mut self.0[lane as usize]
    }
}
