//! Gathers launches into one compute pass, and submits them together.

use std::collections::VecDeque;

use super::platform::SubmissionIndex;
use super::{Connection, Gpu, Pipeline};
use crate::backend::{Allocation, Launch};
use crate::error::Result;

/// An idle GPU gets a short batch soon; a busy one gets long ones, which cost the host less.
const FIRST_BATCH: usize = 16;
const LONGEST_BATCH: usize = 256;
/// The host waits when it is this many batches ahead, which bounds memory.
const MOST_IN_FLIGHT: usize = 16;
const LABEL: Option<&str> = Some("tensor-core");

pub struct Batch {
    // Declared before the encoder, so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    launches: usize,
    length: usize,
    widest_grid: u32,
    in_flight: VecDeque<SubmissionIndex>,
}

impl Batch {
    pub(super) fn new(connection: &Connection) -> Self {
        Self {
            pass: None,
            encoder: None,
            launches: 0,
            length: FIRST_BATCH,
            widest_grid: connection
                .device
                .limits()
                .max_compute_workgroups_per_dimension,
            in_flight: VecDeque::new(),
        }
    }

    /// Starts afresh, since the host is about to wait for the submission that this gives.
    pub(super) fn idle(&mut self) -> Option<SubmissionIndex> {
        self.length = FIRST_BATCH;
        self.in_flight.drain(..).next_back()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.encoder.is_none()
    }
}

impl Gpu {
    /// The batch's encoder, outside any pass.
    pub(super) fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.batch.pass = None;
        self.batch.encoder.get_or_insert_with(|| {
            self.connection
                .device
                .create_command_encoder(&wgpu::CommandEncoderDescriptor { label: LABEL })
        })
    }

    pub(super) fn begin_pass(
        &mut self,
        timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>,
    ) {
        let descriptor = wgpu::ComputePassDescriptor {
            label: LABEL,
            timestamp_writes,
        };
        self.binder.start_pass();
        self.batch.pass = Some(
            self.encoder()
                .begin_compute_pass(&descriptor)
                .forget_lifetime(),
        );
    }

    /// Makes sure that the batch has room for any launch's words.
    pub(super) fn submit_if_crowded(&mut self) -> Result<()> {
        if self.binder.words.is_crowded() {
            self.submit()
        } else {
            Ok(())
        }
    }

    /// Queues a launch.
    pub(super) fn dispatch(&mut self, pipeline: &Pipeline, launch: &Launch) -> Result<()> {
        self.connection.check()?;
        self.submit_if_crowded()?;
        if self.batch.in_flight.len() > MOST_IN_FLIGHT {
            self.connection.wait(self.batch.in_flight.pop_front())?;
        }
        if self.batch.pass.is_none() {
            self.begin_pass(None);
        }
        let batch = &mut self.batch;
        let Some(pass) = &mut batch.pass else {
            return Ok(());
        };
        let &Launch {
            words,
            tensors,
            workgroups,
            ..
        } = launch;
        self.binder.bind(
            &self.connection,
            pass,
            pipeline,
            &words[..words.len().min(pipeline.word_count)],
            tensors.iter().map(|tensor| tensor.map(Allocation::buffer)),
        )?;
        // A grid too long for one axis is folded into the smallest rectangle that holds it.
        if workgroups <= batch.widest_grid {
            pass.dispatch_workgroups(workgroups, 1, 1);
        } else {
            let rows = workgroups.div_ceil(batch.widest_grid);
            pass.dispatch_workgroups(workgroups.div_ceil(rows), rows, 1);
        }
        batch.launches += 1;
        if batch.launches >= batch.length {
            batch.length = (2 * batch.length).min(LONGEST_BATCH);
            self.submit()?;
        }
        Ok(())
    }

    /// Hands what has been queued to the driver.
    pub(super) fn submit(&mut self) -> Result<()> {
        let batch = &mut self.batch;
        let queue = &self.connection.queue;
        let Some(encoder) = batch.encoder.take() else {
            return self.connection.check();
        };
        batch.launches = 0;
        let submission = self.connection.vital(|| {
            batch.pass = None;
            self.binder.words.upload(queue);
            self.connection.submit(encoder)
        })?;
        // Only launches wait, so transfers alone must not lengthen the list.
        if batch.in_flight.len() > MOST_IN_FLIGHT {
            batch.in_flight.pop_front();
        }
        batch.in_flight.extend(submission);
        Ok(())
    }
}
