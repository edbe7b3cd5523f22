//! A million launches on shapes that keep changing, with every result checked and memory watched.

use std::error::Error;
use std::time::Instant;

use tensor_core::prelude::*;

use crate::data::hash;

const LAUNCHES: u64 = 1_000_000;
const REPORTS: u64 = 10;
/// The launches between two reads.
const CHAIN: u64 = 50;
/// Memory is flat if its second half stays within this factor of its first.
const GROWTH: f64 = 1.1;

/// Tiles `x` over `y`, and adds each element's row and column. The division keeps a check, so every launch can fault.
#[kernel]
fn retile<M, N, P, Q>(x: &Tensor<u32, (M, N)>, #[each] y: &mut Tensor<u32, (P, Q)>) {
    let (row, column) = y.index();
    y.write(x[(row as u32 % M, column as u32 % N)] + row + column);
}

/// From 1 to 1,024, with every scale as likely.
fn extent(seed: u64) -> usize {
    1 + (hash(seed) >> 8) as usize % (1 << (1 + hash(seed) % 10))
}

/// Runs one chain of launches, and follows some of its results back to their first element.
fn chain(device: &Device, first: u64) -> Result<(), Box<dyn Error>> {
    let shapes: Vec<_> = (first..=first + CHAIN)
        .map(|launch| (extent(2 * launch), extent(2 * launch + 1)))
        .collect();
    let start = |(row, column): (usize, usize)| (1024 * row + column) as u32;
    let mut x = Tensor::from_fn(device, shapes[0], start)?;
    for &shape in &shapes[1..] {
        let mut y = Tensor::zeros(device, shape)?;
        retile::launch(&x, &mut y)?;
        x = y;
    }
    let (found, columns) = (x.to_vec()?, x.shape().1);
    for at in (0..64)
        .map(|sample| hash(first + sample) as usize % found.len())
        .chain([found.len() - 1])
    {
        let (mut place, mut added) = ((at / columns, at % columns), 0);
        for shape in shapes.iter().rev().skip(1) {
            added += place.0 + place.1;
            place = (place.0 % shape.0, place.1 % shape.1);
        }
        if found[at] != start(place) + added as u32 {
            return Err(format!("a wrong result after launch {}", first + CHAIN).into());
        }
    }
    Ok(())
}

/// The process's resident bytes, where the system tells them.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(1024 * line.trim().strip_suffix(" kB")?.parse::<u64>().ok()?)
}

pub fn report(device: &Device) -> Result<(), Box<dyn Error>> {
    let (start, mut peaks) = (Instant::now(), Vec::new());
    println!(" launches   seconds   device, MiB   host, MiB");
    for part in 0..REPORTS {
        let (launches, mut peak) = (
            part * LAUNCHES / REPORTS..(part + 1) * LAUNCHES / REPORTS,
            0,
        );
        for first in launches.clone().step_by(CHAIN as usize) {
            chain(device, first)?;
            let usage = device.memory_usage();
            peak = peak.max(usage.in_use + usage.pooled);
        }
        let [on_device, on_host] =
            [peak, resident_bytes().unwrap_or(0)].map(|bytes| bytes as f64 / f64::from(1 << 20));
        println!(
            "{:9} {:9.1} {on_device:13.1} {on_host:11.1}",
            launches.end,
            start.elapsed().as_secs_f64()
        );
        peaks.push([on_device, on_host]);
    }
    let (early, late) = peaks.split_at(peaks.len() / 2);
    let highest =
        |peaks: &[[f64; 2]], place: usize| peaks.iter().map(|peak| peak[place]).fold(0.0, f64::max);
    if (0..2).any(|place| highest(late, place) > GROWTH * highest(early, place)) {
        return Err("memory kept growing".into());
    }
    Ok(())
}
