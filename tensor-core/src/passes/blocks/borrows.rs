//! Finds the reads of block variables that need no copy, since nothing assigns the variable while
//! the block is in use.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Program, Stmt, Value, Variable};
use crate::passes::lifetimes::{Position, lifetimes};

/// A statement, and the position of the one that it is nested in.
struct Numbered<'a> {
    stmt: &'a Stmt,
    position: Position,
    parent: Position,
}

/// A block that `is_deferred` needs its operands until its own last use.
pub fn find(program: &Program, is_deferred: impl Fn(Value) -> bool) -> FxHashSet<Value> {
    let mut all = Vec::new();
    number(&program.body, 0, &mut all);
    let mut needed_until = Vec::from_iter(lifetimes(program).iter().map(|life| life.needed_until));
    let mut assignments: FxHashMap<Variable, Vec<&Numbered<'_>>> = FxHashMap::default();
    let mut borrowed = FxHashSet::default();
    for own in all.iter().rev().filter(|own| own.stmt.uses_blocks(program)) {
        match (own.stmt, own.stmt.results()) {
            (Stmt::Set { item, .. }, _) => assignments.entry(item.variable).or_default().push(own),
            (Stmt::Get { item, result }, _) => {
                let end = needed_until[result.index()];
                let next = assignments
                    .get(&item.variable)
                    .and_then(|later| later.last());
                // If the last use is an assignment, it reads each element before it replaces it.
                // A nested one may be in a loop, whose next turn would see the change.
                let is_harmless = |set: &&Numbered<'_>| {
                    set.position > end || set.position == end && set.parent == own.parent
                };
                if next.is_none_or(is_harmless) {
                    borrowed.insert(*result);
                }
            }
            (stmt, &[result]) if is_deferred(result) => {
                let end = needed_until[result.index()];
                stmt.operands(program, |operand| {
                    let until = &mut needed_until[operand.index()];
                    *until = end.max(*until);
                });
            }
            _ => {}
        }
    }
    borrowed
}

/// Numbers the statements as [`lifetimes`] does.
fn number<'a>(block: &'a Block, parent: Position, all: &mut Vec<Numbered<'a>>) {
    for stmt in block {
        let position = all.len() as Position + 1;
        all.push(Numbered {
            stmt,
            position,
            parent,
        });
        stmt.blocks().for_each(|inner| number(inner, position, all));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{SITE, kernel};
    use crate::ir::{BinaryOp, Builder};
    use crate::passes::blocks::testing::{binary, full, store, variable};

    /// `then` is given a variable, and the deferred square of what was read from it.
    fn is_borrowed(then: impl FnOnce(&mut Builder, Variable, Value)) -> bool {
        let mut ir = kernel();
        let ones = full(&mut ir, [4, 8], 1.0);
        let sum = variable(&mut ir, ones);
        let old = ir.get(sum);
        let square = binary(&mut ir, BinaryOp::Mul, old, old);
        then(&mut ir, sum, square);
        find(&ir.finish(), |block| block == square).contains(&old)
    }

    #[test]
    fn the_last_use_may_be_an_assignment_but_not_in_a_loop() {
        assert!(is_borrowed(|ir, sum, square| ir.set(sum, square)));
        assert!(!is_borrowed(|ir, sum, square| {
            let trips = ir.u32(2);
            ir.repeat(trips, SITE, |ir, _| ir.set(sum, square));
        }));
    }

    #[test]
    fn a_deferred_use_counts_where_it_is_computed() {
        assert!(!is_borrowed(|ir, sum, square| {
            let zeros = full(ir, [4, 8], 0.0);
            ir.set(sum, zeros);
            store(ir, square);
        }));
    }
}
