//! Chooses which invocation holds which element of each block.
//!
//! The workgroup is a grid of invocations, over which a block is dealt in short runs,
//! block-cyclically. Blocks that meet element by element form a family with one grid. So a
//! reduction's result lies where the next operation wants it, and stretching it moves nothing.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::placement::{Placement, Placements};
use crate::ir::{BlockOp, Program, Stmt, Value, Variable, walk};

/// What one wide access moves.
pub const LONGEST_RUN: u32 = 4;
/// The most values that an invocation combines between two barriers.
pub const FAN_IN: u32 = 16;

/// How one axis of a block is dealt out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deal {
    pub size: u32,
    /// The invocations along this axis of the grid.
    pub invocations: u32,
    /// How far apart the numbers of neighbouring invocations are.
    pub pitch: u32,
    /// The positions that each invocation holds.
    pub slots: u32,
    /// How many neighbouring positions go to one invocation. It divides `slots`.
    pub run: u32,
    /// How far apart those neighbours are. So many invocations interleave their runs.
    pub gap: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout(pub [Deal; 2]);

impl Deal {
    /// Whether every invocation along the axis holds its one position.
    pub fn is_replicated(self) -> bool {
        self.size == 1
    }

    /// The positions that the whole grid holds in `slots` of its slots.
    pub fn covered_by(self, slots: u32) -> u32 {
        if self.is_replicated() {
            1
        } else {
            slots * self.invocations
        }
    }

    /// The slots in which some invocation has one of `count` positions from `start`.
    pub fn slots_within(self, start: u32, count: u32) -> Range<u32> {
        let round = self.covered_by(self.run);
        let end = (start + count).div_ceil(round) * self.run;
        start / round * self.run..end.min(self.slots)
    }

    /// How many of the invocations along the axis lie in one subgroup of `lanes`.
    pub fn in_subgroup(self, lanes: u32) -> u32 {
        (lanes / self.pitch).clamp(1, self.invocations)
    }
}

impl Layout {
    pub fn new(grid: [u32; 2], sizes: [u32; 2]) -> Self {
        Self([0, 1].map(|axis| {
            let slots = sizes[axis].div_ceil(grid[axis]);
            Deal {
                size: sizes[axis],
                invocations: grid[axis],
                pitch: if axis == 0 { grid[1] } else { 1 },
                slots,
                run: LONGEST_RUN.min(1 << slots.trailing_zeros()),
                gap: 1,
            }
        }))
    }

    /// As tensor cores hold their sums: see [`Multiply`](crate::ir::streams::Multiply).
    fn for_cores(invocations: u32, sizes: [u32; 2]) -> Self {
        let Self(mut deals) = Self::new([invocations / 4, 4], sizes);
        deals[0].gap = 8;
        for deal in deals.iter_mut().filter(|deal| !deal.is_replicated()) {
            (deal.slots, deal.run) = (deal.slots.next_multiple_of(2), 2);
        }
        Self(deals)
    }

    pub fn is_for_cores(self) -> bool {
        self.0[0].gap > 1
    }

    pub fn slots(self) -> [u32; 2] {
        self.0.map(|deal| deal.slots)
    }

    /// The elements that each invocation holds.
    pub fn count(self) -> u32 {
        self.0[0].slots * self.0[1].slots
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Member {
    Value(Value),
    Variable(Variable),
}

/// What is done with a block, as far as that bears on its layout.
#[derive(Clone, Copy)]
enum Work {
    Elements,
    Reduction { axis: usize },
    Product { depth: u32 },
}

/// What a pipeline needs of the layout of a product's result.
#[derive(Clone, Copy)]
pub enum Demand {
    /// That of tensor cores, and perhaps for the left factor too.
    Cores { has_left: bool },
    /// Runs of one along these axes, so that neighbours read from different banks.
    Singles([bool; 2]),
}

pub struct Demands {
    pub invocations: u32,
    pub products: FxHashMap<Value, Demand>,
}

impl Demands {
    pub fn none(program: &Program) -> Self {
        Self {
            invocations: program.workgroup_size,
            products: FxHashMap::default(),
        }
    }
}

pub struct Layouts {
    /// A forest of disjoint sets, whose roots stand for families.
    parents: FxHashMap<Member, Member>,
    grids: FxHashMap<Member, [u32; 2]>,
    /// The families that lie as tensor cores have it, whatever their grid.
    for_cores: FxHashSet<Member>,
    /// The family, the axis and the size of the blocks that have runs of one.
    singles: FxHashSet<(Member, usize, u32)>,
    pub invocations: u32,
}

impl Layouts {
    pub fn choose(
        program: &Program,
        placements: &Placements<'_>,
        lanes: u32,
        demands: &Demands,
    ) -> Self {
        let mut layouts = Self {
            parents: FxHashMap::default(),
            grids: FxHashMap::default(),
            for_cores: FxHashSet::default(),
            singles: FxHashSet::default(),
            invocations: demands.invocations,
        };
        let mut jobs = Vec::new();
        walk(&program.body, &mut |stmt| {
            if let Some((leader, shaped, work, followers)) = job(program, stmt, demands) {
                let has_layout = |value: &Value| placements.of(*value) != Placement::Anywhere;
                for follower in followers.into_iter().filter(has_layout) {
                    layouts.join(leader, Member::Value(follower));
                }
                jobs.push((leader, program[shaped].ty.sizes(), work));
            }
        });
        let mut families: FxHashMap<Member, Vec<([u32; 2], Work)>> = FxHashMap::default();
        for (member, sizes, work) in jobs {
            let family = families.entry(layouts.root(member)).or_default();
            family.push((sizes, work));
        }
        for (root, jobs) in families {
            // Of equals the widest wins, whose invocations read neighbouring addresses.
            let powers = (0..=layouts.invocations.trailing_zeros()).rev();
            let grids = powers.map(|power| [layouts.invocations >> power, 1 << power]);
            let total = |grid: &[u32; 2]| -> u64 {
                let costs = jobs.iter();
                let costs =
                    costs.map(|&(sizes, work)| cost(Layout::new(*grid, sizes), work, lanes));
                costs.sum()
            };
            let best = grids.min_by_key(total);
            layouts.grids.extend(best.map(|grid| (root, grid)));
        }
        for (&product, demand) in &demands.products {
            let (root, sizes) = (
                layouts.root(Member::Value(product)),
                program[product].ty.sizes(),
            );
            match demand {
                Demand::Cores { .. } => layouts.for_cores.extend([root]),
                Demand::Singles(axes) => {
                    let axes = (0..2).filter(|&axis| axes[axis]);
                    layouts
                        .singles
                        .extend(axes.map(|axis| (root, axis, sizes[axis])));
                }
            }
        }
        layouts
    }

    /// The layout of a block of `sizes` in the family of `member`.
    pub fn of(&self, member: Member, sizes: [u32; 2]) -> Layout {
        let root = self.root(member);
        if self.for_cores.contains(&root) {
            return Layout::for_cores(self.invocations, sizes);
        }
        let row = [1, self.invocations];
        let mut layout = Layout::new(self.grids.get(&root).copied().unwrap_or(row), sizes);
        for axis in (0..2).filter(|&axis| self.singles.contains(&(root, axis, sizes[axis]))) {
            layout.0[axis].run = 1;
        }
        layout
    }

    fn root(&self, mut member: Member) -> Member {
        while let Some(&parent) = self.parents.get(&member) {
            member = parent;
        }
        member
    }

    /// The newer member goes under the older, which keeps the trees flat.
    fn join(&mut self, newer: Member, older: Member) {
        let [newer, older] = [newer, older].map(|member| self.root(member));
        if newer != older {
            self.parents.insert(newer, older);
        }
    }
}

/// In whose layout a statement works, over which block, and the operands that must lie alike.
fn job(
    program: &Program,
    stmt: &Stmt,
    demands: &Demands,
) -> Option<(Member, Value, Work, Vec<Value>)> {
    let own = |value, followers| (Member::Value(value), value, Work::Elements, followers);
    Some(match *stmt {
        _ if !stmt.uses_blocks(program) => return None,
        Stmt::Get {
            result: value,
            ref item,
        }
        | Stmt::Set { ref item, value } => {
            let variable = Member::Variable(item.variable);
            (variable, value, Work::Elements, vec![value])
        }
        Stmt::Blockwise(ref blockwise) => match blockwise.op {
            BlockOp::Load { result, .. } | BlockOp::Transpose { result, .. } => own(result, vec![]),
            BlockOp::Store { input, .. } => own(input, vec![]),
            BlockOp::Map {
                result, ref inputs, ..
            } => own(result, inputs.clone()),
            BlockOp::Reduce {
                result,
                axis,
                input,
                ..
            } => (
                Member::Value(result),
                input,
                Work::Reduction { axis },
                vec![input],
            ),
            BlockOp::Dot {
                result,
                factors,
                addend,
                ..
            } => {
                let depth = program[factors[0]].ty.sizes()[1];
                let mut followers = Vec::from_iter(addend);
                if let Some(Demand::Cores { has_left: true }) = demands.products.get(&result) {
                    followers.push(factors[0]);
                }
                (
                    Member::Value(result),
                    result,
                    Work::Product { depth },
                    followers,
                )
            }
        },
        _ => return None,
    })
}

/// Roughly, the instructions that one invocation runs.
fn cost(layout: Layout, work: Work, lanes: u32) -> u64 {
    let [rows, columns] = layout.0;
    let count = u64::from(layout.count());
    match work {
        Work::Elements => count + count / u64::from(columns.run),
        Work::Reduction { axis } => {
            let deal = layout.0[axis];
            let near = deal.in_subgroup(lanes);
            let rounds = (deal.invocations / near).ilog2().div_ceil(FAN_IN.ilog2());
            let each = 2 * near.ilog2() + 2 * FAN_IN * rounds;
            count + u64::from(layout.0[1 - axis].slots * each)
        }
        Work::Product { depth } => {
            let loads = rows.slots + columns.slots;
            u64::from(depth) * (count + u64::from(loads))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType::F32;
    use crate::ir::testing::kernel;
    use crate::passes::blocks::settled::Settled;
    use crate::passes::blocks::testing::{load, product, row_sums};

    fn grid(program: &Program, block: Value) -> [u32; 2] {
        let placements = Placements::new(program, &Settled::default());
        let layout = Layouts::choose(program, &placements, 32, &Demands::none(program))
            .of(Member::Value(block), [1, 1]);
        layout.0.map(|deal| deal.invocations)
    }

    #[test]
    fn a_product_is_dealt_in_squares_and_a_reduced_row_within_a_subgroup() {
        let mut ir = kernel();
        let product = product(&mut ir, F32, [64, 16, 64]);
        let rows = load(&mut ir, F32, [2, 1024]);
        let sums = row_sums(&mut ir, rows);
        let program = ir.finish();
        assert_eq!(grid(&program, product), [8, 8]);
        assert_eq!(grid(&program, sums), [2, 32]);
    }

    #[test]
    fn a_window_has_the_slots_of_each_round_that_it_touches() {
        // A round is a run of 4 in each of 8 invocations.
        let deal = Layout::new([8, 8], [96, 96]).0[0];
        assert_eq!(deal.slots_within(16, 16), 0..4);
        assert_eq!(deal.slots_within(16, 32), 0..8);
        assert_eq!(deal.slots_within(64, 64), 8..12);
    }
}
