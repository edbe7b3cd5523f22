//! Writes a program as WGSL that needs none of naga's run-time checks.

mod access;
mod expression;
mod inlining;
mod layout;
mod library;
mod names;
mod narrow;
mod statement;

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::ir::{Builtin, FragmentRole, Op, Program, Space, Stmt, Type, Value, Variable, walk};
use crate::passes::lifetimes::lifetimes;
use layout::Layout;
use names::Names;

/// The words of one launch's report in the fault buffer: a count, a site, an index and a bound.
pub const FAULT_WORDS: usize = 4;

/// What the target can do beyond the portable minimum.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub native_f16: bool,
    /// Whether storing one lane of a vector leaves the others alone.
    pub lane_stores: bool,
    /// The most bytes of parameters that can come as immediates.
    pub immediate_bytes: u32,
    /// Whether tensors must be arrays of scalars, because a buffer ends inside a vector.
    pub scalar_tensors: bool,
    /// Whether the driver unrolls every small loop over fragments eightfold, as NVIDIA's does. That
    /// triples the time to compile, and moves loads to where they are waited for at once.
    pub unrolls_fragment_loops: bool,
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

struct Writer<'a> {
    program: &'a Program,
    dialect: Dialect,
    layouts: Vec<Layout>,
    names: Names,
    memory_names: Vec<String>,
    param_names: Vec<String>,
    variable_names: FxHashMap<Variable, String>,
    /// The WGSL for each value that has been defined.
    texts: FxHashMap<Value, String>,
    inline: Vec<bool>,
    /// The loops and scopes around the current statement.
    enclosing: Vec<statement::Enclosing>,
    /// How many accesses to shared outputs lie behind, and how many there are in all.
    output_accesses: (usize, usize),
    uses_jump_target: bool,
    indent: usize,
    body: String,
}

pub fn write(program: &Program, dialect: Dialect) -> Shader {
    let program = &narrow::to_words(program.clone(), dialect);
    let (mut names, mut param_names) = (Names::default(), Names::default());
    let mut writer = Writer {
        program,
        dialect,
        layouts: layout::choose(program, dialect),
        memory_names: program
            .memories
            .iter()
            .map(|memory| names.unique(memory.name))
            .collect(),
        param_names: program
            .params
            .iter()
            .map(|param| param_names.unique(&param.name))
            .collect(),
        names,
        variable_names: FxHashMap::default(),
        texts: FxHashMap::default(),
        inline: inlining::choose(program),
        enclosing: Vec::new(),
        output_accesses: (0, statement::output_accesses(program, &program.body)),
        uses_jump_target: false,
        indent: 1,
        body: String::new(),
    };
    let can_fault = program.can_fault();
    writer.declare_variables();
    writer.block(&program.body);
    if can_fault {
        writer.line("rs_report_fault();");
    }
    let has_open_loop = program.any(|stmt| matches!(stmt, Stmt::Loop { count: None, .. }));
    let has_immediates = 4 * program.params.len() <= dialect.immediate_bytes as usize;
    Shader {
        source: writer.module(can_fault, has_immediates),
        can_fault,
        has_immediates,
        has_open_loop,
    }
}

impl Writer<'_> {
    fn line(&mut self, text: impl std::fmt::Display) {
        let _ = writeln!(self.body, "{:indent$}{text}", "", indent = 4 * self.indent);
    }

    fn type_name(&self, ty: Type) -> String {
        let side = self.program.fragment_size.unwrap_or(0);
        match ty {
            Type::F32 => "f32".into(),
            Type::I32 => "i32".into(),
            Type::U32 => "u32".into(),
            Type::Bool => "bool".into(),
            Type::Fragment(FragmentRole::A) => format!("coop_mat{side}x{side}<f16, A>"),
            Type::Fragment(FragmentRole::B) => format!("coop_mat{side}x{side}<f16, B>"),
            Type::Fragment(FragmentRole::Accumulator) => format!("coop_mat{side}x{side}<f32, C>"),
        }
    }

    fn declare_variables(&mut self) {
        let program = self.program;
        walk(&program.body, &mut |stmt| {
            if let Stmt::Get { variable, .. } | Stmt::Set { variable, .. } = *stmt
                && !self.variable_names.contains_key(&variable)
            {
                let (info, name) = (
                    &program[variable],
                    self.names.unique(program[variable].name),
                );
                let ty = self.type_name(info.ty);
                self.line(if info.len == 1 {
                    format!("var {name}: {ty};")
                } else {
                    format!("var {name}: array<{ty}, {}>;", info.len)
                });
                self.variable_names.insert(variable, name);
            }
        });
    }

    /// The extensions, bindings and shared arrays.
    fn declarations(&self, can_fault: bool, has_immediates: bool) -> Vec<String> {
        let program = self.program;
        let mut lines = vec![format!(
            "// Kernel `{}`, written by tensor-core.",
            program.name
        )];
        if program.fragment_size.is_some() || self.layouts.iter().any(Layout::is_f16) {
            lines.push("enable f16;".into());
        }
        if program.fragment_size.is_some() {
            // naga takes any `var` for divergent; the IR has been checked instead.
            lines.extend([
                "enable wgpu_cooperative_matrix;".into(),
                "diagnostic(off, derivative_uniformity);".into(),
            ]);
        }
        lines.push("\nstruct Params {".into());
        lines.extend(
            program
                .params
                .iter()
                .zip(&self.param_names)
                .map(|(param, name)| format!("    {name}: {},", self.type_name(param.ty))),
        );
        let params = if has_immediates {
            "var<immediate>"
        } else {
            "@group(0) @binding(0) var<uniform>"
        };
        lines.push(format!("}}\n\n{params} params: Params;"));
        for (binding, ((memory, name), layout)) in (1..).zip(
            program
                .memories
                .iter()
                .zip(&self.memory_names)
                .zip(&self.layouts),
        ) {
            let unit = layout.unit_type();
            lines.push(match memory.space {
                // An H100 misreads fragments that lie beside a variable of another size.
                Space::Shared { .. } => {
                    format!(
                        "var<workgroup> {name}: array<{unit}, {}>;",
                        memory.shared_bytes() / layout.unit_bytes()
                    )
                }
                Space::Input => format!(
                    "@group(0) @binding({binding}) var<storage, read> {name}: array<{unit}>;"
                ),
                _ => format!(
                    "@group(0) @binding({binding}) var<storage, read_write> {name}: array<{unit}>;"
                ),
            });
        }
        if can_fault {
            let binding = program.tensor_count() + 1;
            lines.push(format!(
                "@group(0) @binding({binding}) var<storage, read_write> faults: array<atomic<u32>>;"
            ));
            lines.push("// This invocation's first fault: the site plus one, the index and the bound.\nvar<private> fault: vec3<u32>;".into());
        }
        lines
    }

    /// Everything around the body.
    fn module(&self, can_fault: bool, has_immediates: bool) -> String {
        let (program, mut lines) = (self.program, self.declarations(can_fault, has_immediates));
        lines.push(format!(
            "\n@compute @workgroup_size({})\nfn main(",
            program.workgroup_size
        ));
        lines.push("    @builtin(workgroup_id) grid_position: vec3<u32>,\n    @builtin(num_workgroups) grid_extent: vec3<u32>,".into());
        for (info, _) in program
            .values
            .iter()
            .zip(lifetimes(program))
            .filter(|(_, lifetime)| lifetime.uses > 0)
        {
            if let Op::Builtin(builtin) = info.op
                && builtin != Builtin::WorkgroupId
            {
                let (attribute, name) = expression::builtin(builtin);
                lines.push(format!("    @builtin({attribute}) {name}: u32,"));
            }
        }
        lines.push(
            ") {\n    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;".into(),
        );
        lines.extend(
            self.uses_jump_target
                .then(|| "    var jump_target = 0u;".into()),
        );
        lines.push(format!("{}}}", self.body));
        lines.extend(
            library::needed_by(&self.body)
                .into_iter()
                .map(|function| format!("\n{function}")),
        );
        lines.join("\n") + "\n"
    }
}
