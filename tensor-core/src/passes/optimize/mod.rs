//! Makes a program cheaper without changing what it does.

mod dead_code;
mod linear;
mod ranges;
mod simplify;
mod variables;

pub use dead_code::remove_dead_code;

use crate::ir::Program;

pub fn optimize(mut program: Program) -> Program {
    // The first round makes indices constant and removes checks. That frees arrays to be split
    // and branches to be flattened, which the second round profits from.
    for _ in 0..2 {
        variables::split_arrays(&mut program);
        program = simplify::simplify(program);
    }
    remove_dead_code(&mut program);
    program
}
