//! The arguments of one launch, and what the model makes of them.

use std::cell::RefCell;
use std::rc::Rc;

use tensor_core::ElementType;
use tests::Random;

use super::placement::Placement;
use super::programs::{Case, Parameter};
use crate::model::{Code, Faults, Launch, Matrix, Scalar, Sizes};

const TABLE: Parameter = Parameter {
    element: ElementType::U32,
    line: None,
};

/// A view, and the contents of the tensor that it lies in.
pub struct Operand {
    pub name: &'static str,
    /// Whether the kernel takes its one row as a tensor of one axis.
    pub is_table: bool,
    pub element: ElementType,
    pub extents: [usize; 2],
    pub placement: Placement,
    pub parent: Vec<Code>,
}

pub struct Trial {
    pub sizes: Sizes,
    pub operands: Vec<Operand>,
}

pub enum Outcome {
    /// A relation doesn't hold.
    Refusal,
    Fault(Faults),
    /// The contents of each operand's parent.
    Values(Vec<Vec<Code>>),
}

/// Draws a kernel's trials. They share their placements, so that they need few shaders.
pub struct Trials<'a> {
    case: &'a Case,
    random: Random,
    /// Divides the columns of every view.
    alignment: usize,
    parameters: Vec<(&'static str, Parameter, Placement)>,
}

impl<'a> Trials<'a> {
    pub fn new(case: &'a Case) -> Self {
        let mut random = Random::new(!case.seed);
        let alignment = random.pick(&[1, 1, 1, 2, 4, 8]);
        let declared = [("t", TABLE), ("x", case.x), ("y", case.y)];
        let placed = |(name, parameter): (_, Parameter)| {
            let alignment = alignment.max(parameter.line.unwrap_or(1));
            (
                name,
                parameter,
                Placement::random(&mut random, parameter, alignment),
            )
        };
        let parameters = declared
            .into_iter()
            .chain(case.z.map(|z| ("z", z)))
            .map(placed)
            .collect();
        Self {
            case,
            random,
            alignment,
            parameters,
        }
    }

    fn near(&mut self, choices: &[usize]) -> usize {
        let choice = self.random.pick(choices) + self.random.pick(&[0, 1, 1, 2, 3]);
        choice.max(2) - 1
    }

    /// Extents near each other and near the tile's, and scalars near those or near a wrap.
    pub fn sizes(&mut self) -> Sizes {
        let case = self.case;
        let [rows, columns] = case.tile.unwrap_or([5, 3 * case.y.line.unwrap_or(1)]);
        let x_lanes = case.x.line.unwrap_or(1).max(self.alignment);
        let y_lanes = case.y.line.unwrap_or(1).max(self.alignment);
        let n_lanes = if case.x_is_like_y {
            x_lanes.max(y_lanes)
        } else {
            y_lanes
        };
        let m = self.near(&[2, rows, rows, rows + rows / 2]);
        let n = self
            .near(&[columns / 2, columns, 2 * columns])
            .next_multiple_of(n_lanes);
        let n = case.fixed_columns.unwrap_or(n);
        let k = self.near(&[3, m / 2, m, 2 * m, case.workgroup]);
        let a = self
            .random
            .pick(&[0, 0, 0, 0, 1, 1, 2, 1 << 31, u32::MAX - 1, u32::MAX]);
        Sizes {
            a,
            b: self.near(&[0, 1, 3, k]) as u32 - self.random.below(2) as u32,
            k: k as u32,
            m: m as u32,
            n: n as u32,
            p: self.near(&[m, m, m + 1, rows]) as u32,
            q: self.near(&[n, n, 3]).next_multiple_of(x_lanes) as u32,
        }
    }

    pub fn trial(&mut self, sizes: Sizes) -> Trial {
        let Sizes { k, m, n, p, q, .. } = sizes;
        let x = if self.case.x_is_like_y {
            [m, n]
        } else {
            [p, q]
        };
        let shapes = [[1, k], x, [m, n], [p, q]];
        let operands =
            self.parameters
                .iter()
                .zip(shapes)
                .map(|(&(name, parameter, placement), extents)| {
                    let extents = extents.map(|extent| extent as usize);
                    let elements = (0..placement.parent_len(extents))
                        .map(|_| element(&mut self.random, parameter.element));
                    Operand {
                        name,
                        is_table: name == "t",
                        element: parameter.element,
                        extents,
                        placement,
                        parent: elements.collect(),
                    }
                });
        Trial {
            sizes,
            operands: operands.collect(),
        }
    }
}

/// Floats are quarters that even `bf16` holds exactly.
fn element(random: &mut Random, ty: ElementType) -> Code {
    let bits = random.bits();
    match ty {
        ElementType::U64 | ElementType::I64 => bits,
        ElementType::U32 => (bits as u32).to_code(),
        ElementType::I32 => (bits as i32).to_code(),
        ElementType::U16 => (bits as u16).to_code(),
        ElementType::I16 => (bits as i16).to_code(),
        ElementType::U8 => (bits as u8).to_code(),
        ElementType::I8 => (bits as i8).to_code(),
        ElementType::Bool => bits % 2,
        _ => (f32::from(bits as i8) / 4.0).to_code(),
    }
}

impl Operand {
    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.placement.places(self.extents)
    }
}

impl Trial {
    /// What the model makes of it, with subgroups of this size.
    pub fn expected(&self, case: &Case, subgroup_size: usize) -> Outcome {
        if case.requires.is_some_and(|holds| !holds(self.sizes)) {
            return Outcome::Refusal;
        }
        let tensors = std::array::from_fn(|number| {
            let matrix = self.operands.get(number).map(|operand| Matrix {
                extents: operand.extents,
                elements: operand
                    .places()
                    .map(|place| operand.parent[place])
                    .collect(),
            });
            Rc::new(RefCell::new(matrix.unwrap_or_default()))
        });
        let launch = Launch {
            body: case.model,
            sizes: self.sizes,
            tensors: tensors.clone(),
            tile: case.tile.unwrap_or([1, case.y.line.unwrap_or(1)]),
            workgroup_size: case.tile.map_or(1, |_| case.workgroup),
            subgroup_size,
        };
        let faults = launch.run();
        if !faults.lines.is_empty() {
            return Outcome::Fault(faults);
        }
        let parents = self.operands.iter().zip(tensors).map(|(operand, matrix)| {
            let mut parent = operand.parent.clone();
            for (place, element) in operand.places().zip(matrix.take().elements) {
                parent[place] = element;
            }
            parent
        });
        Outcome::Values(parents.collect())
    }
}
