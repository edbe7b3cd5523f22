//! Buffers that a user's own wgpu code has too. They never enter the pool.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::connection::one_line;
use super::platform::core_of;
use super::pool::{POOLED_USAGE, TENSOR_USAGE, next_id};
use super::{Buffer, Gpu};
use crate::backend::{Allocation, Backend, Ending, Witness};
use crate::error::{Error, RawProblem, Result};

/// Witnesses for buffers that wgpu-core doesn't stand behind. Nothing tells when the user drops one
/// of those, so its witness lasts as long as its tensors: there is a copy for each.
#[derive(Default)]
pub struct StandIns(FxHashMap<wgpu::Buffer, Vec<Arc<()>>>);

impl StandIns {
    fn join(&mut self, raw: &wgpu::Buffer) {
        if core_of(raw).is_none() {
            let copies = self.0.entry(raw.clone()).or_default();
            copies.push(copies.first().cloned().unwrap_or_default());
        }
    }

    pub fn leave(&mut self, raw: &wgpu::Buffer) {
        if let Some(copies) = self.0.get_mut(raw)
            && copies.pop().is_some()
            && copies.is_empty()
        {
            self.0.remove(raw);
        }
    }
}

impl Gpu {
    /// Lives as long as a buffer that has been wrapped or lent.
    fn witness(&self, raw: &wgpu::Buffer) -> Witness {
        if let Some(core) = core_of(raw) {
            let witness: Weak<_> = Arc::downgrade(&core);
            return witness;
        }
        let stand_in = self.stand_ins.0.get(raw).and_then(|copies| copies.first());
        let witness: Weak<()> = stand_in.map(Arc::downgrade).unwrap_or_default();
        witness
    }

    /// The first `bytes` of a user's buffer, unless there are none.
    pub fn wrap(
        &mut self,
        raw: &wgpu::Buffer,
        bytes: u64,
    ) -> Result<Option<(Allocation, Witness)>> {
        if bytes == 0 {
            return self.check().map(|()| None);
        }
        let refuse = |problem, fix| Error::InvalidArgument {
            op: "interop::wrap",
            problem,
            fix,
        };
        if !raw.usage().contains(TENSOR_USAGE) {
            let missing: Vec<_> = (TENSOR_USAGE - raw.usage())
                .iter_names()
                .map(|usage| usage.0)
                .collect();
            let problem = format!("the buffer's usage lacks {}", missing.join(" and "));
            return Err(refuse(
                problem,
                "create it with `STORAGE | COPY_SRC | COPY_DST`",
            ));
        }
        let needed = bytes.next_multiple_of(4);
        let available = raw.size();
        if needed > available {
            let problem = if available == 0 {
                RawProblem::EmptyBuffer
            } else {
                RawProblem::PastEnd { needed, available }
            };
            let fix = "use a buffer that holds the tensor, rounded up to a multiple of 4 bytes";
            return Err(Error::RawParts {
                tensor: "interop::wrap".into(),
                problem,
                fix,
            });
        }
        // A failed submission would take other launches with it, so the buffer is tried alone.
        let Self { connection, .. } = &*self;
        let tried = connection.scoped(|| {
            let mut encoder = connection
                .device
                .create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(raw, 0, self.binder.scratch(), 0, 4);
            connection.submit(encoder)
        });
        connection.check()?;
        tried.map_err(|error| {
            refuse(
                format!("wgpu refuses the buffer: {}", one_line(error)),
                "pass a buffer of this device that is neither mapped nor destroyed",
            )
        })?;
        let bound = bytes.next_multiple_of(16).min(available / 4 * 4);
        let buffer = Buffer {
            raw: raw.clone(),
            id: next_id(),
            bound,
            is_counted: false,
        };
        let ending = if bound.is_multiple_of(16) {
            Ending::Usual
        } else {
            Ending::Ragged
        };
        let allocation = Allocation::new(buffer, ending);
        allocation.mark_shared();
        self.stand_ins.join(raw);
        Ok(Some((allocation, self.witness(raw))))
    }

    /// Hands out the buffer of a tensor of `bytes`, with all launches submitted. `tail` is what
    /// it has past its last whole word, unless it has been lent before.
    pub fn lend(
        &mut self,
        allocation: Option<&Allocation>,
        bytes: usize,
        tail: &[u8],
    ) -> Result<(wgpu::Buffer, Option<Witness>)> {
        let Some(allocation) = allocation else {
            return Ok((self.make_room_for("empty", 16, POOLED_USAGE)?, None));
        };
        let buffer: &Buffer = allocation.buffer();
        if !allocation.is_shared() {
            self.wipe_from(buffer, bytes, tail)?;
            self.stand_ins.join(&buffer.raw);
            allocation.mark_shared();
        }
        self.submit()?;
        Ok((buffer.raw.clone(), Some(self.witness(&buffer.raw))))
    }

    /// Past a tensor's end, a pooled buffer may still hold another tensor's data.
    fn wipe_from(&mut self, buffer: &Buffer, end: usize, tail: &[u8]) -> Result<()> {
        self.write(buffer, (end - tail.len()) as u64, tail)?;
        self.encoder()
            .clear_buffer(&buffer.raw, end.next_multiple_of(4) as u64, None);
        Ok(())
    }
}
