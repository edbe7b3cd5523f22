//! All that stands around a kernel's body: bindings, shared arrays, built-ins and faults.

use super::layout::Layout;
use super::{Shader, Writer, mends};
use crate::ir::{Builtin, Op, Space, Stmt, walk};
use crate::passes::lifetimes::lifetimes;
use crate::passes::uses_f64;

const FAULT: &str = "
// This invocation's first fault: the site plus one, the index and the bound.
var<private> fault: vec3<u32>;";

const CHECK: &str = "
fn rs_check(ok: bool, site: u32, index: u32, bound: u32) {
    if !ok && fault.x == 0u {
        fault = vec3(site + 1u, index, bound);
    }
}";

const REPORT: &str = "
// The first invocation to get here writes the launch's report.
fn rs_report_fault() {
    if fault.x != 0u {
        let report = params.fault_slot * 4u;
        if atomicExchange(&faults[report], 1u) == 0u {
            atomicStore(&faults[report + 1u], fault.x - 1u);
            atomicStore(&faults[report + 2u], fault.y);
            atomicStore(&faults[report + 3u], fault.z);
        }
    }
}";

/// A built-in's name in the shader.
pub fn builtin_name(builtin: Builtin) -> &'static str {
    match builtin {
        Builtin::LocalId => "local_id",
        Builtin::WorkgroupId => "workgroup_id",
        Builtin::LaneId { .. } => "lane_id",
        Builtin::SubgroupId { .. } => "subgroup_id",
        Builtin::SubgroupSize => "subgroup_size",
    }
}

/// The attribute of a built-in that no API bounds as the IR does, and its least and greatest value.
fn unbounded(builtin: Builtin) -> Option<(&'static str, u32, u32)> {
    match builtin {
        Builtin::LocalId | Builtin::WorkgroupId => None,
        Builtin::LaneId { below } => Some(("subgroup_invocation_id", 0, below - 1)),
        Builtin::SubgroupId { below } => Some(("subgroup_id", 0, below - 1)),
        Builtin::SubgroupSize => Some(("subgroup_size", 1, Builtin::LARGEST_SUBGROUP)),
    }
}

impl Writer<'_> {
    /// The items of a shared array. An H100 misreads fragments that lie beside a variable that is
    /// not padded.
    fn shared_items(&self, memory: usize) -> u64 {
        self.program.memories[memory].shared_bytes() / self.layouts[memory].unit_bytes()
    }

    /// Unwritten memory could hold another program's data, and a compiler may take a value from it
    /// to be one thing in a guard and another in the access. wgpu's own zeroing may leave all the
    /// work to one invocation.
    pub(super) fn zero_shared_memory(&mut self) {
        let program = self.program;
        let mut is_read = vec![false; program.memories.len()];
        walk(&program.body, &mut |stmt| match *stmt {
            Stmt::Load { ref access, .. } | Stmt::Atomic { ref access, .. } => {
                is_read[access.memory.index()] = true
            }
            Stmt::FragmentLoad { access, .. } => is_read[access.memory.index()] = true,
            _ => {}
        });
        let arrays = Vec::from_iter(
            (program.tensor_count()..is_read.len()).filter(|&memory| is_read[memory]),
        );
        for &memory in &arrays {
            let item = format!("{}[rs_item]", self.memory_names[memory]);
            let layout = self.layouts[memory];
            let zero = format!("{}()", layout.value_type());
            let store = if layout.is_atomic {
                format!("atomicStore(&{item}, {zero})")
            } else {
                format!("{item} = {zero}")
            };
            let items = self.shared_items(memory);
            let step = program.workgroup_size;
            self.line(format!("for (var rs_item = local_id; rs_item < {items}u; rs_item += {step}u) {{ {store}; }}"));
        }
        if !arrays.is_empty() {
            self.line("workgroupBarrier();");
        }
    }

    /// The extensions, bindings and shared arrays.
    fn declarations(&self, shader: &Shader, fields: &[String]) -> Vec<String> {
        let program = self.program;
        let has_fragments = program.fragment_size.is_some();
        let mut lines = vec![format!(
            "// Kernel `{}`, written by tensor-core.",
            program.name
        )];
        if has_fragments || self.layouts.iter().any(Layout::is_f16) {
            lines.push("enable f16;".into());
        }
        if uses_f64(program) {
            lines.push("enable wgpu_f64;".into());
        }
        if has_fragments {
            lines.push("enable wgpu_cooperative_matrix;".into());
            // naga takes any `var` for divergent; the IR has been checked instead.
            lines.push("diagnostic(off, derivative_uniformity);".into());
        }
        lines.push("\nstruct Params {".into());
        lines.extend(
            program
                .params
                .iter()
                .zip(fields)
                .map(|(param, name)| format!("    {name}: {},", param.ty)),
        );
        let params = if shader.has_immediates {
            "var<immediate>"
        } else {
            "@group(0) @binding(0) var<uniform>"
        };
        lines.push(format!("}}\n\n{params} params: Params;"));
        // Fragments bring Vulkan's own memory model, which forbids the attribute.
        let is_coherent = self.orders_outputs && self.dialect.coherent_buffers && !has_fragments;
        for (number, (memory, name)) in program.memories.iter().zip(&self.memory_names).enumerate()
        {
            let unit = self.layouts[number].unit_type();
            let binding = format!("@group(0) @binding({})", number + 1);
            lines.push(match memory.space {
                Space::Shared { .. } => format!(
                    "var<workgroup> {name}: array<{unit}, {}>;",
                    self.shared_items(number)
                ),
                Space::Input => format!("{binding} var<storage, read> {name}: array<{unit}>;"),
                Space::Tile | Space::Scatter if is_coherent => {
                    format!("{binding} @coherent var<storage, read_write> {name}: array<{unit}>;")
                }
                _ => format!("{binding} var<storage, read_write> {name}: array<{unit}>;"),
            });
        }
        if shader.can_fault {
            let binding = program.tensor_count() + 1;
            lines.push(format!(
                "@group(0) @binding({binding}) var<storage, read_write> faults: array<atomic<u32>>;"
            ));
            let check = match self.dialect.needs_mends {
                true => mends::CHECK,
                false => CHECK,
            };
            lines.extend([FAULT, check, REPORT].map(String::from));
        }
        lines
    }

    /// The whole shader. `fields` name the launch's words.
    pub(super) fn module(&self, shader: &Shader, fields: &[String]) -> String {
        let program = self.program;
        let mut lines = self.declarations(shader, fields);
        lines.push(format!(
            "\n@compute @workgroup_size({})\nfn main(",
            program.workgroup_size
        ));
        lines.push("    @builtin(workgroup_id) grid_position: vec3<u32>,".into());
        lines.push("    @builtin(num_workgroups) grid_extent: vec3<u32>,".into());
        lines.push("    @builtin(local_invocation_index) local_id: u32,".into());
        let mut prologue = vec![
            "let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;".to_owned(),
        ];
        for (info, _) in program
            .values
            .iter()
            .zip(lifetimes(program))
            .filter(|(_, lifetime)| lifetime.uses > 0)
        {
            if let Op::Builtin(builtin) = info.op
                && let Some((attribute, least, greatest)) = unbounded(builtin)
            {
                let name = builtin_name(builtin);
                lines.push(format!("    @builtin({attribute}) rs_{name}: u32,"));
                prologue.push(format!(
                    "let {name} = clamp(rs_{name}, {least}u, {greatest}u);"
                ));
            }
        }
        let flags = self.jump_flags.iter();
        prologue.extend(flags.map(|flag| format!("var {flag} = false;")));
        lines.push(format!(") {{\n    {}", prologue.join("\n    ")));
        let report = if shader.can_fault {
            "    rs_report_fault();\n"
        } else {
            ""
        };
        lines.push(format!("{}{report}}}", self.body));
        lines.extend(self.routines.sources());
        lines.join("\n") + "\n"
    }
}
