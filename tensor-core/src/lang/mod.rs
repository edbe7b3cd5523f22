//! The kernel language: the types and functions that exist inside `#[kernel]` and `#[device_fn]`.
//!
//! rustc checks a body against these signatures, but never runs it. A function here returns a
//! [`Call`], which a body sees as the plain value and the host can do nothing with.
//!
//! The reference is `docs/language.md`, which comes with this crate's source. `docs/tutorial.md`
//! is the place to start.

mod atomic;
pub(crate) mod blocks;
mod call;
pub(crate) mod check;
mod collective;
pub(crate) mod constants;
mod debug;
mod fragment;
mod hardware;
mod iterators;
mod line;
pub(crate) mod lower;
pub(crate) mod memory;
mod shared;
pub(crate) mod signature;
mod standard;
pub(crate) mod syntax;
pub(crate) mod variants;

pub(crate) use crate::element::value;
pub use atomic::Atomic;
pub use call::Call;
pub(crate) use call::hidden;
pub use collective::{
    subgroup_shuffle_down, subgroup_shuffle_up, workgroup_exclusive_sum, workgroup_inclusive_sum,
    workgroup_max, workgroup_min, workgroup_sum,
};
pub use fragment::{Accumulator, Fragment, FragmentRole, MatrixA, MatrixB};
pub use hardware::{
    barrier, exactly, lane_id, local_id, select, subgroup_all, subgroup_any, subgroup_ballot,
    subgroup_barrier, subgroup_count, subgroup_exclusive_sum, subgroup_id, subgroup_inclusive_sum,
    subgroup_max, subgroup_min, subgroup_product, subgroup_shuffle, subgroup_shuffle_xor,
    subgroup_size, subgroup_sum, workgroup_all, workgroup_any, workgroup_broadcast, workgroup_size,
};
pub use line::{InKernel, Item, Line, SupportedLine};
pub use memory::{Each, Grid, Input, Scatter, Steps, Tile};
pub use shared::{Shared, SharedSlice};
pub use value::DeviceValue;
