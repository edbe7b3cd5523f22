//! Runs random programs as plain Rust and on every device, with and without optimisation.
//!
//! Results must be equal, and a fault must be of the same kind and on the same line.
//! `cargo test -p fuzz` runs a small batch; docs/debugging.md describes the long run.

mod block;
mod function;
mod kernel;
#[allow(dead_code, unused_imports, reason = "a batch uses only a part of it")]
mod model;
mod tally;

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use tensor_core::{Device, DeviceBuilder};

use kernel::Feature;
use tally::Tally;

/// Each device, with its name in a report.
type Devices = [(String, Device)];

/// Opens a device in each of three ways.
fn open(device: impl Fn(DeviceBuilder) -> Option<Device>) -> Vec<(String, Device)> {
    let builders = [
        ("optimised", Device::builder()),
        (
            "unoptimised",
            Device::builder().optimize(false).cpu_subgroup_size(4),
        ),
        ("portable", Device::builder().portable(true)),
    ];
    let named = |(way, builder)| device(builder).map(|device| (format!("{device}, {way}"), device));
    builders.into_iter().filter_map(named).collect()
}

fn gpu(builder: DeviceBuilder) -> Option<Device> {
    let device = builder.auto().unwrap_or_else(|error| panic!("{error}"));
    (!device.is_cpu()).then_some(device)
}

fn with_cpus(gpus: &Devices) -> Vec<(String, Device)> {
    let checkers = open(|builder| Some(builder.cpu()));
    let natives = open(|builder| Some(builder.native().expect("the tests turn its feature on")));
    let mut devices = [&checkers, &natives, gpus].concat();
    if let Ok(wanted) = std::env::var("FUZZ_ON") {
        devices.retain(|(name, _)| name.contains(&wanted));
        assert!(
            !devices.is_empty(),
            "no device's name has FUZZ_ON, `{wanted}`"
        );
    }
    devices
}

/// The cases that `FUZZ_PART`, as in `3/16`, leaves to this process.
fn part_of<Case>(cases: &[Case]) -> Vec<&Case> {
    let part = std::env::var("FUZZ_PART").unwrap_or("0/1".into());
    let numbers = part.split_once('/');
    let numbers = numbers.and_then(|(own, all)| Some((own.parse().ok()?, all.parse().ok()?)));
    let (own, all): (usize, usize) = numbers
        .filter(|(own, all)| own < all)
        .expect("FUZZ_PART is like `3/16`, and counts from 0");
    cases.iter().skip(own).step_by(all).collect()
}

/// Shares out the cases among threads. Each has CPU devices of its own.
fn run_all<Case: Sync>(
    kind: &str,
    cases: &[Case],
    compare: fn(&Case, &Devices) -> Tally,
    gpus: &Devices,
) -> Tally {
    let cases = part_of(cases);
    let start = Instant::now();
    let next = AtomicUsize::new(0);
    let work = || {
        let devices = with_cpus(gpus);
        let mut tally = Tally::default();
        loop {
            let number = next.fetch_add(1, Relaxed);
            let Some(case) = cases.get(number) else {
                return tally;
            };
            if number > 0 && number.is_multiple_of(cases.len().div_ceil(4).max(16)) {
                println!("{number} {kind} begun after {:.0?}", start.elapsed());
            }
            tally += compare(case, &devices);
        }
    };
    let mut total = Tally::default();
    std::thread::scope(|scope| {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        for worker in Vec::from_iter((0..threads).map(|_| scope.spawn(work))) {
            total += worker.join().expect("no worker panics");
        }
    });
    println!("{} {kind} in {:.0?}: {total}", cases.len(), start.elapsed());
    total
}

/// The tallies of the functions, the kernels and the block kernels.
fn run(gpus: &Devices) -> [Tally; 3] {
    with_cpus(gpus)
        .iter()
        .for_each(|(name, _)| println!("on {name}"));
    function::catch_panics_of_programs();
    let functions = run_all("functions", function::CASES, function::compare, gpus);
    let kernels = run_all("kernels", kernel::CASES, kernel::compare, gpus);
    for (feature, text) in Feature::ALL {
        println!(
            "{:6} with {text}",
            kernels.features.get(feature).unwrap_or(&0)
        );
    }
    let blocks = run_all("block kernels", block::CASES, block::compare, gpus);
    [functions, kernels, blocks]
}

fn main() -> ExitCode {
    if run(&open(gpu)).iter().all(|tally| tally.disagreements == 0) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

#[test]
fn random_programs_mean_the_same_everywhere() {
    let [functions, kernels, blocks] = run(&open(tests::open_gpu));
    assert_eq!(
        functions.disagreements + kernels.disagreements + blocks.disagreements,
        0
    );
    if cfg!(small_batch) {
        assert!(blocks.results > 0, "no block kernel was compared");
        for tally in [&functions, &kernels] {
            let is_balanced = tally.faults > 0 && tally.results > tally.faults;
            assert!(is_balanced, "the programs should mostly succeed: {tally}");
        }
        for (feature, text) in Feature::ALL {
            assert!(
                kernels.features.contains_key(feature),
                "no kernel has {text}"
            );
        }
    }
}
