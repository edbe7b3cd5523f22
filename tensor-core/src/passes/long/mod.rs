//! Numbers of 64 bits.
//!
//! [`expand`] runs for every target, and leaves a back end these operations on them:
//!
//! | On | Operations |
//! | --- | --- |
//! | `u64` and `i64` | `Add`, `Sub`, `Mul`, `Div`, `And`, `Or`, `Xor`, `Shl`, `Shr`, `Eq`, `Lt`, `Le`, `Min`, `Max`, `Neg`, `Not`, `Abs`; `Rem` of `u64` |
//! | `f64` | `Add`, `Sub`, `Mul`, `Div`, `MulAdd`, `FastEq`, `FastLt`, `FastLe`, `Neg`, `Abs`; `Floor`, `Ceil`, `Sqrt`, and `RoundTiesEven` of small numbers |
//! | Any | `Select`; `Bitcast`; variables, loads, stores and atomics |
//! | Conversions | `Cast` between `u32` and `u64`, `i32` and `i64`, `f32` and `f64`, and from an integer to `f64`; `FastCast` from `f64` |
//!
//! Parameters and subgroup operations never have 64 bits. Where the target has no such registers,
//! [`to_pairs`] then removes the rest.

pub mod conversions;
pub mod double;
mod pair;
mod pairs;
#[cfg(test)]
mod tests;

pub use pairs::to_pairs;

use super::maths::notation::{Term, U32, Var, inline};
use super::remove_dead_code;
use super::rewrite::rewrite;
use crate::element::{Element, ElementType};
use crate::error::{Error, Result};
use crate::ir::{BinaryOp, Op, Program, Stmt, Target, Type, UnaryOp, Value, eval};

/// Refuses a program that needs what the target lacks, and that pairs of words can't stand in for.
pub fn check_features(mut program: Program, target: &Target) -> Result<Program> {
    let kernel = program.name;
    if !target.has_float64 && uses_f64(&program) {
        program = remove_dead_code(program);
        if uses_f64(&program) {
            let feature = "`f64`";
            return Err(Error::MissingFeature { kernel, feature });
        }
    }
    if !target.has_atomics64 && uses_long_atomics(&program) {
        let feature = "64-bit atomics";
        return Err(Error::MissingFeature { kernel, feature });
    }
    Ok(program)
}

/// Whether the program's 64-bit integers become pairs of words.
pub fn needs_pairs(program: &Program, target: &Target) -> bool {
    !target.has_int64 || target.avoids_int64 && !uses_f64(program) && !uses_long_atomics(program)
}

fn uses_long_atomics(program: &Program) -> bool {
    program.any(|stmt| matches!(*stmt, Stmt::Atomic { result, .. } if program[result].ty.is_long()))
}

/// Whether a device would have to hold an `f64`. Constants alone don't count: they are folded on the host.
pub fn uses_f64(program: &Program) -> bool {
    let is_f64 = |value: Value| program[value].ty.element() == ElementType::F64;
    let mut memories = program.memories.iter();
    memories.any(|memory| memory.element == ElementType::F64)
        || program.any(|stmt| match *stmt {
            Stmt::Set { value, .. } => is_f64(value),
            _ => stmt.results().iter().copied().any(is_f64),
        })
}

fn has_long_values(program: &Program) -> bool {
    program.values.iter().any(|info| info.ty.is_long())
}

/// Replaces the operations that few targets have with their definitions.
pub fn expand(program: Program) -> Program {
    if !has_long_values(&program) {
        return program;
    }
    rewrite(program, |rewriter, stmt| {
        if let Stmt::Let(old) = stmt
            && let op = rewriter.op(old)
            && let ty = rewriter.ir.ty(old)
            && eval::long::is_involved(&rewriter.ir.program, op, ty)
            && let Op::Unary(_, a) | Op::Binary(_, a, _) | Op::Math(_, a, _) = op
            && let operand = rewriter.ir.ty(a)
            && let Some(new) = inline(&mut rewriter.ir, || definition(op, operand))
        {
            rewriter.replace(old, new);
        } else {
            rewriter.keep(stmt);
        }
    })
}

/// `ty` is that of the first operand.
fn definition(op: Op, ty: Type) -> Option<Value> {
    match (op, ty) {
        (Op::Unary(UnaryOp::Cast(to), a), _) => conversions::cast(a, ty, to),
        (_, Type::F64) => double::definition(op),
        (Op::Binary(op, a, b), Type::I64) => of_integers::<i64>(op, Term::of(a), b),
        (Op::Binary(op, a, b), _) => of_integers::<u64>(op, Term::of(a), b),
        _ => None,
    }
}

fn of_integers<T: Element + From<u8>>(op: BinaryOp, x: Term<T>, right: Value) -> Option<Value> {
    let y = Term::<T>::of(right);
    let [zero, one] = [0, 1].map(T::from);
    Some(Term::value(match op {
        // Vulkan leaves `%` of negative numbers undefined.
        BinaryOp::Rem if T::TYPE.is_signed() => x - x / y * y,
        BinaryOp::DivCeil => x / y + (x - x / y * y).eq(zero).select(zero.into(), one),
        BinaryOp::Pow => {
            let exponent = U32::of(right);
            let product = Var::new("product", Term::from(one));
            let square = Var::new("square", x);
            (U32::from(32) - exponent.leading_zeros()).times(|bit| {
                let factor = square.get();
                product.set(product.get() * ((exponent >> bit) & 1).eq(1).select(factor, one));
                square.set(factor * factor);
            });
            product.get()
        }
        _ => return None,
    }))
}
