//! Variables: registers, or local memory for an array that is indexed at run time.

use super::Writer;
use super::access::Place;
use super::code::{Class, Operand, emit};
use crate::element::ElementType;
use crate::ir::{Item, Type, Value, Variable, walk};

#[derive(Clone, Copy)]
pub enum Home {
    Registers(Operand),
    /// The address of an array, which holds each item's registers in a row.
    Local(Operand),
}

/// The class of the registers that move an item to and from memory, and their number.
fn stored(ty: Type) -> (Class, u32) {
    Class::of(if ty == Type::BOOL { Type::U32 } else { ty })
}

fn item_bytes(ty: Type) -> u32 {
    if ty.is_long() { 8 } else { 4 * stored(ty).1 }
}

impl Writer<'_> {
    /// Declares all that the body uses, and starts them at zero.
    pub(super) fn declare_variables(&mut self) {
        // Sums are always assigned first, and zeros would hold their registers in every group.
        walk(&self.program.body, &mut |stmt| {
            for sum in stmt.sums() {
                let home = || Home::Registers(self.code.register(Class::Word));
                self.variables.entry(sum.variable).or_insert_with(home);
            }
        });
        walk(&self.program.body, &mut |stmt| {
            if let Some(item) = stmt.item()
                && !self.variables.contains_key(&item.variable)
            {
                let home = self.declare(item.variable);
                self.variables.insert(item.variable, home);
            }
        });
    }

    fn declare(&mut self, variable: Variable) -> Home {
        let info = &self.program[variable];
        if !info.is_array() {
            let zero = self.constant(info.ty, 0);
            return Home::Registers(self.copy(info.ty, zero));
        }
        let vectors = (info.len() * item_bytes(info.ty)).div_ceil(16).max(1);
        let name = format!("{}_array", self.code.mark());
        emit!(self.code, ".local .align 16 .b8 {name}[{}]", 16 * vectors);
        let base = self.code.named(name);
        let next = self.code.copy(base);
        self.count_up(vectors, |code| {
            emit!(code, "st.local.v4.b32 [{next}], {{0, 0, 0, 0}}");
            emit!(code, "add.u32 {next}, {next}, 16");
        });
        Home::Local(base)
    }

    pub(super) fn register_of(&self, sum: Variable) -> Operand {
        let (Home::Registers(register) | Home::Local(register)) = self.variables[&sum];
        register
    }

    fn local_place(&mut self, base: Operand, item: &Item) -> Place {
        let info = &self.program[item.variable];
        let (bytes, last) = (item_bytes(info.ty), info.len().saturating_sub(1));
        let mut index = self.operand(item.address.flat());
        // The index is in range already. But where ptxas moves a small array to registers, it may
        // count the `+= 1` before an access twice, unless this stands between them.
        if self.program.constant(item.address.flat()).is_none() {
            index = self.code.word("min.u32", &[index, last.into()]);
        }
        self.code
            .word("mad.lo.u32", &[index, bytes.into(), base])
            .into()
    }

    pub(super) fn get(&mut self, item: &Item) -> Operand {
        let ty = self.program[item.variable].ty;
        let base = match self.variables[&item.variable] {
            Home::Registers(registers) => return self.copy(ty, registers),
            Home::Local(base) => base,
        };
        let place = self.local_place(base, item);
        let (class, count) = stored(ty);
        let first = self.code.registers(class, count);
        for part in 0..count {
            emit!(
                self.code,
                "ld.local.{} {}, {}",
                class.bits(),
                first.part(part),
                place.plus(4 * part)
            );
        }
        match ty {
            Type::BOOL => self.code.predicate("setp.ne.u32", &[first, 0.into()]),
            _ => first,
        }
    }

    pub(super) fn set(&mut self, item: &Item, value: Value) {
        let ty = self.program[item.variable].ty;
        let mut first = self.operand(value);
        let base = match self.variables[&item.variable] {
            Home::Registers(registers) => return self.assign(ty, registers, first),
            Home::Local(base) => base,
        };
        if ty == Type::BOOL {
            first = self.cast(ty, ElementType::U32, first);
        }
        let place = self.local_place(base, item);
        let (class, count) = stored(ty);
        for part in 0..count {
            emit!(
                self.code,
                "st.local.{} {}, {}",
                class.bits(),
                place.plus(4 * part),
                first.part(part)
            );
        }
    }
}
