//! Copies between the host and the card, through pinned memory, which the card can reach by itself.

use std::sync::Arc;

use parking_lot::Mutex;

use super::context::{Context, Event, Timing};
use super::driver::Pointer;
use crate::backend::Pending;
use crate::background::Waiting;
use crate::error::Result;

/// The size of each of the two buffers for uploads.
const UPLOAD_BYTES: usize = 4 << 20;
const SMALLEST_DOWNLOAD: usize = 64 << 10;

struct Pinned {
    context: Arc<Context>,
    start: *mut u8,
    len: usize,
}

// SAFETY: it is plain memory, which this owns.
unsafe impl Send for Pinned {}
// SAFETY: the host writes it only through `&mut`.
unsafe impl Sync for Pinned {}

impl Pinned {
    fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        let mut start = std::ptr::null_mut();
        // SAFETY: it writes one pointer.
        context.allocating(len as u64, |driver| unsafe {
            (driver.allocate_pinned)(&mut start, len, 0)
        })?;
        Ok(Self {
            context: context.clone(),
            start,
            len,
        })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.context.drain();
        // SAFETY: it is ours, and no copy uses it any more.
        self.context
            .dispose(|driver| unsafe { (driver.free_pinned)(self.start) });
    }
}

#[derive(Default)]
pub struct Staging {
    /// The buffer that uploads are filling, and how far.
    filling: Option<(Pinned, usize)>,
    /// The one before, which is free from that point on.
    sent: Option<(Pinned, Event)>,
    /// The buffer of the last download, unless it is being read.
    spare: Arc<Mutex<Option<Pinned>>>,
}

impl Staging {
    /// # Safety
    ///
    /// `to` has room for `bytes`.
    pub unsafe fn upload(
        &mut self,
        context: &Arc<Context>,
        mut to: Pointer,
        bytes: &[u8],
    ) -> Result<()> {
        for chunk in bytes.chunks(UPLOAD_BYTES) {
            let (pinned, used) = match self.filling.take() {
                Some((pinned, used)) if used + chunk.len() <= pinned.len => (pinned, used),
                full => (self.exchange(context, full.map(|(pinned, _)| pinned))?, 0),
            };
            // SAFETY: the chunk fits, where no queued copy reads.
            let from = unsafe {
                let from = pinned.start.add(used);
                from.copy_from_nonoverlapping(chunk.as_ptr(), chunk.len());
                from
            };
            self.filling = Some((pinned, (used + chunk.len()).next_multiple_of(64)));
            // SAFETY: both have room, and `from` stays as it is until the copy is done.
            context.vital(|driver| unsafe {
                (driver.upload)(to, from, chunk.len(), context.stream)
            })?;
            to += chunk.len() as u64;
        }
        Ok(())
    }

    /// A buffer that no copy reads any more, for a `full` one.
    fn exchange(&mut self, context: &Arc<Context>, full: Option<Pinned>) -> Result<Pinned> {
        let earlier = self.sent.take();
        if let Some(full) = full {
            self.sent = Some((full, Event::now(context, Timing::Untimed)?));
        }
        match earlier {
            Some((pinned, read)) => read.wait().map(|()| pinned),
            None => Pinned::new(context, UPLOAD_BYTES),
        }
    }

    /// # Safety
    ///
    /// `len` bytes lie at `from`.
    pub unsafe fn download(
        &mut self,
        context: &Arc<Context>,
        from: Pointer,
        len: usize,
        waiting: Waiting,
    ) -> Result<Pending<Downloaded>> {
        let spare = self.spare.lock().take_if(|spare| spare.len >= len);
        let size = len.max(SMALLEST_DOWNLOAD).next_power_of_two();
        let pinned = spare.map_or_else(|| Pinned::new(context, size), Ok)?;
        // SAFETY: both have room. An abandoned copy into this buffer comes earlier in the stream.
        context.vital(|driver| unsafe {
            (driver.download)(pinned.start, from, len, context.stream)
        })?;
        let done = Event::now(context, Timing::Untimed)?;
        let downloaded = Downloaded {
            pinned: Some(pinned),
            len,
            spare: self.spare.clone(),
        };
        Ok(Box::pin(async move {
            done.reached(waiting).await.map(|()| downloaded)
        }))
    }
}

/// Bytes that have arrived.
pub struct Downloaded {
    pinned: Option<Pinned>,
    len: usize,
    spare: Arc<Mutex<Option<Pinned>>>,
}

impl AsRef<[u8]> for Downloaded {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: nobody gets this before its copy is done, and no other goes here while it lives.
        self.pinned.as_ref().map_or(&[], |pinned| unsafe {
            std::slice::from_raw_parts(pinned.start, self.len)
        })
    }
}

impl Drop for Downloaded {
    fn drop(&mut self) {
        let len = |pinned: &Option<Pinned>| pinned.as_ref().map(|pinned| pinned.len);
        let mut spare = self.spare.lock();
        // The smaller one is freed with this, after the lock.
        if len(&spare) < len(&self.pinned) {
            std::mem::swap(&mut *spare, &mut self.pinned);
        }
    }
}
