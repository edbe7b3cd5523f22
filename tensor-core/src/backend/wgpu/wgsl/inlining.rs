//! Chooses the values that are written where they are used, instead of under a `let`.

use rustc_hash::FxHashMap;

use crate::ir::{Program, Stmt, Type, Variable, walk};
use crate::passes::lifetimes::{Position, lifetimes};

/// Deeper expressions are hard to read, and some compilers limit nesting.
const DEEPEST: u32 = 5;

pub fn choose(program: &Program) -> Vec<bool> {
    let mut lifetimes = lifetimes(program);
    let (mut stmts, mut sets) = (Vec::new(), FxHashMap::<Variable, Vec<Position>>::default());
    walk(&program.body, &mut |stmt| {
        stmts.push(stmt);
        if let Stmt::Set { variable, .. } = stmt {
            sets.entry(*variable)
                .or_default()
                .push(stmts.len() as Position);
        }
    });
    let (mut inline, mut depths) = (
        vec![false; program.values.len()],
        vec![0; program.values.len()],
    );
    for stmt in stmts.into_iter().rev() {
        match *stmt {
            Stmt::Let(value) => {
                let (lifetime, info, depth) = (
                    lifetimes[value.index()],
                    &program[value],
                    depths[value.index()],
                );
                let is_simple =
                    info.name.is_none() && !matches!(info.ty, Type::Fragment(_)) && depth < DEEPEST;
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
            Stmt::Get {
                result, variable, ..
            } if program[variable].len == 1 => {
                let lifetime = lifetimes[result.index()];
                let overtakes = |&set: &Position| {
                    lifetime.defined < set
                        && (set < lifetime.needed_until
                            || set == lifetime.needed_until && !lifetime.stays_in_block)
                };
                inline[result.index()] = !sets
                    .get(&variable)
                    .is_some_and(|sets| sets.iter().any(overtakes));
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
