//! The methods of numbers, under their `std` names.

use super::val::Scalar;
use super::{Flow, Lowering};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Op, Type, UnaryOp, Value};
use crate::lang::syntax::Operator;

const SIGN: u32 = 1 << 31;

fn unary_op(name: &str) -> Option<UnaryOp> {
    use UnaryOp::*;
    Some(match name {
        "abs" | "wrapping_abs" => Abs,
        "wrapping_neg" => Neg,
        "reverse_bits" => ReverseBits,
        "floor" => Floor,
        "ceil" => Ceil,
        "round" => Round,
        "round_ties_even" => RoundTiesEven,
        "trunc" => Trunc,
        "sqrt" => Sqrt,
        "rsqrt" => Rsqrt,
        "cbrt" => Cbrt,
        "exp" => Exp,
        "exp2" => Exp2,
        "exp_m1" => ExpM1,
        "ln" => Ln,
        "ln_1p" => Ln1p,
        "log2" => Log2,
        "log10" => Log10,
        "sin" => Sin,
        "cos" => Cos,
        "tan" => Tan,
        "asin" => Asin,
        "acos" => Acos,
        "atan" => Atan,
        "sinh" => Sinh,
        "cosh" => Cosh,
        "tanh" => Tanh,
        "fast_sin" => FastSin,
        "fast_cos" => FastCos,
        "fast_ln" => FastLn,
        _ => return None,
    })
}

fn binary_op(name: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match name {
        "min" => Min,
        "max" => Max,
        "fast_min" => FastMin,
        "fast_max" => FastMax,
        "powf" | "pow" | "wrapping_pow" => Pow,
        "fast_powf" => FastPow,
        "atan2" => Atan2,
        "hypot" => Hypot,
        "wrapping_add" => Add,
        "wrapping_sub" => Sub,
        "wrapping_mul" => Mul,
        _ => return None,
    })
}

fn operator(name: &str) -> Option<Operator> {
    Some(match name {
        "wrapping_shl" => Operator::Shl,
        "wrapping_shr" => Operator::Shr,
        "lanes_eq" => Operator::Eq,
        "lanes_ne" => Operator::Ne,
        "lanes_lt" => Operator::Lt,
        "lanes_le" => Operator::Le,
        "lanes_gt" => Operator::Gt,
        "lanes_ge" => Operator::Ge,
        _ => return None,
    })
}

fn truth(value: Value) -> Scalar {
    Scalar { value, element: ElementType::Bool }
}

fn unsigned(value: Value) -> Scalar {
    Scalar { value, element: ElementType::U32 }
}

impl Lowering {
    /// Applies the method `name` to one lane of its receiver and arguments.
    pub fn math(&mut self, name: &str, args: &[Scalar]) -> Flow<Scalar> {
        let x = args[0];
        let value = match (args, unary_op(name), binary_op(name), operator(name)) {
            _ if x.element == ElementType::Bool && operator(name).is_none() => None,
            ([_], Some(op), ..) => Some(self.ir.unary(op, x.value)),
            ([_, y], _, Some(op), _) => Some(self.ir.binary(op, x.value, y.value)),
            ([_, y], _, _, Some(operator)) => return Ok(self.operator(operator, x, *y)),
            ([_, low, high], ..) if name == "clamp" => Some(self.clamp(x.value, low.value, high.value)),
            _ if x.element.is_float() => return self.float_math(name, args),
            _ if x.element.size() == 4 => return self.int_math(name, args),
            _ => None,
        };
        match value {
            Some(value) => Ok(self.narrow(x.with(value))),
            None => self.no_method(name, x),
        }
    }

    fn no_method<T>(&self, name: &str, receiver: Scalar) -> Flow<T> {
        self.unsupported(&format!("`{name}` on `{}`", receiver.element))
    }

    /// Comparisons with NaN are false, so NaN passes through.
    fn clamp(&mut self, x: Value, low: Value, high: Value) -> Value {
        if self.ir.ty(x) != Type::F32 {
            let raised = self.ir.binary(BinaryOp::Max, x, low);
            return self.ir.binary(BinaryOp::Min, raised, high);
        }
        let raised = self.ir.binary(BinaryOp::FastMax, x, low);
        let clamped = self.ir.binary(BinaryOp::FastMin, raised, high);
        let is_nan = self.ir.unary(UnaryOp::IsNan, x);
        self.ir.select(is_nan, x, clamped)
    }

    fn bits(&mut self, float: Value, mask: u32) -> Value {
        let bits = self.ir.unary(UnaryOp::Bitcast(Type::U32), float);
        self.ir.with_constant(BinaryOp::And, bits, mask)
    }

    fn copysign(&mut self, magnitude: Value, sign: Value) -> Value {
        let (magnitude, sign) = (self.bits(magnitude, !SIGN), self.bits(sign, SIGN));
        let bits = self.ir.binary(BinaryOp::Or, magnitude, sign);
        self.ir.unary(UnaryOp::Bitcast(Type::F32), bits)
    }

    fn float_math(&mut self, name: &str, args: &[Scalar]) -> Flow<Scalar> {
        let (x, one) = (args[0].value, self.ir.f32(1.0));
        let mut test_bits = |mask, op, bits| {
            let masked = self.bits(x, mask);
            Ok(truth(self.ir.with_constant(op, masked, bits)))
        };
        let value = match (name, &args[1..]) {
            ("is_finite", []) => return test_bits(!SIGN, BinaryOp::Lt, f32::INFINITY.to_bits()),
            ("is_infinite", []) => return test_bits(!SIGN, BinaryOp::Eq, f32::INFINITY.to_bits()),
            ("is_sign_negative", []) => return test_bits(SIGN, BinaryOp::Eq, SIGN),
            ("is_sign_positive", []) => return test_bits(SIGN, BinaryOp::Eq, 0),
            ("is_nan", []) => return Ok(truth(self.ir.unary(UnaryOp::IsNan, x))),
            ("to_bits", []) => return Ok(unsigned(self.bits(x, u32::MAX))),
            ("recip", []) => self.ir.binary(BinaryOp::Div, one, x),
            ("to_degrees", []) => self.ir.with_constant(BinaryOp::Mul, x, 1f32.to_degrees().to_bits()),
            ("to_radians", []) => self.ir.with_constant(BinaryOp::Mul, x, 1f32.to_radians().to_bits()),
            ("fract", []) => {
                let whole = self.ir.unary(UnaryOp::Trunc, x);
                self.ir.binary(BinaryOp::Sub, x, whole)
            }
            ("signum", []) => {
                let (unit, is_nan) = (self.copysign(one, x), self.ir.unary(UnaryOp::IsNan, x));
                self.ir.select(is_nan, x, unit)
            }
            ("copysign", [sign]) => self.copysign(x, sign.value),
            ("mul_add", [factor, addend]) => self.ir.op(Op::MulAdd(x, factor.value, addend.value), Type::F32),
            ("log", [base]) => {
                let [x, base] = [x, base.value].map(|value| self.ir.unary(UnaryOp::Ln, value));
                self.ir.binary(BinaryOp::Div, x, base)
            }
            ("powi", [exponent]) => self.powi(x, exponent.value),
            ("rem_euclid", [divisor]) => self.rem_euclid(args[0], *divisor),
            _ => return self.no_method(name, args[0]),
        };
        Ok(self.narrow(args[0].with(value)))
    }

    fn powi(&mut self, x: Value, exponent: Value) -> Value {
        let Some(exponent) = self.ir.program.constant(exponent).map(u32::cast_signed) else {
            let exponent = self.ir.unary(UnaryOp::Cast(Type::F32), exponent);
            return self.ir.binary(BinaryOp::Pow, x, exponent);
        };
        let (mut square, mut product, mut rest) = (x, None, exponent.unsigned_abs());
        while rest > 0 {
            if rest % 2 == 1 {
                product = Some(product.map_or(square, |product| self.ir.binary(BinaryOp::Mul, product, square)));
            }
            square = self.ir.binary(BinaryOp::Mul, square, square);
            rest /= 2;
        }
        let one = self.ir.f32(1.0);
        let product = product.unwrap_or(one);
        if exponent < 0 { self.ir.binary(BinaryOp::Div, one, product) } else { product }
    }

    fn rem_euclid(&mut self, x: Scalar, divisor: Scalar) -> Value {
        let remainder = self.operator(Operator::Rem, x, divisor).value;
        let size = self.ir.unary(UnaryOp::Abs, divisor.value);
        let raised = self.ir.binary(BinaryOp::Add, remainder, size);
        let is_negative = self.ir.with_constant(BinaryOp::Lt, remainder, 0);
        self.ir.select(is_negative, raised, remainder)
    }

    fn int_math(&mut self, name: &str, args: &[Scalar]) -> Flow<Scalar> {
        let (x, ty) = (args[0], self.ir.ty(args[0].value));
        let bits = self.ir.unary(UnaryOp::Cast(Type::U32), x.value);
        let zero = self.ir.constant(ty, 0);
        let value = match (name, &args[1..]) {
            ("count_ones", []) => return Ok(unsigned(self.ir.unary(UnaryOp::CountOnes, bits))),
            ("leading_zeros", []) => return Ok(unsigned(self.ir.unary(UnaryOp::LeadingZeros, bits))),
            ("trailing_zeros", []) => return Ok(unsigned(self.ir.unary(UnaryOp::TrailingZeros, bits))),
            ("count_zeros", []) => {
                let flipped = self.ir.not(bits);
                return Ok(unsigned(self.ir.unary(UnaryOp::CountOnes, flipped)));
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
                return Ok(self.cast(x.with(size), ElementType::U32));
            }
            ("abs_diff", [y]) => {
                let [high, low] = [BinaryOp::Max, BinaryOp::Min].map(|op| self.ir.binary(op, x.value, y.value));
                let difference = self.ir.binary(BinaryOp::Sub, high, low);
                return Ok(self.cast(x.with(difference), ElementType::U32));
            }
            ("signum", []) => {
                let [minus_one, one] = [u32::MAX, 1].map(|bits| self.ir.constant(ty, bits));
                self.clamp(x.value, minus_one, one)
            }
            ("next_power_of_two", []) => {
                let at_least_one = self.ir.with_constant(BinaryOp::Max, bits, 1);
                let below = self.ir.with_constant(BinaryOp::Sub, at_least_one, 1);
                let (zeros, all) = (self.ir.unary(UnaryOp::LeadingZeros, below), self.ir.u32(u32::MAX));
                let mask = self.operator(Operator::Shr, unsigned(all), unsigned(zeros)).value;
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
                let (left, right) = if name == "rotate_left" { (*count, back) } else { (back, *count) };
                let high = self.operator(Operator::Shl, unsigned(bits), left);
                let low = self.operator(Operator::Shr, unsigned(bits), right);
                let rotated = self.operator(Operator::BitOr, high, low);
                self.cast(rotated, x.element).value
            }
            ("saturating_add" | "saturating_sub", [y]) => self.saturating(name == "saturating_add", x.value, y.value),
            ("div_ceil", [divisor]) => self.div_ceil(x.value, divisor.value),
            ("next_multiple_of", [divisor]) => {
                let count = self.div_ceil(x.value, divisor.value);
                self.ir.binary(BinaryOp::Mul, count, divisor.value)
            }
            ("rem_euclid", [divisor]) if ty == Type::U32 => self.operator(Operator::Rem, x, *divisor).value,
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
        Ok(x.with(value))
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
            let [lowest, highest] = [i32::MIN, i32::MAX].map(|limit| self.ir.constant(ty, limit.cast_unsigned()));
            let pivot = if adds { 0 } else { u32::MAX };
            let [below, above] = [Min, Max].map(|op| self.ir.with_constant(op, x, pivot));
            let (low, high) = if adds {
                (self.ir.binary(Sub, lowest, below), self.ir.binary(Sub, highest, above))
            } else {
                (self.ir.binary(Sub, above, highest), self.ir.binary(Sub, below, lowest))
            };
            self.clamp(y, low, high)
        };
        self.ir.binary(if adds { Add } else { Sub }, x, limited)
    }
}
