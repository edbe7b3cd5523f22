//! Writes a program as PTX, the assembly language that NVIDIA's driver compiles.
//!
//! Each value gets registers of its own, and the driver allocates the real ones.

mod access;
mod atomics;
mod code;
mod control;
mod convergence;
mod entry;
mod expression;
mod faults;
mod fragments;
mod module;
mod narrow;
mod overlap;
mod prefetch;
mod products;
mod statement;
mod streams;
mod subgroup;
#[cfg(test)]
mod tests;
mod variables;

use rustc_hash::FxHashMap;

pub use entry::{MOST_TENSORS, words_fit};

use crate::error::Result;
use crate::ir::{Label, Op, Program, Type, Value, Variable, Verified};
use crate::passes;
use code::{Class, Code, Operand, emit};
pub use module::Module;
pub use overlap::Settled;
pub use streams::MAP_BYTES;

/// The instruction sets that we write for. A card runs its own and every earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Turing = 75,
    Ampere = 80,
    Hopper = 90,
}

impl Generation {
    pub const ALL: [Self; 3] = [Self::Turing, Self::Ampere, Self::Hopper];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Turing => "sm_75",
            Self::Ampere => "sm_80",
            Self::Hopper => "sm_90",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub generation: Generation,
    /// The version of PTX, as major and minor.
    pub version: (u32, u32),
    /// Whether tensors must be moved element by element, because one isn't aligned for more.
    pub scalar_tensors: bool,
    /// For a launch in a chain, what it can read before the earlier ones have ended.
    pub settled: Option<Settled>,
}

impl Dialect {
    /// Whether a kernel may start while the one before it still runs. It then waits by itself.
    pub fn overlaps_launches(self) -> bool {
        self.generation >= Generation::Hopper
    }
}

/// Writes one body: a kernel's, or that of a routine in the place where it is called.
struct Writer<'a> {
    program: &'a Program,
    dialect: Dialect,
    code: &'a mut Code,
    /// Each value's first register.
    values: FxHashMap<Value, Operand>,
    params: Vec<Operand>,
    variables: FxHashMap<Variable, variables::Home>,
    targets: FxHashMap<Label, control::Targets>,
    origins: narrow::Origins,
    /// What only a kernel has.
    frame: entry::Frame,
}

pub fn write(program: &Verified, dialect: Dialect) -> Result<Module> {
    let program = passes::verified(prefetch::before_barriers(Program::clone(program)))?;
    let mut code = Code::default();
    let mut writer = Writer::new(&program, dialect, &mut code);
    writer.prologue();
    writer.block(&program.body);
    writer.close_pipeline();
    writer.wait_for_earlier_launches();
    writer.epilogue();
    Ok(writer.module())
}

impl<'a> Writer<'a> {
    fn new(program: &'a Program, dialect: Dialect, code: &'a mut Code) -> Self {
        Self {
            program,
            dialect,
            code,
            values: FxHashMap::default(),
            params: Vec::new(),
            variables: FxHashMap::default(),
            targets: FxHashMap::default(),
            origins: narrow::Origins::default(),
            frame: entry::Frame::default(),
        }
    }

    fn operand(&mut self, value: Value) -> Operand {
        let info = &self.program[value];
        match (info.op, info.ty) {
            (Op::Const(bits), ty) => self.constant(ty, bits),
            (Op::LongConst(bits), _) => self.code.filled(Class::Double, bits),
            (Op::Param(word), _) => self.params[word as usize],
            (Op::Builtin(builtin), _) => self.builtin(builtin),
            _ => self.values[&value],
        }
    }

    fn constant(&mut self, ty: Type, bits: u32) -> Operand {
        match ty {
            Type::F32 => Operand::Float(bits),
            Type::BOOL => self.code.predicate("mov.pred", &[bits.into()]),
            Type::Fragment(_) => {
                let word = self.pack_constant(ty.element(), bits);
                let (class, count) = Class::of(ty);
                let first = self.code.registers(class, count);
                (0..count).for_each(|part| self.code.assign(first.part(part), word));
                first
            }
            _ if ty.is_long() => self.code.filled(Class::Double, bits.into()),
            _ => Operand::Integer(bits),
        }
    }

    /// New registers with the same contents.
    fn copy(&mut self, ty: Type, from: Operand) -> Operand {
        let (class, count) = Class::of(ty);
        let to = self.code.registers(class, count);
        self.assign(ty, to, from);
        to
    }

    fn assign(&mut self, ty: Type, to: Operand, from: Operand) {
        for part in 0..Class::of(ty).1 {
            self.code.assign(to.part(part), from.part(part));
        }
    }

    /// What to write before an instruction so that it runs only where `guard` holds.
    fn guard(&mut self, guard: Value) -> String {
        match self.program.constant(guard) {
            Some(1) => String::new(),
            _ => format!("@{} ", self.operand(guard)),
        }
    }

    fn workgroup_barrier(&mut self) {
        emit!(self.code, "bar.sync 0");
    }
}
