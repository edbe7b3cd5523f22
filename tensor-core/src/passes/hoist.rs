//! Moves divisions out of the loops that don't change them.
//!
//! A gather finds its places by dividing its indices, at every turn of the loop around it. The
//! driver moves cheaper work out by itself, but leaves most of a division behind. One that moves
//! may run where its divisor is zero, which does no harm on a target with a pipeline.

use rustc_hash::FxHashSet;

use crate::ir::{Block, Op, Program, Stmt, Type, Value, walk};

pub fn divisions(mut program: Program) -> Program {
    let mut body = std::mem::take(&mut program.body);
    hoist_in(&program, &mut body);
    program.body = body;
    program
}

fn hoist_in(program: &Program, block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| hoist_in(program, inner));
        if let Stmt::Loop { .. } = stmt {
            let moved = steady_divisions(program, &stmt);
            stmt.blocks_mut()
                .for_each(|body| extract(body, &moved, block));
        }
        block.push(stmt);
    }
}

/// With all that they are computed from.
fn steady_divisions(program: &Program, repeated: &Stmt) -> FxHashSet<Value> {
    let mut changing = FxHashSet::<Value>::default();
    let mut pending = Vec::new();
    walk(std::slice::from_ref(repeated), &mut |stmt| {
        let &Stmt::Let(value) = stmt else {
            return changing.extend(stmt.results());
        };
        let info = &program[value];
        let mut changes = false;
        info.op
            .operands(|operand| changes |= changing.contains(&operand));
        match info.op {
            _ if changes => changing.extend([value]),
            Op::Binary(op, _, by) if op.divides() && info.ty == Type::U32 => {
                pending.extend(program.constant(by).is_none().then_some(value))
            }
            _ => {}
        }
    });
    let mut needed = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if needed.insert(value) {
            program[value].op.operands(|operand| pending.push(operand));
        }
    }
    needed
}

fn extract(block: &mut Block, moved: &FxHashSet<Value>, to: &mut Block) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut()
            .for_each(|inner| extract(inner, moved, to));
        match stmt {
            Stmt::Let(value) if moved.contains(&value) => to.push(stmt),
            _ => block.push(stmt),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::BinaryOp::{Add, Div, Max};
    use crate::ir::testing::{SITE, assert_body, kernel, output, param};

    #[test]
    fn only_a_division_that_no_turn_changes_leaves_its_loop() {
        let mut ir = kernel();
        let n = param(&mut ir, "n", Type::U32);
        ir.repeat(n, SITE, |ir, counter| {
            let divisor = ir.with_constant(Max, n, 1);
            let [steady, changing] = [n, counter].map(|number| ir.binary(Div, number, divisor));
            let next = ir.with_constant(Add, steady, 1);
            let sum = ir.binary(Add, next, changing);
            output(ir, sum);
        });
        assert_body(
            &divisions(ir.finish()),
            "%0: u32 = max $n, 1
             %1: u32 = div $n, %0
             '0 for %2: u32 below $n {
               %3: u32 = div %2, %0
               %4: u32 = add %1, 1
               %5: u32 = add %4, %3
               store %5 to out@0
             }",
        );
    }
}
