//! Sixteen lanes of 32 bits, whatever the width of the machine's own vectors.

#[cfg(target_arch = "x86_64")]
use bytemuck::cast;
use bytemuck::{Pod, Zeroable};
use pulp::Arch;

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

    // The compiler makes little of moves between lanes and bits, so x86 has those spelt out.

    /// A bit for each lane that is not zero.
    #[inline(always)]
    pub fn truth(&self, arch: Arch) -> u16 {
        match arch {
            #[cfg(target_arch = "x86_64")]
            Arch::V4(simd) => (simd.avx512f)._mm512_test_epi32_mask(cast(*self), cast(*self)),
            #[cfg(target_arch = "x86_64")]
            Arch::V3(simd) => {
                let [low, high]: [_; 2] = cast(*self);
                let zeros = {
                    #[inline(always)]
                    |half| simd.cmp_eq_u32x8(half, simd.splat_u32x8(0))
                };
                let low = simd.avx._mm256_movemask_ps(pulp::cast(zeros(low)));
                let high = simd.avx._mm256_movemask_ps(pulp::cast(zeros(high)));
                !(low | high << 8) as u16
            }
            _ => (0..LANES).fold(0, |bits, lane| bits | u16::from(self.0[lane] != 0) << lane),
        }
    }

    /// This in the `chosen` lanes, and `other` in the rest.
    #[inline(always)]
    pub fn blend(&self, arch: Arch, chosen: u16, other: &Self) -> Self {
        match arch {
            #[cfg(target_arch = "x86_64")]
            Arch::V4(simd) => {
                cast((simd.avx512f)._mm512_mask_blend_epi32(chosen, cast(*other), cast(*self)))
            }
            _ if chosen == u16::MAX => *self,
            _ => Self::from_fn(
                #[inline(always)]
                |lane| {
                    let taken = (u32::from(chosen) >> lane & 1).wrapping_neg();
                    self.0[lane] & taken | other.0[lane] & !taken
                },
            ),
        }
    }

    /// Whether each lane is `step` more than the one before.
    #[inline(always)]
    pub fn rises_by(&self, arch: Arch, step: u32) -> bool {
        let rise = Self::from_fn(|lane| step * lane as u32);
        match arch {
            #[cfg(target_arch = "x86_64")]
            Arch::V4(simd) => {
                let wanted = simd.wrapping_add_u32x16(simd.splat_u32x16(self.0[0]), cast(rise));
                (simd.avx512f)._mm512_cmpneq_epi32_mask(cast(wanted), cast(*self)) == 0
            }
            #[cfg(target_arch = "x86_64")]
            Arch::V3(simd) => {
                let [own, rise]: [[_; 2]; 2] = [cast(*self), cast(rise)];
                let first = simd.splat_u32x8(self.0[0]);
                let low = simd.xor_u32x8(simd.wrapping_add_u32x8(first, rise[0]), own[0]);
                let high = simd.xor_u32x8(simd.wrapping_add_u32x8(first, rise[1]), own[1]);
                let differences = cast(simd.or_u32x8(low, high));
                simd.avx._mm256_testz_si256(differences, differences) == 1
            }
            _ => (0..LANES).all(|lane| self.0[lane] == self.0[0].wrapping_add(rise.0[lane])),
        }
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
