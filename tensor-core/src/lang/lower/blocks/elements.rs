//! Operations on each element. All are maps, whose bodies are lowered as any scalar code is.

use super::{Axes, Block};
use crate::element::ElementType;
use crate::ir::{BinaryOp, BlockOp, Stmt, Type, Value, any};
use crate::lang::lower::control::landed;
use crate::lang::lower::{Flow, Lowering, Stop, Val};

impl Lowering {
    /// Runs `code` with an element in the place of each block among `args`.
    pub fn by_element(
        &mut self,
        args: &[Val],
        code: impl FnOnce(&mut Self, &[Val]) -> Flow,
    ) -> Flow {
        let inputs = Vec::from_iter(args.iter().filter_map(Val::as_block));
        let axes = self.joined_axes(&inputs)?;
        let block = self.map_elements(&inputs, axes, None, |this, _, elements| {
            let mut elements = elements.into_iter();
            let args = args.iter().map(|arg| {
                let element = arg.is_block().then(|| elements.next()).flatten();
                element.unwrap_or_else(|| arg.clone())
            });
            code(this, &Vec::from_iter(args))
        });
        block.map(Val::from)
    }

    /// The axes of a block that has an element for each meeting of the `inputs`' own.
    pub(super) fn joined_axes(&mut self, inputs: &[Block]) -> Flow<Axes> {
        let mut axes = Axes {
            rank: 1,
            spans: [None; 2],
        };
        for input in inputs {
            axes.rank = axes.rank.max(input.axes.rank);
            for (span, own) in axes.spans.iter_mut().zip(input.axes.spans) {
                *span = self.meet(*span, own)?;
            }
        }
        Ok(axes)
    }

    /// Calls a closure with the elements of `inputs`, and then their indices in the whole
    /// dimensions.
    pub(super) fn map_indexed(
        &mut self,
        inputs: &[Block],
        axes: Axes,
        element: Option<ElementType>,
        closure: &Val,
    ) -> Flow<Block> {
        self.map_elements(inputs, axes, element, |this, positions, mut args| {
            let own = axes.spans.into_iter().zip(positions).skip(2 - axes.rank);
            let indices = own.map(|(span, position)| match span {
                Some(span) => {
                    let index = this.ir.binary(BinaryOp::Add, span.start, position);
                    let is_inside = this.ir.binary(BinaryOp::Lt, index, span.extent);
                    this.ir.assume(is_inside);
                    index
                }
                None => this.ir.u32(0),
            });
            args.push(Val::tuple_of(indices));
            this.invoke(closure, args)
        })
    }

    /// `code` is given an element's row and column, and that of each input. `element` is the type
    /// that it gives, for code that may always panic.
    pub(super) fn map_elements(
        &mut self,
        inputs: &[Block],
        axes: Axes,
        element: Option<ElementType>,
        code: impl FnOnce(&mut Self, [Value; 2], Vec<Val>) -> Flow,
    ) -> Flow<Block> {
        let positions = [(); 2].map(|()| self.ir.fresh(Type::U32));
        let inputs = Vec::from_iter(inputs.iter().map(|input| input.value));
        let mut params = positions.to_vec();
        for &input in &inputs {
            params.push(self.ir.fresh(Type::Scalar(self.element(input))));
        }
        let given = params[2..].iter().copied().map(Val::Item).collect();
        self.ir.open();
        let outcome = landed(code(self, positions, given))?;
        let mut body = self.ir.close();
        let value = match (outcome, element) {
            (Some(val), _) => self.scalar(&val)?,
            (None, Some(element)) => self.ir.constant(Type::Scalar(element), 0),
            (None, None) => return Err(Stop::Jumped),
        };
        if any(&body, &|stmt| stmt.uses_blocks(&self.ir.program)) {
            return self.fail(
                "this closure runs for one element, so it can't use blocks",
                "combine blocks outside it, with operators, or read the tensor by its indices",
            );
        }
        body.push(Stmt::Yield(value));
        let block = self.fresh_block(self.element(value), axes)?;
        let map = BlockOp::Map {
            result: block.value,
            inputs,
            params,
            body,
        };
        self.push_blockwise(map, axes);
        Ok(block)
    }

    pub(super) fn cast_block(&mut self, block: Block, element: ElementType) -> Flow<Block> {
        if self.element(block.value) == element {
            return Ok(block);
        }
        self.map_elements(&[block], block.axes, None, |this, _, given| {
            Ok(Val::Item(this.ir.cast(this.scalar(&given[0])?, element)))
        })
    }
}
