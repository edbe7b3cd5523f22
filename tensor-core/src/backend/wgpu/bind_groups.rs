//! Keeps bind groups for reuse. Each keeps its buffers alive.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// All are forgotten once this many have been made.
const MOST: usize = 4096;

/// A pipeline's id, and then those of its buffers.
type Key = Arc<[u64]>;

#[derive(Default)]
pub struct BindGroups {
    groups: FxHashMap<Key, wgpu::BindGroup>,
    /// The groups that each buffer has been in.
    by_buffer: FxHashMap<u64, SmallVec<[Key; 2]>>,
    made: usize,
}

impl BindGroups {
    #[inline]
    pub fn get(&self, key: &[u64]) -> Option<&wgpu::BindGroup> {
        self.groups.get(key)
    }

    pub fn insert(&mut self, key: &[u64], group: wgpu::BindGroup) {
        if self.made == MOST {
            self.clear();
        }
        self.made += 1;
        let key = Key::from(key);
        for &buffer in &key[1..] {
            self.by_buffer.entry(buffer).or_default().push(key.clone());
        }
        self.groups.insert(key, group);
    }

    pub fn forget_buffer(&mut self, id: u64) {
        for key in self.by_buffer.remove(&id).unwrap_or_default() {
            self.groups.remove(&key);
        }
    }

    pub fn clear(&mut self) {
        self.groups.clear();
        self.by_buffer.clear();
        self.made = 0;
    }
}
