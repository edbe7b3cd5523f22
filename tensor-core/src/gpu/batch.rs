//! Gathers launches into one compute pass, and submits them together.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::words::Words;
use super::{Buffer, Connection, FaultReport, Gpu, Pipeline};
use crate::error::Result;

/// How many launches can report a fault before the reports must be read.
pub const FAULT_SLOTS: usize = 8192;

/// An idle GPU gets a short batch soon; a busy one gets long ones, which cost the host less.
const FIRST_BATCH: usize = 16;
const LONGEST_BATCH: usize = 256;
/// The host waits when it is this many batches ahead, which bounds memory.
const MOST_IN_FLIGHT: usize = 16;
const MOST_BIND_GROUPS: usize = 4096;
const LABEL: Option<&str> = Some("tensor-core");

/// A pipeline's id, then its buffers'.
type BindKey = SmallVec<[u64; 9]>;

pub struct Batch {
    // Declared before the encoder, so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    launches: usize,
    length: usize,
    words: Words,
    /// What the pass has bound.
    bound: BindKey,
    widest_grid: u32,
    pub(super) faults: wgpu::Buffer,
    /// Stand-ins for empty tensors: one that is written, and one that is read.
    empties: [wgpu::Buffer; 2],
    bind_groups: FxHashMap<BindKey, wgpu::BindGroup>,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl Batch {
    pub(super) fn new(connection: &Connection) -> Result<Self> {
        use wgpu::BufferUsages as Usages;
        let fault_bytes = (size_of::<FaultReport>() * FAULT_SLOTS) as u64;
        Ok(Self {
            pass: None,
            encoder: None,
            launches: 0,
            length: FIRST_BATCH,
            words: Words::new(connection)?,
            bound: BindKey::new(),
            widest_grid: connection.device.limits().max_compute_workgroups_per_dimension,
            faults: connection.buffer("faults", fault_bytes, super::pool::TENSOR_USAGE)?,
            empties: [
                connection.buffer("empty", 16, Usages::STORAGE | Usages::COPY_DST)?,
                connection.buffer("empty", 16, Usages::STORAGE)?,
            ],
            bind_groups: FxHashMap::default(),
            in_flight: VecDeque::new(),
        })
    }

    /// A cached bind group keeps its buffers alive.
    pub(super) fn forget_bind_groups(&mut self) {
        self.bind_groups.clear();
    }

    pub(super) fn forget_buffer(&mut self, id: u64) {
        self.bind_groups.retain(|key, _| !key.contains(&id));
    }

    /// Starts afresh, since the host is about to wait for the submission that this gives.
    pub(super) fn idle(&mut self) -> Option<wgpu::SubmissionIndex> {
        self.length = FIRST_BATCH;
        self.in_flight.drain(..).next_back()
    }

    /// A buffer whose contents nothing depends on.
    pub(super) fn scratch(&self) -> &wgpu::Buffer {
        &self.empties[0]
    }

    pub(super) fn is_empty(&self) -> bool {
        self.encoder.is_none()
    }

    fn bind_group(
        &self,
        connection: &Connection,
        pipeline: &Pipeline,
        buffers: &[Option<&Buffer>],
    ) -> Result<wgpu::BindGroup> {
        let tensors = buffers.iter().zip(&pipeline.read_only).map(|(buffer, &read_only)| match buffer {
            Some(Buffer { raw, bound, .. }) => {
                wgpu::BufferBinding { buffer: raw, offset: 0, size: wgpu::BufferSize::new(*bound) }
            }
            None => self.empties[usize::from(read_only)].as_entire_buffer_binding(),
        });
        let storage = (1..).zip(tensors.chain(pipeline.can_fault.then(|| self.faults.as_entire_buffer_binding())));
        let words = (!pipeline.has_immediates).then(|| (0, self.words.binding(pipeline.word_count)));
        let entry =
            |(binding, buffer)| wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) };
        let entries: Vec<_> = words.into_iter().chain(storage).map(entry).collect();
        connection.vital(|| {
            connection.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.layout,
                entries: &entries,
            })
        })
    }

    /// Gives `pass` a launch's pipeline, words and buffers, leaving out what it has already.
    fn bind(
        &mut self,
        (connection, pass): (&Connection, &mut wgpu::ComputePass<'_>),
        pipeline: &Pipeline,
        words: &[u32],
        buffers: &[Option<&Buffer>],
    ) -> Result<()> {
        let is_new_pipeline = self.bound.first() != Some(&pipeline.id);
        if is_new_pipeline {
            pass.set_pipeline(&pipeline.raw);
        }
        let ids = buffers.iter().map(|buffer| buffer.map_or(0, |buffer| buffer.id));
        let has_new_buffers = is_new_pipeline || !ids.clone().eq(self.bound[1..].iter().copied());
        if has_new_buffers {
            self.bound.clear();
            self.bound.push(pipeline.id);
            self.bound.extend(ids);
        }
        let (offset, has_moved) = if pipeline.has_immediates {
            self.words.set_immediates(pass, words);
            (None, false)
        } else {
            let has_moved = self.words.append(words);
            (Some(self.words.offset()), has_moved)
        };
        if !has_new_buffers && !has_moved {
            return Ok(());
        }
        if let Some(bind_group) = self.bind_groups.get(&self.bound) {
            pass.set_bind_group(0, bind_group, offset.as_slice());
            return Ok(());
        }
        let bind_group = self.bind_group(connection, pipeline, buffers)?;
        pass.set_bind_group(0, &bind_group, offset.as_slice());
        if self.bind_groups.len() == MOST_BIND_GROUPS {
            self.forget_bind_groups();
        }
        self.bind_groups.insert(self.bound.clone(), bind_group);
        Ok(())
    }

    fn end_pass(&mut self) {
        self.pass = None;
        self.bound.clear();
        self.words.forget_immediates();
    }
}

impl Gpu {
    /// The batch's encoder, outside any pass.
    pub(super) fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.batch.end_pass();
        self.batch.encoder.get_or_insert_with(|| {
            self.connection.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: LABEL })
        })
    }

    pub(super) fn begin_pass(&mut self, timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>) {
        let descriptor = wgpu::ComputePassDescriptor { label: LABEL, timestamp_writes };
        self.batch.pass = Some(self.encoder().begin_compute_pass(&descriptor).forget_lifetime());
    }

    /// Makes sure that the batch has room for any launch's words.
    pub(super) fn submit_if_crowded(&mut self) -> Result<()> {
        if self.batch.words.is_crowded() { self.submit() } else { Ok(()) }
    }

    /// Queues a launch. An empty tensor has no buffer.
    pub fn dispatch(
        &mut self,
        pipeline: &Pipeline,
        words: &[u32],
        buffers: &[Option<&Buffer>],
        workgroups: u32,
    ) -> Result<()> {
        self.check()?;
        self.submit_if_crowded()?;
        if self.batch.in_flight.len() > MOST_IN_FLIGHT {
            self.connection.wait(self.batch.in_flight.pop_front())?;
        }
        if self.batch.pass.is_none() {
            self.begin_pass(None);
        }
        let batch = &mut self.batch;
        let Some(mut pass) = batch.pass.take() else { return Ok(()) };
        batch.bind((&self.connection, &mut pass), pipeline, &words[..words.len().min(pipeline.word_count)], buffers)?;
        // A grid too long for one axis is folded into the smallest rectangle that holds it.
        if workgroups <= batch.widest_grid {
            pass.dispatch_workgroups(workgroups, 1, 1);
        } else {
            let rows = workgroups.div_ceil(batch.widest_grid);
            pass.dispatch_workgroups(workgroups.div_ceil(rows), rows, 1);
        }
        batch.pass = Some(pass);
        batch.launches += 1;
        if batch.launches >= batch.length {
            batch.length = (2 * batch.length).min(LONGEST_BATCH);
            self.submit()?;
        }
        Ok(())
    }

    /// Hands what has been queued to the driver.
    pub fn submit(&mut self) -> Result<()> {
        let (batch, queue) = (&mut self.batch, &self.connection.queue);
        let Some(encoder) = batch.encoder.take() else { return self.connection.check() };
        batch.launches = 0;
        let submission = self.connection.vital(|| {
            batch.end_pass();
            batch.words.upload(queue);
            queue.submit([encoder.finish()])
        })?;
        // Only launches wait, so transfers alone must not lengthen the list.
        if batch.in_flight.len() > MOST_IN_FLIGHT {
            batch.in_flight.pop_front();
        }
        batch.in_flight.extend(submission);
        Ok(())
    }
}
