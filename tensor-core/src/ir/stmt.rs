//! Statements: effects and control flow.

use smallvec::SmallVec;

use super::streams::{Step, Streaming};
use super::{
    Access, BinaryOp, Blockwise, FragmentAccess, Item, Label, Memory, Program, Site, Value, View,
};

pub type Block = Vec<Stmt>;

/// What one access moves: a line, or once lines are lowered its lanes.
pub type Lanes = SmallVec<[Value; 4]>;

/// The trip count of a loop that is known to end.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    /// Runs from 0.
    pub counter: Value,
    pub trips: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Load,
    Swap,
    /// Stores the operand if the element equals `expected`.
    CompareExchange,
    /// `Add`, `Sub`, `Min`, `Max`, `And`, `Or` or `Xor`.
    Update(BinaryOp),
}

/// An exchange among the active invocations of a subgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubgroupOp {
    /// `Add`, `Mul`, `Min`, `Max`, `And` or `Or`. Neither extreme may be given NaN.
    Reduce(BinaryOp),
    InclusiveSum,
    ExclusiveSum,
    /// The value of the lane that the second operand names.
    Shuffle,
    /// The value of the lane whose number differs by the second operand, a constant.
    ShuffleXor,
    /// One word of the mask of lanes whose value is true.
    Ballot(u32),
}

impl SubgroupOp {
    /// For a shuffle, the invocation that `invocation` reads, given its second operand.
    pub fn source(self, invocation: usize, lane: u32, subgroup_size: u32) -> Option<usize> {
        let last = subgroup_size as usize - 1;
        let lane = lane as usize & last;
        match self {
            Self::Shuffle => Some(invocation & !last | lane),
            Self::ShuffleXor => Some(invocation ^ lane),
            _ => None,
        }
    }
}

/// Who waits at a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Workgroup,
    Subgroup,
}

/// How a value is printed, as in `{:8.3}`.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The fewest characters.
    pub width: u16,
    /// The digits after a float's point.
    pub precision: Option<u16>,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    /// Computes a pure value here.
    Let(Value),
    /// Says how a tensor is laid out, for the rest of the block.
    View(View),
    Get {
        result: Value,
        item: Item,
    },
    Set {
        item: Item,
        value: Value,
    },
    Load {
        results: Lanes,
        access: Access,
    },
    Store {
        access: Access,
        values: Lanes,
    },
    /// Gives the element's earlier value.
    Atomic {
        result: Value,
        op: AtomicOp,
        access: Access,
        operand: Value,
        expected: Value,
    },
    /// Waits for the workgroup, and gives everyone the first word of a shared array.
    UniformLoad {
        result: Value,
        memory: Memory,
        site: Site,
    },
    Subgroup {
        result: Value,
        op: SubgroupOp,
        value: Value,
        lane: Value,
    },
    FragmentLoad {
        result: Value,
        access: FragmentAccess,
    },
    FragmentStore {
        access: FragmentAccess,
        value: Value,
    },
    Blockwise(Box<Blockwise>),
    Streaming(Box<Streaming>),
    /// Ends the body of a map over a block, with the new element.
    Yield(Value),
    Barrier {
        reach: Reach,
        site: Site,
    },
    /// Reports a fault unless `ok`, and goes on. The other operands are for the message.
    Check {
        ok: Value,
        index: Value,
        bound: Value,
        site: Site,
    },
    /// Whether a check of this invocation has failed.
    Faulted {
        result: Value,
    },
    /// A fact for the optimiser, true for the rest of the block.
    Assume(Value),
    /// Prints `values` between the `pieces`, on the CPU device.
    Print {
        pieces: Vec<String>,
        values: Vec<(Value, Format)>,
    },
    If {
        condition: Value,
        then: Block,
        otherwise: Block,
    },
    /// Without a count it runs until it is left, but a driver may drop a loop that does nothing.
    /// So nothing may rely on control not coming out at its end.
    Loop {
        label: Label,
        site: Site,
        count: Option<Count>,
        body: Block,
    },
    /// A block that `Break` can leave.
    Scope {
        label: Label,
        body: Block,
    },
    Break(Label),
    Continue(Label),
}

impl Stmt {
    /// Visits the values that this statement reads itself; a `Let` reads through its `Op`.
    pub fn map_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::View(view) => view.map_operands(visit),
            Self::Get { item, .. } => {
                item.address.map_operands(&mut visit);
                visit(&mut item.guard);
            }
            Self::Set { item, value } => {
                item.address.map_operands(&mut visit);
                [&mut item.guard, value].into_iter().for_each(visit);
            }
            Self::Load { access, .. } => {
                access.address.map_operands(&mut visit);
                visit(&mut access.guard);
            }
            Self::Store { access, values } => {
                access.address.map_operands(&mut visit);
                values.iter_mut().chain([&mut access.guard]).for_each(visit);
            }
            Self::Atomic {
                access,
                operand,
                expected,
                ..
            } => {
                access.address.map_operands(&mut visit);
                [&mut access.guard, operand, expected]
                    .into_iter()
                    .for_each(visit);
            }
            Self::Subgroup { value, lane, .. } => [value, lane].into_iter().for_each(visit),
            Self::FragmentLoad { access, .. } => visit(&mut access.offset),
            Self::FragmentStore { access, value } => {
                [&mut access.offset, value].into_iter().for_each(visit)
            }
            Self::Blockwise(blockwise) => blockwise.map_operands(visit),
            Self::Streaming(streaming) => streaming.step.map_operands(visit),
            Self::Yield(value) => visit(value),
            Self::Check {
                ok, index, bound, ..
            } => [ok, index, bound].into_iter().for_each(visit),
            Self::Assume(condition) | Self::If { condition, .. } => visit(condition),
            Self::Print { values, .. } => values.iter_mut().for_each(|(value, _)| visit(value)),
            Self::Loop {
                count: Some(count), ..
            } => visit(&mut count.trips),
            Self::Let(_)
            | Self::UniformLoad { .. }
            | Self::Barrier { .. }
            | Self::Faulted { .. }
            | Self::Loop { count: None, .. }
            | Self::Scope { .. }
            | Self::Break(_)
            | Self::Continue(_) => {}
        }
    }

    /// Visits the values that this statement reads, a `Let`'s operands included.
    pub fn operands(&self, program: &Program, mut visit: impl FnMut(Value)) {
        match self {
            Self::Let(value) => program[*value].op.operands(visit),
            Self::If { condition, .. } => visit(*condition),
            Self::Loop { count, .. } => count.iter().for_each(|count| visit(count.trips)),
            Self::Scope { .. } => {}
            flat => flat.clone().map_operands(|value| visit(*value)),
        }
    }

    /// The values that this statement defines.
    pub fn results(&self) -> &[Value] {
        match self {
            Self::Let(result)
            | Self::Get { result, .. }
            | Self::Atomic { result, .. }
            | Self::UniformLoad { result, .. }
            | Self::Subgroup { result, .. }
            | Self::FragmentLoad { result, .. }
            | Self::Faulted { result }
            | Self::Loop {
                count: Some(Count {
                    counter: result, ..
                }),
                ..
            } => std::slice::from_ref(result),
            Self::Load { results, .. } => results,
            Self::Blockwise(blockwise) => blockwise.result().map_or(&[], std::slice::from_ref),
            Self::Streaming(streaming) => streaming.step.results(),
            _ => &[],
        }
    }

    /// The items that it both reads and assigns, in their place.
    pub fn sums(&self) -> &[Item] {
        match self {
            Self::Streaming(streaming) => match &streaming.step {
                Step::Multiply(product) => &product.sums,
                _ => &[],
            },
            _ => &[],
        }
    }

    /// The access of a load, a store or an atomic.
    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Load { access, .. }
            | Self::Store { access, .. }
            | Self::Atomic { access, .. } => Some(access),
            _ => None,
        }
    }

    /// The item that it gets or sets.
    pub fn item(&self) -> Option<&Item> {
        match self {
            Self::Get { item, .. } | Self::Set { item, .. } => Some(item),
            _ => None,
        }
    }

    /// The number of elements that its access moves.
    pub fn width(&self, program: &Program) -> u32 {
        match self {
            Self::Load { results: lanes, .. } | Self::Store { values: lanes, .. } => {
                lanes.iter().map(|&lane| program[lane].ty.lanes()).sum()
            }
            _ => 1,
        }
    }

    /// Whether it works on a block, or moves one to or from a variable.
    pub fn uses_blocks(&self, program: &Program) -> bool {
        let holds_block = |item: &Item| program[item.variable].ty.is_block();
        matches!(self, Self::Blockwise(_)) || self.item().is_some_and(holds_block)
    }

    /// Whether it waits for the whole workgroup.
    pub fn is_workgroup_barrier(&self) -> bool {
        matches!(
            self,
            Self::Barrier {
                reach: Reach::Workgroup,
                ..
            } | Self::UniformLoad { .. }
        )
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let blocks = match self {
            Self::If {
                then, otherwise, ..
            } => [Some(then), Some(otherwise)],
            Self::Loop { body, .. } | Self::Scope { body, .. } => [Some(body), None],
            Self::Blockwise(blockwise) => [blockwise.body(), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let blocks = match self {
            Self::If {
                then, otherwise, ..
            } => [Some(then), Some(otherwise)],
            Self::Loop { body, .. } | Self::Scope { body, .. } => [Some(body), None],
            Self::Blockwise(blockwise) => [blockwise.body_mut(), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// Whether a jump in it lands outside it.
    pub fn is_left(&self) -> bool {
        let mut inner = Vec::new();
        let mut is_left = false;
        walk(std::slice::from_ref(self), &mut |stmt| match stmt {
            Self::Loop { label, .. } | Self::Scope { label, .. } => inner.push(label),
            Self::Break(label) | Self::Continue(label) => is_left |= !inner.contains(&label),
            _ => {}
        });
        is_left
    }

    /// Whether control never reaches the statement after this one.
    pub fn diverges(&self) -> bool {
        let ends = |block: &Block| block.last().is_some_and(Self::diverges);
        let is_left = |label: &Label, body: &Block| {
            any(body, &|stmt| matches!(stmt, Self::Break(to) if to == label))
        };
        match self {
            Self::Break(_) | Self::Continue(_) => true,
            Self::If {
                then, otherwise, ..
            } => ends(then) && ends(otherwise),
            Self::Scope { label, body } => ends(body) && !is_left(label, body),
            _ => false,
        }
    }
}

/// Visits every statement, outer ones first.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().for_each(|inner| walk(inner, visit));
    }
}

pub fn any(block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    block
        .iter()
        .any(|stmt| test(stmt) || stmt.blocks().any(|inner| any(inner, test)))
}
