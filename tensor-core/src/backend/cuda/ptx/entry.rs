//! What a kernel starts with: its parameters, its shared arrays and the built-ins.

use std::fmt::Write;

use super::Writer;
use super::code::{Class, Operand, emit};
use super::convergence::Convergence;
use super::faults::is_fault_slot;
use crate::error::Location;
use crate::ir::{Builtin, Op, Program, Stmt, Type, walk};
use crate::passes::lifetimes::lifetimes;

/// Every driver takes this many bytes of parameters.
const PARAMETER_BYTES: usize = 4096;
/// As many as leave room for the two other pointers.
pub const MOST_TENSORS: u32 = PARAMETER_BYTES as u32 / 8 - 2;
/// Any more must be asked for at the launch.
const STATIC_SHARED_BYTES: u64 = 48 << 10;

/// Whether a launch's words can be parameters.
pub fn words_fit(tensors: usize, words: usize) -> bool {
    8 * (tensors + 1) + 4 * words <= PARAMETER_BYTES
}

#[derive(Default)]
pub struct Frame {
    /// The address of each memory: 64 bits for a tensor, and 32 for a shared array.
    pub bases: Vec<Operand>,
    /// Whether each memory has atomics, which its other accesses must then see.
    pub is_volatile: Vec<bool>,
    pub convergence: Convergence,
    /// This warp's number, where the driver has to know that its lanes agree on it.
    pub warp: Option<Operand>,
    /// This invocation's first fault: the site plus one, the index and the bound.
    pub fault: Option<Operand>,
    /// Whether earlier launches may still be running.
    pub is_early: bool,
    pub files: Vec<&'static str>,
    pub location: Option<Location>,
}

impl Writer<'_> {
    pub(super) fn has_dynamic_shared_memory(&self) -> bool {
        self.program.shared_bytes() > STATIC_SHARED_BYTES || self.program.streams.is_some()
    }

    pub(super) fn prologue(&mut self) {
        self.locate_next(&self.program.body);
        self.start_early();
        self.read_parameters();
        self.find_shared_arrays();
        self.frame.is_volatile = vec![false; self.program.memories.len()];
        walk(&self.program.body, &mut |stmt| {
            if let Stmt::Atomic { access, .. } = stmt {
                self.frame.is_volatile[access.memory.index()] = true;
            }
        });
        self.start_faults();
        self.declare_variables();
        self.start_convergence();
        self.zero_shared_memory();
        self.open_pipeline();
        if self.program.streams.is_some() || self.dialect.settled.is_none() {
            self.wait_for_earlier_launches();
        }
    }

    pub(super) fn pointer(&mut self, number: usize) -> Operand {
        let pointer = self.code.register(Class::Double);
        emit!(self.code, "ld.param.u64 {pointer}, [params+{}]", 8 * number);
        pointer
    }

    fn read_parameters(&mut self) {
        let program = self.program;
        let tensors = program.tensor_count();
        self.frame.bases = (0..tensors).map(|tensor| self.pointer(tensor)).collect();
        let (space, base, start) = if words_fit_in(program) {
            ("param", "params".to_owned(), 8 * (tensors + 1))
        } else {
            self.wait_for_earlier_launches();
            ("global", self.pointer(tensors + 1).to_string(), 0)
        };
        let mut is_used = Vec::from_iter(program.params.iter().map(is_fault_slot));
        for (info, lifetime) in program.values.iter().zip(lifetimes(program)) {
            if let Op::Param(word) = info.op {
                is_used[word as usize] |= lifetime.uses > 0;
            }
        }
        for (word, (param, is_used)) in program.params.iter().zip(is_used).enumerate() {
            let mut register = self.code.register(Class::Word);
            if is_used {
                let _ = writeln!(
                    self.code.text,
                    "    ld.{space}.b32 {register}, [{base}+{}]; // {}",
                    start + 4 * word,
                    param.name.escape_default()
                );
            }
            if is_used && param.ty == Type::BOOL {
                register = self.code.predicate("setp.ne.u32", &[register, 0.into()]);
            }
            self.params.push(register);
        }
    }

    fn find_shared_arrays(&mut self) {
        let mut offset = 0;
        for number in self.program.tensor_count()..self.program.memories.len() {
            let base = if self.has_dynamic_shared_memory() {
                self.code.named(format_args!("shared+{offset}"))
            } else {
                self.code.named(format_args!("shared{number}"))
            };
            self.frame.bases.push(base);
            offset += self.program.memories[number].shared_bytes();
        }
    }

    /// Unwritten memory could hold another program's data.
    fn zero_shared_memory(&mut self) {
        let program = self.program;
        let mut is_read = vec![false; program.memories.len()];
        walk(&program.body, &mut |stmt| match *stmt {
            Stmt::Load { ref access, .. } | Stmt::Atomic { ref access, .. } => {
                is_read[access.memory.index()] = true
            }
            Stmt::FragmentLoad { access, .. } => is_read[access.memory.index()] = true,
            _ => {}
        });
        let arrays = (program.tensor_count()..is_read.len()).filter(|&memory| is_read[memory]);
        let arrays = Vec::from_iter(arrays);
        if arrays.is_empty() {
            return;
        }
        let me = self.builtin(Builtin::LocalId);
        let step = program.workgroup_size;
        for memory in arrays {
            let vectors = (program.memories[memory].shared_bytes() / 16) as u32;
            let base = self.frame.bases[memory];
            let address = self.code.word("mad.lo.u32", &[me, 16.into(), base]);
            let clear = |offset| format!("st.shared.v4.b32 [{address}+{offset}], {{0, 0, 0, 0}}");
            self.count_up(vectors / step, |code| {
                emit!(code, "{}", clear(0));
                emit!(code, "add.u32 {address}, {address}, {}", 16 * step);
            });
            if !vectors.is_multiple_of(step) {
                let has_one = self
                    .code
                    .predicate("setp.lt.u32", &[me, (vectors % step).into()]);
                emit!(self.code, "@{has_one} {}", clear(0));
            }
        }
        self.workgroup_barrier();
    }

    /// A workgroup has one axis, so its warps are full but for the last, and in order.
    pub(super) fn builtin(&mut self, builtin: Builtin) -> Operand {
        match builtin {
            Builtin::LocalId => self.code.named("%tid.x"),
            Builtin::WorkgroupId => self.code.named("%ctaid.x"),
            Builtin::LaneId { .. } => {
                let me = self.builtin(Builtin::LocalId);
                self.code.word("and.b32", &[me, 31.into()])
            }
            Builtin::SubgroupId { .. } => self.frame.warp.unwrap_or_else(|| {
                let me = self.builtin(Builtin::LocalId);
                self.code.word("shr.u32", &[me, 5.into()])
            }),
            Builtin::SubgroupSize => 32.into(),
        }
    }
}

pub fn words_fit_in(program: &Program) -> bool {
    words_fit(program.tensor_count(), program.params.len())
}
