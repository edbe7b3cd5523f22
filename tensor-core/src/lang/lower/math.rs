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
        "floor" => Floor,
        "ceil" => Ceil,
        "round" => Round,
        "round_ties_even" => RoundTiesEven,
        "trunc" => Trunc,
        "sqrt" | "fast_sqrt" => Sqrt,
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
        "fast_div" => Div,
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

pub fn truth(value: Value) -> Scalar {
    Scalar {
        value,
        element: ElementType::Bool,
    }
}

pub fn unsigned(value: Value) -> Scalar {
    Scalar {
        value,
        element: ElementType::U32,
    }
}

impl Lowering {
    /// Applies the method `name` to one lane of its receiver and arguments.
    pub fn math(&mut self, name: &str, args: &[Scalar]) -> Flow<Scalar> {
        let x = args[0];
        let value = match (args, unary_op(name), binary_op(name), operator(name)) {
            ([_, y], _, Some(op @ (BinaryOp::Min | BinaryOp::Max)), _)
                if x.element == ElementType::Bool =>
            {
                Some(self.ir.binary(
                    if op == BinaryOp::Min {
                        BinaryOp::And
                    } else {
                        BinaryOp::Or
                    },
                    x.value,
                    y.value,
                ))
            }
            _ if x.element == ElementType::Bool && operator(name).is_none() => None,
            ([_], Some(op), ..) => Some(self.ir.unary(op, x.value)),
            ([_, y], _, Some(op), _) => Some(self.ir.binary(op, x.value, y.value)),
            ([_, y], _, _, Some(operator)) => return Ok(self.operator(operator, x, *y)),
            ([_, low, high], ..) if name == "clamp" => {
                Some(self.clamp(x.value, low.value, high.value))
            }
            _ if x.element.is_float() => return self.float_math(name, args),
            _ => return self.int_math(name, args),
        };
        match value {
            Some(value) => Ok(self.narrow(x.with(value))),
            None => self.no_method(name, x),
        }
    }

    pub fn no_method<T>(&self, name: &str, receiver: Scalar) -> Flow<T> {
        self.unsupported(&format!("`{name}` on `{}`", receiver.element))
    }

    /// Comparisons with NaN are false, so NaN passes through.
    pub fn clamp(&mut self, x: Value, low: Value, high: Value) -> Value {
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
            ("recip" | "fast_recip", []) => self.ir.binary(BinaryOp::Div, one, x),
            ("to_degrees", []) => {
                self.ir
                    .with_constant(BinaryOp::Mul, x, 1f32.to_degrees().to_bits())
            }
            ("to_radians", []) => {
                self.ir
                    .with_constant(BinaryOp::Mul, x, 1f32.to_radians().to_bits())
            }
            ("fract", []) => {
                let whole = self.ir.unary(UnaryOp::Trunc, x);
                self.ir.binary(BinaryOp::Sub, x, whole)
            }
            ("signum", []) => {
                let (unit, is_nan) = (self.copysign(one, x), self.ir.unary(UnaryOp::IsNan, x));
                self.ir.select(is_nan, x, unit)
            }
            ("copysign", [sign]) => self.copysign(x, sign.value),
            ("mul_add", [factor, addend]) => self
                .ir
                .op(Op::MulAdd(x, factor.value, addend.value), Type::F32),
            ("log", [base]) => {
                let [x, base] = [x, base.value].map(|value| self.ir.unary(UnaryOp::Ln, value));
                self.ir.binary(BinaryOp::Div, x, base)
            }
            ("powi", [exponent]) => self.powi(x, exponent.value),
            ("rem_euclid", [divisor]) => self.rem_euclid(args[0], *divisor),
            ("div_euclid", [divisor]) => {
                let quotient = self.ir.binary(BinaryOp::Div, x, divisor.value);
                let quotient = self.ir.unary(UnaryOp::Trunc, quotient);
                let remainder = self.ir.binary(BinaryOp::Rem, x, divisor.value);
                let is_negative = self.ir.with_constant(BinaryOp::Lt, remainder, 0);
                let step = self.copysign(one, divisor.value);
                let stepped = self.ir.binary(BinaryOp::Sub, quotient, step);
                self.ir.select(is_negative, stepped, quotient)
            }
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
                product = Some(product.map_or(square, |product| {
                    self.ir.binary(BinaryOp::Mul, product, square)
                }));
            }
            square = self.ir.binary(BinaryOp::Mul, square, square);
            rest /= 2;
        }
        let one = self.ir.f32(1.0);
        let product = product.unwrap_or(one);
        if exponent < 0 {
            self.ir.binary(BinaryOp::Div, one, product)
        } else {
            product
        }
    }

    pub fn rem_euclid(&mut self, x: Scalar, divisor: Scalar) -> Value {
        let remainder = self.operator(Operator::Rem, x, divisor).value;
        let size = self.ir.unary(UnaryOp::Abs, divisor.value);
        let raised = self.ir.binary(BinaryOp::Add, remainder, size);
        let is_negative = self.ir.with_constant(BinaryOp::Lt, remainder, 0);
        self.ir.select(is_negative, raised, remainder)
    }
}
