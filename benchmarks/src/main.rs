//! Times the library's ops through the public API, and checks their results against f64.

mod cases;
mod data;
mod growth;
mod host_cost;
mod measure;
mod soak;

use std::process::ExitCode;

use tensor_core::Device;

const USAGE: &str = "usage: benchmarks [--json] [CASE...]

A case is a name, or a name and its sizes, as in matmul_f32:512x512x512.
Without any, the standard cases run. `host_cost` compares a launch with raw wgpu,
`soak` watches memory over a million launches, and `growth` times the host's work
for 2,000 and 20,000 tensors.";

fn main() -> ExitCode {
    let (flags, mut names): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|argument| argument.starts_with('-'));
    if flags.iter().any(|flag| flag != "--json") {
        eprintln!("{USAGE}");
        return if flags.iter().any(|flag| flag == "--help") {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        };
    }
    if names.is_empty() {
        names.extend(cases::STANDARD.iter().map(|case| case.name.to_owned()));
    }
    match run(&names, !flags.is_empty()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(names: &[String], json: bool) -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::auto()?;
    eprintln!("on {device}");
    let mut wrong = Vec::new();
    for name in names {
        // What the pool holds after a case is then that case's own.
        device.trim_memory()?;
        if name == "soak" {
            soak::report(&device)?;
            continue;
        }
        if name == "growth" {
            growth::report(&device)?;
            continue;
        }
        if name == "host_cost" {
            host_cost::report(&device, json)?;
            continue;
        }
        let (case, sizes) = cases::find(name)?;
        let measure::Outcome {
            ms,
            first_ms,
            error,
        } = (case.run)(&device, &sizes)?;
        let mebibytes = device.memory_usage().pooled as f64 / f64::from(1 << 20);
        if json {
            let error = if error.is_finite() {
                format!("{error:.2e}")
            } else {
                "null".to_owned()
            };
            println!(
                r#"{{"case": "{name}", "ms": {ms:.6}, "error": {error}, "first_ms": {first_ms:.1}, "mib": {mebibytes:.1}}}"#
            );
        } else {
            println!(
                "{name:<36} {ms:>10.4} ms   error {error:.1e}   {mebibytes:7.1} MiB   first result after {first_ms:.0} ms"
            );
        }
        if error.is_nan() || error > case.tolerance {
            wrong.push(name.as_str());
        }
    }
    if wrong.is_empty() {
        Ok(())
    } else {
        Err(format!("wrong results in {}", wrong.join(", ")).into())
    }
}
