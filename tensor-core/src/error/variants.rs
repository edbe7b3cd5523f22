//! The table of errors: each one's fields, message and fix.

use super::{FileProblem, Location, Mismatches, RacingAccess, RawProblem, Source};

/// A mistake or failure that only run time can know about.
///
/// Every message names the cause and ends with `Fix: ...`. `Debug` prints the message too,
/// so that it shows when `main` returns the error. Where the operating system or a parser refused
/// a file, [`source`](std::error::Error::source) gives its own error.
///
/// ```
/// use tensor_core::{Error, prelude::*};
///
/// let result = Tensor::from_slice(&Device::cpu(), (2, 3), &[0.0f32; 5]);
/// assert!(matches!(result, Err(Error::DataLength { expected: 6, found: 5, .. })));
/// ```
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data given for a tensor is not as long as its shape.
    #[error(
        "shape {shape:?} holds {expected} elements, but the data has {found}. \
         Fix: pass one value for each element, in row-major order"
    )]
    #[non_exhaustive]
    DataLength {
        /// The tensor's extents.
        shape: Vec<usize>,
        /// The shape's element count.
        expected: usize,
        /// The data's length.
        found: usize,
    },

    /// Two arguments disagree about a dimension that the signature names once.
    #[error(
        "`{kernel}`: dimension `{dimension}` is {expected} in `{first}` but {found} in \
         `{argument}`. \
         Fix: pass tensors that agree on `{dimension}`"
    )]
    #[non_exhaustive]
    ExtentMismatch {
        /// The kernel or op.
        kernel: &'static str,
        /// The dimension, as the signature names it.
        dimension: &'static str,
        /// The argument that set the extent.
        first: &'static str,
        /// The extent in `first`.
        expected: usize,
        /// The argument that disagrees.
        argument: &'static str,
        /// The extent in `argument`.
        found: usize,
    },

    /// A tensor under `#[extent(..)]` holds more than the other arguments have room for. It is a fault.
    #[error(
        "`{kernel}`: `{argument}` holds {found} for the extent of `{dimension}`, but `{limiting}` \
         has room for {allowed}. \
         Fix: make the tensors as large as the count can be, or limit the count where it is made"
    )]
    #[non_exhaustive]
    ExtentTooLarge {
        /// The kernel.
        kernel: &'static str,
        /// The tensor that holds the extent.
        argument: &'static str,
        /// The dimension, as the signature names it.
        dimension: &'static str,
        /// What the tensor holds.
        found: usize,
        /// The first argument that has the dimension.
        limiting: &'static str,
        /// The extent in `limiting`.
        allowed: usize,
    },

    /// A relation from `requires(..)` doesn't hold.
    #[error(
        "`{kernel}` requires `{relation}`, but was launched with {values}. \
         Fix: pass arguments for which the relation holds"
    )]
    #[non_exhaustive]
    Requirement {
        /// The kernel.
        kernel: &'static str,
        /// The relation, as written.
        relation: &'static str,
        /// The extents and scalars of this launch.
        values: String,
    },

    /// A tensor can't be cut into whole, aligned lines.
    #[error(
        "`{kernel}` takes `{argument}` in lines of {line_size}, but its {what} is {found}. \
         Fix: use a line size that divides {found}, such as 1"
    )]
    #[non_exhaustive]
    LineMisfit {
        /// The kernel.
        kernel: &'static str,
        /// The argument.
        argument: &'static str,
        /// Which figure doesn't fit: `"innermost extent"`, `"offset"` or `"stride"`.
        what: &'static str,
        /// Its value.
        found: usize,
        /// The line size.
        line_size: usize,
    },

    /// A line size chosen at run time is not supported.
    #[error("line size {requested} is not supported. Fix: use one of {supported:?}")]
    #[non_exhaustive]
    LineSize {
        /// The size asked for.
        requested: usize,
        /// The sizes that exist.
        supported: &'static [usize],
    },

    /// A shape has more elements than fit in `u32`, or would have without its empty axes.
    #[error("shape {shape:?} {}. Fix: {}", excess(.shape), remedy(.shape))]
    #[non_exhaustive]
    TooManyElements {
        /// The extents.
        shape: Vec<usize>,
    },

    /// The arguments of one launch live on different devices.
    #[error(
        "`{kernel}`: `{first}` and `{argument}` are on different devices. \
         Fix: make all tensors on one `Device`, or copy one over with `to_device`"
    )]
    #[non_exhaustive]
    DeviceMismatch {
        /// The kernel.
        kernel: &'static str,
        /// The argument that set the device.
        first: &'static str,
        /// The argument that lives elsewhere.
        argument: &'static str,
    },

    /// One buffer is behind two arguments, and the kernel writes one of them.
    #[error(
        "`{kernel}` writes `{written}`, which shares its buffer with `{other}`. \
         Fix: give the output a buffer of its own"
    )]
    #[non_exhaustive]
    Aliased {
        /// The kernel.
        kernel: &'static str,
        /// The argument that is written.
        written: &'static str,
        /// The other argument.
        other: &'static str,
    },

    /// The device lacks a feature that a kernel uses.
    #[error(
        "`{kernel}` uses {feature}, which this device lacks. \
         Fix: ask `Device::capabilities` first and fall back to another kernel"
    )]
    #[non_exhaustive]
    MissingFeature {
        /// The kernel.
        kernel: &'static str,
        /// The feature.
        feature: &'static str,
    },

    /// A tensor or kernel is over one of the device's limits.
    #[error(
        "{subject} needs {needed} {limit}, but the limit is {allowed}. \
         Fix: split the work into smaller parts"
    )]
    #[non_exhaustive]
    OverLimit {
        /// The tensor or kernel.
        subject: String,
        /// What the limit counts.
        limit: &'static str,
        /// How many are needed.
        needed: u64,
        /// How many the device allows.
        allowed: u64,
    },

    /// A kernel or an op indexed outside a tensor, a tile or an array.
    #[error(
        "`{kernel}` at {location}: index {given} is out of range for {target}, of length {bound}. \
         Fix: {fix}"
    )]
    #[non_exhaustive]
    OutOfRange {
        /// The kernel or op.
        kernel: &'static str,
        /// The access, or the call of the op.
        location: Location,
        /// What was indexed, such as ``axis 1 of `x` ``.
        target: String,
        /// The index. A negative one shows as its two's complement.
        index: u32,
        /// The index as it was given: negative if an op was passed a negative one.
        given: i64,
        /// The number of valid indices.
        bound: u32,
        /// How to mend it.
        fix: &'static str,
    },

    /// A kernel or an op divided an integer by zero, or `i32::MIN` by -1, or stepped a range by zero.
    #[error(
        "`{kernel}` at {location}: integer division by zero, or of `i32::MIN` by -1. Fix: {fix}"
    )]
    #[non_exhaustive]
    DivisionByZero {
        /// The kernel or op.
        kernel: &'static str,
        /// The division, or the call of the op.
        location: Location,
        /// How to mend it.
        fix: &'static str,
    },

    /// A kernel did what Rust panics on: an `assert!` failed, or it reached a `panic!`, or the
    /// `unwrap` of a `None`.
    #[error(
        "`{kernel}` panicked at {location}: {message}. \
         Fix: give it inputs that this line accepts, or handle the case there"
    )]
    #[non_exhaustive]
    Panicked {
        /// The kernel.
        kernel: &'static str,
        /// Where it panicked.
        location: Location,
        /// The panic's message, with the first two numbers that it shows.
        message: String,
    },

    /// Two invocations touched one element, and at least one wrote it. If that depends on the data,
    /// only the CPU device finds it.
    #[error("`{kernel}` has a data race on {target}: {first}, and {second}. Fix: {}", second.mend)]
    #[non_exhaustive]
    Race {
        /// The kernel.
        kernel: &'static str,
        /// The tensor or shared array, and the element's place in it.
        target: Box<str>,
        /// The earlier access.
        first: RacingAccess,
        /// The later access.
        second: RacingAccess,
    },

    /// A kernel read shared memory that nothing had written. If that depends on the data, only the
    /// CPU device finds it.
    #[error(
        "`{kernel}` at {location} reads {target} before anything wrote it. \
         Fix: write it first and wait at a `barrier()`, or start from `Shared::zeroed()`"
    )]
    #[non_exhaustive]
    UnwrittenRead {
        /// The kernel.
        kernel: &'static str,
        /// The read.
        location: Location,
        /// The shared array, and the element's place in it.
        target: String,
    },

    /// A kernel stored what a shuffle took from a lane that has no value to give. If that depends on
    /// the data, only the CPU device finds it.
    #[error(
        "`{kernel}` at {location}: invocation {invocation} shuffles from lane {lane}, which {reason}, \
         and the result is stored. Fix: {fix}"
    )]
    #[non_exhaustive]
    InactiveLane {
        /// The kernel.
        kernel: &'static str,
        /// The shuffle.
        location: Location,
        /// The `local_id()` of the invocation that asks.
        invocation: u32,
        /// The lane that it asks.
        lane: u32,
        /// Why that lane has no value.
        reason: &'static str,
        /// How to mend it.
        fix: &'static str,
    },

    /// A kernel does what is legal, but probably a mistake. Only a
    /// [strict](crate::DeviceBuilder::strict) device and [`check`](crate::analysis::check) make an
    /// error of it.
    #[error(
        "`{kernel}` at {location}: {problem}. Fix: {fix}. If it is meant, add `allow({name})` to \
         `#[kernel(..)]`"
    )]
    #[non_exhaustive]
    Warning {
        /// The kernel.
        kernel: &'static str,
        /// The code in question.
        location: Location,
        /// The name that allows it, such as `unwritten_tile`.
        name: &'static str,
        /// What looks wrong.
        problem: String,
        /// How to mend it.
        fix: String,
    },

    /// A kernel breaks a rule that can only be checked once its helpers and constants are known.
    #[error("`{kernel}` at {location}: {problem}. Fix: {fix}")]
    #[non_exhaustive]
    InvalidKernel {
        /// The kernel.
        kernel: &'static str,
        /// The offending code.
        location: Location,
        /// What is wrong.
        problem: String,
        /// How to mend it.
        fix: &'static str,
    },

    /// A block has more elements than [`LARGEST_BLOCK`](crate::block::LARGEST_BLOCK).
    #[error(
        "`{kernel}` at {location}: a block of {rows} x {columns} has over {allowed} elements; `..` \
         rounds a run-time extent up to a power of two. Fix: loop over spans of the long axis, with \
         `spans_along`"
    )]
    #[non_exhaustive]
    BlockTooLarge {
        /// The kernel.
        kernel: &'static str,
        /// Where the block is made.
        location: Location,
        /// The size of its first axis, or 1 if it has only one.
        rows: usize,
        /// The size of its last axis.
        columns: usize,
        /// The most elements that a block holds.
        allowed: usize,
    },

    /// A tensor known only at run time has the wrong element type, rank or shape.
    #[error("`{tensor}` has {found}, but {expected} is needed. Fix: pass a tensor with {expected}")]
    #[non_exhaustive]
    TensorMismatch {
        /// The tensor's name.
        tensor: String,
        /// What was needed.
        expected: String,
        /// What it has.
        found: String,
    },

    /// An axis chosen at run time doesn't exist.
    #[error("axis {axis} is out of range for rank {rank}. Fix: use an axis in -{rank}..{rank}")]
    #[non_exhaustive]
    AxisOutOfRange {
        /// The axis.
        axis: i128,
        /// The tensor's rank.
        rank: usize,
    },

    /// An index given on the host is outside its axis.
    #[error(
        "index {index} is out of range for an axis of length {len}. \
         Fix: use an index in -{len}..{len}"
    )]
    #[non_exhaustive]
    IndexOutOfRange {
        /// The index. A `u128` too large for this type shows as `i128::MAX`.
        index: i128,
        /// The length of the axis.
        len: usize,
    },

    /// A slice runs backwards, or past the end of its axis.
    #[error(
        "the slice {start}..{end} doesn't fit axis {axis}, of length {len}. \
         Fix: keep `start <= end <= {len}`"
    )]
    #[non_exhaustive]
    SliceOutOfRange {
        /// The axis, counted from 0.
        axis: usize,
        /// The slice's first index.
        start: usize,
        /// The index after its last.
        end: usize,
        /// The length of the axis.
        len: usize,
    },

    /// Two shapes don't broadcast.
    #[error(
        "`{op}`: shapes {first} and {second} don't broadcast. \
         Fix: make their last axes agree; only an unnamed axis of extent 1 stretches"
    )]
    #[non_exhaustive]
    Broadcast {
        /// The op.
        op: &'static str,
        /// The first shape, with its names.
        first: String,
        /// The second shape.
        second: String,
    },

    /// A reshape, split or merge would change the number of elements.
    #[error(
        "shape {from:?} can't become {to:?}, which holds another number of elements. \
         Fix: choose extents with the same product"
    )]
    #[non_exhaustive]
    Reshape {
        /// The extents before.
        from: Vec<usize>,
        /// The extents asked for.
        to: Vec<usize>,
    },

    /// No strides give a view the shape asked for.
    #[error(
        "a view of shape {from:?} with strides {strides:?} can't be seen as {to:?}. \
         Fix: copy it first with `.contiguous()?`"
    )]
    #[non_exhaustive]
    NeedsCopy {
        /// The view's extents.
        from: Vec<usize>,
        /// Its strides.
        strides: Vec<usize>,
        /// The extents asked for.
        to: Vec<usize>,
    },

    /// An op was given arguments that have no result, such as an empty axis for `max`.
    #[error("`{op}`: {problem}. Fix: {fix}")]
    #[non_exhaustive]
    InvalidArgument {
        /// The op.
        op: &'static str,
        /// What is wrong.
        problem: String,
        /// How to mend it.
        fix: &'static str,
    },

    /// An argument given by name breaks a rule that a typed launch leaves to the compiler.
    #[error(
        "argument `{argument}` of `{kernel}` has the wrong {what}: expected {expected}, found \
         {found}. \
         Fix: {fix}"
    )]
    #[non_exhaustive]
    ArgumentMismatch {
        /// The kernel.
        kernel: &'static str,
        /// The argument.
        argument: &'static str,
        /// Which: `"kind"`, `"type"`, `"role"`, `"element type"`, `"rank"`, `"shape"`, `"dimension"`,
        /// `"access"`, `"innermost stride"` or `"value"`.
        what: &'static str,
        /// What the signature needs.
        expected: Box<str>,
        /// What the argument has.
        found: Box<str>,
        /// How to mend it.
        fix: &'static str,
    },

    /// A launch by names leaves a parameter out.
    #[error("`{kernel}` was given no argument `{argument}`. Fix: pass one of that name")]
    #[non_exhaustive]
    MissingArgument {
        /// The kernel.
        kernel: &'static str,
        /// The parameter.
        argument: &'static str,
    },

    /// A launch by names has an argument for no parameter.
    #[error("`{kernel}` has no parameter `{argument}`. Fix: use one of {known:?}")]
    #[non_exhaustive]
    UnknownArgument {
        /// The kernel.
        kernel: &'static str,
        /// The argument's name.
        argument: String,
        /// The kernel's parameters.
        known: Vec<&'static str>,
    },

    /// Two arguments of a launch, or two tensors of a checkpoint, have one name.
    #[error("`{owner}` was given the name `{name}` twice. Fix: give each a name of its own")]
    #[non_exhaustive]
    DuplicateName {
        /// The kernel or the checkpoint.
        owner: String,
        /// The name.
        name: String,
    },

    /// An offset, a shape and strides don't make a tensor in their buffer.
    #[error("`{tensor}` {problem}. Fix: {fix}")]
    #[non_exhaustive]
    RawParts {
        /// The tensor's name.
        tensor: String,
        /// What doesn't fit.
        problem: RawProblem,
        /// How to mend it.
        fix: &'static str,
    },

    /// A file can't be read or written.
    #[error("`{path}`: {cause}. Fix: {fix}")]
    #[non_exhaustive]
    File {
        /// The file.
        path: String,
        /// The kind of cause.
        problem: FileProblem,
        /// The cause in words.
        cause: String,
        /// How to mend it.
        fix: &'static str,
        #[doc(hidden)]
        source: Option<Source>,
    },

    /// A checkpoint has no tensor of a name.
    #[error(
        "`{checkpoint}` has no tensor `{tensor}`. \
         Fix: use one of the names from `Checkpoint::names`"
    )]
    #[non_exhaustive]
    MissingTensor {
        /// The checkpoint.
        checkpoint: String,
        /// The name.
        tensor: String,
    },

    /// A checkpoint doesn't fit the struct that it should fill.
    #[error(
        "`{checkpoint}` doesn't fit:{mismatches}. \
         Fix: check that it is the right file; `Loader::prefix` changes names, and \
         `Loader::convert` element types"
    )]
    #[non_exhaustive]
    Checkpoint {
        /// The checkpoint.
        checkpoint: String,
        /// All that doesn't fit.
        mismatches: Mismatches,
    },

    /// A host tensor has another element type than the one asked for.
    #[error(
        "`{tensor}` holds {found}, but {expected} is needed. \
         Fix: convert it first, with `HostTensor::convert`"
    )]
    #[non_exhaustive]
    NotConverted {
        /// The tensor's name.
        tensor: String,
        /// The type asked for.
        expected: &'static str,
        /// The type that it has.
        found: &'static str,
    },

    /// An element doesn't fit the type that it is converted to.
    #[error(
        "element {index} of `{tensor}` is {value}, which doesn't fit in {target}. \
         Fix: convert to a type that holds it, or rescale the data"
    )]
    #[non_exhaustive]
    Conversion {
        /// The tensor's name.
        tensor: String,
        /// The element's place, in row-major order.
        index: usize,
        /// Its value.
        value: String,
        /// The type.
        target: &'static str,
    },

    /// No GPU could be opened.
    #[error("no usable GPU: {cause}. Fix: {WAY_TO_A_GPU}, or use {WAY_WITHOUT_A_GPU}")]
    #[non_exhaustive]
    NoGpu {
        /// Why not.
        cause: String,
    },

    /// No card could be opened through CUDA.
    #[error("can't run on CUDA: {cause}. Fix: {fix}")]
    #[non_exhaustive]
    NoCuda {
        /// Why not.
        cause: String,
        /// What to install or turn on.
        fix: &'static str,
    },

    /// The native device was asked for, but is not part of this build.
    #[error(
        "can't run on the native device: tensor-core was built without its feature `native`. \
         Fix: add `features = [\"native\"]` to the dependency in Cargo.toml"
    )]
    #[non_exhaustive]
    NoNative {},

    /// An environment variable has a value that means nothing.
    #[error("{variable} is set to `{found}`. Fix: unset it, or set it to {expected}")]
    #[non_exhaustive]
    Environment {
        /// The variable.
        variable: &'static str,
        /// Its value.
        found: String,
        /// The values that it may have.
        expected: &'static str,
    },

    /// The device has no room for an allocation. It stays usable.
    #[error(
        "the device has no room for {bytes} more bytes. \
         Fix: drop tensors that you are done with, or work on smaller ones"
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation.
        bytes: u64,
    },

    /// The device is gone, and every tensor on it.
    #[error("the device was lost: {cause}. Fix: open a new `Device` and upload the data again")]
    #[non_exhaustive]
    DeviceLost {
        /// What the driver said.
        cause: String,
    },

    /// The driver refused a kernel.
    #[error(
        "the driver refused `{kernel}`: {cause}. \
         Fix: report this as a bug in tensor-core; `Device::cpu()` runs the kernel meanwhile"
    )]
    #[non_exhaustive]
    Driver {
        /// The kernel.
        kernel: &'static str,
        /// What the driver said.
        cause: String,
    },

    /// A call would have to wait for the GPU in a browser, where nothing may block.
    #[error("`{call}` would have to wait for the GPU, and a browser can't block. Fix: {fix}")]
    #[non_exhaustive]
    WouldBlock {
        /// The call.
        call: &'static str,
        /// What to await instead.
        fix: String,
    },
}

const WAY_TO_A_GPU: &str = if cfg!(target_family = "wasm") {
    "open the page over HTTPS or from localhost, in a browser with WebGPU"
} else {
    "install a Vulkan, Metal or DirectX 12 driver"
};

const WAY_WITHOUT_A_GPU: &str = if cfg!(feature = "native") {
    "`Device::native()`, or the slow `Device::cpu()`"
} else {
    "`Device::cpu()`"
};

/// How to mend a `shape` that is too large.
fn remedy(shape: &[usize]) -> &'static str {
    if shape.contains(&0) {
        "use smaller extents beside the zero"
    } else {
        "split the tensor"
    }
}

/// What is too large about `shape`.
fn excess(shape: &[usize]) -> String {
    let largest = u32::MAX;
    if !shape.contains(&0) {
        return format!("has more than {largest} elements");
    }
    match shape.iter().find(|&&extent| u32::try_from(extent).is_err()) {
        Some(extent) => format!("has an extent of {extent}, and the largest is {largest}"),
        None => format!("is empty, but its other extents multiply to over the limit of {largest}"),
    }
}
