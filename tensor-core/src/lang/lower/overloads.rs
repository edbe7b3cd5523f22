//! Operators that the user's own types implement.

use super::{Flow, Frame, Lowering, Val};
use crate::lang::DeviceValue;
use crate::lang::hidden::{Finding, Intrinsic};
use crate::lang::syntax::{Expr, Operator, ProbeId};

impl Lowering {
    /// What the user's implementation of `operation` gives, if the probe found one. For indexing,
    /// that is a reference.
    pub fn overloaded(&mut self, probe: ProbeId, operation: &Expr) -> Flow<Option<Val>> {
        let instance = self.frame.instance.clone();
        let body = match (&instance.body.findings[probe as usize], operation) {
            (Finding::Helper(body), _) => *body,
            (Finding::Unordered(name), _) => return self.unordered(name),
            (
                Finding::Library(Intrinsic {
                    form: Some(plan), ..
                }),
                Expr::Binary(operator, left, right),
            ) if *plan != <()>::__form() => {
                let sides = [self.expr(left)?, self.expr(right)?];
                return Ok(Some(Val::Item(self.compare_by(plan, *operator, &sides)?)));
            }
            _ => return Ok(None),
        };
        let args = match operation {
            Expr::Neg(operand) | Expr::Not(operand) => vec![self.expr(operand)?],
            Expr::Binary(Operator::Eq | Operator::Ne, left, right) => {
                vec![self.borrow(left)?, self.borrow(right)?]
            }
            Expr::Binary(_, left, right) => vec![self.expr(left)?, self.expr(right)?],
            Expr::Assign(_, place, value) => vec![self.borrow(place)?, self.expr(value)?],
            Expr::Index(base, index) => {
                let base = self.place(base)?;
                vec![Val::Ref(Box::new(self.follow(base).0)), self.expr(index)?]
            }
            _ => return self.unsupported("this operator"),
        };
        let frame = Frame {
            caller: matches!(operation, Expr::Index(..)).then(|| self.location()),
            ..Frame::new(self.instance(body))
        };
        let result = self.enter(frame, "this operator", args)?;
        Ok(Some(match operation {
            Expr::Binary(Operator::Ne, ..) => Val::Item(self.ir.not(self.scalar(&result)?)),
            _ => result,
        }))
    }
}
