//! Statements on whole blocks, which a workgroup runs as one. `passes::blocks` lowers them,
//! unless the target runs them as they are.
//!
//! A block has two axes. Its type gives the size of each, and a statement their lengths, which are
//! no more. Past a length there are no elements: what a block holds there must never show.

use smallvec::SmallVec;

use super::{BinaryOp, Block, Memory, Run, Site, Value};

/// The most elements in a block, on every device.
pub const LARGEST_BLOCK: u32 = 1 << 16;

#[derive(Clone, Debug)]
pub struct Blockwise {
    pub op: BlockOp,
    /// The lengths of the result; for a store or a reduction, those of the input.
    pub lens: [Value; 2],
    pub site: Site,
}

#[derive(Clone, Debug)]
pub enum BlockOp {
    Load {
        result: Value,
        region: Region,
    },
    Store {
        region: Region,
        input: Value,
        /// Whether it adds atomically, in place of replacing.
        adds: bool,
    },
    /// Runs `body`, which ends in a `Yield`, for each element. An input's axis of size 1 stretches.
    Map {
        result: Value,
        inputs: Vec<Value>,
        /// What the body is given: the row and the column within the block, then each input's
        /// element.
        params: Vec<Value>,
        body: Block,
    },
    /// Combines along `axis` in any order, and leaves it with size 1. Its numbers are not narrow.
    Reduce {
        result: Value,
        op: BinaryOp,
        axis: usize,
        input: Value,
        identity: Value,
    },
    /// The matrix product in `f32`, summed in any order.
    Dot {
        result: Value,
        factors: [Value; 2],
        /// The length of the axis that is summed.
        depth: Value,
        addend: Option<Value>,
    },
    Transpose {
        result: Value,
        input: Value,
    },
}

/// Where a block lies in a tensor.
#[derive(Clone, Debug)]
pub struct Region {
    pub memory: Memory,
    /// The index of its first element, along each of the tensor's axes.
    pub origin: SmallVec<[Value; 4]>,
    /// The tensor's axis that each of the block's runs along.
    pub axes: [Option<usize>; 2],
    /// The tensor's axis of stride 1, and the longest run along it that is aligned at the origin.
    pub unit: Option<Run>,
    /// Once addresses are flat, the distances between its rows and its columns. The origin is then
    /// one address, and the axes mean nothing.
    pub strides: Option<[Value; 2]>,
}

impl Region {
    fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let strides = self.strides.iter_mut().flatten();
        self.origin.iter_mut().chain(strides)
    }
}

impl Blockwise {
    pub fn result(&self) -> Option<&Value> {
        match &self.op {
            BlockOp::Store { .. } => None,
            BlockOp::Load { result, .. }
            | BlockOp::Map { result, .. }
            | BlockOp::Reduce { result, .. }
            | BlockOp::Dot { result, .. }
            | BlockOp::Transpose { result, .. } => Some(result),
        }
    }

    pub fn region(&self) -> Option<&Region> {
        match &self.op {
            BlockOp::Load { region, .. } | BlockOp::Store { region, .. } => Some(region),
            _ => None,
        }
    }

    pub fn region_mut(&mut self) -> Option<&mut Region> {
        match &mut self.op {
            BlockOp::Load { region, .. } | BlockOp::Store { region, .. } => Some(region),
            _ => None,
        }
    }

    pub fn body(&self) -> Option<&Block> {
        match &self.op {
            BlockOp::Map { body, .. } => Some(body),
            _ => None,
        }
    }

    pub fn body_mut(&mut self) -> Option<&mut Block> {
        match &mut self.op {
            BlockOp::Map { body, .. } => Some(body),
            _ => None,
        }
    }

    pub fn map_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        self.lens.iter_mut().for_each(&mut visit);
        match &mut self.op {
            BlockOp::Load { region, .. } => region.operands_mut().for_each(visit),
            BlockOp::Store { region, input, .. } => {
                region.operands_mut().chain([input]).for_each(visit)
            }
            BlockOp::Map { inputs, .. } => inputs.iter_mut().for_each(visit),
            BlockOp::Reduce {
                input, identity, ..
            } => [input, identity].into_iter().for_each(visit),
            BlockOp::Dot {
                factors,
                depth,
                addend,
                ..
            } => {
                let operands = factors.iter_mut().chain([depth]).chain(addend);
                operands.for_each(visit)
            }
            BlockOp::Transpose { input, .. } => visit(input),
        }
    }
}
