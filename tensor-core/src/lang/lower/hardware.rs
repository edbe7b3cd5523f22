//! Ids, barriers, votes and subgroup operations.

use super::val::Scalar;
use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{
    Access, AtomicOp, BinaryOp, Builtin, Memory, MemoryInfo, Op, Reach, SiteKind, Space, Stmt,
    SubgroupOp, Type, UnaryOp, Value,
};

impl Lowering {
    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        self.ir.op(Op::Builtin(builtin), Type::U32)
    }

    fn has_subgroups(&self) -> bool {
        self.target.subgroup_sizes.1 > 1
    }

    fn subgroup_size(&mut self) -> Value {
        match self.target.subgroup_sizes {
            (least, greatest) if least == greatest => self.ir.u32(least),
            _ => self.builtin(Builtin::SubgroupSize),
        }
    }

    pub fn hardware(&mut self, name: &str, args: &[Val]) -> Flow {
        let workgroup_size = self.ir.program.workgroup_size;
        let most_subgroups = workgroup_size.div_ceil(self.target.subgroup_sizes.0);
        let number = match name {
            "local_id" => self.builtin(Builtin::LocalId),
            "workgroup_size" => self.ir.u32(workgroup_size),
            "most_subgroups" => self.ir.u32(most_subgroups),
            "subgroup_size" => self.subgroup_size(),
            "subgroup_count" => {
                let (invocations, size) = (self.ir.u32(workgroup_size), self.subgroup_size());
                self.ir.binary(BinaryOp::DivCeil, invocations, size)
            }
            "lane_id" if self.has_subgroups() => self.builtin(Builtin::LaneId {
                below: self.target.subgroup_sizes.1,
            }),
            "lane_id" => self.ir.u32(0),
            "subgroup_id" if self.has_subgroups() => self.builtin(Builtin::SubgroupId {
                below: most_subgroups,
            }),
            "subgroup_id" => self.builtin(Builtin::LocalId),
            _ => return self.collective(name, args),
        };
        Ok(Val::u32(number))
    }

    fn collective(&mut self, name: &str, args: &[Val]) -> Flow {
        match name {
            "barrier" => Ok(self.barrier(Reach::Workgroup)),
            "subgroup_barrier" if self.has_subgroups() => Ok(self.barrier(Reach::Subgroup)),
            "subgroup_barrier" => Ok(Val::UNIT),
            "select" => self.lane_by_lane(args, |this, lanes| {
                Ok(lanes[1].with(
                    this.ir
                        .select(lanes[0].value, lanes[1].value, lanes[2].value),
                ))
            }),
            "workgroup_any" => Ok(Val::bool(self.any(self.scalar(&args[0])?.value))),
            "workgroup_all" => {
                let objects = self.ir.not(self.scalar(&args[0])?.value);
                let any_objects = self.any(objects);
                Ok(Val::bool(self.ir.not(any_objects)))
            }
            "workgroup_broadcast" => {
                let scalar = self.scalar(&args[0])?;
                let word = self.word_of(scalar.value);
                let memory = self.mailbox(word);
                let word = self.uniform_load(memory);
                Ok(Val::Scalar(
                    scalar.with(self.value_of(word, Type::of(scalar.element))),
                ))
            }
            "subgroup_ballot" => {
                let vote = self.scalar(&args[0])?.value;
                let words = (0..4).map(|word| match word * 32 < self.target.subgroup_sizes.1 {
                    false => self.ir.u32(0),
                    true if self.has_subgroups() => {
                        self.exchange(SubgroupOp::Ballot(word), vote, vote)
                    }
                    true => self.word_of(vote),
                });
                Ok(Val::Array(words.map(Val::u32).collect()))
            }
            _ => self.lane_by_lane(args, |this, lanes| this.subgroup(name, lanes)),
        }
    }

    fn barrier(&mut self, reach: Reach) -> Val {
        let site = self.site(SiteKind::Plain);
        self.ir.push(Stmt::Barrier { reach, site });
        Val::UNIT
    }

    fn word_of(&mut self, value: Value) -> Value {
        let is_bool = self.ir.ty(value) == Type::Bool;
        self.ir.unary(
            if is_bool {
                UnaryOp::Cast(Type::U32)
            } else {
                UnaryOp::Bitcast(Type::U32)
            },
            value,
        )
    }

    fn value_of(&mut self, word: Value, ty: Type) -> Value {
        if ty == Type::Bool {
            self.ir.with_constant(BinaryOp::Eq, word, 1)
        } else {
            self.ir.unary(UnaryOp::Bitcast(ty), word)
        }
    }

    /// A new word of shared memory, which the first invocation sets to `word`.
    fn mailbox(&mut self, word: Value) -> Memory {
        let memory = self.ir.memory(MemoryInfo {
            name: "mailbox",
            element: ElementType::U32,
            space: Space::Shared { len: 1 },
        });
        let (me, index) = (self.builtin(Builtin::LocalId), self.ir.u32(0));
        let is_first = self.ir.binary(BinaryOp::Eq, me, index);
        self.store(
            memory,
            index,
            is_first,
            &[Scalar {
                value: word,
                element: ElementType::U32,
            }],
        );
        memory
    }

    fn uniform_load(&mut self, memory: Memory) -> Value {
        let (result, site) = (self.ir.fresh(Type::U32), self.site(SiteKind::Plain));
        self.ir.push(Stmt::UniformLoad {
            result,
            memory,
            site,
        });
        result
    }

    fn any(&mut self, vote: Value) -> Value {
        let (zero, one) = (self.ir.u32(0), self.ir.u32(1));
        let memory = self.mailbox(zero);
        self.barrier(Reach::Workgroup);
        let access = Access {
            memory,
            index: zero,
            guard: vote,
            site: self.site(SiteKind::Plain),
        };
        let result = self.ir.fresh(Type::U32);
        self.ir.push(Stmt::Atomic {
            result,
            op: AtomicOp::Swap,
            access,
            operand: one,
            expected: one,
        });
        let word = self.uniform_load(memory);
        self.value_of(word, Type::Bool)
    }

    fn exchange(&mut self, op: SubgroupOp, value: Value, lane: Value) -> Value {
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
        let result = self.ir.fresh(ty);
        self.ir.push(Stmt::Subgroup {
            result,
            op,
            value,
            lane,
        });
        result
    }

    fn subgroup(&mut self, name: &str, args: &[Scalar]) -> Flow<Scalar> {
        let (scalar, ty) = (args[0], Type::of(args[0].element));
        let mut value = scalar.value;
        let op = match name {
            "subgroup_sum" => SubgroupOp::Reduce(BinaryOp::Add),
            "subgroup_product" => SubgroupOp::Reduce(BinaryOp::Mul),
            "subgroup_any" => SubgroupOp::Reduce(BinaryOp::Or),
            "subgroup_all" => SubgroupOp::Reduce(BinaryOp::And),
            "subgroup_inclusive_sum" => SubgroupOp::InclusiveSum,
            "subgroup_exclusive_sum" => SubgroupOp::ExclusiveSum,
            "subgroup_max" | "subgroup_min" => {
                let (op, identity) = if name == "subgroup_max" {
                    (BinaryOp::FastMax, f32::NEG_INFINITY)
                } else {
                    (BinaryOp::FastMin, f32::INFINITY)
                };
                if ty == Type::F32 {
                    let (is_nan, identity) =
                        (self.ir.unary(UnaryOp::IsNan, value), self.ir.f32(identity));
                    value = self.ir.select(is_nan, identity, value);
                }
                SubgroupOp::Reduce(op)
            }
            "subgroup_shuffle" | "subgroup_shuffle_xor" => {
                let size = self.subgroup_size();
                let last = self.ir.with_constant(BinaryOp::Sub, size, 1);
                let (word, lane) = (self.word_of(value), self.ir.and(args[1].value, last));
                let op = if name == "subgroup_shuffle" {
                    SubgroupOp::Shuffle
                } else {
                    SubgroupOp::ShuffleXor
                };
                let word = self.exchange(op, word, lane);
                return Ok(scalar.with(self.value_of(word, ty)));
            }
            _ => return self.unsupported(name),
        };
        let result = self.exchange(op, value, value);
        Ok(self.narrow(scalar.with(result)))
    }
}
