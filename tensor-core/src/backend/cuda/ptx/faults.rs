//! An invocation keeps its first fault in registers, and reports it when it ends.

use super::Writer;
use super::code::{Class, Operand, emit};
use crate::ir::{Param, Site, Value};

pub fn is_fault_slot(param: &Param) -> bool {
    param.name == "fault_slot"
}

impl Writer<'_> {
    pub(super) fn start_faults(&mut self) {
        if self.program.can_fault() {
            let fault = self.code.registers(Class::Word, 3);
            (0..3).for_each(|part| self.code.assign(fault.part(part), 0.into()));
            self.frame.fault = Some(fault);
        }
    }

    /// There is no branch, so that later loads can still start early.
    pub(super) fn check(&mut self, [ok, index, bound]: [Value; 3], site: Site) {
        let Some(fault) = self.frame.fault else {
            return;
        };
        let [ok, index, bound] = [ok, index, bound].map(|value| self.operand(value));
        let is_first = self.code.register(Class::Predicate);
        emit!(self.code, "setp.eq.and.u32 {is_first}, {fault}, 0, !{ok}");
        for (part, word) in (0..).zip([(site.0 + 1).into(), index, bound]) {
            emit!(
                self.code,
                "@{is_first} mov.b32 {}, {word}",
                fault.part(part)
            );
        }
    }

    pub(super) fn has_faulted(&mut self) -> Operand {
        let fault = self.frame.fault.unwrap_or(0.into());
        self.code.predicate("setp.ne.u32", &[fault, 0.into()])
    }

    /// The first invocation to get here with a fault writes the launch's report.
    pub(super) fn epilogue(&mut self) {
        let slot = self.program.params.iter().position(is_fault_slot);
        if let (Some(fault), Some(slot)) = (self.frame.fault, slot) {
            let faulted = self.has_faulted();
            emit!(self.code, "@!{faulted} ret");
            let reports = self.pointer(self.program.tensor_count());
            let operands = [self.params[slot], 16.into(), reports];
            let report = self.code.compute(Class::Double, "mad.wide.u32", &operands);
            let earlier = self.code.register(Class::Word);
            emit!(self.code, "atom.global.exch.b32 {earlier}, [{report}], 1");
            let is_first = self.code.predicate("setp.eq.u32", &[earlier, 0.into()]);
            let site = self.code.word("sub.u32", &[fault, 1.into()]);
            for (offset, word) in [(4, site), (8, fault.part(1)), (12, fault.part(2))] {
                emit!(
                    self.code,
                    "@{is_first} st.global.b32 [{report}+{offset}], {word}"
                );
            }
        }
        emit!(self.code, "ret");
    }
}
