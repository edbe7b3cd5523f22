//! Gives each value a row of registers, reusing rows so that a workgroup stays in the cache.

use crate::ir::{Program, Type, Value, walk};
use crate::passes::lifetimes::lifetimes;

pub struct Registers {
    /// The row of each value.
    pub rows: Vec<u32>,
    /// For each row, whether it holds fragments.
    pub holds_fragments: Vec<bool>,
    /// The values that are in use and that no statement defines.
    pub leaves: Vec<Value>,
}

impl Registers {
    pub fn new(program: &Program) -> Self {
        let lifetimes = lifetimes(program);
        let mut registers = Self {
            rows: vec![0; program.values.len()],
            holds_fragments: Vec::new(),
            leaves: Vec::new(),
        };
        let mut free: [Vec<u32>; 2] = Default::default();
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
                free[usize::from(registers.holds_fragments[row as usize])].push(row);
            }
        });
        registers
    }

    fn assign(&mut self, program: &Program, value: Value, free: &mut [Vec<u32>; 2]) -> u32 {
        let is_fragment = matches!(program[value].ty, Type::Fragment(_));
        let row = free[usize::from(is_fragment)].pop().unwrap_or_else(|| {
            self.holds_fragments.push(is_fragment);
            self.holds_fragments.len() as u32 - 1
        });
        self.rows[value.index()] = row;
        row
    }
}
