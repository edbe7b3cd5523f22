//! The arguments of one launch, and what the model makes of them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use tensor_core::ElementType;
use tests::Random;

use super::launch::Launcher;
use super::placement::Placement;
use super::programs::{Case, Parameter};
use crate::model::{Code, Faults, Launch, Matrix, Scalar, Sizes};

const TABLE: Parameter = Parameter {
    element: ElementType::U32,
    line: None,
};

/// The model holds a record as a code of 64 bits.
const RECORDS: Parameter = Parameter {
    element: ElementType::U64,
    line: None,
};

/// A view, and the contents of the tensor that it lies in.
pub struct Operand {
    pub name: &'static str,
    pub element: ElementType,
    pub extents: [usize; 2],
    /// The extents in the kernel, which a count may cut.
    pub seen: [usize; 2],
    pub placement: Placement,
    pub parent: Vec<Code>,
}

pub struct Trial {
    pub sizes: Sizes,
    pub count: Option<u32>,
    /// The tensors of numbers.
    pub operands: Vec<Operand>,
    /// `r` and `w`.
    pub records: Option<[Operand; 2]>,
}

pub enum Outcome {
    /// A relation doesn't hold.
    Refusal,
    PastCapacity,
    Fault(Faults),
    /// The contents of each operand's parent.
    Values(BTreeMap<&'static str, Vec<Code>>),
}

/// Draws a kernel's trials. They share their placements, so that they need few shaders.
pub struct Trials<'a> {
    case: &'a Case,
    random: Random,
    /// Divides the columns of every view.
    alignment: usize,
    placements: BTreeMap<&'static str, Placement>,
}

impl<'a> Trials<'a> {
    pub fn new(case: &'a Case) -> Self {
        let mut random = Random::new(!case.seed);
        let alignment = random.pick(&[1, 1, 1, 2, 4, 8]);
        Self {
            case,
            random,
            alignment,
            placements: BTreeMap::new(),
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

    /// Mostly at or just below the capacity. Only the grid may be empty: indices are remainders.
    fn count(&mut self, mut sizes: Sizes) -> Option<u32> {
        let extent = self.case.counted?(&mut sizes);
        let capacity = std::mem::take(extent);
        let least = u32::from(sizes.m * sizes.n > 0);
        let count = match self.random.below(12) {
            0 => self.random.pick(&[capacity + 1, u32::MAX]),
            1 => 0,
            2..4 => capacity,
            4..8 => capacity - 1,
            _ => self.random.below(capacity as usize) as u32 + 1,
        };
        Some(count.max(least))
    }

    /// `both` are the sizes of the arguments, and those that the kernel sees.
    fn operand(&mut self, name: &'static str, parameter: Parameter, both: [Sizes; 2]) -> Operand {
        let [extents, seen] = both.map(|Sizes { k, m, n, p, q, .. }| {
            let extents = match name {
                "t" | "r" => [1, k],
                "o" => [k, m],
                "y" | "w" => [m, n],
                "x" if self.case.x_is_like_y => [m, n],
                _ => [p, q],
            };
            extents.map(|extent| extent as usize)
        });
        let alignment = self.alignment.max(parameter.line.unwrap_or(1));
        let placement = *self
            .placements
            .entry(name)
            .or_insert_with(|| Placement::random(&mut self.random, parameter, alignment));
        let elements = (0..placement.parent_len(extents))
            .map(|_| element(&mut self.random, parameter.element));
        Operand {
            name,
            element: parameter.element,
            extents,
            seen,
            placement,
            parent: elements.collect(),
        }
    }

    pub fn trial(&mut self, sizes: Sizes) -> Trial {
        let case = self.case;
        let count = self.count(sizes);
        let both = [sizes, cut(case, sizes, count).unwrap_or(sizes)];
        let parameters = [
            ("t", Some(TABLE)),
            ("x", Some(case.x)),
            ("y", Some(case.y)),
            ("z", case.z),
            ("o", case.o.filter(|_| self.random.below(2) == 0)),
        ];
        let operands = parameters
            .into_iter()
            .filter_map(|(name, parameter)| Some(self.operand(name, parameter?, both)))
            .collect();
        let records = match case.launcher {
            Launcher::ByName(_) => None,
            Launcher::WithRecords { make, .. } => Some(["r", "w"].map(|name| {
                let mut operand = self.operand(name, RECORDS, both);
                for code in &mut operand.parent {
                    *code = make(*code as u32);
                }
                operand
            })),
        };
        Trial {
            sizes,
            count,
            operands,
            records,
        }
    }
}

/// The sizes that a kernel sees, unless its count is past the capacity.
fn cut(case: &Case, mut sizes: Sizes, count: Option<u32>) -> Option<Sizes> {
    if let Some((extent, count)) = case.counted.zip(count) {
        let capacity = std::mem::replace(extent(&mut sizes), count);
        return (count <= capacity).then_some(sizes);
    }
    Some(sizes)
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
    /// Whether the kernel takes its one row as a tensor of one axis.
    pub fn is_table(&self) -> bool {
        self.name == "t"
    }

    pub fn is_output(&self) -> bool {
        ["y", "z", "w"].contains(&self.name)
    }

    /// Where the elements that the kernel sees are in the parent.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        let [rows, columns] = self.seen;
        let width = self.extents[1];
        let all = self.placement.places(self.extents).take(rows * width);
        all.enumerate()
            .filter_map(move |(number, place)| (number % width < columns).then_some(place))
    }
}

impl Trial {
    pub fn all_operands(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().chain(self.records.iter().flatten())
    }

    pub fn operand(&self, name: &str) -> Option<&Operand> {
        self.all_operands().find(|operand| operand.name == name)
    }

    /// What the model makes of it, with subgroups of this size.
    pub fn expected(&self, case: &Case, subgroup_size: usize) -> Outcome {
        if case.requires.is_some_and(|holds| !holds(self.sizes)) {
            return Outcome::Refusal;
        }
        let Some(sizes) = cut(case, self.sizes, self.count) else {
            return Outcome::PastCapacity;
        };
        let tensors = BTreeMap::from_iter(self.all_operands().map(|operand| {
            let matrix = Matrix {
                extents: operand.seen,
                elements: operand
                    .places()
                    .map(|place| operand.parent[place])
                    .collect(),
            };
            (operand.name, Rc::new(RefCell::new(matrix)))
        }));
        let launch = Launch {
            body: case.model,
            sizes,
            tensors: tensors.clone(),
            tile: case.tile.unwrap_or([1, case.y.line.unwrap_or(1)]),
            workgroup_size: case.tile.map_or(1, |_| case.workgroup),
            subgroup_size,
        };
        let faults = launch.run();
        if !faults.first.is_empty() {
            return Outcome::Fault(faults);
        }
        let parents = self.all_operands().map(|operand| {
            let mut parent = operand.parent.clone();
            for (place, element) in operand.places().zip(tensors[operand.name].take().elements) {
                parent[place] = element;
            }
            (operand.name, parent)
        });
        Outcome::Values(parents.collect())
    }
}
