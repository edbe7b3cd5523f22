//! Gives each value a row of registers, reusing rows so that a workgroup stays in the cache.

use crate::ir::{Program, Type, Value, walk};
use crate::passes::lifetimes::lifetimes;

/// What a row holds.
#[derive(Clone, Copy)]
pub enum Row {
    /// A word for each invocation.
    Words,
    /// Each invocation's low word, and after them all the high ones.
    Pairs,
    /// A matrix for each subgroup.
    Fragments,
}

impl Row {
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::Fragment(_) => Self::Fragments,
            _ if ty.is_long() => Self::Pairs,
            _ => Self::Words,
        }
    }
}

pub struct Registers {
    /// The row of each value.
    pub rows: Vec<u32>,
    pub kinds: Vec<Row>,
    /// The values that are in use and that no statement defines.
    pub leaves: Vec<Value>,
}

impl Registers {
    pub fn new(program: &Program) -> Self {
        let lifetimes = lifetimes(program);
        let mut registers = Self {
            rows: vec![0; program.values.len()],
            kinds: Vec::new(),
            leaves: Vec::new(),
        };
        let mut free: [Vec<u32>; 3] = Default::default();
        for value in (0..program.values.len() as u32).map(Value) {
            if program[value].op.is_leaf() && lifetimes[value.index()].uses > 0 {
                registers.assign(program, value, &mut free);
                registers.leaves.push(value);
            }
        }
        let mut expiring = std::collections::BinaryHeap::new();
        let mut position = 0;
        walk(&program.body, &mut |stmt| {
            position += 1;
            for &value in stmt.results() {
                let row = registers.assign(program, value, &mut free);
                expiring.push((
                    std::cmp::Reverse(lifetimes[value.index()].needed_until),
                    row,
                ));
            }
            // Freed only now, so that a result never shares a row with its own operands.
            while let Some(&(std::cmp::Reverse(end), row)) = expiring.peek()
                && end <= position
            {
                expiring.pop();
                free[registers.kinds[row as usize] as usize].push(row);
            }
        });
        registers
    }

    fn assign(&mut self, program: &Program, value: Value, free: &mut [Vec<u32>; 3]) -> u32 {
        let kind = Row::of(program[value].ty);
        let row = free[kind as usize].pop().unwrap_or_else(|| {
            self.kinds.push(kind);
            self.kinds.len() as u32 - 1
        });
        self.rows[value.index()] = row;
        row
    }
}
