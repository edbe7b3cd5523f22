//! Launches one kernel everywhere, and compares what comes of it with the model.

use std::collections::{BTreeMap, BTreeSet};

use tensor_core::dynamic::Argument;
use tensor_core::{Device, Error, Result};

use super::Feature;
use super::parent::{Parent, upload};
use super::programs::{Case, SOURCES};
use super::trial::{Outcome, Trial, Trials};
use crate::model::{Code, Faults};
use crate::tally::Tally;

/// How many trials the model tries, to find those that are worth a launch.
const CANDIDATES: usize = 16;
const MOST_CLEAN: usize = 3;
const MOST_FAULTY: usize = 3;
/// How many sizes are drawn, to find those that meet a relation.
const DRAWS: usize = 500;
/// The place of `y` among the operands. Only outputs follow it.
const FIRST_OUTPUT: usize = 2;

/// Some trials that succeed, some that fault on different lines, and one that is refused.
fn choose_trials(case: &Case) -> Vec<Trial> {
    let mut trials = Trials::new(case);
    let draws = Vec::from_iter((0..DRAWS).map(|_| trials.sizes()));
    let (met, unmet): (Vec<_>, Vec<_>) = draws
        .into_iter()
        .partition(|&sizes| case.requires.is_none_or(|holds| holds(sizes)));
    let mut clean = Vec::new();
    let mut faulty = BTreeMap::new();
    for sizes in met.into_iter().take(CANDIDATES) {
        let trial = trials.trial(sizes);
        match trial.expected(case, 8) {
            Outcome::Fault(Faults { lines, .. }) => {
                drop(faulty.insert((lines.len(), lines), trial))
            }
            _ => clean.push(trial),
        }
    }
    clean.truncate(MOST_CLEAN);
    // A fault on one line alone can't hide that another's check is missing.
    clean.extend(faulty.into_values().take(MOST_FAULTY));
    clean.extend(unmet.first().map(|&sizes| trials.trial(sizes)));
    clean
}

fn launch(case: &Case, trial: &Trial, parents: &mut [Box<dyn Parent + '_>]) -> Result<()> {
    let mut views = parents
        .iter_mut()
        .map(|parent| parent.view())
        .collect::<Result<Vec<_>>>()?;
    let mut arguments = vec![
        Argument::scalar("a", trial.sizes.a),
        Argument::scalar("b", trial.sizes.b),
    ];
    let operands = views.iter_mut().zip(&trial.operands);
    arguments.extend(operands.map(|(view, operand)| view.argument(operand.name)));
    case.kernel.launch(&arguments)
}

fn lacks_feature(device: &Device, case: &Case) -> bool {
    let capabilities = device.capabilities();
    case.features.contains(&Feature::Double) && !capabilities.f64
        || case.features.contains(&Feature::LongAtomic) && !capabilities.atomics_64
}

/// The analysis may log only a fault that the model has too, here or at the subgroup size that it names.
fn is_true(finding: &str, case: &Case, trial: &Trial, expected: &Outcome) -> bool {
    let is_fault = |outcome: &Outcome| matches!(outcome, Outcome::Fault(_));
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
    if matches!(expected, Outcome::Fault(_)) {
        parents[FIRST_OUTPUT..]
            .iter_mut()
            .try_for_each(|parent| parent.watch())?;
    }
    let (launched, log) = tests::with_warnings(|| launch(case, trial, &mut parents));
    if let Some(alarm) = log.iter().find(|it| !is_true(it, case, trial, expected)) {
        return Ok(Some(format!("a false alarm: {alarm}")));
    }
    match (launched, expected) {
        (Err(Error::Requirement { .. }), Outcome::Refusal) => {}
        (Err(Error::MissingFeature { .. }), _) if lacks_feature(device, case) => return Ok(None),
        (Ok(()), Outcome::Refusal) => return Ok(Some("a relation was not checked".into())),
        (launched, _) => launched?,
    }
    for (number, parent) in parents.iter().enumerate().skip(FIRST_OUTPUT) {
        let operand = &trial.operands[number];
        let problem = match expected {
            Outcome::Values(values) => difference(&parent.read()?, &values[number]),
            Outcome::Refusal => difference(&parent.read()?, &operand.parent),
            Outcome::Fault(Faults { lines, may_spread }) => match parent.read() {
                Err(Error::OutOfRange { location, .. })
                    if lines.contains(&location.line) || *may_spread && !device.is_cpu() =>
                {
                    parent.changed_outside()?.map(|place| {
                        format!(
                            "element {place}, outside the view, changed in a launch that faulted"
                        )
                    })
                }
                Err(other) => Some(format!(
                    "{other}, not a fault on one of the lines {lines:?}"
                )),
                Ok(_) => Some(format!("no fault, not one on one of the lines {lines:?}")),
            },
        };
        if let Some(problem) = problem {
            return Ok(Some(format!(
                "`{}` at {:?}: {problem}",
                operand.name, operand.placement
            )));
        }
    }
    Ok(None)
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
        Outcome::Fault(_) => vec![Feature::Fault],
        Outcome::Values(_) => {
            let [m, n] = trial.operands[FIRST_OUTPUT].extents;
            let is_ragged = case
                .tile
                .is_some_and(|[rows, columns]| m % rows != 0 || n % columns != 0);
            let views = trial.operands[FIRST_OUTPUT..]
                .iter()
                .filter_map(|operand| operand.placement.feature());
            let features = case.features.iter().copied().chain(views);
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
                    "{SOURCES}/k{}.rs, on {name}, with {:?}: {problem}",
                    case.seed, trial.sizes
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
