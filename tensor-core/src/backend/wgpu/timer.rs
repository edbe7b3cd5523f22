//! Times launches: with timestamp queries, each in a compute pass of its own, or else with a clock.

use std::time::Duration;

use super::{Connection, Gpu, Pipeline};
use crate::backend::{Backend, Launch, Pending, TIMED_LAUNCHES, ready};
use crate::background::{Instant, Waiting};
use crate::error::{Error, Result};

#[derive(Default)]
pub struct Timer {
    queries: Option<Queries>,
    /// How many of the queries have been written. A launch takes two.
    written: u32,
    /// The times on a device that has no timestamps.
    clocked: Vec<Duration>,
}

#[derive(Clone)]
struct Queries {
    set: wgpu::QuerySet,
    ticks: wgpu::Buffer,
}

impl Queries {
    fn new(connection: &Connection) -> Result<Self> {
        let count = 2 * TIMED_LAUNCHES as u32;
        let descriptor = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count,
        };
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        Ok(Self {
            ticks: connection.buffer("timestamps", 8 * u64::from(count), usage)?,
            set: connection.vital(|| connection.device.create_query_set(&descriptor))?,
        })
    }
}

impl Gpu {
    #[cold]
    pub(super) fn dispatch_timed(&mut self, pipeline: &Pipeline, launch: &Launch) -> Result<()> {
        let features = self.connection.device.features();
        if !features.contains(wgpu::Features::TIMESTAMP_QUERY) {
            if !self.can_block() {
                return Err(Error::WouldBlock {
                    call: "profile_async",
                    fix: "profile on a device that has the feature `timestamp-query`".into(),
                });
            }
            self.wait()?;
            let start = Instant::now();
            self.dispatch(pipeline, launch)?;
            self.wait()?;
            self.timer.clocked.push(start.elapsed());
            return Ok(());
        }
        // A full batch would be submitted before the launch, and take the timed pass with it.
        self.submit_if_crowded()?;
        let queries = match self.timer.queries.take() {
            Some(queries) => queries,
            None => Queries::new(&self.connection)?,
        };
        self.begin_pass(Some(wgpu::ComputePassTimestampWrites {
            query_set: &queries.set,
            beginning_of_pass_write_index: Some(self.timer.written),
            end_of_pass_write_index: Some(self.timer.written + 1),
        }));
        self.timer.queries = Some(queries);
        let outcome = self.dispatch(pipeline, launch);
        // This ends the pass.
        self.encoder();
        outcome.map(|()| self.timer.written += 2)
    }

    pub(super) fn download_times(&mut self, waiting: Waiting) -> Result<Pending<Vec<Duration>>> {
        let written = std::mem::take(&mut self.timer.written);
        let Some(Queries { set, ticks }) = self.timer.queries.clone().filter(|_| written > 0)
        else {
            return Ok(ready(std::mem::take(&mut self.timer.clocked)));
        };
        self.encoder()
            .resolve_query_set(&set, 0..written, &ticks, 0);
        let nanoseconds = f64::from(self.connection.queue.get_timestamp_period());
        let download = self.start_download(&ticks, 0..8 * written as usize, waiting)?;
        Ok(download.items(move |[start, end]: [u64; 2]| {
            Duration::from_nanos((end.saturating_sub(start) as f64 * nanoseconds) as u64)
        }))
    }
}
