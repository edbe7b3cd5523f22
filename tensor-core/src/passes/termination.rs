//! Ends open-ended loops after a fault, since the zero that a failed read gives could keep
//! `while x[i] != 5` going for ever.

use crate::element::ElementType;
use crate::ir::{
    Access, AtomicOp, BinaryOp, Block, Builder, Label, Memory, MemoryInfo, Program, Reach, Site,
    Space, Stmt, Type,
};
use crate::ir::{any, walk};

struct Pass {
    builder: Builder,
    /// Tells a workgroup that one of its invocations has faulted.
    flag: Option<(Memory, Site)>,
    /// The end of the kernel, if a loop has nowhere else to go.
    end: Option<Label>,
}

pub fn end_loops_after_faults(mut program: Program) -> Program {
    if !program.can_fault() || !program.any(|stmt| matches!(stmt, Stmt::Loop { count: None, .. })) {
        return program;
    }
    let mut body = std::mem::take(&mut program.body);
    let mut pass = Pass {
        builder: Builder::new(program),
        flag: None,
        end: None,
    };
    pass.block(&mut body);
    if let Some(label) = pass.end {
        body = vec![Stmt::Scope { label, body }];
    }
    if let Some((memory, site)) = pass.flag {
        let (zero, everyone) = (pass.builder.u32(0), pass.builder.bool(true));
        pass.update_flag(
            Access {
                memory,
                index: zero,
                guard: everyone,
                site,
            },
            AtomicOp::Swap,
            0,
        );
        pass.builder.push(Stmt::Barrier {
            reach: Reach::Workgroup,
            site,
        });
    }
    body.into_iter().for_each(|stmt| pass.builder.push(stmt));
    pass.builder.finish()
}

impl Pass {
    fn block(&mut self, block: &mut Block) {
        for stmt in block {
            stmt.blocks_mut().for_each(|inner| self.block(inner));
            if let Stmt::Loop {
                label,
                count: None,
                body,
            } = stmt
            {
                let exit = self.exit(*label, body);
                body.splice(0..0, exit);
            }
        }
    }

    /// Leaves the loop after a fault; if it holds a barrier, all invocations leave together.
    fn exit(&mut self, label: Label, body: &Block) -> Block {
        self.builder.open();
        let mut faulted = self.builder.fresh(Type::Bool);
        self.builder.push(Stmt::Faulted { result: faulted });
        let waits = |stmt: &Stmt| {
            matches!(
                stmt,
                Stmt::Barrier {
                    reach: Reach::Workgroup,
                    ..
                } | Stmt::UniformLoad { .. }
            )
        };
        if any(body, &waits) {
            let (memory, site) = *self.flag.get_or_insert_with(|| {
                let info = MemoryInfo {
                    name: "any_fault",
                    element: ElementType::U32,
                    space: Space::Shared { len: 1 },
                };
                (self.builder.memory(info), Site(0))
            });
            let index = self.builder.u32(0);
            self.update_flag(
                Access {
                    memory,
                    index,
                    guard: faulted,
                    site,
                },
                AtomicOp::Update(BinaryOp::Or),
                1,
            );
            let result = self.builder.fresh(Type::U32);
            self.builder.push(Stmt::UniformLoad {
                result,
                memory,
                site,
            });
            faulted = self.builder.with_constant(BinaryOp::Eq, result, 1);
        }
        let jump = way_out(label, body)
            .unwrap_or_else(|| Stmt::Break(*self.end.get_or_insert_with(|| self.builder.label())));
        self.builder.when(faulted, |builder| builder.push(jump));
        self.builder.close()
    }

    fn update_flag(&mut self, access: Access, op: AtomicOp, bits: u32) {
        let (result, operand) = (self.builder.fresh(Type::U32), self.builder.u32(bits));
        self.builder.push(Stmt::Atomic {
            result,
            op,
            access,
            operand,
            expected: operand,
        });
    }
}

/// One of the loop's own ways out, if it has any. What follows a loop that never falls through may
/// have lost its checks to that fact, so a fault must not fall into it.
fn way_out(label: Label, body: &Block) -> Option<Stmt> {
    let (mut inner, mut outward) = (vec![label], None);
    walk(body, &mut |stmt| match stmt {
        Stmt::Loop { label, .. } | Stmt::Scope { label, .. } => inner.push(*label),
        Stmt::Break(to) if *to == label => outward = Some(stmt),
        Stmt::Break(to) | Stmt::Continue(to) if !inner.contains(to) => {
            outward = outward.or(Some(stmt))
        }
        _ => {}
    });
    outward.cloned()
}
