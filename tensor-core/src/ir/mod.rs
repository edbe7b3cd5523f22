//! The typed, structured form of a kernel, which every back end runs.
//!
//! Values are assigned once. Every operation is total: what could go wrong is guarded, and reported
//! by a [`Stmt::Check`]. A fresh program has blocks, lines, narrow numbers and an index for each
//! axis. Passes lower those, as far as the target needs, and a back end gets what is left as a [`Verified`].

mod access;
mod blockwise;
mod builder;
pub mod eval;
mod fold;
mod formula;
mod intrinsics;
pub mod mask;
mod message;
mod op;
mod print;
mod program;
mod stmt;
#[cfg_attr(
    not(feature = "cuda"),
    allow(dead_code, reason = "only CUDA reads them")
)]
pub mod streams;
mod subgroup_use;
mod target;
#[cfg(test)]
pub mod testing;
mod types;
pub mod verify;

pub use access::{Access, Address, Axes, FragmentAccess, Item, Run, TileAxis, View, ViewAxis};
pub use blockwise::{BlockOp, Blockwise, LARGEST_BLOCK, Region};
pub use builder::Builder;
pub use formula::Formula;
pub use intrinsics::{Function, Operation, Varies};
pub use message::Message;
pub use op::{BinaryOp, Builtin, Op, Parts, UnaryOp};
pub use program::{
    Label, Memory, MemoryInfo, Param, Program, Site, SiteInfo, SiteKind, Space, Value, ValueInfo,
    Variable, VariableInfo,
};
pub use stmt::{AtomicOp, Block, Count, Format, Lanes, Reach, Stmt, SubgroupOp, any, walk};
pub use subgroup_use::{Shuffle, SubgroupUse, Total};
pub use target::Target;
pub use types::{FragmentRole, Type};
pub use verify::Verified;
