//! Buffers that a user's own wgpu code has too. They never enter the pool.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::connection::one_line;
use super::pool::{POOLED_USAGE, TENSOR_USAGE, next_id};
use super::{Buffer, Gpu};
use crate::error::{Error, RawProblem, Result};

pub type SharedBuffer = wgpu::Buffer;

/// Witnesses for buffers that wgpu-core doesn't stand behind. Nothing tells when the user drops one
/// of those, so its witness lasts as long as its tensors: there is a copy for each.
#[derive(Default)]
pub struct StandIns(FxHashMap<SharedBuffer, Vec<Arc<()>>>);

impl StandIns {
    fn join(&mut self, raw: &SharedBuffer) {
        if core_of(raw).is_none() {
            let copies = self.0.entry(raw.clone()).or_default();
            copies.push(copies.first().cloned().unwrap_or_default());
        }
    }

    pub fn leave(&mut self, raw: &SharedBuffer) {
        if let Some(copies) = self.0.get_mut(raw)
            && copies.pop().is_some()
            && copies.is_empty()
        {
            self.0.remove(raw);
        }
    }
}

fn core_of(raw: &SharedBuffer) -> Option<Arc<wgpu::wgc::resource::Buffer>> {
    // SAFETY: only the handle's address and its count of owners are used, never the buffer's state.
    unsafe { raw.as_core() }
}

impl Gpu {
    /// Lives as long as a buffer that has been wrapped or lent.
    pub fn witness(&self, raw: &SharedBuffer) -> Weak<dyn Any + Send + Sync> {
        if let Some(core) = core_of(raw) {
            return Arc::<wgpu::wgc::resource::Buffer>::downgrade(&core);
        }
        let stand_in = self.stand_ins.0.get(raw).and_then(|copies| copies.first());
        let witness: Weak<()> = stand_in.map(Arc::downgrade).unwrap_or_default();
        witness
    }

    /// The first `bytes` of a user's buffer.
    pub fn wrap(&mut self, raw: &SharedBuffer, bytes: u64) -> Result<Buffer> {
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
        let (needed, available) = (bytes.next_multiple_of(4), raw.size());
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
        self.stand_ins.join(raw);
        Ok(Buffer {
            raw: raw.clone(),
            id: next_id(),
            bound,
            is_counted: false,
            is_shared: AtomicBool::new(true),
        })
    }

    /// Hands out the buffer of a tensor of `bytes`, with all launches submitted.
    pub fn lend(&mut self, buffer: Option<&Buffer>, bytes: usize) -> Result<SharedBuffer> {
        let Some(buffer) = buffer else {
            return self.make_room_for("empty", 16, POOLED_USAGE);
        };
        if !buffer.is_shared() {
            self.wipe_from(buffer, bytes)?;
            self.stand_ins.join(&buffer.raw);
            buffer.is_shared.store(true, Relaxed);
        }
        self.submit()?;
        Ok(buffer.raw.clone())
    }

    /// Past a tensor's end, a pooled buffer may still hold another tensor's data.
    fn wipe_from(&mut self, buffer: &Buffer, end: usize) -> Result<()> {
        let last_word = end / 4 * 4;
        if last_word < end {
            let kept = self
                .download(buffer, last_word..end)?
                .wait_for_items::<u8>()?;
            self.upload(buffer, last_word as u64, &kept)?;
        }
        self.encoder()
            .clear_buffer(&buffer.raw, end.next_multiple_of(4) as u64, None);
        Ok(())
    }
}
