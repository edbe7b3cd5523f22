//! Methods of bytes as ASCII, of `Ordering`, and a few of numbers, composed from simpler operations.

use super::{Flow, Lowering, Place, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Operation, UnaryOp, Value};
use crate::lang::DeviceValue;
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
        "is_ascii_control" => &[[0, 31], [127, 127]],
        "is_ascii_graphic" => &[[b'!', b'~']],
        "is_ascii_punctuation" => &[[b'!', b'/'], [b':', b'@'], [b'[', b'`'], [b'{', b'~']],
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
            ("to_ascii_lowercase", []) => self.change_case(x, UPPER),
            ("to_ascii_uppercase", []) => self.change_case(x, LOWER),
            ("eq_ignore_ascii_case", [other]) => {
                let other = self.referent(other)?;
                let sides = [x, self.scalar(&other)?].map(|side| self.change_case(side, UPPER));
                self.compare(Operator::Eq, sides[0], sides[1])
            }
            ("to_digit" | "is_digit", [radix]) => {
                let (digit, is_one) = self.digit(x, self.scalar(radix)?);
                if name == "to_digit" {
                    return Ok(Some(self.some_if(is_one, Val::Item(digit))));
                }
                is_one
            }
            ("is_negative", []) => self.is_below_zero(x),
            ("is_positive", []) => {
                let zero = self.ir.like(x, 0);
                self.compare(Operator::Gt, x, zero)
            }
            ("checked_ilog2" | "checked_ilog10", []) => {
                let one = self.ir.like(x, 1);
                let is_positive = self.compare(Operator::Ge, x, one);
                let x = self.ir.select(is_positive, x, one);
                let log = match name {
                    "checked_ilog2" => self.math(Operation::Ilog2, &[x])?,
                    _ => self.ilog10(x),
                };
                return Ok(Some(self.some_if(is_positive, Val::Item(log))));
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
            ("wrapping_div" | "wrapping_rem", [divisor]) => {
                // `MIN / -1` is `MIN / 1`, once it has wrapped.
                let divisor = self.scalar(divisor)?;
                let (overflows, one) = (self.quotient_overflows(x, divisor), self.ir.like(x, 1));
                let divisor = self.ir.select(overflows, one, divisor);
                self.operator(
                    if name == "wrapping_div" {
                        Operator::Div
                    } else {
                        Operator::Rem
                    },
                    x,
                    divisor,
                )
            }
            ("ilog", [base]) => {
                let base = self.scalar(base)?;
                self.ilog(x, base)?
            }
            ("ilog10", []) => self.ilog10(x),
            ("isqrt", []) => self.isqrt(x),
            _ => return Ok(None),
        })))
    }

    /// A method of `Duration`, whose `parts` are its seconds and its nanoseconds.
    pub fn duration_method(&mut self, name: &str, parts: &[Val]) -> Flow {
        const NANOS: u32 = 1_000_000_000;
        let [seconds, nanos] = parts else {
            return self.on_host(name);
        };
        let (form, unit) = match name {
            "as_secs" => return Ok(seconds.clone()),
            "as_secs_f32" => (f32::__form(), NANOS),
            "as_secs_f64" => (f64::__form(), NANOS),
            "as_millis" => (u128::__form(), 1_000_000),
            "as_micros" => (u128::__form(), 1_000),
            _ => (u128::__form(), 1),
        };
        let [unit, scale] = [unit, NANOS / unit].map(|number| Val::Item(self.ir.u32(number)));
        let [seconds, nanos, unit, scale] =
            [seconds, nanos, &unit, &scale].map(|part| self.cast_to(part, &form));
        let whole = self.operate(Operator::Mul, &[seconds?, scale?])?;
        let rest = self.operate(Operator::Div, &[nanos?, unit?])?;
        self.operate(Operator::Add, &[whole, rest])
    }

    /// `char::from_digit`, or with one argument `char::from_u32`.
    pub fn char_of(&mut self, args: &[Val]) -> Flow {
        let n = self.scalar(&args[0])?;
        let Some(radix) = args.get(1) else {
            let is_in_range = self.ir.with_constant(BinaryOp::Le, n, char::MAX.into());
            let block = self.ir.with_constant(BinaryOp::Shr, n, 11);
            let is_surrogate = self.ir.with_constant(BinaryOp::Eq, block, 0xd800 >> 11);
            let is_own = self.ir.not(is_surrogate);
            let is_char = self.ir.and(is_in_range, is_own);
            return Ok(self.some_if(is_char, Val::Item(n)));
        };
        let radix = self.scalar(radix)?;
        let is_valid = self.ir.with_constant(BinaryOp::Le, radix, 36);
        self.require(is_valid, "a radix is at most 36");
        let is_decimal = self.ir.with_constant(BinaryOp::Lt, n, 10);
        let [digit, letter] =
            [b'0', b'a' - 10].map(|first| self.ir.with_constant(BinaryOp::Add, n, first.into()));
        let written = self.ir.select(is_decimal, digit, letter);
        let fits = self.ir.binary(BinaryOp::Lt, n, radix);
        Ok(self.some_if(fits, Val::Item(written)))
    }

    /// The value of a `char` as a digit, and whether it is one.
    fn digit(&mut self, x: Value, radix: Value) -> (Value, Value) {
        let is_valid = self.is_among(radix, &[[2, 36]]);
        self.require(is_valid, "a radix is from 2 to 36");
        let x = self.change_case(x, UPPER);
        let [digit, letter] =
            [b'0', b'a' - 10].map(|first| self.ir.with_constant(BinaryOp::Sub, x, first.into()));
        let is_letter = self.is_among(x, &[LOWER]);
        let value = self.ir.select(is_letter, letter, digit);
        let is_written = self.is_among(x, &[DIGITS, LOWER]);
        let fits = self.ir.binary(BinaryOp::Lt, value, radix);
        (value, self.ir.and(is_written, fits))
    }

    /// `x` in the other case, if it is among the letters `changed`.
    fn change_case(&mut self, x: Value, changed: [u8; 2]) -> Value {
        let changes = self.is_among(x, &[changed]);
        let other_case = self.ir.with_constant(BinaryOp::Xor, x, 0x20);
        self.ir.select(changes, other_case, x)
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

    fn ilog(&mut self, x: Value, base: Value) -> Flow<Value> {
        let [zero, one] = [0, 1].map(|n| self.ir.like(x, n));
        let is_positive = self.compare(Operator::Gt, x, zero);
        let is_base = self.compare(Operator::Gt, base, one);
        let is_valid = self.ir.and(is_positive, is_base);
        self.require(
            is_valid,
            "`ilog` needs a positive number, and a base of at least 2",
        );
        let rest = Place::deferred("rest");
        self.write(&rest, &Val::Item(x))?;
        let most = self.ir.u32(self.element(x).bits());
        let log = self.leavable(|this, found| {
            this.count_to(most, false, &mut |this, log| {
                let so_far = this.read(&rest)?;
                let so_far = this.scalar(&so_far)?;
                let is_last = this.compare(Operator::Lt, so_far, base);
                this.leave_if(is_last, found, Val::Item(log))?;
                let less = this.operator(Operator::Div, so_far, base);
                this.write(&rest, &Val::Item(less)).map(|()| Val::UNIT)
            })?;
            Ok(Val::Item(most))
        })?;
        self.scalar(&log)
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
