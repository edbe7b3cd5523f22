//! Gets at a tensor's contents, once it is known that no fault has reached them.

use std::ops::Range;

use super::{State, Storage, capture};
use crate::backend::{Allocation, Backend, CHUNK, Witness};
use crate::background::Waiting;
use crate::element::Element;
use crate::error::{Error, Result, block_on, reserve};

/// How often a read in a browser catches up with another task's writes before it gives up.
const MOST_SETTLINGS: usize = 16;

impl Storage {
    /// Does `work` with the device locked and the contents in memory, unless a fault has reached them.
    async fn read<T>(
        &self,
        waiting: Waiting,
        work: impl FnOnce(&mut State) -> Result<T>,
    ) -> Result<T> {
        // The caller has settled, but a buffer that launches write through `&` may have changed since.
        let is_unsettled = |state: &State| state.ledger.is_unsettled(self.id);
        for _ in 0..MOST_SETTLINGS {
            if self.device().can_block() || !is_unsettled(&self.device().0.state.lock()) {
                break;
            }
            self.device().settle(waiting).await?;
        }
        let state = &mut *self.device().0.state.lock();
        if is_unsettled(state) {
            state.settle_all().map_err(|error| match error {
                Error::WouldBlock { call, .. } => Error::WouldBlock {
                    call,
                    fix: "read a copy, since another task keeps writing this buffer".into(),
                },
                other => other,
            })?;
        }
        state.ledger.poison(self.id).map_or(Ok(()), Err)?;
        self.pay_zeros(state);
        work(state)
    }

    pub(crate) async fn download<E: Element>(&self, waiting: Waiting) -> Result<Vec<E>> {
        self.download_part(0..self.bytes(), waiting).await
    }

    /// Some `bytes`, from a multiple of 4 on.
    async fn download_part<E: Element>(
        &self,
        bytes: Range<usize>,
        waiting: Waiting,
    ) -> Result<Vec<E>> {
        let mut items = reserve(bytes.len() / size_of::<E>())?;
        self.device().settle(waiting).await?;
        let Some(allocation) = self.allocation() else {
            return self.read(waiting, |_| Ok(items)).await;
        };
        for start in bytes.clone().step_by(CHUNK) {
            let chunk = start..bytes.end.min(start.saturating_add(CHUNK));
            let start = |state: &mut State| state.backend.download(allocation, chunk, waiting);
            let pending = self.read(waiting, start).await?;
            let downloaded = pending.await?;
            let bytes: &[u8] = (*downloaded).as_ref();
            items.extend(bytes.chunks_exact(size_of::<E>()).map(E::from_stored));
        }
        Ok(items)
    }

    /// Replaces the contents with those of `source`, which is as long and may be on any device.
    pub(crate) async fn copy_from(&mut self, source: &Self, waiting: Waiting) -> Result<()> {
        source.device().settle(waiting).await?;
        source.read(waiting, |_| Ok(())).await?;
        source.device().finish(waiting).await?;
        if let (Some(to), Some(from)) = (self.allocation(), source.allocation())
            && !capture::is_open()
            && self
                .device()
                .with_backend(|backend| backend.copy_from(to, from, self.bytes()))?
        {
            // The source's device knows nothing of the copy, so it must be over before that goes
            // on. A task could be dropped sooner, so even a task blocks.
            return self.device().sync();
        }
        self.upload(&source.download::<u8>(waiting).await?)
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        block_on("to_bytes", self.download(Waiting::Here))
    }

    /// The bytes past its last whole word, unless a user's own code has it already.
    pub(crate) async fn private_tail(&self, waiting: Waiting) -> Result<Vec<u8>> {
        if self.bytes().is_multiple_of(4) || self.allocation().is_some_and(Allocation::is_shared) {
            return Ok(Vec::new());
        }
        let tail = self.bytes() / 4 * 4..self.bytes();
        self.download_part(tail, waiting).await
    }

    /// What `export` gets from the back end for a user's own code. Its witness is of this memory.
    pub(crate) async fn lend<T>(
        &self,
        waiting: Waiting,
        export: impl FnOnce(&mut dyn Backend, Option<&Allocation>) -> Result<(T, Option<Witness>)>,
    ) -> Result<T> {
        self.device().settle(waiting).await?;
        let lend = |state: &mut State| {
            let (exported, witness) = export(&mut *state.backend, self.allocation())?;
            if let Some(witness) = witness {
                state.share(witness, self.id);
            }
            Ok(exported)
        };
        self.read(waiting, lend).await
    }
}
