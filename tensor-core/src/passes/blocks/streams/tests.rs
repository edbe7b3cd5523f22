//! What is decided for small programs. Only a card can run them, so the fuzzer checks their results.

use super::routes::{Means, Route};
use super::*;
use crate::element::ElementType::{self, BF16, F16, F32};
use crate::ir::testing::{SITE, count, kernel, param};
use crate::ir::{Builder, Program, Target, verify, walk};
use crate::passes::blocks::testing::{
    add_to, binary, dot, full, gathered, load, narrowed, product, store, variable,
};
use crate::passes::blocks::{addends, analyse_pipeline, lowerings};

const HOPPER: Target = Target {
    subgroup_sizes: (32, 32),
    pipeline: Some(Pipeline::Engines),
    shared_bytes: 227 << 10,
    workgroup_size: 1024,
    ..Target::PORTABLE
};
const AMPERE: Target = Target {
    pipeline: Some(Pipeline::Copies),
    shared_bytes: 99 << 10,
    ..HOPPER
};

/// Stores the sum of what `term` gives at each turn of a loop.
fn summing(sizes: [u32; 2], mut term: impl FnMut(&mut Builder) -> Value) -> Program {
    let mut ir = kernel();
    ir.program.workgroup_size = 256;
    ir.program.is_blockwise = true;
    let zeros = full(&mut ir, sizes, 0.0);
    let sum = variable(&mut ir, zeros);
    let trips = param(&mut ir, "n", Type::U32);
    ir.repeat(trips, SITE, |ir, _| {
        let term = term(ir);
        add_to(ir, sum, term);
    });
    let total = ir.get(sum);
    let total = narrowed(&mut ir, total, F16);
    store(&mut ir, total);
    let mut program = ir.finish();
    addends::fuse(&mut program);
    program
}

fn matmul(element: ElementType, sizes @ [rows, _, columns]: [u32; 3]) -> Program {
    summing([rows, columns], |ir| product(ir, element, sizes))
}

fn plan<'a>(program: &'a Program, target: &Target) -> Result<Plan<'a>, Obstacle> {
    analyse_pipeline(program, target)
        .unwrap()
        .map(|analyses| analyses.plan)
}

/// The names of the steps in the loop that has a product.
fn steps_of_a_turn(mut program: Program, target: &Target) -> String {
    let lowered = lowerings(&mut program, target).next().unwrap();
    verify::structure(&lowered).unwrap();
    let mut turn = &Vec::new();
    walk(&lowered.body, &mut |stmt| match stmt {
        Stmt::Loop { body, .. } if body.iter().any(|stmt| !stmt.sums().is_empty()) => turn = body,
        _ => {}
    });
    let mut names = Vec::new();
    walk(turn, &mut |stmt| {
        if let Stmt::Streaming(streaming) = stmt {
            names.push(match streaming.step {
                Step::Settle(running) => format!("Settle{running}"),
                Step::Meet { waits: false, .. } => "Pass".into(),
                ref step => format!("{step:?}")
                    .chars()
                    .take_while(char::is_ascii_alphabetic)
                    .collect(),
            });
        }
    });
    names.join(" ")
}

#[test]
fn a_product_runs_on_into_the_next_turn_only_where_it_can() {
    let turn = |target| steps_of_a_turn(matmul(BF16, [128, 64, 128]), target);
    assert_eq!(turn(&HOPPER), "Wait Wait Multiply Settle1 Arrive Arrive");
    assert_eq!(turn(&AMPERE), "Wait Wait Publish Multiply Arrive Arrive");
}

#[test]
fn a_product_of_a_product_waits_for_it_and_for_its_turn() {
    let chained = summing([128, 64], |ir| {
        let scores = product(ir, F16, [128, 64, 128]);
        let weights = narrowed(ir, scores, F16);
        let values = load(ir, F16, [128, 64]);
        dot(ir, [weights, values])
    });
    assert_eq!(
        plan(&chained, &HOPPER).unwrap().routes.factors[1].1[0],
        Route::Registers
    );
    assert_eq!(
        steps_of_a_turn(chained, &HOPPER),
        "Wait Wait Multiply Pass Settle0 Arrive Arrive Arrive Wait Meet Multiply"
    );
}

#[test]
fn stages_fill_what_shared_memory_there_is() {
    for (target, sizes, groups, resident, stages) in [
        (HOPPER, [128, 64, 256], 2, 1, 4),
        (HOPPER, [192, 64, 64], 3, 1, 4),
        (HOPPER, [64, 64, 128], 1, 2, 4),
        (HOPPER, [128, 256, 128], 2, 1, 1),
        (AMPERE, [128, 64, 128], 2, 1, 3),
    ] {
        let program = matmul(F16, sizes);
        let plan = plan(&program, &target).unwrap();
        assert_eq!(
            (plan.routes.groups, plan.resident, plan.rings[0].stages),
            (groups, resident, stages),
            "{sizes:?}"
        );
        assert!(
            (plan.bytes + 1024) * resident <= target.shared_bytes + 1024,
            "{sizes:?}"
        );
        let [workers, fetchers] = plan
            .traded_registers
            .unwrap_or([plan.registers_at_start(); 2]);
        assert!((workers * groups + fetchers) * resident <= 512, "{sizes:?}");
    }
}

#[test]
fn what_rules_a_pipeline_out_is_named() {
    let mixed = summing([64, 64], |ir| {
        let [narrow, wide] = [F16, F32].map(|element| product(ir, element, [64, 16, 64]));
        binary(ir, BinaryOp::Mul, narrow, wide)
    });
    for (program, obstacle) in [
        (mixed, Obstacle::Elements),
        (matmul(F16, [64, 24, 64]), Obstacle::Sizes),
        (matmul(F16, [256, 16, 256]), Obstacle::Registers),
        (matmul(F32, [64, 1024, 64]), Obstacle::SharedMemory),
    ] {
        assert_eq!(plan(&program, &HOPPER).err(), Some(obstacle));
        let lowered = lowerings(&mut program.clone(), &HOPPER).next().unwrap();
        assert_eq!(
            count(&lowered, |stmt| matches!(stmt, Stmt::Streaming(_))),
            0
        );
        assert_eq!(lowered.choices[0], format!("no pipeline, since {obstacle}"));
    }
}

#[test]
fn a_gather_is_copied_in_runs_only_if_they_are_aligned_and_whole() {
    type Pick = fn(&mut Builder, [Value; 2]) -> [Value; 2];
    let cases: [(ElementType, Pick, _); 6] = [
        (
            F16,
            |ir, [i, j]| [ir.with_constant(BinaryOp::Xor, i, 5), j],
            Some((1, 8)),
        ),
        (
            F16,
            |ir, [i, j]| [j, ir.with_constant(BinaryOp::Add, i, 16)],
            Some((0, 8)),
        ),
        (
            F16,
            |ir, [i, j]| [i, ir.with_constant(BinaryOp::Add, j, 1)],
            None,
        ),
        (F16, |ir, [i, j]| [ir.binary(BinaryOp::Add, i, j), j], None),
        (
            F32,
            |ir, [i, j]| [i, ir.with_constant(BinaryOp::Add, j, 1)],
            Some((1, 1)),
        ),
        (
            F32,
            |ir, [i, j]| [j, ir.with_constant(BinaryOp::Mul, i, 2)],
            Some((0, 1)),
        ),
    ];
    for (number, (element, pick, expected)) in cases.into_iter().enumerate() {
        let program = summing([64, 64], |ir| {
            let factors = [
                gathered(ir, element, [64, 64], pick),
                load(ir, element, [64, 64]),
            ];
            dot(ir, factors)
        });
        let found = match plan(&program, &HOPPER).unwrap().routes.supplies[0].means {
            Means::Gather(gather) => Some((gather.along, gather.run)),
            _ => None,
        };
        assert_eq!(found, expected, "case {number}");
    }
}

#[test]
fn a_factor_whose_product_a_jump_could_skip_is_left_to_the_workers() {
    let program = summing([64, 64], |ir| {
        let label = ir.label();
        let body = ir.block(|ir| {
            let early = load(ir, F16, [64, 64]);
            let leaves = param(ir, "leaves", Type::BOOL);
            ir.when(leaves, |ir| ir.push(Stmt::Break(label)));
            let late = load(ir, F16, [64, 64]);
            let product = dot(ir, [early, late]);
            store(ir, product);
        });
        ir.push(Stmt::Scope { label, body });
        full(ir, [64, 64], 1.0)
    });
    let routes = plan(&program, &HOPPER).unwrap().routes;
    let is_staged = routes.factors[0].1.map(|route| {
        matches!(route, Route::Tile { supply, .. } if matches!(routes.supplies[supply].means, Means::Staged))
    });
    assert_eq!(is_staged, [true, false]);
}
