//! `dot` of `f16` or `bf16`, on tensor cores.

use std::ops::Range;

use super::routes::Route;
use super::work::Flight;
use crate::ir::Value;
use crate::ir::streams::{Left, Multiply, Step, Tile};
use crate::passes::blocks::dot::Product;
use crate::passes::blocks::emitter::Emitter;
use crate::passes::blocks::layout::Layout;

/// The slots of an invocation's pairs of elements in one round, as tensor cores count them.
fn pair_slots(round: u32, columns: Range<u32>) -> impl Iterator<Item = [u32; 2]> {
    columns
        .step_by(2)
        .flat_map(move |column| [0, 1].map(|half| [2 * round + half, column]))
}

impl Emitter<'_> {
    pub(super) fn dot_on_cores(&mut self, product: Product, routes: [Route; 2]) {
        let layout = self.layout(product.result);
        let [rows, columns] = layout.0;
        let rounds = rows.slots / rows.run;
        let left = self.tile(routes[0], 0).map(Left::Tile).unwrap_or_else(|| {
            // The running product may be reading the registers that these will be in.
            self.settle();
            let factor = product.factors[0];
            let layout = self.layout(factor);
            let columns = 0..layout.0[1].slots;
            let words = (0..rounds).flat_map(|round| {
                self.pairs(factor, layout, round, columns.clone(), Some(product.depth))
            });
            Left::Words(words.collect())
        });
        let right = self.tile(routes[1], 1).expect("a right factor has a tile");
        let variable = self.start_sums(product, false).variable();
        let slots = (0..rounds).flat_map(|round| pair_slots(round, 0..columns.slots));
        let places =
            slots.flat_map(|[row, column]| [0, 1].map(|next| row * columns.slots + column + next));
        let sums = places.map(|place| {
            let place = self.ir.u32(place);
            self.ir.item(variable, place)
        });
        let multiply = Multiply {
            sums: sums.collect(),
            adds: product.addend.is_some(),
            left,
            right,
            rounds,
            round_rows: rows.covered_by(rows.run),
            depth: self.sizes(product.factors[0])[1],
        };
        self.await_stages();
        self.settle_older();
        self.wait_for_turn(product.result);
        self.step(Step::Multiply(multiply));
        self.pass_turn();
        let instruction = if self.products_run_on() {
            self.pipe.older_flight = self.pipe.flight.replace(Flight {
                sums: variable,
                frees: Vec::new(),
                is_started: self.ir.bool(true),
                holds_turn: false,
            });
            "wgmma"
        } else {
            "mma.sync"
        };
        self.note(format!(
            "`dot` uses `{instruction}`, with its sums in registers"
        ));
    }

    fn tile(&mut self, route: Route, side: usize) -> Option<Tile> {
        let Route::Tile { supply, .. } = route else {
            return None;
        };
        Some(Tile {
            start: self.tile_start(supply),
            shape: self.plan.rings[supply].shape,
            sums_steps: self.plan.routes.sums_steps(route, side),
        })
    }

    /// Some slots of one round of a block, two elements to a word. Past a `depth` they are zeros.
    pub(super) fn pairs(
        &mut self,
        block: Value,
        layout: Layout,
        round: u32,
        columns: Range<u32>,
        depth: Option<Value>,
    ) -> Vec<Value> {
        let element = self.source[block].ty.element();
        let words = pair_slots(round, columns).map(|slot| {
            let slot = slot.map(|slot| self.ir.u32(slot));
            let strip = self.strip(layout, slot);
            let mut pair = self.elements(block, strip);
            if let Some(depth) = depth {
                self.zero_past(&mut pair, strip, 1, depth);
            }
            self.ir.pack(element, &pair)
        });
        words.collect()
    }
}
