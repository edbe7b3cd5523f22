//! The text of a kernel's body, and the registers and labels that it has used.

use std::fmt::{self, Display, Write};

use crate::ir::{FragmentRole, Type};

/// Registers hold bits, and each instruction says what they mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Predicate,
    Half,
    Word,
    Double,
}

impl Class {
    const ALL: [Self; 4] = [Self::Predicate, Self::Half, Self::Word, Self::Double];

    /// The class of a value's registers, and how many it has.
    pub fn of(ty: Type) -> (Self, u32) {
        match ty {
            Type::BOOL => (Self::Predicate, 1),
            Type::Fragment(FragmentRole::Accumulator) => (Self::Word, 8),
            Type::Fragment(_) => (Self::Word, 4),
            _ if ty.is_long() => (Self::Double, 1),
            _ => (Self::Word, 1),
        }
    }

    fn prefix(self) -> &'static str {
        ["%p", "%h", "%r", "%d"][self as usize]
    }

    /// The type with which its registers are declared and moved.
    pub fn bits(self) -> &'static str {
        ["pred", "b16", "b32", "b64"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Class, u32),
    Integer(u32),
    /// The bits of an `f32`.
    Float(u32),
}

impl Operand {
    /// One of a fragment's registers, which are numbered in a row.
    pub fn part(self, part: u32) -> Self {
        match self {
            Self::Register(class, first) => Self::Register(class, first + part),
            constant => constant,
        }
    }

    pub fn class(self) -> Class {
        match self {
            Self::Register(class, _) => class,
            _ => Class::Word,
        }
    }
}

impl From<u32> for Operand {
    fn from(integer: u32) -> Self {
        Self::Integer(integer)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Register(class, number) => write!(f, "{}{number}", class.prefix()),
            Self::Integer(integer @ ..0x10000) => write!(f, "{integer}"),
            Self::Integer(integer) => write!(f, "{integer:#x}"),
            Self::Float(bits) => write!(f, "0f{bits:08X}"),
        }
    }
}

/// Operands between commas.
pub struct List<'a>(pub &'a [Operand]);

impl Display for List<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (place, operand) in self.0.iter().enumerate() {
            write!(f, "{}{operand}", if place == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

/// A place that a branch can go to.
#[derive(Clone, Copy)]
pub struct Mark(u32);

impl Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "$L{}", self.0)
    }
}

#[derive(Default)]
pub struct Code {
    pub text: String,
    registers: [u32; Class::ALL.len()],
    marks: u32,
}

/// Appends one instruction to a [`Code`].
macro_rules! emit {
    ($code:expr, $($instruction:tt)*) => {
        $code.emit(format_args!($($instruction)*))
    };
}
pub(super) use emit;

impl Code {
    pub fn emit(&mut self, instruction: fmt::Arguments<'_>) {
        let _ = writeln!(self.text, "    {instruction};");
    }

    /// The first of `count` new registers.
    pub fn registers(&mut self, class: Class, count: u32) -> Operand {
        let first = self.registers[class as usize];
        self.registers[class as usize] += count;
        Operand::Register(class, first)
    }

    pub fn register(&mut self, class: Class) -> Operand {
        self.registers(class, 1)
    }

    /// A new register with the result of `instruction`.
    pub fn compute(
        &mut self,
        class: Class,
        instruction: impl Display,
        operands: &[Operand],
    ) -> Operand {
        let result = self.register(class);
        emit!(self, "{instruction} {result}, {}", List(operands));
        result
    }

    pub fn word(&mut self, instruction: impl Display, operands: &[Operand]) -> Operand {
        self.compute(Class::Word, instruction, operands)
    }

    pub fn predicate(&mut self, instruction: impl Display, operands: &[Operand]) -> Operand {
        self.compute(Class::Predicate, instruction, operands)
    }

    /// A new register with the address of a variable, or the value of a special register.
    pub fn named(&mut self, name: impl Display) -> Operand {
        let result = self.register(Class::Word);
        emit!(self, "mov.u32 {result}, {name}");
        result
    }

    /// A new register with these bits.
    pub fn filled(&mut self, class: Class, bits: u64) -> Operand {
        let result = self.register(class);
        emit!(self, "mov.{} {result}, {bits:#x}", class.bits());
        result
    }

    pub fn assign(&mut self, to: Operand, from: Operand) {
        emit!(self, "mov.{} {to}, {from}", to.class().bits());
    }

    pub fn copy(&mut self, from: Operand) -> Operand {
        let to = self.register(from.class());
        self.assign(to, from);
        to
    }

    pub fn mark(&mut self) -> Mark {
        self.marks += 1;
        Mark(self.marks)
    }

    pub fn place(&mut self, mark: Mark) {
        let _ = writeln!(self.text, "{mark}:");
    }

    pub fn declarations(&self) -> String {
        let used = Class::ALL.into_iter().zip(self.registers);
        used.filter(|&(_, count)| count > 0)
            .map(|(class, count)| {
                format!("    .reg .{} {}<{count}>;\n", class.bits(), class.prefix())
            })
            .collect()
    }
}
