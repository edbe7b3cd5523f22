//! Finds the variables that only sum products on fragments.
//!
//! A fragment's elements can be reached only through shared memory. Such a variable stays in
//! fragments, and makes that trip when it is read for something else, not after each `dot`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Method, Squares};
use crate::ir::{Block, BlockOp, Program, Stmt, Value, Variable};
use crate::passes::blocks::placement::Placements;
use crate::passes::lifetimes::{Lifetime, lifetimes};

#[derive(Default)]
pub struct Sums {
    /// Each is assigned only zeros, or itself plus a product.
    pub variables: FxHashMap<Variable, Squares>,
    /// The addends and results of those products, which are all the variable itself.
    pub in_place: FxHashMap<Value, Variable>,
}

struct Search<'a> {
    program: &'a Program,
    placements: &'a Placements<'a>,
    methods: &'a FxHashMap<Value, Method>,
    lifetimes: Vec<Lifetime>,
    read_from: FxHashMap<Value, Variable>,
    sums: Sums,
    /// The variables that are assigned anything else.
    others: FxHashSet<Variable>,
}

pub fn find(
    program: &Program,
    placements: &Placements<'_>,
    methods: &FxHashMap<Value, Method>,
) -> Sums {
    let mut search = Search {
        program,
        placements,
        methods,
        lifetimes: lifetimes(program),
        read_from: FxHashMap::default(),
        sums: Sums::default(),
        others: FxHashSet::default(),
    };
    search.block(&program.body);
    let Search {
        mut sums, others, ..
    } = search;
    sums.variables
        .retain(|variable, _| !others.contains(variable));
    sums.in_place
        .retain(|_, variable| !others.contains(variable));
    sums
}

impl Search<'_> {
    fn block(&mut self, block: &Block) {
        let mut previous = None;
        for stmt in block {
            stmt.blocks().for_each(|inner| self.block(inner));
            match *stmt {
                Stmt::Get { result, ref item } => {
                    self.read_from.insert(result, item.variable);
                }
                Stmt::Set { ref item, value } if stmt.uses_blocks(self.program) => {
                    let variable = item.variable;
                    let added =
                        previous.and_then(|previous| self.addition(previous, variable, value));
                    if let Some((addend, squares)) = added {
                        self.sums.variables.insert(variable, squares);
                        self.sums
                            .in_place
                            .extend([(addend, variable), (value, variable)]);
                    } else if !self.is_zeros(value) {
                        self.others.insert(variable);
                    }
                }
                _ => {}
            }
            previous = Some(stmt);
        }
    }

    /// The addend, if `stmt` is a `dot` on fragments that can turn `variable` into `sum` in place.
    fn addition(&self, stmt: &Stmt, variable: Variable, sum: Value) -> Option<(Value, Squares)> {
        let Stmt::Blockwise(blockwise) = stmt else {
            return None;
        };
        let BlockOp::Dot {
            result,
            addend: Some(addend),
            ..
        } = blockwise.op
        else {
            return None;
        };
        let Method::Fragments(squares) = self.methods[&result] else {
            return None;
        };
        let is_in_place = result == sum
            && !self.program[variable].is_array()
            && self.read_from.get(&addend) == Some(&variable)
            && self.placements.is_borrowed(addend)
            && [addend, sum]
                .iter()
                .all(|value| self.lifetimes[value.index()].uses == 1);
        is_in_place.then_some((addend, squares))
    }

    fn is_zeros(&self, block: Value) -> bool {
        let code = self
            .placements
            .deferred(block)
            .and_then(|definition| definition.body());
        matches!(code.map(Vec::as_slice), Some(&[Stmt::Yield(value)]) if self.program.constant(value) == Some(0))
    }
}
