//! The typed, structured form of a kernel that both devices run.
//!
//! Values are scalars in single assignment; a line is several of them. Narrow elements live in
//! 32-bit registers and are narrow only in memory. Every operation is total: what could go wrong
//! is guarded, and reported by a [`Stmt::Check`].

mod builder;
pub mod eval;
mod fold;
mod op;
mod stmt;
mod target;

use std::ops::Index;

pub use builder::Builder;
pub use op::{BinaryOp, Builtin, Op, UnaryOp};
pub use stmt::{
    Access, AtomicOp, Block, Count, Format, FragmentAccess, Lanes, Reach, Stmt, SubgroupOp, any,
    walk,
};
pub use target::Target;

use crate::element::ElementType;
use crate::error::{Error, Location};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $(in $arena:ident: $info:ty)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        $(
            impl $name {
                #[inline]
                pub fn index(self) -> usize {
                    self.0 as usize
                }
            }

            impl Index<$name> for Program {
                type Output = $info;

                #[inline]
                fn index(&self, handle: $name) -> &$info {
                    &self.$arena[handle.index()]
                }
            }
        )?
    )*};
}

handles! {
    /// A scalar or a fragment, assigned once.
    Value in values: ValueInfo;
    /// Mutable storage private to an invocation.
    Variable in variables: VariableInfo;
    /// A tensor's buffer or a shared array.
    Memory in memories: MemoryInfo;
    /// A place in the source that a report can point to.
    Site in sites: SiteInfo;
    /// A loop or scope that can be left.
    Label;
}

/// The type of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    F32,
    I32,
    U32,
    Bool,
    /// A square matrix held by a whole subgroup.
    Fragment(FragmentRole),
}

impl Type {
    /// The register that holds an element.
    pub fn of(element: ElementType) -> Self {
        match element {
            ElementType::F32 | ElementType::F16 | ElementType::BF16 => Self::F32,
            ElementType::I32 | ElementType::I8 => Self::I32,
            ElementType::U32 | ElementType::U8 => Self::U32,
            ElementType::Bool => Self::Bool,
        }
    }
}

/// A fragment's place in `a * b + accumulator`. Factors are f16, and accumulators f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FragmentRole {
    A,
    B,
    Accumulator,
}

#[derive(Clone, Debug)]
pub struct ValueInfo {
    pub ty: Type,
    pub op: Op,
    /// The Rust variable that was first bound to it.
    pub name: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct VariableInfo {
    pub ty: Type,
    /// More than 1 for an array.
    pub len: u32,
    pub name: &'static str,
}

#[derive(Clone, Debug)]
pub struct MemoryInfo {
    pub name: &'static str,
    pub element: ElementType,
    pub space: Space,
}

/// Where memory lives, and who may write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Input,
    /// An output whose elements each belong to one invocation.
    Each,
    /// An output whose elements each belong to one workgroup.
    Tile,
    /// An output that anyone may write.
    Scatter,
    Shared {
        len: u32,
    },
}

impl MemoryInfo {
    /// The bytes of workgroup memory that this takes, with its padding.
    pub fn shared_bytes(&self) -> u64 {
        match self.space {
            Space::Shared { len } => {
                (u64::from(len) * self.element.size() as u64).next_multiple_of(16)
            }
            _ => 0,
        }
    }
}

#[derive(Clone, Debug)]
pub struct SiteInfo {
    pub location: Location,
    pub kind: SiteKind,
}

#[derive(Clone, Debug)]
pub enum SiteKind {
    /// A bounds check on one axis of `name`, or on an array.
    Index {
        name: &'static str,
        axis: Option<usize>,
        in_tile: bool,
    },
    Division,
    /// A fragment's offset, which must be a multiple of the check's bound.
    Alignment,
    /// An access or a barrier, which can't fault by itself.
    Plain,
}

/// A word that the host passes to every invocation.
#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub ty: Type,
    /// The greatest value that the host will pass.
    pub max: u32,
}

/// One specialisation of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub name: &'static str,
    pub workgroup_size: u32,
    /// The side of a fragment on the target, if the kernel uses any.
    pub fragment_size: Option<u32>,
    pub params: Vec<Param>,
    /// The tensors come first, in the order of the signature.
    pub memories: Vec<MemoryInfo>,
    pub variables: Vec<VariableInfo>,
    pub values: Vec<ValueInfo>,
    pub sites: Vec<SiteInfo>,
    pub labels: u32,
    pub body: Block,
}

impl Program {
    pub fn constant(&self, value: Value) -> Option<u32> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether any statement, at any depth, satisfies `test`.
    pub fn any(&self, test: impl Fn(&Stmt) -> bool) -> bool {
        stmt::any(&self.body, &test)
    }

    /// Whether a check remains, so that a launch can fault.
    pub fn can_fault(&self) -> bool {
        self.any(|stmt| matches!(stmt, Stmt::Check { .. }))
    }

    pub fn shared_bytes(&self) -> u64 {
        self.memories.iter().map(MemoryInfo::shared_bytes).sum()
    }

    /// The number of tensor parameters.
    pub fn tensor_count(&self) -> usize {
        self.memories
            .iter()
            .take_while(|memory| !matches!(memory.space, Space::Shared { .. }))
            .count()
    }

    /// The error for a check that failed.
    pub fn fault(&self, site: Site, index: u32, bound: u32) -> Error {
        let (kernel, location) = (self.name, self[site].location);
        let (name, axis, in_tile) = match self[site].kind {
            SiteKind::Index {
                name,
                axis,
                in_tile,
            } => (name, axis, in_tile),
            SiteKind::Alignment => {
                let problem = format!(
                    "a fragment starts at offset {index}, which is not a multiple of {bound}"
                );
                return Error::InvalidKernel {
                    kernel,
                    location,
                    problem,
                    fix: "align the offset",
                };
            }
            SiteKind::Division | SiteKind::Plain => {
                return Error::division_by_zero(kernel, location);
            }
        };
        let target = match (axis, in_tile) {
            (Some(axis), true) => format!("axis {axis} of this workgroup's tile of `{name}`"),
            (Some(axis), false) => format!("axis {axis} of `{name}`"),
            (None, _) => format!("`{name}`"),
        };
        Error::out_of_range(kernel, location, target, index, bound)
    }
}
