//! Each lane's own loads, stores and atomics. Sixteen that are neighbours move as one.

use std::cell::Cell;

use pulp::Arch;
use smallvec::SmallVec;

use super::Task;
use super::longs::{self, joined};
use super::task::{Source, vectors_at};
use crate::backend::native::buffer::{Stored, Window};
use crate::backend::native::instructions::prefetch_after;
use crate::backend::native::shuffles::{deinterleaved, interleaved};
use crate::backend::native::steps::Words;
use crate::backend::native::vector::{LANES, Vector, array_of, lanes_of};
use crate::ir::{AtomicOp, BinaryOp, Memory, Type, eval};

/// Calls a routine that is generic over the words that an address counts, or 0 for many.
macro_rules! by_count {
    ($count:expr, $routine:ident $arguments:tt) => {
        match $count {
            1 => $routine::<T, 1> $arguments,
            2 => $routine::<T, 2> $arguments,
            4 => $routine::<T, 4> $arguments,
            8 => $routine::<T, 8> $arguments,
            _ => $routine::<T, 0> $arguments,
        }
    };
}

/// All the words of sixteen lanes, if they follow one another.
#[inline(always)]
fn neighbours<'a, T: Stored, const COUNT: usize>(
    arch: Arch,
    cells: &'a [Cell<T>],
    addresses: &Vector,
) -> Option<&'a [[Cell<T>; LANES]; COUNT]> {
    if COUNT == 0 || !addresses.rises_by(arch, 1) {
        return None;
    }
    let start = (addresses.0[0] as usize).checked_mul(COUNT)?;
    let run = cells.get(start..)?.as_chunks().0.first_chunk()?;
    run.iter().for_each(|words| prefetch_after(arch, words));
    Some(run)
}

pub fn load<T: Stored>(task: &mut Task<'_>, words: Words, is_masked: bool) {
    by_count!(words.count, load_runs(task, words, is_masked))
}

fn load_runs<T: Stored, const COUNT: usize>(task: &mut Task<'_>, words: Words, is_masked: bool) {
    let [addresses, guards] = task.inputs(0);
    let window = task.window(words.memory);
    let (cells, active, plane) = (window.cells(), task.frame.lanes(), task.plane);
    let count = if COUNT == 0 { words.count } else { COUNT };
    task.for_each(
        #[inline(always)]
        move |arch, out, row, column| {
            let addresses = addresses.at(row, column);
            let mut wanted = guards.at(row, column).truth(arch);
            if is_masked {
                wanted &= active(row, column);
            }
            let run = neighbours::<T, COUNT>(arch, cells, addresses);
            if let Some(run) = run.filter(|_| !is_masked || wanted == u16::MAX) {
                let words: [_; COUNT] = array_of(
                    Vector::ZERO,
                    #[inline(always)]
                    |vector| Vector::from_fn(|lane| run[vector][lane].get().word()),
                );
                for (word, vector) in deinterleaved(arch, words).iter().enumerate() {
                    out[word * plane] = vector.blend(arch, wanted, &Vector::ZERO);
                }
                return;
            }
            let is_one = wanted == u16::MAX && addresses.rises_by(arch, 0);
            for word in 0..count {
                let read = |lane: usize| {
                    let index = (addresses.0[lane] as usize).wrapping_mul(count);
                    window.read::<T>(index.wrapping_add(word)).word()
                };
                let vector = &mut out[word * plane];
                *vector = Vector::splat(if is_one { read(0) } else { 0 });
                for lane in lanes_of(if is_one { 0 } else { wanted }) {
                    vector.0[lane] = read(lane);
                }
            }
        },
    );
}

pub fn store<T: Stored>(task: &mut Task<'_>, words: Words) {
    by_count!(words.count, store_runs(task, words))
}

fn store_runs<T: Stored, const COUNT: usize>(task: &mut Task<'_>, words: Words) {
    let [addresses, guards] = task.inputs(0);
    let window = task.window(words.memory);
    let (cells, active) = (window.cells(), task.frame.lanes());
    let fixed: [_; COUNT] = task.inputs(2);
    let all: SmallVec<[_; 8]> = (0..words.count).map(|word| task.input(2 + word)).collect();
    let all: &[Source<'_>] = &all;
    task.for_each(
        #[inline(always)]
        move |arch, _, row, column| {
            let addresses = addresses.at(row, column);
            let wanted = guards.at(row, column).truth(arch) & active(row, column);
            if wanted == u16::MAX
                && let Some(run) = neighbours::<T, COUNT>(arch, cells, addresses)
            {
                let vectors = array_of(Vector::ZERO, |word| *fixed[word].at(row, column));
                for (cells, words) in run.iter().zip(&interleaved::<COUNT>(arch, vectors)) {
                    for (cell, &word) in cells.iter().zip(&words.0) {
                        cell.set(T::of_word(word));
                    }
                }
                return;
            }
            for (word, source) in all.iter().enumerate() {
                let vector = source.at(row, column);
                for lane in lanes_of(wanted) {
                    let index = (addresses.0[lane] as usize).wrapping_mul(all.len());
                    window.write(index.wrapping_add(word), T::of_word(vector.0[lane]));
                }
            }
        },
    );
}

/// Applies `op` to one element, and gives what that was.
pub fn update(window: Window<'_>, index: usize, op: AtomicOp, ty: Type, given: [u64; 2]) -> u64 {
    let [operand, expected] = given;
    let change = |old: u64| match op {
        AtomicOp::Swap => operand,
        AtomicOp::CompareExchange if old == expected => operand,
        AtomicOp::Load | AtomicOp::CompareExchange => old,
        AtomicOp::Update(BinaryOp::Add) if ty == Type::U32 => old.wrapping_add(operand),
        AtomicOp::Update(op) => eval::combine_any(op, ty, old, operand),
    };
    match ty.is_long() {
        true => window.update(index, change),
        false => (window.update(index, |old: u32| change(old.into()) as u32)).into(),
    }
}

/// Its operands each have two planes.
pub fn atomic(task: &mut Task<'_>, memory: Memory, op: AtomicOp, ty: Type) {
    let sources = task.inputs::<6>(0);
    let (window, active, plane) = (task.window(memory), task.frame.lanes(), task.plane);
    task.for_each(move |arch, out, row, column| {
        let [addresses, guards, halves @ ..] = vectors_at(&sources, row, column);
        let mut olds = [0; LANES];
        for lane in lanes_of(guards.truth(arch) & active(row, column)) {
            let given = [0, 2].map(|low| joined(halves[low].0[lane], halves[low + 1].0[lane]));
            olds[lane] = update(window, addresses.0[lane] as usize, op, ty, given);
        }
        longs::write(out, plane, olds);
    });
}
