//! Finds the outputs that a launch is sure to replace. They need no zeros first, and whatever
//! poisoned them before is gone.

use rustc_hash::FxHashMap;

use crate::ir::{Block, Label, Memory, Program, Space, Stmt, walk};

/// For each tensor, whether every invocation writes its `#[each]` item and none reads it.
pub fn overwritten(program: &Program, body: &Block) -> Vec<bool> {
    let memories = (0..program.tensor_count() as u32).map(Memory);
    let proves = |memory: Memory| {
        let mut is_read = false;
        walk(body, &mut |stmt| is_read |= matches!(stmt, Stmt::Load { access, .. } if access.memory == memory));
        program[memory].space == Space::Each
            && !is_read
            && written_after(body, memory, false, &mut FxHashMap::default())
    };
    memories.map(proves).collect()
}

/// Whether every path to the end of `block` has written `memory`. `jumps` gathers the same for
/// the paths that break out.
fn written_after(block: &Block, memory: Memory, mut written: bool, jumps: &mut FxHashMap<Label, bool>) -> bool {
    for stmt in block {
        match stmt {
            Stmt::Store { access, .. } => written |= access.memory == memory,
            Stmt::If { then, otherwise, .. } => {
                written =
                    written_after(then, memory, written, jumps) & written_after(otherwise, memory, written, jumps);
            }
            Stmt::Scope { label, body } => {
                written = written_after(body, memory, written, jumps) & jumps.remove(label).unwrap_or(true);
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
