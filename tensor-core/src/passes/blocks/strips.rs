//! Goes through the elements that an invocation holds, and keeps them in its arrays.

use smallvec::SmallVec;

use super::emitter::Emitter;
use super::layout::{Deal, Layout};
use crate::ir::{Address, Axes, BinaryOp, Count, Item, Run, Stmt, Type, Value, Variable};

/// Neighbouring elements along one axis. The first's position there is a multiple of `width`.
#[derive(Clone, Copy)]
pub struct Strip {
    /// The row and the column of the first, within the block.
    pub position: [Value; 2],
    /// Where this invocation holds the first. A block that is computed anywhere has no use for it.
    pub slot: [Value; 2],
    pub along: usize,
    pub width: u32,
}

/// An invocation's elements of one block: the last two axes of a variable.
#[derive(Clone)]
pub struct Array {
    variable: Variable,
    /// Which block it is, in an array of them.
    outer: SmallVec<[Value; 2]>,
    guard: Value,
}

impl Array {
    pub fn variable(&self) -> Variable {
        self.variable
    }
}

impl Strip {
    pub fn transposed(self) -> Self {
        Self {
            position: [self.position[1], self.position[0]],
            slot: [self.slot[1], self.slot[0]],
            along: 1 - self.along,
            width: self.width,
        }
    }
}

type Turn<'t, E, Given> = &'t mut dyn FnMut(&mut E, Given);

impl Emitter<'_> {
    /// Whether `count` elements are few enough for registers, and the code has room for them.
    pub fn unrolls(&self, count: u32) -> bool {
        count <= self.limits.registers && self.ir.size() <= self.limits.statements
    }

    /// Gives `turn` each number below `count`.
    pub fn repeat(&mut self, count: u32, unroll: bool, turn: Turn<'_, Self, Value>) {
        if !unroll && count > 1 {
            let trips = self.ir.u32(count);
            return self.count_to(trips, turn);
        }
        for number in 0..count {
            let number = self.ir.u32(number);
            turn(self, number);
        }
    }

    pub fn count_to(&mut self, trips: Value, turn: Turn<'_, Self, Value>) {
        if self.ir.program.constant(trips) == Some(1) {
            return self.repeat(1, true, turn);
        }
        let counter = self.ir.fresh(Type::U32);
        self.ir.open();
        turn(self, counter);
        let body = self.ir.close();
        let label = self.ir.label();
        self.ir.push(Stmt::Loop {
            label,
            site: self.site,
            count: Some(Count { counter, trips }),
            body,
        });
    }

    /// As a rolled [`repeat`](Self::repeat), where each number covers `step` positions, of which
    /// only the first `len` matter.
    pub fn repeat_within(
        &mut self,
        count: u32,
        step: u32,
        len: Value,
        turn: Turn<'_, Self, Value>,
    ) {
        if count == 1 {
            return self.repeat(1, true, turn);
        }
        let needed = self.ir.with_constant(BinaryOp::DivCeil, len, step);
        let trips = self.ir.with_constant(BinaryOp::Min, needed, count);
        self.count_to(trips, turn);
    }

    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        match self.ir.program.constant(condition) {
            Some(0) => {}
            Some(_) => then(self),
            None => {
                self.ir.open();
                then(self);
                let then = self.ir.close();
                self.ir.push(Stmt::If {
                    condition,
                    then,
                    otherwise: Vec::new(),
                });
            }
        }
    }

    /// This invocation's place along one axis of the grid.
    pub fn coordinate(&mut self, deal: Deal) -> Value {
        let id = self.id();
        let above = self.ir.with_constant(BinaryOp::Div, id, deal.pitch);
        self.ir
            .with_constant(BinaryOp::Rem, above, deal.invocations)
    }

    /// The position that this invocation holds in `slot`.
    pub fn position(&mut self, deal: Deal, slot: Value) -> Value {
        if deal.is_replicated() {
            return self.ir.u32(0);
        }
        let round = self.ir.with_constant(BinaryOp::Div, slot, deal.run);
        let lane = self.ir.with_constant(BinaryOp::Rem, slot, deal.run);
        let lane = self.ir.with_constant(BinaryOp::Mul, lane, deal.gap);
        let offset = self.ir.scaled_add(round, deal.covered_by(deal.run), lane);
        let coordinate = self.coordinate(deal);
        let [above, within] = [BinaryOp::Div, BinaryOp::Rem]
            .map(|op| self.ir.with_constant(op, coordinate, deal.gap));
        let first = self.ir.scaled_add(above, deal.gap * deal.run, within);
        self.ir.binary(BinaryOp::Add, first, offset)
    }

    /// The run along a row that starts at `slot`.
    pub fn strip(&mut self, layout: Layout, slot: [Value; 2]) -> Strip {
        Strip {
            position: [0, 1].map(|axis| self.position(layout.0[axis], slot[axis])),
            slot,
            along: 1,
            width: layout.0[1].run,
        }
    }

    /// Gives `turn` all that this invocation holds. A loop may leave out what lies past `lens`.
    pub fn for_each_strip(
        &mut self,
        layout: Layout,
        lens: Option<[Value; 2]>,
        turn: Turn<'_, Self, Strip>,
    ) {
        let unroll = self.unrolls(layout.count());
        if !unroll {
            self.note(format!(
                "each invocation loops over its {} elements of a block, since laying them out would take too many registers or too much code",
                layout.count()
            ));
        }
        let runs = |this: &mut Self, axis: usize, turn: Turn<'_, Self, Value>| {
            let deal = layout.0[axis];
            let count = deal.slots / deal.run;
            match lens.filter(|_| !unroll) {
                Some(lens) => {
                    this.repeat_within(count, deal.covered_by(deal.run), lens[axis], turn)
                }
                None => this.repeat(count, unroll, turn),
            }
        };
        let [rows, columns] = layout.0;
        runs(self, 0, &mut |this, round| {
            this.repeat(rows.run, unroll, &mut |this, lane| {
                let row = this.ir.scaled_add(round, rows.run, lane);
                runs(this, 1, &mut |this, round| {
                    let column = this.ir.with_constant(BinaryOp::Mul, round, columns.run);
                    let strip = this.strip(layout, [row, column]);
                    turn(this, strip);
                });
            });
        });
    }

    /// `strip` cut into strips of `width`.
    pub fn pieces(&mut self, strip: Strip, width: u32) -> Vec<Strip> {
        let pieces = (0..strip.width / width).map(|number| {
            let mut piece = Strip { width, ..strip };
            for place in [&mut piece.position, &mut piece.slot] {
                let first = place[strip.along];
                place[strip.along] = self.ir.with_constant(BinaryOp::Add, first, number * width);
            }
            piece
        });
        pieces.collect()
    }

    /// Whether this invocation speaks for all who hold the same elements.
    pub fn is_owner(&mut self, layout: Layout) -> Value {
        let replicated = layout.0.into_iter().filter(|deal| deal.is_replicated());
        replicated.fold(self.ir.bool(true), |all, deal| {
            let coordinate = self.coordinate(deal);
            let is_first = self.ir.with_constant(BinaryOp::Eq, coordinate, 0);
            self.ir.and(all, is_first)
        })
    }

    /// Whether the strip's first element exists in a block of these lengths.
    pub fn is_within(&mut self, strip: Strip, lens: [Value; 2]) -> Value {
        self.are_below(strip.position, lens)
    }

    pub fn are_below(&mut self, position: [Value; 2], lens: [Value; 2]) -> Value {
        let [row, column] =
            [0, 1].map(|axis| self.ir.binary(BinaryOp::Lt, position[axis], lens[axis]));
        self.ir.and(row, column)
    }

    pub fn array(&mut self, variable: Variable) -> Array {
        Array {
            variable,
            outer: SmallVec::new(),
            guard: self.ir.bool(true),
        }
    }

    /// Makes the array of a held block.
    pub fn hold(&mut self, block: Value) -> Array {
        let info = &self.source[block];
        let ty = Type::Scalar(info.ty.element());
        let slots = self.layout(block).slots();
        let variable = self.ir.variable(info.name.unwrap_or("block"), ty, &slots);
        let array = self.array(variable);
        self.held.insert(block, array.clone());
        array
    }

    /// The array of a block in one of the source's variables.
    pub fn array_in(&mut self, item: &Item) -> Array {
        let mut outer = SmallVec::new();
        if let Address::Axes(axes) = &item.address {
            outer.extend(axes.indices.iter().map(|&index| self.scalar(index)));
        }
        Array {
            variable: item.variable,
            outer,
            guard: self.scalar(item.guard),
        }
    }

    fn item(&mut self, array: &Array, slot: [Value; 2]) -> Item {
        let mut indices = array.outer.clone();
        let mut guard = array.guard;
        for index in slot {
            let len = self.ir.program[array.variable].dims[indices.len()];
            let is_inside = self.ir.with_constant(BinaryOp::Lt, index, len);
            guard = self.ir.and(guard, is_inside);
            indices.push(index);
        }
        Item {
            variable: array.variable,
            address: Address::Axes(Axes {
                indices,
                run: Run::SINGLE,
                lane: None,
            }),
            guard,
        }
    }

    pub fn read(&mut self, array: &Array, slot: [Value; 2]) -> Value {
        let item = self.item(array, slot);
        self.ir.get_item(item)
    }

    pub fn write(&mut self, array: &Array, slot: [Value; 2], value: Value) {
        let item = self.item(array, slot);
        self.ir.push(Stmt::Set { item, value });
    }

    pub fn read_strip(&mut self, array: &Array, strip: Strip) -> Vec<Value> {
        let lanes = self.pieces(strip, 1).into_iter();
        lanes.map(|lane| self.read(array, lane.slot)).collect()
    }

    pub fn write_strip(&mut self, array: &Array, strip: Strip, elements: &[Value]) {
        for (lane, &element) in self.pieces(strip, 1).into_iter().zip(elements) {
            self.write(array, lane.slot, element);
        }
    }
}
