//! Measures how deeply a program's control flow nests, since shader compilers have limits.

use crate::ir::{Block, Label, Stmt};

/// The most blocks that are open at once. If `exits_nest`, whatever follows a conditional jump
/// counts as that jump's `else`, which is how some drivers compile it.
pub fn depth(block: &Block, exits_nest: bool) -> u64 {
    measure(block, exits_nest, &mut Vec::new())
}

/// `exits` gathers the jumps that leave the block, and whether each is a `continue`.
fn measure(block: &Block, exits_nest: bool, exits: &mut Vec<(Label, bool)>) -> u64 {
    let mut open = 0;
    let mut deepest = 0;
    for stmt in block {
        let mut leaving = Vec::new();
        for inner in stmt.blocks() {
            deepest = deepest.max(open + 1 + measure(inner, exits_nest, &mut leaving));
        }
        let tests = match *stmt {
            Stmt::Break(label) | Stmt::Continue(label) => {
                leaving.push((label, matches!(stmt, Stmt::Continue(_))));
                0
            }
            // Each jump that passes through a loop is tested again after it.
            Stmt::Loop { label, .. } | Stmt::Scope { label, .. } => {
                leaving.retain(|exit| exit.0 != label);
                leaving.len() as u64
            }
            _ => u64::from(!leaving.is_empty()),
        };
        if exits_nest {
            open += tests;
        }
        leaving.retain(|exit| !exits.contains(exit));
        exits.extend(leaving);
    }
    deepest.max(open)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{kernel, open_loop, param};
    use crate::ir::{BinaryOp, Type};

    #[test]
    fn early_exits_count_only_where_a_driver_nests_them() {
        let mut ir = kernel();
        let n = param(&mut ir, "n", Type::U32);
        open_loop(&mut ir, |ir, leave| {
            for key in 0..5 {
                let is_key = ir.with_constant(BinaryOp::Eq, n, key);
                ir.when(is_key, |ir| ir.push(leave.clone()));
            }
        });
        let body = ir.finish().body;
        assert_eq!([depth(&body, false), depth(&body, true)], [2, 6]);
    }
}
