//! `checked_*` and `overflowing_*` arithmetic, and orderings, for integers of any width.

use super::{Flow, Lowering, Place, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Operation, UnaryOp, Value};
use crate::lang::syntax::Operator;

impl Lowering {
    /// A method of `std` on a number or a `bool`, that has no row among the built-ins.
    pub fn number_method(&mut self, name: &str, x: Value, args: &[Val]) -> Flow {
        if let Some(val) = self.composed_method(name, x, args)? {
            return Ok(val);
        }
        match (name, args) {
            ("then_some", [val]) => return Ok(self.some_if(x, val.clone())),
            ("then", [make]) => {
                let some = |this: &mut Self| {
                    let val = this.invoke(make, Vec::new())?;
                    Ok(this.holding("Some", val))
                };
                return self.branch(x, some, |this| Ok(this.none()));
            }
            ("cmp" | "partial_cmp" | "total_cmp", [other]) => {
                let other = self.referent(other)?;
                return self.ordering(name, [x, self.scalar(&other)?]);
            }
            ("swap_bytes" | "to_le_bytes" | "to_be_bytes" | "to_ne_bytes", []) => {
                return self.byte_method(name, x);
            }
            _ => {}
        }
        let Some((form, operation)) = name.split_once('_') else {
            return self.on_host(name);
        };
        let other = args.first().map_or(Ok(x), |other| self.scalar(other))?;
        let Some((value, overflows)) = self.with_overflow(operation, x, other)? else {
            return self.on_host(name);
        };
        Ok(match form {
            "overflowing" => Val::tuple_of([value, overflows]),
            "wrapping" => Val::Item(value),
            "saturating" => {
                let limits = self.element(x).limits();
                let [least, most] = limits.map(|limit| self.ir.integer(self.ir.ty(x), limit));
                let [first, second] = [x, other].map(|side| self.is_below_zero(side));
                let mut is_low = self.compare(Operator::Ne, first, second);
                if operation == "pow" {
                    let odd = self.ir.with_constant(BinaryOp::And, other, 1);
                    let is_odd = self.ir.with_constant(BinaryOp::Eq, odd, 1);
                    is_low = self.ir.and(first, is_odd);
                }
                if operation == "add_unsigned" {
                    is_low = self.ir.bool(false);
                }
                let limit = self.ir.select(is_low, least, most);
                Val::Item(self.ir.select(overflows, limit, value))
            }
            _ => {
                let fits = self.ir.not(overflows);
                self.some_if(fits, Val::Item(value))
            }
        })
    }

    /// `try_from`, between integers. A number fits if it comes back, and keeps its sign.
    pub fn converted(&mut self, x: Value, element: ElementType) -> Val {
        let value = self.ir.cast(x, element);
        let back = self.ir.cast(value, self.element(x));
        let comes_back = self.compare(Operator::Eq, back, x);
        let [before, after] = [x, value].map(|side| self.is_below_zero(side));
        let keeps_sign = self.compare(Operator::Eq, before, after);
        let fits = self.ir.and(comes_back, keeps_sign);
        let error = Val::Tuple(vec![Val::UNIT]);
        self.either_variant(fits, [("Ok", Val::tuple_of([value])), ("Err", error)])
    }

    /// The wrapped result of the operation `name`, and whether Rust has no true one.
    fn with_overflow(&mut self, name: &str, a: Value, b: Value) -> Flow<Option<(Value, Value)>> {
        let zero = self.ir.like(a, 0);
        Ok(Some(match name {
            "add" => self.sum(a, b),
            "add_signed" => {
                let offset = self.ir.cast(b, self.element(a));
                let (sum, carries) = self.sum(a, offset);
                (sum, self.unless_negative(carries, b))
            }
            "add_unsigned" => {
                let offset = self.ir.cast(b, self.element(a));
                let (sum, overflows) = self.sum(a, offset);
                (sum, self.unless_negative(overflows, offset))
            }
            "sub" => self.difference(a, b),
            "mul" => self.product(a, b),
            "neg" => self.difference(zero, a),
            "abs" => (self.ir.unary(UnaryOp::Abs, a), self.is_lowest(a)),
            "pow" => self.power(a, b)?,
            "shl" | "shr" => {
                let operator = if name == "shl" {
                    Operator::Shl
                } else {
                    Operator::Shr
                };
                let bits = self.ir.u32(self.element(a).bits());
                (
                    self.operator(operator, a, b),
                    self.compare(Operator::Ge, b, bits),
                )
            }
            "div" | "rem" | "div_euclid" | "rem_euclid" => {
                let (divisor, is_invalid) = self.harmless_divisor(a, b);
                let value = match name {
                    "div" => self.operator(Operator::Div, a, divisor),
                    "rem" => self.operator(Operator::Rem, a, divisor),
                    "div_euclid" => self.math(Operation::DivEuclid, &[a, divisor])?,
                    _ => self.math(Operation::RemEuclid, &[a, divisor])?,
                };
                (value, is_invalid)
            }
            _ => return Ok(None),
        }))
    }

    pub fn is_below_zero(&mut self, x: Value) -> Value {
        let zero = self.ir.like(x, 0);
        self.compare(Operator::Lt, x, zero)
    }

    /// Whether `x` is the one number that is negative, and stays so when negated.
    fn is_lowest(&mut self, x: Value) -> Value {
        let negated = self.ir.unary(UnaryOp::Neg, x);
        let both = self.ir.and(x, negated);
        self.is_below_zero(both)
    }

    /// Whether this is `MIN / -1`.
    pub fn quotient_overflows(&mut self, dividend: Value, divisor: Value) -> Value {
        if !self.element(dividend).is_signed() {
            return self.ir.bool(false);
        }
        let flipped = self.ir.not(divisor);
        let is_minus_one = self.ir.with_constant(BinaryOp::Eq, flipped, 0);
        let is_lowest = self.is_lowest(dividend);
        self.ir.and(is_lowest, is_minus_one)
    }

    /// `divisor`, or 1 where dividing would panic; and whether it would.
    fn harmless_divisor(&mut self, dividend: Value, divisor: Value) -> (Value, Value) {
        let is_zero = self.ir.with_constant(BinaryOp::Eq, divisor, 0);
        let overflows = self.quotient_overflows(dividend, divisor);
        let is_invalid = self.ir.binary(BinaryOp::Or, is_zero, overflows);
        let one = self.ir.like(divisor, 1);
        (self.ir.select(is_invalid, one, divisor), is_invalid)
    }

    fn sum(&mut self, a: Value, b: Value) -> (Value, Value) {
        let sum = self.ir.binary(BinaryOp::Add, a, b);
        let fell = self.ir.binary(BinaryOp::Lt, sum, a);
        (sum, self.unless_negative(fell, b))
    }

    fn difference(&mut self, a: Value, b: Value) -> (Value, Value) {
        let difference = self.ir.binary(BinaryOp::Sub, a, b);
        let rose = self.ir.binary(BinaryOp::Lt, a, difference);
        (difference, self.unless_negative(rose, b))
    }

    /// `truth`, or its opposite where `x` is negative.
    fn unless_negative(&mut self, truth: Value, x: Value) -> Value {
        if !self.element(x).is_signed() {
            return truth;
        }
        let is_negative = self.is_below_zero(x);
        self.compare(Operator::Ne, truth, is_negative)
    }

    /// A product fits if dividing undoes it.
    fn product(&mut self, a: Value, b: Value) -> (Value, Value) {
        let product = self.ir.binary(BinaryOp::Mul, a, b);
        let (divisor, is_invalid) = self.harmless_divisor(product, b);
        let undone = self.operator(Operator::Div, product, divisor);
        let differs = self.compare(Operator::Ne, undone, a);
        let overflows = self.quotient_overflows(product, b);
        (product, self.ir.select(is_invalid, overflows, differs))
    }

    /// Squares and multiplies from the exponent's top bit down, so that no step exceeds the result.
    fn power(&mut self, base: Value, exponent: Value) -> Flow<(Value, Value)> {
        let one = self.ir.like(base, 1);
        let start = Val::tuple_of([one, self.ir.bool(false)]);
        let state = Place::Slot(self.spill(&start, "power")?);
        let read = |this: &mut Self| -> Flow<(Value, Value)> {
            let state = this.read(&state)?;
            Ok((
                this.scalar(state.parts()[0])?,
                this.scalar(state.parts()[1])?,
            ))
        };
        let trips = self.ir.u32(u32::BITS);
        self.count_to(trips, false, &mut |this, turn| {
            let (so_far, has_overflowed) = read(this)?;
            let rest = this.operator(Operator::Shl, exponent, turn);
            let rest = this.ir.cast(rest, ElementType::I32);
            let has_bit = this.is_below_zero(rest);
            let factor = this.ir.select(has_bit, base, one);
            let (square, first) = this.product(so_far, so_far);
            let (next, second) = this.product(square, factor);
            let either = this.ir.binary(BinaryOp::Or, first, second);
            let any = this.ir.binary(BinaryOp::Or, has_overflowed, either);
            this.write(&state, &Val::tuple_of([next, any]))?;
            Ok(Val::UNIT)
        })?;
        read(self)
    }

    pub fn ordering(&mut self, name: &str, mut sides: [Value; 2]) -> Flow {
        if name == "total_cmp" {
            sides = sides.map(|side| self.total_order(side));
        }
        let [a, b] = sides;
        let is_less = self.compare(Operator::Lt, a, b);
        let is_greater = self.compare(Operator::Gt, a, b);
        let [above, below] =
            [is_greater, is_less].map(|truth| self.ir.cast(truth, ElementType::I32));
        let ordering = Val::Item(self.ir.binary(BinaryOp::Sub, above, below));
        if name != "partial_cmp" {
            return Ok(ordering);
        }
        let is_at_least = self.compare(Operator::Ge, a, b);
        let is_ordered = self.ir.binary(BinaryOp::Or, is_less, is_at_least);
        Ok(self.some_if(is_ordered, ordering))
    }

    /// An integer that is ordered as `total_cmp` orders the float `x`.
    fn total_order(&mut self, x: Value) -> Value {
        let wide = self.ir.widen(x);
        let [unsigned, signed] = if self.ir.ty(wide).is_long() {
            [ElementType::U64, ElementType::I64]
        } else {
            [ElementType::U32, ElementType::I32]
        };
        let bits = self.ir.unary(UnaryOp::Bitcast(unsigned), wide);
        let bits = self.ir.cast(bits, signed);
        let all_but_sign = self.ir.integer(self.ir.ty(bits), signed.limits()[1]);
        let flipped = self.ir.binary(BinaryOp::Xor, bits, all_but_sign);
        let is_negative = self.is_below_zero(bits);
        self.ir.select(is_negative, flipped, bits)
    }
}
