//! Methods of bytes as ASCII, of `Ordering`, and a few of numbers, composed from simpler operations.

use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Operation, UnaryOp, Value};
use crate::lang::syntax::Operator;

const DIGITS: [u8; 2] = *b"09";
const LOWER: [u8; 2] = *b"az";
const UPPER: [u8; 2] = *b"AZ";

/// The ranges of bytes that pass the test `name`.
fn ascii_class(name: &str) -> Option<&'static [[u8; 2]]> {
    Some(match name {
        "is_ascii" => &[[0, 127]],
        "is_ascii_alphabetic" => &[LOWER, UPPER],
        "is_ascii_alphanumeric" => &[DIGITS, LOWER, UPPER],
        "is_ascii_digit" => &[DIGITS],
        "is_ascii_hexdigit" => &[DIGITS, [b'a', b'f'], [b'A', b'F']],
        "is_ascii_lowercase" => &[LOWER],
        "is_ascii_uppercase" => &[UPPER],
        "is_ascii_whitespace" => &[[b'\t', b'\n'], [0x0c, b'\r'], [b' ', b' ']],
        _ => return None,
    })
}

impl Lowering {
    /// What the method `name` gives, if it is one of these.
    pub fn composed_method(&mut self, name: &str, x: Value, args: &[Val]) -> Flow<Option<Val>> {
        if let Some(ranges) = ascii_class(name) {
            return Ok(Some(Val::Item(self.is_among(x, ranges))));
        }
        let element = self.element(x);
        let own = Val::Item(x);
        Ok(Some(Val::Item(match (name, args) {
            ("to_ascii_lowercase" | "to_ascii_uppercase", []) => {
                let changed = if name == "to_ascii_lowercase" {
                    UPPER
                } else {
                    LOWER
                };
                let changes = self.is_among(x, &[changed]);
                let other_case = self.ir.with_constant(BinaryOp::Xor, x, 0x20);
                self.ir.select(changes, other_case, x)
            }
            ("is_eq", []) => self.is_ordered(&own, Operator::Eq)?,
            ("is_ne", []) => self.is_ordered(&own, Operator::Ne)?,
            ("is_lt", []) => self.is_ordered(&own, Operator::Lt)?,
            ("is_le", []) => self.is_ordered(&own, Operator::Le)?,
            ("is_gt", []) => self.is_ordered(&own, Operator::Gt)?,
            ("is_ge", []) => self.is_ordered(&own, Operator::Ge)?,
            ("reverse", []) => self.ir.unary(UnaryOp::Neg, x),
            ("then" | "then_with", [next]) if element != ElementType::Bool => {
                let is_tie = self.is_ordered(&own, Operator::Eq)?;
                let decide = |this: &mut Self| match name {
                    "then" => Ok(next.clone()),
                    _ => this.invoke(next, Vec::new()),
                };
                return self.branch(is_tie, decide, |_| Ok(own)).map(Some);
            }
            ("leading_ones" | "trailing_ones", []) => {
                let zeros = match name {
                    "leading_ones" => Operation::LeadingZeros,
                    _ => Operation::TrailingZeros,
                };
                let flipped = self.ir.not(x);
                self.math(zeros, &[flipped])?
            }
            ("midpoint", [other]) => {
                let other = self.scalar(other)?;
                self.midpoint(x, other)
            }
            ("ilog10", []) => self.ilog10(x),
            ("isqrt", []) => self.isqrt(x),
            _ => return Ok(None),
        })))
    }

    fn is_among(&mut self, byte: Value, ranges: &[[u8; 2]]) -> Value {
        let byte = self.ir.widen(byte);
        ranges
            .iter()
            .fold(self.ir.bool(false), |any, &[first, last]| {
                let offset = self.ir.with_constant(BinaryOp::Sub, byte, first.into());
                let is_inside = self
                    .ir
                    .with_constant(BinaryOp::Le, offset, (last - first).into());
                self.ir.binary(BinaryOp::Or, any, is_inside)
            })
    }

    /// Half the sum, which is never formed where it could overflow.
    fn midpoint(&mut self, a: Value, b: Value) -> Value {
        let ty = self.ir.ty(a);
        if ty.element().is_float() {
            let half = self.ir.float(ty, 0.5);
            let [a, b] = [a, b].map(|side| self.operator(Operator::Mul, side, half));
            return self.operator(Operator::Add, a, b);
        }
        let differing = self.ir.binary(BinaryOp::Xor, a, b);
        let shared = self.ir.and(a, b);
        let half = self.ir.with_constant(BinaryOp::Shr, differing, 1);
        let floor = self.ir.binary(BinaryOp::Add, shared, half);
        // A negative one is rounded towards zero.
        let is_negative = self.is_below_zero(floor);
        let odd = self.ir.with_constant(BinaryOp::And, differing, 1);
        let rounding = self.ir.or_zero(is_negative, odd);
        self.ir.binary(BinaryOp::Add, floor, rounding)
    }

    fn ilog10(&mut self, x: Value) -> Value {
        let zero = self.ir.like(x, 0);
        let is_positive = self.compare(Operator::Gt, x, zero);
        self.require(is_positive, "`ilog10` needs a positive number");
        let most = self.element(x).limits()[1];
        (1..=most.ilog10()).fold(self.ir.u32(0), |digits, exponent| {
            let power = self.ir.integer(self.ir.ty(x), 10i128.pow(exponent));
            let reaches = self.compare(Operator::Ge, x, power);
            let one_more = self.ir.cast(reaches, ElementType::U32);
            self.ir.binary(BinaryOp::Add, digits, one_more)
        })
    }

    /// Tries each bit of the root, from the top.
    fn isqrt(&mut self, x: Value) -> Value {
        let is_negative = self.is_below_zero(x);
        let is_valid = self.ir.not(is_negative);
        self.require(is_valid, "`isqrt` needs a number that is not negative");
        let element = self.element(x);
        let x = self.ir.cast(x, element.unsigned());
        let root = (0..element.bits() / 2)
            .rev()
            .fold(self.ir.like(x, 0), |root, bit| {
                let trial = self.ir.with_constant(BinaryOp::Or, root, 1 << bit);
                let square = self.ir.binary(BinaryOp::Mul, trial, trial);
                let fits = self.compare(Operator::Le, square, x);
                self.ir.select(fits, trial, root)
            });
        self.ir.cast(root, element)
    }
}
