//! Makes open-ended loops end when going on has no point.
//!
//! A loop is left after a fault, since the zero that a failed read gives could keep
//! `while x[i] != 5` going for ever. And a loop that evidently can't end is a fault itself, since
//! one driver would hang on it and another drop it.

use super::rewrite::Rewriter;
use super::uniformity::{self, Spread};
use crate::ir::{
    Access, Address, AtomicOp, BinaryOp, Block, Builder, Label, Memory, MemoryInfo, Program, Reach,
    Site, SiteKind, Space, Stmt, SubgroupOp, Type, Value, any, walk,
};

pub fn end_loops_after_faults(program: Program) -> Program {
    if !program.any(|stmt| matches!(stmt, Stmt::Loop { count: None, .. })) {
        return program;
    }
    let program = fault_endless_loops(program);
    if !program.can_fault() {
        return program;
    }
    // Votes cost barriers, so first each invocation leaves by itself wherever a loop has none.
    let alone = add_exits(program.clone(), |_, body| {
        if any(body, &Stmt::is_workgroup_barrier) {
            Spread::Uniform
        } else {
            Spread::BetweenInvocations
        }
    });
    if uniformity::analyse(&alone).check(&alone).is_ok() {
        return alone;
    }
    // Those who went through a loop together must also leave it together.
    let before = uniformity::analyse(&program);
    add_exits(program, |label, _| before.of_loop(label))
}

/// Whether a second turn means that there is no last.
fn is_endless(program: &Program, label: Label, body: &Block) -> bool {
    let mut inner = Vec::new();
    let mut can_leave = false;
    let mut repeats = !body.last().is_some_and(Stmt::diverges);
    let mut changes = false;
    walk(body, &mut |stmt| match stmt {
        Stmt::Loop { label, .. } | Stmt::Scope { label, .. } => inner.push(*label),
        Stmt::Continue(to) if *to == label => repeats = true,
        Stmt::Break(to) | Stmt::Continue(to) => can_leave |= !inner.contains(to),
        Stmt::Check { .. } => can_leave = true,
        Stmt::Load { access, .. } => changes |= program[access.memory].space != Space::Input,
        Stmt::Let(_)
        | Stmt::Get { .. }
        | Stmt::If { .. }
        | Stmt::Assume(_)
        | Stmt::Print { .. } => {}
        _ => changes = true,
    });
    repeats && !(can_leave && changes)
}

/// All that a target needs which stops at a failed check.
pub fn fault_endless_loops(program: Program) -> Program {
    let (rewriter, body) = Rewriter::new(program);
    rewriter.run(body, |rewriter, mut stmt| {
        let ir = &mut rewriter.ir;
        if let Stmt::Loop {
            label,
            site,
            count: None,
            body,
        } = &mut stmt
            && is_endless(&ir.program, *label, body)
        {
            let site = ir.site(ir.program[*site].location, SiteKind::Endless);
            let is_first = ir.variable("is_first_turn", Type::BOOL, &[]);
            let [no, yes] = [false, true].map(|truth| ir.bool(truth));
            ir.set(is_first, yes);
            let test = ir.block(|ir| {
                let ok = ir.get(is_first);
                let zero = ir.u32(0);
                ir.check(ok, zero, zero, site);
                ir.set(is_first, no);
            });
            body.splice(0..0, test);
        }
        rewriter.keep(stmt);
    })
}

/// Starts each open loop with a way out, which those who are `together` take as one.
fn add_exits(program: Program, together: impl Fn(Label, &Block) -> Spread) -> Program {
    let mut voters = None;
    walk(&program.body, &mut |stmt| {
        if let Stmt::Loop {
            label,
            site,
            count: None,
            body,
        } = stmt
            && together(*label, body) == Spread::Uniform
        {
            voters = Some(*site);
        }
    });
    let (mut rewriter, body) = Rewriter::new(program);
    let flag = voters.map(|site| {
        let ir = &mut rewriter.ir;
        let flag = ir.memory(MemoryInfo::shared_word("any_fault"));
        let everyone = ir.bool(true);
        update(ir, flag, everyone, site, AtomicOp::Swap, 0);
        ir.push(Stmt::Barrier {
            reach: Reach::Workgroup,
            site,
        });
        flag
    });
    rewriter.run(body, |rewriter, mut stmt| {
        if let Stmt::Loop {
            label,
            site,
            count: None,
            body,
        } = &mut stmt
        {
            let spread = together(*label, body);
            let exit = rewriter.ir.block(|ir| {
                let faulted = any_faulted(ir, spread, flag, *site);
                ir.when(faulted, |ir| ir.push(Stmt::Break(*label)));
            });
            body.splice(0..0, exit);
        }
        rewriter.keep(stmt);
    })
}

/// Whether this invocation has faulted, or any other that it keeps step with.
fn any_faulted(ir: &mut Builder, spread: Spread, flag: Option<Memory>, site: Site) -> Value {
    let mine = ir.fresh(Type::BOOL);
    ir.push(Stmt::Faulted { result: mine });
    match (spread, flag) {
        (Spread::Uniform, Some(memory)) => {
            update(ir, memory, mine, site, AtomicOp::Update(BinaryOp::Or), 1);
            let result = ir.fresh(Type::U32);
            ir.push(Stmt::UniformLoad {
                result,
                memory,
                site,
            });
            ir.with_constant(BinaryOp::Eq, result, 1)
        }
        (Spread::BetweenSubgroups, _) => {
            let result = ir.fresh(Type::BOOL);
            ir.push(Stmt::Subgroup {
                result,
                op: SubgroupOp::Reduce(BinaryOp::Or),
                value: mine,
                lane: mine,
            });
            result
        }
        _ => mine,
    }
}

fn update(ir: &mut Builder, memory: Memory, guard: Value, site: Site, op: AtomicOp, bits: u32) {
    let access = Access {
        memory,
        address: Address::Flat(ir.u32(0)),
        guard,
        site,
    };
    let result = ir.fresh(Type::U32);
    let operand = ir.u32(bits);
    ir.push(Stmt::Atomic {
        result,
        op,
        access,
        operand,
        expected: operand,
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{SITE, barrier, check_below, count, kernel, open_loop, param};
    use crate::ir::{Builtin, verify};

    /// Counts up to `limit` in a loop where only some invocations fault, and then goes on with
    /// what `after` builds from the count.
    fn counting(limit: Option<Builtin>, after: impl FnOnce(&mut Builder, Value)) -> Program {
        let mut ir = kernel();
        let n = param(&mut ir, "n", Type::U32);
        let limit = limit.map_or(n, |builtin| ir.builtin(builtin));
        let turns = ir.variable("turns", Type::U32, &[]);
        open_loop(&mut ir, |ir, leave| {
            let old = ir.get(turns);
            let is_done = ir.binary(BinaryOp::Le, limit, old);
            ir.when(is_done, |ir| ir.push(leave));
            let me = ir.builtin(Builtin::LocalId);
            check_below(ir, me, n);
            let new = ir.with_constant(BinaryOp::Add, old, 1);
            ir.set(turns, new);
        });
        let turns = ir.get(turns);
        after(&mut ir, turns);
        let program = end_loops_after_faults(ir.finish());
        verify::structure(&program).unwrap();
        uniformity::analyse(&program).check(&program).unwrap();
        program
    }

    fn votes(program: &Program) -> [usize; 2] {
        [
            count(program, |stmt| matches!(stmt, Stmt::UniformLoad { .. })),
            count(program, |stmt| matches!(stmt, Stmt::Subgroup { .. })),
        ]
    }

    #[test]
    fn a_loop_votes_only_if_a_barrier_depends_on_it() {
        assert_eq!(
            votes(&counting(None, |ir, _| barrier(ir, Reach::Workgroup))),
            [0, 0]
        );
        let repeated = |reach| {
            move |ir: &mut Builder, turns| ir.repeat(turns, SITE, |ir, _| barrier(ir, reach))
        };
        assert_eq!(votes(&counting(None, repeated(Reach::Workgroup))), [1, 0]);
        assert_eq!(
            votes(&counting(
                Some(Builtin::SubgroupId { below: 2 }),
                repeated(Reach::Subgroup)
            )),
            [0, 1]
        );
    }

    #[test]
    fn a_loop_that_changes_nothing_can_fault_unless_it_never_repeats() {
        let can_fault = |always_leaves: bool| {
            let mut ir = kernel();
            let n = param(&mut ir, "n", Type::U32);
            let condition = if always_leaves {
                ir.bool(true)
            } else {
                ir.with_constant(BinaryOp::Eq, n, 0)
            };
            open_loop(&mut ir, |ir, leave| ir.when(condition, |ir| ir.push(leave)));
            end_loops_after_faults(ir.finish()).can_fault()
        };
        assert!(can_fault(false) && !can_fault(true));
    }
}
