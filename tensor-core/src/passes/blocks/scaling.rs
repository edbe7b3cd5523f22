//! Products that are scaled and then go through a softmax, as attention's scores do.
//!
//! As written, `(x * c - greatest).exp()` takes three steps before the hardware's power of two.
//! The greatest is found before the scaling, and then one multiply-add does for all three.

use std::f64::consts::LOG2_E;

use super::emitter::Emitter;
use crate::ir::{BinaryOp, BlockOp, Blockwise, Function, Op, Program, Stmt, Type, UnaryOp, Value};

/// A block of `f32` times a number.
#[derive(Clone, Copy)]
pub struct Scaling {
    pub input: Value,
    pub factor: Value,
}

impl Scaling {
    pub fn of(program: &Program, definition: &Blockwise) -> Option<Self> {
        let BlockOp::Map {
            inputs,
            params,
            body,
            ..
        } = &definition.op
        else {
            return None;
        };
        let (&[input], &[Stmt::Let(product), Stmt::Yield(given)]) = (&inputs[..], &body[..]) else {
            return None;
        };
        let factor = match program[product].op {
            Op::Binary(BinaryOp::Mul, a, b) if a == params[2] => b,
            Op::Binary(BinaryOp::Mul, a, b) if b == params[2] => a,
            _ => return None,
        };
        let is_scaling =
            product == given && !params.contains(&factor) && program[given].ty == Type::F32;
        is_scaling.then_some(Self { input, factor })
    }
}

impl Emitter<'_> {
    /// Notes what the `elements` of a block come from, if it is a scaled product in a pipeline.
    pub fn watch_scaling(&mut self, block: Value, elements: &[Value]) {
        let scaling = self.placements.scaling(self.source, block);
        if let Some(scaling) = scaling.filter(|_| self.plan.pipeline.is_some()) {
            let factor = self.scalar(scaling.factor);
            self.scaled
                .extend(elements.iter().map(|&element| (element, factor)));
        }
    }

    /// A quicker form of `op`, if it is `(x * c - y).exp()` of such an element. It adds errors only
    /// of the size that rounding `x * c` does.
    pub fn regroup_exponential(&mut self, op: Op) -> Option<Op> {
        let Op::Math(Function::Exp, difference, None) = op else {
            return None;
        };
        let Op::Binary(BinaryOp::Sub, scaled, shift) = self.ir.program[difference].op else {
            return None;
        };
        let &factor = self.scaled.get(&scaled)?;
        let sum = match self.ir.program[scaled].op {
            Op::Binary(BinaryOp::Mul, a, b) if b == factor => a,
            Op::Binary(BinaryOp::Mul, a, b) if a == factor => b,
            _ => return None,
        };
        let log2_e = self.ir.float(Type::F32, LOG2_E);
        let [factor, shift] = [factor, shift].map(|own| self.ir.binary(BinaryOp::Mul, own, log2_e));
        let addend = self.ir.unary(UnaryOp::Neg, shift);
        let exponent = self.ir.op(Op::MulAdd(sum, factor, addend), Type::F32);
        Some(Op::Math(Function::Exp2, exponent, None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType::F16;
    use crate::ir::streams::Pipeline;
    use crate::ir::testing::{count, kernel, param};
    use crate::ir::{Target, verify};
    use crate::passes::blocks::lowerings;
    use crate::passes::blocks::testing::{binary, map, product, row_maxima, store};

    /// How many `exp` and how many `exp2` are left of a softmax of scores that `op` has met with a number.
    fn exponentials(op: BinaryOp, pipeline: Option<Pipeline>) -> [usize; 2] {
        let mut ir = kernel();
        ir.program.workgroup_size = 128;
        let number = param(&mut ir, "scale", Type::F32);
        let sums = product(&mut ir, F16, [64, 16, 16]);
        let ty = ir.ty(sums);
        let scores = map(&mut ir, ty, &[sums], |ir, given| {
            ir.binary(op, given[2], number)
        });
        let most = row_maxima(&mut ir, scores);
        let lowered = binary(&mut ir, BinaryOp::Sub, scores, most);
        let weights = map(&mut ir, ty, &[lowered], |ir, given| {
            ir.math(Function::Exp, given[2], None)
        });
        store(&mut ir, weights);
        let target = Target {
            subgroup_sizes: (32, 32),
            pipeline,
            shared_bytes: 227 << 10,
            ..Target::PORTABLE
        };
        let program = lowerings(&mut ir.finish(), &target).next().unwrap();
        verify::structure(&program).unwrap();
        [Function::Exp, Function::Exp2].map(|wanted| {
            count(&program, |stmt| {
                matches!(stmt, &Stmt::Let(value) if matches!(program[value].op, Op::Math(own, ..) if own == wanted))
            })
        })
    }

    #[test]
    fn only_a_scaled_product_in_a_pipeline_is_regrouped() {
        assert_eq!(exponentials(BinaryOp::Mul, Some(Pipeline::Engines)), [0, 8]);
        assert_eq!(exponentials(BinaryOp::Add, Some(Pipeline::Engines)), [8, 0]);
        assert_eq!(exponentials(BinaryOp::Mul, None), [8, 0]);
    }
}
