//! What a kernel's author wrote about subgroups, which its statements no longer show.

use super::Value;
use crate::error::Location;

/// It leaves out what the workgroup's reductions and scans do inside, which is right at any size.
#[derive(Clone, Debug, Default)]
pub struct SubgroupUse {
    /// Whether anything that the author wrote could depend on the size of a subgroup.
    pub is_any: bool,
    /// Whether the kernel asks for that size, or for its place among the subgroups.
    pub is_aware: bool,
    /// In the order of their results.
    pub shuffles: Vec<Shuffle>,
    pub totals: Vec<Total>,
}

#[derive(Clone, Copy, Debug)]
pub struct Shuffle {
    /// Passes keep the statement's result.
    pub result: Value,
    /// The lane, mask or distance as written. Only a fresh program has it.
    pub reach: Value,
    pub location: Location,
}

/// A sum, a product, an extreme or a scan over a subgroup, in a fresh program.
#[derive(Clone, Copy, Debug)]
pub struct Total {
    pub result: Value,
    pub function: &'static str,
    pub location: Location,
}

impl SubgroupUse {
    /// The author's shuffle that gives `result`.
    pub fn shuffle(&self, result: Value) -> Option<&Shuffle> {
        let place = self
            .shuffles
            .binary_search_by_key(&result, |shuffle| shuffle.result);
        self.shuffles.get(place.ok()?)
    }
}
