//! The build script: writes the random programs whose seeds the environment names.

mod block;
#[allow(dead_code, reason = "only a run can tell some of the features")]
#[path = "../src/kernel/feature.rs"]
mod feature;
mod function;
mod kernel;
#[allow(dead_code, reason = "the generator needs only integers")]
#[path = "../../tests/src/random.rs"]
mod random;

use std::collections::BTreeSet;
use std::env;
use std::num::ParseIntError;
use std::path::PathBuf;

/// The variables that name the seeds of functions, kernels and block kernels, and the small batch.
const BATCHES: [(&str, &str); 3] = [
    ("FUZZ_SEEDS", "0..16"),
    ("FUZZ_KERNELS", "10..35"),
    ("FUZZ_BLOCKS", "111,195,294"),
];

/// Reads a list such as `0..40,264`.
fn parse_seeds(list: &str) -> Result<BTreeSet<u64>, ParseIntError> {
    let mut seeds = BTreeSet::new();
    for item in list.split_terminator(',').map(str::trim) {
        match item.split_once("..") {
            Some((start, end)) => seeds.extend(start.parse::<u64>()?..end.parse()?),
            None => seeds.extend([item.parse::<u64>()?]),
        }
    }
    Ok(seeds)
}

fn main() -> std::io::Result<()> {
    let is_small_batch = BATCHES.iter().all(|(name, _)| env::var(name).is_err());
    println!("cargo::rustc-check-cfg=cfg(small_batch)");
    if is_small_batch {
        println!("cargo::rustc-cfg=small_batch");
    }
    let [functions, kernels, blocks] = BATCHES.map(|(name, small)| {
        println!("cargo::rerun-if-env-changed={name}");
        let chosen = env::var(name).unwrap_or_default();
        parse_seeds(if is_small_batch { small } else { &chosen })
            .unwrap_or_else(|_| panic!("{name} must be numbers and ranges, such as `0..40,264`"))
    });
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    function::write(&functions, &out)?;
    block::write(&blocks, &out)?;
    kernel::write(&kernels, &out)
}
