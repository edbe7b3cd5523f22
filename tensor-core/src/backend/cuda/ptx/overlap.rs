//! From Hopper on, a kernel may start while earlier ones still run, and then waits for them itself.
//!
//! In a chain it lets the next start at once, and first reads what no launch of the chain writes. So
//! a layer's weights are on their way while the layer before it works.

use super::Writer;
use super::code::emit;
use crate::ir::{Memory, Stmt, any};

/// The tensors that no launch of a chain writes, by their numbers. Only the first 64 can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settled(u64);

impl Settled {
    pub fn new(tensors: impl Iterator<Item = bool>) -> Self {
        let bits = (0..u64::BITS)
            .zip(tensors)
            .map(|(tensor, is_settled)| u64::from(is_settled) << tensor);
        Self(bits.sum())
    }

    fn has(self, tensor: Memory) -> bool {
        self.0.unbounded_shr(tensor.index() as u32) & 1 == 1
    }
}

impl Writer<'_> {
    pub(super) fn start_early(&mut self) {
        self.frame.is_early = self.dialect.overlaps_launches();
        if self.frame.is_early && self.dialect.settled.is_some() {
            emit!(self.code, "griddepcontrol.launch_dependents");
        }
    }

    /// Every kernel comes to this, so that its end tells the next that all before it have ended too.
    pub(super) fn wait_for_earlier_launches(&mut self) {
        if std::mem::take(&mut self.frame.is_early) {
            emit!(self.code, "griddepcontrol.wait");
            // The next has nothing to do until this has ended, but its own start.
            if self.dialect.settled.is_none() {
                emit!(self.code, "griddepcontrol.launch_dependents");
            }
        }
    }

    /// Whether it, or anything within it, touches a tensor that earlier launches may still use.
    fn needs_wait(&self, stmt: &Stmt) -> bool {
        any(std::slice::from_ref(stmt), &|stmt| {
            let memory = match stmt {
                Stmt::FragmentLoad { access, .. } | Stmt::FragmentStore { access, .. } => {
                    Some(access.memory)
                }
                _ => stmt.access().map(|access| access.memory),
            };
            let tensor = memory.filter(|memory| memory.index() < self.program.tensor_count());
            tensor.is_some_and(|tensor| {
                !self
                    .dialect
                    .settled
                    .is_some_and(|settled| settled.has(tensor))
            })
        })
    }

    /// The statement of `block` that is the first to need the wait, and whether the wait goes inside
    /// it: it does where that is a branch around all the rest that needs it.
    pub(super) fn place_of_wait<'b>(&self, block: &'b [Stmt]) -> Option<(&'b Stmt, bool)> {
        let mut needy = block
            .iter()
            .filter(|stmt| self.frame.is_early && self.needs_wait(stmt));
        let first = needy.next()?;
        let is_branch = match first {
            Stmt::If { otherwise, .. } => otherwise.is_empty(),
            _ => matches!(first, Stmt::Scope { .. }),
        };
        Some((first, is_branch && needy.next().is_none()))
    }
}
