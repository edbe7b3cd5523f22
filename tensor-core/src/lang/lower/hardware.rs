//! Ids, barriers, votes and subgroup operations.

use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{
    Address, AtomicOp, BinaryOp, Builtin, Memory, MemoryInfo, Operation, Reach, SiteKind, Stmt,
    SubgroupOp, Type, UnaryOp, Value,
};

impl Lowering {
    fn has_subgroups(&self) -> bool {
        self.target.subgroup_sizes.1 > 1
    }

    fn subgroup_size(&mut self) -> Value {
        match self.target.subgroup_sizes {
            (least, greatest) if least == greatest => self.ir.u32(least),
            _ => self.ir.builtin(Builtin::SubgroupSize),
        }
    }

    pub fn lane_id(&mut self) -> Value {
        match self.target.subgroup_sizes.1 {
            1 => self.ir.u32(0),
            below => self.ir.builtin(Builtin::LaneId { below }),
        }
    }

    pub fn hardware(&mut self, function: Operation, args: &[Val]) -> Flow {
        self.allow_hardware(function)?;
        let args = self.operands(args)?;
        let first_new = self.ir.program.values.len();
        let result = self.hardware_call(function, &args)?;
        self.note_subgroup_use(function, &args, first_new, &result);
        Ok(result)
    }

    fn hardware_call(&mut self, function: Operation, args: &[Value]) -> Flow {
        use Operation::*;
        let workgroup_size = self.ir.program.workgroup_size;
        let most_subgroups = workgroup_size.div_ceil(self.target.subgroup_sizes.0);
        Ok(Val::Item(match (function, args) {
            (LocalId, []) => self.ir.builtin(Builtin::LocalId),
            (WorkgroupSize, []) => self.ir.u32(workgroup_size),
            (MostSubgroups, []) => self.ir.u32(most_subgroups),
            (SubgroupSize, []) => self.subgroup_size(),
            (SubgroupCount, []) => {
                let invocations = self.ir.u32(workgroup_size);
                let size = self.subgroup_size();
                let size = self.ir.with_constant(BinaryOp::Max, size, 1);
                self.ir.binary(BinaryOp::DivCeil, invocations, size)
            }
            (LaneId, []) => self.lane_id(),
            (SubgroupId, []) if self.has_subgroups() => self.ir.builtin(Builtin::SubgroupId {
                below: most_subgroups,
            }),
            (SubgroupId, []) => self.ir.builtin(Builtin::LocalId),
            (Barrier, []) => return Ok(self.barrier(Reach::Workgroup)),
            (SubgroupBarrier, []) if self.has_subgroups() => {
                return Ok(self.barrier(Reach::Subgroup));
            }
            (SubgroupBarrier, []) => return Ok(Val::UNIT),
            (Select, &[condition, then, otherwise]) => self.ir.select(condition, then, otherwise),
            (WorkgroupAny, &[vote]) => self.any(vote),
            (WorkgroupAll, &[vote]) => {
                let objects = self.ir.not(vote);
                let any_objects = self.any(objects);
                self.ir.not(any_objects)
            }
            (WorkgroupBroadcast, &[value]) => self.by_words(value, |this, word| {
                let memory = this.mailbox(word);
                this.uniform_load(memory)
            }),
            (SubgroupBallot, &[vote]) => return Ok(self.ballot(vote)),
            (_, &[value, ..]) => {
                // The hardware exchanges one register at a time.
                let other = args.get(1).map(|&lane| self.ir.split(lane)[0]);
                let lanes = self
                    .ir
                    .split(value)
                    .into_iter()
                    .map(|lane| self.subgroup(function, lane, other));
                let lanes = lanes.collect::<Flow<Vec<_>>>()?;
                if self.ir.ty(value).is_line() {
                    self.ir.join(&lanes)
                } else {
                    lanes[0]
                }
            }
            _ => return self.unsupported(function.name()),
        }))
    }

    pub fn barrier(&mut self, reach: Reach) -> Val {
        let site = self.site(SiteKind::Plain);
        self.ir.push(Stmt::Barrier { reach, site });
        Val::UNIT
    }

    /// Moves a number of any type, by giving each of its words to `send`.
    fn by_words(&mut self, value: Value, mut send: impl FnMut(&mut Self, Value) -> Value) -> Value {
        let element = self.element(value);
        if self.ir.ty(value).is_long() {
            let halves = self.ir.halves(value).map(|half| send(self, half));
            return self.ir.of_halves(element, halves);
        }
        let word = self.word_of(value);
        let word = send(self, word);
        self.value_of(word, element)
    }

    fn word_of(&mut self, value: Value) -> Value {
        let wide = self.ir.widen(value);
        let op = if self.ir.ty(wide) == Type::BOOL {
            UnaryOp::Cast
        } else {
            UnaryOp::Bitcast
        };
        self.ir.unary(op(ElementType::U32), wide)
    }

    fn value_of(&mut self, word: Value, element: ElementType) -> Value {
        if element == ElementType::Bool {
            return self.ir.with_constant(BinaryOp::Eq, word, 1);
        }
        let wide = self
            .ir
            .unary(UnaryOp::Bitcast(Type::register(element).element()), word);
        self.ir.cast(wide, element)
    }

    /// A new word of shared memory, which the first invocation sets to `word`.
    fn mailbox(&mut self, word: Value) -> Memory {
        let memory = self.ir.memory(MemoryInfo::shared_word("mailbox"));
        let me = self.ir.builtin(Builtin::LocalId);
        let zero = self.ir.u32(0);
        let is_first = self.ir.binary(BinaryOp::Eq, me, zero);
        let access = self.access(memory, Address::Flat(zero), is_first);
        self.store(access, word);
        memory
    }

    fn uniform_load(&mut self, memory: Memory) -> Value {
        let result = self.ir.fresh(Type::U32);
        let site = self.site(SiteKind::Plain);
        self.ir.push(Stmt::UniformLoad {
            result,
            memory,
            site,
        });
        result
    }

    fn any(&mut self, vote: Value) -> Value {
        let [zero, one] = [0, 1].map(|word| self.ir.u32(word));
        let memory = self.mailbox(zero);
        self.barrier(Reach::Workgroup);
        let access = self.access(memory, Address::Flat(zero), vote);
        let result = self.ir.fresh(Type::U32);
        self.ir.push(Stmt::Atomic {
            result,
            op: AtomicOp::Swap,
            access,
            operand: one,
            expected: one,
        });
        let word = self.uniform_load(memory);
        self.value_of(word, ElementType::Bool)
    }

    fn ballot(&mut self, vote: Value) -> Val {
        let words = (0..4).map(|word| match word * 32 < self.target.subgroup_sizes.1 {
            false => self.ir.u32(0),
            true if self.has_subgroups() => self.exchange(SubgroupOp::Ballot(word), vote, vote),
            true => self.word_of(vote),
        });
        Val::Array(words.map(Val::Item).collect())
    }

    pub fn exchange(&mut self, op: SubgroupOp, value: Value, lane: Value) -> Value {
        let ty = if matches!(op, SubgroupOp::Ballot(_)) {
            Type::U32
        } else {
            self.ir.ty(value)
        };
        if !self.has_subgroups() {
            return if op == SubgroupOp::ExclusiveSum {
                self.ir.constant(ty, 0)
            } else {
                value
            };
        }
        if ty.is_long() {
            return self.scan_by_shuffles(op, value);
        }
        let result = self.ir.fresh(ty);
        self.ir.push(Stmt::Subgroup {
            result,
            op,
            value,
            lane,
        });
        result
    }

    fn subgroup(&mut self, function: Operation, value: Value, other: Option<Value>) -> Flow<Value> {
        use Operation::*;
        let mut wide = self.ir.widen(value);
        let op = match (function, other) {
            (SubgroupSum, _) => SubgroupOp::Reduce(BinaryOp::Add),
            (SubgroupProduct, _) => SubgroupOp::Reduce(BinaryOp::Mul),
            (SubgroupAny, _) => SubgroupOp::Reduce(BinaryOp::Or),
            (SubgroupAll, _) => SubgroupOp::Reduce(BinaryOp::And),
            (SubgroupInclusiveSum, _) => SubgroupOp::InclusiveSum,
            (SubgroupExclusiveSum, _) => SubgroupOp::ExclusiveSum,
            (SubgroupMax, _) => {
                wide = self.without_nan(wide, f64::NEG_INFINITY);
                SubgroupOp::Reduce(BinaryOp::Max)
            }
            (SubgroupMin, _) => {
                wide = self.without_nan(wide, f64::INFINITY);
                SubgroupOp::Reduce(BinaryOp::Min)
            }
            (SubgroupShuffle, Some(lane)) => {
                return Ok(self.shuffle(SubgroupOp::Shuffle, value, lane));
            }
            (SubgroupShuffleXor, Some(mask)) => {
                return Ok(self.shuffle(SubgroupOp::ShuffleXor, value, mask));
            }
            _ => return self.unsupported(function.name()),
        };
        let result = self.exchange(op, wide, wide);
        Ok(self.ir.cast(result, self.element(value)))
    }

    fn without_nan(&mut self, value: Value, instead: f64) -> Value {
        if !self.ir.ty(value).is_float() {
            return value;
        }
        let is_nan = self.ir.unary(UnaryOp::IsNan, value);
        let instead = self.ir.float(self.ir.ty(value), instead);
        self.ir.select(is_nan, instead, value)
    }

    pub fn shuffle(&mut self, mut op: SubgroupOp, value: Value, lane: Value) -> Value {
        let size = self.subgroup_size();
        let last = self.ir.with_constant(BinaryOp::Sub, size, 1);
        let mut lane = self.ir.and(lane, last);
        // WGSL and Metal need every lane to give the same mask.
        if op == SubgroupOp::ShuffleXor && self.ir.program.constant(lane).is_none() {
            let me = self.lane_id();
            lane = self.ir.binary(BinaryOp::Xor, me, lane);
            op = SubgroupOp::Shuffle;
        }
        self.by_words(value, |this, word| this.exchange(op, word, lane))
    }
}
