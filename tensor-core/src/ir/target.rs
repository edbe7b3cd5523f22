//! What a device offers to kernels, in terms that name no back end.

use super::streams::Pipeline;

/// A device's features and limits: all that lowering and the passes may know of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The least and greatest subgroup size; `(1, 1)` without subgroups.
    pub subgroup_sizes: (u32, u32),
    /// The side of the hardware's matrix fragments.
    pub fragment_size: Option<u32>,
    /// What it has for fetching a block kernel's factors ahead. It needs subgroups of 32.
    pub pipeline: Option<Pipeline>,
    /// Whether it takes statements on blocks as they are. It must stop at a failed check.
    pub runs_blocks: bool,
    /// How many parts of the device each run workgroups of their own, or 1 if it doesn't say.
    pub multiprocessors: u32,
    /// Whether registers and memory can hold 64-bit integers. Otherwise each becomes two words.
    pub has_int64: bool,
    /// Whether they still become two words in every kernel that can do without them.
    pub avoids_int64: bool,
    /// Whether they can hold `f64`. It needs `has_int64`.
    pub has_float64: bool,
    /// Whether all atomics work on 64 bits, in shared memory too. It needs `has_int64`.
    pub has_atomics64: bool,
    /// The size of the largest buffer.
    pub buffer_bytes: u64,
    /// The most buffers in a launch. One that can fault takes one of them for its report.
    pub buffers: u32,
    /// The most shared memory in a workgroup.
    pub shared_bytes: u32,
    /// The most invocations in a workgroup.
    pub workgroup_size: u32,
    /// The most that a launch's scalars and extents may take.
    pub param_bytes: u64,
    /// The most operations in an optimised kernel.
    pub operations: u32,
    /// How deeply blocks may nest.
    pub nesting: u32,
    /// Whether what follows a conditional jump counts as nested in it.
    pub exits_nest: bool,
}

impl Target {
    /// No optional features, and the sizes that every device allows.
    pub const PORTABLE: Self = Self {
        subgroup_sizes: (1, 1),
        fragment_size: None,
        pipeline: None,
        runs_blocks: false,
        multiprocessors: 1,
        has_int64: false,
        avoids_int64: false,
        has_float64: false,
        has_atomics64: false,
        buffer_bytes: 128 << 20,
        buffers: 8,
        shared_bytes: 16 << 10,
        workgroup_size: 256,
        param_bytes: 64 << 10,
        operations: u32::MAX,
        nesting: u32::MAX,
        exits_nest: false,
    };
}
