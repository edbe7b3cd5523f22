//! Matrix products, summed in `f32`.

use std::cell::Cell;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::Task;
use super::floats::from_f16;
use super::task::{Source, vectors_at};
use crate::backend::native::buffer::Stored;
use crate::backend::native::vector::{LANES, Vector, Word, array_of};
use crate::element::ElementType;
use crate::ir::Memory;

/// `[left, depth, addend, right]`. The lanes of each factor's rows are stored one by one.
pub fn dot(task: &mut Task<'_>) {
    task.arch.dispatch(Product(task));
}

struct Product<'a, 'b>(&'a mut Task<'b>);

impl WithSimd for Product<'_, '_> {
    type Output = ();

    /// Takes the widest strips of columns whose sums, six rows deep, stay in registers.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let width = self.0.frame.width * LANES / S::F32_LANES;
        let mut left = 0;
        while left < width {
            left += match width - left {
                4.. if S::REGISTER_COUNT >= 32 => strip::<S, 4>(simd, self.0, left),
                2.. => strip::<S, 2>(simd, self.0, left),
                _ => strip::<S, 1>(simd, self.0, left),
            };
        }
    }
}

/// `WIDTH` and `left` count the machine's own registers.
#[inline(always)]
fn strip<S: Simd, const WIDTH: usize>(simd: S, task: &mut Task<'_>, left: usize) -> usize {
    let rows = task.frame.lens[0];
    let mut top = 0;
    while top < rows {
        top += match rows - top {
            6 | 7 | 9.. => tile::<S, 6, WIDTH>(simd, task, top, left),
            4.. => tile::<S, 4, WIDTH>(simd, task, top, left),
            _ => tile::<S, 1, WIDTH>(simd, task, top, left),
        };
    }
    WIDTH
}

#[inline(always)]
fn tile<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    task: &mut Task<'_>,
    top: usize,
    left: usize,
) -> usize {
    let [a, depth, addend, b] = task.inputs(0);
    let depth = depth.scalar();
    let per_vector = LANES / S::F32_LANES;
    let registers = {
        #[inline(always)]
        |vectors| -> &[S::f32s] { cast_slice::<Vector, _>(vectors) }
    };
    let mut sums = [[simd.splat_f32s(0.0); WIDTH]; HEIGHT];
    let rows: [&[f32]; HEIGHT] = array_of(
        &[],
        #[inline(always)]
        |row| &cast_slice(&a.vectors[(top + row) * a.down..])[..depth],
    );
    let columns = &registers(b.vectors)[left..];
    for step in 0..depth {
        let factors = &columns[step * b.down * per_vector..][..WIDTH];
        for (sums, row) in sums.iter_mut().zip(&rows) {
            let factor = simd.splat_f32s(row[step]);
            for (sum, &other) in sums.iter_mut().zip(factors) {
                *sum = simd.mul_add_e_f32s(factor, other, *sum);
            }
        }
    }
    let addends = registers(addend.vectors);
    let out: &mut [S::f32s] = cast_slice_mut(task.out);
    for (row, sums) in (top..).zip(sums) {
        for (column, sum) in (left..).zip(sums) {
            let addend = addends[row * addend.down * per_vector + column * addend.across];
            out[row * task.pitch * per_vector + column] = simd.add_f32s(sum, addend);
        }
    }
    HEIGHT
}

/// One row of each subgroup's `a * b + c`: `[row of a, row of c, rows of b..]`.
pub fn fragment_row(task: &mut Task<'_>) {
    let own = task.inputs::<2>(0);
    let b = task.inputs::<LANES>(2);
    task.fill(
        #[inline(always)]
        move |_, row, column| {
            let [a, c] = vectors_at(&own, row, column);
            let mut sums = *c;
            for (&factor, b) in a.0.iter().zip(&b) {
                sums = added(&sums, &Vector::splat(factor), b.at(row, column));
            }
            sums
        },
    );
}

#[inline(always)]
fn added(sums: &Vector, a: &Vector, b: &Vector) -> Vector {
    Vector::from_fn(
        #[inline(always)]
        |lane| (f32::read(sums.0[lane]) + f32::read(a.0[lane]) * f32::read(b.0[lane])).bits(),
    )
}

/// With few rows on the left, reading the matrix is all the work, so it is used as it comes.
pub fn project(task: &mut Task<'_>, memory: Memory, element: ElementType) {
    macro_rules! with {
        (|$bits:ident: $ty:ty| $float:expr) => {
            project_rows(
                task,
                memory,
                #[inline(always)]
                |$bits: $ty| $float,
            )
        };
    }
    match element {
        ElementType::F16 => with!(|bits: u16| from_f16(bits.into()).bits()),
        ElementType::BF16 => with!(|bits: u16| u32::from(bits) << 16),
        _ => with!(|bits: u32| bits),
    }
}

#[inline(always)]
fn project_rows<T: Stored>(task: &mut Task<'_>, memory: Memory, decode: impl Fn(T) -> u32 + Copy) {
    let [a, depth, addend, origin, down] = task.inputs(0);
    let [depth, origin, down] = [depth, origin, down].map(Source::scalar);
    let cells = task.window(memory).cells::<T>();
    let last = task.frame.lens[1].saturating_sub(1);
    task.fill(
        #[inline(always)]
        move |_, row, column| {
            let mut totals = *addend.at(row, column);
            for (group, totals) in totals.0.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                let weights = array_of(Some(&[][..]), |place| {
                    let start = origin + (column * LANES + 4 * group + place).min(last) * down;
                    cells.get(start..start + depth)
                });
                if let [Some(p), Some(q), Some(r), Some(s)] = weights {
                    let sums = four_sums(&a.vectors[row * a.down..], [p, q, r, s], decode);
                    for (total, sum) in totals.iter_mut().zip(sums) {
                        *total = (f32::read(*total) + sum).bits();
                    }
                }
            }
            totals
        },
    );
}

#[inline(always)]
fn four_sums<T: Stored>(
    factors: &[Vector],
    weights: [&[Cell<T>]; 4],
    decode: impl Fn(T) -> u32 + Copy,
) -> [f32; 4] {
    let whole = weights[0].len() / LANES;
    let runs: [&[[Cell<T>; LANES]]; 4] = array_of(&[], |row| &weights[row].as_chunks().0[..whole]);
    let mut sums = [Vector::ZERO; 4];
    for (step, factors) in factors[..whole].iter().enumerate() {
        for (sum, runs) in sums.iter_mut().zip(&runs) {
            let others = Vector::from_fn(
                #[inline(always)]
                |lane| decode(runs[step][lane].get()),
            );
            *sum = added(sum, factors, &others);
        }
    }
    array_of(
        0.0,
        #[inline(always)]
        |row| {
            let mut lanes: [f32; LANES] = bytemuck::cast(sums[row]);
            for half in [8, 4, 2, 1] {
                for lane in 0..half {
                    lanes[lane] += lanes[lane + half];
                }
            }
            for (lane, cell) in weights[row][whole * LANES..].iter().enumerate() {
                lanes[0] += f32::read(factors[whole].0[lane]) * f32::read(decode(cell.get()));
            }
            lanes[0]
        },
    )
}
