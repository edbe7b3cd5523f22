//! `dot`, by whichever [`Method`] suits its factors and the target.
//!
//! These are for a program without a pipeline. All invocations stage the factors, and then multiply.

mod ahead;
mod fragments;
mod resident;
mod squares;
mod tiles;

use rustc_hash::FxHashMap;

use super::emitter::{Analyses, Emitter, Limits};
use super::layout::{LONGEST_RUN, Member};
use super::scratch::Area;
use super::staging::Panel;
use super::streams::SCRATCH_WORDS;
use crate::ir::{BinaryOp, BlockOp, Program, Stmt, Target, Value, Variable, walk};
use squares::{Obstacle, Squares};

/// More shared memory than these would leave room for fewer workgroups.
const MOST_BYTES: u32 = 32 << 10;
const MOST_BYTES_WITH_FRAGMENTS: u32 = 48 << 10;
/// What later passes may need of shared memory.
const SPARE_BYTES: u32 = 64;

/// One `dot`. Its blocks are old values, and its lengths new ones.
#[derive(Clone, Copy)]
pub struct Product {
    pub result: Value,
    pub factors: [Value; 2],
    pub addend: Option<Value>,
    /// Of the result.
    pub lens: [Value; 2],
    /// The length of the axis that is summed.
    pub depth: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Fragments(Squares),
    /// What every target has, and why nothing faster serves.
    Tiles(Obstacle),
}

/// How each `dot` of a program is computed.
pub struct Dots {
    /// By its result.
    methods: FxHashMap<Value, Method>,
    ahead: FxHashMap<Value, ahead::Ahead>,
    /// The sums that stay in fragments from one `dot` to the next.
    pub resident: resident::Sums,
    /// The shared memory that is left for [`Area::Words`].
    pub spare_words: u32,
}

impl Dots {
    pub fn choose(
        program: &Program,
        target: &Target,
        analyses: &Analyses<'_>,
        limits: Limits,
    ) -> Self {
        if analyses.plan.pipeline.is_some() {
            return Self {
                methods: FxHashMap::default(),
                ahead: FxHashMap::default(),
                resident: resident::Sums::default(),
                spare_words: SCRATCH_WORDS,
            };
        }
        let bytes = target.shared_bytes.saturating_sub(SPARE_BYTES);
        let with_fragments = bytes.min(MOST_BYTES_WITH_FRAGMENTS - SPARE_BYTES);
        // The narrowest panels of register tiles need this much.
        let least_words = (program.workgroup_size + 3) * LONGEST_RUN;
        let words_beside = least_words.max(with_fragments / 5 / 4);
        let for_fragments = with_fragments.saturating_sub(4 * words_beside);
        let mut methods = FxHashMap::default();
        walk(&program.body, &mut |stmt| {
            if let Stmt::Blockwise(blockwise) = stmt
                && let BlockOp::Dot {
                    result, factors, ..
                } = blockwise.op
            {
                let layout = analyses
                    .layouts
                    .of(Member::Value(result), program[result].ty.sizes());
                let squares = Squares::choose(
                    target,
                    limits,
                    layout,
                    program[factors[0]].ty,
                    for_fragments,
                );
                methods.insert(
                    result,
                    squares.map_or_else(Method::Tiles, Method::Fragments),
                );
            }
        });
        let has_fragments = methods
            .values()
            .any(|method| matches!(method, Method::Fragments(_)));
        Self {
            resident: resident::find(program, &analyses.placements, &methods),
            methods,
            ahead: ahead::find(program, &analyses.placements),
            spare_words: if has_fragments {
                words_beside
            } else {
                bytes.min(MOST_BYTES) / 4
            },
        }
    }

    /// How a variable's sums are spread over fragments, if they stay there.
    pub fn squares_of(&self, variable: Variable) -> Option<Squares> {
        self.resident.variables.get(&variable).copied()
    }
}

/// Each factor keeps the axis of its own number, and sums the other.
fn arrange<T>(side: usize, kept: T, summed: T) -> [T; 2] {
    if side == 0 {
        [kept, summed]
    } else {
        [summed, kept]
    }
}

/// Where the factors of a product are staged, a few steps of the summed axis at a time.
struct Stage {
    area: Area,
    /// The rows of the left factor and the columns of the right that it holds.
    window: [u32; 2],
    /// How many such windows cover the result.
    windows: [u32; 2],
    /// The steps of the summed axis that it holds.
    depth: u32,
    /// Of each factor's panel.
    offsets: [u32; 2],
    /// Of each factor's panel, from row to row and from column to column.
    strides: [[u32; 2]; 2],
    len: u32,
}

impl Emitter<'_> {
    pub fn dot(&mut self, product: Product) {
        match self.dots.methods.get(&product.result) {
            Some(&Method::Fragments(squares)) => self.dot_on_fragments(product, squares),
            Some(&Method::Tiles(obstacle)) => self.dot_on_tiles(product, obstacle),
            None => self.streamed_dot(product),
        }
    }

    /// Stages each pair of panels for window `number` in turn, and has `multiply` use them.
    ///
    /// Past the summed axis's length both panels hold zeros, since a zero times NaN would still
    /// show.
    fn for_each_panel(
        &mut self,
        product: Product,
        stage: &Stage,
        number: [Value; 2],
        multiply: &mut dyn FnMut(&mut Self),
    ) {
        self.reserve(stage.area, stage.len, stage.area.element());
        let panels = self.sizes(product.factors[0])[1].div_ceil(stage.depth);
        let is_covered = (0..2).all(|side| {
            let reach = arrange(
                side,
                stage.window[side] * stage.windows[side],
                panels * stage.depth,
            );
            self.stages_all(product.factors[side], reach)
        });
        let mut count = self.ir.u32(1);
        if panels > 1 {
            // Even an empty panel takes its turn, since it loads the next.
            let needed = self
                .ir
                .with_constant(BinaryOp::DivCeil, product.depth, stage.depth);
            let needed = self.ir.with_constant(BinaryOp::Max, needed, 1);
            count = self.ir.with_constant(BinaryOp::Min, needed, panels);
        }
        self.count_to(count, &mut |this, panel| {
            let panels = this.panels(product, stage, number, panel);
            let loaded = this.make_room_ahead(product, stage, panels);
            if let Some(loaded) = &loaded {
                this.load_first(product, loaded, panel, panels);
            }
            this.barrier();
            if !is_covered {
                this.clear(stage.area, stage.len);
                this.barrier();
            }
            for (side, factor) in product.factors.into_iter().enumerate() {
                let strips = loaded
                    .as_ref()
                    .and_then(|loaded| loaded.strips[side].as_deref());
                this.stage(factor, panels[side], strips);
            }
            this.barrier();
            if let Some(loaded) = &loaded {
                this.load_next(product, stage, loaded, [panel, count]);
            }
            multiply(this);
        });
    }

    /// Each factor's panel number `panel`, for window `number`.
    fn panels(
        &mut self,
        product: Product,
        stage: &Stage,
        number: [Value; 2],
        panel: Value,
    ) -> [Panel; 2] {
        let first_step = self.ir.with_constant(BinaryOp::Mul, panel, stage.depth);
        [0, 1].map(|side| {
            let first = self
                .ir
                .with_constant(BinaryOp::Mul, number[side], stage.window[side]);
            Panel {
                area: stage.area,
                origin: arrange(side, first, first_step),
                sizes: arrange(side, stage.window[side], stage.depth),
                offset: stage.offsets[side],
                strides: stage.strides[side],
                zeros_past: Some((1 - side, product.depth)),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType::{self, F16, F32};
    use crate::ir::Builder;
    use crate::ir::testing::{SITE, kernel};
    use crate::passes::blocks::testing::{add_to, full, product, store, variable};
    use crate::passes::blocks::{addends, analyse};

    const CARD: Target = Target {
        subgroup_sizes: (32, 32),
        fragment_size: Some(16),
        shared_bytes: 48 << 10,
        ..Target::PORTABLE
    };

    fn choose(ir: Builder, target: &Target) -> Dots {
        let mut program = ir.finish();
        addends::fuse(&mut program);
        let limits = Limits {
            registers: 128,
            statements: usize::MAX,
            lanes: target.subgroup_sizes.0,
        };
        Dots::choose(&program, target, &analyse(&program, limits.lanes), limits)
    }

    fn obstacle(target: Target, element: ElementType, sizes: [u32; 3]) -> Option<Obstacle> {
        let mut ir = kernel();
        let result = product(&mut ir, element, sizes);
        match choose(ir, &target).methods[&result] {
            Method::Fragments(_) => None,
            Method::Tiles(obstacle) => Some(obstacle),
        }
    }

    #[test]
    fn fragments_are_used_unless_something_is_in_the_way() {
        let cramped = Target {
            shared_bytes: 8 << 10,
            ..CARD
        };
        for (target, element, sizes, expected) in [
            (CARD, F16, [64, 32, 128], None),
            (CARD, F32, [64, 32, 128], Some(Obstacle::Element)),
            (Target::PORTABLE, F16, [64, 32, 128], Some(Obstacle::Device)),
            (CARD, F16, [64, 8, 128], Some(Obstacle::Small)),
            (CARD, F16, [128, 32, 128], Some(Obstacle::Registers)),
            (cramped, F16, [64, 32, 128], Some(Obstacle::SharedMemory)),
        ] {
            assert_eq!(
                obstacle(target, element, sizes),
                expected,
                "{element} {sizes:?}"
            );
        }
    }

    #[test]
    fn a_sum_stays_in_fragments_if_it_has_only_zeros_and_their_products() {
        let mut ir = kernel();
        let sums = [(0.0, F16), (1.0, F16), (0.0, F32)].map(|(start, last)| {
            let start = full(&mut ir, [32, 32], start);
            let sum = variable(&mut ir, start);
            let trips = ir.u32(3);
            ir.repeat(trips, SITE, |ir, _| {
                for element in [F16, last] {
                    let term = product(ir, element, [32, 16, 32]);
                    add_to(ir, sum, term);
                }
            });
            let total = ir.get(sum);
            store(&mut ir, total);
            sum
        });
        let dots = choose(ir, &CARD);
        assert_eq!(
            sums.map(|sum| dots.squares_of(sum).is_some()),
            [true, false, false]
        );
    }
}
