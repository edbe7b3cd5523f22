//! The methods of numbers and lines that are composed of the IR's operations.

use super::{Flow, Lowering};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Function, Op, Operation, UnaryOp, Value};
use crate::lang::syntax::Operator;

const SIGN: u32 = 1 << 31;

fn operator(method: Operation) -> Option<Operator> {
    Some(match method {
        Operation::WrappingAdd => Operator::Add,
        Operation::WrappingSub => Operator::Sub,
        Operation::WrappingMul => Operator::Mul,
        Operation::WrappingShl => Operator::Shl,
        Operation::WrappingShr => Operator::Shr,
        Operation::LanesEq => Operator::Eq,
        Operation::LanesNe => Operator::Ne,
        Operation::LanesLt => Operator::Lt,
        Operation::LanesLe => Operator::Le,
        Operation::LanesGt => Operator::Gt,
        Operation::LanesGe => Operator::Ge,
        _ => return None,
    })
}

impl Lowering {
    /// Applies a row of the table of functions.
    pub fn function(&mut self, function: Function, args: &[Value]) -> Flow<Value> {
        let x = args[0];
        let ty = self.ir.ty(x);
        if ty.is_float() && args.len() == 1 + usize::from(function.is_binary()) {
            Ok(self.ir.math(function, x, args.get(1).copied()))
        } else if ty.is_integer() && function == Function::Signum {
            Ok(self.int_signum(x))
        } else {
            self.no_method(function.name(), x)
        }
    }

    pub fn math(&mut self, method: Operation, args: &[Value]) -> Flow<Value> {
        use Operation::*;
        let x = args[0];
        let element = self.element(x);
        if let (Some(operator), &[_, y]) = (operator(method), args) {
            return Ok(self.operator(operator, x, y));
        }
        Ok(match (method, &args[1..]) {
            (Min, &[y]) if element == ElementType::Bool => self.ir.and(x, y),
            (Max, &[y]) if element == ElementType::Bool => self.ir.binary(BinaryOp::Or, x, y),
            _ if element == ElementType::Bool => return self.no_method(method.name(), x),
            (Min, &[y]) => self.ir.binary(BinaryOp::Min, x, y),
            (Max, &[y]) => self.ir.binary(BinaryOp::Max, x, y),
            (Abs | WrappingAbs, []) => self.ir.unary(UnaryOp::Abs, x),
            (WrappingNeg, []) => self.ir.unary(UnaryOp::Neg, x),
            (Clamp, &[low, high]) => self.clamp(x, low, high),
            _ if element.is_float() => return self.float_math(method, args),
            _ => return self.int_math(method, args),
        })
    }

    pub fn no_method<T>(&self, name: &str, receiver: Value) -> Flow<T> {
        self.unsupported(&format!("`{name}` on `{}`", self.element(receiver)))
    }

    /// NaN passes through.
    pub fn clamp(&mut self, x: Value, low: Value, high: Value) -> Value {
        if !self.ir.ty(x).is_float() {
            let raised = self.ir.binary(BinaryOp::Max, x, low);
            return self.ir.binary(BinaryOp::Min, raised, high);
        }
        let element = self.element(x);
        let [x, low, high] = [x, low, high].map(|value| self.ir.widen(value));
        let raised = self.ir.math(Function::FastMax, x, Some(low));
        let clamped = self.ir.math(Function::FastMin, raised, Some(high));
        let is_nan = self.ir.unary(UnaryOp::IsNan, x);
        let result = self.ir.select(is_nan, x, clamped);
        self.ir.cast(result, element)
    }

    /// Computes in `f32`, and rounds once.
    fn float_math(&mut self, method: Operation, args: &[Value]) -> Flow<Value> {
        use Operation::*;
        let wide = Vec::from_iter(args.iter().map(|&value| self.ir.widen(value)));
        let x = wide[0];
        let mut test_bits = |mask, op, expected| {
            let bits = self.ir.unary(UnaryOp::Bitcast(ElementType::U32), x);
            let masked = self.ir.with_constant(BinaryOp::And, bits, mask);
            Ok(self.ir.with_constant(op, masked, expected))
        };
        let value = match (method, &wide[1..]) {
            (IsFinite, []) => return test_bits(!SIGN, BinaryOp::Lt, f32::INFINITY.to_bits()),
            (IsInfinite, []) => return test_bits(!SIGN, BinaryOp::Eq, f32::INFINITY.to_bits()),
            (IsSignNegative, []) => return test_bits(SIGN, BinaryOp::Eq, SIGN),
            (IsSignPositive, []) => return test_bits(SIGN, BinaryOp::Eq, 0),
            (IsNan, []) => return Ok(self.ir.unary(UnaryOp::IsNan, x)),
            (ToBits, []) => return Ok(self.ir.unary(UnaryOp::Bitcast(ElementType::U32), x)),
            (ToDegrees, []) => self
                .ir
                .with_constant(BinaryOp::Mul, x, 1f32.to_degrees().to_bits()),
            (ToRadians, []) => self
                .ir
                .with_constant(BinaryOp::Mul, x, 1f32.to_radians().to_bits()),
            (MulAdd, &[factor, addend]) => self.ir.op(Op::MulAdd(x, factor, addend), self.ir.ty(x)),
            (Log, &[base]) => {
                let [x, base] = [x, base].map(|value| self.ir.math(Function::Ln, value, None));
                self.ir.binary(BinaryOp::Div, x, base)
            }
            (Powi, &[exponent]) => self.powi(x, exponent),
            (RemEuclid, &[divisor]) => self.rem_euclid(x, divisor),
            (DivEuclid, &[divisor]) => {
                let quotient = self.ir.binary(BinaryOp::Div, x, divisor);
                let quotient = self.ir.math(Function::Trunc, quotient, None);
                let remainder = self.ir.binary(BinaryOp::Rem, x, divisor);
                let is_negative = self.ir.with_constant(BinaryOp::Lt, remainder, 0);
                let step = self.ir.math(Function::Signum, divisor, None);
                let stepped = self.ir.binary(BinaryOp::Sub, quotient, step);
                self.ir.select(is_negative, stepped, quotient)
            }
            _ => return self.no_method(method.name(), args[0]),
        };
        Ok(self.ir.cast(value, self.element(args[0])))
    }

    fn powi(&mut self, x: Value, exponent: Value) -> Value {
        let Some(exponent) = self.ir.program.constant(exponent).map(u32::cast_signed) else {
            let exponent = self.ir.cast(exponent, ElementType::F32);
            return self.ir.math(Function::Powf, x, Some(exponent));
        };
        let mut square = x;
        let mut product = None;
        let mut rest = exponent.unsigned_abs();
        while rest > 0 {
            if rest % 2 == 1 {
                product = Some(product.map_or(square, |product| {
                    self.ir.binary(BinaryOp::Mul, product, square)
                }));
            }
            square = self.ir.binary(BinaryOp::Mul, square, square);
            rest /= 2;
        }
        let one = self.ir.like(x, 1f32.to_bits());
        let product = product.unwrap_or(one);
        if exponent < 0 {
            self.ir.binary(BinaryOp::Div, one, product)
        } else {
            product
        }
    }

    pub fn rem_euclid(&mut self, x: Value, divisor: Value) -> Value {
        let remainder = self.operator(Operator::Rem, x, divisor);
        let size = self.ir.unary(UnaryOp::Abs, divisor);
        let raised = self.ir.binary(BinaryOp::Add, remainder, size);
        let is_negative = self.ir.with_constant(BinaryOp::Lt, remainder, 0);
        self.ir.select(is_negative, raised, remainder)
    }

    /// Combines the lanes from first to last. Floats are rounded once.
    pub fn fold_lanes(&mut self, op: BinaryOp, line: Value, element: ElementType) -> Value {
        let wide = self.ir.widen(line);
        let total = self.ir.reduce(op, wide);
        self.ir.cast(total, element)
    }
}
