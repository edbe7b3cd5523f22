//! Operators and casts, with release-mode Rust's meaning.

use super::val::Scalar;
use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, SiteKind, Type, UnaryOp, Value};
use crate::lang::syntax::Operator;
use crate::lang::value::Form;

impl Lowering {
    pub fn operate(&mut self, operator: Operator, operands: &[Val]) -> Flow {
        self.lane_by_lane(operands, |this, lanes| {
            Ok(this.operator(operator, lanes[0], lanes[1]))
        })
    }

    pub fn operator(&mut self, operator: Operator, a: Scalar, b: Scalar) -> Scalar {
        let op = match operator {
            Operator::Add => BinaryOp::Add,
            Operator::Sub => BinaryOp::Sub,
            Operator::Mul => BinaryOp::Mul,
            Operator::Div => BinaryOp::Div,
            Operator::Rem => BinaryOp::Rem,
            Operator::BitAnd => BinaryOp::And,
            Operator::BitOr => BinaryOp::Or,
            Operator::BitXor => BinaryOp::Xor,
            Operator::Shl => BinaryOp::Shl,
            Operator::Shr => BinaryOp::Shr,
            _ => {
                return Scalar {
                    value: self.compare(operator, a.value, b.value),
                    element: ElementType::Bool,
                };
            }
        };
        let right = match op {
            BinaryOp::Div | BinaryOp::Rem if !a.element.is_float() => {
                self.checked_divisor(a.value, b.value)
            }
            BinaryOp::Shl | BinaryOp::Shr => {
                let count = self.ir.unary(UnaryOp::Cast(Type::U32), b.value);
                self.ir
                    .with_constant(BinaryOp::And, count, 8 * a.element.size() as u32 - 1)
            }
            _ => b.value,
        };
        let value = self.ir.binary(op, a.value, right);
        self.narrow(a.with(value))
    }

    pub fn compare(&mut self, operator: Operator, a: Value, b: Value) -> Value {
        let is_order = !matches!(operator, Operator::Eq | Operator::Ne);
        let [a, b] = [a, b].map(|side| {
            if is_order && self.ir.ty(side) == Type::Bool {
                self.ir.unary(UnaryOp::Cast(Type::U32), side)
            } else {
                side
            }
        });
        match operator {
            Operator::Lt => self.ir.binary(BinaryOp::Lt, a, b),
            Operator::Le => self.ir.binary(BinaryOp::Le, a, b),
            Operator::Gt => self.ir.binary(BinaryOp::Lt, b, a),
            Operator::Ge => self.ir.binary(BinaryOp::Le, b, a),
            _ => {
                let equal = self.ir.binary(BinaryOp::Eq, a, b);
                if operator == Operator::Ne {
                    self.ir.not(equal)
                } else {
                    equal
                }
            }
        }
    }

    /// `divisor`, or 1 after reporting a division that Rust would panic on.
    pub fn checked_divisor(&mut self, dividend: Value, divisor: Value) -> Value {
        let mut invalid = self.ir.with_constant(BinaryOp::Eq, divisor, 0);
        if self.ir.ty(divisor) == Type::I32 {
            let lowest = self
                .ir
                .with_constant(BinaryOp::Eq, dividend, i32::MIN.cast_unsigned());
            let minus_one = self.ir.with_constant(BinaryOp::Eq, divisor, u32::MAX);
            let overflows = self.ir.and(lowest, minus_one);
            invalid = self.ir.binary(BinaryOp::Or, invalid, overflows);
        }
        let (ok, zero, site) = (
            self.ir.not(invalid),
            self.ir.u32(0),
            self.site(SiteKind::Division),
        );
        self.ir.check(ok, zero, zero, site);
        let one = self.ir.constant(self.ir.ty(divisor), 1);
        self.ir.select(ok, divisor, one)
    }

    /// Rounds or wraps a register to what its element type can hold.
    pub fn narrow(&mut self, scalar: Scalar) -> Scalar {
        scalar.with(match scalar.element {
            ElementType::F16 | ElementType::BF16 => {
                self.ir.unary(UnaryOp::Narrow(scalar.element), scalar.value)
            }
            ElementType::U8 => self.ir.with_constant(BinaryOp::And, scalar.value, 0xff),
            ElementType::I8 => {
                let raised = self.ir.with_constant(BinaryOp::Shl, scalar.value, 24);
                self.ir.with_constant(BinaryOp::Shr, raised, 24)
            }
            _ => scalar.value,
        })
    }

    /// Casts every lane to the element of `form`.
    pub fn cast_to(&mut self, val: &Val, form: &Form) -> Flow {
        let Form::Scalar(element) = *form else {
            return self.unsupported("this cast");
        };
        self.lane_by_lane(std::slice::from_ref(val), |this, lanes| {
            Ok(this.cast(lanes[0], element))
        })
    }

    pub fn cast(&mut self, from: Scalar, element: ElementType) -> Scalar {
        if from.element == element {
            return from;
        }
        if element == ElementType::Bool {
            let is_zero = self.ir.with_constant(BinaryOp::Eq, from.value, 0);
            return Scalar {
                value: self.ir.not(is_zero),
                element,
            };
        }
        let mut value = self.ir.unary(UnaryOp::Cast(Type::of(element)), from.value);
        // From a float, a cast saturates instead of wrapping.
        match element {
            ElementType::U8 if from.element.is_float() => {
                value = self.ir.with_constant(BinaryOp::Min, value, 255)
            }
            ElementType::I8 if from.element.is_float() => {
                value = self.ir.with_constant(BinaryOp::Min, value, 127);
                value = self
                    .ir
                    .with_constant(BinaryOp::Max, value, (-128i32).cast_unsigned());
            }
            _ => {}
        }
        self.narrow(Scalar { value, element })
    }
}
