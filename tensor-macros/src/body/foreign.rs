//! Names that other GPU languages have, and what to write for them here.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, PathArguments};

use super::names;
use crate::support::{Core, name_of};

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
        .find(|method| names::is_from_std(method))
        .filter(is_needed)
}

/// For a call of a well-known name: a callee that is the user's function of that name if there is one,
/// and otherwise an error with advice. rustc's own would suggest `std::cmp::max`, or a look-alike.
///
/// It goes through an import, which rustc calls ambiguous if a helper in a block hides another
/// function of the same name. So it is kept to the names that need it.
pub fn callee(
    core: &Core,
    name: &Ident,
    arguments: &PathArguments,
    arity: usize,
) -> Option<TokenStream> {
    let text = name_of(name);
    let label = advice(&text).map(str::to_owned).or_else(|| {
        let rest: Vec<_> = ["b", "c"].into_iter().take(arity.checked_sub(1)?).collect();
        Some(format!(
            "maths is in methods: write `a.{}({})`",
            method_for(&text, arity)?,
            rest.join(", ")
        ))
    })?;
    let (message, params) = (
        format!("cannot find function `{text}` in this scope"),
        vec![quote!(impl Sized); arity],
    );
    let (span, callee) = (name.span(), Ident::new("__callee", name.span()));
    let stand_in = quote_spanned! {span=>
        fn #callee<T>(#(_: #params),*) -> #core::Call<T> where for<'a> #core::Check: InScope<'a> { #core::unreached() }
    };
    // The empty enum lets the import succeed. It hides the stand-in only if a function comes along with it.
    Some(quote_spanned! {span=>
        ({
            #[diagnostic::on_unimplemented(message = #message, label = #label)]
            #[allow(dead_code)]
            trait InScope<'a> {}
            #[diagnostic::do_not_recommend]
            impl InScope<'_> for #core::Never {}
            #[allow(dead_code)]
            #stand_in
            {
                #[allow(dead_code, non_camel_case_types)]
                enum #name {}
                #[allow(unused_imports)]
                use #name as #callee;
                #callee #arguments
            }
        })
    })
}
