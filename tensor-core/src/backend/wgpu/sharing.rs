//! Buffers that a user's own wgpu code has too. They never enter the pool.

use rustc_hash::FxHashMap;

use super::connection::one_line;
use super::pool::{POOLED_USAGE, TENSOR_USAGE, next_id};
use super::{Buffer, Gpu};
use crate::error::{Error, RawProblem, Result};

pub type SharedBuffer = wgpu::Buffer;

#[derive(Default)]
pub struct Registry(FxHashMap<SharedBuffer, Holders>);

/// The tensors over one buffer.
struct Holders {
    /// What they all go by, so that a launch sees them as one piece of memory.
    storage_id: u64,
    /// The size of each in bytes, by the id of its [`Buffer`].
    sizes: FxHashMap<u64, u64>,
}

impl Registry {
    /// Gives the storage id of the buffer's first holder.
    fn join(&mut self, buffer: &Buffer, bytes: u64, storage_id: u64) -> u64 {
        let holders = self.0.entry(buffer.raw.clone()).or_insert(Holders {
            storage_id,
            sizes: FxHashMap::default(),
        });
        holders.sizes.insert(buffer.id, bytes);
        holders.storage_id
    }

    /// Gives the number of holders that are left, if the buffer is shared.
    pub fn leave(&mut self, buffer: &Buffer) -> Option<usize> {
        let holders = &mut self.0.get_mut(&buffer.raw)?.sizes;
        holders.remove(&buffer.id);
        let left = holders.len();
        if left == 0 {
            self.0.remove(&buffer.raw);
        }
        Some(left)
    }
}

impl Gpu {
    pub fn is_shared(&self, buffer: &Buffer) -> bool {
        self.shared.0.contains_key(&buffer.raw)
    }

    /// Whether some tensor has more than the first `bytes` of a buffer.
    pub fn is_shared_past(&self, buffer: &Buffer, bytes: u64) -> bool {
        self.shared
            .0
            .get(&buffer.raw)
            .is_some_and(|holders| holders.sizes.values().any(|&size| size > bytes))
    }

    /// The first `bytes` of a user's buffer, and the storage id that they go by.
    pub fn wrap(
        &mut self,
        raw: &SharedBuffer,
        bytes: u64,
        storage_id: u64,
    ) -> Result<(Buffer, u64)> {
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
            connection.queue.submit([encoder.finish()])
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
        let storage_id = self.shared.join(&buffer, bytes, storage_id);
        Ok((buffer, storage_id))
    }

    /// Hands out the buffer of a tensor of `bytes`, with all launches submitted.
    pub fn lend(
        &mut self,
        buffer: Option<&Buffer>,
        bytes: usize,
        storage_id: u64,
    ) -> Result<SharedBuffer> {
        let Some(buffer) = buffer else {
            return self.make_room_for("empty", 16, POOLED_USAGE);
        };
        if !self.is_shared(buffer) {
            self.wipe_from(buffer, bytes)?;
            self.shared.join(buffer, bytes as u64, storage_id);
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
