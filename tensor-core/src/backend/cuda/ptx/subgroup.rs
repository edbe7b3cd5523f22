//! Exchanges within a warp.

use super::code::{Class, Operand, emit};
use super::convergence::FULL_WARP;
use super::{Generation, Writer};
use crate::ir::{BinaryOp, Builtin, SubgroupOp, Type, Value};

/// What leaves the other operand of `op` as it is.
fn identity(op: BinaryOp, ty: Type) -> u32 {
    match (op, ty) {
        (BinaryOp::Mul, Type::F32) => 1f32.to_bits(),
        (BinaryOp::Mul, _) => 1,
        (BinaryOp::Min, Type::F32) => f32::INFINITY.to_bits(),
        (BinaryOp::Min, Type::I32) => i32::MAX.cast_unsigned(),
        (BinaryOp::Min | BinaryOp::And, _) => u32::MAX,
        (BinaryOp::Max, Type::F32) => f32::NEG_INFINITY.to_bits(),
        (BinaryOp::Max, Type::I32) => i32::MIN.cast_unsigned(),
        _ => 0,
    }
}

/// Floats are rounded at each step: a fused product would leave the lanes with different sums.
fn step(op: BinaryOp, ty: Type) -> String {
    match (op, ty) {
        (BinaryOp::Add, Type::F32) => "add.rn.f32".into(),
        (BinaryOp::Mul, Type::F32) => "mul.rn.f32".into(),
        _ => super::expression::binary_instruction(op, ty).unwrap_or_default(),
    }
}

impl Writer<'_> {
    pub(super) fn subgroup_barrier(&mut self) {
        emit!(
            self.code,
            "bar.warp.sync {}",
            self.frame.convergence.whole_warp()
        );
    }

    pub(super) fn exchange(
        &mut self,
        result: Value,
        op: SubgroupOp,
        value: Value,
        lane: Value,
    ) -> Operand {
        let members = self.frame.convergence.members(result);
        let ty = self.program[value].ty;
        let mine = self.operand(value);
        let mine = self.code.copy(mine);
        match op {
            SubgroupOp::Ballot(0) => self.code.word("vote.sync.ballot.b32", &[mine, members]),
            SubgroupOp::Ballot(_) => 0.into(),
            SubgroupOp::Reduce(BinaryOp::Or) if ty == Type::BOOL => {
                self.code.predicate("vote.sync.any.pred", &[mine, members])
            }
            SubgroupOp::Reduce(_) if ty == Type::BOOL => {
                self.code.predicate("vote.sync.all.pred", &[mine, members])
            }
            SubgroupOp::Shuffle | SubgroupOp::ShuffleXor => {
                let mode = if op == SubgroupOp::Shuffle {
                    "idx"
                } else {
                    "bfly"
                };
                let lane = self.operand(lane);
                self.shuffle(mode, mine, lane, members)
            }
            SubgroupOp::Reduce(op)
                if ty != Type::F32
                    && op != BinaryOp::Mul
                    && self.dialect.generation >= Generation::Ampere =>
            {
                self.code.word(
                    format_args!("redux.sync.{}", step(op, ty)),
                    &[mine, members],
                )
            }
            _ if members == FULL_WARP => self.combine_all(op, ty, mine),
            _ => {
                let result = self.code.register(Class::Word);
                let [some, end] = [(); 2].map(|()| self.code.mark());
                let is_full = self.code.predicate("setp.eq.u32", &[members, FULL_WARP]);
                emit!(self.code, "@!{is_full} bra {some}");
                let of_all = self.combine_all(op, ty, mine);
                self.code.assign(result, of_all);
                emit!(self.code, "bra {end}");
                self.code.place(some);
                let of_some = self.combine_some(op, ty, mine, members);
                self.code.assign(result, of_some);
                self.code.place(end);
                result
            }
        }
    }

    fn shuffle(&mut self, mode: &str, value: Operand, lane: Operand, members: Operand) -> Operand {
        let bound = if mode == "up" { 0 } else { 31 };
        self.code.word(
            format_args!("shfl.sync.{mode}.b32"),
            &[value, lane, bound.into(), members],
        )
    }

    /// A butterfly reduction or a Kogge-Stone scan, for a full warp.
    fn combine_all(&mut self, op: SubgroupOp, ty: Type, mine: Operand) -> Operand {
        let total = self.code.copy(mine);
        if let SubgroupOp::Reduce(op) = op {
            for distance in [16, 8, 4, 2, 1] {
                let other = self.shuffle("bfly", total, distance.into(), FULL_WARP);
                emit!(self.code, "{} {total}, {total}, {other}", step(op, ty));
            }
            return total;
        }
        let lane = self.builtin(Builtin::LaneId { below: 32 });
        let add = step(BinaryOp::Add, ty);
        for distance in [1, 2, 4, 8, 16] {
            let other = self.shuffle("up", total, distance.into(), FULL_WARP);
            let exists = self.code.predicate("setp.ge.u32", &[lane, distance.into()]);
            emit!(self.code, "@{exists} {add} {total}, {other}, {total}");
        }
        if op == SubgroupOp::InclusiveSum {
            return total;
        }
        let before = self.shuffle("up", total, 1.into(), FULL_WARP);
        let is_first = self.code.predicate("setp.eq.u32", &[lane, 0.into()]);
        self.code.word("selp.b32", &[0.into(), before, is_first])
    }

    /// Asks the members in turn.
    fn combine_some(
        &mut self,
        op: SubgroupOp,
        ty: Type,
        mine: Operand,
        members: Operand,
    ) -> Operand {
        let me = self.builtin(Builtin::LaneId { below: 32 });
        let (combine, limit) = match op {
            SubgroupOp::Reduce(op) => (op, 32.into()),
            SubgroupOp::InclusiveSum => (BinaryOp::Add, self.code.word("add.u32", &[me, 1.into()])),
            _ => (BinaryOp::Add, me),
        };
        let total = self.code.copy(identity(combine, ty).into());
        let rest = self.code.copy(members);
        let top = self.code.mark();
        self.code.place(top);
        let lane = self.trailing_zeros(rest);
        let other = self.shuffle("idx", mine, lane, members);
        let counts = self.code.predicate("setp.lt.u32", &[lane, limit]);
        emit!(
            self.code,
            "@{counts} {} {total}, {total}, {other}",
            step(combine, ty)
        );
        let below = self.code.word("sub.u32", &[rest, 1.into()]);
        emit!(self.code, "and.b32 {rest}, {rest}, {below}");
        let goes_on = self.code.predicate("setp.ne.u32", &[rest, 0.into()]);
        emit!(self.code, "@{goes_on} bra {top}");
        total
    }
}
