//! Operators and casts, with release-mode Rust's meaning.

use super::wide::high_half;
use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, SiteKind, Value};
use crate::lang::syntax::Operator;
use crate::lang::value::Form;

impl Lowering {
    pub fn operate(&mut self, operator: Operator, operands: &[Val; 2]) -> Flow {
        let operands = [self.referent(&operands[0])?, self.referent(&operands[1])?];
        if operands.iter().any(Val::is_block) {
            return self.by_element(&operands, |this, sides| {
                this.operate(operator, &[sides[0].clone(), sides[1].clone()])
            });
        }
        let compares = matches!(
            operator,
            Operator::Eq | Operator::Ne | Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge
        );
        match &operands {
            [Val::Item(_), count] if count.is_wide() => {
                let count = self.narrowed(count, ElementType::U32)?;
                return self.operate(operator, &[operands[0].clone(), count]);
            }
            [Val::Item(_), _] => {}
            _ if compares => return self.compare_parts(operator, &operands).map(Val::Item),
            // A `Wrapping`.
            [Val::Tuple(_), _] => {
                let inner = operands.map(|side| match side {
                    Val::Tuple(mut only) if only.len() == 1 => only.remove(0),
                    count => count,
                });
                return Ok(Val::Tuple(vec![self.operate(operator, &inner)?]));
            }
            _ => return self.wide_operator(operator, &operands),
        }
        let operands = self.operands(&operands)?;
        Ok(Val::Item(self.operator(operator, operands[0], operands[1])))
    }

    pub fn operator(&mut self, operator: Operator, a: Value, b: Value) -> Value {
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
            _ => return self.compare(operator, a, b),
        };
        let element = self.element(a);
        let right = match op {
            BinaryOp::Div | BinaryOp::Rem if !element.is_float() => self.checked_divisor(a, b),
            BinaryOp::Shl | BinaryOp::Shr => {
                let count = self.ir.cast(b, ElementType::U32);
                self.ir
                    .with_constant(BinaryOp::And, count, element.bits() - 1)
            }
            _ => b,
        };
        self.arithmetic(op, a, right)
    }

    pub fn compare(&mut self, operator: Operator, a: Value, b: Value) -> Value {
        let is_order = !matches!(operator, Operator::Eq | Operator::Ne);
        let [a, b] = [a, b].map(|side| {
            if is_order && self.element(side) == ElementType::Bool {
                self.ir.cast(side, ElementType::U32)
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
        let ty = self.ir.ty(divisor);
        if ty.element().is_signed() {
            let [least, minus_one] = [ty.element().limits()[0], -1].map(|x| self.ir.integer(ty, x));
            let lowest = self.ir.binary(BinaryOp::Eq, dividend, least);
            let minus_one = self.ir.binary(BinaryOp::Eq, divisor, minus_one);
            let overflows = self.ir.and(lowest, minus_one);
            invalid = self.ir.binary(BinaryOp::Or, invalid, overflows);
        }
        let ok = self.ir.not(invalid);
        let all_ok = self.ir.reduce(BinaryOp::And, ok);
        let zero = self.ir.u32(0);
        let site = self.site(SiteKind::Division);
        self.ir.check(all_ok, zero, zero, site);
        let one = self.ir.like(divisor, 1);
        self.ir.select(ok, divisor, one)
    }

    /// Casts every lane to the element of `form`.
    pub fn cast_to(&mut self, val: &Val, form: &Form) -> Flow {
        match (form, high_half(form)) {
            (&Form::Scalar(element), _) if val.is_wide() => self.narrowed(val, element),
            (&Form::Scalar(element), _) => Ok(Val::Item(self.ir.cast(self.item(val)?, element))),
            (_, Some(high)) => self.widened(val, high),
            _ => self.unsupported("this cast"),
        }
    }
}
