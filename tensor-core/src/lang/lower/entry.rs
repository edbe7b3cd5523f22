//! A kernel's entry: its place in the grid, and its declared relations.

use rustc_hash::FxHashMap;

use super::control::landed;
use super::parameters::nested;
use super::{
    Argument, ExtentPlan, FAULT_SLOT_WORD, Flow, Frame, GRID_WORD, Instance, Lowering, Stop,
};
use crate::error::Result;
use crate::ir::{BinaryOp, Block, Builder, Builtin, Formula, Program, Stmt, Target, Type, Value};
use crate::lang::hidden::Body;
use crate::lang::signature::{Nesting, Signature};
use crate::passes::overwrite;

/// The greatest extent, and the most invocations or workgroups, of any launch. Staying below
/// 2^31 lets range analysis prove that `origin + lane` can't wrap.
pub const LARGEST_EXTENT: u32 = i32::MAX.cast_unsigned();

/// Each relation's text and truth.
pub type Relations = Vec<(&'static str, Formula)>;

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
    nesting: &[Nesting],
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
        frame: Frame::new(Instance::new(body)),
        depth: 0,
        steps: 0,
        is_exact: false,
        helpers: FxHashMap::default(),
        indexed: Vec::new(),
        dimensions: Vec::new(),
        tables: Default::default(),
        growth: Default::default(),
    };
    let (requires, overwrites) = match lowering.kernel(signature, arguments, nesting, &extents) {
        Ok(found) => found,
        Err(Stop::Failed(error)) => return Err(*error),
        Err(Stop::Jumped) => Default::default(),
    };
    let mut program = lowering.ir.finish();
    program.body.splice(0..0, lowering.tables.prologue);
    Ok(Lowered {
        program,
        extents,
        requires,
        overwrites,
    })
}

impl Lowering {
    fn kernel(
        &mut self,
        signature: &Signature,
        arguments: &[Argument],
        nesting: &[Nesting],
        plan: &ExtentPlan,
    ) -> Flow<(Relations, Vec<bool>)> {
        let total = self.word(GRID_WORD, "grid_size".into(), Type::U32, LARGEST_EXTENT);
        self.word(FAULT_SLOT_WORD, "fault_slot".into(), Type::U32, u32::MAX);
        let extents = self.extents(plan);
        let mut flat = self.ir.builtin(Builtin::WorkgroupId);
        if plan.is_each {
            let me = self.ir.builtin(Builtin::LocalId);
            flat = self.ir.scaled_add(flat, self.ir.program.workgroup_size, me);
        }
        let has_work = self.ir.binary(BinaryOp::Lt, flat, total);
        self.ir.open();
        let position = self.position(plan, &extents, flat);
        let mut args = Vec::new();
        for ((param, argument), (word, dimensions)) in
            signature.params.iter().zip(arguments).zip(&plan.params)
        {
            let extents = dimensions
                .iter()
                .map(|&dimension| (extents[dimension], plan.dimensions[dimension].multiple));
            args.push(self.parameter(param, argument, *word, &Vec::from_iter(extents), &position));
        }
        self.bind_parameters(nested(nesting, args))?;
        let requires = self.relations()?;
        landed(self.run_body())?;
        let then = self.ir.close();
        self.check_fragment_memories(&then)?;
        let overwrites = overwrite::overwritten(&self.ir.program, &then);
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

    /// The steps along each axis of the grid to invocation or workgroup number `flat`.
    fn position(&mut self, plan: &ExtentPlan, extents: &[Value], flat: Value) -> Vec<Value> {
        let op = if plan.is_each {
            BinaryOp::Div
        } else {
            BinaryOp::DivCeil
        };
        let mut indices = vec![flat; plan.grid.len()];
        let mut rest = flat;
        for (axis, &(dimension, step)) in plan.grid.iter().enumerate().rev() {
            let count = self.ir.with_constant(op, extents[dimension], step);
            indices[axis] = rest;
            if axis > 0 {
                // An empty grid is never launched.
                let one = self.ir.u32(1);
                let has_steps = self.ir.binary(BinaryOp::Le, one, count);
                self.ir.assume(has_steps);
                let divisor = self.ir.binary(BinaryOp::Max, count, one);
                indices[axis] = self.ir.binary(BinaryOp::Rem, rest, divisor);
                rest = self.ir.binary(BinaryOp::Div, rest, divisor);
            }
            let in_grid = self.ir.binary(BinaryOp::Lt, indices[axis], count);
            self.ir.assume(in_grid);
        }
        indices
    }

    /// Lowers `requires(..)`. The host checks each relation, so the kernel may assume those that
    /// it is sure to compute alike.
    fn relations(&mut self) -> Flow<Relations> {
        let mut relations = Vec::new();
        for (text, relation) in self.frame.instance.body.function.requires {
            let holds = landed(self.condition(relation))?;
            let Some((holds, formula)) =
                holds.and_then(|holds| Some((holds, Formula::of(&self.ir.program, holds)?)))
            else {
                return self.fail(
                    format!("`{text}` can't be checked before the launch"),
                    "relate extents, scalars and constants with arithmetic, and state each condition on its own",
                );
            };
            if formula.is_exact() {
                self.ir.assume(holds);
            }
            relations.push((*text, formula));
        }
        Ok(relations)
    }
}
