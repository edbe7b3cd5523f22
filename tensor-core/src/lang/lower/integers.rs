//! The methods that only integers have. A byte computes in a whole register, and is then narrowed.

use super::{Flow, Lowering};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Operation, UnaryOp, Value};
use crate::lang::syntax::Operator;

impl Lowering {
    pub fn int_math(&mut self, method: Operation, args: &[Value]) -> Flow<Value> {
        use Operation::*;
        let element = self.element(args[0]);
        let spare_bits = 32 - 8 * element.size() as u32;
        let unsigned = if spare_bits == 0 {
            ElementType::U32
        } else {
            ElementType::U8
        };
        let pattern = self.ir.cast(args[0], unsigned);
        let bits = self.ir.widen(pattern);
        let wide = Vec::from_iter(args.iter().map(|&value| self.ir.widen(value)));
        let x = wide[0];
        let is_unsigned = self.element(x) == ElementType::U32;
        let value = match (method, &wide[1..]) {
            (CountOnes, []) => return Ok(self.ir.unary(UnaryOp::CountOnes, bits)),
            (LeadingZeros, []) => {
                let zeros = self.ir.unary(UnaryOp::LeadingZeros, bits);
                return Ok(self.ir.with_constant(BinaryOp::Sub, zeros, spare_bits));
            }
            (TrailingZeros | CountZeros, []) => {
                let filled = self
                    .ir
                    .with_constant(BinaryOp::Or, bits, !(u32::MAX >> spare_bits));
                if method == TrailingZeros {
                    return Ok(self.ir.unary(UnaryOp::TrailingZeros, filled));
                }
                let flipped = self.ir.not(filled);
                return Ok(self.ir.unary(UnaryOp::CountOnes, flipped));
            }
            (ReverseBits, []) => {
                let reversed = self.ir.unary(UnaryOp::ReverseBits, x);
                self.ir.with_constant(BinaryOp::Shr, reversed, spare_bits)
            }
            (IsNan, []) => return Ok(self.ir.constant(UnaryOp::IsNan.result(self.ir.ty(x)), 0)),
            (IsPowerOfTwo, []) => {
                let ones = self.ir.unary(UnaryOp::CountOnes, bits);
                return Ok(self.ir.with_constant(BinaryOp::Eq, ones, 1));
            }
            (IsMultipleOf, &[divisor]) => {
                let is_zero = self.ir.with_constant(BinaryOp::Eq, divisor, 0);
                let safe = self.ir.with_constant(BinaryOp::Max, divisor, 1);
                let remainder = self.ir.binary(BinaryOp::Rem, x, safe);
                let rest = self.ir.select(is_zero, x, remainder);
                return Ok(self.ir.with_constant(BinaryOp::Eq, rest, 0));
            }
            (UnsignedAbs, []) => {
                let size = self.ir.unary(UnaryOp::Abs, x);
                return Ok(self.ir.cast(size, unsigned));
            }
            (AbsDiff, &[y]) => {
                let [high, low] = [BinaryOp::Max, BinaryOp::Min].map(|op| self.ir.binary(op, x, y));
                let difference = self.ir.binary(BinaryOp::Sub, high, low);
                return Ok(self.ir.cast(difference, unsigned));
            }
            (NextPowerOfTwo, []) => self.next_power_of_two(bits),
            (Ilog2, []) => {
                let zeros = self.ir.unary(UnaryOp::LeadingZeros, bits);
                let top = self.ir.like(zeros, 31);
                return Ok(self.ir.binary(BinaryOp::Sub, top, zeros));
            }
            (RotateLeft | RotateRight, &[count]) => {
                let back = self.ir.unary(UnaryOp::Neg, count);
                let [left, right] = if method == RotateLeft {
                    [count, back]
                } else {
                    [back, count]
                };
                let high = self.operator(Operator::Shl, pattern, left);
                let low = self.operator(Operator::Shr, pattern, right);
                self.ir.binary(BinaryOp::Or, high, low)
            }
            (SaturatingAdd | SaturatingSub, &[y]) if spare_bits > 0 => {
                let exact = self.saturating(method == SaturatingAdd, x, y);
                let limits = if is_unsigned { [0, 255] } else { [-128, 127] };
                let [low, high] = limits.map(|limit: i32| self.ir.like(x, limit.cast_unsigned()));
                self.clamp(exact, low, high)
            }
            (SaturatingAdd | SaturatingSub, &[y]) => self.saturating(method == SaturatingAdd, x, y),
            (Pow | WrappingPow, &[exponent]) => self.ir.binary(BinaryOp::Pow, x, exponent),
            (DivCeil, &[divisor]) if is_unsigned => self.div_ceil(x, divisor),
            (NextMultipleOf, &[divisor]) if is_unsigned => {
                let count = self.div_ceil(x, divisor);
                self.ir.binary(BinaryOp::Mul, count, divisor)
            }
            (RemEuclid, &[divisor]) if is_unsigned => self.operator(Operator::Rem, x, divisor),
            (DivEuclid, &[divisor]) if is_unsigned => self.operator(Operator::Div, x, divisor),
            (RemEuclid, &[divisor]) => self.rem_euclid(x, divisor),
            (DivEuclid, &[divisor]) => {
                let quotient = self.operator(Operator::Div, x, divisor);
                let remainder = self.operator(Operator::Rem, x, divisor);
                let is_negative = self.ir.with_constant(BinaryOp::Lt, remainder, 0);
                let sign = self.int_signum(divisor);
                let step = self.ir.or_zero(is_negative, sign);
                self.ir.binary(BinaryOp::Sub, quotient, step)
            }
            _ => return self.no_method(method.name(), args[0]),
        };
        Ok(self.ir.cast(value, element))
    }

    pub fn int_signum(&mut self, x: Value) -> Value {
        let [minus_one, one] = [u32::MAX, 1].map(|bits| self.ir.like(x, bits));
        self.clamp(x, minus_one, one)
    }

    /// It never wraps, and range analysis can follow it.
    fn div_ceil(&mut self, x: Value, divisor: Value) -> Value {
        let divisor = self.checked_divisor(x, divisor);
        self.ir.binary(BinaryOp::DivCeil, x, divisor)
    }

    fn next_power_of_two(&mut self, x: Value) -> Value {
        let at_least_one = self.ir.with_constant(BinaryOp::Max, x, 1);
        let below = self.ir.with_constant(BinaryOp::Sub, at_least_one, 1);
        let zeros = self.ir.unary(UnaryOp::LeadingZeros, below);
        let all = self.ir.like(x, u32::MAX);
        let mask = self.operator(Operator::Shr, all, zeros);
        let is_one = self.ir.with_constant(BinaryOp::Eq, below, 0);
        let mask = self.ir.select(is_one, below, mask);
        self.ir.with_constant(BinaryOp::Add, mask, 1)
    }

    fn saturating(&mut self, adds: bool, x: Value, y: Value) -> Value {
        use BinaryOp::{Add, Max, Min, Sub};
        // Limits the second operand to the room that the first one leaves.
        let limited = if self.element(x) == ElementType::U32 {
            let room = if adds { self.ir.not(x) } else { x };
            self.ir.binary(Min, y, room)
        } else {
            let [lowest, highest] =
                [i32::MIN, i32::MAX].map(|limit| self.ir.like(x, limit.cast_unsigned()));
            let pivot = if adds { 0 } else { u32::MAX };
            let [below, above] = [Min, Max].map(|op| self.ir.with_constant(op, x, pivot));
            let differences = if adds {
                [(lowest, below), (highest, above)]
            } else {
                [(above, highest), (below, lowest)]
            };
            let [low, high] = differences.map(|(a, b)| self.ir.binary(Sub, a, b));
            self.clamp(y, low, high)
        };
        self.ir.binary(if adds { Add } else { Sub }, x, limited)
    }
}
