//! A kernel's entry: its place in the grid, and its declared relations.

use rustc_hash::FxHashMap;

use super::control::landed;
use super::extents::Extent;
use super::parameters::nested;
use super::{
    Argument, ExtentPlan, FAULT_SLOT_WORD, Flow, Frame, GRID_WORD, Instance, Lowering, Stop,
};
use crate::error::Result;
use crate::ir::{BinaryOp, Block, Builder, Builtin, Formula, Program, Stmt, Target, Type};
use crate::lang::hidden::Body;
use crate::lang::signature::{Nesting, Signature};
use crate::passes::dry_run::Outline;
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
    pub outline: Outline,
}

pub fn lower(
    signature: &Signature,
    body: Body,
    arguments: &[Argument],
    whole_sizes: &[u32],
    nesting: &[Nesting],
    target: Target,
) -> Result<Lowered> {
    let extents = ExtentPlan::new(signature, arguments, whole_sizes);
    let program = Program {
        name: signature.name,
        workgroup_size: signature.workgroup_size as u32,
        is_blockwise: extents.is_blockwise,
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
        collective_call: None,
    };
    let (requires, overwrites) = match lowering.kernel(signature, arguments, nesting, &extents) {
        Ok(found) => found,
        Err(Stop::Failed(error)) => return Err(*error),
        Err(Stop::Jumped) => Default::default(),
    };
    let outline = lowering.outline(signature, &extents);
    let mut program = lowering.ir.finish();
    program.body.splice(0..0, lowering.tables.prologue);
    Ok(Lowered {
        program,
        extents,
        requires,
        overwrites,
        outline,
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
        let mut total = self.word(GRID_WORD, "grid_size".into(), Type::U32, LARGEST_EXTENT);
        self.word(FAULT_SLOT_WORD, "fault_slot".into(), Type::U32, u32::MAX);
        let params = self.declare_all(signature, arguments, plan);
        let mut extents = self.extents(plan);
        let mut counts = self.read_extents(&params, plan, &mut extents)?;
        let is_read = |dimension: usize| extents[dimension].is_read();
        if plan.grid.iter().any(|axis| is_read(axis.0)) {
            total = self.grid_size(plan, &extents);
        }
        let mut flat = self.ir.builtin(Builtin::WorkgroupId);
        if plan.is_each {
            let me = self.ir.builtin(Builtin::LocalId);
            flat = self.ir.scaled_add(flat, self.ir.program.workgroup_size, me);
        }
        let has_work = self.ir.binary(BinaryOp::Lt, flat, total);
        self.ir.open();
        let position = self.position(plan, &extents, flat);
        let args = params.iter().zip(&mut counts).map(|(param, count)| {
            count
                .take()
                .unwrap_or_else(|| self.parameter(param, &extents, &position))
        });
        let args = args.collect();
        self.bind_parameters(nested(nesting, args))?;
        // The host checks relations, and it knows only the extents of the shapes.
        self.name_dimensions(&params, plan, &extents, |extent| extent.capacity);
        let requires = self.relations()?;
        self.name_dimensions(&params, plan, &extents, |extent| extent.value);
        landed(self.run_body())?;
        let then = self.ir.close();
        self.check_block_memories(&then)?;
        self.check_fragment_memories(&then)?;
        let mut overwrites = overwrite::overwritten(&self.ir.program, &then);
        if extents.iter().any(Extent::is_read) {
            overwrites.fill(false);
        }
        self.ir.push(Stmt::If {
            condition: has_work,
            then,
            otherwise: Block::new(),
        });
        Ok((requires, overwrites))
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
