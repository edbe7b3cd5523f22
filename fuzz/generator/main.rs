//! The build script: writes random programs twice, as plain Rust and under `#[device_fn]`.
//!
//! The two files differ only in that attribute, so their line numbers agree.

mod expressions;
mod indices;
#[allow(dead_code, reason = "the generator needs only integers")]
#[path = "../../tests/src/random.rs"]
mod random;
mod statements;
mod writer;

use std::collections::BTreeSet;
use std::num::ParseIntError;
use std::path::Path;
use std::{env, fs};

/// What every program may use.
const COMMON: &str = "
#[device_fn] pub trait Program { fn run(a: i32, b: u32, c: u32, f: f32, x: &Table) -> u32; }
#[device_fn] fn note(digest: &mut u32, value: u32) { *digest = *digest * 31 + value; }
#[device_fn] fn bump(n: &mut u32) -> u32 { *n += 1; *n }
#[derive(Clone, Copy)] struct Record { count: i32, bits: u32, cells: [u32; 3] }
#[device_fn] impl Record {
    fn absorb(&mut self, n: u32) { self.cells[(n % 3) as usize] ^= self.bits; self.count -= 1; self.bits = n; }
    fn total(self) -> u32 { self.count as u32 + self.bits * 3 + self.cells[0] * 5 + self.cells[1] * 7 + self.cells[2] }
}
";

/// Reads a list such as `0..40,264`.
fn parse_seeds(list: &str) -> Result<BTreeSet<u64>, ParseIntError> {
    let mut seeds = BTreeSet::new();
    for item in list.split(',').map(str::trim) {
        match item.split_once("..") {
            Some((start, end)) => seeds.extend(start.parse::<u64>()?..end.parse()?),
            None => seeds.extend([item.parse::<u64>()?]),
        }
    }
    Ok(seeds)
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=FUZZ_SEEDS");
    let list = env::var("FUZZ_SEEDS").unwrap_or("0..40".into());
    let seeds =
        parse_seeds(&list).expect("FUZZ_SEEDS must be numbers and ranges, such as `0..40,264`");
    let programs: String = seeds.iter().copied().map(writer::program).collect();
    let device = format!("{COMMON}{programs}");
    let cases: String = seeds
        .iter()
        .map(|seed| format!("case::<plain::P{seed}, device::P{seed}>({seed}),\n"))
        .collect();
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(
        Path::new(&out).join("plain.rs"),
        device.replace("#[device_fn] ", ""),
    )?;
    fs::write(Path::new(&out).join("device.rs"), device)?;
    fs::write(Path::new(&out).join("cases.rs"), format!("&[\n{cases}]"))
}
