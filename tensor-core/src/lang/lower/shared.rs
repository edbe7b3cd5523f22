//! Shared arrays and atomics.

use super::cell::{Cell, UNNAMED_SHARED};
use super::{Flow, Lowering, Place, Val};
use crate::ir::{
    Access, Address, AtomicOp, BinaryOp, Builtin, Operation, Reach, SiteKind, Stmt, Type,
};
use crate::lang::value::Form;

pub fn atomic_op(method: Operation) -> Option<AtomicOp> {
    Some(match method {
        Operation::Load => AtomicOp::Load,
        Operation::Swap => AtomicOp::Swap,
        Operation::CompareExchange => AtomicOp::CompareExchange,
        Operation::FetchAdd => AtomicOp::Update(BinaryOp::Add),
        Operation::FetchSub => AtomicOp::Update(BinaryOp::Sub),
        Operation::FetchMin => AtomicOp::Update(BinaryOp::Min),
        Operation::FetchMax => AtomicOp::Update(BinaryOp::Max),
        Operation::FetchAnd => AtomicOp::Update(BinaryOp::And),
        Operation::FetchOr => AtomicOp::Update(BinaryOp::Or),
        Operation::FetchXor => AtomicOp::Update(BinaryOp::Xor),
        _ => return None,
    })
}

impl Lowering {
    pub fn shared(&mut self, item: Form, len: usize, computed: Option<&Val>, zeroed: bool) -> Flow {
        let len = match computed {
            Some(computed) => {
                self.known(self.scalar(computed)?, "this shared array's length")? as usize
            }
            None => len,
        };
        let cell = self.shared_cell(&Form::Array(Box::new(item), len), &[])?;
        if zeroed {
            self.zero_shared(&cell);
        }
        Ok(Val::Ref(Box::new(Place::Slot(
            self.whole(cell, UNNAMED_SHARED),
        ))))
    }

    fn zero_shared(&mut self, cell: &Cell) {
        // In a loop, the last turn's readers may not have finished.
        self.barrier(Reach::Workgroup);
        let site = self.site(SiteKind::Plain);
        let size = self.ir.program.workgroup_size;
        let me = self.ir.builtin(Builtin::LocalId);
        for (memory, lanes) in cell.memories() {
            let info = &self.ir.program[memory];
            let items = info.shared_len().unwrap_or(0) / lanes.unwrap_or(1);
            let values = smallvec::smallvec![self.ir.constant(Type::item(info.element, lanes), 0)];
            let trips = self.ir.u32(items.div_ceil(size));
            self.ir.repeat(trips, site, |ir, turn| {
                let index = ir.scaled_add(turn, size, me);
                let guard = ir.with_constant(BinaryOp::Lt, index, items);
                ir.push(Stmt::Store {
                    access: Access {
                        memory,
                        address: Address::Flat(index),
                        guard,
                        site,
                    },
                    values,
                });
            });
        }
        self.barrier(Reach::Workgroup);
    }

    pub fn atomic(&mut self, op: AtomicOp, memory: &Val, index: &Val, operands: &[Val]) -> Flow {
        let Place::Slot(slot) = self.index(Place::Value(memory.clone()), index)? else {
            return self.unsupported("an atomic on this");
        };
        let Cell::Memory {
            memory,
            lanes: None,
        } = *slot.cell
        else {
            return self.unsupported("an atomic on this");
        };
        let ty = Type::Scalar(self.ir.program[memory].element);
        let zero = self.ir.constant(ty, 0);
        let operands = operands
            .iter()
            .map(|operand| self.scalar(operand))
            .collect::<Flow<Vec<_>>>()?;
        let expected = operands.first().copied().unwrap_or(zero);
        let operand = operands.last().copied().unwrap_or(zero);
        let access = self.slot_access(&slot, memory, None);
        let result = self.ir.fresh(ty);
        self.ir.push(Stmt::Atomic {
            result,
            op,
            access,
            operand,
            expected,
        });
        Ok(Val::Item(result))
    }
}
