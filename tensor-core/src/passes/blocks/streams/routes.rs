//! Decides how each factor gets to its product.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::element::ElementType;
use crate::ir::streams::{GROUP, Pipeline};
use crate::ir::{
    BlockOp, Blockwise, Formula, Memory, Program, Region, Stmt, Value, Variable, View, any, walk,
};
use crate::passes::blocks::gathers::Gather;
use crate::passes::blocks::layout::{Demand, Demands};
use crate::passes::blocks::placement::{Placement, Placements};
use crate::passes::lifetimes::lifetimes;

/// The rows that one group multiplies at once on tensor cores.
const GROUP_ROWS: u32 = 64;
/// What the sizes of a product on tensor cores are multiples of.
pub const SQUARE: u32 = 16;
const MOST_MAP_AXES: usize = 5;

/// Why a program has no pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    OpenLoop,
    Elements,
    Sizes,
    Registers,
    SharedMemory,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OpenLoop => "a `while` or a `loop` could end early after a fault; use `for`",
            Self::Elements => "it multiplies both f32 and narrower floats",
            Self::Sizes => {
                "a `dot` needs 16 rows or more, and multiples of 16 along its other axes"
            }
            Self::Registers => "the sums of a `dot` wouldn't fit the registers",
            Self::SharedMemory => "the factors wouldn't fit shared memory",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// A left factor that lies as the sums do.
    Registers,
    Tile {
        supply: usize,
        is_transposed: bool,
    },
}

/// How a block gets into shared memory.
#[derive(Clone, Copy, Debug)]
pub enum Means<'a> {
    Engine(&'a Region),
    /// Copies of so many elements each.
    Copies(&'a Region, u32),
    Gather(Gather<'a>),
    /// The fetchers compute its elements in their registers.
    Computed,
    /// The workers write it, just before its one product.
    Staged,
}

#[derive(Clone, Copy, Debug)]
pub struct Supply<'a> {
    pub block: Value,
    /// The block's axis that the tile's lines run along.
    pub along: usize,
    pub means: Means<'a>,
    /// Whether some product sums along each axis, so that it needs zeros past its length.
    pub is_summed: [bool; 2],
    pub is_in_loop: bool,
}

#[derive(Default)]
pub struct Routes<'a> {
    /// Whether the products go on tensor cores. Otherwise they are of `f32`.
    pub on_cores: bool,
    /// The groups of workers.
    pub groups: u32,
    pub supplies: Vec<Supply<'a>>,
    /// By a product's result, in the program's order.
    pub factors: Vec<(Value, [Route; 2])>,
    /// The products that are next assigned to a variable, and so can be summed there.
    pub in_place: FxHashMap<Value, Variable>,
    pub views: FxHashMap<Memory, &'a View>,
    /// By its block, each supply that the fetchers fill.
    pub fetched: FxHashMap<Value, usize>,
    /// The supplies that each statement is the last to need.
    last_users: FxHashMap<*const Stmt, Vec<usize>>,
}

/// The result, the factors and the addend of a product.
pub fn as_dot(stmt: &Stmt) -> Option<(Value, [Value; 2], Option<Value>)> {
    let Stmt::Blockwise(blockwise) = stmt else {
        return None;
    };
    match blockwise.op {
        BlockOp::Dot {
            result,
            factors,
            addend,
            ..
        } => Some((result, factors, addend)),
        _ => None,
    }
}

/// Whether a statement has blocks at any depth.
pub fn has_blocks(program: &Program, stmt: &Stmt) -> bool {
    any(std::slice::from_ref(stmt), &|stmt| {
        stmt.uses_blocks(program)
    })
}

struct Search<'a, 'p> {
    program: &'a Program,
    placements: &'p Placements<'a>,
    pipeline: Pipeline,
    uses: Vec<u32>,
    routes: Routes<'a>,
}

impl<'a> Routes<'a> {
    /// `None` for a program without products.
    pub fn find(
        program: &'a Program,
        placements: &Placements<'a>,
        pipeline: Pipeline,
    ) -> Option<Result<Self, Obstacle>> {
        let mut routes = Self::default();
        let mut products = Vec::new();
        walk(&program.body, &mut |stmt| {
            products.extend(as_dot(stmt).map(|dot| dot.1.map(|factor| program[factor].ty)));
            if let Stmt::View(view) = stmt {
                routes.views.insert(view.memory, view);
            }
        });
        let is_narrow = |element| element != ElementType::F32;
        routes.on_cores = is_narrow(products.first()?[0].element());
        let mut rows = 0;
        for [left, right] in products {
            let [depth, columns] = right.sizes();
            rows = left.sizes()[0].max(rows);
            if is_narrow(left.element()) != routes.on_cores {
                return Some(Err(Obstacle::Elements));
            }
            if left.sizes()[0] < SQUARE || !(depth | columns).is_multiple_of(SQUARE) {
                return Some(Err(Obstacle::Sizes));
            }
        }
        if program.any(|stmt| matches!(stmt, Stmt::Loop { count: None, .. })) {
            return Some(Err(Obstacle::OpenLoop));
        }
        routes.groups = match rows.div_ceil(GROUP_ROWS) {
            _ if program.workgroup_size <= GROUP => 1,
            few @ ..=3 if routes.on_cores => few,
            _ => 2,
        };
        let mut search = Search {
            program,
            placements,
            pipeline,
            uses: lifetimes(program).iter().map(|life| life.uses).collect(),
            routes,
        };
        search.list(&program.body, false);
        Some(Ok(search.routes))
    }

    pub fn of(&self, product: Value) -> [Route; 2] {
        let found = self.factors.iter().find(|(result, _)| *result == product);
        found.expect("every product has routes").1
    }

    pub fn freed_by(&self, stmt: &Stmt) -> &[usize] {
        let found = self.last_users.get(&std::ptr::from_ref(stmt));
        found.map_or(&[], Vec::as_slice)
    }

    /// Otherwise one is enough, to instruct the engine.
    pub fn needs_all_fetchers(&self) -> bool {
        let mut supplies = self.supplies.iter();
        supplies.any(|supply| !matches!(supply.means, Means::Engine(_) | Means::Staged))
    }

    /// Whether the product sums along the lines of the tile of its factor on `side`.
    pub fn sums_steps(&self, route: Route, side: usize) -> bool {
        matches!(route, Route::Tile { supply, is_transposed }
            if self.supplies[supply].along == summed_axis(side, is_transposed))
    }

    pub fn demands(&self) -> Demands {
        let products = self.factors.iter().map(|&(result, routes)| {
            let demand = match self.on_cores {
                true => Demand::Cores {
                    has_left: routes[0] == Route::Registers,
                },
                false => Demand::Singles([0, 1].map(|side| self.sums_steps(routes[side], side))),
            };
            (result, demand)
        });
        Demands {
            invocations: self.groups * GROUP,
            products: products.collect(),
        }
    }

    /// The offset, and each extent and stride with the tile's two first, if the engine can move
    /// tiles of `region` whose lines run along its axis `along`.
    pub fn mapped(
        &self,
        program: &Program,
        region: &Region,
        along: usize,
    ) -> Option<(Formula, Vec<[Formula; 2]>)> {
        let unit = region.unit?;
        let bytes = unit.len as usize * program[region.memory].element.size();
        let view = self.views[&region.memory];
        let order = map_order(region, along)?;
        if bytes != 16 || order[0] != usize::from(unit.axis) || order.len() > MOST_MAP_AXES {
            return None;
        }
        let formula = |value| Formula::of(program, value);
        let axes = order.iter().map(|&axis| view.axes[axis]);
        let axes = axes.map(|axis| Some([formula(axis.extent)?, formula(axis.stride)?]));
        Some((formula(view.offset)?, axes.collect::<Option<_>>()?))
    }
}

/// The tensor's axes, in the order of a map's.
pub fn map_order(region: &Region, along: usize) -> Option<Vec<usize>> {
    let own = [region.axes[along]?, region.axes[1 - along]?];
    let others = (0..region.origin.len()).filter(|axis| !own.contains(axis));
    Some(own.into_iter().chain(others).collect())
}

/// The axis of a supply's block that a product sums, where that is its factor on `side`.
pub fn summed_axis(side: usize, is_transposed: bool) -> usize {
    (1 - side) ^ usize::from(is_transposed)
}

impl<'a> Search<'a, '_> {
    /// The block that `block` is, but for pending transpositions, and whether those are odd.
    fn root(&self, block: Value) -> (Value, bool) {
        match self.placements.deferred(block).map(|own| &own.op) {
            Some(&BlockOp::Transpose { input, .. }) => {
                let (root, is_transposed) = self.root(input);
                (root, !is_transposed)
            }
            _ => (block, false),
        }
    }

    fn list(&mut self, list: &'a [Stmt], is_in_loop: bool) {
        for (place, stmt) in list.iter().enumerate() {
            let after = &list[place + 1..];
            if let Some((result, factors, _)) = as_dot(stmt) {
                let routes = [0, 1].map(|side| self.route(factors[side], side));
                self.routes.factors.push((result, routes));
                let variable = self.next_assignment(result, after);
                self.routes
                    .in_place
                    .extend(variable.map(|variable| (result, variable)));
            } else if let Stmt::Blockwise(blockwise) = stmt {
                self.definition(blockwise, after, is_in_loop);
            } else {
                let is_in_loop = is_in_loop || matches!(stmt, Stmt::Loop { .. });
                stmt.blocks().for_each(|inner| self.list(inner, is_in_loop));
            }
        }
    }

    /// Gives a factor a ring, if anyone can compute it and no jump can skip its last product.
    fn definition(&mut self, definition: &'a Blockwise, after: &'a [Stmt], is_in_loop: bool) {
        let is_anywhere = |block: &&Value| self.placements.of(**block) == Placement::Anywhere;
        let Some(&block) = definition.result().filter(is_anywhere) else {
            return;
        };
        let needs_it = |stmt: &Stmt| {
            let mut factors = as_dot(stmt).into_iter().flat_map(|dot| dot.1);
            factors.any(|factor| self.root(factor).0 == block)
        };
        let last = after.chunks(1).rposition(|stmt| any(stmt, &needs_it));
        let Some(last) = last.filter(|&last| !after[..=last].iter().any(Stmt::is_left)) else {
            return;
        };
        let (along, means) = self.means(block, definition);
        let routes = &mut self.routes;
        let supply = routes.supplies.len();
        routes.fetched.insert(block, supply);
        let user = std::ptr::from_ref(&after[last]);
        routes.last_users.entry(user).or_default().push(supply);
        routes.supplies.push(Supply {
            block,
            along,
            means,
            is_summed: [false; 2],
            is_in_loop,
        });
    }

    fn means(&self, block: Value, definition: &'a Blockwise) -> (usize, Means<'a>) {
        let (along, run) = self.placements.grain(block).unwrap_or((1, 1));
        let bytes = run as usize * self.program[block].ty.element().size();
        let has_map = |region| {
            self.pipeline == Pipeline::Engines
                && self.routes.mapped(self.program, region, along).is_some()
        };
        match &definition.op {
            BlockOp::Load { region, .. } if has_map(region) => (along, Means::Engine(region)),
            BlockOp::Load { region, .. } if bytes >= 4 => (along, Means::Copies(region, run)),
            _ => match self.placements.gather(block) {
                Some(gather) => (gather.along, Means::Gather(gather)),
                None => (along, Means::Computed),
            },
        }
    }

    fn route(&mut self, factor: Value, side: usize) -> Route {
        let (block, is_transposed) = self.root(factor);
        let has_layout = self.placements.of(block) != Placement::Anywhere;
        let routes = &mut self.routes;
        if routes.on_cores && side == 0 && has_layout && block == factor {
            return Route::Registers;
        }
        let supply = routes.fetched.get(&block).copied().unwrap_or_else(|| {
            let grain = self.placements.grain(block).filter(|_| !has_layout);
            routes.supplies.push(Supply {
                block,
                along: grain.map_or(1, |grain| grain.0),
                means: Means::Staged,
                is_summed: [false; 2],
                is_in_loop: false,
            });
            routes.supplies.len() - 1
        });
        routes.supplies[supply].is_summed[summed_axis(side, is_transposed)] = true;
        Route::Tile {
            supply,
            is_transposed,
        }
    }

    /// The variable that `result` goes to, if that is its one use and nothing comes between.
    fn next_assignment(&self, result: Value, after: &[Stmt]) -> Option<Variable> {
        let matters = |stmt: &&Stmt| has_blocks(self.program, stmt) || stmt.is_left();
        match *after.iter().find(matters)? {
            Stmt::Set { ref item, value }
                if value == result
                    && self.uses[result.index()] == 1
                    && !self.program[item.variable].is_array() =>
            {
                Some(item.variable)
            }
            _ => None,
        }
    }
}
