//! A kernel as the native device runs it.
//!
//! Steps work on a *frame* of lanes, in rows. For a hand-scheduled kernel a row is a workgroup, and
//! for a statement on blocks the frame is the block. A value is stored only along the axes that it
//! varies by, so that a workgroup's scalars cost one vector and not one for each sixteen lanes.

use std::ops::BitOr;

use smallvec::SmallVec;

use super::routines::{Fold, Rare, Routine, Scalar};
use crate::element::ElementType;
use crate::ir::{AtomicOp, Memory, Site, SubgroupOp, Type};

/// The axes of its frame that a value varies along.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spread {
    pub rows: bool,
    /// Without it, all the lanes of each vector are equal.
    pub columns: bool,
}

impl BitOr for Spread {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            rows: self.rows | other.rows,
            columns: self.columns | other.columns,
        }
    }
}

/// Where 32 bits of each lane are. All figures count vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub register: usize,
    pub offset: usize,
    /// The distance between rows, or 0 if all are equal.
    pub down: usize,
    /// The distance between a row's vectors, which is 1, or 0 if all lanes are equal.
    pub across: usize,
}

impl Operand {
    #[inline]
    pub fn spread(self) -> Spread {
        Spread {
            rows: self.down > 0,
            columns: self.across > 0,
        }
    }

    #[inline]
    pub fn is_uniform(self) -> bool {
        self.down == 0 && self.across == 0
    }

    pub fn shifted(self, vectors: usize) -> Self {
        let offset = self.offset.saturating_add(vectors);
        Self { offset, ..self }
    }
}

/// What a step writes: some `planes`, one after another, of `len` vectors each.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub first: Operand,
    pub len: usize,
    pub planes: usize,
}

impl Output {
    pub fn plane(self, plane: usize) -> Operand {
        self.first.shifted(plane.saturating_mul(self.len))
    }
}

pub struct Step {
    pub action: Action,
    pub inputs: SmallVec<[Operand; 3]>,
    pub output: Option<Output>,
    /// An `If` has both. A loop, a scope or a frame has the first.
    pub bodies: [Vec<Step>; 2],
}

/// Memory is moved in words of 1, 2 or 4 bytes, so an element of 64 bits is two.
#[derive(Clone, Copy, Debug)]
pub struct Words {
    pub memory: Memory,
    pub bytes: usize,
    /// How many of them an address counts.
    pub count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Break,
    Continue,
}

/// Each variant's inputs are listed in brackets.
#[derive(Clone, Copy)]
pub enum Action {
    Compute(Routine),
    /// Of inputs whose lanes are all equal. It is far less work to start than a routine.
    Scalar(Scalar),
    Evaluate(Rare),
    /// Copies a variable: `[variable]`.
    Get,
    /// Assigns a variable in the active lanes: `[value]`.
    Set,
    /// A `Set` of a value that is not needed again, so that the two may trade places.
    Move,
    /// A `Set` in every lane.
    Fill,
    /// Reads an array of so many items: `[array, index]`.
    Pick(usize),
    /// Writes an array, whose items are the output's planes: `[value, index]`.
    Put,
    /// `[address, guard]`. Only an input may be read for lanes that are not active.
    Load {
        words: Words,
        is_masked: bool,
    },
    /// `[address, guard, words..]`.
    Store(Words),
    /// `[address, guard, operand.., expected..]`.
    Atomic(Memory, AtomicOp, Type),
    /// `[value, lane]`.
    Exchange(SubgroupOp, Type),
    /// Folds each subgroup: `[value, identity]`.
    Total(Fold),
    /// `[ok, index, bound]`.
    Check(Site),
    /// `[condition]`.
    If,
    /// `[trips]` if it has a count, and then its output is the counter.
    Loop,
    Scope,
    /// To the loop or scope that lies inside so many others.
    Jump(Jump, usize),
    /// Runs its body on a block of at most these `sizes`: `[rows, columns]`.
    Frame {
        sizes: [usize; 2],
        is_masked: bool,
    },
    /// Gives each word of an element a plane: `[origin, down, across]`.
    LoadBlock(Words),
    /// A `LoadBlock` of one row of an input, whose register may then stand for the memory itself.
    Borrow(Words),
    /// `[origin, down, across, words..]`.
    StoreBlock(Words),
    /// `[origin, down, across, words..]`.
    AddBlock(Memory, Type),
    /// Along an axis: `[block.., identity..]`.
    Reduce(Fold, usize),
    /// A product with the transpose of a matrix in memory: `[left, depth, addend, origin, down]`.
    Project(Memory, ElementType),
}

impl Action {
    /// Whether it is needed whoever reads its output.
    pub fn has_effect(self) -> bool {
        !matches!(
            self,
            Self::Compute(_)
                | Self::Scalar(_)
                | Self::Evaluate(_)
                | Self::Get
                | Self::Pick(_)
                | Self::Load { .. }
                | Self::Exchange(..)
                | Self::Total(_)
                | Self::Frame { .. }
                | Self::LoadBlock(_)
                | Self::Borrow(_)
                | Self::Reduce(..)
                | Self::Project(..)
        )
    }

    /// Whether it asks which lanes are active.
    pub fn is_masked(self) -> bool {
        match self {
            Self::Load { is_masked, .. } => is_masked,
            Self::Compute(_)
            | Self::Scalar(_)
            | Self::Evaluate(_)
            | Self::Get
            | Self::Fill
            | Self::Pick(_) => false,
            _ => true,
        }
    }
}

/// What a register holds before any step runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    Constant(u32),
    /// One of the launch's words.
    Word(u32),
    /// The number of the frame's first workgroup.
    Workgroup,
    /// The numbers of so many rows.
    Rows(usize),
    /// The numbers of the lanes in so many vectors.
    Columns(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub len: usize,
    /// Whether it is a leaf, a variable or borrowed, and so keeps its room throughout.
    pub is_lasting: bool,
}

pub struct Plan {
    pub steps: Vec<Step>,
    pub leaves: Vec<(Leaf, usize)>,
    /// Where each register starts, among `room` vectors.
    pub starts: Vec<usize>,
    pub room: usize,
    /// The workgroups that run at once, as the rows of one frame.
    pub batch: usize,
    /// The invocations in a row. A block kernel has none, but only scalars.
    pub invocations: Option<usize>,
}
