//! What can be learnt about variables from all of their uses.

use rustc_hash::FxHashMap;

use crate::ir::streams::Step;
use crate::ir::{
    Address, BinaryOp, Block, Builder, Op, Program, Stmt, Type, Value, Variable, VariableInfo, walk,
};

/// Turns each flat array that is only indexed by constants into scalars.
pub fn split_arrays(mut program: Program) -> Program {
    let mut whole = Vec::from_iter(program.variables.iter().map(|info| !info.is_array()));
    walk(&program.body, &mut |stmt| {
        if let Some(item) = stmt.item() {
            whole[item.variable.index()] |=
                !matches!(item.address, Address::Flat(index) if program.constant(index).is_some());
        }
    });
    let mut body = std::mem::take(&mut program.body);
    let mut ir = Builder::new(program);
    let zero = ir.u32(0);
    let mut program = ir.finish();
    rename(
        &mut program,
        &mut body,
        &whole,
        zero,
        &mut FxHashMap::default(),
    );
    program.body = body;
    program
}

fn rename(
    program: &mut Program,
    block: &mut Block,
    whole: &[bool],
    zero: Value,
    parts: &mut FxHashMap<(Variable, Value), Variable>,
) {
    for stmt in block {
        stmt.blocks_mut()
            .for_each(|inner| rename(program, inner, whole, zero, parts));
        let items = match stmt {
            Stmt::Get { item, .. } | Stmt::Set { item, .. } => std::slice::from_mut(item),
            Stmt::Streaming(streaming) => match &mut streaming.step {
                Step::Multiply(product) => &mut product.sums[..],
                _ => continue,
            },
            _ => continue,
        };
        for item in items
            .iter_mut()
            .filter(|item| !whole[item.variable.index()])
        {
            let index = std::mem::replace(&mut item.address, Address::Flat(zero)).flat();
            item.variable = *parts.entry((item.variable, index)).or_insert_with(|| {
                program.variables.push(VariableInfo {
                    dims: Vec::new(),
                    ..program[item.variable]
                });
                Variable(program.variables.len() as u32 - 1)
            });
        }
    }
}

/// Upper bounds for the `u32` variables that start from constants and only shrink, such as the
/// stride of a tree reduction.
pub fn ceilings(program: &Program) -> FxHashMap<Variable, u32> {
    let mut read_from = FxHashMap::default();
    let mut ceilings: FxHashMap<Variable, Option<u32>> = FxHashMap::default();
    walk(&program.body, &mut |stmt| match *stmt {
        Stmt::Get { result, ref item } => drop(read_from.insert(result, item.variable)),
        Stmt::Set { ref item, value } if program[value].ty == Type::U32 => {
            let bound = match program[value].op {
                Op::Const(bits) => Some(bits),
                Op::Binary(BinaryOp::Div | BinaryOp::Shr, old, _)
                    if read_from.get(&old) == Some(&item.variable) =>
                {
                    Some(0)
                }
                _ => None,
            };
            let ceiling = ceilings.entry(item.variable).or_insert(Some(0));
            *ceiling = ceiling.zip(bound).map(|(a, b)| a.max(b));
        }
        _ => {}
    });
    ceilings
        .into_iter()
        .filter_map(|(variable, ceiling)| Some((variable, ceiling?)))
        .collect()
}

/// What the variables that are not arrays are known to hold, with a log that takes it back.
#[derive(Default)]
pub struct Contents {
    known: FxHashMap<Variable, Value>,
    log: Vec<(Variable, Option<Value>)>,
}

impl Contents {
    pub fn get(&self, variable: Variable) -> Option<Value> {
        self.known.get(&variable).copied()
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.log
            .push((variable, self.known.insert(variable, value)));
    }

    /// Forgets the variables that `block` assigns.
    pub fn forget_assigned(&mut self, block: &[Stmt]) {
        walk(block, &mut |stmt| {
            let set = stmt.item().filter(|_| matches!(stmt, Stmt::Set { .. }));
            for item in set.into_iter().chain(stmt.sums()) {
                if let Some(old) = self.known.remove(&item.variable) {
                    self.log.push((item.variable, Some(old)));
                }
            }
        });
    }

    pub fn mark(&self) -> usize {
        self.log.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        for (variable, old) in self.log.drain(mark..).rev() {
            match old {
                Some(old) => self.known.insert(variable, old),
                None => self.known.remove(&variable),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{kernel, param};

    #[test]
    fn an_array_is_split_only_if_every_index_is_constant() {
        let mut ir = kernel();
        let i = param(&mut ir, "i", Type::U32);
        let [one, two] = [1, 2].map(|index| ir.u32(index));
        for (name, indices) in [("fixed", [one, two]), ("free", [one, i])] {
            let variable = ir.variable(name, Type::U32, &[4]);
            for index in indices {
                let item = ir.item(variable, index);
                ir.get_item(item);
            }
        }
        let text = split_arrays(ir.finish()).to_string();
        assert!(
            text.contains("var fixed.0: u32\nvar fixed.1: u32\nvar free.2: [u32; 4]\n"),
            "{text}"
        );
    }

    #[test]
    fn only_a_variable_that_shrinks_has_a_ceiling() {
        let mut ir = kernel();
        let start = ir.u32(32);
        let [shrinking, growing] = [BinaryOp::Div, BinaryOp::Mul].map(|op| {
            let variable = ir.variable("stride", Type::U32, &[]);
            ir.set(variable, start);
            let old = ir.get(variable);
            let new = ir.with_constant(op, old, 2);
            ir.set(variable, new);
            variable
        });
        let found = ceilings(&ir.finish());
        assert_eq!(
            (found.get(&shrinking), found.get(&growing)),
            (Some(&32), None)
        );
    }
}
