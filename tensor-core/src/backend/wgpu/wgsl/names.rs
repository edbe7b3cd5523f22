//! Keeps the user's names where WGSL allows, and makes them unique.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

/// WGSL's keywords and reserved words, the built-ins that shaders use, and the writer's own names.
const TAKEN: &str = "
    alias break case const const_assert continue continuing default diagnostic discard else enable
    false fn for if let loop override requires return struct switch true var while
    NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await become
    binding_array cast catch class co_await co_return co_yield coherent column_major common compile
    compile_fragment concept const_cast consteval constexpr constinit crate debugger decltype delete
    demote demote_to_helper do dynamic_cast enum explicit export extends extern external fallthrough
    filter final finally friend from fxgroup get goto groupshared highp impl implements import inline
    instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut mutable
    namespace new nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null
    nullptr of operator package packoffset partition pass patch pixelfragment precise precision
    premerge priv protected pub public readonly ref regardless register reinterpret_cast require
    resource restrict self set shared sizeof smooth snorm static static_assert static_cast std
    subroutine super target template this thread_local throw trait try type typedef typeid typename
    typeof union unless unorm unsafe unsized use using varying virtual volatile wgsl where with
    writeonly yield
    array atomic bool f16 f32 i32 u32 vec2 vec3 vec4 A B C function immediate private read read_write
    storage uniform workgroup abs bitcast ceil clamp cos exp exp2 floor fma ldexp log log2 max min pow
    round select sin sqrt trunc coop_mat8x8 coop_mat16x16 pack2x16float unpack2x16float
    Params params faults fault main grid_position grid_extent workgroup_id local_id lane_id
    subgroup_id subgroup_size";

/// Covers our own functions, and the camel-case built-ins.
const TAKEN_PREFIXES: [&str; 10] = [
    "rs_",
    "atomic",
    "coop",
    "count",
    "extract",
    "inverse",
    "reverse",
    "storage",
    "subgroup",
    "workgroup",
];

static TAKEN_NAMES: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| TAKEN.split_whitespace().collect());

#[derive(Default)]
pub struct Names {
    used: FxHashSet<String>,
    /// The last suffix tried for each stem.
    suffixes: FxHashMap<String, u32>,
}

impl Names {
    pub fn unique(&mut self, wanted: &str) -> String {
        let mut stem: String = wanted
            .trim_start_matches('_')
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        let is_built_in = TAKEN_PREFIXES.iter().any(|prefix| {
            stem.starts_with(prefix) && (prefix.ends_with('_') || stem.contains(char::is_uppercase))
        });
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) || is_built_in {
            stem.insert(0, 'v');
        }
        let suffix = self.suffixes.entry(stem.clone()).or_default();
        let mut name = stem.clone();
        while TAKEN_NAMES.contains(name.as_str()) || !self.used.insert(name.clone()) {
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }
}
