//! The types and sizes that each statement on blocks takes and gives.

use crate::ir::{
    BinaryOp, BlockOp, Blockwise, LARGEST_BLOCK, Program, Region, Space, Stmt, Type, Value, any,
};

pub fn is_well_typed(program: &Program, stmt: &Blockwise) -> bool {
    let of = |value: Value| program[value].ty;
    let scalar = |block: Value| Type::Scalar(of(block).element());
    let is_block = |&value: &Value| {
        let count: u64 = of(value).sizes().map(u64::from).iter().product();
        of(value).is_block() && (1..=u64::from(LARGEST_BLOCK)).contains(&count)
    };
    let holds = match &stmt.op {
        BlockOp::Load { result, region } => fits(program, region, of(*result)),
        BlockOp::Store {
            region,
            input,
            adds,
        } => {
            let space = if *adds { Space::Scatter } else { Space::Tile };
            fits(program, region, of(*input)) && program[region.memory].space == space
        }
        BlockOp::Map {
            result,
            inputs,
            params,
            body,
        } => {
            let stretches = |input: &Value| {
                let mut sizes = of(*input).sizes().into_iter().zip(of(*result).sizes());
                is_block(input) && sizes.all(|(own, whole)| own == whole || own == 1)
            };
            let elements = inputs.iter().copied().map(scalar);
            let wanted = [Type::U32; 2].into_iter().chain(elements);
            inputs.iter().all(stretches)
                && params.iter().copied().map(of).eq(wanted)
                && matches!(body.last(), Some(&Stmt::Yield(value)) if of(value) == scalar(*result))
                && !any(body, &|inner| inner.uses_blocks(program))
        }
        &BlockOp::Reduce {
            result,
            op,
            axis,
            input,
            identity,
        } => {
            let sizes = [0, 1].map(|own| {
                if own == axis {
                    1
                } else {
                    of(input).sizes()[own]
                }
            });
            matches!(op, BinaryOp::Add | BinaryOp::Min | BinaryOp::Max)
                && axis < 2
                && is_block(&input)
                && !of(input).is_narrow()
                && of(identity) == scalar(input)
                && of(result) == Type::Block(of(input).element(), sizes)
        }
        &BlockOp::Dot {
            result,
            factors,
            depth,
            addend,
        } => {
            let [left, right] = factors.map(|factor| of(factor).sizes());
            factors.iter().all(is_block)
                && scalar(factors[0]) == scalar(factors[1])
                && scalar(factors[0]).widened() == Type::F32
                && left[1] == right[0]
                && of(depth) == Type::U32
                && of(result) == Type::Block(Type::F32.element(), [left[0], right[1]])
                && addend.is_none_or(|addend| of(addend) == of(result))
        }
        &BlockOp::Transpose { result, input } => {
            let [rows, columns] = of(input).sizes();
            is_block(&input) && of(result) == Type::Block(of(input).element(), [columns, rows])
        }
    };
    holds && stmt.lens.map(of) == [Type::U32; 2] && stmt.result().is_none_or(is_block)
}

fn fits(program: &Program, region: &Region, block: Type) -> bool {
    let memory = &program[region.memory];
    let is_placed = |(axis, size): (Option<usize>, u32)| match axis {
        Some(axis) => axis < region.origin.len() || region.strides.is_some(),
        None => size == 1,
    };
    let mut indices = region.origin.iter().chain(region.strides.iter().flatten());
    block.is_block()
        && [memory.element, Type::register(memory.element).element()].contains(&block.element())
        && memory.shared_len().is_none()
        && indices.all(|&index| program[index].ty == Type::U32)
        && region.axes.into_iter().zip(block.sizes()).all(is_placed)
}
