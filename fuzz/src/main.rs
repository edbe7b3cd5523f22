//! Runs random programs as plain Rust and on every device, with and without optimisation.
//!
//! Results must be equal, and a panic in plain Rust must be a fault of the same kind on the same
//! line. `cargo test -p fuzz` runs a small batch; docs/debugging.md describes the long run.

mod compare;
mod programs;

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tensor_core::Device;

use compare::Tally;
use programs::CASES;

fn devices() -> Vec<(String, Device)> {
    let mut devices = Vec::new();
    for optimize in [true, false] {
        let builder = Device::builder().optimize(optimize);
        let gpu = tests::open_gpu(builder.clone());
        let name = |device: &Device| {
            format!(
                "{device}, {}",
                if optimize { "optimised" } else { "unoptimised" }
            )
        };
        devices.extend(
            [builder.cpu()]
                .into_iter()
                .chain(gpu)
                .map(|device| (name(&device), device)),
        );
    }
    devices
}

fn run() -> Tally {
    let (devices, next) = (devices(), AtomicUsize::new(0));
    devices.iter().for_each(|(name, _)| println!("on {name}"));
    compare::catch_panics_of_programs();
    let work = || {
        let mut tally = Tally::default();
        while let Some(case) = CASES.get(next.fetch_add(1, Relaxed)) {
            tally += compare::compare(case, &devices);
        }
        tally
    };
    let mut total = Tally::default();
    std::thread::scope(|scope| {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        for worker in Vec::from_iter((0..threads).map(|_| scope.spawn(work))) {
            total += worker.join().expect("no worker panics");
        }
    });
    println!("{} programs: {total}", CASES.len());
    total
}

fn main() -> ExitCode {
    if run().disagreements == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

#[test]
fn random_programs_mean_the_same_everywhere() {
    let tally = run();
    assert_eq!(tally.disagreements, 0);
    assert!(
        tally.faults > 0 && tally.results > tally.faults,
        "the programs should mostly succeed: {tally}"
    );
}
