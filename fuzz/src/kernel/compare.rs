//! Launches one kernel everywhere, and compares what comes of it with the model.

use std::collections::{BTreeMap, BTreeSet};

use tensor_core::{Device, Error, Result};

use super::Feature;
use super::launch::{Contents, launch};
use super::parent::upload;
use super::programs::{Case, SOURCES};
use super::trial::{Operand, Outcome, Trial, Trials};
use crate::model::{Code, Fault, Faults};
use crate::tally::Tally;

/// How many trials the model tries, to find those that are worth a launch.
const CANDIDATES: usize = 16;
const MOST_CLEAN: usize = 3;
const MOST_FAULTY: usize = 3;
/// How many sizes are drawn, to find those that meet a relation.
const DRAWS: usize = 500;

/// Some trials that succeed, some that fault on different lines, one that is refused, and one
/// whose count is too large.
fn choose_trials(case: &Case) -> Vec<Trial> {
    let mut trials = Trials::new(case);
    let draws = Vec::from_iter((0..DRAWS).map(|_| trials.sizes()));
    let (met, unmet): (Vec<_>, Vec<_>) = draws
        .into_iter()
        .partition(|&sizes| case.requires.is_none_or(|holds| holds(sizes)));
    let mut clean = Vec::new();
    let mut faulty = BTreeMap::new();
    let mut past_capacity = None;
    for sizes in met.into_iter().take(CANDIDATES) {
        let trial = trials.trial(sizes);
        match trial.expected(case, 8) {
            Outcome::Fault(Faults { first, .. }) => {
                drop(faulty.insert((first.len(), first), trial))
            }
            Outcome::PastCapacity => past_capacity = Some(trial),
            _ => clean.push(trial),
        }
    }
    // Keep both cases of an optional tensor.
    let has_optional = |trial: &Trial| trial.operand("o").is_some();
    let other = clean
        .iter()
        .position(|trial| has_optional(trial) != has_optional(&clean[0]));
    if let Some(other) = other {
        clean.swap(1, other);
    }
    clean.truncate(MOST_CLEAN);
    clean.extend(past_capacity);
    // A fault on one line alone can't hide that another's check is missing.
    clean.extend(faulty.into_values().take(MOST_FAULTY));
    clean.extend(unmet.first().map(|&sizes| trials.trial(sizes)));
    clean
}

fn lacks_feature(device: &Device, case: &Case) -> bool {
    let capabilities = device.capabilities();
    case.features.contains(&Feature::Double) && !capabilities.f64
        || case.features.contains(&Feature::LongAtomic) && !capabilities.atomics_64
}

/// The analysis may log only a fault that the model has too, here or at the subgroup size that it names.
fn is_true(finding: &str, case: &Case, trial: &Trial, expected: &Outcome) -> bool {
    let is_fault = |outcome: &Outcome| matches!(outcome, Outcome::Fault(_) | Outcome::PastCapacity);
    let Some((_, rest)) = finding.split_once("with subgroups of ") else {
        return is_fault(expected) && !finding.contains("`allow(");
    };
    let size = rest.split(',').next().and_then(|size| size.parse().ok());
    size.is_some_and(|size| is_fault(&trial.expected(case, size)))
}

/// How the device departs from `expected`, if it does.
fn disagreement(
    case: &Case,
    trial: &Trial,
    expected: &Outcome,
    device: &Device,
) -> Result<Option<String>> {
    let uploads = trial.operands.iter().map(|operand| upload(device, operand));
    let mut parents = uploads.collect::<Result<Vec<_>>>()?;
    let is_faulty = matches!(expected, Outcome::Fault(_) | Outcome::PastCapacity);
    for (operand, parent) in trial.operands.iter().zip(&mut parents) {
        if is_faulty && operand.is_output() {
            parent.watch()?;
        }
    }
    let (launched, log) = tests::with_warnings(|| launch(case, trial, device, &mut parents));
    if let Some(alarm) = log.iter().find(|it| !is_true(it, case, trial, expected)) {
        return Ok(Some(format!("a false alarm: {alarm}")));
    }
    let records = match (launched, expected) {
        (Err(Error::Requirement { .. }), Outcome::Refusal) => None,
        (Err(Error::MissingFeature { .. }), _) if lacks_feature(device, case) => return Ok(None),
        (Ok(_), Outcome::Refusal) => return Ok(Some("a relation was not checked".into())),
        (launched, _) => launched?,
    };
    let report = |operand: &Operand, problem: String| {
        format!("`{}` at {:?}: {problem}", operand.name, operand.placement)
    };
    let outputs = trial.operands.iter().zip(&parents);
    for (operand, parent) in outputs.filter(|(operand, _)| operand.is_output()) {
        if let Some(problem) = departure(operand, parent.read(), expected, device) {
            return Ok(Some(report(operand, problem)));
        }
        if is_faulty && let Some(place) = parent.changed_outside()? {
            let problem =
                format!("element {place}, outside the view, changed in a launch that faulted");
            return Ok(Some(report(operand, problem)));
        }
    }
    let problem = trial.operand("w").zip(records).and_then(|(w, contents)| {
        departure(w, contents, expected, device).map(|problem| report(w, problem))
    });
    Ok(problem)
}

/// How one output departs from `expected`, if it does.
fn departure(
    operand: &Operand,
    contents: Contents,
    expected: &Outcome,
    device: &Device,
) -> Option<String> {
    match (expected, contents) {
        (Outcome::Values(values), Ok(found)) => difference(&found, &values[operand.name]),
        (Outcome::Refusal, Ok(found)) => difference(&found, &operand.parent),
        (Outcome::PastCapacity, Err(Error::ExtentTooLarge { .. })) => None,
        (Outcome::PastCapacity, Ok(_)) => Some("a count past the capacity gave no fault".into()),
        (Outcome::Fault(Faults { first, .. }), Ok(_)) => {
            Some(format!("no fault, not one of {first:?}"))
        }
        (Outcome::Fault(Faults { first, may_spread }), Err(error)) => {
            let is_possible = |fault| first.contains(&fault) || *may_spread && !device.is_cpu();
            (!fault_in(&error).is_some_and(is_possible))
                .then(|| format!("{error}, not one of {first:?}"))
        }
        (_, Err(error)) => Some(error.to_string()),
    }
}

fn fault_in(error: &Error) -> Option<Fault> {
    match error {
        Error::OutOfRange { location, .. } => Some(Fault::OutOfRange {
            line: location.line,
        }),
        Error::Panicked { location, .. } => Some(Fault::Panic {
            line: location.line,
        }),
        _ => None,
    }
}

fn difference(found: &[Code], expected: &[Code]) -> Option<String> {
    let place = (0..expected.len()).find(|&place| found[place] != expected[place])?;
    Some(format!(
        "element {place} of its parent is {:#x}, not {:#x}",
        found[place], expected[place]
    ))
}

/// The sizes that a device may choose for a kernel's subgroups.
fn subgroup_sizes(device: &Device) -> impl Iterator<Item = usize> {
    let sizes = device.capabilities().subgroup_sizes.unwrap_or(1..=1);
    sizes
        .filter(|size| size.is_power_of_two())
        .map(|size| size as usize)
}

/// What a trial with this outcome shows to work.
fn exercised(case: &Case, trial: &Trial, outcome: &Outcome) -> Vec<Feature> {
    match outcome {
        Outcome::Refusal => vec![Feature::Refusal],
        Outcome::PastCapacity => vec![Feature::PastCapacity],
        Outcome::Fault(_) => vec![Feature::Fault],
        Outcome::Values(_) => {
            let [m, n] = trial.operand("y").expect("every kernel has it").seen;
            let is_ragged = case
                .tile
                .is_some_and(|[rows, columns]| m % rows != 0 || n % columns != 0);
            let views = trial
                .all_operands()
                .filter(|operand| operand.is_output())
                .filter_map(|operand| operand.placement.feature());
            let optional = case.o.map(|_| match trial.operand("o") {
                Some(_) => Feature::Present,
                None => Feature::Absent,
            });
            let features = case.features.iter().copied().chain(views).chain(optional);
            features
                .chain(is_ragged.then_some(Feature::RaggedEdge))
                .collect()
        }
    }
}

/// Prints the first disagreement, if there is one.
pub fn compare(case: &Case, devices: &[(String, Device)]) -> Tally {
    let mut tally = Tally::default();
    let mut features = BTreeSet::new();
    for trial in choose_trials(case) {
        let mut outcomes = BTreeMap::new();
        for (name, device) in devices {
            let mut problem = None;
            for size in subgroup_sizes(device) {
                let expected = outcomes
                    .entry(size)
                    .or_insert_with(|| trial.expected(case, size));
                problem = disagreement(case, &trial, expected, device)
                    .unwrap_or_else(|error| Some(error.to_string()));
                if problem.is_none() {
                    features.extend(exercised(case, &trial, expected));
                    break;
                }
            }
            if let Some(problem) = problem {
                println!(
                    "{SOURCES}/k{}.rs, on {name}, with {:?} and the count {:?}: {problem}",
                    case.seed, trial.sizes, trial.count
                );
                tally.disagreements += 1;
                return tally;
            }
        }
        match outcomes.values().next() {
            Some(Outcome::Values(_)) => tally.results += 1,
            _ => tally.faults += 1,
        }
    }
    tally
        .features
        .extend(features.into_iter().map(|feature| (feature, 1)));
    tally
}
