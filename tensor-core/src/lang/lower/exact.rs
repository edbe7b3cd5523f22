//! `exactly(..)`: floats that no driver fuses, regroups or simplifies.
//!
//! WGSL has no way to ask for that. So the bits of each operand and result are joined with a zero
//! that only the launch knows, and a driver can't see from one operation into the next.

use super::{FAULT_SLOT_WORD, Flow, GRID_WORD, Lowering};
use crate::ir::{BinaryOp, Op, Type, UnaryOp, Value};
use crate::lang::syntax::Expr;

impl Lowering {
    pub fn exactly(&mut self, value: &Expr) -> Flow {
        let outer = std::mem::replace(&mut self.is_exact, true);
        let result = self.expr(value);
        self.is_exact = outer;
        result
    }

    /// `a op b`, by itself if it lies inside `exactly(..)`.
    pub fn arithmetic(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        use BinaryOp::{Add, Div, Mul, Sub};
        let ty = self.ir.ty(a);
        let is_constant = |value| self.ir.program.constant_lanes(value).is_some();
        let may_change = ty.is_float() && matches!(op, Add | Sub | Mul | Div);
        if !self.is_exact || !may_change || is_constant(a) && is_constant(b) {
            return self.ir.binary(op, a, b);
        }
        let left = self.hidden(a, GRID_WORD);
        // With one zero for both, `x - x` would still show.
        let right = self.hidden(
            b,
            if matches!(op, Sub | Div) {
                FAULT_SLOT_WORD
            } else {
                GRID_WORD
            },
        );
        let result = self.ir.binary(op, left, right);
        let result = self.hidden(result, GRID_WORD);
        self.ir.cast(result, ty.element())
    }

    /// `value` in its register, joined with the top bit of one of the launch's words, which is zero.
    fn hidden(&mut self, value: Value, word: usize) -> Value {
        let wide = self.ir.widen(value);
        let ty = self.ir.ty(wide);
        let unsigned = ty.element().unsigned();
        let word = self.ir.op(Op::Param(word as u32), Type::U32);
        let zero = self.ir.with_constant(BinaryOp::Shr, word, 31);
        let mut zero = self.ir.cast(zero, unsigned);
        if ty.is_line() {
            zero = self.ir.join(&vec![zero; ty.lanes() as usize]);
        }
        let bits = self.ir.unary(UnaryOp::Bitcast(unsigned), wide);
        if matches!(self.ir.program[bits].op, Op::Binary(BinaryOp::Or, _, joined) if joined == zero)
        {
            return wide;
        }
        let joined = self.ir.binary(BinaryOp::Or, bits, zero);
        self.ir.unary(UnaryOp::Bitcast(ty.element()), joined)
    }
}
