//! Chooses a kernel and its sizes for plain attention, which has at most padding and a causal mask.

use super::blocks::{block_attention, redo_spoilt};
use super::fragments::fragment_attention;
use super::masks::Masks;
use super::tiled::tiled_attention;
use crate::element::Real;
use crate::error::Result;
use crate::ir::streams::Pipeline;
use crate::ops::folding::Operand;
use crate::ops::matmul::BUSY;
use crate::ops::pipelines;
use crate::prelude::*;

/// `(Batch, Heads, Positions, Head)`.
pub(super) type ByHead = (usize, usize, usize, usize);

/// Puts the heads first, so that neighbouring workgroups share their keys.
pub(super) fn by_head<F: Real>(tensor: Operand<'_, F>) -> View<'_, F, ByHead> {
    let ([batch, heads, positions, head], strides) = tensor.swapped(1, 2).padded();
    tensor.laid_out((batch, heads, positions, head), strides)
}

pub(super) struct Problem<'a, F, Mask> {
    /// The queries, the keys and the values.
    pub tensors: [View<'a, F, ByHead>; 3],
    /// It has no elements unless `masks` says that it is in use.
    pub mask: View<'a, Mask, (usize, usize)>,
    pub masks: Masks,
    pub scale: f32,
}

impl<F: Real, Mask: Element> Problem<'_, F, Mask> {
    pub fn launch(&self, out: &mut ViewMut<'_, F, ByHead>) -> Result<()> {
        match self.blocks() {
            Some(sizes) if pipelines::ARE_POSSIBLE => self.launch_blocks(sizes, out),
            _ => self.launch_hand_scheduled(out),
        }
    }

    /// The queries and the keys of a block. `None` without a pipeline, or for a head that none takes.
    fn blocks(&self) -> Option<(usize, usize)> {
        let q = &self.tensors[0];
        let (batch, heads, queries, head) = q.shape();
        if pipelines::are_cores(q.device()) {
            return (1..=512).contains(&head).then_some((64, 128));
        }
        let has_engines = pipelines::of(q.device())? == Pipeline::Engines;
        let keys = self.tensors[1].shape().2;
        let multiprocessors = q.device().target().multiprocessors as usize;
        let waves =
            |size: usize| (batch * heads * queries.div_ceil(size)).div_ceil(multiprocessors);
        let is_large = queries > 64 && waves(64) > 1;
        Some(match (size_of::<F>(), head) {
            // Setting a pipeline up costs more than the whole of this.
            (4, _) if queries.max(keys) <= 32 => return None,
            (2, 9..=128) if queries <= 16 => (16, 128),
            // A third group keeps the tensor cores busier, unless much of its work is for nothing.
            (2, 9..=64)
                if has_engines && !self.masks.is_causal && 4 * waves(192) < 3 * waves(128) =>
            {
                (192, 128)
            }
            (2, 9..=128) if has_engines && is_large => (128, 128),
            (2, 9..=128) => (64, 128),
            (2, 129..=256) | (4, 9..=128) if has_engines && is_large => (128, 64),
            (2, 129..=256) | (4, 9..=128) => (64, 64),
            _ => return None,
        })
    }

    pub(super) fn launch_blocks(
        &self,
        sizes: (usize, usize),
        out: &mut ViewMut<'_, F, ByHead>,
    ) -> Result<()> {
        match sizes {
            (16, 128) => self.in_blocks::<16, 128>(out),
            (64, 128) => self.in_blocks::<64, 128>(out),
            (128, 128) => self.in_blocks::<128, 128>(out),
            (192, 128) => self.in_blocks::<192, 128>(out),
            (128, 64) => self.in_blocks::<128, 64>(out),
            _ => self.in_blocks::<64, 64>(out),
        }
    }

    fn in_blocks<const QUERIES: usize, const KEYS: usize>(
        &self,
        out: &mut ViewMut<'_, F, ByHead>,
    ) -> Result<()> {
        let Self {
            tensors: [q, k, v],
            mask,
            masks,
            scale,
        } = self;
        let padding = masks.is_padded.then_some(mask);
        let (scalars, (batch, heads, queries, _)) = ((*masks, *scale), q.shape());
        let mut checks = Tensor::unwritten(q.device(), (batch, heads, queries))?;
        block_attention::<QUERIES, KEYS>::launch(q, k, v, padding, scalars, &mut checks, out)?;
        // A lone query is the last, and sees every key.
        if masks.is_causal && queries > 1 {
            redo_spoilt::<QUERIES, KEYS>::launch(q, k, v, padding, scalars, &checks, out)?;
        }
        Ok(())
    }

    fn launch_hand_scheduled(&self, out: &mut ViewMut<'_, F, ByHead>) -> Result<()> {
        let Self {
            tensors: [q, k, v],
            mask,
            masks,
            scale,
        } = self;
        let (batch, heads, queries, head) = q.shape();
        let has_fragments = head > 0 && pipelines::has_large_fragments::<F>(q.device());
        // A subgroup with two blocks of queries loads each key half as often, if there is work for all.
        let is_large = queries > 64 && batch * heads * queries.div_ceil(128) >= BUSY;
        macro_rules! launch {
            ($kernel:ty) => {
                <$kernel>::launch(q, k, v, mask, *masks, *scale, out)
            };
        }
        match (has_fragments, head) {
            (true, ..=32) if is_large => launch!(fragment_attention<32, 128, 128>),
            (true, ..=64) if is_large => launch!(fragment_attention<64, 128, 128>),
            (true, ..=128) if is_large => launch!(fragment_attention<128, 128, 256>),
            (true, ..=32) => launch!(fragment_attention<32, 64, 128>),
            (true, ..=64) => launch!(fragment_attention<64, 64, 128>),
            (true, ..=128) => launch!(fragment_attention<128, 64, 128>),
            (_, ..=32) => launch!(tiled_attention<64, 32, 1>),
            (_, 33..=64) => launch!(tiled_attention<32, 64, 1>),
            _ => launch!(tiled_attention<32, 64, 2>),
        }
    }
}
