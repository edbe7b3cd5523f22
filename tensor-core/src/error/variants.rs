//! The table of errors: each one's fields, message and fix.

use std::fmt;

use super::{FileProblem, Location, Mismatches, RacingAccess, RawProblem, errors};

errors! {
    /// The data given for a tensor is not as long as its shape.
    DataLength {
        /// The tensor's extents.
        shape: Vec<usize>,
        /// The shape's element count.
        expected: usize,
        /// The data's length.
        found: usize,
    } => "shape {shape:?} holds {expected} elements, but the data has {found}",
    fix: "pass one value for each element, in row-major order";

    /// Two arguments disagree about a dimension that the signature names once.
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
    } => "`{kernel}`: dimension `{dimension}` is {expected} in `{first}` but {found} in `{argument}`",
    fix: "pass tensors that agree on `{dimension}`";

    /// A relation from `requires(..)` doesn't hold.
    Requirement {
        /// The kernel.
        kernel: &'static str,
        /// The relation, as written.
        relation: &'static str,
        /// The extents and scalars of this launch.
        values: String,
    } => "`{kernel}` requires `{relation}`, but was launched with {values}",
    fix: "pass arguments for which the relation holds";

    /// A tensor can't be cut into whole, aligned lines.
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
    } => "`{kernel}` takes `{argument}` in lines of {line_size}, but its {what} is {found}",
    fix: "use a line size that divides {found}, such as 1";

    /// A line size chosen at run time is not supported.
    LineSize {
        /// The size asked for.
        requested: usize,
        /// The sizes that exist.
        supported: &'static [usize],
    } => "line size {requested} is not supported",
    fix: "use one of {supported:?}";

    /// A shape has more elements than fit in `u32`.
    TooManyElements {
        /// The extents.
        shape: Vec<usize>,
    } => "shape {shape:?} has more than 4294967295 elements",
    fix: "split the tensor";

    /// The arguments of one launch live on different devices.
    DeviceMismatch {
        /// The kernel.
        kernel: &'static str,
        /// The argument that set the device.
        first: &'static str,
        /// The argument that lives elsewhere.
        argument: &'static str,
    } => "`{kernel}`: `{first}` and `{argument}` are on different devices",
    fix: "make all tensors on one `Device`, or copy one over with `to_device`";

    /// One buffer is behind two arguments, and the kernel writes one of them.
    Aliased {
        /// The kernel.
        kernel: &'static str,
        /// The argument that is written.
        written: &'static str,
        /// The other argument.
        other: &'static str,
    } => "`{kernel}` writes `{written}`, which shares its buffer with `{other}`",
    fix: "give the output a buffer of its own";

    /// The device lacks a feature that a kernel uses.
    MissingFeature {
        /// The kernel.
        kernel: &'static str,
        /// The feature.
        feature: &'static str,
    } => "`{kernel}` uses {feature}, which this device lacks",
    fix: "ask `Device::capabilities` first and fall back to another kernel";

    /// A tensor or kernel is over one of the device's limits.
    OverLimit {
        /// The tensor or kernel.
        subject: String,
        /// What the limit counts.
        limit: &'static str,
        /// How many are needed.
        needed: u64,
        /// How many the device allows.
        allowed: u64,
    } => "{subject} needs {needed} {limit}, but the limit is {allowed}",
    fix: "split the work into smaller parts";

    /// A kernel or an op indexed outside a tensor, a tile or an array.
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
    } => "`{kernel}` at {location}: index {given} is out of range for {target}, of length {bound}",
    fix: "{fix}";

    /// A kernel or an op divided an integer by zero, or `i32::MIN` by -1, or stepped a range by zero.
    DivisionByZero {
        /// The kernel or op.
        kernel: &'static str,
        /// The division, or the call of the op.
        location: Location,
        /// How to mend it.
        fix: &'static str,
    } => "`{kernel}` at {location}: integer division by zero, or of `i32::MIN` by -1",
    fix: "{fix}";

    /// Two invocations touched one element, and at least one wrote it. Only the CPU device finds this.
    Race {
        /// The kernel.
        kernel: &'static str,
        /// The tensor or shared array, and the element's place in it.
        target: Box<str>,
        /// The earlier access.
        first: RacingAccess,
        /// The later access.
        second: RacingAccess,
    } => "`{kernel}` has a data race on {target}: {first}, and {second}",
    fix: "put a `barrier()` between the two, give each element one writer, or use an atomic";

    /// A kernel read shared memory that nothing had written. Only the CPU device finds this.
    UnwrittenRead {
        /// The kernel.
        kernel: &'static str,
        /// The read.
        location: Location,
        /// The shared array, and the element's place in it.
        target: String,
    } => "`{kernel}` at {location} reads {target} before anything wrote it",
    fix: "write it first and wait at a `barrier()`, or start from `Shared::zeroed()`";

    /// A kernel breaks a rule that can only be checked once its helpers and constants are known.
    InvalidKernel {
        /// The kernel.
        kernel: &'static str,
        /// The offending code.
        location: Location,
        /// What is wrong.
        problem: String,
        /// How to mend it.
        fix: &'static str,
    } => "`{kernel}` at {location}: {problem}",
    fix: "{fix}";

    /// A tensor known only at run time has the wrong element type, rank or shape.
    TensorMismatch {
        /// The tensor's name.
        tensor: String,
        /// What was needed.
        expected: String,
        /// What it has.
        found: String,
    } => "`{tensor}` has {found}, but {expected} is needed",
    fix: "pass a tensor with {expected}";

    /// An axis chosen at run time doesn't exist.
    AxisOutOfRange {
        /// The axis.
        axis: i128,
        /// The tensor's rank.
        rank: usize,
    } => "axis {axis} is out of range for rank {rank}",
    fix: "use an axis in -{rank}..{rank}";

    /// An index given on the host is outside its axis.
    IndexOutOfRange {
        /// The index. A `u128` too large for this type shows as `i128::MAX`.
        index: i128,
        /// The length of the axis.
        len: usize,
    } => "index {index} is out of range for an axis of length {len}",
    fix: "use an index in -{len}..{len}";

    /// A slice runs backwards, or past the end of its axis.
    SliceOutOfRange {
        /// The axis, counted from 0.
        axis: usize,
        /// The slice's first index.
        start: usize,
        /// The index after its last.
        end: usize,
        /// The length of the axis.
        len: usize,
    } => "the slice {start}..{end} doesn't fit axis {axis}, of length {len}",
    fix: "keep `start <= end <= {len}`";

    /// Two shapes don't broadcast.
    Broadcast {
        /// The op.
        op: &'static str,
        /// The first shape, with its names.
        first: String,
        /// The second shape.
        second: String,
    } => "`{op}`: shapes {first} and {second} don't broadcast",
    fix: "make their last axes agree; only an unnamed axis of extent 1 stretches";

    /// A reshape, split or merge would change the number of elements.
    Reshape {
        /// The extents before.
        from: Vec<usize>,
        /// The extents asked for.
        to: Vec<usize>,
    } => "shape {from:?} can't become {to:?}, which holds another number of elements",
    fix: "choose extents with the same product";

    /// No strides give a view the shape asked for.
    NeedsCopy {
        /// The view's extents.
        from: Vec<usize>,
        /// Its strides.
        strides: Vec<usize>,
        /// The extents asked for.
        to: Vec<usize>,
    } => "a view of shape {from:?} with strides {strides:?} can't be seen as {to:?}",
    fix: "copy it first with `.contiguous()?`";

    /// An op was given arguments that have no result, such as an empty axis for `max`.
    InvalidArgument {
        /// The op.
        op: &'static str,
        /// What is wrong.
        problem: String,
        /// How to mend it.
        fix: &'static str,
    } => "`{op}`: {problem}",
    fix: "{fix}";

    /// An argument given by name breaks a rule that a typed launch leaves to the compiler.
    ArgumentMismatch {
        /// The kernel.
        kernel: &'static str,
        /// The argument.
        argument: &'static str,
        /// Which: `"kind"`, `"type"`, `"role"`, `"element type"`, `"rank"`, `"shape"`, `"dimension"`,
        /// `"access"` or `"innermost stride"`.
        what: &'static str,
        /// What the signature needs.
        expected: Box<str>,
        /// What the argument has.
        found: Box<str>,
        /// How to mend it.
        fix: &'static str,
    } => "argument `{argument}` of `{kernel}` has the wrong {what}: expected {expected}, found {found}",
    fix: "{fix}";

    /// A launch by names leaves a parameter out.
    MissingArgument {
        /// The kernel.
        kernel: &'static str,
        /// The parameter.
        argument: &'static str,
    } => "`{kernel}` was given no argument `{argument}`",
    fix: "pass one of that name";

    /// A launch by names has an argument for no parameter.
    UnknownArgument {
        /// The kernel.
        kernel: &'static str,
        /// The argument's name.
        argument: String,
        /// The kernel's parameters.
        known: Vec<&'static str>,
    } => "`{kernel}` has no parameter `{argument}`",
    fix: "use one of {known:?}";

    /// Two arguments of a launch, or two tensors of a checkpoint, have one name.
    DuplicateName {
        /// The kernel or the checkpoint.
        owner: String,
        /// The name.
        name: String,
    } => "`{owner}` was given the name `{name}` twice",
    fix: "give each a name of its own";

    /// An offset, a shape and strides don't make a tensor in their buffer.
    RawParts {
        /// The tensor's name.
        tensor: String,
        /// What doesn't fit.
        problem: RawProblem,
        /// How to mend it.
        fix: &'static str,
    } => "`{tensor}` {problem}",
    fix: "{fix}";

    /// A file can't be read or written.
    File {
        /// The file.
        path: String,
        /// The kind of cause.
        problem: FileProblem,
        /// The cause in words.
        cause: String,
        /// How to mend it.
        fix: &'static str,
    } => "`{path}`: {cause}",
    fix: "{fix}";

    /// A checkpoint has no tensor of a name.
    MissingTensor {
        /// The checkpoint.
        checkpoint: String,
        /// The name.
        tensor: String,
    } => "`{checkpoint}` has no tensor `{tensor}`",
    fix: "use one of the names from `Checkpoint::names`";

    /// A checkpoint doesn't fit the struct that it should fill.
    Checkpoint {
        /// The checkpoint.
        checkpoint: String,
        /// All that doesn't fit.
        mismatches: Mismatches,
    } => "`{checkpoint}` doesn't fit:{mismatches}",
    fix: "check that it is the right file; `Loader::prefix` changes names, and `Loader::convert` element types";

    /// A host tensor has another element type than the one asked for.
    NotConverted {
        /// The tensor's name.
        tensor: String,
        /// The type asked for.
        expected: &'static str,
        /// The type that it has.
        found: &'static str,
    } => "`{tensor}` holds {found}, but {expected} is needed",
    fix: "convert it first, with `HostTensor::convert`";

    /// An element doesn't fit the type that it is converted to.
    Conversion {
        /// The tensor's name.
        tensor: String,
        /// The element's place, in row-major order.
        index: usize,
        /// Its value.
        value: String,
        /// The type.
        target: &'static str,
    } => "element {index} of `{tensor}` is {value}, which doesn't fit in {target}",
    fix: "convert to a type that holds it, or rescale the data";

    /// No GPU could be opened.
    NoGpu {
        /// Why not.
        cause: String,
    } => "no usable GPU: {cause}",
    fix: "install a Vulkan, Metal or DirectX 12 driver, or use `Device::cpu()`";

    /// An environment variable has a value that means nothing.
    Environment {
        /// The variable.
        variable: &'static str,
        /// Its value.
        found: String,
        /// The values that it may have.
        expected: &'static str,
    } => "{variable} is set to `{found}`",
    fix: "unset it, or set it to {expected}";

    /// The device has no room for an allocation. It stays usable.
    OutOfMemory {
        /// The size of the allocation.
        bytes: u64,
    } => "the device has no room for {bytes} more bytes",
    fix: "drop tensors that you are done with, or work on smaller ones";

    /// The device is gone, and every tensor on it.
    DeviceLost {
        /// What the driver said.
        cause: String,
    } => "the device was lost: {cause}",
    fix: "open a new `Device` and upload the data again";

    /// The driver refused a kernel.
    Driver {
        /// The kernel.
        kernel: &'static str,
        /// What the driver said.
        cause: String,
    } => "the driver refused `{kernel}`: {cause}",
    fix: "report this as a bug in tensor-core; `Device::cpu()` runs the kernel meanwhile";
}
