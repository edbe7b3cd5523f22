//! A program, and the arenas that its handles point into.

use std::ops::Index;

use super::streams::Streams;
use super::{Block, Op, Parts, Stmt, SubgroupUse, Type, any, walk};
use crate::element::ElementType;
use crate::error::{Error, Location};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $(in $arena:ident: $info:ty)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// A number, a line, a fragment or a block, assigned once.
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
    /// The lengths of the nested arrays that it is an item of, outermost first.
    pub dims: Vec<u32>,
    pub name: &'static str,
}

impl VariableInfo {
    /// The number of items.
    pub fn len(&self) -> u32 {
        self.dims.iter().product()
    }

    pub fn is_array(&self) -> bool {
        !self.dims.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct MemoryInfo {
    pub name: &'static str,
    pub element: ElementType,
    pub space: Space,
    /// For shared memory, as a variable's.
    pub dims: Vec<u32>,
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
    /// One word that a workgroup shares.
    pub fn shared_word(name: &'static str) -> Self {
        Self {
            name,
            element: ElementType::U32,
            space: Space::Shared { len: 1 },
            dims: vec![1],
        }
    }

    /// The elements of a shared array. Only the launch knows a tensor's.
    pub fn shared_len(&self) -> Option<u32> {
        match self.space {
            Space::Shared { len } => Some(len),
            _ => None,
        }
    }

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
    /// The tensor `count` holds an extent, which must not pass that of `argument`.
    Extent {
        count: &'static str,
        dimension: &'static str,
        argument: &'static str,
    },
    Division,
    /// A fragment's offset, which must be a multiple of the check's bound.
    Alignment,
    /// A loop that has begun a turn from which it can never leave.
    Endless,
    /// What Rust would panic on.
    Panic(super::Message),
    /// An access, a loop or a barrier, which can't fault by itself.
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
    /// Whether the body says what a workgroup does as one, and not yet what each invocation does.
    pub is_blockwise: bool,
    pub params: Vec<Param>,
    /// The tensors come first, in the order of the signature.
    pub memories: Vec<MemoryInfo>,
    pub variables: Vec<VariableInfo>,
    pub values: Vec<ValueInfo>,
    pub sites: Vec<SiteInfo>,
    pub labels: u32,
    pub body: Block,
    /// Set if the lowering of blocks has built a pipeline.
    pub streams: Option<Streams>,
    /// What the lowering of blocks chose, in words for the kernel's author.
    pub choices: Vec<String>,
    pub subgroup_use: SubgroupUse,
}

impl Program {
    /// The bits of a constant, if all of its lanes have the same, and they fit a word.
    pub fn constant(&self, value: Value) -> Option<u32> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The bits of each lane of a constant.
    pub fn constant_lanes(&self, value: Value) -> Option<Parts<u64>> {
        let splat = |bits| (0..self[value].ty.lanes()).map(|_| bits).collect();
        match self[value].op {
            Op::Const(bits) => Some(splat(bits.into())),
            Op::LongConst(bits) => Some(splat(bits)),
            Op::ConstLine(lanes) => Some(lanes.iter().copied().map(u64::from).collect()),
            _ => None,
        }
    }

    /// Whether any statement, at any depth, satisfies `test`.
    pub fn any(&self, test: impl Fn(&Stmt) -> bool) -> bool {
        any(&self.body, &test)
    }

    /// The statements, but for those that fill arrays, which have a limit of their own.
    pub fn operations(&self) -> u64 {
        let mut count = 0;
        walk(&self.body, &mut |stmt| {
            count += u64::from(!matches!(stmt, Stmt::Set { .. }))
        });
        count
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
        let kernel = self.name;
        let location = self[site].location;
        let (name, axis, in_tile) = match self[site].kind {
            SiteKind::Index {
                name,
                axis,
                in_tile,
            } => (name, axis, in_tile),
            SiteKind::Extent {
                count,
                dimension,
                argument,
            } => {
                return Error::ExtentTooLarge {
                    kernel,
                    argument: count,
                    dimension,
                    found: index as usize,
                    limiting: argument,
                    allowed: bound as usize,
                };
            }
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
            SiteKind::Endless => {
                return Error::InvalidKernel {
                    kernel,
                    location,
                    problem: "this loop never ends".into(),
                    fix: "give it a condition that changes; to end an invocation, use `return`",
                };
            }
            SiteKind::Panic(ref message) => {
                return Error::Panicked {
                    kernel,
                    location,
                    message: message.filled([index, bound]),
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
        let fix = match (axis, in_tile) {
            _ if index > u32::MAX - (1 << 16) => {
                "it has gone below zero, so test for that before subtracting"
            }
            (Some(_), true) => {
                "index a tile from 0, without `origin()`, and make it as large as the part that a \
                 workgroup writes"
            }
            (Some(_), false) => {
                "keep the index below the length, or read past the edge with `get_or`"
            }
            (None, _) => "keep the index below the length, or make the array longer",
        };
        Error::out_of_range(kernel, location, target, [index, bound], fix)
    }
}
