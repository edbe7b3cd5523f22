//! Names that other GPU languages have, and what to write for them here.

use crate::intrinsics::{self, Intrinsic};

/// Names from CUDA, OpenCL, Metal and WGSL, each group with its advice.
const FOREIGN: [(&str, &str); 10] = [
    (
        "global_id get_global_id global_invocation_id thread_id thread_idx thread_position_in_grid",
        "an invocation's position is `y.index()` under `#[each]`, or `y.origin()` plus `local_id()` under `#[tile(..)]`",
    ),
    (
        "threadIdx get_local_id local_invocation_id local_invocation_index",
        "use `local_id()` under `#[tile(..)]`, or `y.index()` for the position of an `#[each]` output's element",
    ),
    (
        "blockIdx block_id block_idx get_group_id group_id program_id workgroup_id",
        "a workgroup is known by where its tile starts: `y.origin()`, for a `#[tile(..)]` parameter `y`",
    ),
    (
        "blockDim block_dim get_local_size",
        "use `workgroup_size()`",
    ),
    (
        "gridDim grid_dim get_num_groups num_workgroups",
        "the markers set the grid; a dimension's name is its extent",
    ),
    (
        "__syncthreads syncthreads sync_threads threadgroup_barrier workgroupBarrier workgroup_barrier",
        "use `barrier()`",
    ),
    ("warpSize warp_size", "use `subgroup_size()`"),
    ("__syncwarp", "use `subgroup_barrier()`"),
    (
        "__shfl_sync __shfl_down_sync __shfl_up_sync __shfl_xor_sync",
        "use `subgroup_shuffle`, `subgroup_shuffle_xor`, or a reduction such as `subgroup_sum`",
    ),
    (
        "atomicAdd atomicSub atomicMin atomicMax atomicExch atomicCAS atomic_add atomic_sub atomic_min atomic_max",
        "atomics are methods of a `#[scatter]` output or a `Shared`, as in `y.fetch_add(index, value)`",
    ),
];

/// What to write in place of `name`, if it is another language's.
pub fn advice(name: &str) -> Option<&'static str> {
    FOREIGN
        .iter()
        .find(|group| group.0.split_whitespace().any(|known| known == name))
        .map(|group| group.1)
}

/// The method that C's or a shading language's maths function `name` is here.
fn method_for(name: &str, arity: usize) -> Option<&str> {
    let stem = name.trim_start_matches("__");
    let stems = [stem, stem.strip_suffix('f').unwrap_or(stem)];
    let methods = stems.map(|stem| match stem {
        "log" if arity == 1 => "ln",
        "fabs" | "fmax" | "fmin" => &stem[1..],
        "fma" => "mul_add",
        "pow" => "powf",
        other => other,
    });
    // Where the names are equal rustc suggests the method itself, unless `std` has a function too.
    let is_needed = |method: &&str| *method != name || name == "max" || name == "min";
    methods
        .into_iter()
        .find(|method| intrinsics::find(method).is_some_and(Intrinsic::is_from_std))
        .filter(is_needed)
}

/// What to write in place of a call of the free function `name`, should there be none.
pub fn call_advice(name: &str, arity: usize) -> Option<String> {
    advice(name).map(str::to_owned).or_else(|| {
        let rest = Vec::from_iter(["b", "c"].into_iter().take(arity.checked_sub(1)?));
        let method = method_for(name, arity)?;
        Some(format!(
            "maths is in methods: write `a.{method}({})`",
            rest.join(", ")
        ))
    })
}
