//! Finds the outputs that a launch is sure to replace. They need no zeros first, and whatever
//! poisoned them before is gone.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Builtin, Label, Memory, Op, Program, Space, Stmt, Value, eval, walk};

/// One access to a `#[tile]` output that has a size along every axis.
pub struct TileItem {
    pub memory: Memory,
    pub index: Value,
    pub guard: Value,
    pub lanes: u32,
    /// Along each axis, the index within the tile and the tile's number of items.
    pub place: Vec<(Value, u32)>,
}

/// For each tensor, whether all of it is written and none of it is read.
pub fn overwritten(program: &Program, body: &Block, tile_items: &[TileItem]) -> Vec<bool> {
    let proves = |memory: Memory| {
        let mut is_read = false;
        walk(
            body,
            &mut |stmt| {
                is_read |= matches!(stmt, Stmt::Load { access, .. } if access.memory == memory)
            },
        );
        match program[memory].space {
            Space::Each if !is_read => {
                written_after(body, memory, false, &mut FxHashMap::default())
            }
            Space::Tile if !is_read => covers_tile(
                program,
                body,
                tile_items.iter().filter(|item| item.memory == memory),
            ),
            _ => false,
        }
    };
    (0..program.tensor_count() as u32)
        .map(Memory)
        .map(proves)
        .collect()
}

/// Whether the stores outside any branch or loop fill the tile, at places that follow from
/// `local_id()` alone. It tries every invocation.
fn covers_tile<'a>(
    program: &Program,
    body: &Block,
    items: impl Iterator<Item = &'a TileItem> + Clone,
) -> bool {
    let (mut covered, mut size) = (FxHashSet::default(), u64::MAX);
    for stmt in body {
        let Stmt::Store { access, values } = stmt else {
            continue;
        };
        let this_store = (
            access.memory,
            access.index,
            access.guard,
            values.len() as u32,
        );
        let Some(item) = items
            .clone()
            .find(|item| (item.memory, item.index, item.guard, item.lanes) == this_store)
        else {
            continue;
        };
        size = item
            .place
            .iter()
            .fold(1u64, |size, axis| size.saturating_mul(axis.1.into()));
        for id in 0..program.workgroup_size {
            let mut known = FxHashMap::default();
            let within = |&(index, count): &(Value, u32)| {
                for_invocation(program, index, id, &mut known).filter(|&index| index < count)
            };
            covered.extend(item.place.iter().map(within).collect::<Option<Vec<_>>>());
        }
    }
    covered.len() as u64 == size
}

/// What `value` is for one invocation, if nothing else decides it.
fn for_invocation(
    program: &Program,
    value: Value,
    id: u32,
    known: &mut FxHashMap<Value, Option<u32>>,
) -> Option<u32> {
    /// An index that takes more steps than this is not worth following.
    const MOST_STEPS: usize = 64;
    match (program[value].op, known.get(&value)) {
        (Op::Const(bits), _) => Some(bits),
        (Op::Builtin(Builtin::LocalId), _) => Some(id),
        (_, Some(&bits)) => bits,
        _ if known.len() >= MOST_STEPS => None,
        (op, None) => {
            known.insert(value, None);
            let mut operands = Vec::new();
            op.operands(|operand| {
                operands.push((operand, for_invocation(program, operand, id, known)))
            });
            let bits = eval::scalar(program, op, |operand| {
                operands.iter().find(|pair| pair.0 == operand)?.1
            });
            known.insert(value, bits);
            bits
        }
    }
}

/// Whether every path to the end of `block` has written `memory`. `jumps` gathers the same for
/// the paths that break out.
fn written_after(
    block: &Block,
    memory: Memory,
    mut written: bool,
    jumps: &mut FxHashMap<Label, bool>,
) -> bool {
    for stmt in block {
        match stmt {
            Stmt::Store { access, .. } => written |= access.memory == memory,
            Stmt::If {
                then, otherwise, ..
            } => {
                written = written_after(then, memory, written, jumps)
                    & written_after(otherwise, memory, written, jumps);
            }
            Stmt::Scope { label, body } => {
                written = written_after(body, memory, written, jumps)
                    & jumps.remove(label).unwrap_or(true);
            }
            Stmt::Loop { body, .. } => drop(written_after(body, memory, written, jumps)),
            Stmt::Break(label) | Stmt::Continue(label) => {
                *jumps.entry(*label).or_insert(true) &= written;
                return true;
            }
            _ => {}
        }
    }
    written
}
