//! A kernel's entry: its parameters, its place in the grid and its declared relations.

use std::rc::Rc;

use super::control::landed;
use super::tensors::{Axis, Indexed};
use super::{Argument, ExtentPlan, Flow, Frame, GRID_WORD, Lowering, Stop, Target, Val, overwrite};
use crate::element::ElementType;
use crate::error::Result;
use crate::ir::{
    BinaryOp, Block, Builder, Builtin, MemoryInfo, Op, Param, Program, Space, Stmt, Type, UnaryOp,
    Value, eval,
};
use crate::lang::hidden::Body;
use crate::lang::signature::{self, Marker, ParamKind, Signature};
use crate::tensor::LayoutClass;

/// The greatest extent, and the most invocations or workgroups, of any launch. Staying below
/// 2^31 lets range analysis prove that `origin + lane` can't wrap.
pub const LARGEST_EXTENT: u32 = i32::MAX.cast_unsigned();

/// Each relation's text and truth, which depends on the launch's words alone.
pub type Relations = Vec<(&'static str, Value)>;

pub struct Lowered {
    pub program: Program,
    pub extents: ExtentPlan,
    pub requires: Relations,
    /// For each tensor, whether every element is written and none is read.
    pub overwrites: Vec<bool>,
}

pub fn lower(
    signature: &Signature,
    body: Body,
    arguments: &[Argument],
    target: Target,
) -> Result<Lowered> {
    let extents = ExtentPlan::new(signature, arguments);
    let program = Program {
        name: signature.name,
        workgroup_size: signature.workgroup_size as u32,
        ..Program::default()
    };
    let mut lowering = Lowering {
        ir: Builder::new(program),
        target,
        frame: Frame::new(body),
        depth: 0,
        indexed: Vec::new(),
        dimensions: Vec::new(),
        prologue: Block::new(),
        tile_items: Vec::new(),
    };
    let (requires, overwrites) = match lowering.kernel(signature, arguments, &extents) {
        Ok(found) => found,
        Err(Stop::Failed(error)) => return Err(*error),
        Err(Stop::Jumped) => Default::default(),
    };
    let mut program = lowering.ir.finish();
    program.body.splice(0..0, lowering.prologue);
    Ok(Lowered {
        program,
        extents,
        requires,
        overwrites,
    })
}

/// Where one invocation or workgroup lies in the grid.
#[derive(Clone)]
pub struct Position {
    /// Along each axis of the grid, in its steps.
    pub indices: Vec<Value>,
    /// The number of steps along each axis.
    pub counts: Vec<Value>,
    pub flat: Value,
}

impl Lowering {
    fn word(&mut self, word: usize, name: String, ty: Type, max: u32) -> Value {
        let params = &mut self.ir.program.params;
        let unused = Param {
            name: "unused".into(),
            ty: Type::U32,
            max: u32::MAX,
        };
        params.resize(params.len().max(word + 1), unused);
        params[word] = Param { name, ty, max };
        self.ir.op(Op::Param(word as u32), ty)
    }

    fn kernel(
        &mut self,
        signature: &Signature,
        arguments: &[Argument],
        plan: &ExtentPlan,
    ) -> Flow<(Relations, Vec<bool>)> {
        let total = self.word(GRID_WORD, "grid_size".into(), Type::U32, LARGEST_EXTENT);
        self.word(
            super::FAULT_SLOT_WORD,
            "fault_slot".into(),
            Type::U32,
            u32::MAX,
        );
        let extents = self.extents(plan);
        let mut flat = self.builtin(Builtin::WorkgroupId);
        if plan.is_each {
            let me = self.builtin(Builtin::LocalId);
            flat = self.ir.scaled_add(flat, self.ir.program.workgroup_size, me);
        }
        let has_work = self.ir.binary(BinaryOp::Lt, flat, total);
        self.ir.open();
        let position = self.position(plan, &extents, flat);
        let mut args = Vec::new();
        for ((param, argument), (word, dimensions)) in
            signature.params.iter().zip(arguments).zip(&plan.params)
        {
            let extents: Vec<_> = dimensions
                .iter()
                .map(|&dimension| (extents[dimension], plan.dimensions[dimension].multiple))
                .collect();
            args.push(self.parameter(param, argument, *word, &extents, &position, plan.is_each));
        }
        self.bind_parameters(args)?;
        let requires = self.relations()?;
        landed(self.run_body())?;
        let then = self.ir.close();
        self.check_fragment_memories(&then)?;
        let overwrites = overwrite::overwritten(&self.ir.program, &then, &self.tile_items);
        self.ir.push(Stmt::If {
            condition: has_work,
            then,
            otherwise: Block::new(),
        });
        Ok((requires, overwrites))
    }

    fn extents(&mut self, plan: &ExtentPlan) -> Vec<Value> {
        let mut extents = Vec::new();
        for dimension in &plan.dimensions {
            let extent = if let Some(fixed) = dimension.fixed {
                self.ir.u32(fixed as u32)
            } else {
                let name = dimension.name.map_or_else(
                    || format!("{}_extent", dimension.first.argument),
                    str::to_owned,
                );
                let word = self.word(dimension.first.word, name, Type::U32, LARGEST_EXTENT);
                // The round trip tells range analysis that the extent is a multiple.
                let count = self
                    .ir
                    .with_constant(BinaryOp::Div, word, dimension.multiple);
                self.ir
                    .with_constant(BinaryOp::Mul, count, dimension.multiple)
            };
            self.dimensions
                .extend(dimension.name.map(|name| (name, extent)));
            extents.push(extent);
        }
        extents
    }

    /// Takes `flat` apart, innermost axis first. No count is zero, or nothing would be launched.
    fn position(&mut self, plan: &ExtentPlan, extents: &[Value], flat: Value) -> Position {
        let op = if plan.is_each {
            BinaryOp::Div
        } else {
            BinaryOp::DivCeil
        };
        let counts: Vec<_> = plan
            .grid
            .iter()
            .map(|&(dimension, step)| self.ir.with_constant(op, extents[dimension], step))
            .collect();
        let (mut indices, mut rest) = (counts.clone(), flat);
        for (axis, &count) in counts.iter().enumerate().rev() {
            indices[axis] = if axis == 0 {
                rest
            } else {
                self.ir.binary(BinaryOp::Rem, rest, count)
            };
            let in_grid = self.ir.binary(BinaryOp::Lt, indices[axis], count);
            self.assume(in_grid);
            rest = if axis == 0 {
                rest
            } else {
                self.ir.binary(BinaryOp::Div, rest, count)
            };
        }
        Position {
            indices,
            counts,
            flat,
        }
    }

    fn parameter(
        &mut self,
        param: &signature::Param,
        argument: &Argument,
        mut word: usize,
        extents: &[(Value, u32)],
        position: &Position,
        is_each: bool,
    ) -> Val {
        let (memory, layout) = match (argument, &param.kind) {
            (Argument::Scalar(form), _) => {
                return self.assemble(form, &mut |this, element| {
                    word += 1;
                    this.scalar_word(word - 1, param.name, element)
                });
            }
            (Argument::Tensor(_, element, layout), ParamKind::Tensor(spec)) => {
                let space = match spec.marker {
                    _ if !spec.writes => Space::Input,
                    Marker::Each => Space::Each,
                    Marker::Tile(_) => Space::Tile,
                    Marker::None | Marker::Scatter => Space::Scatter,
                };
                (
                    Some((
                        self.ir.memory(MemoryInfo {
                            name: param.name,
                            element: *element,
                            space,
                        }),
                        spec,
                    )),
                    *layout,
                )
            }
            _ => (None, LayoutClass::CONTIGUOUS),
        };
        let (offset, strides) = self.strides(param.name, word + extents.len(), extents, layout);
        let marker = param.extent_spec().map_or(Marker::None, |spec| spec.1);
        let writes = memory.is_some_and(|(_, spec)| spec.writes);
        let (mut grid_axes, zero) = (position.indices.iter().copied(), self.ir.u32(0));
        let axes = extents
            .iter()
            .zip(strides)
            .enumerate()
            .map(|(axis, (&(extent, _), stride))| {
                let (position, tile) = match marker {
                    Marker::Each => (grid_axes.next().unwrap_or(zero), None),
                    Marker::Tile(sizes) => sizes[axis].map_or((zero, None), |size| {
                        let origin = self.ir.with_constant(
                            BinaryOp::Mul,
                            grid_axes.next().unwrap_or(zero),
                            size as u32,
                        );
                        (origin, writes.then_some(size as u32))
                    }),
                    _ => (zero, None),
                };
                Axis {
                    extent,
                    stride,
                    position,
                    tile,
                }
            });
        let axes: Vec<_> = axes.collect();
        let (unit_axis, alignment) = match extents.last() {
            Some(&(extent, multiple)) if layout.is_contiguous => {
                let fixed = self
                    .ir
                    .program
                    .constant(extent)
                    .map_or(1, |extent| 1 << extent.trailing_zeros().min(3));
                (Some(extents.len() - 1), multiple.max(fixed))
            }
            _ => (layout.unit_axis, layout.alignment),
        };
        let grid = (is_each && layout.is_contiguous).then(|| Rc::new(position.clone()));
        let line_size = memory
            .and_then(|(_, spec)| spec.line_size)
            .map(|size| size as u32);
        self.indexed.push(Indexed {
            name: param.name,
            memory: memory.map(|pair| pair.0),
            line_size,
            axes,
            offset,
            unit_axis,
            alignment,
            grid,
        });
        Val::Indexed(self.indexed.len() - 1)
    }

    fn scalar_word(&mut self, word: usize, name: &str, element: ElementType) -> Value {
        if element != ElementType::Bool {
            return self.word(word, name.to_owned(), Type::of(element), u32::MAX);
        }
        let bits = self.word(word, name.to_owned(), Type::U32, 1);
        let is_false = self.ir.with_constant(BinaryOp::Eq, bits, 0);
        self.ir.unary(UnaryOp::Not, is_false)
    }

    /// A tensor's offset and strides, which start at `word` unless they follow from the extents.
    fn strides(
        &mut self,
        name: &str,
        word: usize,
        extents: &[(Value, u32)],
        layout: LayoutClass,
    ) -> (Value, Vec<Value>) {
        let mut strides = vec![self.ir.u32(1); extents.len()];
        if layout.is_contiguous {
            for axis in (1..extents.len()).rev() {
                strides[axis - 1] = self
                    .ir
                    .binary(BinaryOp::Mul, strides[axis], extents[axis].0);
            }
            return (self.ir.u32(0), strides);
        }
        for (axis, stride) in strides
            .iter_mut()
            .enumerate()
            .filter(|(axis, _)| layout.unit_axis != Some(*axis))
        {
            *stride = self.word(
                word + 1 + axis,
                format!("{name}_stride_{axis}"),
                Type::U32,
                u32::MAX,
            );
        }
        (
            self.word(word, format!("{name}_offset"), Type::U32, u32::MAX),
            strides,
        )
    }

    /// Lowers `requires(..)`. The host checks each relation, so the kernel may assume it.
    fn relations(&mut self) -> Flow<Relations> {
        let mut relations = Vec::new();
        for (text, relation) in self.frame.body.function.requires {
            let holds = landed(self.condition(relation))?;
            let words = vec![1; self.ir.program.params.len()];
            let Some(holds) =
                holds.filter(|&holds| eval::on_host(&self.ir.program, holds, &words).is_some())
            else {
                return self.fail(
                    format!("`{text}` can't be checked before the launch"),
                    "relate extents, scalars and constants with arithmetic, and state each condition on its own",
                );
            };
            self.assume(holds);
            relations.push((*text, holds));
        }
        Ok(relations)
    }
}
