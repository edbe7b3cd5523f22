//! What a subgroup does together: exchanges and matrix fragments.

use super::FRAGMENT_SIZE;
use super::races::{Kind, Who};
use super::workgroup::{Outcome, Workgroup};
use crate::ir::mask::Mask;
use crate::ir::{BinaryOp, FragmentAccess, Stmt, SubgroupOp, Value, eval};
use crate::passes::undefined::{Activity, Truth};

const SIDE: usize = FRAGMENT_SIZE as usize;

impl Workgroup<'_> {
    pub fn exchange(&self, op: SubgroupOp, value: Value, lane: Value, out: &mut [u32]) {
        let size = self.launch.subgroup_size as usize;
        let ty = self.program[value].ty;
        let row = self.row(value);
        for first in (0..self.size).step_by(size) {
            let members = (first..self.size.min(first + size))
                .filter(|&invocation| self.active.has(invocation));
            let shared = match op {
                SubgroupOp::Reduce(op) => members
                    .clone()
                    .map(|member| row[member])
                    .reduce(|a, b| eval::combine(op, ty, a, b)),
                SubgroupOp::Ballot(word) => {
                    let voters = members
                        .clone()
                        .filter(|member| (member - first) / 32 == word as usize);
                    Some(voters.fold(0, |bits, member| {
                        bits | row[member] << ((member - first) % 32)
                    }))
                }
                _ => None,
            };
            // An inactive lane gives NaN, or all ones, where hardware would give anything.
            let from = |lane: usize| {
                if first + lane < self.size && self.active.has(first + lane) {
                    row[first + lane]
                } else {
                    u32::MAX
                }
            };
            let mut sum = 0;
            for member in members {
                let before = sum;
                sum = eval::combine(BinaryOp::Add, ty, sum, row[member]);
                out[member] = match op {
                    SubgroupOp::Reduce(_) | SubgroupOp::Ballot(_) => shared.unwrap_or(0),
                    SubgroupOp::InclusiveSum => sum,
                    SubgroupOp::ExclusiveSum => before,
                    SubgroupOp::Shuffle => from(self.row(lane)[member] as usize),
                    SubgroupOp::ShuffleXor => {
                        from((member - first) ^ self.row(lane)[member] as usize)
                    }
                };
            }
        }
    }

    fn activity(&self) -> Activity {
        Activity {
            sure: self.active,
            possible: self.active,
        }
    }

    /// Notes who gets nothing from a shuffle.
    pub fn note_undefined(&mut self, result: Value, op: SubgroupOp, [value, lane]: [Value; 2]) {
        let mut undefined = std::mem::take(&mut self.undefined);
        let size = self.launch.subgroup_size;
        let source = |member: usize| op.source(member, self.row(lane)[member], size);
        undefined.shuffle(self.program, [result, value], self.activity(), size, source);
        self.undefined = undefined;
    }

    /// Faults if `stmt` stores what such a shuffle gave.
    #[cold]
    pub fn follow_undefined(&mut self, stmt: &Stmt) -> Outcome {
        let mut undefined = std::mem::take(&mut self.undefined);
        let truth = |value| {
            let words = self.row(value).chunks(self.size);
            let yes = words.fold(Mask::default(), |yes, words| yes | Mask::of(words));
            let no = Mask::first(self.size) - yes;
            Truth { yes, no }
        };
        let outcome = undefined.follow(self.program, stmt, self.activity(), truth);
        self.undefined = undefined;
        outcome
    }

    /// Calls `visit` with each element's place in the row of registers and in shared memory.
    fn fragment_elements(
        &mut self,
        access: FragmentAccess,
        kind: Kind,
        mut visit: impl FnMut(&mut Self, usize, usize),
    ) -> Outcome {
        for (subgroup, first) in (0..self.size)
            .step_by(self.launch.subgroup_size as usize)
            .enumerate()
        {
            if !self.active.has(first) {
                continue;
            }
            let offset = self.row(access.offset)[first] as usize;
            for element in 0..SIDE * SIDE {
                let (outer, inner) = if access.transposed {
                    (element % SIDE, element / SIDE)
                } else {
                    (element / SIDE, element % SIDE)
                };
                let place = offset + outer * access.stride as usize + inner;
                self.races.access(
                    access.memory,
                    place,
                    kind,
                    Who::subgroup(first),
                    access.site,
                )?;
                visit(self, subgroup * SIDE * SIDE + element, place);
            }
        }
        Ok(())
    }

    pub fn load_fragment(&mut self, access: FragmentAccess, out: &mut [u32]) -> Outcome {
        self.fragment_elements(access, Kind::Read, |this, register, place| {
            out[register] = this.read(access.memory, place)
        })
    }

    pub fn store_fragment(&mut self, access: FragmentAccess, value: Value) -> Outcome {
        self.fragment_elements(access, Kind::Write, |this, register, place| {
            this.write(access.memory, place, this.row(value)[register])
        })
    }
}

/// `a * b + c`, for each subgroup's matrices.
pub fn multiply_add(out: &mut [u32], [a, b, c]: [&[u32]; 3]) {
    out.copy_from_slice(c);
    for (row, sums) in out.chunks_mut(SIDE).enumerate() {
        let right = b[row / SIDE * SIDE * SIDE..].chunks(SIDE);
        for (&left, right) in a[row * SIDE..][..SIDE].iter().zip(right) {
            for (sum, &right) in sums.iter_mut().zip(right) {
                *sum =
                    (f32::from_bits(*sum) + f32::from_bits(left) * f32::from_bits(right)).to_bits();
            }
        }
    }
}
