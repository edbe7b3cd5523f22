use smallvec::smallvec;

use super::{Effort, Launch, Outline, Report, Subject};
use crate::element::ElementType;
use crate::error::Error;
use crate::ir::testing::{SITE, barrier, buffer, check_below, flat, kernel, load, open_loop};
use crate::ir::{BinaryOp, Builder, Builtin, Memory, MemoryInfo, Reach, Space, Stmt, Type, Value};

/// A kernel with an input, and a shared array of a word for each invocation.
struct Kernel {
    ir: Builder,
    input: Memory,
    shared: Memory,
    me: Value,
    neighbour: Value,
}

impl Kernel {
    fn new() -> Self {
        let mut ir = kernel();
        let input = buffer(&mut ir, "x", ElementType::U32, Space::Input);
        let shared = ir.memory(MemoryInfo {
            space: Space::Shared { len: 64 },
            ..MemoryInfo::shared_word("s")
        });
        let me = ir.builtin(Builtin::LocalId);
        let neighbour = ir.with_constant(BinaryOp::Xor, me, 1);
        Self {
            ir,
            input,
            shared,
            me,
            neighbour,
        }
    }

    fn data(&mut self) -> Value {
        read(&mut self.ir, self.input, self.me)
    }

    fn data_condition(&mut self) -> Value {
        let data = self.data();
        self.ir.with_constant(BinaryOp::Eq, data, 0)
    }

    fn run(self) -> Report {
        Subject::new(self.ir.finish(), Outline::default(), None).run(Launch {
            words: &[],
            workgroups: 1,
            subgroup_size: 32,
            is_example: false,
            effort: Effort {
                steps: 1_000_000,
                workgroups: 1,
                deadline: None,
            },
        })
    }
}

fn read(ir: &mut Builder, memory: Memory, index: Value) -> Value {
    let access = flat(ir, memory, index);
    load(ir, access, Type::U32)
}

fn write(ir: &mut Builder, memory: Memory, index: Value) {
    let access = flat(ir, memory, index);
    let values = smallvec![index];
    ir.push(Stmt::Store { access, values });
}

fn standing(report: &Report) -> &'static str {
    match report.fault {
        Some(Error::Race { .. }) => "race",
        Some(Error::UnwrittenRead { .. }) => "unwritten",
        Some(_) => "out of range",
        None if !report.is_complete => "unfinished",
        None if report.race_doubts.0.len() + report.index_doubts.0.len() > 0 => "doubt",
        None => "proven",
    }
}

#[test]
fn only_what_is_sure_makes_a_fault_or_a_proof() {
    type Between = fn(&mut Kernel);
    let cases: [(Between, &str); 6] = [
        (|_| {}, "race"),
        (|it| barrier(&mut it.ir, Reach::Workgroup), "proven"),
        (|it| barrier(&mut it.ir, Reach::Subgroup), "proven"),
        (
            |it| {
                let condition = it.data_condition();
                it.ir.when(condition, |ir| barrier(ir, Reach::Workgroup));
            },
            "doubt",
        ),
        (
            |it| {
                barrier(&mut it.ir, Reach::Workgroup);
                let place = it.data();
                write(&mut it.ir, it.shared, place);
            },
            "doubt",
        ),
        (
            |it| {
                // Everyone comes out of this, whatever the data.
                let condition = it.data_condition();
                open_loop(&mut it.ir, |ir, leave| {
                    ir.when(condition, |ir| ir.push(leave))
                });
            },
            "race",
        ),
    ];
    for (number, (between, expected)) in cases.into_iter().enumerate() {
        let mut it = Kernel::new();
        write(&mut it.ir, it.shared, it.me);
        between(&mut it);
        read(&mut it.ir, it.shared, it.neighbour);
        assert_eq!(standing(&it.run()), expected, "case {number}");
    }
}

#[test]
fn a_write_that_data_may_skip_leaves_a_read_in_doubt() {
    let mut it = Kernel::new();
    read(&mut it.ir, it.shared, it.me);
    assert_eq!(standing(&it.run()), "unwritten");

    let mut it = Kernel::new();
    let condition = it.data_condition();
    it.ir.when(condition, |ir| write(ir, it.shared, it.me));
    read(&mut it.ir, it.shared, it.me);
    assert_eq!(standing(&it.run()), "doubt");
}

#[test]
fn nothing_is_sure_after_a_jump_that_data_may_take() {
    let mut it = Kernel::new();
    let condition = it.data_condition();
    let label = it.ir.label();
    let body = it.ir.block(|ir| {
        ir.when(condition, |ir| ir.push(Stmt::Break(label)));
        check_below(ir, it.me, it.neighbour);
    });
    it.ir.push(Stmt::Scope { label, body });
    assert_eq!(standing(&it.run()), "doubt");
}

#[test]
fn a_long_loop_keeps_its_last_turn_and_what_follows_but_proves_nothing() {
    const TURNS: u32 = 1 << 30;
    let run = |bound, is_read_after| {
        let mut it = Kernel::new();
        let [turns, bound] = [TURNS, bound].map(|figure| it.ir.u32(figure));
        it.ir.repeat(turns, SITE, |ir, turn| {
            check_below(ir, turn, bound);
            barrier(ir, Reach::Workgroup);
            write(ir, it.shared, it.me);
        });
        if is_read_after {
            read(&mut it.ir, it.shared, it.neighbour);
        }
        standing(&it.run())
    };
    assert_eq!(run(TURNS, false), "unfinished");
    assert_eq!(run(TURNS - 1, false), "out of range");
    assert_eq!(run(TURNS, true), "race");
}

#[test]
fn the_turns_that_are_left_out_may_have_written_anything() {
    let mut it = Kernel::new();
    let turns = it.ir.u32(1 << 20);
    it.ir.repeat(turns, SITE, |ir, turn| {
        let is_chosen = ir.with_constant(BinaryOp::Eq, turn, 1000);
        ir.when(is_chosen, |ir| write(ir, it.shared, it.me));
    });
    read(&mut it.ir, it.shared, it.me);
    assert_eq!(standing(&it.run()), "unfinished");
}
