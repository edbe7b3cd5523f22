//! Numbers a program's statements, and finds how long each value is needed.

use crate::ir::{Block, Program, Stmt, Value};

/// Statements are numbered from 1, outer ones before those inside them.
pub type Position = u32;

#[derive(Clone, Copy, Default)]
pub struct Lifetime {
    /// 0 for a value that no statement defines.
    pub defined: Position,
    /// The last use. One in a loop that the definition is outside of lasts to the loop's end.
    pub needed_until: Position,
    pub uses: u32,
    /// Whether every use is in the block of the definition.
    pub stays_in_block: bool,
}

struct Walk<'a> {
    program: &'a Program,
    lifetimes: Vec<Lifetime>,
    position: Position,
}

pub fn lifetimes(program: &Program) -> Vec<Lifetime> {
    let mut walk = Walk {
        program,
        lifetimes: vec![Lifetime::default(); program.values.len()],
        position: 0,
    };
    walk.block(&program.body, &mut Vec::new());
    walk.lifetimes
}

impl Walk<'_> {
    /// `used` gathers the values that are read.
    fn block(&mut self, block: &Block, used: &mut Vec<Value>) {
        let start = self.position;
        for stmt in block {
            self.position += 1;
            let position = self.position;
            let first = used.len();
            stmt.operands(self.program, |value| {
                let lifetime = &mut self.lifetimes[value.index()];
                lifetime.needed_until = position;
                lifetime.uses += 1;
                lifetime.stays_in_block &= lifetime.defined > start;
                used.push(value);
            });
            for value in stmt.results() {
                self.lifetimes[value.index()] = Lifetime {
                    defined: position,
                    needed_until: position,
                    uses: 0,
                    stays_in_block: true,
                };
            }
            stmt.blocks().for_each(|inner| self.block(inner, used));
            if let Stmt::Loop { .. } = stmt {
                for value in used[first..].iter().chain(stmt.results()) {
                    let lifetime = &mut self.lifetimes[value.index()];
                    if lifetime.defined <= position {
                        lifetime.needed_until = self.position;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Type;
    use crate::ir::testing::{SITE, kernel, output, param};

    #[test]
    fn a_value_from_outside_a_loop_lasts_to_its_end() {
        let mut ir = kernel();
        let n = param(&mut ir, "n", Type::U32);
        let outer = ir.not(n);
        let mut inner = n;
        ir.repeat(n, SITE, |ir, counter| {
            output(ir, outer);
            inner = ir.not(counter);
            output(ir, inner);
            output(ir, n);
        });
        let found = lifetimes(&ir.finish());
        let [outer, inner] = [outer, inner].map(|value| found[value.index()]);
        assert_eq!(
            (outer.defined, outer.needed_until, outer.stays_in_block),
            (1, 6, false)
        );
        assert_eq!(
            (inner.defined, inner.needed_until, inner.stays_in_block),
            (4, 5, true)
        );
    }
}
