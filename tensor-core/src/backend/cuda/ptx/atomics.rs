//! Atomics, which are relaxed and reach across the device.

use super::Writer;
use super::code::{Class, Operand, emit};
use super::expression::{binary_instruction, suffix};
use crate::ir::{Access, AtomicOp, BinaryOp, UnaryOp, Value};

impl Writer<'_> {
    /// Gives the element's earlier value.
    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        access: &Access,
        operand: Value,
        expected: Value,
    ) -> Operand {
        let ty = self.program[operand].ty;
        let [mut operand, expected] = [operand, expected].map(|value| self.operand(value));
        let space = self.space(access.memory);
        let place = self.place(access.memory, access.address.flat(), 1);
        let class = Class::of(ty).0;
        let bits = class.bits();
        let earlier = self.code.filled(class, 0);
        let guard = self.guard(access.guard);
        let instruction = match op {
            AtomicOp::Load => {
                emit!(
                    self.code,
                    "{guard}ld.volatile.{space}.{bits} {earlier}, {place}"
                );
                return earlier;
            }
            AtomicOp::CompareExchange => {
                emit!(
                    self.code,
                    "{guard}atom.{space}.cas.{bits} {earlier}, {place}, {expected}, {operand}"
                );
                return earlier;
            }
            // The hardware has no extremes of floats.
            AtomicOp::Update(op @ (BinaryOp::Min | BinaryOp::Max)) if ty.is_float() => {
                let [top, end] = [(); 2].map(|()| self.code.mark());
                let is_wanted = self.operand(access.guard);
                emit!(self.code, "@!{is_wanted} bra {end}");
                emit!(self.code, "ld.volatile.{space}.{bits} {earlier}, {place}");
                self.code.place(top);
                let assumed = self.code.copy(earlier);
                let updated = self.binary(op, ty, assumed, operand);
                emit!(
                    self.code,
                    "atom.{space}.cas.{bits} {earlier}, {place}, {assumed}, {updated}"
                );
                let failed = self
                    .code
                    .predicate(format_args!("setp.ne.{bits}"), &[earlier, assumed]);
                emit!(self.code, "@{failed} bra {top}");
                self.code.place(end);
                return earlier;
            }
            AtomicOp::Swap => format!("exch.{bits}"),
            AtomicOp::Update(op @ (BinaryOp::Add | BinaryOp::Sub)) => {
                if op == BinaryOp::Sub {
                    operand = self.unary(UnaryOp::Neg, ty, operand);
                }
                // There is no signed sum of 64 bits, and none is needed.
                format!("add.{}", suffix(ty).replace('s', "u"))
            }
            AtomicOp::Update(op) => binary_instruction(op, ty).unwrap_or_default(),
        };
        emit!(
            self.code,
            "{guard}atom.{space}.{instruction} {earlier}, {place}, {operand}"
        );
        earlier
    }
}
