//! The methods of numbers and lines that are composed of the IR's operations.

use super::{Flow, Lowering};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Function, Op, Operation, Type, UnaryOp, Value};
use crate::lang::syntax::Operator;
use crate::lang::value::Form;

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

    pub fn float_of_bits(&mut self, bits: Value, form: &Form) -> Flow<Value> {
        match *form {
            Form::Scalar(element @ (ElementType::F16 | ElementType::BF16)) => {
                let word = self.ir.widen(bits);
                Ok(self
                    .ir
                    .op(Op::Unpack(element, word, 0), Type::Scalar(element)))
            }
            Form::Scalar(element) if element.is_float() => {
                Ok(self.ir.unary(UnaryOp::Bitcast(element), bits))
            }
            _ => self.on_host("from_bits"),
        }
    }

    pub fn bits_of_float(&mut self, x: Value) -> Value {
        let element = self.element(x);
        if !self.ir.ty(x).is_narrow() {
            return self.ir.unary(UnaryOp::Bitcast(element.unsigned()), x);
        }
        let word = self.ir.pack(element, &[x]);
        self.ir.cast(word, element.unsigned())
    }

    /// Computes in the register's type, and rounds once.
    fn float_math(&mut self, method: Operation, args: &[Value]) -> Flow<Value> {
        use Operation::*;
        let wide = Vec::from_iter(args.iter().map(|&value| self.ir.widen(value)));
        let x = wide[0];
        let ty = self.ir.ty(x);
        let sign = 1 << (ty.element().bits() - 1);
        let infinity = if ty.is_long() {
            f64::INFINITY.to_bits()
        } else {
            f32::INFINITY.to_bits().into()
        };
        let mut test_bits = |mask, op, expected| {
            let bits = self.bits_of_float(x);
            let [mask, expected] = [mask, expected].map(|x| self.ir.of_bits(self.ir.ty(bits), x));
            let masked = self.ir.and(bits, mask);
            Ok(self.ir.binary(op, masked, expected))
        };
        let value = match (method, &wide[1..]) {
            (IsFinite, []) => return test_bits(sign - 1, BinaryOp::Lt, infinity),
            (IsInfinite, []) => return test_bits(sign - 1, BinaryOp::Eq, infinity),
            (IsSignNegative, []) => return test_bits(sign, BinaryOp::Eq, sign),
            (IsSignPositive, []) => return test_bits(sign, BinaryOp::Eq, 0),
            (IsNan, []) => return Ok(self.ir.unary(UnaryOp::IsNan, x)),
            (ToBits, []) => return Ok(self.bits_of_float(args[0])),
            (ToDegrees | ToRadians, []) => {
                let factor = match (method, ty.is_long()) {
                    (ToDegrees, true) => 1f64.to_degrees(),
                    (ToDegrees, false) => 1f32.to_degrees().into(),
                    (_, true) => 1f64.to_radians(),
                    (_, false) => 1f32.to_radians().into(),
                };
                let factor = self.ir.float(ty, factor);
                self.ir.binary(BinaryOp::Mul, x, factor)
            }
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
            let exponent = self.ir.cast(exponent, self.element(x));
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
        let one = self.ir.float(self.ir.ty(x), 1.0);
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
        let total = if self.is_exact {
            let lanes = self.ir.split(wide);
            let rest = lanes[1..].iter();
            rest.fold(lanes[0], |total, &lane| self.arithmetic(op, total, lane))
        } else {
            self.ir.reduce(op, wide)
        };
        self.ir.cast(total, element)
    }
}
