//! The details of errors at the dynamic boundary.

use std::fmt;
use std::ops::Deref;

/// Why raw parts don't make a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RawProblem {
    /// There is not one stride for each axis.
    RanksDiffer {
        /// The number of extents.
        shape: usize,
        /// The number of strides.
        strides: usize,
    },
    /// The rank is over 6.
    TooManyAxes {
        /// The rank.
        rank: usize,
    },
    /// The stated element size is zero, or otherwise not that of the element type.
    ElementSize {
        /// The stated size.
        found: usize,
        /// The element type's size.
        expected: usize,
    },
    /// The offset is not a whole number of elements.
    Misaligned {
        /// The offset.
        byte_offset: usize,
        /// The size of an element.
        element_size: usize,
    },
    /// The tensor has elements, and its buffer has no bytes.
    EmptyBuffer,
    /// The tensor ends after its buffer does.
    PastEnd {
        /// Where the tensor ends, in bytes.
        needed: u64,
        /// The bytes of the buffer that a kernel can address.
        available: u64,
    },
    /// Two elements of a written tensor may share memory.
    Overlap {
        /// An axis that steps into what the others cover.
        axis: usize,
        /// Its stride.
        stride: usize,
    },
}

impl RawProblem {
    pub(crate) fn fix(self) -> &'static str {
        match self {
            Self::RanksDiffer { .. } => "give one stride for each axis",
            Self::TooManyAxes { .. } => "merge some axes",
            Self::ElementSize { .. } => "check the element type",
            Self::Misaligned { .. } => "start at a multiple of the element size",
            Self::EmptyBuffer | Self::PastEnd { .. } => {
                "use a larger buffer, and check that the offset counts bytes and the strides count elements"
            }
            Self::Overlap { .. } => "give an output strides that keep its elements apart",
        }
    }
}

impl fmt::Display for RawProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RanksDiffer { shape, strides } => {
                write!(f, "has {shape} extents but {strides} strides")
            }
            Self::TooManyAxes { rank } => write!(f, "has rank {rank}, and the most is 6"),
            Self::ElementSize { found, expected } => {
                write!(
                    f,
                    "has an element size of {found}, but its element type takes {expected} bytes"
                )
            }
            Self::Misaligned {
                byte_offset,
                element_size,
            } => {
                write!(
                    f,
                    "starts at byte {byte_offset}, but its elements take {element_size} bytes"
                )
            }
            Self::EmptyBuffer => f.write_str("has elements, but its buffer has a size of zero"),
            Self::PastEnd { needed, available } => {
                write!(f, "ends at byte {needed}, but its buffer at {available}")
            }
            Self::Overlap { axis, stride } => {
                write!(
                    f,
                    "is written, but overlaps itself: axis {axis} has stride {stride}"
                )
            }
        }
    }
}

/// Why a file can't be read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileProblem {
    /// The operating system refused.
    Io(std::io::ErrorKind),
    /// It is in another format.
    WrongFormat,
    /// It is the stand-in that Git leaves for a large file.
    LfsPointer,
    /// It is shorter than its header says.
    Truncated,
    /// Its header is malformed, or disagrees with itself.
    BadHeader,
    /// It holds pickled Python objects.
    ObjectArray,
    /// Its element type, such as a complex number, is not supported.
    UnsupportedType,
    /// Its data doesn't decompress, or doesn't match its checksum.
    Damaged,
    /// It is the index of a sharded checkpoint, and is malformed or disagrees with its shards.
    BadIndex,
}

impl FileProblem {
    #[cfg(any(feature = "gguf", feature = "npy", feature = "safetensors"))]
    pub(crate) fn fix(self) -> &'static str {
        match self {
            Self::Io(std::io::ErrorKind::NotFound | std::io::ErrorKind::InvalidInput) => {
                "check the path"
            }
            Self::Io(_) => "check the path, its permissions and the disk",
            Self::WrongFormat => "check the path, or convert the file",
            Self::LfsPointer => "run `git lfs pull`, or download the file itself",
            Self::Truncated | Self::BadHeader | Self::Damaged => "download or write the file again",
            Self::BadIndex => "download the index and its shards again, all from one revision",
            Self::ObjectArray | Self::UnsupportedType => {
                "convert the data to plain numbers, such as f32"
            }
        }
    }
}

/// One field that a checkpoint can't fill.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The tensor's name in the checkpoint.
    pub tensor: String,
    /// What the field needs.
    pub expected: String,
    /// The tensor's element type and shape, or `None` if it is missing.
    pub found: Option<String>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            tensor,
            expected,
            found,
        } = self;
        write!(
            f,
            "`{tensor}` is {}, but {expected} is needed",
            found.as_deref().unwrap_or("missing")
        )
    }
}

/// Every [`Mismatch`] of one load, in the order of the fields. It dereferences to a slice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatches(pub(crate) Vec<Mismatch>);

impl Deref for Mismatches {
    type Target = [Mismatch];

    fn deref(&self) -> &[Mismatch] {
        &self.0
    }
}

impl fmt::Display for Mismatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self[..] {
            [only] => write!(f, " {only}"),
            all => f.write_str(
                &all.iter()
                    .map(|mismatch| format!("\n  {mismatch}"))
                    .collect::<Vec<_>>()
                    .join(";"),
            ),
        }
    }
}
