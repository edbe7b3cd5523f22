//! Indexing tensor parameters: bounds, tiles, strides and lines.

use std::rc::Rc;

use super::cell::{Cell, Slot};
use super::entry::Position;
use super::overwrite::TileItem;
use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Memory, SiteKind, Value};
use crate::lang::hidden::Intrinsic;

#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: Value,
    /// In elements.
    pub stride: Value,
    /// This invocation's index under `#[each]`, or this workgroup's origin under `#[tile]`.
    pub position: Value,
    /// The size of the tile that indices are relative to.
    pub tile: Option<u32>,
}

/// A tensor or shape parameter.
#[derive(Clone)]
pub struct Indexed {
    pub name: &'static str,
    pub memory: Option<Memory>,
    pub line_size: Option<u32>,
    pub axes: Vec<Axis>,
    pub offset: Value,
    /// The axis with stride 1.
    pub unit_axis: Option<usize>,
    /// Divides the offset, the unit axis's extent and the other strides.
    pub alignment: u32,
    /// For a contiguous tensor in an `#[each]` kernel: the invocation's place, which may be its address.
    pub grid: Option<Rc<Position>>,
}

/// Absolute indices, and whether they lie in the tensor.
struct Located {
    indices: Vec<Value>,
    guard: Value,
}

impl Indexed {
    /// How many elements one step along `axis` covers, in an access of `width` along `along`.
    fn step(axis: usize, along: usize, width: u32) -> u32 {
        if axis == along { width } else { 1 }
    }

    fn last(&self) -> usize {
        self.axes.len().saturating_sub(1)
    }

    fn axis(&self, axis: i32) -> usize {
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

    /// Resolves indices that count runs of `width` along axis `along`. Leaving a tile is always a
    /// fault; leaving the tensor is one if `strict`, and if no tile explains it.
    fn locate(
        &mut self,
        tensor: &Indexed,
        indices: &[Value],
        (along, width): (usize, u32),
        strict: bool,
    ) -> Located {
        let mut located = Located {
            indices: Vec::new(),
            guard: self.ir.bool(true),
        };
        for (number, (axis, &index)) in tensor.axes.iter().zip(indices).enumerate() {
            let step = Indexed::step(number, along, width);
            let (mut absolute, extent) = (index, self.divided(axis.extent, step));
            let kind = SiteKind::Index {
                name: tensor.name,
                axis: Some(number),
                in_tile: axis.tile.is_some(),
            };
            if let Some(tile) = axis.tile {
                let bound = self.ir.u32(tile / step);
                let (inside, site) = (
                    self.ir.binary(BinaryOp::Lt, index, bound),
                    self.site(kind.clone()),
                );
                self.ir.check(inside, index, bound, site);
                located.guard = self.ir.and(located.guard, inside);
                let origin = self.divided(axis.position, step);
                absolute = self.ir.binary(BinaryOp::Add, origin, index);
            }
            let inside = self.ir.binary(BinaryOp::Lt, absolute, extent);
            if strict && axis.tile.is_none() {
                let site = self.site(kind);
                self.ir.check(inside, index, extent, site);
            }
            located.guard = self.ir.and(located.guard, inside);
            located.indices.push(absolute);
        }
        located
    }

    /// The place in memory, in runs of `width`, which lie along the unit axis.
    fn address(
        &mut self,
        tensor: &Indexed,
        indices: &[Value],
        (along, width): (usize, u32),
    ) -> Value {
        if let Some(Position {
            indices: own,
            counts: extents,
            flat,
        }) = tensor.grid.as_deref()
            && own == indices
        {
            let mut axes = tensor.axes.iter().zip(extents).enumerate();
            if axes.all(|(number, (axis, extent))| {
                self.divided(axis.extent, Indexed::step(number, along, width)) == *extent
            }) {
                return *flat;
            }
        }
        let mut address = self.divided(tensor.offset, width);
        for (number, (axis, &index)) in tensor.axes.iter().zip(indices).enumerate() {
            let stride = if number == along && width > 1 {
                axis.stride
            } else {
                self.divided(axis.stride, width)
            };
            let distance = self.ir.binary(BinaryOp::Mul, index, stride);
            address = self.ir.binary(BinaryOp::Add, address, distance);
        }
        address
    }

    fn memory_of(&self, tensor: &Indexed) -> Flow<Memory> {
        tensor
            .memory
            .map_or_else(|| self.unsupported("indexing a shape"), Ok)
    }

    /// The item at `index`.
    pub fn tensor_item(&mut self, tensor: usize, index: &Val, strict: bool) -> Flow<Slot> {
        let (tensor, indices) = (self.indexed[tensor].clone(), self.indices(index)?);
        let run = (tensor.last(), tensor.line_size.unwrap_or(1));
        let located = self.locate(&tensor, &indices, run, strict);
        let slot = self.item_at(&tensor, &located)?;
        let axes = tensor.axes.iter().zip(indices).enumerate();
        let place = axes.map(|(number, (axis, index))| {
            Some((index, axis.tile? / Indexed::step(number, run.0, run.1)))
        });
        if let (Some(place), Some(memory)) = (place.collect(), tensor.memory) {
            self.tile_items.push(TileItem {
                memory,
                index: slot.index,
                guard: slot.guard,
                lanes: run.1,
                place,
            });
        }
        Ok(slot)
    }

    fn item_at(&mut self, tensor: &Indexed, located: &Located) -> Flow<Slot> {
        let cell = Rc::new(Cell::Memory {
            memory: self.memory_of(tensor)?,
            lanes: tensor.line_size,
        });
        let index = self.address(
            tensor,
            &located.indices,
            (tensor.last(), tensor.line_size.unwrap_or(1)),
        );
        Ok(Slot {
            cell,
            index,
            guard: located.guard,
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
    ) -> Flow<(Vec<(Value, Value)>, u32)> {
        if !matches!(lanes, 1 | 2 | 4 | 8) || tensor.axes.is_empty() {
            return self.fail(
                format!("this tensor has no lines of {lanes}"),
                "use 1, 2, 4 or 8, on a tensor with at least one axis",
            );
        }
        let mut width = if tensor.unit_axis == Some(along) {
            tensor.alignment.min(lanes)
        } else {
            1
        };
        if let Some(tile) = tensor.axes[along].tile {
            width = width.min(1 << tile.trailing_zeros());
        }
        let mut indices = self.indices(index)?;
        let (line, count) = (indices[along], lanes / width);
        // An index so large that scaling it would wrap must stay out of range.
        let bounded = if count > 1 {
            self.ir
                .with_constant(BinaryOp::Min, line, u32::MAX / count - 1)
        } else {
            line
        };
        let pieces = (0..count).map(|piece| {
            let piece = self.ir.u32(piece);
            indices[along] = self.ir.scaled_add(bounded, count, piece);
            let located = self.locate(tensor, &indices, (along, width), false);
            (
                self.address(tensor, &located.indices, (along, width)),
                located.guard,
            )
        });
        Ok((pieces.collect(), width))
    }

    pub fn element_count(&mut self, tensor: usize) -> Val {
        let one = self.ir.u32(1);
        Val::u32(self.indexed[tensor].axes.iter().fold(one, |count, axis| {
            self.ir.binary(BinaryOp::Mul, count, axis.extent)
        }))
    }

    pub fn tensor_method(
        &mut self,
        number: usize,
        name: &str,
        intrinsic: &Intrinsic,
        args: &[Val],
    ) -> Flow {
        let tensor = self.indexed[number].clone();
        let axis = tensor.axis(intrinsic.axis);
        let own = Located {
            indices: tensor.axes.iter().map(|axis| axis.position).collect(),
            guard: self.ir.bool(true),
        };
        Ok(match (name, args) {
            ("extent", []) => Val::u32(tensor.axes[axis].extent),
            ("extents", []) => Val::Tuple(
                tensor
                    .axes
                    .iter()
                    .map(|axis| Val::u32(axis.extent))
                    .collect(),
            ),
            ("index" | "origin", []) => Val::Tuple(own.indices.into_iter().map(Val::u32).collect()),
            ("has_unit_stride", []) => Val::bool(self.ir.bool(tensor.unit_axis == Some(axis))),
            ("axis", []) => {
                let end = self.divided(
                    tensor.axes[axis].extent,
                    Indexed::step(axis, tensor.last(), tensor.line_size.unwrap_or(1)),
                );
                let start = self.int_constant(0, ElementType::U32);
                self.steps(start, end, false)
            }
            ("read", []) => {
                let slot = self.item_at(&tensor, &own)?;
                self.read_slot(&slot)
            }
            ("write", [val]) => {
                let slot = self.item_at(&tensor, &own)?;
                self.write_slot(&slot, val, false)?;
                Val::UNIT
            }
            ("get_or", [index, default]) => {
                let slot = self.tensor_item(number, index, false)?;
                let operands = [self.read_slot(&slot), default.clone()];
                self.lane_by_lane(&operands, |this, lanes| {
                    // A load that is out of range gives zero by itself.
                    let is_zero = this.ir.program.constant(lanes[1].value) == Some(0);
                    Ok(if is_zero {
                        lanes[0]
                    } else {
                        lanes[0].with(this.ir.select(slot.guard, lanes[0].value, lanes[1].value))
                    })
                })?
            }
            ("line" | "line_along", [index]) => {
                self.check_line_size(intrinsic.len)?;
                let (memory, (pieces, width)) = (
                    self.memory_of(&tensor)?,
                    self.line_pieces(&tensor, index, axis, intrinsic.len as u32)?,
                );
                Val::Line(
                    pieces
                        .into_iter()
                        .flat_map(|(index, guard)| self.load(memory, index, guard, width))
                        .collect(),
                )
            }
            ("write_line", [index, Val::Line(lanes)]) => {
                let (memory, (pieces, width)) = (
                    self.memory_of(&tensor)?,
                    self.line_pieces(&tensor, index, axis, lanes.len() as u32)?,
                );
                let runs = lanes.chunks(width as usize);
                pieces
                    .into_iter()
                    .zip(runs)
                    .for_each(|((index, guard), run)| self.store(memory, index, guard, run));
                Val::UNIT
            }
            _ => return self.unsupported(&format!("`{name}` on a tensor")),
        })
    }
}
