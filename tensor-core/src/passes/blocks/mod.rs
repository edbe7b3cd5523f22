//! Lowers what a workgroup does with whole blocks to what each of its invocations does.
//!
//! | Step | Decides |
//! | --- | --- |
//! | [`addends`] | Which sums a `dot` accumulates into directly. |
//! | [`settled`] | Which variables never change, as the lengths of an accumulator don't. |
//! | [`placement`] | Which blocks are held in registers, and which are computed where they are used. |
//! | [`gathers`] | Which `from_fn`s pick whole runs of a tensor. |
//! | [`scaling`] | Which products reach a softmax in one multiply-add. |
//! | [`borrows`] | Which blocks are read from their variables without a copy. |
//! | [`layout`] | Which invocation holds which element. |
//! | [`dot`] | Which instructions compute each product. |
//! | [`streams`] | Where the target has a pipeline, who fetches the factors, and how far ahead. It takes the place of `dot`. |
//! | [`emitter`] | The scalar code. In [`dot`], [`reduce`] and [`staging`], invocations exchange elements. |
//!
//! Scalars are the same throughout the workgroup, so a barrier may stand wherever a block's
//! statement does. The result is a fresh program: every access is guarded, and only the optimiser
//! removes guards.

mod addends;
mod borrows;
mod dot;
mod elements;
mod emitter;
mod gathers;
mod layout;
mod placement;
mod reduce;
mod scalars;
mod scaling;
mod scratch;
mod settled;
mod staging;
mod streams;
mod strips;
mod tensors;
#[cfg(test)]
mod testing;

use std::cell::LazyCell;

use crate::ir::{Program, Target};
pub use addends::fuse as fuse_addends;
use emitter::{Analyses, Emitter, Limits};
use layout::{Demands, Layouts};
use placement::Placements;
use streams::{Obstacle, Plan, Routes};

/// The most elements of a block that an invocation keeps in registers, from the fastest code to the
/// shortest. It goes through more than that in loops over arrays.
const REGISTERS: [u32; 4] = [128, 32, 8, 1];
/// More statements than this cost more time to compile than their registers save.
const MOST_STATEMENTS: u32 = 1 << 14;

/// The program's lowerings, from the fastest to the shortest. There is always one. Later passes may
/// make one too long for the target, so the caller chooses.
pub fn lowerings<'a>(
    program: &'a mut Program,
    target: &'a Target,
) -> impl Iterator<Item = Program> + 'a {
    fuse_addends(program);
    let program = &*program;
    let lanes = shuffle_lanes(program, target);
    let limits = move |registers| Limits {
        registers,
        statements: match registers {
            1 => usize::MAX,
            _ => target.operations.min(MOST_STATEMENTS) as usize,
        },
        lanes,
    };
    let streamed = analyse_pipeline(program, target);
    let obstacle = streamed.as_ref().map(|streamed| match streamed {
        Ok(_) => "its code would be too long".to_owned(),
        Err(obstacle) => obstacle.to_string(),
    });
    let streamed = streamed.and_then(|analyses| {
        Emitter::new(program, target, &analyses.ok()?, limits(REGISTERS[0])).run()
    });
    let analyses = LazyCell::new(move || analyse(program, lanes));
    let plain = REGISTERS.into_iter().filter_map(move |registers| {
        let mut lowered = Emitter::new(program, target, &analyses, limits(registers)).run()?;
        let note = obstacle
            .iter()
            .map(|obstacle| format!("no pipeline, since {obstacle}"));
        lowered.choices.splice(0..0, note);
        Some(lowered)
    });
    streamed.into_iter().chain(plain)
}

fn analyse(program: &Program, lanes: u32) -> Analyses<'_> {
    let settled = settled::variables(program);
    let placements = Placements::new(program, &settled);
    let demands = Demands::none(program);
    Analyses {
        layouts: Layouts::choose(program, &placements, lanes, &demands),
        settled,
        placements,
        plan: Plan::default(),
    }
}

/// `None` if the target has no pipeline, or the program no use for one.
fn analyse_pipeline<'a>(
    program: &'a Program,
    target: &Target,
) -> Option<Result<Analyses<'a>, Obstacle>> {
    let pipeline = target.pipeline?;
    let settled = settled::variables(program);
    let placements = Placements::new(program, &settled);
    Some(
        Routes::find(program, &placements, pipeline)?.and_then(|routes| {
            let layouts = Layouts::choose(program, &placements, streams::LANES, &routes.demands());
            Ok(Analyses {
                plan: Plan::new(program, target, &placements, &layouts, routes)?,
                layouts,
                settled,
                placements,
            })
        }),
    )
}

/// How many neighbouring invocations can exchange values by shuffles.
fn shuffle_lanes(program: &Program, target: &Target) -> u32 {
    let (least, greatest) = target.subgroup_sizes;
    if least == greatest && program.workgroup_size.is_multiple_of(least) {
        least
    } else {
        1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType::{F16, F32, I64};
    use crate::ir::testing::{count, kernel};
    use crate::ir::{BinaryOp, Builder, Space, Stmt, Type, Value, any, verify};
    use testing::{binary, gathered, load, product, row_sums, store};

    fn lowered(mut program: Program, target: &Target) -> Program {
        verify::structure(&program).unwrap();
        let program = lowerings(&mut program, target).next().unwrap();
        verify::structure(&program)
            .and_then(|()| verify::guards(&program))
            .unwrap();
        assert_eq!(count(&program, |stmt| stmt.uses_blocks(&program)), 0);
        program
    }

    #[test]
    fn the_largest_blocks_fit_the_smallest_device() {
        for sizes in [
            [256, 256, 256],
            [1, 1, 65_536],
            [65_536, 1, 1],
            [1, 65_536, 1],
        ] {
            let mut ir = kernel();
            let result = product(&mut ir, F16, sizes);
            let sums = row_sums(&mut ir, result);
            store(&mut ir, sums);
            let bytes = lowered(ir.finish(), &Target::PORTABLE).shared_bytes();
            assert!(
                bytes <= Target::PORTABLE.shared_bytes.into(),
                "{sizes:?} takes {bytes}"
            );
        }
    }

    #[test]
    fn code_that_would_be_too_long_becomes_loops() {
        let loops = [u32::MAX, 50].map(|operations| {
            let mut ir = kernel();
            let x = load(&mut ir, F32, [16, 64]);
            let square = binary(&mut ir, BinaryOp::Mul, x, x);
            store(&mut ir, square);
            let program = lowered(
                ir.finish(),
                &Target {
                    operations,
                    ..Target::PORTABLE
                },
            );
            count(&program, |stmt| matches!(stmt, Stmt::Loop { .. })) > 0
        });
        assert_eq!(loops, [false, true]);
    }

    #[test]
    fn so_does_code_that_only_later_passes_make_too_long() {
        let mut ir = kernel();
        let x = load(&mut ir, I64, [16, 64]);
        let square = binary(&mut ir, BinaryOp::Mul, x, x);
        store(&mut ir, square);
        let program = Program {
            is_blockwise: true,
            ..ir.finish()
        };
        let operations = |operations| {
            let target = Target {
                operations,
                ..Target::PORTABLE
            };
            crate::passes::run(program.clone(), &target, true)
                .unwrap()
                .operations()
        };
        let limit = operations(u32::MAX) as u32 - 1;
        let target = Target {
            operations: limit,
            ..Target::PORTABLE
        };
        assert_eq!(
            lowerings(&mut program.clone(), &target).count(),
            REGISTERS.len()
        );
        assert!(operations(limit) <= limit.into());
    }

    #[test]
    fn a_reduction_within_a_subgroup_needs_no_barrier() {
        let barriers = [(32, 32), (8, 32)].map(|subgroup_sizes| {
            let mut ir = kernel();
            let x = load(&mut ir, F32, [2, 512]);
            let sums = row_sums(&mut ir, x);
            store(&mut ir, sums);
            let program = lowered(
                ir.finish(),
                &Target {
                    subgroup_sizes,
                    ..Target::PORTABLE
                },
            );
            count(&program, Stmt::is_workgroup_barrier) > 0
        });
        assert_eq!(barriers, [false, true]);
    }

    #[test]
    fn a_gather_is_loaded_in_runs_only_if_they_are_aligned() {
        type Pick = fn(&mut Builder, [Value; 2]) -> [Value; 2];
        let picks: [Pick; 3] = [
            |ir, [i, j]| [ir.with_constant(BinaryOp::Xor, i, 5), j],
            |ir, [i, j]| [j, ir.with_constant(BinaryOp::Add, i, 16)],
            |ir, [i, j]| [i, ir.with_constant(BinaryOp::Add, j, 1)],
        ];
        let has_single_loads = picks.map(|pick| {
            let mut ir = kernel();
            let left = gathered(&mut ir, F16, [32, 32], pick);
            let right = load(&mut ir, F16, [32, 32]);
            let result = testing::dot(&mut ir, [left, right]);
            store(&mut ir, result);
            let program = lowered(ir.finish(), &Target::PORTABLE);
            any(&program.body, &|stmt| {
                matches!(stmt, Stmt::Load { results, access }
                    if program[access.memory].space == Space::Input
                        && program[results[0]].ty == Type::Scalar(F16))
            })
        });
        assert_eq!(has_single_loads, [false, false, true]);
    }

    #[test]
    fn the_verifier_refuses_blocks_whose_sizes_disagree() {
        let is_valid = |sizes, combine: fn(&mut _, _, _) -> _| {
            let mut ir = kernel();
            let [left, right] = [[4, 8], sizes].map(|sizes| load(&mut ir, F32, sizes));
            combine(&mut ir, left, right);
            verify::structure(&ir.finish()).is_ok()
        };
        let add = |ir: &mut _, left, right| binary(ir, BinaryOp::Add, left, right);
        let dot = |ir: &mut _, left, right| testing::dot(ir, [left, right]);
        assert!(is_valid([4, 1], add) && !is_valid([4, 2], add));
        assert!(is_valid([8, 3], dot) && !is_valid([4, 3], dot));
        assert!(!is_valid([8, 16_384], dot), "a block is over the limit");
    }
}
