//! Sixteen lanes of 32 bits, whatever the width of the machine's own vectors.

use bytemuck::{Pod, Zeroable};

/// Also the size of a subgroup.
pub const LANES: usize = 16;

/// A register's bits for each lane. The compiler makes vector instructions of loops over them.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Vector(pub [u32; LANES]);

impl Vector {
    pub const ZERO: Self = Self([0; LANES]);

    #[inline(always)]
    pub fn splat(bits: u32) -> Self {
        Self([bits; LANES])
    }

    #[inline(always)]
    pub fn from_fn(lane: impl FnMut(usize) -> u32) -> Self {
        Self(array_of(0, lane))
    }

    /// A bit for each lane that is not zero.
    #[inline(always)]
    pub fn truth(&self) -> u16 {
        let mut bits = 0;
        for lane in 0..LANES {
            bits |= if self.0[lane] != 0 { 1u32 << lane } else { 0 };
        }
        bits as u16
    }

    /// This in the `chosen` lanes, and `other` in the rest.
    #[inline(always)]
    pub fn blend(&self, chosen: u16, other: &Self) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| {
                let [own, other] = [self.0[lane], other.0[lane]];
                let is_chosen = u32::from(chosen) & (1 << lane) != 0;
                if is_chosen { own } else { other }
            },
        )
    }

    /// Whether each lane is `step` more than the one before.
    #[inline(always)]
    pub fn rises_by(&self, step: u32) -> bool {
        let mut difference = 0;
        for lane in 0..LANES {
            difference |= self.0[lane] ^ self.0[0].wrapping_add(step.wrapping_mul(lane as u32));
        }
        difference == 0
    }
}

/// A bit for each of the first `count` lanes.
#[inline(always)]
pub fn first_lanes(count: usize) -> u16 {
    ((1u32 << count.min(LANES)) - 1) as u16
}

/// The lanes whose bits are set, in order.
#[inline(always)]
pub fn lanes_of(mut bits: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = bits.trailing_zeros() as usize;
        bits &= bits.checked_sub(1)?;
        Some(lane % LANES)
    })
}

/// As `std::array::from_fn`, which is not always inlined.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "it unrolls most reliably")]
pub fn array_of<T: Copy, const N: usize>(filler: T, mut item: impl FnMut(usize) -> T) -> [T; N] {
    let mut items = [filler; N];
    for place in 0..N {
        items[place] = item(place);
    }
    items
}

/// A Rust type that a lane's bits can stand for.
pub trait Word: Copy {
    fn read(bits: u32) -> Self;
    fn bits(self) -> u32;
}

macro_rules! words {
    ($($ty:ty: |$bits:ident| $read:expr, $write:expr;)*) => {$(
        impl Word for $ty {
            #[inline(always)]
            fn read($bits: u32) -> Self {
                $read
            }

            #[inline(always)]
            fn bits(self) -> u32 {
                $write(self)
            }
        }
    )*};
}

words! {
    f32: |bits| f32::from_bits(bits), f32::to_bits;
    i32: |bits| bits.cast_signed(), i32::cast_unsigned;
    u32: |bits| bits, u32::from;
    bool: |bits| bits != 0, u32::from;
}
