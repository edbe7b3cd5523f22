//! Checks the invariants that keep a kernel in bounds. Drivers are told not to check.
//!
//! | Check | Holds for | Says |
//! | --- | --- | --- |
//! | [`structure`] | Every program | Values are defined before use and well typed, jumps land, inputs stay unwritten, and constant indices are in range. |
//! | [`guards`] | A fresh program | Every index, divisor and shift count is guarded. Only a proof may take a guard away later. |
//! | [`Verified::new`] | What a back end gets | The structure, and that no line, narrow number or per-axis index is left, nor a block in a program that has been lowered. |

mod blockwise;
mod guards;
#[cfg(test)]
mod tests;
mod types;

use std::ops::Deref;

pub use guards::guards;

use super::{Address, Block, BlockOp, Label, Op, Program, Space, Stmt, Value, walk};

/// The invariant that a program breaks. It is our own mistake, never the user's.
#[derive(Debug)]
pub struct Invalid(pub String);

type Outcome = Result<(), Invalid>;

fn require(holds: bool, invariant: &str, culprit: &impl std::fmt::Debug) -> Outcome {
    if holds {
        Ok(())
    } else {
        Err(Invalid(format!(
            "{invariant}, but this is not so for {culprit:?}"
        )))
    }
}

/// A program that a back end may run.
#[derive(Debug)]
pub struct Verified(Program);

impl Verified {
    pub fn new(program: Program) -> Result<Self, Invalid> {
        structure(&program)?;
        let mut outcome = Ok(());
        walk(&program.body, &mut |stmt| {
            if outcome.is_ok() && !is_lowered(&program, stmt) {
                outcome = require(false, "a back end gets registers and flat addresses", stmt);
            }
        });
        outcome.map(|()| Self(program))
    }
}

impl Deref for Verified {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.0
    }
}

fn is_lowered(program: &Program, stmt: &Stmt) -> bool {
    let is_register = |value: Value| !program[value].ty.is_line() && !program[value].ty.is_narrow();
    let is_misplaced = match stmt {
        Stmt::View(_) => true,
        Stmt::Blockwise(own) if own.region().is_some_and(|own| own.strides.is_none()) => true,
        _ => stmt.uses_blocks(program) && !program.is_blockwise,
    };
    let mut holds = !is_misplaced
        && !stmt
            .sums()
            .iter()
            .any(|sum| program[sum.variable].is_array())
        && stmt.results().iter().copied().all(is_register);
    stmt.operands(program, |value| holds &= is_register(value));
    let address = stmt
        .access()
        .map(|access| &access.address)
        .or(stmt.item().map(|item| &item.address));
    holds && !matches!(address, Some(Address::Axes(_)))
}

#[derive(Clone, Copy, PartialEq)]
enum Definition {
    Missing,
    Visible,
    OutOfScope,
}

struct Structure<'a> {
    program: &'a Program,
    definitions: Vec<Definition>,
    /// The loops and scopes around the current statement, and whether each is a loop.
    enclosing: Vec<(Label, bool)>,
}

pub fn structure(program: &Program) -> Outcome {
    let definitions = vec![Definition::Missing; program.values.len()];
    Structure {
        program,
        definitions,
        enclosing: Vec::new(),
    }
    .block(&program.body, &[])
}

impl Structure<'_> {
    /// `given` are defined on entry.
    fn block(&mut self, block: &Block, given: &[Value]) -> Outcome {
        self.define(given, false)?;
        block.iter().try_for_each(|stmt| self.statement(stmt))?;
        for value in block.iter().flat_map(Stmt::results).chain(given) {
            self.definitions[value.index()] = Definition::OutOfScope;
        }
        Ok(())
    }

    fn define(&mut self, values: &[Value], is_let: bool) -> Outcome {
        for &value in values {
            let op = self.program[value].op;
            require(
                !op.is_leaf() && is_let != (op == Op::Produced),
                "only a `Let` computes an operation",
                &op,
            )?;
            let earlier =
                std::mem::replace(&mut self.definitions[value.index()], Definition::Visible);
            require(
                earlier == Definition::Missing,
                "a value is defined once",
                &op,
            )?;
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &Stmt) -> Outcome {
        let program = self.program;
        let mut stray = None;
        stmt.operands(program, |value| {
            let is_there = if program[value].op.is_leaf() {
                types::is_well_typed(program, value)
            } else {
                self.definitions[value.index()] == Definition::Visible
            };
            stray = stray.or((!is_there).then_some(&program[value]));
        });
        require(
            stray.is_none(),
            "a value is defined wherever it is used",
            &stray,
        )?;
        types::statement(program, stmt)?;
        self.memory(stmt)?;
        match stmt {
            Stmt::If {
                then, otherwise, ..
            } => {
                self.block(then, &[])?;
                self.block(otherwise, &[])
            }
            Stmt::Loop { label, body, .. } | Stmt::Scope { label, body } => {
                self.enclosing
                    .push((*label, matches!(stmt, Stmt::Loop { .. })));
                self.block(body, stmt.results())?;
                self.enclosing.pop();
                Ok(())
            }
            Stmt::Blockwise(blockwise) => {
                if let BlockOp::Map { params, body, .. } = &blockwise.op {
                    // No jump leaves an element's code.
                    let outer = std::mem::take(&mut self.enclosing);
                    self.block(body, params)?;
                    self.enclosing = outer;
                }
                self.define(stmt.results(), false)
            }
            Stmt::Break(label) | Stmt::Continue(label) => {
                let is_break = matches!(stmt, Stmt::Break(_));
                let lands = self
                    .enclosing
                    .iter()
                    .any(|&(outer, is_loop)| outer == *label && (is_loop || is_break));
                require(lands, "a jump lies inside its target", stmt)
            }
            _ => self.define(stmt.results(), matches!(stmt, Stmt::Let(_))),
        }
    }

    fn memory(&self, stmt: &Stmt) -> Outcome {
        let program = self.program;
        let fits = |address: &Address, len: Option<u32>| match (address, len) {
            (&Address::Flat(index), Some(len)) => program
                .constant(index)
                .is_none_or(|index| index < (len / stmt.width(program)).max(1)),
            _ => true,
        };
        if let Some(item) = stmt.item() {
            require(
                fits(&item.address, Some(program[item.variable].len())),
                "a constant index is in range",
                stmt,
            )?;
            let is_guarded = program.constant(item.guard) != Some(1);
            require(
                !is_guarded || matches!(item.address, Address::Axes(_)),
                "a flat item has no guard",
                stmt,
            )?;
        }
        if let Some(access) = stmt.access() {
            let memory = &program[access.memory];
            require(
                fits(&access.address, memory.shared_len()),
                "a constant index is in range",
                stmt,
            )?;
            let is_load = matches!(stmt, Stmt::Load { .. });
            require(
                is_load || memory.space != Space::Input,
                "an input is only read",
                stmt,
            )?;
        }
        Ok(())
    }
}
