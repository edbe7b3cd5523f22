//! The methods that only integers have. A byte computes in a whole register, and is then narrowed.

use super::math::{truth, unsigned};
use super::val::Scalar;
use super::{Flow, Lowering};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Type, UnaryOp, Value};
use crate::lang::syntax::Operator;

impl Lowering {
    pub fn int_math(&mut self, name: &str, args: &[Scalar]) -> Flow<Scalar> {
        let (x, ty) = (args[0], self.ir.ty(args[0].value));
        let spare_bits = 32 - 8 * x.element.size() as u32;
        let magnitude = if spare_bits == 0 {
            ElementType::U32
        } else {
            ElementType::U8
        };
        let pattern = self.cast(x, magnitude);
        let bits = pattern.value;
        let zero = self.ir.constant(ty, 0);
        let value = match (name, &args[1..]) {
            ("count_ones", []) => return Ok(unsigned(self.ir.unary(UnaryOp::CountOnes, bits))),
            ("leading_zeros", []) => {
                let zeros = self.ir.unary(UnaryOp::LeadingZeros, bits);
                return Ok(unsigned(self.ir.with_constant(
                    BinaryOp::Sub,
                    zeros,
                    spare_bits,
                )));
            }
            ("trailing_zeros" | "count_zeros", []) => {
                let filled = self
                    .ir
                    .with_constant(BinaryOp::Or, bits, !(u32::MAX >> spare_bits));
                if name == "trailing_zeros" {
                    return Ok(unsigned(self.ir.unary(UnaryOp::TrailingZeros, filled)));
                }
                let flipped = self.ir.not(filled);
                return Ok(unsigned(self.ir.unary(UnaryOp::CountOnes, flipped)));
            }
            ("reverse_bits", []) => {
                let reversed = self.ir.unary(UnaryOp::ReverseBits, x.value);
                self.ir.with_constant(BinaryOp::Shr, reversed, spare_bits)
            }
            ("is_nan", []) => return Ok(truth(self.ir.bool(false))),
            ("is_power_of_two", []) => {
                let ones = self.ir.unary(UnaryOp::CountOnes, bits);
                return Ok(truth(self.ir.with_constant(BinaryOp::Eq, ones, 1)));
            }
            ("is_multiple_of", [divisor]) => {
                let is_zero = self.ir.with_constant(BinaryOp::Eq, divisor.value, 0);
                let safe = self.ir.with_constant(BinaryOp::Max, divisor.value, 1);
                let remainder = self.ir.binary(BinaryOp::Rem, x.value, safe);
                let rest = self.ir.select(is_zero, x.value, remainder);
                return Ok(truth(self.ir.with_constant(BinaryOp::Eq, rest, 0)));
            }
            ("unsigned_abs", []) => {
                let size = self.ir.unary(UnaryOp::Abs, x.value);
                return Ok(self.cast(x.with(size), magnitude));
            }
            ("abs_diff", [y]) => {
                let [high, low] =
                    [BinaryOp::Max, BinaryOp::Min].map(|op| self.ir.binary(op, x.value, y.value));
                let difference = self.ir.binary(BinaryOp::Sub, high, low);
                return Ok(self.cast(x.with(difference), magnitude));
            }
            ("signum", []) => {
                let [minus_one, one] = [u32::MAX, 1].map(|bits| self.ir.constant(ty, bits));
                self.clamp(x.value, minus_one, one)
            }
            ("next_power_of_two", []) => {
                let at_least_one = self.ir.with_constant(BinaryOp::Max, bits, 1);
                let below = self.ir.with_constant(BinaryOp::Sub, at_least_one, 1);
                let (zeros, all) = (
                    self.ir.unary(UnaryOp::LeadingZeros, below),
                    self.ir.u32(u32::MAX),
                );
                let mask = self
                    .operator(Operator::Shr, unsigned(all), unsigned(zeros))
                    .value;
                let is_one = self.ir.with_constant(BinaryOp::Eq, below, 0);
                let mask = self.ir.select(is_one, zero, mask);
                self.ir.with_constant(BinaryOp::Add, mask, 1)
            }
            ("ilog2", []) => {
                let (zeros, top) = (self.ir.unary(UnaryOp::LeadingZeros, bits), self.ir.u32(31));
                return Ok(unsigned(self.ir.binary(BinaryOp::Sub, top, zeros)));
            }
            ("rotate_left" | "rotate_right", [count]) => {
                let back = count.with(self.ir.unary(UnaryOp::Neg, count.value));
                let (left, right) = if name == "rotate_left" {
                    (*count, back)
                } else {
                    (back, *count)
                };
                let high = self.operator(Operator::Shl, pattern, left);
                let low = self.operator(Operator::Shr, pattern, right);
                let rotated = self.operator(Operator::BitOr, high, low);
                self.cast(rotated, x.element).value
            }
            ("saturating_add" | "saturating_sub", [y]) if spare_bits > 0 => {
                let exact = self.saturating(name == "saturating_add", x.value, y.value);
                let limits = if ty == Type::U32 {
                    [0, 255]
                } else {
                    [-128, 127]
                };
                let [low, high] = limits.map(|limit| self.int_constant(limit, x.element).value);
                self.clamp(exact, low, high)
            }
            ("saturating_add" | "saturating_sub", [y]) => {
                self.saturating(name == "saturating_add", x.value, y.value)
            }
            ("div_ceil", [divisor]) => self.div_ceil(x.value, divisor.value),
            ("next_multiple_of", [divisor]) => {
                let count = self.div_ceil(x.value, divisor.value);
                self.ir.binary(BinaryOp::Mul, count, divisor.value)
            }
            ("rem_euclid", [divisor]) if ty == Type::U32 => {
                self.operator(Operator::Rem, x, *divisor).value
            }
            ("rem_euclid", [divisor]) => self.rem_euclid(x, *divisor),
            ("div_euclid", [divisor]) => {
                let quotient = self.operator(Operator::Div, x, *divisor).value;
                let remainder = self.operator(Operator::Rem, x, *divisor).value;
                let is_negative = self.ir.binary(BinaryOp::Lt, remainder, zero);
                let sign = self.int_math("signum", &[*divisor])?.value;
                let step = self.ir.or_zero(is_negative, sign);
                self.ir.binary(BinaryOp::Sub, quotient, step)
            }
            _ => return self.no_method(name, x),
        };
        Ok(self.narrow(x.with(value)))
    }

    /// For `u32`. It never wraps, and range analysis can follow it.
    pub fn div_ceil(&mut self, x: Value, divisor: Value) -> Value {
        let divisor = self.checked_divisor(x, divisor);
        self.ir.binary(BinaryOp::DivCeil, x, divisor)
    }

    fn saturating(&mut self, adds: bool, x: Value, y: Value) -> Value {
        use BinaryOp::{Add, Max, Min, Sub};
        let ty = self.ir.ty(x);
        // Limits the second operand to the room that the first one leaves.
        let limited = if ty == Type::U32 {
            let room = if adds { self.ir.not(x) } else { x };
            self.ir.binary(Min, y, room)
        } else {
            let [lowest, highest] =
                [i32::MIN, i32::MAX].map(|limit| self.ir.constant(ty, limit.cast_unsigned()));
            let pivot = if adds { 0 } else { u32::MAX };
            let [below, above] = [Min, Max].map(|op| self.ir.with_constant(op, x, pivot));
            let (low, high) = if adds {
                (
                    self.ir.binary(Sub, lowest, below),
                    self.ir.binary(Sub, highest, above),
                )
            } else {
                (
                    self.ir.binary(Sub, above, highest),
                    self.ir.binary(Sub, below, lowest),
                )
            };
            self.clamp(y, low, high)
        };
        self.ir.binary(if adds { Add } else { Sub }, x, limited)
    }
}
