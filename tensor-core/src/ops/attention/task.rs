//! Attention whose arguments have been checked, and the choice of a family of kernels for it.

use super::general::{general_attention, redo_general};
use super::masks::Masks;
use super::plan::{ByHead, Problem, by_head};
use super::rules::{Rules, fold_overlays};
use super::splits::{SHORT, WIDEST};
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::Operand;
use crate::ops::matmul::BUSY;
use crate::ops::pipelines;
use crate::prelude::*;

/// Up to this many queries each go through the keys by themselves.
const FEW_QUERIES: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Task<'a, F, C, E> {
    pub q: View<'a, F, ByHead>,
    pub k: View<'a, C, ByHead>,
    pub v: View<'a, C, ByHead>,
    pub positions: Option<View<'a, u32, (usize, usize)>>,
    pub padding: Option<View<'a, E, (usize, usize)>>,
    /// Like the bias, it has the scores' shape: `(Batch, Heads, Queries, Keys)`.
    pub mask: Option<View<'a, bool, ByHead>>,
    pub bias: Option<View<'a, F, ByHead>>,
    pub rules: Rules,
}

impl<'a, F: Real, C: Real, E: Element> Task<'a, F, C, E> {
    /// `out` is a whole tensor of shape `(Batch, Queries, Heads, Width)`, and not empty.
    pub fn launch(&self, out: Operand<'_, F>) -> Result<()> {
        let (batch, heads, queries, head) = self.q.shape();
        let (_, groups, keys, _) = self.k.shape();
        let can_decode =
            queries <= FEW_QUERIES && head <= WIDEST && !pipelines::are_cores(self.q.device());
        if const { F::TYPE as u8 == C::TYPE as u8 }
            && let Some(problem) = self.as_plain()
        {
            // The plain kernels give each head's keys to one workgroup, and grouped heads with several
            // queries take them a launch for each sentence. Both need enough work to fill the device.
            let decodes = can_decode && (queries == 1 || keys > SHORT) && batch * groups < BUSY;
            // The general kernel may take two launches itself.
            let is_piecemeal = heads != groups && queries > 1 && batch > 2;
            let is_sparse = is_piecemeal && heads * queries.div_ceil(64) < BUSY;
            if !(decodes || is_sparse) {
                return problem.launch_grouped(by_head(out));
            }
        }
        let folded;
        let mut task = *self;
        if self.takes_too_many_tensors() {
            folded = self.folded_overlays()?;
            task.bias = Some(folded.broadcast((batch, heads, queries, keys))?);
            (task.padding, task.mask) = (None, None);
        }
        match can_decode {
            true => task.decode(out),
            false => task.launch_general(&mut ViewMut(by_head(out))),
        }
    }

    /// The same for the most tuned kernels, if they have the options. `C` must be `F`.
    fn as_plain(&self) -> Option<Problem<'a, F, E>> {
        let is_plain = self.positions.is_none()
            && self.mask.is_none()
            && self.bias.is_none()
            && self.rules.cap.is_none()
            && self.reach() == self.k.shape().2
            && self.k.shape() == self.v.shape();
        let nothing = Operand::of(self.q).nothing::<_, 2>((0, 0)).retyped();
        is_plain.then(|| Problem {
            tensors: [self.q, self.k.retyped(), self.v.retyped()],
            mask: self.padding.unwrap_or(nothing),
            masks: Masks {
                is_padded: self.padding.is_some(),
                is_causal: self.rules.is_causal,
            },
            scale: self.rules.unit,
        })
    }

    fn takes_too_many_tensors(&self) -> bool {
        // Three inputs, two outputs, and the report of a fault.
        const ALWAYS: u32 = 6;
        let optional = u32::from(self.positions.is_some())
            + u32::from(self.padding.is_some())
            + u32::from(self.mask.is_some())
            + u32::from(self.bias.is_some());
        ALWAYS + optional > self.q.device().target().buffers
    }

    /// One bias for the padding, the mask and the bias. It has only the axes that one of them has.
    fn folded_overlays(&self) -> Result<Tensor<F, ByHead>> {
        let (batch, heads, queries, _) = self.q.shape();
        let keys = self.k.shape().2;
        let strides = [
            self.mask.map(|mask| mask.strides),
            self.bias.map(|bias| bias.strides),
        ];
        let kept = |axis: usize, extent: usize| {
            let varies = strides.iter().flatten().any(|strides| strides[axis] != 0);
            if varies { extent } else { 1 }
        };
        let sentences = self.padding.map_or(kept(0, batch), |_| batch);
        let shape = (sentences, kept(1, heads), kept(2, queries), keys);
        let mask = self
            .mask
            .map(|all| all.relaid(shape, all.offset, all.strides));
        let bias = self
            .bias
            .map(|all| all.relaid(shape, all.offset, all.strides));
        let mut folded = Tensor::unwritten(self.q.device(), shape)?;
        let padding = self.padding.as_ref();
        fold_overlays::launch(padding, mask.as_ref(), bias.as_ref(), &mut folded)?;
        Ok(folded)
    }

    fn launch_general(&self, out: &mut ViewMut<'_, F, ByHead>) -> Result<()> {
        let device = self.q.device();
        let has_tensor_cores =
            pipelines::of(device).is_some() || device.capabilities().matrix_fragments;
        match self.q.shape().3.max(self.v.shape().3) {
            ..=256 if has_tensor_cores => self.in_blocks::<64>(out),
            ..=256 => self.in_blocks::<32>(out),
            _ => self.in_blocks::<16>(out),
        }
    }

    fn in_blocks<const SIZE: usize>(&self, out: &mut ViewMut<'_, F, ByHead>) -> Result<()> {
        let Self { q, k, v, rules, .. } = self;
        let positions = self.positions.as_ref();
        let padding = self.padding.as_ref();
        let mask = self.mask.as_ref();
        let bias = self.bias.as_ref();
        let (batch, heads, queries, _) = q.shape();
        let mut checks = Tensor::unwritten(q.device(), (batch, heads, queries))?;
        general_attention::<SIZE>::launch(
            q,
            k,
            v,
            positions,
            padding,
            mask,
            bias,
            *rules,
            &mut checks,
            out,
        )?;
        // Padding alone hides a key from every query, and its values are never loaded.
        if rules.is_causal || mask.is_some() || bias.is_some() {
            redo_general::<SIZE>::launch(
                q, k, v, positions, padding, mask, bias, *rules, &checks, out,
            )?;
        }
        Ok(())
    }
}
