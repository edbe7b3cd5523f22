//! What a run has compared.

use std::collections::BTreeMap;
use std::fmt;

use crate::kernel::Feature;

/// Inputs that were compared on every device, and programs that disagreed.
#[derive(Default)]
pub struct Tally {
    pub results: usize,
    pub faults: usize,
    pub disagreements: usize,
    /// How many kernels exercised each feature.
    pub features: BTreeMap<Feature, usize>,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.results += other.results;
        self.faults += other.faults;
        self.disagreements += other.disagreements;
        for (feature, count) in other.features {
            *self.features.entry(feature).or_default() += count;
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} results and {} errors compared, {} disagreements",
            self.results, self.faults, self.disagreements
        )
    }
}
