//! Turns each `continue` into a jump out of a scope around the loop's body.
//!
//! To WGSL's uniformity analysis, invocations that part at a `continue` stay apart for all later
//! turns, so a browser refuses a barrier there. At the end of a scope they meet again.

use crate::ir::{Block, Label, Program, Stmt, any};

pub fn without_continues(mut program: Program) -> Program {
    if program.any(Stmt::is_workgroup_barrier) {
        enclose_turns(&mut program.body, &mut program.labels);
    }
    program
}

fn enclose_turns(block: &mut Block, labels: &mut u32) {
    for stmt in block {
        if let Stmt::Loop { label, body, .. } = stmt
            && any(
                body,
                &|stmt| matches!(stmt, Stmt::Continue(to) if to == label),
            )
        {
            *labels += 1;
            let turn = Label(*labels);
            redirect(body, *label, turn);
            *body = vec![Stmt::Scope {
                label: turn,
                body: std::mem::take(body),
            }];
        }
        for inner in stmt.blocks_mut() {
            enclose_turns(inner, labels);
        }
    }
}

fn redirect(block: &mut Block, from: Label, turn: Label) {
    for stmt in block {
        if matches!(stmt, Stmt::Continue(to) if *to == from) {
            *stmt = Stmt::Break(turn);
        }
        for inner in stmt.blocks_mut() {
            redirect(inner, from, turn);
        }
    }
}
