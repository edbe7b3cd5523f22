//! The steps for statements on blocks. Each runs in a frame of its own, whose lanes are elements.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Translator;
use super::emitter::{Planes, Shape, planes_of};
use crate::backend::native::routines::{Fold, copy, dot, transpose};
use crate::backend::native::steps::{Action, Operand, Spread};
use crate::ir::{BlockOp, Blockwise, Memory, Region, Space, Stmt, Type, Value};

/// With more rows on the left, a matrix is worth turning over for a product.
const FEW_ROWS: u32 = 4;

/// What planes were made from. A step that takes a short cut through these may leave them unused.
#[derive(Default)]
pub struct Origins {
    /// The plane that each is the transpose of.
    transposes: FxHashMap<Operand, Operand>,
    /// For a load of an input whose rows are contiguous, the memory, the origin and the rows' stride.
    loads: FxHashMap<Operand, (Memory, [Operand; 2])>,
}

/// A block's sizes and lengths.
#[derive(Clone, Copy)]
struct Extent {
    sizes: [u32; 2],
    lens: [Operand; 2],
}

impl Extent {
    fn transposed(mut self) -> Self {
        self.sizes.reverse();
        self.lens.reverse();
        self
    }
}

impl Translator<'_> {
    pub(super) fn in_frame<T>(
        &mut self,
        sizes: [u32; 2],
        lens: [Operand; 2],
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.frame(Extent { sizes, lens }, false, build)
    }

    /// Only code that runs `by_element` can branch or fault.
    fn frame<T>(
        &mut self,
        extent: Extent,
        by_element: bool,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.emitter.shape, Shape::of_block(extent.sizes));
        let (body, result) = self.nested(build);
        self.emitter.shape = outer;
        let action = Action::Frame {
            sizes: extent.sizes.map(|size| size as usize),
            is_masked: by_element && body.iter().any(|step| step.action.is_masked()),
        };
        (self.emitter).push_with(action, &extent.lens, None, [body, Vec::new()]);
        result
    }

    /// One step that fills a block.
    fn whole(
        &mut self,
        extent: Extent,
        action: Action,
        inputs: &[Operand],
        planes: usize,
    ) -> Planes {
        self.frame(extent, false, |this| {
            let spread = this.emitter.shape.spread;
            this.emitter.produce(action, inputs, spread, planes)
        })
    }

    pub(super) fn blockwise(&mut self, stmt: &Blockwise) {
        let program = self.program;
        let lens = self.words(stmt.lens);
        let extent_of = |block: Value| Extent {
            sizes: program[block].ty.sizes(),
            lens,
        };
        let (result, planes) = match stmt.op {
            BlockOp::Load { result, ref region } => {
                (result, self.load_block(region, extent_of(result)))
            }
            BlockOp::Store {
                ref region,
                input,
                adds,
            } => return self.store_block(region, input, adds, extent_of(input)),
            BlockOp::Map {
                result,
                ref inputs,
                ref params,
                ref body,
            } => {
                let planes = self.frame(extent_of(result), true, |this| {
                    this.map(inputs, params, body)
                });
                (result, planes)
            }
            BlockOp::Reduce {
                result,
                op,
                axis,
                input,
                identity,
            } => {
                let ty = program[identity].ty;
                let inputs = [&self.planes(input)[..], &self.planes(identity)].concat();
                let spread = Shape::of_block(program[result].ty.sizes()).spread;
                let action = Action::Reduce(Fold { op, ty }, axis);
                let planes = self.frame(extent_of(input), false, |this| {
                    this.emitter.produce(action, &inputs, spread, planes_of(ty))
                });
                (result, planes)
            }
            BlockOp::Dot {
                result,
                factors,
                depth,
                addend,
            } => (
                result,
                self.product(factors, depth, addend, extent_of(result)),
            ),
            BlockOp::Transpose { result, input } => {
                let planes = self.planes(input);
                (result, self.transposed(planes, extent_of(result)))
            }
        };
        self.define(result, planes);
    }

    fn map(&mut self, inputs: &[Value], params: &[Value], body: &[Stmt]) -> Planes {
        let positions = self.emitter.positions().map(|own| smallvec![own]);
        let elements = Vec::from_iter(inputs.iter().map(|&input| self.planes(input)));
        for (&param, planes) in params.iter().zip(positions.into_iter().chain(elements)) {
            self.define(param, planes);
        }
        let mark = self.variables.mark();
        self.statements(body);
        self.variables.rewind(mark);
        match body.last() {
            Some(&Stmt::Yield(element)) => self.planes(element),
            _ => unreachable!("the verifier has seen a `Yield`"),
        }
    }

    /// `extent` is the result's.
    fn transposed(&mut self, mut planes: Planes, extent: Extent) -> Planes {
        for plane in planes.iter_mut().filter(|plane| !plane.is_uniform()) {
            let input = *plane;
            let twin = self.origins.transposes.get(&input).copied();
            *plane = twin.unwrap_or_else(|| {
                let turned = self.whole(extent, Action::Compute(transpose), &[input], 1)[0];
                self.origins.transposes.insert(turned, input);
                turned
            });
        }
        planes
    }

    /// The origin and the strides, and whether it is the block's columns that are contiguous.
    fn region(&mut self, region: &Region, extent: Extent) -> ([Operand; 3], bool) {
        let strides = region.strides.expect("a verified region is flat");
        let is_unit = strides.map(|stride| self.program.constant(stride) == Some(1));
        let is_turned = is_unit == [true, false] && extent.sizes[0] > 1;
        let [down, across] = if is_turned { [1, 0] } else { [0, 1] };
        let place = self.words([region.origin[0], strides[down], strides[across]]);
        (place, is_turned)
    }

    fn load_block(&mut self, region: &Region, extent: Extent) -> Planes {
        let memory = region.memory;
        let (place, is_turned) = self.region(region, extent);
        let stored = if is_turned {
            extent.transposed()
        } else {
            extent
        };
        let words = self.words_of(memory, 1);
        let info = &self.program[memory];
        let is_dense_input = info.space == Space::Input && place[2] == self.emitter.constant(1);
        let planes = match (stored.sizes, info.element.size()) {
            ([1, (2..)], 4) if is_dense_input => self.frame(stored, false, |this| {
                let row = this.emitter.lasting(this.emitter.shape.spread, 1);
                this.emitter.push(Action::Borrow(words), &place, Some(row));
                smallvec![row.first]
            }),
            _ => self.whole(stored, Action::LoadBlock(words), &place, words.count),
        };
        let planes = self.frame(stored, false, |this| this.decoded(memory, planes));
        if is_dense_input && Type::register(info.element) == Type::F32 {
            let source = (memory, [place[0], place[1]]);
            self.origins.loads.insert(planes[0], source);
        }
        match is_turned {
            true => self.transposed(planes, extent),
            false => planes,
        }
    }

    fn store_block(&mut self, region: &Region, input: Value, adds: bool, mut extent: Extent) {
        let memory = region.memory;
        let (place, is_turned) = self.region(region, extent);
        let mut planes = self.planes(input);
        if is_turned {
            extent = extent.transposed();
            planes = self.transposed(planes, extent);
        }
        self.frame(extent, false, |this| {
            let (action, planes) = if adds {
                let ty = Type::Scalar(this.program[memory].element);
                let halves = this.emitter.halves(&planes);
                (Action::AddBlock(memory, ty), halves.into())
            } else {
                let words = this.words_of(memory, 1);
                (Action::StoreBlock(words), this.encoded(memory, planes))
            };
            (this.emitter).push(action, &[&place[..], &planes].concat(), None);
        });
    }

    /// A factor whose rows have their elements one by one.
    fn dense(&mut self, factor: Value, lens: [Operand; 2]) -> Operand {
        let (plane, sizes) = (self.word(factor), self.program[factor].ty.sizes());
        if plane.across == 1 || sizes[1] == 1 {
            return plane;
        }
        let spread = Spread {
            columns: true,
            ..plane.spread()
        };
        self.in_frame(sizes, lens, |this| {
            (this.emitter).produce(Action::Compute(copy), &[plane], spread, 1)[0]
        })
    }

    fn product(
        &mut self,
        [left, right]: [Value; 2],
        depth: Value,
        addend: Option<Value>,
        extent: Extent,
    ) -> Planes {
        let depth = self.word(depth);
        let zero = self.emitter.constant(0);
        let addend = addend.map_or(zero, |addend| self.word(addend));
        let left = self.dense(left, [extent.lens[0], depth]);
        let right = self.dense(right, [depth, extent.lens[1]]);
        let Origins { transposes, loads } = &self.origins;
        let source = transposes.get(&right).and_then(|twin| loads.get(twin));
        match source.filter(|_| extent.sizes[0] <= FEW_ROWS) {
            Some(&(memory, [origin, down])) => {
                let action = Action::Project(memory, self.program[memory].element);
                self.whole(extent, action, &[left, depth, addend, origin, down], 1)
            }
            None => self.whole(
                extent,
                Action::Compute(dot),
                &[left, depth, addend, right],
                1,
            ),
        }
    }
}
