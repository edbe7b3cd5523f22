//! Makes `sum + a.dot(b)` one statement, so that the product needs no registers of its own.

use crate::ir::{BinaryOp, Block, BlockOp, Op, Program, Stmt, Value};
use crate::passes::lifetimes::{Lifetime, lifetimes};

pub fn fuse(program: &mut Program) {
    let lifetimes = lifetimes(program);
    let mut body = std::mem::take(&mut program.body);
    fuse_in(program, &lifetimes, &mut body);
    program.body = body;
}

fn fuse_in(program: &Program, lifetimes: &[Lifetime], block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        for inner in stmt.blocks_mut() {
            fuse_in(program, lifetimes, inner);
        }
        let fused = sum_of(program, &stmt).and_then(|(total, [a, b])| {
            let mut orders = [[b, a], [a, b]].into_iter();
            orders.find_map(|[product, other]| {
                let is_only_use = lifetimes[product.index()].uses == 1;
                is_only_use.then(|| take_dot(block, product, other, total))?
            })
        });
        block.push(fused.unwrap_or(stmt));
    }
}

/// The result and the terms, if `stmt` only adds two blocks of one size.
fn sum_of(program: &Program, stmt: &Stmt) -> Option<(Value, [Value; 2])> {
    let Stmt::Blockwise(blockwise) = stmt else {
        return None;
    };
    let BlockOp::Map {
        result,
        inputs,
        params,
        body,
    } = &blockwise.op
    else {
        return None;
    };
    let (&[a, b], &[Stmt::Let(sum), Stmt::Yield(given)]) = (&inputs[..], &body[..]) else {
        return None;
    };
    let adds = sum == given && program[sum].op == Op::Binary(BinaryOp::Add, params[2], params[3]);
    (adds && program[a].ty == program[b].ty).then_some((*result, [a, b]))
}

/// Removes the `dot` that defines `product`, and gives one that adds `other` and defines `total`.
fn take_dot(block: &mut Block, product: Value, other: Value, total: Value) -> Option<Stmt> {
    let place = block.iter().rposition(|stmt| stmt.results() == [product])?;
    let Stmt::Blockwise(blockwise) = &mut block[place] else {
        return None;
    };
    let BlockOp::Dot {
        result,
        addend: addend @ None,
        ..
    } = &mut blockwise.op
    else {
        return None;
    };
    *result = total;
    *addend = Some(other);
    Some(block.remove(place))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType::F32;
    use crate::ir::testing::kernel;
    use crate::ir::verify;
    use crate::passes::blocks::testing::{binary, load, product, store};

    fn is_fused(op: BinaryOp, other_sizes: [u32; 2], is_used_again: bool) -> bool {
        let mut ir = kernel();
        let product = product(&mut ir, F32, [4, 2, 8]);
        let other = load(&mut ir, F32, other_sizes);
        let total = binary(&mut ir, op, product, other);
        store(&mut ir, total);
        if is_used_again {
            store(&mut ir, product);
        }
        let mut program = ir.finish();
        fuse(&mut program);
        verify::structure(&program).unwrap();
        program.to_string().contains(" onto ")
    }

    #[test]
    fn a_product_takes_over_only_a_whole_sum_that_is_its_one_use() {
        assert!(is_fused(BinaryOp::Add, [4, 8], false));
        assert!(!is_fused(BinaryOp::Add, [4, 8], true));
        assert!(!is_fused(BinaryOp::Add, [4, 1], false));
        assert!(!is_fused(BinaryOp::Sub, [4, 8], false));
    }
}
