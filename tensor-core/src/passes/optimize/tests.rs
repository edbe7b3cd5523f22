//! The bounds prover: what it proves, and that it proves nothing false.

use super::PASSES;
use super::ranges::Ranges;
use crate::element::ElementType;
use crate::ir::testing::{SITE, check_below, count, kernel, open_loop, output, param};
use crate::ir::{BinaryOp, Builder, Builtin, Formula, Program, Stmt, Type, Value, verify};

use BinaryOp::*;

fn optimized(mut program: Program) -> Program {
    for (_, pass) in PASSES {
        program = pass(program);
        verify::structure(&program).unwrap();
    }
    program
}

/// Whether every check goes from a kernel with the parameters `i` and `n`, an extent.
fn is_proven(build: impl FnOnce(&mut Builder, Value, Value)) -> bool {
    let mut ir = kernel();
    let i = param(&mut ir, "i", Type::U32);
    let n = param(&mut ir, "n", Type::U32);
    ir.program.params[1].max = i32::MAX.cast_unsigned();
    build(&mut ir, i, n);
    let program = ir.finish();
    assert!(program.can_fault());
    !optimized(program).can_fault()
}

#[test]
fn a_branch_proves_what_it_tests_and_no_more() {
    let with = |comparison| {
        is_proven(|ir, i, n| {
            let inside = ir.binary(comparison, i, n);
            ir.when(inside, |ir| check_below(ir, i, n));
        })
    };
    assert!(with(Lt) && !with(Le));
}

#[test]
fn a_sum_that_may_wrap_says_nothing_of_its_parts() {
    let with_most = |most| {
        is_proven(|ir, i, n| {
            ir.program.params[0].max = most;
            let next = ir.with_constant(Add, i, 1);
            let inside = ir.binary(Lt, next, n);
            ir.when(inside, |ir| check_below(ir, i, n));
        })
    };
    assert!(with_most(u32::MAX - 1) && !with_most(u32::MAX));
}

#[test]
fn a_counter_of_whole_lines_keeps_every_lane_inside() {
    let with_lane = |lane| {
        is_proven(|ir, _, n| {
            let lines = ir.with_constant(Div, n, 4);
            let lane = ir.u32(lane);
            ir.repeat(lines, SITE, |ir, line| {
                let index = ir.scaled_add(line, 4, lane);
                check_below(ir, index, n);
            });
        })
    };
    assert!(with_lane(3) && !with_lane(4));
}

#[test]
fn an_invocation_lies_inside_its_workgroup() {
    let with_len = |len| {
        is_proven(|ir, _, _| {
            let me = ir.builtin(Builtin::LocalId);
            let len = ir.u32(len);
            check_below(ir, me, len);
        })
    };
    assert!(with_len(64) && !with_len(63));
}

#[test]
fn a_jump_proves_what_follows_and_an_endless_loop_does_not() {
    let after = |jumps: bool| {
        is_proven(|ir, i, n| {
            let label = ir.label();
            let body = ir.block(|ir| {
                let outside = ir.binary(Le, n, i);
                ir.when(outside, |ir| {
                    if jumps {
                        ir.push(Stmt::Break(label))
                    } else {
                        open_loop(ir, |_, _| {})
                    }
                });
                check_below(ir, i, n);
            });
            ir.push(Stmt::Scope { label, body });
        })
    };
    assert!(after(true) && !after(false));
}

#[test]
fn one_check_does_not_prove_the_next() {
    let mut ir = kernel();
    let i = param(&mut ir, "i", Type::U32);
    let len = ir.u32(4);
    check_below(&mut ir, i, len);
    check_below(&mut ir, i, len);
    assert_eq!(
        count(&optimized(ir.finish()), |stmt| matches!(
            stmt,
            Stmt::Check { .. }
        )),
        2
    );
}

#[test]
fn a_variable_is_forgotten_in_a_loop_that_assigns_it() {
    let with_step = |op| {
        is_proven(|ir, _, n| {
            let variable = ir.variable("stride", Type::U32, &[]);
            let [start, len] = [8, 9].map(|number| ir.u32(number));
            ir.set(variable, start);
            ir.repeat(n, SITE, |ir, _| {
                let old = ir.get(variable);
                check_below(ir, old, len);
                let new = ir.with_constant(op, old, 2);
                ir.set(variable, new);
            });
        })
    };
    assert!(with_step(Div) && !with_step(Add));
}

#[test]
fn lines_may_stay_whole() {
    let mut ir = kernel();
    let i = param(&mut ir, "i", Type::U32);
    let line = ir.join(&[i, i]);
    let capped = ir.with_constant(Min, line, 7);
    let small = ir.with_constant(Lt, capped, 3);
    let bytes = ir.cast(small, ElementType::U8);
    output(&mut ir, bytes);
    assert!(optimized(ir.finish()).to_string().contains("u8x2 = cast"));
}

/// Random comparisons are decided under a random fact, and tried on numbers at the edges.
#[test]
fn whatever_is_decided_is_true() {
    const EDGES: [u32; 12] = [
        0,
        1,
        2,
        3,
        4,
        7,
        8,
        31,
        0x7fff_ffff,
        0x8000_0000,
        u32::MAX - 1,
        u32::MAX,
    ];
    let mut state = 1u64;
    let mut below = move |bound: usize| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let mut decided = 0;
    for _ in 0..1500 {
        let mut ir = kernel();
        let mut values = Vec::from(["a", "b"].map(|name| param(&mut ir, name, Type::U32)));
        for _ in 0..5 {
            let element = [ElementType::U32, ElementType::U32, ElementType::I32][below(3)];
            let op = [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max][below(12)];
            let left = ir.cast(values[below(values.len())], element);
            let right = if below(2) == 0 {
                ir.u32(EDGES[below(12)])
            } else {
                values[below(values.len())]
            };
            let right = ir.cast(right, op.right(ir.ty(left)).element());
            let right = match op {
                Shl | Shr => ir.with_constant(And, right, 31),
                Div | Rem => ir.with_constant(Max, right, 1),
                _ => right,
            };
            values.push(ir.binary(op, left, right));
        }
        let [fact, goal] = [(); 2].map(|()| {
            let left = values[below(values.len())];
            let right = ir.cast(values[below(values.len())], ir.ty(left).element());
            ir.binary([Lt, Le, Eq][below(3)], left, right)
        });
        let premise = below(2) == 0;
        let mut ranges = Ranges::default();
        ranges.assume(&ir.program, fact, premise);
        let Some(truth) = ranges.decide(&ir.program, goal) else {
            continue;
        };
        decided += 1;
        let [fact, goal] = [fact, goal].map(|value| Formula::of(&ir.program, value).unwrap());
        for words in EDGES.iter().flat_map(|&a| EDGES.map(|b| [a, b])) {
            assert!(
                fact.holds(&words) != premise || goal.holds(&words) == truth,
                "for {words:?} in\n{}",
                ir.finish()
            );
        }
    }
    assert!(decided > 150, "only {decided} were decided");
}
