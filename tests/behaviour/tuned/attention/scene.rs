//! Attention with any options, and its results in f64.

use tensor_core::Result;
use tensor_core::numbers::Real;
use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;
use tests::{Bounded, EPSILON, Random};

use super::Shape4;
use crate::tuned::{assert_bounded, widened};

/// A sentence, a head, a query and a key.
pub type Place = (usize, usize, usize, usize);

/// A tensor over the scores. It is stored only along the axes that are marked, and repeats along the rest.
#[derive(Clone, Copy)]
pub struct Overlay<T> {
    pub axes: [bool; 4],
    pub element: fn(Place) -> T,
}

impl<T> Overlay<T> {
    fn own(&self, (sentence, head, query, key): Place, otherwise: usize) -> Place {
        let pick = |axis: usize, index| if self.axes[axis] { index } else { otherwise };
        (
            pick(0, sentence),
            pick(1, head),
            pick(2, query),
            pick(3, key),
        )
    }

    fn at(&self, place: Place) -> T {
        (self.element)(self.own(place, 0))
    }
}

#[derive(Clone, Copy)]
pub struct Scene {
    pub batch: usize,
    pub queries: usize,
    pub keys: usize,
    pub heads: usize,
    pub groups: usize,
    pub head: usize,
    pub width: usize,
    pub scale: f32,
    pub is_causal: bool,
    pub window: Option<usize>,
    pub cap: Option<f32>,
    /// Of a sentence and a query.
    pub position: Option<fn(usize, usize) -> usize>,
    /// Of a sentence and a key.
    pub is_token: Option<fn(usize, usize) -> bool>,
    pub mask: Option<Overlay<bool>>,
    /// Its elements must be exact in every float type.
    pub bias: Option<Overlay<f32>>,
    /// A key whose first value is infinite, and whose second is NaN.
    pub spoilt: Option<usize>,
}

pub const BARE: Scene = Scene {
    batch: 2,
    queries: 1,
    keys: 100,
    heads: 4,
    groups: 2,
    head: 16,
    width: 16,
    scale: 0.5,
    is_causal: false,
    window: None,
    cap: None,
    position: None,
    is_token: None,
    mask: None,
    bias: None,
    spoilt: None,
};

impl Scene {
    fn sees(&self, place @ (sentence, _, query, key): Place) -> bool {
        let lined_up = (query + self.keys) as i64 - self.queries as i64;
        let position = self
            .position
            .map_or(lined_up, |of| of(sentence, query) as i64);
        let age = position - key as i64;
        let is_causal = self.is_causal || self.position.is_some() || self.window.is_some();
        (!is_causal || age >= 0)
            && self.window.is_none_or(|window| age < window as i64)
            && self.is_token.is_none_or(|is_token| is_token(sentence, key))
            && self.mask.is_none_or(|mask| mask.at(place))
            && self
                .bias
                .is_none_or(|bias| bias.at(place) != f32::NEG_INFINITY)
    }

    /// Random inputs, with NaN in every key and value that no query sees.
    fn inputs<F: Real, C: Real>(&self) -> (Vec<F>, [Vec<C>; 2]) {
        let q = Random::new(1).floats(self.batch * self.queries * self.heads * self.head);
        let rows = self.batch * self.keys * self.groups;
        let members = self.heads / self.groups;
        let mut k = Random::new(2).floats(rows * self.head);
        let mut v = Random::new(3).floats(rows * self.width);
        for row in 0..rows {
            let sentence = row / self.groups / self.keys;
            let key = row / self.groups % self.keys;
            let mut heads = (0..members).map(|member| row % self.groups * members + member);
            let values = &mut v[row * self.width..][..self.width];
            if !heads
                .any(|head| (0..self.queries).any(|query| self.sees((sentence, head, query, key))))
            {
                k[row * self.head..][..self.head].fill(f32::NAN);
                values.fill(f32::NAN);
            } else if self.spoilt == Some(key) {
                values[..2].copy_from_slice(&[f32::INFINITY, f32::NAN]);
            }
        }
        let cache = [k, v].map(|floats| floats.into_iter().map(C::from_f32).collect());
        (q.into_iter().map(F::from_f32).collect(), cache)
    }

    pub fn run<F: Real, C: Real>(&self, device: &Device) -> Result<Tensor<F, Shape4>> {
        let Self {
            batch,
            queries,
            keys,
            heads,
            groups,
            ..
        } = *self;
        let (q, [k, v]) = self.inputs::<F, C>();
        let q =
            Tensor::from_slice(device, (batch, queries, heads, self.head), &q)?.with_role(Query);
        let k = Tensor::from_slice(device, (batch, keys, groups, self.head), &k)?.with_role(Key);
        let v = Tensor::from_slice(device, (batch, keys, groups, self.width), &v)?.with_role(Value);
        let scores = (batch, heads, queries, keys);
        let (positions, mask, bias);
        let mut attention = Attention::grouped(&q, &k, &v).scale(self.scale);
        if self.is_causal {
            attention = attention.causal();
        }
        if let Some(window) = self.window {
            attention = attention.window(window);
        }
        if let Some(cap) = self.cap {
            attention = attention.soft_cap(cap);
        }
        if let Some(of) = self.position {
            positions = Tensor::from_fn(device, (batch, queries), |(sentence, query)| {
                of(sentence, query) as u32
            })?;
            attention = attention.positions(&positions);
        }
        if let Some(overlay) = self.mask {
            mask = Tensor::from_fn(device, overlay.own(scores, 1), overlay.element)?;
            attention = attention.mask(&mask);
        }
        if let Some(overlay) = self.bias {
            bias = Tensor::from_fn(device, overlay.own(scores, 1), |place| {
                F::from_f32(overlay.at(place))
            })?;
            attention = attention.bias(&bias);
        }
        let Some(is_token) = self.is_token else {
            return attention.run();
        };
        let padding = Tensor::from_fn(device, (batch, keys), |(sentence, key)| {
            is_token(sentence, key)
        })?;
        attention.padding(&padding).run()
    }

    fn score(&self, place: Place, q: &[f64], k: &[f64]) -> Bounded {
        let mut score = Bounded::sum(q.iter().zip(k).map(|(q, k)| q * k * f64::from(self.scale)));
        if let Some(cap) = self.cap.map(f64::from) {
            // The slope is at most 1. `tanh` costs 8 steps, and the products round it 3 more.
            score = Bounded::within(cap * (score.value / cap).tanh(), 11.0).widened(score.error);
        }
        score.plus(self.bias.map_or(0.0, |bias| bias.at(place).into()))
    }

    /// One head of one query's result, with the bounds that `reference` explains.
    fn attend<F: Real>(&self, row: usize, [q, k, v]: &[Vec<f64>; 3]) -> Vec<Bounded> {
        let sentence = row / self.heads / self.queries;
        let query = row / self.heads % self.queries;
        let head = row % self.heads;
        let group = head / (self.heads / self.groups);
        let places = (0..self.keys).map(|key| (sentence, head, query, key));
        let scores = Vec::from_iter(places.filter(|&place| self.sees(place)).map(|place| {
            let slot = (sentence * self.keys + place.3) * self.groups + group;
            let q = &q[row * self.head..][..self.head];
            (slot, self.score(place, q, &k[slot * self.head..]))
        }));
        let values = || scores.iter().map(|(_, score)| score.value);
        let highest = values().fold(f64::MIN, f64::max);
        let largest = values().map(f64::abs).fold(0.0, f64::max);
        let total: f64 = values().map(|score| (score - highest).exp()).sum();
        let steps = 10.0 * largest + 20.0 + (4 * scores.len().div_ceil(16) + scores.len()) as f64;
        let (unit, least) = match F::TYPE {
            tensor_core::ElementType::F16 => {
                (f16::EPSILON.to_f64(), f16::MIN_POSITIVE_SUBNORMAL.to_f64())
            }
            tensor_core::ElementType::BF16 => (bf16::EPSILON.to_f64(), 0.0),
            _ => (0.0, 0.0),
        };
        let shares = Vec::from_iter(scores.iter().map(|&(slot, score)| {
            let share = (score.value - highest).exp() / total;
            (
                slot * self.width,
                share,
                share * (score.error + steps * EPSILON),
            )
        }));
        let column = |at: usize| {
            let value: f64 = shares
                .iter()
                .map(|(start, share, _)| share * v[start + at])
                .sum();
            let errors = shares.iter().map(|&(start, share, error)| {
                let size = v[start + at].abs();
                error * (size + value.abs()) + (unit * share).max(least) / 2.0 * size
            });
            Bounded::within(value, 4.0).widened(errors.sum())
        };
        (0..self.width).map(column).collect()
    }

    /// Fails unless the results are right for queries of `F` over a cache of `C`.
    pub fn check<F: Real, C: Real>(&self, device: &Device) -> Result<()> {
        self.checker::<F, C>()(device)
    }

    /// As [`check`](Self::check), with the expected values worked out once for all devices.
    pub fn checker<F: Real, C: Real>(self) -> impl Fn(&Device) -> Result<()> {
        let (q, [k, v]) = self.inputs::<F, C>();
        let inputs = [widened(&q), widened(&k), widened(&v)];
        let rows = 0..self.batch * self.queries * self.heads;
        let expected = Vec::from_iter(rows.flat_map(|row| self.attend::<F>(row, &inputs)));
        move |device| {
            let result = self.run::<F, C>(device)?;
            assert_eq!(
                result.shape(),
                (self.batch, self.queries, self.heads, self.width)
            );
            assert_bounded(&result, &expected);
            Ok(())
        }
    }

    /// The name of each launch on a CPU device, in alphabetical order.
    pub fn launches<F: Real, C: Real>(&self) -> Result<Vec<String>> {
        let device = Device::cpu();
        let (_, profile) = device.profile(|| self.run::<F, C>(&device))?;
        let mut names = Vec::from_iter(
            profile
                .kernels
                .iter()
                .flat_map(|own| vec![own.name.to_string(); own.launches as usize]),
        );
        names.sort();
        Ok(names)
    }
}
