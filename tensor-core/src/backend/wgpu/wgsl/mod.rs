//! Writes a program as WGSL that needs none of naga's run-time checks.

mod access;
mod expression;
mod inlining;
mod layout;
mod mends;
mod module;
mod names;
mod narrow;
mod routines;
mod statement;
mod turns;

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::ir::{FragmentRole, Program, Stmt, Type, Value, Variable, Verified, walk};
use crate::passes;
use layout::Layout;
use names::Names;
use routines::Routines;

/// The words of one launch's report in the fault buffer: a count, a site, an index and a bound.
pub const FAULT_WORDS: usize = 4;

/// What the target can do beyond the portable minimum.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub native_f16: bool,
    /// Whether a conversion to f16 is known to round to nearest. WGSL fixes no mode.
    pub rounds_to_nearest: bool,
    /// Whether buffers can be `@coherent`, which a barrier needs in order to cover them.
    pub coherent_buffers: bool,
    /// Whether storing one lane of a vector leaves the others alone.
    pub lane_stores: bool,
    /// The most bytes of parameters that can come as immediates.
    pub immediate_bytes: u32,
    /// Whether tensors must be arrays of scalars, because a buffer ends inside a vector.
    pub scalar_tensors: bool,
    /// Whether the driver unrolls every small loop over fragments eightfold, as NVIDIA's does. That
    /// triples the time to compile, and moves loads to where they are waited for at once.
    pub unrolls_fragment_loops: bool,
    /// Whether the driver is unknown, so that the stand-ins in `mends` are needed.
    pub needs_mends: bool,
}

/// Binding 0 is the launch's words, unless they are immediates. The tensors follow from binding 1,
/// and then the fault buffer.
pub struct Shader {
    pub source: String,
    pub can_fault: bool,
    pub has_immediates: bool,
    /// Whether a loop might never end, which a driver may take for undefined behaviour.
    pub has_open_loop: bool,
}

/// Writes the body of one function.
struct Writer<'a> {
    program: &'a Program,
    dialect: Dialect,
    routines: &'a Routines,
    layouts: Vec<Layout>,
    names: Names,
    memory_names: Vec<String>,
    /// The WGSL for each parameter.
    params: Vec<String>,
    variable_names: FxHashMap<Variable, String>,
    /// The WGSL for each value that has been defined.
    texts: FxHashMap<Value, String>,
    inline: Vec<bool>,
    /// The loops and scopes around the current statement.
    enclosing: Vec<statement::Enclosing>,
    /// How many accesses to shared outputs lie behind, and how many there are in all.
    output_accesses: (usize, usize),
    orders_outputs: bool,
    /// The flags of the jumps that leave more than one loop.
    jump_flags: BTreeSet<String>,
    indent: usize,
    body: String,
}

pub fn write(program: &Verified, dialect: Dialect) -> Result<Shader> {
    let program = narrow::to_words(Program::clone(program), dialect);
    let program = passes::verified(turns::without_continues(program))?;
    let mut names = Names::default();
    let fields = Vec::from_iter(program.params.iter().map(|param| names.unique(&param.name)));
    let params = fields
        .iter()
        .map(|field| format!("params.{field}"))
        .collect();
    let routines = Routines::new(dialect);
    let mut writer = Writer::new(&program, dialect, &routines, params, Names::default());
    writer.zero_shared_memory();
    writer.block(&program.body);
    let mut shader = Shader {
        source: String::new(),
        can_fault: program.can_fault(),
        has_immediates: 4 * program.params.len() <= dialect.immediate_bytes as usize,
        has_open_loop: program.any(|stmt| matches!(stmt, Stmt::Loop { count: None, .. })),
    };
    shader.source = writer.module(&shader, &fields);
    Ok(shader)
}

impl<'a> Writer<'a> {
    /// Starts with the declarations of the variables.
    fn new(
        program: &'a Program,
        dialect: Dialect,
        routines: &'a Routines,
        params: Vec<String>,
        mut names: Names,
    ) -> Self {
        let mut writer = Self {
            program,
            dialect,
            routines,
            layouts: layout::choose(program, dialect),
            memory_names: program
                .memories
                .iter()
                .map(|memory| names.unique(memory.name))
                .collect(),
            params,
            names,
            variable_names: FxHashMap::default(),
            texts: FxHashMap::default(),
            inline: inlining::choose(program),
            enclosing: Vec::new(),
            output_accesses: (0, statement::output_accesses(program, &program.body)),
            orders_outputs: false,
            jump_flags: BTreeSet::new(),
            indent: 1,
            body: String::new(),
        };
        walk(&program.body, &mut |stmt| {
            stmt.item()
                .into_iter()
                .for_each(|item| writer.declare(item.variable))
        });
        writer
    }

    fn line(&mut self, text: impl std::fmt::Display) {
        let _ = writeln!(self.body, "{:indent$}{text}", "", indent = 4 * self.indent);
    }

    fn type_name(&self, ty: Type) -> String {
        let Type::Fragment(role) = ty else {
            return ty.to_string();
        };
        let side = self.program.fragment_size.unwrap_or(0);
        let role = match role {
            FragmentRole::A => "A",
            FragmentRole::B => "B",
            FragmentRole::Accumulator => "C",
        };
        format!("coop_mat{side}x{side}<{}, {role}>", ty.element())
    }

    fn declare(&mut self, variable: Variable) {
        if self.variable_names.contains_key(&variable) {
            return;
        }
        let info = &self.program[variable];
        let name = self.names.unique(info.name);
        let ty = self.type_name(info.ty);
        self.line(if info.is_array() {
            format!("var {name}: array<{ty}, {}>;", info.len())
        } else {
            format!("var {name}: {ty};")
        });
        self.variable_names.insert(variable, name);
    }
}
