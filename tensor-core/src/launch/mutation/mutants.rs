//! Makes the programs that differ from a fresh one as by an edit of one line.

use crate::error::Location;
use crate::ir::{Address, BinaryOp, Memory, Program, SiteKind, Stmt, walk};
use crate::passes::rewrite::rewrite;

#[derive(Clone, Copy, PartialEq)]
enum Edit {
    RemoveBarrier,
    /// Adds one to the innermost index of the line's reads, or of its writes.
    Shift {
        memory: Memory,
        writes: bool,
    },
}

/// The edit that changes `stmt`, and where. An unrolled loop has many statements for one.
fn edit_of(program: &Program, stmt: &Stmt) -> Option<(Edit, Location)> {
    let (edit, site) = match (stmt, stmt.access()) {
        (Stmt::Barrier { site, .. }, _) => (Edit::RemoveBarrier, *site),
        (_, Some(access)) if matches!(access.address, Address::Axes(_)) => {
            let memory = access.memory;
            let writes = !matches!(stmt, Stmt::Load { .. });
            program[memory].shared_len()?;
            (Edit::Shift { memory, writes }, access.site)
        }
        _ => return None,
    };
    let location = program[site].location;
    (!location.file.ends_with("collective.rs")).then_some((edit, location))
}

/// Each with a description of its edit.
pub fn all(program: &Program) -> Vec<(String, Program)> {
    let mut edits = Vec::new();
    walk(&program.body, &mut |stmt| {
        edits.extend(edit_of(program, stmt).filter(|edit| !edits.contains(edit)));
    });
    let mutants = edits.into_iter().map(|(edit, location)| {
        let change = match edit {
            Edit::RemoveBarrier => format!("without the barrier at {location}"),
            Edit::Shift { memory, writes } => format!(
                "with the {} of `{}` at {location} shifted",
                if writes { "write" } else { "read" },
                program[memory].name
            ),
        };
        (change, apply(program.clone(), edit, location))
    });
    mutants.collect()
}

fn apply(program: Program, edit: Edit, location: Location) -> Program {
    rewrite(program, |rewriter, mut stmt| {
        if edit_of(&rewriter.ir.program, &stmt) != Some((edit, location)) {
            return rewriter.keep(stmt);
        }
        let ir = &mut rewriter.ir;
        if let Stmt::Load { access, .. } | Stmt::Store { access, .. } | Stmt::Atomic { access, .. } =
            &mut stmt
            && let Address::Axes(axes) = &mut access.address
            && let Some(index) = axes.indices.last_mut()
        {
            let info = ir.program[access.memory].clone();
            *index = ir.with_constant(BinaryOp::Add, *index, 1);
            let bound = ir.u32(info.dims[info.dims.len() - 1]);
            let ok = ir.binary(BinaryOp::Lt, *index, bound);
            let kind = SiteKind::Index {
                name: info.name,
                axis: None,
                in_tile: false,
            };
            let site = ir.site(location, kind);
            let index = *index;
            ir.when(access.guard, |ir| ir.check(ok, index, bound, site));
            access.guard = ir.and(access.guard, ok);
            ir.push(stmt);
        }
    })
}
