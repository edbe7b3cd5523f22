//! Moves words between the order of memory and that of lanes.

use pulp::Arch;

use super::vector::{LANES, Vector, array_of};

/// Deals words out to `N` vectors in turn. `N` is a power of two, and for 16 this is a transposition.
#[inline(always)]
pub fn deinterleaved<const N: usize>(arch: Arch, words: [Vector; N]) -> [Vector; N] {
    match arch {
        _ if N < 2 => words,
        #[cfg(target_arch = "x86_64")]
        Arch::V4(simd) => x86::shuffled::<N, false>(simd, words),
        #[cfg(target_arch = "x86_64")]
        Arch::V3(simd) if N == LANES => x86::by_quarters(simd, words),
        _ => rearranged(&words, |vector, lane| lane * N + vector),
    }
}

/// The other way.
#[inline(always)]
pub fn interleaved<const N: usize>(arch: Arch, vectors: [Vector; N]) -> [Vector; N] {
    match arch {
        _ if N < 2 => vectors,
        #[cfg(target_arch = "x86_64")]
        Arch::V4(simd) => x86::shuffled::<N, true>(simd, vectors),
        _ => rearranged(&vectors, |vector, lane| {
            let word = vector * LANES + lane;
            word % N * LANES + word / N
        }),
    }
}

#[inline(always)]
fn rearranged<const N: usize>(
    old: &[Vector; N],
    source: impl Fn(usize, usize) -> usize,
) -> [Vector; N] {
    let words: &[u32] = bytemuck::cast_slice(old);
    array_of(
        Vector::ZERO,
        #[inline(always)]
        |vector| Vector::from_fn(|lane| words[source(vector, lane)]),
    )
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::__m256;

    use bytemuck::{cast, cast_slice, cast_slice_mut};
    use pulp::x86::{V3, V4};

    use super::{LANES, Vector, array_of};

    /// A perfect shuffle, or its inverse, rotates each word's number by one bit.
    #[inline(always)]
    pub fn shuffled<const N: usize, const MERGES: bool>(
        simd: V4,
        mut vectors: [Vector; N],
    ) -> [Vector; N] {
        let round = {
            #[inline(always)]
            |old: [Vector; N]| {
                array_of(
                    Vector::ZERO,
                    #[inline(always)]
                    |new| {
                        let (a, b, side) = match MERGES {
                            true => (new / 2, new / 2 + N / 2, new % 2),
                            false => (2 * new % N, 2 * new % N + 1, 2 * new / N),
                        };
                        let pattern = Vector::from_fn(|lane| match MERGES {
                            true => (side * LANES / 2 + lane / 2 + lane % 2 * LANES) as u32,
                            false => (2 * lane + side) as u32,
                        });
                        let [a, pattern, b] = [cast(old[a]), cast(pattern), cast(old[b])];
                        cast(simd.avx512f._mm512_permutex2var_epi32(a, pattern, b))
                    },
                )
            }
        };
        for _ in 0..N.trailing_zeros() {
            vectors = round(vectors);
        }
        vectors
    }

    /// Turns each quarter of sixteen vectors over in registers of eight lanes.
    #[inline(always)]
    pub fn by_quarters<const N: usize>(V3 { avx, .. }: V3, square: [Vector; N]) -> [Vector; N] {
        let mut turned = square;
        let old: &[[__m256; 2]] = cast_slice(&square);
        let new: &mut [[__m256; 2]] = cast_slice_mut(&mut turned);
        for [top, half] in [[0, 0], [0, 1], [8, 0], [8, 1]] {
            let mut fours = [[old[0][0]; 4]; 2];
            for (four, rows) in fours.iter_mut().zip(old[top..].as_chunks::<4>().0) {
                let [a, b, c, d] = [rows[0][half], rows[1][half], rows[2][half], rows[3][half]];
                let lows = [avx._mm256_unpacklo_ps(a, c), avx._mm256_unpacklo_ps(b, d)];
                let highs = [avx._mm256_unpackhi_ps(a, c), avx._mm256_unpackhi_ps(b, d)];
                *four = [
                    avx._mm256_unpacklo_ps(lows[0], lows[1]),
                    avx._mm256_unpackhi_ps(lows[0], lows[1]),
                    avx._mm256_unpacklo_ps(highs[0], highs[1]),
                    avx._mm256_unpackhi_ps(highs[0], highs[1]),
                ];
            }
            for row in 0..4 {
                let [a, b] = [fours[0][row], fours[1][row]];
                new[8 * half + row][top / 8] = avx._mm256_permute2f128_ps::<0x20>(a, b);
                new[8 * half + row + 4][top / 8] = avx._mm256_permute2f128_ps::<0x31>(a, b);
            }
        }
        turned
    }
}
