//! Indexing tensor parameters: bounds, tiles and lines.

use std::rc::Rc;

use smallvec::SmallVec;

use super::blocks::OwnPart;
use super::cell::{Cell, Slot};
use super::records::Record;
use super::{Flow, Lowering, Val};
use crate::ir::{Access, Address, Axes, BinaryOp, Memory, Operation, Run, SiteKind, Value};
use crate::lang::hidden::Intrinsic;

#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: Value,
    /// This invocation's index under `#[each]`, or this workgroup's origin otherwise.
    pub position: Value,
    /// The size of the tile that indices are relative to.
    pub tile: Option<u32>,
    pub own_part: Option<OwnPart>,
}

/// A tensor or shape parameter.
pub struct Indexed {
    pub name: &'static str,
    pub memory: Option<Memory>,
    /// Set if its items are structs.
    pub record: Option<Record>,
    pub line_size: Option<u32>,
    pub axes: Vec<Axis>,
    /// The axis with stride 1.
    pub unit_axis: Option<usize>,
    /// Divides the offset, the unit axis's extent and the other strides.
    pub alignment: u32,
}

/// What it means to index past a tensor's edge, where no tile explains it.
#[derive(Clone, Copy, PartialEq)]
pub enum PastEdge {
    Fault,
    Nothing,
}

/// Absolute indices, and whether they lie in the tensor.
struct Located {
    indices: SmallVec<[Value; 2]>,
    guard: Value,
}

impl Indexed {
    /// What one item is.
    fn run(&self) -> Run {
        Run {
            axis: self.axes.len().saturating_sub(1) as u8,
            len: self.line_size.unwrap_or(1),
        }
    }

    pub fn axis(&self, axis: i32) -> usize {
        axis.rem_euclid(self.axes.len().max(1) as i32) as usize
    }
}

impl Lowering {
    fn divided(&mut self, value: Value, by: u32) -> Value {
        self.ir.with_constant(BinaryOp::Div, value, by)
    }

    fn indices(&mut self, index: &Val) -> Flow<Vec<Value>> {
        match index {
            Val::Tuple(parts) => parts.iter().map(|part| self.plain_index(part)).collect(),
            single => Ok(vec![self.plain_index(single)?]),
        }
    }

    /// Resolves indices that count runs. Leaving a tile is always a fault.
    fn locate(
        &mut self,
        tensor: &Indexed,
        indices: &[Value],
        run: Run,
        past_edge: PastEdge,
    ) -> Located {
        let mut located = Located {
            indices: SmallVec::new(),
            guard: self.ir.bool(true),
        };
        for (number, (axis, &index)) in tensor.axes.iter().zip(indices).enumerate() {
            let step = run.step(number);
            let extent = self.divided(axis.extent, step);
            let kind = SiteKind::Index {
                name: tensor.name,
                axis: Some(number),
                in_tile: axis.tile.is_some(),
            };
            let mut absolute = index;
            if let Some(tile) = axis.tile {
                let bound = self.ir.u32(tile / step);
                let inside = self.ir.binary(BinaryOp::Lt, index, bound);
                let site = self.site(kind.clone());
                self.ir.check(inside, index, bound, site);
                located.guard = self.ir.and(located.guard, inside);
                let origin = self.divided(axis.position, step);
                absolute = self.ir.binary(BinaryOp::Add, origin, index);
            }
            let inside = self.ir.binary(BinaryOp::Lt, absolute, extent);
            if past_edge == PastEdge::Fault && axis.tile.is_none() {
                let site = self.site(kind);
                self.ir.check(inside, index, extent, site);
            }
            located.guard = self.ir.and(located.guard, inside);
            located.indices.push(absolute);
        }
        located
    }

    fn memory_of(&self, tensor: &Indexed) -> Flow<Memory> {
        tensor
            .memory
            .map_or_else(|| self.unsupported("indexing a shape"), Ok)
    }

    /// The item at `index`.
    pub fn tensor_item(&mut self, tensor: usize, index: &Val, past_edge: PastEdge) -> Flow<Slot> {
        let tensor = self.indexed[tensor].clone();
        let indices = self.indices(index)?;
        self.item_at(&tensor, &indices, past_edge)
    }

    fn item_at(&mut self, tensor: &Indexed, indices: &[Value], past_edge: PastEdge) -> Flow<Slot> {
        let Located { indices, guard } = self.locate(tensor, indices, tensor.run(), past_edge);
        let cell = match &tensor.record {
            Some(record) => record.cell.clone(),
            None => Rc::new(Cell::Memory {
                memory: self.memory_of(tensor)?,
                lanes: tensor.line_size,
            }),
        };
        Ok(Slot {
            cell,
            indices,
            lane: None,
            guard,
            name: tensor.name,
        })
    }

    /// The accesses that make up a line of a scalar tensor: the widest that its layout allows.
    fn line_pieces(
        &mut self,
        tensor: &Indexed,
        index: &Val,
        along: usize,
        lanes: u32,
    ) -> Flow<Vec<Access>> {
        if !matches!(lanes, 1 | 2 | 4 | 8) || tensor.axes.is_empty() {
            return self.fail(
                format!("this tensor has no lines of {lanes}"),
                "use 1, 2, 4 or 8, on a tensor with at least one axis",
            );
        }
        let memory = self.memory_of(tensor)?;
        let mut width = if tensor.unit_axis == Some(along) {
            tensor.alignment.min(lanes)
        } else {
            1
        };
        if let Some(tile) = tensor.axes[along].tile {
            width = width.min(1 << tile.trailing_zeros());
        }
        let run = Run {
            axis: along as u8,
            len: width,
        };
        let mut indices = self.indices(index)?;
        let count = lanes / width;
        let mut line = indices[along];
        if count > 1 {
            // An index so large that scaling it would wrap must stay out of range.
            line = self
                .ir
                .with_constant(BinaryOp::Min, line, u32::MAX / count - 1);
        }
        let pieces = (0..count).map(|piece| {
            let piece = self.ir.u32(piece);
            indices[along] = self.ir.scaled_add(line, count, piece);
            let Located { indices, guard } = self.locate(tensor, &indices, run, PastEdge::Nothing);
            self.access(
                memory,
                Address::Axes(Axes {
                    indices,
                    run,
                    lane: None,
                }),
                guard,
            )
        });
        Ok(pieces.collect())
    }

    fn read_line(
        &mut self,
        tensor: &Indexed,
        index: &Val,
        along: usize,
        lanes: u32,
    ) -> Flow<Value> {
        let pieces = self.line_pieces(tensor, index, along, lanes)?;
        let width = Some(lanes / pieces.len() as u32).filter(|&width| width > 1);
        let mut lanes = Vec::new();
        for access in pieces {
            let piece = self.load(access, width);
            lanes.extend(self.ir.split(piece));
        }
        Ok(self.ir.join(&lanes))
    }

    fn write_line(&mut self, tensor: &Indexed, index: &Val, along: usize, line: Value) -> Flow<()> {
        let lanes = self.ir.split(line);
        let pieces = self.line_pieces(tensor, index, along, lanes.len() as u32)?;
        for (run, access) in lanes.chunks(lanes.len() / pieces.len()).zip(pieces) {
            let piece = if let [only] = run {
                *only
            } else {
                self.ir.join(run)
            };
            self.store(access, piece);
        }
        Ok(())
    }

    /// How many items a tensor of one axis has.
    pub fn item_count(&mut self, tensor: usize) -> Flow<Value> {
        let tensor = self.indexed[tensor].clone();
        match tensor.axes[..] {
            [axis] => Ok(self.divided(axis.extent, tensor.run().len)),
            _ => self.unsupported("this on a tensor of several axes"),
        }
    }

    pub fn element_count(&mut self, tensor: usize) -> Val {
        let one = self.ir.u32(1);
        let axes = self.indexed[tensor].axes.iter();
        Val::Item(axes.fold(one, |count, axis| {
            self.ir.binary(BinaryOp::Mul, count, axis.extent)
        }))
    }

    pub fn tensor_method(
        &mut self,
        number: usize,
        method: Operation,
        intrinsic: &Intrinsic,
        args: &[Val],
    ) -> Flow {
        let tensor = self.indexed[number].clone();
        let axis = tensor.axis(intrinsic.axis);
        let own = Vec::from_iter(tensor.axes.iter().map(|axis| axis.position));
        Ok(match (method, args) {
            (Operation::Extent, []) => Val::Item(tensor.axes[axis].extent),
            (Operation::Extents, []) => Val::tuple_of(tensor.axes.iter().map(|axis| axis.extent)),
            (Operation::Index | Operation::Origin, []) => Val::tuple_of(own),
            (Operation::HasUnitStride, []) => {
                Val::Item(self.ir.bool(tensor.unit_axis == Some(axis)))
            }
            (Operation::Axis, []) => {
                let start = self.ir.u32(0);
                let end = self.divided(tensor.axes[axis].extent, tensor.run().step(axis));
                self.steps(start, end, false)
            }
            (Operation::Read, []) => {
                let slot = self.item_at(&tensor, &own, PastEdge::Nothing)?;
                self.read_slot(&slot)?
            }
            (Operation::Write, [val]) => {
                let slot = self.item_at(&tensor, &own, PastEdge::Nothing)?;
                self.write_slot(&slot, val, false)?;
                Val::UNIT
            }
            (Operation::GetOr, [index, default]) => {
                let slot = self.tensor_item(number, index, PastEdge::Nothing)?;
                let found = self.read_slot(&slot)?;
                if tensor.record.is_some() {
                    return self.branch(slot.guard, |_| Ok(found), |_| Ok(default.clone()));
                }
                let default = self.item(default)?;
                // A load that is out of range gives zero by itself.
                if self.ir.program.constant(default) == Some(0) {
                    return Ok(found);
                }
                Val::Item(self.ir.select(slot.guard, self.item(&found)?, default))
            }
            (Operation::Line | Operation::LineAlong, [index]) => {
                self.check_line_size(intrinsic.len)?;
                Val::Item(self.read_line(&tensor, index, axis, intrinsic.len as u32)?)
            }
            (Operation::WriteLine, [index, line]) => {
                self.write_line(&tensor, index, axis, self.item(line)?)?;
                Val::UNIT
            }
            _ => return self.unsupported(&format!("`{}` on a tensor", method.name())),
        })
    }
}
