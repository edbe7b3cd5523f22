//! Subgroup reductions and scans of 64-bit numbers, which hardware has no instructions for.
//!
//! They are made of shuffles by pointer jumping, so any lanes may be inactive: each lane starts with
//! the active one before it, and doubles its reach in every round.

use super::Lowering;
use crate::ir::{BinaryOp, SubgroupOp, UnaryOp, Value};

impl Lowering {
    pub fn scan_by_shuffles(&mut self, op: SubgroupOp, value: Value) -> Value {
        let largest = self.target.subgroup_sizes.1;
        let yes = self.ir.bool(true);
        let words = 0..largest.div_ceil(32);
        let active =
            Vec::from_iter(words.map(|word| self.exchange(SubgroupOp::Ballot(word), yes, yes)));
        let me = self.lane_id();
        let neighbour = self.end_of_active(&active, me);
        let combine = match op {
            SubgroupOp::Reduce(combine) => combine,
            _ => BinaryOp::Add,
        };
        let mut scan = value;
        let mut end = neighbour;
        for _ in 0..largest.ilog2() {
            let (earlier, exists) = self.value_before(scan, end);
            let both = self.ir.binary(combine, earlier, scan);
            scan = self.ir.select(exists, both, scan);
            end = self.value_before(end, end).0;
        }
        match op {
            SubgroupOp::Reduce(_) => {
                let all = self.ir.u32(largest);
                let end = self.end_of_active(&active, all);
                self.value_before(scan, end).0
            }
            SubgroupOp::ExclusiveSum => {
                let (earlier, exists) = self.value_before(scan, neighbour);
                self.ir.or_zero(exists, earlier)
            }
            _ => scan,
        }
    }

    /// One more than the last active lane below `limit`, or zero if there is none.
    fn end_of_active(&mut self, active: &[Value], limit: Value) -> Value {
        let mut end = self.ir.u32(0);
        for (first, &word) in (0..).step_by(32).zip(active) {
            let reach = self.ir.with_constant(BinaryOp::Max, limit, first);
            let count = self.ir.with_constant(BinaryOp::Sub, reach, first);
            let ones = self.ir.u32(u32::MAX);
            let shift = self.ir.with_constant(BinaryOp::And, count, 31);
            let above = self.ir.binary(BinaryOp::Shl, ones, shift);
            let is_cut = self.ir.with_constant(BinaryOp::Lt, count, 32);
            let above = self.ir.or_zero(is_cut, above);
            let below = self.ir.not(above);
            let lanes = self.ir.and(word, below);
            let zeros = self.ir.unary(UnaryOp::LeadingZeros, lanes);
            let top = self.ir.u32(first + 32);
            let here = self.ir.binary(BinaryOp::Sub, top, zeros);
            let is_empty = self.ir.with_constant(BinaryOp::Eq, lanes, 0);
            end = self.ir.select(is_empty, end, here);
        }
        end
    }

    /// The `value` of the lane before `end`, and whether there is one. If not, it is this lane's.
    fn value_before(&mut self, value: Value, end: Value) -> (Value, Value) {
        let is_first = self.ir.with_constant(BinaryOp::Eq, end, 0);
        let before = self.ir.with_constant(BinaryOp::Sub, end, 1);
        let me = self.lane_id();
        let lane = self.ir.select(is_first, me, before);
        let found = self.shuffle(SubgroupOp::Shuffle, value, lane);
        (found, self.ir.not(is_first))
    }
}
