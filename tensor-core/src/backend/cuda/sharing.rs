//! Memory that a user's own CUDA code has too.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Arc, Weak};

use super::Cuda;
use super::driver::{Handle, Pointer};
use super::memory::{Buffer, Memory};
use crate::backend::{Allocation, Backend, Ending, Witness};
use crate::error::{Error, RawProblem, Result};

const WRAP: &str = "interop::cuda::wrap";

/// What live tensors have wrapped or lent, by its first byte, with the byte after its last. No two
/// overlap, so tensors over the same bytes always share a [`Buffer`].
#[derive(Default)]
pub struct Shared(BTreeMap<Pointer, (Pointer, Weak<Memory>)>);

#[derive(Clone, Copy)]
enum Attribute {
    Card = 9,
    RangeStart = 11,
    RangeBytes = 12,
}

fn refuse(problem: String, fix: &'static str) -> Error {
    Error::InvalidArgument {
        op: WRAP,
        problem,
        fix,
    }
}

fn witness(buffer: &Buffer) -> Witness {
    Arc::<Memory>::downgrade(buffer)
}

impl Cuda {
    pub fn handles(&self) -> (Handle, Handle) {
        (self.context.handle, self.context.stream)
    }

    fn attribute<T: Default>(&self, pointer: Pointer, attribute: Attribute) -> Result<T> {
        let mut value = T::default();
        self.context.attempt(
            // SAFETY: each caller names the type of its attribute.
            |driver| unsafe {
                (driver.pointer_attribute)((&raw mut value).cast(), attribute as u32, pointer)
            },
            |_| {
                let problem = format!("CUDA knows of no memory at {pointer:#x}");
                refuse(problem, "pass a device pointer that has not been freed")
            },
        )?;
        Ok(value)
    }

    /// Checks that `bytes` lie in an allocation on our card, and gives how many lie there in all.
    fn room_at(&self, pointer: Pointer, bytes: u64) -> Result<u64> {
        let card: c_int = self.attribute(pointer, Attribute::Card)?;
        if card != self.context.card {
            let problem = format!(
                "the memory is on `cuda:{card}`, and the device is `cuda:{}`",
                self.context.card
            );
            return Err(refuse(
                problem,
                "wrap it on a device of its own card, and copy it with `to_device`",
            ));
        }
        let start: Pointer = self.attribute(pointer, Attribute::RangeStart)?;
        let size: usize = self.attribute(pointer, Attribute::RangeBytes)?;
        let available = (start + size as u64).saturating_sub(pointer);
        if bytes > available {
            return Err(Error::RawParts {
                tensor: WRAP.into(),
                problem: RawProblem::PastEnd {
                    needed: bytes,
                    available,
                },
                fix: "use an allocation that holds the tensor",
            });
        }
        Ok(available)
    }

    /// The `bytes` at `pointer`, unless there are none.
    pub fn wrap(
        &mut self,
        pointer: Pointer,
        bytes: u64,
        element_bytes: u64,
    ) -> Result<Option<(Allocation, Witness)>> {
        if bytes == 0 {
            return self.check().map(|()| None);
        }
        if !pointer.is_multiple_of(element_bytes) {
            let problem = format!(
                "the pointer {pointer:#x} is not a multiple of the element's {element_bytes} bytes"
            );
            return Err(refuse(problem, "pass a pointer to the first element"));
        }
        let available = self.room_at(pointer, bytes)?;
        let mut end = pointer + bytes;
        let mut buffer = None;
        if let Some((&start, (other_end, other))) = self.shared.0.range(..end).next_back()
            && *other_end > pointer
        {
            if start != pointer {
                return Err(refuse(
                    "the memory overlaps that of a live tensor, which starts elsewhere".into(),
                    "wrap the whole once, and take views of it",
                ));
            }
            end = end.max(*other_end);
            buffer = other.upgrade();
        }
        let buffer = buffer.unwrap_or_else(|| {
            Buffer::new(Memory {
                context: self.context.clone(),
                pointer,
                size: available,
                is_ours: false,
            })
        });
        self.shared
            .0
            .insert(pointer, (end, Arc::downgrade(&buffer)));
        let ending = if pointer.is_multiple_of(16) {
            Ending::Usual
        } else {
            Ending::Ragged
        };
        let witness = witness(&buffer);
        let allocation = Allocation::new(buffer, ending);
        allocation.mark_shared();
        Ok(Some((allocation, witness)))
    }

    /// The address of a tensor's memory, or null if it has none.
    pub fn lend(&mut self, allocation: Option<&Allocation>) -> Result<(Pointer, Option<Witness>)> {
        self.check()?;
        let Some(allocation) = allocation else {
            return Ok((0, None));
        };
        let buffer: &Buffer = allocation.buffer();
        if !allocation.is_shared() {
            allocation.mark_shared();
            let entry = (buffer.pointer + buffer.size, Arc::downgrade(buffer));
            self.shared.0.insert(buffer.pointer, entry);
        }
        Ok((buffer.pointer, Some(witness(buffer))))
    }

    /// With the last tensor over it, our own memory goes back to the pool under a new witness.
    pub(super) fn release_shared(&mut self, allocation: Allocation) {
        let buffer = Buffer::clone(allocation.buffer());
        drop(allocation);
        let Some(memory) = Arc::into_inner(buffer) else {
            return;
        };
        self.shared.0.remove(&memory.pointer);
        if memory.is_ours {
            let size = memory.size;
            self.pool
                .keep(Allocation::new(Buffer::new(memory), Ending::Usual), size);
        }
    }
}
