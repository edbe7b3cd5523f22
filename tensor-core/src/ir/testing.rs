//! Small programs for unit tests.

use smallvec::smallvec;

use super::{
    Access, Address, Axes, BinaryOp, Builder, Memory, MemoryInfo, Op, Param, Program, Reach, Run,
    Site, SiteKind, Space, Stmt, Type, Value, View, ViewAxis, walk,
};
use crate::element::ElementType;
use crate::error::Location;

/// The one site of a test kernel.
pub const SITE: Site = Site(0);

/// An empty kernel with workgroups of 64.
pub fn kernel() -> Builder {
    let mut ir = Builder::new(Program {
        name: "test",
        workgroup_size: 64,
        ..Program::default()
    });
    let kind = SiteKind::Index {
        name: "x",
        axis: None,
        in_tile: false,
    };
    ir.site(
        Location {
            file: "test.rs",
            line: 1,
        },
        kind,
    );
    ir
}

pub fn param(ir: &mut Builder, name: &str, ty: Type) -> Value {
    ir.program.params.push(Param {
        name: name.into(),
        ty: ty.widened(),
        max: u32::MAX,
    });
    ir.op(Op::Param(ir.program.params.len() as u32 - 1), ty)
}

/// A tensor's buffer, with no view.
pub fn buffer(ir: &mut Builder, name: &'static str, element: ElementType, space: Space) -> Memory {
    ir.memory(MemoryInfo {
        name,
        element,
        space,
        dims: Vec::new(),
    })
}

/// The last axis of a contiguous tensor, if its extent is a constant that fills whole vectors.
pub fn aligned_rows(ir: &Builder, element: ElementType, extents: &[Value]) -> Option<Run> {
    let len = (16 / element.size() as u32).min(8);
    let axis = extents.len().checked_sub(1)? as u8;
    let extent = ir.program.constant(*extents.last()?)?;
    extent.is_multiple_of(len).then_some(Run { axis, len })
}

/// A contiguous tensor.
pub fn tensor(ir: &mut Builder, element: ElementType, space: Space, extents: &[Value]) -> Memory {
    let memory = buffer(ir, "x", element, space);
    let mut stride = ir.u32(1);
    let mut axes = Vec::new();
    for &extent in extents.iter().rev() {
        axes.insert(
            0,
            ViewAxis {
                extent,
                stride,
                tile: None,
            },
        );
        stride = ir.binary(BinaryOp::Mul, stride, extent);
    }
    let offset = ir.u32(0);
    ir.push(Stmt::View(View {
        unit: aligned_rows(ir, element, extents),
        memory,
        offset,
        axes,
        is_contiguous: true,
    }));
    memory
}

/// An access to a run of `len` along the last axis.
pub fn at(memory: Memory, indices: &[Value], len: u32, guard: Value) -> Access {
    let run = Run {
        axis: indices.len() as u8 - 1,
        len,
    };
    Access {
        memory,
        address: Address::Axes(Axes {
            indices: indices.into(),
            run,
            lane: None,
        }),
        guard,
        site: SITE,
    }
}

/// An access with no guard.
pub fn flat(ir: &mut Builder, memory: Memory, index: Value) -> Access {
    Access {
        memory,
        address: Address::Flat(index),
        guard: ir.bool(true),
        site: SITE,
    }
}

pub fn load(ir: &mut Builder, access: Access, ty: Type) -> Value {
    let result = ir.fresh(ty);
    ir.push(Stmt::Load {
        results: smallvec![result],
        access,
    });
    result
}

/// Stores `value` in a new output, so that it is live.
pub fn output(ir: &mut Builder, value: Value) {
    let memory = buffer(ir, "out", ir.ty(value).element(), Space::Scatter);
    let zero = ir.u32(0);
    let access = flat(ir, memory, zero);
    ir.push(Stmt::Store {
        access,
        values: smallvec![value],
    });
}

/// Checks `index < bound`.
pub fn check_below(ir: &mut Builder, index: Value, bound: Value) {
    let ok = ir.binary(BinaryOp::Lt, index, bound);
    ir.check(ok, index, bound, SITE);
}

pub fn barrier(ir: &mut Builder, reach: Reach) {
    ir.push(Stmt::Barrier { reach, site: SITE });
}

/// A loop with no count. `body` is given the statement that leaves it.
pub fn open_loop(ir: &mut Builder, body: impl FnOnce(&mut Builder, Stmt)) {
    let label = ir.label();
    let body = ir.block(|ir| body(ir, Stmt::Break(label)));
    ir.push(Stmt::Loop {
        label,
        site: SITE,
        count: None,
        body,
    });
}

pub fn count(program: &Program, test: impl Fn(&Stmt) -> bool) -> usize {
    let mut count = 0;
    walk(&program.body, &mut |stmt| count += usize::from(test(stmt)));
    count
}

/// Verifies a program, and compares its printed body with `expected`, whatever their indentation.
#[track_caller]
pub fn assert_body(program: &Program, expected: &str) {
    super::verify::structure(program).unwrap();
    let text = program.to_string();
    let found = Vec::from_iter(text.lines().skip(1 + program.memories.len()).map(str::trim));
    assert_eq!(
        found,
        Vec::from_iter(expected.trim().lines().map(str::trim)),
        "in\n{text}"
    );
}
