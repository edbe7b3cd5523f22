//! Matrix fragments, on `mma.sync` and `ldmatrix`.
//!
//! A fragment is four squares of 8 by 8: top left, bottom left, top right, bottom right. In each,
//! lane `l` holds columns `l % 4 * 2` and the next of row `l / 4`. That takes one register for a
//! factor and two for an accumulator. `B` is held transposed.

use super::access::Place;
use super::code::{Class, List, Operand, emit};
use super::{Generation, Writer};
use crate::ir::{Builtin, FragmentAccess, FragmentRole, Type, Value};

fn parts(first: Operand, parts: std::ops::Range<u32>) -> String {
    let parts = Vec::from_iter(parts.map(|part| first.part(part)));
    format!("{{{}}}", List(&parts))
}

impl Writer<'_> {
    /// `lane >> shift & mask`.
    pub(super) fn lane_bits(&mut self, shift: u32, mask: u32) -> Operand {
        let lane = self.builtin(Builtin::LaneId { below: 32 });
        let shifted = self.code.word("shr.u32", &[lane, shift.into()]);
        self.code.word("and.b32", &[shifted, mask.into()])
    }

    /// The place that lies `rows` strides and `columns` elements into the fragment's memory.
    fn lane_place(&mut self, access: FragmentAccess, rows: Operand, columns: Operand) -> Place {
        let size = self.program[access.memory].element.size() as u32;
        let elements = self
            .code
            .word("mad.lo.u32", &[rows, access.stride.into(), columns]);
        let mut place = self.place(access.memory, access.offset, 1);
        place.base = self
            .code
            .word("mad.lo.u32", &[elements, size.into(), place.base]);
        place
    }

    /// Where each of this lane's eight sums lies.
    fn accumulator_places(&mut self, access: FragmentAccess) -> [Place; 8] {
        let row = self.lane_bits(2, 7);
        let pair = self.lane_bits(0, 3);
        let column = self.code.word("shl.b32", &[pair, 1.into()]);
        let (first, row_step, column_step) = match access.transposed {
            false => (self.lane_place(access, row, column), access.stride, 1),
            true => (self.lane_place(access, column, row), 1, access.stride),
        };
        std::array::from_fn(|part| {
            let part = part as u32;
            let rows = part / 2 % 2 * 8;
            let columns = part / 4 * 8 + part % 2;
            first.plus(4 * (rows * row_step + columns * column_step))
        })
    }

    pub(super) fn load_fragment(&mut self, ty: Type, access: FragmentAccess) -> Operand {
        let (class, count) = Class::of(ty);
        let first = self.code.registers(class, count);
        if ty == Type::Fragment(FragmentRole::Accumulator) {
            let width = if access.transposed { 1 } else { 2 };
            let places = (0..).zip(self.accumulator_places(access));
            for (part, place) in places.step_by(width as usize) {
                let vector = if width == 2 { ".v2" } else { "" };
                emit!(
                    self.code,
                    "ld.shared{vector}.b32 {}, {place}",
                    parts(first, part..part + width)
                );
            }
            return first;
        }
        // Each eight lanes give the rows in memory of one square.
        let (rows, columns) = if access.transposed {
            let within = self.lane_bits(0, 7);
            let half = self.lane_bits(1, 8);
            (
                self.code.word("or.b32", &[within, half]),
                self.lane_bits(0, 8),
            )
        } else {
            (self.lane_bits(0, 15), self.lane_bits(1, 8))
        };
        let place = self.lane_place(access, rows, columns);
        let turns = access.transposed != (ty == Type::Fragment(FragmentRole::B));
        emit!(
            self.code,
            "ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {}, {place}",
            if turns { ".trans" } else { "" },
            parts(first, 0..4)
        );
        first
    }

    /// It counts as one access by the whole subgroup, so the lanes' other moves stay on their side.
    pub(super) fn store_fragment(&mut self, access: FragmentAccess, value: Value) {
        let first = self.operand(value);
        let width = if access.transposed { 1 } else { 2 };
        let places = (0..).zip(self.accumulator_places(access));
        self.subgroup_barrier();
        for (part, place) in places.step_by(width as usize) {
            let vector = if width == 2 { ".v2" } else { "" };
            emit!(
                self.code,
                "st.shared{vector}.b32 {place}, {}",
                parts(first, part..part + width)
            );
        }
        self.subgroup_barrier();
    }

    /// `a * b + sum`, for the left and the right half.
    pub(super) fn add_product(&mut self, a: Operand, b: Operand, sum: Operand) -> Operand {
        let result = self.code.registers(Class::Word, 8);
        // The squares along the inner axis that one instruction sums over.
        let depth = match self.dialect.generation {
            Generation::Turing => 1,
            _ => 2,
        };
        for half in 0..2 {
            let mut so_far = sum;
            for square in (0..2).step_by(depth as usize) {
                let sums = 4 * half..4 * half + 4;
                emit!(
                    self.code,
                    "mma.sync.aligned.m16n8k{}.row.col.f32.f16.f16.f32 {}, {}, {}, {}",
                    8 * depth,
                    parts(result, sums.clone()),
                    parts(a, 2 * square..2 * (square + depth)),
                    parts(b, 2 * half + square..2 * half + square + depth),
                    parts(so_far, sums)
                );
                so_far = result;
            }
        }
        result
    }
}
