//! Chooses the values that are written where they are used, instead of under a `let`.

use rustc_hash::FxHashMap;

use crate::ir::{Program, Stmt, Variable, walk};
use crate::passes::lifetimes::{Position, lifetimes};

/// Deeper expressions are hard to read, and some compilers limit nesting.
const DEEPEST: u32 = 5;

pub fn choose(program: &Program) -> Vec<bool> {
    let mut lifetimes = lifetimes(program);
    let mut stmts = Vec::new();
    let mut sets = FxHashMap::<Variable, Vec<Position>>::default();
    walk(&program.body, &mut |stmt| {
        stmts.push(stmt);
        if let Stmt::Set { item, .. } = stmt {
            sets.entry(item.variable)
                .or_default()
                .push(stmts.len() as Position);
        }
    });
    let mut inline = vec![false; program.values.len()];
    let mut depths = vec![0; program.values.len()];
    for stmt in stmts.into_iter().rev() {
        match *stmt {
            Stmt::Let(value) => {
                let lifetime = lifetimes[value.index()];
                let info = &program[value];
                let depth = depths[value.index()];
                let is_simple = info.name.is_none() && !info.ty.is_fragment() && depth < DEEPEST;
                inline[value.index()] = lifetime.uses == 1 && lifetime.stays_in_block && is_simple;
                stmt.operands(program, |operand| {
                    if inline[value.index()] {
                        let until = &mut lifetimes[operand.index()].needed_until;
                        *until = lifetime.needed_until.max(*until);
                    }
                    depths[operand.index()] = if inline[value.index()] { depth + 1 } else { 1 };
                });
            }
            // A variable can stand for its own value until it is next assigned.
            Stmt::Get { result, ref item } if !program[item.variable].is_array() => {
                let lifetime = lifetimes[result.index()];
                let sets = sets.get(&item.variable).map_or(&[][..], Vec::as_slice);
                let next = sets.get(sets.partition_point(|&set| set < lifetime.defined));
                inline[result.index()] = next.is_none_or(|&set| {
                    set > lifetime.needed_until
                        || set == lifetime.needed_until && lifetime.stays_in_block
                });
            }
            // A loop's bound is written in its test, which runs on every turn.
            Stmt::Loop {
                count: Some(count), ..
            } => lifetimes[count.trips.index()].stays_in_block = false,
            _ => {}
        }
    }
    inline
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Type;
    use crate::ir::testing::{kernel, output, param};

    #[test]
    fn a_variable_stands_for_its_value_until_it_is_assigned() {
        let mut ir = kernel();
        let n = param(&mut ir, "n", Type::U32);
        let variable = ir.variable("total", Type::U32, &[]);
        let early = ir.get(variable);
        let flipped = ir.not(early);
        ir.set(variable, n);
        let late = ir.get(variable);
        output(&mut ir, flipped);
        output(&mut ir, late);
        let inline = choose(&ir.finish());
        assert_eq!(
            [early, flipped, late].map(|value| inline[value.index()]),
            [false, true, true]
        );
    }
}
