//! Moves the loads of inputs that follow a barrier to before it.
//!
//! A kernel fetches its next tile early to hide the wait. To save registers, the driver would move
//! those loads down to their first use, but it takes none across a barrier. No launch writes an
//! input, so a barrier means nothing to them.

use crate::ir::{Block, MemoryInfo, Program, Reach, Space, Stmt, any};

pub fn before_barriers(mut program: Program) -> Program {
    reorder(&mut program.body, &program.memories);
    program
}

fn reorder(block: &mut Block, memories: &[MemoryInfo]) {
    let is_fetch = |stmt: &Stmt| matches!(stmt, Stmt::Load { access, .. } if memories[access.memory.index()].space == Space::Input);
    let may_need_barrier = |stmt: &Stmt| match stmt {
        Stmt::Let(_) | Stmt::Get { .. } | Stmt::Set { .. } => false,
        Stmt::Check { .. } | Stmt::Assume(_) | Stmt::If { .. } => false,
        _ => !is_fetch(stmt),
    };
    for stmt in block.iter_mut() {
        stmt.blocks_mut().for_each(|inner| reorder(inner, memories));
    }
    for start in (0..block.len()).rev() {
        let [
            Stmt::Barrier {
                reach: Reach::Workgroup,
                ..
            },
            after @ ..,
        ] = &block[start..]
        else {
            continue;
        };
        let free = after
            .chunks(1)
            .take_while(|stmt| !any(stmt, &may_need_barrier));
        let fetches = (1..).zip(free).filter(|(_, stmt)| any(stmt, &is_fetch));
        if let Some((last, _)) = fetches.last() {
            block[start..=start + last].rotate_left(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType;
    use crate::ir::Type;
    use crate::ir::testing::{barrier, buffer, flat, kernel, load};

    /// The place of a barrier that stood before loads from each of `spaces`.
    fn place_of_barrier(spaces: &[Space]) -> Option<usize> {
        let mut ir = kernel();
        barrier(&mut ir, Reach::Workgroup);
        for &space in spaces {
            let memory = buffer(&mut ir, "x", ElementType::U32, space);
            let index = ir.u32(0);
            let access = flat(&mut ir, memory, index);
            load(&mut ir, access, Type::U32);
        }
        let body = before_barriers(ir.finish()).body;
        body.iter()
            .position(|stmt| matches!(stmt, Stmt::Barrier { .. }))
    }

    #[test]
    fn a_barrier_passes_inputs_and_stops_at_other_memory() {
        use Space::{Input, Scatter};
        assert_eq!(place_of_barrier(&[Input, Input]), Some(2));
        assert_eq!(place_of_barrier(&[Input, Scatter, Input]), Some(1));
        assert_eq!(place_of_barrier(&[Scatter, Input]), Some(0));
    }
}
