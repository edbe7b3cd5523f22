//! The methods that only integers have. A narrow one computes in a whole register, and is then narrowed.

use super::{Flow, Lowering};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Operation, UnaryOp, Value};
use crate::lang::syntax::Operator;

impl Lowering {
    pub fn int_math(&mut self, method: Operation, args: &[Value]) -> Flow<Value> {
        use Operation::*;
        let element = self.element(args[0]);
        let spare_bits = 32u32.saturating_sub(element.bits());
        let unsigned = element.unsigned();
        let pattern = self.ir.cast(args[0], unsigned);
        let bits = self.ir.widen(pattern);
        let wide = Vec::from_iter(args.iter().map(|&value| self.ir.widen(value)));
        let x = wide[0];
        let is_unsigned = element == unsigned;
        let value = match (method, &wide[1..]) {
            (CountOnes, []) => return Ok(self.count_bits(UnaryOp::CountOnes, bits)),
            (LeadingZeros, []) => {
                let zeros = self.count_bits(UnaryOp::LeadingZeros, bits);
                return Ok(self.ir.with_constant(BinaryOp::Sub, zeros, spare_bits));
            }
            (TrailingZeros | CountZeros, []) => {
                let filled = self
                    .ir
                    .with_constant(BinaryOp::Or, bits, !(u32::MAX >> spare_bits));
                if method == TrailingZeros {
                    return Ok(self.count_bits(UnaryOp::TrailingZeros, filled));
                }
                let flipped = self.ir.not(filled);
                return Ok(self.count_bits(UnaryOp::CountOnes, flipped));
            }
            (ReverseBits, []) if self.ir.ty(x).is_long() => {
                let halves = self.ir.halves(x);
                let [high, low] = halves.map(|half| self.ir.unary(UnaryOp::ReverseBits, half));
                self.ir.of_halves(element, [low, high])
            }
            (ReverseBits, []) => {
                let reversed = self.ir.unary(UnaryOp::ReverseBits, x);
                self.ir.with_constant(BinaryOp::Shr, reversed, spare_bits)
            }
            (IsNan, []) => return Ok(self.ir.constant(UnaryOp::IsNan.result(self.ir.ty(x)), 0)),
            (IsPowerOfTwo, []) => {
                let ones = self.count_bits(UnaryOp::CountOnes, bits);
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
                let zeros = self.count_bits(UnaryOp::LeadingZeros, bits);
                let top = self.ir.like(zeros, self.element(bits).bits() - 1);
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
                let [low, high] = self.limits(x, element);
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
            // These stay narrow, so that the least value divided by -1 is a fault.
            (RemEuclid, [_]) => self.rem_euclid(args[0], args[1]),
            (DivEuclid, [_]) => {
                let divisor = args[1];
                let quotient = self.operator(Operator::Div, args[0], divisor);
                let remainder = self.operator(Operator::Rem, args[0], divisor);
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
        let [minus_one, one] = [-1, 1].map(|bound| self.ir.integer(self.ir.ty(x), bound));
        self.clamp(x, minus_one, one)
    }

    /// The least and greatest `element`, in the type of `x`.
    fn limits(&mut self, x: Value, element: ElementType) -> [Value; 2] {
        element
            .limits()
            .map(|limit| self.ir.integer(self.ir.ty(x), limit))
    }

    /// Counts the ones, or the zeros at one end, of an unsigned register.
    fn count_bits(&mut self, op: UnaryOp, bits: Value) -> Value {
        if !self.ir.ty(bits).is_long() {
            return self.ir.unary(op, bits);
        }
        let mut halves = self.ir.halves(bits);
        if op == UnaryOp::LeadingZeros {
            halves.reverse();
        }
        let [first, mut second] = halves.map(|half| self.ir.unary(op, half));
        if op != UnaryOp::CountOnes {
            let goes_on = self.ir.with_constant(BinaryOp::Eq, halves[0], 0);
            second = self.ir.or_zero(goes_on, second);
        }
        self.ir.binary(BinaryOp::Add, first, second)
    }

    /// It never wraps, and range analysis can follow it.
    fn div_ceil(&mut self, x: Value, divisor: Value) -> Value {
        let divisor = self.checked_divisor(x, divisor);
        self.ir.binary(BinaryOp::DivCeil, x, divisor)
    }

    fn next_power_of_two(&mut self, x: Value) -> Value {
        let at_least_one = self.ir.with_constant(BinaryOp::Max, x, 1);
        let below = self.ir.with_constant(BinaryOp::Sub, at_least_one, 1);
        let zeros = self.count_bits(UnaryOp::LeadingZeros, below);
        let all = self.ir.integer(self.ir.ty(x), -1);
        let mask = self.operator(Operator::Shr, all, zeros);
        let is_one = self.ir.with_constant(BinaryOp::Eq, below, 0);
        let mask = self.ir.select(is_one, below, mask);
        self.ir.with_constant(BinaryOp::Add, mask, 1)
    }

    fn saturating(&mut self, adds: bool, x: Value, y: Value) -> Value {
        use BinaryOp::{Add, Max, Min, Sub};
        // Limits the second operand to the room that the first one leaves.
        let limited = if !self.element(x).is_signed() {
            let room = if adds { self.ir.not(x) } else { x };
            self.ir.binary(Min, y, room)
        } else {
            let [lowest, highest] = self.limits(x, self.element(x));
            let pivot = self.ir.integer(self.ir.ty(x), if adds { 0 } else { -1 });
            let [below, above] = [Min, Max].map(|op| self.ir.binary(op, x, pivot));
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
