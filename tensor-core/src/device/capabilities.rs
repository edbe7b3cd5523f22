//! What a device tells about itself.

use std::ops::RangeInclusive;

use crate::ir::Target;

/// The optional features and the limits of a [`Device`](super::Device).
///
/// ```
/// let capabilities = tensor_core::Device::auto()?.capabilities();
/// assert!(capabilities.max_workgroup_size >= 256);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The sizes that a subgroup may have. Without subgroups, kernels see a size of 1.
    pub subgroup_sizes: Option<RangeInclusive<u32>>,
    /// Whether kernels can use [`Fragment`](crate::lang::Fragment)s.
    pub matrix_fragments: bool,
    /// Whether kernels can compute in `f64`.
    pub f64: bool,
    /// Whether atomics work on elements of 64 bits.
    pub atomics_64: bool,
    /// The size of the largest tensor.
    pub max_tensor_bytes: u64,
    /// The most shared memory that a kernel can use.
    pub max_shared_bytes: u32,
    /// The most invocations in a workgroup.
    pub max_workgroup_size: u32,
    /// The most tensors that a kernel can take. One with unproven checks can take one fewer.
    pub max_tensors: u32,
}

impl Capabilities {
    pub(super) fn of(target: &Target) -> Self {
        let (least, greatest) = target.subgroup_sizes;
        Self {
            subgroup_sizes: (greatest > 1).then_some(least..=greatest),
            matrix_fragments: target.fragment_size.is_some(),
            f64: target.has_float64,
            atomics_64: target.has_atomics64,
            max_tensor_bytes: target.buffer_bytes,
            max_shared_bytes: target.shared_bytes,
            max_workgroup_size: target.workgroup_size,
            max_tensors: target.buffers,
        }
    }
}
