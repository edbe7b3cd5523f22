//! Catches software drivers that give wrong results without a word.

use super::Gpu;
use crate::backend::wgpu::wgsl::Dialect;
use crate::element::ElementType;
use crate::error::{Location, Result};
use crate::ir::{
    Access, Builder, Count, MemoryInfo, Op, Param, Program, SiteKind, Space, Stmt, Type,
};

/// Old lavapipe stops every loop after 65,535 turns.
const TURNS: u32 = 100_000;

pub fn finishes_long_loops(gpu: &mut Gpu) -> Result<bool> {
    let params = vec![Param {
        name: "turns".into(),
        ty: Type::U32,
        max: TURNS,
    }];
    let mut ir = Builder::new(Program {
        name: "loop_probe",
        workgroup_size: 1,
        params,
        ..Program::default()
    });
    let memory = ir.memory(MemoryInfo {
        name: "hash",
        element: ElementType::U32,
        space: Space::Scatter,
    });
    let (variable, index, label) = (ir.variable("state", Type::U32, 1), ir.u32(0), ir.label());
    let count = Count {
        counter: ir.fresh(Type::U32),
        trips: ir.op(Op::Param(0), Type::U32),
    };
    ir.open();
    let state = ir.get(variable, index);
    let value = ir.scaled_add(state, 31, count.counter);
    ir.push(Stmt::Set {
        variable,
        index,
        value,
    });
    let body = ir.close();
    ir.push(Stmt::Loop {
        label,
        count: Some(count),
        body,
    });
    let site = ir.site(
        Location {
            file: file!(),
            line: line!(),
        },
        SiteKind::Plain,
    );
    let (access, values) = (
        Access {
            memory,
            index,
            guard: ir.bool(true),
            site,
        },
        smallvec::smallvec![ir.get(variable, index)],
    );
    ir.push(Stmt::Store { access, values });

    let (pipeline, buffer) = (
        gpu.compiler().compile(&ir.finish(), Dialect::default())?,
        gpu.allocate(4)?,
    );
    gpu.dispatch(&pipeline, &[TURNS], [Some(&buffer)].into_iter(), 1)?;
    let expected = (0..TURNS).fold(0u32, |state, turn| {
        state.wrapping_mul(31).wrapping_add(turn)
    });
    let found = gpu.download(&buffer, 0..4)?.wait_for_items::<u32>()?;
    gpu.release(buffer);
    gpu.trim()?;
    Ok(found == [expected])
}
