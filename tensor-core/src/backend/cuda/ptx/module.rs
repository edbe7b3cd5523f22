//! The text around a kernel's instructions: declarations, and the Rust lines that they came from.

use std::fmt::Write;

use super::entry::words_fit_in;
use super::{MAP_BYTES, Writer};
use crate::ir::{Program, Stmt};

/// A kernel takes one block of bytes: a pointer for each tensor, one to the fault reports, and then
/// the launch's words, or a pointer to them unless [`words_fit`](super::words_fit). If it has
/// maps of tensors, those are a second block.
pub struct Module {
    pub source: String,
    pub entry: String,
    /// The shared memory that a launch must ask for.
    pub dynamic_shared_bytes: u32,
}

impl Module {
    /// The source, with a demand that this many workgroups fit a multiprocessor at once.
    pub fn crowded(&self, workgroups: u32) -> String {
        let demand = format!("\n.minnctapersm {workgroups}\n.reqntid");
        self.source.replacen("\n.reqntid", &demand, 1)
    }
}

/// A kernel's name as PTX can spell it. The suffix keeps it apart from PTX's own words.
fn entry_name(program: &Program) -> String {
    let name = program.name.chars();
    let name = String::from_iter(name.map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }));
    name + "_kernel"
}

impl Writer<'_> {
    /// Says that what follows belongs to the Rust line of the first of `stmts` that has one. So
    /// arithmetic counts towards the access that it leads up to.
    pub(super) fn locate_next(&mut self, stmts: &[Stmt]) {
        let Some(site) = stmts.iter().find_map(super::statement::site) else {
            return;
        };
        let location = self.program[site].location;
        if self.frame.location.replace(location) == Some(location) {
            return;
        }
        let files = &mut self.frame.files;
        if !files.contains(&location.file) {
            files.push(location.file);
        }
        let file = files.iter().take_while(|&&file| file != location.file);
        let _ = writeln!(
            self.code.text,
            "    .loc {} {} 0",
            file.count() + 1,
            location.line
        );
    }

    pub(super) fn module(self) -> Module {
        let program = self.program;
        let (major, minor) = self.dialect.version;
        let entry = entry_name(program);
        let mut source = format!(
            "// Kernel `{}`, written by tensor-core.\n.version {major}.{minor}\n.target {}{}\n.address_size 64\n\n",
            program.name.escape_default(),
            self.dialect.generation.name(),
            if self.has_engines() { "a" } else { "" }
        );
        let mut arrays = String::new();
        let mut dynamic_shared_bytes = 0;
        if self.has_dynamic_shared_memory() {
            let alignment = if program.streams.is_some() { 1024 } else { 16 };
            let _ = writeln!(source, ".extern .shared .align {alignment} .b8 shared[];\n");
            dynamic_shared_bytes = program.shared_bytes() as u32;
        } else {
            for (number, memory) in program
                .memories
                .iter()
                .enumerate()
                .skip(program.tensor_count())
            {
                let _ = writeln!(
                    arrays,
                    "    .shared .align 16 .b8 shared{number}[{}]; // {}",
                    memory.shared_bytes().max(16),
                    memory.name.escape_default()
                );
            }
        }
        let words = if words_fit_in(program) {
            4 * program.params.len()
        } else {
            8
        };
        let (mut maps, mut registers) = (String::new(), String::new());
        if let Some(streams) = &program.streams {
            registers = format!(".maxnreg {}\n", streams.registers);
            if !streams.maps.is_empty() {
                maps = format!(
                    ", .param .align 64 .b8 maps[{}]",
                    MAP_BYTES * streams.maps.len()
                );
            }
        }
        let _ = write!(
            source,
            ".visible .entry {entry}(.param .align 8 .b8 params[{}]{maps})\n.reqntid {}\n{registers}{{\n{}{arrays}{}}}\n",
            8 * (program.tensor_count() + 1) + words,
            program.workgroup_size,
            self.code.declarations(),
            self.code.text
        );
        for (number, file) in (1..).zip(&self.frame.files) {
            // The driver reads only ASCII.
            let file = file.replace('\\', "/");
            let file = file.replace(|c: char| c == '"' || !(' '..='~').contains(&c), "?");
            let _ = writeln!(source, ".file {number} \"{file}\"");
        }
        Module {
            source,
            entry,
            dynamic_shared_bytes,
        }
    }
}
