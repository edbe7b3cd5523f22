//! The cases, and their standard sizes.

mod attention;
mod convolution;
mod decoder;
mod encoder;
mod gradients;
mod ordering;
mod products;
mod streaming;

use tensor_core::{Device, Result, bf16, f16};

use crate::measure::Outcome;

pub struct Case {
    pub name: &'static str,
    sizes: &'static [usize],
    /// The largest relative error of a right result.
    pub tolerance: f64,
    pub run: fn(&Device, &[usize]) -> Result<Outcome>,
}

const SINGLE: f64 = 1e-5;
const HALF: f64 = 1e-3;
/// It has three bits fewer than `f16`.
const BRAIN: f64 = 8.0 * HALF;
/// For a model, which rounds to `f16` some fifty times in a row.
const DEEP_HALF: f64 = 8.0 * HALF;
/// Layers, width, heads, heads of keys, inner width, vocabulary, the cache's room and the position.
const SMALL_LLAMA: &[usize] = &[30, 576, 9, 3, 1536, 49152, 256, 192];
const LARGE_LLAMA: &[usize] = &[16, 2048, 32, 8, 8192, 128256, 256, 192];
const CUBE: &[usize] = &[4096, 4096, 4096];

const fn case(
    name: &'static str,
    sizes: &'static [usize],
    tolerance: f64,
    run: fn(&Device, &[usize]) -> Result<Outcome>,
) -> Case {
    Case {
        name,
        sizes,
        tolerance,
        run,
    }
}

pub const STANDARD: &[Case] = &[
    case("launch", &[1024], SINGLE, streaming::add),
    case("add", &[1 << 26], SINGLE, streaming::add),
    case("softmax", &[16384, 4096], SINGLE, streaming::softmax),
    case("layer_norm", &[16384, 4096], SINGLE, streaming::layer_norm),
    case("sum_rows", &[16384, 4096], SINGLE, streaming::sum_rows),
    case("roll", &[16384, 4096], SINGLE, streaming::roll),
    case("matmul_f32", CUBE, SINGLE, products::matmul::<f32>),
    case(
        "matmul_ragged",
        &[4095, 4097, 4093],
        SINGLE,
        products::matmul::<f32>,
    ),
    case("matmul_f16", CUBE, HALF, products::matmul::<f16>),
    case("matmul_bf16", CUBE, BRAIN, products::matmul::<bf16>),
    case(
        "attention_f16",
        &[4, 16, 4096, 64],
        HALF,
        attention::library::<f16, false>,
    ),
    case(
        "attention_128",
        &[4, 16, 4096, 128],
        HALF,
        attention::library::<f16, false>,
    ),
    case(
        "attention_causal",
        &[4, 16, 4096, 128],
        HALF,
        attention::library::<f16, true>,
    ),
    case(
        "conv2d",
        &[32, 128, 56, 128],
        SINGLE,
        convolution::conv2d::<f32, false>,
    ),
    case(
        "conv2d_f16",
        &[32, 128, 56, 128],
        HALF,
        convolution::conv2d::<f16, true>,
    ),
    case("minilm_1", &[1, 16], SINGLE, encoder::minilm::<f32>),
    case("minilm_32", &[32, 128], SINGLE, encoder::minilm::<f32>),
    case("minilm_f16", &[32, 128], DEEP_HALF, encoder::minilm::<f16>),
    case("decode_135m", SMALL_LLAMA, DEEP_HALF, decoder::halves),
    case("decode_1b", LARGE_LLAMA, DEEP_HALF, decoder::halves),
    case("decode_1b_q4", LARGE_LLAMA, DEEP_HALF, decoder::four_bits),
    case("sort", &[1 << 24], 0.0, ordering::sort),
    case("cumsum", &[1 << 26], SINGLE, ordering::cumsum),
    case(
        "conv2d_data",
        &[32, 128, 56, 128],
        SINGLE,
        gradients::conv2d_data::<f32, false>,
    ),
    case(
        "conv2d_filter",
        &[32, 128, 56, 128],
        SINGLE,
        gradients::conv2d_filter::<f32, false>,
    ),
];

/// Cases that only run when they are named.
const OTHERS: &[Case] = &[
    case(
        "linear_f32",
        &[16, 4096, 4096],
        SINGLE,
        products::linear::<f32>,
    ),
    case(
        "linear_f16",
        &[16, 4096, 4096],
        HALF,
        products::linear::<f16>,
    ),
    case(
        "attention_f32",
        &[4, 16, 1024, 64],
        SINGLE,
        attention::library::<f32, false>,
    ),
    case(
        "batched_nn",
        &[1, 4096, 4096, 4096],
        HALF,
        products::batched::<false, false>,
    ),
    case(
        "batched_nt",
        &[1, 4096, 4096, 4096],
        HALF,
        products::batched::<false, true>,
    ),
    case(
        "batched_tn",
        &[1, 4096, 4096, 4096],
        HALF,
        products::batched::<true, false>,
    ),
    case(
        "batched_tt",
        &[1, 4096, 4096, 4096],
        HALF,
        products::batched::<true, true>,
    ),
    case("product", CUBE, HALF, products::users),
    case("attend", &[4, 16, 4096, 64], HALF, attention::users),
    case("gated", &[2048, 4096, 11008], HALF, products::gated),
    case("paged", &[4, 16, 4096, 128], HALF, attention::paged),
];

/// Looks up `name` or `name:AxB`.
pub fn find(text: &str) -> Result<(&'static Case, Vec<usize>), String> {
    let (name, sizes) = text
        .split_once(':')
        .map_or((text, None), |(name, sizes)| (name, Some(sizes)));
    let all = || STANDARD.iter().chain(OTHERS);
    let names = || all().map(|case| case.name).collect::<Vec<_>>().join(", ");
    let case = all()
        .find(|case| case.name == name)
        .ok_or_else(|| format!("there is no case `{name}`; the cases are {}", names()))?;
    let sizes = sizes.map_or(Some(case.sizes.to_vec()), |sizes| {
        sizes
            .split('x')
            .map(|size| size.parse().ok().filter(|&size| size > 0))
            .collect()
    });
    let sizes = sizes.filter(|sizes| sizes.len() == case.sizes.len());
    Ok((
        case,
        sizes.ok_or_else(|| {
            format!(
                "`{name}` takes {} positive sizes, such as {:?}",
                case.sizes.len(),
                case.sizes
            )
        })?,
    ))
}
