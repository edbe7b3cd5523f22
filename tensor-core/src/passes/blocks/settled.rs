//! Finds the `u32` variables that keep their first value, even through loops.
//!
//! A block in a `let mut` has its lengths in variables. Unless those are seen not to change, each
//! turn of a loop would have to compare them with the lengths of what is added.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Program, Stmt, Type, Value, Variable};

/// What each such variable holds. The value is in scope wherever the variable is used.
pub type Settled = FxHashMap<Variable, Value>;

#[derive(Default)]
struct Accesses {
    first: Settled,
    /// Those whose first assignment is sure to have run.
    assigned: FxHashSet<Variable>,
    /// Those with an access that the first assignment doesn't dominate.
    stray: FxHashSet<Variable>,
    assignments: Vec<(Variable, Value)>,
    read_from: FxHashMap<Value, Variable>,
}

pub fn variables(program: &Program) -> Settled {
    let mut accesses = Accesses::default();
    accesses.gather(&program.body);
    let mut settled = accesses.first;
    settled.retain(|&variable, _| {
        let info = &program[variable];
        info.ty == Type::U32 && !info.is_array() && !accesses.stray.contains(&variable)
    });
    // All are taken to be settled, until an assignment shows otherwise.
    loop {
        let source = |mut value: Value| {
            while let Some(variable) = accesses.read_from.get(&value)
                && let Some(&first) = settled.get(variable)
            {
                value = first;
            }
            value
        };
        let changes = |&&(variable, value): &&(Variable, Value)| {
            let first = settled.get(&variable);
            first.is_some_and(|&first| source(first) != source(value))
        };
        let changing = Vec::from_iter(accesses.assignments.iter().filter(changes));
        if changing.is_empty() {
            return settled;
        }
        for (variable, _) in changing {
            settled.remove(variable);
        }
    }
}

impl Accesses {
    fn gather(&mut self, block: &Block) {
        let mut introduced = Vec::new();
        for stmt in block {
            match stmt {
                Stmt::Set { item, value } => {
                    self.assignments.push((item.variable, *value));
                    if let Entry::Vacant(first) = self.first.entry(item.variable) {
                        first.insert(*value);
                        introduced.push(item.variable);
                        self.assigned.insert(item.variable);
                    }
                }
                Stmt::Get { result, item } => {
                    self.read_from.insert(*result, item.variable);
                }
                _ => stmt.blocks().for_each(|inner| self.gather(inner)),
            }
            let variable = stmt.item().map(|item| item.variable);
            self.stray
                .extend(variable.filter(|variable| !self.assigned.contains(variable)));
        }
        for variable in introduced {
            self.assigned.remove(&variable);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::BinaryOp;
    use crate::ir::testing::{SITE, kernel, param};
    use crate::passes::blocks::testing::variable;

    #[test]
    fn a_variable_is_settled_unless_a_change_can_reach_it() {
        let mut ir = kernel();
        let n = param(&mut ir, "n", Type::U32);
        let [kept, follower, growing] = [(); 3].map(|()| variable(&mut ir, n));
        ir.repeat(n, SITE, |ir, counter| {
            for (to, from) in [(kept, kept), (follower, growing)] {
                let value = ir.get(from);
                ir.set(to, value);
            }
            ir.set(growing, counter);
        });
        assert_eq!(Vec::from_iter(variables(&ir.finish())), [(kept, n)]);
    }

    #[test]
    fn a_first_assignment_that_may_not_run_settles_nothing() {
        let mut ir = kernel();
        let n = param(&mut ir, "n", Type::U32);
        let late = ir.variable("late", Type::U32, &[]);
        let is_small = ir.with_constant(BinaryOp::Lt, n, 4);
        ir.when(is_small, |ir| ir.set(late, n));
        ir.get(late);
        assert!(variables(&ir.finish()).is_empty());
    }
}
