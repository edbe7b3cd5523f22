//! Writes the program of one invocation. Each kind of statement has its code in a file beside this.

use rustc_hash::FxHashMap;

use super::dot::{Dots, Product};
use super::layout::{Layout, Layouts, Member};
use super::placement::{Placement, Placements};
use super::scratch::Area;
use super::settled::Settled;
use super::streams::{Plan, Role, State};
use super::strips::Array;
use crate::ir::streams::GROUP;
use crate::ir::{
    BinaryOp, BlockOp, Blockwise, Builder, Builtin, Item, Label, Memory, Program, Reach, Site,
    Stmt, Target, Type, Value, Variable, View,
};

/// What is decided once for a program, whatever the [`Limits`].
pub struct Analyses<'a> {
    pub settled: Settled,
    pub placements: Placements<'a>,
    pub layouts: Layouts,
    pub plan: Plan<'a>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// The most elements of one block that an invocation goes through without a loop.
    pub registers: u32,
    /// Past this many, the attempt is given up.
    pub statements: usize,
    /// How many neighbouring invocations can shuffle.
    pub lanes: u32,
}

/// Values of `source` are called old, and those of `ir` new. Both have the same variables.
pub struct Emitter<'a> {
    pub source: &'a Program,
    pub placements: &'a Placements<'a>,
    layouts: &'a Layouts,
    pub settled: &'a Settled,
    pub dots: Dots,
    pub plan: &'a Plan<'a>,
    pub pipe: State,
    pub limits: Limits,
    pub ir: Builder,
    pub scalars: FxHashMap<Value, Value>,
    /// The elements of scaled products, and their factors.
    pub scaled: FxHashMap<Value, Value>,
    pub labels: FxHashMap<Label, Label>,
    /// The array that has an invocation's elements of each held block.
    pub held: FxHashMap<Value, Array>,
    /// What stands for each variable that stays in fragments.
    pub fragments: FxHashMap<Variable, Vec<Variable>>,
    pub views: FxHashMap<Memory, View>,
    pub areas: FxHashMap<Area, Memory>,
    /// That of the block's statement which is being lowered.
    pub site: Site,
    /// In an element's code, whether this invocation prints for all that hold the element.
    pub is_speaker: Option<Value>,
    /// In code that runs for an element whether or not there is one, whether there is.
    pub exists: Option<Value>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        source: &'a Program,
        target: &Target,
        analyses: &'a Analyses<'a>,
        limits: Limits,
    ) -> Self {
        let Analyses {
            settled,
            placements,
            layouts,
            plan,
        } = analyses;
        let mut variables = source.variables.clone();
        for (variable, info) in (0..).map(Variable).zip(&mut variables) {
            if let Type::Block(element, sizes) = info.ty {
                let layout = layouts.of(Member::Variable(variable), sizes);
                info.ty = Type::Scalar(element);
                info.dims.extend(layout.slots());
            }
        }
        let program = Program {
            name: source.name,
            workgroup_size: source.workgroup_size,
            params: source.params.clone(),
            memories: source.memories.clone(),
            sites: source.sites.clone(),
            variables,
            ..Program::default()
        };
        Self {
            source,
            dots: Dots::choose(source, target, analyses, limits),
            placements,
            layouts,
            settled,
            limits,
            ir: Builder::new(program),
            scalars: FxHashMap::default(),
            scaled: FxHashMap::default(),
            labels: FxHashMap::default(),
            held: FxHashMap::default(),
            views: FxHashMap::default(),
            areas: FxHashMap::default(),
            fragments: FxHashMap::default(),
            site: Site::default(),
            is_speaker: None,
            exists: None,
            plan,
            pipe: State::default(),
        }
    }

    /// `None` if the program passes the limit on statements.
    pub fn run(mut self) -> Option<Program> {
        match self.plan.pipeline {
            Some(pipeline) => self.pipeline(pipeline),
            None => self.statements(&self.source.body),
        }
        let bytes = self.ir.program.shared_bytes();
        self.ir
            .program
            .choices
            .push(format!("{bytes} bytes of shared memory"));
        let fits = self.ir.size() <= self.limits.statements;
        fits.then(|| self.ir.finish())
    }

    /// Tells the kernel's author of a choice about the current statement.
    pub fn note(&mut self, choice: String) {
        let line = self.source[self.site].location.line;
        let note = format!("line {line}: {choice}");
        if !self.ir.program.choices.contains(&note) {
            self.ir.program.choices.push(note);
        }
    }

    /// How many invocations the blocks are dealt to.
    pub fn invocations(&self) -> u32 {
        self.layouts.invocations
    }

    pub fn sizes(&self, block: Value) -> [u32; 2] {
        self.source[block].ty.sizes()
    }

    pub fn layout(&self, block: Value) -> Layout {
        self.layout_beside(block, block)
    }

    /// How `block` is dealt out where it meets `other`.
    pub fn layout_beside(&self, block: Value, other: Value) -> Layout {
        self.layouts.of(Member::Value(other), self.sizes(block))
    }

    pub fn blockwise(&mut self, stmt: &'a Blockwise) {
        self.site = stmt.site;
        let result = stmt.result().copied();
        if result.is_some_and(|result| self.placements.of(result) != Placement::Held) {
            return;
        }
        let lens = stmt.lens.map(|len| self.scalar(len));
        if let Some(region) = stmt.region() {
            self.order_accesses(region.memory);
        }
        match stmt.op {
            BlockOp::Store {
                ref region,
                input,
                adds,
            } => {
                if !self.send(region, input, lens) {
                    self.store(region, input, adds, lens)
                }
            }
            BlockOp::Reduce {
                result,
                op,
                axis,
                input,
                identity,
            } => self.reduce(result, (op, identity), axis, input, lens),
            BlockOp::Dot {
                result,
                factors,
                depth,
                addend,
            } => {
                let depth = self.scalar(depth);
                self.dot(Product {
                    result,
                    factors,
                    addend,
                    lens,
                    depth,
                })
            }
            BlockOp::Transpose { result, input }
                if self.placements.of(input) != Placement::Anywhere =>
            {
                self.transpose(result, input)
            }
            BlockOp::Load { result, .. }
            | BlockOp::Map { result, .. }
            | BlockOp::Transpose { result, .. } => {
                let array = self.hold(result);
                let layout = self.layout(result);
                self.is_speaker = Some(self.is_owner(layout));
                self.for_each_strip(layout, Some(lens), &mut |this, strip| {
                    let elements = this.compute(stmt, strip);
                    this.write_strip(&array, strip, &elements);
                });
                self.is_speaker = None;
            }
        }
    }

    pub fn get_block(&mut self, result: Value, item: &Item) {
        if self.dots.resident.in_place.contains_key(&result) {
            return;
        }
        if let Some(squares) = self.dots.squares_of(item.variable) {
            let sums = self.fragments_of(item.variable, squares);
            let array = self.hold(result);
            return self.unload_fragments(squares, &sums, self.layout(result), &array);
        }
        let from = self.array_in(item);
        if self.placements.is_borrowed(result) {
            self.held.insert(result, from);
            return;
        }
        let to = self.hold(result);
        self.for_each_strip(self.layout(result), None, &mut |this, strip| {
            let elements = this.read_strip(&from, strip);
            this.write_strip(&to, strip, &elements);
        });
    }

    pub fn set_block(&mut self, item: &Item, value: Value) {
        if self.dots.resident.in_place.contains_key(&value) {
            return;
        }
        if let Some(squares) = self.dots.squares_of(item.variable) {
            let sums = self.fragments_of(item.variable, squares);
            return self.zero_fragments(&sums);
        }
        let to = self.array_in(item);
        let variable = Member::Variable(item.variable);
        let layout = self.layouts.of(variable, self.sizes(value));
        self.for_each_strip(layout, None, &mut |this, strip| {
            let elements = this.elements(value, strip);
            this.write_strip(&to, strip, &elements);
        });
    }

    /// This invocation's number among those in its role. The lanes of a subgroup are neighbours.
    pub fn id(&mut self) -> Value {
        let lanes = self.limits.lanes;
        if lanes == 1 {
            return self.ir.builtin(Builtin::LocalId);
        }
        let below = self.ir.program.workgroup_size / lanes;
        let mut subgroup = self.ir.builtin(Builtin::SubgroupId { below });
        if self.pipe.role == Role::Fetcher {
            subgroup = self
                .ir
                .with_constant(BinaryOp::Rem, subgroup, GROUP / lanes);
        }
        let lane = self.ir.builtin(Builtin::LaneId { below: lanes });
        self.ir.scaled_add(subgroup, lanes, lane)
    }

    pub fn barrier(&mut self) {
        if self.pipe.role == Role::Worker {
            return self.wait_for_workers();
        }
        self.ir.push(Stmt::Barrier {
            reach: Reach::Workgroup,
            site: self.site,
        });
    }
}
