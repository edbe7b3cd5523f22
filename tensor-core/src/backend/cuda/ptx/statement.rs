//! Hands each statement to the module that writes its kind.

use super::Writer;
use super::code::{Class, emit};
use crate::ir::{Block, Reach, Site, Stmt};

/// Where a statement stands in the Rust source, if it says.
pub fn site(stmt: &Stmt) -> Option<Site> {
    match *stmt {
        Stmt::UniformLoad { site, .. }
        | Stmt::Barrier { site, .. }
        | Stmt::Check { site, .. }
        | Stmt::Loop { site, .. } => Some(site),
        Stmt::FragmentLoad { access, .. } | Stmt::FragmentStore { access, .. } => Some(access.site),
        Stmt::Streaming(ref streaming) => Some(streaming.site),
        Stmt::If { .. } | Stmt::Scope { .. } => stmt.blocks().flatten().find_map(site),
        _ => stmt.access().map(|access| access.site),
    }
}

impl Writer<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        let is_kernel = !self.frame.bases.is_empty();
        let wait = self.place_of_wait(block);
        for run in block.split_inclusive(|stmt| site(stmt).is_some()) {
            if is_kernel {
                self.locate_next(run);
            }
            for stmt in run {
                let is_inside = wait
                    .filter(|wait| std::ptr::eq(wait.0, stmt))
                    .map(|wait| wait.1);
                if is_inside == Some(false) {
                    self.wait_for_earlier_launches();
                }
                // Some paths skip a wait in a branch.
                let is_early = self.frame.is_early;
                self.frame.is_early &= is_inside.is_some();
                self.statement(stmt);
                self.frame.is_early = is_early;
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        let (result, operand) = match *stmt {
            Stmt::Let(result) => (result, self.expression(result)),
            Stmt::Get { result, ref item } => (result, self.get(item)),
            Stmt::Set { ref item, value } => return self.set(item, value),
            Stmt::Load {
                ref results,
                ref access,
            } => return self.load(results, access),
            Stmt::Store {
                ref access,
                ref values,
            } => return self.store(access, values),
            Stmt::Atomic {
                result,
                op,
                ref access,
                operand,
                expected,
            } => (result, self.atomic(op, access, operand, expected)),
            Stmt::UniformLoad { result, memory, .. } => {
                let word = self.code.register(Class::Word);
                let address = self.frame.bases[memory.index()];
                self.workgroup_barrier();
                emit!(self.code, "ld.shared.b32 {word}, [{address}]");
                self.workgroup_barrier();
                (result, word)
            }
            Stmt::Subgroup {
                result,
                op,
                value,
                lane,
            } => (result, self.exchange(result, op, value, lane)),
            Stmt::FragmentLoad { result, access } => {
                (result, self.load_fragment(self.program[result].ty, access))
            }
            Stmt::FragmentStore { access, value } => return self.store_fragment(access, value),
            Stmt::Barrier { reach, .. } => {
                return match reach {
                    Reach::Workgroup => self.workgroup_barrier(),
                    Reach::Subgroup => self.subgroup_barrier(),
                };
            }
            Stmt::Check {
                ok,
                index,
                bound,
                site,
            } => return self.check([ok, index, bound], site),
            Stmt::Faulted { result } => (result, self.has_faulted()),
            Stmt::Streaming(ref streaming) => return self.step(&streaming.step),
            Stmt::Blockwise(_) | Stmt::Yield(_) => unreachable!("a verified program has no blocks"),
            Stmt::View(_) | Stmt::Assume(_) | Stmt::Print { .. } => return,
            Stmt::If { .. }
            | Stmt::Loop { .. }
            | Stmt::Scope { .. }
            | Stmt::Break(_)
            | Stmt::Continue(_) => return self.control(stmt),
        };
        self.values.insert(result, operand);
    }
}
