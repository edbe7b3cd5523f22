//! Rebuilds a program with what is known at each point: the contents of variables, and the
//! ranges of integers. Comparisons that are proven become constants, and their checks vanish.

use rustc_hash::FxHashMap;

use super::ranges::Ranges;
use super::variables::{self, Contents};
use crate::ir::any;
use crate::ir::{
    BinaryOp, Block, Builder, Count, Item, Label, Op, Program, Site, Stmt, Type, Value, Variable,
};

/// The longest pair of arms that is worth running unconditionally.
const FLATTEN_LIMIT: usize = 12;

struct Simplifier {
    builder: Builder,
    ranges: Ranges,
    replacements: Vec<Value>,
    contents: Contents,
    ceilings: FxHashMap<Variable, u32>,
}

pub fn simplify(mut program: Program) -> Program {
    let ceilings = variables::ceilings(&program);
    let body = std::mem::take(&mut program.body);
    let mut simplifier = Simplifier {
        replacements: (0..program.values.len() as u32).map(Value).collect(),
        builder: Builder::new(program),
        ranges: Ranges::default(),
        contents: Contents::default(),
        ceilings,
    };
    simplifier.statements(body);
    simplifier.builder.finish()
}

fn diverges(block: &Block) -> bool {
    block.last().is_some_and(Stmt::diverges)
}

impl Simplifier {
    fn statements(&mut self, block: Block) {
        for stmt in block {
            if !self.builder.diverged() {
                self.statement(stmt);
            }
        }
    }

    /// Rebuilds an inner block, and forgets afterwards what was learnt inside it.
    fn nested(&mut self, block: Block, learn: impl FnOnce(&mut Ranges, &Program)) -> Block {
        let facts = self.ranges.mark();
        let contents = self.contents.mark();
        learn(&mut self.ranges, &self.builder.program);
        self.builder.open();
        self.statements(block);
        self.ranges.rewind(facts);
        self.contents.rewind(contents);
        self.builder.close()
    }

    /// What stands for `old` here. A condition may have been settled since it was computed.
    fn replacement(&mut self, old: Value) -> Value {
        let new = self.replacements[old.index()];
        let truth = if self.builder.ty(new) == Type::BOOL {
            self.ranges.assumed(new)
        } else {
            None
        };
        truth.map_or(new, |truth| self.builder.bool(truth))
    }

    /// `condition` as a constant, if the facts decide it.
    fn decide(&mut self, condition: Value) -> Value {
        match self.ranges.decide(&self.builder.program, condition) {
            Some(truth) => self.builder.bool(truth),
            None => condition,
        }
    }

    fn statement(&mut self, mut stmt: Stmt) {
        stmt.map_operands(|value| *value = self.replacement(*value));
        let is_scalar = |variable: Variable| !self.builder.program[variable].is_array();
        match stmt {
            Stmt::Let(old) => self.replacements[old.index()] = self.value(old),
            Stmt::Get {
                result,
                item: Item { variable, .. },
            } if is_scalar(variable) => {
                if let Some(known) = self.contents.get(variable) {
                    self.replacements[result.index()] = known;
                    return;
                }
                self.contents.set(variable, result);
                if let Some(&ceiling) = self.ceilings.get(&variable) {
                    self.ranges
                        .assume_at_most(&self.builder.program, result, ceiling);
                }
                self.builder.push(stmt);
            }
            Stmt::Set {
                item: Item { variable, .. },
                value,
            } if is_scalar(variable) => {
                if self.contents.get(variable) != Some(value) {
                    self.contents.set(variable, value);
                    self.builder.push(stmt);
                }
            }
            Stmt::Assume(fact) => {
                self.ranges.assume(&self.builder.program, fact, true);
                self.builder.push(stmt);
            }
            Stmt::Check {
                ok,
                index,
                bound,
                site,
            } => {
                let ok = self.decide(ok);
                self.builder.check(ok, index, bound, site);
            }
            Stmt::If {
                condition,
                then,
                otherwise,
            } => self.branch(condition, then, otherwise),
            Stmt::Loop {
                label,
                site,
                count,
                body,
            } => self.repeat(label, site, count, body),
            Stmt::Scope { label, body } => self.scope(label, body),
            Stmt::Blockwise(ref mut blockwise) => {
                if let Some(body) = blockwise.body_mut() {
                    *body = self.nested(std::mem::take(body), |_, _| {});
                }
                self.builder.push(stmt);
            }
            Stmt::Streaming(_) => {
                self.contents.forget_assigned(std::slice::from_ref(&stmt));
                self.builder.push(stmt);
            }
            _ => self.builder.push(stmt),
        }
    }

    fn value(&mut self, old: Value) -> Value {
        let info = self.builder.program[old].clone();
        let mut op = info.op;
        op.map_operands(|value| *value = self.replacement(*value));
        let new = match op {
            Op::Binary(BinaryOp::Div, a, b) if info.ty == Type::U32 => self.quotient(a, b),
            Op::Binary(extreme @ (BinaryOp::Min | BinaryOp::Max), a, b)
                if matches!(info.ty, Type::I32 | Type::U32) =>
            {
                let mut orders = [(a, b), (b, a)].into_iter();
                match orders
                    .find(|&(low, high)| self.ranges.is_ordered(&self.builder.program, low, high))
                {
                    Some((low, _)) if extreme == BinaryOp::Min => low,
                    Some((_, high)) => high,
                    None => self.builder.op(op, info.ty),
                }
            }
            _ => self.builder.op(op, info.ty),
        };
        self.builder.name(new, info.name);
        if info.ty == Type::BOOL {
            self.decide(new)
        } else {
            new
        }
    }

    /// Cancels `(x * c) / c`, which converts between elements and lines.
    fn quotient(&mut self, a: Value, b: Value) -> Value {
        let program = &self.builder.program;
        if let (Op::Binary(BinaryOp::Mul, x, factor), Some(divisor @ 1..)) =
            (program[a].op, program.constant(b))
            && let Some(factor @ 1..) = program.constant(factor)
            && factor.is_multiple_of(divisor)
            && self.ranges.is_at_most(program, x, u32::MAX / factor)
        {
            return self
                .builder
                .with_constant(BinaryOp::Mul, x, factor / divisor);
        }
        self.builder.binary(BinaryOp::Div, a, b)
    }

    fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        let condition = self.decide(condition);
        if let Some(bits) = self.builder.program.constant(condition) {
            return self.statements(if bits == 0 { otherwise } else { then });
        }
        let then = self.nested(then, |ranges, program| {
            ranges.assume(program, condition, true)
        });
        let otherwise = self.nested(otherwise, |ranges, program| {
            ranges.assume(program, condition, false)
        });
        if self.flatten(condition, &then, &otherwise) {
            return;
        }
        for (arm, truth) in [(&then, true), (&otherwise, false)] {
            if diverges(arm) {
                self.ranges.assume(&self.builder.program, condition, !truth);
            } else {
                self.contents.forget_assigned(arm);
            }
        }
        self.builder.push(Stmt::If {
            condition,
            then,
            otherwise,
        });
    }

    /// Replaces short arms that only compute and assign with selects.
    fn flatten(&mut self, condition: Value, then: &Block, otherwise: &Block) -> bool {
        let program = &self.builder.program;
        let is_cheap = |stmt: &Stmt| match *stmt {
            // A division may have lost its guard to this very condition.
            Stmt::Let(value) => {
                let info = &program[value];
                !matches!(info.op, Op::Binary(op, ..) if op.divides()) && !info.ty.is_fragment()
            }
            Stmt::Set { ref item, value } => {
                !program[item.variable].is_array() && matches!(program[value].ty, Type::Scalar(_))
            }
            _ => false,
        };
        if then.len() + otherwise.len() > FLATTEN_LIMIT
            || !then.iter().chain(otherwise).all(is_cheap)
        {
            return false;
        }
        let mut outcomes: Vec<(Variable, [Option<Value>; 2])> = Vec::new();
        for (side, arm) in [then, otherwise].into_iter().enumerate() {
            for stmt in arm {
                let Stmt::Set {
                    item: Item { variable, .. },
                    value,
                } = *stmt
                else {
                    self.builder.push(stmt.clone());
                    continue;
                };
                let place = outcomes
                    .iter()
                    .position(|(known, _)| *known == variable)
                    .unwrap_or(outcomes.len());
                if place == outcomes.len() {
                    outcomes.push((variable, [None; 2]));
                }
                outcomes[place].1[side] = Some(value);
            }
        }
        for (variable, sides) in outcomes {
            let [a, b] = sides.map(|side| {
                side.or(self.contents.get(variable))
                    .unwrap_or_else(|| self.builder.get(variable))
            });
            let value = self.builder.select(condition, a, b);
            self.contents.set(variable, value);
            self.builder.set(variable, value);
        }
        true
    }

    fn repeat(&mut self, label: Label, site: Site, count: Option<Count>, body: Block) {
        if count.is_some_and(|count| self.builder.program.constant(count.trips) == Some(0)) {
            return;
        }
        self.contents.forget_assigned(&body);
        let body = self.nested(body, |ranges, program| {
            if let Some(Count { counter, trips }) = count {
                ranges.assume_less(program, counter, trips);
            }
        });
        self.builder.push(Stmt::Loop {
            label,
            site,
            count,
            body,
        });
    }

    fn scope(&mut self, label: Label, mut body: Block) {
        let leaves = |stmt: &Stmt| matches!(stmt, Stmt::Break(to) if *to == label);
        if body.last().is_some_and(leaves) {
            body.pop();
        }
        if !any(&body, &leaves) {
            return self.statements(body);
        }
        let body = self.nested(body, |_, _| {});
        self.contents.forget_assigned(&body);
        self.builder.push(Stmt::Scope { label, body });
    }
}
