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
    // Buffers are padded to 16 bytes, so no vector is longer.
    let widest = |layout: &Layout| 4 / layout.element.words();
    let mut narrowest_store = Vec::from_iter(layouts.iter().map(widest));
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
        self.is_atomic && self.element.is_float()
    }

    pub fn unit_bytes(&self) -> u64 {
        (self.width * self.element.size()) as u64
    }

    pub fn unit_type(&self) -> String {
        if self.is_atomic {
            format!("atomic<{}>", self.value_type())
        } else {
            self.value_type()
        }
    }

    /// What reading an item gives.
    pub fn value_type(&self) -> String {
        match self.width {
            _ if self.is_float_bits() => self.element.unsigned().to_string(),
            1 => self.element.to_string(),
            width => format!("vec{width}<{}>", self.element),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Space;
    use crate::ir::testing::{buffer, flat, kernel};

    #[test]
    fn a_vector_is_no_wider_than_a_store_unless_lanes_can_be_stored() {
        let mut ir = kernel();
        let memory = buffer(&mut ir, "y", ElementType::U32, Space::Tile);
        let zero = ir.u32(0);
        for lanes in [8, 2] {
            let access = flat(&mut ir, memory, zero);
            ir.push(Stmt::Store {
                access,
                values: smallvec::smallvec![zero; lanes],
            });
        }
        let program = ir.finish();
        let width = |lane_stores| {
            choose(
                &program,
                Dialect {
                    lane_stores,
                    ..Dialect::default()
                },
            )[0]
            .width
        };
        assert_eq!([width(false), width(true)], [2, 4]);
    }
}
