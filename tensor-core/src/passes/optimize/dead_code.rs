//! Removes what no effect depends on.

use crate::ir::{Block, Program, Stmt};

/// The statements in order, outer ones first, and what makes each needed.
struct Uses<'a> {
    stmts: Vec<&'a Stmt>,
    parents: Vec<Option<usize>>,
    /// For each value, the statement that defines it.
    definitions: Vec<Option<usize>>,
    /// For each variable, the statements that assign it.
    assignments: Vec<Vec<usize>>,
}

pub fn remove_dead_code(mut program: Program) -> Program {
    let mut uses = Uses {
        stmts: Vec::new(),
        parents: Vec::new(),
        definitions: vec![None; program.values.len()],
        assignments: vec![Vec::new(); program.variables.len()],
    };
    uses.gather(&program.body, None);
    let live = uses.mark(&program);
    sweep(&mut program.body, &mut live.into_iter());
    program
}

/// Whether it is needed whoever reads its results.
fn has_effect(stmt: &Stmt) -> bool {
    !matches!(
        stmt,
        Stmt::Let(_)
            | Stmt::Get { .. }
            | Stmt::Set { .. }
            | Stmt::Load { .. }
            | Stmt::Subgroup { .. }
            | Stmt::FragmentLoad { .. }
            | Stmt::Assume(_)
            | Stmt::If { .. }
            | Stmt::Scope { .. }
            | Stmt::Loop { count: Some(_), .. }
    )
}

impl<'a> Uses<'a> {
    fn gather(&mut self, block: &'a Block, parent: Option<usize>) {
        for stmt in block {
            let number = self.stmts.len();
            self.stmts.push(stmt);
            self.parents.push(parent);
            stmt.results()
                .iter()
                .for_each(|value| self.definitions[value.index()] = Some(number));
            if let Stmt::Set { item, .. } = stmt {
                self.assignments[item.variable.index()].push(number);
            }
            stmt.blocks()
                .for_each(|inner| self.gather(inner, Some(number)));
        }
    }

    fn mark(mut self, program: &Program) -> Vec<bool> {
        let mut live = vec![false; self.stmts.len()];
        let mut pending =
            Vec::from_iter((0..live.len()).filter(|&number| has_effect(self.stmts[number])));
        while let Some(number) = pending.pop() {
            if std::mem::replace(&mut live[number], true) {
                continue;
            }
            let stmt = self.stmts[number];
            pending.extend(self.parents[number]);
            stmt.operands(program, |value| {
                pending.extend(self.definitions[value.index()])
            });
            let got = stmt.item().filter(|_| matches!(stmt, Stmt::Get { .. }));
            for item in got.into_iter().chain(stmt.sums()) {
                pending.append(&mut self.assignments[item.variable.index()]);
            }
        }
        live
    }
}

fn sweep(block: &mut Block, live: &mut impl Iterator<Item = bool>) {
    block.retain_mut(|stmt| {
        let is_live = live.next() == Some(true);
        stmt.blocks_mut().for_each(|inner| sweep(inner, live));
        is_live
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{SITE, assert_body, kernel, output, param};
    use crate::ir::{BinaryOp, Type};

    #[test]
    fn only_what_an_output_depends_on_is_left() {
        let mut ir = kernel();
        let n = param(&mut ir, "n", Type::U32);
        let [wanted, unwanted] =
            ["wanted", "unwanted"].map(|name| ir.variable(name, Type::U32, &[]));
        for variable in [unwanted, wanted] {
            ir.repeat(n, SITE, |ir, counter| {
                let old = ir.get(variable);
                let new = ir.binary(BinaryOp::Add, old, counter);
                ir.set(variable, new);
            });
        }
        let total = ir.get(wanted);
        output(&mut ir, total);
        assert_body(
            &remove_dead_code(ir.finish()),
            "var wanted.0: u32
             '0 for %0: u32 below $n {
               %1: u32 = get wanted.0
               %2: u32 = add %1, %0
               set wanted.0 to %2
             }
             %3: u32 = get wanted.0
             store %3 to out@0",
        );
    }
}
