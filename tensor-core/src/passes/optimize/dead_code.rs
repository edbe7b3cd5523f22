//! Removes what no effect depends on.

use crate::ir::{Block, Program, Stmt, Value};

struct Liveness<'a> {
    program: &'a Program,
    values: Vec<bool>,
    variables: Vec<bool>,
    changed: bool,
}

pub fn remove_dead_code(program: &mut Program) {
    let mut body = std::mem::take(&mut program.body);
    let mut liveness = Liveness {
        program,
        values: vec![false; program.values.len()],
        variables: vec![false; program.variables.len()],
        changed: true,
    };
    while std::mem::take(&mut liveness.changed) {
        liveness.mark(&body);
    }
    liveness.sweep(&mut body);
    program.body = body;
}

impl Liveness<'_> {
    fn is_live(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(_)
            | Stmt::Get { .. }
            | Stmt::Load { .. }
            | Stmt::Subgroup { .. }
            | Stmt::FragmentLoad { .. } => stmt
                .results()
                .iter()
                .any(|value| self.values[value.index()]),
            Stmt::Set { variable, .. } => self.variables[variable.index()],
            Stmt::Assume(_) => false,
            Stmt::If { .. } | Stmt::Scope { .. } | Stmt::Loop { count: Some(_), .. } => {
                stmt.blocks().flatten().any(|inner| self.is_live(inner))
            }
            _ => true,
        }
    }

    fn mark(&mut self, block: &Block) {
        for stmt in block.iter().rev() {
            stmt.blocks().for_each(|inner| self.mark(inner));
            if !self.is_live(stmt) {
                continue;
            }
            if let Stmt::Get { variable, .. } = stmt {
                self.changed |= !std::mem::replace(&mut self.variables[variable.index()], true);
            }
            stmt.operands(self.program, |value: Value| {
                self.values[value.index()] = true
            });
        }
    }

    fn sweep(&self, block: &mut Block) {
        block.retain(|stmt| self.is_live(stmt));
        block
            .iter_mut()
            .flat_map(Stmt::blocks_mut)
            .for_each(|inner| self.sweep(inner));
    }
}
