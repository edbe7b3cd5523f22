//! Waiting for queued launches, and for the news of their faults.

use super::ledger::OpenSlots;
use super::{Device, State};
use crate::backend::wgpu::{Download, FaultReport, Gpu};
use crate::background::Waiting;
use crate::error::Result;

impl Device {
    /// Starts the queued launches without waiting for them. They are otherwise sent in batches, or
    /// when a result is needed.
    pub fn flush(&self) -> Result<()> {
        self.lock_and_release()
            .gpu
            .as_mut()
            .map_or(Ok(()), Gpu::submit)
    }

    /// Waits until every queued launch has finished.
    pub fn sync(&self) -> Result<()> {
        pollster::block_on(self.finish(Waiting::Here))
    }

    /// As [`sync`](Self::sync), without blocking the task.
    pub async fn sync_async(&self) -> Result<()> {
        self.finish(Waiting::Elsewhere).await
    }

    /// Waits as [`sync`](Self::sync) does, and gives the first fault since the last `check`, from
    /// whichever thread.
    ///
    /// Reading a tensor reports the faults that reached it. This is for programs that never read.
    pub fn check(&self) -> Result<()> {
        pollster::block_on(self.take_fault(Waiting::Here))
    }

    /// As [`check`](Self::check), without blocking the task.
    pub async fn check_async(&self) -> Result<()> {
        self.take_fault(Waiting::Elsewhere).await
    }

    async fn finish(&self, waiting: Waiting) -> Result<()> {
        let submission = self
            .0
            .state
            .lock()
            .gpu
            .as_mut()
            .map(Gpu::drain)
            .transpose()?;
        let Some(submission) = submission else {
            return Ok(());
        };
        submission.finished(waiting).await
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
        let (open, download) = self.0.state.lock().ask_for_reports()?;
        let reports = match download {
            Some(download) => download.items(waiting).await?,
            None => Vec::new(),
        };
        self.0.state.lock().file_reports(&open, &reports);
        Ok(())
    }
}

impl State {
    fn ask_for_reports(&mut self) -> Result<(OpenSlots, Option<Download>)> {
        let open = self.ledger.open_slots();
        self.gpu.iter().try_for_each(Gpu::check)?;
        let gpu = self.gpu.as_mut().filter(|_| !open.range.is_empty());
        let download = gpu
            .map(|gpu| gpu.download_faults(open.range.clone()))
            .transpose()?;
        Ok((open, download))
    }

    fn file_reports(&mut self, open: &OpenSlots, reports: &[FaultReport]) {
        self.ledger.settle(open, reports);
        if self.ledger.recycle() {
            self.gpu.iter_mut().for_each(Gpu::clear_faults);
        }
    }

    /// Settles with the lock held, so that no launch gets in between and every slot comes free.
    pub(super) fn settle_all(&mut self) -> Result<()> {
        let (open, download) = self.ask_for_reports()?;
        let reports = download.map_or(Ok(Vec::new()), Download::wait_for_items)?;
        self.file_reports(&open, &reports);
        Ok(())
    }
}
