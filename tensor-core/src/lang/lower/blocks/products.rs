//! The operations that change a block's axes: `dot`, reductions and `transpose`.

use super::{Axes, Block};
use crate::element::ElementType;
use crate::ir::{BinaryOp, BlockOp, Type};
use crate::lang::lower::{Flow, Lowering};

impl Lowering {
    pub(super) fn transposed(&mut self, block: Block) -> Flow<Block> {
        let [rows, columns] = block.axes.spans;
        let axes = Axes {
            rank: 2,
            spans: [columns, rows],
        };
        let swapped = self.fresh_block(self.element(block.value), axes)?;
        let op = BlockOp::Transpose {
            result: swapped.value,
            input: block.value,
        };
        self.push_blockwise(op, axes);
        Ok(swapped)
    }

    /// A factor of rank 1 is a row on the left and a column on the right, and leaves no axis.
    pub(super) fn dot_product(&mut self, left: Block, mut right: Block) -> Flow<Block> {
        let has_column = right.axes.rank == 1;
        if has_column {
            right = self.transposed(right)?;
        }
        let summed = self.meet(left.axes.spans[1], right.axes.spans[0])?;
        let axes = Axes {
            rank: left.axes.rank,
            spans: [left.axes.spans[0], right.axes.spans[1]],
        };
        let mut product = self.fresh_block(ElementType::F32, axes)?;
        let op = BlockOp::Dot {
            result: product.value,
            factors: [left.value, right.value],
            depth: self.len_of(summed),
            addend: None,
        };
        self.push_blockwise(op, axes);
        if has_column && axes.rank == 2 {
            product = self.transposed(product)?;
            product.axes.rank = 1;
        }
        Ok(product)
    }

    /// Narrow numbers are combined in their registers' type, and so are rounded once.
    pub(super) fn reduced(&mut self, op: BinaryOp, block: Block, axis: i32) -> Flow<Block> {
        let rank = block.axes.rank;
        let axis = axis.rem_euclid(rank as i32) as usize + 2 - rank;
        let element = self.element(block.value);
        let register = Type::register(element);
        let identity = match (op, element.is_float()) {
            (BinaryOp::Max, true) => self.ir.float(register, f64::NEG_INFINITY),
            (BinaryOp::Min, true) => self.ir.float(register, f64::INFINITY),
            (BinaryOp::Max, false) => self.ir.integer(register, element.limits()[0]),
            (BinaryOp::Min, false) => self.ir.integer(register, element.limits()[1]),
            _ => self.ir.constant(register, 0),
        };
        let input = self.cast_block(block, register.element())?.value;
        let mut axes = block.axes;
        axes.spans[axis] = None;
        let reduced = self.fresh_block(register.element(), axes)?;
        let op = BlockOp::Reduce {
            result: reduced.value,
            op,
            axis,
            input,
            identity,
        };
        self.push_blockwise(op, block.axes);
        self.cast_block(reduced, element)
    }
}
