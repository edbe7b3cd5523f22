//! Integers of 128 bits, as structs of two halves. A signed one has a signed high half.

use super::{Flow, Lowering, Place, Val};
use crate::element::ElementType::{self, I64, U32, U64};
use crate::ir::{BinaryOp, Operation, SiteKind, Type, UnaryOp, Value};
use crate::lang::standard::{HIGH, LOW};
use crate::lang::syntax::Operator;
use crate::lang::value::Form;

/// The low and the high half, both unsigned.
type Halves = [Value; 2];

impl Val {
    pub fn is_wide(&self) -> bool {
        self.field(HIGH).is_some()
    }
}

/// The type of the high half, if this is the form of such an integer.
pub fn high_half(form: &Form) -> Option<ElementType> {
    match form {
        Form::Struct(fields) => fields.iter().find_map(|field| match *field {
            (HIGH, Form::Scalar(element)) => Some(element),
            _ => None,
        }),
        _ => None,
    }
}

impl Lowering {
    /// `val as u128` or `val as i128`, by the type of the `high` half.
    pub fn widened(&mut self, val: &Val, high: ElementType) -> Flow {
        let halves = self.wide_halves(val)?;
        Ok(self.wide(halves, high))
    }

    /// `val as element`.
    pub fn narrowed(&mut self, val: &Val, element: ElementType) -> Flow {
        if element.is_float() {
            return self.unsupported("converting 128 bits to a float; go through 64");
        }
        let [low, _] = self.wide_halves(val)?;
        Ok(Val::Item(self.ir.cast(low, element)))
    }

    pub fn wide_unary(&mut self, op: UnaryOp, val: &Val) -> Flow {
        let halves = self.wide_halves(val)?;
        let halves = match op {
            UnaryOp::Neg => self.wide_negated(halves),
            _ => halves.map(|half| self.ir.not(half)),
        };
        Ok(self.wide(halves, self.high_type(val)?))
    }

    /// Any operator but a comparison.
    pub fn wide_operator(&mut self, operator: Operator, [left, right]: &[Val; 2]) -> Flow {
        let high = self.high_type(left)?;
        let [a, b] = [self.wide_halves(left)?, self.wide_halves(right)?];
        let halves = match operator {
            Operator::Add => self.wide_sum(a, b),
            Operator::Sub => {
                let negated = self.wide_negated(b);
                self.wide_sum(a, negated)
            }
            Operator::Mul => self.wide_product(a, b),
            Operator::Div | Operator::Rem => self.wide_division(operator, [a, b], high)?,
            Operator::Shl | Operator::Shr => self.wide_shifted(operator, a, b[0], high),
            _ => [0, 1].map(|half| self.operator(operator, a[half], b[half])),
        };
        Ok(self.wide(halves, high))
    }

    /// `args` start with the receiver.
    pub fn wide_method(&mut self, name: &str, args: &[Val]) -> Flow {
        let sides = [args[0].clone(), args[args.len() - 1].clone()];
        let operator = match name {
            "wrapping_add" => Operator::Add,
            "wrapping_sub" => Operator::Sub,
            "wrapping_mul" => Operator::Mul,
            "wrapping_neg" => return self.wide_unary(UnaryOp::Neg, &args[0]),
            "count_ones" | "leading_zeros" | "trailing_zeros" => {
                return self.wide_count(name, &args[0]).map(Val::Item);
            }
            "min" | "max" => {
                let is_less = self.less(&sides[0], &sides[1])?;
                let [first, second] = sides;
                let [then, otherwise] = if name == "min" {
                    [first, second]
                } else {
                    [second, first]
                };
                return self.branch(is_less, |_| Ok(then), |_| Ok(otherwise));
            }
            _ => return self.unsupported(&format!("`{name}` on 128 bits")),
        };
        self.wide_operator(operator, &sides)
    }

    fn wide_count(&mut self, name: &str, val: &Val) -> Flow<Value> {
        let [low, high] = self.wide_halves(val)?;
        let (operation, near, far) = match name {
            "count_ones" => (Operation::CountOnes, low, high),
            "leading_zeros" => (Operation::LeadingZeros, high, low),
            _ => (Operation::TrailingZeros, low, high),
        };
        let [near, mut far] = [
            self.math(operation, &[near])?,
            self.math(operation, &[far])?,
        ];
        if operation != Operation::CountOnes {
            let goes_on = self.ir.with_constant(BinaryOp::Eq, near, u64::BITS);
            far = self.ir.or_zero(goes_on, far);
        }
        Ok(self.ir.binary(BinaryOp::Add, near, far))
    }

    fn wide(&mut self, [low, high]: Halves, element: ElementType) -> Val {
        let high = self.ir.cast(high, element);
        Val::record(vec![(HIGH, Val::Item(high)), (LOW, Val::Item(low))])
    }

    fn high_type(&self, val: &Val) -> Flow<ElementType> {
        Ok(self.element(self.scalar(val.field(HIGH).unwrap_or(val))?))
    }

    /// The halves of any integer.
    fn wide_halves(&mut self, val: &Val) -> Flow<Halves> {
        if let (Some(low), Some(high)) = (val.field(LOW), val.field(HIGH)) {
            return Ok([self.scalar(low)?, self.ir.cast(self.scalar(high)?, U64)]);
        }
        let x = self.scalar(val)?;
        if self.element(x).is_float() {
            return self.unsupported("converting a float to 128 bits; go through 64");
        }
        let low = self.ir.cast(x, U64);
        let high = if self.element(x).is_signed() {
            self.sign_of(low)
        } else {
            self.ir.like(low, 0)
        };
        Ok([low, high])
    }

    /// All ones if the top bit of `half` is set, and otherwise zero.
    fn sign_of(&mut self, half: Value) -> Value {
        let signed = self.ir.cast(half, I64);
        let spread = self.ir.with_constant(BinaryOp::Shr, signed, 63);
        self.ir.cast(spread, U64)
    }

    fn wide_sum(&mut self, a: Halves, b: Halves) -> Halves {
        let [low, high] = [0, 1].map(|half| self.ir.binary(BinaryOp::Add, a[half], b[half]));
        let carries = self.ir.binary(BinaryOp::Lt, low, a[0]);
        let carry = self.ir.cast(carries, U64);
        [low, self.ir.binary(BinaryOp::Add, high, carry)]
    }

    fn wide_negated(&mut self, x: Halves) -> Halves {
        let all = self.ir.integer(Type::Scalar(U64), -1);
        self.with_sign(x, all)
    }

    /// `-x` where `sign` is all ones, and `x` where it is zero.
    fn with_sign(&mut self, x: Halves, sign: Value) -> Halves {
        let flipped = x.map(|half| self.ir.binary(BinaryOp::Xor, half, sign));
        let one = [
            self.ir.with_constant(BinaryOp::And, sign, 1),
            self.ir.like(sign, 0),
        ];
        self.wide_sum(flipped, one)
    }

    fn wide_product(&mut self, a: Halves, b: Halves) -> Halves {
        let [x, y] =
            [a[0], b[0]].map(|half| self.ir.halves(half).map(|word| self.ir.cast(word, U64)));
        let mut total = [0, 1].map(|word| self.ir.binary(BinaryOp::Mul, x[word], y[word]));
        for (first, second) in [(0, 1), (1, 0)] {
            let middle = self.ir.binary(BinaryOp::Mul, x[first], y[second]);
            let middle =
                [BinaryOp::Shl, BinaryOp::Shr].map(|op| self.ir.with_constant(op, middle, 32));
            total = self.wide_sum(total, middle);
            let cross = self.ir.binary(BinaryOp::Mul, a[first], b[second]);
            total[1] = self.ir.binary(BinaryOp::Add, total[1], cross);
        }
        total
    }

    fn wide_shifted(
        &mut self,
        operator: Operator,
        x: Halves,
        count: Value,
        high: ElementType,
    ) -> Halves {
        let count = self.ir.cast(count, U32);
        let far = self.ir.with_constant(BinaryOp::And, count, 64);
        let is_near = self.ir.with_constant(BinaryOp::Eq, far, 0);
        let goes_left = operator == Operator::Shl;
        // Bits leave `from`, and enter `to`.
        let [from, to] = if goes_left { x } else { [x[1], x[0]] };
        let back = if goes_left {
            Operator::Shr
        } else {
            Operator::Shl
        };
        let is_signed = high.is_signed() && !goes_left;
        let source = self.ir.cast(from, if is_signed { I64 } else { U64 });
        let left_over = self.operator(operator, source, count);
        let left_over = self.ir.cast(left_over, U64);
        // In two steps, since a shift by 64 would be one by none.
        let one = self.ir.u32(1);
        let rest = self.ir.not(count);
        let crossing = self.operator(back, from, one);
        let crossing = self.operator(back, crossing, rest);
        let moved = self.operator(operator, to, count);
        let moved = self.ir.binary(BinaryOp::Or, moved, crossing);
        let fill = if is_signed {
            self.sign_of(from)
        } else {
            self.ir.like(from, 0)
        };
        let from = self.ir.select(is_near, left_over, fill);
        let to = self.ir.select(is_near, moved, left_over);
        if goes_left { [from, to] } else { [to, from] }
    }

    fn wide_division(
        &mut self,
        operator: Operator,
        sides: [Halves; 2],
        high: ElementType,
    ) -> Flow<Halves> {
        let zero = self.ir.like(sides[0][0], 0);
        let signs = sides.map(|side| {
            if high.is_signed() {
                self.sign_of(side[1])
            } else {
                zero
            }
        });
        let [dividend, divisor] = [0, 1].map(|side| self.with_sign(sides[side], signs[side]));
        let [quotient, remainder] = self.long_division(dividend, divisor)?;
        let sign = self.ir.binary(BinaryOp::Xor, signs[0], signs[1]);
        let bits = self.ir.binary(BinaryOp::Or, divisor[0], divisor[1]);
        let mut ok = self.compare(Operator::Ne, bits, zero);
        if high.is_signed() {
            // Only `MIN / -1` gives a positive quotient with its top bit set.
            let top = self.sign_of(quotient[1]);
            let fits = self.ir.binary(BinaryOp::Le, top, sign);
            ok = self.ir.and(ok, fits);
        }
        let nothing = self.ir.u32(0);
        let site = self.site(SiteKind::Division);
        self.ir.check(ok, nothing, nothing, site);
        Ok(match operator {
            Operator::Div => self.with_sign(quotient, sign),
            _ => self.with_sign(remainder, signs[0]),
        })
    }

    /// The quotient and the remainder, bit by bit. The dividend's bits make room for the quotient's.
    fn long_division(&mut self, dividend: Halves, divisor: Halves) -> Flow<[Halves; 2]> {
        let zero = self.ir.like(dividend[0], 0);
        let start = Val::tuple_of([dividend, [zero; 2]].concat());
        let state = Place::Slot(self.spill(&start, "division")?);
        let read = |this: &mut Self| -> Flow<[Halves; 2]> {
            let state = this.read(&state)?;
            let part = |place: usize| this.scalar(state.parts()[place]);
            Ok([[part(0)?, part(1)?], [part(2)?, part(3)?]])
        };
        let minus_divisor = self.wide_negated(divisor);
        let divisor = self.wide(divisor, U64);
        let trips = self.ir.u32(u128::BITS);
        self.count_to(trips, false, &mut |this, _| {
            let [quotient, remainder] = read(this)?;
            let incoming = this.ir.with_constant(BinaryOp::Shr, quotient[1], 63);
            // It is below 2^127 here, having taken in at most 127 bits.
            let mut remainder = this.wide_sum(remainder, remainder);
            remainder[0] = this.ir.binary(BinaryOp::Or, remainder[0], incoming);
            let whole = this.wide(remainder, U64);
            let is_short = this.less(&whole, &divisor)?;
            let reduced = this.wide_sum(remainder, minus_divisor);
            let remainder =
                [0, 1].map(|half| this.ir.select(is_short, remainder[half], reduced[half]));
            let fits = this.ir.not(is_short);
            let bit = this.ir.cast(fits, U64);
            let mut quotient = this.wide_sum(quotient, quotient);
            quotient[0] = this.ir.binary(BinaryOp::Or, quotient[0], bit);
            this.write(&state, &Val::tuple_of([quotient, remainder].concat()))?;
            Ok(Val::UNIT)
        })?;
        read(self)
    }
}
