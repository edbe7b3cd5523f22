//! Writes random functions twice, as plain Rust and under `#[device_fn]`.
//!
//! The two files differ only in their attributes, so their line numbers agree.

mod expressions;
mod indices;
mod library;
mod library_statements;
mod statements;
mod writer;

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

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

/// What plain Rust goes without.
const MARKS: [&str; 3] = ["#[device_fn] ", "#[device_fn(host)] ", ", DeviceValue"];

pub fn write(seeds: &BTreeSet<u64>, out: &Path) -> io::Result<()> {
    let programs: String = seeds.iter().copied().map(writer::program).collect();
    let device = format!("{COMMON}{}{programs}", library::ITEMS);
    let cases: String = seeds
        .iter()
        .map(|seed| format!("case::<plain::P{seed}, device::P{seed}>({seed}),\n"))
        .collect();
    let plain = MARKS
        .iter()
        .fold(device.clone(), |text, mark| text.replace(mark, ""));
    fs::write(out.join("plain.rs"), plain)?;
    fs::write(out.join("device.rs"), device)?;
    fs::write(out.join("cases.rs"), format!("&[\n{cases}]"))
}
