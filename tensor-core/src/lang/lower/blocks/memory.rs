//! A tensor's spans, and the loads and stores of its blocks.

use smallvec::SmallVec;

use super::{Axes, Block, OwnPart, Spans};
use crate::ir::{BinaryOp, BlockOp, LARGEST_BLOCK, Region, Run, SiteKind};
use crate::lang::hidden::Intrinsic;
use crate::lang::lower::streams::Stream;
use crate::lang::lower::tensors::Indexed;
use crate::lang::lower::{Flow, Lowering, Val};

impl Lowering {
    pub(super) fn tensor_blocks(
        &mut self,
        name: &str,
        tensor: usize,
        generics: &Intrinsic,
        args: &[Val],
    ) -> Flow {
        let tensor = self.indexed[tensor].clone();
        match (name, args) {
            ("spans", []) => Ok(self.own_spans(&tensor)),
            ("spans_along", []) => {
                let size = generics.len;
                let Ok(size @ 1..=LARGEST_BLOCK) = u32::try_from(size) else {
                    return self.fail(
                        format!(
                            "a span has a size of {size}, but it must be from 1 to {LARGEST_BLOCK}"
                        ),
                        "change the second argument of `spans_along`",
                    );
                };
                let extent = tensor.axes[tensor.axis(generics.axis)].extent;
                let end = extent;
                Ok(Stream::Spans(Spans { size, end, extent }).into())
            }
            ("load", _) => {
                let at = args.first().cloned();
                let at = at.unwrap_or_else(|| self.own_spans(&tensor));
                let (region, axes) = self.region(&tensor, &at)?;
                let block = self.fresh_block(self.ir.program[region.memory].element, axes)?;
                let result = block.value;
                self.push_blockwise(BlockOp::Load { result, region }, axes);
                Ok(block.into())
            }
            ("store", [block]) => {
                let at = self.own_spans(&tensor);
                self.store_block(&tensor, &at, self.block(block)?, false)
            }
            ("add_block", [at, block]) => self.store_block(&tensor, at, self.block(block)?, true),
            _ => self.unsupported(&format!("`{name}` on a tensor")),
        }
    }

    fn own_spans(&mut self, tensor: &Indexed) -> Val {
        let parts = tensor.axes.iter().map(|axis| match axis.own_part {
            Some(OwnPart::Span(size)) => {
                let extent = axis.extent;
                let end = extent;
                self.span_at(Spans { size, end, extent }, axis.position)
            }
            Some(OwnPart::Index) | None => Val::Item(axis.position),
        });
        Val::Tuple(parts.collect())
    }

    /// The block at a span or an index of each axis. An index out of range is a fault.
    fn region(&mut self, tensor: &Indexed, at: &Val) -> Flow<(Region, Axes)> {
        let mut origin = SmallVec::new();
        let mut spans = Vec::new();
        let mut along = Vec::new();
        let mut unit = None;
        for (number, (axis, part)) in tensor.axes.iter().zip(at.by_axis()).enumerate() {
            let Some(span) = part.as_span() else {
                let index = self.plain_index(part)?;
                let is_inside = self.ir.binary(BinaryOp::Lt, index, axis.extent);
                let site = self.site(SiteKind::Index {
                    name: tensor.name,
                    axis: Some(number),
                    in_tile: false,
                });
                self.ir.check(is_inside, index, axis.extent, site);
                origin.push(index);
                continue;
            };
            if tensor.unit_axis == Some(number) {
                unit = Some(Run {
                    axis: number as u8,
                    len: tensor.alignment.min(1 << span.size.trailing_zeros()),
                });
            }
            origin.push(span.start);
            spans.push(Some(self.within(span, axis.extent)));
            along.push(number);
        }
        if spans.is_empty() {
            spans.push(None);
        }
        let (Some(memory), Some(axes)) = (tensor.memory, Axes::listed(&spans)) else {
            return self.unsupported("a block of this");
        };
        let last = along.pop();
        let region = Region {
            memory,
            origin,
            axes: [along.pop(), last],
            unit,
            strides: None,
        };
        Ok((region, axes))
    }

    fn store_block(&mut self, tensor: &Indexed, at: &Val, block: Block, adds: bool) -> Flow {
        let (mut region, mut axes) = self.region(tensor, at)?;
        // A column fills a place of one axis as a row does.
        if axes.rank == 1 && block.axes.spans[0].is_some() {
            axes.spans.reverse();
            region.axes.reverse();
        }
        for (place, own) in axes.spans.into_iter().zip(block.axes.spans) {
            self.meet(place, own)?;
        }
        let input = block.value;
        self.push_blockwise(
            BlockOp::Store {
                region,
                input,
                adds,
            },
            axes,
        );
        Ok(Val::UNIT)
    }
}
