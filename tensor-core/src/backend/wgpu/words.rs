//! Takes each launch's scalars and extents to its shader: as immediates, or else in a uniform buffer.

use super::Connection;
use crate::error::Result;

/// The room for one batch's words. A launch takes at most half of it.
pub const RING_BYTES: u64 = 128 << 10;

pub fn uniform_bytes(word_count: usize) -> u64 {
    (4 * word_count as u64).next_multiple_of(16)
}

pub struct Words {
    /// The immediates that the pass has.
    immediates: Vec<u32>,
    /// The words of the batch's other launches, each at an aligned offset.
    ring: Vec<u32>,
    /// Where the latest of those start.
    start: usize,
    /// In words.
    alignment: usize,
    uniforms: wgpu::Buffer,
}

impl Words {
    pub fn new(connection: &Connection) -> Result<Self> {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        Ok(Self {
            immediates: Vec::with_capacity(64),
            ring: Vec::with_capacity(RING_BYTES as usize / 4),
            start: 0,
            alignment: connection
                .device
                .limits()
                .min_uniform_buffer_offset_alignment as usize
                / 4,
            uniforms: connection.buffer("launch words", RING_BYTES, usage)?,
        })
    }

    pub fn set_immediates(&mut self, pass: &mut wgpu::ComputePass<'_>, words: &[u32]) {
        if self.immediates != words {
            pass.set_immediates(0, bytemuck::cast_slice(words));
            words.clone_into(&mut self.immediates);
        }
    }

    pub fn forget_immediates(&mut self) {
        self.immediates.clear();
    }

    /// Makes `words` the latest in the ring, and tells whether they needed a new place.
    pub fn append(&mut self, words: &[u32]) -> bool {
        let is_new = self.ring[self.start..] != *words;
        if is_new {
            self.start = self.ring.len().next_multiple_of(self.alignment);
            self.ring.resize(self.start, 0);
            self.ring.extend_from_slice(words);
        }
        is_new
    }

    /// The dynamic offset of the latest words in the ring.
    pub fn offset(&self) -> u32 {
        4 * self.start as u32
    }

    pub fn binding(&self, word_count: usize) -> wgpu::BufferBinding<'_> {
        wgpu::BufferBinding {
            buffer: &self.uniforms,
            offset: 0,
            size: wgpu::BufferSize::new(uniform_bytes(word_count)),
        }
    }

    pub fn is_crowded(&self) -> bool {
        4 * (self.ring.len() + self.alignment) as u64 > RING_BYTES / 2
    }

    /// Empties the ring into the uniform buffer, ahead of the next submission.
    pub fn upload(&mut self, queue: &wgpu::Queue) {
        if !self.ring.is_empty() {
            queue.write_buffer(&self.uniforms, 0, bytemuck::cast_slice(&self.ring));
        }
        self.ring.clear();
        self.start = 0;
    }
}
