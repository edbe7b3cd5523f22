//! Shapes between their types and their run-time values.

use crate::shape::{DimInfo, Extents};

impl Extents {
    /// The caller has checked the rank.
    pub(super) fn of(extents: &[usize]) -> Self {
        Self::default().spliced(0..0, extents)
    }
}

impl DimInfo {
    /// As messages write a dimension: `Head = 64`, `Batch`, `3` or `_`.
    pub(crate) fn spell(&self) -> String {
        match (self.name, self.fixed) {
            (Some(name), Some(extent)) => format!("{name} = {extent}"),
            (Some(name), None) => name.to_owned(),
            (None, Some(extent)) => extent.to_string(),
            (None, None) => "_".to_owned(),
        }
    }

    /// As messages write a shape.
    pub(crate) fn spell_all(dims: &[Self]) -> String {
        format!(
            "[{}]",
            dims.iter().map(Self::spell).collect::<Vec<_>>().join(", ")
        )
    }
}
