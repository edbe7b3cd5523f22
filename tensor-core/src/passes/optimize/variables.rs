//! What can be learnt about variables from all of their uses.

use rustc_hash::FxHashMap;

use crate::ir::{BinaryOp, Block, Op, Program, Stmt, Type, Value, Variable, VariableInfo, walk};

/// Turns each array that is only indexed by constants into scalars.
pub fn split_arrays(program: &mut Program) {
    let mut whole = vec![false; program.variables.len()];
    walk(&program.body, &mut |stmt| {
        if let Stmt::Get {
            variable, index, ..
        }
        | Stmt::Set {
            variable, index, ..
        } = stmt
        {
            whole[variable.index()] |=
                program[*variable].len == 1 || program.constant(*index).is_none();
        }
    });
    let mut body = std::mem::take(&mut program.body);
    rename(program, &mut body, &whole, &mut FxHashMap::default());
    program.body = body;
}

fn rename(
    program: &mut Program,
    block: &mut Block,
    whole: &[bool],
    parts: &mut FxHashMap<(Variable, Value), Variable>,
) {
    for stmt in block {
        stmt.blocks_mut()
            .for_each(|inner| rename(program, inner, whole, parts));
        if let Stmt::Get {
            variable, index, ..
        }
        | Stmt::Set {
            variable, index, ..
        } = stmt
            && !whole[variable.index()]
        {
            *variable = *parts.entry((*variable, *index)).or_insert_with(|| {
                program.variables.push(VariableInfo {
                    len: 1,
                    ..program[*variable]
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
        Stmt::Get {
            result, variable, ..
        } => drop(read_from.insert(result, variable)),
        Stmt::Set {
            variable, value, ..
        } if program[variable].ty == Type::U32 => {
            let bound = match program[value].op {
                Op::Const(bits) => Some(bits),
                Op::Binary(BinaryOp::Div | BinaryOp::Shr, old, _)
                    if read_from.get(&old) == Some(&variable) =>
                {
                    Some(0)
                }
                _ => None,
            };
            let ceiling = ceilings.entry(variable).or_insert(Some(0));
            *ceiling = ceiling.zip(bound).map(|(a, b)| a.max(b));
        }
        _ => {}
    });
    ceilings
        .into_iter()
        .filter_map(|(variable, ceiling)| Some((variable, ceiling?)))
        .collect()
}

/// The variables that `block` assigns.
pub fn assigned(block: &Block) -> Vec<Variable> {
    let mut variables = Vec::new();
    walk(block, &mut |stmt| {
        if let Stmt::Set { variable, .. } = stmt {
            variables.push(*variable);
        }
    });
    variables
}
