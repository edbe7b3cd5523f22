//! Operations on 64 bits. Such a value is two planes: its low words, and then its high ones.

use super::task::{Source, lanes_at, vectors_at};
use super::{Routine, Task};
use crate::backend::native::vector::{LANES, Vector, array_of};
use crate::ir::eval::long;
use crate::ir::{BinaryOp, Function, Op, Type, UnaryOp};

#[inline(always)]
pub fn joined(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// Writes the low words of `lanes`, and the high ones if there is a second plane.
#[inline(always)]
pub fn write(out: &mut [Vector], plane: usize, lanes: [u64; LANES]) {
    for (half, vector) in out.iter_mut().step_by(plane).take(2).enumerate() {
        *vector = Vector::from_fn(
            #[inline(always)]
            |lane| (lanes[lane] >> (32 * half)) as u32,
        );
    }
}

/// Every operand has two planes here. That of a 32-bit one is zeros.
#[inline(always)]
fn map<const N: usize>(task: &mut Task<'_>, function: impl Fn([u64; N]) -> u64) {
    let halves = [0, 1].map(|half| -> [_; N] {
        array_of(Source::default(), |number| task.input(2 * number + half))
    });
    let plane = task.plane;
    task.for_each(
        #[inline(always)]
        move |_, out, row, column| {
            let lows = vectors_at(&halves[0], row, column);
            let highs = vectors_at(&halves[1], row, column);
            let lanes = array_of(
                0,
                #[inline(always)]
                |lane| {
                    let [low, high] = [lanes_at(&lows, lane), lanes_at(&highs, lane)];
                    function(array_of(0, |number| joined(low[number], high[number])))
                },
            );
            write(out, plane, lanes);
        },
    )
}

macro_rules! integers {
    (|$($name:ident),*| $body:expr) => {
        |task: &mut Task<'_>| map(task, #[inline(always)] |[$($name),*]: [u64; _]| $body)
    };
}

macro_rules! floats {
    (|$($name:ident),*| $body:expr) => {
        integers!(|$($name),*| {
            $(let $name = f64::from_bits($name);)*
            f64::to_bits($body)
        })
    };
}

/// An operation that has no routine of its own, and is computed lane by lane.
#[derive(Clone, Copy)]
pub enum Rare {
    Unary(UnaryOp, Type),
    Binary(BinaryOp, Type),
    Math(Function),
}

impl Rare {
    /// It takes two operands, of which the second may be ignored.
    pub fn evaluate(self, task: &mut Task<'_>) {
        map(task, |[a, b]| match self {
            Self::Unary(op, ty) => long::unary(op, ty, a),
            Self::Binary(op, ty) => long::binary(op, ty, a, b),
            Self::Math(function) => {
                long::math(function, f64::from_bits(a), f64::from_bits(b)).to_bits()
            }
        })
    }
}

/// For any operation but a selection. `ty` is that of its first operand.
pub fn long_routine(op: Op, ty: Type) -> Result<Routine, Rare> {
    use BinaryOp::*;
    Ok(match (op, ty) {
        (Op::Binary(Add, ..), Type::F64) => floats!(|x, y| x + y),
        (Op::Binary(Sub, ..), Type::F64) => floats!(|x, y| x - y),
        (Op::Binary(Mul, ..), Type::F64) => floats!(|x, y| x * y),
        (Op::Binary(Div, ..), Type::F64) => floats!(|x, y| x / y),
        (Op::Binary(Add, ..), _) => integers!(|x, y| x.wrapping_add(y)),
        (Op::Binary(Sub, ..), _) => integers!(|x, y| x.wrapping_sub(y)),
        (Op::Binary(Mul, ..), _) => integers!(|x, y| x.wrapping_mul(y)),
        (Op::Binary(Shl, ..), _) => integers!(|x, y| x.wrapping_shl(y as u32)),
        (Op::Binary(Shr, ..), Type::U64) => integers!(|x, y| x.wrapping_shr(y as u32)),
        (Op::Binary(op, ..), _) => return Err(Rare::Binary(op, ty)),
        (Op::Unary(op, _), _) => return Err(Rare::Unary(op, ty)),
        (Op::Math(function, ..), _) => return Err(Rare::Math(function)),
        _ => floats!(|x, y, z| x.mul_add(y, z)),
    })
}
