//! Gathers launches into one compute pass, and submits them together.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Buffer, Connection, Gpu, Pipeline};
use crate::error::Result;
use crate::wgsl::FAULT_WORDS;

/// How many launches can report a fault before the reports must be read.
pub const FAULT_SLOTS: usize = 8192;
/// The room for one batch's words.
pub const WORDS_BYTES: u64 = 128 << 10;

/// An idle GPU gets a short batch soon; a busy one gets long ones, which cost the host less.
const FIRST_BATCH: usize = 16;
const LONGEST_BATCH: usize = 256;
/// The host waits when it is this many batches ahead, which bounds memory.
const MOST_IN_FLIGHT: usize = 16;
const MOST_BIND_GROUPS: usize = 4096;

/// A pipeline's id, then its buffers'.
type BindKey = SmallVec<[u64; 9]>;

pub struct Batch {
    // Declared before the encoder, so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    launches: usize,
    length: usize,
    /// Every launch's words, each at an aligned offset.
    words: Vec<u32>,
    /// What the pass has bound, and where its words start.
    bound: (BindKey, usize),
    /// In words; a power of two.
    alignment: usize,
    widest_grid: u32,
    uniforms: wgpu::Buffer,
    pub(super) faults: Buffer,
    /// Stand-ins for empty tensors: one that is written, and one that is read.
    empties: [wgpu::Buffer; 2],
    bind_groups: FxHashMap<BindKey, wgpu::BindGroup>,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl Batch {
    pub(super) fn new(connection: &Connection) -> Result<Self> {
        use wgpu::BufferUsages as Usages;
        let limits = connection.device.limits();
        let faults = connection.buffer(
            "faults",
            (4 * FAULT_WORDS * FAULT_SLOTS) as u64,
            Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST,
        )?;
        Ok(Self {
            pass: None,
            encoder: None,
            launches: 0,
            length: FIRST_BATCH,
            words: Vec::with_capacity(WORDS_BYTES as usize / 4),
            bound: Default::default(),
            alignment: limits.min_uniform_buffer_offset_alignment as usize / 4,
            widest_grid: limits.max_compute_workgroups_per_dimension,
            uniforms: connection.buffer("launch words", WORDS_BYTES, Usages::UNIFORM | Usages::COPY_DST)?,
            faults: Buffer { raw: faults, id: 0 },
            empties: [
                connection.buffer("empty", 16, Usages::STORAGE)?,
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

    pub(super) fn idle(&mut self) {
        self.length = FIRST_BATCH;
        self.in_flight.clear();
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
        let words =
            wgpu::BufferBinding { buffer: &self.uniforms, offset: 0, size: wgpu::BufferSize::new(pipeline.word_bytes) };
        let tensors = buffers
            .iter()
            .zip(&pipeline.read_only)
            .map(|(buffer, &read_only)| buffer.map_or(&self.empties[usize::from(read_only)], |buffer| &buffer.raw));
        let storage =
            tensors.chain(pipeline.can_fault.then_some(&self.faults.raw)).map(wgpu::Buffer::as_entire_binding);
        let resources = [wgpu::BindingResource::Buffer(words)].into_iter().chain(storage);
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        connection.vital(|| {
            connection.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.layout,
                entries: &entries,
            })
        })
    }
}

impl Gpu {
    /// The batch's encoder, outside any pass.
    pub(super) fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.batch.pass = None;
        self.batch.bound.0.clear();
        self.batch.encoder.get_or_insert_with(|| {
            self.connection.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
        })
    }

    pub(super) fn begin_pass(&mut self, descriptor: &wgpu::ComputePassDescriptor<'_>) {
        self.batch.pass = Some(self.encoder().begin_compute_pass(descriptor).forget_lifetime());
    }

    /// Makes sure that the batch has room for any launch's words, which take at most half of it.
    pub(super) fn submit_if_crowded(&mut self) -> Result<()> {
        if 4 * (self.batch.words.len() + self.batch.alignment) as u64 > WORDS_BYTES / 2 {
            self.submit()
        } else {
            Ok(())
        }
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
        let words = &words[..words.len().min(pipeline.word_bytes as usize / 4)];
        self.submit_if_crowded()?;
        let mut key = BindKey::new();
        key.push(pipeline.id);
        buffers.iter().for_each(|buffer| key.push(buffer.map_or(0, |buffer| buffer.id)));
        if self.batch.pass.is_none() {
            self.begin_pass(&wgpu::ComputePassDescriptor::default());
        }
        let batch = &mut self.batch;
        let Some(mut pass) = batch.pass.take() else { return Ok(()) };
        if batch.bound.0.first() != Some(&pipeline.id) {
            pass.set_pipeline(&pipeline.raw);
        }
        if batch.bound.0 != key || batch.words[batch.bound.1..] != *words {
            let start = (batch.words.len() + batch.alignment - 1) & !(batch.alignment - 1);
            batch.words.resize(start, 0);
            batch.words.extend_from_slice(words);
            let offsets = [4 * start as u32];
            if let Some(bind_group) = batch.bind_groups.get(&key) {
                pass.set_bind_group(0, bind_group, &offsets);
            } else {
                let bind_group = batch.bind_group(&self.connection, pipeline, buffers)?;
                pass.set_bind_group(0, &bind_group, &offsets);
                if batch.bind_groups.len() == MOST_BIND_GROUPS {
                    batch.forget_bind_groups();
                }
                batch.bind_groups.insert(key.clone(), bind_group);
            }
            batch.bound = (key, start);
        }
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
        let submitted = self.connection.vital(|| {
            batch.pass = None;
            queue.write_buffer(&batch.uniforms, 0, bytemuck::cast_slice(&batch.words));
            queue.submit([encoder.finish()])
        });
        batch.words.clear();
        batch.bound.0.clear();
        batch.launches = 0;
        batch.in_flight.extend(submitted?);
        if batch.in_flight.len() > MOST_IN_FLIGHT {
            self.connection.wait(batch.in_flight.pop_front())?;
        }
        Ok(())
    }
}
