//! Copies the statements that have no blocks, which every invocation runs alike.

use super::emitter::Emitter;
use super::streams::Role;
use crate::ir::{BinaryOp, Block, Builtin, Count, Label, Op, Stmt, Value, any};

impl<'a> Emitter<'a> {
    /// The new value of an old scalar.
    pub fn scalar(&mut self, old: Value) -> Value {
        let info = &self.source[old];
        match (info.op, self.pipe.workgroup) {
            (Op::Builtin(Builtin::WorkgroupId), Some(workgroup)) => workgroup,
            (op, _) if op.is_leaf() => self.ir.op(op, info.ty),
            _ => self.scalars[&old],
        }
    }

    pub fn statements(&mut self, block: &'a [Stmt]) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    fn nested(&mut self, block: &'a Block) -> Block {
        self.ir.open();
        if self.pipe.role == Role::Worker && any(block, &|stmt| stmt.uses_blocks(self.source)) {
            self.work(block);
        } else {
            self.statements(block);
        }
        self.ir.close()
    }

    /// An element's code is written many times, so each copy gets values and labels of its own.
    fn statement(&mut self, stmt: &'a Stmt) {
        let settled = stmt
            .item()
            .and_then(|item| self.settled.get(&item.variable));
        let mut copy = match (stmt, settled) {
            _ if self.pipe.role == Role::Fetcher && stmt.uses_blocks(self.source) => {
                return self.fetch(stmt);
            }
            // A fact about an element's indices doesn't hold where there is none.
            (Stmt::Assume(_), _) if self.exists.is_some() => return,
            (Stmt::Let(old), _) if self.pipe.whole_lens.contains_key(old) => {
                let size = self.ir.u32(self.pipe.whole_lens[old]);
                return self.define(*old, size);
            }
            (Stmt::Blockwise(blockwise), _) => return self.blockwise(blockwise),
            (Stmt::Get { result, item }, _) if stmt.uses_blocks(self.source) => {
                return self.get_block(*result, item);
            }
            (Stmt::Set { item, value }, _) if stmt.uses_blocks(self.source) => {
                return self.set_block(item, *value);
            }
            (Stmt::Get { result, .. }, Some(&first)) => {
                let new = self.scalar(first);
                return self.define(*result, new);
            }
            (Stmt::Set { .. }, Some(_)) => return,
            (&Stmt::Let(old), _) => return self.recompute(old),
            (Stmt::Print { .. }, _) => {
                let is_speaker = self.is_speaker.unwrap_or_else(|| {
                    let id = self.id();
                    self.ir.with_constant(BinaryOp::Eq, id, 0)
                });
                let print = self.copy(stmt);
                return self.ir.when(is_speaker, |ir| ir.push(print));
            }
            _ => self.copy(stmt),
        };
        match (&mut copy, self.exists) {
            (Stmt::View(view), _) => drop(self.views.insert(view.memory, view.clone())),
            (Stmt::Check { ok, .. }, Some(exists)) => {
                let is_missing = self.ir.not(exists);
                *ok = self.ir.binary(BinaryOp::Or, *ok, is_missing);
            }
            _ => {}
        }
        self.ir.push(copy);
    }

    /// Computes a pure value from what its operands stand for now.
    pub fn recompute(&mut self, old: Value) {
        let info = &self.source[old];
        let mut op = info.op;
        op.map_operands(|operand| *operand = self.scalar(*operand));
        let op = self.regroup_exponential(op).unwrap_or(op);
        let new = self.ir.op(op, info.ty);
        self.define(old, new);
    }

    fn define(&mut self, old: Value, new: Value) {
        self.ir.name(new, self.source[old].name);
        self.scalars.insert(old, new);
    }

    pub fn renew(&mut self, old: Value) -> Value {
        let new = self.ir.fresh(self.source[old].ty);
        self.define(old, new);
        new
    }

    pub fn relabel(&mut self, old: Label) -> Label {
        let new = self.ir.label();
        self.labels.insert(old, new);
        new
    }

    fn copy(&mut self, stmt: &'a Stmt) -> Stmt {
        match stmt {
            Stmt::If {
                condition,
                then,
                otherwise,
            } => Stmt::If {
                condition: self.scalar(*condition),
                then: self.nested(then),
                otherwise: self.nested(otherwise),
            },
            Stmt::Loop {
                label,
                site,
                count,
                body,
            } => Stmt::Loop {
                label: self.relabel(*label),
                site: *site,
                count: count.map(|count| Count {
                    trips: self.scalar(count.trips),
                    counter: self.renew(count.counter),
                }),
                body: self.nested(body),
            },
            Stmt::Scope { label, body } => Stmt::Scope {
                label: self.relabel(*label),
                body: self.nested(body),
            },
            Stmt::Break(label) => Stmt::Break(self.labels[label]),
            Stmt::Continue(label) => Stmt::Continue(self.labels[label]),
            flat => {
                let mut copy = flat.clone();
                copy.map_operands(|operand| *operand = self.scalar(*operand));
                // No other statement of a block kernel has results.
                let results = match &mut copy {
                    Stmt::Get { result, .. } => std::slice::from_mut(result),
                    Stmt::Load { results, .. } => results,
                    _ => &mut [][..],
                };
                results.iter_mut().for_each(|old| *old = self.renew(*old));
                copy
            }
        }
    }
}
