//! Runs a block kernel and its model on random shapes and views.

use tensor_core::Device;
use tests::Random;

use super::model::{Matrix, Output, Span};
use super::operands::Operand;
use super::programs::{Case, Outputs, SOURCE};
use crate::tally::Tally;

/// Nearly each one needs a kernel of its own, on every device.
const TRIALS: usize = if cfg!(small_batch) { 1 } else { 4 };
const EXTENTS: [usize; 16] = [0, 1, 1, 2, 3, 7, 8, 13, 16, 20, 31, 32, 37, 48, 64, 67];
/// For the programs that suit a pipeline, whose rings must go round and whose rows are often aligned.
const LONG_EXTENTS: [usize; 16] = [
    0, 1, 8, 13, 16, 24, 40, 64, 72, 100, 128, 131, 136, 200, 248, 256,
];

/// The spans that the workgroups have of one axis.
fn spans(extent: usize, size: Option<usize>) -> Vec<Span> {
    Span::covering(extent, size.unwrap_or(extent))
}

fn in_plain_rust(case: &Case, operands: &[Operand; 5]) -> Outputs {
    let [a, b, x, mut y, mut z] = operands.clone();
    let Matrix { shape, .. } = y.matrix;
    for rows in spans(shape.0, case.sizes[0]) {
        for columns in spans(shape.1, case.sizes[1]) {
            let mut output = Output {
                matrix: &mut y.matrix,
                spans: (rows, columns),
            };
            (case.model)(&a.matrix, &b.matrix, &x.matrix, &mut output, &mut z.matrix);
        }
    }
    [y.outer(), z.outer()]
}

/// Prints the first disagreement, if there is one.
pub fn compare(case: &Case, devices: &[(String, Device)]) -> Tally {
    let mut random = Random::new(!case.seed);
    let mut tally = Tally::default();
    for trial in 0..TRIALS {
        // The first trial has something to compute.
        let is_long = case.seed % 2 == 1 && !cfg!(small_batch);
        let extents = if is_long { &LONG_EXTENTS } else { &EXTENTS };
        let extents = &extents[if trial == 0 { 5 } else { 0 }..];
        let [m, k, n] = [(); 3].map(|()| random.pick(extents));
        // The greatest of an empty `..` depends on the element type, which the model doesn't have.
        let [m, n] = [(m, 0), (n, 1)]
            .map(|(extent, axis)| extent.max(usize::from(case.sizes[axis].is_none())));
        let shapes = [(m, k), (k, n), (m, n), (m, n), (m, k)];
        let operands = shapes.map(|shape| Operand::new(&mut random, shape));
        let expected = in_plain_rust(case, &operands);
        // A driver takes seconds to compile one, so the small batch leaves GPUs to the behaviour
        // tests.
        let is_tried = |(_, device): &&(String, Device)| device.is_cpu() || !cfg!(small_batch);
        for (name, device) in devices.iter().filter(is_tried) {
            let problem = match (case.launch)(device, &operands) {
                Ok(found) => difference(&found, &expected),
                Err(error) => Some(error.to_string()),
            };
            if let Some(problem) = problem {
                println!(
                    "b{} of {SOURCE}, on {name}, for M = {m}, K = {k}, N = {n}: {problem}",
                    case.seed
                );
                tally.disagreements += 1;
                return tally;
            }
        }
        tally.results += 1;
    }
    tally
}

fn difference(found: &Outputs, expected: &Outputs) -> Option<String> {
    let mut outputs = ["y", "z"].into_iter().zip(found.iter().zip(expected));
    outputs.find_map(|(name, (found, expected))| {
        let place = (0..expected.len()).find(|&place| found[place] != expected[place])?;
        Some(format!(
            "element {place} around `{name}` is {}, not {}",
            found[place], expected[place]
        ))
    })
}
