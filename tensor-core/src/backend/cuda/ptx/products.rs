//! A pipeline's products: `wgmma` on Hopper, and otherwise `ldmatrix` and `mma.sync`.

use super::Writer;
use super::access::Place;
use super::code::{Class, List, Operand, emit};
use crate::ir::streams::{Left, Multiply, Tile, TileShape};
use crate::ir::{Builtin, Value};

/// The steps of the sum that one instruction takes, and the rows of one warp.
const SQUARE: u32 = 16;

/// The line and the step of a factor's element, given its position along the axis that is kept and
/// along the one that is summed.
fn line_and_step<T>(tile: Tile, kept: T, summed: T) -> [T; 2] {
    if tile.sums_steps {
        [kept, summed]
    } else {
        [summed, kept]
    }
}

/// A tile, and each lane's place in it for an instruction that moves four squares of 8 by 8.
struct Squares {
    start: Place,
    shape: TileShape,
    own: Operand,
}

impl Writer<'_> {
    pub(super) fn multiply(&mut self, product: &Multiply) {
        let sums = Vec::from_iter(
            product
                .sums
                .iter()
                .map(|sum| self.register_of(sum.variable)),
        );
        let sums = Vec::from_iter(sums.chunks(sums.len() / product.rounds as usize));
        let words = match &product.left {
            Left::Words(words) => self.in_registers(words),
            Left::Tile(_) => Vec::new(),
        };
        if self.has_engines() {
            self.multiply_in_groups(product, &sums, &words)
        } else {
            self.multiply_in_warps(product, &sums, &words)
        }
    }

    /// The low word of a tile's descriptor, which the place of a part is added to.
    fn descriptor_start(&mut self, tile: Tile, bytes: Operand) -> Operand {
        let start = self.spot(tile.start);
        let start = self.code.word("add.u32", &[start.base, bytes]);
        let start = self.code.word("shr.u32", &[start, 4.into()]);
        self.code.word("and.b32", &[start, 0x3fff.into()])
    }

    /// Both words count sixteens of bytes. The low one has the start and the step from box to box,
    /// and the high one the step from 8 lines to the next, and the kind of swizzle.
    fn descriptor(&mut self, tile: Tile, start: Operand, kept: u32, summed: u32) -> Operand {
        let shape = tile.shape;
        let [line, step] = line_and_step(tile, kept, summed);
        let next_box = if tile.sums_steps {
            1
        } else {
            shape.offset(0, shape.box_steps()) / 16
        };
        let low = (tile.start.1 + shape.offset(line, step)) / 16 + (next_box << 16);
        let low = self.code.word("add.u32", &[start, low.into()]);
        let swizzle = 8 - shape.line_bytes().ilog2();
        let high = self
            .code
            .copy((shape.line_bytes() / 2 + (swizzle << 30)).into());
        let descriptor = self.code.register(Class::Double);
        emit!(self.code, "mov.b64 {descriptor}, {{{low}, {high}}}");
        descriptor
    }

    fn multiply_in_groups(&mut self, product: &Multiply, sums: &[&[Operand]], words: &[Operand]) {
        let right = product.right;
        let right_start = self.descriptor_start(right, 0.into());
        let left = match product.left {
            Left::Tile(tile) => {
                let warp = self.builtin(Builtin::SubgroupId { below: u32::MAX });
                let group = self.code.word("shr.u32", &[warp, 2.into()]);
                let [line, step] = line_and_step(tile, 4 * SQUARE, 0);
                let bytes = self
                    .code
                    .word("mul.lo.u32", &[group, tile.shape.offset(line, step).into()]);
                Some((tile, self.descriptor_start(tile, bytes)))
            }
            Left::Words(_) => None,
        };
        let (element, squares) = (right.shape.element, product.depth / SQUARE);
        // One instruction's operands must fit the registers that the kernel starts with.
        let widest = if self.streams().registers < 168 && sums[0].len() > 80 {
            64
        } else {
            128
        };
        let parts = (0..).zip(sums).flat_map(|(round, sums)| {
            let columns = (0..).step_by(2 * widest);
            columns
                .zip(sums.chunks(widest))
                .map(move |(column, sums)| (round, column, sums))
        });
        emit!(self.code, "wgmma.fence.sync.aligned");
        for square in 0..squares {
            for (round, column, sums) in parts.clone() {
                let b = self.descriptor(right, right_start, column, square * SQUARE);
                let (a, turns_a) = match left {
                    Some((tile, start)) => {
                        let a = self.descriptor(
                            tile,
                            start,
                            round * product.round_rows,
                            square * SQUARE,
                        );
                        (a.to_string(), format!("{}, ", u8::from(!tile.sums_steps)))
                    }
                    None => {
                        let words = &words[4 * (round * squares + square) as usize..][..4];
                        (format!("{{{}}}", List(words)), String::new())
                    }
                };
                emit!(
                    self.code,
                    "wgmma.mma_async.sync.aligned.m64n{}k16.f32.{element}.{element} {{{}}}, {a}, {b}, {}, 1, 1, {turns_a}{}",
                    2 * sums.len(),
                    List(sums),
                    u8::from(product.adds || square > 0),
                    u8::from(!right.sums_steps)
                );
            }
        }
        emit!(self.code, "wgmma.commit_group.sync.aligned");
    }

    /// `own` is this lane's line and step, from a corner whose figures are multiples of 16.
    fn squares(&mut self, start: Place, shape: TileShape, [line, step]: [Operand; 2]) -> Squares {
        let earlier = self
            .code
            .word("shr.u32", &[step, shape.box_steps().ilog2().into()]);
        let within = self
            .code
            .word("and.b32", &[step, (shape.box_steps() - 1).into()]);
        let line = self
            .code
            .word("mad.lo.u32", &[earlier, shape.lines.into(), line]);
        let line = self
            .code
            .word("mul.lo.u32", &[line, shape.line_bytes().into()]);
        let plain = self.code.word("mad.lo.u32", &[within, 2.into(), line]);
        let pattern = self.code.word("shr.u32", &[line, 3.into()]);
        let pattern = self
            .code
            .word("and.b32", &[pattern, shape.swizzle_mask().into()]);
        let own = self.code.word("xor.b32", &[plain, pattern]);
        Squares { start, shape, own }
    }

    fn corner(&mut self, squares: &Squares, [line, step]: [u32; 2]) -> Place {
        let within = step % squares.shape.box_steps();
        let own = self
            .code
            .word("xor.b32", &[squares.own, (2 * within).into()]);
        let mut place = squares
            .start
            .plus(squares.shape.offset(line, step - within));
        place.base = self.code.word("add.u32", &[place.base, own]);
        place
    }

    /// A factor on the left has its second square further along the axis that it keeps, and one on
    /// the right has it further along the sum.
    fn factor_squares(&mut self, tile: Tile, is_left: bool) -> Squares {
        let halves = [self.lane_bits(0, 8), self.lane_bits(1, 8)];
        let [mut kept, summed] = if is_left {
            halves
        } else {
            [halves[1], halves[0]]
        };
        if is_left {
            let warp = self.builtin(Builtin::SubgroupId { below: u32::MAX });
            kept = self.code.word("mad.lo.u32", &[warp, SQUARE.into(), kept]);
        }
        let [line, step] = line_and_step(tile, kept, summed);
        let within = self.lane_bits(0, 7);
        let line = self.code.word("add.u32", &[line, within]);
        let start = self.spot(tile.start);
        self.squares(start, tile.shape, [line, step])
    }

    fn load_squares(
        &mut self,
        tile: Tile,
        squares: &Squares,
        kept: u32,
        summed: u32,
    ) -> Vec<Operand> {
        let place = self.corner(squares, line_and_step(tile, kept, summed));
        let words = Vec::from_iter((0..4).map(|_| self.code.register(Class::Word)));
        let turn = if tile.sums_steps { "" } else { ".trans" };
        emit!(
            self.code,
            "ldmatrix.sync.aligned.m8n8.x4{turn}.shared.b16 {{{}}}, {place}",
            List(&words)
        );
        words
    }

    fn multiply_in_warps(&mut self, product: &Multiply, sums: &[&[Operand]], words: &[Operand]) {
        let right = product.right;
        let right_squares = self.factor_squares(right, false);
        let left = match product.left {
            Left::Tile(tile) => Some((tile, self.factor_squares(tile, true))),
            Left::Words(_) => None,
        };
        let (element, squares) = (right.shape.element, product.depth / SQUARE);
        let zeros = [Operand::Float(0); 4];
        for square in 0..squares {
            let lefts = (0..product.rounds).map(|round| match &left {
                Some((tile, own)) => {
                    self.load_squares(*tile, own, round * product.round_rows, square * SQUARE)
                }
                None => words[4 * (round * squares + square) as usize..][..4].to_vec(),
            });
            let lefts = Vec::from_iter(lefts);
            for across in 0..sums[0].len() / 8 {
                let b = self.load_squares(
                    right,
                    &right_squares,
                    across as u32 * SQUARE,
                    square * SQUARE,
                );
                for (a, sums) in lefts.iter().zip(sums) {
                    for (b, sums) in b.chunks(2).zip(sums[8 * across..].chunks(4)) {
                        emit!(
                            self.code,
                            "mma.sync.aligned.m16n8k16.row.col.f32.{element}.{element}.f32 {{{}}}, {{{}}}, {{{}}}, {{{}}}",
                            List(sums),
                            List(a),
                            List(b),
                            List(if product.adds || square > 0 {
                                sums
                            } else {
                                &zeros
                            })
                        );
                    }
                }
            }
        }
    }

    /// Writes a warp's 16 rows of one box, from words that lie as sums do.
    pub(super) fn store_squares(&mut self, start: Place, shape: TileShape, words: &[Value]) {
        let own = [self.lane_bits(0, 15), self.lane_bits(1, 8)];
        let squares = self.squares(start, shape, own);
        for (across, words) in (0..).zip(self.in_registers(words).chunks(4)) {
            let place = self.corner(&squares, [0, across * SQUARE]);
            emit!(
                self.code,
                "stmatrix.sync.aligned.m8n8.x4.shared.b16 {place}, {{{}}}",
                List(words)
            );
        }
    }
}
