//! Reductions: of a subgroup, and of a block along either axis.

use super::Task;
use super::longs::{self, joined};
use super::task::{Source, vectors_at};
use crate::backend::native::vector::{LANES, Vector, Word, array_of, first_lanes};
use crate::ir::{BinaryOp, Type, eval};

#[derive(Clone, Copy)]
pub struct Fold {
    pub op: BinaryOp,
    pub ty: Type,
}

#[derive(Clone, Copy)]
enum Over {
    Subgroup,
    Rows,
    Columns,
}

impl Fold {
    /// The bits that leave any others as they are, in a subgroup's reduction.
    pub fn identity(self) -> u32 {
        match (self.op, self.ty) {
            (BinaryOp::Add, Type::F32) => (-0f32).bits(),
            (BinaryOp::Mul, Type::F32) => 1f32.bits(),
            (BinaryOp::Min, Type::F32) => f32::INFINITY.bits(),
            (BinaryOp::Max, Type::F32) => f32::NEG_INFINITY.bits(),
            (BinaryOp::Min, Type::I32) => i32::MAX.bits(),
            (BinaryOp::Max, Type::I32) => i32::MIN.bits(),
            (BinaryOp::Mul, _) => 1,
            (BinaryOp::Min | BinaryOp::And, _) => u32::MAX,
            _ => 0,
        }
    }

    pub fn total(self, task: &mut Task<'_>) {
        self.run(task, Over::Subgroup);
    }

    pub fn reduce(self, task: &mut Task<'_>, axis: usize) {
        match (self.ty.is_long(), axis) {
            (true, _) => self.reduce_long(task, axis),
            (false, 0) => self.run(task, Over::Rows),
            (false, _) => self.run(task, Over::Columns),
        }
    }

    fn run(self, task: &mut Task<'_>, over: Over) {
        macro_rules! with {
            ($ty:ty, |$a:ident, $b:ident| $body:expr) => {
                fold(
                    task,
                    over,
                    #[inline(always)]
                    |$a: $ty, $b: $ty| $body,
                )
            };
        }
        match (self.op, self.ty) {
            (BinaryOp::Add, Type::F32) => with!(f32, |a, b| a + b),
            (BinaryOp::Mul, Type::F32) => with!(f32, |a, b| a * b),
            // The identity is no NaN, so nor is `a` ever, and a NaN in `b` is passed over.
            (BinaryOp::Min, Type::F32) => with!(f32, |a, b| if b < a { b } else { a }),
            (BinaryOp::Max, Type::F32) => with!(f32, |a, b| if b > a { b } else { a }),
            (BinaryOp::Min, Type::I32) => with!(i32, |a, b| a.min(b)),
            (BinaryOp::Max, Type::I32) => with!(i32, |a, b| a.max(b)),
            (BinaryOp::Add, _) => with!(u32, |a, b| a.wrapping_add(b)),
            (BinaryOp::Mul, _) => with!(u32, |a, b| a.wrapping_mul(b)),
            (BinaryOp::Min, _) => with!(u32, |a, b| a.min(b)),
            (BinaryOp::Max, _) => with!(u32, |a, b| a.max(b)),
            (BinaryOp::And, _) => with!(u32, |a, b| a & b),
            _ => with!(u32, |a, b| a | b),
        }
    }

    fn reduce_long(self, task: &mut Task<'_>, axis: usize) {
        let halves: [_; 2] = task.inputs(0);
        let identity = joined(task.input(2).scalar() as u32, task.input(3).scalar() as u32);
        let (lens, plane) = (task.frame.lens, task.plane);
        let element = |row: usize, column: usize| {
            let [low, high] = vectors_at(&halves, row, column / LANES);
            joined(low.0[column % LANES], high.0[column % LANES])
        };
        let combine = |a, b| eval::long::binary(self.op, self.ty, a, b);
        task.for_each(|_, out, row, column| {
            let down = |lane| (0..lens[0]).map(move |row| element(row, column * LANES + lane));
            let across = (0..lens[1]).map(|column| element(row, column));
            let totals = match axis {
                0 => array_of(0, |lane| down(lane).fold(identity, combine)),
                _ => [across.fold(identity, combine); LANES],
            };
            longs::write(out, plane, totals);
        });
    }
}

#[inline(always)]
fn fold<T: Word>(task: &mut Task<'_>, over: Over, function: impl Fn(T, T) -> T + Copy) {
    let [source, identity] = task.inputs(0);
    let (frame, identity) = (task.frame, identity.at(0, 0));
    let [rows, columns] = frame.lens;
    task.fill(
        #[inline(always)]
        move |arch, row, column| {
            let (start, step, count) = match over {
                Over::Subgroup => ([row, column], 0, 0),
                Over::Rows => ([0, column], source.down, rows),
                Over::Columns => ([row, 0], source.across, columns / LANES),
            };
            let total = fold_vectors(source, start, step, count, identity, function);
            let (last, lanes) = match over {
                Over::Subgroup => (column, frame.lanes()(row, column)),
                Over::Rows => return total,
                Over::Columns => (
                    columns.saturating_sub(1) / LANES,
                    first_lanes(columns % LANES),
                ),
            };
            let last = source.at(row, last).blend(arch, lanes, identity);
            let mut total = combined(&total, &last, function);
            for distance in [8, 4, 2, 1] {
                let other = Vector::from_fn(
                    #[inline(always)]
                    |lane| total.0[lane ^ distance],
                );
                total = combined(&total, &other, function);
            }
            Vector::splat(total.0[0])
        },
    );
}

#[inline(always)]
fn combined<T: Word>(a: &Vector, b: &Vector, function: impl Fn(T, T) -> T) -> Vector {
    Vector::from_fn(
        #[inline(always)]
        |lane| function(T::read(a.0[lane]), T::read(b.0[lane])).bits(),
    )
}

/// Four totals run side by side, so that none waits for its last step.
#[inline(always)]
fn fold_vectors<T: Word>(
    source: Source<'_>,
    [row, column]: [usize; 2],
    step: usize,
    count: usize,
    identity: &Vector,
    function: impl Fn(T, T) -> T + Copy,
) -> Vector {
    let vectors = &source.vectors[row * source.down + column * source.across..];
    let mut totals = [*identity; 4];
    for turn in 0..count / 4 {
        for (place, total) in totals.iter_mut().enumerate() {
            *total = combined(total, &vectors[(4 * turn + place) * step], function);
        }
    }
    for place in count / 4 * 4..count {
        totals[0] = combined(&totals[0], &vectors[place * step], function);
    }
    let first = combined(&totals[0], &totals[1], function);
    let second = combined(&totals[2], &totals[3], function);
    combined(&first, &second, function)
}
