//! Writes random kernels twice: under `#[kernel]`, and as an `async` function for the model.
//!
//! A kernel's result doesn't depend on the order in which its invocations run. Its two forms have
//! the same line numbers.

mod atomics;
mod collectives;
mod control;
mod heads;
mod indices;
mod items;
mod memory;
mod passing;
mod records;
mod signature;
mod tensors;
mod values;
mod writer;

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use writer::{Form, Writer};

/// What every kernel may use. `small` gives floats so round that sums of them are exact.
const COMMON: &str = "
#[device_fn] pub fn mix(h: u32, word: u32) -> u32 { let h = (h + word + 1).wrapping_mul(0x9e37_79b1); h ^ h >> 15 }
#[device_fn] pub fn small(word: u32) -> f32 { (word % 1201) as f32 * 0.25 - 150.0 }
#[device_fn] pub fn whole(x: f32) -> u32 { (x * 16.0) as i32 as u32 }
#[device_fn] pub fn words<const L: usize>(word: u32) -> Line<u32, L> {
    let mut line = Line::<u32, L>::splat(word);
    for lane in 1..L as u32 { line[lane] = word.rotate_left(lane * 5) + lane; }
    line
}
#[device_fn] pub fn smalls<const L: usize>(line: Line<u32, L>) -> Line<f32, L> {
    (line % Line::<u32, L>::splat(1201)).cast::<f32>() * Line::<f32, L>::splat(0.25) - Line::<f32, L>::splat(150.0)
}
#[device_fn] pub fn wholes<const L: usize>(line: Line<f32, L>) -> Line<u32, L> {
    (line * Line::<f32, L>::splat(16.0)).cast::<i32>().cast::<u32>()
}
#[device_fn] pub fn spread(word: u32) -> u64 { (word as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) }
#[device_fn] pub fn fold(long: u64) -> u32 { long as u32 + (long >> 32) as u32 * 31 }
#[device_fn] pub fn spreads<const L: usize>(line: Line<u32, L>) -> Line<u64, L> {
    line.cast::<u64>() * Line::<u64, L>::splat(0x9e37_79b9_7f4a_7c15)
}
#[device_fn] pub fn folds<const L: usize>(line: Line<u64, L>) -> Line<u32, L> {
    let mut words = line.cast::<u32>();
    for lane in 0..L as u32 { words[lane] = fold(line[lane]); }
    words
}
#[device_fn] pub fn weigh<const L: usize>(line: Line<u32, L>) -> u32 {
    let mut total = 0u32;
    for lane in line.to_array() { total = total * 31 + lane; }
    total
}
#[device_fn] pub fn weigh_ballot(ballot: [u32; 4]) -> u32 { ballot[0] + ballot[1] * 3 + ballot[2] * 5 + ballot[3] * 7 }
#[device_fn] pub fn shade(word: u32) -> Shade {
    match word % 3 { 0 => Shade::Clear, 1 => Shade::Grey(word as u8), _ => Shade::Mixed { depth: spread(word) as i64, tint: (word & 4 == 0).then(|| small(word)) } }
}
#[device_fn] pub fn weigh_shade(shade: Shade) -> u32 {
    match shade { Shade::Clear => 300, Shade::Grey(level) => level as u32, Shade::Mixed { depth, tint } => fold(depth as u64) + tint.map_or(1, whole) }
}
";

pub fn write(seeds: &BTreeSet<u64>, out: &Path) -> io::Result<()> {
    let mut kernels = format!("{}{COMMON}", records::TYPES);
    let mut models = COMMON.replace("#[device_fn] ", "");
    let mut cases = String::new();
    for &seed in seeds {
        let writer = Writer::kernel(seed);
        for (form, list, name) in [
            (Form::Kernel, &mut kernels, format!("k{seed}.rs")),
            (Form::Model, &mut models, format!("m{seed}.rs")),
        ] {
            fs::write(out.join(&name), writer.source(form))?;
            *list += &format!("include!({name:?});\n");
        }
        cases += &writer.signature.case(seed, &writer.features);
    }
    fs::write(out.join("kernels.rs"), kernels)?;
    fs::write(out.join("models.rs"), models)?;
    fs::write(out.join("kernel_cases.rs"), format!("&[\n{cases}]"))
}
