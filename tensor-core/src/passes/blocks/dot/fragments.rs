//! `dot` of `f16` on the target's matrix fragments.
//!
//! Panels of both factors go through shared memory, each the way round that it is read in. The sums
//! come back through shared memory too, one square of every subgroup at a time.

use super::squares::{PADDING, Squares};
use super::{Product, Stage, arrange};
use crate::element::ElementType::F32;
use crate::ir::{BinaryOp, Builtin, FragmentAccess, FragmentRole, Op, Stmt, Type, Value, Variable};
use crate::passes::blocks::emitter::Emitter;
use crate::passes::blocks::layout::Layout;
use crate::passes::blocks::scratch::Area;
use crate::passes::blocks::staging::Panel;
use crate::passes::blocks::strips::Array;

const SUMS: Type = Type::Fragment(FragmentRole::Accumulator);

/// The strides of a panel of `sizes`, with `padding` elements after each line along `along`.
fn strides(sizes: [u32; 2], along: usize, padding: u32) -> [u32; 2] {
    let mut strides = [sizes[along] + padding; 2];
    strides[along] = 1;
    strides
}

impl Emitter<'_> {
    pub(super) fn dot_on_fragments(&mut self, product: Product, squares: Squares) {
        let resident = self.dots.resident.in_place.get(&product.result).copied();
        let sums = match resident {
            Some(variable) => self.fragments_of(variable, squares),
            None => self.new_fragments(squares),
        };
        if resident.is_none() {
            self.zero_fragments(&sums);
        }
        let stage = Stage {
            area: Area::Factors,
            window: squares.window(),
            windows: [1, 1],
            depth: squares.depth,
            offsets: [0, squares.panel_len(0)],
            strides: [0, 1].map(|side| {
                let sizes = arrange(side, squares.window()[side], squares.depth);
                strides(sizes, self.staged_along(product.factors[side]), PADDING / 2)
            }),
            len: squares.panel_len(0) + squares.panel_len(1),
        };
        let first = [self.ir.u32(0); 2];
        self.for_each_panel(product, &stage, first, &mut |this| {
            this.repeat(squares.depth / squares.side, false, &mut |this, step| {
                this.multiply_fragments(squares, &stage, &sums, step)
            });
        });
        let fate = if resident.is_some() {
            "the sums stay in fragments"
        } else {
            let array = self.hold(product.result);
            let layout = self.layout(product.result);
            self.unload_fragments(squares, &sums, layout, &array);
            if let Some(addend) = product.addend {
                self.add_to(&array, layout, addend);
            }
            "the sums go back through shared memory, since they aren't only added to a variable"
        };
        let Squares {
            side,
            counts: [rows, columns],
            depth,
            ..
        } = squares;
        self.note(format!(
            "`dot` uses {rows} x {columns} fragments of {side} x {side} in each subgroup, with one stage of {depth} steps; {fate}"
        ));
    }

    fn new_fragments(&mut self, squares: Squares) -> Vec<Variable> {
        self.ir.program.fragment_size = Some(squares.side);
        Vec::from_iter((0..squares.count()).map(|_| self.ir.variable("sum", SUMS, &[])))
    }

    /// The fragments that stand for a variable, row by row.
    pub fn fragments_of(&mut self, variable: Variable, squares: Squares) -> Vec<Variable> {
        if !self.fragments.contains_key(&variable) {
            let fragments = self.new_fragments(squares);
            self.fragments.insert(variable, fragments);
        }
        self.fragments[&variable].clone()
    }

    pub fn zero_fragments(&mut self, sums: &[Variable]) {
        let zeros = self.ir.constant(SUMS, 0);
        sums.iter().for_each(|&sum| self.ir.set(sum, zeros));
    }

    /// This subgroup's row and column in the grid.
    fn subgroup_place(&mut self, squares: Squares) -> [Value; 2] {
        let below = squares.grid[0] * squares.grid[1];
        let subgroup = self.ir.builtin(Builtin::SubgroupId { below });
        [BinaryOp::Div, BinaryOp::Rem]
            .map(|op| self.ir.with_constant(op, subgroup, squares.grid[1]))
    }

    /// The fragment that lies `shift` elements past the square at `place`, in a panel of `strides`.
    fn fragment_at(
        &mut self,
        area: Area,
        side: u32,
        strides: [u32; 2],
        place: [Value; 2],
        shift: u32,
    ) -> FragmentAccess {
        let memory = self.memory(area);
        let stride = strides[0].max(strides[1]);
        let column = self
            .ir
            .with_constant(BinaryOp::Mul, place[1], side * strides[1]);
        let offset = self.ir.scaled_add(place[0], side * strides[0], column);
        let room = self.ir.program[memory].dims[0] - shift - stride * (side - 1) - side;
        let fits = self.ir.with_constant(BinaryOp::Lt, offset, room + 1);
        let offset = self.ir.or_zero(fits, offset);
        FragmentAccess {
            memory,
            offset: self.ir.with_constant(BinaryOp::Add, offset, shift),
            stride,
            transposed: strides[0] == 1,
            site: self.site,
        }
    }

    /// Adds the products of one fragment's depth of the panels.
    fn multiply_fragments(
        &mut self,
        squares: Squares,
        stage: &Stage,
        sums: &[Variable],
        step: Value,
    ) {
        let own = self.subgroup_place(squares);
        let [lefts, rights] = [(0, FragmentRole::A), (1, FragmentRole::B)].map(|(side, role)| {
            let strides = stage.strides[side];
            let place = arrange(side, own[side], step);
            let factors = (0..squares.counts[side]).map(|round| {
                let shift = stage.offsets[side] + round * squares.round()[side] * strides[side];
                let access = self.fragment_at(Area::Factors, squares.side, strides, place, shift);
                let result = self.ir.fresh(Type::Fragment(role));
                self.ir.push(Stmt::FragmentLoad { result, access });
                result
            });
            Vec::from_iter(factors)
        });
        for (row, left) in sums.chunks(rights.len()).zip(lefts) {
            for (&sum, &right) in row.iter().zip(&rights) {
                let old = self.ir.get(sum);
                let new = self.ir.op(Op::MulAdd(left, right, old), SUMS);
                self.ir.set(sum, new);
            }
        }
    }

    /// Gives each invocation its elements of the sums, as `layout` deals them.
    pub fn unload_fragments(
        &mut self,
        squares: Squares,
        sums: &[Variable],
        layout: Layout,
        array: &Array,
    ) {
        let sizes = squares.round();
        let strides = strides(sizes, 1, PADDING / 4);
        self.reserve(Area::Sums, sizes[0] * strides[0], F32);
        for (number, &sum) in (0..).zip(sums) {
            let origin = [
                number / squares.counts[1] * sizes[0],
                number % squares.counts[1] * sizes[1],
            ];
            let panel = Panel {
                area: Area::Sums,
                origin: origin.map(|start| self.ir.u32(start)),
                sizes,
                offset: 0,
                strides,
                zeros_past: None,
            };
            self.barrier();
            let own = self.subgroup_place(squares);
            let access = self.fragment_at(Area::Sums, squares.side, strides, own, 0);
            let value = self.ir.get(sum);
            self.ir.push(Stmt::FragmentStore { access, value });
            self.barrier();
            let [rows, columns] =
                [0, 1].map(|axis| layout.0[axis].slots_within(origin[axis], sizes[axis]));
            let run = layout.0[1].run;
            for row in rows {
                for column in columns.clone().step_by(run as usize) {
                    let slot = [row, column].map(|slot| self.ir.u32(slot));
                    let strip = self.strip(layout, slot);
                    let (place, is_inside) = self.place_in(panel, strip);
                    self.when(is_inside, |this| {
                        let index = this.index_in(panel, place);
                        let index = this.ir.with_constant(BinaryOp::Div, index, run);
                        let found = this.take(Area::Sums, index, run, F32);
                        this.write_strip(array, strip, &found);
                    });
                }
            }
        }
    }

    fn add_to(&mut self, array: &Array, layout: Layout, addend: Value) {
        self.for_each_strip(layout, None, &mut |this, strip| {
            let terms = this
                .read_strip(array, strip)
                .into_iter()
                .zip(this.elements(addend, strip));
            let totals =
                Vec::from_iter(terms.map(|(own, other)| this.ir.binary(BinaryOp::Add, other, own)));
            this.write_strip(array, strip, &totals);
        });
    }
}
