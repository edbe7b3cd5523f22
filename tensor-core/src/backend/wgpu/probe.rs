//! Catches software drivers that give wrong results without a word.

use std::sync::Arc;

use super::Gpu;
use crate::backend::pool::Pooling;
use crate::backend::{Backend, Ending, Launch};
use crate::background::Waiting;
use crate::element::ElementType;
use crate::error::{Location, Result};
use crate::ir::{
    Access, Address, Builder, MemoryInfo, Op, Param, Program, SiteKind, Space, Stmt, Type,
};
use crate::passes;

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
        dims: Vec::new(),
    });
    let site = ir.site(
        Location {
            file: file!(),
            line: line!(),
        },
        SiteKind::Plain,
    );
    let state = ir.variable("state", Type::U32, &[]);
    let trips = ir.op(Op::Param(0), Type::U32);
    ir.repeat(trips, site, |ir, turn| {
        let old = ir.get(state);
        let new = ir.scaled_add(old, 31, turn);
        ir.set(state, new);
    });
    let access = Access {
        memory,
        address: Address::Flat(ir.u32(0)),
        guard: ir.bool(true),
        site,
    };
    let values = smallvec::smallvec![ir.get(state)];
    ir.push(Stmt::Store { access, values });

    let expected = (0..TURNS).fold(0u32, |state, turn| {
        state.wrapping_mul(31).wrapping_add(turn)
    });
    Ok(run(gpu, ir.finish())? == expected.to_le_bytes())
}

/// Gives the word that `program` writes.
fn run(gpu: &mut Gpu, program: Program) -> Result<Vec<u8>> {
    let kernel = gpu.compile(&Arc::new(passes::verified(program)?), Ending::Usual)()?;
    let output = gpu.allocate(4)?;
    gpu.launch(&Launch {
        kernel: &kernel,
        words: &[TURNS],
        tensors: &[Some(&output)],
        workgroups: 1,
        is_timed: false,
    })?;
    let download = gpu.download(&output, 0..4, Waiting::Here)?;
    let found = (*pollster::block_on(download)?).as_ref().to_vec();
    gpu.release(output);
    gpu.free_spares()?;
    Ok(found)
}
