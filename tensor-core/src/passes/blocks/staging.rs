//! Copies a window of a block to shared memory, where any invocation can read it.

use super::emitter::Emitter;
use super::layout::LONGEST_RUN;
use super::placement::Placement;
use super::scratch::Area;
use super::strips::Strip;
use crate::ir::{BinaryOp, BlockOp, Value, Variable};

/// A window of a block, and its place in shared memory.
#[derive(Clone, Copy)]
pub struct Panel {
    pub area: Area,
    /// Its first row and column. Each is a multiple of the size.
    pub origin: [Value; 2],
    pub sizes: [u32; 2],
    pub offset: u32,
    pub strides: [u32; 2],
    /// An axis, and the length past which the panel must hold zeros.
    pub zeros_past: Option<(usize, Value)>,
}

type Share<'s, E> = &'s mut dyn FnMut(&mut E, Strip, [Value; 2], Option<Variable>);

impl Panel {
    fn transposed(self) -> Self {
        Self {
            origin: [self.origin[1], self.origin[0]],
            sizes: [self.sizes[1], self.sizes[0]],
            strides: [self.strides[1], self.strides[0]],
            zeros_past: self.zeros_past.map(|(axis, len)| (1 - axis, len)),
            ..self
        }
    }
}

impl Emitter<'_> {
    /// The block that `block` is a pending transposition of, if it is one.
    fn untransposed(&self, block: Value) -> Option<Value> {
        match self.placements.deferred(block)?.op {
            BlockOp::Transpose { input, .. } => Some(input),
            _ => None,
        }
    }

    /// Whether staging writes all of every window within the first `reach` rows and columns.
    pub fn stages_all(&self, block: Value, reach: [u32; 2]) -> bool {
        if let Some(input) = self.untransposed(block) {
            return self.stages_all(input, [reach[1], reach[0]]);
        }
        let mut axes = self.layout(block).0.into_iter().zip(reach);
        self.placements.of(block) == Placement::Anywhere
            || axes.all(|(deal, reach)| deal.covered_by(deal.slots) >= reach)
    }

    /// The axis along which staging writes a block's neighbouring elements together.
    pub fn staged_along(&self, block: Value) -> usize {
        match self.untransposed(block) {
            Some(input) => 1 - self.staged_along(input),
            None if self.placements.of(block) == Placement::Anywhere => {
                self.placements.grain(block).map_or(1, |grain| grain.0)
            }
            None => 1,
        }
    }

    /// The same block and panel, without pending transpositions.
    fn upright(&self, block: Value, panel: Panel) -> (Value, Panel) {
        match self.untransposed(block) {
            Some(input) => self.upright(input, panel.transposed()),
            None => (block, panel),
        }
    }

    /// `loaded` is what [`Self::load_shares`] has filled for this panel, if it has.
    pub fn stage(&mut self, block: Value, panel: Panel, loaded: Option<&[Variable]>) {
        let (block, panel) = self.upright(block, panel);
        if self.placements.of(block) == Placement::Anywhere {
            return self.for_each_share(
                block,
                panel,
                loaded,
                &mut |this, strip, place, variable| {
                    let elements = match variable.map(|variable| this.ir.get(variable)) {
                        Some(line) => this.ir.split(line),
                        None => this.elements(block, strip),
                    };
                    this.stage_strip(elements, panel, strip, place)
                },
            );
        }
        let layout = self.layout(block);
        let is_owner = self.is_owner(layout);
        self.for_each_strip(layout, None, &mut |this, strip| {
            // A piece lies in the window or out of it as a whole.
            let width = strip.width.min(1 << panel.sizes[1].trailing_zeros());
            for piece in this.pieces(strip, width) {
                let (place, is_inside) = this.place_in(panel, piece);
                let is_mine = this.ir.and(is_owner, is_inside);
                this.when(is_mine, |this| {
                    let elements = this.elements(block, piece);
                    this.stage_strip(elements, panel, piece, place)
                });
            }
        });
    }

    /// The row and column of a strip within a window, and whether it lies there.
    pub fn place_in(&mut self, panel: Panel, strip: Strip) -> ([Value; 2], Value) {
        let place = [0, 1].map(|axis| {
            self.ir
                .binary(BinaryOp::Sub, strip.position[axis], panel.origin[axis])
        });
        let [row, column] = [0, 1].map(|axis| {
            self.ir
                .with_constant(BinaryOp::Lt, place[axis], panel.sizes[axis])
        });
        (place, self.ir.and(row, column))
    }

    /// How many strips of a panel each invocation stages, and their width, for a block that anyone
    /// can compute.
    pub fn shares_of(&self, block: Value, panel: Panel) -> (u32, u32) {
        let (block, panel) = self.upright(block, panel);
        let (along, aligned) = self.placements.grain(block).unwrap_or((1, 1));
        // Fragments' factors stay narrow, so more of them fit one access.
        let longest = if panel.area == Area::Factors {
            2 * LONGEST_RUN
        } else {
            LONGEST_RUN
        };
        let width = aligned
            .min(longest)
            .min(1 << panel.sizes[along].trailing_zeros());
        let strips = panel.sizes[0] * panel.sizes[1] / width;
        (strips.div_ceil(self.invocations()), width)
    }

    /// Puts this invocation's strips of a panel into `variables`.
    pub fn load_shares(&mut self, block: Value, panel: Panel, variables: &[Variable]) {
        let (block, panel) = self.upright(block, panel);
        self.for_each_share(
            block,
            panel,
            Some(variables),
            &mut |this, strip, _, variable| {
                let elements = this.elements(block, strip);
                let line = this.line(&elements);
                variable
                    .into_iter()
                    .for_each(|variable| this.ir.set(variable, line));
            },
        );
    }

    /// Shares the window out so that neighbouring invocations read neighbouring addresses. `share`
    /// is given a strip, its place in the window, and its own of the `variables`.
    fn for_each_share(
        &mut self,
        block: Value,
        panel: Panel,
        variables: Option<&[Variable]>,
        share: Share<'_, Self>,
    ) {
        let along = self.staged_along(block);
        let (turns, width) = self.shares_of(block, panel);
        let in_line = panel.sizes[along] / width;
        let strips = in_line * panel.sizes[1 - along];
        let invocations = self.invocations();
        // Loads that are laid out overlap, but each takes a register beside the sums.
        let unroll = variables.is_some() || self.unrolls(8 * turns * width.min(LONGEST_RUN));
        let mut variables = variables.into_iter().flatten().copied();
        self.repeat(turns, unroll, &mut |this, turn| {
            let id = this.id();
            let number = this.ir.scaled_add(turn, invocations, id);
            let mut place = [this.ir.with_constant(BinaryOp::Div, number, in_line); 2];
            let within = this.ir.with_constant(BinaryOp::Rem, number, in_line);
            place[along] = this.ir.with_constant(BinaryOp::Mul, within, width);
            let strip = Strip {
                position: [0, 1].map(|axis| {
                    this.ir
                        .binary(BinaryOp::Add, panel.origin[axis], place[axis])
                }),
                slot: place,
                along,
                width,
            };
            let has_strip = this.ir.with_constant(BinaryOp::Lt, number, strips);
            let variable = variables.next();
            this.when(has_strip, |this| share(this, strip, place, variable));
        });
    }

    fn stage_strip(
        &mut self,
        mut elements: Vec<Value>,
        panel: Panel,
        strip: Strip,
        place: [Value; 2],
    ) {
        if let Some((axis, len)) = panel.zeros_past {
            self.zero_past(&mut elements, strip, axis, len);
        }
        let stride = panel.strides[strip.along];
        let others = panel.offset | panel.strides[1 - strip.along];
        let width = if stride == 1 && others.is_multiple_of(strip.width) {
            strip.width
        } else {
            1
        };
        let first = self.index_in(panel, place);
        let first = self.ir.with_constant(BinaryOp::Div, first, width);
        let always = self.ir.bool(true);
        for (number, run) in (0..).zip(elements.chunks(width as usize)) {
            let index = self.ir.with_constant(BinaryOp::Add, first, number * stride);
            self.put(panel.area, index, run, always);
        }
    }

    /// Replaces those of a strip's elements that lie past `len` along `axis`.
    pub fn zero_past(&mut self, elements: &mut [Value], strip: Strip, axis: usize, len: Value) {
        for (lane, element) in self.pieces(strip, 1).into_iter().zip(elements) {
            let exists = self.ir.binary(BinaryOp::Lt, lane.position[axis], len);
            *element = self.ir.or_zero(exists, *element);
        }
    }

    pub fn index_in(&mut self, panel: Panel, place: [Value; 2]) -> Value {
        let offset = self.ir.u32(panel.offset);
        let in_row = self.ir.scaled_add(place[1], panel.strides[1], offset);
        self.ir.scaled_add(place[0], panel.strides[0], in_row)
    }

    /// Transposes a block that has a layout, in as many windows as shared memory needs.
    pub fn transpose(&mut self, result: Value, input: Value) {
        let element = self.source[input].ty.element();
        let whole = self.sizes(input);
        let mut sizes = whole;
        // An odd stride spreads a column over the banks.
        while sizes[0] * (sizes[1] | 1) > self.capacity(element) && sizes != [1, 1] {
            let longer = usize::from(sizes[1] > sizes[0]);
            sizes[longer] = sizes[longer].div_ceil(2);
        }
        self.reserve(Area::Words, sizes[0] * (sizes[1] | 1), element);
        let windows = [0, 1].map(|axis| whole[axis].div_ceil(sizes[axis]));
        let count = windows[0] * windows[1];
        self.note(format!(
            "`transpose` goes through shared memory, in {}",
            parts(count)
        ));
        let array = self.hold(result);
        self.repeat(count, false, &mut |this, number| {
            let window = [BinaryOp::Div, BinaryOp::Rem]
                .map(|op| this.ir.with_constant(op, number, windows[1]));
            let panel = Panel {
                area: Area::Words,
                origin: [0, 1].map(|axis| {
                    this.ir
                        .with_constant(BinaryOp::Mul, window[axis], sizes[axis])
                }),
                sizes,
                offset: 0,
                strides: [sizes[1] | 1, 1],
                zeros_past: None,
            };
            this.barrier();
            this.stage(input, panel, None);
            this.barrier();
            let panel = panel.transposed();
            let bounds = this.sizes(result).map(|size| this.ir.u32(size));
            this.for_each_strip(this.layout(result), None, &mut |this, strip| {
                for lane in this.pieces(strip, 1) {
                    let (place, is_inside) = this.place_in(panel, lane);
                    let is_staged = this.is_within(lane, bounds);
                    let is_here = this.ir.and(is_inside, is_staged);
                    this.when(is_here, |this| {
                        let index = this.index_in(panel, place);
                        let found = this.take(Area::Words, index, 1, element);
                        this.write_strip(&array, lane, &found);
                    });
                }
            });
        });
    }
}

pub fn parts(count: u32) -> String {
    match count {
        1 => "one part".to_owned(),
        _ => format!("{count} parts"),
    }
}
