//! Gives each piece of memory that a user's own code has too one [`StorageId`], for as long as it lives.
//!
//! So a launch sees all tensors over it as one, and its poison outlasts them.

use rustc_hash::FxHashMap;

use super::ledger::StorageId;
use crate::backend::Witness;

#[derive(Default)]
pub struct Registry {
    /// By the address of the witness, which can't be reused while it is held here.
    entries: FxHashMap<usize, (Witness, StorageId)>,
    /// How many entries the last sweep left.
    survivors: usize,
}

impl Registry {
    /// The id that the memory goes by, which is `fresh` if it has none yet.
    pub fn join(&mut self, witness: Witness, fresh: StorageId) -> StorageId {
        let address = witness.as_ptr().addr();
        self.entries.entry(address).or_insert((witness, fresh)).1
    }

    /// Whether it has doubled since the last sweep. Sweeping only then takes linear time in all.
    pub fn is_due(&self) -> bool {
        self.entries.len() > 2 * self.survivors
    }

    /// Forgets the memory that is gone, and gives its ids.
    pub fn sweep(&mut self) -> Vec<StorageId> {
        let gone = self
            .entries
            .extract_if(|_, (witness, _)| witness.strong_count() == 0);
        let ids = gone.map(|(_, (_, id))| id).collect();
        self.survivors = self.entries.len();
        self.entries.shrink_to(2 * self.survivors);
        ids
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn witness(memory: &Arc<u8>) -> Witness {
        Arc::<u8>::downgrade(memory)
    }

    #[test]
    fn memory_keeps_its_id_until_it_is_gone() {
        let mut registry = Registry::default();
        let kept = Arc::new(0);
        let dropped = Arc::new(0);
        assert_eq!(registry.join(witness(&kept), 1), 1);
        assert_eq!(registry.join(witness(&dropped), 2), 2);
        drop(dropped);
        assert_eq!(registry.sweep(), [2]);
        assert_eq!(registry.join(witness(&kept), 3), 1);
    }

    #[test]
    fn sweeping_when_due_bounds_both_the_entries_and_the_work() {
        let mut registry = Registry::default();
        let mut kept = Vec::new();
        let mut visited = 0;
        for id in 0..10_000 {
            let memory = Arc::new(0);
            assert_eq!(registry.join(witness(&memory), id), id);
            if registry.is_due() {
                visited += registry.entries.len();
                registry.sweep();
            }
            if id % 100 == 0 {
                kept.push(memory);
            }
            assert!(registry.entries.len() <= 2 * (kept.len() + 1));
        }
        assert!(visited < 30_000, "{visited}");
    }
}
