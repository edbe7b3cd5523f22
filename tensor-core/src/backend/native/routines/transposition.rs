//! Turns a block over, in squares of sixteen by sixteen.

use super::Task;
use crate::backend::native::instructions::vectorized;
use crate::backend::native::vector::{LANES, Vector, array_of};

type Square = [Vector; LANES];

/// The frame is the result's.
pub fn transpose(task: &mut Task<'_>) {
    match task.arch {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) => by_squares(
            task,
            #[inline(always)]
            |square| x86::by_shuffles(simd, square),
        ),
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(simd) => by_squares(
            task,
            #[inline(always)]
            |square| x86::by_quarters(simd, square),
        ),
        _ => by_squares(task, |square| {
            array_of(Vector::ZERO, |row| {
                Vector::from_fn(|lane| square[lane].0[row])
            })
        }),
    }
}

#[inline(always)]
fn by_squares(task: &mut Task<'_>, turn: impl Fn(Square) -> Square) {
    let source = task.input(0);
    let [rows, columns] = task.frame.lens;
    let (out, pitch) = (&mut *task.out, task.pitch);
    vectorized(
        task.arch,
        #[inline(always)]
        move || {
            for left in (0..columns).step_by(LANES) {
                for top in (0..rows).step_by(LANES) {
                    // Repeating the last row also gives a result of one column its equal lanes.
                    let square = turn(array_of(
                        Vector::ZERO,
                        #[inline(always)]
                        |row| *source.at((left + row).min(columns - 1), top / LANES),
                    ));
                    for (row, vector) in square.iter().enumerate() {
                        if top + row < rows {
                            out[(top + row) * pitch + left / LANES] = *vector;
                        }
                    }
                }
            }
        },
    );
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256, __m512i};

    use bytemuck::cast;
    use pulp::x86::{V3, V4};

    use super::{LANES, Square, Vector};

    /// Four perfect shuffles of the 256 elements swap the two halves of each one's number.
    #[inline(always)]
    pub fn by_shuffles(simd: V4, square: Square) -> Square {
        let pattern = |start| cast(Vector::from_fn(|n| (start + n / 2 + n % 2 * LANES) as u32));
        let patterns: [__m512i; 2] = [pattern(0), pattern(LANES / 2)];
        let shuffled = {
            #[inline(always)]
            |old: [__m512i; LANES]| {
                let mut new = old;
                for (row, new) in new.iter_mut().enumerate() {
                    let [a, b] = [old[row / 2], old[row / 2 + LANES / 2]];
                    *new = (simd.avx512f)._mm512_permutex2var_epi32(a, patterns[row % 2], b);
                }
                new
            }
        };
        cast(shuffled(shuffled(shuffled(shuffled(cast(square))))))
    }

    /// Turns each quarter over in registers of eight lanes.
    #[inline(always)]
    pub fn by_quarters(V3 { avx, .. }: V3, square: Square) -> Square {
        let old: [[__m256; 2]; LANES] = cast(square);
        let mut new = old;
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
        cast(new)
    }
}
