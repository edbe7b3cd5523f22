//! Attention in f64, with a bound for each element.

use tensor_core::prelude::*;
use tests::{Bounded, EPSILON};

use super::{BATCH, Case, HEADS};

/// The fewest keys that a kernel takes between two rescalings of its sums.
const TURN: usize = 32;

impl Case {
    /// Where the elements of each key that a row of the result sees start.
    pub fn seen_by(self, row: usize) -> impl Iterator<Item = usize> {
        let batch = row / HEADS / self.queries;
        let query = row / HEADS % self.queries;
        (0..self.keys)
            .filter(move |&key| (self.is_real)(batch, key))
            .filter(move |&key| !self.is_causal || key + self.queries <= query + self.keys)
            .map(move |key| ((batch * self.keys + key) * HEADS + row % HEADS) * self.head)
    }

    pub fn expected<F: Float>(self, inputs: &[Vec<f64>; 3]) -> Vec<Bounded> {
        (0..BATCH * self.queries * HEADS)
            .flat_map(|row| self.attend::<F>(inputs, row))
            .collect()
    }

    fn attend<F: Float>(self, [q, k, v]: &[Vec<f64>; 3], row: usize) -> Vec<Bounded> {
        let score = |start: usize| {
            let product = |at| q[row * self.head + at] * k[start + at] * f64::from(self.scale);
            (start, Bounded::sum((0..self.head).map(product)))
        };
        let mut scores = Vec::from_iter(self.seen_by(row).map(score));
        scores.retain(|(_, score)| score.value != f64::NEG_INFINITY);
        let values = || scores.iter().map(|(_, score)| score.value);
        let highest = values().fold(f64::MIN, f64::max);
        let largest = values().map(f64::abs).fold(0.0, f64::max);
        let total: f64 = values().map(|score| (score - highest).exp()).sum();

        // An exponent spans at most twice the largest score. Its roundings and `exp2` cost 5 steps
        // for each unit of that, and 20 for a maximum that lags. Each turn adds an `exp2` and a
        // product, and each key an addition.
        let steps = 10.0 * largest + 20.0 + (4 * self.keys.div_ceil(TURN) + self.keys) as f64;
        // Tensor cores take weights that are rounded to f16, and that add up to at least 1.
        let (unit, least) = if F::TYPE == f16::TYPE {
            (f16::EPSILON.to_f64(), f16::MIN_POSITIVE_SUBNORMAL.to_f64())
        } else {
            (0.0, 0.0)
        };
        let shares = Vec::from_iter(scores.iter().map(|&(start, score)| {
            let share = (score.value - highest).exp() / total;
            (start, share, share * (score.error + steps * EPSILON))
        }));
        let column = |at: usize| {
            let value = shares
                .iter()
                .map(|(start, share, _)| share * v[start + at])
                .sum::<f64>();
            // A weight's error is in both the sum and its divisor.
            let errors = shares.iter().map(|&(start, share, error)| {
                let size = v[start + at].abs();
                error * (size + value.abs()) + (unit * share).max(least) / 2.0 * size
            });
            Bounded::within(value, 4.0).widened(errors.sum())
        };
        (0..self.head).map(column).collect()
    }
}
