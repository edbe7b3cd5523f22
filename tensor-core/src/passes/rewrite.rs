//! Rebuilds a program statement by statement, which is what most passes do.

use crate::ir::{Block, Builder, Op, Program, Stmt, Value};

pub struct Rewriter {
    pub ir: Builder,
    replacements: Vec<Value>,
}

impl Rewriter {
    /// Takes the body out of `program`, to be put back through [`run`](Self::run).
    pub fn new(mut program: Program) -> (Self, Block) {
        let body = std::mem::take(&mut program.body);
        let replacements = (0..program.values.len() as u32).map(Value).collect();
        (
            Self {
                ir: Builder::new(program),
                replacements,
            },
            body,
        )
    }

    /// Gives each statement to `step`, with its operands replaced and its inner blocks rebuilt.
    pub fn run(mut self, body: Block, mut step: impl FnMut(&mut Self, Stmt)) -> Program {
        self.block(body, &mut step);
        self.ir.finish()
    }

    fn block(&mut self, block: Block, step: &mut impl FnMut(&mut Self, Stmt)) {
        for mut stmt in block {
            stmt.map_operands(|value| *value = self.replacements[value.index()]);
            for inner in stmt.blocks_mut() {
                self.ir.open();
                self.block(std::mem::take(inner), step);
                *inner = self.ir.close();
            }
            step(self, stmt);
        }
    }

    /// The operation of a `Let`, with its operands replaced.
    pub fn op(&self, old: Value) -> Op {
        let mut op = self.ir.program[old].op;
        op.map_operands(|value| *value = self.replacements[value.index()]);
        op
    }

    /// Makes `new` stand for `old` from here on.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.ir.name(new, self.ir.program[old].name);
        self.replacements[old.index()] = new;
    }

    /// Appends a statement that the pass has nothing to say about.
    pub fn keep(&mut self, stmt: Stmt) {
        let Stmt::Let(old) = stmt else {
            return self.ir.push(stmt);
        };
        let new = self.ir.op(self.op(old), self.ir.ty(old));
        self.replace(old, new);
    }
}

pub fn rewrite(program: Program, step: impl FnMut(&mut Rewriter, Stmt)) -> Program {
    let (rewriter, body) = Rewriter::new(program);
    rewriter.run(body, step)
}
