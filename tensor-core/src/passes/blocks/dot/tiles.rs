//! `dot` by multiply-adds on register tiles, which every target has.
//!
//! Each invocation keeps a tile of the result in registers. Panels of both factors go through
//! shared memory, a few steps of the summed axis at a time. A result that is too large for the
//! registers, or whose panels are too large for shared memory, is made one tile after another.

use super::squares::Obstacle;
use super::{Product, Stage, arrange};
use crate::element::ElementType::F32;
use crate::ir::{BinaryOp, Op, Type, Value};
use crate::passes::blocks::emitter::Emitter;
use crate::passes::blocks::layout::{LONGEST_RUN, Layout};
use crate::passes::blocks::scratch::Area;
use crate::passes::blocks::staging::parts;
use crate::passes::blocks::strips::{Array, Strip};

/// The most steps of the summed axis in one panel.
const DEEPEST_PANEL: u32 = 32;
/// The most sums in a tile that is only part of an invocation's.
const LARGEST_PART: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Tiling {
    layout: Layout,
    /// The slots of one tile. They divide the layout's, and are whole runs.
    tile: [u32; 2],
    /// The steps of the summed axis in one panel.
    depth: u32,
}

impl Tiling {
    fn choose(layout: Layout, depth: u32, registers: u32, capacity: u32) -> Self {
        let sides = layout.0.map(|deal| {
            let multiples = (deal.run..=deal.slots).step_by(deal.run as usize);
            Vec::from_iter(multiples.filter(|&side| deal.slots.is_multiple_of(side)))
        });
        let tiles = sides[0].iter();
        let tiles = tiles.flat_map(|&rows| sides[1].iter().map(move |&columns| [rows, columns]));
        let with = |tile| Self {
            layout,
            tile,
            depth: 1,
        };
        let most = if layout.count() <= registers {
            registers
        } else {
            registers.min(LARGEST_PART)
        };
        let fits = |own: &Self| own.tile[0] * own.tile[1] <= most && own.words() <= capacity;
        // The more sums a tile has for each value that it loads, the better.
        let worth = |own: &Self| (own.tile[0] * own.tile[1], own.tile[0].min(own.tile[1]));
        let best = tiles.map(with).filter(fits).max_by_key(worth);
        let best = best.unwrap_or(with(layout.0.map(|deal| deal.run)));
        let deepest = (capacity / best.words()).clamp(1, DEEPEST_PANEL);
        Self {
            depth: depth.min(1 << deepest.ilog2()),
            ..best
        }
    }

    /// The rows and columns of the result that one tile of every invocation covers.
    fn window(self) -> [u32; 2] {
        [0, 1].map(|axis| self.layout.0[axis].covered_by(self.tile[axis]))
    }

    /// The words from one step of each factor's panel to the next. Padding spreads them over the
    /// banks.
    fn strides(self) -> [u32; 2] {
        self.window()
            .map(|side| side.next_multiple_of(LONGEST_RUN) + LONGEST_RUN)
    }

    fn offsets(self) -> [u32; 2] {
        [0, self.depth * self.strides()[0]]
    }

    fn words(self) -> u32 {
        self.depth * self.strides().iter().sum::<u32>()
    }

    fn stage(self) -> Stage {
        Stage {
            area: Area::Words,
            window: self.window(),
            windows: [0, 1].map(|axis| self.layout.0[axis].slots / self.tile[axis]),
            depth: self.depth,
            offsets: self.offsets(),
            strides: [0, 1].map(|side| arrange(side, 1, self.strides()[side])),
            len: self.words(),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn dot_on_tiles(&mut self, product: Product, obstacle: Obstacle) {
        let layout = self.layout(product.result);
        let summed = self.sizes(product.factors[0])[1];
        let tiling = Tiling::choose(layout, summed, self.limits.registers, self.capacity(F32));
        let stage = tiling.stage();
        let array = self.hold(product.result);
        let sums = self.ir.variable("sums", Type::F32, &tiling.tile);
        let sums = self.array(sums);
        let Stage {
            window, windows, ..
        } = stage;
        self.repeat_within(windows[0], window[0], product.lens[0], &mut |this, row| {
            this.repeat_within(
                windows[1],
                window[1],
                product.lens[1],
                &mut |this, column| {
                    let strips = this.strips_of_tile(tiling, [row, column]);
                    for &(in_tile, in_block) in &strips {
                        let start = match product.addend {
                            Some(addend) => this.elements(addend, in_block),
                            None => vec![this.ir.constant(Type::F32, 0); in_block.width as usize],
                        };
                        this.write_strip(&sums, in_tile, &start);
                    }
                    this.for_each_panel(product, &stage, [row, column], &mut |this| {
                        this.repeat(tiling.depth, false, &mut |this, step| {
                            this.multiply_add(tiling, &sums, step)
                        });
                    });
                    for &(in_tile, in_block) in &strips {
                        let totals = this.read_strip(&sums, in_tile);
                        this.write_strip(&array, in_block, &totals);
                    }
                },
            );
        });
        let [rows, columns] = tiling.tile;
        self.note(format!(
            "`dot` uses multiply-adds on {rows} x {columns} register tiles, in {}, with one stage of {} steps; {obstacle}",
            parts(windows[0] * windows[1]),
            tiling.depth,
        ));
    }

    /// Each strip of tile `number`, by its slots in the tile and in the block.
    fn strips_of_tile(&mut self, tiling: Tiling, number: [Value; 2]) -> Vec<(Strip, Strip)> {
        let mut strips = Vec::new();
        for row in 0..tiling.tile[0] {
            for column in (0..tiling.tile[1]).step_by(tiling.layout.0[1].run as usize) {
                let own = [row, column].map(|slot| self.ir.u32(slot));
                let slot = [0, 1].map(|axis| {
                    self.ir
                        .scaled_add(number[axis], tiling.tile[axis], own[axis])
                });
                let strip = self.strip(tiling.layout, slot);
                strips.push((Strip { slot: own, ..strip }, strip));
            }
        }
        strips
    }

    /// Adds the outer product of one step of the panels.
    fn multiply_add(&mut self, tiling: Tiling, sums: &Array, step: Value) {
        let [lefts, rights] = [0, 1].map(|side| {
            let deal = tiling.layout.0[side];
            let coordinate = if deal.is_replicated() {
                self.ir.u32(0)
            } else {
                self.coordinate(deal)
            };
            let first = self
                .ir
                .scaled_add(step, tiling.strides()[side] / deal.run, coordinate);
            let runs = (0..tiling.tile[side] / deal.run).flat_map(|round| {
                let offset = tiling.offsets()[side] / deal.run + round * deal.invocations;
                let index = self.ir.with_constant(BinaryOp::Add, first, offset);
                self.take(Area::Words, index, deal.run, F32)
            });
            Vec::from_iter(runs)
        });
        for (row, &left) in (0..).zip(&lefts) {
            for (column, &right) in (0..).zip(&rights) {
                let slot = [row, column].map(|slot| self.ir.u32(slot));
                let old = self.read(sums, slot);
                let new = self.ir.op(Op::MulAdd(left, right, old), Type::F32);
                self.write(sums, slot, new);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tiling_keeps_to_the_registers_and_to_shared_memory() {
        for (sizes, tile, depth) in [
            ([128, 256], [8, 16], 8),
            ([256, 256], [8, 8], 8),
            ([16, 16], [1, 1], 32),
        ] {
            let tiling = Tiling::choose(Layout::new([16, 16], sizes), 64, 128, 4080);
            assert_eq!((tiling.tile, tiling.depth), (tile, depth), "{sizes:?}");
            assert!(tiling.words() <= 4080, "{tiling:?}");
        }
    }
}
