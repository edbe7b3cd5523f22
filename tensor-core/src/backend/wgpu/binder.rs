//! Gives a compute pass each launch's pipeline, words and buffers.

use super::bind_groups::BindGroups;
use super::download::Slot;
use super::pool::TENSOR_USAGE;
use super::words::Words;
use super::{Buffer, Connection, Pipeline};
use crate::backend::FAULT_SLOTS;
use crate::error::Result;

/// A browser lets no two written bindings overlap, so empty tensors take turns at these places.
const EMPTY_PLACES: u64 = 64;
/// The widest alignment that a binding may need.
const EMPTY_STRIDE: u64 = 256;

pub struct Binder {
    pub words: Words,
    pub faults: wgpu::Buffer,
    /// Stand-ins for empty tensors: one that is written, and one that is read.
    empties: [wgpu::Buffer; 2],
    /// What the pass has bound: a pipeline's id, then its buffers'.
    bound: Vec<u64>,
    pub bind_groups: BindGroups,
}

impl Binder {
    pub fn new(connection: &Connection) -> Result<Self> {
        use wgpu::BufferUsages as Usages;
        let empty_bytes = EMPTY_PLACES * EMPTY_STRIDE;
        Ok(Self {
            words: Words::new(connection)?,
            faults: connection.buffer(
                "faults",
                (size_of::<Slot>() * FAULT_SLOTS) as u64,
                TENSOR_USAGE,
            )?,
            empties: [
                connection.buffer("empty", empty_bytes, Usages::STORAGE | Usages::COPY_DST)?,
                connection.buffer("empty", empty_bytes, Usages::STORAGE)?,
            ],
            bound: Vec::new(),
            bind_groups: BindGroups::default(),
        })
    }

    /// A new pass has nothing bound.
    pub fn start_pass(&mut self) {
        self.bound.clear();
        self.words.forget_immediates();
    }

    /// A buffer whose contents nothing depends on.
    pub fn scratch(&self) -> &wgpu::Buffer {
        &self.empties[0]
    }

    fn bind_group<'a>(
        &self,
        connection: &Connection,
        pipeline: &Pipeline,
        buffers: impl Iterator<Item = Option<&'a Buffer>>,
    ) -> Result<wgpu::BindGroup> {
        let tensors = buffers
            .zip(&pipeline.read_only)
            .zip((0..EMPTY_PLACES).cycle())
            .map(|((buffer, &read_only), place)| match buffer {
                Some(Buffer { raw, bound, .. }) => wgpu::BufferBinding {
                    buffer: raw,
                    offset: 0,
                    size: wgpu::BufferSize::new(*bound),
                },
                None => wgpu::BufferBinding {
                    buffer: &self.empties[usize::from(read_only)],
                    offset: place * EMPTY_STRIDE,
                    size: wgpu::BufferSize::new(16),
                },
            });
        let storage = (1..).zip(
            tensors.chain(
                pipeline
                    .can_fault
                    .then(|| self.faults.as_entire_buffer_binding()),
            ),
        );
        let words =
            (!pipeline.has_immediates).then(|| (0, self.words.binding(pipeline.word_count)));
        let entry = |(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(buffer),
        };
        let entries: Vec<_> = words.into_iter().chain(storage).map(entry).collect();
        connection.vital(|| {
            connection
                .device
                .create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout: &pipeline.layout,
                    entries: &entries,
                })
        })
    }

    /// Gives `pass` a launch's pipeline, words and buffers, leaving out what it has already.
    #[inline]
    pub fn bind<'a>(
        &mut self,
        connection: &Connection,
        pass: &mut wgpu::ComputePass<'_>,
        pipeline: &Pipeline,
        words: &[u32],
        buffers: impl ExactSizeIterator<Item = Option<&'a Buffer>> + Clone,
    ) -> Result<()> {
        let is_new_pipeline = self.bound.first() != Some(&pipeline.id);
        if is_new_pipeline {
            pass.set_pipeline(&pipeline.raw);
            self.bound.resize(1 + buffers.len(), 0);
            self.bound[0] = pipeline.id;
        }
        let mut has_new_buffers = is_new_pipeline;
        for (bound, buffer) in self.bound[1..].iter_mut().zip(buffers.clone()) {
            let id = buffer.map_or(0, |buffer| buffer.id);
            has_new_buffers |= std::mem::replace(bound, id) != id;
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
        self.bind_groups.insert(&self.bound, bind_group);
        Ok(())
    }
}
