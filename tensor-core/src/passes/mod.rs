//! Analyses and transformations of the IR. None knows which back end it works for.

mod addresses;
mod blocks;
pub mod dry_run;
mod hoist;
pub mod lifetimes;
mod lines;
mod long;
pub mod maths;
pub mod nesting;
mod optimize;
pub mod overwrite;
pub mod rewrite;
mod termination;
pub mod undefined;
pub mod uniformity;
mod widen;

pub use long::uses_f64;
pub use optimize::remove_dead_code;

use crate::error::{Error, Location, Result};
use crate::ir::verify::{self, Invalid};
use crate::ir::{Program, Target, Verified};

type Pass = fn(Program) -> Program;

/// What makes registers and flat addresses of a fresh program, as every back end so far needs.
const LOWERING: [(&str, Pass); 4] = [
    ("lowering lines", lines::to_scalars),
    ("widening numbers", widen::to_registers),
    ("expanding 64-bit operations", long::expand),
    ("flattening addresses", addresses::flatten),
];

/// For a target without 64-bit registers.
const PAIRING: [(&str, Pass); 1] = [("splitting 64-bit integers", long::to_pairs)];

/// Checks a fresh program, and readies it for a back end.
pub fn run(mut program: Program, target: &Target, optimize: bool) -> Result<Verified> {
    check_fresh(&program, "reading the source")?;
    if !program.is_blockwise {
        return ready(program, target, optimize);
    }
    if target.runs_blocks {
        blocks::fuse_addends(&mut program);
        let choice = "blocks stay whole, and their elements are the lanes of the CPU's vectors";
        program.choices.push(choice.to_owned());
        let program = lowered(program, target, optimize)?;
        return verified(termination::fault_endless_loops(program));
    }
    let mut shortest = None;
    // Tensor cores sum in registers, and only the optimiser makes those of arrays.
    let for_blocks = Target {
        pipeline: target.pipeline.filter(|_| optimize),
        ..*target
    };
    for lowering in blocks::lowerings(&mut program, &for_blocks) {
        check_fresh(&lowering, "lowering blocks")?;
        let readied = shortest.insert(ready(lowering, target, optimize)?);
        if !optimize || readied.operations() <= u64::from(target.operations) {
            break;
        }
    }
    let none = || Invalid("there is no lowering".into());
    shortest.ok_or_else(|| bug(program.name, "lowering blocks", none()))
}

fn check_fresh(program: &Program, step: &str) -> Result<()> {
    verify::structure(program)
        .and_then(|()| verify::guards(program))
        .map_err(|invalid| bug(program.name, step, invalid))
}

/// For a fresh program without blocks.
fn ready(mut program: Program, target: &Target, optimize: bool) -> Result<Verified> {
    uniformity::analyse(&program).check(&program)?;
    program = lowered(program, target, optimize)?;
    if program.streams.is_some() {
        program = hoist::divisions(program);
    }
    let program = termination::end_loops_after_faults(program);
    uniformity::analyse(&program).check(&program)?;
    verified(program)
}

/// With registers and flat addresses.
fn lowered(mut program: Program, target: &Target, optimize: bool) -> Result<Program> {
    let kernel = program.name;
    program = long::check_features(program, target)?;
    let pairing = if long::needs_pairs(&program, target) {
        &PAIRING[..]
    } else {
        &[]
    };
    let optimization = if optimize { &optimize::PASSES[..] } else { &[] };
    for (name, pass) in LOWERING.iter().chain(pairing).chain(optimization) {
        program = pass(program);
        if cfg!(debug_assertions) {
            verify::structure(&program).map_err(|invalid| bug(kernel, name, invalid))?;
        }
    }
    Ok(program)
}

/// For a program that the last pass has left, a back end's own included.
pub fn verified(program: Program) -> Result<Verified> {
    let kernel = program.name;
    Verified::new(program).map_err(|invalid| bug(kernel, "its last pass", invalid))
}

#[cold]
fn bug(kernel: &'static str, step: &str, Invalid(problem): Invalid) -> Error {
    Error::InvalidKernel {
        kernel,
        location: Location {
            file: file!(),
            line: line!(),
        },
        problem: format!("the compiler went wrong in {step}: {problem}"),
        fix: "report this as a bug in tensor-core",
    }
}
