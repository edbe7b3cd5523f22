//! Waiting for queued launches, and for the news of their faults.

use super::ledger::OpenSlots;
use super::{Device, State, capture};
use crate::backend::{FaultReport, Pending};
use crate::background::Waiting;
use crate::error::{Result, block_on};

impl Device {
    /// Starts the queued launches without waiting for them. They are otherwise sent in batches, or
    /// when a result is needed.
    pub fn flush(&self) -> Result<()> {
        self.lock_and_release().backend.flush()
    }

    /// Waits until every queued launch has finished.
    pub fn sync(&self) -> Result<()> {
        block_on("sync", self.finish(Waiting::Here))
    }

    /// As [`sync`](Self::sync), without blocking the task.
    pub async fn sync_async(&self) -> Result<()> {
        // No launch can wait for free slots there, so a loop that never reads frees them here.
        if !self.can_block() {
            self.settle(Waiting::Elsewhere).await?;
        }
        self.finish(Waiting::Elsewhere).await
    }

    /// Waits as [`sync`](Self::sync) does, and gives the first fault since the last `check`, from
    /// whichever thread.
    ///
    /// Reading a tensor reports the faults that reached it. This is for programs that never read.
    pub fn check(&self) -> Result<()> {
        block_on("check", self.take_fault(Waiting::Here))
    }

    /// As [`check`](Self::check), without blocking the task.
    pub async fn check_async(&self) -> Result<()> {
        self.take_fault(Waiting::Elsewhere).await
    }

    pub(super) async fn finish(&self, waiting: Waiting) -> Result<()> {
        let pending = self.0.state.lock().backend.finish(waiting)?;
        pending.await
    }

    async fn take_fault(&self, waiting: Waiting) -> Result<()> {
        self.settle(waiting).await?;
        self.finish(waiting).await?;
        self.0
            .state
            .lock()
            .ledger
            .take_unreported()
            .map_or(Ok(()), Err)
    }

    /// Finds out which of the launches so far faulted, and poisons what they reached.
    pub(super) async fn settle(&self, waiting: Waiting) -> Result<()> {
        capture::refuse_reading(self)?;
        let (open, pending) = self.0.state.lock().ask_for_reports(waiting)?;
        let reports = match pending {
            Some(pending) => pending.await?,
            None => Vec::new(),
        };
        self.0.state.lock().file_reports(&open, &reports);
        Ok(())
    }
}

/// One for each open slot.
type Reports = Vec<Option<FaultReport>>;

impl State {
    fn ask_for_reports(
        &mut self,
        waiting: Waiting,
    ) -> Result<(OpenSlots, Option<Pending<Reports>>)> {
        self.backend.check()?;
        let open = self.ledger.open_slots();
        if open.range.is_empty() {
            return Ok((open, None));
        }
        let pending = self.backend.read_faults(open.range.clone(), waiting)?;
        Ok((open, Some(pending)))
    }

    fn file_reports(&mut self, open: &OpenSlots, reports: &Reports) {
        self.ledger.settle(open, reports);
        if self.ledger.recycle() {
            self.backend.clear_faults();
        }
    }

    /// Settles with the lock held, so that no launch gets in between and every slot comes free.
    pub(super) fn settle_all(&mut self) -> Result<()> {
        let (open, pending) = self.ask_for_reports(Waiting::Here)?;
        let reports = pending.map_or(Ok(Vec::new()), pollster::block_on)?;
        self.file_reports(&open, &reports);
        Ok(())
    }
}
