//! What a random kernel can exercise. The generator shares this file.

macro_rules! features {
    ($($name:ident: $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Feature {
            $($name,)*
        }

        impl Feature {
            /// Every feature, with the words that a report has for it.
            pub const ALL: &[(Self, &str)] = &[$((Self::$name, $text),)*];
        }
    };
}

features! {
    Each: "#[each]",
    Tile: "#[tile]",
    RaggedEdge: "a ragged edge",
    TileRead: "reads of other invocations' output",
    Scatter: "stores to #[scatter]",
    Shared: "Shared",
    Barrier: "barriers",
    BarrierInLoop: "barriers in a loop",
    BarrierInBranch: "barriers in a branch",
    OpenLoop: "open-ended loops",
    BarrierInOpenLoop: "barriers in an open-ended loop",
    Search: "loops that only a read ends",
    WorkgroupCall: "workgroup calls",
    WorkgroupScan: "workgroup scans",
    SubgroupCall: "subgroup sums, scans and votes",
    PartialSubgroup: "subgroup calls in a branch",
    Shuffle: "shuffles",
    SubgroupBarrier: "subgroup barriers",
    ContendedAtomic: "atomics on contended elements",
    AtomicResult: "results of atomics",
    LongAtomic: "64-bit atomics",
    ShortInteger: "16-bit integers",
    LongInteger: "64-bit integers",
    Double: "f64",
    Exactly: "floats exactly as written",
    LineOf1: "lines of 1",
    LineOf2: "lines of 2",
    LineOf4: "lines of 4",
    LineOf8: "lines of 8",
    LineOfScalars: "lines of a scalar tensor",
    LineOfF16: "lines of f16",
    LineOfBF16: "lines of bf16",
    LineOfU8: "lines of u8",
    LineOfI8: "lines of i8",
    LineOfBool: "lines of bool",
    RequiredIndex: "indices that rest on `requires`",
    Refusal: "a `requires` that fails",
    NearMiss: "indices that may be just out of range",
    Fault: "a fault, with the output's surroundings checked",
    Assertion: "assertions",
    Slice: "slices of inputs and of Shared",
    Records: "tensors of structs",
    FieldWrite: "writes to one field of an item",
    StructOfTensors: "a struct of tensors",
    StructOfOutputs: "a struct that holds an output",
    Present: "an optional tensor that is given",
    Absent: "an optional tensor that is left out",
    Counted: "an extent from a tensor",
    PastCapacity: "such an extent past the capacity",
    Strided: "#[strided]",
    Window: "views with an offset",
    Transposed: "transposed views",
    Stepped: "views with no unit stride",
}
