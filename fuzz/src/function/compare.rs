//! Runs one program everywhere, and compares what comes of it.

use std::cell::Cell;
use std::panic;

use tensor_core::{Device, Error, Fixed, Result, Tensor};
use tests::Random;

use super::programs::{Case, Input, SOURCE};
use crate::tally::Tally;

const INPUTS: usize = 96;
/// Each input that faults needs a launch of its own.
const MOST_FAULTS: usize = 12;
const TABLE_LENGTHS: [usize; 2] = [5, 8];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Value(u32),
    OutOfRange { line: u32 },
    Division { line: u32 },
    Panic { line: u32 },
}

thread_local! {
    static LAST_PANIC: Cell<Option<Outcome>> = const { Cell::new(None) };
}

/// Turns the panics of the programs into outcomes. Others are shown as usual.
pub fn catch_panics_of_programs() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let Some(location) = info
            .location()
            .filter(|location| location.file().ends_with("plain.rs"))
        else {
            return usual(info);
        };
        let (line, message) = (location.line(), info.to_string());
        if message.contains("out of bounds") {
            LAST_PANIC.set(Some(Outcome::OutOfRange { line }));
        } else if message.contains("divide") || message.contains("remainder") {
            LAST_PANIC.set(Some(Outcome::Division { line }));
        } else {
            LAST_PANIC.set(Some(Outcome::Panic { line }));
        }
    }));
}

fn in_plain_rust(case: &Case, [a, b, c, f]: Input, table: &[u32]) -> Outcome {
    panic::catch_unwind(|| {
        Outcome::Value((case.plain)(
            a.cast_signed(),
            b,
            c,
            f32::from_bits(f),
            table,
        ))
    })
    .unwrap_or_else(|_| {
        LAST_PANIC
            .take()
            .expect("a panic is at a line of the program")
    })
}

/// The outcome for each input. One fault is the outcome of them all.
fn on_device(
    case: &Case,
    device: &Device,
    inputs: &[Input],
    table: &[u32],
) -> Result<Vec<Outcome>> {
    let mut results = Tensor::zeros(device, (inputs.len(),))?;
    let rows = Tensor::from_slice(device, (inputs.len(), Fixed::<4>), inputs.as_flattened())?;
    (case.launch)(
        &rows,
        &Tensor::from_slice(device, (table.len(),), table)?,
        &mut results,
    )?;
    let fault = match results.to_vec() {
        Ok(values) => return Ok(values.into_iter().map(Outcome::Value).collect()),
        Err(Error::OutOfRange { location, .. }) => Outcome::OutOfRange {
            line: location.line,
        },
        Err(Error::DivisionByZero { location, .. }) => Outcome::Division {
            line: location.line,
        },
        Err(Error::Panicked { location, .. }) => Outcome::Panic {
            line: location.line,
        },
        Err(other) => return Err(other),
    };
    Ok(vec![fault; inputs.len()])
}

/// Mostly a number near the lengths of arrays, or near a limit of its type.
fn word(random: &mut Random) -> u32 {
    match random.below(10) {
        0 => random.bits() as u32,
        1 | 2 => random
            .pick(&[0u32, 0, 1 << 30, 1 << 31])
            .wrapping_add(random.below(7) as u32)
            .wrapping_sub(4),
        _ => random.below(11) as u32,
    }
}

fn input(random: &mut Random) -> Input {
    let floats = [
        0.0,
        -0.0,
        0.5,
        -1.5,
        2.5,
        7.25,
        -300.75,
        2_147_483_648.0,
        -3e9,
        f32::INFINITY,
        f32::NAN,
    ];
    [
        word(random),
        word(random),
        word(random),
        random.pick(&floats).to_bits(),
    ]
}

/// Prints the first disagreement, if there is one.
pub fn compare(case: &Case, devices: &[(String, Device)]) -> Tally {
    let (mut random, mut tally) = (Random::new(!case.seed), Tally::default());
    for length in TABLE_LENGTHS {
        let table = Vec::from_iter((0..length).map(|_| word(&mut random)));
        let trials = (0..INPUTS)
            .map(|_| input(&mut random))
            .map(|input| (input, in_plain_rust(case, input, &table)));
        let (clean, mut faulty): (Vec<_>, Vec<_>) =
            trials.partition(|trial| matches!(trial.1, Outcome::Value(_)));
        faulty.truncate(MOST_FAULTS);
        tally += Tally {
            results: clean.len(),
            faults: faulty.len(),
            ..Tally::default()
        };
        for (name, device) in devices {
            for batch in faulty.chunks(1).chain([&clean[..]]) {
                let inputs = Vec::from_iter(batch.iter().map(|trial| trial.0));
                let (outcomes, log) =
                    tests::with_warnings(|| on_device(case, device, &inputs, &table));
                // The analysis may log only a fault that plain Rust has too.
                let is_clean = batch
                    .iter()
                    .all(|trial| matches!(trial.1, Outcome::Value(_)));
                let alarm = log
                    .iter()
                    .find(|finding| is_clean || finding.contains("`allow("));
                let problem = match outcomes {
                    _ if alarm.is_some() => alarm.map(|alarm| format!("a false alarm: {alarm}")),
                    Ok(found) => batch
                        .iter()
                        .zip(found)
                        .find(|(trial, found)| trial.1 != *found)
                        .map(|((input, expected), found)| {
                            format!("{found:?}, not {expected:?}, for {input:?} and {table:?}")
                        }),
                    Err(error) => Some(error.to_string()),
                };
                if let Some(problem) = problem {
                    println!("P{} of {SOURCE}, on {name}: {problem}", case.seed);
                    return Tally {
                        disagreements: 1,
                        ..tally
                    };
                }
            }
        }
    }
    tally
}
