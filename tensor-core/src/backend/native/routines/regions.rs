//! Moves whole blocks to and from tensors.

use std::cell::Cell;

use super::Task;
use super::accesses::update;
use super::longs::joined;
use crate::backend::native::buffer::{Stored, Window};
use crate::backend::native::instructions::{prefetch_after, vectorized};
use crate::backend::native::steps::Words;
use crate::backend::native::vector::{LANES, Vector};
use crate::ir::{AtomicOp, BinaryOp, Memory, Type};

/// After a row this long, the memory that follows is likely to be wanted next.
const LONG_ROW: usize = 512;

/// Where a block's elements lie. All figures count elements.
#[derive(Clone, Copy)]
struct Place {
    origin: usize,
    down: usize,
    across: usize,
}

impl Place {
    fn of(task: &Task<'_>) -> Self {
        let [origin, down, across] = task.inputs(0).map(|source| source.scalar());
        Self {
            origin,
            down,
            across,
        }
    }

    #[inline(always)]
    fn at(self, row: usize, column: usize) -> usize {
        self.origin + row * self.down + column * self.across
    }

    /// A row's whole vectors, if its elements are single words that follow one another.
    #[inline(always)]
    fn vectors<'a, T: Stored>(
        self,
        window: Window<'a>,
        words: Words,
        [row, columns]: [usize; 2],
    ) -> &'a [[Cell<T>; LANES]] {
        let start = self.at(row, 0);
        let cells = window.cells().get(start..start + columns);
        let cells = cells.filter(|_| self.across == 1 && words.count == 1);
        cells.unwrap_or_default().as_chunks().0
    }
}

pub fn load<T: Stored>(task: &mut Task<'_>, words: Words) {
    let (place, window) = (Place::of(task), task.window(words.memory));
    let [rows, columns] = task.frame.lens;
    let (out, pitch, plane) = (&mut *task.out, task.pitch, task.plane);
    vectorized(
        task.arch,
        #[inline(always)]
        move |arch| {
            for (row, word) in (0..rows).flat_map(|row| (0..words.count).map(move |n| (row, n))) {
                let line = &mut out[word * plane + row * pitch..][..columns.div_ceil(LANES)];
                let whole = place.vectors::<T>(window, words, [row, columns]);
                for (vector, cells) in line.iter_mut().zip(whole) {
                    if columns >= LONG_ROW {
                        prefetch_after(arch, cells);
                    }
                    *vector = Vector::from_fn(
                        #[inline(always)]
                        |lane| cells[lane].get().word(),
                    );
                }
                let read = |column| window.read::<T>(place.at(row, column) * words.count + word);
                for (number, vector) in line.iter_mut().enumerate().skip(whole.len()) {
                    // A block of one column, or of one that is repeated, needs no more than this.
                    *vector = Vector::splat(read(number * LANES).word());
                    let lanes = if place.across == 0 { 0 } else { LANES };
                    for lane in 1..lanes.min(columns - number * LANES) {
                        vector.0[lane] = read(number * LANES + lane).word();
                    }
                }
            }
        },
    );
}

pub fn store<T: Stored>(task: &mut Task<'_>, words: Words) {
    let (place, window) = (Place::of(task), task.window(words.memory));
    let [rows, columns] = task.frame.lens;
    for word in 0..words.count {
        let source = task.input(3 + word);
        vectorized(
            task.arch,
            #[inline(always)]
            move |arch| {
                for row in 0..rows {
                    let whole = place.vectors::<T>(window, words, [row, columns]);
                    for (number, cells) in whole.iter().enumerate() {
                        if columns >= LONG_ROW {
                            prefetch_after(arch, cells);
                        }
                        let vector = *source.at(row, number);
                        for (cell, bits) in cells.iter().zip(vector.0) {
                            cell.set(T::of_word(bits));
                        }
                    }
                    for column in whole.len() * LANES..columns {
                        let bits = source.at(row, column / LANES).0[column % LANES];
                        window.write(place.at(row, column) * words.count + word, T::of_word(bits));
                    }
                }
            },
        );
    }
}

/// Its block has two planes.
pub fn add(task: &mut Task<'_>, memory: Memory, ty: Type) {
    let (place, window) = (Place::of(task), task.window(memory));
    let [rows, columns] = task.frame.lens;
    let halves: [_; 2] = task.inputs(3);
    for row in 0..rows {
        for column in 0..columns {
            let [low, high] = halves.map(|half| half.at(row, column / LANES).0[column % LANES]);
            let add = AtomicOp::Update(BinaryOp::Add);
            update(
                window,
                place.at(row, column),
                add,
                ty,
                [joined(low, high), 0],
            );
        }
    }
}
