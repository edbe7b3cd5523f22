//! Chooses how the decoding kernel shares out heads, keys and columns.

use super::decoding::{KEY_LINE, decode};
use super::partials::{FIGURES, MOST_SPLITS, merge_splits};
use super::task::Task;
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::Operand;
use crate::ops::matmul::BUSY;
use crate::prelude::*;

/// The widest head that a team takes.
pub(super) const WIDEST: usize = 32 * KEY_LINE;
/// Up to this many keys, a second launch costs more than splitting saves.
pub(super) const SHORT: usize = 512;
/// The fewest keys that are worth a split.
const LEAST_SHARE: usize = 64;
/// How many heads of a group share each load, where they do.
const MEMBERS: usize = 4;

impl<F: Real, C: Real, E: Element> Task<'_, F, C, E> {
    pub fn decode(&self, out: Operand<'_, F>) -> Result<()> {
        let (batch, heads, queries, head) = self.q.shape();
        // With so little work, the time is that of one workgroup. So each takes 256 keys at once, and
        // leaves half of the columns to another.
        let is_slight = self.reach() <= SHORT && batch * heads * queries <= BUSY;
        match head.div_ceil(KEY_LINE) {
            ..=8 if is_slight => self.decode_whole::<256, 8, 8, 4, 1>(out),
            ..=16 if is_slight => self.decode_whole::<256, 16, 16, 4, 1>(out),
            ..=8 => self.stream::<128, 8>(out),
            9..=16 => self.stream::<128, 16>(out),
            _ => self.stream::<256, 32>(out),
        }
    }

    /// The most keys that one query sees.
    pub fn reach(&self) -> usize {
        self.k.shape().2.min(self.rules.window as usize)
    }

    /// Workgroups are small, so that some compute while others wait for memory.
    fn stream<const WORKGROUP: usize, const TEAM: usize>(&self, out: Operand<'_, F>) -> Result<()> {
        let (batch, heads, queries, _) = self.q.shape();
        let (_, groups, _, width) = self.v.shape();
        let members = heads / groups;
        let most_splits = match self.reach() {
            ..=SHORT => 1,
            reach => (reach / LEAST_SHARE).min(MOST_SPLITS),
        };
        let tiles = batch * queries * groups * width.div_ceil(TEAM * KEY_LINE);
        let sharing = tiles * members.div_ceil(MEMBERS);
        // Sharing loads leaves fewer workgroups, which must still fill the device.
        let shares = members > 1 && sharing * most_splits >= BUSY;
        let workgroups = if shares { sharing } else { tiles * members };
        // A wave is as many invocations as a multiprocessor has registers for.
        let resident = if shares { 384 } else { 768 };
        let multiprocessors = BUSY.max(self.q.device().target().multiprocessors as usize);
        let wave = resident / WORKGROUP * multiprocessors;
        // Splits fill one wave. Where too few fit to fill it well, several waves even the work out.
        let waves = if 4 * workgroups <= wave { 1 } else { 4 };
        match (shares, most_splits.min(waves * wave / workgroups)) {
            (true, ..=1) => self.decode_whole::<WORKGROUP, TEAM, 4, KEY_LINE, MEMBERS>(out),
            (false, ..=1) => self.decode_whole::<WORKGROUP, TEAM, 4, KEY_LINE, 1>(out),
            (true, splits) => self.decode_split::<WORKGROUP, TEAM, MEMBERS>(splits, out),
            (false, splits) => self.decode_split::<WORKGROUP, TEAM, 1>(splits, out),
        }
    }

    fn decode_whole<
        const WORKGROUP: usize,
        const TEAM: usize,
        const STEPS: usize,
        const LINE: usize,
        const MEMBERS: usize,
    >(
        &self,
        out: Operand<'_, F>,
    ) -> Result<()> {
        let ([batch, queries, heads, width], [sentence, query, head, _]) = out.padded();
        let groups = self.k.shape().1;
        let members = heads / groups;
        let out = out.laid_out(
            (batch, queries, groups, members, Fixed::<1>, width),
            [sentence, query, members * head, head, width, 1],
        );
        decode::<WORKGROUP, TEAM, STEPS, LINE, MEMBERS, false>::launch(
            &self.q,
            &self.k,
            &self.v,
            self.positions.as_ref(),
            self.padding.as_ref(),
            self.mask.as_ref(),
            self.bias.as_ref(),
            self.rules,
            &mut ViewMut(out),
        )
    }

    fn decode_split<const WORKGROUP: usize, const TEAM: usize, const MEMBERS: usize>(
        &self,
        splits: usize,
        out: Operand<'_, F>,
    ) -> Result<()> {
        let [batch, queries, heads, width] = out.padded().0;
        let groups = self.k.shape().1;
        let tile = TEAM * KEY_LINE;
        let columns = width.div_ceil(tile) * (tile + FIGURES);
        let shape = (batch, queries, groups, heads / groups, splits, columns);
        let mut partials = Tensor::<f32, _>::unwritten(out.device(), shape)?;
        decode::<WORKGROUP, TEAM, 4, KEY_LINE, MEMBERS, true>::launch(
            &self.q,
            &self.k,
            &self.v,
            self.positions.as_ref(),
            self.padding.as_ref(),
            self.mask.as_ref(),
            self.bias.as_ref(),
            self.rules,
            &mut partials,
        )?;
        let rows = batch * queries * heads;
        let partials = partials.reshape((rows, splits, columns))?;
        let out = &mut ViewMut(out.laid_out((rows, width), [width, 1]));
        merge_splits::<TEAM>::launch(&partials, self.rules.unit, out)
    }
}
