//! What a routine is given: its inputs, its output, and the lanes to work on.

use std::ops::Range;

use pulp::Arch;

use crate::backend::native::buffer::Window;
use crate::backend::native::instructions::vectorized;
use crate::backend::native::mask::Mask;
use crate::backend::native::steps::{Operand, Output};
use crate::backend::native::vector::{LANES, Vector, array_of};
use crate::ir::Memory;

#[derive(Default)]
pub struct Frame {
    /// Its rows, and the lanes in each.
    pub lens: [usize; 2],
    /// The vectors in a row.
    pub width: usize,
    /// Outside these rows and vectors no lane is active, so nothing is computed there.
    rows: Range<usize>,
    columns: Range<usize>,
    pub active: Mask,
    /// Whether every lane is active.
    pub is_whole: bool,
}

impl Frame {
    #[inline]
    pub fn resize(&mut self, lens: [usize; 2]) {
        self.lens = lens;
        self.width = lens[1].div_ceil(LANES);
        self.rows = 0..lens[0];
        self.columns = 0..self.width;
    }

    /// Draws the bounds around the active lanes.
    pub fn narrow(&mut self) {
        let span = self.active.span();
        match self.lens[0] {
            1 => self.columns = span,
            _ => self.rows = span.start / self.width..span.end.div_ceil(self.width),
        }
    }

    /// Gives the active lanes of a row's vector.
    #[inline(always)]
    pub fn lanes(&self) -> impl Fn(usize, usize) -> u16 + Copy {
        let (words, width) = (self.active.words(), self.width);
        #[inline(always)]
        move |row, column| words[row * width + column]
    }
}

/// A register, and the memory that is read in its place.
pub type Loan<'a> = (usize, &'a [Vector]);

/// The registers, with a gap where the output is.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub operands: &'a [Operand],
    pub starts: &'a [usize],
    pub loans: &'a [Loan<'a>],
    pub before: &'a [Vector],
    pub gap: usize,
    pub after: &'a [Vector],
}

/// An input's vectors, and whatever follows them.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    pub vectors: &'a [Vector],
    pub down: usize,
    pub across: usize,
}

impl<'a> Source<'a> {
    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> &'a Vector {
        &self.vectors[row * self.down + column * self.across]
    }

    /// The value of a scalar.
    #[inline(always)]
    pub fn scalar(self) -> usize {
        self.vectors[0].0[0] as usize
    }
}

pub struct Task<'a> {
    pub arch: Arch,
    pub frame: &'a Frame,
    memories: &'a [Window<'a>],
    inputs: Inputs<'a>,
    pub out: &'a mut [Vector],
    /// The distances between the output's rows, and between its planes.
    pub pitch: usize,
    pub plane: usize,
    /// The part of the frame that the output has. Without an output, it is all that is active.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl<'a> Task<'a> {
    #[inline(always)]
    pub fn new(
        arch: Arch,
        frame: &'a Frame,
        memories: &'a [Window<'a>],
        inputs: Inputs<'a>,
        output: Option<&Output>,
        out: &'a mut [Vector],
    ) -> Self {
        let along = |all: &Range<usize>, step| {
            if step == Some(0) {
                0..1
            } else {
                all.start..all.end
            }
        };
        Self {
            arch,
            frame,
            memories,
            inputs,
            out,
            pitch: output.map_or(0, |output| output.first.down),
            plane: output.map_or(0, |output| output.len),
            rows: along(&frame.rows, output.map(|output| output.first.down)),
            columns: along(&frame.columns, output.map(|output| output.first.across)),
        }
    }

    #[inline(always)]
    pub fn input(&self, number: usize) -> Source<'a> {
        let inputs = self.inputs;
        let operand = inputs.operands[number];
        let start = inputs.starts[operand.register] + operand.offset;
        let loan = inputs.loans.iter().find(|loan| loan.0 == operand.register);
        Source {
            vectors: match (loan, start.checked_sub(inputs.before.len() + inputs.gap)) {
                (Some(loan), _) => loan.1,
                (None, Some(start)) => &inputs.after[start..],
                (None, None) => &inputs.before[start..],
            },
            down: operand.down,
            across: operand.across,
        }
    }

    /// `N` inputs, from number `first` on.
    #[inline(always)]
    pub fn inputs<const N: usize>(&self, first: usize) -> [Source<'a>; N] {
        array_of(
            Source::default(),
            #[inline(always)]
            |number| self.input(first + number),
        )
    }

    #[inline(always)]
    pub fn window(&self, memory: Memory) -> Window<'a> {
        self.memories[memory.index()]
    }

    /// Calls `work` with the output from each vector's place on, and with that row and column.
    #[inline(always)]
    pub fn for_each(&mut self, mut work: impl FnMut(Arch, &mut [Vector], usize, usize)) {
        let (rows, columns) = (
            self.rows.start..self.rows.end,
            self.columns.start..self.columns.end,
        );
        let (out, pitch) = (&mut *self.out, self.pitch);
        vectorized(
            self.arch,
            #[inline(always)]
            move |arch| {
                for row in rows {
                    for column in columns.clone() {
                        let rest = out.get_mut(row * pitch + column..).unwrap_or_default();
                        work(arch, rest, row, column);
                    }
                }
            },
        )
    }

    /// Makes each vector of the output from its row and column.
    #[inline(always)]
    pub fn fill(&mut self, make: impl Fn(Arch, usize, usize) -> Vector) {
        let (rows, columns) = (
            self.rows.start..self.rows.end,
            self.columns.start..self.columns.end,
        );
        let (out, pitch) = (&mut *self.out, self.pitch);
        vectorized(
            self.arch,
            #[inline(always)]
            move |arch| {
                for row in rows {
                    let line = &mut out[row * pitch..][..columns.end];
                    for column in columns.clone() {
                        line[column] = make(arch, row, column);
                    }
                }
            },
        )
    }

    /// Makes each lane of the output from that lane of each input.
    #[inline(always)]
    pub fn map<const N: usize>(&mut self, function: impl Fn([u32; N]) -> u32) {
        let sources = self.inputs::<N>(0);
        self.fill(
            #[inline(always)]
            move |_, row, column| {
                let vectors = vectors_at(&sources, row, column);
                Vector::from_fn(
                    #[inline(always)]
                    |lane| function(lanes_at(&vectors, lane)),
                )
            },
        )
    }

    /// Clears the bits of the frame's lanes whose first input is not above `floor`.
    pub fn keep_above(mut self, floor: u32, words: &mut [u16]) {
        let (source, width) = (self.input(0), self.frame.width);
        (self.rows, self.columns) = (self.frame.rows.clone(), self.frame.columns.clone());
        self.for_each(
            #[inline(always)]
            move |arch, _, row, column| {
                let vector = source.at(row, column);
                let is_above = Vector::from_fn(
                    #[inline(always)]
                    |lane| (vector.0[lane] > floor).into(),
                );
                let kept = if floor == 0 { vector } else { &is_above };
                words[row * width + column] &= kept.truth(arch);
            },
        )
    }
}

#[inline(always)]
pub fn vectors_at<'a, const N: usize>(
    sources: &[Source<'a>; N],
    row: usize,
    column: usize,
) -> [&'a Vector; N] {
    array_of(
        &Vector::ZERO,
        #[inline(always)]
        |number| sources[number].at(row, column),
    )
}

#[inline(always)]
pub fn lanes_at<const N: usize>(vectors: &[&Vector; N], lane: usize) -> [u32; N] {
    array_of(
        0,
        #[inline(always)]
        |number| vectors[number].0[lane],
    )
}
