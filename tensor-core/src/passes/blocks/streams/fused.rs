//! `dot` of `f32`, by fused multiply-adds on register tiles, straight from the stages.

use super::routes::{Route, SQUARE};
use crate::ir::streams::Step;
use crate::ir::{BinaryOp, Op, Type, Value};
use crate::passes::blocks::dot::Product;
use crate::passes::blocks::emitter::Emitter;
use crate::passes::blocks::layout::Deal;

/// The steps of the sum that one read can give.
const QUAD: u32 = 4;

const FEW_SUMS: u32 = 48;

/// One slot's elements, for a [`QUAD`] of steps.
type Quad = [Value; QUAD as usize];

/// A factor, as this invocation reads it.
#[derive(Clone, Copy)]
struct Reader {
    supply: usize,
    sums_steps: bool,
    /// Of the axis that it keeps.
    deal: Deal,
}

impl Emitter<'_> {
    pub(super) fn fused_dot(&mut self, product: Product, routes: [Route; 2]) {
        let layout = self.layout(product.result);
        let array = self.start_sums(product, true);
        self.await_stages();
        let readers = [0, 1].map(|side| match routes[side] {
            Route::Tile { supply, .. } => Reader {
                supply,
                sums_steps: self.plan.routes.sums_steps(routes[side], side),
                deal: layout.0[side],
            },
            Route::Registers => unreachable!("only tensor cores take a factor from registers"),
        });
        let [rows, columns] = layout.slots();
        // The factor with fewer slots is held for a quad of steps, and the other goes past it.
        let held = usize::from(columns < rows);
        let depth = self.sizes(product.factors[0])[1];
        // Twice as many steps are laid out together where their code still fits the cache.
        let is_short = rows * columns <= FEW_SUMS && !self.plan.routes.needs_all_fetchers();
        let steps = if is_short && depth.is_multiple_of(2 * SQUARE) {
            2 * SQUARE
        } else {
            SQUARE
        };
        let turns = depth / steps;
        self.repeat_within(turns, steps, product.depth, &mut |this, turn| {
            let first = this.ir.with_constant(BinaryOp::Mul, turn, steps);
            let slots = (0..rows * columns).map(|place| [place / columns, place % columns]);
            let slots = Vec::from_iter(slots.map(|slot| slot.map(|slot| this.ir.u32(slot))));
            let mut sums = Vec::from_iter(slots.iter().map(|&slot| this.read(&array, slot)));
            for more in (0..steps).step_by(QUAD as usize) {
                let runs = |reader: Reader| 0..reader.deal.slots / reader.deal.run;
                let (own, other) = (readers[held], readers[1 - held]);
                let owns = Vec::from_iter(
                    runs(own).flat_map(|run| this.read_run(own, run, (first, more))),
                );
                for run in runs(other) {
                    let others = this.read_run(other, run, (first, more));
                    for step in 0..QUAD as usize {
                        for (far, b) in (run * other.deal.run..).zip(&others) {
                            // To and fro, so that each multiply-add shares an operand with the last.
                            let last = owns.len() as u32 - 1;
                            for near in (0..=last).map(|near| [near, last - near][far as usize % 2])
                            {
                                let a = owns[near as usize];
                                let [row, column] =
                                    if held == 0 { [near, far] } else { [far, near] };
                                let sum = &mut sums[(row * columns + column) as usize];
                                *sum = this.ir.op(Op::MulAdd(a[step], b[step], *sum), Type::F32);
                            }
                        }
                    }
                }
            }
            for (slot, sum) in slots.into_iter().zip(sums) {
                this.write(&array, slot, sum);
            }
        });
        self.note(format!(
            "`dot` uses multiply-adds on {rows} x {columns} register tiles; tensor cores take only f16 and bf16"
        ));
    }

    /// The slots of run `number`, from step `depth` of the sum on.
    fn read_run(&mut self, reader: Reader, number: u32, depth: (Value, u32)) -> Vec<Quad> {
        let Reader { supply, deal, .. } = reader;
        let coordinate = self.coordinate(deal);
        let first = self.ir.with_constant(BinaryOp::Mul, coordinate, deal.run);
        let earlier = number * deal.covered_by(deal.run);
        let mut read = |line, step, count| {
            let from = self.spot(supply, line, step);
            let results = Vec::from_iter((0..count).map(|_| self.ir.fresh(Type::F32)));
            self.step(Step::Read {
                results: results.clone(),
                from,
            });
            results
        };
        if reader.sums_steps {
            let lines = (0..deal.run).map(|slot| read((first, earlier + slot), depth, QUAD));
            return lines
                .map(|line| std::array::from_fn(|step| line[step]))
                .collect();
        }
        let lines = Vec::from_iter(
            (0..QUAD).map(|step| read((depth.0, depth.1 + step), (first, earlier), deal.run)),
        );
        (0..deal.run as usize)
            .map(|slot| std::array::from_fn(|step| lines[step][slot]))
            .collect()
    }
}
