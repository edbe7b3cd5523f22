//! Chooses the array type of each memory: the widest vector that is safe to store.

use super::Dialect;
use crate::element::ElementType;
use crate::ir::{Program, Stmt, walk};

#[derive(Clone, Copy)]
pub struct Layout {
    pub element: ElementType,
    /// The elements in one item of the array: 1, 2 or 4.
    pub width: usize,
    pub is_atomic: bool,
}

pub fn choose(program: &Program, dialect: Dialect) -> Vec<Layout> {
    let mut layouts: Vec<_> = program
        .memories
        .iter()
        .map(|memory| Layout {
            element: memory.element,
            width: 1,
            is_atomic: false,
        })
        .collect();
    let mut narrowest_store = vec![4; layouts.len()];
    walk(&program.body, &mut |stmt| match stmt {
        Stmt::Load {
            access,
            results: lanes,
        }
        | Stmt::Store {
            access,
            values: lanes,
        } => {
            let memory = access.memory.index();
            layouts[memory].width = layouts[memory].width.max(lanes.len());
            if matches!(stmt, Stmt::Store { .. }) && !dialect.lane_stores {
                narrowest_store[memory] = narrowest_store[memory].min(lanes.len());
            }
        }
        Stmt::Atomic { access, .. } => layouts[access.memory.index()].is_atomic = true,
        _ => {}
    });
    if dialect.scalar_tensors {
        narrowest_store[..program.tensor_count()].fill(1);
    }
    for (layout, narrowest) in layouts.iter_mut().zip(narrowest_store) {
        layout.width = if layout.is_atomic {
            1
        } else {
            layout.width.min(narrowest)
        };
    }
    layouts
}

impl Layout {
    pub fn is_f16(&self) -> bool {
        self.element == ElementType::F16
    }

    /// WGSL has no atomic floats, so they are kept as their bits.
    pub fn is_float_bits(&self) -> bool {
        self.is_atomic && self.element == ElementType::F32
    }

    pub fn unit_bytes(&self) -> u64 {
        (self.width * self.element.size()) as u64
    }

    pub fn unit_type(&self) -> String {
        match (self.is_atomic, self.width) {
            _ if self.is_float_bits() => "atomic<u32>".into(),
            (true, _) => format!("atomic<{}>", self.element),
            (false, 1) => self.element.to_string(),
            (false, width) => format!("vec{width}<{}>", self.element),
        }
    }
}
