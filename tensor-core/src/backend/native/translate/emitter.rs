//! Collects steps, and gives their outputs registers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::backend::native::routines::words::{self, Lanewise};
use crate::backend::native::steps::{Action, Leaf, Operand, Output, Register, Spread, Step};
use crate::backend::native::vector::LANES;
use crate::ir::{BinaryOp, Type};

/// A value's operands: one for 32 bits, two for 64, and one for each row of a fragment.
pub type Planes = SmallVec<[Operand; 2]>;

/// The most that a frame holds.
#[derive(Clone, Copy)]
pub struct Shape {
    pub rows: usize,
    /// The vectors in a row.
    pub width: usize,
    /// That of a value which differs in every lane.
    pub spread: Spread,
}

impl Shape {
    pub fn of_block(sizes: [u32; 2]) -> Self {
        let [rows, columns] = sizes.map(|size| size as usize);
        Self {
            rows,
            width: columns.div_ceil(LANES),
            spread: Spread {
                rows: rows > 1,
                columns: columns > 1,
            },
        }
    }
}

pub struct Emitter {
    pub steps: Vec<Step>,
    pub registers: Vec<Register>,
    pub leaves: FxHashMap<Leaf, Operand>,
    pub shape: Shape,
    pub has_fma: bool,
}

impl Emitter {
    pub fn output(&mut self, spread: Spread, planes: usize) -> Output {
        let width = if spread.columns { self.shape.width } else { 1 };
        let len = width * if spread.rows { self.shape.rows } else { 1 };
        self.registers.push(Register {
            len: len.saturating_mul(planes),
            is_lasting: false,
        });
        let first = Operand {
            register: self.registers.len() - 1,
            offset: 0,
            down: if spread.rows { width } else { 0 },
            across: spread.columns.into(),
        };
        Output { first, len, planes }
    }

    /// Room that is never shared.
    pub fn lasting(&mut self, spread: Spread, planes: usize) -> Output {
        let output = self.output(spread, planes);
        self.registers[output.first.register].is_lasting = true;
        output
    }

    fn leaf(&mut self, leaf: Leaf, spread: Spread) -> Operand {
        let known = self.leaves.get(&leaf).copied();
        let operand = known.unwrap_or_else(|| self.lasting(spread, 1).first);
        *self.leaves.entry(leaf).or_insert(operand)
    }

    pub fn scalar(&mut self, leaf: Leaf) -> Operand {
        self.leaf(leaf, Spread::default())
    }

    pub fn constant(&mut self, bits: u32) -> Operand {
        self.scalar(Leaf::Constant(bits))
    }

    /// Each lane's row, and its column.
    pub fn positions(&mut self) -> [Operand; 2] {
        let Shape {
            rows,
            width,
            spread,
        } = self.shape;
        let axes = [
            (Leaf::Rows(rows), spread.rows, false),
            (Leaf::Columns(width), false, spread.columns),
        ];
        axes.map(|(leaf, rows, columns)| match rows || columns {
            true => self.leaf(leaf, Spread { rows, columns }),
            false => self.constant(0),
        })
    }

    pub fn push(&mut self, action: Action, inputs: &[Operand], output: Option<Output>) {
        self.push_with(action, inputs, output, Default::default());
    }

    pub fn push_with(
        &mut self,
        action: Action,
        inputs: &[Operand],
        output: Option<Output>,
        bodies: [Vec<Step>; 2],
    ) {
        self.steps.push(Step {
            action,
            inputs: inputs.into(),
            output,
            bodies,
        });
    }

    /// Appends a step with a new output.
    pub fn produce(
        &mut self,
        action: Action,
        inputs: &[Operand],
        spread: Spread,
        planes: usize,
    ) -> Planes {
        let output = self.output(spread, planes);
        self.push(action, inputs, Some(output));
        (0..planes).map(|plane| output.plane(plane)).collect()
    }

    pub fn compute(&mut self, function: Lanewise, inputs: &[Operand]) -> Operand {
        let action = match inputs.iter().all(|input| input.is_uniform()) {
            true => Action::Scalar(function.scalar),
            false => Action::Compute(function.routine),
        };
        self.produce(action, inputs, spread_of(inputs), 1)[0]
    }

    /// `function` of `input`, if there is one.
    pub fn convert(&mut self, function: Option<Lanewise>, input: Operand) -> Operand {
        function.map_or(input, |function| self.compute(function, &[input]))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        self.compute(words::binary(op, Type::U32), &[a, b])
    }

    pub fn with_constant(&mut self, op: BinaryOp, a: Operand, bits: u32) -> Operand {
        let b = self.constant(bits);
        self.binary(op, a, b)
    }

    /// Both planes of a number, of which a 32-bit one's second is zeros.
    pub fn halves(&mut self, planes: &[Operand]) -> [Operand; 2] {
        let high = planes.get(1).copied();
        [planes[0], high.unwrap_or_else(|| self.constant(0))]
    }
}

/// That of a pure function of `inputs`.
pub fn spread_of(inputs: &[Operand]) -> Spread {
    let spreads = inputs.iter().map(|input| input.spread());
    spreads.fold(Spread::default(), |all, own| all | own)
}

pub fn planes_of(ty: Type) -> usize {
    match ty {
        Type::Fragment(_) => LANES,
        _ => ty.element().words(),
    }
}
