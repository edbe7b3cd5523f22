//! Draws a token from each row of logits, on the device.
//!
//! Nothing is sorted. The least logit that is kept is found a bit at a time, and the draw is the
//! greatest of the kept logits once each has had Gumbel noise added.

use super::folding::Operand;
use crate::element::Real;
use crate::error::{Error, Result};
use crate::prelude::*;

#[derive(Clone, Copy, DeviceValue)]
struct Rule {
    temperature: f32,
    top_k: u32,
    top_p: f32,
    seed: u64,
}

/// A number that orders as the logit does, with NaN below all others.
#[device_fn]
fn rank(logit: f32) -> u32 {
    // The two zeros are equal.
    let bits = select(logit == 0.0, 0, logit.to_bits());
    let ordered = select(bits >> 31 == 0, bits | 1 << 31, !bits);
    select(logit.is_nan(), 0, ordered)
}

/// One step of SplitMix64.
#[device_fn]
fn mix(state: u64) -> u64 {
    let state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

/// Always finite. Its large values, which give rare tokens their chance, come from small fractions,
/// and so are finely spaced.
#[device_fn]
fn gumbel(bits: u64) -> f32 {
    let fraction = ((bits >> 32) as u32 as f32 + 0.5) / 4_294_967_296.0;
    -(-(-fraction.min(1.0 - f32::EPSILON)).ln_1p()).ln()
}

/// The sum of what `weight` gives for the logits of rank `least` or more.
#[device_fn]
fn weight_from<F: Real, B, V>(
    logits: &Tensor<F, (B, V)>,
    (row, least): (u32, u32),
    weight: impl Fn(f32) -> f32,
) -> f32 {
    let mut sum = 0.0;
    for token in (local_id()..logits.extent::<1>()).step_by(workgroup_size()) {
        let logit = logits.get_or((row, token), 0.0) as f32;
        sum += select(rank(logit) >= least, weight(logit), 0.0);
    }
    workgroup_sum(sum)
}

/// The greatest rank, from `least` on, at which the logits still weigh as much as is `needed`.
#[device_fn]
fn threshold<F: Real, B, V>(
    logits: &Tensor<F, (B, V)>,
    (row, least): (u32, u32),
    needed: f32,
    weight: impl Fn(f32) -> f32,
) -> u32 {
    let mut found = 0u32;
    for bit in (0..32).rev() {
        let trial = found | 1 << bit;
        if weight_from(logits, (row, trial.max(least)), &weight) >= needed {
            found = trial;
        }
    }
    found.max(least)
}

#[kernel(workgroup = 256)]
fn sample_rows<F: Real, Batch, Vocabulary>(
    #[strided] logits: &Tensor<F, (Batch, Vocabulary)>,
    rule: Rule,
    #[tile(1)] tokens: &mut Tensor<u32, (Batch,)>,
) {
    let (row,) = tokens.origin();
    let logit_of = |token: u32| logits.get_or((row, token), 0.0) as f32;
    let mut peak = f32::NEG_INFINITY;
    for token in (local_id()..Vocabulary).step_by(workgroup_size()) {
        peak = peak.max(logit_of(token));
    }
    let peak = workgroup_max(peak);
    // The peak may be infinite.
    let lowered = |logit: f32| select(logit == peak, 0.0, logit - peak);

    let mut least = 1;
    if rule.top_k < Vocabulary {
        least = threshold(logits, (row, least), rule.top_k as f32, |_| 1.0);
    }
    if rule.top_p < 1.0 && rule.temperature > 0.0 {
        let weight = |logit: f32| (lowered(logit) / rule.temperature).exp();
        let needed = rule.top_p * weight_from(logits, (row, least), weight);
        least = threshold(logits, (row, least), needed, weight);
    }

    let stream = mix(mix(rule.seed) ^ row as u64);
    let (mut best, mut choice) = (f32::NEG_INFINITY, 0);
    for token in (local_id()..Vocabulary).step_by(workgroup_size()) {
        let logit = logit_of(token);
        if rank(logit) >= least {
            let score = lowered(logit) + rule.temperature * gumbel(mix(stream ^ token as u64));
            if score > best {
                (best, choice) = (score, token);
            }
        }
    }
    let choice = workgroup_min(select(best == workgroup_max(best), choice, u32::MAX));
    if local_id() == 0 {
        tokens[0] = choice;
    }
}

#[diagnostic::on_unimplemented(
    message = "`Sample` takes logits of shape `(Batch, Vocabulary)`, but these have `{Self}`",
    label = "`at` picks one position's logits, and `insert_axis` adds a batch"
)]
pub trait LogitShape: Shape {
    type Batch: Dim;

    fn batch(self) -> Self::Batch;
}

#[diagnostic::do_not_recommend]
impl<B: Dim, V: Dim> LogitShape for (B, V) {
    type Batch = B;

    fn batch(self) -> B {
        self.0
    }
}

/// Draws a token from each row of logits, with the chances that their softmax gives.
///
/// The temperature applies first, then `top_k`, and then `top_p`. Tokens that tie with one that is
/// kept are kept too. One whose logit is NaN is never drawn, unless all are. The same seed gives the
/// same draws, so give each step its own.
///
/// ```
/// use tensor_core::ops::Sample;
/// use tensor_core::prelude::*;
///
/// let logits = Tensor::from_slice(&Device::auto()?, (1, 4), &[1.0f32, 3.0, 2.9, 0.0])?;
/// let token = Sample::new(&logits, 7).temperature(0.8).top_k(2).run()?.to_vec()?[0];
/// assert!(token == 1 || token == 2);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "nothing is computed until `run`"]
pub struct Sample<'a, F, Batch> {
    logits: Operand<'a, F>,
    batch: Batch,
    rule: Rule,
}

impl<'a, F: Real, Batch: Dim> Sample<'a, F, Batch> {
    /// From `logits` of shape `(Batch, Vocabulary)`, at a temperature of 1 and with every token kept.
    pub fn new<X>(logits: &'a X, seed: u64) -> Self
    where
        X: AsView<Element = F, Shape: LogitShape<Batch = Batch>>,
    {
        let rule = Rule {
            temperature: 1.0,
            top_k: u32::MAX,
            top_p: 1.0,
            seed,
        };
        let logits = logits.view();
        Self {
            logits: Operand::of(logits),
            batch: logits.shape().batch(),
            rule,
        }
    }

    /// Divides the logits by `temperature`. At 0 the first of the greatest is taken.
    pub fn temperature(mut self, temperature: f32) -> Self {
        self.rule.temperature = temperature;
        self
    }

    /// Keeps only the `count` likeliest tokens.
    pub fn top_k(mut self, count: usize) -> Self {
        self.rule.top_k = count.try_into().unwrap_or(u32::MAX);
        self
    }

    /// Keeps only the fewest tokens whose chances add up to `share`.
    pub fn top_p(mut self, share: f32) -> Self {
        self.rule.top_p = share;
        self
    }

    /// Queues the draws.
    pub fn run(self) -> Result<Tensor<u32, (Batch,)>> {
        let ([batch, vocabulary], strides) = self.logits.padded();
        self.check(vocabulary)?;
        let logits = self.logits.laid_out((batch, vocabulary), strides);
        let mut tokens = Tensor::unwritten(logits.device(), (self.batch,))?;
        sample_rows::launch(&logits, self.rule, &mut tokens.view_mut().erase_dims())?;
        Ok(tokens)
    }

    fn check(&self, vocabulary: usize) -> Result<()> {
        let Rule {
            temperature,
            top_k,
            top_p,
            ..
        } = self.rule;
        let (problem, fix) = if !(0.0..f32::INFINITY).contains(&temperature) {
            (
                format!("the temperature is {temperature}"),
                "give a finite one, of 0 or more",
            )
        } else if top_k == 0 {
            ("`top_k` is 0".to_owned(), "keep at least one token")
        } else if !(f32::MIN_POSITIVE..=1.0).contains(&top_p) {
            (
                format!("`top_p` is {top_p}"),
                "give a share above 0, and at most 1",
            )
        } else if vocabulary == 0 {
            (
                "there are no tokens to draw from".to_owned(),
                "give at least one logit in each row",
            )
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument {
            op: "sample",
            problem,
            fix,
        })
    }
}
