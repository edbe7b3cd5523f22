//! The steps that read and assign variables.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Translator;
use super::emitter::{Planes, planes_of, spread_of};
use crate::backend::native::steps::{Action, Output, Spread};
use crate::ir::{Item, Program, Stmt, Type, Value, Variable, walk};

pub struct Variables {
    /// A register for each plane of a variable. The planes of that are the variable's items.
    homes: FxHashMap<Variable, SmallVec<[Output; 1]>>,
    /// Those that have homes, but for tables, in the order that they got them.
    housed: Vec<Variable>,
    /// Those whose items are each only ever given one constant, and so are the same in all lanes.
    tables: FxHashSet<Variable>,
}

impl Variables {
    pub fn of(program: &Program) -> Self {
        let mut assigned = FxHashMap::default();
        let mut is_table = FxHashMap::default();
        walk(&program.body, &mut |stmt| {
            if let Stmt::Set { item, value } = stmt {
                let index = item.address.flat();
                let are_known = [index, *value].map(|own| program.constant_lanes(own).is_some());
                let first = *assigned.entry((item.variable, index)).or_insert(*value);
                *is_table.entry(item.variable).or_insert(true) &=
                    are_known == [true; 2] && first == *value && program[item.variable].is_array();
            }
        });
        is_table.retain(|_, is_table| *is_table);
        Self {
            homes: FxHashMap::default(),
            housed: Vec::new(),
            tables: is_table.into_keys().collect(),
        }
    }

    pub fn mark(&self) -> usize {
        self.housed.len()
    }

    /// Forgets those of one element's code, since the next block may have another shape.
    pub fn rewind(&mut self, mark: usize) {
        for variable in self.housed.drain(mark..) {
            self.homes.remove(&variable);
        }
    }
}

impl Translator<'_> {
    fn homes(&mut self, variable: Variable) -> SmallVec<[Output; 1]> {
        let info = &self.program[variable];
        let Variables {
            homes,
            housed,
            tables,
        } = &mut self.variables;
        let homes = homes.entry(variable).or_insert_with(|| {
            let is_table = tables.contains(&variable);
            let spread = match is_table {
                true => Spread::default(),
                false => self.emitter.shape.spread,
            };
            housed.extend((!is_table && !info.ty.is_block()).then_some(variable));
            let planes = 0..planes_of(info.ty);
            (planes.map(|_| self.emitter.lasting(spread, info.len() as usize))).collect()
        });
        homes.clone()
    }

    /// Runs `build` in the frame that a variable of type `ty` fills.
    fn around<T>(&mut self, ty: Type, build: impl FnOnce(&mut Self) -> T) -> T {
        let Type::Block(_, sizes) = ty else {
            return build(self);
        };
        let lens = sizes.map(|size| self.emitter.constant(size));
        self.in_frame(sizes, lens, build)
    }

    pub(super) fn get(&mut self, result: Value, item: &Item) {
        let index = item.address.flat();
        let known = self.program.constant(index);
        let index = self.word(index);
        let planes = self.around(self.program[result].ty, |this| -> Planes {
            let homes = this.homes(item.variable).into_iter();
            let planes = homes.map(|home| {
                let (action, array) = match known {
                    Some(known) => (Action::Get, home.plane(known as usize)),
                    None => (Action::Pick(home.planes), home.first),
                };
                let inputs = [array, index];
                let spread = spread_of(&inputs);
                this.emitter.produce(action, &inputs, spread, 1)[0]
            });
            planes.collect()
        });
        self.define(result, planes);
    }

    pub(super) fn set(&mut self, item: &Item, value: Value) {
        let index = item.address.flat();
        let known = self.program.constant(index);
        let index = self.word(index);
        let planes = self.planes(value);
        let is_table = self.variables.tables.contains(&item.variable);
        self.around(self.program[value].ty, |this| {
            for (home, plane) in this.homes(item.variable).into_iter().zip(planes) {
                let Some(known) = known else {
                    this.emitter.push(Action::Put, &[plane, index], Some(home));
                    continue;
                };
                let output = Output {
                    first: home.plane(known as usize),
                    planes: 1,
                    ..home
                };
                let action = if is_table { Action::Fill } else { Action::Set };
                this.emitter.push(action, &[plane], Some(output));
            }
        });
    }
}
