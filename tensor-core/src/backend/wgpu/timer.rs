//! Times launches with timestamp queries, each in a compute pass of its own.

use std::time::Duration;

use super::Gpu;
use crate::error::Result;

/// How many launches can be timed before the queries must be read.
pub const TIMED_LAUNCHES: usize = 1024;

pub struct Timer {
    queries: wgpu::QuerySet,
    ticks: wgpu::Buffer,
}

impl Gpu {
    /// Has the next launch timed as number `slot`. Gives false if the device has no timestamps.
    pub fn time_next(&mut self, slot: usize) -> Result<bool> {
        let (connection, count) = (self.connection.clone(), 2 * TIMED_LAUNCHES as u32);
        if !connection
            .device
            .features()
            .contains(wgpu::Features::TIMESTAMP_QUERY)
        {
            return Ok(false);
        }
        let timer = match self.timer.take() {
            Some(timer) => timer,
            None => {
                let descriptor = wgpu::QuerySetDescriptor {
                    label: None,
                    ty: wgpu::QueryType::Timestamp,
                    count,
                };
                let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
                let ticks = connection.buffer("timestamps", 8 * u64::from(count), usage)?;
                Timer {
                    queries: connection
                        .vital(|| connection.device.create_query_set(&descriptor))?,
                    ticks,
                }
            }
        };
        // A full batch would be submitted before the launch, and take the timed pass with it.
        self.submit_if_crowded()?;
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set: &timer.queries,
            beginning_of_pass_write_index: Some(2 * slot as u32),
            end_of_pass_write_index: Some(2 * slot as u32 + 1),
        });
        self.begin_pass(timestamp_writes);
        self.timer = Some(timer);
        Ok(true)
    }

    /// Ends the pass of a timed launch.
    pub fn stop_timing(&mut self) {
        self.encoder();
    }

    /// How long the launches in the first `count` slots took.
    pub fn take_times(&mut self, count: usize) -> Result<Vec<Duration>> {
        let Some(Timer { queries, ticks }) = self.timer.as_ref().filter(|_| count > 0) else {
            return Ok(Vec::new());
        };
        let (queries, ticks) = (queries.clone(), ticks.clone());
        self.encoder()
            .resolve_query_set(&queries, 0..2 * count as u32, &ticks, 0);
        let nanoseconds = f64::from(self.connection.queue.get_timestamp_period());
        let pairs = self
            .download_raw(&ticks, 0..16 * count)?
            .wait_for_items::<[u64; 2]>()?
            .into_iter();
        Ok(pairs
            .map(|[start, end]| {
                Duration::from_nanos((end.saturating_sub(start) as f64 * nanoseconds) as u64)
            })
            .collect())
    }
}
